//! A field declared as `x: number;` is defined as `undefined` and then assigned by the constructor. If nothing can look
//! in between, the `undefined` is dropped, so that the slot can hold unboxed numbers from birth.

use perry_abi::RuntimeCall as Call;
use perry_mir::cfg::Cfg;
use perry_mir::{Body, Constant, Function, FunctionKind, Op, Terminator, Value};

pub fn reserve_fields(function: &mut Function) {
    if !matches!(function.info.kind, FunctionKind::BaseClass | FunctionKind::DerivedClass) {
        return;
    }
    let body = &mut function.body;
    let cfg = Cfg::new(body);
    let fresh = (function.info.kind == FunctionKind::BaseClass).then(|| body.blocks[Body::ENTRY].parameters[1]);
    let mut state = State { fresh, pending: Vec::new(), defined: Vec::new() };
    // In this order, a block comes after every block that can run before it, but for loops.
    for &block in &cfg.order {
        if cfg.starts_cycle(block) {
            state.expose();
        }
        for inst in body.blocks[block].insts.clone() {
            let returns = cfg.order.iter().filter(|&&end| matches!(body.blocks[end].terminator, Terminator::Return(_)));
            let is_certain = || returns.clone().all(|&end| cfg.dominates(block, end));
            if let Some(definition) = state.step(body, inst, is_certain) {
                body.nodes[definition].op = Op::Runtime(Call::ReserveNamed);
                body.nodes[definition].operands.pop();
            }
        }
        let terminator = &body.blocks[block].terminator;
        let branches = matches!(terminator, Terminator::Branch { .. } | Terminator::Switch { .. });
        let passes_this = terminator.uses().any(|value| Some(value) == state.fresh);
        // An object that others can see must not be left half made by a branch that throws.
        if passes_this || matches!(terminator, Terminator::Catch { .. }) || branches && state.fresh.is_none() {
            state.expose();
        }
    }
}

struct State {
    /// `this`, for as long as nothing else refers to it.
    fresh: Option<Value>,
    /// The definitions as `undefined` that nothing has had a chance to see.
    pending: Vec<Value>,
    /// The object and key of every field so far.
    defined: Vec<(Value, Value)>,
}

impl State {
    fn expose(&mut self) {
        self.fresh = None;
        self.pending.clear();
    }

    /// Gives the definition that the instruction overwrites, if there is one.
    fn step(&mut self, body: &Body, inst: Value, is_certain: impl Fn() -> bool) -> Option<Value> {
        let node = &body.nodes[inst];
        let target = || (node.operands[0], node.operands[1]);
        let pending = |this: &Self| {
            this.pending.iter().position(|&definition| body.nodes[definition].operands[..2] == node.operands[..2])
        };
        let stores_this = node.operands.get(2).is_some_and(|&value| Some(value) == self.fresh);
        match node.op {
            Op::Runtime(Call::DefineNamed)
                if !stores_this && self.defined.first().is_none_or(|first| first.0 == target().0) =>
            {
                self.defined.push(target());
                if body.as_constant(node.operands[2]) == Some(Constant::Undefined) {
                    self.pending.push(inst);
                }
            }
            // A field is an own data property, so using it runs no user code.
            Op::Runtime(Call::SetNamed | Call::GetNamed) if !stores_this && self.defined.contains(&target()) => {
                let definition = self.pending.swap_remove(pending(self)?);
                return (node.op == Op::Runtime(Call::SetNamed) && is_certain()).then_some(definition);
            }
            _ if self.fresh.is_some_and(|this| !node.operands.contains(&this)) => {}
            _ if self.fresh.is_none() && !node.op.effects().any(perry_abi::Effects::THROWS) => {}
            _ => self.expose(),
        }
        None
    }
}
