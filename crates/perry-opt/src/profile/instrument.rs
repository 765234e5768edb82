//! Makes every generic body report its blocks and values as it runs.

use super::Names;
use perry_abi::RuntimeCall as Call;
use perry_mir::cfg::Cfg;
use perry_mir::{Block, Body, Constant, FunctionId, Op, Program, Terminator, Type, Value};

pub fn instrument(program: &mut Program, path: &str) {
    let names = Names::new(program);
    for (id, function) in &mut program.functions {
        instrument_body(&names, id, &mut function.body);
    }
    let path = Constant::String(program.strings.intern(path));
    let body = &mut program.functions[program.main].body;
    let path = body.constant(path);
    body.append(Body::ENTRY, Op::Runtime(Call::StartProfile), &[path], 0);
    body.blocks[Body::ENTRY].insts.rotate_right(1);
}

fn instrument_body(names: &Names, function: FunctionId, body: &mut Body) {
    let observe = |body: &mut Body, block: Block, name: Option<u64>, value: Value| {
        if let Some(name) = name {
            let name = body.constant(Constant::Int(name as i64));
            body.append(block, Op::Runtime(Call::Observe), &[name, value], 0);
        }
    };
    let observe_value = |body: &mut Body, block: Block, value: Value| {
        let name = match body.nodes[value].op {
            Op::NewClosure(inner) => Some(names.birth(inner)),
            _ => names.value(function, value).filter(|_| is_worth_observing(body, value)),
        };
        observe(body, block, name, value);
    };
    let undefined = body.constant(Constant::Undefined);
    for block in Cfg::new(body).order {
        let insts = std::mem::take(&mut body.blocks[block].insts);
        observe(body, block, names.block(function, block), undefined);
        body.blocks[block].parameters.clone().into_iter().for_each(|value| observe_value(body, block, value));
        for (index, &inst) in insts.iter().enumerate() {
            body.blocks[block].insts.push(inst);
            let mut place = block;
            if index + 1 == insts.len() && matches!(body.blocks[block].terminator, Terminator::Catch { .. }) {
                place = body.add_block();
                let normal = std::mem::replace(body.blocks[block].terminator.edges_mut()[0], place.into());
                body.blocks[place].terminator = Terminator::Jump(normal);
            }
            observe_value(body, place, inst);
        }
    }
}

fn is_worth_observing(body: &Body, value: Value) -> bool {
    let (op, ty) = (&body.nodes[value].op, body.ty(value));
    let is_plain = [Type::BOOLEAN, Type::STRING, Type::UNDEFINED, Type::INTERNAL].iter().any(|&only| ty.is(only));
    !is_plain && op.writes().is_none() && !matches!(op, Op::Throw | Op::ClosureEnvironment | Op::Suspend(..))
}
