//! What classes themselves supply: static members, `super`, and the parent constructor.
//!
//! Each rests on assumptions that the runtime keeps for the class's constant root, and on a test that the class at hand
//! is the one that the root is bound to, which is the first that its definition made.

use super::{Assumption, Outcomes, Specializer};
use crate::predict::{Name, Object, ObjectId, Slot};
use perry_abi::RuntimeCall as Call;
use perry_abi::program::{AssumptionKind, Subject};
use perry_mir::{FunctionId, FunctionKind, Key, Op, Test, Type, Value};

/// The generic call that is being specialised.
type Operation<'o> = (Call, &'o [Value]);

/// The constructor or the prototype of a class.
#[derive(Clone, Copy)]
struct Anchor {
    object: ObjectId,
    class: FunctionId,
    root: u32,
    subject: Subject,
}

impl Anchor {
    fn assumption(self, key: Option<Key>, kind: AssumptionKind, function: Option<FunctionId>) -> Assumption {
        Assumption { root: self.root, subject: self.subject, key, kind, function }
    }
}

impl Specializer<'_> {
    /// The one object that a value is predicted to be, if it is the constructor of a class or, for `super`, its prototype.
    fn anchor(&self, value: Value, subject: Subject) -> Option<Anchor> {
        let guess = self.guess(value);
        let (&[object], false) = (&guess.objects[..], guess.is_weak()) else { return None };
        let class = match (self.object(object), subject) {
            (&Object::Closure(class, _), Subject::Constructor) | (&Object::Prototype(class), Subject::Super) => class,
            _ => return None,
        };
        let kind = self.world.program.functions[class].info.kind;
        let plan = self.world.layouts.instances.get(&class)?;
        matches!(kind, FunctionKind::BaseClass | FunctionKind::DerivedClass).then_some(Anchor {
            object,
            class,
            root: plan.first_shape,
            subject,
        })
    }

    /// Emits what holds for the class that the constant root is bound to. If its definition may run again, any later
    /// class gets the generic call.
    pub(super) fn where_bound(
        &mut self,
        class: FunctionId,
        is_bound: Value,
        (call, operands): Operation,
        emit: impl FnOnce(&mut Self) -> Outcomes,
    ) -> Outcomes {
        if self.world.heat.is_made_once(class) {
            self.guard_that(is_bound);
            return emit(self);
        }
        let later = self.fork(is_bound);
        let mut outcomes = emit(self);
        self.path = later;
        outcomes.extend(self.leave_generic(call, operands));
        outcomes
    }

    /// The same, where the first operand is to be the anchor.
    fn anchored(&mut self, anchor: Anchor, operation: Operation, emit: impl FnOnce(&mut Self) -> Outcomes) -> Outcomes {
        let expected = self.assume(anchor.assumption(None, AssumptionKind::Anchor, None));
        let is_same = self.emit(Op::Identical, &[operation.1[0], expected]);
        self.where_bound(anchor.class, is_same, operation, emit)
    }

    /// The assumption about a method or a getter that a chain from `holder` on has.
    fn member(&self, anchor: Anchor, holder: ObjectId, key: Key) -> Option<Assumption> {
        let (slot, function) = self.find_member(holder, key, Slot::Getter).ok()??;
        let kind = if let Slot::Getter(_) = slot { AssumptionKind::Getter } else { AssumptionKind::Method };
        Some(anchor.assumption(Some(key), kind, Some(function)))
    }

    pub(super) fn get_static(&mut self, operands: &[Value], key: Key) -> Option<Outcomes> {
        let (anchor, operation) = (self.anchor(operands[0], Subject::Constructor)?, (Call::GetNamed, operands));
        if let Some(member) = self.member(anchor, anchor.object, key) {
            return Some(self.anchored(anchor, operation, |this| this.read_inherited(member, operands[0])));
        }
        self.world.predictions.heap.get(anchor.object, Slot::Defined(key))?;
        Some(self.anchored(anchor, operation, |this| {
            let place = this.place_of_static(anchor, key, AssumptionKind::Index);
            let value = this.emit_typed(Op::LoadElement, &place, Type::ANY);
            this.guesses[value] = this.predicted_result();
            this.only(value)
        }))
    }

    pub(super) fn set_static(&mut self, call: Call, operands: &[Value], key: Key) -> Option<Outcomes> {
        let (anchor, heap) = (self.anchor(operands[0], Subject::Constructor)?, &self.world.predictions.heap);
        let held =
            heap.get(anchor.object, Slot::Defined(key)).and(heap.get(anchor.object, Slot::Value(Name::Key(key))))?;
        let is_callable = |&id| matches!(self.object(id), Object::Closure(..) | Object::Bound(_) | Object::Builtin(_));
        if held.is_weak() || held.objects.iter().any(is_callable) {
            return None;
        }
        Some(self.anchored(anchor, (call, operands), |this| {
            let [vector, index] = this.place_of_static(anchor, key, AssumptionKind::WritableIndex);
            let value = match this.ty(operands[2]).may_be(Type::CALLABLE) {
                true => this.guard_type(operands[2], Type::ANY - Type::CALLABLE),
                false => operands[2],
            };
            this.emit(Op::StoreElement, &[vector, index, value]);
            let undefined = this.undefined();
            this.only(undefined)
        }))
    }

    /// The vector and the index at which a class keeps a field that it was born with.
    fn place_of_static(&mut self, anchor: Anchor, key: Key, kind: AssumptionKind) -> [Value; 2] {
        let [vector, index] =
            [AssumptionKind::Vector, kind].map(|kind| self.assume(anchor.assumption(Some(key), kind, None)));
        [vector, self.refine(index, Test::Int32Tag)]
    }

    pub(super) fn get_super(&mut self, operands: &[Value]) -> Option<Outcomes> {
        let (anchor, key) = (self.anchor(operands[0], Subject::Super)?, self.body.as_constant(operands[1])?.as_key()?);
        let member = self.member(anchor, self.prototype_of(anchor.object).ok()??, key)?;
        Some(self.anchored(anchor, (Call::GetSuper, operands), |this| this.read_inherited(member, operands[2])))
    }

    pub(super) fn parent_of(&mut self, class: Value) -> Option<Value> {
        let anchor = self.anchor(class, Subject::Constructor)?;
        let parent = self.world.predictions.heap.function_of(self.prototype_of(anchor.object).ok()??)?;
        let outcomes = self.anchored(anchor, (Call::ParentOf, &[class]), |this| {
            let parent = this.assume(anchor.assumption(None, AssumptionKind::Parent, Some(parent)));
            this.only(parent)
        });
        Some(self.merge(outcomes))
    }
}
