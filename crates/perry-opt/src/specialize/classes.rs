//! What classes themselves supply: static members, `super`, and the parent constructor.
//!
//! Each rests on assumptions that the runtime keeps for the class's constant root, and on a guard that the class at hand
//! is the one that the root is bound to.

use super::{Assumption, Outcomes, Specializer};
use crate::predict::{Name, Object, ObjectId, Slot};
use perry_abi::program::{AssumptionKind, Subject};
use perry_mir::{FunctionId, FunctionKind, Key, Op, Test, Type, Value};

impl Specializer<'_> {
    /// The one object that a value is predicted to be, if it is the constructor or prototype of a class, and that
    /// class's root.
    fn sole_class(&self, value: Value) -> Option<(ObjectId, u32)> {
        let guess = self.guess(value);
        let ([id], false) = (&guess.objects[..], guess.is_weak()) else { return None };
        let (Object::Closure(class, _) | Object::Prototype(class)) = *self.object(*id) else { return None };
        let is_class = matches!(
            self.world.program.functions[class].info.kind,
            FunctionKind::BaseClass | FunctionKind::DerivedClass
        );
        let plan =
            self.world.layouts.instances.get(&class).filter(|_| is_class && self.world.heat.is_made_once(class))?;
        Some((*id, plan.first_shape))
    }

    fn guard_anchor(&mut self, value: Value, root: u32, subject: Subject) {
        let anchor = self.assume(Assumption { root, subject, key: None, kind: AssumptionKind::Anchor, function: None });
        let is_same = self.emit(Op::Identical, &[value, anchor]);
        self.guard_that(is_same);
    }

    /// A method, or the result of a getter, that a chain from `holder` on has.
    fn member(&mut self, holder: ObjectId, assumption: Assumption, receiver: Value, anchor: Value) -> Option<Outcomes> {
        let (slot, function) = self.find_member(holder, assumption.key?, Slot::Getter).ok()??;
        let kind = if let Slot::Getter(_) = slot { AssumptionKind::Getter } else { AssumptionKind::Method };
        self.guard_anchor(anchor, assumption.root, assumption.subject);
        Some(self.read_inherited(Assumption { kind, function: Some(function), ..assumption }, receiver))
    }

    pub(super) fn get_static(&mut self, operands: &[Value], key: Key) -> Option<Outcomes> {
        let (class, root) =
            self.sole_class(operands[0]).filter(|(id, _)| matches!(self.object(*id), Object::Closure(..)))?;
        let assumption = Assumption {
            root,
            subject: Subject::Constructor,
            key: Some(key),
            kind: AssumptionKind::Index,
            function: None,
        };
        if let Some(outcomes) = self.member(class, assumption, operands[0], operands[0]) {
            return Some(outcomes);
        }
        let (vector, index) = self.place_of_static(operands[0], class, assumption)?;
        let value = self.emit_typed(Op::LoadElement, &[vector, index], Type::ANY);
        self.guesses[value] = self.predicted_result();
        Some(self.only(value))
    }

    pub(super) fn set_static(&mut self, operands: &[Value], key: Key) -> Option<Outcomes> {
        let (class, root) =
            self.sole_class(operands[0]).filter(|(id, _)| matches!(self.object(*id), Object::Closure(..)))?;
        let held = self.world.predictions.heap.get(class, Slot::Value(Name::Key(key)))?;
        if held.is_weak()
            || held
                .objects
                .iter()
                .any(|&id| matches!(self.object(id), Object::Closure(..) | Object::Bound(_) | Object::Builtin(_)))
        {
            return None;
        }
        let (subject, kind) = (Subject::Constructor, AssumptionKind::WritableIndex);
        let (vector, index) = self.place_of_static(
            operands[0],
            class,
            Assumption { root, subject, key: Some(key), kind, function: None },
        )?;
        let value = if self.ty(operands[2]).may_be(Type::CALLABLE) {
            self.guard_type(operands[2], Type::ANY - Type::CALLABLE)
        } else {
            operands[2]
        };
        self.emit(Op::StoreElement, &[vector, index, value]);
        let undefined = self.undefined();
        Some(self.only(undefined))
    }

    /// The vector and the index at which a class keeps a field that it was born with.
    fn place_of_static(&mut self, value: Value, class: ObjectId, assumption: Assumption) -> Option<(Value, Value)> {
        let key = assumption.key?;
        self.world.predictions.heap.get(class, Slot::Defined(key))?;
        self.guard_anchor(value, assumption.root, Subject::Constructor);
        let vector = self.assume(Assumption { kind: AssumptionKind::Vector, ..assumption });
        let index = self.assume(assumption);
        Some((vector, self.refine(index, Test::Int32Tag)))
    }

    pub(super) fn get_super(&mut self, operands: &[Value]) -> Option<Outcomes> {
        let (home, root) =
            self.sole_class(operands[0]).filter(|(id, _)| matches!(self.object(*id), Object::Prototype(_)))?;
        let key = Some(self.body.as_constant(operands[1])?.as_key()?);
        let assumption =
            Assumption { root, subject: Subject::Super, key, kind: AssumptionKind::Method, function: None };
        self.member(self.prototype_of(home).ok()??, assumption, operands[2], operands[0])
    }

    pub(super) fn parent_of(&mut self, class: Value) -> Option<Value> {
        let (id, root) = self.sole_class(class).filter(|(id, _)| matches!(self.object(*id), Object::Closure(..)))?;
        let parent: FunctionId = self.world.predictions.heap.function_of(self.prototype_of(id).ok()??)?;
        self.guard_anchor(class, root, Subject::Constructor);
        let kind = AssumptionKind::Parent;
        Some(self.assume(Assumption { root, subject: Subject::Constructor, key: None, kind, function: Some(parent) }))
    }
}
