//! Both sides of an exit: leaving specialised code with a descriptor (see [`perry_abi::exit`]), and the operations by
//! which generic code takes over and hands back.
//!
//! An exit's own code only stores values, and exits that start with the same values, as those of one inlined call do,
//! share the code that stores them. So the many exits of a body cost little.

use super::Lowerer;
use super::boxing::Boxed;
use super::builder::at;
use crate::statics::Blob;
use indexmap::IndexSet;
use perry_abi::cell::WORD;
use perry_abi::exit::{self, Stored};
use perry_abi::{RuntimeCall, isolate, value};
use perry_lir::{BinaryOp, Block, CallEffects, Op, Region, Terminator, Type, Value};
use perry_mir::{self as mir, Body, Convention, Exit, ExitId, Node, Representation, Source, Storage};
use rustc_hash::{FxBuildHasher, FxHashMap};

#[derive(Default)]
pub struct Exits {
    pub descriptors: Blob,
    blocks: FxHashMap<ExitId, Block>,
    /// Their blocks are filled in at the end.
    pending: Vec<Pending>,
}

struct Pending {
    stored: Vec<mir::Value>,
    block: Block,
    /// An offset into the descriptors.
    descriptor: u32,
}

type StoredValues = IndexSet<mir::Value, FxBuildHasher>;

impl<'a> Lowerer<'a> {
    pub(super) fn exit_block(&mut self, id: ExitId) -> Block {
        if let Some(&block) = self.exits.blocks.get(&id) {
            return block;
        }
        let exit = &self.body.exits[id];
        let stored: StoredValues = exit.values().filter(|&value| self.body.as_constant(value).is_none()).collect();
        let (block, descriptor) = (self.b.cold_block(), self.exits.descriptors.end());
        self.describe(exit, &stored);
        self.exits.pending.push(Pending { stored: stored.into_iter().collect(), block, descriptor });
        self.exits.blocks.insert(id, block);
        block
    }

    pub(super) fn finish_exits(&mut self) {
        let mut pending = std::mem::take(&mut self.exits.pending);
        if !pending.is_empty() {
            pending.sort_by(|a, b| a.stored.cmp(&b.stored));
            let departure = self.departure();
            self.store_values(&pending, 0, departure);
        }
    }

    /// `onward` takes a descriptor, and stores the first `shared` values, which all these exits have in common.
    fn store_values(&mut self, exits: &[Pending], shared: usize, onward: Block) {
        for group in exits.chunk_by(|a, b| a.stored.len() > shared && a.stored.get(shared) == b.stored.get(shared)) {
            let (first, last) = (&group[0], &group[group.len() - 1]);
            let common = first.stored.iter().zip(&last.stored).take_while(|(a, b)| a == b).count();
            self.b.current = if group.len() == 1 { first.block } else { self.b.cold_block() };
            let block = self.b.current;
            for (slot, &value) in (0..).zip(&first.stored[..common]).skip(shared) {
                let held = match self.representation(value) {
                    Representation::Bool => self.tagged(value),
                    _ => self.native(value),
                };
                self.b.store(at(self.frame.top, slot * WORD), Region::SHADOW_STACK, held);
            }
            if group.len() == 1 {
                let descriptor = self.b.constant(Type::I32, first.descriptor.into());
                self.b.jump(onward, &[descriptor]);
            } else {
                let descriptor = self.b.parameter(block, Type::I32);
                self.b.jump(onward, &[descriptor]);
                self.store_values(group, common, block);
            }
        }
    }

    fn reentries(&self) -> &'a [mir::Edge] {
        match &self.body.blocks[Body::ENTRY].terminator {
            mir::Terminator::Entries { reentries, .. } => reentries,
            _ => &[],
        }
    }

    fn departure(&mut self) -> Block {
        let block = self.b.cold_block();
        let offset = self.b.parameter(block, Type::I32);
        self.in_block(block, |this| {
            let (first, offset) =
                (this.address(Type::I64, (this.statics.unit(this.id).exits, 0)), this.b.zero_extend(offset));
            let descriptor = this.b.binary(BinaryOp::Add, first, offset);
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
        block
    }

    fn number(&mut self, number: impl Into<u64>) {
        self.exits.descriptors.leb128(number.into());
    }

    fn describe(&mut self, exit: &Exit, stored: &StoredValues) {
        self.number(!self.reentries().is_empty());
        self.number(stored.len() as u64);
        for &value in stored {
            self.number(match self.representation(value) {
                Representation::Int => Stored::Integer,
                Representation::Double => Stored::Double,
                _ => Stored::Boxed,
            } as u64);
        }
        self.number(exit.objects.len() as u64);
        for object in &exit.objects {
            self.exits.descriptors.word(object.allocation.header.to_bits());
            self.number(object.words.len() as u64);
            for (&source, &storage) in object.words.iter().zip(&object.allocation.words) {
                self.describe_source(source, storage, stored);
            }
        }
        self.number(exit.frames.len() as u64);
        for (depth, frame) in exit.frames.iter().rev().enumerate() {
            let resume = self.image.resumes[frame.function].expect("an exit's function has a resume unit");
            let Convention::Resume { points, slots, slot_count } = &self.image.units[resume].convention else {
                unreachable!("a resume unit has the resume convention")
            };
            let point = frame.point;
            self.exits.descriptors.address((self.statics.unit(resume).code, 0));
            self.number(points[&point]);
            self.number(*slot_count);
            let generic = &self.image.program.functions[frame.function].body;
            let call = point.in_call.then(|| generic.blocks[point.block].insts[point.index as usize - 1]);
            // The innermost frame's call has finished, and its result is among the values.
            let awaited = call.filter(|_| depth > 0);
            self.number(awaited.map_or(0, |call| slots[&call] + 1));
            self.number(frame.values.len() as u64);
            for (name, source) in &frame.values {
                self.number(slots[name]);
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
                        exit::Source::Word,
                        if storage == Storage::Double { number.to_bits() } else { number as i64 as u64 },
                    )
                }
                (Some(constant), _) => match self.boxed_constant(constant) {
                    Boxed::Bits(bits) => (exit::Source::Word, bits),
                    Boxed::Builtin(builtin) => (exit::Source::Builtin, builtin as u64),
                    Boxed::Address(location) => {
                        self.number(exit::Source::Word as u64);
                        return self.exits.descriptors.address(location);
                    }
                },
            },
        };
        let (kind, payload) = match kind {
            exit::Source::Word if payload <= u32::MAX.into() => (exit::Source::Small, payload),
            exit::Source::Word if payload >> 32 == value::INT_TAG >> 32 => {
                (exit::Source::Int32, payload - value::INT_TAG)
            }
            exit::Source::Word => {
                self.number(kind as u64);
                return self.exits.descriptors.word(payload);
            }
            _ => (kind, payload),
        };
        self.number(payload << exit::SOURCE_BITS | kind as u64);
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
