//! Both back ends, on LIR that is built by hand and linked with a little C in place of the runtime.

use perry_driver::{Backend, Options};
use perry_lir::{
    Access, Address, BinaryOp, Block, BlockData, CallEffects, Callee, Condition, Conversion, Data, Edge, Function,
    Inst, Linkage, Memory, Module, Op, Region, Relocation, Signature, Symbol, SymbolInfo, SymbolKind, Terminator, Type,
    UnaryOp, Value,
};
use std::fs;
use std::process::Command;

const PRELUDE: &str = r#"
#include <stdio.h>
#include <math.h>
extern struct { long count; struct { int start; unsigned site; } ranges[]; } perry_code_map;
static unsigned site_of(char *address) {
    unsigned site = 0;
    for (long i = 0; i < perry_code_map.count; i++)
        if ((char *)&perry_code_map + perry_code_map.ranges[i].start < address) site = perry_code_map.ranges[i].site;
    return site;
}
/* Prints the site of the nearest caller that has one. */
long report(long value) {
    void **frame = __builtin_frame_address(0);
    while (!site_of(frame[1])) frame = frame[0];
    printf("site %u;", site_of(frame[1]));
    return value;
}
"#;

/// Builds the function `subject`.
struct Builder {
    module: Module,
    function: Function,
    block: Block,
}

impl Builder {
    fn new<const N: usize>(parameters: [Type; N], result: Type) -> (Self, [Value; N]) {
        let mut module = Module::default();
        let kind = SymbolKind::Function(Signature { parameters: parameters.to_vec(), result });
        let symbol = module.symbols.push(SymbolInfo { name: "subject".into(), kind, linkage: Linkage::Export });
        let (blocks, values) = Default::default();
        let function = Function {
            symbol,
            source_name: "subject".into(),
            tier: perry_lir::Tier::Hot,
            earlier_sites: 0,
            origins: Vec::new(),
            blocks,
            values,
        };
        let mut builder = Self { module, function, block: Function::ENTRY };
        let (_, values) = builder.block(parameters);
        (builder, values)
    }

    fn block<const N: usize>(&mut self, types: [Type; N]) -> (Block, [Value; N]) {
        let parameters = types.map(|ty| self.function.values.push(ty));
        (self.function.blocks.push(BlockData { parameters: parameters.to_vec(), ..Default::default() }), parameters)
    }

    fn symbol(&mut self, name: &str, kind: SymbolKind, linkage: Linkage) -> Symbol {
        self.module.symbols.push(SymbolInfo { name: name.into(), kind, linkage })
    }

    fn emit(&mut self, result: Option<Value>, op: Op) {
        self.function.blocks[self.block].insts.push(Inst { result, op });
    }

    fn value(&mut self, ty: Type, op: Op) -> Value {
        let value = self.function.values.push(ty);
        self.emit(Some(value), op);
        value
    }

    fn end(&mut self, terminator: Terminator, next: Block) {
        self.function.blocks[self.block].terminator = terminator;
        self.block = next;
    }

    /// Returns `result`, and checks what the C in `main` prints.
    fn check(mut self, result: Value, main: &str, expected: &str) {
        self.end(Terminator::Return(result), Function::ENTRY);
        self.module.functions.push(self.function);
        let directory = tempfile::tempdir().unwrap();
        let path = |name| directory.path().join(name);
        fs::write(path("main.c"), format!("{PRELUDE} int main() {{ {main} }}")).unwrap();
        assert!(Command::new("cc").args(["-c", "main.c"]).current_dir(&directory).status().unwrap().success());
        for backend in [Backend::Llvm, Backend::Cranelift] {
            let options = Options { output: Some(path("test")), backend, verify: true, ..Options::default() };
            perry_driver::write_executable(self.module.clone(), &options, &fs::read(path("main.o")).unwrap()).unwrap();
            let output = Command::new(path("test")).output().unwrap();
            assert_eq!(String::from_utf8_lossy(&output.stdout), expected, "{backend:?}");
        }
    }
}

