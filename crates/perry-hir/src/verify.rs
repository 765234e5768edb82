//! The rules of HIR, as a check: whatever a function names, it can reach.

use crate::walk::Node;
use crate::*;

impl Module {
    pub fn verify(&self) -> Result<(), String> {
        self.functions.iter().try_for_each(|(id, function)| {
            let mut pending = function.children();
            while let Some(node) = pending.pop() {
                self.check(id, node).map_err(|rule| format!("in {id} {:?}: {rule}", function.name))?;
                pending.extend(node.parts().1);
            }
            Ok(())
        })
    }

    fn check(&self, function: FunctionId, node: Node) -> Result<(), String> {
        let holds = match node {
            Node::Scope(scope) => self.scopes[scope].function == function,
            Node::Binding(binding) => self.owner(binding) == function,
            Node::Function(inner) => self.functions[inner].parent == Some(function),
            Node::Reference(reference) => return self.check_reference(function, &self.references[reference]),
            _ => true,
        };
        if holds { Ok(()) } else { Err("it holds a part of another function".into()) }
    }

    fn check_reference(&self, function: FunctionId, reference: &Reference) -> Result<(), String> {
        let Target::Binding(id) = reference.target else { return Ok(()) };
        let binding = &self.bindings[id];
        let is_outer = self.owner(id) != function;
        let mut between = self.ancestors(self.functions[function].scope).skip(1).take_while(|&it| it != binding.scope);
        let broken = match binding.storage {
            _ if !self.ancestors(reference.scope).any(|scope| scope == binding.scope) => "is out of scope",
            _ if reference.checked && !binding.checked => "is checked, but does not start out marked",
            Storage::Local if is_outer => "is captured, but is a local",
            Storage::Module(_) if self.caller.is_none() && !self.runs_once(binding.scope) => {
                "is a module variable, but may have many instances"
            }
            Storage::Slot(slot) if slot >= self.scopes[binding.scope].slots => "is outside its environment",
            Storage::Slot(_)
                if is_outer && !(self.functions[function].captures && between.all(|it| self.scopes[it].links)) =>
            {
                "is in an environment that no link leads to"
            }
            _ => return Ok(()),
        };
        Err(format!("{} {broken}", binding.name))
    }
}
