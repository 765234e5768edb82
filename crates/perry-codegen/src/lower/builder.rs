//! Appends LIR instructions, in the vocabulary of the machine.

use cranelift_entity::SecondaryMap;
use perry_lir::{
    Access, Address, BinaryOp, Block, BlockData, Condition, Conversion, Edge, Function, Inst, Memory, Op, Region,
    Symbol, Terminator, Tier, Type, UnaryOp, Value,
};

pub struct Builder {
    pub function: Function,
    pub current: Block,
    is_side: SecondaryMap<Block, bool>,
}

pub fn at(base: Value, offset: u32) -> Address {
    Address { base, index: None, offset }
}

pub fn indexed(base: Value, offset: u32, index: Value, scale: u32) -> Address {
    Address { base, index: Some((index, scale as u8)), offset }
}

impl Builder {
    pub fn new(symbol: Symbol, source_name: String, tier: Tier) -> Self {
        let blocks = [BlockData::default()].into_iter().collect();
        Self {
            function: Function {
                symbol,
                source_name,
                tier,
                earlier_sites: 0,
                origins: Vec::new(),
                blocks,
                values: Default::default(),
            },
            current: Function::ENTRY,
            is_side: SecondaryMap::new(),
        }
    }

    pub fn ty(&self, value: Value) -> Type {
        self.function.values[value]
    }

    /// A block that is as cold as the current one.
    pub fn block(&mut self) -> Block {
        let cold = self.function.blocks[self.current].cold;
        let block = self.function.blocks.push(BlockData { cold, ..BlockData::default() });
        self.is_side[block] = self.is_side[self.current];
        block
    }

    /// A block that is laid out with the cold ones. Some programs take it often, so its calls root as ordinary ones do.
    pub fn side_block(&mut self) -> Block {
        let block = self.block();
        self.is_side[block] = true;
        block
    }

    pub fn finish(mut self) -> Function {
        self.function.blocks.iter_mut().for_each(|(block, data)| data.cold |= self.is_side[block]);
        self.function
    }

    pub fn cold_block(&mut self) -> Block {
        self.function.blocks.push(BlockData { cold: true, ..BlockData::default() })
    }

    pub fn parameter(&mut self, block: Block, ty: Type) -> Value {
        let value = self.function.values.push(ty);
        self.function.blocks[block].parameters.push(value);
        value
    }

    /// A block where paths meet, each bringing a value.
    pub fn join(&mut self, ty: Type) -> Block {
        let block = self.block();
        self.parameter(block, ty);
        block
    }

    /// Carries on in a block from [`Self::join`], with its value.
    pub fn enter_join(&mut self, block: Block) -> Value {
        self.current = block;
        self.function.blocks[block].parameters[0]
    }

    pub fn terminate(&mut self, terminator: Terminator) {
        self.function.blocks[self.current].terminator = terminator;
    }

    pub fn jump(&mut self, block: Block, arguments: &[Value]) {
        self.terminate(Terminator::Jump(Edge { block, arguments: arguments.into() }));
    }

    pub fn branch(&mut self, condition: Value, then: Block, otherwise: Block) {
        self.terminate(Terminator::Branch { condition, then: then.into(), otherwise: otherwise.into() });
    }

    /// Carries on in a new block if the condition holds.
    pub fn require(&mut self, condition: Value, otherwise: Block) {
        let next = self.block();
        self.branch(condition, next, otherwise);
        self.current = next;
    }

    /// Carries on in a new block unless the condition holds.
    pub fn leave_if(&mut self, condition: Value, target: Block) {
        let next = self.block();
        self.branch(condition, target, next);
        self.current = next;
    }

    pub fn emit(&mut self, ty: Type, op: Op) -> Value {
        let result = self.function.values.push(ty);
        self.function.blocks[self.current].insts.push(Inst { result: Some(result), op });
        result
    }

    pub fn constant(&mut self, ty: Type, bits: u64) -> Value {
        self.emit(ty, Op::Constant(bits))
    }

    pub fn word(&mut self, bits: u64) -> Value {
        self.constant(Type::I64, bits)
    }

    pub fn double(&mut self, value: f64) -> Value {
        self.constant(Type::F64, value.to_bits())
    }