fn edge(block: Block, arguments: &[Value]) -> Edge {
    Edge { block, arguments: arguments.into() }
}

fn access(memory: Memory) -> Access {
    Access { memory, region: Region(3) }
}

#[test]
fn a_loop_sums_narrow_elements() {
    let (mut b, [base, length]) = Builder::new([Type::Tagged, Type::I64], Type::I64);
    let ((header, [index, sum]), (body, []), (done, [])) = (b.block([Type::I64; 2]), b.block([]), b.block([]));
    let (zero, one) = (b.value(Type::I64, Op::Constant(0)), b.value(Type::I64, Op::Constant(1)));
    b.end(Terminator::Jump(edge(header, &[zero, zero])), header);
    let condition = b.value(Type::Bool, Op::Compare(Condition::Less, index, length));
    b.end(Terminator::Branch { condition, then: body.into(), otherwise: done.into() }, body);
    let address = Address { base, index: Some((index, 2)), offset: 2 };
    let element = b.value(Type::I64, Op::Load(address, access(Memory::I16)));
    b.emit(None, Op::Store(address, access(Memory::U16), index));
    let next_sum = b.value(Type::I64, Op::Binary(BinaryOp::Add, sum, element));
    let next = b.value(Type::I64, Op::Binary(BinaryOp::AddExact, index, one));
    b.end(Terminator::Jump(edge(header, &[next, next_sum])), done);
    let main = r#"long subject(short *, long); short a[101]; for (int i = 0; i < 101; i++) a[i] = -i;
        long sum = subject(a, 100); printf("%ld %d", sum, a[100]);"#;
    b.check(sum, main, "-5050 99");
}

