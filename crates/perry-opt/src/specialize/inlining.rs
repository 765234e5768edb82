//! Which calls to inline, and how.

use super::{Frame, Outcomes, Specializer};
use crate::effort::Effort;
use crate::predict::ContextId;
use perry_mir::{Body, FunctionId, FunctionKind, Helper, Inlined, Point, Value};

/// Sizes are in instructions. One this small costs less than its call.
const TINY: u32 = 8;
const SMALL: u32 = 45;
/// For a callee that inlining does much for: a constructor, or one that takes or is a fresh closure.
const MEDIUM: u32 = 150;
/// Past this many nodes, a body takes in only tiny callees.
const BODY_BUDGET: usize = 3000;
const FRUGAL_BODY_BUDGET: usize = 400;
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
        let is_frugal = self.world.efforts.of[self.frames[0].function] < Effort::Utmost;
        let budget = if is_frugal { FRUGAL_BODY_BUDGET } else { BODY_BUDGET };
        if program.is_library(function) {
            return built < budget * 2 && copies < MAX_SELF_COPIES;
        }
        if !self.is_speculating() {
            return false;
        }
        if is_frugal {
            let is_leaf = self.world.heat.callees[function].is_empty() && facts.loops.all.is_empty();
            let in_loop = self.loop_depth() > self.frames[0].outer_loops;
            let is_callback = program.is_library(self.frame().function);
            let limit = match () {
                _ if is_callback || is_leaf && in_loop && built < budget => SMALL,
                _ if is_leaf => TINY,
                _ => TINY / 2,
            };
            return copies == 0 && facts.size <= limit && built < BODY_BUDGET;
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
            _ if program.functions[function].info.kind == FunctionKind::CoroutineBody
                && !self.world.heat.is_recursive(function) =>
            {
                MEDIUM
            }
            _ if constructs || operands.iter().any(is_fresh_closure) => MEDIUM,
            // A loop gains little from its caller, and a recursive function is better unrolled into itself.
            _ if !facts.loops.all.is_empty() || self.world.heat.is_recursive(function) => TINY * 2,
            _ if self.loop_depth() > self.frames[0].outer_loops => SMALL * 2,
            _ => SMALL,
        };
        facts.size <= limit
    }

    pub(super) fn try_inline(&mut self, function: FunctionId, operands: &[Value]) -> Option<Outcomes> {
        (self.frame().inst().is_some() && self.should_inline(function, operands))
            .then(|| self.inline(function, operands))
    }

    /// Whether the analysis went through a helper for the instruction at hand, and there is room for it.
    pub(super) fn expects_helper(&self, helper: Helper) -> bool {
        let has_room = self.frames.len() < MAX_DEPTH && self.body.nodes.len() < BODY_BUDGET * 2;
        has_room
            && self.is_speculating()
            && !self.contexts_called(self.world.program.helpers[helper as usize]).is_empty()
    }

    pub(super) fn inline_helper(&mut self, helper: Helper, arguments: &[Value]) -> Outcomes {
        let hidden = [self.undefined(); Body::HIDDEN_PARAMETERS];
        self.inline(self.world.program.helpers[helper as usize], &[&hidden, arguments].concat())
    }

    fn contexts_called(&self, function: FunctionId) -> Vec<ContextId> {
        let (caller, predictions) = (self.frame(), &self.world.predictions);
        let mut contexts = caller.inst().map_or_else(Vec::new, |inst| predictions.callees(&caller.contexts, inst));
        contexts.retain(|&context| predictions.contexts[context].function == function);
        contexts
    }

    fn inline(&mut self, function: FunctionId, operands: &[Value]) -> Outcomes {
        let (caller, mut contexts) = (self.frame(), self.contexts_called(function));
        if contexts.is_empty() {
            contexts.clone_from(&self.world.predictions.contexts_of[function]);
        }
        let (inlined, point) = (Inlined { function, position: caller.position(), parent: caller.origin }, caller.point);
        let mut frame = Frame::new(self.world, function, contexts);
        frame.outer_loops = self.loop_depth().max(1);
        (frame.origin, frame.disguise) = match self.world.program.helpers.contains(&function) {
            true => (inlined.parent, Some(inlined.position)),
            false => (Some(self.body.inlined.push(inlined)), None),
        };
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
        self.frames.pop().map(|frame| frame.returns).unwrap_or_default()
    }
}
