//! The optimiser's output: the bodies to compile, and the constant layouts and shapes that they rely on.

use crate::program::ids;
use crate::{Allocation, Block, Body, FunctionId, Key, Program, Value, VariableId};
use cranelift_entity::{PrimaryMap, SecondaryMap, entity_impl};
use perry_abi::program::{AssumptionKind, SlotKind, Subject};
use rustc_hash::FxHashMap;
use std::sync::Arc;

ids!(UnitId "unit", ExitId "exit", InlinedId "inlined");

pub struct Image {
    pub program: Program,
    pub units: PrimaryMap<UnitId, Unit>,
    /// The unit behind the record of each function that can have a closure.
    pub entries: SecondaryMap<FunctionId, Option<UnitId>>,
    /// The unit that exits resume in, for each function that they name.
    pub resumes: SecondaryMap<FunctionId, Option<UnitId>>,
    pub instances: SecondaryMap<FunctionId, InstanceInfo>,
    /// These three become the tables of [`perry_abi::program`].
    pub layouts: Vec<LayoutInfo>,
    pub shapes: Vec<ShapeInfo>,
    pub assumptions: Vec<AssumptionInfo>,
    /// In source order. There are none unless they were asked for.
    pub remarks: Vec<Remark>,
}

/// Something in hot code that stayed generic.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Remark {
    pub function: FunctionId,
    pub position: u32,
    pub text: String,
}

/// One machine function.
pub struct Unit {
    pub function: FunctionId,
    pub convention: Convention,
    pub heat: Heat,
    pub body: Body,
}

pub enum Convention {
    /// A generic entry, with the parameters of a generic body.
    Generic,
    /// The entry block's parameters arrive in registers, each as its type is held. The result is boxed.
    Direct,
    /// Generic code that takes over from an exit, with the parameters `(point, may_reenter)`.
    Resume {
        /// The number of each point.
        points: FxHashMap<Point, u32>,
        /// The frame slot of each value of the function's generic body that is live at one of them.
        slots: FxHashMap<Value, u32>,
        slot_count: u32,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Heat {
    /// Generic, and as small as it can be outside its loops.
    Cold,
    Warm,
    Hot,
}

/// A place in a generic body: before the numbered instruction of a block, or before its terminator.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Point {
    pub block: Block,
    pub index: u32,
    /// The instruction before is a call that is still under way; its result or exception arrives with the resumption.
    pub in_call: bool,
}

/// All that generic code needs in order to take over from a specialised body.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Exit {
    /// Outermost first. All but the last are in a call. If the last is too, it has the result among its values.
    pub frames: Vec<Frame>,
    pub objects: Vec<Sunk>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Frame {
    pub function: FunctionId,
    pub point: Point,
    /// For each value of the generic body that is live at the point.
    pub values: Vec<(Value, Source)>,
}

/// A cell that has not been allocated.
#[derive(Clone, Debug, PartialEq)]
pub struct Sunk {
    pub allocation: Arc<Allocation>,
    pub words: Vec<Source>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Source {
    Value(Value),
    /// An index into [`Exit::objects`].
    Sunk(u32),
}

#[derive(Clone, Copy, Debug)]
pub struct Inlined {
    pub function: FunctionId,
    /// Of the call, in its own function.
    pub position: u32,
    pub parent: Option<InlinedId>,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct InstanceInfo {
    pub capacity: u8,
    /// The shape word of the constant root, or zero.
    pub root_shape: u32,
}

#[derive(Clone, Copy, Debug)]
pub struct LayoutInfo {
    pub key: Option<Key>,
    pub kind: SlotKind,
    pub key_count: u8,
    pub raw_words: u64,
    pub parent: u16,
    pub last_descendant: u16,
}

#[derive(Clone, Copy, Debug)]
pub struct ShapeInfo {
    pub root: u32,
    pub layout: u16,
    pub words: u8,
    pub is_spare: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct AssumptionInfo {
    pub root: u32,
    pub subject: Subject,
    pub key: Option<Key>,
    pub kind: AssumptionKind,
    pub function: Option<FunctionId>,
    pub variable: VariableId,
}

impl Exit {
    pub fn values(&self) -> impl Iterator<Item = Value> {
        let framed = self.frames.iter().flat_map(|frame| frame.values.iter().map(|(_, source)| source));
        framed.chain(self.objects.iter().flat_map(|object| &object.words)).filter_map(|source| match source {
            Source::Value(value) => Some(*value),
            Source::Sunk(_) => None,
        })
    }

    pub fn sources_mut(&mut self) -> impl Iterator<Item = &mut Source> {
        let framed = self.frames.iter_mut().flat_map(|frame| frame.values.iter_mut().map(|(_, source)| source));
        framed.chain(self.objects.iter_mut().flat_map(|object| &mut object.words))
    }

    pub fn values_mut(&mut self) -> impl Iterator<Item = &mut Value> {
        self.sources_mut().filter_map(|source| match source {
            Source::Value(value) => Some(value),
            Source::Sunk(_) => None,
        })
    }
}