#[test]
fn edges_to_one_block_keep_their_own_arguments() {
    let (mut b, [value]) = Builder::new([Type::I32], Type::I32);
    let (join, [result]) = b.block([Type::I32]);
    let [ten, twenty] = [10, -20i64 as u64].map(|bits| b.value(Type::I32, Op::Constant(bits)));
    let cases = vec![(1, edge(join, &[ten])), (u32::MAX, edge(join, &[twenty]))];
    b.end(Terminator::Switch { value, cases, default: edge(join, &[value]) }, join);
    b.check(result, r#"int subject(int); printf("%d %d %d", subject(1), subject(-1), subject(7));"#, "10 -20 7");
}

#[test]
fn overflow_is_seen_and_shift_counts_wrap() {
    let (mut b, [left, right]) = Builder::new([Type::I32; 2], Type::I32);
    let overflows = b.value(Type::Bool, Op::Overflows(BinaryOp::Multiply, left, right));
    let condition = b.value(Type::Bool, Op::Unary(UnaryOp::Not, overflows));
    let then = b.value(Type::I32, Op::Binary(BinaryOp::Multiply, left, right));
    let otherwise = b.value(Type::I32, Op::Binary(BinaryOp::ShiftRight, left, right));
    let result = b.value(Type::I32, Op::Select { condition, then, otherwise });
    b.check(result, r#"int subject(int, int); printf("%d %d", subject(6, -7), subject(-(1 << 30), 60));"#, "-42 -4");
}

#[test]
fn a_product_is_rounded_before_it_is_added() {
    let (mut b, [x, y]) = Builder::new([Type::F64; 2], Type::I64);
    let product = b.value(Type::F64, Op::Binary(BinaryOp::Multiply, x, x));
    let sum = b.value(Type::F64, Op::Binary(BinaryOp::Add, product, y));
    let rounded = b.value(Type::F64, Op::Unary(UnaryOp::Nearest, sum));
    let result = b.value(Type::I64, Op::Convert(Conversion::DoubleToInt, rounded));
    let main = r#"long subject(double, double);
        printf("%ld %ld", subject(0x1p30 + 1, -0x1p60 - 0x1p31), subject(2, -6.5));"#;
    b.check(result, main, "0 -2");
}

#[test]
fn calls_keep_their_sites_and_reloads_redefine() {
    let (mut b, [frame, value]) = Builder::new([Type::Pointer, Type::Tagged], Type::Tagged);
    let signature = Signature { parameters: vec![Type::I64], result: Type::I64 };
    let report = b.symbol("report", SymbolKind::Function(signature.clone()), Linkage::Import);
    let table = b.symbol("table", SymbolKind::Data, Linkage::Export);
    let relocations = vec![Relocation { offset: 8, target: report, addend: 0 }];
    b.module.data.push(Data { symbol: table, bytes: vec![0; 16], relocations });
    let call = |callee, site| Op::Call { callee, arguments: [value][..].into(), effects: CallEffects::Writes, site };

    let ((rare, []), (usual, []), (join, [])) = (b.block([]), b.block([]), b.block([]));
    b.function.blocks[rare].cold = true;
    let zero = b.value(Type::I64, Op::Constant(0));
    let condition = b.value(Type::Bool, Op::Compare(Condition::Less, value, zero));
    b.end(Terminator::Branch { condition, then: rare.into(), otherwise: usual.into() }, rare);
    b.emit(None, Op::Spill { frame, offset: 0, value });
    b.emit(None, call(Callee::Direct(report), 7));
    b.emit(Some(value), Op::Reload { frame, offset: 8 });
    b.end(Terminator::Jump(join.into()), usual);
    b.emit(None, call(Callee::Direct(report), 100_000));
    b.end(Terminator::Jump(join.into()), join);
    let base = b.value(Type::Pointer, Op::Address(table, 8));
    let target = b.value(Type::Pointer, Op::Load(Address { base, index: None, offset: 0 }, access(Memory::Word)));
    let result = b.value(Type::I64, call(Callee::Indirect(target, signature), 9));
    let main = r#"long subject(long *, long); long frame[] = {0, 42};
        printf("%ld;", subject(frame, 5)); printf("%ld;", subject(frame, -5)); printf("%ld", frame[0]);"#;
    b.check(result, main, "site 100000;site 9;5;site 7;site 9;42;-5");
}

#[test]
fn the_verifier_rejects_a_use_that_its_definition_does_not_dominate() {
    let (mut b, [condition]) = Builder::new([Type::Bool], Type::I32);
    let ((side, []), (join, [])) = (b.block([]), b.block([]));
    b.end(Terminator::Branch { condition, then: side.into(), otherwise: join.into() }, side);
    let value = b.value(Type::I32, Op::Constant(1));
    b.end(Terminator::Jump(join.into()), join);
    b.end(Terminator::Return(value), join);
    let fault = perry_lir::verify(&b.function, &b.module.symbols).unwrap_err();
    assert_eq!(fault, "LIR of subject (subject): b2: no definition of v1 dominates its use");
    b.end(Terminator::Return(condition), join);
    assert!(perry_lir::verify(&b.function, &b.module.symbols).unwrap_err().contains("ill-formed Return"));
}

#[test]
fn a_panic_is_reported_as_a_bug_with_its_function() {
    let (mut builder, []) = Builder::new([], Type::I64);
    let undefined = builder.function.values.push(Type::I64);
    builder.end(Terminator::Return(undefined), Function::ENTRY);
    builder.module.functions.push(builder.function);
    let directory = tempfile::tempdir().unwrap();
    let options = Options { output: Some(directory.path().join("test")), ..Options::default() };
    let Err(failure) = perry_driver::write_executable(builder.module, &options, &[]) else { panic!("it was built") };
    assert_eq!(
        failure.0[0].render(false),
        "error: a bug in the compiler: a definition dominates each use
  = note: it was compiling the function \"subject\"
  = help: this is no fault of the program; please report it"
    );
}
