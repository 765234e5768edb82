//! Recorded profiles. A place is named by a fingerprint of its function's generic body, so a profile still serves the
//! functions that have not changed since, and says nothing about the others.

mod instrument;

pub use instrument::instrument;

use crate::facts::Facts;
use cranelift_entity::{EntityRef, SecondaryMap};
use perry_abi::profile::{HEADER, MAGIC, Record};
use perry_mir::{Block, Body, Constant, FunctionId, Op, Program, Value};
use rustc_hash::FxHashMap;

/// A name is a fingerprint and then this many bits for the place, which together make an `Int`.
const PLACE_BITS: u32 = 20;
/// The place that sees a function's closures as they are made, in whichever function makes them.
const BIRTH: u64 = (1 << PLACE_BITS) - 1;
/// A branch that was taken this often, and always the same way, is not expected ever to go the other.
const CONVINCING_COUNT: u64 = 200;

/// The contents of a profile file.
pub struct Profile(FxHashMap<u64, Record>);

impl Profile {
    /// An error says what is wrong with the file.
    pub fn parse(bytes: &[u8]) -> Result<Self, &'static str> {
        let Some(records) = bytes.strip_prefix(HEADER) else {
            let is_newer = bytes.starts_with(MAGIC) && bytes.len() >= HEADER.len();
            return Err(if is_newer {
                "it is in a newer format than this compiler reads"
            } else {
                "it is not a profile"
            });
        };
        let records = records.chunks_exact(size_of::<Record>()).map(|bytes| {
            let half = |index: usize| u32::from_le_bytes(bytes.as_chunks().0[index]);
            let word = |index: usize| u64::from_le_bytes(bytes.as_chunks().0[index]);
            Record { name: word(0), count: word(1), kinds: half(4), identities: std::array::from_fn(|at| half(5 + at)) }
        });
        Ok(Self(records.map(|record| (record.name, record)).collect()))
    }
}

/// The first name of each function.
struct Names(SecondaryMap<FunctionId, u64>);

impl Names {
    fn new(program: &Program) -> Self {
        let (mut names, mut twins) = (SecondaryMap::new(), FxHashMap::<u32, u32>::default());
        for (id, function) in &program.functions {
            let print = fingerprint(program, function);
            let earlier = twins.entry(print).and_modify(|count| *count += 1).or_default();
            names[id] = u64::from(print.wrapping_add(*earlier)) << PLACE_BITS;
        }
        Self(names)
    }

    fn place(&self, function: FunctionId, index: usize) -> Option<u64> {
        Some(self.0[function] + index as u64).filter(|_| (index as u64) < BIRTH)
    }

    fn value(&self, function: FunctionId, value: Value) -> Option<u64> {
        self.place(function, value.index() * 2)
    }

    fn block(&self, function: FunctionId, block: Block) -> Option<u64> {
        self.place(function, block.index() * 2 + 1)
    }

    fn birth(&self, function: FunctionId) -> u64 {
        self.0[function] + BIRTH
    }
}

/// Leaves out positions and ids, which an edit elsewhere changes.
fn fingerprint(program: &Program, function: &perry_mir::Function) -> u32 {
    let mut bytes: Vec<u8> = program.strings.text(function.info.name).into();
    for node in function.body.nodes.values() {
        match node.op {
            Op::Constant(Constant::String(text)) => bytes.extend(program.strings.text(text).bytes()),
            Op::Runtime(call) => bytes.extend(call.signature().symbol.bytes()),
            _ => {}
        }
        bytes.extend(node.operands.iter().map(|operand| operand.index() as u8).chain([0]));
    }
    perry_abi::string::hash(&bytes)
}

/// A profile, matched with a program.
pub struct Observations<'a> {
    profile: &'a Profile,
    names: Names,
    /// Whether each function is as it was when the profile was recorded.
    is_current: SecondaryMap<FunctionId, bool>,
}

impl<'a> Observations<'a> {
    pub fn new(profile: &'a Profile, program: &Program, facts: &Facts) -> Self {
        let mut this = Self { profile, names: Names::new(program), is_current: SecondaryMap::new() };
        let mut pending: Vec<_> = program.functions.keys().filter(|&id| this.births(id).is_some()).collect();
        pending.extend(program.functions.keys().filter(|&id| this.count_of(id, Body::ENTRY) > 0));
        // A function that was never made has no record either way, and is taken to be as current as its maker.
        while let Some(id) = pending.pop() {
            if !std::mem::replace(&mut this.is_current[id], true) {
                let body = &program.functions[id].body;
                pending.extend(facts.functions[id].values(body).filter_map(|value| match body.nodes[value].op {
                    Op::NewClosure(inner) if this.count_of(id, facts.functions[id].block_of[value]?) == 0 => {
                        Some(inner)
                    }
                    _ => None,
                }));
            }
        }
        this
    }

    fn count_of(&self, function: FunctionId, block: Block) -> u64 {
        self.names.block(function, block).and_then(|name| self.profile.0.get(&name)).map_or(0, |record| record.count)
    }

    /// How often a block ran, unless its function has changed.
    pub fn count(&self, function: FunctionId, block: Block) -> Option<u64> {
        self.is_current[function].then(|| self.count_of(function, block))
    }

    pub fn value(&self, function: FunctionId, value: Value) -> Option<&Record> {
        self.profile.0.get(&self.names.value(function, value)?)
    }

    pub fn births(&self, function: FunctionId) -> Option<&Record> {
        self.profile.0.get(&self.names.birth(function))
    }

    /// Makes the blocks that never ran cold. The library serves many callers, so it is left as it is.
    pub fn mark_unused_blocks(&self, program: &Program, facts: &mut Facts) {
        for (id, own) in facts.functions.iter_mut() {
            if program.is_library(id) || self.count(id, Body::ENTRY).is_none_or(|count| count == 0) {
                continue;
            }
            for block in own.cfg.order.clone().into_iter().filter(|&block| self.count_of(id, block) == 0) {
                let chances: u64 = own.cfg.predecessors[block].iter().map(|&from| self.count_of(id, from)).sum();
                // A loop that never ended in the profile, as when a signal stopped it, may well end another time.
                let leaves_loop = own.loops.depth(own.cfg.dominator(block)) > own.loops.depth(block);
                own.unexpected[block] = chances >= CONVINCING_COUNT && !leaves_loop;
                own.make_cold(&program.functions[id].body, block);
            }
        }
    }
}
