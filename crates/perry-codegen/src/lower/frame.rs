//! A unit's entry and its part of the shadow stack.
//!
//! From the frame's base come the slots that a resumed body was given, then the roots, and then the top, above which
//! the arguments of calls are stored.

use super::builder::{Builder, at, indexed};
use super::{Lowerer, machine_type};
use crate::roots;
use perry_abi::cell::WORD;
use perry_abi::{RuntimeCall, isolate, value};
use perry_lir::{BinaryOp, Block, CallEffects, Condition, Function, Op, Region, Signature, Terminator, Type, Value};
use perry_mir::{Body, Convention, FunctionKind, Heat, Representation, Unit};

/// The callee and `this` come before the arguments.
pub const FIRST_ARGUMENT: u32 = 2;

pub struct Frame {
    pub base: Value,
    /// Its offset is filled in once the roots are counted.
    pub top: Value,
    /// The most values stored above the top.
    pub outgoing: u32,
    /// Whether anything but an exit may collect.
    pub calls_out: bool,
    /// Ends the prologue, and gets the stack check if there is one.
    check: Block,
}

impl Frame {
    pub fn new(b: &mut Builder) -> Self {
        let base = b.parameter(Function::ENTRY, Type::Pointer);
        let top = b.emit(Type::Pointer, Op::Offset(at(base, 0)));
        Self { base, top, outgoing: 0, calls_out: false, check: Function::ENTRY }
    }
}

pub fn signature_of(unit: &Unit) -> Signature {
    let mut parameters = vec![Type::Pointer; 2];
    match unit.convention {
        Convention::Generic => parameters.extend([Type::I64, Type::Tagged]),
        Convention::Resume { .. } => parameters.extend([Type::I64; 2]),
        // The C convention says too little about the upper bits of a `Bool`.
        Convention::Direct => parameters.extend(unit.body.blocks[Body::ENTRY].parameters.iter().map(|&parameter| {
            Some(machine_type(unit.body.ty(parameter))).filter(|&ty| ty != Type::Bool).unwrap_or(Type::I64)
        })),
    }
    Signature { parameters, result: Type::Tagged }
}

