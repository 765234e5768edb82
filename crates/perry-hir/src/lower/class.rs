//! Classes. Instance fields become statements of the constructor, so that one function builds the whole object.

use swc_common::Spanned;
use swc_ecma_ast as ast;

use super::Lowerer;
use super::expr::{method_name, unwrap};
use super::function::Header;
use super::typescript::{hint, parameter_pattern};
use crate::*;

/// The key of a field, as the class scope holds it.
#[derive(Clone)]
enum FieldKey {
    Named(Text),
    Computed(BindingId),
    Private(BindingId),
}

/// What runs on a new instance, or once on the class.
enum Initializer<'a> {
    Field { key: FieldKey, value: Option<&'a ast::Expr>, hint: Hint, span: Span },
    Block(&'a ast::BlockStmt),
}

/// A class while its elements are being lowered.
struct Parts<'a> {
    prototype: BindingId,
    itself: BindingId,
    brand: Option<BindingId>,
    private_names: Vec<BindingId>,
    members: Vec<Member>,
    instance: Vec<Initializer<'a>>,
    statics: Vec<Initializer<'a>>,
    constructor: Option<&'a ast::Constructor>,
}

impl Lowerer<'_> {
    pub(super) fn class_declaration(&mut self, ident: &ast::Ident, class: &ast::Class, out: &mut Vec<Stmt>) {
        let binding = self.declare_lexical(&ident.sym, BindingKind::Let, ident.span.into());
        let value = self.class(class, Some(ident), Text::default(), Some(binding));
        out.push(Stmt::Expr(Expr::assign(self.initialize(binding), value)));
    }

    /// `holder` is the binding that a declaration stores the class in.
    pub(super) fn class(
        &mut self,
        class: &ast::Class,
        ident: Option<&ast::Ident>,
        inferred: Text,
        holder: Option<BindingId>,
    ) -> Expr {
        let outer = std::mem::replace(&mut self.context.strict, true);
        let name = ident.map_or(inferred, |ident| ident.sym.clone().into());
        let (_, lowered) = self.scoped(ScopeKind::Class, |this| this.class_body(class, ident, name, holder));
        self.context.strict = outer;
        Expr::new(ExprKind::Class(Box::new(lowered)), class.span)
    }

    fn class_body(
        &mut self,
        class: &ast::Class,
        ident: Option<&ast::Ident>,
        name: Text,
        holder: Option<BindingId>,
    ) -> Class {
        let binding = ident.map(|ident| {
            self.check_binding_name(&ident.sym, ident.span.into());
            self.declare_lexical(&ident.sym, BindingKind::Const, ident.span.into())
        });
        let heritage = class.super_class.as_ref().map(|heritage| self.expr(heritage));
        self.module.scopes[self.scope].opened = self.tick();
        // What error messages call the class.
        let label = if name.is_empty() { "anonymous".into() } else { name.to_string_lossy() };
        let mut parts = Parts {
            prototype: self.hidden("%prototype"),
            itself: self.hidden(&label),
            brand: None,
            private_names: Vec::new(),
            members: Vec::new(),
            instance: Vec::new(),
            statics: Vec::new(),
            constructor: None,
        };
        class.body.iter().for_each(|member| self.class_member(member, &mut parts));
        binding.map(|binding| self.initialize(binding));
        let constructor = self.constructor(&parts, name, heritage.is_some(), class.span.into());
        let static_initializer = (!parts.statics.is_empty()).then(|| {
            let header = Header::new("<static_initializer>", FunctionKind::StaticInitializer, class.span);
            let id = self.in_function(Header { home: Some(parts.itself), ..header }, |this| {
                this.context.in_initializer = true;
                this.function_mut().body = this.initializers(&parts.statics);
            });
            self.module.functions[id].immediate = self.context.loop_depth == 0;
            id
        });
        // No method can be called before the class is complete, nor, unless a static initialiser hands it out, before
        // its declaration is read.
        let is_inert = |initializer: &Initializer| match initializer {
            Initializer::Field { value, .. } => value.is_none_or(|value| unwrap(value).is_lit()),
            Initializer::Block(_) => false,
        };
        let holder = holder.filter(|_| parts.statics.iter().all(is_inert));
        let methods = parts.members.iter().filter_map(|member| match *member {
            Member::Method { function, .. } | Member::Private(_, function) => Some(function),
            Member::FieldKey(..) => None,
        });
        let now = self.tick();
        for function in methods.chain([constructor]) {
            (self.module.functions[function].created, self.module.functions[function].holder) = (now, holder);
        }
        let Parts { prototype, itself, private_names, members, .. } = parts;
        let scope = self.scope;
        Class { scope, binding, prototype, itself, private_names, heritage, constructor, members, static_initializer }
    }

    fn class_member<'a>(&mut self, member: &'a ast::ClassMember, parts: &mut Parts<'a>) {
        let span = Span::from(member.span());
        match member {
            ast::ClassMember::Constructor(constructor) if constructor.body.is_some() => {
                if parts.constructor.replace(constructor).is_some() {
                    self.error("A class may only have one constructor", span);
                }
            }
            ast::ClassMember::Method(method) if method.function.body.is_some() => {
                let (key, kind) = (self.key(&method.key), method_kind(method.kind));
                if method.is_static && matches!(&key, Key::Named(name) if name == "prototype") {
                    self.error("Classes may not have a static property named 'prototype'", span);
                }
                let name = method_name(self.key_name(&key).as_ref(), kind);
                let function = self.method(&method.function, name, method.is_static, span, parts);
                parts.members.push(Member::Method { key, kind, function, is_static: method.is_static });
            }
            ast::ClassMember::PrivateMethod(method) if method.function.body.is_some() => {
                let (name, kind) = (Name::from(format!("#{}", method.key.name)), method_kind(method.kind));
                let slot = self.declare_private_method(&name, kind, method.is_static, method.key.span.into(), parts);
                let name = method_name(Some(&name.into()), kind);
                let function = self.method(&method.function, name, method.is_static, span, parts);
                parts.members.push(Member::Private(slot, function));
            }
            ast::ClassMember::ClassProp(field) if !field.declare && !field.is_abstract => {
                let key = self.field_key(&field.key, parts);
                if matches!(&key, FieldKey::Named(it) if it == "constructor" || (field.is_static && it == "prototype"))
                {
                    self.error("Classes may not have a field with this name", field.key.span());
                }
                let hint = if field.is_optional { Hint::Other } else { hint(&field.type_ann) };
                parts.add(field.is_static, Initializer::Field { key, value: field.value.as_deref(), hint, span });
            }
            ast::ClassMember::PrivateProp(field) => {
                let key = FieldKey::Private(self.declare_private_field(&field.key, parts));
                let hint = if field.is_optional { Hint::Other } else { hint(&field.type_ann) };
                parts.add(field.is_static, Initializer::Field { key, value: field.value.as_deref(), hint, span });
            }
            ast::ClassMember::StaticBlock(block) => parts.statics.push(Initializer::Block(&block.body)),
            ast::ClassMember::AutoAccessor(accessor) if !accessor.is_abstract => {
                self.error("auto-accessors are not supported", span);
            }
            _ => {}
        }
    }

    fn method(
        &mut self,
        function: &ast::Function,
        name: Text,
        is_static: bool,
        span: Span,
        parts: &Parts,
    ) -> FunctionId {
        let mut span = span;
        if let Some(rest) = self.source[span.range()].strip_prefix("static").filter(|_| is_static) {
            span.start = span.end - skip_trivia(rest).len() as u32;
        }
        let home = Some(if is_static { parts.itself } else { parts.prototype });
        self.function(function, Header { home, ..Header::new(name, FunctionKind::Method, span) })
    }

    fn field_key(&mut self, key: &ast::PropName, parts: &mut Parts) -> FieldKey {
        match self.key(key) {
            Key::Named(name) => FieldKey::Named(name),
            Key::Computed(value) => {
                let binding = self.hidden("%key");
                parts.members.push(Member::FieldKey(binding, *value));
                FieldKey::Computed(binding)
            }
            Key::Private(_) => unreachable!("a property name is never private"),
        }
    }

    fn declare_private_field(&mut self, name: &ast::PrivateName, parts: &mut Parts) -> BindingId {
        let kind = BindingKind::Private(PrivateKind::Field);
        let binding = self.declare_lexical(&format!("#{}", name.name).into(), kind, name.span.into());
        parts.private_names.push(binding);
        binding
    }

    /// Returns the binding that holds the function.
    fn declare_private_method(
        &mut self,
        name: &Name,
        kind: MethodKind,
        is_static: bool,
        span: Span,
        parts: &mut Parts,
    ) -> BindingId {
        let brand = if is_static {
            Brand::Static(parts.itself)
        } else {
            Brand::Instance(*parts.brand.get_or_insert_with(|| {
                let kind = BindingKind::Private(PrivateKind::Field);
                let class = self.module.bindings[parts.itself].name.clone();
                let brand = self.module.add_binding(self.scope, class, kind, span);
                parts.private_names.push(brand);
                brand
            }))
        };
        let function = self.hidden(name);
        let earlier = self.module.scopes[self.scope].names.get(name).copied();
        if let Some(earlier) = earlier
            && let BindingKind::Private(PrivateKind::Accessor { getter, setter, brand: same }) =
                &mut self.module.bindings[earlier].kind
            && *same == brand
            && kind != MethodKind::Method
            && let half @ None = if kind == MethodKind::Getter { getter } else { setter }
        {
            return *half.insert(function);
        }
        let private = match kind {
            MethodKind::Method => PrivateKind::Method { function, brand },
            MethodKind::Getter => PrivateKind::Accessor { getter: Some(function), setter: None, brand },
            MethodKind::Setter => PrivateKind::Accessor { getter: None, setter: Some(function), brand },
        };
        self.declare_lexical(name, BindingKind::Private(private), span);
        function
    }

    fn initializers(&mut self, initializers: &[Initializer]) -> Vec<Stmt> {
        let lower = |initializer: &Initializer| match *initializer {
            Initializer::Block(block) => self.block(ScopeKind::Variables, &block.stmts),
            Initializer::Field { ref key, value, hint, span } => {
                let key = match *key {
                    FieldKey::Named(ref name) => Key::Named(name.clone()),
                    FieldKey::Computed(binding) => Key::Computed(Box::new(self.read(binding, span))),
                    FieldKey::Private(binding) => Key::Private(self.reference_to(binding, span, Usage::Read)),
                };
                let value = value.map_or_else(|| Expr::undefined(span), |value| self.keyed(value, &key));
                Stmt::Field(Box::new(Field { this: self.this(span), key, value, hint }))
            }
        };
        initializers.iter().map(lower).collect()
    }

    fn constructor(&mut self, parts: &Parts, name: Text, derived: bool, span: Span) -> FunctionId {
        let kind = if derived { FunctionKind::DerivedConstructor } else { FunctionKind::BaseConstructor };
        self.in_function(Header { home: Some(parts.prototype), ..Header::new(name, kind, span) }, |this| {
            let binding = this.this_binding();
            if derived {
                this.module.bindings[binding].ready.0 = NEVER;
                this.module.bindings[binding].checked = true;
            }
            let mut properties = Vec::new();
            let body = match parts.constructor {
                Some(constructor) => this.constructor_body(constructor, derived, &mut properties),
                None if derived => vec![Stmt::Expr(Expr::new(this.super_call(None, span), span))],
                None => Vec::new(),
            };
            this.function_mut().body = body;
            this.scope = this.function_mut().scope;
            this.instance_fields(parts, &properties, span);
        })
    }

    /// Adds the names of TypeScript's parameter properties to `properties`.
    fn constructor_body(
        &mut self,
        constructor: &ast::Constructor,
        derived: bool,
        properties: &mut Vec<ast::BindingIdent>,
    ) -> Vec<Stmt> {
        let patterns: Vec<_> = constructor.params.iter().map(|it| parameter_pattern(it, properties)).collect();
        let body = constructor.body.as_ref().map_or(&[][..], |body| &body.stmts);
        self.parameters(&patterns.iter().map(|pattern| &**pattern).collect::<Vec<_>>(), body);
        let assign_properties = |this: &mut Self, out: &mut Vec<Stmt>| {
            for ident in properties.iter() {
                let value = this.variable(&ident.sym, ident.id.span, Usage::Read);
                out.push(Stmt::Expr(this.this(value.span).member(ident.sym.clone()).set(value)));
            }
        };
        self.disposing(|this, out| {
            let mut pending = derived;
            if !derived {
                assign_properties(this, out);
            }
            for statement in body {
                this.statement(statement, out);
                if pending && matches!(out.last(), Some(Stmt::Expr(Expr { kind: ExprKind::SuperCall(_), .. }))) {
                    pending = false;
                    let binding = this.this_binding();
                    this.initialize(binding);
                    assign_properties(this, out);
                }
            }
            if pending && !properties.is_empty() {
                let message = "with parameter properties, `super()` must be a statement of the constructor itself";
                this.error(message, constructor.key.span());
            }
        })
    }

    fn instance_fields(&mut self, parts: &Parts, properties: &[ast::BindingIdent], span: Span) {
        let empty = |key, hint| Initializer::Field { key, value: None, hint, span };
        let brand = parts.brand.map(|brand| empty(FieldKey::Private(brand), Hint::Other));
        let declared = properties.iter().map(|it| empty(FieldKey::Named(it.sym.clone().into()), hint(&it.type_ann)));
        let implicit: Vec<_> = brand.into_iter().chain(declared).collect();
        let lower = |this: &mut Self| {
            this.context.in_initializer = true;
            let (scope, body) = this.scoped(ScopeKind::Fields, |this| {
                let mut body = this.initializers(&implicit);
                body.extend(this.initializers(&parts.instance));
                body
            });
            vec![Stmt::Block(scope, body)]
        };
        let Some(closure) = self.function_mut().fields_closure else {
            // A failed `super()` can be retried, so the fields may run more than once.
            self.context.loop_depth += 1;
            self.function_mut().fields = lower(self);
            return;
        };
        let header = Header::new("<instance_members_initializer>", FunctionKind::Arrow, span);
        let function = self.in_function(header, |this| this.function_mut().body = lower(this));
        self.module.scopes[self.scope].functions.push((closure, function));
    }

    /// Makes the fields of `constructor` reachable from other functions.
    pub(super) fn share_fields(&mut self, constructor: FunctionId) {
        let Function { scope, fields_closure: None, .. } = self.module.functions[constructor] else { return };
        let closure = self.module.add_binding(scope, "%fields".into(), BindingKind::Hidden, Span::default());
        self.module.bindings[closure].captured = true;
        self.module.functions[constructor].fields_closure = Some(closure);
    }

    pub(super) fn super_call(&mut self, arguments: Option<&[ast::ExprOrSpread]>, span: Span) -> ExprKind {
        let constructor = self.this_function();
        if self.module.functions[constructor].kind != FunctionKind::DerivedConstructor || self.context.in_initializer {
            self.error("'super' keyword unexpected here", span);
            return ExprKind::Undefined;
        }
        if constructor != self.function_id() {
            self.share_fields(constructor);
        }
        let (callee, new_target, this) = (self.callee_binding(), self.new_target_binding(), self.this_binding());
        ExprKind::SuperCall(Box::new(SuperCall {
            constructor,
            callee: self.reference_to(callee, span, Usage::Read),
            new_target: self.reference_to(new_target, span, Usage::Read),
            arguments: arguments.map(|arguments| self.arguments(arguments)),
            this: self.reference_to(this, span, Usage::Write),
        }))
    }
}

impl<'a> Parts<'a> {
    fn add(&mut self, is_static: bool, initializer: Initializer<'a>) {
        if is_static { &mut self.statics } else { &mut self.instance }.push(initializer);
    }
}

fn method_kind(kind: ast::MethodKind) -> MethodKind {
    match kind {
        ast::MethodKind::Method => MethodKind::Method,
        ast::MethodKind::Getter => MethodKind::Getter,
        ast::MethodKind::Setter => MethodKind::Setter,
    }
}

/// Skips white space and comments.
fn skip_trivia(mut text: &str) -> &str {
    loop {
        text = text.trim_start();
        let (end, comment) = match (text.strip_prefix("//"), text.strip_prefix("/*")) {
            (Some(comment), _) => ("\n", comment),
            (_, Some(comment)) => ("*/", comment),
            _ => return text,
        };
        text = comment.split_once(end).map_or("", |(_, rest)| rest);
    }
}
