//! Where each possible pointer is still needed.

use cranelift_entity::SecondaryMap;
use perry_lir::{Block, Function, Terminator, Value};
use smallvec::SmallVec;
use std::collections::BTreeSet;

pub struct Liveness {
    /// Sorted.
    pub live_in: SecondaryMap<Block, Vec<Value>>,
    /// For each call in the block that may collect, what is needed after it, besides its result.
    pub across_calls: SecondaryMap<Block, Vec<Vec<Value>>>,
    /// The index of each instruction that is a value's last use, in order.
    pub deaths: SecondaryMap<Block, Vec<(usize, Value)>>,
}

pub fn terminator_uses(terminator: &Terminator) -> impl Iterator<Item = Value> {
    terminator
        .operand()
        .into_iter()
        .chain(terminator.edges().into_iter().flat_map(|edge| edge.arguments.iter().copied()))
}

impl Liveness {
    pub fn new(function: &Function, order: &[Block], tracked: &SecondaryMap<Value, bool>) -> Self {
        let mut liveness = Self {
            live_in: live_in(function, order, tracked),
            across_calls: SecondaryMap::new(),
            deaths: SecondaryMap::new(),
        };
        for &block in order {
            let data = &function.blocks[block];
            if !data.insts.iter().any(|inst| inst.op.collects() || inst.result.is_some_and(|value| tracked[value])) {
                continue;
            }
            let successors = data.terminator.edges().into_iter().flat_map(|edge| &liveness.live_in[edge.block]);
            let mut live: BTreeSet<Value> = successors.copied().collect();
            live.extend(terminator_uses(&data.terminator).filter(|&value| tracked[value]));
            for (index, inst) in data.insts.iter().enumerate().rev() {
                if let Some(result) = inst.result {
                    live.remove(&result);
                }
                if inst.op.collects() {
                    liveness.across_calls[block].push(live.iter().copied().collect());
                }
                let last_uses = inst.op.operands().into_iter().filter(|&value| tracked[value] && live.insert(value));
                liveness.deaths[block].extend(last_uses.map(|value| (index, value)));
            }
            liveness.across_calls[block].reverse();
            liveness.deaths[block].reverse();
        }
        liveness
    }
}

/// One value at a time, walking up from each use, so that the work is the size of the answer.
pub fn live_in(
    function: &Function,
    order: &[Block],
    tracked: &SecondaryMap<Value, bool>,
) -> SecondaryMap<Block, Vec<Value>> {
    let mut home = SecondaryMap::<Value, Option<Block>>::new();
    let mut predecessors = SecondaryMap::<Block, SmallVec<[Block; 2]>>::new();
    let mut uses = Vec::new();
    for &block in order {
        let data = &function.blocks[block];
        for value in data.parameters.iter().copied().chain(data.insts.iter().filter_map(|inst| inst.result)) {
            home[value].get_or_insert(block);
        }
        let used = data.insts.iter().flat_map(|inst| inst.op.operands()).chain(terminator_uses(&data.terminator));
        uses.extend(used.filter(|&value| tracked[value] && home[value] != Some(block)).map(|value| (value, block)));
        data.terminator.edges().iter().for_each(|edge| predecessors[edge.block].push(block));
    }
    uses.sort_unstable();
    let mut live_in = SecondaryMap::<Block, Vec<Value>>::new();
    let mut pending = Vec::new();
    for (value, block) in uses {
        pending.push(block);
        while let Some(block) = pending.pop() {
            if home[value] != Some(block) && live_in[block].last() != Some(&value) {
                live_in[block].push(value);
                pending.extend(&predecessors[block]);
            }
        }
    }
    live_in
}
