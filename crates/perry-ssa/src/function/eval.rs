//! Direct `eval`, and the declarations that scripts and `eval` code make outside themselves.

use perry_abi::RuntimeCall as Call;
use perry_abi::module::GlobalKind;
use perry_hir::{self as hir, Binding, BindingId, BindingKind, Storage};
use perry_mir::{Value, VariableId};
use rustc_hash::FxHashSet;

use super::Builder;
use crate::Link;

/// Where a `var` of a script or of sloppy `eval` code lives.
enum Outside {
    Global,
    /// The calling function has declared it too.
    Binding(BindingId),
    /// In the object that this binding holds.
    Object(BindingId),
}

impl Builder<'_, '_> {
    pub(super) fn eval(&mut self, callee: &hir::Expr, arguments: &[hir::Argument], site: &hir::EvalSite) -> Value {
        let [function, this] = self.callee(callee);
        let arguments = self.array(arguments);
        let module = self.module;
        let surroundings = module.surroundings(site, |binding| {
            let variable = self.variable_behind(binding)?;
            self.shared.program.variables[variable].open = true;
            Some(variable.as_u32())
        });
        let (surroundings, environment) = (self.string(&surroundings.encode()), self.environment_at(Some(site.scope)));
        self.position = callee.span.start;
        self.runtime(Call::DirectEval, &[function, this, arguments, surroundings, environment])
    }

    /// The module variable that holds a binding or an import.
    fn variable_behind(&mut self, id: BindingId) -> Option<VariableId> {
        let (unit, id) = match self.module.bindings[id].kind {
            BindingKind::Import(import) => {
                match *self.shared.units[self.unit].imports.get(import as usize)?.as_ref()? {
                    Link::Binding(unit, id) => (unit, id),
                    Link::Foreign(unit, ref name) => return Some(self.shared.foreign_variable(unit, name)),
                    Link::Namespace(unit) => {
                        self.load_link(&Link::Namespace(unit), "", false);
                        return Some(self.shared.namespace_variable(unit));
                    }
                }
            }
            _ => (self.unit, id),
        };
        let Storage::Module(index) = self.shared.module(unit).bindings[id].storage else { return None };
        Some(self.shared.variable(unit, index))
    }

    fn outside(&self, binding: &Binding) -> Outside {
        let Some(scope) = self.module.variable_scope(binding.scope).map(|scope| &self.module.scopes[scope]) else {
            return Outside::Global;
        };
        match scope.names.get(&binding.name) {
            Some(&own) if self.module.bindings[own].kind != BindingKind::FunctionName => Outside::Binding(own),
            _ => Outside::Object(scope.object.expect("a function that calls `eval` in sloppy code has the object")),
        }
    }

    /// Throws, before anything is declared, if a global of `scope` cannot be.
    pub(super) fn check_declarations(&mut self, scope: hir::ScopeId, functions: &FxHashSet<BindingId>) {
        let module = self.module;
        if !module.passes_vars_on(scope) || module.variable_scope(scope).is_some() {
            return;
        }
        for id in module.scopes[scope].bindings.iter().filter(|&&id| module.bindings[id].storage == Storage::Property) {
            let kind = match module.bindings[*id].kind {
                BindingKind::Var if functions.contains(id) => GlobalKind::Function,
                BindingKind::Var => GlobalKind::Var,
                _ => GlobalKind::Lexical,
            };
            let operands = [self.string(&module.bindings[*id].name), self.int(kind as i64)];
            self.runtime(Call::CheckGlobal, &operands);
        }
    }

    /// Declares what `scope` has besides functions.
    pub(super) fn declare_remaining(&mut self, scope: hir::ScopeId) {
        let module = self.module;
        let bindings = module.scopes[scope].bindings.iter().map(|&id| &module.bindings[id]);
        bindings.filter(|binding| binding.storage == Storage::Property).for_each(|it| self.declare_outside(it, None));
    }

    /// Without a `function`, a `var` that already exists keeps its value.
    pub(super) fn declare_outside(&mut self, binding: &Binding, function: Option<Value>) {
        let name = self.string(&binding.name);
        if binding.kind != BindingKind::Var {
            let is_constant = self.int(binding.kind == BindingKind::Const);
            self.runtime(Call::DeclareLexical, &[name, is_constant]);
            return;
        }
        match (self.outside(binding), function) {
            (Outside::Global, _) => {
                let deletable = self.module.kind == hir::SourceKind::Eval;
                let operands = [name, function.unwrap_or_else(|| self.empty()), self.int(deletable)];
                self.runtime(Call::DeclareGlobal, &operands);
            }
            (_, Some(function)) => self.store_outside(binding, function),
            (Outside::Binding(_), None) => {}
            (Outside::Object(object), None) => {
                let object = self.load(object);
                let value = self.runtime(Call::GetKeyed, &[object, name]);
                self.runtime(Call::SetKeyed, &[object, name, value]);
            }
        }
    }

    pub(super) fn store_outside(&mut self, binding: &Binding, value: Value) {
        let (name, sloppy) = (self.string(&binding.name), self.int(false));
        match self.outside(binding) {
            _ if binding.kind != BindingKind::Var => _ = self.runtime(Call::InitializeLexical, &[name, value]),
            Outside::Global => _ = self.runtime(Call::SetGlobal, &[name, value, sloppy]),
            Outside::Binding(own) => self.store(own, value),
            Outside::Object(object) => {
                let object = self.load(object);
                self.runtime(Call::SetKeyed, &[object, name, value]);
            }
        }
    }
}
