//! The keys that a constructor always gives its instances, in order, found by following `this` through it and through
//! the calls that it hands `this` to. Like any prediction, this may be wrong.

use crate::facts::{Facts, FunctionFacts};
use crate::predict::{Name, Object, ObjectId, Predictions, Slot};
use perry_abi::RuntimeCall as Call;
use perry_abi::cell::object::MAX_CAPACITY;
use perry_mir::{Block, Body, FunctionId, FunctionKind, Key, Op, Place, Program, Terminator, Value};
use rustc_hash::FxHashSet;

const MAX_CALL_DEPTH: usize = 8;
/// Following `this` through more instructions than this is not worth it.
const MAX_INSTRUCTIONS: u32 = 4000;

pub struct Birth {
    pub keys: Vec<Key>,
    /// The function that adds the first key. Classes that have it in common share their first layouts.
    pub family: FunctionId,
    /// The stores that add the keys.
    pub additions: Vec<(FunctionId, Value)>,
}

pub fn trace(program: &Program, facts: &Facts, predictions: &Predictions, constructor: FunctionId) -> Birth {
    let mut tracer = Tracer {
        program,
        facts,
        predictions,
        instance: predictions.heap.find(&Object::Instance(constructor)),
        birth: Birth { keys: Vec::new(), family: constructor, additions: Vec::new() },
        active: Vec::new(),
        budget: MAX_INSTRUCTIONS,
    };
    tracer.follow(constructor, true);
    tracer.birth
}

struct Tracer<'a> {
    program: &'a Program,
    facts: &'a Facts,
    predictions: &'a Predictions,
    instance: Option<ObjectId>,
    birth: Birth,
    active: Vec<FunctionId>,
    budget: u32,
}

impl Tracer<'_> {
    /// Gives `None` once the order of keys is no longer certain. `always` says whether the function is sure to be called.
    fn follow(&mut self, function: FunctionId, always: bool) -> Option<()> {
        let (body, facts) = (&self.program.functions[function].body, &self.facts.functions[function]);
        if self.active.contains(&function) || self.active.len() == MAX_CALL_DEPTH {
            return Some(());
        }
        self.budget = self.budget.checked_sub(facts.size)?;
        self.active.push(function);
        let is_derived = self.program.functions[function].info.kind == FunctionKind::DerivedClass;
        let this = aliases_of_this(body, facts, is_derived);
        let stored_key = |inst: Value| {
            let node = &body.nodes[inst];
            let Op::Runtime(Call::DefineNamed | Call::ReserveNamed | Call::SetNamed | Call::SetNamedSloppy) = node.op
            else {
                return None;
            };
            body.as_constant(node.operands[1])?.as_key().filter(|_| this.contains(&node.operands[0]))
        };
        let stores: Vec<_> = facts.values(body).filter_map(|inst| Some((stored_key(inst)?, inst))).collect();
        let blocks_of = |insts: &[Value]| insts.iter().filter_map(|&inst| facts.block_of[inst]).collect::<Vec<_>>();
        for inst in facts.values(body) {
            if let Some(key) = stored_key(inst) {
                if self.birth.keys.contains(&key) || self.has_setter(key) {
                    continue;
                }
                let sites: Vec<_> = stores.iter().filter(|store| store.0 == key).map(|store| store.1).collect();
                let (first_blocks, unavoidable) = first_of(body, &blocks_of(&sites), &this);
                if !always || !unavoidable || self.birth.keys.len() == MAX_CAPACITY as usize {
                    return None;
                }
                if self.birth.keys.is_empty() {
                    self.birth.family = function;
                }
                self.birth.keys.push(key);
                let first_sites =
                    first_blocks.iter().filter_map(|&b| sites.iter().find(|&&s| facts.block_of[s] == Some(b)));
                self.birth.additions.extend(first_sites.map(|&site| (function, site)));
            } else if passes_this(body, inst, &this, is_derived) {
                let unavoidable = first_of(body, &blocks_of(&[inst]), &this).1;
                let callees = self.callees(function, inst);
                callees
                    .iter()
                    .try_for_each(|&callee| self.follow(callee, always && unavoidable && callees.len() == 1))?;
            }
        }
        self.active.pop();
        Some(())
    }

    /// The functions that a call runs with this instance as `this`.
    fn callees(&self, function: FunctionId, inst: Value) -> Vec<FunctionId> {
        let predictions = self.predictions;
        let mut callees = Vec::new();
        for context in predictions.callees(&predictions.contexts_of[function], inst) {
            let callee = predictions.contexts[context].function;
            let definition = &self.program.functions[callee];
            let receiver = predictions.guess(&[context], definition.body.blocks[Body::ENTRY].parameters[1]);
            let takes_instance = self.instance.is_some_and(|instance| receiver.objects.contains(&instance));
            if (takes_instance || definition.info.kind == FunctionKind::DerivedClass) && !callees.contains(&callee) {
                callees.push(callee);
            }
        }
        callees
    }

    fn has_setter(&self, key: Key) -> bool {
        let heap = &self.predictions.heap;
        let chain =
            std::iter::successors(self.instance, |&object| heap.get(object, Slot::Prototype)?.objects.first().copied());
        chain.take(MAX_CALL_DEPTH * 2).any(|object| heap.get(object, Slot::Setter(Name::Key(key))).is_some())
    }
}

