//! Chooses how to specialise each generic instruction, and handles bindings and tests.

use super::{Outcomes, Specializer};
use crate::cells::COROUTINE_POINT;
use crate::facts::Known;
use crate::generic;
use crate::passes::fold;
use crate::predict::kind;
use perry_abi::RuntimeCall as Call;
use perry_mir::{Node, Op, Place, StringId, Test, Type, Value};

impl Specializer<'_> {
    pub(super) fn specialize_inst(&mut self, inst: Value) -> Outcomes {
        let node = &self.frame().generic.nodes[inst];
        let operands: Vec<_> = node.operands.iter().map(|&operand| self.translate(operand)).collect();
        let value = match node.op {
            Op::Call { text } => return self.call(&operands, text),
            Op::Runtime(call) => return self.specialize_runtime(call, &operands),
            Op::NewObject(ref keys) if self.is_speculating() => self.new_object(keys, &operands),
            Op::LoadSlot(scope, 0) if self.world.facts.frames.contains(&scope) => {
                self.load(operands[0], COROUTINE_POINT)
            }
            Op::StoreSlot(scope, 0) if self.world.facts.frames.contains(&scope) => {
                self.emit(Op::Store(COROUTINE_POINT), &operands)
            }
            Op::LoadVariable(_) | Op::LoadSlot(..) => self.load_binding(inst, &operands),
            Op::CheckInitialized(name) => self.check_initialized(node, operands[0], name),
            Op::ClosureEnvironment => self.environment_of(operands[0]),
            Op::Hint(claim) => self.hint(operands[0], claim),
            Op::Suspend(..) => operands[0],
            Op::Resumed(_) => {
                let sent = self.emit_typed(Op::Refine(Test::Type(Type::ANY)), &operands, Type::ANY);
                self.guesses[sent] = self.predicted(inst);
                sent
            }
            Op::Not => {
                // This may be in a copy of the block's end, where a refinement holds for that copy alone.
                self.frame_mut().forked = true;
                let operand = self.prepare_truth_test(operands[0]);
                self.emit_folded(Op::Not, &[operand])
            }
            Op::Throw => {
                self.emit(Op::Throw, &operands);
                return Outcomes::new();
            }
            ref op => match generic::allocation(self.world, &mut self.body, op, &operands) {
                Some((op, operands, ty)) => self.emit_typed(op, &operands, ty),
                None => self.emit_folded(op.clone(), &operands),
            },
        };
        self.only(value)
    }

    pub(super) fn emit_folded(&mut self, op: Op, operands: &[Value]) -> Value {
        let node = Node::new(op, operands, Type::UNKNOWN);
        fold::fold(&mut self.body, Some(self.world.program), &node).unwrap_or_else(|| self.emit(node.op, operands))
    }

    fn specialize_runtime(&mut self, call: Call, operands: &[Value]) -> Outcomes {
        let node = Node::new(Op::Runtime(call), operands, Type::UNKNOWN);
        if let Some(value) = fold::fold(&mut self.body, Some(self.world.program), &node) {
            return self.only(value);
        }
        let specialized = match call {
            // Naming a built-in is cheap, and lets the library's loops be inlined even here.
            Call::GetGlobal if self.is_in_first_run() => {
                self.specialize_object_call(call, operands).map(|value| self.only(value))
            }
            Call::GetNamed if self.is_in_first_run() && self.body.as_constant(operands[0]).is_some() => {
                self.get_named(operands)
            }
            _ if !self.is_speculating() => None,
            Call::GetNamed => self.get_named(operands),
            Call::SetNamed | Call::SetNamedSloppy | Call::DefineNamed | Call::ReserveNamed => {
                self.set_named(call, operands)
            }
            Call::NewArguments => self.forward_arguments(operands[0]),
            Call::GetArgument => self.get_keyed(operands),
            Call::GetKeyed => self.get_keyed(operands).or_else(|| self.access_by_name(call, operands)),
            Call::HasKeyed if !self.is_in_library() => self.access_by_name(call, operands),
            Call::SetKeyed | Call::SetKeyedSloppy | Call::DefineKeyed => {
                self.set_keyed(call, operands).or_else(|| self.access_by_name(call, operands))
            }
            Call::IteratorStep => self.step(operands),
            Call::EnterGenerator => Some(self.enter_generator(operands[0])),
            Call::Yielded => Some(self.yielded(operands[0], operands[1])),
            Call::GetSuper => self.get_super(operands),
            Call::CloneObject => self.clone_object(operands[0]),
            Call::AppendSpread => self.spread_in_place(operands),
            Call::CallWithArray => self.call_with_array(operands),
            _ => {
                let value = self.specialize_operator(call, operands);
                let value = value.or_else(|| self.specialize_array_call(call, operands));
                value.or_else(|| self.specialize_object_call(call, operands)).map(|value| self.only(value))
            }
        };
        specialized.unwrap_or_else(|| self.leave_generic(call, operands))
    }

    fn is_in_first_run(&self) -> bool {
        self.loop_depth() == 0 && !self.frame().facts.cold[self.frame().point.block]
    }

    pub(super) fn leave_generic(&mut self, call: Call, operands: &[Value]) -> Outcomes {
        self.explain(Some(call), operands);
        self.request_callees();
        let mut operands = operands.to_vec();
        if matches!(call, Call::GetKeyed | Call::SetKeyed | Call::SetKeyedSloppy) && self.is_symbol(operands[1]) {
            operands[1] = self.guard_type(operands[1], Type::SYMBOL);
        }
        let mut value = self.runtime(call, &operands);
        // The analysis takes an instance to have every property that any of its kind is given.
        let may_be_absent = call == Call::GetNamed && self.usage().tested;
        self.guesses[value] = self.generic_result().with(if may_be_absent { kind::UNDEFINED } else { 0 });
        // With a number on one side, the other cannot have been a BigInt.
        if operands.iter().any(|&operand| self.ty(operand).is(Type::NUMBER)) {
            match call {
                Call::BitAnd | Call::BitOr | Call::BitXor | Call::ShiftLeft | Call::ShiftRight => {
                    value = self.refine(value, Test::Int32Tag);
                }
                Call::Subtract | Call::Multiply | Call::Divide | Call::Remainder => {
                    self.body.nodes[value].ty = Type::NUMBER | Type::BOXED;
                }
                _ => {}
            }
        }
        self.only(value)
    }

    fn known_value(&self, load: &Op) -> Option<Known> {
        Some(self.world.facts.binding(load.reads()?)?.value)
    }

    fn load_binding(&mut self, inst: Value, operands: &[Value]) -> Value {
        let (generic, facts) = (self.frame().generic, self.frame().facts);
        let op = &generic.nodes[inst].op;
        let checks = |&user: &Value| match generic.nodes[user].op {
            Op::CheckInitialized(_) | Op::Test(Test::Type(Type::EMPTY)) => true,
            // A copy may be checked later.
            Op::Parameter | Op::StoreSlot(..) | Op::NewEnvironment(_) => true,
            _ => false,
        };
        let is_hoisted =
            matches!(op.reads(), Some(Place::Variable(variable)) if self.world.program.variables[variable].hoisted);
        let may_be_empty = !is_hoisted && facts.users[inst].iter().any(checks);
        let known = self.known_value(op);
        let ty = match known {
            Some(Known::Constant(constant)) if !may_be_empty => return self.constant(constant),
            Some(Known::Constant(constant)) => constant.ty() | Type::BOXED,
            Some(Known::Closure(_)) => Type::CALLABLE,
            Some(Known::Typed(ty)) => ty | Type::BOXED,
            None => Type::UNKNOWN,
        };
        let value =
            self.emit_typed(op.clone(), operands, if may_be_empty { ty | Type::EMPTY } else { ty - Type::EMPTY });
        if let (Some(Known::Closure(function)), false) = (known, may_be_empty) {
            self.closures.insert(value, function);
        }
        value
    }

    fn check_initialized(&mut self, node: &Node, value: Value, name: StringId) -> Value {
        let ty = self.ty(value) - Type::EMPTY;
        let checked = match () {
            _ if !self.ty(value).may_be(Type::EMPTY) => value,
            _ if self.is_speculating() && ty.may_be(Type::UNKNOWN) => {
                self.guard_type(value, Type::UNKNOWN - Type::EMPTY)
            }
            _ => self.emit_typed(Op::CheckInitialized(name), &[value], ty | Type::BOXED),
        };
        match self.known_value(&self.frame().generic.nodes[node.operands[0]].op) {
            Some(Known::Constant(constant)) => return self.constant(constant),
            Some(Known::Closure(function)) => _ = self.closures.insert(checked, function),
            _ => {}
        }
        checked
    }

    pub(super) fn environment_of(&mut self, closure: Value) -> Value {
        let origin = self.body.origin_of(closure);
        match crate::cells::allocated_function(&self.body, origin) {
            Some(_) => self.body.nodes[origin].operands[2],
            None => self.emit_typed(Op::ClosureEnvironment, &[closure], Type::INTERNAL | Type::UNDEFINED),
        }
    }

    fn hint(&mut self, value: Value, claim: Type) -> Value {
        let guess = self.guess(value);
        if guess.is_weak() && self.body.as_constant(value).is_none() {
            self.guesses[value] = guess.hinted(claim);
        }
        value
    }

    /// Guards a value so that its truth is quick to find.
    pub(super) fn prepare_truth_test(&mut self, value: Value) -> Value {
        let guess = self.guess(value);
        match guess.unboxed_type() {
            _ if !self.is_speculating() || self.ty(value).representation() != perry_mir::Representation::Tagged => {
                value
            }
            Some(ty) => self.guard_type(value, ty),
            None if guess.is_only(kind::STRING) => self.guard_type(value, Type::STRING),
            None => value,
        }
    }
}
