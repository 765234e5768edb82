//! Object literals that serve as tables of constants, as `const Color = { Red: 0, Green: 1 }` does.
//!
//! Such an object never changes if it is frozen at birth, or if all that is ever done with its binding is to read from it.

use super::Facts;
use perry_abi::RuntimeCall as Call;
use perry_mir::{Body, Constant, Op, Place, Program, StringId, Value};
use rustc_hash::{FxHashMap, FxHashSet};

pub struct Table {
    pub members: FxHashMap<StringId, Constant>,
    /// It rests on `Object.freeze` being the original. Otherwise it rests on `Object.prototype` having no new getter,
    /// which a read could hand the object to.
    pub is_frozen: bool,
}

/// The binding that a value was read from.
pub fn binding_of(body: &Body, value: Value) -> Option<Place> {
    let node = &body.nodes[value];
    match node.op {
        Op::CheckInitialized(_) | Op::Hint(_) => binding_of(body, node.operands[0]),
        _ => node.op.reads(),
    }
}

pub fn find_tables(program: &Program, facts: &Facts) -> FxHashMap<Place, Table> {
    let mut tables = FxHashMap::default();
    let mut exposed = FxHashSet::default();
    for (id, function) in &program.functions {
        let (body, own) = (&function.body, &facts.functions[id]);
        let has_one_use = |value: Value| own.users[value].len() == 1 && !own.usage[value].returned;
        for value in own.values(body) {
            let node = &body.nodes[value];
            if let Some(place) = binding_of(body, value) {
                let only_reads = |&user: &Value| match body.nodes[user].op {
                    Op::Runtime(Call::GetNamed | Call::GetKeyed | Call::HasKeyed) => {
                        body.nodes[user].operands[1] != value
                    }
                    ref op => matches!(op, Op::CheckInitialized(_) | Op::Hint(_) | Op::Test(_)),
                };
                exposed
                    .extend((own.usage[value].returned || !own.users[value].iter().all(only_reads)).then_some(place));
            } else if let Some(place) =
                node.op.writes().filter(|&place| facts.binding(place).is_some_and(|binding| binding.settles))
            {
                let stored = node.operands[node.operands.len() - 1];
                let frozen = frozen_operand(program, body, stored);
                let literal = &body.nodes[frozen.unwrap_or(stored)];
                if let (Op::NewObject(keys), true) = (&literal.op, has_one_use(frozen.unwrap_or(stored))) {
                    let members = keys
                        .iter()
                        .zip(&literal.operands)
                        .filter_map(|(&key, &member)| Some((key, body.as_constant(member)?)));
                    tables.insert(place, Table { members: members.collect(), is_frozen: frozen.is_some() });
                }
            }
        }
    }
    tables.retain(|place, table| table.is_frozen || !exposed.contains(place));
    tables
}

/// The argument, if the value is the result of `Object.freeze(argument)`.
fn frozen_operand(program: &Program, body: &Body, value: Value) -> Option<Value> {
    let is_named = |operand: Value, text| body.as_constant(operand) == program.strings.find(text).map(Constant::String);
    let (Op::Call { .. }, &[callee, _, _, argument]) = (&body.nodes[value].op, &body.nodes[value].operands[..]) else {
        return None;
    };
    let method = Some(&body.nodes[callee]).filter(|method| method.op == Op::Runtime(Call::GetNamed))?;
    let owner = Some(&body.nodes[method.operands[0]]).filter(|owner| owner.op == Op::Runtime(Call::GetGlobal))?;
    (is_named(method.operands[1], "freeze") && is_named(owner.operands[0], "Object")).then_some(argument)
}
