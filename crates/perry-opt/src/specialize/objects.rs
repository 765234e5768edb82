//! Making objects, and the calls that take a whole one.

use super::{Outcomes, Specializer};
use crate::cells::{self, Cell};
use crate::layouts::Plan;
use crate::predict::{Guess, Name, Object, Slot, kind};
use perry_abi::{Builtin, Fuse, RuntimeCall as Call};
use perry_mir::{Comparison, Constant, FunctionId, FunctionKind, IntOp, Key, Op, StringId, Test, Type, Value};

const MAX_CLONE_ARMS: usize = 3;

impl<'a> Specializer<'a> {
    pub(super) fn new_object(&mut self, keys: &std::sync::Arc<[StringId]>, values: &[Value]) -> Value {
        let mut values = values.to_vec();
        if let Some(plan) = self.world.layouts.literal(keys) {
            for (position, value) in values.iter_mut().enumerate() {
                *value = self.fit(*value, self.world.layouts.field(plan, position).1);
            }
        }
        let made = crate::generic::allocation(self.world, &mut self.body, &Op::NewObject(keys.clone()), &values);
        let (op, operands, ty) = made.expect("a literal allocates");
        self.emit_typed(op, &operands, ty)
    }

    pub(super) fn specialize_object_call(&mut self, call: Call, operands: &[Value]) -> Option<Value> {
        match call {
            Call::GetGlobal | Call::ProbeGlobal => self.global(operands[0]),
            Call::ParentOf => self.parent_of(operands[0]),
            Call::CreateThis => self.create_this(operands),
            Call::ToObject | Call::ToReceiver => {
                let guess = self.guess(operands[0]);
                let is_object = !guess.has(!kind::NULLISH) && !guess.objects.is_empty();
                // A sloppy function that is called plainly gets the global object, and that is no surprise.
                (is_object && (call == Call::ToObject || guess.kinds == 0))
                    .then(|| self.guard_type(operands[0], Type::OBJECT))
            }
            _ => None,
        }
    }

    fn global(&mut self, name: Value) -> Option<Value> {
        let Constant::String(name) = self.body.as_constant(name)? else { return None };
        let builtin = Builtin::Global.member(&self.world.program.strings.text(name))?;
        let heap = &self.world.predictions.heap;
        let global = heap.find(&Object::Builtin("globalThis".into()));
        let is_replaced =
            global.and_then(|global| heap.get(global, Slot::Value(Name::Key(Key::String(name))))).is_some();
        (!is_replaced).then(|| self.original(builtin))
    }

    /// The one function that a value is, or is predicted to be.
    fn sole_function(&self, value: Value) -> Option<FunctionId> {
        self.known_closure(value).or_else(|| self.sole_function_in(&self.guess(value)))
    }

    pub(super) fn sole_function_in(&self, guess: &Guess) -> Option<FunctionId> {
        let mut functions = guess.objects.iter().map(|&object| self.world.predictions.heap.function_of(object));
        functions.next()?.filter(|&first| !guess.is_weak() && functions.all(|other| other == Some(first)))
    }

    fn create_this(&mut self, operands: &[Value]) -> Option<Value> {
        let (callee, new_target) = (operands[0], operands[1]);
        if let Some(Constant::Builtin(
            Builtin::Map | Builtin::Set | Builtin::Array | Builtin::Promise | Builtin::Error,
        )) = self.body.as_constant(callee)
        {
            return Some(self.undefined());
        }
        let constructor = self.sole_function(callee)?;
        match self.world.program.functions[constructor].info.kind {
            FunctionKind::Constructor | FunctionKind::BaseClass => {}
            FunctionKind::DerivedClass => {
                self.guard(callee, Test::Closure(constructor));
                return Some(self.undefined());
            }
            _ => return None,
        }
        let class = self.sole_function(new_target)?;
        let instance = self.world.predictions.heap.find(&Object::Instance(class))?;
        let (layout, shape) = self.world.layouts.instances.get(&class)?.after(0);
        self.guard(callee, Test::Closure(constructor));
        let new_target = self.guard(new_target, Test::Closure(class));
        let (current, expected) = (self.load(new_target, cells::INSTANCE_SHAPE), self.int(shape.into()));
        let is_bound = self.compare(Comparison::Equal, current, expected);
        let outcomes = self.where_bound(class, is_bound, (Call::CreateThis, operands), |this| {
            let cell = Cell::object(&mut this.body, layout, shape, []);
            let made = this.allocate(cell);
            this.with_guess(made, Guess::object(instance));
            this.only(made)
        });
        Some(self.merge(outcomes))
    }

