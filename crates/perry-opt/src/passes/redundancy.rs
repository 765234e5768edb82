//! Removes guards, loads and computations that a dominating one has already settled.
//!
//! Each piece of state has a version, which changes at whatever may write it. Two reads of the same version agree.

use super::cleanup::Replacements;
use super::memory::{Changes, State, is_repeatable};
use crate::World;
use cranelift_entity::SecondaryMap;
use perry_mir::cfg::{Cfg, Loops};
use perry_mir::{Block, Body, Constant, Op, Place, Representation, Test, Type, Value};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

/// Older answers than this many are not searched, which keeps the pass linear.
const MAX_CANDIDATES: usize = 16;

type Version = u32;
type Key = (Op, SmallVec<[Value; 3]>, Version);

#[derive(Clone, Default)]
struct Versions {
    /// Of the state that is not listed, unless it is settled.
    unlisted: Version,
    unlisted_settled: Version,
    listed: FxHashMap<State, Version>,
}

/// A test that a value has passed.
struct Passed {
    test: Test,
    version: Version,
    /// The version of all headers, which unlike that of layouts changes when a property is added.
    headers: Version,
    block: Block,
    value: Value,
}

struct Eliminator<'a> {
    world: &'a World<'a>,
    cfg: Cfg,
    block: Block,
    versions: Versions,
    last_version: Version,
    available: FxHashMap<Key, SmallVec<[(Block, Value); 1]>>,
    passed: FxHashMap<Value, Vec<Passed>>,
    /// Loads that throw when they find `EMPTY`. The binding may be initialised by the time of the next one.
    provisional: FxHashSet<Value>,
    replacements: Replacements,
}

pub fn eliminate(world: &World, body: &mut Body) {
    let cfg = Cfg::new(body);
    let loops = Loops::new(&cfg);
    let checks = body.nodes.values().filter(|node| matches!(node.op, Op::CheckInitialized(_)));
    let mut this = Eliminator {
        world,
        cfg,
        block: Body::ENTRY,
        versions: Versions::default(),
        last_version: 0,
        available: FxHashMap::default(),
        passed: FxHashMap::default(),
        provisional: checks.map(|node| node.operands[0]).collect(),
        replacements: Replacements::default(),
    };
    let mut leaving = SecondaryMap::<Block, Versions>::new();
    for block in this.cfg.order.clone() {
        this.block = block;
        this.enter(body, &loops, &leaving);
        let mut insts = std::mem::take(&mut body.blocks[block].insts);
        insts.retain(|&inst| this.visit(body, inst));
        body.blocks[block].insts = insts;
        leaving[block] = std::mem::take(&mut this.versions);
    }
    this.replacements.apply(body);
}

