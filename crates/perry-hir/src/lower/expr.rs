//! Expressions.

use swc_common::Spanned;
use swc_ecma_ast as ast;

use super::Lowerer;
use super::function::Header;
use super::pattern::Declare;
use super::strictness::has_octal_escape;
use crate::*;

/// Looks through parentheses and type assertions.
pub(super) fn unwrap(mut expr: &ast::Expr) -> &ast::Expr {
    loop {
        expr = match expr {
            ast::Expr::Paren(ast::ParenExpr { expr, .. })
            | ast::Expr::TsAs(ast::TsAsExpr { expr, .. })
            | ast::Expr::TsSatisfies(ast::TsSatisfiesExpr { expr, .. })
            | ast::Expr::TsNonNull(ast::TsNonNullExpr { expr, .. })
            | ast::Expr::TsConstAssertion(ast::TsConstAssertion { expr, .. })
            | ast::Expr::TsTypeAssertion(ast::TsTypeAssertion { expr, .. })
            | ast::Expr::TsInstantiation(ast::TsInstantiation { expr, .. }) => expr,
            _ => return expr,
        }
    }
}

fn is_anonymous_definition(expr: &ast::Expr) -> bool {
    use ast::Expr::{Arrow, Class, Fn};
    matches!(unwrap(expr), Arrow(_) | Fn(ast::FnExpr { ident: None, .. }) | Class(ast::ClassExpr { ident: None, .. }))
}

pub(super) fn method_name(name: Option<&Text>, kind: MethodKind) -> Text {
    let Some(name) = name else { return Text::default() };
    let mut text = swc_atoms::wtf8::Wtf8Buf::from_str(match kind {
        MethodKind::Method => "",
        MethodKind::Getter => "get ",
        MethodKind::Setter => "set ",
    });
    text.push_wtf8(name);
    text.into()
}

