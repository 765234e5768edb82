//! Scopes, the bindings that they declare, and the references that reach those bindings.

use cranelift_entity::entity_impl;
use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;
use serde::{Deserialize, Serialize};

use crate::{FunctionId, Hint, Name, Span};

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ScopeId(u32);
entity_impl!(ScopeId, "scope");

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct BindingId(u32);
entity_impl!(BindingId, "b");

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct RefId(u32);
entity_impl!(RefId, "r");

/// A moment in the order of evaluation. Only moments within one function are comparable.
pub(crate) type Time = u32;
pub(crate) const NEVER: Time = Time::MAX;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum ScopeKind {
    /// A function's parameters, `this` and `arguments`; also its body, unless a parameter holds an expression.
    Function,
    /// A function's body, when it is apart from the parameters.
    Body,
    /// A static block or a namespace: a block that `var` does not leave.
    Variables,
    Block,
    Switch,
    /// The parameter of a `catch`.
    Catch,
    CatchBody,
    With,
    Class,
    /// Field initialisers, which run inside the constructor but see none of its names.
    Fields,
}

impl ScopeKind {
    pub fn holds_vars(self) -> bool {
        matches!(self, ScopeKind::Function | ScopeKind::Body | ScopeKind::Variables)
    }
}

#[derive(Debug)]
pub struct Scope {
    pub kind: ScopeKind,
    pub parent: Option<ScopeId>,
    pub function: FunctionId,
    /// Every binding that lives here, named or hidden.
    pub bindings: Vec<BindingId>,
    pub names: IndexMap<Name, BindingId, FxBuildHasher>,
    /// The function declarations to instantiate on entry.
    pub functions: Vec<(BindingId, FunctionId)>,
    /// An object to search for names that are not declared here: that of a `with`, or the variables of sloppy `eval`s.
    pub object: Option<BindingId>,
    /// The number of slots in this scope's environment. With none, there is no environment.
    pub slots: u32,
    /// Some inner function reaches through this scope to one further out, so its environment must lead there.
    pub links: bool,
    pub seen_by_eval: bool,
    pub(crate) in_loop: bool,
    /// When the scope is entered; for a class, when its private names come into view.
    pub(crate) opened: Time,
    /// It stands in for the parameters of the function that calls `eval` from one of their defaults.
    pub(crate) is_parameter_list: bool,
}

impl Scope {
    pub(crate) fn new(kind: ScopeKind, parent: Option<ScopeId>, function: FunctionId) -> Scope {
        Scope {
            kind,
            parent,
            function,
            bindings: Vec::new(),
            names: IndexMap::default(),
            functions: Vec::new(),
            object: None,
            slots: 0,
            links: false,
            seen_by_eval: false,
            in_loop: false,
            opened: 0,
            is_parameter_list: false,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum BindingKind {
    Var,
    Parameter,
    /// A function declared in a block or at the top of a module. Elsewhere functions are [`BindingKind::Var`]s.
    Function,
    Let,
    Const,
    /// The plain name in `catch (name)`, which a `var` may repeat.
    CatchParameter,
    /// The name of a function expression, within itself.
    FunctionName,
    This,
    /// Made by the compiler: `new.target`, a home object, a computed key, a temporary.
    Hidden,
    Private(PrivateKind),
    /// The index is into [`crate::Module::imports`].
    Import(u32),
    /// A member of a TypeScript enum or namespace: a property of the object in the given binding.
    Member(BindingId),
}

/// What a private name stands for. The bindings hold the functions, which instances do not store.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum PrivateKind {
    Field,
    Method { function: BindingId, brand: Brand },
    Accessor { getter: Option<BindingId>, setter: Option<BindingId>, brand: Brand },
}

/// How to tell the objects that have a class's private methods.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Brand {
    /// They have a private field, whose name is in this binding.
    Instance(BindingId),
    /// There is only the class itself, which is in this binding.
    Static(BindingId),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Storage {
    /// An SSA variable: no other function sees it.
    Local,
    /// A slot in the environment of its scope.
    Slot(u32),
    /// One of this module's variables: its scope runs at most once.
    Module(u32),
    /// Declared at run time: a global of a script, or a `var` of sloppy `eval` code.
    Property,
    /// An import or a TypeScript member, which names something stored elsewhere.
    Alias,
}

#[derive(Debug)]
pub struct Binding {
    pub name: Name,
    pub kind: BindingKind,
    pub scope: ScopeId,
    pub span: Span,
    pub hint: Hint,
    pub storage: Storage,
    pub used: bool,
    /// Something stores to it besides its initialisation. A `var` starts as `undefined`, so `var x = 1` counts.
    pub assigned: bool,
    /// Some reference may come before its initialisation. Unless it is a `var`, it must start out marked.
    pub checked: bool,
    pub exported: bool,
    pub(crate) captured: bool,
    /// From the first moment to the second, its own function can rely on its being initialised.
    pub(crate) ready: (Time, Time),
    /// For a `var`, the target of a declaration's initialiser that all later code of its function runs after.
    pub(crate) first_store: Option<RefId>,
}

impl Binding {
    /// For a `var`: whether anything can see the `undefined` that it starts with.
    pub fn starts_undefined(&self) -> bool {
        self.first_store.is_none() || self.checked
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Target {
    Binding(BindingId),
    Global,
    /// The `var` of a function in a block, where Annex B does not allow one.
    Nowhere,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Usage {
    Read,
    /// Only a property is read, so the value itself goes nowhere.
    Inspect,
    /// A TypeScript name that may turn out to be only a type.
    Type,
    Write,
}

#[derive(Debug)]
pub struct Reference {
    pub name: Name,
    pub span: Span,
    pub scope: ScopeId,
    pub target: Target,
    /// The scopes whose [`Scope::object`] must be searched first, innermost first.
    pub through: Vec<ScopeId>,
    /// The binding may be uninitialised here.
    pub checked: bool,
    pub(crate) usage: Usage,
    pub(crate) time: Time,
    pub(crate) in_loop: bool,
}
