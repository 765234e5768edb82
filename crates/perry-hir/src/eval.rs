//! Code from strings, and what a direct `eval` must be told about the place that calls it.
//!
//! The caller's scopes are rebuilt as those of one stand-in function around the evaluated code, with their storage
//! already decided. From there on, binding and building treat the code like any inner arrow function.

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use crate::*;

/// Where a source text comes from, if that is a string.
#[derive(Clone, Debug)]
pub enum Dynamic {
    Direct(Surroundings),
    Indirect,
    /// `new Function`: the text is one function expression, whose body must start at this offset.
    Function {
        body: u32,
    },
}

/// The place of a direct `eval`.
#[derive(Clone, Copy, Debug)]
pub struct EvalSite {
    pub scope: ScopeId,
    pub strict: bool,
    pub(crate) in_initializer: bool,
    /// The function that supplies `this`.
    pub(crate) owner: FunctionId,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Surroundings {
    pub strict: bool,
    pub(crate) in_initializer: bool,
    pub(crate) kind: FunctionKind,
    /// `this`, `new.target`, the callee, the home object, and the closure that defines the fields.
    implicit: [Option<BindingId>; 5],
    /// Outermost first.
    scopes: Vec<OuterScope>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct OuterScope {
    kind: ScopeKind,
    slots: u32,
    object: Option<BindingId>,
    /// It has only parameters, which a `var` may not repeat.
    is_parameter_list: bool,
    bindings: Vec<OuterBinding>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct OuterBinding {
    id: BindingId,
    name: Name,
    is_named: bool,
    kind: BindingKind,
    storage: Storage,
    checked: bool,
}

impl Surroundings {
    pub fn encode(&self) -> String {
        serde_json::to_string(self).expect("it is plain data")
    }

    pub fn decode(text: &str) -> Surroundings {
        serde_json::from_str(text).expect("the compiler encoded it")
    }
}

impl Module {
    /// `variable` gives the program's own number for a binding that is a module variable or an import, if it has one.
    pub fn surroundings(&self, site: &EvalSite, mut variable: impl FnMut(BindingId) -> Option<u32>) -> Surroundings {
        let mut describe = |scope: &Scope, id: BindingId| {
            let Binding { ref name, kind, storage, checked, .. } = self.bindings[id];
            let is_import = matches!(kind, BindingKind::Import(_));
            let storage = match storage {
                Storage::Property => return None,
                Storage::Module(_) => Storage::Module(variable(id)?),
                _ if is_import => Storage::Module(variable(id)?),
                storage => storage,
            };
            let is_named = scope.names.get(name).map_or(kind == BindingKind::FunctionName, |&named| named == id);
            let kind = if is_import { BindingKind::Const } else { kind };
            Some(OuterBinding { id, name: name.clone(), is_named, kind, storage, checked: checked || is_import })
        };
        let outer = |id: ScopeId| {
            let scope = &self.scopes[id];
            let function = &self.functions[scope.function];
            OuterScope {
                kind: if self.passes_vars_on(id) { ScopeKind::Block } else { scope.kind },
                slots: scope.slots,
                object: scope.object,
                is_parameter_list: scope.is_parameter_list || (function.scope == id && function.body_scope != id),
                bindings: scope.bindings.iter().filter_map(|&binding| describe(scope, binding)).collect(),
            }
        };
        let mut scopes: Vec<_> = self.ancestors(site.scope).map(outer).collect();
        scopes.reverse();
        let owner = &self.functions[site.owner];
        let is_wrapper = owner.kind == FunctionKind::TopLevel && self.kind == SourceKind::CommonJs;
        Surroundings {
            strict: site.strict,
            in_initializer: site.in_initializer,
            kind: if is_wrapper { FunctionKind::Normal } else { owner.kind },
            implicit: [owner.this, owner.new_target, owner.callee, owner.home, owner.fields_closure],
            scopes,
        }
    }

    /// Whether `scope` is the top of a script or of sloppy `eval` code, whose `var`s belong to something else.
    pub fn passes_vars_on(&self, scope: ScopeId) -> bool {
        scope == self.top().scope
            && (self.kind == SourceKind::Script || (self.kind == SourceKind::Eval && !self.top().strict))
    }

    /// The scope that gets the `var`s of code in `scope`, unless that is the global one.
    pub fn variable_scope(&self, scope: ScopeId) -> Option<ScopeId> {
        self.ancestors(scope).find(|&it| self.scopes[it].kind.holds_vars() && !self.passes_vars_on(it))
    }

    /// Whether a `var` of sloppy `eval` code would clash with a declaration around the call.
    pub(crate) fn clashes_outside(&self, name: &Name) -> bool {
        for scope in self.ancestors(self.top().scope).skip(1).map(|scope| &self.scopes[scope]) {
            use BindingKind::{CatchParameter, FunctionName, Parameter, Var};
            match scope.names.get(name).map(|&binding| self.bindings[binding].kind) {
                Some(Var | Parameter) if scope.is_parameter_list => return true,
                None | Some(Var | Parameter | CatchParameter | FunctionName) if scope.kind.holds_vars() => {
                    return false;
                }
                None | Some(CatchParameter) => {}
                Some(_) => return true,
            }
        }
        false
    }

    /// Fills in `function`, which has one empty scope, and puts the top level inside it.
    pub(crate) fn adopt(&mut self, function: FunctionId, surroundings: &Surroundings) {
        let mut scope = self.functions[function].scope;
        (self.scopes[scope].parent, self.scopes[scope].kind) = (None, ScopeKind::Block);
        let first = self.bindings.len() as u32;
        let all = surroundings.scopes.iter().flat_map(|scope| &scope.bindings);
        let ids: FxHashMap<_, _> = all.zip(first..).map(|(it, id)| (it.id, BindingId::from_u32(id))).collect();
        let renumber = |id: BindingId| ids[&id];
        for outer in &surroundings.scopes {
            scope = self.scopes.push(Scope {
                slots: outer.slots,
                links: true,
                object: outer.object.map(renumber),
                is_parameter_list: outer.is_parameter_list,
                ..Scope::new(outer.kind, Some(scope), function)
            });
            for outer in &outer.bindings {
                let id = self.add_binding(scope, outer.name.clone(), outer.kind.renumbered(renumber), Span::default());
                let binding = &mut self.bindings[id];
                (binding.storage, binding.ready.0) = (outer.storage, if outer.checked { NEVER } else { 0 });
                if outer.is_named {
                    self.scopes[scope].names.insert(outer.name.clone(), id);
                }
            }
        }
        let outer = &mut self.functions[function];
        [outer.this, outer.new_target, outer.callee, outer.home, outer.fields_closure] =
            surroundings.implicit.map(|binding| binding.map(renumber));
        (outer.parent, self.caller) = (None, Some(function));
        let top = &mut self.functions[Module::TOP];
        (top.parent, top.kind, top.captures) = (Some(function), FunctionKind::Arrow, true);
        self.scopes[top.scope].parent = Some(scope);
    }
}

impl BindingKind {
    fn renumbered(self, renumber: impl Fn(BindingId) -> BindingId + Copy) -> BindingKind {
        let brand = |brand| match brand {
            Brand::Instance(binding) => Brand::Instance(renumber(binding)),
            Brand::Static(binding) => Brand::Static(renumber(binding)),
        };
        match self {
            Self::Member(object) => Self::Member(renumber(object)),
            Self::Private(PrivateKind::Method { function, brand: it }) => {
                Self::Private(PrivateKind::Method { function: renumber(function), brand: brand(it) })
            }
            Self::Private(PrivateKind::Accessor { getter, setter, brand: it }) => {
                Self::Private(PrivateKind::Accessor {
                    getter: getter.map(renumber),
                    setter: setter.map(renumber),
                    brand: brand(it),
                })
            }
            other => other,
        }
    }
}
