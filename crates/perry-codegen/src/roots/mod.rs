//! Shadow-stack slots for the pointers that are live across a collection.
//!
//! Invariant: when a call that may collect is made, every possible pointer that is needed afterwards is in a slot, and
//! it is reloaded before its next use. [`verify`] checks exactly that, on its own terms.
//!
//! A pointer that crosses an ordinary call is *resident*: it is stored once, where it is defined, and reloaded when it is
//! next used. One that crosses only cold calls, such as an allocation's slow path, is saved and restored around each, so
//! that the fast path never touches the stack.

mod liveness;
mod pointers;
#[cfg(test)]
mod tests;
mod verify;

pub use verify::verify;

use cranelift_entity::SecondaryMap;
use liveness::{Liveness, terminator_uses};
use perry_abi::cell::WORD;
use perry_lir::{Block, Function, Inst, Op, Type, Value};
use std::collections::BTreeSet;

#[derive(Clone, Copy, Default)]
pub struct Policy {
    /// The slots before this one are in use already.
    pub first_slot: u32,
    /// Treat cold calls as ordinary ones, which takes less code.
    pub compact: bool,
    /// Clear the slots of dead values, which would otherwise keep garbage alive for as long as the frame lasts.
    pub long_lived: bool,
}

/// Adds the spills and reloads, and gives the number of slots in the frame.
pub fn assign(function: &mut Function, frame: Value, policy: Policy) -> u32 {
    let order = function.reverse_postorder();
    let pointers = pointers::possible_pointers(function, &order);
    assign_for(function, &order, &pointers, frame, policy)
}

fn assign_for(
    function: &mut Function,
    order: &[Block],
    pointers: &SecondaryMap<Value, bool>,
    frame: Value,
    policy: Policy,
) -> u32 {
    let liveness = Liveness::new(function, order, pointers);
    let mut planner = Planner {
        frame,
        policy,
        resident: SecondaryMap::new(),
        slots: SecondaryMap::new(),
        first_temporary: policy.first_slot,
        slot_count: policy.first_slot,
        liveness,
    };
    planner.find_residents(function, order);
    planner.share_slots(function, order);
    planner.rewrite(function, order);
    planner.slot_count
}

struct Planner {
    frame: Value,
    policy: Policy,
    liveness: Liveness,
    resident: SecondaryMap<Value, bool>,
    slots: SecondaryMap<Value, u32>,
    /// Values saved around one cold call go from here on.
    first_temporary: u32,
    slot_count: u32,
}

/// What may be so at a place in the function.
#[derive(Clone, Default)]
struct State {
    /// Resident values that a collection may have moved since they were last loaded.
    stale: BTreeSet<Value>,
    /// Slots that may hold a pointer; kept only for a long-lived frame.
    filled: BTreeSet<u32>,
}

impl Planner {
    fn saves_locally(&self, function: &Function, block: Block) -> bool {
        function.blocks[block].cold && !self.policy.compact
    }

    fn find_residents(&mut self, function: &Function, order: &[Block]) {
        for &block in order {
            if !self.saves_locally(function, block) {
                for &value in self.liveness.across_calls[block].iter().flatten() {
                    self.resident[value] = true;
                }
            }
        }
    }

    /// A definition dominates its uses, so giving each the lowest free slot, in that order, never clashes.
    fn share_slots(&mut self, function: &Function, order: &[Block]) {
        for &block in order {
            let data = &function.blocks[block];
            let live_in = self.liveness.live_in[block].iter().filter(|&&value| self.resident[value]);
            let mut taken: BTreeSet<u32> = live_in.map(|&value| self.slots[value]).collect();
            let deaths = std::mem::take(&mut self.liveness.deaths[block]);
            let mut deaths = deaths.into_iter().peekable();
            let definitions = data.parameters.iter().map(|&value| (0, value));
            let results = (1..).zip(&data.insts).filter_map(|(after, inst)| Some((after, inst.result?)));
            for (position, value) in definitions.chain(results).filter(|&(_, value)| self.resident[value]) {
                while let Some((_, dead)) = deaths.next_if(|&(index, _)| index < position) {
                    if self.resident[dead] {
                        taken.remove(&self.slots[dead]);
                    }
                }
                let slot = (self.policy.first_slot..).find(|slot| !taken.contains(slot)).expect("slots do not run out");
                taken.insert(slot);
                self.slots[value] = slot;
                self.first_temporary = self.first_temporary.max(slot + 1);
            }
        }
        self.slot_count = self.first_temporary;
    }

