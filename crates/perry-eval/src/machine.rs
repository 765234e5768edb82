//! Compiles each function when it is first called, and remembers where the code went.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard};

use cranelift_jit::{JITBuilder, JITModule};
use cranelift_module::{FuncOrDataId, Module};
use perry_abi::RuntimeCall;
use perry_abi::evaluator::Location;
use perry_abi::program::{Entry, FunctionRecord, Program};
use perry_cranelift::{Compiler, Reach};
use perry_lir::{Function, SiteRange, Symbols, Target};
use rustc_hash::FxHashMap;
use target_lexicon::Triple;

/// What the functions of one module share.
pub struct Context {
    pub symbols: Symbols,
    /// The address of its [`Program`].
    pub program: usize,
}

struct Machine {
    module: JITModule,
    /// By the address of the record.
    pending: FxHashMap<usize, (Function, Arc<Context>)>,
    /// By the address of the code: its program, and its sites.
    code: BTreeMap<usize, (usize, Vec<SiteRange>)>,
}

/// Code is immutable, so all isolates share one machine.
static MACHINE: Mutex<Option<Machine>> = Mutex::new(None);

fn lock() -> MutexGuard<'static, Option<Machine>> {
    MACHINE.lock().expect("a panic here ends the process")
}

/// Keeps `functions`, each with the address of its record, until they are called. `calls` are the runtime's.
pub fn defer(functions: impl Iterator<Item = (usize, Function)>, context: &Arc<Context>, calls: &[usize]) {
    let mut machine = lock();
    let machine = machine.get_or_insert_with(|| {
        let isa = perry_cranelift::isa(&Target::new(Triple::host(), Some("native".into())), false);
        let mut builder =
            JITBuilder::with_isa(isa.expect("Cranelift knows this machine"), cranelift_module::default_libcall_names());
        builder
            .symbols(RuntimeCall::ALL.iter().zip(calls).map(|(call, &at)| (call.signature().symbol, at as *const u8)));
        Machine { module: JITModule::new(builder), pending: FxHashMap::default(), code: BTreeMap::new() }
    });
    machine.pending.extend(functions.map(|(record, function)| (record, (function, context.clone()))));
}

/// # Safety
/// The record must be one that the evaluator made.
pub unsafe extern "C" fn finish(record: *const FunctionRecord) -> Entry {
    let mut guard = lock();
    if let Some(machine) = guard.as_mut()
        && let Some((function, context)) = machine.pending.remove(&(record as usize))
    {
        let address = machine.compile(&function, &context);
        // SAFETY: the record is in writable memory that `place` leaked, and the code has a generic entry's signature.
        unsafe { (*record.cast_mut()).entry = std::mem::transmute::<usize, Entry>(address) };
    }
    // SAFETY: the caller's promise.
    unsafe { (*record).entry }
}

impl Machine {
    fn compile(&mut self, function: &Function, context: &Context) -> usize {
        let defined = Compiler::new(Reach::Far).define(&mut self.module, &[function], &context.symbols);
        let code = defined.expect("Cranelift compiles all LIR").remove(0);
        self.module.finalize_definitions().expect("the system allows code to be mapped");
        let Some(FuncOrDataId::Func(id)) = self.module.get_name(&context.symbols[function.symbol].name) else {
            unreachable!("it was just defined")
        };
        let address = self.module.get_finalized_function(id) as usize;
        self.code.insert(address, (context.program, code.ranges));
        address
    }
}

pub extern "C" fn locate(address: usize) -> Location {
    let machine = lock();
    let found = machine.as_ref().and_then(|machine| {
        let (start, (program, ranges)) = machine.code.range(..=address).next_back()?;
        let range = ranges[..ranges.partition_point(|range| start + range.offset as usize <= address)].last()?;
        (range.site != 0).then_some(Location { program: *program as *const Program, site: range.site })
    });
    found.unwrap_or(Location { program: std::ptr::null(), site: 0 })
}
