//! The shape of a body's control flow: order, dominators, loops and liveness.

use crate::{Block, Body, Op, Terminator, Value};
use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashSet;
use smallvec::SmallVec;

const UNREACHED: u32 = u32::MAX;

pub struct Cfg {
    /// The reachable blocks, in reverse postorder.
    pub order: Vec<Block>,
    /// One for each edge from a reachable block.
    pub predecessors: SecondaryMap<Block, SmallVec<[Block; 2]>>,
    rank: SecondaryMap<Block, u32>,
    dominator: SecondaryMap<Block, Block>,
    /// Where each block's subtree starts and ends in a walk of the dominator tree.
    span: SecondaryMap<Block, (u32, u32)>,
}

impl Cfg {
    pub fn new(body: &Body) -> Self {
        let order = reverse_postorder(body);
        let mut cfg = Self {
            order,
            predecessors: SecondaryMap::new(),
            rank: SecondaryMap::with_default(UNREACHED),
            dominator: SecondaryMap::with_default(Body::ENTRY),
            span: SecondaryMap::new(),
        };
        for (rank, &block) in cfg.order.iter().enumerate() {
            cfg.rank[block] = rank as u32;
            for edge in body.blocks[block].terminator.edges() {
                cfg.predecessors[edge.block].push(block);
            }
        }
        cfg.find_dominators();
        cfg
    }

    /// Cooper, Harvey and Kennedy's iteration.
    fn find_dominators(&mut self) {
        let mut first_round = true;
        loop {
            let mut changed = false;
            for &block in &self.order[1..] {
                let known =
                    self.predecessors[block].iter().filter(|&&from| !first_round || !self.retreats(from, block));
                // Latest first, so that the many predecessors of a handler share one walk up the tree.
                let common = known.rev().copied().reduce(|a, b| self.common_dominator(a, b)).unwrap_or(Body::ENTRY);
                changed |= std::mem::replace(&mut self.dominator[block], common) != common;
            }
            if !changed && !first_round {
                break;
            }
            first_round = false;
        }
        let mut size = SecondaryMap::<Block, u32>::with_default(1);
        for &block in self.order[1..].iter().rev() {
            size[self.dominator[block]] += size[block];
        }
        self.span[Body::ENTRY] = (0, 1);
        for &block in &self.order[1..] {
            let start = self.span[self.dominator[block]].1;
            self.span[self.dominator[block]].1 += size[block];
            self.span[block] = (start, start + 1);
        }
    }

    fn common_dominator(&self, mut a: Block, mut b: Block) -> Block {
        while a != b {
            if self.rank[a] > self.rank[b] { a = self.dominator[a] } else { b = self.dominator[b] }
        }
        a
    }

    pub fn is_reachable(&self, block: Block) -> bool {
        self.rank[block] != UNREACHED
    }

    /// The block's index in `order`.
    pub fn rank(&self, block: Block) -> u32 {
        self.rank[block]
    }

    /// Whether an edge goes back in the order, and so closes a cycle.
    pub fn retreats(&self, from: Block, to: Block) -> bool {
        self.rank[to] <= self.rank[from]
    }

    pub fn starts_cycle(&self, block: Block) -> bool {
        self.predecessors[block].iter().any(|&from| self.retreats(from, block))
    }

    pub fn dominator(&self, block: Block) -> Block {
        self.dominator[block]
    }

    pub fn dominates(&self, a: Block, b: Block) -> bool {
        (self.span[a].0..self.span[a].1).contains(&self.span[b].0)
    }
}

