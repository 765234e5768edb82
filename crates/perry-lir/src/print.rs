//! LIR as text.

use crate::{Access, Address, Callee, Edge, Function, Op, Symbols, Terminator, Type, Value};
use std::fmt::{self, Display, Formatter};

/// The reachable blocks of a function, in reverse postorder.
pub fn print(function: &Function, symbols: &Symbols) -> String {
    Printer { function, symbols }.to_string()
}

struct Printer<'a> {
    function: &'a Function,
    symbols: &'a Symbols,
}

impl Display for Printer<'_> {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        let Self { function, symbols } = self;
        let heat = if function.tier == crate::Tier::Hot { " hot" } else { "" };
        writeln!(out, "function {} {:?}{heat}", symbols[function.symbol].name, function.source_name)?;
        for block in function.reverse_postorder() {
            let data = &function.blocks[block];
            write!(out, "{block}")?;
            if !data.parameters.is_empty() {
                write!(out, "({})", list(data.parameters.iter().map(|&value| self.definition(value))))?;
            }
            writeln!(out, ":{}", if data.cold { " cold" } else { "" })?;
            for inst in &data.insts {
                let result = inst.result.map(|value| self.definition(value) + " = ").unwrap_or_default();
                writeln!(out, "  {result}{}", self.op(&inst.op, inst.result.map(|value| function.values[value])))?;
            }
            writeln!(out, "  {}", terminator(&data.terminator))?;
        }
        Ok(())
    }
}

impl Printer<'_> {
    fn definition(&self, value: Value) -> String {
        format!("{value}: {}", word(self.function.values[value]))
    }

    fn op(&self, op: &Op, result: Option<Type>) -> String {
        match op {
            Op::Constant(bits) if result == Some(Type::F64) => format!("{:?}", f64::from_bits(*bits)),
            Op::Constant(bits @ ..0x1_0000) => bits.to_string(),
            Op::Constant(bits) => format!("{bits:#x}"),
            Op::Address(symbol, offset) => format!("address {}+{offset}", self.symbols[*symbol].name),
            Op::Unary(op, value) => format!("{} {value}", word(op)),
            Op::Binary(op, left, right) => format!("{} {left}, {right}", word(op)),
            Op::Compare(condition, left, right) => format!("{} {left}, {right}", word(condition)),
            Op::Overflows(op, left, right) => format!("{}_overflows {left}, {right}", word(op)),
            Op::Convert(conversion, value) => format!("{} {value}", word(conversion)),
            Op::Select { condition, then, otherwise } => format!("select {condition}, {then}, {otherwise}"),
            Op::Offset(at) => format!("offset {}", address(at)),
            Op::Load(at, how) => format!("load {} {}", access(how), address(at)),
            Op::Store(at, how, value) => format!("store {} {}, {value}", access(how), address(at)),
            Op::Call { callee, arguments, effects, site } => {
                let callee = match callee {
                    Callee::Direct(symbol) => self.symbols[*symbol].name.clone(),
                    Callee::Indirect(target, _) => target.to_string(),
                };
                let site = if *site == 0 { String::new() } else { format!(" site {site}") };
                format!("call {callee}({}) {}{site}", list(arguments), word(effects))
            }
            Op::Spill { frame, offset, value } => format!("spill [{frame} + {offset}], {value}"),
            Op::Reload { frame, offset } => format!("reload [{frame} + {offset}]"),
        }
    }
}

fn terminator(terminator: &Terminator) -> String {
    match terminator {
        Terminator::Jump(target) => format!("jump {}", edge(target)),
        Terminator::Branch { condition, then, otherwise } => {
            format!("branch {condition}, {}, {}", edge(then), edge(otherwise))
        }
        Terminator::Switch { value, cases, default } => {
            let cases = list(cases.iter().map(|(case, target)| format!("{case}: {}", edge(target))));
            format!("switch {value}, [{cases}], {}", edge(default))
        }
        Terminator::Return(value) => format!("return {value}"),
        Terminator::Unreachable => "unreachable".to_owned(),
    }
}

fn edge(edge: &Edge) -> String {
    if edge.arguments.is_empty() {
        edge.block.to_string()
    } else {
        format!("{}({})", edge.block, list(&edge.arguments))
    }
}

fn address(address: &Address) -> String {
    let index = address.index.map(|(index, scale)| format!(" + {index} * {scale}")).unwrap_or_default();
    format!("[{}{index} + {}]", address.base, address.offset)
}

fn access(access: &Access) -> String {
    format!("{} r{}", word(access.memory), access.region.0)
}

fn list(items: impl IntoIterator<Item = impl Display>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}

/// The name of an enum's variant, in snake case.
fn word(variant: impl fmt::Debug) -> String {
    let mut word = String::new();
    for character in format!("{variant:?}").chars() {
        if character.is_ascii_uppercase() && !word.is_empty() {
            word.push('_');
        }
        word.push(character.to_ascii_lowercase());
    }
    word
}
