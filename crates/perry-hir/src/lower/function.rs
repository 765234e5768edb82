//! Functions, their parameters, and the bindings that they make on demand: `this`, `new.target` and the callee.

use swc_ecma_ast as ast;

use super::pattern::{Declare, has_expression};
use super::typescript::hint;
use super::{Context, Lowerer};
use crate::*;

/// What a function's surroundings say about it.
pub(super) struct Header {
    pub name: Text,
    pub kind: FunctionKind,
    pub span: Span,
    pub home: Option<BindingId>,
    pub receiver: Option<Text>,
}

impl Header {
    pub fn new(name: impl Into<Text>, kind: FunctionKind, span: impl Into<Span>) -> Header {
        Header { name: name.into(), kind, span: span.into(), home: None, receiver: None }
    }
}

impl Lowerer<'_> {
    /// Adds a function, and runs `lower` inside it.
    pub(super) fn in_function(&mut self, header: Header, lower: impl FnOnce(&mut Self)) -> FunctionId {
        let parent = (!self.module.functions.is_empty()).then(|| self.function_id());
        let inner = Context {
            strict: self.context.strict,
            depth: self.depth,
            in_initializer: self.context.in_initializer && header.kind == FunctionKind::Arrow,
            ..Context::default()
        };
        let outer = (self.scope, std::mem::replace(&mut self.context, inner));
        let id = self.module.functions.next_key();
        self.scope = self.add_scope(ScopeKind::Function, parent.map(|_| self.scope), id);
        self.module.functions.push(Function {
            member: header.receiver.map(|receiver| (receiver, header.name.clone())),
            name: header.name,
            kind: header.kind,
            is_async: false,
            is_generator: false,
            strict: self.context.strict,
            span: header.span,
            parent,
            scope: self.scope,
            body_scope: self.scope,
            parameters: Vec::new(),
            rest: None,
            body: Vec::new(),
            returns: Hint::Other,
            this: None,
            new_target: None,
            callee: None,
            arguments: None,
            maps_arguments: false,
            fields: Vec::new(),
            fields_closure: None,
            runs_once: false,
            captures: false,
            own_name: None,
            home: header.home,
            immediate: false,
            created: self.time,
            holder: None,
        });
        lower(self);
        (self.scope, self.context) = outer;
        id
    }

    pub(super) fn function(&mut self, function: &ast::Function, header: Header) -> FunctionId {
        self.in_function(header, |this| {
            let lowered = this.function_mut();
            lowered.is_async = function.is_async;
            lowered.is_generator = function.is_generator;
            lowered.returns = hint(&function.return_type);
            let body = function.body.as_ref().map_or(&[][..], |body| &body.stmts);
            let parameters: Vec<_> = function.params.iter().map(|parameter| &parameter.pat).collect();
            this.parameters(&parameters, body);
            this.function_mut().body = this.statements(body);
        })
    }

    pub(super) fn function_expression(&mut self, expression: &ast::FnExpr, inferred: Text) -> FunctionId {
        let name = expression.ident.as_ref().map_or(inferred, |ident| ident.sym.clone().into());
        let id = self.function(&expression.function, Header::new(name, FunctionKind::Normal, expression.function.span));
        if let Some(ident) = &expression.ident {
            self.check_function_name(id, ident);
            self.module.functions[id].own_name = Some(ident.sym.clone());
        }
        id
    }

    /// Notes for stack traces that `value`, if it is a function, is written as a member.
    pub(super) fn note_receiver(&mut self, value: &Expr, receiver: Text, key: &Key) {
        if let (&ExprKind::Function(id), Some(key)) = (&value.kind, self.key_name(key)) {
            self.module.functions[id].member = Some((receiver, key));
        }
    }

    /// A function's own directive applies to its name too.
    pub(super) fn check_function_name(&mut self, function: FunctionId, name: &ast::Ident) {
        let outer = std::mem::replace(&mut self.context.strict, self.module.functions[function].strict);
        self.check_binding_name(&name.sym, name.span.into());
        self.context.strict = outer;
    }

    pub(super) fn arrow(&mut self, arrow: &ast::ArrowExpr, name: Text) -> FunctionId {
        self.in_function(Header::new(name, FunctionKind::Arrow, arrow.span), |this| {
            let lowered = this.function_mut();
            lowered.is_async = arrow.is_async;
            lowered.returns = hint(&arrow.return_type);
            let parameters: Vec<_> = arrow.params.iter().collect();
            this.function_mut().body = match &*arrow.body {
                ast::ArrowFunctionBody::FunctionBody(body) => {
                    this.parameters(&parameters, &body.stmts);
                    this.statements(&body.stmts)
                }
                ast::ArrowFunctionBody::Expr(value) => {
                    this.parameters(&parameters, &[]);
                    vec![Stmt::Return(Some(this.expr(value)))]
                }
            };
        })
    }

    /// Applies a `"use strict"` at the start of `body`, and returns where it is.
    pub(super) fn directives<'s>(&mut self, body: impl IntoIterator<Item = &'s ast::Stmt>) -> Option<Span> {
        let directive = body
            .into_iter()
            .map_while(|statement| statement.as_expr()?.expr.as_lit()?.as_str())
            .map(|literal| Span::from(literal.span))
            .find(|span| matches!(&self.source[span.range()], "'use strict'" | "\"use strict\""))?;
        self.make_strict();
        Some(directive)
    }

    pub(super) fn make_strict(&mut self) {
        self.context.strict = true;
        self.function_mut().strict = true;
    }

    /// Lowers the parameters, and leaves the scope of the body as the current one.
    pub(super) fn parameters(&mut self, parameters: &[&ast::Pat], body: &[ast::Stmt]) {
        let simple = parameters.iter().all(|parameter| parameter.is_ident());
        if let Some(directive) = self.directives(body).filter(|_| !simple) {
            self.error("Illegal 'use strict' directive in function with non-simple parameter list", directive);
        }
        let may_repeat = simple && !self.context.strict && self.function_mut().kind == FunctionKind::Normal;
        let ordered = parameters.iter().any(|parameter| has_expression(parameter));
        let declare = Declare::Parameter { may_repeat, ordered };
        for parameter in parameters {
            if let ast::Pat::Rest(rest) = parameter {
                self.function_mut().rest = Some(self.pattern(&rest.arg, declare));
            } else {
                let element = self.element(parameter, declare);
                self.function_mut().parameters.push(element);
            }
        }
        if ordered {
            self.scope = self.add_scope(ScopeKind::Body, Some(self.scope), self.function_id());
            self.function_mut().body_scope = self.scope;
        }
    }

    /// The innermost function that has a `this` of its own.
    pub(super) fn this_function(&self) -> FunctionId {
        let mut id = self.function_id();
        while let (FunctionKind::Arrow, Some(parent)) =
            (self.module.functions[id].kind, self.module.functions[id].parent)
        {
            id = parent;
        }
        id
    }

    fn implicit(
        &mut self,
        name: &str,
        kind: BindingKind,
        field: fn(&mut Function) -> &mut Option<BindingId>,
    ) -> BindingId {
        let id = self.this_function();
        if let Some(binding) = *field(&mut self.module.functions[id]) {
            return binding;
        }
        let binding = self.module.add_binding(self.module.functions[id].scope, name.into(), kind, Span::default());
        *field(&mut self.module.functions[id]).insert(binding)
    }

    pub(super) fn this_binding(&mut self) -> BindingId {
        self.implicit("this", BindingKind::This, |function| &mut function.this)
    }

    pub(super) fn new_target_binding(&mut self) -> BindingId {
        self.implicit("new.target", BindingKind::Hidden, |function| &mut function.new_target)
    }

    pub(super) fn callee_binding(&mut self) -> BindingId {
        self.implicit("%callee", BindingKind::Hidden, |function| &mut function.callee)
    }

    pub(super) fn this(&mut self, span: Span) -> Expr {
        let binding = self.this_binding();
        self.read(binding, span)
    }

    pub(super) fn new_target(&mut self, span: Span) -> Expr {
        self.check_unescaped(span);
        if self.context.in_initializer {
            return Expr::undefined(span);
        }
        let is_top = self.module.functions[self.this_function()].kind == FunctionKind::TopLevel;
        if is_top && self.module.kind != SourceKind::CommonJs {
            self.error("new.target expression is not allowed here", span);
        }
        let binding = self.new_target_binding();
        self.read(binding, span)
    }

    /// Makes everything that a direct `eval` here could name exist, and keeps it reachable.
    pub(super) fn expose_to_eval(&mut self) -> EvalSite {
        self.this_binding();
        self.new_target_binding();
        let owner = self.this_function();
        if self.module.functions[owner].kind == FunctionKind::DerivedConstructor && !self.context.in_initializer {
            self.callee_binding();
            self.share_fields(owner);
        }
        for scope in self.module.ancestors(self.scope).collect::<Vec<_>>() {
            self.module.scopes[scope].seen_by_eval = true;
        }
        if let Some(scope) = self.module.variable_scope(self.scope)
            && !self.context.strict
            && self.module.scopes[scope].object.is_none()
        {
            let object = self.module.add_binding(scope, "%variables".into(), BindingKind::Hidden, Span::default());
            self.module.scopes[scope].object = Some(object);
        }
        EvalSite { scope: self.scope, strict: self.context.strict, in_initializer: self.context.in_initializer, owner }
    }
}