impl Lowerer<'_> {
    pub(super) fn expr(&mut self, expr: &ast::Expr) -> Expr {
        self.named(expr, Text::default())
    }

    fn boxed(&mut self, expr: &ast::Expr) -> Box<Expr> {
        Box::new(self.expr(expr))
    }

    /// Lowers `expr`, giving it `name` if it is an anonymous function or class.
    pub(super) fn named(&mut self, expr: &ast::Expr, name: Text) -> Expr {
        let span = || expr.span().into();
        self.nested(span, |this| this.unwrapped(unwrap(expr), name)).unwrap_or_else(|| Expr::undefined(span()))
    }

    /// Lowers the value of a property or a field.
    pub(super) fn keyed(&mut self, expr: &ast::Expr, key: &Key) -> Expr {
        match self.key_name(key) {
            Some(name) => self.named(expr, name),
            None if is_anonymous_definition(expr) => Expr::new(ExprKind::NamedByKey(self.boxed(expr)), expr.span()),
            None => self.expr(expr),
        }
    }

    pub(super) fn key_name(&self, key: &Key) -> Option<Text> {
        match key {
            Key::Named(name) => Some(name.clone()),
            Key::Private(name) => Some(self.module.references[*name].name.clone().into()),
            Key::Computed(_) => None,
        }
    }

    fn unwrapped(&mut self, expr: &ast::Expr, name: Text) -> Expr {
        let span = Span::from(expr.span());
        let kind = match expr {
            ast::Expr::This(_) => return self.this(span),
            ast::Expr::Ident(ident) => return self.variable(&ident.sym, span, Usage::Read),
            ast::Expr::Member(member) => return self.member(member, Usage::Inspect),
            ast::Expr::SuperProp(property) => return self.super_property(property),
            ast::Expr::Lit(literal) => {
                self.check_literal(literal, span);
                literal.as_str().into_iter().for_each(|text| self.note_string(&text.value, span));
                literal_kind(literal)
            }
            ast::Expr::JSXElement(element) => return self.jsx_element(element),
            ast::Expr::JSXFragment(fragment) => return self.jsx_fragment(fragment),
            ast::Expr::Array(array) => {
                let element = |element: &Option<_>| element.as_ref().map_or(Argument::Hole, |it| self.argument(it));
                ExprKind::Array(array.elems.iter().map(element).collect())
            }
            ast::Expr::Object(object) => ExprKind::Object(Box::new(self.object(object))),
            ast::Expr::Fn(function) => ExprKind::Function(self.function_expression(function, name)),
            ast::Expr::Arrow(arrow) => ExprKind::Function(self.arrow(arrow, name)),
            ast::Expr::Class(class) => return self.class(&class.class, class.ident.as_ref(), name, None),
            ast::Expr::Unary(unary) => self.unary(unary),
            ast::Expr::Update(update) => ExprKind::Update {
                increment: update.op == ast::UpdateOp::PlusPlus,
                prefix: update.prefix,
                place: Box::new(self.place(&update.arg)),
            },
            ast::Expr::Bin(binary) => match &*binary.left {
                ast::Expr::PrivateName(private) if binary.op == BinaryOp::In => {
                    ExprKind::PrivateIn(self.private_name(private), self.boxed(&binary.right))
                }
                left if binary.op == BinaryOp::InstanceOf && binary.right.is_ident_ref_to("Function") => {
                    let left = self.boxed(left);
                    ExprKind::Binary(binary.op, left, Box::new(self.variable(&"Function".into(), span, Usage::Inspect)))
                }
                left => ExprKind::Binary(binary.op, self.boxed(left), self.boxed(&binary.right)),
            },
            ast::Expr::Assign(assign) => self.assignment(assign),
            ast::Expr::Cond(it) => {
                ExprKind::Conditional(self.boxed(&it.test), self.boxed(&it.cons), self.boxed(&it.alt))
            }
            ast::Expr::Seq(sequence) => ExprKind::Sequence(sequence.exprs.iter().map(|it| self.expr(it)).collect()),
            ast::Expr::Call(call) => self.call(call),
            ast::Expr::New(new) => {
                self.check_constructor_expression(&new.callee);
                ExprKind::New(self.boxed(&new.callee), self.arguments(new.args.as_deref().unwrap_or_default()))
            }
            ast::Expr::OptChain(_) => ExprKind::Chain(Box::new(self.chain_link(expr))),
            ast::Expr::Tpl(template) => self.template(template),
            ast::Expr::TaggedTpl(tagged) => self.tagged_template(tagged),
            ast::Expr::Yield(it) => {
                let value = it.arg.as_ref().map_or_else(|| Box::new(Expr::undefined(span)), |value| self.boxed(value));
                if it.delegate { ExprKind::YieldAll(value) } else { ExprKind::Yield(value) }
            }
            ast::Expr::Await(it) => {
                self.note_await(span);
                ExprKind::Await(self.boxed(&it.arg))
            }
            ast::Expr::MetaProp(meta) if meta.kind == ast::MetaPropKind::NewTarget => return self.new_target(span),
            ast::Expr::MetaProp(_) => {
                self.check_unescaped(span);
                if self.module.kind != SourceKind::Module {
                    self.error("Cannot use 'import.meta' outside a module", span);
                }
                ExprKind::ImportMeta
            }
            _ => {
                self.error("Unexpected token", span);
                ExprKind::Undefined
            }
        };
        Expr { kind, span }
    }

    pub(super) fn note_await(&mut self, span: Span) {
        if self.function_id() == Module::TOP && self.module.kind == SourceKind::Module {
            self.function_mut().is_async = true;
        } else if !self.function_mut().is_async {
            self.error("await is only valid in async functions and the top level bodies of modules", span);
        }
    }

    fn unary(&mut self, unary: &ast::UnaryExpr) -> ExprKind {
        let operand = self.boxed(&unary.arg);
        match (unary.op, &operand.kind) {
            (UnaryOp::Minus, &ExprKind::Number(number)) => return ExprKind::Number(-number),
            // `this` and `new.target` are bindings here, but not references in the language.
            (UnaryOp::Delete, ExprKind::Variable(_)) if !unwrap(&unary.arg).is_ident() => {
                return ExprKind::Sequence(vec![*operand, Expr::new(ExprKind::Bool(true), unary.span)]);
            }
            (UnaryOp::Delete, _) => self.check_deletion(&operand, unwrap(&unary.arg).is_ident()),
            _ => {}
        }
        ExprKind::Unary(unary.op, operand)
    }

    fn check_deletion(&mut self, operand: &Expr, is_name: bool) {
        self.note_escape(operand);
        match &operand.kind {
            ExprKind::Chain(inner) => self.check_deletion(inner, false),
            ExprKind::Member(_, Key::Private(_)) => self.error("Private fields can not be deleted", operand.span),
            _ if is_name && self.context.strict => {
                self.error("Delete of an unqualified identifier in strict mode.", operand.span);
            }
            _ => {}
        }
    }

    /// Notes that the object of a member expression is more than inspected.
    fn note_escape(&mut self, expr: &Expr) {
        if let ExprKind::Member(object, _) = &expr.kind
            && let ExprKind::Variable(reference) = object.kind
        {
            self.module.references[reference].usage = Usage::Read;
        }
    }

    fn assignment(&mut self, assign: &ast::AssignExpr) -> ExprKind {
        if let Some(ident) = assign.left.as_ident() {
            self.clues.note_variable(&ident.sym, &assign.right);
        }
        let target = match &assign.left {
            ast::AssignTarget::Simple(target) => target,
            ast::AssignTarget::Pat(pattern) => {
                let value = self.boxed(&assign.right);
                let pattern = match pattern {
                    _ if assign.op != ast::AssignOp::Assign => self.invalid_pattern(pattern.span().into()),
                    ast::AssignTargetPat::Array(array) => self.array_pattern(array, Declare::Nothing),
                    ast::AssignTargetPat::Object(object) => self.object_pattern(object, Declare::Nothing),
                    ast::AssignTargetPat::Invalid(invalid) => self.invalid_pattern(invalid.span.into()),
                };
                return ExprKind::Assign(Box::new(pattern), value);
            }
        };
        let place = Box::new(self.simple_target(target));
        let op = assign.op.to_update();
        let value = Box::new(match target.as_ident() {
            Some(ident) if op.is_none_or(|op| op.may_short_circuit()) => {
                self.named(&assign.right, ident.sym.clone().into())
            }
            _ => self.expr(&assign.right),
        });
        if let (ExprKind::Member(_, key), Some(member)) = (&place.kind, target.as_member()) {
            self.note_receiver(&value, receiver_name(&member.obj), key);
        }
        match op {
            Some(op) => ExprKind::Compound(op, place, value),
            None => ExprKind::Assign(Box::new(Pattern::Place(place)), value),
        }
    }

    pub(super) fn member(&mut self, member: &ast::MemberExpr, usage: Usage) -> Expr {
        if self.options.typescript && usage == Usage::Write {
            self.mutated.extend(unwrap(&member.obj).as_ident().map(|ident| ident.sym.clone()));
        }
        let object = match unwrap(&member.obj) {
            ast::Expr::Ident(ident) if usage == Usage::Inspect => self.variable(&ident.sym, ident.span, usage),
            _ => self.expr(&member.obj),
        };
        let key = self.member_key(&member.prop);
        if let (Some(property), Some("globalThis" | "global")) =
            (member.prop.as_ident(), unwrap(&member.obj).as_ident().map(|it| &*it.sym))
        {
            self.module.global_names.insert(property.sym.clone());
        }
        self.module.reaches_evaluator |= leads_to_evaluator(&object, &key);
        Expr::new(ExprKind::Member(Box::new(object), key), member.span)
    }

    fn member_key(&mut self, property: &ast::MemberProp) -> Key {
        match property {
            ast::MemberProp::Ident(ident) => Key::Named(ident.sym.clone().into()),
            ast::MemberProp::PrivateName(name) => Key::Private(self.private_name(name)),
            ast::MemberProp::Computed(computed) => match unwrap(&computed.expr) {
                ast::Expr::Lit(ast::Lit::Str(name)) => Key::Named(name.value.clone()),
                key => Key::Computed(self.boxed(key)),
            },
        }
    }

    pub(super) fn private_name(&mut self, name: &ast::PrivateName) -> RefId {
        self.reference(&format!("#{}", name.name).into(), name.span, Usage::Read)
    }

    pub(super) fn key(&mut self, key: &ast::PropName) -> Key {
        Key::Named(match key {
            ast::PropName::Ident(ident) => ident.sym.clone().into(),
            ast::PropName::Str(text) => text.value.clone(),
            ast::PropName::Num(number) => ryu_js::Buffer::new().format(number.value).into(),
            ast::PropName::BigInt(number) => number.value.to_string().into(),
            ast::PropName::Computed(computed) => return Key::Computed(self.boxed(&computed.expr)),
        })
    }

    pub(super) fn super_property(&mut self, property: &ast::SuperPropExpr) -> Expr {
        let span = Span::from(property.span);
        let Some(home) = self.module.functions[self.this_function()].home else {
            self.error("'super' keyword unexpected here", span);
            return Expr::undefined(span);
        };
        let this = self.this_binding();
        let this = self.reference_to(this, span, Usage::Read);
        let home = self.reference_to(home, span, Usage::Read);
        let key = match &property.prop {
            ast::SuperProp::Ident(ident) => Key::Named(ident.sym.clone().into()),
            ast::SuperProp::Computed(computed) => Key::Computed(self.boxed(&computed.expr)),
        };
        Expr::new(ExprKind::Super { this, home, key }, span)
    }

    fn chain_link(&mut self, expr: &ast::Expr) -> Expr {
        let link = match expr {
            ast::Expr::OptChain(link) => link,
            // Unlike parentheses, `!` does not end a chain.
            ast::Expr::TsNonNull(inner) => return self.chain_link(&inner.expr),
            _ => return self.expr(expr),
        };
        let operand = |this: &mut Self, expr: &ast::Expr| {
            let operand = this.chain_link(expr);
            if link.optional {
                if link.base.is_call() {
                    this.note_escape(&operand);
                }
                return Box::new(Expr::new(ExprKind::Optional(Box::new(operand)), expr.span()));
            }
            Box::new(operand)
        };
        let lower = |this: &mut Self| match &*link.base {
            ast::OptChainBase::Member(it) => ExprKind::Member(operand(this, &it.obj), this.member_key(&it.prop)),
            ast::OptChainBase::Call(it) => ExprKind::Call(operand(this, &it.callee), this.arguments(&it.args)),
        };
        Expr::new(self.nested(|| link.span.into(), lower).unwrap_or(ExprKind::Undefined), link.span)
    }

    fn argument(&mut self, argument: &ast::ExprOrSpread) -> Argument {
        let value = self.expr(&argument.expr);
        if argument.spread.is_some() { Argument::Spread(value) } else { Argument::Value(value) }
    }

    pub(super) fn arguments(&mut self, arguments: &[ast::ExprOrSpread]) -> Vec<Argument> {
        arguments.iter().map(|argument| self.argument(argument)).collect()
    }

    fn call(&mut self, call: &ast::CallExpr) -> ExprKind {
        let callee = match &call.callee {
            ast::Callee::Super(_) => return self.super_call(Some(&call.args), call.span.into()),
            ast::Callee::Import(import) => return self.import_call(import, call),
            ast::Callee::Expr(callee) => unwrap(callee),
        };
        let name = callee.as_ident().map(|ident| &ident.sym);
        if let Some(name) = name.filter(|name| self.options.intrinsics && name.starts_with('$')) {
            return ExprKind::Intrinsic(name.clone(), call.args.iter().map(|it| self.expr(&it.expr)).collect());
        }
        self.note_require(callee, &call.args);
        let (callee, arguments) = (self.boxed(callee), self.arguments(&call.args));
        self.note_escape(&callee);
        if let ExprKind::Function(function) = callee.kind {
            self.module.functions[function].immediate = self.context.loop_depth == 0;
        }
        if name.is_some_and(|name| name == "eval") {
            return ExprKind::Eval(callee, arguments, self.expose_to_eval());
        }
        ExprKind::Call(callee, arguments)
    }

    fn import_call(&mut self, import: &ast::Import, call: &ast::CallExpr) -> ExprKind {
        let well_formed = matches!(call.args.len(), 1 | 2) && call.args.iter().all(|it| it.spread.is_none());
        if !well_formed || import.phase != ast::ImportPhase::Evaluation {
            self.error("import() takes a specifier and, optionally, an object of options", call.span);
            return ExprKind::Undefined;
        }
        self.note_computed_request(&call.args[0].expr, RequestKind::Dynamic);
        let specifier = self.boxed(&call.args[0].expr);
        let options = call.args.get(1).map_or_else(|| Expr::undefined(call.span), |it| self.expr(&it.expr));
        ExprKind::Import(specifier, Box::new(options))
    }

    fn template(&mut self, template: &ast::Tpl) -> ExprKind {
        let mut parts = Vec::new();
        for (index, quasi) in template.quasis.iter().enumerate() {
            self.check_escapes(quasi.span.into());
            match &quasi.cooked {
                Some(text) if template.exprs.is_empty() => return ExprKind::String(text.clone()),
                Some(text) if text.is_empty() => {}
                Some(text) => parts.push(Expr::string(text.clone(), quasi.span)),
                None => self.error("Invalid escape sequence in a template", quasi.span),
            }
            parts.extend(template.exprs.get(index).map(|value| self.expr(value)));
        }
        ExprKind::Template(parts)
    }

    fn tagged_template(&mut self, tagged: &ast::TaggedTpl) -> ExprKind {
        if tagged.tag.is_opt_chain() {
            self.error("Invalid tagged template on optional chain", tagged.tpl.span);
        }
        let tag = self.expr(&tagged.tag);
        self.note_escape(&tag);
        let raw = |quasi: &ast::TplElement| quasi.raw.replace("\r\n", "\n").replace('\r', "\n").into();
        let parts = tagged
            .tpl
            .quasis
            .iter()
            .map(|quasi| (quasi.cooked.clone().filter(|_| !has_octal_escape(&quasi.raw)), raw(quasi)))
            .collect();
        let strings = Expr::new(ExprKind::TemplateObject(parts), tagged.tpl.span);
        tag.call(std::iter::once(strings).chain(tagged.tpl.exprs.iter().map(|value| self.expr(value)))).kind
    }

    fn object(&mut self, object: &ast::ObjectLit) -> Object {
        let lower = |this: &mut Self, home| {
            let properties: Vec<_> = object.props.iter().map(|property| this.property(property, home)).collect();
            if properties.iter().filter(|property| matches!(property, Property::Prototype(_))).count() > 1 {
                this.error("Duplicate __proto__ fields are not allowed in object literals", object.span);
            }
            properties
        };
        let is_method = |property: &ast::Prop| property.is_method() || property.is_getter() || property.is_setter();
        if !object.props.iter().any(|property| property.as_prop().is_some_and(|it| is_method(it))) {
            return Object { home: None, properties: lower(self, None) };
        }
        let (scope, (home, properties)) = self.scoped(ScopeKind::Block, |this| {
            let home = this.hidden("%home");
            (home, lower(this, Some(home)))
        });
        Object { home: Some((scope, home)), properties }
    }

    fn property(&mut self, property: &ast::PropOrSpread, home: Option<BindingId>) -> Property {
        let property = match property {
            ast::PropOrSpread::Spread(spread) => return Property::Spread(self.expr(&spread.expr)),
            ast::PropOrSpread::Prop(property) => &**property,
        };
        let (key, kind, function) = match property {
            ast::Prop::Shorthand(ident) => {
                let value = self.variable(&ident.sym, ident.span, Usage::Read);
                return Property::Value(Key::Named(ident.sym.clone().into()), value);
            }
            ast::Prop::KeyValue(property) => {
                let key = self.key(&property.key);
                if matches!(&key, Key::Named(name) if name == "__proto__") {
                    return Property::Prototype(self.expr(&property.value));
                }
                let value = self.keyed(&property.value, &key);
                self.note_receiver(&value, "Object".into(), &key);
                return Property::Value(key, value);
            }
            ast::Prop::Assign(property) => {
                self.error("Invalid shorthand property initializer", property.span);
                return Property::Spread(Expr::undefined(property.span));
            }
            ast::Prop::Getter(it) => (&it.key, MethodKind::Getter, &it.function),
            ast::Prop::Setter(it) => (&it.key, MethodKind::Setter, &it.function),
            ast::Prop::Method(it) => (&it.key, MethodKind::Method, &it.function),
        };
        let modifiers = Span { start: Span::from(property.span()).start, end: Span::from(key.span()).start };
        self.check_unescaped(modifiers);
        let after_async = self.source[modifiers.range()].strip_prefix("async").unwrap_or_default();
        if after_async.trim_start_matches([' ', '\t']).starts_with(['\n', '\r']) {
            self.error("Unexpected identifier", key.span());
        }
        let key = self.key(key);
        let name = method_name(self.key_name(&key).as_ref(), kind);
        let header = Header {
            home,
            receiver: Some("Object".into()),
            ..Header::new(name, FunctionKind::Method, property.span())
        };
        Property::Method(key, kind, self.function(function, header))
    }
}

