//! The work list: an instruction runs again whenever an operand, or a cell that it read, has grown.

use super::heap::CellId;
use super::{Context, ContextId, Guess, Name, Object, ObjectId, Predictions, Site, Slot};
use crate::facts::Facts;
use cranelift_entity::SecondaryMap;
use perry_abi::RuntimeCall;
use perry_mir::{Block, Body, Constant, FunctionId, Key, Op, Program, Test, Type, Value};
use rustc_hash::{FxHashMap, FxHashSet};
use std::cmp::Reverse;
use std::collections::{BinaryHeap, VecDeque};

/// How much work the average instruction may cause. The unit is one run, or one visit to a cell or a value.
const WORK_PER_INSTRUCTION: usize = 40;
/// An instruction that has caused this much runs only when cheaper ones have settled, and so sees more growth at once.
const COSTLY: u32 = 150;
/// One that has caused this much stops following crowds of objects. The bar halves with each step of all work done.
const EXHAUSTED: u32 = 4_096;
const WORK_STEP: usize = 250_000;
const CROWD: usize = 4;
/// Private contexts may hold this many instructions, and a third as many again as the program has.
const PRIVATE_INSTRUCTIONS: usize = 100_000;

#[derive(Clone, Default)]
struct Account {
    is_queued: bool,
    work: u32,
}

pub struct Solver<'a> {
    pub program: &'a Program,
    pub facts: &'a Facts,
    pub found: Predictions,
    pub world: ObjectId,
    pub lost: ObjectId,
    /// The instruction that is running.
    pub site: Site,
    pub context_ids: FxHashMap<(ObjectId, Option<Site>), ContextId>,
    pub private_budget: usize,
    /// The closures that have been called.
    pub called: FxHashSet<ObjectId>,
    /// The results of the functions that lost code calls.
    pub lost_results: FxHashSet<CellId>,
    escaping: Vec<ObjectId>,
    /// Instructions that wait until everything else has settled, and those that have waited.
    waiting: Vec<Site>,
    has_waited: FxHashMap<Site, bool>,
    queue: VecDeque<Site>,
    costly_queue: BinaryHeap<Reverse<(u32, Site)>>,
    accounts: SecondaryMap<ContextId, SecondaryMap<Value, Account>>,
    is_exhausted: bool,
    work: usize,
    work_limit: usize,
}

impl<'a> Solver<'a> {
    pub fn new(program: &'a Program, facts: &'a Facts) -> Self {
        let size: usize = program.functions.values().map(|function| function.body.nodes.len()).sum();
        let mut found = Predictions::default();
        let (world, lost) = (found.heap.intern(Object::World), found.heap.intern(Object::Lost));
        Self {
            program,
            facts,
            found,
            world,
            lost,
            site: (ContextId::from_u32(0), Value::from_u32(0)),
            context_ids: FxHashMap::default(),
            private_budget: PRIVATE_INSTRUCTIONS + size / 3,
            called: FxHashSet::default(),
            lost_results: FxHashSet::default(),
            escaping: Vec::new(),
            waiting: Vec::new(),
            has_waited: FxHashMap::default(),
            queue: VecDeque::new(),
            costly_queue: BinaryHeap::new(),
            accounts: SecondaryMap::new(),
            is_exhausted: false,
            work: 0,
            work_limit: (size + PRIVATE_INSTRUCTIONS) * WORK_PER_INSTRUCTION,
        }
    }

    pub fn solve(mut self) -> Predictions {
        let main = self.intern(Object::Closure(self.program.main, None));
        self.call_from_outside(main);
        loop {
            self.drain();
            if !self.waiting.is_empty() && !self.found.unfinished {
                for site in std::mem::take(&mut self.waiting) {
                    self.has_waited.insert(site, true);
                    self.enqueue(site);
                }
                continue;
            }
            let uncalled = self.uncalled_but_reachable();
            if uncalled.is_empty() || self.found.unfinished {
                return self.found;
            }
            uncalled.into_iter().for_each(|closure| self.call_from_outside(closure));
        }
    }

