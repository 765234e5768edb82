//! What an operation, or a whole loop, may change. A fact about state ends there.

use crate::World;
use perry_abi::{Effects, RuntimeCall as Call};
use perry_mir::{Block, Body, Op, Place, Test};
use rustc_hash::FxHashSet;

/// Something that instructions read.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum State {
    Place(Place),
    /// That objects have the layouts they had, or ones that extend them. Adding a property leaves this alone.
    Layouts,
}

impl State {
    pub fn read_by(op: &Op) -> Option<Self> {
        match op {
            Op::Test(Test::Layout(..)) | Op::Guard(Test::Layout(..)) | Op::Refine(Test::Layout(..)) => {
                Some(Self::Layouts)
            }
            _ => op.reads().map(Self::Place),
        }
    }

    /// Whether it is a binding that no call can change once it is initialised.
    pub fn is_settled(self, world: &World) -> bool {
        matches!(self, Self::Place(place) if world.facts.binding(place).is_some_and(|binding| binding.settles))
    }
}

#[derive(Default)]
pub struct Changes {
    /// Anything but settled bindings.
    pub everything: bool,
    pub places: FxHashSet<Place>,
}

impl Changes {
    pub fn in_blocks(body: &Body, blocks: &[Block]) -> Self {
        let mut changes = Self::default();
        blocks.iter().flat_map(|&block| &body.blocks[block].insts).for_each(|&inst| changes.add(&body.nodes[inst].op));
        changes
    }

    pub fn add(&mut self, op: &Op) {
        let effects = op.effects();
        if effects.any(Effects::COLLECTS) {
            self.places.insert(Place::TypedData);
        }
        match op.writes() {
            Some(place) => _ = self.places.insert(place),
            None if *op == Op::Runtime(Call::GrowArray) => _ = self.places.insert(Place::ArrayElements),
            None => {
                self.everything |=
                    effects.any(Effects::WRITES_OBJECTS.and(Effects::WRITES_VARIABLES).and(Effects::WRITES_ELEMENTS));
                self.places.extend(effects.any(Effects::WRITES_COLLECTIONS).then_some(Place::CollectionSize));
            }
        }
    }

    pub fn affect(&self, world: &World, state: State) -> bool {
        self.everything && !state.is_settled(world)
            || matches!(state, State::Place(place) if self.places.contains(&place))
    }
}

/// Whether the result is a function of the operands and of the one state that it reads, with no effect but an exit.
pub fn is_repeatable(op: &Op) -> bool {
    match op {
        Op::Runtime(Call::StrictEqual | Call::FindAtom | Call::StringFromCodeUnit | Call::TypeOf) | Op::CodeUnit => {
            true
        }
        Op::Runtime(_) => op.effects() == Effects::NONE,
        Op::Checkpoint | Op::Refine(_) | Op::Reentered(_) => false,
        _ => op.effects() == Effects::NONE || op.reads().is_some(),
    }
}
