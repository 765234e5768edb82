//! MIR as text.

use crate::cfg::{Cfg, Loops};
use crate::{
    Body, Constant, Convention, Edge, ExitId, FunctionId, Image, Key, Op, Place, Program, Remark, Source, Terminator,
    Value,
};
use std::collections::BTreeSet;
use std::fmt::Write;

impl Program {
    /// The generic bodies, or only those of the functions with this name.
    pub fn print(&self, focus: Option<&str>) -> String {
        let shown = self.functions.iter().filter(|&(id, _)| self.is_in_focus(id, focus));
        shown.map(|(id, f)| format!("function {}:\n{}\n", self.label(id), print_body(self, &f.body))).collect()
    }

    pub fn name_of(&self, function: FunctionId) -> String {
        self.strings.text(self.functions[function].info.name)
    }

    pub fn key_text(&self, key: Key) -> String {
        match key {
            Key::String(id) => self.strings.text(id),
            Key::Private(id) => self.strings.text(self.private_names[id].description),
        }
    }

    fn label(&self, function: FunctionId) -> String {
        format!("{function} {:?}", self.name_of(function))
    }

    fn is_in_focus(&self, function: FunctionId, focus: Option<&str>) -> bool {
        focus.is_none_or(|name| name == self.name_of(function) || name == function.to_string())
    }
}

impl Image {
    /// A line for each remark, with its place.
    pub fn explain(&self, root: &str) -> String {
        let file_of = |remark: &Remark| self.program.functions[remark.function].info.file;
        let mut lines = String::new();
        for run in self.remarks.chunk_by(|a, b| file_of(a) == file_of(b)) {
            let file = &self.program.files[file_of(&run[0])];
            let path = file.path.strip_prefix(root).unwrap_or(&file.path);
            for (remark, (line, column)) in run.iter().zip(file.locate(run.iter().map(|remark| remark.position))) {
                lines += &format!("{}:{line}:{column}: generic: {}\n", path, remark.text);
            }
        }
        lines
    }

    /// The units, or only those of the functions with this name.
    pub fn print(&self, focus: Option<&str>) -> String {
        let program = &self.program;
        let shown = self.units.iter().filter(|(_, unit)| program.is_in_focus(unit.function, focus));
        shown
            .map(|(id, unit)| {
                let convention = match unit.convention {
                    Convention::Generic => "entry",
                    Convention::Direct => "direct",
                    Convention::Resume { .. } => "resume",
                };
                let (label, body) = (program.label(unit.function), print_body(program, &unit.body));
                format!("{id} = {convention} of {label}, {:?}:\n{body}\n", unit.heat)
            })
            .collect()
    }
}

pub fn print_body(program: &Program, body: &Body) -> String {
    let mut printer = Printer { program, body, text: String::new(), exits: BTreeSet::new() };
    printer.print().expect("writing to a string cannot fail");
    printer.text
}

struct Printer<'a> {
    program: &'a Program,
    body: &'a Body,
    text: String,
    exits: BTreeSet<ExitId>,
}