    fn drain(&mut self) {
        while !self.found.unfinished {
            if let Some(object) = self.escaping.pop() {
                self.expose(object);
                continue;
            }
            let Some(site) = self.queue.pop_front().or_else(|| Some(self.costly_queue.pop()?.0.1)) else { return };
            let (account, before) = (&mut self.accounts[site.0][site.1], self.work);
            account.is_queued = false;
            (self.site, self.is_exhausted) = (site, account.work >= EXHAUSTED >> (before / WORK_STEP).min(13));
            let block = self.facts.functions[self.function()].block_of[site.1];
            if block.is_some_and(|block| self.found.contexts[site.0].reaches(block)) {
                let mut result = self.transfer(site.1);
                result.may_be_negative_zero = result.may_be_negative_zero
                    && !self.facts.functions[self.function()].hides_negative_zero(self.body(), site.1);
                let result = self.if_missing(result);
                self.grow_value(site, &result);
            }
            self.accounts[site.0][site.1].work += (self.work - before) as u32;
            self.found.unfinished = self.work > self.work_limit;
        }
    }

    /// An element that is not there is left out of guesses, but a loop that runs until one is missing must hold it.
    fn if_missing(&self, result: Guess) -> Guess {
        let (facts, nodes) = (&self.facts.functions[self.function()], &self.body().nodes);
        let is_sought = |&user: &Value| {
            let looks_for_nothing =
                |&test: &Value| matches!(nodes[test].op, Op::Test(Test::Type(ty)) if ty.is(Type::NULLISH));
            nodes[user].op == Op::Parameter && facts.users[user].iter().any(looks_for_nothing)
        };
        let may_miss = matches!(nodes[self.site.1].op, Op::Call { .. } | Op::Runtime(RuntimeCall::GetKeyed));
        match may_miss && result.unboxed_type().is_some() && facts.users[self.site.1].iter().any(is_sought) {
            true => result.with(super::kind::UNDEFINED),
            false => result,
        }
    }

    /// Closures that nothing was seen to call, but which lost code or an implicit conversion can.
    fn uncalled_but_reachable(&self) -> Vec<ObjectId> {
        let heap = &self.found.heap;
        let implicit = ["toString", "valueOf", "toJSON", "then"].map(|name| self.name(name));
        let is_implicit = |slot: &Slot| match *slot {
            Slot::Value(name) | Slot::Getter(name) => matches!(name, Name::Symbol(_)) || implicit.contains(&Some(name)),
            _ => false,
        };
        let held = heap.objects().flat_map(|(id, _)| {
            let slots = heap.traits[id].slots.iter().filter(|slot| is_implicit(slot));
            slots.filter_map(move |&slot| heap.get(id, slot)).flat_map(|guess| guess.objects.iter().copied())
        });
        let escaped = heap.objects().map(|(id, _)| id).filter(|&id| heap.traits[id].escaped);
        held.chain(escaped).filter(|&id| heap.function_of(id).is_some() && !self.called.contains(&id)).collect()
    }

    /// Whether the running instruction should do nothing for now, and run again once the rest has settled. A guess
    /// cannot be taken back, so one that rests on what an operand is *not* is best made late.
    pub fn must_wait(&mut self) -> bool {
        !*self.has_waited.entry(self.site).or_insert_with(|| {
            self.waiting.push(self.site);
            false
        })
    }

    pub fn name(&self, text: &str) -> Option<Name> {
        self.program.strings.find(text).map(|id| Name::Key(Key::String(id)))
    }

    pub fn function(&self) -> FunctionId {
        self.found.contexts[self.site.0].function
    }

    pub fn intern(&mut self, object: Object) -> ObjectId {
        self.found.heap.intern(object)
    }

    pub fn object(&self, id: ObjectId) -> Object {
        self.found.heap.object(id).clone()
    }

    pub fn add_context(&mut self, function: FunctionId, closure: ObjectId, caller: Option<Site>) -> ContextId {
        let depth = caller.map_or(0, |(caller, _)| self.found.contexts[caller].depth + 1);
        let result = self.found.heap.cells.push(Default::default());
        let values = SecondaryMap::new();
        let open_edges = self.program.is_library(function).then(SecondaryMap::new);
        let context =
            Context { function, closure, caller, depth, called_indirectly: false, values, result, open_edges };
        let id = self.found.contexts.push(context);
        self.found.contexts_of[function].push(id);
        let body = &self.program.functions[function].body;
        self.facts.functions[function].values(body).for_each(|value| self.enqueue((id, value)));
        // A returned constant has no instruction to run.
        for (value, node) in &body.nodes {
            if let (Op::Constant(constant), true) = (&node.op, self.facts.functions[function].usage[value].returned) {
                self.grow_cell(result, &Guess::constant(*constant));
            }
        }
        id
    }

