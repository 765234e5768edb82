//! One LIR function to Cranelift's IR.

use crate::Reach;
use cranelift_codegen::ir::condcodes::{FloatCC, IntCC};
use cranelift_codegen::ir::{self, BlockArg, InstBuilder, MemFlagsData, types};
use cranelift_codegen::isa::{CallConv, TargetIsa};
use cranelift_entity::packed_option::PackedOption;
use cranelift_entity::{EntityRef, SecondaryMap};
use cranelift_frontend::{FunctionBuilder, FunctionBuilderContext, Switch, Variable};
use cranelift_module::{FuncOrDataId, ModuleDeclarations};
use perry_lir::{
    Address, BinaryOp, Block, BlockData, Callee, Condition, Conversion, Edge, Function, Inst, Memory, Op, Signature,
    Symbol, Terminator, Type, UnaryOp, Value,
};
use rustc_hash::FxHashMap;

/// The isolate, and the base and top of the frame.
const MAX_ANCHORS: usize = 3;

pub(crate) struct Environment<'a> {
    pub isa: &'a dyn TargetIsa,
    pub declarations: &'a ModuleDeclarations,
    pub declared: &'a SecondaryMap<Symbol, Option<FuncOrDataId>>,
    pub reach: Reach,
}

pub(crate) fn translate(
    function: &Function,
    environment: &Environment,
    output: &mut ir::Function,
    scratch: &mut FunctionBuilderContext,
) {
    let mut translator = Translator {
        function,
        environment,
        builder: FunctionBuilder::new(output, scratch),
        blocks: SecondaryMap::new(),
        values: SecondaryMap::new(),
        variables: SecondaryMap::new(),
        callees: FxHashMap::default(),
        anchors: Vec::new(),
    };
    translator.body();
    translator.builder.seal_all_blocks();
    translator.builder.finalize(environment.isa.frontend_config());
}

pub(crate) fn signature(signature: &Signature, convention: CallConv) -> ir::Signature {
    let parameter = |&ty: &Type| ir::AbiParam::new(machine_type(ty));
    ir::Signature {
        params: signature.parameters.iter().map(parameter).collect(),
        returns: vec![parameter(&signature.result)],
        call_conv: convention,
    }
}

fn machine_type(ty: Type) -> ir::Type {
    match ty {
        Type::Bool => types::I8,
        Type::I32 => types::I32,
        Type::I64 | Type::Tagged | Type::Pointer => types::I64,
        Type::F64 => types::F64,
    }
}

struct Translator<'a> {
    function: &'a Function,
    environment: &'a Environment<'a>,
    builder: FunctionBuilder<'a>,
    blocks: SecondaryMap<Block, PackedOption<ir::Block>>,
    values: SecondaryMap<Value, PackedOption<ir::Value>>,
    /// For the values that a `Reload` redefines.
    variables: SecondaryMap<Value, PackedOption<Variable>>,
    callees: FxHashMap<Symbol, ir::FuncRef>,
    anchors: Vec<Anchor>,
}

/// An address from the entry block, such as the isolate's, which is needed all through a function that makes calls.
/// The register allocator would move it to and fro on every edge, so it is read from the stack afresh after each call.
#[derive(Clone, Copy)]
struct Anchor {
    value: Value,
    slot: ir::StackSlot,
    loaded: Option<ir::Value>,
}

