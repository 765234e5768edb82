//! Scopes, environments, and the raw storage of bindings.

use perry_abi::RuntimeCall;
use perry_hir::{self as hir, BindingId, BindingKind, Storage};
use perry_mir::{Constant, Op, ScopeId, Value};
use rustc_hash::FxHashSet;

use super::{Builder, Local};

/// Which of a module's top-level `var`s and functions this body initialises. In a cycle, other modules may need some
/// of them before the module runs.
#[derive(Clone, Copy, PartialEq)]
pub enum Hoists {
    All,
    Shared,
    Private,
}

impl Builder<'_, '_> {
    pub(super) fn enter(&mut self, scope: hir::ScopeId) {
        self.open(scope);
        self.instantiate_functions(scope);
    }

    fn hoists(&self, binding: BindingId) -> bool {
        let binding = &self.module.bindings[binding];
        let is_shared = binding.scope == self.function.scope && matches!(binding.storage, Storage::Module(_));
        self.hoists == Hoists::All || is_shared == (self.hoists == Hoists::Shared)
    }

    /// Makes the environment of `id`, and gives its bindings the values that they start with.
    pub(super) fn open(&mut self, id: hir::ScopeId) {
        let (module, function) = (self.module, self.function);
        let scope = &module.scopes[id];
        if scope.slots > 0 {
            let link = scope.links.then(|| self.environment_at(scope.parent));
            let layout = self.code.shared.scope(self.unit, id);
            let environment = self.emit(Op::NewEnvironment(layout), link.as_slice());
            self.environments.insert(id, Local::Fixed(environment));
        }
        let functions: FxHashSet<_> = scope.functions.iter().map(|&(binding, _)| binding).collect();
        self.check_declarations(id, &functions);
        for &id in &scope.bindings {
            let binding = &module.bindings[id];
            if binding.kind == BindingKind::Var && binding.storage != Storage::Property {
                if functions.contains(&id)
                    || function.arguments == Some(id)
                    || !self.hoists(id)
                    || !binding.starts_undefined()
                {
                    continue;
                }
                let parameters = &module.scopes[function.scope].names;
                let value = match parameters.get(&binding.name).filter(|_| scope.kind == hir::ScopeKind::Body) {
                    Some(&parameter) => self.load(parameter),
                    None => self.undefined(),
                };
                self.store(id, value);
            } else if binding.checked && binding.storage == Storage::Local {
                let empty = self.empty();
                self.store(id, empty);
            }
        }
        if let Some(object) = scope.object.filter(|_| scope.kind != hir::ScopeKind::With) {
            let (variables, null) = (self.emit(Op::NewObject([].into()), &[]), self.constant(Constant::Null));
            self.runtime(RuntimeCall::InitPrototype, &[variables, null]);
            self.store(object, variables);
        }
    }

    pub(super) fn instantiate_functions(&mut self, scope: hir::ScopeId) {
        let module = self.module;
        for &(id, function) in &module.scopes[scope].functions {
            let binding = &module.bindings[id];
            if binding.storage == Storage::Property {
                let closure = self.closure(function);
                self.declare_outside(binding, Some(closure));
            } else if (binding.used || binding.exported) && self.hoists(id) {
                let closure = self.closure(function);
                self.store(id, closure);
            }
        }
        self.declare_remaining(scope);
    }

    pub(super) fn closure(&mut self, id: hir::FunctionId) -> Value {
        let function = &self.module.functions[id];
        let outer = self.module.scopes[function.scope].parent;
        let environment = if function.captures { self.environment_at(outer) } else { self.undefined() };
        let id = self.code.shared.function(self.unit, id);
        self.emit(Op::NewClosure(id), &[environment])
    }

    pub(super) fn library_closure(&mut self, name: &str) -> Option<Value> {
        let (function, undefined) = (self.shared.library_function(name)?, self.undefined());
        Some(self.emit(Op::NewClosure(function), &[undefined]))
    }

    /// The innermost environment at or around `scope`, which is in this function or just outside it.
    pub(super) fn environment_at(&mut self, scope: Option<hir::ScopeId>) -> Value {
        let module = self.module;
        let mut own = scope
            .into_iter()
            .flat_map(|it| module.ancestors(it))
            .take_while(|&it| module.scopes[it].function == self.id);
        match own.find(|&scope| module.scopes[scope].slots > 0) {
            Some(scope) => self.environment(scope),
            None => self.captured,
        }
    }

