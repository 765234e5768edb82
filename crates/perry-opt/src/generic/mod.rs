//! Generic code: tidied before analysis, and finished for code generation.

mod arguments;
mod fields;
mod resume;
mod unreached;

pub use resume::build_resume;

use crate::World;
use crate::cells::Cell;
use crate::facts::cold_blocks;
use crate::layouts::MAX_LITERAL_LAYOUTS;
use crate::passes;
use perry_abi::RuntimeCall as Call;
use perry_abi::cell::{layout, shape};
use perry_mir::cfg::Cfg;
use perry_mir::{Body, Constant, Node, Op, Program, Storage, StringId, Type, Value};
use rayon::prelude::*;
use rustc_hash::FxHashSet;

/// After this, generic bodies never change, so exits can name places in them.
pub fn prepare(program: &mut Program, is_guest: bool) {
    limit_literal_layouts(program, if is_guest { 0 } else { MAX_LITERAL_LAYOUTS });
    let length = program.strings.find("length");
    let functions: Vec<_> = program.functions.values_mut().collect();
    functions.into_par_iter().for_each(|function| {
        passes::simplify_generic(&mut function.body);
        arguments::avoid_arguments_object(&mut function.body, length);
        fields::reserve_fields(function);
    });
    if !is_guest {
        unreached::drop_unreached_functions(program);
    }
}

/// Once layout ids run out, literals with new key lists are built one property at a time.
fn limit_literal_layouts(program: &mut Program, limit: usize) {
    let (mut seen, mut total) = (FxHashSet::default(), 0);
    for body in program.functions.values_mut().map(|function| &mut function.body) {
        for block in body.blocks.keys() {
            for inst in std::mem::take(&mut body.blocks[block].insts) {
                body.blocks[block].insts.push(inst);
                let Op::NewObject(keys) = body.nodes[inst].op.clone() else { continue };
                if seen.contains(&keys) || total + keys.len() <= limit {
                    total += if seen.insert(keys.clone()) { keys.len() } else { 0 };
                    continue;
                }
                body.nodes[inst].op = Op::NewObject([].into());
                for (&key, value) in keys.iter().zip(std::mem::take(&mut body.nodes[inst].operands)) {
                    let key = body.constant(Constant::String(key));
                    body.append(block, Op::Runtime(Call::DefineNamed), &[inst, key, value], body.nodes[inst].position);
                }
            }
        }
    }
}

/// Makes a generic body ready for code generation.
pub fn finish(world: &World, mut body: Body) -> Body {
    let cfg = Cfg::new(&body);
    let cold = cold_blocks(&body, &cfg);
    for &block in &cfg.order {
        body.blocks[block].cold = cold[block];
        for inst in body.blocks[block].insts.clone() {
            let Node { op, operands, .. } = body.nodes[inst].clone();
            if let Some((op, operands, ty)) = allocation(world, &mut body, &op, &operands) {
                let node = &mut body.nodes[inst];
                (node.op, node.operands, node.ty) = (op, operands.into(), ty);
            }
        }
    }
    passes::forget_unused_nodes(&mut body);
    body
}

/// What one of the generic allocating operations becomes, with no assumption about its operands.
pub fn allocation(world: &World, body: &mut Body, op: &Op, operands: &[Value]) -> Option<(Op, Vec<Value>, Type)> {
    Some(match op {
        Op::NewClosure(function) => Cell::closure(body, world.program, *function, operands[0]).into_parts(),
        Op::NewEnvironment(scope) => Cell::environment(body, world.program, *scope, operands).into_parts(),
        Op::NewObject(keys) => literal(world, body, keys, operands),
        _ => return None,
    })
}

fn literal(world: &World, body: &mut Body, keys: &[StringId], values: &[Value]) -> (Op, Vec<Value>, Type) {
    let Some(plan) = world.layouts.literal(keys) else {
        return Cell::object(body, layout::NONE, shape::EMPTY_OBJECT, []).into_parts();
    };
    let (layout, shape) = plan.complete();
    let slots: Vec<_> = world.layouts.storages(plan).zip(values.iter().copied()).collect();
    if slots.iter().all(|&(storage, value)| body.ty(value).can_stand_for(type_for(storage))) {
        return Cell::object(body, layout, shape, slots).into_parts();
    }
    let shape = body.constant(Constant::Int(shape.into()));
    (Op::Runtime(Call::NewObject), [&[shape], values].concat(), Type::PLAIN_OBJECT)
}

/// What a value must be for a slot to hold it.
pub fn type_for(storage: Storage) -> Type {
    match storage {
        Storage::Tagged => Type::UNKNOWN,
        Storage::Int32 => Type::INT32,
        Storage::Double => Type::NUMBER,
        Storage::Integer => Type::INT,
        Storage::Address => Type::RAW,
    }
}
