//! Lowers one unit. This file walks its blocks; the others each expand one family of operations.

mod arithmetic;
mod boxing;
pub(crate) mod builder;
mod calls;
mod exits;
mod frame;
mod guards;
mod memory;
mod operators;
mod properties;
mod strings;

pub use frame::signature_of;

use crate::statics::{Blob, Site, Statics};
use builder::{Builder, at};
use cranelift_entity::SecondaryMap;
use indexmap::IndexSet;
use perry_abi::calls::Kind;
use perry_abi::{RuntimeCall, isolate, value};
use perry_lir::{self as lir, Condition, Region, Terminator, Type, UnaryOp};
use perry_mir::cfg::{self, Cfg, Loops};
use perry_mir::{self as mir, Body, Comparison, ExitId, Heat, Image, Node, Op, Place, Representation, Unit, UnitId};
use rustc_hash::{FxBuildHasher, FxHashMap};

pub struct Lowered {
    pub function: lir::Function,
    pub exits: Blob,
    /// Numbered from 1.
    pub sites: Vec<Site>,
}

pub fn uses_cache(op: &Op) -> bool {
    matches!(op, Op::Runtime(call) if call.signature().parameters.contains(&Kind::Cache))
}

struct Lowerer<'a> {
    image: &'a Image,
    statics: &'a Statics,
    id: UnitId,
    unit: &'a Unit,
    body: &'a Body,
    b: Builder,
    isolate: lir::Value,
    frame: frame::Frame,
    values: SecondaryMap<mir::Value, Option<lir::Value>>,
    blocks: SecondaryMap<mir::Block, Option<lir::Block>>,
    use_counts: SecondaryMap<mir::Value, u32>,
    is_called: SecondaryMap<mir::Value, bool>,
    regions: FxHashMap<Place, Region>,
    sites: IndexSet<Site, FxBuildHasher>,
    exits: exits::Exits,
    next_cache: u32,
    /// The instruction being lowered, for its position.
    node: Option<&'a Node>,
    /// Where its exception goes, if it has a catch edge.
    handler: Option<lir::Block>,
    /// Returns `EXCEPTION`.
    unwind: lir::Block,
    /// Whether the current block is worth inline fast paths.
    expand: bool,
}

pub fn lower_unit(image: &Image, statics: &Statics, id: UnitId) -> Lowered {
    let unit = &image.units[id];
    let _suspect = mir::blame::suspect(&image.program, unit.function);
    let name = image.program.name_of(unit.function);
    let tier = match unit.heat {
        Heat::Hot => lir::Tier::Hot,
        Heat::Warm => lir::Tier::Warm,
        Heat::Cold => lir::Tier::Cold,
    };
    let mut b = Builder::new(statics.unit(id).code, name, tier);
    let isolate = b.parameter(lir::Function::ENTRY, Type::Pointer);
    let frame = frame::Frame::new(&mut b);
    let unwind = b.cold_block();
    let mut lowerer = Lowerer {
        image,
        statics,
        id,
        unit,
        body: &unit.body,
        b,
        isolate,
        frame,
        values: SecondaryMap::new(),
        blocks: SecondaryMap::new(),
        use_counts: SecondaryMap::new(),
        is_called: SecondaryMap::new(),
        regions: FxHashMap::default(),
        sites: IndexSet::default(),
        exits: exits::Exits::default(),
        next_cache: statics.unit(id).first_cache,
        node: None,
        handler: None,
        unwind,
        expand: true,
    };
    lowerer.note_origin(image.program.functions[unit.function].info.source.start, None);
    lowerer.lower_body();
    lowerer.note_origin(Node::NO_POSITION, None);
    lowerer.finish_frame();
    Lowered {
        function: lowerer.b.finish(),
        exits: lowerer.exits.descriptors,
        sites: lowerer.sites.into_iter().collect(),
    }
}

fn machine_type(ty: mir::Type) -> Type {
    match ty.representation() {
        Representation::Bool => Type::Bool,
        Representation::Int => Type::I64,
        Representation::Double => Type::F64,
        Representation::Tagged => Type::Tagged,
        Representation::Raw => Type::Pointer,
    }
}

impl<'a> Lowerer<'a> {
    fn lower_body(&mut self) {
        let body = self.body;
        let cfg = Cfg::new(body);
        let loops = Loops::new(&cfg);
        for &block in &cfg.order {
            let data = &body.blocks[block];
            for &inst in &data.insts {
                cfg::for_each_use(body, inst, |value| self.use_counts[value] += 1);
                if let Op::Call { .. } = body.nodes[inst].op {
                    self.is_called[body.nodes[inst].operands[0]] = true;
                }
            }
            cfg::for_each_terminator_use(body, block, |value| self.use_counts[value] += 1);
            let lowered = if data.cold { self.b.cold_block() } else { self.b.block() };
            self.blocks[block] = Some(lowered);
            if block != Body::ENTRY {
                for &parameter in &data.parameters {
                    self.values[parameter] = Some(self.b.parameter(lowered, machine_type(body.ty(parameter))));
                }
            }
        }
        self.lower_prologue();
        for &block in &cfg.order {
            self.b.current = self.block(block);
            self.expand = !body.blocks[block].cold && (self.unit.heat > Heat::Cold || loops.depth(block) > 0);
            self.lower_block(&body.blocks[block]);
        }
        self.node = None;
        self.note_origin(Node::NO_POSITION, None);
        self.finish_exits();
        self.b.current = self.unwind;
        let status = self.b.word(value::EXCEPTION);
        self.b.terminate(Terminator::Return(status));
    }

