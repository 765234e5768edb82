//! Statements and declarations.

use swc_common::Spanned;
use swc_ecma_ast as ast;

use super::Lowerer;
use super::function::Header;
use super::pattern::{Declare, for_each_name};
use crate::*;

/// A statement that `break` or `continue` can name.
pub(super) struct JumpTarget {
    label: Label,
    names: Vec<Name>,
    kind: TargetKind,
}

#[derive(Clone, Copy, PartialEq)]
enum TargetKind {
    Loop,
    Switch,
    Block,
}

impl Lowerer<'_> {
    pub(super) fn statements(&mut self, statements: &[ast::Stmt]) -> Vec<Stmt> {
        self.disposing(|this, out| statements.iter().for_each(|statement| this.statement(statement, out)))
    }

    /// Collects what `lower` emits, and disposes of its `using` declarations afterwards.
    pub(super) fn disposing(&mut self, lower: impl FnOnce(&mut Self, &mut Vec<Stmt>)) -> Vec<Stmt> {
        let outer = std::mem::take(&mut self.context.resources);
        let mut out = Vec::new();
        lower(self, &mut out);
        let resources = std::mem::replace(&mut self.context.resources, outer);
        if resources.is_empty() { out } else { vec![Stmt::Disposing(resources, out)] }
    }

    pub(super) fn block(&mut self, kind: ScopeKind, statements: &[ast::Stmt]) -> Stmt {
        let (scope, body) = self.scoped(kind, |this| this.statements(statements));
        Stmt::Block(scope, body)
    }

    /// The body of a loop, a `with` or an `if`. Only the last may be a function, which acts as if in a block.
    fn body(&mut self, statement: &ast::Stmt, allows_function: bool) -> Vec<Stmt> {
        let mut inner = statement;
        while let ast::Stmt::Labeled(labelled) = inner {
            inner = &labelled.body;
        }
        if let ast::Stmt::Decl(ast::Decl::Fn(function)) = inner {
            if !allows_function || statement.is_labeled() || !self.is_legacy_function(&function.function) {
                self.error("A function cannot be declared here without a block around it", function.function.span);
            }
            return vec![self.block(ScopeKind::Block, std::slice::from_ref(statement))];
        }
        let mut out = Vec::new();
        self.statement(statement, &mut out);
        out
    }

    /// Whether the relaxations of Annex B apply to this declaration.
    fn is_legacy_function(&self, function: &ast::Function) -> bool {
        !self.context.strict && !function.is_async && !function.is_generator
    }

    pub(super) fn statement(&mut self, statement: &ast::Stmt, out: &mut Vec<Stmt>) {
        self.nested(|| statement.span().into(), |this| this.labelled_statement(statement, Vec::new(), out));
    }

    fn set_completion(&mut self, value: Expr) -> Stmt {
        Stmt::Expr(match self.context.completion {
            Some(completion) => self.write(completion, value),
            None => value,
        })
    }

    fn labelled_statement(&mut self, statement: &ast::Stmt, mut names: Vec<Name>, out: &mut Vec<Stmt>) {
        use ast::Stmt as S;
        let is_loop = matches!(statement, S::While(_) | S::DoWhile(_) | S::For(_) | S::ForIn(_) | S::ForOf(_));
        if !names.is_empty() && !is_loop && !statement.is_labeled() {
            if let S::Decl(ast::Decl::Fn(function)) = statement
                && !self.is_legacy_function(&function.function)
            {
                self.error("This function declaration cannot have a label", function.function.span);
            }
            let mut body = Vec::new();
            let (label, ()) = self.target(names, TargetKind::Block, |this| this.statement(statement, &mut body));
            return out.push(Stmt::Labelled(label, body));
        }
        let resets_completion = is_loop || matches!(statement, S::If(_) | S::Switch(_) | S::Try(_) | S::With(_));
        if resets_completion && self.context.completion.is_some() {
            out.push(self.set_completion(Expr::undefined(statement.span())));
        }
        let lowered = match statement {
            S::Empty(_) | S::Debugger(_) => return,
            S::Decl(declaration) => return self.declaration(declaration, out),
            S::Labeled(labelled) => {
                let name = &labelled.label.sym;
                self.check_name(name, labelled.label.span.into());
                if names.contains(name) || self.context.targets.iter().any(|target| target.names.contains(name)) {
                    self.error(format!("Label '{name}' has already been declared"), labelled.label.span);
                }
                names.push(name.clone());
                self.nested(|| labelled.span.into(), |this| this.labelled_statement(&labelled.body, names, out));
                return;
            }
            S::Expr(statement) => {
                self.check_expression_statement(statement.span.into());
                let value = self.expr(&statement.expr);
                self.set_completion(value)
            }
            S::Block(block) => self.block(ScopeKind::Block, &block.stmts),
            S::With(with) => self.with(with),
            S::Return(statement) => Stmt::Return(statement.arg.as_ref().map(|value| self.expr(value))),
            S::Throw(statement) => Stmt::Throw(self.expr(&statement.arg), statement.span.into()),
            S::Break(jump) => Stmt::Break(self.jump(jump.label.as_ref(), false, jump.span.into())),
            S::Continue(jump) => Stmt::Continue(self.jump(jump.label.as_ref(), true, jump.span.into())),
            S::If(it) => {
                let (test, then) = (self.expr(&it.test), self.body(&it.cons, true));
                Stmt::If(test, then, it.alt.as_ref().map_or_else(Vec::new, |otherwise| self.body(otherwise, true)))
            }
            S::Switch(switch) => self.switch(switch),
            S::Try(statement) => self.try_statement(statement),
            S::While(it) => Stmt::Loop(self.repeat(names, Some(&it.test), None, &it.body)),
            S::DoWhile(it) => {
                let mut lowered = self.repeat(names, Some(&it.test), None, &it.body);
                lowered.tests_first = false;
                Stmt::Loop(lowered)
            }
            S::For(it) => self.for_statement(names, it),
            S::ForIn(it) => self.for_each(names, Iteration::Keys, &it.left, &it.right, &it.body),
            S::ForOf(it) if it.is_await => {
                self.note_await(it.span.into());
                self.for_each(names, Iteration::AsyncValues, &it.left, &it.right, &it.body)
            }
            S::ForOf(it) => self.for_each(names, Iteration::Values, &it.left, &it.right, &it.body),
        };
        out.push(lowered);
    }

    fn target<T>(&mut self, names: Vec<Name>, kind: TargetKind, lower: impl FnOnce(&mut Self) -> T) -> (Label, T) {
        let label = Label(self.labels);
        self.labels += 1;
        self.context.targets.push(JumpTarget { label, names, kind });
        self.context.loop_depth += u32::from(kind == TargetKind::Loop);
        let result = lower(self);
        self.context.loop_depth -= u32::from(kind == TargetKind::Loop);
        self.context.targets.pop();
        (label, result)
    }

    fn jump(&mut self, name: Option<&ast::Ident>, is_continue: bool, span: Span) -> Label {
        let found = self.context.targets.iter().rev().find(|target| {
            let named = name.map_or(target.kind != TargetKind::Block, |name| target.names.contains(&name.sym));
            named && (!is_continue || target.kind == TargetKind::Loop)
        });
        found.map(|target| target.label).unwrap_or_else(|| {
            self.error(if is_continue { "Illegal continue statement" } else { "Illegal break statement" }, span);
            Label(0)
        })
    }

    fn with(&mut self, with: &ast::WithStmt) -> Stmt {
        if self.context.strict {
            self.error("Strict mode code may not include a with statement", with.span);
        }
        let object = self.expr(&with.obj);
        let (scope, body) = self.scoped(ScopeKind::With, |this| {
            this.module.scopes[this.scope].object = Some(this.hidden("%with"));
            this.body(&with.body, false)
        });
        Stmt::With(object, scope, body)
    }

    fn switch(&mut self, switch: &ast::SwitchStmt) -> Stmt {
        let subject = self.expr(&switch.discriminant);
        let case = |this: &mut Self, case: &ast::SwitchCase| {
            let test = case.test.as_ref().map(|test| this.expr(test));
            let declared = this.module.scopes[this.scope].bindings.len();
            let body = this.statements(&case.cons);
            if let [Stmt::Disposing(..)] = body[..] {
                this.error("A using declaration in a case clause needs a block around it", case.span);
            }
            // Later cases can be reached without running this one's declarations.
            let end = this.tick();
            for &binding in &this.module.scopes[this.scope].bindings[declared..] {
                this.module.bindings[binding].ready.1 = end;
            }
            (test, body)
        };
        let (label, (scope, cases)) = self.target(Vec::new(), TargetKind::Switch, |this| {
            this.scoped(ScopeKind::Switch, |this| switch.cases.iter().map(|it| case(this, it)).collect())
        });
        Stmt::Switch(Box::new(Switch { label, subject, scope, cases }))
    }

    fn try_statement(&mut self, statement: &ast::TryStmt) -> Stmt {
        let body = vec![self.block(ScopeKind::Block, &statement.block.stmts)];
        let catch = statement.handler.as_ref().map(|handler| {
            let (scope, (parameter, body)) = self.scoped(ScopeKind::Catch, |this| {
                let parameter = handler.param.as_ref().map(|pattern| {
                    let kind = if pattern.is_ident() { BindingKind::CatchParameter } else { BindingKind::Let };
                    this.pattern(pattern, Declare::Lexical(kind))
                });
                let reset = this.context.completion.map(|_| this.set_completion(Expr::undefined(handler.span)));
                (parameter, reset.into_iter().chain([this.block(ScopeKind::CatchBody, &handler.body.stmts)]).collect())
            });
            Catch { scope, parameter, body }
        });
        let finally = statement.finalizer.as_ref().map(|block| self.finally(block));
        Stmt::Try(Box::new(Try { body, catch, finally }))
    }

    /// A `finally` block affects the completion value only if it leaves abruptly.
    fn finally(&mut self, block: &ast::BlockStmt) -> Vec<Stmt> {
        let Some(completion) = self.context.completion else { return vec![self.block(ScopeKind::Block, &block.stmts)] };
        let saved = self.hidden("%saved");
        let save = Stmt::Expr(Expr::assign(Pattern::Init(saved), self.read(completion, block.span)));
        let reset = self.set_completion(Expr::undefined(block.span));
        let body = self.block(ScopeKind::Block, &block.stmts);
        let saved = self.read(saved, block.span);
        vec![save, reset, body, self.set_completion(saved)]
    }

    fn repeat(
        &mut self,
        names: Vec<Name>,
        test: Option<&ast::Expr>,
        update: Option<&ast::Expr>,
        body: &ast::Stmt,
    ) -> Box<Loop> {
        let (label, (test, body, update)) = self.target(names, TargetKind::Loop, |this| {
            (test.map(|test| this.expr(test)), this.body(body, false), update.map(|update| this.expr(update)))
        });
        Box::new(Loop { label, copies: None, test, tests_first: true, update, body })
    }

    fn for_statement(&mut self, names: Vec<Name>, statement: &ast::ForStmt) -> Stmt {
        self.check_for_head(statement);
        let lower = |this: &mut Self, out: &mut Vec<Stmt>| {
            let mut copies = None;
            match &statement.init {
                // The parser was shown `const` in place of `using` or `await using`.
                Some(ast::VarDeclOrExpr::VarDecl(it))
                    if this.source[Span::from(it.span).range()].starts_with(['u', 'a']) =>
                {
                    this.resources(&it.decls, this.source[Span::from(it.span).range()].starts_with('a'), out);
                }
                Some(ast::VarDeclOrExpr::VarDecl(declaration)) => {
                    if declaration.kind == ast::VarDeclKind::Let {
                        this.module.scopes[this.scope].in_loop = true;
                        copies = Some(this.scope);
                    }
                    this.variables(declaration, out);
                }
                Some(ast::VarDeclOrExpr::Expr(init)) => out.push(Stmt::Expr(this.expr(init))),
                None => {}
            }
            let mut lowered =
                this.repeat(names, statement.test.as_deref(), statement.update.as_deref(), &statement.body);
            lowered.copies = copies;
            out.push(Stmt::Loop(lowered));
        };
        let (scope, body) = self.scoped(ScopeKind::Block, |this| this.disposing(lower));
        Stmt::Block(scope, body)
    }

    fn for_each(
        &mut self,
        names: Vec<Name>,
        iteration: Iteration,
        head: &ast::ForHead,
        subject: &ast::Expr,
        body: &ast::Stmt,
    ) -> Stmt {
        let (scope, body) = self.scoped(ScopeKind::Block, |this| {
            let mut out = Vec::new();
            let lexical = match head {
                ast::ForHead::VarDecl(declaration) if declaration.kind == ast::VarDeclKind::Var => {
                    // Annex B allows `for (var key = first in object)`.
                    if let Some(declarator) = declaration.decls.iter().find(|declarator| declarator.init.is_some()) {
                        if !declarator.name.is_ident() {
                            this.error(
                                "for-in loop variable declaration may not have an initializer.",
                                declarator.span,
                            );
                        }
                        this.variables(declaration, &mut out);
                    }
                    &[][..]
                }
                ast::ForHead::VarDecl(declaration) => &declaration.decls,
                ast::ForHead::UsingDecl(declaration) => &declaration.decls,
                ast::ForHead::Pat(_) => &[],
            };
            // The subject sees the loop's names, but never initialised.
            for declarator in lexical {
                for_each_name(&declarator.name, &mut |name| {
                    this.module.add_named(this.scope, &name.sym, BindingKind::Let, name.span.into());
                });
            }
            let subject = this.expr(subject);
            let (label, (scope, (target, body))) =
                this.target(names, TargetKind::Loop, |this| this.scoped(ScopeKind::Block, |it| it.turn(head, body)));
            out.push(Stmt::ForEach(Box::new(ForEach { label, iteration, subject, scope, target, body })));
            out
        });
        Stmt::Block(scope, body)
    }

    fn turn(&mut self, head: &ast::ForHead, body: &ast::Stmt) -> (Pattern, Vec<Stmt>) {
        let target = match head {
            ast::ForHead::Pat(pattern) => self.pattern(pattern, Declare::Nothing),
            ast::ForHead::VarDecl(declaration) => match &declaration.decls[..] {
                [declarator] => self.pattern(&declarator.name, declares(declaration.kind)),
                _ => self.invalid_pattern(declaration.span.into()),
            },
            ast::ForHead::UsingDecl(declaration) => {
                let element = self.hidden("%element");
                let body = self.disposing(|this, out| {
                    for declarator in &declaration.decls {
                        let value = this.read(element, declarator.span);
                        this.use_resource(&declarator.name, value, declaration.is_await, out);
                    }
                    out.extend(this.body(body, false));
                });
                return (Pattern::Init(element), body);
            }
        };
        (target, self.body(body, false))
    }

    pub(super) fn declaration(&mut self, declaration: &ast::Decl, out: &mut Vec<Stmt>) {
        match declaration {
            _ if super::typescript::is_erased(declaration) => {}
            ast::Decl::Var(declaration) => self.variables(declaration, out),
            ast::Decl::Fn(declaration) => self.function_declaration(&declaration.ident, &declaration.function, out),
            ast::Decl::Class(declaration) => self.class_declaration(&declaration.ident, &declaration.class, out),
            ast::Decl::Using(declaration) => {
                if matches!(self.module.kind, SourceKind::Script | SourceKind::Eval)
                    && self.scope == self.module.top().scope
                {
                    self.error("A using declaration is not allowed at the top level of a script", declaration.span);
                }
                self.resources(&declaration.decls, declaration.is_await, out);
            }
            ast::Decl::TsEnum(declaration) => self.enumeration(declaration, None, out),
            ast::Decl::TsModule(declaration) => self.namespace_declaration(declaration, None, out),
            ast::Decl::TsInterface(_) | ast::Decl::TsTypeAlias(_) => {}
        }
    }

    fn resources(&mut self, declarators: &[ast::VarDeclarator], is_await: bool, out: &mut Vec<Stmt>) {
        for declarator in declarators {
            let Some(init) = &declarator.init else {
                return self.error("Missing initializer in using declaration", declarator.span);
            };
            let value = self.initializer(&declarator.name, init);
            self.use_resource(&declarator.name, value, is_await, out);
        }
    }

    fn use_resource(&mut self, name: &ast::Pat, value: Expr, is_await: bool, out: &mut Vec<Stmt>) {
        if is_await {
            self.note_await(value.span);
        }
        let Pattern::Init(binding) = self.pattern(name, Declare::Lexical(BindingKind::Const)) else {
            return self.error("A using declaration cannot destructure", name.span());
        };
        let resource = Resource { binding, is_await };
        self.context.resources.push(resource);
        out.push(Stmt::Use(resource, value));
    }

    fn variables(&mut self, declaration: &ast::VarDecl, out: &mut Vec<Stmt>) {
        let declare = declares(declaration.kind);
        for declarator in &declaration.decls {
            if let (ast::Pat::Ident(ident), Some(value)) = (&declarator.name, &declarator.init) {
                self.clues.note_variable(&ident.sym, value);
            }
            let value = match (&declarator.init, &declarator.name) {
                (Some(init), target) => self.initializer(target, init),
                (None, ast::Pat::Ident(ident)) if declare == Declare::Var => {
                    self.check_binding_name(&ident.sym, ident.id.span.into());
                    self.declare_var(&ident.sym, ident.id.span.into());
                    continue;
                }
                (None, _) => Expr::undefined(declarator.span),
            };
            let target = self.pattern(&declarator.name, declare);
            let initialized =
                if let Pattern::Init(binding) = target { Some(binding) } else { self.first_store(&target) };
            if let (Some(binding), &ExprKind::Function(function)) = (initialized, &value.kind) {
                let function = &mut self.module.functions[function];
                (function.holder, function.created) = (Some(binding), self.time + 1);
            }
            out.push(Stmt::Expr(Expr::assign(target, value)));
        }
    }

    /// Treats a `var` declared by a statement of the function body itself much as a `let`, so that most of them are
    /// stored to only once.
    fn first_store(&mut self, target: &Pattern) -> Option<BindingId> {
        let Pattern::Place(place) = target else { return None };
        let ExprKind::Variable(reference) = place.kind else { return None };
        let &id = self.module.scopes[self.scope].names.get(&self.module.references[reference].name)?;
        let is_unconditional = self.depth <= self.context.depth + 1 && !self.module.passes_vars_on(self.scope);
        let now = self.tick();
        let binding = &mut self.module.bindings[id];
        (is_unconditional && binding.kind == BindingKind::Var && binding.first_store.is_none()).then(|| {
            (binding.first_store, binding.ready.0) = (Some(reference), now);
            id
        })
    }

    pub(super) fn function_declaration(&mut self, ident: &ast::Ident, function: &ast::Function, out: &mut Vec<Stmt>) {
        let (name, span) = (&ident.sym, Span::from(ident.span));
        let scope = &self.module.scopes[self.scope];
        let is_module_top = scope.parent.is_none() && self.module.kind == SourceKind::Module;
        let binding = if scope.kind.holds_vars() && !is_module_top {
            self.declare_var(name, span)
        } else if self.is_legacy_function(function) {
            let repeated = scope.names.get(name).copied().filter(|earlier| {
                let is_plain = |function: &Function| !function.is_async && !function.is_generator;
                scope.functions.iter().any(|(binding, it)| binding == earlier && is_plain(&self.module.functions[*it]))
            });
            let binding = repeated.unwrap_or_else(|| self.declare_lexical(name, BindingKind::Function, span));
            let from = self.reference_to(binding, span, Usage::Read);
            let to = self.reference(name, span, Usage::Write);
            self.module.references[to].target = Target::Nowhere;
            self.module.block_functions.push(to);
            out.push(Stmt::CopyToVar { from, to });
            binding
        } else {
            self.declare_lexical(name, BindingKind::Function, span)
        };
        let id = self.hoist(binding, name.clone().into(), function);
        self.check_function_name(id, ident);
    }

    pub(super) fn hoist(&mut self, binding: BindingId, name: Text, function: &ast::Function) -> FunctionId {
        let id = self.function(function, Header::new(name, FunctionKind::Normal, function.span));
        let scope = &mut self.module.scopes[self.scope];
        scope.functions.push((binding, id));
        let lowered = &mut self.module.functions[id];
        lowered.created = scope.opened;
        // `arguments` is another way to get at a parameter.
        if self.module.bindings[binding].kind == BindingKind::Parameter {
            self.module.bindings[binding].assigned = true;
        } else {
            lowered.holder = Some(binding);
        }
        id
    }
}

fn declares(kind: ast::VarDeclKind) -> Declare {
    match kind {
        ast::VarDeclKind::Var => Declare::Var,
        ast::VarDeclKind::Let => Declare::Lexical(BindingKind::Let),
        ast::VarDeclKind::Const => Declare::Lexical(BindingKind::Const),
    }
}
