//! Abstract objects, each standing for all that one site makes, and the cells that hold their contents.

use super::{ContextId, Guess};
use cranelift_entity::{EntityRef, PrimaryMap, entity_impl};
use indexmap::IndexSet;
use perry_abi::cell::ElementType;
use perry_mir::{FileId, FunctionId, Key, Value, VariableId};
use rustc_hash::{FxBuildHasher, FxHashMap};
use std::sync::Arc;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ObjectId(u32);
entity_impl!(ObjectId, "object");

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct CellId(u32);
entity_impl!(CellId, "cell");

/// An instruction, as one context runs it.
pub type Site = (ContextId, Value);

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Object {
    /// Holds the module variables, and, by name, the properties of all objects that have escaped.
    World,
    /// Holds, by name, what is stored in objects that the analysis has lost track of.
    Lost,
    Literal(FunctionId, Value),
    /// A plain object of no particular shape.
    Dictionary(FunctionId, Value),
    /// What `new` makes with this function as its target.
    Instance(FunctionId),
    /// The `prototype` that a function is born with.
    Prototype(FunctionId),
    /// By the context that made it.
    Closure(FunctionId, Option<ContextId>),
    Bound(Site),
    Environment(Site),
    /// The number tells apart several that one instruction makes.
    Array(Site, u8),
    Typed(ElementType),
    Map(Site),
    Set(Site),
    /// A built-in iterator. One over a Map or a Set has its [`perry_abi::calls::stepper`].
    Iterator(Site, Option<i32>),
    Promise(Site),
    /// The `resolve` function of a promise.
    Resolver(ObjectId),
    /// The generator, or the promise, that runs a closure.
    Generator(ObjectId),
    AsyncGenerator(ObjectId),
    Coroutine(ObjectId),
    /// A private name or a symbol.
    Name(FunctionId, Value),
    /// A module's `module`, its first `exports` or its namespace, and its `require`.
    Module(FileId),
    Exports(FileId),
    Require(FileId),
    /// A built-in value, by its path from the global object.
    Builtin(Arc<str>),
    /// An instance of a built-in class that has no model of its own.
    Foreign(&'static str),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Name {
    Key(Key),
    Symbol(ObjectId),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Slot {
    Value(Name),
    Getter(Name),
    Setter(Name),
    /// Holds nothing. A class has this key as a static field.
    Defined(Key),
    /// What is stored under keys that are not known.
    AnyKey,
    Prototype,
    /// An array's elements, a Map's or Set's values, what an iterator yields, or what a promise resolves to.
    Element,
    /// A Map's keys. For a generator, a boolean if it passes result objects on.
    Keys,
    /// What an array was born with at this index.
    Index(u32),
    /// What is stored in an array after its birth.
    Changed,
    /// An environment's slot. A closure's environment is its slot 0, and a bound function keeps its operands here.
    Captured(u32),
    Variable(VariableId),
    // Of a coroutine's closure.
    Sent,
    Awaited(u32),
    /// Holds nothing. Its readers run again when the object gains a slot or a trait.
    Outline,
}

#[derive(Default)]
pub struct Traits {
    /// The slots that have been written, in order.
    pub slots: Vec<Slot>,
    /// It may lose its layout: it is frozen, loses a property, has one redefined, or becomes a prototype.
    pub irregular: bool,
    pub is_prototype: bool,
    /// Code that the analysis does not follow can reach it.
    pub escaped: bool,
    /// An array whose stores by index are not expected to lengthen it.
    pub presized: bool,
    /// A result of `exec`: an array with properties of its own, and so with another shape.
    pub is_match: bool,
}

#[derive(Default)]
pub struct Cell {
    pub guess: Guess,
    pub written: bool,
    pub readers: IndexSet<Site, FxBuildHasher>,
}

#[derive(Default)]
pub struct Heap {
    objects: IndexSet<Object, FxBuildHasher>,
    pub traits: PrimaryMap<ObjectId, Traits>,
    pub cells: PrimaryMap<CellId, Cell>,
    cell_ids: FxHashMap<(ObjectId, Slot), CellId>,
}

impl Heap {
    pub fn intern(&mut self, object: Object) -> ObjectId {
        let (index, is_new) = self.objects.insert_full(object);
        if is_new {
            self.traits.push(Traits::default());
        }
        ObjectId::new(index)
    }

    pub fn find(&self, object: &Object) -> Option<ObjectId> {
        self.objects.get_index_of(object).map(ObjectId::new)
    }

    pub fn object(&self, id: ObjectId) -> &Object {
        &self.objects[id.index()]
    }

    pub fn objects(&self) -> impl Iterator<Item = (ObjectId, &Object)> {
        self.objects.iter().enumerate().map(|(index, object)| (ObjectId::new(index), object))
    }

    pub fn cell(&mut self, object: ObjectId, slot: Slot) -> CellId {
        *self.cell_ids.entry((object, slot)).or_insert_with(|| self.cells.push(Cell::default()))
    }

    /// What has been written there, if anything has.
    pub fn get(&self, object: ObjectId, slot: Slot) -> Option<&Guess> {
        let cell = &self.cells[*self.cell_ids.get(&(object, slot))?];
        cell.written.then_some(&cell.guess)
    }

    pub fn function_of(&self, object: ObjectId) -> Option<FunctionId> {
        match *self.object(object) {
            Object::Closure(function, _) => Some(function),
            _ => None,
        }
    }
}