    /// Arithmetic on a tagged value gives plain bits.
    fn bits_type(&self, value: Value) -> Type {
        if self.ty(value) == Type::Tagged { Type::I64 } else { self.ty(value) }
    }

    fn like(&mut self, model: Value, bits: u64) -> Value {
        let ty = self.bits_type(model);
        self.constant(ty, if ty == Type::I32 { bits & u64::from(u32::MAX) } else { bits })
    }

    pub fn unary(&mut self, op: UnaryOp, operand: Value) -> Value {
        self.emit(self.bits_type(operand), Op::Unary(op, operand))
    }

    pub fn binary(&mut self, op: BinaryOp, left: Value, right: Value) -> Value {
        self.emit(self.bits_type(left), Op::Binary(op, left, right))
    }

    pub fn binary_with(&mut self, op: BinaryOp, left: Value, right: u64) -> Value {
        let right = self.like(left, right);
        self.binary(op, left, right)
    }

    pub fn compare(&mut self, condition: Condition, left: Value, right: Value) -> Value {
        self.emit(Type::Bool, Op::Compare(condition, left, right))
    }

    pub fn compare_with(&mut self, condition: Condition, left: Value, right: u64) -> Value {
        let right = self.like(left, right);
        self.compare(condition, left, right)
    }

    pub fn equals(&mut self, left: Value, right: u64) -> Value {
        self.compare_with(Condition::Equal, left, right)
    }

    /// As unsigned numbers.
    pub fn at_least(&mut self, value: Value, bound: u64) -> Value {
        let bound = self.like(value, bound);
        self.compare(Condition::UnsignedLessOrEqual, bound, value)
    }

    /// Whether a value lies in an inclusive range, which may wrap around zero.
    pub fn within(&mut self, value: Value, low: u64, high: u64) -> Value {
        if low == high {
            return self.equals(value, low);
        }
        let shifted = self.binary_with(BinaryOp::Subtract, value, low);
        self.compare_with(Condition::UnsignedLessOrEqual, shifted, high.wrapping_sub(low))
    }

    pub fn has_any(&mut self, value: Value, mask: u64) -> Value {
        let masked = self.binary_with(BinaryOp::And, value, mask);
        self.compare_with(Condition::NotEqual, masked, 0)
    }

    pub fn convert(&mut self, conversion: Conversion, ty: Type, value: Value) -> Value {
        self.emit(ty, Op::Convert(conversion, value))
    }

    pub fn low_half(&mut self, value: Value) -> Value {
        self.convert(Conversion::Truncate, Type::I32, value)
    }

    pub fn sign_extend(&mut self, value: Value) -> Value {
        self.convert(Conversion::SignExtend, Type::I64, value)
    }

    pub fn zero_extend(&mut self, value: Value) -> Value {
        self.convert(Conversion::ZeroExtend, Type::I64, value)
    }

    pub fn int_to_double(&mut self, value: Value) -> Value {
        self.convert(Conversion::IntToDouble, Type::F64, value)
    }

    pub fn bits_of(&mut self, value: Value) -> Value {
        self.convert(Conversion::Bits, Type::I64, value)
    }

    pub fn select(&mut self, condition: Value, then: Value, otherwise: Value) -> Value {
        let ty = if self.ty(otherwise) == Type::Tagged { Type::Tagged } else { self.ty(then) };
        self.emit(ty, Op::Select { condition, then, otherwise })
    }

    pub fn load(&mut self, ty: Type, address: Address, region: Region) -> Value {
        self.load_narrow(ty, Memory::Word, address, region)
    }

    pub fn load_narrow(&mut self, ty: Type, memory: Memory, address: Address, region: Region) -> Value {
        self.emit(ty, Op::Load(address, Access { memory, region }))
    }

    pub fn store(&mut self, address: Address, region: Region, value: Value) {
        self.store_narrow(Memory::Word, address, region, value);
    }

    pub fn store_narrow(&mut self, memory: Memory, address: Address, region: Region, value: Value) {
        let op = Op::Store(address, Access { memory, region }, value);
        self.function.blocks[self.current].insts.push(Inst { result: None, op });
    }
}
