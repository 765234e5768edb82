//! Functions, blocks and terminators.

use crate::{Op, Symbol, Type};
use cranelift_entity::{PrimaryMap, entity_impl};
use smallvec::SmallVec;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Value(u32);
entity_impl!(Value, "v");

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Block(u32);
entity_impl!(Block, "b");

#[derive(Clone, Debug)]
pub struct Function {
    pub symbol: Symbol,
    /// The name that `--focus` matches.
    pub source_name: String,
    pub tier: Tier,
    /// Its calls number their sites from 1. In the program's table, this many sites come before those.
    pub earlier_sites: u32,
    /// For a debugger: in order, the first value that each run of instructions defines, and the site that it came from.
    pub origins: Vec<(Value, u32)>,
    /// Block 0 is the entry: its parameters are the function's, and nothing jumps to it. Blocks are in no particular
    /// order, some may be unreachable, and loops may be irreducible.
    pub blocks: PrimaryMap<Block, BlockData>,
    pub values: PrimaryMap<Value, Type>,
}

/// How much work a function deserves of a back end.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Tier {
    Cold,
    Warm,
    Hot,
}

#[derive(Clone, Debug, Default)]
pub struct BlockData {
    pub parameters: Vec<Value>,
    pub insts: Vec<Inst>,
    pub terminator: Terminator,
    /// Rarely runs: keep it out of line, and weigh branches against it.
    pub cold: bool,
}

#[derive(Clone, Debug)]
pub struct Inst {
    pub result: Option<Value>,
    pub op: Op,
}

#[derive(Clone, Debug, Hash)]
pub struct Edge {
    pub block: Block,
    pub arguments: SmallVec<[Value; 2]>,
}

impl From<Block> for Edge {
    fn from(block: Block) -> Self {
        Self { block, arguments: SmallVec::new() }
    }
}

/// Two edges of one terminator may lead to the same block, with different arguments.
#[derive(Clone, Debug, Default, Hash)]
pub enum Terminator {
    Jump(Edge),
    Branch {
        condition: Value,
        then: Edge,
        otherwise: Edge,
    },
    /// On an `I32`.
    Switch {
        value: Value,
        cases: Vec<(u32, Edge)>,
        default: Edge,
    },
    Return(Value),
    #[default]
    Unreachable,
}

impl Terminator {
    pub fn edges(&self) -> SmallVec<[&Edge; 2]> {
        match self {
            Self::Jump(edge) => [edge].into_iter().collect(),
            Self::Branch { then, otherwise, .. } => [then, otherwise].into(),
            Self::Switch { cases, default, .. } => cases.iter().map(|(_, edge)| edge).chain([default]).collect(),
            Self::Return(_) | Self::Unreachable => SmallVec::new(),
        }
    }

    pub fn edges_mut(&mut self) -> SmallVec<[&mut Edge; 2]> {
        match self {
            Self::Jump(edge) => [edge].into_iter().collect(),
            Self::Branch { then, otherwise, .. } => [then, otherwise].into(),
            Self::Switch { cases, default, .. } => cases.iter_mut().map(|(_, edge)| edge).chain([default]).collect(),
            Self::Return(_) | Self::Unreachable => SmallVec::new(),
        }
    }

    /// The value that it tests or returns.
    pub fn operand(&self) -> Option<Value> {
        match *self {
            Self::Branch { condition: value, .. } | Self::Switch { value, .. } | Self::Return(value) => Some(value),
            Self::Jump(_) | Self::Unreachable => None,
        }
    }
}

impl Function {
    pub const ENTRY: Block = Block(0);

    /// The site that an instruction came from, if that is known.
    pub fn origin(&self, inst: &Inst) -> Option<u32> {
        let value = inst.result?;
        self.origins[..self.origins.partition_point(|origin| origin.0 <= value)]
            .last()
            .map(|origin| origin.1)
            .filter(|&site| site != 0)
    }

    /// The reachable blocks, each after all its predecessors but those that close a loop.
    pub fn reverse_postorder(&self) -> Vec<Block> {
        let mut order = Vec::with_capacity(self.blocks.len());
        let mut seen = vec![false; self.blocks.len()];
        let successors = |block: Block| self.blocks[block].terminator.edges();
        let mut stack = vec![(Self::ENTRY, successors(Self::ENTRY))];
        while let Some((block, pending)) = stack.last_mut() {
            match pending.pop() {
                Some(edge) if !std::mem::replace(&mut seen[edge.block.0 as usize], true) => {
                    stack.push((edge.block, successors(edge.block)));
                }
                Some(_) => {}
                None => {
                    order.push(*block);
                    stack.pop();
                }
            }
        }
        order.reverse();
        order
    }
}
