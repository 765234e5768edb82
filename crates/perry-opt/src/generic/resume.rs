//! The generic body that takes over from an exit: a copy of the function that can be entered in the middle.
//!
//! A value that is live at such a point lives in a frame slot instead of in SSA form. So an entry is just a jump, and the
//! body's size does not grow with the number of entries.

use crate::World;
use cranelift_entity::SecondaryMap;
use perry_mir::cfg::Cfg;
use perry_mir::{Block, Body, Constant, Convention, Edge, FunctionId, Node, Op, Point, Terminator, Test, Type, Value};
use rustc_hash::FxHashMap;
use std::collections::BTreeSet;

/// `reentries` are the loop headers at which the body may hand back, in the specialised body's numbering.
pub fn build_resume(
    world: &World,
    function: FunctionId,
    points: &BTreeSet<Point>,
    reentries: &[Block],
) -> (Body, Convention) {
    let (generic, facts) = (&world.program.functions[function].body, &world.facts.functions[function]);
    let mut slots = FxHashMap::default();
    for point in points {
        let call = point.in_call.then(|| generic.blocks[point.block].insts[point.index as usize - 1]);
        for value in facts.liveness.live_before(generic, point.block, point.index as usize).into_iter().chain(call) {
            let next = slots.len() as u32;
            slots.entry(value).or_insert(next);
        }
    }

    let mut body = generic.clone();
    // The old entry's code moves out, and stays unreachable unless a point is in it.
    let old_entry = body.add_block();
    body.blocks[old_entry] = std::mem::take(&mut body.blocks[Body::ENTRY]);
    let [point_number, may_reenter] = [Type::INT32; 2].map(|ty| body.add_parameter(Body::ENTRY, ty));
    let mut results = Vec::new();
    let mut cases = Vec::new();
    // Last first, so that the points that remain keep their places.
    for (number, point) in points.iter().enumerate().rev() {
        let block = if point.block == Body::ENTRY { old_entry } else { point.block };
        let target = match point.in_call {
            true => receive_result(&mut body, block, point.index as usize, &mut results),
            false => split(&mut body, block, point.index as usize),
        };
        cases.push((number as i32, Edge::from(target)));
    }
    let default = cases.pop().expect("a resume body has a point").1;
    body.blocks[Body::ENTRY].terminator = Terminator::Switch { value: point_number, cases, default };
    for (number, &header) in (0..).zip(reentries) {
        let live = [&facts.liveness.live_in[header][..], &generic.blocks[header].parameters].concat();
        offer_reentry(&mut body, header, number, may_reenter, &live);
    }
    demote(&mut body, &slots, &results);
    crate::passes::tidy(&mut body);

    let points = points.iter().copied().zip(0..).collect();
    (super::finish(world, body), Convention::Resume { points, slot_count: slots.len() as u32, slots })
}

/// Moves the rest of a block into a new one.
fn split(body: &mut Body, block: Block, index: usize) -> Block {
    let rest = body.add_block();
    body.blocks[rest].insts = body.blocks[block].insts.split_off(index);
    body.blocks[rest].terminator = std::mem::replace(&mut body.blocks[block].terminator, Terminator::Jump(rest.into()));
    rest
}

/// A block that carries on as if the call before `index` had just finished, with the status in its result's slot.
fn receive_result(body: &mut Body, block: Block, index: usize, results: &mut Vec<Value>) -> Block {
    let call = body.blocks[block].insts[index - 1];
    let is_caught =
        index == body.blocks[block].insts.len() && matches!(body.blocks[block].terminator, Terminator::Catch { .. });
    let terminator = if is_caught {
        body.blocks[block].terminator.clone()
    } else {
        Terminator::Jump(split(body, block, index).into())
    };
    let receiver = body.add_block();
    results.push(body.append(receiver, Op::Propagate, &[call], body.nodes[call].position));
    body.blocks[receiver].terminator = terminator;
    receiver
}

/// An entry at the header itself is past this check, so a guard that always fails still makes progress.
fn offer_reentry(body: &mut Body, header: Block, number: u32, may_reenter: Value, live: &[Value]) {
    let (rest, leave) = (split(body, header, 0), body.add_block());
    body.blocks[header].terminator =
        Terminator::Branch { condition: may_reenter, then: leave.into(), otherwise: rest.into() };
    let status = body.append(leave, Op::Reenter(number), live, 0);
    body.blocks[leave].terminator = Terminator::Return(status);
}

/// Stores each value that has a slot where it is defined, and loads it where it is used.
fn demote(body: &mut Body, slots: &FxHashMap<Value, u32>, statuses: &[Value]) {
    let load = |body: &mut Body, block: Block, value: Value, as_status: bool| {
        let Some(&slot) = slots.get(&value) else { return value };
        let (ty, loaded) = (body.ty(value), body.append(block, Op::LoadFrame(slot), &[], 0));
        match as_status || ty == Type::UNKNOWN {
            true => loaded,
            false => body.append_node(block, Node::new(Op::Refine(Test::Type(ty)), &[loaded], ty)),
        }
    };
    let store = |body: &mut Body, block: Block, value: Value| {
        if let Some(&slot) = slots.get(&value) {
            let stored = if body.ty(value) == Type::UNDEFINED { body.constant(Constant::Undefined) } else { value };
            body.append(block, Op::StoreFrame(slot), &[stored], 0);
        }
    };
    let mut is_status = SecondaryMap::<Value, bool>::new();
    statuses.iter().for_each(|&status| is_status[status] = true);

    for block in Cfg::new(body).order {
        let insts = std::mem::take(&mut body.blocks[block].insts);
        let mut terminator = std::mem::take(&mut body.blocks[block].terminator);
        let caught = insts.last().copied().filter(|_| matches!(terminator, Terminator::Catch { .. }));
        body.blocks[block].parameters.clone().into_iter().for_each(|parameter| store(body, block, parameter));
        for inst in insts {
            for index in 0..body.nodes[inst].operands.len() {
                body.nodes[inst].operands[index] = load(body, block, body.nodes[inst].operands[index], is_status[inst]);
            }
            body.blocks[block].insts.push(inst);
            if Some(inst) != caught {
                store(body, block, inst);
            }
        }
        if let Terminator::Branch { condition: value, .. }
        | Terminator::Switch { value, .. }
        | Terminator::Return(value) = &mut terminator
        {
            *value = load(body, block, *value, false);
        }
        // Each edge gets a block for its own loads, and the normal edge of a caught instruction stores its result.
        for (index, edge) in terminator.edges_mut().into_iter().enumerate() {
            let way = body.add_block();
            caught.filter(|_| index == 0).into_iter().for_each(|result| store(body, way, result));
            edge.arguments.iter_mut().for_each(|argument| *argument = load(body, way, *argument, false));
            body.blocks[way].terminator = Terminator::Jump(std::mem::replace(edge, way.into()));
        }
        body.blocks[block].terminator = terminator;
    }
}