impl Translator<'_> {
    fn body(&mut self) {
        let function = self.function;
        let order = function.reverse_postorder();
        let mut unseen_edges: SecondaryMap<Block, u32> = SecondaryMap::new();
        for &block in &order {
            let (data, target) = (&function.blocks[block], self.builder.create_block());
            self.blocks[block] = target.into();
            if data.cold && block != Function::ENTRY {
                self.builder.set_cold_block(target);
            }
            for &parameter in &data.parameters {
                self.builder.append_block_param(target, machine_type(function.values[parameter]));
            }
            for inst in &data.insts {
                if let (Op::Reload { .. }, Some(value)) = (&inst.op, inst.result)
                    && self.variables[value].is_none()
                {
                    self.variables[value] = self.builder.declare_var(types::I64).into();
                }
            }
            data.terminator.edges().iter().for_each(|edge| unseen_edges[edge.block] += 1);
        }
        let is_call = |inst: &Inst| matches!(inst.op, Op::Call { .. });
        let makes_calls = function.blocks.values().any(|data| !data.cold && data.insts.iter().any(is_call));
        let mut inherited: SecondaryMap<Block, Vec<Anchor>> = SecondaryMap::new();
        let edge_counts = unseen_edges.clone();
        self.builder.seal_block(self.blocks[Function::ENTRY].unwrap());
        for &block in &order {
            let (data, target) = (&function.blocks[block], self.blocks[block].unwrap());
            self.builder.switch_to_block(target);
            match std::mem::take(&mut inherited[block]) {
                none if none.is_empty() => self.forget_anchors(),
                anchors => self.anchors = anchors,
            }
            for (index, &parameter) in data.parameters.iter().enumerate() {
                self.define(parameter, self.builder.block_params(target)[index]);
            }
            self.builder.set_srcloc(ir::SourceLoc::default());
            for inst in &data.insts {
                function.origin(inst).into_iter().for_each(|site| self.builder.set_srcloc(ir::SourceLoc::new(site)));
                if let (Some(result), Some(value)) = (self.inst(inst), inst.result) {
                    self.define(value, result);
                }
            }
            if block == Function::ENTRY && makes_calls {
                self.set_anchors(data);
            }
            let anchors = self.anchors.clone();
            for edge in data.terminator.edges().iter().filter(|edge| edge_counts[edge.block] == 1) {
                inherited[edge.block].clone_from(&anchors);
            }
            self.terminator(&data.terminator);
            // Sealing early spares the builder a provisional parameter for each variable in each block.
            for edge in data.terminator.edges() {
                unseen_edges[edge.block] -= 1;
                if unseen_edges[edge.block] == 0 {
                    self.builder.seal_block(self.blocks[edge.block].unwrap());
                }
            }
        }
    }

    fn set_anchors(&mut self, entry: &BlockData) {
        let values = entry.parameters.iter().copied().chain(entry.insts.iter().filter_map(|inst| inst.result));
        for value in values.filter(|&value| self.function.values[value] == Type::Pointer).take(MAX_ANCHORS) {
            let slot =
                self.builder.create_sized_stack_slot(ir::StackSlotData::new(ir::StackSlotKind::ExplicitSlot, 8, 3));
            let (loaded, address) = (self.get(value), self.builder.ins().stack_addr(types::I64, slot, 0));
            self.builder.ins().store(MemFlagsData::trusted(), loaded, address, 0);
            self.anchors.push(Anchor { value, slot, loaded: Some(loaded) });
        }
    }

    fn forget_anchors(&mut self) {
        self.anchors.iter_mut().for_each(|anchor| anchor.loaded = None);
    }

    fn define(&mut self, value: Value, result: ir::Value) {
        match self.variables[value].expand() {
            Some(variable) => self.builder.def_var(variable, result),
            None => self.values[value] = result.into(),
        }
    }

    fn get(&mut self, value: Value) -> ir::Value {
        if let Some(anchor) = self.anchors.iter_mut().find(|anchor| anchor.value == value) {
            return *anchor.loaded.get_or_insert_with(|| {
                let address = self.builder.ins().stack_addr(types::I64, anchor.slot, 0);
                self.builder.ins().load(types::I64, MemFlagsData::trusted(), address, 0)
            });
        }
        match self.variables[value].expand() {
            Some(variable) => self.builder.use_var(variable),
            None => self.values[value].expect("a definition dominates each use"),
        }
    }

    fn is_double(&self, value: Value) -> bool {
        self.function.values[value] == Type::F64
    }

    fn edge(&mut self, edge: &Edge) -> (ir::Block, Vec<BlockArg>) {
        (self.blocks[edge.block].unwrap(), edge.arguments.iter().map(|&value| self.get(value).into()).collect())
    }

    fn terminator(&mut self, terminator: &Terminator) {
        match terminator {
            Terminator::Jump(edge) => {
                let (block, arguments) = self.edge(edge);
                self.builder.ins().jump(block, &arguments);
            }
            Terminator::Branch { condition, then, otherwise } => {
                let (condition, then, otherwise) = (self.get(*condition), self.edge(then), self.edge(otherwise));
                self.builder.ins().brif(condition, then.0, &then.1, otherwise.0, &otherwise.1);
            }
            Terminator::Switch { value, cases, default } => {
                // A switch passes no arguments, so each edge gets a block of its own.
                let value = self.get(*value);
                let edges = terminator.edges().into_iter();
                let stubs: Vec<_> = edges.map(|edge| (self.builder.create_block(), self.edge(edge))).collect();
                let mut switch = Switch::new();
                for ((case, _), (stub, _)) in cases.iter().zip(&stubs) {
                    switch.set_entry(u128::from(*case), *stub);
                }
                let fallback = stubs[cases.len()].0;
                if self.function.blocks[default.block].cold {
                    self.builder.set_cold_block(fallback);
                }
                switch.emit(&mut self.builder, value, fallback);
                for (stub, (block, arguments)) in stubs {
                    self.builder.switch_to_block(stub);
                    self.builder.seal_block(stub);
                    self.builder.ins().jump(block, &arguments);
                }
            }
            Terminator::Return(value) => {
                let value = self.get(*value);
                self.builder.ins().return_(&[value]);
            }
            Terminator::Unreachable => {
                self.builder.ins().trap(ir::TrapCode::unwrap_user(1));
            }
        }
    }

    fn inst(&mut self, inst: &Inst) -> Option<ir::Value> {
        let ty = inst.result.map_or(types::INVALID, |value| machine_type(self.function.values[value]));
        Some(match inst.op {
            Op::Constant(bits) if ty == types::F64 => self.builder.ins().f64const(f64::from_bits(bits)),
            Op::Constant(bits) => self.builder.ins().iconst(ty, (bits & u64::MAX >> (64 - ty.bits())) as i64),
            Op::Address(symbol, offset) => {
                let (name, colocated) = (self.name(symbol), self.environment.reach == Reach::Near);
                let symbol =
                    ir::GlobalValueData::Symbol { name, offset: i64::from(offset).into(), colocated, tls: false };
                let symbol = self.builder.create_global_value(symbol);
                self.builder.ins().symbol_value(types::I64, symbol)
            }
            Op::Unary(op, value) => self.unary(op, value, ty),
            Op::Binary(op, left, right) => self.binary(op, left, right),
            Op::Compare(condition, left, right) => self.compare(condition, left, right),
            Op::Overflows(op, left, right) => {
                let (left, right) = (self.get(left), self.get(right));
                match op {
                    BinaryOp::Add => self.builder.ins().sadd_overflow(left, right).1,
                    BinaryOp::Subtract => self.builder.ins().ssub_overflow(left, right).1,
                    _ => self.builder.ins().smul_overflow(left, right).1,
                }
            }
            Op::Convert(conversion, value) => {
                let (same, value) = (machine_type(self.function.values[value]) == ty, self.get(value));
                let ins = self.builder.ins();
                match conversion {
                    _ if same => value,
                    Conversion::ZeroExtend => ins.uextend(ty, value),
                    Conversion::SignExtend => ins.sextend(ty, value),
                    Conversion::Truncate => ins.ireduce(ty, value),
                    Conversion::IntToDouble => ins.fcvt_from_sint(ty, value),
                    Conversion::DoubleToInt => ins.fcvt_to_sint_sat(ty, value),
                    Conversion::SingleBits if ty == types::F64 => {
                        let single = ins.bitcast(types::F32, MemFlagsData::new(), value);
                        self.builder.ins().fpromote(ty, single)
                    }
                    Conversion::SingleBits => {
                        let single = ins.fdemote(types::F32, value);
                        self.builder.ins().bitcast(ty, MemFlagsData::new(), single)
                    }
                    Conversion::Bits => ins.bitcast(ty, MemFlagsData::new(), value),
                }
            }
            Op::Select { condition, then, otherwise } => {
                let [condition, then, otherwise] = [condition, then, otherwise].map(|value| self.get(value));
                self.builder.ins().select(condition, then, otherwise)
            }
            Op::Offset(address) => {
                let (base, offset) = self.address(address);
                self.builder.ins().iadd_imm_s(base, i64::from(offset))
            }
            Op::Load(address, access) => self.load(address, access.memory, ty),
            Op::Reload { frame, offset } => self.load(Address { base: frame, index: None, offset }, Memory::Word, ty),
            Op::Store(address, access, value) => {
                self.store(address, access.memory, value);
                return None;
            }
            Op::Spill { frame, offset, value } => {
                self.store(Address { base: frame, index: None, offset }, Memory::Word, value);
                return None;
            }
            Op::Call { ref callee, ref arguments, site, .. } => self.call(callee, arguments, site),
        })
    }

    fn unary(&mut self, op: UnaryOp, value: Value, ty: ir::Type) -> ir::Value {
        let value = self.get(value);
        let ins = self.builder.ins();
        match op {
            UnaryOp::Not if ty == types::I8 => ins.icmp_imm_u(IntCC::Equal, value, 0),
            UnaryOp::Not => ins.bnot(value),
            UnaryOp::LeadingZeros => ins.clz(value),
            UnaryOp::SwapBytes => ins.bswap(value),
            UnaryOp::Negate => ins.fneg(value),
            UnaryOp::Abs => ins.fabs(value),
            UnaryOp::Sqrt => ins.sqrt(value),
            UnaryOp::Floor => ins.floor(value),
            UnaryOp::Ceil => ins.ceil(value),
            UnaryOp::Trunc => ins.trunc(value),
            UnaryOp::Nearest => ins.nearest(value),
            UnaryOp::RoundToSingle => {
                let single = ins.fdemote(types::F32, value);
                self.builder.ins().fpromote(types::F64, single)
            }
        }
    }

    fn binary(&mut self, op: BinaryOp, left: Value, right: Value) -> ir::Value {
        let (double, left, right) = (self.is_double(left), self.get(left), self.get(right));
        let ins = self.builder.ins();
        match op {
            BinaryOp::Add if double => ins.fadd(left, right),
            BinaryOp::Subtract if double => ins.fsub(left, right),
            BinaryOp::Multiply if double => ins.fmul(left, right),
            BinaryOp::Divide if double => ins.fdiv(left, right),
            BinaryOp::Add | BinaryOp::AddExact => ins.iadd(left, right),
            BinaryOp::Subtract | BinaryOp::SubtractExact => ins.isub(left, right),
            BinaryOp::Multiply | BinaryOp::MultiplyExact => ins.imul(left, right),
            BinaryOp::Divide => ins.sdiv(left, right),
            BinaryOp::Remainder => ins.srem(left, right),
            BinaryOp::UnsignedDivide => ins.udiv(left, right),
            BinaryOp::UnsignedRemainder => ins.urem(left, right),
            BinaryOp::And => ins.band(left, right),
            BinaryOp::Or => ins.bor(left, right),
            BinaryOp::Xor => ins.bxor(left, right),
            BinaryOp::ShiftLeft => ins.ishl(left, right),
            BinaryOp::ShiftRight => ins.sshr(left, right),
            BinaryOp::ShiftRightUnsigned => ins.ushr(left, right),
        }
    }

    fn compare(&mut self, condition: Condition, left: Value, right: Value) -> ir::Value {
        let (double, left, right) = (self.is_double(left), self.get(left), self.get(right));
        let (of_integers, of_doubles) = match condition {
            Condition::Equal => (IntCC::Equal, FloatCC::Equal),
            Condition::NotEqual => (IntCC::NotEqual, FloatCC::NotEqual),
            Condition::Less => (IntCC::SignedLessThan, FloatCC::LessThan),
            Condition::LessOrEqual => (IntCC::SignedLessThanOrEqual, FloatCC::LessThanOrEqual),
            Condition::UnsignedLess => (IntCC::UnsignedLessThan, FloatCC::LessThan),
            Condition::UnsignedLessOrEqual => (IntCC::UnsignedLessThanOrEqual, FloatCC::LessThanOrEqual),
        };
        let ins = self.builder.ins();
        if double { ins.fcmp(of_doubles, left, right) } else { ins.icmp(of_integers, left, right) }
    }

    fn address(&mut self, address: Address) -> (ir::Value, i32) {
        let mut base = self.get(address.base);
        if let Some((index, scale)) = address.index {
            let index = self.get(index);
            let scaled = self.builder.ins().imul_imm_u(index, i64::from(scale));
            base = self.builder.ins().iadd(base, scaled);
        }
        match i32::try_from(address.offset) {
            Ok(offset) => (base, offset),
            Err(_) => (self.builder.ins().iadd_imm_u(base, i64::from(address.offset)), 0),
        }
    }

    fn load(&mut self, address: Address, memory: Memory, ty: ir::Type) -> ir::Value {
        let ((base, offset), stored) = (self.address(address), stored_type(memory, ty));
        let value = self.builder.ins().load(stored, MemFlagsData::trusted(), base, offset);
        match memory {
            _ if stored == ty => value,
            Memory::F32 => self.builder.ins().fpromote(ty, value),
            Memory::I8 | Memory::I16 | Memory::I32 => self.builder.ins().sextend(ty, value),
            _ => self.builder.ins().uextend(ty, value),
        }
    }

    fn store(&mut self, address: Address, memory: Memory, value: Value) {
        let ty = machine_type(self.function.values[value]);
        let ((base, offset), stored, value) = (self.address(address), stored_type(memory, ty), self.get(value));
        let value = match memory {
            _ if stored == ty => value,
            Memory::F32 => self.builder.ins().fdemote(stored, value),
            _ => self.builder.ins().ireduce(stored, value),
        };
        self.builder.ins().store(MemFlagsData::trusted(), value, base, offset);
    }

    fn id(&self, symbol: Symbol) -> FuncOrDataId {
        self.environment.declared[symbol].expect("every symbol that a function uses is declared")
    }

    /// The name by which `cranelift_module` knows a symbol.
    fn name(&mut self, symbol: Symbol) -> ir::ExternalName {
        let (namespace, index) = match self.id(symbol) {
            FuncOrDataId::Func(id) => (0, id.index() as u32),
            FuncOrDataId::Data(id) => (1, id.index() as u32),
        };
        let name = ir::UserExternalName { namespace, index };
        ir::ExternalName::user(self.builder.func.declare_imported_user_function(name))
    }

    fn callee(&mut self, symbol: Symbol) -> ir::FuncRef {
        if let Some(&callee) = self.callees.get(&symbol) {
            return callee;
        }
        let FuncOrDataId::Func(id) = self.id(symbol) else { unreachable!("a call of data") };
        let signature = self.environment.declarations.get_function_decl(id).signature.clone();
        let (signature, name) = (self.builder.import_signature(signature), self.name(symbol));
        let colocated = self.environment.reach == Reach::Near;
        let callee = self.builder.import_function(ir::ExtFuncData { name, signature, colocated, patchable: false });
        self.callees.insert(symbol, callee);
        callee
    }

    fn call(&mut self, callee: &Callee, arguments: &[Value], site: u32) -> ir::Value {
        let arguments: Vec<_> = arguments.iter().map(|&value| self.get(value)).collect();
        self.builder.set_srcloc(ir::SourceLoc::new(site));
        let call = match callee {
            Callee::Direct(symbol) => {
                let callee = self.callee(*symbol);
                self.builder.ins().call(callee, &arguments)
            }
            Callee::Indirect(target, expected) => {
                let expected = signature(expected, self.environment.isa.default_call_conv());
                let (expected, target) = (self.builder.import_signature(expected), self.get(*target));
                self.builder.ins().call_indirect(expected, target, &arguments)
            }
        };
        self.builder.set_srcloc(ir::SourceLoc::default());
        self.forget_anchors();
        self.builder.inst_results(call)[0]
    }
}

fn stored_type(memory: Memory, ty: ir::Type) -> ir::Type {
    match memory {
        Memory::I8 | Memory::U8 => types::I8,
        Memory::I16 | Memory::U16 => types::I16,
        Memory::I32 | Memory::U32 => types::I32,
        Memory::F32 => types::F32,
        Memory::Word => ty,
    }
}