impl Eliminator<'_> {
    fn fresh(&mut self) -> Version {
        self.last_version += 1;
        self.last_version
    }

    fn version_in(&self, versions: &Versions, state: State) -> Version {
        let unlisted = || if state.is_settled(self.world) { versions.unlisted_settled } else { versions.unlisted };
        versions.listed.get(&state).copied().unwrap_or_else(unlisted)
    }

    fn version_for(&self, op: &Op) -> Version {
        State::read_by(op).map_or(0, |state| self.version_in(&self.versions, state))
    }

    fn enter(&mut self, body: &Body, loops: &Loops, leaving: &SecondaryMap<Block, Versions>) {
        let (block, cfg) = (self.block, &self.cfg);
        let (back, forward): (Vec<Block>, Vec<Block>) =
            cfg.predecessors[block].iter().partition(|&&from| cfg.retreats(from, block));
        if forward.is_empty() || back.iter().any(|&from| !cfg.dominates(block, from)) {
            self.versions =
                Versions { unlisted: self.fresh(), unlisted_settled: self.fresh(), listed: FxHashMap::default() };
            return;
        }
        let (mut merged, fresh) = (leaving[forward[0]].clone(), self.fresh());
        for other in forward[1..].iter().map(|&from| &leaving[from]) {
            let states: Vec<_> = merged.listed.keys().chain(other.listed.keys()).copied().collect();
            for state in states {
                if self.version_in(&merged, state) != self.version_in(other, state) {
                    merged.listed.insert(state, fresh);
                }
            }
            for (ours, theirs) in
                [(&mut merged.unlisted, other.unlisted), (&mut merged.unlisted_settled, other.unlisted_settled)]
            {
                *ours = if *ours == theirs { theirs } else { fresh };
            }
        }
        self.versions = merged;
        if let Some(found) = loops.innermost(block).filter(|_| !back.is_empty()) {
            self.apply(&Changes::in_blocks(body, &found.blocks));
        }
    }

    fn apply(&mut self, changes: &Changes) {
        let (fresh, world) = (self.fresh(), self.world);
        if changes.everything {
            self.versions.unlisted = fresh;
            self.versions.listed.retain(|state, _| state.is_settled(world));
        }
        self.versions.listed.extend(changes.places.iter().map(|&place| (State::Place(place), fresh)));
    }

    /// Says whether the instruction stays.
    fn visit(&mut self, body: &mut Body, inst: Value) -> bool {
        self.replacements.resolve_operands(body, inst);
        let node = body.nodes[inst].clone();
        let origins: SmallVec<[Value; 3]> = node.operands.iter().map(|&operand| body.origin_of(operand)).collect();
        if let (&(Op::Guard(test) | Op::Test(test)), Some(&origin)) = (&node.op, origins.first()) {
            match (self.settle(body, origin, test), &node.op) {
                (Some((passes, _)), Op::Test(_)) => {
                    self.replacements.insert(inst, body.constant(Constant::Bool(passes)));
                    return false;
                }
                (Some((true, earlier)), _) if self.replacements.replace(body, inst, earlier) => return false,
                (None, Op::Guard(_)) if self.absorb(body, inst, test) => {
                    return !self.replacements.replace(body, inst, node.operands[0]);
                }
                (None, Op::Guard(_)) => {
                    if let Some(earlier) = self.strengthen(body, origin, test) {
                        return !self.replacements.replace(body, inst, earlier);
                    }
                }
                _ => {}
            }
        }
        if let Op::Refine(Test::Type(ty)) = node.op
            && node.ty.representation() == Representation::Tagged
            && let Some((true, earlier)) = self.settle(body, origins[0], Test::Type(ty))
            && body.ty(earlier).can_stand_for(node.ty)
        {
            return !self.replacements.replace(body, inst, earlier);
        }
        let op = body.nodes[inst].op.clone();
        if is_repeatable(&op) {
            let key = (op.clone(), origins.clone(), self.version_for(&op));
            match self.find(&key) {
                Some(earlier) => return !self.replacements.replace(body, inst, earlier),
                None if self.provisional.contains(&inst) => {}
                None => self.available.entry(key).or_default().push((self.block, inst)),
            }
        }
        let mut changes = Changes::default();
        changes.add(&op);
        self.apply(&changes);
        self.learn(body, inst, origins);
        true
    }

    fn find(&self, key: &Key) -> Option<Value> {
        let mut candidates = self.available.get(key)?.iter().rev().take(MAX_CANDIDATES);
        candidates.find(|(block, _)| self.cfg.dominates(*block, self.block)).map(|&(_, value)| value)
    }

    /// Records what an instruction that stays has proved or stored.
    fn learn(&mut self, body: &Body, inst: Value, mut origins: SmallVec<[Value; 3]>) {
        let node = &body.nodes[inst];
        let load = match node.op {
            Op::Guard(test) | Op::Refine(test) if node.op.refines() => return self.note(origins[0], test, inst),
            Op::SetShape(_, shape) => return self.note(origins[0], Test::Shape(shape, shape), node.operands[0]),
            Op::Allocate(ref allocation) if body.ty(inst).is(Type::OBJECT) => {
                let closure = crate::cells::allocated_function(body, inst).map(Test::Closure);
                let shape = Test::Shape(allocation.header.shape, allocation.header.shape);
                return closure.into_iter().chain([shape]).for_each(|test| self.note(inst, test, inst));
            }
            Op::Store(field) if field.place != Place::Fixed => Op::Load(field),
            Op::StoreSlot(scope, slot) => Op::LoadSlot(scope, slot),
            Op::StoreVariable(variable) => Op::LoadVariable(variable),
            Op::StoreElement => Op::LoadElement,
            _ => return,
        };
        origins.pop();
        let key = (load.clone(), origins, self.version_for(&load));
        self.available.entry(key).or_default().push((self.block, node.operands[node.operands.len() - 1]));
    }

    fn note(&mut self, origin: Value, test: Test, value: Value) {
        let (version, block) = (self.version_for(&Op::Test(test)), self.block);
        let headers = self.version_in(&self.versions, State::Place(Place::Header));
        self.passed.entry(origin).or_default().push(Passed { test, version, headers, block, value });
        if let Test::Shape(low, high) = test
            && low == high
            && let Some(layout) = self.world.layouts.layout_of_shape(low)
        {
            self.note(origin, Test::Layout(layout, layout), value);
        }
    }

    /// Has the guard that made a guard's operand do its work too, if that one only rules out less, as a test for a hole does.
    fn absorb(&mut self, body: &mut Body, inst: Value, test: Test) -> bool {
        let (earlier, ty) = (body.nodes[inst].operands[0], body.ty(inst));
        let (origin, headers) = (body.origin_of(earlier), self.version_in(&self.versions, State::Place(Place::Header)));
        let is_near =
            |passed: &Passed| passed.value == earlier && passed.block == self.block && passed.headers == headers;
        let is_weaker = matches!(body.nodes[earlier].op, Op::Guard(Test::Type(_)))
            && body.ty(earlier).representation() == Representation::Tagged;
        let absorbs = is_weaker
            && ty.is(body.ty(earlier))
            && matches!(test, Test::Type(_) | Test::Layout(..) | Test::Shape(..))
            && test.implied_type().is(body.ty(earlier))
            && self.passed.get(&origin).is_some_and(|passed| passed.iter().rev().take(MAX_CANDIDATES).any(is_near));
        if absorbs {
            (body.nodes[earlier].op, body.nodes[earlier].ty) = (Op::Guard(test), ty);
            self.note(origin, test, earlier);
        }
        absorbs
    }

    /// Makes an earlier guard on the same object test a narrower range, so that one compare serves all its fields.
    fn strengthen(&mut self, body: &mut Body, origin: Value, test: Test) -> Option<Value> {
        let (Test::Layout(low, high), layouts) = (test, &self.world.layouts) else { return None };
        let headers = self.version_in(&self.versions, State::Place(Place::Header));
        let candidates = self.passed.get(&origin)?.iter().rev().take(MAX_CANDIDATES);
        let mut candidates =
            candidates.filter(|earlier| earlier.headers == headers && self.cfg.dominates(earlier.block, self.block));
        let (value, block, narrower) = candidates.find_map(|earlier| {
            let narrower = match body.nodes[earlier.value].op {
                // Across a branch, the objects that the narrower test turns away must be only unfinished ones.
                Op::Guard(Test::Layout(first, last)) if first <= low && high <= last => (earlier.block == self.block
                    || layouts.only_unfinished((first..low).chain(high + 1..=last)))
                .then_some(test)?,
                Op::Guard(Test::Shape(first, last))
                    if first != last && layouts.layout_of_shape(last).is_some_and(|id| (low..=high).contains(&id)) =>
                {
                    let mut words = (first..=last).step_by(1 << 8);
                    Test::Shape(words.find(|&word| layouts.layout_of_shape(word) >= Some(low))?, last)
                }
                _ => return None,
            };
            Some((earlier.value, earlier.block, narrower))
        })?;
        body.nodes[value].op = Op::Guard(narrower);
        let here = std::mem::replace(&mut self.block, block);
        self.note(origin, test, value);
        self.block = here;
        Some(value)
    }

    /// Whether a test is known to pass or to fail, and the value that proves it.
    fn settle(&self, body: &Body, origin: Value, test: Test) -> Option<(bool, Value)> {
        let version = self.version_for(&Op::Test(test));
        let nested = |inner: (u32, u32), outer: (u32, u32)| match () {
            _ if outer.0 <= inner.0 && inner.1 <= outer.1 => Some(true),
            _ => (inner.1 < outer.0 || outer.1 < inner.0).then_some(false),
        };
        let candidates = self.passed.get(&origin)?.iter().rev().take(MAX_CANDIDATES);
        candidates.filter(|earlier| self.cfg.dominates(earlier.block, self.block)).find_map(|earlier| {
            let passes = match (earlier.test, test) {
                (_, Test::Type(ty)) => super::fold::verdict(body, None, Test::Type(ty), earlier.value)?,
                (Test::Closure(known), Test::Closure(wanted)) => known == wanted,
                _ if earlier.version != version => return None,
                (Test::Shape(a, b), Test::Shape(c, d)) => nested((a, b), (c, d))?,
                // An added property may since have moved it into the range.
                (Test::Layout(a, b), Test::Layout(c, d)) => {
                    nested((a.into(), b.into()), (c.into(), d.into())).filter(|&passes| passes)?
                }
                _ => return None,
            };
            Some((passes, earlier.value))
        })
    }
}
