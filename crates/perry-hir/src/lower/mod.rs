//! Lowers swc's tree to ours, in the order of evaluation, recording declarations and references as it meets them.

mod class;
mod constants;
mod decorators;
mod expr;
mod function;
mod jsx;
mod module;
mod pattern;
mod requests;
mod stmt;
mod strictness;
mod typescript;

use rustc_hash::FxHashMap;
use swc_ecma_ast as ast;

use crate::*;

pub fn lower_program(
    source: &str,
    program: &ast::Program,
    kind: SourceKind,
    options: &Options,
) -> (Module, Vec<Diagnostic>) {
    let mut lowerer = Lowerer {
        source,
        options,
        module: Module {
            kind,
            typescript: options.typescript,
            unwraps_defaults: options.targets_commonjs,
            assigns_fields: options.assigns_fields,
            ..Module::default()
        },
        errors: Vec::new(),
        scope: ScopeId::from_u32(0),
        context: Context::default(),
        time: 0,
        depth: 0,
        labels: 0,
        jsx: None,
        mutated: Default::default(),
        clues: Default::default(),
        local_exports: Vec::new(),
        namespaces: FxHashMap::default(),
    };
    lowerer.jsx = lowerer.jsx_style();
    lowerer.top_level(program);
    (lowerer.module, lowerer.errors)
}

struct Lowerer<'a> {
    source: &'a str,
    options: &'a Options,
    module: Module,
    errors: Vec<Diagnostic>,
    scope: ScopeId,
    context: Context,
    time: Time,
    depth: u32,
    labels: u32,
    jsx: Option<Jsx>,
    /// The names that have a property assigned, so that if they are enums, their members are not constants.
    mutated: rustc_hash::FxHashSet<Name>,
    clues: requests::Clues,
    /// `export { local as name }`, kept until every declaration has been seen.
    local_exports: Vec<(Name, Text, Span)>,
    namespaces: FxHashMap<typescript::NamespacePath, typescript::Namespace>,
}

/// What is known about the surroundings within one function.
#[derive(Default)]
struct Context {
    strict: bool,
    /// Inside a field initialiser or a static block, with no function but arrows between.
    in_initializer: bool,
    loop_depth: u32,
    /// The nesting of the function itself.
    depth: u32,
    targets: Vec<stmt::JumpTarget>,
    /// The `using` declarations of the innermost statement list.
    resources: Vec<Resource>,
    /// Where the value of each expression statement goes, in code whose completion value is wanted.
    completion: Option<BindingId>,
}

impl Expr {
    fn new(kind: ExprKind, span: impl Into<Span>) -> Expr {
        Expr { kind, span: span.into() }
    }

    fn undefined(span: impl Into<Span>) -> Expr {
        Expr::new(ExprKind::Undefined, span)
    }

    fn string(text: impl Into<Text>, span: impl Into<Span>) -> Expr {
        Expr::new(ExprKind::String(text.into()), span)
    }

    fn array(elements: Vec<Expr>, span: Span) -> Expr {
        Expr::new(ExprKind::Array(elements.into_iter().map(Argument::Value).collect()), span)
    }

    fn object(properties: Vec<Property>, span: Span) -> Expr {
        Expr::new(ExprKind::Object(Box::new(Object { home: None, properties })), span)
    }

    fn intrinsic(name: &str, operands: impl IntoIterator<Item = Expr>, span: Span) -> Expr {
        Expr::new(ExprKind::Intrinsic(name.into(), operands.into_iter().collect()), span)
    }

    fn member(self, name: impl Into<Text>) -> Expr {
        let span = self.span;
        Expr::new(ExprKind::Member(Box::new(self), Key::Named(name.into())), span)
    }

    fn binary(self, op: BinaryOp, right: Expr) -> Expr {
        let span = self.span;
        Expr::new(ExprKind::Binary(op, Box::new(self), Box::new(right)), span)
    }

    fn call(self, arguments: impl IntoIterator<Item = Expr>) -> Expr {
        let span = self.span;
        Expr::new(ExprKind::Call(Box::new(self), arguments.into_iter().map(Argument::Value).collect()), span)
    }

    fn assign(target: Pattern, value: Expr) -> Expr {
        let span = value.span;
        Expr::new(ExprKind::Assign(Box::new(target), Box::new(value)), span)
    }

    fn set(self, value: Expr) -> Expr {
        Expr::assign(Pattern::Place(Box::new(self)), value)
    }
}

