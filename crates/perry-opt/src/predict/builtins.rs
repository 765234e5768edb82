//! Models of the built-ins: what each is likely to return, and what it does with its arguments. One that has no model
//! returns anything, and lets its arguments escape.

use super::calls::{Arguments, Invocation};
use super::solver::Solver;
use super::{Guess, Name, Object, ObjectId, Slot, kind};
use perry_abi::cell::ElementType;
use perry_abi::{Builtin, LibraryFunction};
use perry_mir::{Key, StringId};

/// A longer path is taken for data, not for the name of a built-in.
const MAX_PATH_PARTS: usize = 3;

const OBJECT_METHODS: &[&str] = &[
    "constructor",
    "hasOwnProperty",
    "isPrototypeOf",
    "propertyIsEnumerable",
    "toLocaleString",
    "toString",
    "valueOf",
    "__proto__",
    "__defineGetter__",
    "__defineSetter__",
    "__lookupGetter__",
    "__lookupSetter__",
];

/// The members of the classes whose instances are modelled. In a union, reading anything else finds nothing.
fn members_of(class: &str) -> Option<&'static str> {
    Some(match class {
        "Array" | "TypedArray" => {
            "at buffer byteLength byteOffset concat copyWithin entries every fill filter find findIndex findLast \
             findLastIndex flat flatMap forEach includes index indexOf input join keys lastIndexOf length map pop push \
             reduce reduceRight reverse set shift slice some sort splice subarray toReversed toSorted toSpliced unshift \
             values with @@iterator"
        }
        "String" => {
            "at charAt charCodeAt codePointAt concat endsWith includes indexOf isWellFormed lastIndexOf length \
             localeCompare match matchAll normalize padEnd padStart repeat replace replaceAll search slice split \
             startsWith substr substring toLocaleLowerCase toLocaleUpperCase toLowerCase toUpperCase toWellFormed trim \
             trimEnd trimLeft trimRight trimStart @@iterator"
        }
        "Number" | "BigInt" => "toExponential toFixed toPrecision",
        "Map" | "WeakMap" => {
            "clear delete entries forEach get getOrInsert getOrInsertComputed has keys set size values @@iterator"
        }
        "Set" | "WeakSet" => {
            "add clear delete difference entries forEach has intersection isDisjointFrom isSubsetOf isSupersetOf keys \
             size symmetricDifference union values @@iterator"
        }
        "Iterator" => {
            "drop every filter find flatMap forEach map next reduce return some take throw toArray @@iterator"
        }
        "Promise" => "catch finally then",
        _ => return None,
    })
}

pub fn is_object_method(name: &str) -> bool {
    OBJECT_METHODS.contains(&name)
}

pub fn path_of(builtin: Builtin) -> String {
    match builtin.place() {
        None => "globalThis".to_owned(),
        Some((Builtin::Global, key)) => key.to_owned(),
        Some((owner, key)) => format!("{}.{key}", path_of(owner)),
    }
}

pub fn builtin_at(path: &str) -> Option<Builtin> {
    path.split('.').try_fold(Builtin::Global, |owner, key| owner.member(key))
}

fn typed_array_named(name: &str) -> Option<ElementType> {
    Some(match name {
        "Int8Array" => ElementType::Int8,
        "Uint8Array" => ElementType::Uint8,
        "Uint8ClampedArray" => ElementType::Uint8Clamped,
        "Int16Array" => ElementType::Int16,
        "Uint16Array" => ElementType::Uint16,
        "Int32Array" => ElementType::Int32,
        "Uint32Array" => ElementType::Uint32,
        "Float16Array" => ElementType::Float16,
        "Float32Array" => ElementType::Float32,
        "Float64Array" => ElementType::Float64,
        "BigInt64Array" => ElementType::BigInt64,
        "BigUint64Array" => ElementType::BigUint64,
        _ => return None,
    })
}

