//! The keys that a constructor always gives its instances, in order, found by following `this` through it and through
//! the calls that it hands `this` to. Like any prediction, this may be wrong.

use crate::facts::{Facts, FunctionFacts};
use crate::predict::{ContextId, Guess, Name, Object, ObjectId, Predictions, Slot};
use perry_abi::RuntimeCall as Call;
use perry_abi::cell::object::MAX_CAPACITY;
use perry_mir::{Block, Body, FunctionId, FunctionKind, Key, Op, Place, Program, Terminator, Value};
use rustc_hash::FxHashSet;

const MAX_CALL_DEPTH: usize = 8;
/// How far the instance is followed as an argument.
const MAX_HELPER_DEPTH: u32 = 2;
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
                (always && unavoidable).then(|| self.add(function, key))??;
                let first_sites =
                    first_blocks.iter().filter_map(|&b| sites.iter().find(|&&s| facts.block_of[s] == Some(b)));
                self.birth.additions.extend(first_sites.map(|&site| (function, site)));
            } else if self.may_add_keys(function, inst, &|value| this.contains(&value), 0) {
                let unavoidable = always && first_of(body, &blocks_of(&[inst]), &this).1;
                let keys = self.assigned_keys(function, inst).filter(|_| unavoidable)?;
                keys.into_iter().try_for_each(|key| self.add(function, key))?;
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

    fn add(&mut self, function: FunctionId, key: Key) -> Option<()> {
        if self.birth.keys.is_empty() {
            self.birth.family = function;
        }
        if !self.birth.keys.contains(&key) && !self.has_setter(key) {
            (self.birth.keys.len() < MAX_CAPACITY as usize).then(|| self.birth.keys.push(key))?;
        }
        Some(())
    }

    fn guess(&self, function: FunctionId, value: Value) -> Guess {
        self.predictions.guess(&self.predictions.contexts_of[function], value)
    }

    fn calls_builtin(&self, function: FunctionId, call: Value, paths: &[&str]) -> bool {
        let node = &self.program.functions[function].body.nodes[call];
        let is_named =
            |&id| matches!(self.predictions.heap.object(id), Object::Builtin(path) if paths.contains(&&**path));
        matches!(node.op, Op::Call { .. }) && self.guess(function, node.operands[0]).objects.iter().any(is_named)
    }

    /// Whether an instruction stores to the instance under a computed key, or hands it to code that stores to it.
    fn may_add_keys(&self, function: FunctionId, inst: Value, is_instance: &dyn Fn(Value) -> bool, depth: u32) -> bool {
        let node = &self.program.functions[function].body.nodes[inst];
        match node.op {
            Op::Runtime(Call::SetKeyed | Call::SetKeyedSloppy | Call::DefineKeyed) => is_instance(node.operands[0]),
            Op::Runtime(Call::SetNamed | Call::SetNamedSloppy) => depth > 0 && is_instance(node.operands[0]),
            Op::Call { .. } if node.operands.get(Body::HIDDEN_PARAMETERS).is_some_and(|&first| is_instance(first)) => {
                let stores_to_first = |context: ContextId| {
                    let callee = self.predictions.contexts[context].function;
                    let parameters = &self.program.functions[callee].body.blocks[Body::ENTRY].parameters;
                    parameters.get(Body::HIDDEN_PARAMETERS).is_some_and(|&first| {
                        self.instance.is_some_and(|instance| {
                            self.predictions.guess(&[context], first).objects.contains(&instance)
                        }) && self.facts.functions[callee].users[first]
                            .iter()
                            .any(|&user| self.may_add_keys(callee, user, &|value| value == first, depth + 1))
                    })
                };
                let callees = || self.predictions.callees(&self.predictions.contexts_of[function], inst);
                self.calls_builtin(
                    function,
                    inst,
                    &["Object.assign", "Object.defineProperty", "Object.defineProperties"],
                ) || depth < MAX_HELPER_DEPTH && callees().into_iter().any(stores_to_first)
            }
            _ => false,
        }
    }

    /// The keys that `Object.assign` copies, if each of its sources is one kind of literal.
    fn assigned_keys(&self, function: FunctionId, call: Value) -> Option<Vec<Key>> {
        let heap = &self.predictions.heap;
        let keys_of = |&id: &ObjectId| {
            let &Object::Literal(maker, site) = heap.object(id) else { return None };
            let Op::NewObject(keys) = &self.program.functions[maker].body.nodes[site].op else { return None };
            (heap.traits[id].slots.len() == keys.len()).then_some(keys)
        };
        let operands = &self.program.functions[function].body.nodes[call].operands;
        let sources =
            self.calls_builtin(function, call, &["Object.assign"]).then(|| &operands[Body::HIDDEN_PARAMETERS + 1..])?;
        let mut all = Vec::new();
        for guess in sources.iter().map(|&source| self.guess(function, source)) {
            let first = keys_of(guess.objects.first()?).filter(|_| guess.kinds == 0)?;
            guess
                .objects
                .iter()
                .all(|id| keys_of(id) == Some(first))
                .then(|| all.extend(first.iter().copied().map(Key::String)))?;
        }
        Some(all)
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
