//! Allocation, loads, stores and the write barrier.

use super::Lowerer;
use super::builder::{at, indexed};
use cranelift_entity::EntityRef;
use perry_abi::cell::{ElementType, Header, MAX_INLINE_ALLOCATION, WORD, function, gc_bits, vector};
use perry_abi::{RuntimeCall, isolate};
use perry_lir::{Address, BinaryOp, Condition, Conversion, Memory, Op, Region, Type, UnaryOp, Value};
use perry_mir::{self as mir, Allocation, Node, Place, Representation, Storage, VariableId};

const NURSERY: Region = Region(3);
/// The write barrier clears the bit that asks for it.
const GC_BITS: Region = Region::VOLATILE;
const FIRST_PLACE: u32 = 4;

fn held_for(storage: Storage) -> Representation {
    match storage {
        Storage::Tagged => Representation::Tagged,
        Storage::Int32 | Storage::Integer => Representation::Int,
        Storage::Double => Representation::Double,
        Storage::Address => Representation::Raw,
    }
}

fn size_of_cell(allocation: &Allocation) -> u32 {
    (1 + allocation.words.len() as u32) * WORD
}

impl Lowerer<'_> {
    pub(super) fn region(&mut self, place: Place) -> Region {
        let next = Region(FIRST_PLACE + self.regions.len() as u32);
        *self.regions.entry(place).or_insert(next)
    }

    pub(super) fn layout_of(&mut self, cell: Value) -> Value {
        let region = self.region(Place::Header);
        self.b.load_narrow(Type::I32, Memory::U16, at(cell, Header::LAYOUT), region)
    }

    pub(super) fn shape_of(&mut self, cell: Value) -> Value {
        let region = self.region(Place::Header);
        self.b.load_narrow(Type::I32, Memory::U32, at(cell, Header::SHAPE), region)
    }

    pub(super) fn set_shape(&mut self, object: Value, layout: Value, shape: Value) {
        let region = self.region(Place::Header);
        self.b.store_narrow(Memory::U16, at(object, Header::LAYOUT), region, layout);
        self.b.store_narrow(Memory::U32, at(object, Header::SHAPE), region, shape);
    }

    fn word_for(&mut self, value: mir::Value, storage: Storage) -> Value {
        let held = self.held_as(value, held_for(storage));
        if storage == Storage::Int32 { self.box_int32(held) } else { held }
    }

    /// Lowers the allocations that `insts` starts with, under one limit check, and says how many they were.
    pub(super) fn allocate_run(&mut self, insts: &[mir::Value]) -> usize {
        let body = self.body;
        let mut bytes = 0;
        let mut run = Vec::new();
        for &inst in insts {
            match &body.nodes[inst].op {
                mir::Op::Allocate(cell) if run.is_empty() || bytes + size_of_cell(cell) <= MAX_INLINE_ALLOCATION => {
                    run.push((inst, cell, bytes));
                    bytes += size_of_cell(cell);
                }
                _ => break,
            }
        }
        // Fetching a built-in may collect, which must not happen once the cells are reserved.
        let operands = run.iter().flat_map(|(inst, ..)| body.nodes[*inst].operands.iter().copied());
        let builtins = operands.filter(|&operand| matches!(body.as_constant(operand), Some(mir::Constant::Builtin(_))));
        let fetched: Vec<_> = builtins.map(|operand| (operand, self.tagged(operand))).collect();

        let start = self.reserve(bytes);
        for &(inst, allocation, offset) in &run {
            let header = self.b.word(allocation.header.to_bits());
            self.b.store(at(start, offset), Region::ANY, header);
            for ((&operand, &storage), word) in body.nodes[inst].operands.iter().zip(&allocation.words).zip(1..) {
                let value = match fetched.iter().find(|(builtin, _)| *builtin == operand) {
                    Some(&(_, value)) => value,
                    None => self.word_for(operand, storage),
                };
                self.b.store(at(start, offset + word * WORD), Region::ANY, value);
            }
            let distance = self.b.word(offset.into());
            self.values[inst] = Some(self.b.emit(Type::Tagged, Op::Binary(BinaryOp::Add, start, distance)));
        }
        run.len()
    }

    fn reserve(&mut self, bytes: u32) -> Value {
        if !self.expand {
            let bytes = self.b.word(bytes.into());
            return self.call_runtime(RuntimeCall::Allocate, &[bytes]);
        }
        let (full, done) = (self.b.cold_block(), self.b.join(Type::Tagged));
        let top = self.b.load(Type::Tagged, at(self.isolate, isolate::NURSERY_TOP), NURSERY);
        let limit = self.b.load(Type::I64, at(self.isolate, isolate::NURSERY_LIMIT), NURSERY);
        let end = self.b.binary_with(BinaryOp::Add, top, bytes.into());
        let fits = self.b.compare(Condition::UnsignedLessOrEqual, end, limit);
        self.b.require(fits, full);
        self.b.store(at(self.isolate, isolate::NURSERY_TOP), NURSERY, end);
        self.b.jump(done, &[top]);
        self.b.current = full;
        let bytes = self.b.word(bytes.into());
        let cell = self.call_runtime(RuntimeCall::Allocate, &[bytes]);
        self.b.jump(done, &[cell]);
        self.b.enter_join(done)
    }

    /// Whether the collector has to hear of a store of this value.
    fn may_be_heap_cell(&self, value: mir::Value) -> bool {
        self.body.ty(value).may_be(mir::Type::CELL)
            && self.body.as_constant(value).is_none_or(|constant| matches!(constant, mir::Constant::Builtin(_)))
    }

    /// Stores `boxed`, which is `value`, into the cell that is the address's base.
    pub(super) fn store_with_barrier(&mut self, address: Address, region: Region, value: mir::Value, boxed: Value) {
        self.b.store(address, region, boxed);
        if !self.may_be_heap_cell(value) {
            return;
        }
        let (watched, done) = (self.b.cold_block(), self.b.block());
        let bits = self.b.load_narrow(Type::I32, Memory::U8, at(address.base, Header::GC), GC_BITS);
        let needs_barrier = self.b.has_any(bits, gc_bits::NEEDS_BARRIER.into());
        self.b.branch(needs_barrier, watched, done);
        self.b.current = watched;
        self.require_cell_of(boxed, self.body.ty(value), done);
        let slot = self.b.emit(Type::I64, Op::Offset(address));
        self.call_runtime(RuntimeCall::WriteBarrier, &[address.base, slot]);
        self.b.jump(done, &[]);
        self.b.current = done;
    }

    fn variable(&self, variable: VariableId) -> Address {
        at(self.isolate, isolate::VARIABLES + variable.index() as u32 * WORD)
    }

    pub(super) fn access_memory(&mut self, node: &Node) -> Option<Value> {
        let operands = &node.operands[..];
        let region = match node.op.writes() {
            // It completes a new cell, whose other words were stored likewise.
            Some(Place::Fixed) => Region::ANY,
            written => self.region(written.or(node.op.reads()).unwrap_or(Place::Fixed)),
        };
        if let mir::Op::LoadVariable(variable) = node.op {
            return Some(self.b.load(Type::Tagged, self.variable(variable), region));
        }
        // The stored value is boxed first, as that may collect.
        let boxed = match node.op {
            mir::Op::StoreVariable(_) | mir::Op::StoreSlot(..) | mir::Op::StoreElement => {
                Some(self.tagged(operands[operands.len() - 1]))
            }
            mir::Op::Store(field) => Some(self.word_for(operands[1], field.storage)),
            _ => None,
        };
        if let (&mir::Op::StoreVariable(variable), Some(boxed)) = (&node.op, boxed) {
            self.b.store(self.variable(variable), region, boxed);
            if self.may_be_heap_cell(operands[0]) {
                let card = at(self.isolate, isolate::CARDS + variable.index() as u32 / isolate::VARIABLES_PER_CARD);
                let dirty = self.b.constant(Type::I32, 1);
                self.b.store_narrow(Memory::U8, card, GC_BITS, dirty);
            }
            return None;
        }
        let held = Some(self.representation(operands[0])).filter(|&held| held == Representation::Raw);
        let base = self.held_as(operands[0], held.unwrap_or(Representation::Tagged));
        let address = match node.op {
            mir::Op::ClosureEnvironment => at(base, function::ENVIRONMENT),
            mir::Op::LoadSlot(_, slot) | mir::Op::StoreSlot(_, slot) => at(base, vector::SLOTS + slot * WORD),
            mir::Op::Load(field) | mir::Op::Store(field) => at(base, field.offset),
            mir::Op::LoadElement | mir::Op::StoreElement => indexed(base, vector::SLOTS, self.int(operands[1]), WORD),
            mir::Op::LoadTyped(element) | mir::Op::StoreTyped(element) => {
                indexed(base, 0, self.int(operands[1]), element.bytes())
            }
            mir::Op::LoadBytes(element, is_swapped) => {
                let address = indexed(base, 0, self.int(operands[1]), 1);
                return Some(self.load_bytes(element, is_swapped, address, region));
            }
            mir::Op::StoreBytes(element, is_swapped) => {
                let (address, number) =
                    (indexed(base, 0, self.int(operands[1]), 1), self.typed_element(element, operands[2]));
                self.store_bytes(element, is_swapped, address, region, number);
                return None;
            }
            mir::Op::ShapeWord => {
                let shape = self.shape_of(base);
                return Some(self.b.zero_extend(shape));
            }
            mir::Op::SetShape(layout, shape) => {
                let (layout, shape) =
                    (self.b.constant(Type::I32, layout.into()), self.b.constant(Type::I32, shape.into()));
                self.set_shape(base, layout, shape);
                return None;
            }
            ref other => unreachable!("{other:?} should not reach code generation"),
        };
        if let Some(boxed) = boxed {
            self.store_with_barrier(address, region, operands[operands.len() - 1], boxed);
            return None;
        }
        Some(match node.op {
            mir::Op::StoreTyped(element) => {
                let number = self.typed_element(element, operands[2]);
                self.b.store_narrow(memory_of(element), address, region, number);
                return None;
            }
            mir::Op::LoadTyped(element) => {
                self.b.load_narrow(super::machine_type(node.ty), memory_of(element), address, region)
            }
            mir::Op::Load(field) if field.storage == Storage::Int32 => {
                let boxed = self.b.load(Type::I64, address, region);
                self.unbox_int32(boxed)
            }
            _ => self.b.load(super::machine_type(node.ty), address, region),
        })
    }

    fn load_bytes(&mut self, element: ElementType, is_swapped: bool, address: Address, region: Region) -> Value {
        let is_float = element >= ElementType::Float32;
        if !is_swapped || element.bytes() == 1 {
            return self.b.load_narrow(
                if is_float { Type::F64 } else { Type::I64 },
                memory_of(element),
                address,
                region,
            );
        }
        let raw = self.b.load_narrow(Type::I64, unsigned_memory(element), address, region);
        let swapped = self.b.unary(UnaryOp::SwapBytes, raw);
        let is_signed = matches!(element, ElementType::Int16 | ElementType::Int32);
        let shift = if is_signed { BinaryOp::ShiftRight } else { BinaryOp::ShiftRightUnsigned };
        let bits = self.b.binary_with(shift, swapped, (64 - 8 * element.bytes()).into());
        match element {
            ElementType::Float64 => self.b.convert(Conversion::Bits, Type::F64, bits),
            ElementType::Float32 => {
                let bits = self.b.low_half(bits);
                self.b.convert(Conversion::SingleBits, Type::F64, bits)
            }
            _ => bits,
        }
    }

    fn store_bytes(&mut self, element: ElementType, is_swapped: bool, address: Address, region: Region, number: Value) {
        if !is_swapped || element.bytes() == 1 {
            return self.b.store_narrow(memory_of(element), address, region, number);
        }
        let bits = match element {
            ElementType::Float64 => self.b.bits_of(number),
            ElementType::Float32 => {
                let single = self.b.convert(Conversion::SingleBits, Type::I32, number);
                self.b.zero_extend(single)
            }
            _ => number,
        };
        let raised = self.b.binary_with(BinaryOp::ShiftLeft, bits, (64 - 8 * element.bytes()).into());
        let swapped = self.b.unary(UnaryOp::SwapBytes, raised);
        self.b.store_narrow(unsigned_memory(element), address, region, swapped);
    }

    fn typed_element(&mut self, element: ElementType, number: mir::Value) -> Value {
        match element {
            ElementType::Float32 | ElementType::Float64 => self.double(number),
            ElementType::Uint8Clamped => {
                let (double, zero, most) = (self.double(number), self.b.double(0.0), self.b.double(255.0));
                let positive = self.b.compare(Condition::Less, zero, double);
                let double = self.b.select(positive, double, zero);
                let small = self.b.compare(Condition::Less, double, most);
                let double = self.b.select(small, double, most);
                let rounded = self.b.unary(UnaryOp::Nearest, double);
                self.b.convert(Conversion::DoubleToInt, Type::I64, rounded)
            }
            _ => self.int(number),
        }
    }
}

fn unsigned_memory(element: ElementType) -> Memory {
    match element.bytes() {
        2 => Memory::U16,
        4 => Memory::U32,
        _ => Memory::Word,
    }
}

fn memory_of(element: ElementType) -> Memory {
    match element {
        ElementType::Int8 => Memory::I8,
        ElementType::Uint8 | ElementType::Uint8Clamped => Memory::U8,
        ElementType::Int16 => Memory::I16,
        ElementType::Uint16 => Memory::U16,
        ElementType::Int32 => Memory::I32,
        ElementType::Uint32 => Memory::U32,
        ElementType::Float32 => Memory::F32,
        ElementType::Float64 => Memory::Word,
        _ => unreachable!("the runtime handles {element:?} elements"),
    }
}