    fn block(&self, block: mir::Block) -> lir::Block {
        self.blocks[block].expect("the block is reachable")
    }

    fn lower_block(&mut self, data: &'a mir::BlockData) {
        let mut insts = &data.insts[..];
        // A condition that only the branch uses is never made into a value.
        let fused = match (&data.terminator, insts.split_last()) {
            (mir::Terminator::Branch { condition, .. }, Some((last, rest)))
                if last == condition && self.use_counts[*last] == 1 && self.branches_directly(*last) =>
            {
                insts = rest;
                true
            }
            _ => false,
        };
        while let [inst, rest @ ..] = insts {
            let node = &self.body.nodes[*inst];
            self.node = Some(node);
            self.note_origin(node.position, node.origin);
            if let Op::Allocate(_) = node.op {
                insts = &insts[self.allocate_run(insts)..];
                continue;
            }
            if let (mir::Terminator::Catch { thrown, .. }, []) = (&data.terminator, rest) {
                self.handler = Some(self.edge_block(thrown));
            }
            self.values[*inst] = self.lower_inst(*inst, node);
            self.handler = None;
            insts = rest;
        }
        self.lower_terminator(&data.terminator, fused);
    }

    fn lower_terminator(&mut self, terminator: &'a mir::Terminator, fused: bool) {
        match terminator {
            mir::Terminator::Jump(edge)
            | mir::Terminator::Catch { normal: edge, .. }
            | mir::Terminator::Entries { start: edge, .. } => self.jump_along(edge),
            mir::Terminator::Branch { condition, then, otherwise } => {
                let (yes, no) = (self.edge_block(then), self.edge_block(otherwise));
                if fused {
                    let node = &self.body.nodes[*condition];
                    self.node = Some(node);
                    self.note_origin(node.position, node.origin);
                    self.branch_on_inst(*condition, yes, no);
                } else {
                    self.branch_on_truth(*condition, yes, no);
                }
            }
            mir::Terminator::Switch { value, cases, default } => {
                let cases = cases.iter().map(|(label, edge)| (*label as u32, self.edge_block(edge).into())).collect();
                let default = self.edge_block(default).into();
                let value = match self.representation(*value) {
                    Representation::Int => self.int(*value),
                    _ => self.tagged(*value),
                };
                let value = self.b.low_half(value);
                self.b.terminate(Terminator::Switch { value, cases, default });
            }
            mir::Terminator::Return(value) => {
                let value = self.tagged(*value);
                self.b.terminate(Terminator::Return(value));
            }
            mir::Terminator::Unreachable => self.b.terminate(Terminator::Unreachable),
            mir::Terminator::Exit(exit) => {
                let target = self.exit_block(*exit);
                self.b.jump(target, &[]);
            }
        }
    }

    fn jump_along(&mut self, edge: &mir::Edge) {
        let parameters = &self.body.blocks[edge.block].parameters;
        let arguments = edge.arguments.iter().zip(parameters);
        let arguments: Vec<_> = arguments.map(|(&from, &to)| self.held_as(from, self.representation(to))).collect();
        self.b.jump(self.block(edge.block), &arguments);
    }

    /// A block without parameters that follows the edge.
    fn edge_block(&mut self, edge: &mir::Edge) -> lir::Block {
        if edge.arguments.is_empty() {
            return self.block(edge.block);
        }
        let block = if self.body.blocks[edge.block].cold { self.b.cold_block() } else { self.b.block() };
        self.in_block(block, |this| this.jump_along(edge));
        block
    }

    fn in_block(&mut self, block: lir::Block, fill: impl FnOnce(&mut Self)) {
        let resume = std::mem::replace(&mut self.b.current, block);
        fill(self);
        self.b.current = resume;
    }

    fn thrown(&self) -> lir::Block {
        self.handler.unwrap_or(self.unwind)
    }

    fn exit_of(&mut self, node: &Node) -> lir::Block {
        let exit: ExitId = node.exit.expect("an instruction that can fail has an exit");
        self.exit_block(exit)
    }

