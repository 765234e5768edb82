//! TypeScript: hints from annotations, and the constructs that have a meaning at run time.

use std::borrow::Cow;

use swc_common::Spanned;
use swc_ecma_ast as ast;

use super::Lowerer;
use super::module::for_each_declared;
use super::pattern::Declare;
use crate::*;

/// Identifies the blocks that merge into one enum or namespace: the scope of the outermost name, and the dotted path.
pub(super) type NamespacePath = (ScopeId, String);

#[derive(Default)]
pub(super) struct Namespace {
    /// The scope of each block, and the binding there that holds the object.
    blocks: Vec<(ScopeId, BindingId)>,
    members: Vec<Name>,
}

/// The block of an enum or a namespace that is being lowered.
pub(super) struct Container {
    /// The name that it is declared by, and the hidden binding that its block sees it through.
    binding: BindingId,
    object: BindingId,
    path: NamespacePath,
}

pub(super) fn hint(annotation: &Option<Box<ast::TsTypeAnn>>) -> Hint {
    annotation.as_ref().map_or(Hint::Other, |annotation| type_hint(&annotation.type_ann))
}

pub(super) fn type_hint(annotation: &ast::TsType) -> Hint {
    use ast::TsKeywordTypeKind as Keyword;
    match annotation {
        ast::TsType::TsKeywordType(keyword) => match keyword.kind {
            Keyword::TsNumberKeyword => Hint::Number,
            Keyword::TsStringKeyword => Hint::String,
            Keyword::TsBooleanKeyword => Hint::Boolean,
            Keyword::TsBigIntKeyword => Hint::BigInt,
            _ => Hint::Other,
        },
        ast::TsType::TsLitType(literal) => match literal.lit {
            ast::TsLit::Number(_) => Hint::Number,
            ast::TsLit::Str(_) | ast::TsLit::Tpl(_) => Hint::String,
            ast::TsLit::Bool(_) => Hint::Boolean,
            ast::TsLit::BigInt(_) => Hint::BigInt,
        },
        ast::TsType::TsParenthesizedType(inner) => type_hint(&inner.type_ann),
        ast::TsType::TsUnionOrIntersectionType(ast::TsUnionOrIntersectionType::TsUnionType(union)) => {
            let hints = union.types.iter().map(|member| type_hint(member));
            hints.reduce(|all, next| if all == next { all } else { Hint::Other }).unwrap_or_default()
        }
        _ => Hint::Other,
    }
}

/// Whether a declaration leaves nothing at run time.
pub(super) fn is_erased(declaration: &ast::Decl) -> bool {
    match declaration {
        ast::Decl::Class(class) => class.declare,
        ast::Decl::Fn(function) => function.function.body.is_none(),
        ast::Decl::Var(variables) => variables.declare,
        ast::Decl::Using(_) => false,
        ast::Decl::TsInterface(_) | ast::Decl::TsTypeAlias(_) => true,
        ast::Decl::TsEnum(enumeration) => enumeration.declare,
        ast::Decl::TsModule(it) => it.declare || it.global || it.body.as_ref().is_none_or(holds_only_types),
    }
}

fn holds_only_types(body: &ast::TsNamespaceBody) -> bool {
    match body {
        ast::TsNamespaceBody::TsNamespaceDecl(inner) => holds_only_types(&inner.body),
        ast::TsNamespaceBody::TsModuleBlock(block) => block.body.iter().all(|item| match item {
            ast::ModuleItem::Stmt(ast::Stmt::Decl(decl))
            | ast::ModuleItem::ModuleDecl(ast::ModuleDecl::ExportDecl(ast::ExportDecl { decl, .. })) => is_erased(decl),
            ast::ModuleItem::ModuleDecl(ast::ModuleDecl::TsImportEquals(import)) => !import.is_export,
            _ => false,
        }),
    }
}

/// The pattern of a constructor's parameter. If it declares a property too, adds that to `properties`.
pub(super) fn parameter_pattern<'a>(
    parameter: &'a ast::ParamOrTsParamProp,
    properties: &mut Vec<ast::BindingIdent>,
) -> Cow<'a, ast::Pat> {
    match parameter {
        ast::ParamOrTsParamProp::Param(parameter) => Cow::Borrowed(&parameter.pat),
        ast::ParamOrTsParamProp::TsParamProp(property) => Cow::Owned(match &property.param {
            ast::TsParamPropParam::Ident(ident) => {
                properties.push(ident.clone());
                ast::Pat::Ident(ident.clone())
            }
            ast::TsParamPropParam::Assign(assign) => {
                properties.extend(assign.left.as_ident().cloned());
                ast::Pat::Assign(assign.clone())
            }
        }),
    }
}