impl Lowerer<'_> {
    pub(super) fn lower_prologue(&mut self) {
        let types = signature_of(self.unit).parameters;
        let incoming: Vec<_> = types[2..].iter().map(|&ty| self.b.parameter(Function::ENTRY, ty)).collect();
        let parameters = &self.body.blocks[Body::ENTRY].parameters;
        if let Convention::Generic = self.unit.convention {
            self.load_arguments(incoming[0], incoming[1]);
        } else {
            for (&parameter, value) in parameters.iter().zip(incoming) {
                self.values[parameter] = Some(match self.representation(parameter) {
                    Representation::Bool => self.b.compare_with(Condition::NotEqual, value, 0),
                    _ => value,
                });
            }
        }
        // The body gets copies, so that nothing is spilled before the arguments are read and the stack is checked.
        let mut arguments = Vec::new();
        for &parameter in parameters {
            if let Some(value) = self.values[parameter] {
                arguments.push(value);
                self.values[parameter] = Some(self.b.parameter(self.block(Body::ENTRY), self.b.ty(value)));
            }
        }
        self.frame.check = self.b.current;
        self.b.jump(self.block(Body::ENTRY), &arguments);
    }

    /// Reads every argument at once, since the roots take over their slots.
    fn load_arguments(&mut self, count: Value, mut new_target: Value) {
        let parameters = &self.body.blocks[Body::ENTRY].parameters;
        let info = &self.image.program.functions[self.unit.function].info;
        let base = self.frame.base;
        if let (Some(first), Some(&array)) = (info.collects_from, parameters.last()) {
            (self.values[array], new_target) = self.collect_arguments(first, count, new_target);
        }
        self.values[parameters[2]] = Some(new_target);
        let slots = parameters[..2].iter().chain(&parameters[Body::HIDDEN_PARAMETERS..][..info.parameters.len()]);
        for (slot, &parameter) in (0u32..).zip(slots) {
            if self.use_counts[parameter] == 0 {
                continue;
            }
            let mut value = self.b.load(Type::Tagged, at(base, slot * WORD), Region::SHADOW_STACK);
            // A coroutine is always given both its arguments.
            if let Some(index) = slot.checked_sub(FIRST_ARGUMENT).filter(|_| info.kind != FunctionKind::CoroutineBody) {
                let missing = self.b.compare_with(Condition::UnsignedLessOrEqual, count, index.into());
                let undefined = self.b.word(value::UNDEFINED);
                value = self.b.select(missing, undefined, value);
            }
            self.values[parameter] = Some(value);
        }
    }

    /// Gives the array, and `new_target` as it is afterwards. Until the arguments are read the frame is as long as they
    /// are, so `new_target` waits in the slot after them.
    fn collect_arguments(&mut self, first: u32, count: Value, new_target: Value) -> (Option<Value>, Value) {
        let base = self.frame.base;
        let after_arguments = indexed(base, FIRST_ARGUMENT * WORD, count, WORD);
        let top = self.b.emit(Type::Pointer, Op::Offset(indexed(base, (FIRST_ARGUMENT + 1) * WORD, count, WORD)));
        self.check_stack(top);
        self.b.store(after_arguments, Region::SHADOW_STACK, new_target);
        let start = self.b.emit(Type::I64, Op::Offset(at(base, (FIRST_ARGUMENT + first) * WORD)));
        let rest = self.b.binary_with(BinaryOp::Subtract, count, first.into());
        let array = self.call_runtime_at(top, RuntimeCall::CollectArguments, &[start, rest]);
        (Some(array), self.b.load(Type::Tagged, after_arguments, Region::SHADOW_STACK))
    }

    /// Carries on once the stack is known to reach as far as `end`.
    fn check_stack(&mut self, end: Value) {
        let end = self.b.bits_of(end);
        let watermark = self.b.load(Type::I64, at(self.isolate, isolate::STACK_WATERMARK), Region::ANY);
        let (grow, overflow, done) = (self.b.cold_block(), self.b.cold_block(), self.b.block());
        let fits = self.b.compare(Condition::UnsignedLessOrEqual, end, watermark);
        self.b.branch(fits, done, grow);
        self.b.current = grow;
        let grown = self.call_runtime_at(self.frame.base, RuntimeCall::GrowStack, &[end]);
        let grown = self.b.equals(grown, value::TRUE);
        self.b.branch(grown, done, overflow);
        self.b.current = overflow;
        let callee = self.runtime_callee(RuntimeCall::ThrowStackOverflow);
        let status = self.call(callee, &[self.isolate, self.frame.base], Type::I64, CallEffects::Collects);
        self.b.terminate(Terminator::Return(status));
        self.b.current = done;
    }

    /// Adds the stack check and the roots, and fixes the frame's size.
    pub(super) fn finish_frame(&mut self) {
        let given = match self.unit.convention {
            Convention::Resume { slot_count, .. } => slot_count,
            _ => 0,
        };
        if !self.frame.calls_out {
            // An exit makes room for what it stores.
            return self.set_top(given);
        }
        self.node = None;
        self.b.current = self.frame.check;
        let end = self.b.emit(Type::Pointer, Op::Offset(at(self.frame.top, self.frame.outgoing * WORD)));
        let start = std::mem::take(&mut self.b.function.blocks[self.frame.check].terminator);
        self.check_stack(end);
        self.b.terminate(start);

        let policy = roots::Policy {
            first_slot: given,
            compact: self.unit.heat == Heat::Cold,
            long_lived: self.image.program.functions[self.unit.function].info.runs_once,
        };
        let slots = roots::assign(&mut self.b.function, self.frame.base, policy);
        let machine_bytes = self.b.function.values.len() * WORD as usize;
        self.set_top(slots.max(1 + (machine_bytes / isolate::NATIVE_BYTES_PER_SLOT) as u32));
    }

    fn set_top(&mut self, slots: u32) {
        let top = Some(self.frame.top);
        let mut insts = self.b.function.blocks[Function::ENTRY].insts.iter_mut();
        let definition = insts.find(|inst| inst.result == top).expect("the entry block defines the top");
        definition.op = Op::Offset(at(self.frame.base, slots * WORD));
    }
}
