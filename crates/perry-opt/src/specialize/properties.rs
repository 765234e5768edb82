//! Named properties: a switch over the layouts and shapes that the receiver is predicted to have.
//!
//! Where those cover all that is expected, the last arm is a guard. Otherwise an inline cache takes the rest.

use super::{Assumption, Outcomes, Path, Specializer};
use crate::cells;
use crate::generic::type_for;
use crate::layouts::Plan;
use crate::predict::{Guess, Name, Object, ObjectId, Slot, builtin_at, is_object_method, kind};
use perry_abi::cell::{layout, shape};
use perry_abi::program::{AssumptionKind, Subject};
use perry_abi::{Builtin, Fuse, RuntimeCall as Call};
use perry_mir::{Constant, Field, FunctionId, Key, Op, Test, Type, Value};

const MAX_ARMS: usize = 8;
const MAX_CHAIN: usize = 12;

/// What an access does for the receivers that pass one test.
#[derive(Clone, Copy, PartialEq)]
enum Access {
    Field(Field),
    /// A field of a built-in object, read for a getter that the fuse protects.
    Internal(Field, Option<Fuse>),
    StringLength,
    Builtin(Builtin),
    Inherited(Assumption),
    /// A literal lacks it, and so does `Object.prototype`.
    Absent,
    /// Gives the object this field, layout and shape.
    Add(Field, u16, u32, Option<Assumption>),
}

enum Resolution {
    Arm(Test, Access),
    /// The object never has the property, which in a union is a sign that it never gets here.
    Lacks(Option<Test>),
    Unknown,
}

struct Arm {
    test: Test,
    access: Access,
    receivers: Guess,
}

#[derive(Default)]
struct Switch {
    arms: Vec<Arm>,
    needs_fallback: bool,
    /// Some predicted receiver has no arm, or may well fail its test.
    expects_fallback: bool,
}

impl Switch {
    fn add(&mut self, test: Test, access: Access, receiver: Guess) {
        match self.arms.iter_mut().find(|arm| (arm.test, arm.access) == (test, access)) {
            Some(arm) => _ = arm.receivers.join(&receiver),
            None => self.arms.push(Arm { test, access, receivers: receiver }),
        }
    }

    /// With too many arms, those for the most sites stay, unless they would be a small part of the whole.
    fn if_worthwhile(mut self) -> Option<Self> {
        if self.arms.len() > MAX_ARMS {
            self.arms.sort_by_key(|arm| std::cmp::Reverse(arm.receivers.objects.len()));
            self.arms.retain(|arm| arm.receivers.objects.len() > 2);
            self.arms.truncate(MAX_ARMS / 2);
            (self.needs_fallback, self.expects_fallback) = (true, true);
        }
        Some(self).filter(|switch| !switch.arms.is_empty())
    }
}

