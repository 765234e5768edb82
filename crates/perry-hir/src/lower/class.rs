//! Classes. Instance fields become statements of the constructor, so that one function builds the whole object.

use swc_common::Spanned;
use swc_ecma_ast as ast;

use super::Lowerer;
use super::decorators::{Decorated, ElementKind, is_legacy_decorated};
use super::expr::{method_name, unwrap};
use super::function::Header;
use super::typescript::{hint, parameter_pattern};
use crate::*;

/// The key of a field, as the class scope holds it.
#[derive(Clone)]
pub(super) enum FieldKey {
    Named(Text),
    Computed(BindingId),
    Private(BindingId),
}

/// What runs on a new instance, or once on the class.
enum Initializer<'a> {
    /// `decorated` holds what its standard decorators asked for.
    Field {
        key: FieldKey,
        value: Option<&'a ast::Expr>,
        hint: Hint,
        span: Span,
        decorated: Option<BindingId>,
    },
    Block(&'a ast::BlockStmt),
    /// One of the lists of functions that standard decorators add to.
    Extras(BindingId, &'static str),
}

/// A class while its elements are being lowered.
pub(super) struct Parts<'a> {
    pub prototype: BindingId,
    pub itself: BindingId,
    pub value: BindingId,
    pub members: Vec<Member>,
    pub constructor: Option<&'a ast::Constructor>,
    pub decorated: Vec<Decorated<'a>>,
    /// What the standard decorators of the class share, if it has any.
    pub decorations: Option<BindingId>,
    pub epilogue: Vec<Stmt>,
    brand: Option<BindingId>,
    private_names: Vec<BindingId>,
    instance: Vec<Initializer<'a>>,
    statics: Vec<Initializer<'a>>,
}

