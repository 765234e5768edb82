//! Destructuring patterns and assignment targets.

use swc_common::Spanned;
use swc_ecma_ast as ast;

use super::Lowerer;
use super::typescript::hint;
use crate::*;

/// What the names in a pattern do.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Declare {
    /// Nothing: they are assigned to.
    Nothing,
    Var,
    Lexical(BindingKind),
    /// With `ordered`, an earlier parameter's default can see that a later one is uninitialised.
    Parameter {
        may_repeat: bool,
        ordered: bool,
    },
}

pub(super) fn has_expression(pattern: &ast::Pat) -> bool {
    match pattern {
        ast::Pat::Array(array) => array.elems.iter().flatten().any(has_expression),
        ast::Pat::Rest(rest) => has_expression(&rest.arg),
        ast::Pat::Object(object) => object.props.iter().any(|property| match property {
            ast::ObjectPatProp::KeyValue(property) => property.key.is_computed() || has_expression(&property.value),
            ast::ObjectPatProp::Assign(property) => property.value.is_some(),
            ast::ObjectPatProp::Rest(_) => false,
        }),
        ast::Pat::Assign(_) => true,
        _ => false,
    }
}

pub(super) fn for_each_name(pattern: &ast::Pat, visit: &mut impl FnMut(&ast::Ident)) {
    match pattern {
        ast::Pat::Ident(ident) => visit(&ident.id),
        ast::Pat::Array(array) => array.elems.iter().flatten().for_each(|element| for_each_name(element, visit)),
        ast::Pat::Rest(rest) => for_each_name(&rest.arg, visit),
        ast::Pat::Assign(assign) => for_each_name(&assign.left, visit),
        ast::Pat::Object(object) => object.props.iter().for_each(|property| match property {
            ast::ObjectPatProp::KeyValue(property) => for_each_name(&property.value, visit),
            ast::ObjectPatProp::Assign(property) => visit(&property.key.id),
            ast::ObjectPatProp::Rest(rest) => for_each_name(&rest.arg, visit),
        }),
        ast::Pat::Invalid(_) | ast::Pat::Expr(_) => {}
    }
}