impl<'a> Specializer<'a> {
    pub(super) fn object(&self, id: ObjectId) -> &'a Object {
        self.world.predictions.heap.object(id)
    }

    /// Unlike a built-in path, which may name a primitive.
    pub(super) fn is_real_object(&self, id: ObjectId) -> bool {
        !matches!(self.object(id), Object::Builtin(_) | Object::Name(..))
    }

    /// The plan of an object that is expected to keep its layout.
    pub(super) fn plan_of(&self, id: ObjectId) -> Option<&'a Plan> {
        let world = self.world;
        world.layouts.of_object(world.program, self.object(id)).filter(|_| !world.predictions.heap.traits[id].irregular)
    }

    /// Whether an object is expected to keep one of its constant shapes.
    pub(super) fn keeps_shape(&self, id: ObjectId, plan: &Plan) -> bool {
        let is_planned = |slot: &Slot| match slot {
            Slot::Value(Name::Key(key)) => plan.keys.contains(key),
            other => *other == Slot::Prototype,
        };
        self.is_bound(id) && self.world.predictions.heap.traits[id].slots.iter().all(is_planned)
    }

    /// Whether an object is expected to start with a constant shape.
    fn is_bound(&self, id: ObjectId) -> bool {
        !matches!(*self.object(id), Object::Instance(class) if !self.world.heat.is_made_once(class))
    }

    /// Whether a built-in object is expected to have no properties of its own.
    pub(super) fn is_pristine(&self, id: ObjectId) -> bool {
        let traits = &self.world.predictions.heap.traits[id];
        !traits.irregular
            && !traits.is_match
            && !traits.slots.iter().any(|slot| matches!(slot, Slot::Value(_) | Slot::AnyKey | Slot::Prototype))
    }

    /// An object's predicted prototype, if the program gave it one. `Err` if that is unclear.
    pub(super) fn prototype_of(&self, object: ObjectId) -> Result<Option<ObjectId>, ()> {
        match self.world.predictions.heap.get(object, Slot::Prototype).map(|guess| (guess.kinds, &guess.objects[..])) {
            None => Ok(None),
            Some((0, &[only])) if self.is_real_object(only) => Ok(Some(only)),
            // A function is born with one `prototype`, and the program has assigned another.
            Some((0, &[born, assigned] | &[assigned, born])) if matches!(self.object(born), Object::Prototype(_)) => {
                Ok(Some(assigned))
            }
            _ => Err(()),
        }
    }

    /// The method or accessor that a chain has for a key. `Err` if it may have anything else.
    pub(super) fn find_member(
        &self,
        mut holder: ObjectId,
        key: Key,
        accessor: fn(Name) -> Slot,
    ) -> Result<Option<(Slot, FunctionId)>, ()> {
        let heap = &self.world.predictions.heap;
        for _ in 0..MAX_CHAIN {
            for slot in [accessor(Name::Key(key)), Slot::Value(Name::Key(key))] {
                if let Some(found) = heap.get(holder, slot) {
                    let mut functions = found.objects.iter().map(|&object| heap.function_of(object));
                    let first = functions
                        .next()
                        .flatten()
                        .filter(|&first| found.kinds == 0 && functions.all(|f| f == Some(first)));
                    return first.map(|function| Some((slot, function))).ok_or(());
                }
            }
            let Some(next) = self.prototype_of(holder)? else { return Ok(None) };
            holder = next;
        }
        Err(())
    }

    fn resolve_planned(&self, id: ObjectId, plan: &Plan, key: Key, is_store: bool) -> Resolution {
        if let Some(position) = plan.position(key) {
            let (test, field) = self.world.layouts.field(plan, position);
            return Resolution::Arm(test, Access::Field(field));
        }
        let heap = &self.world.predictions.heap;
        let is_own = heap.get(id, Slot::Value(Name::Key(key))).or(heap.get(id, Slot::AnyKey)).is_some();
        if is_own || matches!(key, Key::String(name) if is_object_method(&self.world.program.strings.text(name))) {
            return Resolution::Unknown;
        }
        let assumption = |kind, function| {
            Access::Inherited(Assumption {
                root: plan.first_shape,
                subject: Subject::Instances,
                key: Some(key),
                kind,
                function,
            })
        };
        match self.find_member(id, key, if is_store { Slot::Setter } else { Slot::Getter }) {
            Ok(Some((Slot::Value(_), _))) if is_store => Resolution::Unknown,
            Ok(Some((slot, function))) => {
                let kind = match slot {
                    Slot::Getter(_) => AssumptionKind::Getter,
                    Slot::Setter(_) => AssumptionKind::Setter,
                    _ => AssumptionKind::Method,
                };
                Resolution::Arm(plan.inheritance_test(), assumption(kind, Some(function)))
            }
            Ok(None) => {
                let is_provable = matches!((self.object(id), key), (Object::Literal(..), Key::String(_))) && !is_store;
                Resolution::Lacks(is_provable.then(|| plan.shape_test()))
            }
            Err(()) => Resolution::Unknown,
        }
    }

    /// Often only a few of a constructor's instances lose their layout, or none does and the prediction is loose.
    fn field_if_regular(&self, id: ObjectId, key: Key) -> Option<(Test, Field)> {
        let is_instance = matches!(self.object(id), Object::Instance(_));
        let plan = self.world.layouts.of_object(self.world.program, self.object(id)).filter(|_| is_instance)?;
        Some(self.world.layouts.field(plan, plan.position(key)?))
    }

    fn resolve_builtin(&self, id: ObjectId, name: &str) -> Resolution {
        let exactly = |word: u32| Test::Shape(word, word);
        let method = |word: u32, prototype: Builtin| match prototype.member(name).filter(|_| self.is_pristine(id)) {
            Some(size @ (Builtin::MapSize | Builtin::SetSize)) => {
                Resolution::Arm(exactly(word), Access::Internal(cells::COLLECTION_SIZE, Some(Fuse::Builtin(size))))
            }
            Some(builtin) => Resolution::Arm(exactly(word), Access::Builtin(builtin)),
            None => Resolution::Unknown,
        };
        match *self.object(id) {
            Object::Array(..) if name == "length" && !self.world.predictions.heap.traits[id].irregular => {
                Resolution::Arm(
                    Test::Layout(layout::DENSE_ARRAY, layout::DENSE_ARRAY),
                    Access::Internal(cells::ARRAY_LENGTH, None),
                )
            }
            Object::Typed(element) if name == "length" => Resolution::Arm(
                exactly(shape::typed_array(element)),
                Access::Internal(cells::TYPED_LENGTH, Some(Fuse::TypedArrays)),
            ),
            Object::Array(..) => method(shape::ARRAY, Builtin::ArrayPrototype),
            Object::Map(_) => method(shape::MAP, Builtin::MapPrototype),
            Object::Set(_) => method(shape::SET, Builtin::SetPrototype),
            Object::Foreign("DataView") => method(shape::DATA_VIEW, Builtin::ViewPrototype),
            Object::Closure(function, _)
                if self.world.predictions.heap.find(&Object::Prototype(function)).is_none() =>
            {
                method(
                    cells::closure_shape(self.world.program.functions[function].info.kind),
                    Builtin::FunctionPrototype,
                )
            }
            _ => Resolution::Unknown,
        }
    }

    /// Whether a number or the like, where an object is also predicted, is more likely a flaw in the prediction.
    fn is_surely_for_objects(&self, name: &str) -> bool {
        name.is_empty() || self.usage().relied_on && !name.starts_with("to") && !is_object_method(name)
    }

    fn plan_switch(&self, receiver: Value, key: Key, is_store: bool) -> Switch {
        let (guess, name) = (self.guess(receiver), self.world.program.key_text(key));
        let name = if matches!(key, Key::String(_)) && !is_store { &*name } else { "" };
        let mut switch = Switch {
            needs_fallback: guess.is_weak()
                || guess.has(!(kind::NULLISH | kind::STRING)) && !self.is_surely_for_objects(name),
            expects_fallback: guess.is_weak(),
            ..Switch::default()
        };
        let mut lacking = Vec::new();
        for &id in &guess.objects {
            let plan = self.plan_of(id);
            match plan
                .map_or_else(|| self.resolve_builtin(id, name), |plan| self.resolve_planned(id, plan, key, is_store))
            {
                Resolution::Arm(test, access) => {
                    let by_shape = matches!(access, Access::Inherited(_));
                    if by_shape && !plan.is_some_and(|plan| self.keeps_shape(id, plan)) {
                        switch.needs_fallback = true;
                        switch.expects_fallback |= !self.is_bound(id);
                    }
                    switch.add(test, access, Guess::object(id));
                }
                Resolution::Lacks(test) => {
                    lacking.push((id, test.filter(|_| plan.is_some_and(|plan| self.keeps_shape(id, plan)))))
                }
                Resolution::Unknown => {
                    (switch.needs_fallback, switch.expects_fallback) = (true, true);
                    if let Some((test, field)) = self.field_if_regular(id, key) {
                        switch.add(test, Access::Field(field), Guess::object(id));
                    }
                }
            }
        }
        if guess.has(kind::STRING) {
            let access = if name == "length" {
                Some(Access::StringLength)
            } else {
                Builtin::StringPrototype.member(name).map(Access::Builtin)
            };
            switch.needs_fallback |= access.is_none();
            access.into_iter().for_each(|access| switch.add(Test::Type(Type::STRING), access, Guess::of(kind::STRING)));
        }
        if !self.usage().expects_a_value() {
            let has_room = self.usage().tested && switch.arms.len() + lacking.len() <= MAX_ARMS / 2;
            for (id, test) in lacking {
                match test.filter(|_| has_room) {
                    Some(test) => switch.add(test, Access::Absent, Guess::object(id)),
                    None => (switch.needs_fallback, switch.expects_fallback) = (true, true),
                }
            }
        }
        switch
    }

    /// Emits the arms, and then the generic call for whatever they do not cover.
    fn emit_switch(
        &mut self,
        switch: Switch,
        (call, operands): (Call, &[Value]),
        mut emit_arm: impl FnMut(&mut Self, &Arm, Value) -> Outcomes,
    ) -> Outcomes {
        let mut outcomes = Outcomes::new();
        for (index, arm) in switch.arms.iter().enumerate() {
            let is_last = index + 1 == switch.arms.len() && !switch.needs_fallback;
            let (receiver, otherwise) = self.arm(operands[0], arm.test, is_last);
            if switch.arms.len() > 1 {
                self.guesses[receiver] = arm.receivers.clone();
            }
            outcomes.extend(emit_arm(self, arm, receiver));
            match otherwise {
                Some(path) => self.path = path,
                None => return outcomes,
            }
        }
        self.body.blocks[self.path.block].cold |= !switch.expects_fallback;
        outcomes.extend(self.leave_generic(call, operands));
        outcomes
    }

    pub(super) fn get_named(&mut self, operands: &[Value]) -> Option<Outcomes> {
        let key = self.body.as_constant(operands[1])?.as_key()?;
        if let Some(value) = self.get_from_table(key).or_else(|| self.get_from_builtin(operands[0], key)) {
            return Some(self.only(value));
        }
        if let Some(outcomes) = self.get_static(operands, key) {
            return Some(outcomes);
        }
        let switch = self.plan_switch(operands[0], key, false).if_worthwhile()?;
        let method = |arm: &Arm| match arm.access {
            Access::Inherited(Assumption { kind: AssumptionKind::Method, function, .. }) => {
                Some((function?, arm.receivers.clone()))
            }
            _ => None,
        };
        let methods: Option<Vec<_>> = switch.arms.iter().map(method).collect();
        let (sole, arms) = (self.sole_function_in(&self.predicted_result()), switch.arms.len());
        let mut outcomes =
            self.emit_switch(switch, (Call::GetNamed, operands), |this, arm, receiver| this.read(arm, key, receiver));
        // Where the cache is sure to find the same method, the call need not be compiled twice.
        if let Some(function) = sole.filter(|_| methods.is_some() && outcomes.len() > arms)
            && let Some(exit) = self.exit_after(outcomes[arms].1)
        {
            self.path = Path { checkpoint: Some(exit), ..outcomes[arms].0 };
            outcomes[arms].1 = self.guard(outcomes[arms].1, Test::Closure(function));
            outcomes[arms].0 = Path { checkpoint: None, ..self.path };
            return Some(outcomes);
        }
        Some(match methods.filter(|_| outcomes.len() > 1) {
            Some(methods) => self.remember_dispatch(outcomes, methods),
            None => outcomes,
        })
    }

    /// `key in object`.
    pub(super) fn has_named(&mut self, operands: &[Value]) -> Option<Outcomes> {
        let key = self.body.as_constant(operands[1])?.as_key()?;
        let switch = self.plan_switch(operands[0], key, false).if_worthwhile()?;
        switch.arms.iter().all(|arm| matches!(arm.access, Access::Field(_) | Access::Absent)).then(|| {
            self.emit_switch(switch, (Call::HasKeyed, operands), |this, arm, _| {
                if arm.access == Access::Absent {
                    this.guard_fuse(Fuse::ObjectPrototype);
                }
                let answer = this.boolean(arm.access != Access::Absent);
                this.only(answer)
            })
        })
    }

    /// Lets the call that follows switch on the arm that was taken, rather than test the closure again.
    fn remember_dispatch(&mut self, outcomes: Outcomes, methods: Vec<(FunctionId, Guess)>) -> Outcomes {
        let mut targets = Vec::<(FunctionId, Guess)>::new();
        let mut paths = Vec::new();
        for (index, (path, closure)) in outcomes.into_iter().enumerate() {
            let number = methods.get(index).map_or(-1, |(function, receivers)| {
                let position = targets.iter().position(|target| target.0 == *function).unwrap_or(targets.len());
                targets.resize(targets.len().max(position + 1), (*function, Guess::default()));
                targets[position].1.join(receivers);
                position as i64
            });
            paths.push((path, vec![closure, self.int(number)]));
        }
        let is_complete = paths.len() == methods.len();
        let merged = self.merge_lists(paths);
        self.guesses[merged[0]] = self.predicted_result();
        if is_complete && targets.len() == 1 {
            self.closures.insert(merged[0], targets[0].0);
        } else {
            self.dispatches.insert(merged[0], super::calls::Dispatch { arm: merged[1], targets, is_complete });
        }
        self.only(merged[0])
    }

    fn read(&mut self, arm: &Arm, key: Key, receiver: Value) -> Outcomes {
        let value = match arm.access {
            Access::Field(field) => {
                let (value, predictions) = (self.load(receiver, field), &self.world.predictions);
                let stored = arm.receivers.objects.iter().map(|&id| predictions.property(id, Name::Key(key)));
                self.with_guess(value, stored.fold(Guess::default(), |all, guess| all.or(&guess)))
            }
            Access::Internal(field, fuse) => {
                fuse.into_iter().for_each(|fuse| self.guard_fuse(fuse));
                let count = self.load(receiver, field);
                self.with_guess(count, Guess::count())
            }
            Access::StringLength => self.emit_folded(Op::StringLength, &[receiver]),
            Access::Builtin(builtin) => self.original(builtin),
            Access::Inherited(assumption) => return self.read_inherited(assumption, receiver),
            Access::Absent => {
                self.guard_fuse(Fuse::ObjectPrototype);
                self.undefined()
            }
            Access::Add(..) => unreachable!("a read adds nothing"),
        };
        self.only(value)
    }

    pub(super) fn read_inherited(&mut self, assumption: Assumption, receiver: Value) -> Outcomes {
        let (closure, undefined) = (self.assume(assumption), self.undefined());
        match (assumption.kind, assumption.function) {
            (AssumptionKind::Getter, Some(getter)) => self.call_function(getter, &[closure, receiver, undefined]),
            _ => self.only(closure),
        }
    }

    /// The value of a built-in property, on the assumption that nobody has changed it.
    pub(super) fn original(&mut self, builtin: Builtin) -> Value {
        let number = match builtin {
            Builtin::MathPi => std::f64::consts::PI,
            Builtin::MathE => std::f64::consts::E,
            Builtin::MathSqrt2 => std::f64::consts::SQRT_2,
            Builtin::MathLn2 => std::f64::consts::LN_2,
            Builtin::NumberMaxSafeInteger => (perry_abi::value::MAX_EXACT_INTEGER - 1) as f64,
            Builtin::NumberMinSafeInteger => (1 - perry_abi::value::MAX_EXACT_INTEGER) as f64,
            Builtin::NumberEpsilon => f64::EPSILON,
            Builtin::NumberMaxValue => f64::MAX,
            Builtin::NumberPositiveInfinity => f64::INFINITY,
            Builtin::NumberNegativeInfinity => f64::NEG_INFINITY,
            _ => {
                self.guard_fuse(Fuse::Builtin(builtin));
                return self.constant(Constant::Builtin(builtin));
            }
        };
        // These cannot be changed.
        self.constant(Constant::number(number))
    }

    /// The one built-in that a value is predicted to be.
    pub(super) fn predicted_builtin(&self, guess: &Guess) -> Option<Builtin> {
        match guess.objects[..] {
            [only] if !guess.has(!kind::NULLISH) => match self.object(only) {
                Object::Builtin(path) => builtin_at(path),
                _ => None,
            },
            _ => None,
        }
    }

    fn get_from_table(&mut self, key: Key) -> Option<Value> {
        let (generic, Key::String(name)) = (self.frame().generic, key) else { return None };
        let table = self.world.facts.table(generic, generic.nodes[self.frame().inst()?].operands[0])?;
        let member = *table.members.get(&name)?;
        let frozen = [Fuse::Builtin(Builtin::Object), Fuse::Builtin(Builtin::ObjectFreeze)];
        if table.is_frozen { &frozen[..] } else { &[Fuse::ObjectPrototype] }
            .iter()
            .for_each(|&fuse| self.guard_fuse(fuse));
        Some(self.constant(member))
    }

    fn get_from_builtin(&mut self, receiver: Value, key: Key) -> Option<Value> {
        let (guess, Key::String(_)) = (self.guess(receiver), key) else { return None };
        let known =
            if let Some(Constant::Builtin(builtin)) = self.body.as_constant(receiver) { Some(builtin) } else { None };
        let owner = known.or_else(|| self.predicted_builtin(&guess))?;
        let member = owner
            .member(&self.world.program.key_text(key))
            .filter(|member| !matches!(member, Builtin::MapSize | Builtin::SetSize))?;
        if guess.objects.iter().any(|&id| self.world.predictions.heap.get(id, Slot::Value(Name::Key(key))).is_some()) {
            return None;
        }
        if known.is_none() {
            self.guard(receiver, Test::Builtin(owner));
        }
        Some(self.original(member))
    }

    pub(super) fn set_named(&mut self, call: Call, operands: &[Value]) -> Option<Outcomes> {
        let key = self.body.as_constant(operands[1])?.as_key()?;
        let is_definition = matches!(call, Call::DefineNamed | Call::ReserveNamed);
        if !is_definition && let Some(outcomes) = self.set_static(call, operands, key) {
            return Some(outcomes);
        }
        let switch = self.plan_additions(operands[0], key, is_definition).unwrap_or_else(|| match is_definition {
            true => self.plan_redefinition(operands[0], key),
            false => self.plan_switch(operands[0], key, true),
        });
        let value = operands.get(2).copied().unwrap_or_else(|| self.int(0));
        let switch = switch.if_worthwhile()?;
        Some(self.emit_switch(switch, (call, operands), |this, arm, receiver| this.write(arm.access, receiver, value)))
    }

    /// For a store that gives instances under construction their next key.
    fn plan_additions(&self, receiver: Value, key: Key, is_definition: bool) -> Option<Switch> {
        let (frame, layouts, guess) = (self.frame(), &self.world.layouts, self.guess(receiver));
        let classes = layouts.additions.get(&(frame.function, frame.inst()?))?;
        // A method that a constructor calls also runs on finished objects.
        let in_method = self.world.program.functions[frame.function].info.kind == perry_mir::FunctionKind::Method;
        let mut switch = if is_definition { Switch::default() } else { self.plan_switch(receiver, key, true) };
        let later_arms = std::mem::take(&mut switch.arms);
        switch.needs_fallback = guess.is_weak();
        for &id in &guess.objects {
            let plan = match *self.object(id) {
                Object::Instance(class) if classes.contains(&class) => self.plan_of(id),
                _ => None,
            };
            if !self.is_bound(id) {
                (switch.needs_fallback, switch.expects_fallback) = (true, true);
            }
            let Some((plan, position)) = plan.and_then(|plan| Some((plan, plan.position(key)?))) else {
                switch.needs_fallback = true;
                continue;
            };
            let (before, (layout, shape)) = (plan.after(position).1, plan.after(position + 1));
            let needs_assumption = !is_definition && matches!(key, Key::String(_));
            let assumption = Assumption {
                root: plan.first_shape,
                subject: Subject::Instances,
                key: Some(key),
                kind: AssumptionKind::Addable,
                function: None,
            };
            let access =
                Access::Add(layouts.field(plan, position).1, layout, shape, needs_assumption.then_some(assumption));
            switch.add(Test::Shape(before, before), access, Guess::object(id));
        }
        let is_plain_function = self.world.predictions.heap.find(&Object::Instance(frame.function)).is_none();
        if in_method || is_plain_function && !is_definition {
            switch.arms.extend(later_arms);
        }
        Some(switch)
    }

    /// For `{ ...source, key: value }`. Only an exact shape proves that the property has the default attributes.
    fn plan_redefinition(&self, receiver: Value, key: Key) -> Switch {
        let guess = self.guess(receiver);
        let mut switch = Switch { needs_fallback: guess.is_weak(), ..Switch::default() };
        for &id in &guess.objects {
            let plan = self.plan_of(id).filter(|_| matches!(self.object(id), Object::Literal(..)));
            switch.needs_fallback |= !plan.is_some_and(|plan| self.keeps_shape(id, plan));
            match plan.and_then(|plan| Some((plan, plan.position(key)?))) {
                Some((plan, position)) => {
                    switch.add(
                        plan.shape_test(),
                        Access::Field(self.world.layouts.field(plan, position).1),
                        Guess::object(id),
                    );
                }
                None => switch.needs_fallback = true,
            }
        }
        switch
    }

    pub(super) fn fit(&mut self, value: Value, field: Field) -> Value {
        match type_for(field.storage) {
            Type::UNKNOWN => value,
            Type::NUMBER => self.as_stored_number(value),
            ty => self.guard_type(value, ty),
        }
    }

    fn as_stored_number(&mut self, value: Value) -> Value {
        if self.ty(value).representation() == perry_mir::Representation::Bool {
            self.guard_type(value, Type::NUMBER)
        } else {
            self.as_double(value)
        }
    }

    fn write(&mut self, access: Access, receiver: Value, value: Value) -> Outcomes {
        let undefined = self.undefined();
        match access {
            Access::Field(field) => {
                let value = self.fit(value, field);
                self.emit(Op::Store(field), &[receiver, value]);
            }
            Access::Add(field, layout, shape, assumption) => {
                assumption.into_iter().for_each(|assumption| _ = self.assume(assumption));
                let value = self.fit(value, field);
                self.emit(Op::Store(field), &[receiver, value]);
                self.emit(Op::SetShape(layout, shape), &[receiver]);
            }
            Access::Inherited(assumption @ Assumption { function: Some(setter), .. }) => {
                let closure = self.assume(assumption);
                let outcomes = self.call_function(setter, &[closure, receiver, undefined, value]);
                return outcomes.into_iter().map(|(path, _)| (path, undefined)).collect();
            }
            _ => unreachable!("only fields and setters are written"),
        }
        self.only(undefined)
    }
}
