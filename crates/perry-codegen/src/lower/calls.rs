//! Calls: into the runtime, through a closure's record, and straight to a unit.

use super::Lowerer;
use super::builder::at;
use crate::statics::{Site, constructs, result_type};
use perry_abi::calls::{Kind, class};
use perry_abi::cell::{WORD, function};
use perry_abi::program::FunctionRecord;
use perry_abi::{Effects, RuntimeCall, value};
use perry_lir::{CallEffects, Callee, Op, Region, Signature, Type, Value};
use perry_mir::{self as mir, Convention, InlinedId, Place, Representation, StringId, UnitId};
use std::mem::offset_of;

fn call_effects(effects: Effects) -> CallEffects {
    match effects {
        _ if effects.any(Effects::COLLECTS) => CallEffects::Collects,
        class::math => CallEffects::Pure,
        class::reads => CallEffects::ReadsOnly,
        class::notes => CallEffects::WritesHidden,
        _ => CallEffects::Writes,
    }
}

impl Lowerer<'_> {
    pub(super) fn site(&mut self, position: u32, origin: Option<InlinedId>) -> u32 {
        let (function, inlined_at) = match origin.map(|id| self.body.inlined[id]) {
            Some(call) => (call.function, self.site(call.position, call.parent)),
            None => (self.unit.function, 0),
        };
        let info = &self.image.program.functions[function].info;
        let file = &self.image.program.files[info.file];
        let is_rough = self.statics.options.rough_built_in_sites && file.is_built_in() && !constructs(file, position);
        let position = if is_rough { info.source.start } else { position };
        self.sites.insert_full(Site { function, position, inlined_at }).0 as u32 + 1
    }

    /// Tells a debugger where the next instructions come from.
    pub(super) fn note_origin(&mut self, position: u32, origin: Option<InlinedId>) {
        if self.statics.options.lines {
            let site = if position == mir::Node::NO_POSITION { 0 } else { self.site(position, origin) };
            self.b.function.origins.push((self.b.function.values.next_key(), site));
        }
    }

    /// A call that no stack trace can pass through.
    pub(super) fn call(&mut self, callee: Callee, arguments: &[Value], ty: Type, effects: CallEffects) -> Value {
        self.b.emit(ty, Op::Call { callee, arguments: arguments.into(), effects, site: 0 })
    }

    /// A call that may throw or run user code, from the current instruction.
    fn call_from_site(&mut self, callee: Callee, arguments: &[Value], ty: Type) -> Value {
        self.frame.calls_out = true;
        let node = self.node.filter(|node| node.position != mir::Node::NO_POSITION);
        let site = node.map_or(0, |node| self.site(node.position, node.origin));
        self.b.emit(ty, Op::Call { callee, arguments: arguments.into(), effects: CallEffects::Collects, site })
    }

    /// Carries on unless the result says that the call threw.
    pub(super) fn check_status(&mut self, result: Value) -> Value {
        let threw = self.b.equals(result, value::EXCEPTION);
        self.b.leave_if(threw, self.thrown());
        result
    }

    pub(super) fn runtime_callee(&self, call: RuntimeCall) -> Callee {
        Callee::Direct(self.statics.runtime_call(call))
    }

    /// Gives the result as the call returned it, unchecked.
    pub(super) fn call_runtime(&mut self, call: RuntimeCall, arguments: &[Value]) -> Value {
        self.call_runtime_at(self.frame.top, call, arguments)
    }

    pub(super) fn call_runtime_at(&mut self, top: Value, call: RuntimeCall, arguments: &[Value]) -> Value {
        let signature = call.signature();
        let hidden = if signature.takes_isolate() { &[self.isolate, top][..] } else { &[] };
        let (callee, arguments) = (self.runtime_callee(call), [hidden, arguments].concat());
        if signature.effects.any(Effects::THROWS) {
            return self.call_from_site(callee, &arguments, result_type(call));
        }
        self.frame.calls_out |= signature.effects.any(Effects::COLLECTS);
        self.call(callee, &arguments, result_type(call), call_effects(signature.effects))
    }

    /// Ends the block with a call that always throws.
    pub(super) fn call_to_throw(&mut self, call: RuntimeCall, arguments: &[Value]) {
        self.call_runtime(call, arguments);
        self.b.jump(self.thrown(), &[]);
    }

    /// Calls with MIR operands, checks the status, and gives the result as MIR holds it. `cache` is an offset into
    /// the isolate.
    pub(super) fn call_runtime_with(
        &mut self,
        call: RuntimeCall,
        operands: &[mir::Value],
        cache: Option<u32>,
    ) -> Value {
        let signature = call.signature();
        let mut rest = operands.iter().copied();
        let mut arguments = Vec::new();
        for kind in signature.parameters {
            let mut next = || rest.next().expect("the verifier counts operands");
            arguments.push(match kind {
                Kind::Int => self.int(next()),
                Kind::Double => self.double(next()),
                Kind::Cache => {
                    self.b.emit(Type::Pointer, Op::Offset(at(self.isolate, cache.expect("it uses a cache"))))
                }
                Kind::Values => {
                    let values: Vec<_> = rest.by_ref().map(|operand| self.tagged(operand)).collect();
                    self.store_outgoing(&values);
                    self.b.word(values.len() as u64)
                }
                _ => self.tagged(next()),
            });
        }
        let result = self.call_runtime(call, &arguments);
        if signature.effects.any(Effects::THROWS) {
            self.check_status(result);
        }
        if signature.result == Kind::Bool { self.b.equals(result, value::TRUE) } else { result }
    }

    /// Nothing may collect between this and the call that takes the values.
    pub(super) fn store_outgoing(&mut self, values: &[Value]) {
        self.frame.outgoing = self.frame.outgoing.max(values.len() as u32);
        for (slot, &value) in (0..).zip(values) {
            self.b.store(at(self.frame.top, slot * WORD), Region::SHADOW_STACK, value);
        }
    }

    pub(super) fn call_closure(&mut self, operands: &[mir::Value], text: Option<StringId>) -> Value {
        let fail = self.b.cold_block();
        self.in_block(fail, |this| {
            let callee = this.tagged(operands[0]);
            let text = match text {
                Some(text) => this.address(Type::I64, this.statics.string(text)),
                None => this.b.word(value::UNDEFINED),
            };
            this.call_to_throw(RuntimeCall::ThrowNotCallable, &[callee, text]);
        });
        let (closure, callable) = (self.tagged(operands[0]), self.b.block());
        self.branch_on_boxed_type(
            closure,
            self.body.ty(operands[0]) & mir::Type::ANY,
            mir::Type::CALLABLE,
            callable,
            fail,
        );
        self.b.current = callable;
        let entry = self.entry_of(closure);
        self.call_entry(entry, closure, operands)
    }

    fn entry_of(&mut self, closure: Value) -> Callee {
        let region = self.region(Place::Fixed);
        let record = self.b.load(Type::Pointer, at(closure, function::RECORD), region);
        let entry = self.b.load(Type::Pointer, at(record, offset_of!(FunctionRecord, entry) as u32), Region::ANY);
        let parameters = vec![Type::Pointer, Type::Pointer, Type::I64, Type::Tagged];
        Callee::Indirect(entry, Signature { parameters, result: Type::Tagged })
    }

    fn call_entry(&mut self, entry: Callee, closure: Value, operands: &[mir::Value]) -> Value {
        let [_, this, new_target, arguments @ ..] = operands else { unreachable!("the verifier counts operands") };
        let new_target = self.tagged(*new_target);
        let mut values = vec![closure];
        values.extend([this].into_iter().chain(arguments).map(|&operand| self.tagged(operand)));
        self.store_outgoing(&values);
        let count = self.b.word(arguments.len() as u64);
        let status = self.call_from_site(entry, &[self.isolate, self.frame.top, count, new_target], Type::Tagged);
        self.check_status(status)
    }

    pub(super) fn call_unit(&mut self, id: UnitId, operands: &[mir::Value]) -> Value {
        let (unit, callee) = (&self.image.units[id], Callee::Direct(self.statics.unit(id).code));
        if let Convention::Generic = unit.convention {
            let closure = self.tagged(operands[0]);
            return self.call_entry(callee, closure, operands);
        }
        let mut arguments = vec![self.isolate, self.frame.top];
        for (&operand, &parameter) in operands.iter().zip(&unit.body.blocks[mir::Body::ENTRY].parameters) {
            let wanted = unit.body.ty(parameter).representation();
            let argument = self.held_as(operand, wanted);
            arguments.push(if wanted == Representation::Bool { self.b.zero_extend(argument) } else { argument });
        }
        let result = self.call_from_site(callee, &arguments, Type::Tagged);
        self.check_status(result)
    }
}
