//! Rejects any pointer that crosses a collection unrooted.
//!
//! This shares neither the fixpoint nor the plan that it checks. It runs the finished code abstractly, knowing which
//! values hold a pointer that is current, which hold one that a collection has outdated, and what each slot holds.
//! A pointer into the middle of a cell cannot be rooted at all.

use cranelift_entity::SecondaryMap;
use perry_lir::{Block, Function, Op, Type, Value};
use std::collections::{BTreeMap, BTreeSet};

#[derive(Clone, Default, PartialEq)]
struct State {
    current: BTreeSet<Value>,
    outdated: BTreeSet<Value>,
    /// By offset: the value that the slot holds on every path.
    slots: BTreeMap<u32, Value>,
}

pub fn verify(function: &Function) -> Result<(), String> {
    let order = function.reverse_postorder();
    let mut used = SecondaryMap::<Value, bool>::with_default(true);
    // Only to keep the states small: a value is forgotten where nothing can use it any more.
    for (value, &ty) in &function.values {
        used[value] = matches!(ty, Type::Tagged | Type::I64);
    }
    let live_in = super::liveness::live_in(function, &order, &used);
    let mut entering = SecondaryMap::<Block, Option<State>>::new();
    let incoming = function.blocks[Function::ENTRY].parameters.iter().filter(|&&v| function.values[v] == Type::Tagged);
    entering[Function::ENTRY] = Some(State { current: incoming.copied().collect(), ..State::default() });
    let mut pending: BTreeSet<usize> = [0].into();
    let mut rank = SecondaryMap::<Block, usize>::new();
    order.iter().enumerate().for_each(|(index, &block)| rank[block] = index);

    while let Some(index) = pending.pop_first() {
        let block = order[index];
        let state = run_block(function, block, entering[block].clone().unwrap_or_default())?;
        for edge in function.blocks[block].terminator.edges() {
            let parameters = &function.blocks[edge.block].parameters;
            let is_live = |value: &Value| live_in[edge.block].binary_search(value).is_ok();
            let mut next = State {
                current: state.current.iter().copied().filter(is_live).collect(),
                outdated: state.outdated.iter().copied().filter(is_live).collect(),
                slots: state
                    .slots
                    .iter()
                    .map(|(&at, &value)| (at, value))
                    .filter(|(_, value)| is_live(value))
                    .collect(),
            };
            let pointers = edge.arguments.iter().zip(parameters).filter(|(from, _)| state.current.contains(from));
            next.current.extend(pointers.map(|(_, &parameter)| parameter));
            if let Some(earlier) = &entering[edge.block] {
                next.current.extend(&earlier.current);
                next.outdated.extend(&earlier.outdated);
                next.slots.retain(|offset, value| earlier.slots.get(offset) == Some(value));
            }
            if entering[edge.block].as_ref() != Some(&next) {
                entering[edge.block] = Some(next);
                pending.insert(rank[edge.block]);
            }
        }
    }
    Ok(())
}

fn run_block(function: &Function, block: Block, mut state: State) -> Result<State, String> {
    let data = &function.blocks[block];
    let check = |state: &State, value: Value| match state.outdated.contains(&value) {
        true => Err(format!("{value} is used in {block}, but crossed a collection unrooted")),
        false => Ok(()),
    };
    for inst in &data.insts {
        inst.op.operands().into_iter().try_for_each(|value| check(&state, value))?;
        let is_pointer = match inst.op {
            Op::Spill { offset, value, .. } => {
                if function.values[value] != Type::Tagged && state.current.contains(&value) {
                    return Err(format!("{value} points into the middle of a cell, and is spilled in {block}"));
                }
                state.slots.insert(offset, value);
                continue;
            }
            Op::Reload { offset, .. } => {
                if state.slots.get(&offset) != inst.result.as_ref() {
                    return Err(format!("a reload in {block} reads slot {offset}, which may hold something else"));
                }
                true
            }
            Op::Constant(_) | Op::Address(..) => false,
            Op::Select { then, otherwise, .. } => state.current.contains(&then) || state.current.contains(&otherwise),
            Op::Offset(address) => state.current.contains(&address.base),
            _ => inst.result.is_some_and(|result| function.values[result] == Type::Tagged),
        };
        if inst.op.collects() {
            state.outdated.append(&mut state.current);
        }
        if let Some(result) = inst.result {
            if !matches!(inst.op, Op::Reload { .. }) {
                state.slots.retain(|_, value| *value != result);
            }
            state.outdated.remove(&result);
            _ = if is_pointer { state.current.insert(result) } else { state.current.remove(&result) };
        }
    }
    super::liveness::terminator_uses(&data.terminator).try_for_each(|value| check(&state, value))?;
    Ok(state)
}
