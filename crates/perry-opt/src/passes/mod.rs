//! Passes over a specialised body. Each is a plain function, and leaves a body that verifies.

mod cleanup;
pub mod fold;
mod hoist;
mod memory;
mod ranges;
mod redundancy;
mod sink;
mod zeros;

pub use cleanup::{forget_unused_nodes, simplify_generic, tidy};

use crate::World;
use perry_mir::cfg::Cfg;
use perry_mir::{Body, Op};

type Pass = fn(&World, &mut Body);

const PIPELINE: &[(&str, Pass)] = &[
    ("simplification", cleanup::simplify),
    ("redundancy elimination", redundancy::eliminate),
    ("sinking", sink::sink_allocations),
    ("simplification", cleanup::simplify),
    // What the first round folded lets more objects go.
    ("redundancy elimination", redundancy::eliminate),
    ("sinking", sink::sink_allocations),
    ("simplification", cleanup::simplify),
    ("hoisting", hoist::hoist_invariants),
    ("redundancy elimination", redundancy::eliminate),
    ("range analysis", ranges::drop_needless_checks),
    ("simplification", cleanup::simplify),
    ("sign of zero", zeros::ignore_unseen_signs),
    ("finishing", finish),
];

pub fn optimize(
    world: &World,
    body: &mut Body,
    verify: impl Fn(&str, &Body) -> Result<(), String>,
) -> Result<(), String> {
    PIPELINE.iter().try_for_each(|(name, pass)| {
        pass(world, body);
        verify(name, body)
    })
}

fn finish(_: &World, body: &mut Body) {
    let cfg = Cfg::new(body);
    let cold = crate::facts::cold_blocks(body, &cfg);
    for block in cfg.order {
        body.blocks[block].cold = cold[block];
        body.blocks[block].insts.retain(|&inst| body.nodes[inst].op != Op::Checkpoint);
    }
    tidy(body);
    forget_unused_nodes(body);
}