    pub(super) fn environment(&mut self, scope: hir::ScopeId) -> Value {
        if let Some(&local) = self.environments.get(&scope) {
            return self.local(local);
        }
        let module = self.module;
        let between = module.ancestors(self.function.scope).skip(1).take_while(|&outer| outer != scope);
        between.filter(|&outer| module.scopes[outer].slots > 0).fold(self.captured, |environment, outer| {
            let layout = self.code.shared.scope(self.unit, outer);
            self.emit(Op::LoadSlot(layout, 0), &[environment])
        })
    }

    /// Replaces the environment of a `for` loop with a copy, so that closures keep the values of their own turn.
    pub(super) fn copy_environment(&mut self, id: hir::ScopeId) {
        let Some(&local) = self.environments.get(&id) else { return };
        let (old, layout) = (self.local(local), self.code.shared.scope(self.unit, id));
        let count = self.shared.program.scopes[layout].slot_count;
        let values: Vec<_> = (0..count).map(|slot| self.emit(Op::LoadSlot(layout, slot), &[old])).collect();
        let copy = self.emit(Op::NewEnvironment(layout), &values);
        let variable = if let Local::Changing(variable) = local { variable } else { self.declare() };
        self.write(variable, copy);
        self.environments.insert(id, Local::Changing(variable));
    }

    fn local(&mut self, local: Local) -> Value {
        match local {
            Local::Fixed(value) => value,
            Local::Changing(variable) => self.read(variable),
        }
    }

    pub(super) fn slot(&mut self, id: BindingId) -> (ScopeId, u32) {
        let binding = &self.module.bindings[id];
        let Storage::Slot(index) = binding.storage else { unreachable!("{} is not in an environment", binding.name) };
        (self.code.shared.scope(self.unit, binding.scope), index + u32::from(self.module.scopes[binding.scope].links))
    }

    /// Reads a binding, without checking that it is initialised.
    pub(super) fn load(&mut self, id: BindingId) -> Value {
        let binding = &self.module.bindings[id];
        match binding.storage {
            Storage::Local => match self.locals.get(&id) {
                Some(&local) => self.local(local),
                None if binding.assigned => {
                    let variable = self.declare();
                    self.locals.insert(id, Local::Changing(variable));
                    self.read(variable)
                }
                None => self.undefined(),
            },
            Storage::Slot(_) => {
                let ((layout, slot), environment) = (self.slot(id), self.environment(binding.scope));
                self.emit(Op::LoadSlot(layout, slot), &[environment])
            }
            // The library has no top level to run, and its functions no identity that matters.
            Storage::Module(_) if Some(self.unit) == self.shared.library => {
                self.library_closure(&binding.name).expect("the library declares only functions")
            }
            Storage::Module(index) => {
                let variable = self.shared.variable(self.unit, index);
                self.emit(Op::LoadVariable(variable), &[])
            }
            Storage::Property | Storage::Alias => unreachable!("{} has no storage of its own", binding.name),
        }
    }

    pub(super) fn store(&mut self, id: BindingId, value: Value) {
        let binding = &self.module.bindings[id];
        match binding.storage {
            Storage::Local if !binding.assigned && !binding.checked => _ = self.locals.insert(id, Local::Fixed(value)),
            Storage::Local => match self.locals.get(&id) {
                Some(&Local::Changing(variable)) => self.write(variable, value),
                _ => {
                    let variable = self.variable(value);
                    self.locals.insert(id, Local::Changing(variable));
                }
            },
            Storage::Slot(_) => {
                let ((layout, slot), environment) = (self.slot(id), self.environment(binding.scope));
                self.emit(Op::StoreSlot(layout, slot), &[environment, value]);
            }
            Storage::Module(index) => {
                let variable = self.shared.variable(self.unit, index);
                self.emit(Op::StoreVariable(variable), &[value]);
            }
            Storage::Property => self.store_outside(binding, value),
            Storage::Alias => unreachable!("{} has no storage of its own", binding.name),
        }
    }
}
