//! The methods of `DataView`, as loads and stores.

use super::Specializer;
use crate::cells;
use crate::passes::fold;
use crate::predict::{Guess, Object};
use perry_abi::Builtin as B;
use perry_abi::cell::{ElementType as E, shape};
use perry_mir::{IntChecks, IntOp, Op, Test, Type, Value};

const METHODS: [(B, B, E); 8] = [
    (B::ViewGetInt8, B::ViewSetInt8, E::Int8),
    (B::ViewGetUint8, B::ViewSetUint8, E::Uint8),
    (B::ViewGetInt16, B::ViewSetInt16, E::Int16),
    (B::ViewGetUint16, B::ViewSetUint16, E::Uint16),
    (B::ViewGetInt32, B::ViewSetInt32, E::Int32),
    (B::ViewGetUint32, B::ViewSetUint32, E::Uint32),
    (B::ViewGetFloat32, B::ViewSetFloat32, E::Float32),
    (B::ViewGetFloat64, B::ViewSetFloat64, E::Float64),
];

impl Specializer<'_> {
    pub(super) fn view_method(&mut self, builtin: B, this: Value, arguments: &[Value]) -> Option<Value> {
        let &(getter, _, element) = METHODS.iter().find(|method| builtin == method.0 || builtin == method.1)?;
        let (needed, order) = arguments.split_at_checked(if builtin == getter { 1 } else { 2 })?;
        let is_view = |&id| *self.object(id) == Object::Foreign("DataView");
        let is_number = |value: &Value| {
            self.numeric(*value).is_some() || self.guess(*value).is_weak() || self.is_some_number(*value)
        };
        if !self.guess(this).objects.iter().all(is_view) || !needed.iter().all(is_number) {
            return None;
        }
        let view = self.guard(this, Test::Shape(shape::DATA_VIEW, shape::DATA_VIEW));
        let offset = self.as_int(needed[0]);
        let stored =
            needed.get(1).map(|&value| if element < E::Float32 { self.as_bits(value) } else { self.as_double(value) });
        let (length, rest, zero) =
            (self.load(view, cells::TYPED_LENGTH), self.int(i64::from(element.bytes()) - 1), self.int(0));
        let limit = self.emit(Op::Int(IntOp::Subtract, IntChecks::default()), &[length, rest]);
        let limit = self.emit(Op::Int(IntOp::Max, IntChecks::default()), &[limit, zero]);
        let offset = self.emit_exiting(Op::GuardBounds, &[offset, limit], Type::INT);
        let data = self.load(view, cells::TYPED_DATA);
        let access = |this: &mut Self, is_little_endian: bool| match stored {
            Some(stored) => {
                this.emit(Op::StoreBytes(element, !is_little_endian), &[data, offset, stored]);
                this.undefined()
            }
            None => {
                let number = this.emit(Op::LoadBytes(element, !is_little_endian), &[data, offset]);
                this.with_guess(number, Guess::element_of(element))
            }
        };
        let Some(&order) = order.first() else { return Some(access(self, false)) };
        if let Some(truth) = fold::truth(&self.body, Some(self.world.program), order) {
            return Some(access(self, truth));
        }
        let big = self.fork(order);
        let little = access(self, true);
        let mut outcomes = self.only(little);
        self.path = big;
        let big = access(self, false);
        outcomes.push((self.path, big));
        Some(self.merge(outcomes))
    }
}