    /// The plan of the one kind of literal that a value is predicted to be.
    fn sole_literal(&self, value: Value) -> Option<&'a Plan> {
        let guess = self.guess(value);
        let plan_of = |&id| {
            self.plan_of(id).filter(|plan| matches!(self.object(id), Object::Literal(..)) && self.keeps_shape(id, plan))
        };
        let first = plan_of(guess.objects.first()?).filter(|_| guess.kinds == 0)?;
        guess.objects.iter().all(|id| plan_of(id).is_some_and(|plan| std::ptr::eq(plan, first))).then_some(first)
    }

    /// For `Array.from({ length })`.
    pub(super) fn length_of_literal(&mut self, object: Value) -> Option<Value> {
        let (plan, key) = (self.sole_literal(object)?, Key::String(self.world.program.strings.find("length")?));
        let (test, field) = self.world.layouts.field(plan, plan.position(key)?);
        let stored = |&id| self.world.predictions.property(id, Name::Key(key));
        self.guess(object).objects.iter().map(stored).all(|guess| guess.is_only(kind::INT | kind::VAGUE)).then(|| {
            let object = self.guard(object, test);
            let (length, zero) = (self.load(object, field), self.int(0));
            let length = self.guard_type(length, Type::INT32);
            let length = self.int_op(IntOp::Max, &[length, zero]);
            self.with_guess(length, Guess::count())
        })
    }

    /// The library's indices are never negative, and so never name a literal's property.
    pub(super) fn element_of_literal(&mut self, operands: &[Value]) -> Option<Outcomes> {
        let plan =
            self.sole_literal(operands[0]).filter(|_| self.is_in_library() && self.numeric(operands[1]).is_some())?;
        self.guard_type(operands[1], Type::INT32);
        let object = self.guard(operands[0], plan.shape_test());
        self.guard_no_elements(object);
        self.guard_fuse(Fuse::NoInheritedElements);
        let undefined = self.undefined();
        Some(self.only(undefined))
    }

    /// `Object.assign` from a literal to an object that has all of its keys. Every guard comes before the first store.
    pub(super) fn assign_fields(&mut self, target: Value, source: Value) -> Option<Value> {
        let (from, guess, layouts) = (self.sole_literal(source)?, self.guess(target), &self.world.layouts);
        let to = self.plan_of(*guess.objects.first()?).filter(|_| !guess.has(!kind::NULLISH))?;
        let is_alike = |&id| self.plan_of(id).is_some_and(|plan| std::ptr::eq(plan, to));
        let positions: Vec<_> = from.keys.iter().map(|&key| to.position(key)).collect::<Option<_>>()?;
        // An instance may still be under construction, and have none of its keys.
        if !matches!(self.object(guess.objects[0]), Object::Literal(..)) || !guess.objects.iter().all(is_alike) {
            return None;
        }
        let source = self.guard(source, from.shape_test());
        self.guard_no_elements(source);
        let target = self.guard(target, layouts.field(to, *positions.iter().max()?).0);
        let stores = positions.iter().enumerate().map(|(index, &position)| {
            let (value, field) = (self.load(source, layouts.field(from, index).1), layouts.field(to, position).1);
            (field, self.fit(value, field))
        });
        for (field, value) in stores.collect::<Vec<_>>() {
            self.emit(Op::Store(field), &[target, value]);
        }
        Some(target)
    }

    /// Indexed properties are no part of a shape.
    fn guard_no_elements(&mut self, object: Value) {
        let extension = self.emit(Op::Load(cells::EXTENSION), &[object]);
        self.guard_type(extension, Type::UNKNOWN - Type::CELL);
    }

    /// `{ ...source }` of a literal is a copy with the same shape.
    pub(super) fn clone_object(&mut self, source: Value) -> Option<Outcomes> {
        let (guess, layouts) = (self.guess(source), &self.world.layouts);
        let mut needs_fallback = guess.kinds != 0;
        let mut arms = Vec::<(&Plan, Guess)>::new();
        for &id in &guess.objects {
            let plan = self.plan_of(id).filter(|_| matches!(self.object(id), Object::Literal(..)));
            needs_fallback |= !plan.is_some_and(|plan| self.keeps_shape(id, plan));
            match arms.iter_mut().find(|arm| plan.is_some_and(|plan| std::ptr::eq(plan, arm.0))) {
                Some(arm) => _ = arm.1.join(&Guess::object(id)),
                None => arms.extend(plan.map(|plan| (plan, Guess::object(id)))),
            }
        }
        if !(1..=MAX_CLONE_ARMS).contains(&arms.len()) {
            return None;
        }
        let mut outcomes = Outcomes::new();
        for (index, (plan, copies)) in arms.iter().enumerate() {
            let (source, otherwise) = self.arm(source, plan.shape_test(), index + 1 == arms.len() && !needs_fallback);
            self.guard_no_elements(source);
            let fields = (0..plan.keys.len()).map(|position| layouts.field(plan, position).1);
            let slots: Vec<_> = fields.map(|field| (field.storage, self.load(source, field))).collect();
            let cell = Cell::object(&mut self.body, plan.complete().0, plan.complete().1, slots);
            let copy = self.allocate(cell);
            outcomes.push((self.path, self.with_guess(copy, copies.clone())));
            match otherwise {
                Some(path) => self.path = path,
                None => return Some(outcomes),
            }
        }
        outcomes.extend(self.leave_generic(Call::CloneObject, &[source]));
        Some(outcomes)
    }
}
