//! Builds a specialised body by walking a generic one: each operation becomes guards and typed operations where the
//! predictions allow, and calls are inlined on the way.
//!
//! A guard's exit goes back to the last *checkpoint*: the generic instruction at which the first guard since the last
//! side effect was needed. Repeating what has no side effects is harmless, and lets many guards share one exit.

mod arithmetic;
mod calls;
mod characters;
mod classes;
mod elements;
mod emit;
mod explain;
mod flow;
mod inlining;
mod intrinsics;
mod iteration;
mod keys;
mod objects;
mod operations;
mod properties;
mod strings;
mod views;

pub use calls::MAX_CALLEES;

use crate::World;
use crate::facts::FunctionFacts;
use crate::predict::{ContextId, Guess};
use cranelift_entity::SecondaryMap;
use indexmap::IndexSet;
use perry_abi::program::{AssumptionKind, Subject};
use perry_mir::{
    self as mir, Block, Body, Constant, ExitId, FunctionId, InlinedId, Key, Point, Terminator, Type, Value,
};
use rustc_hash::{FxBuildHasher, FxHashMap};
use smallvec::SmallVec;

/// How a specialised body is called.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Entry {
    Generic,
    /// A generic entry that only guards the arguments, and passes them to the direct one.
    Forwarding,
    Direct,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Assumption {
    pub root: u32,
    pub subject: Subject,
    pub key: Option<Key>,
    pub kind: AssumptionKind,
    pub function: Option<FunctionId>,
}

pub struct Specialized {
    pub body: Body,
    /// The functions that it calls out of line.
    pub requests: Vec<(FunctionId, Entry)>,
    /// The variable of each is numbered on from the program's own.
    pub assumptions: IndexSet<Assumption, FxBuildHasher>,
    /// The generic loop headers at which it can be entered again after an exit.
    pub reentries: Vec<Block>,
    pub remarks: Vec<mir::Remark>,
}

struct Specializer<'a> {
    world: &'a World<'a>,
    body: Body,
    path: Path,
    /// The function and those inlined into it, outermost first.
    frames: Vec<Frame<'a>>,
    guesses: SecondaryMap<Value, Guess>,
    /// Values that are known to be closures of one function.
    closures: FxHashMap<Value, FunctionId>,
    /// The methods that were found by a switch.
    dispatches: FxHashMap<Value, calls::Dispatch>,
    /// The code units of strings that are one character, or else missing.
    units: FxHashMap<Value, Value>,
    /// The target, `this` and arguments of each function that this body binds.
    bindings: FxHashMap<Value, Vec<Value>>,
    requests: Vec<(FunctionId, Entry)>,
    assumptions: IndexSet<Assumption, FxBuildHasher>,
    remarks: Vec<mir::Remark>,
}

/// The end of a block under construction.
#[derive(Clone, Copy)]
struct Path {
    block: Block,
    checkpoint: Option<ExitId>,
}

/// The ways in which an instruction finishes, and its result in each.
type Outcomes = SmallVec<[(Path, Value); 2]>;

/// One generic body being walked.
struct Frame<'a> {
    function: FunctionId,
    generic: &'a Body,
    facts: &'a FunctionFacts,
    contexts: Vec<ContextId>,
    origin: Option<InlinedId>,
    /// For a helper, which stack traces leave out: the position of the instruction that it stands for.
    disguise: Option<u32>,
    /// How an exit resumes the frames outside this one.
    callers: Vec<mir::Frame>,
    /// How many loops of those frames are around it, counting one if the outermost may itself be called often.
    outer_loops: u32,
    /// What each generic value has become.
    values: SecondaryMap<Value, Option<Value>>,
    /// The paths that wait for each generic block, with its live values and then its parameters.
    arrivals: SecondaryMap<Block, Vec<(Path, Vec<Value>)>>,
    cycles: FxHashMap<Block, flow::Cycle>,
    returns: Outcomes,
    /// The instruction at hand.
    point: Point,
    /// Whether it has a catch edge, and the block for that once something can throw.
    landing: Option<Option<Block>>,
    /// Its code has branched, so what a guard proves may not hold afterwards.
    forked: bool,
}

impl<'a> Frame<'a> {
    fn new(world: &'a World, function: FunctionId, contexts: Vec<ContextId>) -> Self {
        Self {
            function,
            generic: &world.program.functions[function].body,
            facts: &world.facts.functions[function],
            contexts,
            origin: None,
            disguise: None,
            callers: Vec::new(),
            outer_loops: u32::from(!world.heat.runs_once(function)),
            values: SecondaryMap::new(),
            arrivals: SecondaryMap::new(),
            cycles: FxHashMap::default(),
            returns: Outcomes::new(),
            point: Point { block: Body::ENTRY, index: 0, in_call: false },
            landing: None,
            forked: false,
        }
    }

