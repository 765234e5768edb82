//! Calls and constructions.

use perry_abi::RuntimeCall as Call;
use perry_abi::calls::ErrorKind;
use perry_hir::{self as hir, Argument, Expr, ExprKind};
use perry_mir::{Constant, Op, StringId, Type, Value};

use super::Builder;
use super::place::Place;

/// How many links of a callee an error message spells out, so that a long chain of calls costs linear space.
const DESCRIBED_LINKS: u32 = 8;

enum Arguments {
    Listed(Vec<Value>),
    /// In a dense array.
    Collected(Value),
}

impl Builder<'_, '_> {
    /// An expression as V8 writes it in an error message.
    pub(super) fn describe(&self, expr: &Expr) -> String {
        self.describe_links(expr, DESCRIBED_LINKS)
    }

    fn describe_links(&self, expr: &Expr, links: u32) -> String {
        let inner = |expr| self.describe_links(expr, links - 1);
        let member = |object: String, key: &'_ hir::Key| {
            let dot = if object.ends_with("?.") { "" } else { "." };
            match key {
                hir::Key::Named(name) => format!("{object}{dot}{}", name.to_string_lossy()),
                hir::Key::Private(name) => format!("{object}{dot}{}", self.module.references[*name].name),
                hir::Key::Computed(key) => format!("{object}[{}]", self.describe_links(key, links - 1)),
            }
        };
        match &expr.kind {
            _ if links == 0 => "(intermediate value)".into(),
            ExprKind::Undefined => "undefined".into(),
            ExprKind::Null => "null".into(),
            ExprKind::Bool(value) => value.to_string(),
            ExprKind::Number(value) => value.to_string(),
            ExprKind::String(text) if text.len() < 100 => format!("\"{}\"", text.to_string_lossy()),
            ExprKind::Variable(reference) => self.module.references[*reference].name.to_string(),
            ExprKind::Member(object, key) => member(inner(object), key),
            ExprKind::Super { key, .. } => member("(intermediate value)".into(), key),
            ExprKind::Call(callee, _) => format!("{}(...)", inner(callee)),
            ExprKind::Chain(chain) => inner(chain),
            ExprKind::Optional(operand) => format!("{}?.", inner(operand)),
            ExprKind::Sequence(parts) => {
                format!("({})", parts.iter().take(4).map(inner).collect::<Vec<_>>().join(" , "))
            }
            _ => "(intermediate value)".into(),
        }
    }

    pub(super) fn description(&mut self, expr: &Expr) -> StringId {
        let text = self.describe(expr);
        self.intern(text.trim_end_matches("?."))
    }

    pub(super) fn description_value(&mut self, expr: &Expr) -> Value {
        let text = self.description(expr);
        self.constant(Constant::String(text))
    }

    /// The function, and the `this` to call it with.
    pub(super) fn callee(&mut self, callee: &Expr) -> [Value; 2] {
        let undefined = self.undefined();
        match &callee.kind {
            ExprKind::Chain(inner) => self.chain([undefined; 2], |this| this.callee(inner)),
            ExprKind::Optional(inner) => {
                let pair = self.callee(inner);
                self.cut_chain_if_nullish(pair[0]);
                pair
            }
            _ => {
                let place = self.place(callee);
                let this = match place {
                    Place::Property(this, ..) | Place::Super { this, .. } | Place::Variable(_, Some((_, this))) => this,
                    _ => undefined,
                };
                self.position = if let Place::Property(.., position) = place { position } else { callee.span.start };
                [self.namespace_member(callee).unwrap_or_else(|| self.get_place(place)), this]
            }
        }
    }

    fn arguments(&mut self, arguments: &[Argument]) -> Arguments {
        let position = self.position;
        let listed: Option<Vec<_>> =
            arguments.iter().map(|it| if let Argument::Value(value) = it { Some(value) } else { None }).collect();
        let arguments = match listed {
            Some(listed) => Arguments::Listed(listed.into_iter().map(|value| self.expr(value)).collect()),
            None => Arguments::Collected(self.array(arguments)),
        };
        self.position = position;
        arguments
    }

    /// `hidden` is the callee, `this` and `new.target`.
    fn apply(&mut self, hidden: [Value; 3], arguments: Arguments, text: StringId) -> Value {
        match arguments {
            Arguments::Listed(values) => self.emit(Op::Call { text: Some(text) }, &[&hidden, &values[..]].concat()),
            Arguments::Collected(array) => {
                let text = self.constant(Constant::String(text));
                self.runtime(Call::CallWithArray, &[&hidden[..], &[array, text]].concat())
            }
        }
    }

    pub(super) fn call(&mut self, callee: &Expr, arguments: &[Argument]) -> Value {
        let [function, this] = self.callee(callee);
        if matches!(callee.kind, ExprKind::Member(_, hir::Key::Private(_) | hir::Key::Computed(_))) {
            self.position = callee.span.end;
        }
        let (arguments, text, undefined) = (self.arguments(arguments), self.description(callee), self.undefined());
        self.apply([function, this, undefined], arguments, text)
    }

    fn construct(&mut self, class: Value, new_target: Value, arguments: Arguments, text: StringId) -> Value {
        let described = self.constant(Constant::String(text));
        let this = self.runtime(Call::CreateThis, &[class, new_target, described]);
        let result = self.apply([class, this, new_target], arguments, text);
        self.emit(Op::ConstructResult, &[result, this])
    }

    pub(super) fn new_expression(&mut self, callee: &Expr, arguments: &[Argument], position: u32) -> Value {
        let (class, arguments, text) = (self.expr(callee), self.arguments(arguments), self.description(callee));
        self.position = position;
        self.construct(class, class, arguments, text)
    }

    pub(super) fn super_call(&mut self, call: &hir::SuperCall, position: u32) -> Value {
        let constructor = &self.module.functions[call.constructor];
        let (class, new_target) = (self.reference(call.callee), self.reference(call.new_target));
        let parent = self.runtime(Call::ParentOf, &[class]);
        let arguments = match &call.arguments {
            Some(arguments) => self.arguments(arguments),
            None => Arguments::Collected(self.collected()),
        };
        self.position = position;
        let text = self.intern("Super constructor");
        let this = self.construct(parent, new_target, arguments, text);
        let binding = self.bound(call.this);
        let earlier = self.load(binding);
        let is_first = self.is(Type::EMPTY, earlier);
        self.reject(is_first, false, |code| {
            code.throw_error(ErrorKind::Reference, "Super constructor may only be called once");
        });
        self.store(binding, this);
        match constructor.fields_closure {
            Some(closure) => {
                let (closure, undefined) = (self.load(closure), self.undefined());
                self.invoke(closure, undefined, &[]);
            }
            None => self.statements(&constructor.fields),
        }
        this
    }
}
