//! Appending instructions, guards and branches to the body under construction.

use super::{Assumption, Outcomes, Path, Specializer};
use crate::cells::Cell;
use crate::facts::Usage;
use crate::predict::{Guess, Object, kind};
use cranelift_entity::EntityRef;
use perry_abi::program::AssumptionKind;
use perry_abi::{Builtin, Effects, Fuse, RuntimeCall};
use perry_mir::{
    self as mir, Block, Comparison, Constant, Edge, Exit, ExitId, Field, Node, Op, Point, Representation, Source,
    Terminator, Test, Type, Value, VariableId,
};

impl Specializer<'_> {
    pub(super) fn constant(&mut self, constant: Constant) -> Value {
        self.body.constant(constant)
    }

    pub(super) fn int(&mut self, value: i64) -> Value {
        self.constant(Constant::Int(value))
    }

    pub(super) fn boolean(&mut self, value: bool) -> Value {
        self.constant(Constant::Bool(value))
    }

    pub(super) fn undefined(&mut self) -> Value {
        self.constant(Constant::Undefined)
    }

    pub(super) fn ty(&self, value: Value) -> Type {
        self.body.ty(value)
    }

    /// What a value of the generic body has become.
    pub(super) fn translate(&mut self, generic: Value) -> Value {
        match self.frame().generic.as_constant(generic) {
            Some(constant) => self.constant(constant),
            None => self.frame().values[generic].unwrap_or_else(|| panic!("{generic} is not available")),
        }
    }

    /// The analysis's guess for a value of the generic body.
    pub(super) fn predicted(&self, generic: Value) -> Guess {
        self.world.predictions.guess(&self.frame().contexts, generic)
    }

    pub(super) fn predicted_result(&self) -> Guess {
        self.frame().inst().map_or_else(Guess::unknown, |inst| self.predicted(inst))
    }

    /// The same for an operation that stays generic. If it runs at all, the analysis was wrong to see it give nothing.
    pub(super) fn generic_result(&self) -> Guess {
        Some(self.predicted_result()).filter(|guess| !guess.is_empty()).unwrap_or_else(Guess::unknown)
    }

    /// What the generic code does with the result of the instruction at hand.
    pub(super) fn usage(&self) -> Usage {
        self.frame().inst().map_or_else(Usage::default, |inst| self.frame().facts.usage[inst])
    }

    pub(super) fn guess(&self, value: Value) -> Guess {
        let (ty, guess) = (self.ty(value), &self.guesses[value]);
        match (self.body.as_constant(value), ty.representation()) {
            (Some(Constant::Builtin(builtin)), _) => self.builtin_guess(builtin),
            (Some(constant), _) => Guess::constant(constant),
            // A double is still whatever number it was expected to be.
            (_, Representation::Double) if guess.has(kind::NUMBER) => guess.clone().within(Type::NUMBER),
            (_, Representation::Int) if ty.is(Type::INT32) || guess.has(kind::NUMBER) => guess.clone().within(ty),
            (_, Representation::Tagged) if guess.is_empty() && ty.may_be(Type::OBJECT) => Guess::default(),
            _ => guess.clone().within(ty),
        }
    }

    fn builtin_guess(&self, builtin: Builtin) -> Guess {
        let found = self.world.predictions.heap.find(&Object::Builtin(crate::predict::path_of(builtin).into()));
        found.map_or_else(Guess::unknown, Guess::object)
    }

    pub(super) fn loop_depth(&self) -> u32 {
        let frame = self.frame();
        frame.outer_loops + frame.facts.loops.depth(frame.point.block)
    }

    /// Code that runs once, or only on the way to an exception, stays generic.
    pub(super) fn is_speculating(&self) -> bool {
        self.loop_depth() > 0 && !self.frame().facts.cold[self.frame().point.block]
    }

    pub(super) fn new_block(&mut self) -> Block {
        let block = self.body.add_block();
        self.body.blocks[block].cold = self.body.blocks[self.path.block].cold;
        block
    }

    fn append(&mut self, op: Op, operands: &[Value], ty: Type, exit: Option<ExitId>) -> Value {
        let frame = self.frame();
        let node = Node { position: frame.position(), origin: frame.origin, exit, ..Node::new(op, operands, ty) };
        self.body.append_node(self.path.block, node)
    }

    pub(super) fn emit(&mut self, op: Op, operands: &[Value]) -> Value {
        let ty = op.result_type();
        self.emit_typed(op, operands, ty)
    }

    pub(super) fn emit_typed(&mut self, op: Op, operands: &[Value], ty: Type) -> Value {
        let effects = op.effects();
        let value = self.append(op, operands, ty, None);
        if effects.any(Effects::WRITES) {
            self.path.checkpoint = None;
        }
        if effects.any(Effects::THROWS)
            && let Some(landing) = self.landing()
        {
            let next = self.new_block();
            self.terminate(Terminator::Catch { normal: next.into(), thrown: landing.into() });
            self.path.block = next;
        }
        value
    }

    fn landing(&mut self) -> Option<Block> {
        let landing = self.frames.iter_mut().rev().find_map(|frame| frame.landing.as_mut())?;
        Some(*landing.get_or_insert_with(|| self.body.blocks.push(mir::BlockData { cold: true, ..Default::default() })))
    }

    pub(super) fn emit_exiting(&mut self, op: Op, operands: &[Value], ty: Type) -> Value {
        let exit = self.checkpoint();
        self.append(op, operands, ty, Some(exit))
    }

    pub(super) fn runtime(&mut self, call: RuntimeCall, operands: &[Value]) -> Value {
        self.emit(Op::Runtime(call), operands)
    }

    pub(super) fn load(&mut self, cell: Value, field: Field) -> Value {
        let ty = match field.storage {
            mir::Storage::Tagged if field == crate::cells::ARRAY_ELEMENTS => Type::INTERNAL,
            mir::Storage::Tagged => Type::ANY,
            storage => crate::generic::type_for(storage),
        };
        self.emit_typed(Op::Load(field), &[cell], ty)
    }

    pub(super) fn allocate(&mut self, cell: Cell) -> Value {
        let (op, operands, ty) = cell.into_parts();
        self.emit_typed(op, &operands, ty)
    }

    pub(super) fn compare(&mut self, comparison: Comparison, left: Value, right: Value) -> Value {
        self.emit(Op::Compare(comparison), &[left, right])
    }

    pub(super) fn terminate(&mut self, terminator: Terminator) {
        self.body.blocks[self.path.block].terminator = terminator;
    }

    /// How the current frame resumes at a point, given what the values there have become.
    pub(super) fn describe_frame(&mut self, point: Point) -> mir::Frame {
        let frame = self.frame();
        let (function, generic) = (frame.function, frame.generic);
        let mut live = frame.facts.liveness.live_before(generic, point.block, point.index as usize);
        if point.in_call {
            live.retain(|&value| value != generic.blocks[point.block].insts[point.index as usize - 1]);
        }
        let values = live.into_iter().map(|value| (value, Source::Value(self.translate(value)))).collect();
        mir::Frame { function, point, values }
    }

    pub(super) fn exit_through(&mut self, innermost: mir::Frame) -> ExitId {
        let frames = self.frame().callers.iter().cloned().chain([innermost]).collect();
        self.body.exits.push(Exit { frames, objects: Vec::new() })
    }

    /// An exit to just after the instruction at hand, which has given this result.
    pub(super) fn exit_after(&mut self, result: Value) -> Option<ExitId> {
        let (inst, point) = (self.frame().inst()?, self.frame().point);
        let mut frame = self.describe_frame(Point { index: point.index + 1, in_call: true, ..point });
        frame.values.push((inst, Source::Value(result)));
        Some(self.exit_through(frame))
    }

    /// The instruction at hand must not have had a side effect yet.
    pub(super) fn checkpoint(&mut self) -> ExitId {
        self.path.checkpoint.unwrap_or_else(|| {
            let frame = self.describe_frame(self.frame().point);
            let exit = self.exit_through(frame);
            *self.path.checkpoint.insert(exit)
        })
    }

    fn narrowed_type(&self, value: Value, test: Test) -> Type {
        let (known, implied) = (self.ty(value), test.implied_type());
        match known & (implied | Type::BOXED) {
            _ if implied.is(Type::NUMBER) || implied.is(Type::BOOLEAN) => implied,
            ty if !ty.may_be(Type::UNKNOWN) => implied,
            ty if ty.may_be(Type::NUMBER | Type::BOOLEAN) => ty,
            ty => ty - Type::BOXED,
        }
    }

    fn carry_guess(&mut self, from: Value, to: Value, test: Test) {
        self.guesses[to] = self.guess(from);
        if let Some(function) = self.known_closure(from).or(if let Test::Closure(f) = test { Some(f) } else { None }) {
            self.closures.insert(to, function);
        }
    }

    /// Gives the value as one that has passed the test.
    pub(super) fn guard(&mut self, value: Value, test: Test) -> Value {
        match test {
            Test::Type(ty) if self.ty(value).can_stand_for(ty) => return value,
            Test::Closure(function) if self.known_closure(value) == Some(function) => return value,
            _ => {}
        }
        let refined = self.emit_exiting(Op::Guard(test), &[value], self.narrowed_type(value, test));
        self.carry_guess(value, refined, test);
        // Later code may as well use what is now known. A double stays one, or each exit would need its sign of zero.
        if !self.frame().forked && self.ty(value).representation() == Representation::Tagged {
            let frame = self.frame_mut();
            let operands = frame.inst().map_or(&[][..], |inst| &frame.generic.nodes[inst].operands);
            for &operand in operands {
                if frame.values[operand] == Some(value) {
                    frame.values[operand] = Some(refined);
                }
            }
        }
        refined
    }

    pub(super) fn guard_type(&mut self, value: Value, ty: Type) -> Value {
        self.guard(value, Test::Type(ty))
    }

    pub(super) fn guard_that(&mut self, condition: Value) {
        self.emit_exiting(Op::Guard(Test::Truthy), &[condition], self.ty(condition));
    }

    pub(super) fn guard_fuse(&mut self, fuse: Fuse) {
        let guard = self.emit_exiting(Op::Guard(Test::Intact(fuse)), &[], Type::UNKNOWN);
        self.body.nodes[guard].steady = true;
    }

    /// The assumption's variable, which is `EMPTY` while it is false.
    fn assumed(&mut self, assumption: Assumption) -> Value {
        let variable = VariableId::new(self.world.program.variables.len() + self.assumptions.insert_full(assumption).0);
        let ty = match assumption.kind {
            AssumptionKind::Vector => Type::INTERNAL,
            _ if assumption.function.is_some() => Type::CALLABLE,
            _ => Type::ANY,
        };
        self.emit_typed(Op::LoadVariable(variable), &[], ty | Type::EMPTY)
    }

    /// Guards an assumption, and gives what its variable holds, which for a method is the closure.
    pub(super) fn assume(&mut self, assumption: Assumption) -> Value {
        let loaded = self.assumed(assumption);
        let value = self.guard_type(loaded, self.ty(loaded) - Type::EMPTY);
        // A class binds its root when it is defined, but a plain function only when it first constructs.
        let is_bound = self.world.layouts.class_roots.contains(&assumption.root);
        [loaded, value].into_iter().for_each(|node| self.body.nodes[node].steady = is_bound);
        self.closures.extend(assumption.function.map(|function| (value, function)));
        value
    }

    /// For a place that only a passed test leads to.
    pub(super) fn refine(&mut self, value: Value, test: Test) -> Value {
        let refined = self.emit_typed(Op::Refine(test), &[value], self.narrowed_type(value, test));
        self.carry_guess(value, refined, test);
        refined
    }

    /// Carries on where the condition holds, and gives the path where it does not.
    pub(super) fn fork(&mut self, condition: Value) -> Path {
        let (then, otherwise) = (self.new_block(), self.new_block());
        self.terminate(Terminator::Branch { condition, then: then.into(), otherwise: otherwise.into() });
        self.frame_mut().forked = true;
        self.path.block = then;
        Path { block: otherwise, ..self.path }
    }

    /// Carries on with the value as one that has passed the test. The last arm of a switch with no fallback guards, and
    /// so leaves no other path.
    pub(super) fn arm(&mut self, value: Value, test: Test, is_last: bool) -> (Value, Option<Path>) {
        if is_last {
            return (self.guard(value, test), None);
        }
        let passes = self.emit(Op::Test(test), &[value]);
        let otherwise = self.fork(passes);
        (self.refine(value, test), Some(otherwise))
    }

    pub(super) fn enter_cold(&mut self, path: Path) {
        self.path = path;
        self.body.blocks[path.block].cold = true;
    }

    pub(super) fn only(&self, value: Value) -> Outcomes {
        [(self.path, value)].into_iter().collect()
    }

    /// Joins paths, and gives one value for each position in their lists.
    pub(super) fn merge_lists(&mut self, mut paths: Vec<(Path, Vec<Value>)>) -> Vec<Value> {
        if paths.len() == 1 {
            let (path, values) = paths.remove(0);
            self.path = path;
            return values;
        }
        let block = self.body.add_block();
        self.body.blocks[block].cold = paths.iter().all(|(path, _)| self.body.blocks[path.block].cold);
        let mut edges = vec![Edge::from(block); paths.len()];
        let merged = (0..paths[0].1.len()).map(|position| {
            let values: Vec<_> = paths.iter().map(|(_, values)| values[position]).collect();
            self.common_origin(&values).unwrap_or_else(|| {
                edges.iter_mut().zip(&values).for_each(|(edge, &value)| edge.arguments.push(value));
                let parameter =
                    self.body.add_parameter(block, values.iter().fold(Type::NONE, |ty, &v| ty | self.ty(v)));
                self.guesses[parameter] = values.iter().fold(Guess::default(), |guess, &v| guess.or(&self.guess(v)));
                let function =
                    self.known_closure(values[0]).filter(|&f| values.iter().all(|&v| self.known_closure(v) == Some(f)));
                self.closures.extend(function.map(|function| (parameter, function)));
                parameter
            })
        });
        let merged = merged.collect();
        for ((path, _), edge) in paths.iter().zip(edges) {
            self.body.blocks[path.block].terminator = Terminator::Jump(edge);
        }
        let checkpoint =
            paths[0].0.checkpoint.filter(|&first| paths.iter().all(|(path, _)| path.checkpoint == Some(first)));
        self.path = Path { block, checkpoint };
        merged
    }

    /// The most refined value of which all these are refinements.
    fn common_origin(&self, values: &[Value]) -> Option<Value> {
        let chain = |value: Value| {
            std::iter::successors(Some(value), |&v| {
                self.body.nodes[v].op.refines().then(|| self.body.nodes[v].operands[0])
            })
        };
        chain(values[0]).find(|&candidate| values[1..].iter().all(|&other| chain(other).any(|v| v == candidate)))
    }

    /// There must be at least one outcome.
    pub(super) fn merge(&mut self, outcomes: Outcomes) -> Value {
        self.merge_lists(outcomes.into_iter().map(|(path, value)| (path, vec![value])).collect())[0]
    }
}
