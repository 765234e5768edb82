//! What classes themselves supply: static members, `super`, and the parent constructor.
//!
//! Each rests on assumptions that the runtime keeps for the class's constant root, and on a guard that the class at hand
//! is the one that the root is bound to.

use super::{Assumption, Outcomes, Specializer};
use crate::predict::{Name, Object, ObjectId, Slot};
use perry_abi::RuntimeCall as Call;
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
            kind: AssumptionKind::Data,
            function: None,
        };
        if let Some(outcomes) = self.member(class, assumption, operands[0], operands[0]) {
            return Some(outcomes);
        }
        self.world
            .predictions
            .heap
            .get(class, Slot::Value(Name::Key(key)))
            .filter(|_| matches!(key, Key::String(_)))?;
        // The runtime gives up on a field that keeps changing, so this one needs a slow path.
        self.guard_anchor(operands[0], root, Subject::Constructor);
        let field = self.assumed(assumption);
        let (value, otherwise) = self.arm(field, Test::Type(Type::ANY), false);
        self.guesses[value] = self.predicted_result();
        let mut outcomes = self.only(value);
        self.enter_cold(otherwise?);
        outcomes.extend(self.leave_generic(Call::GetNamed, operands));
        Some(outcomes)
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
