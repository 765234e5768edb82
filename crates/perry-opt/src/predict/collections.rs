//! Arrays, Maps, Sets and iteration.

use super::calls::{Arguments, Invocation};
use super::solver::Solver;
use super::{Guess, Name, Object, ObjectId, Slot, kind};
use perry_abi::RuntimeCall as Call;
use perry_abi::calls::coroutine::Suspension;
use perry_abi::calls::stepper;
use perry_abi::cell::ElementType;
use perry_mir::{Constant, Helper, Node, Op, Value};

/// An array literal of at most this many elements has a guess for each.
const MAX_TUPLE: usize = 8;

impl Solver<'_> {
    pub fn transfer_collection(&mut self, call: Call, node: &Node, operands: &[Guess]) -> Option<Guess> {
        Some(match call {
            Call::NewArray => {
                let array = self.array(0);
                self.fill_tuple(array, &Arguments::exactly(operands));
                Guess::object(array)
            }
            Call::AppendElement | Call::AppendSpread => {
                let value = if call == Call::AppendSpread { self.iterate(&operands[1]) } else { operands[1].clone() };
                self.store_elements(&operands[0], &value);
                Guess::default()
            }
            Call::NewArguments | Call::NewMappedArguments => {
                let (object, values) = (self.array(0), self.spread_arguments(&operands[0]));
                self.fill_tuple(object, &values);
                self.found.heap.traits[object].irregular = true;
                Guess::object(object)
            }
            Call::SliceArguments => {
                let elements = self.elements(&operands[0], None);
                self.array_of(&elements)
            }
            Call::GetIterator if self.constant_index(node.operands[1]) == Some(1) => {
                let own =
                    self.objects_in(&operands[0], |object| matches!(object, Object::Literal(..) | Object::Instance(_)));
                let symbol = self.builtin("Symbol.asyncIterator");
                let method = self.get(&own, Name::Symbol(symbol));
                let made =
                    self.call(&method, &Invocation { indirect: true, ..Invocation::plain(own, Arguments::default()) });
                made.or(&self.open_iterator(&operands[0]))
            }
            Call::GetIterator => self.open_iterator(&operands[0]),
            Call::Delegate => {
                let mut value = self.step(&operands[0], None).or(&self.returned_by(&operands[0]));
                if self.awaits_result(self.site.1) {
                    value = self.resolution(&value);
                }
                self.step_result(value)
            }
            Call::ResumeGenerator => {
                let generators = self.generators_in(&operands[0]);
                self.send(&generators, &operands[1]);
                self.step(&generators, None).or(&self.returned_by(&generators))
            }
            Call::LastSuspension => Guess::int(3),
            Call::RealIterator => Guess::default(),
            Call::ArraySpeciesCreate => {
                let array = self.array_of(&Guess::default());
                self.found.heap.traits[array.objects[0]].presized = self.constant_index(node.operands[1]).is_none();
                array
            }
            Call::EnumerateKeys => self.array_of(&Guess::of(kind::STRING)),
            Call::LengthOf => Guess::count(),
            Call::IteratorOpen => self.open_iterator(&operands[0]),
            Call::CollectionIterator => operands[0].clone(),
            Call::StepCollection => {
                let sets = self.objects_in(&operands[0], |object| matches!(object, Object::Set(_)));
                self.read_all(&operands[0], Slot::Keys).or(&self.read_all(&sets, Slot::Element))
            }
            Call::EntryValue => self.read_all(&operands[0], Slot::Element),
            Call::IteratorMethod => Guess::unknown(),
            Call::IteratorClose => Guess::default(),
            Call::EnterGenerator | Call::LeaveGenerator => {
                let mut result = Guess::of(if call == Call::LeaveGenerator { kind::UNDEFINED } else { 0 });
                for &generator in &operands[0].objects {
                    match self.object(generator) {
                        Object::Generator(closure) if call == Call::EnterGenerator => {
                            result.join(&Guess::object(closure))
                        }
                        _ => result.join(&self.read(generator, Slot::Keys)),
                    };
                }
                result
            }
            Call::IteratorStep => {
                // The step reads `next` and `value` itself, so it depends on the iterator alone.
                let (generators, written) = (self.generators_in(&operands[0]), self.written_iterators_in(&operands[0]));
                if !generators.is_empty() {
                    self.call_helper(Helper::StepGenerator, &[generators]);
                }
                let mut others = operands[0].clone();
                others.objects.retain(|object| !written.objects.contains(object));
                let mut value = self.step(&others, self.constant_index(node.operands[2]));
                if !written.is_empty() {
                    let next = self.get_by_text(&written, "next");
                    value.join(&self.call_helper(Helper::StepIterator, &[written, next]));
                }
                value
            }
            _ => return None,
        })
    }

    pub fn constant_index(&self, value: Value) -> Option<u32> {
        match &self.body().nodes[value] {
            Node { op: Op::Constant(Constant::Int(index)), .. } => u32::try_from(*index).ok(),
            _ => None,
        }
    }

    pub fn array(&mut self, number: u8) -> ObjectId {
        self.intern(Object::Array(self.site, number))
    }

    pub fn array_of(&mut self, elements: &Guess) -> Guess {
        let array = self.array(0);
        self.store_element(array, elements);
        Guess::object(array)
    }

    /// A `[key, value]` entry.
    fn pair(&mut self, key: &Guess, value: &Guess) -> Guess {
        let pair = self.array(1);
        self.fill_tuple(pair, &Arguments::exactly(&[key.clone(), value.clone()]));
        Guess::object(pair)
    }

    pub fn fill_tuple(&mut self, array: ObjectId, values: &Arguments) {
        self.write(array, Slot::Element, &values.all());
        for (index, value) in (0..).zip(&values.listed) {
            self.write(array, if values.listed.len() <= MAX_TUPLE { Slot::Index(index) } else { Slot::Changed }, value);
        }
        if let Some(more) = &values.more {
            self.write(array, Slot::Changed, more);
        }
    }

    /// The arguments that an array supplies.
    pub fn spread_arguments(&mut self, arrays: &Guess) -> Arguments {
        let mut listed = Vec::<Guess>::new();
        for &array in &arrays.objects {
            for slot in self.outline(array) {
                if let Slot::Index(index) = slot {
                    listed.resize(listed.len().max(index as usize + 1), Guess::default());
                    listed[index as usize].join(&self.read(array, slot));
                }
            }
        }
        let changed = self.read_all(arrays, Slot::Changed);
        listed.iter_mut().for_each(|argument| _ = argument.join(&changed));
        Arguments { listed, more: Some(changed) }
    }

    pub fn store_element(&mut self, array: ObjectId, value: &Guess) {
        self.write(array, Slot::Element, value);
        self.write(array, Slot::Changed, value);
    }

    fn store_elements(&mut self, arrays: &Guess, value: &Guess) {
        self.set_any_key(arrays, &Guess::of(kind::INT32), value);
    }

    pub fn element(&mut self, array: ObjectId, index: Option<u32>) -> Guess {
        match (self.object(array), index) {
            (Object::Typed(element), _) => Guess::element_of(element),
            (Object::AsyncGenerator(closure), _) => {
                let generator = self.intern(Object::Generator(closure));
                self.read(generator, Slot::Element)
            }
            (Object::Array(..), Some(index)) => {
                self.read(array, Slot::Index(index)).or(&self.read(array, Slot::Changed))
            }
            _ => self.read(array, Slot::Element),
        }
    }

    fn elements(&mut self, arrays: &Guess, index: Option<u32>) -> Guess {
        let start = Guess::of(arrays.kinds & kind::UNKNOWN);
        arrays.objects.iter().fold(start, |all, &array| all.or(&self.element(array, index)))
    }

    fn iterator_of(&mut self, elements: &Guess) -> Guess {
        self.iterator_with(None, elements)
    }

    fn iterator_with(&mut self, stepper: Option<i32>, elements: &Guess) -> Guess {
        let iterator = self.intern(Object::Iterator(self.site, stepper));
        self.write(iterator, Slot::Element, elements);
        Guess::object(iterator)
    }

    /// An iterable whose iterator is built in stands for that iterator.
    fn open_iterator(&mut self, iterable: &Guess) -> Guess {
        let mut iterator = Guess::of(iterable.kinds & (kind::UNKNOWN | kind::STRING));
        for &object in &iterable.objects {
            iterator.join(&match self.object(object) {
                Object::Literal(..) | Object::Instance(_) | Object::Dictionary(..) => {
                    let (receiver, symbol) = (Guess::object(object), self.builtin("Symbol.iterator"));
                    let method = self.get(&receiver, Name::Symbol(symbol));
                    self.call(
                        &method,
                        &Invocation { indirect: true, ..Invocation::plain(receiver, Arguments::default()) },
                    )
                }
                _ => Guess::object(object),
            });
        }
        iterator
    }

    fn step(&mut self, iterator: &Guess, index: Option<u32>) -> Guess {
        let mut value = Guess::of(iterator.kinds & (kind::UNKNOWN | kind::STRING));
        for &object in &iterator.objects {
            value.join(&match self.object(object) {
                Object::Map(_) => {
                    let (keys, values) = (self.read(object, Slot::Keys), self.read(object, Slot::Element));
                    self.pair(&keys, &values)
                }
                Object::Literal(..) | Object::Instance(_) | Object::Dictionary(..) => {
                    let receiver = Guess::object(object);
                    let next = self.get_by_text(&receiver, "next");
                    let invocation = Invocation { indirect: true, ..Invocation::plain(receiver, Arguments::default()) };
                    let result = self.call(&next, &invocation);
                    let result = self.resolution(&result);
                    self.get_by_text(&result, "value")
                }
                Object::Foreign("Buffer") => Guess::element_of(ElementType::Uint8),
                Object::Builtin(_) | Object::Foreign(_) => Guess::unknown(),
                _ => self.element(object, index),
            });
        }
        value
    }

    pub fn iterate(&mut self, iterable: &Guess) -> Guess {
        let iterator = self.open_iterator(iterable);
        self.step(&iterator, None)
    }

    /// The keys and the values of an iterable of entries.
    pub fn entries_in(&mut self, iterable: &Guess) -> (Guess, Guess) {
        let entries = self.iterate(iterable);
        (self.elements(&entries, Some(0)), self.elements(&entries, Some(1)))
    }

    pub fn entries_array(&mut self, keys: &Guess, values: &Guess) -> Guess {
        let pair = self.pair(keys, values);
        self.array_of(&pair)
    }

    /// A method of arrays or, if `typed`, of typed arrays.
    pub fn array_method(&mut self, name: &str, typed: bool, this: &Guess, arguments: &Arguments) -> Option<Guess> {
        let elements = self.elements(this, None);
        let index = Guess::count();
        Some(match name {
            "push" | "unshift" => {
                self.store_elements(this, &arguments.all());
                self.reorder(this, name == "unshift");
                index
            }
            "pop" | "shift" | "at" => {
                self.reorder(this, name == "shift");
                elements
            }
            "indexOf" | "lastIndexOf" => index,
            "includes" => Guess::of(kind::BOOLEAN),
            "join" | "toString" | "toLocaleString" => Guess::of(kind::STRING),
            "keys" => self.iterator_of(&index),
            "values" => self.iterator_of(&elements),
            "entries" => {
                let pair = self.pair(&index, &elements);
                self.iterator_of(&pair)
            }
            "fill" | "reverse" | "copyWithin" => {
                self.store_elements(this, &if name == "fill" { arguments.get(0) } else { elements });
                this.clone()
            }
            "set" => Guess::of(kind::UNDEFINED),
            "slice" | "subarray" | "toReversed" | "with" if typed => this.clone(),
            "forEach" | "map" | "filter" | "some" | "every" | "sort" | "toSorted" | "find" | "findIndex" if typed => {
                let second = if name.ends_with("ort") || name == "toSorted" { elements.clone() } else { index.clone() };
                let passed = Arguments::exactly(&[elements.clone(), second, this.clone()]);
                self.call(
                    &arguments.get(0),
                    &Invocation { indirect: true, ..Invocation::plain(arguments.get(1), passed) },
                );
                match name {
                    "forEach" | "some" | "every" => Guess::of(kind::BOOLEAN),
                    "find" => elements.with(kind::UNDEFINED),
                    "findIndex" => index,
                    _ => this.clone(),
                }
            }
            "reduce" if typed => {
                let total = self.array(0);
                self.store_element(total, arguments.listed.get(1).unwrap_or(&elements));
                let so_far = self.element(total, None);
                let next = self.call_back(&arguments.get(0), &[so_far.clone(), elements, index, this.clone()]);
                self.store_element(total, &next);
                so_far
            }
            "slice" | "toReversed" => self.array_of(&elements),
            "with" | "toSpliced" => {
                self.array_of(&elements.or(&arguments.skip(if name == "with" { 1 } else { 2 }).all()))
            }
            "splice" => {
                self.store_elements(this, &arguments.skip(2).all().or(&elements));
                self.array_of(&elements)
            }
            "concat" | "flat" => {
                let (kept, spread) =
                    if name == "flat" { (Guess::default(), elements) } else { (elements, arguments.all()) };
                let (mut arrays, mut others) = (Guess::default(), spread.clone());
                others.objects.retain(|object| !matches!(self.found.heap.object(*object), Object::Array(..)));
                arrays.objects.extend(spread.objects.iter().filter(|object| !others.objects.contains(object)).copied());
                let flattened = self.elements(&arrays, None);
                self.array_of(&kept.or(&others).or(&flattened))
            }
            _ => return None,
        })
    }

    /// After elements move, any of them may be at any index.
    fn reorder(&mut self, arrays: &Guess, moves: bool) {
        for &array in arrays.objects.iter().filter(|_| moves) {
            let elements = self.element(array, None);
            self.write(array, Slot::Changed, &elements);
        }
    }

    /// A method of Maps or Sets. A Set's keys are its values.
    pub fn keyed_method(&mut self, name: &str, is_map: bool, this: &Guess, arguments: &Arguments) -> Option<Guess> {
        let values = self.read_all(this, Slot::Element);
        let keys = if is_map { self.read_all(this, Slot::Keys) } else { values.clone() };
        Some(match name {
            "get" => values.with(kind::UNDEFINED),
            "set" | "add" => {
                self.define(this, Slot::Keys, &arguments.get(0));
                self.define(this, Slot::Element, &arguments.get(usize::from(is_map)));
                this.clone()
            }
            "has" | "delete" => Guess::of(kind::BOOLEAN),
            "clear" => Guess::of(kind::UNDEFINED),
            "keys" | "values" | "entries" => {
                let (items, stepper) = match name {
                    "entries" => (self.pair(&keys, &values), is_map.then_some(stepper::MAP_ENTRIES)),
                    _ => (if name == "keys" { keys } else { values }, Some(stepper::COLLECTION)),
                };
                self.iterator_with(stepper, &items)
            }
            _ => return None,
        })
    }

    /// A method of generators or of built-in iterators.
    pub fn iterator_method(&mut self, name: &str, this: &Guess, arguments: &Arguments) -> Option<Guess> {
        if !matches!(name, "next" | "return" | "throw") {
            return None;
        }
        arguments.listed.first().into_iter().for_each(|sent| self.send(this, sent));
        let node = &self.body().nodes[self.site.1];
        let is_plain_call = matches!(node.op, Op::Call { .. }) && self.value(node.operands[1]) == *this;
        if name == "next" && is_plain_call && !this.is_empty() && self.generators_in(this) == *this {
            return Some(self.call_helper(Helper::AdvanceGenerator, &[this.clone(), arguments.get(0)]));
        }
        let yielded = self.elements(this, None);
        let mut result = self.step_result(yielded);
        if this.objects.iter().any(|&object| matches!(self.found.heap.object(object), Object::AsyncGenerator(_))) {
            let promise = self.intern(Object::Promise(self.site));
            self.write(promise, Slot::Element, &result);
            result = Guess::object(promise);
        }
        Some(result)
    }

    fn send(&mut self, generators: &Guess, sent: &Guess) {
        for &object in &generators.objects {
            if let Object::Generator(closure) | Object::AsyncGenerator(closure) = self.object(object) {
                self.write(closure, Slot::Sent, sent);
            }
        }
    }

    fn call_helper(&mut self, helper: Helper, arguments: &[Guess]) -> Guess {
        let function = self.program.helpers[helper as usize];
        let closure = self.intern(Object::Closure(function, None));
        self.enter(function, closure, &Invocation::plain(Guess::of(kind::UNDEFINED), Arguments::exactly(arguments)))
    }

    fn generators_in(&self, guess: &Guess) -> Guess {
        self.objects_in(guess, |object| matches!(object, Object::Generator(_)))
    }

    fn written_iterators_in(&self, guess: &Guess) -> Guess {
        self.objects_in(guess, |object| matches!(object, Object::Literal(..) | Object::Instance(_)))
    }

    pub fn objects_in(&self, guess: &Guess, test: impl Fn(&Object) -> bool) -> Guess {
        let objects = guess.objects.iter().filter(|&&object| test(self.found.heap.object(object)));
        objects.fold(Guess::default(), |all, &object| all.or(&Guess::object(object)))
    }

    fn awaits_result(&self, value: Value) -> bool {
        let is_awaited = |user: &Value| matches!(self.body().nodes[*user].op, Op::Suspend(Suspension::Await, _));
        self.facts.functions[self.function()].users[value].iter().any(is_awaited)
    }

    /// What generators return, other than the `undefined` that most end with.
    fn returned_by(&mut self, generators: &Guess) -> Guess {
        let mut returned = Guess::default();
        for &object in &generators.objects {
            if let Object::Generator(closure) | Object::AsyncGenerator(closure) = self.object(object) {
                let outcome = self.intern(Object::Coroutine(closure));
                returned.join(&self.read(outcome, Slot::Element));
            }
        }
        returned.without(kind::UNDEFINED)
    }

    fn step_result(&mut self, yielded: Guess) -> Guess {
        let result = self.dictionary();
        for (key, value) in [("value", yielded), ("done", Guess::of(kind::BOOLEAN))] {
            if let Some(name) = self.name(key) {
                self.define(&result, Slot::Value(name), &value);
            }
        }
        result
    }
}