/// The likely type of the receiver of a function that is assigned to a member of `object`.
fn receiver_name(object: &ast::Expr) -> Text {
    match unwrap(object) {
        ast::Expr::Ident(ident) => ident.sym.clone().into(),
        ast::Expr::Member(member) if member.prop.is_ident_with("prototype") => receiver_name(&member.obj),
        _ => "Object".into(),
    }
}

fn literal_kind(literal: &ast::Lit) -> ExprKind {
    match literal {
        ast::Lit::Str(text) => ExprKind::String(text.value.clone()),
        ast::Lit::JSXText(text) => ExprKind::String(text.value.clone()),
        ast::Lit::Bool(value) => ExprKind::Bool(value.value),
        ast::Lit::Null(_) => ExprKind::Null,
        ast::Lit::Num(number) => ExprKind::Number(number.value),
        ast::Lit::BigInt(number) => ExprKind::BigInt(number.value.to_string()),
        ast::Lit::Regex(regex) => ExprKind::RegExp { pattern: regex.exp.clone(), flags: regex.flags.clone() },
    }
}

/// `global.eval`, `global.Function`, `x.constructor.constructor`, and the `constructor` of a function that is written
/// in place or of something computed from one, as in `Object.getPrototypeOf(async () => {}).constructor`.
fn leads_to_evaluator(object: &Expr, key: &Key) -> bool {
    let is_function = |expr: &Expr| matches!(expr.kind, ExprKind::Function(_));
    let Key::Named(name) = key else { return false };
    match (name.as_str(), &object.kind) {
        (Some("eval" | "Function"), _) => true,
        (Some("constructor"), ExprKind::Member(inner, Key::Named(name))) => name == "constructor" || is_function(inner),
        (Some("constructor"), ExprKind::Call(_, arguments)) => {
            matches!(&arguments[..], [Argument::Value(it)] if is_function(it))
        }
        (Some("constructor"), _) => is_function(object),
        _ => false,
    }
}
