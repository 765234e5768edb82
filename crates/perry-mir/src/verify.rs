//! The rules of MIR, as a check.

use crate::cfg::{Cfg, for_each_terminator_use, for_each_use};
use crate::{Block, Body, Op, Program, Representation, Terminator, Value, print_body};
use cranelift_entity::SecondaryMap;
use perry_abi::Effects;
use perry_abi::calls::Kind;

impl Program {
    pub fn verify(&self) -> Result<(), String> {
        self.functions.iter().try_for_each(|(id, function)| {
            let info = &function.info;
            let expected = Body::HIDDEN_PARAMETERS + info.parameters.len() + usize::from(info.collects_from.is_some());
            let found = function.body.blocks[Body::ENTRY].parameters.len();
            let checked = match found == expected {
                true => verify_body(self, &function.body),
                false => Err(format!("the entry has {found} parameters, and should have {expected}")),
            };
            checked.map_err(|error| format!("in {id} {:?}: {error}", self.name_of(id)))
        })
    }
}

/// On failure, gives the broken rule and the body as text.
pub fn verify_body(program: &Program, body: &Body) -> Result<(), String> {
    let cfg = Cfg::new(body);
    let checked = check_definitions(body, &cfg).and_then(|()| {
        cfg.order.iter().try_for_each(|&block| {
            body.blocks[block].insts.iter().try_for_each(|&inst| check_node(body, inst))?;
            check_terminator(body, block)
        })
    });
    checked.map_err(|error| format!("{error}\n{}", print_body(program, body)))
}

fn check_definitions(body: &Body, cfg: &Cfg) -> Result<(), String> {
    let mut home = SecondaryMap::<Value, Option<(Block, usize)>>::new();
    for &block in &cfg.order {
        let data = &body.blocks[block];
        let parameters = data.parameters.iter().map(|&value| (value, 0));
        for (value, index) in parameters.chain(data.insts.iter().copied().zip(1..)) {
            if home[value].replace((block, index)).is_some() {
                return Err(format!("{value} is defined twice"));
            }
        }
    }
    let mut fault = None;
    for &block in &cfg.order {
        let mut check = |value: Value, index: usize| {
            let available = match home[value] {
                Some((home, at)) if home == block => at <= index,
                Some((home, _)) => cfg.dominates(home, block),
                None => body.as_constant(value).is_some(),
            };
            if !available {
                fault.get_or_insert_with(|| format!("{value} is used in {block}, where it is not defined"));
            }
        };
        let insts = &body.blocks[block].insts;
        for (index, &inst) in insts.iter().enumerate() {
            for_each_use(body, inst, |value| check(value, index));
        }
        for_each_terminator_use(body, block, |value| check(value, insts.len()));
    }
    fault.map_or(Ok(()), Err)
}

fn check_node(body: &Body, inst: Value) -> Result<(), String> {
    let node = &body.nodes[inst];
    let require = |operand: Value, wanted: Representation| match body.ty(operand).representation().widens_to(wanted) {
        true => Ok(()),
        false => Err(format!("{inst} needs {operand} as {wanted:?}")),
    };
    let may_exit = match node.op {
        Op::Guard(_) | Op::GuardBounds | Op::Checkpoint => true,
        Op::Int(_, checks) => checks.may_exit(),
        _ => false,
    };
    if may_exit != node.exit.is_some() {
        return Err(format!("{inst} must have an exit exactly if it can fail"));
    }
    match &node.op {
        Op::Parameter | Op::Constant(_) => Err(format!("{inst} is not an instruction")),
        Op::Runtime(call) => {
            let kinds: Vec<_> = call.signature().parameters.iter().filter(|&&kind| kind != Kind::Cache).collect();
            let variadic = kinds.last() == Some(&&Kind::Values);
            if node.operands.len() + usize::from(variadic) < kinds.len()
                || !variadic && node.operands.len() > kinds.len()
            {
                return Err(format!("{inst} has the wrong number of operands"));
            }
            kinds.iter().zip(&node.operands).try_for_each(|(kind, &operand)| match kind {
                Kind::Int => require(operand, Representation::Int),
                Kind::Double => require(operand, Representation::Double),
                _ => require(operand, Representation::Tagged),
            })
        }
        Op::Call { .. } if node.operands.len() < Body::HIDDEN_PARAMETERS => Err(format!("{inst} has too few operands")),
        Op::Int(..) | Op::GuardBounds => node.operands.iter().try_for_each(|&v| require(v, Representation::Int)),
        Op::Double(_) | Op::Compare(_) | Op::ToInt32 => {
            node.operands.iter().try_for_each(|&operand| require(operand, Representation::Double))
        }
        Op::LoadElement
        | Op::StoreElement
        | Op::LoadTyped(_)
        | Op::StoreTyped(_)
        | Op::LoadBytes(..)
        | Op::StoreBytes(..)
        | Op::CodeUnit => require(node.operands[1], Representation::Int),
        _ => Ok(()),
    }
}

fn check_terminator(body: &Body, block: Block) -> Result<(), String> {
    let data = &body.blocks[block];
    let is_landing = |block: Block| body.blocks[block].insts.iter().any(|&v| body.nodes[v].op == Op::TakeException);
    if let Terminator::Catch { thrown, .. } = &data.terminator {
        if !data.insts.last().is_some_and(|&last| body.nodes[last].op.effects().any(Effects::THROWS)) {
            return Err(format!("{block} has a catch edge, but does not end with something that throws"));
        }
        // The optimiser puts blocks of its own on the way.
        let mut landing = thrown.block;
        while let (false, Terminator::Jump(edge)) = (is_landing(landing), &body.blocks[landing].terminator) {
            landing = edge.block;
        }
        if !is_landing(landing) {
            return Err(format!("the catch edge of {block} does not take the exception"));
        }
    }
    for edge in data.terminator.edges() {
        let parameters = &body.blocks[edge.block].parameters;
        if edge.block == Body::ENTRY || parameters.len() != edge.arguments.len() {
            return Err(format!("the edge from {block} to {} does not match its parameters", edge.block));
        }
        for (&argument, &parameter) in edge.arguments.iter().zip(parameters) {
            let (from, to) = (body.ty(argument), body.ty(parameter));
            if !from.can_stand_for(to) {
                return Err(format!("{argument} does not fit {parameter}, on the edge from {block}"));
            }
        }
    }
    Ok(())
}