impl Lowerer<'_> {
    fn error(&mut self, message: impl Into<String>, span: impl Into<Span>) {
        self.errors.push(Diagnostic::new(message, span));
    }

    /// Runs `lower` one level deeper, unless that is too deep.
    fn nested<T>(&mut self, span: impl FnOnce() -> Span, lower: impl FnOnce(&mut Self) -> T) -> Option<T> {
        if self.depth >= MAX_NESTING {
            self.errors.push(crate::nesting::too_deep(span()));
            return None;
        }
        self.depth += 1;
        let result = lower(self);
        self.depth -= 1;
        Some(result)
    }

    fn tick(&mut self) -> Time {
        self.time += 1;
        self.time
    }

    fn function_id(&self) -> FunctionId {
        self.module.scopes[self.scope].function
    }

    fn function_mut(&mut self) -> &mut Function {
        let id = self.function_id();
        &mut self.module.functions[id]
    }

    fn add_scope(&mut self, kind: ScopeKind, parent: Option<ScopeId>, function: FunctionId) -> ScopeId {
        let opened = self.tick();
        self.module.scopes.push(Scope {
            in_loop: self.context.loop_depth > 0,
            opened,
            ..Scope::new(kind, parent, function)
        })
    }

    /// Runs `lower` in a new scope.
    fn scoped<T>(&mut self, kind: ScopeKind, lower: impl FnOnce(&mut Self) -> T) -> (ScopeId, T) {
        let outer = self.scope;
        let scope = self.add_scope(kind, Some(outer), self.function_id());
        self.scope = scope;
        let result = lower(self);
        self.scope = outer;
        (scope, result)
    }

    fn hidden(&mut self, name: &str) -> BindingId {
        self.module.add_binding(self.scope, name.into(), BindingKind::Hidden, Span::default())
    }

    fn redeclared(&mut self, name: &Name, span: Span) {
        self.error(format!("Identifier '{name}' has already been declared"), span);
    }

    /// Declares a name that belongs to the current scope and may not be repeated there.
    fn declare_lexical(&mut self, name: &Name, kind: BindingKind, span: Span) -> BindingId {
        let scope = &self.module.scopes[self.scope];
        let guards_parent = matches!(scope.kind, ScopeKind::Body | ScopeKind::CatchBody);
        let in_parent = scope.parent.is_some_and(|parent| self.module.scopes[parent].names.contains_key(name));
        if let Some(&existing) = scope.names.get(name) {
            // Where Node's wrapper would clash with such a declaration, Node runs the file as a module instead.
            let is_wrapper = scope.parent.is_none() && self.module.bindings[existing].kind == BindingKind::Parameter;
            if !is_wrapper {
                self.redeclared(name, span);
            }
        } else if (guards_parent && in_parent) || self.module.passing_vars.contains_key(&(self.scope, name.clone())) {
            self.redeclared(name, span);
        }
        self.module.add_named(self.scope, name, kind, span)
    }

    fn declare_var(&mut self, name: &Name, span: Span) -> BindingId {
        let mut scope = self.scope;
        loop {
            let existing = self.module.scopes[scope].names.get(name).copied();
            if let Some(existing) = existing {
                use BindingKind::{CatchParameter, Parameter, Var};
                if !matches!(self.module.bindings[existing].kind, Var | Parameter | CatchParameter) {
                    self.redeclared(name, span);
                }
            }
            match self.module.scopes[scope].parent {
                Some(parent) if !self.module.scopes[scope].kind.holds_vars() => {
                    self.module.passing_vars.insert((scope, name.clone()), span);
                    scope = parent;
                }
                _ => return existing.unwrap_or_else(|| self.module.add_named(scope, name, BindingKind::Var, span)),
            }
        }
    }

    /// A pattern that initialises `binding`, which later code of this function can then rely on.
    fn initialize(&mut self, binding: BindingId) -> Pattern {
        let now = self.tick();
        let ready = &mut self.module.bindings[binding].ready.0;
        *ready = now.min(*ready);
        Pattern::Init(binding)
    }

    /// A reference for the binder to resolve.
    fn reference(&mut self, name: &Name, span: impl Into<Span>, usage: Usage) -> RefId {
        let time = self.tick();
        self.module.references.push(Reference {
            name: name.clone(),
            span: span.into(),
            scope: self.scope,
            target: Target::Global,
            through: Vec::new(),
            checked: false,
            usage,
            time,
            in_loop: self.context.loop_depth > 0,
        })
    }

    fn reference_to(&mut self, binding: BindingId, span: impl Into<Span>, usage: Usage) -> RefId {
        let name = self.module.bindings[binding].name.clone();
        let reference = self.reference(&name, span, usage);
        self.module.references[reference].target = Target::Binding(binding);
        reference
    }

    fn read(&mut self, binding: BindingId, span: impl Into<Span> + Copy) -> Expr {
        Expr::new(ExprKind::Variable(self.reference_to(binding, span, Usage::Read)), span)
    }

    fn write(&mut self, binding: BindingId, value: Expr) -> Expr {
        let place = self.reference_to(binding, value.span, Usage::Write);
        Expr::new(ExprKind::Variable(place), value.span).set(value)
    }

    fn variable(&mut self, name: &Name, span: impl Into<Span> + Copy, usage: Usage) -> Expr {
        if self.context.in_initializer && name == "arguments" {
            self.error("'arguments' is not allowed in class field initializer or static initialization block", span);
        }
        self.check_name(name, span.into());
        if usage == Usage::Write {
            self.check_assignable_name(name, span.into());
        }
        Expr::new(ExprKind::Variable(self.reference(name, span, usage)), span)
    }
}
