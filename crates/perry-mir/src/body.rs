//! A function's code: blocks of nodes, each of which defines one value.

use crate::program::ids;
use crate::{Constant, Exit, ExitId, Inlined, InlinedId, Op, Type};
use cranelift_entity::{PrimaryMap, entity_impl};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

ids!(Value "v", Block "b");

#[derive(Clone)]
pub struct Body {
    /// Block 0 is the entry, and nothing jumps to it. Loops may be irreducible.
    pub blocks: PrimaryMap<Block, BlockData>,
    pub nodes: PrimaryMap<Value, Node>,
    pub exits: PrimaryMap<ExitId, Exit>,
    pub inlined: PrimaryMap<InlinedId, Inlined>,
    constants: FxHashMap<Constant, Value>,
}

/// An instruction, a block parameter, or a constant. Constants are in no block, and are available everywhere.
#[derive(Clone, Debug)]
pub struct Node {
    pub op: Op,
    pub operands: SmallVec<[Value; 3]>,
    pub ty: Type,
    /// The byte offset in the source file that a stack trace shows.
    pub position: u32,
    /// The inlined call that it came from.
    pub origin: Option<InlinedId>,
    /// Where it leaves to if its check fails.
    pub exit: Option<ExitId>,
    /// It is about the world and not about a value, and holds in all but odd programs, so it can be tried ahead of need.
    pub steady: bool,
}

#[derive(Clone, Debug, Default)]
pub struct BlockData {
    pub parameters: Vec<Value>,
    pub insts: Vec<Value>,
    pub terminator: Terminator,
    pub cold: bool,
}

#[derive(Clone, Debug)]
pub struct Edge {
    pub block: Block,
    pub arguments: SmallVec<[Value; 2]>,
}

#[derive(Clone, Debug, Default)]
pub enum Terminator {
    Jump(Edge),
    /// On the truthiness of any value.
    Branch {
        condition: Value,
        then: Edge,
        otherwise: Edge,
    },
    /// On a value that is known to be an int32, and is boxed as one if it is boxed.
    Switch {
        value: Value,
        cases: Vec<(i32, Edge)>,
        default: Edge,
    },
    /// Says where the block's last instruction goes on to. The `thrown` block starts with [`Op::TakeException`], and
    /// has only such edges. An instruction that throws anywhere else leaves the function.
    Catch {
        normal: Edge,
        thrown: Edge,
    },
    Return(Value),
    /// Follows an instruction that always throws.
    #[default]
    Unreachable,
    /// Leaves a specialised body for good.
    Exit(ExitId),
    /// Ends the entry block of a specialised body, and goes to `start`. When an exit answers that it has reached loop
    /// header `n`, the body carries on at `reentries[n]`, where no earlier value is available.
    Entries {
        start: Edge,
        reentries: Vec<Edge>,
    },
}

impl From<Block> for Edge {
    fn from(block: Block) -> Self {
        Self { block, arguments: SmallVec::new() }
    }
}

impl Node {
    /// The position of a call that stack traces leave out.
    pub const NO_POSITION: u32 = u32::MAX;

    pub fn new(op: Op, operands: &[Value], ty: Type) -> Self {
        Self { op, operands: operands.into(), ty, position: 0, origin: None, exit: None, steady: false }
    }
}

impl Default for Body {
    /// A body with an entry block that has no parameters yet.
    fn default() -> Self {
        Self {
            blocks: [BlockData::default()].into_iter().collect(),
            nodes: PrimaryMap::new(),
            exits: PrimaryMap::new(),
            inlined: PrimaryMap::new(),
            constants: FxHashMap::default(),
        }
    }
}

impl Body {
    pub const ENTRY: Block = Block(0);
    /// The callee, `this` and `new.target` come before a generic body's formal parameters.
    pub const HIDDEN_PARAMETERS: usize = 3;

    pub fn add_block(&mut self) -> Block {
        self.blocks.push(BlockData::default())
    }

    pub fn add_parameter(&mut self, block: Block, ty: Type) -> Value {
        let value = self.nodes.push(Node::new(Op::Parameter, &[], ty));
        self.blocks[block].parameters.push(value);
        value
    }

    /// Adds an instruction to the end of a block, with the type that its operation always gives.
    pub fn append(&mut self, block: Block, op: Op, operands: &[Value], position: u32) -> Value {
        let ty = op.result_type();
        self.append_node(block, Node { position, ..Node::new(op, operands, ty) })
    }

    pub fn append_node(&mut self, block: Block, node: Node) -> Value {
        let value = self.nodes.push(node);
        self.blocks[block].insts.push(value);
        value
    }

    pub fn constant(&mut self, constant: Constant) -> Value {
        let nodes = &mut self.nodes;
        *self
            .constants
            .entry(constant)
            .or_insert_with(|| nodes.push(Node::new(Op::Constant(constant), &[], constant.ty())))
    }

    pub fn as_constant(&self, value: Value) -> Option<Constant> {
        match self.nodes[value].op {
            Op::Constant(constant) => Some(constant),
            _ => None,
        }
    }

    pub fn ty(&self, value: Value) -> Type {
        self.nodes[value].ty
    }

    /// The value that a chain of guards and refinements started from.
    pub fn origin_of(&self, mut value: Value) -> Value {
        while self.nodes[value].op.refines() {
            value = self.nodes[value].operands[0];
        }
        value
    }

    /// Rewrites every use of a value.
    pub fn map_uses(&mut self, mut map: impl FnMut(Value) -> Value) {
        let nodes = self.nodes.values_mut().flat_map(|node| node.operands.iter_mut());
        let exits = self.exits.values_mut().flat_map(Exit::values_mut);
        nodes.chain(exits).for_each(|value| *value = map(*value));
        for block in self.blocks.values_mut() {
            block.terminator.for_each_use_mut(|value| *value = map(*value));
        }
    }
}

macro_rules! edges {
    ($terminator:expr, $iter:ident $(, $mutable:tt)?) => {
        match $terminator {
            Terminator::Jump(edge) => [edge].into_iter().collect(),
            Terminator::Branch { then: first, otherwise: second, .. }
            | Terminator::Catch { normal: first, thrown: second } => [first, second].into(),
            Terminator::Switch { cases, default, .. } => {
                cases.$iter().map(|case| & $($mutable)? case.1).chain([default]).collect()
            }
            Terminator::Entries { start, reentries } => [start].into_iter().chain(reentries).collect(),
            Terminator::Return(_) | Terminator::Unreachable | Terminator::Exit(_) => SmallVec::new(),
        }
    };
}

impl Terminator {
    pub fn edges(&self) -> SmallVec<[&Edge; 2]> {
        edges!(self, iter)
    }

    pub fn edges_mut(&mut self) -> SmallVec<[&mut Edge; 2]> {
        edges!(self, iter_mut, mut)
    }

    /// The value that it tests or returns.
    pub fn operand(&self) -> Option<Value> {
        match *self {
            Self::Branch { condition: value, .. } | Self::Switch { value, .. } | Self::Return(value) => Some(value),
            _ => None,
        }
    }

    /// Its operand and the arguments of its edges.
    pub fn uses(&self) -> impl Iterator<Item = Value> {
        self.operand().into_iter().chain(self.edges().into_iter().flat_map(|edge| edge.arguments.iter().copied()))
    }

    pub fn for_each_use_mut(&mut self, mut visit: impl FnMut(&mut Value)) {
        if let Self::Branch { condition: value, .. } | Self::Switch { value, .. } | Self::Return(value) = self {
            visit(value);
        }
        self.edges_mut().into_iter().flat_map(|edge| &mut edge.arguments).for_each(visit);
    }
}
