//! Splits a generator or an async function into the function that starts it and a state machine.
//!
//! The builder writes one body, in which each suspension is a plain jump to the block that resumes it. Only the values
//! that are live across those jumps get slots in the frame.

use indexmap::IndexMap;
use perry_abi::RuntimeCall;
use perry_abi::calls::coroutine::Suspension;
use perry_mir::cfg::{Cfg, Liveness};
use perry_mir::*;
use rustc_hash::FxHashMap;

use crate::variables::{Variable, Variables, compact};

/// A suspension. The first is the start of the body, which hands nothing over.
pub struct Point {
    /// Ends with the [`Op::Suspend`] of the value handed over, and jumps to `resume`.
    pub block: Block,
    /// Its first parameters are the mode and the value sent.
    pub resume: Block,
    pub suspension: Suspension,
    pub position: u32,
}

const STATE: u32 = 0;

/// Adds the state machine to `program`, and gives the body of the function that starts it.
pub fn split(program: &mut Program, info: &FunctionInfo, mut body: Body, points: &[Point]) -> Body {
    let cfg = Cfg::new(&body);
    if !cfg.is_reachable(points[0].block) {
        return compact(&body);
    }
    let suspensions = points.iter().filter(|_| info.kind == FunctionKind::Async).map(|it| it.position).collect();
    let liveness = Liveness::new(&body, &cfg);
    let points: Vec<_> = (0..).zip(points).filter(|(_, point)| cfg.is_reachable(point.block)).collect();
    let live = |point: &Point| &liveness.live_in[point.resume];
    let mut slots = IndexMap::new();
    for &value in points.iter().flat_map(|(_, point)| live(point)) {
        let next = STATE + 1 + slots.len() as u32;
        slots.entry(value).or_insert(next);
    }
    let scope = program.scopes.push(ScopeInfo { slot_count: STATE + 1 + slots.len() as u32, open: false });
    let start = points[0].1;
    let starter = start_body(body.clone(), info.kind, start.block, live(start), scope, program.functions.next_key());

    body.blocks[Body::ENTRY] = BlockData::default();
    let [callee, _, _, mode, sent] = [(); 5].map(|()| body.add_parameter(Body::ENTRY, Type::ANY));
    let frame = body.append(Body::ENTRY, Op::ClosureEnvironment, &[callee], 0);
    let mut machine = Machine { body, scope, frame, slots };
    let blocks: Vec<_> = cfg.order.iter().copied().filter(|&block| cfg.dominates(start.resume, block)).collect();
    blocks.iter().for_each(|&block| machine.save_results(block));
    blocks.iter().for_each(|&block| machine.mark_return(block));
    let (mut cases, mut reloads) = (Vec::new(), FxHashMap::default());
    for &(number, point) in &points {
        let mut state = 0;
        if number > 0 {
            state = number << 2 | point.suspension as i32;
            machine.suspend(point.block, live(point), state);
        }
        let block = machine.body.add_block();
        for &value in live(point) {
            reloads.insert(machine.body.append(block, Op::LoadSlot(scope, machine.slots[&value]), &[frame], 0), value);
        }
        let arguments = [mode, sent].into_iter().collect();
        machine.body.blocks[block].terminator = Terminator::Jump(Edge { block: point.resume, arguments });
        cases.push((state, Edge::from(block)));
    }
    let value = machine.body.append(Body::ENTRY, Op::LoadSlot(scope, STATE), &[frame], 0);
    let default = cases.remove(0).1;
    machine.body.blocks[Body::ENTRY].terminator = Terminator::Switch { value, cases, default };

    let info = FunctionInfo {
        kind: FunctionKind::CoroutineBody,
        suspensions,
        parameters: vec![Type::ANY; 2],
        collects_from: None,
        runs_once: false,
        source: 0..0,
        ..info.clone()
    };
    program.functions.push(Function { info, body: machine.repair(&reloads) });
    starter
}

