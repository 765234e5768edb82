//! An `arguments` object that is only read needs no more than the array that it would be made from. If one call also
//! takes it, and nothing reads it afterwards, it is made just before that call, where specialisation can see whether
//! the callee is `apply` or `slice`.

use perry_abi::RuntimeCall as Call;
use perry_mir::cfg::{Cfg, Liveness};
use perry_mir::{Block, Body, Constant, Op, StringId, Value};

pub fn avoid_arguments_object(body: &mut Body, length: Option<StringId>) {
    let is_creation = |&(_, inst): &(Block, Value)| body.nodes[inst].op == Op::Runtime(Call::NewArguments);
    let cfg = Cfg::new(body);
    let insts: Vec<_> =
        cfg.order.iter().flat_map(|&block| body.blocks[block].insts.iter().map(move |&inst| (block, inst))).collect();
    let Some((home, object)) = insts.iter().copied().find(is_creation) else { return };
    let [array, callee] = body.nodes[object].operands[..] else { return };
    let nodes = &body.nodes;
    let users = |value: Value| insts.iter().copied().filter(move |&(_, inst)| nodes[inst].operands.contains(&value));
    let in_terminator =
        cfg.order.iter().any(|&block| body.blocks[block].terminator.uses().any(|value| value == object));
    if in_terminator || users(array).count() > 1 {
        return;
    }
    let (reads, escapes): (Vec<_>, Vec<_>) = users(object).partition(|&(_, inst)| match body.nodes[inst].op {
        Op::Runtime(Call::GetNamed) => body.as_constant(body.nodes[inst].operands[1]) == length.map(Constant::String),
        Op::Runtime(Call::GetKeyed) => body.nodes[inst].operands[1] != object,
        _ => false,
    });
    let liveness = Liveness::new(body, &cfg);
    let position =
        |body: &Body, (block, inst): (Block, Value)| body.blocks[block].insts.iter().position(|&other| other == inst);
    let is_last_use = |&(block, inst): &(Block, Value)| {
        let after = position(body, (block, inst)).map(|index| liveness.live_before(body, block, index + 1));
        matches!(body.nodes[inst].op, Op::Call { .. }) && after.is_some_and(|live| !live.contains(&object))
    };
    if !escapes.iter().all(is_last_use) {
        return;
    }

    body.blocks[home].insts.retain(|&inst| inst != object);
    for (_, inst) in reads {
        let node = &mut body.nodes[inst];
        node.operands[0] = array;
        if node.op == Op::Runtime(Call::GetKeyed) {
            node.op = Op::Runtime(Call::GetArgument);
            node.operands.push(callee);
        }
    }
    for (block, inst) in escapes {
        let (copy, index) = (body.nodes.push(body.nodes[object].clone()), position(body, (block, inst)));
        body.blocks[block].insts.insert(index.expect("the call is in its block"), copy);
        body.nodes[inst].operands.iter_mut().filter(|operand| **operand == object).for_each(|operand| *operand = copy);
    }
}