impl Printer<'_> {
    fn print(&mut self) -> std::fmt::Result {
        let body = self.body;
        let cfg = Cfg::new(body);
        let loops = Loops::new(&cfg);
        for block in cfg.order {
            let data = &body.blocks[block];
            let parameters: Vec<_> = data.parameters.iter().map(|&v| format!("{v}: {:?}", body.ty(v))).collect();
            let marks = [(loops.depth(block) > 0, " loop"), (data.cold, " cold")]
                .map(|(holds, mark)| if holds { mark } else { "" });
            writeln!(self.text, "{block}({}):{}", parameters.join(", "), marks.concat())?;
            for &inst in &data.insts {
                let node = &body.nodes[inst];
                let (op, operands) = (self.op(&node.op), self.values(&node.operands));
                write!(self.text, "    {inst}: {:?} = {op}({operands})", node.ty)?;
                if let Some(exit) = node.exit {
                    self.exits.insert(exit);
                    write!(self.text, " else {exit}")?;
                }
                self.text.push('\n');
            }
            let terminator = self.terminator(&data.terminator);
            writeln!(self.text, "    {terminator}")?;
        }
        for id in std::mem::take(&mut self.exits) {
            let exit = &body.exits[id];
            write!(self.text, "{id}:")?;
            for frame in &exit.frames {
                let values: Vec<_> =
                    frame.values.iter().map(|(name, v)| format!("{name}={}", self.source(v))).collect();
                write!(
                    self.text,
                    " {}@{}.{}[{}]",
                    frame.function,
                    frame.point.block,
                    frame.point.index,
                    values.join(" ")
                )?;
            }
            for (index, object) in exit.objects.iter().enumerate() {
                let words: Vec<_> = object.words.iter().map(|word| self.source(word)).collect();
                write!(self.text, " sunk{index}={:?}[{}]", object.allocation.header.tag, words.join(" "))?;
            }
            self.text.push('\n');
        }
        Ok(())
    }

    fn op(&self, op: &Op) -> String {
        let program = self.program;
        let place = |place: Place| match place {
            Place::Property(key) => format!(".{}", program.key_text(key)),
            other => format!("{other:?}"),
        };
        match op {
            Op::Runtime(call) => format!("{call:?}"),
            Op::Call { .. } => "Call".to_owned(),
            Op::NewObject(keys) => {
                format!("NewObject{:?}", keys.iter().map(|&key| program.strings.text(key)).collect::<Vec<_>>())
            }
            Op::NewClosure(function) => format!("NewClosure[{}]", program.label(*function)),
            Op::LoadVariable(variable) => format!("LoadVariable[{}]", program.variables[*variable].name),
            Op::StoreVariable(variable) => format!("StoreVariable[{}]", program.variables[*variable].name),
            Op::CheckInitialized(name) => format!("CheckInitialized[{}]", program.strings.text(*name)),
            Op::Int(op, checks) => {
                let marks = [(checks.above, "^"), (checks.below, "_"), (checks.wraps, "w")];
                let more = [(checks.negative_zero, "z"), (checks.divisor, "d"), (checks.signed, "s")];
                let marks: String = marks.iter().chain(&more).filter(|mark| mark.0).map(|mark| mark.1).collect();
                format!("Int{op:?}[{marks}]")
            }
            Op::Allocate(allocation) => format!("Allocate[{:?} {}]", allocation.header.tag, allocation.header.layout),
            Op::Load(field) => format!("Load[{} +{}]", place(field.place), field.offset),
            Op::Store(field) => format!("Store[{} +{}]", place(field.place), field.offset),
            other => format!("{other:?}").replace('(', "[").replace(')', "]"),
        }
    }

    fn terminator(&mut self, terminator: &Terminator) -> String {
        let edges: Vec<_> = terminator.edges().into_iter().map(|edge| self.edge(edge)).collect();
        match terminator {
            Terminator::Jump(_) => format!("jump {}", edges[0]),
            Terminator::Branch { condition, .. } => format!("branch {}, {}", self.value(*condition), edges.join(", ")),
            Terminator::Switch { value, cases, .. } => {
                let labels = cases.iter().map(|(label, _)| label.to_string()).chain(["default".to_owned()]);
                let arms: Vec<_> = labels.zip(&edges).map(|(label, edge)| format!("{label} => {edge}")).collect();
                format!("switch {}, {}", self.value(*value), arms.join(", "))
            }
            Terminator::Catch { .. } => format!("then {} catch {}", edges[0], edges[1]),
            Terminator::Return(value) => format!("return {}", self.value(*value)),
            Terminator::Unreachable => "unreachable".to_owned(),
            Terminator::Exit(exit) => {
                self.exits.insert(*exit);
                format!("leave by {exit}")
            }
            Terminator::Entries { .. } => format!("entries {}", edges.join(", ")),
        }
    }

    fn edge(&self, edge: &Edge) -> String {
        format!("{}({})", edge.block, self.values(&edge.arguments))
    }

    fn source(&self, source: &Source) -> String {
        match source {
            Source::Value(value) => self.value(*value),
            Source::Sunk(index) => format!("sunk{index}"),
        }
    }

    fn values(&self, values: &[Value]) -> String {
        values.iter().map(|&value| self.value(value)).collect::<Vec<_>>().join(", ")
    }

    fn value(&self, value: Value) -> String {
        match self.body.as_constant(value) {
            None => value.to_string(),
            Some(Constant::Bool(value)) => value.to_string(),
            Some(Constant::Int(value)) => value.to_string(),
            Some(Constant::Double(bits)) => format!("{:?}", f64::from_bits(bits)),
            Some(Constant::String(id)) => format!("{:?}", self.program.strings.text(id)),
            Some(Constant::Private(id)) => self.program.key_text(Key::Private(id)),
            Some(Constant::Builtin(builtin)) => format!("%{builtin:?}%"),
            Some(Constant::Record(function)) => format!("&{function}"),
            Some(other) => format!("{other:?}").to_lowercase(),
        }
    }
}