/// A method, accessor or field as written, whether its name is private or not.
struct Written<'a> {
    key: Result<&'a ast::PropName, &'a ast::PrivateName>,
    kind: ElementKind<'a>,
    value: Option<&'a ast::Expr>,
    decorators: &'a [ast::Decorator],
    is_static: bool,
    is_optional: bool,
    /// It is there only for the type checker and for decorators.
    is_declared: bool,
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
        let decorators = self.evaluate_decorators(&class.decorators);
        let outer = std::mem::replace(&mut self.context.strict, true);
        let name = ident.map_or(inferred, |ident| ident.sym.clone().into());
        let own = decorators.as_ref().map(|(binding, _)| *binding);
        let (_, lowered) = self.scoped(ScopeKind::Class, |this| this.class_body(class, ident, name, holder, own));
        self.context.strict = outer;
        let lowered = Expr::new(ExprKind::Class(Box::new(lowered)), class.span);
        match decorators {
            Some((_, evaluation)) => Expr::new(ExprKind::Sequence(vec![evaluation, lowered]), class.span),
            None => lowered,
        }
    }

    /// `decorators` holds the standard decorators of the class itself.
    fn class_body(
        &mut self,
        class: &ast::Class,
        ident: Option<&ast::Ident>,
        name: Text,
        holder: Option<BindingId>,
        decorators: Option<BindingId>,
    ) -> Class {
        let span = Span::from(class.span);
        let binding = ident.map(|ident| {
            self.check_binding_name(&ident.sym, ident.span.into());
            self.declare_lexical(&ident.sym, BindingKind::Const, ident.span.into())
        });
        let heritage = class.super_class.as_ref().map(|heritage| self.expr(heritage));
        let opened = self.tick();
        self.module.scopes[self.scope].opened = opened;
        // Error messages call the class by the name of this binding.
        let itself = self.hidden(&if name.is_empty() { "anonymous".into() } else { name.to_string_lossy() });
        let mut parts = Parts {
            prototype: self.hidden("%prototype"),
            itself,
            value: if is_legacy_decorated(class) { self.hidden("%decorated") } else { itself },
            members: Vec::new(),
            constructor: None,
            decorated: Vec::new(),
            decorations: None,
            epilogue: Vec::new(),
            brand: None,
            private_names: Vec::new(),
            instance: Vec::new(),
            statics: Vec::new(),
        };
        class.body.iter().for_each(|member| self.class_member(member, &mut parts));
        let is_decorated = parts.value != itself || !parts.decorated.is_empty();
        if is_decorated && self.options.decorators == Decorators::Standard {
            let shared = *parts.decorations.insert(self.hidden("%decorations"));
            parts.instance.insert(0, Initializer::Extras(shared, "instanceExtras"));
            parts.statics.insert(0, Initializer::Extras(shared, "staticExtras"));
            self.apply_standard(&mut parts, decorators, span);
        }
        if let Some(binding) = binding {
            self.initialize(binding);
        }
        let constructor = self.constructor(&parts, name, heritage.is_some(), span);
        let static_initializer = (!parts.statics.is_empty()).then(|| {
            let header = Header::new("<static_initializer>", FunctionKind::StaticInitializer, span);
            let id = self.in_function(Header { home: Some(itself), ..header }, |this| {
                this.context.in_initializer = true;
                this.function_mut().body = this.initializers(&parts.statics);
            });
            self.module.functions[id].immediate = self.context.loop_depth == 0;
            id
        });
        if self.options.decorators != Decorators::Standard {
            self.apply_legacy(&mut parts, class, binding);
        }
        // Unless a decorator gets at it, no method can be called before the class is complete; nor, unless a static
        // initialiser hands it out, before its declaration is read.
        let is_inert = |initializer: &Initializer| match initializer {
            Initializer::Field { value, .. } => value.is_none_or(|value| unwrap(value).is_lit()),
            Initializer::Block(_) | Initializer::Extras(..) => false,
        };
        let holder = holder.filter(|_| !is_decorated && parts.statics.iter().all(is_inert));
        let callable = if is_decorated { opened } else { self.tick() };
        let methods = parts.members.iter().filter_map(|member| match *member {
            Member::Method { function, .. } | Member::Private(_, function) => Some(function),
            Member::FieldKey(..) | Member::Evaluate(_) => None,
        });
        for function in methods.chain([constructor]) {
            (self.module.functions[function].created, self.module.functions[function].holder) = (callable, holder);
        }
        let Parts { prototype, value, private_names, members, epilogue, .. } = parts;
        let scope = self.scope;
        Class {
            scope,
            binding,
            prototype,
            itself,
            private_names,
            heritage,
            constructor,
            members,
            static_initializer,
            epilogue,
            value,
        }
    }

    fn class_member<'a>(&mut self, member: &'a ast::ClassMember, parts: &mut Parts<'a>) {
        let span = Span::from(member.span());
        match member {
            ast::ClassMember::Constructor(constructor) if constructor.body.is_some() => {
                if parts.constructor.replace(constructor).is_some() {
                    self.error("A class may only have one constructor", span);
                }
            }
            ast::ClassMember::StaticBlock(block) => parts.statics.push(Initializer::Block(&block.body)),
            _ => Written::new(member).into_iter().for_each(|element| self.class_element(element, span, parts)),
        }
    }

    fn class_element<'a>(&mut self, element: Written<'a>, span: Span, parts: &mut Parts<'a>) {
        let Written { kind, decorators, is_static, .. } = element;
        let state = self.evaluate_decorators(decorators).map(|(state, evaluation)| {
            parts.members.push(Member::Evaluate(evaluation));
            state
        });
        let (mut key, mut functions) = (self.element_key(&element, parts), Vec::new());
        let mut define = |this: &mut Self, parts: &mut Parts, kind, lower: &dyn Fn(&mut Self, Header) -> FunctionId| {
            let (member, slot) = this.class_method(&element, &mut key, kind, span, parts, lower);
            functions.extend(slot.map(|slot| (["value", "get", "set"][kind as usize], slot)));
            parts.members.push(member);
        };
        let (storage, annotation) = match kind {
            ElementKind::Method(kind, function) => {
                define(self, parts, kind, &|this, header| this.function(function, header));
                (None, &None)
            }
            ElementKind::Field(annotation) => (key.clone().filter(|_| !element.is_declared), annotation),
            ElementKind::Accessor(annotation) => {
                let field = BindingKind::Private(PrivateKind::Field);
                let storage = self.module.add_binding(self.scope, "#<accessor>".into(), field, span);
                parts.private_names.push(storage);
                for kind in [MethodKind::Getter, MethodKind::Setter] {
                    define(self, parts, kind, &|this, header| this.auto_accessor(header, kind, storage));
                }
                (Some(FieldKey::Private(storage)), annotation)
            }
        };
        let assigns = self.options.assigns_fields && !matches!(storage, Some(FieldKey::Private(_)));
        if let Some(key) = storage.filter(|_| element.value.is_some() || state.is_some() || !assigns) {
            let hint = if element.is_optional { Hint::Other } else { hint(annotation) };
            let list = if is_static { &mut parts.statics } else { &mut parts.instance };
            list.push(Initializer::Field { key, value: element.value, hint, span, decorated: state });
            list.extend(state.map(|state| Initializer::Extras(state, "extras")));
        }
        let in_parameters =
            matches!(kind, ElementKind::Method(_, it) if it.params.iter().any(|it| !it.decorators.is_empty()));
        if in_parameters && self.options.decorators == Decorators::Standard {
            let error = Diagnostic::new("Decorators are not valid on parameters", span);
            self.errors.push(error.with_help("set `experimentalDecorators` in tsconfig.json to use legacy decorators"));
        }
        if let Some(key) = key.filter(|_| !decorators.is_empty() || in_parameters) {
            parts.decorated.push(Decorated { decorators, kind, key, is_static, state, functions });
        }
    }

    /// The key, unless it is the private name of a method, which is declared together with its function.
    fn element_key(&mut self, element: &Written, parts: &mut Parts) -> Option<FieldKey> {
        let name = element.key.map_or_else(
            |private| Some((&private.name, private.span)),
            |key| key.as_ident().map(|it| (&it.sym, it.span)),
        );
        name.into_iter().for_each(|(name, span)| self.check_element_name(name, span.into()));
        let is_field = matches!(element.kind, ElementKind::Field(_));
        let written = match element.key {
            Ok(written) => written,
            Err(name) => return is_field.then(|| FieldKey::Private(self.declare_private_field(name, parts))),
        };
        let key = self.field_key(written, parts);
        if let FieldKey::Named(name) = &key
            && ((element.is_static && name == "prototype") || (is_field && name == "constructor"))
        {
            self.error(
                format!("Classes may not have such an element named '{}'", name.to_string_lossy()),
                written.span(),
            );
        }
        Some(key)
    }

    /// Gives the member that defines a method, and if that is private, the binding that holds it.
    fn class_method(
        &mut self,
        element: &Written,
        key: &mut Option<FieldKey>,
        kind: MethodKind,
        mut span: Span,
        parts: &mut Parts,
        lower: &dyn Fn(&mut Self, Header) -> FunctionId,
    ) -> (Member, Option<BindingId>) {
        let is_static = element.is_static;
        if let Some(rest) = self.source[span.range()].strip_prefix("static").filter(|_| is_static) {
            span.start = span.end - skip_trivia(rest).len() as u32;
        }
        let home = Some(if is_static { parts.itself } else { parts.prototype });
        let receiver = Text::from(self.module.bindings[parts.itself].name.clone());
        let header = |name: Option<Text>| Header {
            home,
            receiver: Some(receiver.clone()),
            ..Header::new(method_name(name.as_ref(), kind), FunctionKind::Method, span)
        };
        if let (Ok(_), Some(key)) = (element.key, &key) {
            let key = self.key_of(key, span);
            let function = lower(self, header(self.key_name(&key)));
            return (Member::Method { key, kind, function, is_static }, None);
        }
        let name = Name::from(format!("#{}", element.key.err().map_or("", |private| &private.name)));
        let slot = self.declare_private_method(&name, kind, is_static, span, parts);
        *key = Some(FieldKey::Private(self.module.scopes[self.scope].names[&name]));
        (Member::Private(slot, lower(self, header(Some(name.into())))), Some(slot))
    }

    fn auto_accessor(&mut self, header: Header, kind: MethodKind, storage: BindingId) -> FunctionId {
        let span = header.span;
        self.in_function(header, |this| {
            let key = this.key_of(&FieldKey::Private(storage), span);
            let field = Expr::new(ExprKind::Member(Box::new(this.this(span)), key), span);
            let is_getter = kind == MethodKind::Getter;
            let statement = if is_getter {
                Stmt::Return(Some(field))
            } else {
                Stmt::Expr(field.set(this.synthetic_parameter(span)))
            };
            this.function_mut().body = vec![statement];
        })
    }

    fn key_of(&mut self, key: &FieldKey, span: Span) -> Key {
        match *key {
            FieldKey::Named(ref name) => Key::Named(name.clone()),
            FieldKey::Computed(binding) => Key::Computed(Box::new(self.read(binding, span))),
            FieldKey::Private(binding) => Key::Private(self.reference_to(binding, span, Usage::Read)),
        }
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
            Initializer::Extras(state, list) => {
                let this = self.this(Span::default());
                Stmt::Expr(self.run_initializers(this, state, list))
            }
            Initializer::Field { ref key, value, hint, span, decorated } => {
                let key = self.key_of(key, span);
                let assigns = self.options.assigns_fields && !matches!(key, Key::Private(_));
                let mut value = match value {
                    Some(value) if matches!(key, Key::Computed(_)) && (assigns || decorated.is_some()) => {
                        self.expr(value)
                    }
                    Some(value) => self.keyed(value, &key),
                    None => Expr::undefined(span),
                };
                let class = self.function_mut().name.clone();
                if self.function_mut().kind != FunctionKind::StaticInitializer {
                    self.note_receiver(&value, class, &key);
                }
                if let Some(state) = decorated {
                    value = Expr::intrinsic("$initialValue", [self.this(span), self.read(state, span), value], span);
                }
                let this = self.this(span);
                if assigns {
                    return Stmt::Expr(Expr::new(ExprKind::Member(Box::new(this), key), span).set(value));
                }
                Stmt::Field(Box::new(Field { this, key, value, hint }))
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
            for ident in properties.iter().filter(|_| !this.options.assigns_fields) {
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
        let empty = |key, hint| Initializer::Field { key, value: None, hint, span, decorated: None };
        let brand = parts.brand.map(|brand| empty(FieldKey::Private(brand), Hint::Other));
        let declared = properties.iter().map(|it| empty(FieldKey::Named(it.sym.clone().into()), hint(&it.type_ann)));
        let assigns = self.options.assigns_fields;
        let implicit: Vec<_> = brand.into_iter().chain(declared.filter(|_| !assigns)).collect();
        let parameters = self.scope;
        let lower = |this: &mut Self| {
            this.context.in_initializer = true;
            let (scope, body) = this.scoped(ScopeKind::Fields, |this| {
                let mut body = this.initializers(&implicit);
                for ident in properties.iter().filter(|_| assigns) {
                    let value = this.read(this.module.scopes[parameters].names[&ident.sym], span);
                    body.push(Stmt::Expr(this.this(span).member(ident.sym.clone()).set(value)));
                }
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

impl<'a> Written<'a> {
    fn new(member: &'a ast::ClassMember) -> Option<Written<'a>> {
        let plain =
            |key, kind, value: &'a Option<Box<ast::Expr>>, decorators: &'a [ast::Decorator], is_static| Written {
                key,
                kind,
                value: value.as_deref(),
                decorators,
                is_static,
                is_optional: false,
                is_declared: false,
            };
        let method = |key, kind, function: &'a ast::Function, is_static| {
            let kind = ElementKind::Method(method_kind(kind), function);
            function.body.as_ref().map(|_| plain(key, kind, &None, &function.decorators, is_static))
        };
        match member {
            ast::ClassMember::Method(it) => method(Ok(&it.key), it.kind, &it.function, it.is_static),
            ast::ClassMember::PrivateMethod(it) => method(Err(&it.key), it.kind, &it.function, it.is_static),
            ast::ClassMember::ClassProp(it) => {
                let is_declared = it.declare || it.is_abstract;
                let field =
                    plain(Ok(&it.key), ElementKind::Field(&it.type_ann), &it.value, &it.decorators, it.is_static);
                (!is_declared || !it.decorators.is_empty()).then_some(Written {
                    is_optional: it.is_optional,
                    is_declared,
                    ..field
                })
            }
            ast::ClassMember::PrivateProp(it) => {
                let field =
                    plain(Err(&it.key), ElementKind::Field(&it.type_ann), &it.value, &it.decorators, it.is_static);
                Some(Written { is_optional: it.is_optional, ..field })
            }
            ast::ClassMember::AutoAccessor(it) if !it.is_abstract => {
                let key = match &it.key {
                    ast::Key::Public(key) => Ok(key),
                    ast::Key::Private(name) => Err(name),
                };
                Some(plain(key, ElementKind::Accessor(&it.type_ann), &it.value, &it.decorators, it.is_static))
            }
            _ => None,
        }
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
pub(super) fn skip_trivia(mut text: &str) -> &str {
    loop {
        text = text.trim_start_matches(|it: char| it.is_whitespace() || it == '\u{feff}');
        let (end, comment) = match (text.strip_prefix("//"), text.strip_prefix("/*")) {
            (Some(comment), _) => ("\n", comment),
            (_, Some(comment)) => ("*/", comment),
            _ => return text,
        };
        text = comment.split_once(end).map_or("", |(_, rest)| rest);
    }
}
