//! Both sides of an exit: leaving specialised code with a descriptor (see [`perry_abi::exit`]), and the operations by
//! which generic code takes over and hands back.
//!
//! An exit's own code only stores values, so that the many exits of a body cost the back end little.

use super::Lowerer;
use super::boxing::Boxed;
use super::builder::at;
use crate::statics::Blob;
use indexmap::IndexSet;
use perry_abi::cell::WORD;
use perry_abi::exit::{self, Stored};
use perry_abi::{RuntimeCall, isolate, value};
use perry_lir::{Block, CallEffects, Op, Region, Terminator, Type, Value};
use perry_mir::{self as mir, Body, Convention, Exit, ExitId, Node, Representation, Source, Storage};
use rustc_hash::{FxBuildHasher, FxHashMap};

#[derive(Default)]
pub struct Exits {
    pub descriptors: Blob,
    blocks: FxHashMap<ExitId, Block>,
    /// Takes a descriptor and calls the runtime.
    departure: Option<Block>,
}

type StoredValues = IndexSet<mir::Value, FxBuildHasher>;

impl<'a> Lowerer<'a> {
    pub(super) fn exit_block(&mut self, id: ExitId) -> Block {
        if let Some(&block) = self.exits.blocks.get(&id) {
            return block;
        }
        let exit = &self.body.exits[id];
        let stored: StoredValues = exit.values().filter(|&value| self.body.as_constant(value).is_none()).collect();
        let descriptor = (self.statics.unit(self.id).exits, self.exits.descriptors.end());
        self.describe(exit, &stored);
        let (block, departure) = (self.b.cold_block(), self.departure());
        self.in_block(block, |this| {
            for (slot, &value) in (0..).zip(&stored) {
                let held = match this.representation(value) {
                    Representation::Bool => this.tagged(value),
                    _ => this.native(value),
                };
                this.b.store(at(this.frame.top, slot * WORD), Region::SHADOW_STACK, held);
            }
            let descriptor = this.address(Type::I64, descriptor);
            this.b.jump(departure, &[descriptor]);
        });
        self.exits.blocks.insert(id, block);
        block
    }

