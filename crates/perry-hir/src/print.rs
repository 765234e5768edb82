//! HIR as text: a statement to a line, and expressions in prefix form.
//!
//! A name is followed by its storage, unless it is a local. `!` marks a reference that checks for initialisation.

use crate::walk::Node;
use crate::*;

impl Module {
    /// Prints every function, or only those named `focus`.
    pub fn print(&self, focus: Option<&str>) -> String {
        let mut out = String::new();
        for (id, function) in self.functions.iter().filter(|(_, it)| focus.is_none_or(|name| it.name == name)) {
            let flags =
                [(function.strict, " strict"), (function.is_async, " async"), (function.is_generator, " generator")];
            let flags: String = flags.into_iter().filter_map(|(set, flag)| set.then_some(flag)).collect();
            out += &format!("{id} {:?} {:?}{flags}", function.name.to_string_lossy(), function.kind);
            function.children().into_iter().for_each(|node| self.print_node(node, 1, &mut out));
            out.push('\n');
        }
        out
    }

    fn print_node(&self, node: Node, depth: usize, out: &mut String) {
        let (name, children) = node.parts();
        let starts_line = matches!(node, Node::Stmt(_) | Node::List(..) | Node::Case(..) | Node::Member(_));
        let separator = if starts_line { format!("\n{}", "  ".repeat(depth.min(40))) } else { " ".into() };
        let text = match node {
            Node::Scope(scope) => {
                let used = self.scopes[scope].bindings.iter().filter(|&&it| self.bindings[it].used);
                format!("{{{}}}", used.map(|&binding| self.binding_text(binding)).collect::<Vec<_>>().join(" "))
            }
            Node::Binding(binding) => self.binding_text(binding),
            Node::Reference(reference) => self.reference_text(&self.references[reference]),
            Node::Function(function) => function.to_string(),
            _ if name.is_empty() => return children.into_iter().for_each(|child| self.print_node(child, depth, out)),
            _ if children.is_empty() => name,
            _ => {
                *out += &format!("{separator}({name}");
                children.into_iter().for_each(|child| self.print_node(child, depth + usize::from(starts_line), out));
                return out.push(')');
            }
        };
        *out += &(separator + &text);
    }

    fn binding_text(&self, binding: BindingId) -> String {
        let Binding { name, storage, scope, .. } = &self.bindings[binding];
        match storage {
            Storage::Local => name.to_string(),
            Storage::Slot(slot) => format!("{name}@{scope}[{slot}]"),
            Storage::Module(index) => format!("{name}@module[{index}]"),
            Storage::Property => format!("{name}@property"),
            Storage::Alias => format!("{name}@alias"),
        }
    }

    fn reference_text(&self, reference: &Reference) -> String {
        let target = match reference.target {
            Target::Binding(binding) => self.binding_text(binding),
            Target::Global => format!("{}@global", reference.name),
            Target::Nowhere => "nowhere".into(),
        };
        let through: String = reference.through.iter().map(|scope| format!("{scope}?")).collect();
        format!("{through}{target}{}", if reference.checked { "!" } else { "" })
    }
}
