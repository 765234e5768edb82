//! Tests on values, as branches, and the guards and refinements built on them.

use super::Lowerer;
use super::builder::at;
use perry_abi::cell::{Header, Tag, function};
use perry_abi::value::{self, NOT_CELL_MASK};
use perry_abi::{RuntimeCall, isolate};
use perry_lir::{BinaryOp, Block, Condition, Memory, Type as Machine, UnaryOp, Value};
use perry_mir::{self as mir, Node, Op, Place, Representation, StringId, Test, Type};

impl Lowerer<'_> {
    /// Whether an instruction's boolean is most simply computed by branching.
    pub(super) fn branches_directly(&self, inst: mir::Value) -> bool {
        let node = &self.body.nodes[inst];
        match node.op {
            Op::Test(_) => true,
            Op::Not => self.representation(node.operands[0]) != Representation::Bool,
            Op::Runtime(call) => self.expand && super::operators::is_comparison(call),
            _ => false,
        }
    }

    pub(super) fn branch_on_inst(&mut self, inst: mir::Value, yes: Block, no: Block) {
        let node = &self.body.nodes[inst];
        match node.op {
            Op::Test(test) => self.branch_on_test(test, node.operands.first().copied(), yes, no),
            Op::Runtime(call) => self.branch_on_comparison(call, &node.operands, yes, no),
            _ => self.branch_on_truth(node.operands[0], no, yes),
        }
    }

    pub(super) fn boolean_from(&mut self, branch: impl FnOnce(&mut Self, Block, Block)) -> Value {
        let (yes, no, done) = (self.b.block(), self.b.block(), self.b.join(Machine::Bool));
        branch(self, yes, no);
        for (block, bit) in [(yes, 1), (no, 0)] {
            self.b.current = block;
            let truth = self.b.constant(Machine::Bool, bit);
            self.b.jump(done, &[truth]);
        }
        self.b.enter_join(done)
    }

    fn branch_on_test(&mut self, test: Test, operand: Option<mir::Value>, yes: Block, no: Block) {
        let operand = || operand.expect("this test takes a value");
        let condition = match test {
            Test::Type(ty) => return self.branch_on_type(operand(), ty, yes, no),
            Test::Truthy => return self.branch_on_truth(operand(), yes, no),
            Test::Falsy => return self.branch_on_truth(operand(), no, yes),
            Test::Whole => unreachable!("only a guard tests for a whole number"),
            Test::Int32Tag => {
                let boxed = self.tagged(operand());
                self.is_int32(boxed)
            }
            Test::Layout(low, high) => {
                let cell = self.require_cell(operand(), no);
                let layout = self.layout_of(cell);
                self.b.within(layout, low.into(), high.into())
            }
            Test::Shape(low, high) => {
                let cell = self.require_cell(operand(), no);
                let shape = self.shape_of(cell);
                self.b.within(shape, low.into(), high.into())
            }
            Test::Closure(id) => {
                let closure = self.require_type(operand(), Type::CALLABLE, no);
                let region = self.region(Place::Fixed);
                let record = self.b.load(Machine::I64, at(closure, function::RECORD), region);
                let expected = self.address(Machine::I64, self.statics.record(id));
                self.b.compare(Condition::Equal, record, expected)
            }
            Test::Builtin(builtin) => {
                let (boxed, expected) = (self.tagged(operand()), self.builtin_slot(builtin));
                self.b.compare(Condition::Equal, boxed, expected)
            }
            Test::Intact(fuse) => {
                let (address, region) =
                    (at(self.isolate, isolate::FUSES + fuse.index() as u32), self.region(Place::World));
                let blown = self.b.load_narrow(Machine::I32, Memory::U8, address, region);
                self.b.equals(blown, 0)
            }
        };
        self.b.branch(condition, yes, no);
    }

    /// Carries on if the value is a cell.
    pub(super) fn require_cell(&mut self, operand: mir::Value, otherwise: Block) -> Value {
        let boxed = self.tagged(operand);
        self.require_cell_of(boxed, self.body.ty(operand), otherwise);
        boxed
    }

    pub(super) fn require_cell_of(&mut self, boxed: Value, known: Type, otherwise: Block) {
        let fails = match (known.is(Type::CELL | Type::EMPTY), known.may_be(Type::EMPTY)) {
            (true, false) => return,
            (true, true) => self.b.equals(boxed, value::EMPTY),
            (false, false) => self.b.has_any(boxed, NOT_CELL_MASK),
            (false, true) => self.b.within(boxed, value::DOUBLE_OFFSET, value::LAST_CONSTANT),
        };
        self.b.leave_if(fails, otherwise);
    }

    /// Carries on if the value is of the type, and gives it boxed.
    pub(super) fn require_type(&mut self, operand: mir::Value, ty: Type, otherwise: Block) -> Value {
        let (boxed, next) = (self.tagged(operand), self.b.block());
        self.branch_on_boxed_type(boxed, self.body.ty(operand), ty, next, otherwise);
        self.b.current = next;
        boxed
    }

    fn branch_on_type(&mut self, operand: mir::Value, ty: Type, yes: Block, no: Block) {
        let boxed = self.tagged(operand);
        self.branch_on_boxed_type(boxed, self.body.ty(operand), ty, yes, no);
    }

    pub(super) fn branch_on_boxed_type(&mut self, boxed: Value, known: Type, ty: Type, yes: Block, no: Block) {
        let (wanted, unwanted) = (known & ty, known - ty);
        if known.is(ty) || !known.may_be(ty) {
            return self.b.jump(if known.is(ty) { yes } else { no }, &[]);
        }
        // If all cells pass, it is shorter to look for the values that do not.
        let inverted = wanted.may_be(Type::CELL) && !unwanted.may_be(Type::CELL) && !wanted.is(Type::CELL);
        let (sought, yes, no) = if inverted { (unwanted, no, yes) } else { (wanted, yes, no) };
        let mut conditions = Vec::new();
        if sought & Type::NULLISH == Type::NULLISH {
            let merged = self.b.binary_with(BinaryOp::And, boxed, !value::NULLISH_BIT);
            conditions.push(self.b.equals(merged, value::NULL));
        } else if sought.may_be(Type::NULLISH) {
            conditions
                .push(self.b.equals(boxed, if sought.may_be(Type::NULL) { value::NULL } else { value::UNDEFINED }));
        }
        if sought.may_be(Type::EMPTY) {
            conditions.push(self.b.equals(boxed, value::EMPTY));
        }
        if sought.may_be(Type::BOOLEAN) {
            conditions.push(self.b.within(boxed, value::FALSE, value::TRUE));
        }
        if sought.may_be(Type::NUMBER) {
            conditions.push(self.is_number(boxed));
        }
        if let Some(any) = conditions.into_iter().reduce(|a, b| self.b.binary(BinaryOp::Or, a, b)) {
            if !sought.may_be(Type::CELL) {
                return self.b.branch(any, yes, no);
            }
            self.b.leave_if(any, yes);
        }
        self.require_cell_of(boxed, known - (sought - Type::CELL), no);
        if !(known - sought).may_be(Type::CELL - Type::INTERNAL) {
            return self.b.jump(yes, &[]);
        }
        let condition = self.has_tag_in(boxed, sought);
        self.b.branch(condition, yes, no);
    }

    fn has_tag_in(&mut self, cell: Value, ty: Type) -> Value {
        const KINDS: [(Type, u8, u8); 5] = [
            (Type::STRING, Tag::String as u8, Tag::String as u8),
            (Type::SYMBOL, Tag::Symbol as u8, Tag::Symbol as u8),
            (Type::BIGINT, Tag::BigInt as u8, Tag::BigInt as u8),
            (Type::PLAIN_OBJECT, Tag::FIRST_OBJECT as u8, Tag::FIRST_CALLABLE as u8 - 1),
            (Type::CALLABLE, Tag::FIRST_CALLABLE as u8, u8::MAX),
        ];
        let region = self.region(Place::Fixed);
        let tag = self.b.load_narrow(Machine::I32, Memory::U8, at(cell, Header::TAG), region);
        let runs = KINDS.chunk_by(|a, b| ty.may_be(a.0) == ty.may_be(b.0)).filter(|run| ty.may_be(run[0].0));
        let conditions: Vec<_> = runs
            .map(|run| match (run[0].1, run[run.len() - 1].2) {
                (low, u8::MAX) => self.b.at_least(tag, low.into()),
                (low, high) => self.b.within(tag, low.into(), high.into()),
            })
            .collect();
        let any = conditions.into_iter().reduce(|a, b| self.b.binary(BinaryOp::Or, a, b));
        any.unwrap_or_else(|| self.b.constant(Machine::Bool, 0))
    }

    pub(super) fn branch_on_truth(&mut self, operand: mir::Value, yes: Block, no: Block) {
        let (known, held) = (self.body.ty(operand), self.native(operand));
        let condition = match known.representation() {
            Representation::Bool => held,
            Representation::Int => self.b.compare_with(Condition::NotEqual, held, 0),
            Representation::Double => self.is_truthy_double(held),
            _ if known.is(Type::OBJECT | Type::SYMBOL | Type::NULLISH) => {
                return self.branch_on_boxed_type(held, known, Type::NULLISH, no, yes);
            }
            _ if known.is(Type::STRING) => {
                let length = self.string_length(held);
                self.b.compare_with(Condition::NotEqual, length, 0)
            }
            _ => return self.branch_on_boxed_truth(held, yes, no),
        };
        self.b.branch(condition, yes, no);
    }

    fn is_truthy_double(&mut self, double: Value) -> Value {
        let (size, zero) = (self.b.unary(UnaryOp::Abs, double), self.b.double(0.0));
        self.b.compare(Condition::Less, zero, size)
    }

    fn branch_on_boxed_truth(&mut self, boxed: Value, yes: Block, no: Block) {
        let is_true = self.b.equals(boxed, value::TRUE);
        self.b.leave_if(is_true, yes);
        // All the other constants are falsy.
        let is_constant = self.b.compare_with(Condition::UnsignedLessOrEqual, boxed, value::UNDEFINED);
        self.b.leave_if(is_constant, no);
        if self.expand {
            let (number, primitive, other) = (self.b.block(), self.b.side_block(), self.b.cold_block());
            let is_number = self.is_number(boxed);
            self.b.leave_if(is_number, number);
            let is_object = self.has_tag_in(boxed, Type::OBJECT);
            self.b.branch(is_object, yes, primitive);

            self.b.current = number;
            let is_int = self.is_int32(boxed);
            let fraction = if self.unit.heat == mir::Heat::Hot { self.b.side_block() } else { other };
            self.b.require(is_int, fraction);
            if fraction != other {
                self.in_block(fraction, |this| {
                    let double = this.unbox_number(boxed, None);
                    let is_truthy = this.is_truthy_double(double);
                    this.b.branch(is_truthy, yes, no);
                });
            }
            let low = self.b.low_half(boxed);
            let is_zero = self.b.equals(low, 0);
            self.b.branch(is_zero, no, yes);

            self.b.current = primitive;
            let is_string = self.has_tag_in(boxed, Type::STRING);
            self.b.require(is_string, other);
            let length = self.string_length(boxed);
            let is_empty = self.b.equals(length, 0);
            self.b.branch(is_empty, no, yes);
            self.b.current = other;
        }
        let truth = self.call_runtime(RuntimeCall::ToBoolean, &[boxed]);
        let truth = self.b.equals(truth, value::TRUE);
        self.b.branch(truth, yes, no);
    }

    pub(super) fn guard(&mut self, test: Test, node: &Node) -> Option<Value> {
        let (exit, operand) = (self.exit_of(node), node.operands.first().copied());
        if let (Test::Type(ty), Some(operand)) = (test, operand)
            && ty.is(Type::NUMBER)
        {
            return Some(self.guard_number(operand, node.ty, exit));
        }
        if test == Test::Whole {
            // Adding zero turns -0 into 0.
            let (double, zero) = (self.double(node.operands[0]), self.b.double(0.0));
            let double = self.b.binary(BinaryOp::Add, double, zero);
            return Some(self.exact_int(double, node.ty.is(Type::INT32), exit));
        }
        let passed = self.b.block();
        self.branch_on_test(test, operand, passed, exit);
        self.b.current = passed;
        operand.map(|_| self.refine(test, node))
    }

    fn guard_number(&mut self, operand: mir::Value, ty: Type, exit: Block) -> Value {
        let held = self.representation(operand);
        let narrow = ty.is(Type::INT32);
        match (held, ty.representation()) {
            (Representation::Int, Representation::Int) => {
                let int = self.int(operand);
                if narrow {
                    let fits = self.fits_int32(int);
                    self.b.require(fits, exit);
                }
                int
            }
            (Representation::Int | Representation::Double, Representation::Double) => self.double(operand),
            (Representation::Double, Representation::Int) => {
                let double = self.double(operand);
                self.exact_int(double, narrow, exit)
            }
            (_, Representation::Int) => {
                let boxed = self.tagged(operand);
                let (other, done) = (self.b.cold_block(), self.b.join(Machine::I64));
                let is_int = self.is_int32(boxed);
                self.b.require(is_int, other);
                let int = self.unbox_int32(boxed);
                self.b.jump(done, &[int]);
                self.b.current = other;
                // What is no number unboxes as a NaN.
                let double = self.unbox_double(boxed);
                let int = self.exact_int(double, narrow, exit);
                self.b.jump(done, &[int]);
                self.b.enter_join(done)
            }
            (_, Representation::Double) => {
                let boxed = self.tagged(operand);
                self.unbox_number(boxed, Some(exit))
            }
            _ => self.require_type(operand, Type::NUMBER, exit),
        }
    }

    /// The operand, which has passed the test, held as the node's type says.
    pub(super) fn refine(&mut self, test: Test, node: &Node) -> Value {
        let operand = node.operands[0];
        match (self.representation(operand), node.ty.representation()) {
            (held, wanted) if held == wanted => self.native(operand),
            (Representation::Int, Representation::Double) => self.double(operand),
            (_, wanted) => {
                let boxed = self.tagged(operand);
                match wanted {
                    Representation::Bool => self.b.equals(boxed, value::TRUE),
                    Representation::Int if test == Test::Int32Tag => self.unbox_int32(boxed),
                    Representation::Int => {
                        let double = self.unbox_number(boxed, None);
                        self.b.convert(perry_lir::Conversion::DoubleToInt, Machine::I64, double)
                    }
                    Representation::Double => self.unbox_number(boxed, None),
                    _ => boxed,
                }
            }
        }
    }

    pub(super) fn construct_result(&mut self, result: mir::Value, this: mir::Value) -> Value {
        let (other, done) = (self.b.block(), self.b.join(Machine::Tagged));
        let result = self.require_type(result, Type::OBJECT, other);
        self.b.jump(done, &[result]);
        self.b.current = other;
        let this = self.tagged(this);
        self.b.jump(done, &[this]);
        self.b.enter_join(done)
    }

    pub(super) fn check_initialized(&mut self, operand: mir::Value, name: StringId) -> Value {
        let (boxed, fail) = (self.tagged(operand), self.b.cold_block());
        let empty = self.b.equals(boxed, value::EMPTY);
        self.b.leave_if(empty, fail);
        self.in_block(fail, |this| {
            let name = this.address(Machine::I64, this.statics.string(name));
            this.call_to_throw(RuntimeCall::ThrowUninitialized, &[name]);
        });
        boxed
    }
}