/// Cuts `body` off at the start point, where it makes the frame and hands `machine` to the runtime.
fn start_body(
    mut body: Body,
    kind: FunctionKind,
    at: Block,
    live: &[Value],
    scope: ScopeId,
    machine: FunctionId,
) -> Body {
    let position = body.blocks[at].insts.pop().map_or(0, |suspend| body.nodes[suspend].position);
    let first = [&[body.constant(Constant::Int(0))], live].concat();
    let frame = body.append(at, Op::NewEnvironment(scope), &first, position);
    let closure = body.append(at, Op::NewClosure(machine), &[frame], position);
    let callee = body.blocks[Body::ENTRY].parameters[0];
    let (call, operands) = match kind {
        FunctionKind::Generator => (RuntimeCall::NewGenerator, &[callee, closure][..]),
        FunctionKind::AsyncGenerator => (RuntimeCall::NewAsyncGenerator, &[callee, closure][..]),
        _ => (RuntimeCall::StartAsync, &[closure][..]),
    };
    let result = body.append(at, Op::Runtime(call), operands, position);
    body.blocks[at].terminator = Terminator::Return(result);
    compact(&body)
}

struct Machine {
    body: Body,
    scope: ScopeId,
    frame: Value,
    slots: IndexMap<Value, u32>,
}

impl Machine {
    fn store(&mut self, slot: u32, value: Value) -> Value {
        let op = Op::StoreSlot(self.scope, slot);
        let ty = op.result_type();
        self.body.nodes.push(Node::new(op, &[self.frame, value], ty))
    }

    /// Stores the results of instructions where they are made, so that a value which a loop leaves alone is stored once.
    fn save_results(&mut self, block: Block) {
        let insts = std::mem::take(&mut self.body.blocks[block].insts);
        for (index, &inst) in insts.iter().enumerate() {
            self.body.blocks[block].insts.push(inst);
            let Some(&slot) = self.slots.get(&inst) else { continue };
            let store = self.store(slot, inst);
            match self.body.blocks[block].terminator {
                Terminator::Catch { normal: Edge { block: next, .. }, .. } if index + 1 == insts.len() => {
                    self.body.blocks[next].insts.insert(0, store);
                }
                _ => self.body.blocks[block].insts.push(store),
            }
        }
    }

    fn set_state(&mut self, block: Block, state: i32) {
        let state = self.body.constant(Constant::Int(state.into()));
        let store = self.store(STATE, state);
        self.body.blocks[block].insts.push(store);
    }

    fn mark_return(&mut self, block: Block) {
        if let Terminator::Return(value) = self.body.blocks[block].terminator {
            self.set_state(block, Suspension::Return as i32);
            let result = self.body.append(block, Op::Suspend(Suspension::Return, 0), &[value], 0);
            self.body.blocks[block].terminator = Terminator::Return(result);
        }
    }

    fn suspend(&mut self, block: Block, live: &[Value], state: i32) {
        let result = self.body.blocks[block].insts.pop().expect("a point ends with its `Suspend`");
        for &value in live {
            // A merge may change on every turn of an inner loop, so it is stored only here.
            let is_merge = self.body.nodes[value].op == Op::Parameter && self.body.ty(value) == Type::UNKNOWN;
            if is_merge {
                let store = self.store(self.slots[&value], value);
                self.body.blocks[block].insts.push(store);
            }
        }
        self.set_state(block, state);
        self.body.blocks[block].insts.push(result);
        self.body.blocks[block].terminator = Terminator::Return(result);
    }

    /// Restores SSA form, now that each saved value is also defined by the loads in `reloads`.
    fn repair(self, reloads: &FxHashMap<Value, Value>) -> Body {
        let Machine { mut body, slots, .. } = self;
        let mut variables = Variables::default();
        let of: FxHashMap<Value, Variable> = slots.keys().map(|&value| (value, variables.declare())).collect();
        for block in Cfg::new(&body).order {
            let mut data = std::mem::take(&mut body.blocks[block]);
            let rename = |body: &mut Body, variables: &mut Variables, value: &mut Value| {
                *value = of.get(value).map_or(*value, |&variable| variables.read(body, block, variable));
            };
            for &value in data.parameters.iter().chain(&data.insts) {
                let mut operands = std::mem::take(&mut body.nodes[value].operands);
                operands.iter_mut().for_each(|operand| rename(&mut body, &mut variables, operand));
                body.nodes[value].operands = operands;
                if let Some(&variable) = of.get(reloads.get(&value).unwrap_or(&value)) {
                    variables.write(block, variable, value);
                }
            }
            data.terminator.for_each_use_mut(|value| rename(&mut body, &mut variables, value));
            body.blocks[block] = data;
        }
        variables.finish(&mut body);
        compact(&body)
    }
}