impl Lowerer<'_> {
    pub(super) fn pattern(&mut self, pattern: &ast::Pat, declare: Declare) -> Pattern {
        let lower = |this: &mut Self| match pattern {
            ast::Pat::Ident(ident) => this.name_pattern(ident, declare),
            ast::Pat::Array(array) => this.array_pattern(array, declare),
            ast::Pat::Object(object) => this.object_pattern(object, declare),
            ast::Pat::Expr(expr) if declare == Declare::Nothing => Pattern::Place(Box::new(this.place(expr))),
            _ => this.invalid_pattern(pattern.span().into()),
        };
        let span = || pattern.span().into();
        self.nested(span, lower).unwrap_or_else(|| Pattern::Array(Vec::new(), None, span()))
    }

    pub(super) fn invalid_pattern(&mut self, span: Span) -> Pattern {
        self.error("Invalid destructuring assignment target", span);
        Pattern::Array(Vec::new(), None, span)
    }

    pub(super) fn name_pattern(&mut self, ident: &ast::BindingIdent, declare: Declare) -> Pattern {
        let (name, span) = (&ident.id.sym, Span::from(ident.id.span));
        if declare != Declare::Nothing {
            self.check_binding_name(name, span);
        }
        let binding = match declare {
            Declare::Nothing => return Pattern::Place(Box::new(self.variable(name, span, Usage::Write))),
            Declare::Var => self.declare_var(name, span),
            Declare::Lexical(kind) => {
                if name == "let" && kind != BindingKind::CatchParameter {
                    self.error("let is disallowed as a lexically bound name", span);
                }
                self.declare_lexical(name, kind, span)
            }
            Declare::Parameter { may_repeat, ordered } => self.parameter(name, span, may_repeat, ordered),
        };
        if ident.type_ann.is_some() && !ident.id.optional {
            self.module.bindings[binding].hint = hint(&ident.type_ann);
        }
        if declare == Declare::Var {
            // A `with` object or a catch parameter can intercept the initialiser of a `var`.
            return Pattern::Place(Box::new(self.variable(name, span, Usage::Write)));
        }
        self.initialize(binding)
    }

    fn parameter(&mut self, name: &Name, span: Span, may_repeat: bool, ordered: bool) -> BindingId {
        if let Some(&earlier) = self.module.scopes[self.scope].names.get(name) {
            if !may_repeat {
                self.error("Duplicate parameter name not allowed in this context", span);
            }
            self.module.bindings[earlier].assigned = true;
            return earlier;
        }
        let binding = self.module.add_named(self.scope, name, BindingKind::Parameter, span);
        if ordered {
            self.module.bindings[binding].ready.0 = NEVER;
        }
        binding
    }

    pub(super) fn element(&mut self, pattern: &ast::Pat, declare: Declare) -> Element {
        let ast::Pat::Assign(assign) = pattern else {
            return Element { target: self.pattern(pattern, declare), default: None };
        };
        let default = Some(self.initializer(&assign.left, &assign.right));
        Element { target: self.pattern(&assign.left, declare), default }
    }

    /// The value for `target`, named after it if it is a plain name.
    pub(super) fn initializer(&mut self, target: &ast::Pat, value: &ast::Expr) -> Expr {
        match target {
            ast::Pat::Ident(ident) => self.named(value, ident.sym.clone().into()),
            _ => self.expr(value),
        }
    }

    pub(super) fn array_pattern(&mut self, array: &ast::ArrayPat, declare: Declare) -> Pattern {
        let (mut elements, mut rest) = (Vec::new(), None);
        for element in &array.elems {
            if rest.is_some() {
                self.error("Rest element must be last element", array.span);
            }
            match element {
                Some(ast::Pat::Rest(pattern)) => rest = Some(Box::new(self.pattern(&pattern.arg, declare))),
                _ => elements.push(element.as_ref().map(|element| self.element(element, declare))),
            }
        }
        Pattern::Array(elements, rest, array.span.into())
    }

    pub(super) fn object_pattern(&mut self, object: &ast::ObjectPat, declare: Declare) -> Pattern {
        let (mut properties, mut rest) = (Vec::new(), None);
        for property in &object.props {
            if rest.is_some() {
                self.error("Rest element must be last element", object.span);
            }
            match property {
                ast::ObjectPatProp::KeyValue(property) => {
                    properties.push((self.key(&property.key), self.element(&property.value, declare)));
                }
                ast::ObjectPatProp::Assign(property) => {
                    let name = Text::from(property.key.sym.clone());
                    let default = property.value.as_ref().map(|value| self.named(value, name.clone()));
                    let target = self.name_pattern(&property.key, declare);
                    properties.push((Key::Named(name), Element { target, default }));
                }
                ast::ObjectPatProp::Rest(pattern) => rest = Some(Box::new(self.pattern(&pattern.arg, declare))),
            }
        }
        Pattern::Object(properties, rest, object.span.into())
    }

    /// Lowers an expression that is stored to.
    pub(super) fn place(&mut self, expr: &ast::Expr) -> Expr {
        match super::expr::unwrap(expr) {
            ast::Expr::Ident(ident) => self.variable(&ident.sym, ident.span, Usage::Write),
            ast::Expr::Member(member) => self.member(member, Usage::Write),
            ast::Expr::SuperProp(property) => self.super_property(property),
            _ => self.invalid_place(expr.span().into()),
        }
    }

    fn invalid_place(&mut self, span: Span) -> Expr {
        self.error("Invalid left-hand side in assignment", span);
        Expr::undefined(span)
    }

    pub(super) fn simple_target(&mut self, target: &ast::SimpleAssignTarget) -> Expr {
        use ast::SimpleAssignTarget as Simple;
        match target {
            Simple::Ident(ident) => self.variable(&ident.sym, ident.id.span, Usage::Write),
            Simple::Member(member) => self.member(member, Usage::Write),
            Simple::SuperProp(property) => self.super_property(property),
            Simple::Paren(ast::ParenExpr { expr, .. })
            | Simple::TsAs(ast::TsAsExpr { expr, .. })
            | Simple::TsSatisfies(ast::TsSatisfiesExpr { expr, .. })
            | Simple::TsNonNull(ast::TsNonNullExpr { expr, .. })
            | Simple::TsTypeAssertion(ast::TsTypeAssertion { expr, .. })
            | Simple::TsInstantiation(ast::TsInstantiation { expr, .. }) => self.place(expr),
            Simple::OptChain(_) | Simple::Invalid(_) => self.invalid_place(target.span().into()),
        }
    }
}