    fn reentries(&self) -> &'a [mir::Edge] {
        match &self.body.blocks[Body::ENTRY].terminator {
            mir::Terminator::Entries { reentries, .. } => reentries,
            _ => &[],
        }
    }

    fn departure(&mut self) -> Block {
        if let Some(block) = self.exits.departure {
            return block;
        }
        let block = self.b.cold_block();
        let descriptor = self.b.parameter(block, Type::I64);
        self.in_block(block, |this| {
            let (callee, arguments) =
                (this.runtime_callee(RuntimeCall::Exit), [this.isolate, this.frame.top, descriptor]);
            let result = this.call(callee, &arguments, Type::Tagged, CallEffects::Collects);
            if let [others @ .., last] = this.reentries() {
                let finished = this.b.cold_block();
                let reenters = this.b.equals(result, value::REENTER);
                this.b.require(reenters, finished);
                let reentry = this.b.load(Type::I64, at(this.isolate, isolate::REENTRY), Region::ANY);
                let value = this.b.low_half(reentry);
                let cases = (0..).zip(others).map(|(header, edge)| (header, this.block(edge.block).into())).collect();
                this.b.terminate(Terminator::Switch { value, cases, default: this.block(last.block).into() });
                this.b.current = finished;
            }
            this.b.terminate(Terminator::Return(result));
        });
        *self.exits.departure.insert(block)
    }

    fn word(&mut self, word: impl Into<u64>) {
        self.exits.descriptors.word(word.into());
    }

    fn describe(&mut self, exit: &Exit, stored: &StoredValues) {
        self.word(!self.reentries().is_empty());
        self.word(stored.len() as u64);
        for &value in stored {
            self.word(match self.representation(value) {
                Representation::Int => Stored::Integer,
                Representation::Double => Stored::Double,
                _ => Stored::Boxed,
            } as u64);
        }
        self.word(exit.objects.len() as u64);
        for object in &exit.objects {
            self.word(object.allocation.header.to_bits());
            self.word(object.words.len() as u64);
            for (&source, &storage) in object.words.iter().zip(&object.allocation.words) {
                self.describe_source(source, storage, stored);
            }
        }
        self.word(exit.frames.len() as u64);
        for frame in exit.frames.iter().rev() {
            let resume = self.image.resumes[frame.function].expect("an exit's function has a resume unit");
            let Convention::Resume { points, slots, slot_count } = &self.image.units[resume].convention else {
                unreachable!("a resume unit has the resume convention")
            };
            let point = frame.point;
            self.exits.descriptors.address((self.statics.unit(resume).code, 0));
            self.word(points[&point]);
            self.word(*slot_count);
            let generic = &self.image.program.functions[frame.function].body;
            let call = point.in_call.then(|| generic.blocks[point.block].insts[point.index as usize - 1]);
            self.word(call.map_or(exit::NO_SLOT, |call| slots[&call].into()));
            self.word(frame.values.len() as u64);
            for (name, source) in &frame.values {
                self.word(slots[name]);
                self.describe_source(*source, Storage::Tagged, stored);
            }
        }
    }

    fn describe_source(&mut self, source: Source, storage: Storage, stored: &StoredValues) {
        let (kind, payload) = match source {
            Source::Sunk(index) => (exit::Source::Object, index.into()),
            Source::Value(value) => match (self.body.as_constant(value), storage) {
                (None, _) => {
                    let kind = match storage {
                        Storage::Double => exit::Source::StoredAsDouble,
                        Storage::Integer => exit::Source::StoredAsInteger,
                        _ => exit::Source::Stored,
                    };
                    (kind, stored.get_index_of(&value).expect("all but constants are stored") as u64)
                }
                (Some(constant), Storage::Double | Storage::Integer) => {
                    let number = constant.as_number().expect("a raw word holds a number");
                    (
                        exit::Source::Constant,
                        if storage == Storage::Double { number.to_bits() } else { number as i64 as u64 },
                    )
                }
                (Some(constant), _) => match self.boxed_constant(constant) {
                    Boxed::Bits(bits) => (exit::Source::Constant, bits),
                    Boxed::Builtin(builtin) => (exit::Source::Builtin, builtin as u64),
                    Boxed::Address(location) => {
                        self.word(exit::Source::Constant as u64);
                        return self.exits.descriptors.address(location);
                    }
                },
            },
        };
        self.word(kind as u64);
        self.word(payload);
    }

    pub(super) fn hand_over(&mut self, node: &Node) -> Option<Value> {
        let (base, top) = (self.frame.base, self.frame.top);
        let values: Vec<_> = node.operands.iter().map(|&operand| self.tagged(operand)).collect();
        match node.op {
            mir::Op::LoadFrame(slot) => Some(self.b.load(Type::Tagged, at(base, slot * WORD), Region::SHADOW_STACK)),
            mir::Op::Reentered(index) => Some(self.b.load(Type::Tagged, at(top, index * WORD), Region::SHADOW_STACK)),
            mir::Op::StoreFrame(slot) => {
                self.b.store(at(base, slot * WORD), Region::SHADOW_STACK, values[0]);
                None
            }
            mir::Op::Reenter(header) => {
                for (slot, &value) in (0..).zip(&values) {
                    self.b.store(at(base, slot * WORD), Region::SHADOW_STACK, value);
                }
                let reentry = self.b.word(exit::reentry(header, values.len() as u32));
                self.b.store(at(self.isolate, isolate::REENTRY), Region::ANY, reentry);
                Some(self.b.emit(Type::I64, Op::Constant(value::REENTER)))
            }
            ref other => unreachable!("{other:?} hands nothing over"),
        }
    }
}
