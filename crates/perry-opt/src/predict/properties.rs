//! Reading and writing the properties of abstract objects.

use super::calls::{Arguments, Invocation};
use super::solver::Solver;
use super::transfer::unknown_if;
use super::{Guess, Name, Object, ObjectId, Slot, kind};
use perry_abi::RuntimeCall as Call;
use perry_abi::calls::method_flags;
use perry_mir::{Constant, FunctionId, Key, Node, Op, Value};
use smallvec::SmallVec;

const MAX_CHAIN: u32 = 12;

/// A fork in a chain counts as several links, so that a walk stays short even where guessed prototypes form cycles.
fn deeper(depth: u32, prototypes: &Guess) -> u32 {
    depth + 1 + 3 * prototypes.objects.len().next_power_of_two().ilog2()
}

impl Solver<'_> {
    pub fn constant_name(&self, value: Value) -> Option<Name> {
        self.body().as_constant(value)?.as_key().map(Name::Key)
    }

    /// The names that a key may be, if they are known.
    fn names(&self, key: Value, guess: &Guess) -> Option<SmallVec<[Name; 2]>> {
        match self.constant_name(key) {
            Some(name) => Some([name].into_iter().collect()),
            None if guess.has(kind::STRING) => {
                let texts = guess.texts().filter(|_| guess.is_mostly(kind::STRING))?;
                texts
                    .into_iter()
                    .map(|text| self.program.is_name(text).then_some(Name::Key(Key::String(text))))
                    .collect()
            }
            None => (guess.kinds == 0).then(|| guess.objects.iter().map(|&symbol| Name::Symbol(symbol)).collect()),
        }
    }

    pub fn transfer_property(&mut self, call: Call, node: &Node, operands: &[Guess]) -> Option<Guess> {
        let names = operands.get(1).and_then(|key| self.names(node.operands[1], key));
        match call {
            Call::GetNamed | Call::GetKeyed | Call::GetArgument => {
                return Some(match names {
                    Some(names) => {
                        names.into_iter().fold(Guess::default(), |all, name| all.or(&self.get(&operands[0], name)))
                    }
                    None => self.get_keyed(&operands[0], &operands[1], self.constant_index(node.operands[1])),
                });
            }
            Call::GetSuper => {
                let parents = self.read_all(&operands[0], Slot::Prototype);
                let mut result = Guess::of(unknown_if(names.is_none() || parents.is_weak()));
                for (&parent, &name) in parents.objects.iter().flat_map(|p| names.iter().flatten().map(move |n| (p, n)))
                {
                    result.join(&self.look_up(parent, name, &operands[2], 0));
                }
                return Some(result);
            }
            Call::SetNamed | Call::SetNamedSloppy | Call::SetKeyed | Call::SetKeyedSloppy => {
                self.set_keyed(node, 1, &operands[0], &operands[1], &operands[2]);
            }
            Call::DefineNamed | Call::DefineKeyed | Call::ReserveNamed | Call::DefineMethod => {
                let flags = node.operands.get(3).and_then(|&flags| self.body().as_constant(flags));
                let flags = if let Some(Constant::Int(flags)) = flags { flags } else { 0 };
                let value = operands.get(2).cloned().unwrap_or_default();
                let slot = match flags & (method_flags::GETTER | method_flags::SETTER) {
                    0 => Slot::Value,
                    method_flags::GETTER => Slot::Getter,
                    _ => Slot::Setter,
                };
                if let (Call::DefineNamed, Some(Name::Key(key))) = (call, self.constant_name(node.operands[1])) {
                    let classes = self.objects_in(&operands[0], |object| matches!(object, Object::Closure(..)));
                    self.define(&classes, Slot::Defined(key), &Guess::default());
                }
                match names {
                    Some(names) => names.into_iter().for_each(|name| self.define(&operands[0], slot(name), &value)),
                    None => self.set_any_key(&operands[0], &operands[1], &value),
                }
            }
            Call::Delete => {
                for &object in &operands[0].objects {
                    let loses_a_key = match &names {
                        Some(names) => names.iter().any(|&name| self.is_born_with(object, name)),
                        None => !matches!(self.found.heap.object(object), Object::Array(..)),
                    };
                    self.found.heap.traits[object].irregular |= loses_a_key;
                }
                return Some(Guess::of(kind::BOOLEAN));
            }
            Call::CloneObject => return Some(self.clone_object(&operands[0])),
            Call::CopyProperties => self.copy_properties(&operands[0], &operands[1]),
            Call::RestProperties => {
                let rest = self.dictionary();
                self.copy_properties(&rest, &operands[0]);
                return Some(rest);
            }
            Call::CreateClass => return Some(self.create_class(&operands[0], &operands[1])),
            Call::ParentOf => return Some(self.read_all(&operands[0], Slot::Prototype)),
            Call::InitPrototype => {
                self.make_irregular(&operands[0]);
                operands[0].objects.iter().for_each(|&object| self.set_prototype(object, &operands[1]));
            }
            _ => return None,
        }
        Some(Guess::default())
    }

    fn is_born_with(&self, object: ObjectId, name: Name) -> bool {
        match (self.found.heap.object(object), name) {
            (&Object::Literal(function, site), Name::Key(Key::String(key))) => {
                matches!(&self.program.functions[function].body.nodes[site].op, Op::NewObject(keys) if keys.contains(&key))
            }
            (Object::Instance(_), _) => self.found.heap.get(object, Slot::Value(name)).is_some(),
            _ => false,
        }
    }

    pub fn dictionary(&mut self) -> Guess {
        Guess::object(self.intern(Object::Dictionary(self.function(), self.site.1)))
    }

    pub fn get_by_text(&mut self, receiver: &Guess, text: &str) -> Guess {
        self.name(text).map_or_else(Guess::unknown, |name| self.get(receiver, name))
    }

    pub fn get(&mut self, receiver: &Guess, name: Name) -> Guess {
        let mut result = Guess::default();
        for &object in &receiver.objects {
            result.join(&self.look_up(object, name, &Guess::object(object), 0));
        }
        for (kinds, class) in [(kind::STRING, "String"), (kind::NUMBER, "Number"), (kind::BIGINT, "BigInt")] {
            if receiver.has(kinds) {
                result.join(&self.member(class, name));
            }
        }
        if receiver.is_weak() {
            let getters = self.read(self.world, Slot::Getter(name));
            let got = self.call(&getters, &Invocation::plain(Guess::unknown(), Arguments::default()));
            let stored = self.read(self.world, Slot::Value(name)).or(&self.read(self.lost, Slot::Value(name)));
            result = result.or(&got).or(&stored).or(&self.library_method(name)).with(kind::UNKNOWN);
        }
        result
    }

    fn look_up(&mut self, object: ObjectId, name: Name, receiver: &Guess, depth: u32) -> Guess {
        let own = self.try_read(object, Slot::Value(name));
        let getter = self.try_read(object, Slot::Getter(name));
        let is_own = own.is_some() || getter.is_some();
        let mut result = own.unwrap_or_default();
        if let Some(getter) = getter {
            result.join(&self.call(&getter, &Invocation::plain(receiver.clone(), Arguments::default())));
        }
        if matches!(name, Name::Key(Key::String(_))) {
            let computed = self.read(object, Slot::AnyKey);
            result.join(&if is_own { computed.when_overwriting(&result) } else { computed });
        }
        if self.found.heap.traits[object].escaped {
            result.join(&self.read(self.lost, Slot::Value(name)));
        }
        let described = self.object(object);
        if let Object::Closure(function, _) = described
            && Some(name) == self.name("prototype")
        {
            return self.prototype_property(object, function);
        }
        if is_own && (depth > 0 || self.is_born_with(object, name)) || depth >= MAX_CHAIN {
            return result;
        }
        let prototypes = self.read(object, Slot::Prototype);
        for &prototype in &prototypes.objects {
            result.join(&self.look_up(prototype, name, receiver, deeper(depth, &prototypes)));
        }
        if prototypes.objects.is_empty() || matches!(described, Object::Closure(..)) {
            let mut inherited = self.builtin_property(&described, name);
            if is_own && !matches!(described, Object::Literal(..)) {
                inherited = inherited.without(kind::UNDEFINED);
            }
            // A class may simply not have been given the member yet, and the work list cannot take a guess back.
            if depth > 0 || matches!(described, Object::Instance(_) | Object::Closure(..) | Object::Prototype(_)) {
                inherited = inherited.without(kind::UNDEFINED);
            }
            result.join(&inherited);
        }
        result.with(prototypes.kinds & kind::UNKNOWN)
    }

    /// The value of a constructor's `prototype`. If the program assigns one, the first is never used.
    pub fn prototype_property(&mut self, closure: ObjectId, function: FunctionId) -> Guess {
        let assigned = self.name("prototype").and_then(|name| self.try_read(closure, Slot::Value(name)));
        assigned.unwrap_or_else(|| {
            let prototype = self.intern(Object::Prototype(function));
            let traits = &mut self.found.heap.traits[prototype];
            (traits.irregular, traits.is_prototype) = (true, true);
            if let Some(name) = self.name("constructor") {
                self.write(prototype, Slot::Value(name), &Guess::object(closure));
            }
            Guess::object(prototype)
        })
    }

    fn create_class(&mut self, constructors: &Guess, parent: &Guess) -> Guess {
        let mut prototypes = Guess::default();
        for &class in &constructors.objects {
            let Some(function) = self.found.heap.function_of(class) else { continue };
            let own = self.prototype_property(class, function);
            prototypes.join(&own);
            if parent.is_empty() {
                continue;
            }
            self.set_prototype(class, parent);
            let mut inherited = Guess::of(parent.kinds & kind::UNKNOWN);
            for &parent in &parent.objects {
                inherited.join(&match self.object(parent) {
                    Object::Closure(function, _) => self.prototype_property(parent, function),
                    Object::Builtin(path) => self.builtin_value(&format!("{path}.prototype")),
                    _ => Guess::unknown(),
                });
            }
            own.objects.iter().for_each(|&prototype| self.set_prototype(prototype, &inherited));
        }
        prototypes
    }

    fn get_keyed(&mut self, receiver: &Guess, key: &Guess, index: Option<u32>) -> Guess {
        let mut result = Guess::of(receiver.kinds & (kind::UNKNOWN | kind::STRING));
        let is_indexing = self.is_indexing(receiver, key);
        for &object in &receiver.objects {
            result.join(&match self.object(object) {
                Object::Array(..) | Object::Typed(_) => self.element(object, index),
                Object::Foreign("Buffer") => Guess::element_of(perry_abi::cell::ElementType::Uint8),
                _ if is_indexing => continue,
                Object::Builtin(_) | Object::Foreign(_) => Guess::unknown(),
                _ if key.is_mostly(kind::NUMBER) => self.read(object, Slot::AnyKey).with(kind::UNDEFINED),
                _ => self.own_values(object).or(&self.inherited_values(object)).with(kind::UNDEFINED),
            });
        }
        result
    }

    /// Where a receiver may be an array and a key a number, the two go together, whatever else each may be.
    fn is_indexing(&mut self, receiver: &Guess, key: &Guess) -> bool {
        let is_array =
            |&object: &ObjectId| matches!(self.found.heap.object(object), Object::Array(..) | Object::Typed(_));
        let has_array = receiver.objects.iter().any(is_array);
        key.is_empty() || key.has(kind::NUMBER | kind::VAGUE) && (has_array || self.must_wait())
    }

    pub fn own_values(&mut self, object: ObjectId) -> Guess {
        let Some(slots) = self.affordable_outline(object).map(Vec::into_iter) else { return Guess::unknown() };
        let slots =
            slots.filter(|slot| matches!(slot, Slot::Value(Name::Key(Key::String(_))) | Slot::AnyKey | Slot::Element));
        slots.fold(Guess::default(), |all, slot| all.or(&self.read(object, slot)))
    }

    fn inherited_values(&mut self, object: ObjectId) -> Guess {
        let prototypes = self.read(object, Slot::Prototype);
        prototypes.objects.iter().fold(Guess::default(), |all, &prototype| all.or(&self.own_values(prototype)))
    }

    /// An assignment whose key is the node's operand at `key_index`, and whose value comes next.
    pub fn set_keyed(&mut self, node: &Node, key_index: usize, receiver: &Guess, key: &Guess, value: &Guess) {
        let (key_operand, source) = (node.operands[key_index], &self.body().nodes[node.operands[key_index + 1]]);
        if let Some(names) = self.names(key_operand, key) {
            return names.into_iter().for_each(|name| self.set(receiver, name, value));
        }
        let origin = |value: Value| match &self.body().nodes[value] {
            Node { op: Op::Runtime(Call::ToPropertyKey), operands, .. } => operands[0],
            _ => value,
        };
        // `target[key] = source[key]` keeps each value under its own name.
        if source.op == Op::Runtime(Call::GetKeyed)
            && origin(source.operands[1]) == origin(key_operand)
            && key.is_mostly(kind::STRING)
        {
            let source = self.value(source.operands[0]);
            return self.copy_properties(receiver, &source);
        }
        self.set_any_key(receiver, key, value);
    }

    fn set(&mut self, receiver: &Guess, name: Name, value: &Guess) {
        let arguments = Arguments::exactly(std::slice::from_ref(value));
        for &object in &receiver.objects {
            if matches!(self.found.heap.object(object), Object::Array(..)) && Some(name) == self.name("length") {
                self.found.heap.traits[object].presized &= self.program.is_library(self.function());
                continue;
            }
            let setters = self.setters(object, name, 0);
            match setters.is_empty() {
                true => self.write(object, Slot::Value(name), value),
                false => _ = self.call(&setters, &Invocation::plain(Guess::object(object), arguments.clone())),
            }
            if let Object::Builtin(_) | Object::Foreign(_) = self.found.heap.object(object) {
                self.escape_quietly(value);
            }
        }
        if receiver.is_weak() {
            let setters = self.read(self.world, Slot::Setter(name));
            self.call(&setters, &Invocation::plain(Guess::unknown(), arguments));
            self.write(self.lost, Slot::Value(name), value);
            self.escape_quietly(value);
        }
    }

    fn setters(&mut self, object: ObjectId, name: Name, depth: u32) -> Guess {
        self.try_read(object, Slot::Setter(name)).unwrap_or_else(|| {
            let prototypes = if depth < MAX_CHAIN { self.read(object, Slot::Prototype) } else { Guess::default() };
            let depth = deeper(depth, &prototypes);
            prototypes.objects.iter().fold(Guess::default(), |all, &next| all.or(&self.setters(next, name, depth)))
        })
    }

    pub fn define(&mut self, receiver: &Guess, slot: Slot, value: &Guess) {
        receiver.objects.iter().for_each(|&object| self.write(object, slot, value));
        if receiver.is_weak() {
            self.write(self.lost, slot, value);
            self.escape_quietly(value);
        }
    }

    pub fn set_any_key(&mut self, receiver: &Guess, key: &Guess, value: &Guess) {
        let is_indexing = self.is_indexing(receiver, key);
        for &object in &receiver.objects {
            match self.found.heap.object(object) {
                Object::Array(..) => self.store_element(object, value),
                Object::Typed(_) | Object::Foreign("Buffer") => {}
                _ if is_indexing => {}
                _ => self.write(object, Slot::AnyKey, value),
            }
        }
        if receiver.is_weak() {
            self.escape_quietly(value);
        }
    }

    /// A copy of a literal has that literal's shape, so the two are one abstract object.
    fn clone_object(&mut self, source: &Guess) -> Guess {
        let heap = &self.found.heap;
        let (mut copy, mut others) = (source.clone().without(u16::MAX), Guess::of(source.kinds & kind::UNKNOWN));
        copy.objects.retain(|object| matches!(heap.object(*object), Object::Literal(..) | Object::Dictionary(..)));
        others.objects.extend(source.objects.iter().filter(|object| !copy.objects.contains(object)).copied());
        if !others.is_empty()
            || source.has(!(kind::UNKNOWN | kind::NULLISH))
            || source.is_only(kind::NULLISH) && !self.must_wait()
        {
            let dictionary = self.dictionary();
            self.copy_properties(&dictionary, &others);
            copy.join(&dictionary);
        }
        copy
    }

    pub fn copy_properties(&mut self, target: &Guess, source: &Guess) {
        for &object in &source.objects {
            let Some(slots) = self.affordable_outline(object) else {
                self.define(target, Slot::AnyKey, &Guess::unknown());
                continue;
            };
            for slot in slots {
                let value = self.read(object, slot);
                match slot {
                    Slot::Value(Name::Key(Key::Private(_))) => {}
                    Slot::Value(_) | Slot::AnyKey => self.define(target, slot, &value),
                    Slot::Getter(name) => self.define(target, Slot::Value(name), &Guess::unknown()),
                    Slot::Element => self.define(target, Slot::AnyKey, &value),
                    _ => {}
                }
            }
        }
        if source.is_weak() {
            self.define(target, Slot::AnyKey, &Guess::unknown());
        }
    }
}
