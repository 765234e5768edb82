//! Moves what a loop does on every turn, and always alike, to before it. A hoisted guard takes the loop's checkpoint.

use super::memory::{Changes, State, is_repeatable};
use crate::World;
use perry_abi::Effects;
use perry_mir::cfg::{Cfg, Loop, Loops};
use perry_mir::{Block, Body, ExitId, Op, Place, Terminator, Value};
use rustc_hash::FxHashSet;

pub fn hoist_invariants(world: &World, body: &mut Body) {
    let cfg = Cfg::new(body);
    for found in Loops::new(&cfg).all.iter().rev() {
        let (latches, entries): (Vec<Block>, Vec<Block>) =
            cfg.predecessors[found.header].iter().partition(|&&from| cfg.dominates(found.header, from));
        if let [preheader] = entries[..]
            && let Some(exit) = checkpoint_of(body, preheader)
        {
            let on_every_turn = |block| latches.iter().all(|&latch| cfg.dominates(block, latch));
            hoist_from(world, body, found, (preheader, exit), on_every_turn);
        }
    }
}

/// An exit that is still good at the end of the block.
fn checkpoint_of(body: &Body, block: Block) -> Option<ExitId> {
    let data = &body.blocks[block];
    let nodes = data.insts.iter().rev().map(|&inst| &body.nodes[inst]);
    let checkpoint =
        nodes.take_while(|node| !node.op.effects().any(Effects::WRITES)).find(|node| node.op == Op::Checkpoint)?;
    checkpoint.exit.filter(|_| matches!(data.terminator, Terminator::Jump(_)))
}

fn hoist_from(
    world: &World,
    body: &mut Body,
    found: &Loop,
    (preheader, exit): (Block, ExitId),
    on_every_turn: impl Fn(Block) -> bool,
) {
    let changes = Changes::in_blocks(body, &found.blocks);
    let blocks = found.blocks.iter().map(|&block| &body.blocks[block]);
    let mut varying: FxHashSet<Value> =
        blocks.flat_map(|data| data.parameters.iter().chain(&data.insts)).copied().collect();
    let throws_on: FxHashSet<Value> = (varying.iter().map(|&value| &body.nodes[value]))
        .filter(|node| matches!(node.op, Op::CheckInitialized(_)))
        .map(|node| node.operands[0])
        .collect();
    for &block in &found.blocks {
        let (is_certain, is_cold) = (on_every_turn(block), body.blocks[block].cold);
        let mut insts = std::mem::take(&mut body.blocks[block].insts);
        insts.retain(|&inst| {
            let node = &body.nodes[inst];
            // Where an array keeps its elements is always wanted sooner or later.
            let is_harmless = match node.op {
                Op::Load(field) => !is_cold && !matches!(field.place, Place::Property(_)),
                _ => node.steady,
            };
            let moves = (is_certain || is_harmless)
                && can_run_early(body, inst)
                && !throws_on.contains(&inst)
                && !node.operands.iter().any(|operand| varying.contains(operand))
                && State::read_by(&node.op).is_none_or(|state| !changes.affect(world, state));
            if moves {
                varying.remove(&inst);
                body.nodes[inst].exit = node.exit.and(Some(exit));
                body.blocks[preheader].insts.push(inst);
            }
            !moves
        });
        body.blocks[block].insts = insts;
    }
}

/// An instruction's operands carry the proof that it is safe, except that a branch may be what keeps a constant index
/// in bounds.
fn can_run_early(body: &Body, inst: Value) -> bool {
    let node = &body.nodes[inst];
    match node.op {
        Op::LoadElement | Op::LoadTyped(_) | Op::LoadBytes(..) => body.nodes[node.operands[1]].op == Op::GuardBounds,
        ref op => is_repeatable(op) && !op.effects().any(Effects::COLLECTS),
    }
}