    pub fn enqueue(&mut self, site: Site) {
        let account = &mut self.accounts[site.0][site.1];
        match std::mem::replace(&mut account.is_queued, true) {
            true => {}
            false if account.work > COSTLY => self.costly_queue.push(Reverse((account.work, site))),
            false => self.queue.push_back(site),
        }
    }

    /// As much of a guess as the running instruction can still afford to follow.
    pub fn affordable(&mut self, guess: Guess) -> Guess {
        let is_hopeless = guess.is_weak() && guess.objects.len() > 4 * CROWD;
        if !is_hopeless && (!self.is_exhausted || guess.objects.len() <= CROWD) {
            return guess;
        }
        self.escape_quietly(&guess);
        Guess::of(guess.kinds | super::kind::UNKNOWN)
    }

    /// The guess for a value of the running context, as the running instruction sees it.
    pub fn value(&mut self, value: Value) -> Guess {
        let block = self.facts.functions[self.function()].block_of[self.site.1];
        self.value_leaving(value, block.unwrap_or(Body::ENTRY), None)
    }

    /// The same in a block, or along one of its edges.
    pub fn value_leaving(&mut self, value: Value, block: Block, edge: Option<usize>) -> Guess {
        let (facts, guess) = (&self.facts.functions[self.function()], self.value_anywhere(value));
        match facts.narrowings.at(&facts.cfg, value, block, edge) {
            Some(ty) => guess.narrowed(ty, &self.found.heap),
            None => guess,
        }
    }

    fn value_anywhere(&mut self, value: Value) -> Guess {
        match self.program.functions[self.function()].body.as_constant(value) {
            Some(Constant::Builtin(builtin)) => self.builtin_value(&super::builtins::path_of(builtin)),
            Some(constant) => Guess::constant(constant),
            None => self.affordable(self.found.contexts[self.site.0].values[value].clone()),
        }
    }

    pub fn grow_value(&mut self, (context, value): Site, addition: &Guess) {
        self.work += 1;
        let Context { function, values, result, .. } = &mut self.found.contexts[context];
        let is_merge = self.program.functions[*function].body.nodes[value].op == Op::Parameter;
        let changed = if is_merge { values[value].widen(addition) } else { values[value].join(addition) };
        let dropped = values[value].dropped_from(addition);
        let (facts, result) = (&self.facts.functions[*function], *result);
        dropped.into_iter().for_each(|object| self.escape_object(object));
        if changed {
            let addition = &self.found.contexts[context].values[value].clone();
            facts.users[value].iter().for_each(|&user| self.enqueue((context, user)));
            if facts.usage[value].returned {
                self.grow_cell(result, addition);
            }
        }
    }

    fn grow_cell(&mut self, id: CellId, addition: &Guess) -> bool {
        self.work += 1;
        let cell = &mut self.found.heap.cells[id];
        let changed = cell.guess.widen(addition) | !std::mem::replace(&mut cell.written, true);
        cell.guess.dropped_from(addition).into_iter().for_each(|object| self.escape_object(object));
        if changed {
            self.wake_readers(id);
            if self.lost_results.contains(&id) {
                self.escape_quietly(addition);
            }
        }
        changed
    }

    fn wake_readers(&mut self, cell: CellId) {
        for index in 0..self.found.heap.cells[cell].readers.len() {
            self.enqueue(self.found.heap.cells[cell].readers[index]);
        }
    }

    /// What has been written to a cell, if anything. The running instruction runs again when that changes.
    pub fn read_cell(&mut self, id: CellId) -> Option<Guess> {
        self.work += 1;
        let cell = &mut self.found.heap.cells[id];
        cell.readers.insert(self.site);
        cell.written.then(|| cell.guess.clone()).map(|guess| self.affordable(guess))
    }

