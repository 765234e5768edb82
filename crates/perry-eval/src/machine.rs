//! Compiles each function when it is first called, and remembers where the code went.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard};

use cranelift_jit::{JITBuilder, JITModule};
use cranelift_module::{FuncOrDataId, Module};
use perry_abi::RuntimeCall;
use perry_abi::evaluator::Location;
use perry_abi::program::{Entry, FunctionRecord, Program, Table};
use perry_codegen::Sites;
use perry_cranelift::{Compiler, Reach};
use perry_lir::{SiteRange, Target};
use perry_mir::UnitId;
use rustc_hash::FxHashMap;
use target_lexicon::Triple;

use crate::image::Placed;

type Shared = Arc<Mutex<Placed>>;

struct Machine {
    /// For code that may run many times, and for code that runs once, which is not worth any effort.
    modules: [JITModule; 2],
    /// By the address of the record.
    pending: FxHashMap<usize, (Shared, UnitId)>,
    /// By the address of the code.
    code: BTreeMap<usize, Compiled>,
}

struct Compiled {
    size: u32,
    ranges: Vec<SiteRange>,
    /// Until a stack trace needs them, its sites; then the address of a `Program` that has them.
    sites: Result<usize, (Shared, Sites)>,
}

/// Code is immutable, so all isolates share one machine.
static MACHINE: Mutex<Option<Machine>> = Mutex::new(None);

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().expect("a panic here ends the process")
}

/// Keeps the units of `records` until they are called. `calls` are the runtime's.
pub fn defer(placed: Placed, records: Vec<(usize, UnitId)>, calls: &[usize]) {
    let module = |hasty| {
        let isa = perry_cranelift::memory_isa(&Target::new(Triple::host(), Some("native".into())), hasty);
        let mut builder =
            JITBuilder::with_isa(isa.expect("Cranelift knows this machine"), cranelift_module::default_libcall_names());
        builder
            .symbols(RuntimeCall::ALL.iter().zip(calls).map(|(call, &at)| (call.signature().symbol, at as *const u8)));
        JITModule::new(builder)
    };
    let (mut machine, placed) = (lock(&MACHINE), Arc::new(Mutex::new(placed)));
    let machine = machine.get_or_insert_with(|| Machine {
        modules: [false, true].map(module),
        pending: FxHashMap::default(),
        code: BTreeMap::new(),
    });
    machine.pending.extend(records.into_iter().map(|(record, unit)| (record, (placed.clone(), unit))));
}

/// # Safety
/// The record must be one that the evaluator made.
pub unsafe extern "C" fn finish(record: *const FunctionRecord) -> Entry {
    let mut guard = lock(&MACHINE);
    if let Some(machine) = guard.as_mut()
        && let Some((placed, unit)) = machine.pending.remove(&(record as usize))
    {
        // SAFETY: the record is in writable memory that `place` leaked, and the code has a generic entry's signature.
        unsafe { (*record.cast_mut()).entry = std::mem::transmute::<usize, Entry>(machine.compile(&placed, unit)) };
    }
    // SAFETY: the caller's promise.
    unsafe { (*record).entry }
}

impl Machine {
    fn compile(&mut self, shared: &Shared, unit: UnitId) -> usize {
        let mut placed = lock(shared);
        let (function, sites, runs_once) = placed.lower(unit);
        let (module, symbols) = (&mut self.modules[usize::from(runs_once)], placed.pieces.symbols());
        let code = Compiler::new(Reach::Far)
            .define(module, &[&function], symbols)
            .expect("Cranelift compiles all LIR")
            .remove(0);
        module.finalize_definitions().expect("the system allows code to be mapped");
        let Some(FuncOrDataId::Func(id)) = module.get_name(&symbols[function.symbol].name) else {
            unreachable!("it was just defined")
        };
        let address = module.get_finalized_function(id) as usize;
        // What describes a program of one function is many times larger than its sites, and is not needed again.
        let is_alone = placed.pieces.units().nth(1).is_none();
        let sites = if is_alone { Ok(with_sites(&mut placed, &sites)) } else { Err((shared.clone(), sites)) };
        self.code.insert(address, Compiled { size: code.size, ranges: code.ranges, sites });
        address
    }
}

pub extern "C" fn locate(address: usize) -> Location {
    let found = lock(&MACHINE).as_mut().and_then(|machine| {
        let (start, Compiled { ranges, sites, .. }) = machine.code.range_mut(..=address).next_back()?;
        let before = ranges.partition_point(|range| start + range.offset as usize <= address);
        let site = ranges[..before].last().map(|range| range.site).filter(|&site| site != 0)?;
        if let Err((placed, own)) = sites {
            let program = with_sites(&mut lock(placed), own);
            *sites = Ok(program);
        }
        Some(Location { program: *sites.as_ref().ok()? as *const Program, site })
    });
    found.unwrap_or(Location { program: std::ptr::null(), site: 0 })
}

pub extern "C" fn contains(address: usize) -> bool {
    let Ok(machine) = MACHINE.try_lock() else { return false };
    let before = machine.as_ref().and_then(|machine| machine.code.range(..=address).next_back());
    before.is_some_and(|(start, code)| address < start + code.size as usize)
}

/// The address of a copy of the program that has the sites of one unit.
fn with_sites(placed: &mut Placed, sites: &Sites) -> usize {
    // SAFETY: `place` leaked the program, which is plain data.
    let program = unsafe { (placed.program as *const Program).read() };
    let sites = Table::new(placed.pieces.encode(sites).leak());
    std::ptr::from_mut(Box::leak(Box::new(Program { sites, ..program }))) as usize
}
