//! Moving values between representations.

use super::Lowerer;
use super::builder::at;
use crate::statics::Location;
use perry_abi::cell::WORD;
use perry_abi::value::{self, DOUBLE_OFFSET, INT_TAG};
use perry_abi::{Builtin, RuntimeCall, isolate};
use perry_lir::{BinaryOp, Block, Condition, Conversion, Op, Region, Type, Value};
use perry_mir::{self as mir, Constant, Key, Representation};

/// A constant as a boxed value, if that does not depend on the isolate.
pub enum Boxed {
    Bits(u64),
    Address(Location),
    Builtin(Builtin),
}

impl Lowerer<'_> {
    pub(super) fn representation(&self, value: mir::Value) -> Representation {
        self.body.ty(value).representation()
    }

    pub(super) fn tagged(&mut self, value: mir::Value) -> Value {
        self.held_as(value, Representation::Tagged)
    }

    pub(super) fn int(&mut self, value: mir::Value) -> Value {
        self.held_as(value, Representation::Int)
    }

    pub(super) fn double(&mut self, value: mir::Value) -> Value {
        self.held_as(value, Representation::Double)
    }

    pub(super) fn native(&mut self, value: mir::Value) -> Value {
        self.held_as(value, self.representation(value))
    }

    pub(super) fn held_as(&mut self, value: mir::Value, wanted: Representation) -> Value {
        use Representation::{Bool, Double, Int, Tagged};
        if let Some(constant) = self.body.as_constant(value) {
            return self.constant(constant, wanted);
        }
        let lowered = self.values[value].unwrap_or_else(|| panic!("{value} has no value"));
        match (self.representation(value), wanted) {
            (held, _) if held == wanted => lowered,
            (Int, Double) => self.b.int_to_double(lowered),
            (Int, Tagged) if self.body.ty(value).is(mir::Type::INT32) => self.box_int32(lowered),
            (Int, Tagged) => self.box_int(lowered),
            (Double, Tagged) => self.box_double(lowered),
            (Bool, Tagged) => {
                let bit = self.b.zero_extend(lowered);
                self.b.binary_with(BinaryOp::Or, bit, value::FALSE)
            }
            (held, _) => panic!("{value} is {held:?}, which does not widen to {wanted:?}"),
        }
    }

    pub(super) fn boxed_constant(&self, constant: Constant) -> Boxed {
        match constant {
            Constant::Undefined => Boxed::Bits(value::UNDEFINED),
            Constant::Null => Boxed::Bits(value::NULL),
            Constant::Empty => Boxed::Bits(value::EMPTY),
            Constant::Bool(truth) => Boxed::Bits(value::FALSE | u64::from(truth)),
            Constant::Int(int) => Boxed::Bits(value::box_number(int as f64)),
            Constant::Double(bits) => Boxed::Bits(value::box_double(f64::from_bits(bits))),
            Constant::String(id) => Boxed::Address(self.statics.string(id)),
            Constant::Private(id) => Boxed::Address(self.statics.key(Key::Private(id))),
            Constant::Record(function) => Boxed::Address(self.statics.record(function)),
            Constant::Builtin(builtin) => Boxed::Builtin(builtin),
        }
    }

    fn constant(&mut self, constant: Constant, wanted: Representation) -> Value {
        match (constant, wanted) {
            (Constant::Bool(truth), Representation::Bool) => self.b.constant(Type::Bool, truth.into()),
            (Constant::Int(int), Representation::Int) => self.b.word(int as u64),
            (_, Representation::Double) => self.b.double(constant.as_number().expect("only numbers widen to doubles")),
            _ => match self.boxed_constant(constant) {
                Boxed::Bits(bits) => self.b.word(bits),
                Boxed::Address(location) if wanted == Representation::Raw => self.address(Type::Pointer, location),
                Boxed::Address(location) => self.address(Type::I64, location),
                Boxed::Builtin(builtin) => self.load_builtin(builtin),
            },
        }
    }

    pub(super) fn address(&mut self, ty: Type, (symbol, offset): Location) -> Value {
        self.b.emit(ty, Op::Address(symbol, offset))
    }

    /// `EMPTY` if it has not been created.
    pub(super) fn builtin_slot(&mut self, builtin: Builtin) -> Value {
        self.b.load(Type::Tagged, at(self.isolate, isolate::BUILTINS + builtin as u32 * WORD), Region::ANY)
    }

    fn load_builtin(&mut self, builtin: Builtin) -> Value {
        let (create, done) = (self.b.cold_block(), self.b.join(Type::Tagged));
        let value = self.builtin_slot(builtin);
        let missing = self.b.equals(value, value::EMPTY);
        self.b.leave_if(missing, create);
        self.b.jump(done, &[value]);
        self.b.current = create;
        let id = self.b.word(builtin as u64);
        let value = self.call_runtime(RuntimeCall::LoadBuiltin, &[id]);
        self.b.jump(done, &[value]);
        self.b.enter_join(done)
    }

    /// From an `I32`, or an `I64` that is known to fit.
    pub(super) fn box_int32(&mut self, int: Value) -> Value {
        let low = if self.b.ty(int) == Type::I32 { int } else { self.b.low_half(int) };
        let low = self.b.zero_extend(low);
        self.b.binary_with(BinaryOp::Or, low, INT_TAG)
    }

    pub(super) fn box_int(&mut self, int: Value) -> Value {
        let (wide, done) = (self.b.cold_block(), self.b.join(Type::I64));
        let fits = self.fits_int32(int);
        self.b.require(fits, wide);
        let boxed = self.box_int32(int);
        self.b.jump(done, &[boxed]);
        self.b.current = wide;
        let double = self.b.int_to_double(int);
        let boxed = self.box_pure_double(double);
        self.b.jump(done, &[boxed]);
        self.b.enter_join(done)
    }

    pub(super) fn fits_int32(&mut self, int: Value) -> Value {
        let narrowed = self.unbox_int32(int);
        self.b.compare(Condition::Equal, narrowed, int)
    }

    pub(super) fn box_double(&mut self, double: Value) -> Value {
        let boxed = self.box_pure_double(double);
        if !self.statics.has_impure_nans {
            return boxed;
        }
        let is_nan = self.b.compare(Condition::NotEqual, double, double);
        let canonical = self.b.word(value::box_double(f64::NAN));
        self.b.select(is_nan, canonical, boxed)
    }

    /// For a double that was computed from boxed ones: arithmetic makes no NaN with a payload.
    pub(super) fn box_pure_double(&mut self, double: Value) -> Value {
        let bits = self.b.bits_of(double);
        self.b.binary_with(BinaryOp::Add, bits, DOUBLE_OFFSET)
    }

    pub(super) fn is_int32(&mut self, boxed: Value) -> Value {
        self.b.at_least(boxed, INT_TAG)
    }

    pub(super) fn is_number(&mut self, boxed: Value) -> Value {
        self.b.has_any(boxed, INT_TAG)
    }

    pub(super) fn unbox_int32(&mut self, boxed: Value) -> Value {
        let low = self.b.low_half(boxed);
        self.b.sign_extend(low)
    }

    pub(super) fn unbox_double(&mut self, boxed: Value) -> Value {
        let bits = self.b.binary_with(BinaryOp::Subtract, boxed, DOUBLE_OFFSET);
        self.b.convert(Conversion::Bits, Type::F64, bits)
    }

    /// Any number as a double. Without `otherwise`, it is known to be one.
    pub(super) fn unbox_number(&mut self, boxed: Value, otherwise: Option<Block>) -> Value {
        let (other, done) = (self.b.side_block(), self.b.join(Type::F64));
        // Unboxing takes everything that is no double out of this range, so one comparison does.
        let bits = self.b.binary_with(BinaryOp::Subtract, boxed, DOUBLE_OFFSET);
        let is_double = self.b.compare_with(Condition::UnsignedLess, bits, INT_TAG - DOUBLE_OFFSET);
        self.b.require(is_double, other);
        let double = self.b.convert(Conversion::Bits, Type::F64, bits);
        self.b.jump(done, &[double]);
        self.b.current = other;
        if let Some(otherwise) = otherwise {
            let is_int = self.is_int32(boxed);
            self.b.require(is_int, otherwise);
        }
        let low = self.b.low_half(boxed);
        let double = self.b.int_to_double(low);
        self.b.jump(done, &[double]);
        self.b.enter_join(done)
    }

    /// A double as an `Int`, or as an int32 if `narrow`.
    pub(super) fn exact_int(&mut self, double: Value, narrow: bool, otherwise: Block) -> Value {
        let mut int = self.b.convert(Conversion::DoubleToInt, Type::I64, double);
        if narrow {
            int = self.unbox_int32(int);
        } else {
            let exact = self.b.within(int, -value::MAX_EXACT_INTEGER as u64, value::MAX_EXACT_INTEGER as u64);
            self.b.require(exact, otherwise);
        }
        // Comparing bits also turns away -0.
        let back = self.b.int_to_double(int);
        let (back, original) = (self.b.bits_of(back), self.b.bits_of(double));
        let same = self.b.compare(Condition::Equal, back, original);
        self.b.require(same, otherwise);
        int
    }
}
