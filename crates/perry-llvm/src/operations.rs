//! LIR's instructions in LLVM's IR.

use crate::translate::Translator;
use anyhow::{Context, Result};
use inkwell::intrinsics::Intrinsic;
use inkwell::types::BasicTypeEnum;
use inkwell::values::{BasicMetadataValueEnum, BasicValue, BasicValueEnum, InstructionValue, PointerValue};
use inkwell::{FloatPredicate, IntPredicate};
use perry_lir::{
    Access, Address, BinaryOp, BlockData, Condition, Conversion, Inst, Memory, Op, Region, Type, UnaryOp, Value,
};
use target_lexicon::Architecture;

const SLOT: Access = Access { memory: Memory::Word, region: Region::SHADOW_STACK };

impl<'c> Translator<'_, '_, 'c> {
    pub fn inst(&mut self, inst: &Inst, block: &BlockData) -> Result<Option<BasicValueEnum<'c>>> {
        let ty = self.declarations.machine_type(inst.result.map_or(Type::I64, |value| self.function.values[value]));
        let int64 = self.declarations.context.i64_type();
        Ok(Some(match inst.op {
            Op::Constant(bits) => match ty {
                BasicTypeEnum::IntType(ty) => ty.const_int(bits & u64::MAX >> (64 - ty.get_bit_width()), false).into(),
                _ => self.reinterpret(int64.const_int(bits, false).into(), ty)?,
            },
            Op::Address(symbol, offset) => {
                let base = self.declarations.address(symbol);
                self.reinterpret(self.advance(base, 1, int64.const_int(offset.into(), false))?.into(), ty)?
            }
            Op::Unary(op, value) => self.unary(op, self.get(value)?)?,
            Op::Binary(op, left, right) if ty.is_float_type() => self.double_binary(op, left, right)?,
            Op::Binary(op, left, right) => self.integer_binary(op, left, right)?,
            Op::Compare(condition, left, right) => self.compare(condition, left, right)?,
            Op::Overflows(op, left, right) => self.with_overflow(op, left, right, 1)?,
            Op::Convert(conversion, value) => self.convert(conversion, self.get(value)?, ty)?,
            Op::Select { condition, then, otherwise } => {
                self.builder.build_select(self.int(condition)?, self.get(then)?, self.get(otherwise)?, "")?
            }
            Op::Offset(address) => self.reinterpret(self.address(address)?.into(), ty)?,
            Op::Load(address, access) => self.load(address, access, ty)?,
            Op::Reload { frame, offset } => self.load(Address { base: frame, index: None, offset }, SLOT, ty)?,
            Op::Store(address, access, value) => return self.store(address, access, value).map(|_| None),
            Op::Spill { frame, offset, value } => {
                // Otherwise LLVM merges neighbouring spills, and keeps the pointers in vector registers to that end.
                self.store(Address { base: frame, index: None, offset }, SLOT, value)?.set_volatile(true)?;
                return Ok(None);
            }
            Op::Call { ref callee, ref arguments, effects, site } => {
                self.call(callee, arguments, effects, site, block)?
            }
        }))
    }

    fn intrinsic(
        &self,
        name: &str,
        overloads: &[BasicTypeEnum<'c>],
        arguments: &[BasicMetadataValueEnum<'c>],
    ) -> Result<BasicValueEnum<'c>> {
        let function =
            Intrinsic::find(name).and_then(|found| found.get_declaration(self.declarations.module, overloads));
        let function = function.with_context(|| format!("LLVM lacks {name}"))?;
        Ok(self.builder.build_call(function, arguments, "")?.try_as_basic_value().unwrap_basic())
    }

    fn reinterpret(&self, value: BasicValueEnum<'c>, ty: BasicTypeEnum<'c>) -> Result<BasicValueEnum<'c>> {
        if value.get_type() == ty {
            return Ok(value);
        }
        let int64 = self.declarations.context.i64_type();
        let bits = match value {
            BasicValueEnum::PointerValue(pointer) => self.builder.build_ptr_to_int(pointer, int64, "")?,
            _ => self.builder.build_bit_cast(value, int64, "")?.into_int_value(),
        };
        Ok(match ty {
            BasicTypeEnum::PointerType(pointer) => self.builder.build_int_to_ptr(bits, pointer, "")?.into(),
            _ => self.builder.build_bit_cast(bits, ty, "")?,
        })
    }

    fn unary(&self, op: UnaryOp, value: BasicValueEnum<'c>) -> Result<BasicValueEnum<'c>> {
        let (builder, context, ty) = (&self.builder, self.declarations.context, value.get_type());
        let name = match op {
            UnaryOp::Not => return Ok(builder.build_not(value.into_int_value(), "")?.into()),
            UnaryOp::Negate => return Ok(builder.build_float_neg(value.into_float_value(), "")?.into()),
            UnaryOp::LeadingZeros => {
                return self.intrinsic("llvm.ctlz", &[ty], &[value.into(), context.bool_type().const_zero().into()]);
            }
            UnaryOp::RoundToSingle => {
                let single = builder.build_float_trunc(value.into_float_value(), context.f32_type(), "")?;
                return Ok(builder.build_float_ext(single, context.f64_type(), "")?.into());
            }
            UnaryOp::SwapBytes => "llvm.bswap",
            UnaryOp::Abs => "llvm.fabs",
            UnaryOp::Sqrt => "llvm.sqrt",
            UnaryOp::Floor => "llvm.floor",
            UnaryOp::Ceil => "llvm.ceil",
            UnaryOp::Trunc => "llvm.trunc",
            UnaryOp::Nearest => "llvm.roundeven",
        };
        self.intrinsic(name, &[ty], &[value.into()])
    }

    fn double_binary(&self, op: BinaryOp, left: Value, right: Value) -> Result<BasicValueEnum<'c>> {
        let (left, right) = (self.get(left)?.into_float_value(), self.get(right)?.into_float_value());
        let result = match op {
            BinaryOp::Add => self.builder.build_float_add(left, right, ""),
            BinaryOp::Subtract => self.builder.build_float_sub(left, right, ""),
            BinaryOp::Multiply => self.builder.build_float_mul(left, right, ""),
            _ => self.builder.build_float_div(left, right, ""),
        };
        Ok(result?.into())
    }

    /// The wrapped result (field 0) or the overflow flag (field 1) of a signed operation.
    fn with_overflow(&self, op: BinaryOp, left: Value, right: Value, field: u32) -> Result<BasicValueEnum<'c>> {
        let name = match op {
            BinaryOp::Add => "llvm.sadd.with.overflow",
            BinaryOp::Subtract => "llvm.ssub.with.overflow",
            _ => "llvm.smul.with.overflow",
        };
        let (left, right) = (self.get(left)?, self.get(right)?);
        let pair = self.intrinsic(name, &[left.get_type()], &[left.into(), right.into()])?;
        Ok(self.builder.build_extract_value(pair.into_struct_value(), field, "")?)
    }

    fn integer_binary(&self, op: BinaryOp, left: Value, right: Value) -> Result<BasicValueEnum<'c>> {
        // Spelling a tested operation as its test is spelt makes the two one instruction.
        let wrapping = match op {
            BinaryOp::AddExact => BinaryOp::Add,
            BinaryOp::SubtractExact => BinaryOp::Subtract,
            BinaryOp::MultiplyExact => BinaryOp::Multiply,
            other => other,
        };
        if self.is_checked(wrapping, left, right) {
            return self.with_overflow(wrapping, left, right, 0);
        }
        let (builder, left, right) = (&self.builder, self.int(left)?, self.int(right)?);
        let ty = left.get_type();
        let count = || builder.build_and(right, ty.const_int(u64::from(ty.get_bit_width() - 1), false), "");
        let result = match op {
            BinaryOp::Add => builder.build_int_add(left, right, ""),
            BinaryOp::Subtract => builder.build_int_sub(left, right, ""),
            BinaryOp::Multiply => builder.build_int_mul(left, right, ""),
            BinaryOp::Divide => builder.build_int_signed_div(left, right, ""),
            BinaryOp::AddExact => builder.build_int_nsw_add(left, right, ""),
            BinaryOp::SubtractExact => builder.build_int_nsw_sub(left, right, ""),
            BinaryOp::MultiplyExact => builder.build_int_nsw_mul(left, right, ""),
            BinaryOp::Remainder => builder.build_int_signed_rem(left, right, ""),
            BinaryOp::UnsignedDivide => builder.build_int_unsigned_div(left, right, ""),
            BinaryOp::UnsignedRemainder => builder.build_int_unsigned_rem(left, right, ""),
            BinaryOp::And => builder.build_and(left, right, ""),
            BinaryOp::Or => builder.build_or(left, right, ""),
            BinaryOp::Xor => builder.build_xor(left, right, ""),
            BinaryOp::ShiftLeft => builder.build_left_shift(left, count()?, ""),
            BinaryOp::ShiftRight => builder.build_right_shift(left, count()?, true, ""),
            BinaryOp::ShiftRightUnsigned => builder.build_right_shift(left, count()?, false, ""),
        };
        Ok(result?.into())
    }

    fn compare(&self, condition: Condition, left: Value, right: Value) -> Result<BasicValueEnum<'c>> {
        let (of_integers, of_doubles) = match condition {
            Condition::Equal => (IntPredicate::EQ, FloatPredicate::OEQ),
            Condition::NotEqual => (IntPredicate::NE, FloatPredicate::UNE),
            Condition::Less => (IntPredicate::SLT, FloatPredicate::OLT),
            Condition::LessOrEqual => (IntPredicate::SLE, FloatPredicate::OLE),
            Condition::UnsignedLess => (IntPredicate::ULT, FloatPredicate::OLT),
            Condition::UnsignedLessOrEqual => (IntPredicate::ULE, FloatPredicate::OLE),
        };
        let result = if self.function.values[left] == Type::F64 {
            let (left, right) = (self.get(left)?.into_float_value(), self.get(right)?.into_float_value());
            self.builder.build_float_compare(of_doubles, left, right, "")
        } else {
            self.builder.build_int_compare(of_integers, self.int(left)?, self.int(right)?, "")
        };
        Ok(result?.into())
    }

    fn convert(&self, how: Conversion, value: BasicValueEnum<'c>, ty: BasicTypeEnum<'c>) -> Result<BasicValueEnum<'c>> {
        let (builder, context) = (&self.builder, self.declarations.context);
        Ok(match how {
            Conversion::ZeroExtend | Conversion::SignExtend | Conversion::Truncate => {
                let signed = how == Conversion::SignExtend;
                builder.build_int_cast_sign_flag(value.into_int_value(), ty.into_int_type(), signed, "")?.into()
            }
            Conversion::SingleBits if ty.is_float_type() => {
                let single = builder.build_bit_cast(value, context.f32_type(), "")?.into_float_value();
                builder.build_float_ext(single, context.f64_type(), "")?.into()
            }
            Conversion::SingleBits => {
                let single = builder.build_float_trunc(value.into_float_value(), context.f32_type(), "")?;
                builder.build_bit_cast(single, ty, "")?
            }
            Conversion::IntToDouble => {
                builder.build_signed_int_to_float(value.into_int_value(), context.f64_type(), "")?.into()
            }
            // Saturating takes several instructions there, and plain `fptosi` is poison out of range.
            Conversion::DoubleToInt if self.declarations.architecture == Architecture::X86_64 => {
                let (empty, lane) = (context.f64_type().vec_type(2).get_poison(), context.i32_type().const_zero());
                let vector = builder.build_insert_element(empty, value, lane, "")?;
                self.intrinsic("llvm.x86.sse2.cvttsd2si64", &[], &[vector.into()])?
            }
            Conversion::DoubleToInt => self.intrinsic("llvm.fptosi.sat", &[ty, value.get_type()], &[value.into()])?,
            Conversion::Bits => self.reinterpret(value, ty)?,
        })
    }

    fn advance(
        &self,
        base: PointerValue<'c>,
        scale: u8,
        index: inkwell::values::IntValue<'c>,
    ) -> Result<PointerValue<'c>> {
        let step = self.declarations.context.i8_type().array_type(scale.into());
        // SAFETY: one index suits any sized type, so LLVM reads no field that the type lacks.
        Ok(unsafe { self.builder.build_in_bounds_gep(step, base, &[index], "") }?)
    }

    fn address(&self, address: Address) -> Result<PointerValue<'c>> {
        let pointer = self.declarations.machine_type(Type::Pointer);
        let mut at = self.reinterpret(self.get(address.base)?, pointer)?.into_pointer_value();
        if address.offset != 0 {
            at = self.advance(at, 1, self.declarations.context.i64_type().const_int(address.offset.into(), false))?;
        }
        match address.index {
            Some((index, scale)) => self.advance(at, scale, self.int(index)?),
            None => Ok(at),
        }
    }

    fn stored_type(&self, memory: Memory, ty: BasicTypeEnum<'c>) -> BasicTypeEnum<'c> {
        let context = self.declarations.context;
        match memory {
            Memory::I8 | Memory::U8 => context.i8_type().into(),
            Memory::I16 | Memory::U16 => context.i16_type().into(),
            Memory::I32 | Memory::U32 => context.i32_type().into(),
            Memory::F32 => context.f32_type().into(),
            Memory::Word => ty,
        }
    }

    /// Converts between a value's type and that of its memory.
    fn resize(&self, value: BasicValueEnum<'c>, memory: Memory, ty: BasicTypeEnum<'c>) -> Result<BasicValueEnum<'c>> {
        match memory {
            Memory::Word => Ok(value),
            Memory::F32 => {
                Ok(self.builder.build_float_cast(value.into_float_value(), ty.into_float_type(), "")?.into())
            }
            Memory::I8 | Memory::I16 | Memory::I32 => self.convert(Conversion::SignExtend, value, ty),
            Memory::U8 | Memory::U16 | Memory::U32 => self.convert(Conversion::ZeroExtend, value, ty),
        }
    }

    fn place_in_region(&mut self, instruction: InstructionValue<'c>, region: Region) -> Result<()> {
        if region != Region::ANY {
            instruction
                .set_metadata(self.declarations.region(region), self.declarations.context.get_kind_id("tbaa"))?;
        }
        Ok(())
    }

    fn load(&mut self, address: Address, access: Access, ty: BasicTypeEnum<'c>) -> Result<BasicValueEnum<'c>> {
        let value = self.builder.build_load(self.stored_type(access.memory, ty), self.address(address)?, "")?;
        let instruction = value.as_instruction_value().context("a load is an instruction")?;
        instruction.set_volatile(access.region == Region::VOLATILE)?;
        self.place_in_region(instruction, access.region)?;
        allow_misalignment(instruction, address)?;
        self.resize(value, access.memory, ty)
    }

    fn store(&mut self, address: Address, access: Access, value: Value) -> Result<InstructionValue<'c>> {
        let value = self.get(value)?;
        let value = self.resize(value, access.memory, self.stored_type(access.memory, value.get_type()))?;
        let store = self.builder.build_store(self.address(address)?, value)?;
        self.place_in_region(store, access.region)?;
        allow_misalignment(store, address)?;
        Ok(store)
    }
}

fn allow_misalignment(access: InstructionValue, address: Address) -> Result<()> {
    if let Some((_, 1)) = address.index {
        access.set_alignment(1)?;
    }
    Ok(())
}
