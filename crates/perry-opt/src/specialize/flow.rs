//! Walking a generic body's blocks: merges, loops, exceptions and re-entry.

use super::{Frame, Outcomes, Path, Specializer};
use crate::facts::learned;
use crate::passes::fold;
use perry_mir::{self as mir, Block, Body, Constant, Edge, Node, Op, Point, Source, Terminator, Test, Type, Value};

/// A branch on a test of at most this many instructions is copied into each path that reaches it, where it often folds.
const MAX_COPIED_TESTS: usize = 2;
const MAX_COPIES: usize = 6;

/// A generic block that an edge goes back to.
pub struct Cycle {
    block: Block,
    /// For each of the generic block's live values and parameters, the parameter that carries it, if it varies.
    carriers: Vec<Option<Value>>,
}

impl Specializer<'_> {
    /// The generic values that a block needs: those live into it, and then its parameters.
    fn needed_by(&self, block: Block) -> Vec<Value> {
        let frame = self.frame();
        [&frame.facts.liveness.live_in[block][..], &frame.generic.blocks[block].parameters].concat()
    }

    /// Lets the outermost loops be entered again after an exit, so that one odd element costs one slow turn.
    pub(super) fn add_reentries(&mut self) -> Vec<(Block, Edge)> {
        let facts = self.frame().facts;
        // Coming back loses what was known before the loop, which matters more in a short call than one slow call does.
        let is_long_lived = self.world.heat.is_long_lived(self.frame().function);
        let outermost = facts.loops.all.iter().filter(|found| found.depth == 1 && is_long_lived);
        let mut reentries = Vec::new();
        for header in outermost.map(|found| found.header) {
            self.path = Path { block: self.body.add_block(), checkpoint: None };
            self.body.blocks[self.path.block].cold = true;
            reentries.push((header, self.path.block.into()));
            let needed = self.needed_by(header);
            let values = (0..).zip(needed).map(|(index, generic)| {
                let ty = self.frame().generic.ty(generic) | Type::BOXED;
                let value = self.body.append_node(self.path.block, Node::new(Op::Reentered(index), &[], ty));
                self.guesses[value] = self.predicted(generic);
                value
            });
            let values = values.collect();
            let path = self.path;
            self.frame_mut().arrivals[header].push((path, values));
        }
        reentries
    }

    /// Walks the current frame's body from the current path. Its `returns` then has the ways in which it finishes.
    pub(super) fn walk(&mut self, arguments: Vec<Value>) {
        let (path, facts) = (self.path, self.frame().facts);
        self.frame_mut().arrivals[Body::ENTRY].push((path, arguments));
        for &block in &facts.cfg.order {
            let arrivals = std::mem::take(&mut self.frame_mut().arrivals[block]);
            self.frame_mut().point = Point { block, index: 0, in_call: false };
            if facts.cfg.starts_cycle(block) {
                if !arrivals.is_empty() || !facts.loops.is_header(block) || !self.is_reducible(block) {
                    let values = self.start_cycle(block, arrivals);
                    self.run_block(block, values);
                }
            } else if arrivals.len() <= MAX_COPIES && self.is_short_test(block, 0) {
                for (path, values) in arrivals {
                    self.path = path;
                    self.run_block(block, values);
                }
            } else if !arrivals.is_empty() {
                let values = self.merge_lists(arrivals);
                self.run_block(block, values);
            }
        }
    }

    fn is_reducible(&self, header: Block) -> bool {
        let cfg = &self.frame().facts.cfg;
        cfg.predecessors[header].iter().all(|&from| !cfg.retreats(from, header) || cfg.dominates(header, from))
    }

    /// Whether the rest of a block only decides where to go next.
    fn is_short_test(&self, block: Block, start: usize) -> bool {
        let generic = self.frame().generic;
        let (rest, terminator) = (&generic.blocks[block].insts[start..], &generic.blocks[block].terminator);
        let is_test = |&inst: &Value| matches!(generic.nodes[inst].op, Op::Test(_) | Op::Not | Op::Hint(_));
        rest.len() <= MAX_COPIED_TESTS
            && rest.iter().all(is_test)
            && (rest.is_empty() || terminator.operand().is_some())
    }

    fn start_cycle(&mut self, header: Block, arrivals: Vec<(Path, Vec<Value>)>) -> Vec<Value> {
        let (needed, is_reducible) = (self.needed_by(header), self.is_reducible(header));
        let invariant = if is_reducible { self.frame().facts.liveness.live_in[header].len() } else { 0 };
        let (block, arrivals) = (self.body.add_block(), self.settle_arrivals(header, arrivals));
        let mut carriers = vec![None; invariant];
        for &generic in &needed[invariant..] {
            let (guess, declared) = (self.predicted(generic), self.frame().generic.ty(generic));
            let parameter = self.body.add_parameter(block, guess.unboxed_type().unwrap_or(declared | Type::BOXED));
            self.guesses[parameter] = guess;
            carriers.push(Some(parameter));
        }
        self.frame_mut().cycles.insert(header, Cycle { block, carriers: carriers.clone() });
        let mut values = Vec::new();
        if !arrivals.is_empty() {
            values = self.merge_lists(arrivals);
            self.path.checkpoint = None;
            self.enter_cycle(header, &values, is_reducible);
        }
        self.path = Path { block, checkpoint: None };
        carriers
            .into_iter()
            .enumerate()
            .map(|(position, carrier)| carrier.unwrap_or_else(|| values[position]))
            .collect()
    }

    /// Guards the re-entered values to be like those that usually arrive, so that the loop loses nothing by the merge.
    fn settle_arrivals(&mut self, header: Block, mut arrivals: Vec<(Path, Vec<Value>)>) -> Vec<(Path, Vec<Value>)> {
        let is_reentry =
            |values: &[Value]| values.first().is_some_and(|&v| matches!(self.body.nodes[v].op, Op::Reentered(_)));
        if arrivals.len() < 2 || !is_reentry(&arrivals[0].1) {
            return arrivals;
        }
        let (reentry, mut values) = arrivals.remove(0);
        let usual = self.merge_lists(arrivals);
        let usual_path = std::mem::replace(&mut self.path, reentry);
        self.path.checkpoint = Some(self.exit_at(header, &values));
        self.frame_mut().forked = true;
        let invariant = self.frame().facts.liveness.live_in[header].len();
        for (value, &model) in values.iter_mut().zip(&usual).take(invariant) {
            *value = self.guard_like(*value, model);
        }
        vec![(usual_path, usual), (self.path, values)]
    }

    fn guard_like(&mut self, value: Value, model: Value) -> Value {
        let ty = self.ty(model);
        let is_same = match self.body.as_constant(model) {
            Some(Constant::Int(_)) => {
                let int = self.guard_type(value, Type::INT);
                self.compare(mir::Comparison::Equal, int, model)
            }
            Some(Constant::Double(_) | Constant::String(_)) | None => {
                return match self.known_closure(model) {
                    Some(function) => self.guard(value, Test::Closure(function)),
                    None if ty.representation() == mir::Representation::Tagged => value,
                    None => self.guard_type(
                        value,
                        if ty.may_be(Type::FRACTION) {
                            Type::NUMBER
                        } else if ty.may_be(Type::WIDE_INT) {
                            Type::INT
                        } else {
                            ty
                        },
                    ),
                };
            }
            Some(_) => self.emit(Op::Identical, &[value, model]),
        };
        self.guard_that(is_same);
        model
    }

    fn exit_at(&mut self, block: Block, values: &[Value]) -> mir::ExitId {
        let (frame, point) = (self.frame(), Point { block, index: 0, in_call: false });
        let live = frame.facts.liveness.live_before(frame.generic, block, 0);
        let named =
            self.needed_by(block).into_iter().zip(values).filter(|(generic, _)| live.binary_search(generic).is_ok());
        let values = named.map(|(generic, &value)| (generic, Source::Value(value))).collect();
        self.exit_through(mir::Frame { function: frame.function, point, values })
    }

    /// Jumps to a cycle's block, with the values guarded to fit its parameters.
    fn enter_cycle(&mut self, header: Block, values: &[Value], is_preheader: bool) {
        let Some(Cycle { block, carriers }) = self.frame().cycles.get(&header) else {
            // The loop was never entered, so this block is unreachable too.
            return self.terminate(Terminator::Unreachable);
        };
        let (mut edge, carriers) = (Edge::from(*block), carriers.clone());
        if self.path.checkpoint.is_none() {
            self.path.checkpoint = Some(self.exit_at(header, values));
        }
        self.frame_mut().forked = true;
        for (&value, parameter) in values.iter().zip(carriers) {
            match parameter.map(|parameter| self.ty(parameter)) {
                Some(ty) if ty.representation() == mir::Representation::Tagged => {
                    edge.arguments.push(self.widen(value, ty))
                }
                Some(ty) => edge.arguments.push(self.guard_type(value, ty)),
                None => {}
            }
        }
        if is_preheader {
            self.emit_exiting(Op::Checkpoint, &[], Type::UNKNOWN);
        }
        self.terminate(Terminator::Jump(edge));
    }

    /// A value as the type that its generic definition gives it, which may have been forgotten on the way.
    fn widen(&mut self, value: Value, ty: Type) -> Value {
        if self.ty(value).is(ty) { value } else { self.emit_typed(Op::Refine(Test::Type(ty)), &[value], ty) }
    }

    fn run_block(&mut self, block: Block, values: Vec<Value>) {
        for (generic, value) in self.needed_by(block).into_iter().zip(values) {
            self.frame_mut().values[generic] = Some(value);
        }
        if self.frame().facts.cold[block] {
            self.enter_cold(self.path);
        }
        self.run_from(block, 0);
    }

    fn run_from(&mut self, block: Block, start: usize) {
        let data = &self.frame().generic.blocks[block];
        for (index, &inst) in data.insts.iter().enumerate().skip(start) {
            let thrown = match &data.terminator {
                Terminator::Catch { thrown, .. } if index + 1 == data.insts.len() => {
                    Some((thrown.block, self.values_along(thrown)))
                }
                _ => None,
            };
            let frame = self.frame_mut();
            frame.point = Point { block, index: index as u32, in_call: false };
            (frame.landing, frame.forked) = (thrown.as_ref().map(|_| None), false);
            let outcomes = self.specialize_inst(inst);
            if let (Some(Some(landing)), Some((target, values))) = (self.frame_mut().landing.take(), thrown) {
                self.path = Path { block: landing, checkpoint: None };
                self.arrive(block, target, values);
            }
            if outcomes.is_empty() {
                return;
            }
            let is_dispatch = outcomes.iter().any(|(_, value)| self.dispatches.contains_key(value));
            if (2..=MAX_COPIES).contains(&outcomes.len()) && !is_dispatch && self.is_short_test(block, index + 1) {
                return self.run_each(block, index, outcomes);
            }
            let result = self.merge(outcomes);
            self.bind(inst, result);
        }
        self.frame_mut().point = Point { block, index: data.insts.len() as u32, in_call: false };
        self.finish_block(block);
    }

    /// Finishes the block once for each outcome of one of its instructions.
    fn run_each(&mut self, block: Block, index: usize, outcomes: Outcomes) {
        let inst = self.frame().generic.blocks[block].insts[index];
        for (path, result) in outcomes {
            self.path = path;
            self.bind(inst, result);
            self.run_from(block, index + 1);
        }
    }

    fn bind(&mut self, inst: Value, result: Value) {
        let (own, predicted) = (&self.guesses[result], self.predicted(inst));
        // A profile knows more about the place than the analysis does about the objects that were read from.
        let is_sharper = self.world.options.profile.is_some()
            && !predicted.is_empty()
            && (own.is_weak() || !predicted.is_weak() && predicted.objects.len() < own.objects.len());
        if (own.is_empty() || is_sharper) && self.body.as_constant(result).is_none() {
            self.guesses[result] = predicted;
        }
        self.frame_mut().values[inst] = Some(result);
    }

    fn values_along(&mut self, edge: &Edge) -> Vec<Value> {
        let live = &self.frame().facts.liveness.live_in[edge.block];
        live.iter().chain(&edge.arguments).map(|&generic| self.translate(generic)).collect()
    }

    fn arrive(&mut self, from: Block, to: Block, values: Vec<Value>) {
        if self.frame().facts.cfg.retreats(from, to) {
            return self.enter_cycle(to, &values, false);
        }
        let path = self.path;
        self.frame_mut().arrivals[to].push((path, values));
    }

    fn follow(&mut self, from: Block, edge: &Edge) {
        let values = self.values_along(edge);
        self.arrive(from, edge.block, values);
    }

    fn finish_block(&mut self, block: Block) {
        match &self.frame().generic.blocks[block].terminator {
            Terminator::Jump(edge) | Terminator::Catch { normal: edge, .. } => self.follow(block, edge),
            Terminator::Branch { condition, then, otherwise } => self.branch(block, *condition, [then, otherwise]),
            Terminator::Switch { value, cases, default } => {
                let (value, start) = (self.translate(*value), self.path);
                if let Some(Constant::Int(known)) = self.body.as_constant(value) {
                    return self.follow(
                        block,
                        cases.iter().find(|case| i64::from(case.0) == known).map_or(default, |case| &case.1),
                    );
                }
                let mut arm = |edge: &Edge| {
                    self.path = start;
                    self.path.block = self.new_block();
                    let first = Edge::from(self.path.block);
                    self.follow(block, edge);
                    first
                };
                let cases = cases.iter().map(|(label, edge)| (*label, arm(edge))).collect();
                let default = arm(default);
                self.body.blocks[start.block].terminator = Terminator::Switch { value, cases, default };
            }
            Terminator::Return(value) => {
                let outcome = (self.path, self.translate(*value));
                self.frame_mut().returns.push(outcome);
            }
            _ => self.terminate(Terminator::Unreachable),
        }
    }

    fn branch(&mut self, block: Block, generic: Value, edges: [&Edge; 2]) {
        let condition = self.translate(generic);
        if let Some(truth) = fold::truth(&self.body, Some(self.world.program), condition) {
            return self.follow(block, edges[usize::from(!truth)]);
        }
        let condition = self.prepare_truth_test(condition);
        if let [false, true] | [true, false] = edges.map(|edge| self.is_unexpected(edge.block)) {
            let truth = self.is_unexpected(edges[1].block);
            return self.expect(block, condition, truth, edges[usize::from(!truth)]);
        }
        let otherwise = self.fork(condition);
        for ((edge, path), truth) in edges.into_iter().zip([self.path, otherwise]).zip([true, false]) {
            self.path = path;
            self.follow_knowing(block, edge, learned(&self.body, condition, truth));
        }
    }

    /// Whether a block is better left to generic code than compiled.
    fn is_unexpected(&self, block: Block) -> bool {
        let (frame, contexts) = (self.frame(), &self.world.predictions.contexts);
        // After an exit, a handler in this body would stay generic for the rest of the call.
        let rethrows = |outer: &Frame| match &outer.generic.blocks[outer.point.block].terminator {
            Terminator::Catch { thrown, .. } if outer.landing.is_some() => outer.facts.doomed[thrown.block],
            _ => true,
        };
        let throws_out = frame.facts.doomed[block] && self.frames.iter().all(rethrows);
        self.is_speculating()
            && (throws_out
                || frame.facts.unexpected[block]
                || !frame.contexts.iter().any(|&context| contexts[context].reaches(block)))
    }

    /// Turns a branch into a guard.
    fn expect(&mut self, block: Block, condition: Value, truth: bool, edge: &Edge) {
        self.frame_mut().forked = true;
        let learned = learned(&self.body, condition, truth);
        match Some(learned).filter(|_| matches!(self.body.nodes[condition].op, Op::Test(_))) {
            Some((subject, ty)) if !ty.is(Type::NUMBER) => {
                // What is not nullish is about to be used as an object, and this test is then shared.
                let is_cell =
                    !self.guess(subject).has(!crate::predict::kind::NULLISH) && !self.guess(subject).objects.is_empty();
                self.guard_type(subject, if is_cell && Type::CELL.is(ty) { Type::CELL } else { ty });
            }
            _ => {
                _ = self.emit_exiting(
                    Op::Guard(if truth { Test::Truthy } else { Test::Falsy }),
                    &[condition],
                    self.ty(condition),
                )
            }
        }
        self.follow_knowing(block, edge, learned);
    }

    fn follow_knowing(&mut self, block: Block, edge: &Edge, (subject, ty): (Value, Type)) {
        let (mut values, origin) = (self.values_along(edge), self.body.origin_of(subject));
        let positions: Vec<_> = (0..values.len()).filter(|&at| self.body.origin_of(values[at]) == origin).collect();
        for position in positions {
            values[position] = self.narrow(values[position], ty);
        }
        self.arrive(block, edge.block, values);
    }

    fn narrow(&mut self, value: Value, ty: Type) -> Value {
        let known = self.ty(value);
        let mut narrowed = known & (ty | Type::BOXED);
        if known.is(ty) || !known.may_be(ty) {
            return value;
        }
        // Whether a number is best unboxed as an integer is for its users to say.
        if narrowed.is(Type::NUMBER) {
            narrowed = narrowed | Type::BOXED;
        }
        let refined = self.emit_typed(Op::Refine(Test::Type(narrowed)), &[value], narrowed);
        self.guesses[refined] = self.guess(value).narrowed(narrowed, &self.world.predictions.heap).within(narrowed);
        refined
    }
}