impl Lowerer<'_> {
    /// Finds or makes the object named `ident`, and runs `lower` in a scope that can see its members.
    fn container(
        &mut self,
        ident: &ast::Ident,
        exported_from: Option<&Container>,
        out: &mut Vec<Stmt>,
        lower: impl FnOnce(&mut Self, &Container, &mut Vec<Stmt>),
    ) {
        let (name, span) = (&ident.sym, Span::from(ident.span));
        let scope = &self.module.scopes[self.scope];
        let binding = match scope.names.get(name) {
            Some(&merged) => merged,
            None => self.module.add_named(self.scope, name, BindingKind::Var, span),
        };
        let empty = Expr::object(Vec::new(), span);
        let (place, path) = match exported_from {
            Some(outer) => {
                self.note_member(outer, name);
                (self.read(outer.object, span).member(name.clone()), (outer.path.0, format!("{}.{name}", outer.path.1)))
            }
            None => {
                let place = ExprKind::Variable(self.reference_to(binding, span, Usage::Write));
                (Expr::new(place, span), (self.scope, name.to_string()))
            }
        };
        let mut value = Expr::new(ExprKind::Compound(BinaryOp::LogicalOr, Box::new(place), Box::new(empty)), span);
        if exported_from.is_some() {
            value = self.write(binding, value);
        }
        let (scope, body) = self.scoped(ScopeKind::Variables, |this| {
            let container = Container { binding, object: this.hidden(name), path };
            let block = (this.scope, container.object);
            this.namespaces.entry(container.path.clone()).or_default().blocks.push(block);
            this.disposing(|this, out| {
                out.push(Stmt::Expr(Expr::assign(Pattern::Init(container.object), value)));
                lower(this, &container, out);
            })
        });
        out.push(Stmt::Block(scope, body));
    }

    fn note_member(&mut self, container: &Container, name: &Name) {
        self.namespaces.entry(container.path.clone()).or_default().members.push(name.clone());
    }

    /// Lets each block of an enum or a namespace name the members of all its blocks.
    pub(super) fn merge_namespaces(&mut self) {
        self.module.enums.retain(|&binding, _| !self.mutated.contains(&self.module.bindings[binding].name));
        for namespace in std::mem::take(&mut self.namespaces).into_values() {
            for (scope, object) in namespace.blocks {
                for name in &namespace.members {
                    if !self.module.scopes[scope].names.contains_key(name) {
                        self.module.add_named(scope, name, BindingKind::Member(object), Span::default());
                    }
                }
            }
        }
    }

    pub(super) fn enumeration(
        &mut self,
        declaration: &ast::TsEnumDecl,
        outer: Option<&Container>,
        out: &mut Vec<Stmt>,
    ) {
        self.container(&declaration.id, outer, out, |this, container, out| {
            let current = this.hidden("%member");
            let mut next = Some(0.0);
            for member in &declaration.members {
                let span = Span::from(member.span);
                let name: Name = match &member.id {
                    ast::TsEnumMemberId::Ident(ident) => ident.sym.clone(),
                    ast::TsEnumMemberId::Str(text) => text.value.to_atom_lossy().into_owned(),
                };
                this.note_member(container, &name);
                let value = match (&member.init, next) {
                    (Some(init), _) => this.expr(init),
                    (None, Some(next)) => Expr::new(ExprKind::Number(next), span),
                    (None, None) => {
                        this.read(current, span).binary(BinaryOp::Add, Expr::new(ExprKind::Number(1.0), span))
                    }
                };
                let earlier = |name: &str| this.module.enums.get(&container.binding)?.get(&Name::from(name)).cloned();
                let known = super::constants::evaluate(&this.module, &value, &earlier);
                next = if let Some(Literal::Number(number)) = known { Some(number + 1.0) } else { None };
                this.module
                    .enums
                    .entry(container.binding)
                    .or_default()
                    .extend(known.map(|known| (name.clone(), known)));
                let value = this.write(current, value);
                out.push(Stmt::Expr(this.read(container.object, span).member(name.clone()).set(value)));
                // Members that are not strings also map back to their names.
                let key = Key::Computed(Box::new(this.read(current, span)));
                let reverse = Expr::new(ExprKind::Member(Box::new(this.read(container.object, span)), key), span);
                let kind = Expr::new(ExprKind::Unary(UnaryOp::TypeOf, Box::new(this.read(current, span))), span);
                let is_string = kind.binary(BinaryOp::EqEqEq, Expr::string("string", span));
                let reverse = Stmt::Expr(reverse.set(Expr::string(name, span)));
                out.push(if next.is_some() { reverse } else { Stmt::If(is_string, Vec::new(), vec![reverse]) });
            }
        });
    }

    pub(super) fn namespace_declaration(
        &mut self,
        it: &ast::TsModuleDecl,
        outer: Option<&Container>,
        out: &mut Vec<Stmt>,
    ) {
        if let (Some(ident), Some(body)) = (it.id.as_ident(), &it.body) {
            self.namespace(ident, body, outer, out);
        }
    }

    fn namespace(
        &mut self,
        ident: &ast::Ident,
        body: &ast::TsNamespaceBody,
        outer: Option<&Container>,
        out: &mut Vec<Stmt>,
    ) {
        let lower = |this: &mut Self, container: &Container, out: &mut Vec<Stmt>| match body {
            ast::TsNamespaceBody::TsNamespaceDecl(inner) => {
                this.namespace(&inner.id, &inner.body, Some(container), out)
            }
            ast::TsNamespaceBody::TsModuleBlock(block) => {
                block.body.iter().for_each(|item| this.namespace_item(item, container, out));
            }
        };
        self.nested(|| ident.span.into(), |this| this.container(ident, outer, out, lower));
    }

    fn namespace_item(&mut self, item: &ast::ModuleItem, container: &Container, out: &mut Vec<Stmt>) {
        let declaration = match item {
            ast::ModuleItem::Stmt(statement) => return self.statement(statement, out),
            ast::ModuleItem::ModuleDecl(ast::ModuleDecl::ExportDecl(export)) => &export.decl,
            ast::ModuleItem::ModuleDecl(ast::ModuleDecl::TsImportEquals(import)) => {
                self.import_equals(import, out);
                if import.is_export {
                    self.export_member(container, &import.id, out);
                }
                return;
            }
            ast::ModuleItem::ModuleDecl(other) => {
                return self.error("this is not allowed in a namespace", other.span());
            }
        };
        match declaration {
            // An exported variable has no existence apart from the property.
            ast::Decl::Var(variables) => {
                for_each_declared(declaration, &mut |ident| self.note_member(container, &ident.sym));
                for declarator in &variables.decls {
                    if let Some(init) = &declarator.init {
                        let value = self.expr(init);
                        out.push(Stmt::Expr(Expr::assign(self.pattern(&declarator.name, Declare::Nothing), value)));
                    }
                }
            }
            _ if is_erased(declaration) => {}
            ast::Decl::TsEnum(enumeration) => self.enumeration(enumeration, Some(container), out),
            ast::Decl::TsModule(namespace) => self.namespace_declaration(namespace, Some(container), out),
            _ => {
                self.declaration(declaration, out);
                for_each_declared(declaration, &mut |ident| self.export_member(container, ident, out));
            }
        }
    }

    fn export_member(&mut self, container: &Container, ident: &ast::Ident, out: &mut Vec<Stmt>) {
        self.note_member(container, &ident.sym);
        let value = self.variable(&ident.sym, ident.span, Usage::Read);
        out.push(Stmt::Expr(self.read(container.object, ident.span).member(ident.sym.clone()).set(value)));
    }

    /// `import name = require("file")` and `import name = Outer.Inner`.
    pub(super) fn import_equals(&mut self, import: &ast::TsImportEqualsDecl, out: &mut Vec<Stmt>) {
        let (name, span) = (&import.id.sym, Span::from(import.span));
        let value = match &import.module_ref {
            ast::TsModuleRef::TsEntityName(entity) => self.entity(entity),
            ast::TsModuleRef::TsExternalModuleRef(external) => {
                let request = self.static_request(&external.expr, None);
                self.module.requests[request as usize].kind = RequestKind::Require;
                let require = match self.module.kind {
                    SourceKind::CommonJs => self.variable(&"require".into(), span, Usage::Read),
                    _ => Expr::intrinsic("$moduleRequire", [], span),
                };
                require.call([Expr::string(external.expr.value.clone(), span)])
            }
        };
        let binding = self.declare_lexical(name, BindingKind::Const, import.id.span.into());
        out.push(Stmt::Expr(Expr::assign(self.initialize(binding), value)));
    }

    /// The value of a dotted name, or `undefined` if it names only a type.
    pub(super) fn entity(&mut self, entity: &ast::TsEntityName) -> Expr {
        let span = Span::from(entity.span());
        let kind = match entity {
            ast::TsEntityName::Ident(ident) => {
                let operand = Box::new(self.variable(&ident.sym, span, Usage::Type));
                let kind = Expr::new(ExprKind::Unary(UnaryOp::TypeOf, operand), span);
                let is_type = kind.binary(BinaryOp::EqEqEq, Expr::string("undefined", span));
                let value = self.variable(&ident.sym, span, Usage::Type);
                ExprKind::Conditional(Box::new(is_type), Box::new(Expr::undefined(span)), Box::new(value))
            }
            ast::TsEntityName::TsQualifiedName(name) => {
                let outer = Expr::new(ExprKind::Optional(Box::new(self.entity(&name.left))), span);
                ExprKind::Chain(Box::new(outer.member(name.right.sym.clone())))
            }
        };
        Expr { kind, span }
    }
}
