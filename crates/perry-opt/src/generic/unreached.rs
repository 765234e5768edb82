//! Drops the functions that are only ever stored in bindings which no reachable code reads, as unused exports are.

use cranelift_entity::SecondaryMap;
use perry_mir::{Body, Constant, FunctionId, Op, Place, Program, Value, cfg};
use rustc_hash::{FxHashMap, FxHashSet};

pub fn drop_unreached_functions(program: &mut Program) {
    let reached = reached_functions(program);
    for (_, function) in program.functions.iter_mut().filter(|(id, _)| reached[*id]) {
        let body = &mut function.body;
        let is_dropped = |op: &Op| matches!(*op, Op::NewClosure(inner) if !reached[inner]);
        let dropped: FxHashSet<_> = body.nodes.iter().filter(|(_, node)| is_dropped(&node.op)).map(|it| it.0).collect();
        if dropped.is_empty() {
            continue;
        }
        let undefined = body.constant(Constant::Undefined);
        body.blocks.values_mut().for_each(|block| block.insts.retain(|inst| !dropped.contains(inst)));
        let operands = body.nodes.values_mut().flat_map(|node| &mut node.operands);
        operands.filter(|operand| dropped.contains(operand)).for_each(|operand| *operand = undefined);
        dropped.into_iter().for_each(|closure| body.nodes[closure] = body.nodes[undefined].clone());
    }
}

fn reached_functions(program: &Program) -> SecondaryMap<FunctionId, bool> {
    let mut pending: Vec<_> = program.library.iter().chain(&program.helpers).copied().chain([program.main]).collect();
    let (mut reached, mut read) = (SecondaryMap::new(), FxHashSet::default());
    // For each binding that nothing has read yet, the functions that are stored in it.
    let mut stored = FxHashMap::<Place, Vec<FunctionId>>::default();
    while let Some(function) = pending.pop() {
        if std::mem::replace(&mut reached[function], true) {
            continue;
        }
        let body = &program.functions[function].body;
        let made = |value: Value| if let Op::NewClosure(inner) = body.nodes[value].op { Some(inner) } else { None };
        for (block, data) in &body.blocks {
            cfg::for_each_terminator_use(body, block, |value| pending.extend(made(value)));
            for &inst in &data.insts {
                let node = &body.nodes[inst];
                let loaded = match node.op {
                    Op::LoadSlot(scope, slot) => Some(Place::Slot(scope, slot)),
                    Op::LoadVariable(variable) => Some(Place::Variable(variable)),
                    _ => None,
                };
                if let Some(place) = loaded.filter(|&place| read.insert(place)) {
                    pending.extend(stored.remove(&place).unwrap_or_default());
                }
                for (index, inner) in (0..).zip(&node.operands).filter_map(|(index, &it)| Some((index, made(it)?))) {
                    match closed_destination(program, body, inst, index).filter(|place| !read.contains(place)) {
                        Some(place) => stored.entry(place).or_default().push(inner),
                        None => pending.push(inner),
                    }
                }
            }
        }
    }
    reached
}

/// The binding that an instruction does nothing with an operand but store it in, if only this program can read that.
fn closed_destination(program: &Program, body: &Body, inst: Value, operand: u32) -> Option<Place> {
    match body.nodes[inst].op {
        Op::StoreVariable(variable) if !program.variables[variable].open => Some(Place::Variable(variable)),
        Op::StoreSlot(scope, slot) if !program.scopes[scope].open => Some(Place::Slot(scope, slot)),
        Op::NewEnvironment(scope) if !program.scopes[scope].open => Some(Place::Slot(scope, operand)),
        _ => None,
    }
}