fn passes_this(body: &Body, inst: Value, this: &FxHashSet<Value>, is_derived: bool) -> bool {
    let node = &body.nodes[inst];
    // The fourth operand is the `this` of `call` and `apply`.
    matches!(node.op, Op::Call { .. } | Op::Runtime(Call::CallWithArray))
        && (is_derived && is_super_call(body, inst)
            || [1, 3].iter().any(|&index| node.operands.get(index).is_some_and(|operand| this.contains(operand))))
}

fn is_super_call(body: &Body, call: Value) -> bool {
    body.nodes[call].operands.first().is_some_and(|&callee| body.nodes[callee].op == Op::Runtime(Call::ParentOf))
}

fn aliases_of_this(body: &Body, facts: &FunctionFacts, is_derived: bool) -> FxHashSet<Value> {
    let mut aliases: FxHashSet<Value> = [body.blocks[Body::ENTRY].parameters[1]].into_iter().collect();
    let mut places = FxHashSet::<Place>::default();
    for value in facts.values(body) {
        let node = &body.nodes[value];
        let is_alias = match node.op {
            Op::CheckInitialized(_) | Op::Hint(_) | Op::Runtime(Call::ToReceiver) => {
                aliases.contains(&node.operands[0])
            }
            Op::ConstructResult => is_derived && is_super_call(body, node.operands[0]),
            Op::Parameter => facts.incoming[value].iter().any(|argument| aliases.contains(argument)),
            Op::LoadSlot(scope, slot) => places.contains(&Place::Slot(scope, slot)),
            Op::StoreSlot(scope, slot) if aliases.contains(&node.operands[1]) => {
                !places.insert(Place::Slot(scope, slot))
            }
            Op::NewEnvironment(scope) => {
                let slots = (0..).zip(&node.operands).filter(|(_, operand)| aliases.contains(operand));
                places.extend(slots.map(|(slot, _)| Place::Slot(scope, slot)));
                false
            }
            _ => false,
        };
        if is_alias {
            aliases.insert(value);
        }
    }
    aliases
}

/// Which of some blocks can be reached without passing another, and whether every way of finishing passes one.
/// Returning another object, as `if (!(this instanceof F)) return new F()` does, is not finishing.
fn first_of(body: &Body, blocks: &[Block], this: &FxHashSet<Value>) -> (Vec<Block>, bool) {
    let (mut first, mut unavoidable) = (Vec::new(), true);
    let (mut seen, mut pending) = (FxHashSet::default(), vec![Body::ENTRY]);
    while let Some(block) = pending.pop() {
        if blocks.contains(&block) {
            first.push(block);
            continue;
        }
        let terminator = &body.blocks[block].terminator;
        if let Terminator::Return(value) = *terminator {
            unavoidable &= body.nodes[value].op == Op::ConstructResult && !this.contains(&value);
        }
        pending.extend(terminator.edges().iter().map(|edge| edge.block).filter(|&next| seen.insert(next)));
    }
    (first, unavoidable)
}
