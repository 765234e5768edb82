//! Folding, dead code, and a control-flow graph with nothing to spare.

use super::fold;
use crate::World;
use cranelift_entity::SecondaryMap;
use perry_abi::Effects;
use perry_mir::cfg::{Cfg, for_each_use};
use perry_mir::{Block, BlockData, Body, Constant, Edge, Op, Program, Terminator, Test, Type, Value};
use smallvec::SmallVec;

const MAX_ROUNDS: usize = 6;

/// Values that stand for others until the uses are rewritten.
#[derive(Default)]
pub struct Replacements(SecondaryMap<Value, Option<Value>>);

impl Replacements {
    pub fn insert(&mut self, from: Value, to: Value) {
        self.0[from] = Some(to);
    }

    pub fn resolve(&self, mut value: Value) -> Value {
        while let Some(next) = self.0[value] {
            value = next;
        }
        value
    }

    pub fn resolve_operands(&self, body: &mut Body, inst: Value) {
        body.nodes[inst].operands.iter_mut().for_each(|operand| *operand = self.resolve(*operand));
    }

    /// Replaces an instruction with an equal value. Gives false if it has to stay, as a refinement of that value.
    pub fn replace(&mut self, body: &mut Body, inst: Value, equal: Value) -> bool {
        let ty = body.ty(inst);
        if body.ty(equal).can_stand_for(ty) {
            self.insert(inst, equal);
            return true;
        }
        let node = &mut body.nodes[inst];
        (node.op, node.operands, node.exit) = (Op::Refine(Test::Type(ty)), [equal].into_iter().collect(), None);
        false
    }

    pub fn apply(&self, body: &mut Body) {
        body.map_uses(|value| self.resolve(value));
    }
}

pub fn simplify(world: &World, body: &mut Body) {
    for _ in 0..MAX_ROUNDS {
        tidy(body);
        narrow_parameters(body);
        if !fold_all(body, Some(world.program)) {
            return;
        }
    }
    tidy(body);
}

/// Leaves the types of block parameters alone: in generic code a number stays boxed as it is.
pub fn simplify_generic(body: &mut Body) {
    tidy(body);
    if fold_all(body, None) {
        tidy(body);
    }
}

pub fn tidy(body: &mut Body) {
    skip_empty_blocks(body);
    drop_trivial_parameters(body);
    drop_dead_code(body);
    merge_blocks(body);
}

/// Leaves nothing in the arenas that a scan of them could mistake for code.
pub fn forget_unused_nodes(body: &mut Body) {
    let cfg = Cfg::new(body);
    let mut used = SecondaryMap::<Value, bool>::new();
    for block in body.blocks.keys() {
        if !cfg.is_reachable(block) {
            body.blocks[block] = BlockData::default();
        }
        for &inst in &body.blocks[block].insts {
            used[inst] = true;
            for_each_use(body, inst, |value| used[value] = true);
        }
        perry_mir::cfg::for_each_terminator_use(body, block, |value| used[value] = true);
    }
    for (_, node) in body.nodes.iter_mut().filter(|(value, _)| !used[*value]) {
        (node.op, node.exit) = (Op::Parameter, None);
    }
}

fn fold_all(body: &mut Body, program: Option<&Program>) -> bool {
    let mut replacements = Replacements::default();
    let mut changed = false;
    for block in Cfg::new(body).order {
        let mut kept = Vec::new();
        let insts = std::mem::take(&mut body.blocks[block].insts);
        let last = insts.last().copied();
        for inst in insts {
            replacements.resolve_operands(body, inst);
            let node = body.nodes[inst].clone();
            if let Some(value) = fold::fold(body, program, &node).filter(|&value| body.ty(value).can_stand_for(node.ty))
            {
                replacements.insert(inst, value);
                changed = true;
                continue;
            }
            if let (Op::Guard(test), Some(&operand), Some(exit)) = (&node.op, node.operands.first(), node.exit) {
                match fold::verdict(body, program, *test, operand) {
                    Some(true) => (body.nodes[inst].op, body.nodes[inst].exit) = (Op::Refine(*test), None),
                    Some(false) => {
                        body.blocks[block].terminator = Terminator::Exit(exit);
                        changed = true;
                        break;
                    }
                    None => {}
                }
            }
            kept.push(inst);
        }
        let still_throws = kept.last().copied() == last;
        body.blocks[block].insts = kept;
        changed |= fold_terminator(body, program, block, still_throws, &replacements);
    }
    replacements.apply(body);
    changed
}

fn fold_terminator(
    body: &mut Body,
    program: Option<&Program>,
    block: Block,
    throws: bool,
    replacements: &Replacements,
) -> bool {
    let mut terminator = std::mem::take(&mut body.blocks[block].terminator);
    let taken = match &mut terminator {
        Terminator::Catch { normal, .. } if !throws => Some(normal.clone()),
        Terminator::Branch { condition, then, otherwise } => {
            *condition = replacements.resolve(*condition);
            while body.nodes[*condition].op == Op::Not {
                *condition = replacements.resolve(body.nodes[*condition].operands[0]);
                std::mem::swap(then, otherwise);
            }
            let is_same = then.block == otherwise.block && then.arguments == otherwise.arguments;
            let truth = if is_same { Some(true) } else { fold::truth(body, program, *condition) };
            truth.map(|truth| if truth { then.clone() } else { otherwise.clone() })
        }
        Terminator::Switch { value, cases, default } => match body.as_constant(replacements.resolve(*value)) {
            Some(Constant::Int(known)) => {
                Some(cases.iter().find(|case| i64::from(case.0) == known).map_or(&*default, |case| &case.1).clone())
            }
            _ => None,
        },
        _ => None,
    };
    let changed = taken.is_some();
    body.blocks[block].terminator = taken.map_or(terminator, Terminator::Jump);
    changed
}