    pub fn try_read(&mut self, object: ObjectId, slot: Slot) -> Option<Guess> {
        let cell = self.found.heap.cell(object, slot);
        self.read_cell(cell)
    }

    pub fn read(&mut self, object: ObjectId, slot: Slot) -> Guess {
        self.try_read(object, slot).unwrap_or_default()
    }

    /// The same slot of each object.
    pub fn read_all(&mut self, objects: &Guess, slot: Slot) -> Guess {
        let start = Guess::of(objects.kinds & super::kind::UNKNOWN);
        objects.objects.iter().fold(start, |all, &object| all.or(&self.read(object, slot)))
    }

    pub fn write(&mut self, object: ObjectId, slot: Slot, value: &Guess) {
        let cell = self.found.heap.cell(object, slot);
        if !self.found.heap.cells[cell].written {
            self.found.heap.traits[object].slots.push(slot);
            self.change_outline(object);
        }
        if self.grow_cell(cell, value) && self.found.heap.traits[object].escaped {
            self.publish(slot, value);
        }
    }

    /// The slots that have been written.
    pub fn outline(&mut self, object: ObjectId) -> Vec<Slot> {
        self.read(object, Slot::Outline);
        self.found.heap.traits[object].slots.clone()
    }

    /// The same, or nothing if the running instruction cannot afford to visit them all.
    pub fn affordable_outline(&mut self, object: ObjectId) -> Option<Vec<Slot>> {
        if self.is_exhausted && self.found.heap.traits[object].slots.len() > 4 * CROWD {
            self.escape_object(object);
            return None;
        }
        Some(self.outline(object))
    }

    fn change_outline(&mut self, object: ObjectId) {
        let outline = self.found.heap.cell(object, Slot::Outline);
        self.wake_readers(outline);
    }

    pub fn make_irregular(&mut self, objects: &Guess) {
        objects.objects.iter().for_each(|&object| self.found.heap.traits[object].irregular = true);
    }

    pub fn set_prototype(&mut self, object: ObjectId, prototype: &Guess) {
        self.make_irregular(prototype);
        prototype.objects.iter().for_each(|&object| self.found.heap.traits[object].is_prototype = true);
        self.write(object, Slot::Prototype, prototype);
    }

    /// Hands a value to code that the analysis does not follow, which may well call it.
    pub fn escape(&mut self, value: &Guess) {
        for &object in &value.objects {
            self.escape_object(object);
            if matches!(self.found.heap.object(object), Object::Closure(..) | Object::Bound(_)) {
                self.call_from_outside(object);
            }
        }
    }

    /// Puts a value where such code can find it. A closure counts as called from there only if nothing else calls it.
    pub fn escape_quietly(&mut self, value: &Guess) {
        value.objects.iter().for_each(|&object| self.escape_object(object));
    }

    fn escape_object(&mut self, object: ObjectId) {
        let tracked = !matches!(self.found.heap.object(object), Object::Builtin(_) | Object::Environment(_));
        if tracked && !std::mem::replace(&mut self.found.heap.traits[object].escaped, true) {
            self.escaping.push(object);
        }
    }

    fn expose(&mut self, object: ObjectId) {
        match self.object(object) {
            Object::Require(referrer) => _ = self.lose_require(referrer),
            Object::Generator(closure) => self.write(closure, Slot::Sent, &Guess::unknown()),
            Object::AsyncGenerator(closure) => {
                let generator = self.intern(Object::Generator(closure));
                self.escape_object(generator);
            }
            _ => {}
        }
        for slot in self.found.heap.traits[object].slots.clone() {
            let contents = self.found.heap.get(object, slot).cloned().unwrap_or_default();
            self.publish(slot, &contents);
            // Its readers now have lost stores to consider.
            let cell = self.found.heap.cell(object, slot);
            self.wake_readers(cell);
        }
    }

    /// Makes the contents of an escaped object's slot reachable by name.
    fn publish(&mut self, slot: Slot, contents: &Guess) {
        if let Slot::Value(_) | Slot::Getter(_) | Slot::Setter(_) = slot {
            self.write(self.world, slot, contents);
        }
        if !matches!(slot, Slot::Captured(_) | Slot::Sent | Slot::Awaited(_)) {
            self.escape_quietly(contents);
        }
    }
}