/// For a function that keeps nothing, calls nothing back, and returns a primitive.
fn primitive_result(owner: &str, name: &str) -> Option<u16> {
    Some(match (owner, name) {
        ("Math", "imul" | "clz32" | "sign") => kind::INT32,
        ("Math", _) | ("performance", "now") | ("" | "Number", "parseFloat") => kind::FRACTION,
        ("" | "Number", "parseInt") | ("Date", "now" | "UTC" | "parse") => kind::WIDE,
        ("Date.prototype", _) if name.starts_with("get") || name.starts_with("set") || name == "valueOf" => kind::WIDE,
        ("Date.prototype" | "Number.prototype" | "BigInt.prototype", _) if name.starts_with("to") => kind::STRING,
        ("DataView.prototype", _) if name.starts_with("set") => kind::UNDEFINED,
        ("DataView.prototype", _) if name.starts_with("getBig") => kind::BIGINT,
        ("DataView.prototype", _) => match name {
            "getFloat16" | "getFloat32" | "getFloat64" => kind::FRACTION,
            "getUint32" => kind::WIDE,
            _ => kind::INT32,
        },
        ("", "BigInt") | ("BigInt", _) | ("process.hrtime", "bigint") => kind::BIGINT,
        ("", "Boolean" | "isNaN" | "isFinite")
        | ("Number", _)
        | ("Array", "isArray")
        | ("RegExp.prototype", "test") => kind::BOOLEAN,
        ("Object", "is" | "hasOwn" | "isFrozen") | ("Object.prototype", "hasOwnProperty" | "isPrototypeOf") => {
            kind::BOOLEAN
        }
        ("String.prototype", "includes" | "startsWith" | "endsWith") => kind::BOOLEAN,
        ("String.prototype", "charCodeAt" | "codePointAt" | "indexOf" | "lastIndexOf" | "search" | "localeCompare") => {
            kind::INT32
        }
        ("", "String") | ("String" | "String.prototype", _) | ("Object.prototype", "toString") => kind::STRING,
        ("", "encodeURIComponent" | "decodeURIComponent" | "encodeURI" | "decodeURI") => kind::STRING,
        ("console", _) | ("process.stdout" | "process.stderr", "write") | ("Error", "captureStackTrace") => {
            kind::UNDEFINED
        }
        _ => return None,
    })
}

/// For a function of `Buffer` or a method of one: the kinds of its result, or none if that is a buffer.
fn buffer_result(name: &str) -> Option<u16> {
    Some(match name {
        "alloc" | "allocUnsafe" | "allocUnsafeSlow" | "from" | "concat" | "subarray" | "slice" | "fill" => 0,
        "toString" => kind::STRING,
        "isBuffer" | "equals" | "includes" => kind::BOOLEAN,
        "copy" | "compare" | "indexOf" => kind::INT32,
        _ if name.starts_with("readBig") => kind::BIGINT,
        _ if name.starts_with("readFloat") || name.starts_with("readDouble") => kind::FRACTION,
        _ if name.starts_with("read") => kind::WIDE,
        _ if name.starts_with("write") => kind::INT32,
        _ => return None,
    })
}