    fn position(&self) -> u32 {
        self.disguise.unwrap_or_else(|| self.inst().map_or(0, |inst| self.generic.nodes[inst].position))
    }

    fn inst(&self) -> Option<Value> {
        self.generic.blocks[self.point.block].insts.get(self.point.index as usize).copied()
    }
}

/// How a function's direct entry takes each parameter of its generic body, if it needs it at all.
fn direct_signature(world: &World, function: FunctionId) -> Vec<Option<Type>> {
    let (predictions, facts) = (&world.predictions, &world.facts.functions[function]);
    let parameters = world.program.functions[function].body.blocks[Body::ENTRY].parameters.iter().enumerate();
    let types = parameters.map(|(index, &parameter)| {
        let unboxed = predictions.guess(&predictions.contexts_of[function], parameter).unboxed_type();
        facts.usage[parameter].used.then_some(if index == 0 { Type::CALLABLE } else { unboxed.unwrap_or(Type::ANY) })
    });
    types.collect()
}

/// A function that is only called back has no use for a second entry.
pub fn has_direct_entry(world: &World, function: FunctionId) -> bool {
    let predictions = &world.predictions;
    world.is_specializable(function)
        && !world.heat.runs_once(function)
        && (world.options.profile.is_some()
            || predictions.contexts_of[function]
                .iter()
                .any(|&context| !predictions.contexts[context].called_indirectly))
}

pub fn specialize(world: &World, function: FunctionId, entry: Entry) -> Specialized {
    let mut this = Specializer {
        world,
        body: Body::default(),
        path: Path { block: Body::ENTRY, checkpoint: None },
        frames: vec![Frame::new(world, function, world.predictions.contexts_of[function].clone())],
        guesses: SecondaryMap::new(),
        closures: FxHashMap::default(),
        dispatches: FxHashMap::default(),
        units: FxHashMap::default(),
        bindings: FxHashMap::default(),
        requests: Vec::new(),
        assumptions: IndexSet::default(),
        remarks: Vec::new(),
    };
    let arguments = this.add_parameters(entry);
    let start = this.new_block();
    let mut reentries = Vec::new();
    if entry == Entry::Forwarding {
        this.body.blocks[Body::ENTRY].terminator = Terminator::Jump(start.into());
        this.path.block = start;
        this.forward(arguments);
    } else {
        let (headers, edges) = this.add_reentries().into_iter().unzip();
        reentries = headers;
        this.body.blocks[Body::ENTRY].terminator = Terminator::Entries { start: start.into(), reentries: edges };
        this.path = Path { block: start, checkpoint: None };
        this.walk(arguments);
    }
    for (path, value) in std::mem::take(&mut this.frames[0].returns) {
        this.body.blocks[path.block].terminator = Terminator::Return(value);
    }
    Specialized {
        body: this.body,
        requests: this.requests,
        assumptions: this.assumptions,
        reentries,
        remarks: this.remarks,
    }
}

impl<'a> Specializer<'a> {
    fn frame(&self) -> &Frame<'a> {
        self.frames.last().expect("there is always a frame")
    }

    fn frame_mut(&mut self) -> &mut Frame<'a> {
        self.frames.last_mut().expect("there is always a frame")
    }

    /// Gives a value for each parameter of the generic body.
    fn add_parameters(&mut self, entry: Entry) -> Vec<Value> {
        let (function, generic) = (self.frame().function, self.frame().generic);
        let signature = direct_signature(self.world, function);
        let mut values = Vec::new();
        for (&parameter, ty) in generic.blocks[Body::ENTRY].parameters.iter().zip(signature) {
            let boxed = if values.is_empty() { Type::CALLABLE } else { Type::ANY };
            values.push(match if entry == Entry::Direct { ty } else { Some(boxed) } {
                Some(ty) => {
                    let value = self.body.add_parameter(Body::ENTRY, ty);
                    self.guesses[value] = self.predicted(parameter);
                    value
                }
                None => self.constant(Constant::Undefined),
            });
        }
        values
    }

    fn forward(&mut self, arguments: Vec<Value>) {
        let (function, generic) = (self.frame().function, self.frame().generic);
        for (&parameter, &value) in generic.blocks[Body::ENTRY].parameters.iter().zip(&arguments) {
            self.frame_mut().values[parameter] = Some(value);
        }
        // The generic body starts with the arguments as they came.
        self.checkpoint();
        let result = self.call_direct(function, &arguments);
        // This frame is not one that a stack trace should show.
        self.body.nodes[result].position = mir::Node::NO_POSITION;
        self.frame_mut().returns = self.only(result);
    }
}