fn reverse_postorder(body: &Body) -> Vec<Block> {
    let mut order = Vec::with_capacity(body.blocks.len());
    let mut seen = SecondaryMap::<Block, bool>::new();
    let successors = |block: Block| body.blocks[block].terminator.edges();
    let mut stack = vec![(Body::ENTRY, successors(Body::ENTRY))];
    while let Some((block, pending)) = stack.last_mut() {
        match pending.pop() {
            Some(edge) if !std::mem::replace(&mut seen[edge.block], true) => {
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

/// A natural loop: one that is entered only through its header.
pub struct Loop {
    pub header: Block,
    /// In reverse postorder, with those of inner loops.
    pub blocks: Vec<Block>,
    /// 1 for an outermost loop.
    pub depth: u32,
}

pub struct Loops {
    /// Outer loops come before those inside them.
    pub all: Vec<Loop>,
    innermost: SecondaryMap<Block, Option<u32>>,
}

impl Loops {
    pub fn new(cfg: &Cfg) -> Self {
        let mut loops = Self { all: Vec::new(), innermost: SecondaryMap::new() };
        for &header in &cfg.order {
            let latches = cfg.predecessors[header].iter().filter(|&&from| cfg.dominates(header, from));
            let mut pending: Vec<Block> = latches.copied().collect();
            if pending.is_empty() {
                continue;
            }
            let (index, depth) = (Some(loops.all.len() as u32), loops.depth(header) + 1);
            let mut blocks = vec![header];
            loops.innermost[header] = index;
            while let Some(block) = pending.pop() {
                if std::mem::replace(&mut loops.innermost[block], index) != index {
                    blocks.push(block);
                    pending.extend(&cfg.predecessors[block]);
                }
            }
            blocks.sort_by_key(|&block| cfg.rank(block));
            loops.all.push(Loop { header, blocks, depth });
        }
        loops
    }

    pub fn innermost(&self, block: Block) -> Option<&Loop> {
        self.innermost[block].map(|index| &self.all[index as usize])
    }

    pub fn depth(&self, block: Block) -> u32 {
        self.innermost(block).map_or(0, |found| found.depth)
    }

    pub fn is_header(&self, block: Block) -> bool {
        self.innermost(block).is_some_and(|found| found.header == block)
    }
}

/// Which values, other than constants, are still needed. A value that an exit names is needed there.
pub struct Liveness {
    /// Sorted, and without the block's own parameters.
    pub live_in: SecondaryMap<Block, Vec<Value>>,
}

impl Liveness {
    pub fn new(body: &Body, cfg: &Cfg) -> Self {
        let mut home = SecondaryMap::<Value, Option<Block>>::new();
        let mut uses = Vec::new();
        for &block in &cfg.order {
            let data = &body.blocks[block];
            for &value in data.parameters.iter().chain(&data.insts) {
                home[value] = Some(block);
            }
        }
        for &block in &cfg.order {
            let mut note = |value: Value| {
                if home[value].is_some_and(|home| home != block) {
                    uses.push((value, block));
                }
            };
            body.blocks[block].insts.iter().for_each(|&inst| for_each_use(body, inst, &mut note));
            for_each_terminator_use(body, block, &mut note);
        }
        // One value at a time, walking up from each use, so that the work is the size of the answer.
        uses.sort_unstable();
        let mut live_in = SecondaryMap::<Block, Vec<Value>>::new();
        let mut pending = Vec::new();
        for (value, block) in uses {
            pending.push(block);
            while let Some(block) = pending.pop() {
                if home[value] != Some(block) && live_in[block].last() != Some(&value) {
                    live_in[block].push(value);
                    pending.extend(&cfg.predecessors[block]);
                }
            }
        }
        Self { live_in }
    }

    /// The values that are needed before the numbered instruction of a block, sorted.
    pub fn live_before(&self, body: &Body, block: Block, index: usize) -> Vec<Value> {
        let data = &body.blocks[block];
        let mut live: FxHashSet<Value> =
            data.terminator.edges().iter().flat_map(|edge| &self.live_in[edge.block]).copied().collect();
        for_each_terminator_use(body, block, |value| _ = live.insert(value));
        for &inst in data.insts[index..].iter().rev() {
            live.remove(&inst);
            for_each_use(body, inst, |value| _ = live.insert(value));
        }
        let mut live: Vec<Value> = live.into_iter().filter(|&v| !matches!(body.nodes[v].op, Op::Constant(_))).collect();
        live.sort_unstable();
        live
    }
}

/// Visits a node's operands, and the values that its exit names.
pub fn for_each_use(body: &Body, inst: Value, mut visit: impl FnMut(Value)) {
    let node = &body.nodes[inst];
    node.operands.iter().copied().for_each(&mut visit);
    if let Some(exit) = node.exit {
        body.exits[exit].values().for_each(visit);
    }
}

pub fn for_each_terminator_use(body: &Body, block: Block, visit: impl FnMut(Value)) {
    match &body.blocks[block].terminator {
        Terminator::Exit(exit) => body.exits[*exit].values().for_each(visit),
        terminator => terminator.uses().for_each(visit),
    }
}
