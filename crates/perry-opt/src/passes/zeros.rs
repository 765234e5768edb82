//! An `Int` cannot be -0, so an operation that would make one leaves for generic code. Where nothing can tell -0 from 0,
//! it need not. An exit can tell, since generic code may do anything with the value.

use super::cleanup::incoming_arguments;
use crate::World;
use cranelift_entity::SecondaryMap;
use perry_mir::cfg::Cfg;
use perry_mir::{Body, IntChecks, IntOp, Node, Op, Representation, Terminator, Test, Type, Value};

pub fn ignore_unseen_signs(_: &World, body: &mut Body) {
    let cfg = Cfg::new(body);
    let incoming = incoming_arguments(body, &cfg);
    let insts: Vec<_> = cfg.order.iter().flat_map(|&block| body.blocks[block].insts.clone()).collect();
    let mut pending = Vec::new();
    for node in insts.iter().map(|&inst| &body.nodes[inst]) {
        pending.extend(node.exit.into_iter().flat_map(|exit| body.exits[exit].values()));
        pending.extend(seen_operands(node));
    }
    for data in cfg.order.iter().map(|&block| &body.blocks[block]) {
        match data.terminator {
            Terminator::Return(value) => pending.push(value),
            Terminator::Exit(exit) => pending.extend(body.exits[exit].values()),
            _ => {}
        }
    }
    let mut is_seen = SecondaryMap::<Value, bool>::new();
    while let Some(value) = pending.pop() {
        if !std::mem::replace(&mut is_seen[value], true) {
            pending.extend(incoming[value].iter().chain(decisive_operands(body, &body.nodes[value])));
        }
    }

    for inst in insts.into_iter().filter(|&inst| !is_seen[inst]) {
        match body.nodes[inst].op {
            Op::Int(op, checks) => {
                let (checks, node) = (IntChecks { negative_zero: false, ..checks }, &mut body.nodes[inst]);
                (node.op, node.exit) = (Op::Int(op, checks), node.exit.filter(|_| checks.may_exit()));
            }
            Op::Guard(Test::Type(ty))
                if ty.is(Type::INT)
                    && body.ty(body.nodes[inst].operands[0]).representation() == Representation::Double =>
            {
                body.nodes[inst].op = Op::Guard(Test::Whole);
            }
            _ => {}
        }
    }
}

/// The operands whose sign matters whatever becomes of the result.
fn seen_operands(node: &Node) -> &[Value] {
    match node.op {
        Op::Int(..) | Op::Compare(_) | Op::ToInt32 | Op::GuardBounds | Op::Not | Op::Refine(_) | Op::Select => &[],
        Op::Guard(Test::Type(_)) | Op::LoadElement | Op::LoadTyped(_) | Op::CodeUnit => &[],
        Op::StoreTyped(element) if element < perry_abi::cell::ElementType::Float32 => &[],
        Op::StoreElement | Op::StoreTyped(_) => &node.operands[2..],
        _ => &node.operands,
    }
}

/// The operands whose sign matters if the result's does.
fn decisive_operands<'a>(body: &Body, node: &'a Node) -> &'a [Value] {
    match node.op {
        // A sum is -0 only if both terms are, so it is enough that one of them is exact.
        Op::Int(IntOp::Add, _) => {
            let is_suspect = |value: Value| {
                matches!(body.nodes[value].op, Op::Int(IntOp::Multiply | IntOp::Remainder, _) | Op::Guard(_))
            };
            let exact = usize::from(
                is_suspect(node.operands[0]) && !is_suspect(node.operands[1])
                    || body.as_constant(node.operands[1]).is_some(),
            );
            &node.operands[exact..=exact]
        }
        Op::Int(IntOp::Subtract | IntOp::Remainder | IntOp::FlooredDivide | IntOp::TruncatedDivide, _)
        | Op::GuardBounds => &node.operands[..1],
        Op::Int(IntOp::Multiply | IntOp::Min | IntOp::Max, _) | Op::Refine(_) | Op::Guard(_) | Op::Select => {
            &node.operands
        }
        _ => &[],
    }
}