impl Solver<'_> {
    pub fn builtin(&mut self, path: &str) -> ObjectId {
        self.intern(Object::Builtin(path.into()))
    }

    pub fn builtin_value(&mut self, path: &str) -> Guess {
        let (owner, name) = path.rsplit_once('.').unwrap_or(("", path));
        let is_constant = name.bytes().all(|byte| !byte.is_ascii_lowercase()) && !owner.is_empty();
        Guess::of(match (owner, name) {
            ("Number", "MAX_SAFE_INTEGER" | "MIN_SAFE_INTEGER") => kind::WIDE,
            ("Math" | "Number", _) if is_constant => kind::FRACTION,
            (_, "length" | "size" | "byteLength" | "byteOffset" | "lastIndex" | "index" | "BYTES_PER_ELEMENT") => {
                return Guess::count();
            }
            ("Array.prototype", "input")
            | ("Error.prototype", "message" | "stack" | "name")
            | ("RegExp.prototype", "source" | "flags") => kind::STRING,
            ("process", "argv") => return self.array_of(&Guess::of(kind::STRING)),
            _ if path.split('.').count() > MAX_PATH_PARTS || owner == "process.env" => kind::UNKNOWN,
            _ => return Guess::object(self.builtin(path.strip_prefix("globalThis.").unwrap_or(path))),
        })
    }

    pub fn global(&mut self, name: StringId) -> Guess {
        let global = self.builtin("globalThis");
        let assigned = self.read(global, Slot::Value(Name::Key(Key::String(name))));
        self.builtin_value(&self.program.strings.text(name)).or(&assigned)
    }

    fn text_of(&self, name: Name) -> Option<String> {
        match name {
            Name::Key(Key::String(id)) => Some(self.program.strings.text(id)),
            Name::Symbol(symbol) if self.object(symbol) == Object::Builtin("Symbol.iterator".into()) => {
                Some("@@iterator".into())
            }
            _ => None,
        }
    }

    /// A property that instances of a built-in class inherit.
    pub fn member(&mut self, class: &str, name: Name) -> Guess {
        let exists = |name: &String| {
            is_object_method(name) || members_of(class).is_none_or(|all| all.split(' ').any(|member| member == name))
        };
        let member =
            self.text_of(name).filter(exists).map(|name| self.builtin_value(&format!("{class}.prototype.{name}")));
        // The program may have added it.
        let prototype = self.builtin(&format!("{class}.prototype"));
        member.unwrap_or_default().or(&self.read(prototype, Slot::Value(name)))
    }

    /// The method of arrays with this name, if it is one that takes a callback.
    pub fn library_method(&mut self, name: Name) -> Guess {
        let builtin = self.text_of(name).and_then(|name| Builtin::ArrayPrototype.member(&name));
        match LibraryFunction::ALL.iter().any(|function| Some(function.builtin()) == builtin) {
            true => self.member("Array", name),
            false => Guess::default(),
        }
    }

    /// A property that an object has without the program giving it one.
    pub fn builtin_property(&mut self, object: &Object, name: Name) -> Guess {
        let Some(text) = self.text_of(name) else { return Guess::default() };
        let heap = &self.found.heap;
        let is_irregular = heap.find(object).is_some_and(|id| heap.traits[id].irregular);
        let class = match object {
            Object::Builtin(_) if matches!(&*text, "call" | "apply" | "bind") => "Function",
            Object::Builtin(path) => return self.builtin_value(&format!("{path}.{text}")),
            Object::Array(..) if text == "groups" => {
                let groups = self.dictionary();
                self.define(&groups, Slot::AnyKey, &Guess::of(kind::STRING));
                return groups;
            }
            Object::Array(..) => "Array",
            Object::Typed(_) => "TypedArray",
            Object::Map(_) if is_irregular => "WeakMap",
            Object::Set(_) if is_irregular => "WeakSet",
            Object::Map(_) => "Map",
            Object::Set(_) => "Set",
            Object::Iterator(..) | Object::Generator(_) | Object::AsyncGenerator(_) => "Iterator",
            Object::Promise(_) | Object::Coroutine(_) => "Promise",
            Object::Closure(..) | Object::Bound(_) if matches!(&*text, "call" | "apply" | "bind" | "length") => {
                "Function"
            }
            Object::Closure(..) | Object::Bound(_) if text == "name" => return Guess::of(kind::STRING),
            Object::Foreign(class) => class,
            Object::Module(_) | Object::Require(_) if text != "exports" => return Guess::unknown(),
            Object::Module(_) => return Guess::default(),
            Object::Literal(..) | Object::Dictionary(..) | Object::Exports(_) if is_object_method(&text) => "Object",
            _ if is_object_method(&text) && !matches!(&*text, "constructor" | "toString" | "valueOf") => "Object",
            _ => return Guess::of(kind::UNDEFINED),
        };
        self.member(class, name)
    }

    pub fn call_builtin(&mut self, path: &str, invocation: &Invocation) -> Guess {
        let library = LibraryFunction::ALL.iter().position(|function| Some(function.builtin()) == builtin_at(path));
        if let Some(function) = library.map(|index| self.program.library[index]) {
            let closure = self.intern(Object::Closure(function, None));
            return self.enter(function, closure, invocation);
        }
        let (owner, name) = path.rsplit_once('.').unwrap_or(("", path));
        let Invocation { this, arguments, new_target, .. } = invocation;
        let subclass = self.instances_of(new_target);
        if !subclass.is_empty() {
            self.make_irregular(&subclass);
            return subclass;
        }
        let name =
            if name == "@@iterator" { if owner == "Map.prototype" { "entries" } else { "values" } } else { name };
        let modelled = match owner {
            "" => self.global_function(name, invocation),
            "Iterator.prototype" if name == "values" => Some(this.clone()),
            "Iterator.prototype" => self.iterator_method(name, this, arguments),
            "Array.prototype" | "TypedArray.prototype" => {
                self.array_method(name, owner != "Array.prototype", this, arguments)
            }
            "Map.prototype" | "Set.prototype" => self.keyed_method(name, owner == "Map.prototype", this, arguments),
            "WeakMap.prototype" | "WeakSet.prototype" => {
                self.keyed_method(name, owner == "WeakMap.prototype", this, arguments)
            }
            "Function.prototype" => self.function_method(name, invocation),
            "Promise" | "Promise.prototype" => self.promise_function(name, this, arguments),
            "Object" | "Map" if name == "groupBy" => Some(self.group_by(owner == "Map", arguments)),
            "Buffer" | "Buffer.prototype" => buffer_result(name).map(|kinds| match kinds {
                0 => Guess::object(self.intern(Object::Foreign("Buffer"))),
                _ => Guess::of(kinds),
            }),
            "Object" => self.object_function(name, arguments),
            "Math" => math_function(name, arguments),
            "String.prototype" | "RegExp.prototype" | "JSON" => self.text_function(name, arguments),
            "Symbol" if name == "for" => self.global_function("Symbol", invocation),
            "Array" if name == "of" => Some(self.array_of(&arguments.all())),
            "process" if name == "nextTick" => self.global_function("setImmediate", invocation),
            _ if name == "from" || name == "of" => typed_array_named(owner).map(|element| {
                let source = self.iterate(&arguments.get(0));
                self.call_back(&arguments.get(1), &[source.with(kind::UNDEFINED), Guess::of(kind::INT32)]);
                Guess::object(self.intern(Object::Typed(element)))
            }),
            _ => None,
        };
        modelled
            .or_else(|| {
                primitive_result(owner, name).map(|kinds| {
                    if owner == "String.prototype" && kinds == kind::INT32 { Guess::count() } else { Guess::of(kinds) }
                })
            })
            .unwrap_or_else(|| {
                self.escape_quietly(this);
                self.call_lost(invocation)
            })
    }

    fn global_function(&mut self, name: &str, invocation: &Invocation) -> Option<Guess> {
        let (arguments, first) = (&invocation.arguments, invocation.arguments.get(0));
        let object = match name {
            "Number" if first.is_only(kind::NUMBER | kind::BOOLEAN) => return Some(first.converted()),
            "Number" => return Some(Guess::of(first.kinds & kind::FRACTION | kind::VAGUE)),
            "Symbol" => Object::Name(self.function(), self.site.1),
            "Array" => {
                let array = self.array_of(&if arguments.listed.len() == 1 {
                    first.without(kind::NUMBER | kind::VAGUE | kind::UNKNOWN)
                } else {
                    arguments.all()
                });
                self.found.heap.traits[array.objects[0]].presized = arguments.listed.len() == 1;
                return Some(array);
            }
            "Map" | "WeakMap" => {
                let (map, (keys, values)) = (self.intern(Object::Map(self.site)), self.entries_in(&first));
                self.write(map, Slot::Keys, &keys);
                self.write(map, Slot::Element, &values);
                self.found.heap.traits[map].irregular = name == "WeakMap";
                Object::Map(self.site)
            }
            "Set" | "WeakSet" => {
                let (set, values) = (self.intern(Object::Set(self.site)), self.iterate(&first));
                self.write(set, Slot::Element, &values);
                self.found.heap.traits[set].irregular = name == "WeakSet";
                Object::Set(self.site)
            }
            "Promise" => {
                let promise = self.intern(Object::Promise(self.site));
                let resolve = Guess::object(self.intern(Object::Resolver(promise)));
                self.call_back(&first, &[resolve, Guess::unknown()]);
                Object::Promise(self.site)
            }
            "setTimeout" | "setInterval" | "setImmediate" | "queueMicrotask" => {
                let skipped = if matches!(name, "setTimeout" | "setInterval") { 2 } else { 1 };
                self.call_back(&first, &arguments.skip(skipped).listed);
                Object::Foreign("Timeout")
            }
            "Date" => Object::Foreign("Date"),
            "RegExp" => Object::Foreign("RegExp"),
            "DataView" => Object::Foreign("DataView"),
            "ArrayBuffer" => Object::Foreign("ArrayBuffer"),
            _ if name.ends_with("Error") => Object::Foreign("Error"),
            _ => Object::Typed(typed_array_named(name)?),
        };
        Some(Guess::object(self.intern(object)))
    }

    fn function_method(&mut self, name: &str, invocation: &Invocation) -> Option<Guess> {
        let (arguments, mut target) = (&invocation.arguments, invocation.this.clone());
        let forwards =
            |object: &Object| matches!(object, Object::Builtin(path) if path.starts_with("Function.prototype"));
        if target.objects.iter().any(|&object| forwards(self.found.heap.object(object))) {
            target.objects.clear();
            target.kinds |= kind::UNKNOWN;
        }
        let passed = match name {
            "call" => arguments.skip(1),
            "apply" => self.spread_arguments(&arguments.get(1)),
            "bind" => {
                let bound = self.intern(Object::Bound(self.site));
                let kept = [target, arguments.get(0)].into_iter().chain(arguments.skip(1).listed);
                (0..).zip(kept).for_each(|(slot, value)| self.write(bound, Slot::Captured(slot), &value));
                return Some(Guess::object(bound));
            }
            _ => return None,
        };
        Some(self.call(&target, &Invocation::plain(arguments.get(0), passed)))
    }

    fn promise_function(&mut self, name: &str, this: &Guess, arguments: &Arguments) -> Option<Guess> {
        let outcome = match name {
            "resolve" => arguments.get(0),
            "reject" => Guess::default(),
            "allSettled" => {
                let awaited = self.iterate(&arguments.get(0));
                let (resolved, outcome) = (self.resolution(&awaited), self.dictionary());
                for (key, value) in
                    [("status", Guess::of(kind::STRING)), ("value", resolved), ("reason", Guess::unknown())]
                {
                    self.name(key).into_iter().for_each(|name| self.define(&outcome, Slot::Value(name), &value));
                }
                self.array_of(&outcome)
            }
            "all" | "race" | "any" => {
                let awaited = self.iterate(&arguments.get(0));
                let resolved = self.resolution(&awaited);
                if name == "all" { self.array_of(&resolved) } else { resolved }
            }
            "then" => {
                let value = self.resolution(this);
                self.call_back(&arguments.get(0), &[value]).or(&self.call_back(&arguments.get(1), &[Guess::unknown()]))
            }
            "catch" => self.call_back(&arguments.get(0), &[Guess::unknown()]).or(this),
            "finally" => {
                self.call_back(&arguments.get(0), &[]);
                this.clone()
            }
            _ => return None,
        };
        let (promise, resolved) = (self.intern(Object::Promise(self.site)), self.resolution(&outcome));
        self.write(promise, Slot::Element, &resolved);
        Some(Guess::object(promise))
    }

    fn object_function(&mut self, name: &str, arguments: &Arguments) -> Option<Guess> {
        let (first, string) = (arguments.get(0), Guess::of(kind::STRING));
        Some(match name {
            "keys" | "getOwnPropertyNames" => self.array_of(&string),
            "values" | "entries" => {
                let start = Guess::of(first.kinds & kind::UNKNOWN);
                let values = first.objects.iter().fold(start, |all, &object| all.or(&self.own_values(object)));
                if name == "values" { self.array_of(&values) } else { self.entries_array(&string, &values) }
            }
            "fromEntries" => {
                let (object, (_, values)) = (self.dictionary(), self.entries_in(&first));
                self.define(&object, Slot::AnyKey, &values);
                object
            }
            "assign" => {
                self.copy_properties(&first, &arguments.skip(1).all());
                first
            }
            "create" | "setPrototypeOf" => {
                let (object, prototype) =
                    if name == "create" { (self.dictionary(), first) } else { (first, arguments.get(1)) };
                self.make_irregular(&object);
                object.objects.iter().for_each(|&object| self.set_prototype(object, &prototype));
                if name == "create" {
                    self.define_properties(&object, &arguments.get(1));
                }
                object
            }
            "getPrototypeOf" => self.read_all(&first, Slot::Prototype).with(kind::UNKNOWN),
            "freeze" | "seal" | "preventExtensions" => {
                self.make_irregular(&first);
                first
            }
            "defineProperty" => {
                let node = &self.body().nodes[self.site.1];
                let name = node.operands.get(4).and_then(|&key| self.constant_name(key));
                self.define_property(&first, name, &arguments.get(2));
                first
            }
            "defineProperties" => {
                self.define_properties(&first, &arguments.get(1));
                first
            }
            _ => return None,
        })
    }

    fn group_by(&mut self, into_map: bool, arguments: &Arguments) -> Guess {
        let items = self.iterate(&arguments.get(0));
        let (keys, groups) =
            (self.call_back(&arguments.get(1), &[items.clone(), Guess::count()]), self.array_of(&items));
        let result = if into_map { Guess::object(self.intern(Object::Map(self.site))) } else { self.dictionary() };
        self.define(&result, if into_map { Slot::Element } else { Slot::AnyKey }, &groups);
        self.define(&result, Slot::Keys, &keys);
        result
    }

    fn define_properties(&mut self, target: &Guess, descriptors: &Guess) {
        for &object in &descriptors.objects {
            for slot in self.outline(object) {
                if let Slot::Value(name) = slot {
                    let descriptor = self.read(object, slot);
                    self.define_property(target, Some(name), &descriptor);
                }
            }
        }
    }

    fn define_property(&mut self, target: &Guess, name: Option<Name>, descriptor: &Guess) {
        self.make_irregular(target);
        let parts = [("value", Slot::Value as fn(Name) -> Slot), ("get", Slot::Getter), ("set", Slot::Setter)];
        for (part, slot) in parts {
            let value =
                self.name(part).map_or_else(Guess::default, |part| self.read_all(descriptor, Slot::Value(part)));
            match name {
                _ if value.is_empty() => {}
                Some(name) => self.define(target, slot(name), &value),
                None => {
                    self.define(target, Slot::AnyKey, &Guess::unknown());
                    self.escape_quietly(&value);
                }
            }
        }
    }

    fn match_array(&mut self) -> Guess {
        let array = self.array_of(&Guess::of(kind::STRING | kind::UNDEFINED));
        self.found.heap.traits[array.objects[0]].is_match = true;
        array
    }

    fn text_function(&mut self, name: &str, arguments: &Arguments) -> Option<Guess> {
        let string = Guess::of(kind::STRING);
        Some(match name {
            "split" => self.array_of(&string),
            "match" | "exec" => self.match_array().with(kind::NULL),
            "matchAll" => {
                let (matches, iterator) = (self.match_array(), self.intern(Object::Iterator(self.site, None)));
                self.write(iterator, Slot::Element, &matches);
                Guess::object(iterator)
            }
            "replace" | "replaceAll" => {
                let arguments_given =
                    Arguments { listed: vec![string.clone()], more: Some(string.clone().with(kind::UNKNOWN)) };
                let invocation = Invocation::plain(Guess::of(kind::UNDEFINED), arguments_given);
                self.call(&arguments.get(1).without(u16::MAX), &Invocation { indirect: true, ..invocation });
                string
            }
            "stringify" | "parse" => {
                self.call_back(&arguments.get(1), &[string.clone(), Guess::unknown()]);
                if name == "parse" { Guess::unknown() } else { string }
            }
            _ => return None,
        })
    }
}

fn math_function(name: &str, arguments: &Arguments) -> Option<Guess> {
    let operands = arguments.all();
    match name {
        "floor" | "ceil" | "round" | "trunc" => {
            let mut rounded = operands.rounded();
            rounded.may_be_negative_zero |= name != "floor" && rounded.may_be_negative;
            Some(rounded)
        }
        "abs" | "min" | "max" => {
            let mut converted = operands.converted();
            if name == "abs" {
                (converted.may_be_negative, converted.may_be_negative_zero) = (false, false);
            }
            Some(if converted.has(kind::VAGUE) {
                converted.without(kind::VAGUE).with(kind::FRACTION)
            } else {
                converted
            })
        }
        _ => None,
    }
}