    /// Gives the result, held as the node's type says, if it has one.
    fn lower_inst(&mut self, inst: mir::Value, node: &'a Node) -> Option<lir::Value> {
        let operands = &node.operands[..];
        Some(match node.op {
            _ if self.branches_directly(inst) => self.boolean_from(|this, yes, no| this.branch_on_inst(inst, yes, no)),
            Op::Runtime(call) => self.lower_runtime(call, inst, node),
            Op::Call { text } => self.call_closure(operands, text),
            Op::CallDirect(unit) => self.call_unit(unit, operands),
            Op::ConstructResult => self.construct_result(operands[0], operands[1]),
            Op::CheckInitialized(name) => self.check_initialized(operands[0], name),
            Op::Hint(_) | Op::Suspend(..) | Op::Resumed(_) => self.held_as(operands[0], node.ty.representation()),
            Op::Not => {
                let operand = self.held_as(operands[0], Representation::Bool);
                self.b.unary(UnaryOp::Not, operand)
            }
            Op::Throw => {
                let thrown = self.tagged(operands[0]);
                self.b.store(at(self.isolate, isolate::EXCEPTION), Region::ANY, thrown);
                self.b.jump(self.thrown(), &[]);
                self.b.current = self.b.cold_block();
                return None;
            }
            Op::TakeException => {
                let thrown = self.b.load(Type::Tagged, at(self.isolate, isolate::EXCEPTION), Region::ANY);
                let empty = self.b.word(value::EMPTY);
                self.b.store(at(self.isolate, isolate::EXCEPTION), Region::ANY, empty);
                thrown
            }
            Op::Propagate => {
                let status = self.tagged(operands[0]);
                self.check_status(status)
            }
            Op::Guard(test) => return self.guard(test, node),
            Op::Refine(test) => self.refine(test, node),
            Op::GuardBounds => {
                let (index, length, exit) = (self.int(operands[0]), self.int(operands[1]), self.exit_of(node));
                let in_bounds = self.b.compare(Condition::UnsignedLess, index, length);
                self.b.require(in_bounds, exit);
                index
            }
            Op::Int(op, checks) => self.int_op(op, checks, node),
            Op::Double(op) => self.double_op(op, operands),
            Op::ToInt32 => self.truncate_to_int32(operands[0]),
            Op::Compare(comparison) => self.compare_numbers(comparison, operands[0], operands[1]),
            Op::Identical => {
                let (left, right) = (self.tagged(operands[0]), self.tagged(operands[1]));
                self.b.compare(Condition::Equal, left, right)
            }
            Op::Select => {
                let condition = self.held_as(operands[0], Representation::Bool);
                let [then, otherwise] = [1, 2].map(|index| self.held_as(operands[index], node.ty.representation()));
                self.b.select(condition, then, otherwise)
            }
            Op::StringLength => {
                let string = self.tagged(operands[0]);
                self.string_length(string)
            }
            Op::CodeUnit => self.code_unit(operands[0], operands[1]),
            Op::LoadFrame(_) | Op::StoreFrame(_) | Op::Reenter(_) | Op::Reentered(_) => return self.hand_over(node),
            _ => return self.access_memory(node),
        })
    }

    fn compare_numbers(&mut self, comparison: Comparison, left: mir::Value, right: mir::Value) -> lir::Value {
        let common = (self.body.ty(left) | self.body.ty(right)).representation();
        let condition = match comparison {
            Comparison::Equal => Condition::Equal,
            Comparison::Less => Condition::Less,
            Comparison::LessOrEqual => Condition::LessOrEqual,
            Comparison::InBounds => Condition::UnsignedLess,
        };
        let (left, right) = (self.held_as(left, common), self.held_as(right, common));
        self.b.compare(condition, left, right)
    }

    fn lower_runtime(&mut self, call: RuntimeCall, inst: mir::Value, node: &'a Node) -> lir::Value {
        let cache = uses_cache(&node.op).then(|| {
            self.next_cache += 1;
            isolate::CACHES + (self.next_cache - 1) * size_of::<isolate::InlineCache>() as u32
        });
        if !self.expand || !(operators::has_fast_path(call) || properties::has_fast_path(call)) {
            return self.call_runtime_with(call, &node.operands, cache);
        }
        // The slow path stays warm where real programs often take it.
        let is_rare = operators::is_usually_numeric(call)
            || matches!(call, RuntimeCall::StringFromCodeUnit | RuntimeCall::FindAtom);
        let slow = if is_rare { self.b.cold_block() } else { self.b.side_block() };
        let done = self.b.join(machine_type(call_type(call)));
        match operators::has_fast_path(call) {
            true => self.operator_fast_path(call, &node.operands, done, slow),
            false => self.property_fast_path(call, inst, cache.unwrap_or(0), done, slow),
        }
        self.b.current = slow;
        let result = self.call_runtime_with(call, &node.operands, cache);
        self.b.jump(done, &[result]);
        self.b.enter_join(done)
    }
}

fn call_type(call: RuntimeCall) -> mir::Type {
    Op::Runtime(call).result_type()
}