/// Sends edges past blocks that only jump on.
fn skip_empty_blocks(body: &mut Body) {
    for block in body.blocks.keys() {
        if matches!(body.blocks[block].terminator, Terminator::Entries { .. }) {
            continue;
        }
        let mut terminator = std::mem::take(&mut body.blocks[block].terminator);
        for edge in terminator.edges_mut() {
            // A bound, since an empty loop never ends.
            for _ in 0..8 {
                let data = &body.blocks[edge.block];
                match &data.terminator {
                    Terminator::Jump(next)
                        if data.insts.is_empty()
                            && data.parameters.is_empty()
                            && (!data.cold || body.blocks[next.block].cold) =>
                    {
                        *edge = next.clone();
                    }
                    _ => break,
                }
            }
        }
        body.blocks[block].terminator = terminator;
    }
}

/// The arguments that each block parameter takes.
pub fn incoming_arguments(body: &Body, cfg: &Cfg) -> SecondaryMap<Value, SmallVec<[Value; 2]>> {
    let mut incoming = SecondaryMap::<Value, SmallVec<[Value; 2]>>::new();
    for edge in cfg.order.iter().flat_map(|&block| body.blocks[block].terminator.edges()) {
        for (&parameter, &argument) in body.blocks[edge.block].parameters.iter().zip(&edge.arguments) {
            incoming[parameter].push(argument);
        }
    }
    incoming
}

fn retain_parameters(body: &mut Body, cfg: &Cfg, keep: impl Fn(Value) -> bool) {
    for &block in &cfg.order {
        let mut terminator = std::mem::take(&mut body.blocks[block].terminator);
        for Edge { block: target, arguments } in terminator.edges_mut() {
            let mut parameters = body.blocks[*target].parameters.iter();
            arguments.retain(|_| parameters.next().is_some_and(|&parameter| keep(parameter)));
        }
        body.blocks[block].terminator = terminator;
    }
    cfg.order[1..].iter().for_each(|&block| body.blocks[block].parameters.retain(|&parameter| keep(parameter)));
}

/// A parameter that only ever takes one other value is that value.
fn drop_trivial_parameters(body: &mut Body) {
    let cfg = Cfg::new(body);
    let incoming = incoming_arguments(body, &cfg);
    let mut replacements = Replacements::default();
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for &parameter in cfg.order[1..].iter().flat_map(|&block| &body.blocks[block].parameters) {
            let mut others = incoming[parameter].iter().map(|&v| replacements.resolve(v)).filter(|&v| v != parameter);
            if replacements.resolve(parameter) == parameter
                && let Some(only) = others.next()
                && others.all(|other| other == only)
            {
                replacements.insert(parameter, only);
                changed = true;
            }
        }
    }
    retain_parameters(body, &cfg, |parameter| replacements.resolve(parameter) == parameter);
    replacements.apply(body);
}

/// Gives each parameter the union of its arguments' types, which may unbox it.
fn narrow_parameters(body: &mut Body) {
    let cfg = Cfg::new(body);
    let incoming = incoming_arguments(body, &cfg);
    let parameters: Vec<_> = cfg.order[1..].iter().flat_map(|&block| body.blocks[block].parameters.clone()).collect();
    parameters.iter().for_each(|&parameter| body.nodes[parameter].ty = Type::NONE);
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for &parameter in &parameters {
            let union = incoming[parameter].iter().fold(Type::NONE, |union, &argument| union | body.ty(argument));
            changed |= std::mem::replace(&mut body.nodes[parameter].ty, union) != union;
        }
    }
}

fn is_removable(op: &Op) -> bool {
    !matches!(op, Op::Guard(_) | Op::GuardBounds | Op::Checkpoint)
        && !op.effects().any(Effects::WRITES.and(Effects::THROWS))
}

fn drop_dead_code(body: &mut Body) {
    let cfg = Cfg::new(body);
    let incoming = incoming_arguments(body, &cfg);
    let mut pending = Vec::new();
    for data in cfg.order.iter().map(|&block| &body.blocks[block]) {
        pending.extend(data.insts.iter().filter(|&&inst| !is_removable(&body.nodes[inst].op)));
        pending.extend(data.terminator.operand());
        if let Terminator::Exit(exit) = data.terminator {
            pending.extend(body.exits[exit].values());
        }
    }
    let mut live = SecondaryMap::<Value, bool>::new();
    while let Some(value) = pending.pop() {
        if !std::mem::replace(&mut live[value], true) {
            for_each_use(body, value, |used| pending.push(used));
            pending.extend(&incoming[value]);
        }
    }
    retain_parameters(body, &cfg, |parameter| live[parameter]);
    cfg.order.iter().for_each(|&block| body.blocks[block].insts.retain(|&inst| live[inst]));
}

fn merge_blocks(body: &mut Body) {
    let cfg = Cfg::new(body);
    for block in body.blocks.keys().filter(|&block| !cfg.is_reachable(block)) {
        body.blocks[block] = BlockData::default();
    }
    for &block in &cfg.order {
        while let Terminator::Jump(Edge { block: next, ref arguments }) = body.blocks[block].terminator
            && cfg.predecessors[next].len() == 1
            && arguments.is_empty()
        {
            let absorbed = std::mem::take(&mut body.blocks[next]);
            let data = &mut body.blocks[block];
            data.cold |= absorbed.cold && block != Body::ENTRY;
            data.insts.extend(absorbed.insts);
            data.terminator = absorbed.terminator;
        }
    }
}
