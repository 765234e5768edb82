//! Which calls to inline, and how.

use super::{Frame, Outcomes, Specializer};
use perry_mir::{Body, FunctionId, FunctionKind, Inlined, Point, Value};

/// Sizes are in instructions. One this small costs less than its call.
const TINY: u32 = 8;
const SMALL: u32 = 45;
/// For a callee that inlining does much for: a constructor, or one that takes or is a fresh closure.
const MEDIUM: u32 = 150;
/// Past this many nodes, a body takes in only tiny callees.
const BODY_BUDGET: usize = 3000;
const BODY_BUDGET_IF_LARGE: usize = 500;
const MAX_DEPTH: usize = 12;
/// A recursive function is inlined into itself while its copies add up to no more than this.
const RECURSION_BUDGET: usize = 400;
const MAX_SELF_COPIES: usize = 3;

impl Specializer<'_> {
    fn should_inline(&self, function: FunctionId, operands: &[Value]) -> bool {
        let (program, facts) = (self.world.program, &self.world.facts.functions[function]);
        if self.frames.len() >= MAX_DEPTH || self.world.predictions.contexts_of[function].is_empty() {
            return false;
        }
        let (built, copies) =
            (self.body.nodes.len(), self.frames.iter().filter(|frame| frame.function == function).count());
        let budget = if self.world.efforts.is_large { BODY_BUDGET_IF_LARGE } else { BODY_BUDGET };
        if program.is_library(function) {
            return built < budget * 2 && copies < MAX_SELF_COPIES;
        }
        if !self.is_speculating() {
            return false;
        }
        if copies > 0 {
            return copies <= MAX_SELF_COPIES
                && facts.size <= SMALL
                && facts.loops.all.is_empty()
                && built < RECURSION_BUDGET;
        }
        let is_fresh_closure =
            |&value: &Value| crate::cells::allocated_function(&self.body, self.body.origin_of(value)).is_some();
        let constructs = self.body.as_constant(operands[2]).is_none()
            || program.functions[function].info.kind == FunctionKind::BaseClass;
        let limit = match () {
            _ if built >= budget * 2 => 0,
            _ if built >= budget => TINY,
            _ if constructs || operands.iter().any(is_fresh_closure) => MEDIUM,
            // A loop gains little from its caller, and a recursive function is better unrolled into itself.
            _ if !facts.loops.all.is_empty() || self.world.heat.is_recursive(function) => TINY * 2,
            _ if self.loop_depth() > self.frames[0].outer_loops => SMALL * 2,
            _ => SMALL,
        };
        facts.size <= limit
    }

    pub(super) fn try_inline(&mut self, function: FunctionId, operands: &[Value]) -> Option<Outcomes> {
        if !self.should_inline(function, operands) {
            return None;
        }
        let (caller, predictions) = (self.frame(), &self.world.predictions);
        let (inst, point) = (caller.inst()?, caller.point);
        let mut contexts = predictions.callees(&caller.contexts, inst);
        contexts.retain(|&context| predictions.contexts[context].function == function);
        if contexts.is_empty() {
            contexts.clone_from(&predictions.contexts_of[function]);
        }
        let inlined = Inlined { function, position: caller.generic.nodes[inst].position, parent: caller.origin };
        let mut frame = Frame::new(self.world, function, contexts);
        frame.outer_loops = self.loop_depth().max(1);
        frame.origin = Some(self.body.inlined.push(inlined));
        frame.callers = self.frame().callers.clone();
        frame.callers.push(self.describe_frame(Point { index: point.index + 1, in_call: true, ..point }));
        // Until the callee has a side effect, its guards can simply make the call again.
        self.checkpoint();
        let arguments = self.bind_arguments(function, operands);
        self.frame_mut().forked = true;

        self.frames.push(frame);
        for (&parameter, &argument) in self.frame().generic.blocks[Body::ENTRY].parameters.iter().zip(&arguments) {
            let (guess, predicted) = (self.guess(argument), self.predicted(parameter));
            // The parameter's annotation may say more than the caller knows.
            if guess.is_empty() || guess.is_weak() && !predicted.is_weak() {
                self.guesses[argument] = predicted;
            }
        }
        self.walk(arguments);
        self.frames.pop().map(|frame| frame.returns)
    }
}
