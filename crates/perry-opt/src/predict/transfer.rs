//! What each operation gives and stores, in terms of guesses.

use super::calls::Arguments;
use super::solver::Solver;
use super::{Guess, Name, Object, Slot, kind};
use perry_abi::RuntimeCall as Call;
use perry_abi::calls::coroutine::Suspension;
use perry_mir::{Body, Constant, FileId, Key, Node, Op, Type, Value};
use smallvec::SmallVec;

impl<'a> Solver<'a> {
    pub fn body(&self) -> &'a Body {
        &self.program.functions[self.function()].body
    }

    pub fn transfer(&mut self, inst: Value) -> Guess {
        let (context, function) = (self.site.0, self.function());
        let node = &self.body().nodes[inst];
        let operands: SmallVec<[Guess; 4]> = node.operands.iter().map(|&operand| self.value(operand)).collect();
        match node.op {
            Op::Parameter => {
                if self.body().blocks[Body::ENTRY].parameters[0] == inst {
                    self.open_paths();
                }
                self.merge_arguments(inst)
            }
            Op::Runtime(call) => self.transfer_runtime(call, node, &operands),
            Op::Call { .. } => self.transfer_call(node, Arguments::exactly(&operands[Body::HIDDEN_PARAMETERS..])),
            Op::ConstructResult => self.construct_result(node, &operands[0], &operands[1]),
            Op::NewObject(ref keys) => {
                let object = self.intern(Object::Literal(function, inst));
                for (&key, value) in keys.iter().zip(&operands) {
                    self.write(object, Slot::Value(Name::Key(Key::String(key))), value);
                }
                Guess::object(object)
            }
            Op::NewClosure(inner) => {
                let captures = self.body().as_constant(node.operands[0]).is_none();
                let closure = self.intern(Object::Closure(inner, captures.then_some(context)));
                self.write(closure, Slot::Captured(0), &operands[0]);
                Guess::object(closure)
            }
            Op::ClosureEnvironment => self.read(self.found.contexts[context].closure, Slot::Captured(0)),
            Op::NewEnvironment(_) => {
                let environment = self.intern(Object::Environment(self.site));
                (0..).zip(&operands).for_each(|(slot, value)| self.write(environment, Slot::Captured(slot), value));
                Guess::object(environment)
            }
            Op::LoadSlot(scope, slot) => {
                self.read_all(&operands[0], Slot::Captured(slot)).with(unknown_if(self.program.scopes[scope].open))
            }
            Op::StoreSlot(_, slot) => {
                operands[0].objects.iter().for_each(|&object| self.write(object, Slot::Captured(slot), &operands[1]));
                Guess::default()
            }
            Op::LoadVariable(variable) => {
                self.read(self.world, Slot::Variable(variable)).with(unknown_if(self.program.variables[variable].open))
            }
            Op::StoreVariable(variable) => {
                self.write(self.world, Slot::Variable(variable), &operands[0]);
                Guess::default()
            }
            Op::CheckInitialized(_) => operands[0].clone(),
            Op::Hint(claim) => operands[0].clone().hinted(claim),
            Op::Test(_) | Op::Not => {
                self.open_paths();
                Guess::of(kind::BOOLEAN)
            }
            Op::Throw => {
                self.write(self.world, Slot::Element, &operands[0]);
                Guess::default()
            }
            Op::TakeException => self.read(self.world, Slot::Element).with(kind::UNKNOWN),
            Op::Suspend(suspension, point) => self.suspend(suspension, point, &operands[0]),
            Op::Resumed(point) => {
                let closure = self.found.contexts[context].closure;
                match self.try_read(closure, Slot::Awaited(point)) {
                    Some(awaited) => self.resolution(&awaited),
                    None => self.read(closure, Slot::Sent),
                }
            }
            _ => Guess::unknown(),
        }
    }

    fn suspend(&mut self, suspension: Suspension, point: u32, value: &Guess) -> Guess {
        let closure = self.found.contexts[self.site.0].closure;
        let (generator, promise) = (self.intern(Object::Generator(closure)), self.intern(Object::Coroutine(closure)));
        match suspension {
            Suspension::Await => self.write(closure, Slot::Awaited(point), value),
            Suspension::Yield => self.write(generator, Slot::Element, value),
            Suspension::YieldResult => {
                self.write(generator, Slot::Keys, &Guess::of(kind::BOOLEAN));
                let yielded = self.get_by_text(value, "value");
                self.write(generator, Slot::Element, &yielded);
            }
            Suspension::Return => {
                let resolved = self.resolution(value);
                self.write(promise, Slot::Element, &resolved);
            }
        }
        value.clone()
    }

    fn transfer_runtime(&mut self, call: Call, node: &Node, operands: &[Guess]) -> Guess {
        let body = self.body();
        let constant = |index: usize| node.operands.get(index).and_then(|&operand| body.as_constant(operand));
        let module = || FileId::from_u32(constant(0).and_then(Constant::as_number).unwrap_or(0.0) as u32);
        let one = Guess::int(1);
        match call {
            Call::Divide if self.facts.functions[self.function()].is_exact_division(self.body(), self.site.1) => {
                Guess::operate(Call::Add, &operands[0], &operands[1], None)
            }
            Call::Add
            | Call::Subtract
            | Call::Multiply
            | Call::Divide
            | Call::Remainder
            | Call::Exponentiate
            | Call::BitAnd
            | Call::BitOr
            | Call::BitXor
            | Call::ShiftLeft
            | Call::ShiftRight
            | Call::ShiftRightUnsigned => {
                let factor = constant(0).or(constant(1)).and_then(Constant::as_number);
                Guess::operate(call, &operands[0], &operands[1], factor)
            }
            Call::Increment | Call::Decrement | Call::Negate | Call::BitNot => {
                let one = one.with(operands[0].kinds & kind::BIGINT);
                Guess::operate(call, &operands[0], &one, None)
            }
            Call::ToNumeric => operands[0].converted(),
            Call::ToNumber => operands[0].converted().without(kind::BIGINT),
            Call::ToPropertyKey | Call::ToObject => operands[0].clone(),
            Call::ToReceiver => operands[0].clone().without(kind::NULLISH),
            Call::GetGlobal | Call::ProbeGlobal => match constant(0) {
                Some(Constant::String(name)) => self.global(name),
                _ => Guess::unknown(),
            },
            Call::SetGlobal => {
                let global = self.builtin_value("globalThis");
                self.set_keyed(node, 0, &global, &operands[0], &operands[1]);
                Guess::default()
            }
            Call::NewRequire => Guess::object(self.intern(Object::Require(module()))),
            Call::ForeignExport => match constant(1) {
                Some(Constant::String(name)) => self.foreign_export(module(), name),
                _ => Guess::unknown(),
            },
            Call::ModuleNamespace | Call::ModuleObject => {
                self.lose_module(module());
                Guess::unknown()
            }
            Call::ImportModule => {
                self.program.modules[module()].imports.iter().for_each(|&module| self.lose_module(module));
                Guess::unknown()
            }
            Call::NewRegExp => Guess::object(self.intern(Object::Foreign("RegExp"))),
            Call::NewPrivateName => Guess::object(self.intern(Object::Name(self.function(), self.site.1))),
            Call::CreateThis => self.create_this(&operands[0], &operands[1]),
            Call::CallWithArray => {
                let arguments = self.spread_arguments(&operands[3]);
                self.transfer_call(node, arguments)
            }
            Call::NewGenerator | Call::NewAsyncGenerator | Call::StartAsync => self.start_coroutine(call, operands),
            _ => {
                let modelled = self.transfer_property(call, node, operands);
                modelled.or_else(|| self.transfer_collection(call, node, operands)).unwrap_or_else(|| {
                    let ty = node.op.result_type();
                    if ty.may_be(Type::OBJECT) && call.signature().effects.runs_user_code() {
                        operands.iter().for_each(|operand| self.escape(operand));
                    }
                    Guess::unknown().within(ty)
                })
            }
        }
    }

    fn start_coroutine(&mut self, call: Call, operands: &[Guess]) -> Guess {
        let mut result = Guess::default();
        for &closure in &operands[operands.len() - 1].objects {
            let resumption = [Guess::of(kind::INT32), Guess::unknown()];
            self.call_back(&Guess::object(closure), &resumption);
            let object = match call {
                Call::StartAsync => Object::Coroutine(closure),
                Call::NewGenerator => Object::Generator(closure),
                _ => Object::AsyncGenerator(closure),
            };
            result.join(&Guess::object(self.intern(object)));
        }
        result
    }

    /// What awaiting a value gives.
    pub fn resolution(&mut self, value: &Guess) -> Guess {
        let mut result = value.clone();
        result.objects.clear();
        for &object in &value.objects {
            result.join(&match self.object(object) {
                Object::Promise(_) | Object::Coroutine(_) => self.read(object, Slot::Element),
                _ => Guess::object(object),
            });
        }
        result
    }
}

pub fn unknown_if(condition: bool) -> u16 {
    if condition { kind::UNKNOWN } else { 0 }
}
