//! Whole-program prediction: a flow analysis of which kinds of value, and which sites' objects, reach each place.
//!
//! Every prediction is guarded, so the analysis is optimistic, and stops at a budget. A mistake in it costs speed and
//! never a wrong answer. Small functions and the library are analysed once for each call site, which keeps the
//! callers of a helper such as `map` apart, just as inlining will.

mod builtins;
mod calls;
mod collections;
mod guess;
mod heap;
mod mislead;
mod modules;
mod observed;
mod paths;
mod properties;
mod solver;
mod transfer;

pub use builtins::{builtin_at, is_object_method, path_of};
pub use guess::{Guess, Numeric, kind};
pub use heap::{Heap, Name, Object, ObjectId, Site, Slot};

use crate::facts::Facts;
use cranelift_entity::{PrimaryMap, SecondaryMap, entity_impl};
use perry_mir::{Block, FunctionId, Program, Value};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ContextId(u32);
entity_impl!(ContextId, "context");

/// One analysis of a function.
pub struct Context {
    pub function: FunctionId,
    closure: ObjectId,
    /// The call that it is private to.
    caller: Option<Site>,
    /// How many private contexts lead to it.
    depth: u8,
    /// Something that the analysis does not follow, or a built-in, calls it.
    pub called_indirectly: bool,
    values: SecondaryMap<Value, Guess>,
    result: heap::CellId,
    /// For the library: the blocks from which each one has been reached.
    open_edges: Option<SecondaryMap<Block, SmallVec<[Block; 2]>>>,
}

#[derive(Default)]
pub struct Predictions {
    pub heap: Heap,
    pub contexts: PrimaryMap<ContextId, Context>,
    pub contexts_of: SecondaryMap<FunctionId, Vec<ContextId>>,
    callees: FxHashMap<Site, SmallVec<[ContextId; 2]>>,
    /// The budget ran out, so there may be more to every guess.
    unfinished: bool,
}

pub fn predict(program: &Program, facts: &Facts) -> Predictions {
    solver::Solver::new(program, facts).solve()
}

impl Predictions {
    /// The guess for a value that is not a constant, in any of these contexts of its function.
    pub fn guess(&self, contexts: &[ContextId], value: Value) -> Guess {
        let start = Guess::of(if self.unfinished { kind::UNKNOWN } else { 0 });
        contexts.iter().fold(start, |guess, &context| guess.or(&self.contexts[context].values[value]))
    }

    /// The contexts that an instruction calls, itself or through a built-in.
    pub fn callees(&self, contexts: &[ContextId], inst: Value) -> Vec<ContextId> {
        let mut callees: Vec<_> =
            contexts.iter().filter_map(|&c| self.callees.get(&(c, inst))).flatten().copied().collect();
        callees.sort_unstable();
        callees.dedup();
        callees
    }

    /// What an object's own data property holds, including what may be stored there under another guise.
    pub fn property(&self, object: ObjectId, name: Name) -> Guess {
        let lost = self.heap.find(&Object::Lost).filter(|_| self.heap.traits[object].escaped);
        let named = [object].into_iter().chain(lost).filter_map(|object| self.heap.get(object, Slot::Value(name)));
        let named = named.fold(Guess::of(if self.unfinished { kind::UNKNOWN } else { 0 }), Guess::or);
        let computed = self.heap.get(object, Slot::AnyKey).cloned().unwrap_or_default().when_overwriting(&named);
        named.or(&computed)
    }
}