    fn rewrite(&mut self, function: &mut Function, order: &[Block]) {
        let mut entering = SecondaryMap::<Block, State>::new();
        let mut pending = SecondaryMap::<Block, bool>::with_default(true);
        while order.iter().any(|&block| pending[block]) {
            for &block in order {
                if !std::mem::take(&mut pending[block]) {
                    continue;
                }
                let leaving = self.walk(function, block, entering[block].clone(), |_| {});
                for edge in function.blocks[block].terminator.edges() {
                    let (live, state) = (&self.liveness.live_in[edge.block], &mut entering[edge.block]);
                    let before = state.stale.len() + state.filled.len();
                    state.stale.extend(leaving.stale.iter().filter(|value| live.binary_search(value).is_ok()));
                    state.filled.extend(&leaving.filled);
                    pending[edge.block] |= state.stale.len() + state.filled.len() != before;
                }
            }
        }
        for &block in order {
            let mut steps = Vec::new();
            self.walk(function, block, std::mem::take(&mut entering[block]), |step| steps.push(step));
            let mut original = std::mem::take(&mut function.blocks[block].insts).into_iter();
            let frame = self.frame;
            let mut insts = Vec::with_capacity(steps.len());
            for step in steps {
                let spill =
                    |value, slot: u32| Inst { result: None, op: Op::Spill { frame, offset: slot * WORD, value } };
                match step {
                    Step::Original => insts.extend(original.next()),
                    Step::Spill(value, slot) => insts.push(spill(value, slot)),
                    Step::Reload(value, slot) => {
                        insts.push(Inst { result: Some(value), op: Op::Reload { frame, offset: slot * WORD } });
                    }
                    Step::Clear(slot) => {
                        let zero = function.values.push(Type::I64);
                        insts.extend([Inst { result: Some(zero), op: Op::Constant(0) }, spill(zero, slot)]);
                    }
                }
            }
            function.blocks[block].insts = insts;
        }
    }

    /// Reports what the block must do, in order, and gives the state at its end.
    fn walk(&mut self, function: &Function, block: Block, mut state: State, mut emit: impl FnMut(Step)) -> State {
        let data = &function.blocks[block];
        data.parameters.iter().for_each(|&value| self.define(value, &mut state, &mut emit));
        let mut calls = 0;
        for inst in &data.insts {
            inst.op.operands().into_iter().for_each(|value| self.refresh(value, &mut state, &mut emit));
            if inst.op.collects() {
                self.surround_call(block, calls, self.saves_locally(function, block), &mut state, &mut emit);
                calls += 1;
            } else {
                emit(Step::Original);
            }
            inst.result.into_iter().for_each(|value| self.define(value, &mut state, &mut emit));
        }
        terminator_uses(&data.terminator).for_each(|value| self.refresh(value, &mut state, &mut emit));
        state
    }

    fn define(&self, value: Value, state: &mut State, emit: &mut impl FnMut(Step)) {
        if self.resident[value] {
            emit(Step::Spill(value, self.slots[value]));
            state.stale.remove(&value);
            state.filled.extend(self.policy.long_lived.then_some(self.slots[value]));
        }
    }

    fn refresh(&self, value: Value, state: &mut State, emit: &mut impl FnMut(Step)) {
        if state.stale.remove(&value) {
            emit(Step::Reload(value, self.slots[value]));
        }
    }

    fn surround_call(
        &mut self,
        block: Block,
        call: usize,
        locally: bool,
        state: &mut State,
        emit: &mut impl FnMut(Step),
    ) {
        let live = &self.liveness.across_calls[block][call];
        let (residents, passing): (Vec<Value>, Vec<Value>) = live.iter().partition(|&&value| self.resident[value]);
        let saved: Vec<_> = passing.into_iter().zip(self.first_temporary..).collect();
        self.slot_count = self.slot_count.max(self.first_temporary + saved.len() as u32);
        if self.policy.long_lived && !locally {
            let needed: BTreeSet<u32> = residents.iter().map(|&value| self.slots[value]).collect();
            state.filled.difference(&needed).for_each(|&slot| emit(Step::Clear(slot)));
            state.filled = needed;
        }
        saved.iter().for_each(|&(value, slot)| emit(Step::Spill(value, slot)));
        emit(Step::Original);
        for &(value, slot) in &saved {
            emit(Step::Reload(value, slot));
            if self.policy.long_lived {
                emit(Step::Clear(slot));
            }
        }
        for value in residents {
            if !locally {
                state.stale.insert(value);
            } else if !state.stale.contains(&value) {
                emit(Step::Reload(value, self.slots[value]));
            }
        }
    }
}

enum Step {
    /// The block's next instruction.
    Original,
    Spill(Value, u32),
    Reload(Value, u32),
    Clear(u32),
}
