//! One uniform view of the tree, for the passes that treat all nodes alike.

use crate::*;

#[derive(Clone, Copy)]
pub enum Node<'a> {
    Stmt(&'a Stmt),
    /// Statements in a named role, such as `else`.
    List(&'static str, &'a [Stmt]),
    Case(Option<&'a Expr>, &'a [Stmt]),
    Expr(&'a Expr),
    Argument(&'a Argument),
    Pattern(&'a Pattern),
    Element(Option<&'a Key>, &'a Element),
    Key(&'a Key),
    Property(&'a Property),
    Member(&'a Member),
    Scope(ScopeId),
    Binding(BindingId),
    Reference(RefId),
    Function(FunctionId),
}

impl Function {
    pub fn children(&self) -> Vec<Node<'_>> {
        let mut nodes = vec![Node::Scope(self.scope)];
        nodes.extend(self.parameters.iter().map(|parameter| Node::Element(None, parameter)));
        nodes.extend(self.rest.iter().map(Node::Pattern));
        nodes.extend((!self.fields.is_empty()).then_some(Node::List("fields", &self.fields)));
        nodes.extend((self.body_scope != self.scope).then_some(Node::Scope(self.body_scope)));
        nodes.extend(self.body.iter().map(Node::Stmt));
        nodes
    }
}

fn then<'a>(first: impl IntoIterator<Item = Node<'a>>, body: &'a [Stmt]) -> Vec<Node<'a>> {
    first.into_iter().chain(body.iter().map(Node::Stmt)).collect()
}

impl<'a> Node<'a> {
    /// The node's operation, and its operands. The bodies of inner functions are not among them.
    pub fn parts(self) -> (String, Vec<Node<'a>>) {
        let (name, children) = match self {
            Node::Stmt(statement) => return statement_parts(statement),
            Node::Expr(expr) => return expr_parts(expr),
            Node::List(role, body) => (role, then([], body)),
            Node::Case(test, body) => {
                (if test.is_some() { "case" } else { "default" }, then(test.map(Node::Expr), body))
            }
            Node::Argument(Argument::Value(value)) => return expr_parts(value),
            Node::Argument(Argument::Spread(value)) | Node::Property(Property::Spread(value)) => {
                ("...", vec![Node::Expr(value)])
            }
            Node::Argument(Argument::Hole) => ("hole", Vec::new()),
            Node::Pattern(Pattern::Init(binding)) => ("init", vec![Node::Binding(*binding)]),
            Node::Pattern(Pattern::Place(place)) => return expr_parts(place),
            Node::Pattern(Pattern::Array(elements, rest, _)) => {
                let element = |it: &'a Option<_>| {
                    it.as_ref().map_or(Node::Argument(&Argument::Hole), |it| Node::Element(None, it))
                };
                ("array-pattern", elements.iter().map(element).chain(rest.as_deref().map(Node::Pattern)).collect())
            }
            Node::Pattern(Pattern::Object(properties, rest, _)) => {
                let properties = properties.iter().map(|(key, element)| Node::Element(Some(key), element));
                ("object-pattern", properties.chain(rest.as_deref().map(Node::Pattern)).collect())
            }
            Node::Element(key, Element { target, default }) => {
                let nodes = [key.map(Node::Key), Some(Node::Pattern(target)), default.as_ref().map(Node::Expr)];
                ("element", nodes.into_iter().flatten().collect())
            }
            Node::Key(Key::Named(name)) => return (format!(".{}", name.to_string_lossy()), Vec::new()),
            Node::Key(Key::Computed(key)) => ("computed", vec![Node::Expr(key)]),
            Node::Key(Key::Private(name)) => ("", vec![Node::Reference(*name)]),
            Node::Property(Property::Value(key, value)) => ("property", vec![Node::Key(key), Node::Expr(value)]),
            Node::Property(Property::Prototype(value)) => ("__proto__", vec![Node::Expr(value)]),
            Node::Property(Property::Method(key, kind, function))
            | Node::Member(Member::Method { key, kind, function, .. }) => {
                let place =
                    if let Node::Member(Member::Method { is_static: true, .. }) = self { "static-" } else { "" };
                return (format!("{place}{kind:?}").to_lowercase(), vec![Node::Key(key), Node::Function(*function)]);
            }
            Node::Member(Member::Private(slot, function)) => {
                ("private", vec![Node::Binding(*slot), Node::Function(*function)])
            }
            Node::Member(Member::FieldKey(slot, key)) => ("field-key", vec![Node::Binding(*slot), Node::Expr(key)]),
            Node::Member(Member::Evaluate(step)) => return expr_parts(step),
            Node::Scope(_) | Node::Binding(_) | Node::Reference(_) | Node::Function(_) => ("", Vec::new()),
        };
        (name.into(), children)
    }
}

fn statement_parts(statement: &Stmt) -> (String, Vec<Node<'_>>) {
    match statement {
        Stmt::Expr(expr) => expr_parts(expr),
        Stmt::Block(scope, body) => ("block".into(), then([Node::Scope(*scope)], body)),
        Stmt::If(test, yes, no) => {
            ("if".into(), vec![Node::Expr(test), Node::List("then", yes), Node::List("else", no)])
        }
        Stmt::Loop(it) => {
            let name = format!("{} L{}", if it.tests_first { "while" } else { "do" }, it.label.0);
            (name, then([&it.test, &it.update].into_iter().flatten().map(Node::Expr), &it.body))
        }
        Stmt::ForEach(it) => {
            let head = [Node::Expr(&it.subject), Node::Scope(it.scope), Node::Pattern(&it.target)];
            (format!("for-{:?} L{}", it.iteration, it.label.0), then(head, &it.body))
        }
        Stmt::Switch(it) => {
            let cases = it.cases.iter().map(|(test, body)| Node::Case(test.as_ref(), body));
            (
                format!("switch L{}", it.label.0),
                [Node::Expr(&it.subject), Node::Scope(it.scope)].into_iter().chain(cases).collect(),
            )
        }
        Stmt::Labelled(label, body) => (format!("labelled L{}", label.0), then([], body)),
        Stmt::Break(label) => (format!("break L{}", label.0), Vec::new()),
        Stmt::Continue(label) => (format!("continue L{}", label.0), Vec::new()),
        Stmt::Return(value) => ("return".into(), value.iter().map(Node::Expr).collect()),
        Stmt::Throw(value, _) => ("throw".into(), vec![Node::Expr(value)]),
        Stmt::Try(it) => {
            let mut nodes = then([], &it.body);
            if let Some(catch) = &it.catch {
                nodes.push(Node::Scope(catch.scope));
                nodes.extend(catch.parameter.iter().map(Node::Pattern).chain([Node::List("catch", &catch.body)]));
            }
            nodes.extend(it.finally.iter().map(|body| Node::List("finally", body)));
            ("try".into(), nodes)
        }
        Stmt::With(object, scope, body) => ("with".into(), then([Node::Expr(object), Node::Scope(*scope)], body)),
        Stmt::Disposing(_, body) => ("disposing".into(), then([], body)),
        Stmt::Use(Resource { binding, is_await }, value) => {
            (if *is_await { "await-using" } else { "using" }.into(), vec![Node::Binding(*binding), Node::Expr(value)])
        }
        Stmt::CopyToVar { from, to } => ("copy-to-var".into(), vec![Node::Reference(*from), Node::Reference(*to)]),
        Stmt::Field(it) => ("field".into(), vec![Node::Expr(&it.this), Node::Key(&it.key), Node::Expr(&it.value)]),
    }
}

fn expr_parts<'a>(expr: &'a Expr) -> (String, Vec<Node<'a>>) {
    use ExprKind as E;
    let of = |operands: &[&'a Expr]| operands.iter().copied().map(Node::Expr).collect();
    let call = |callee, arguments: &'a [Argument]| {
        [Node::Expr(callee)].into_iter().chain(arguments.iter().map(Node::Argument)).collect()
    };
    let leaf = |text: String| (text, Vec::new());
    let (name, children) = match &expr.kind {
        E::Undefined => return leaf("undefined".into()),
        E::Null => return leaf("null".into()),
        E::Bool(value) => return leaf(value.to_string()),
        E::Number(value) => return leaf(value.to_string()),
        E::BigInt(digits) => return leaf(format!("{digits}n")),
        E::String(text) => return leaf(format!("{:?}", text.to_string_lossy())),
        E::RegExp { pattern, flags } => return leaf(format!("/{pattern}/{flags}")),
        E::TemplateObject(parts) => return leaf(format!("{:?}", parts.iter().map(|part| &part.1).collect::<Vec<_>>())),
        E::ImportMeta => return leaf("import.meta".into()),
        E::Template(parts) => ("template", parts.iter().map(Node::Expr).collect()),
        E::Variable(reference) => ("", vec![Node::Reference(*reference)]),
        E::Function(function) => ("", vec![Node::Function(*function)]),
        E::Array(elements) => ("array", elements.iter().map(Node::Argument).collect()),
        E::Object(it) => (
            "object",
            it.home
                .map(|home| Node::Scope(home.0))
                .into_iter()
                .chain(it.properties.iter().map(Node::Property))
                .collect(),
        ),
        E::Class(it) => {
            let mut nodes = vec![Node::Scope(it.scope)];
            nodes.extend(it.heritage.iter().map(Node::Expr).chain([Node::Function(it.constructor)]));
            nodes.extend(it.members.iter().map(Node::Member).chain(it.static_initializer.map(Node::Function)));
            ("class", then(nodes, &it.epilogue))
        }
        E::NamedByKey(definition) => ("named-by-key", of(&[definition])),
        E::Unary(op, operand) => (op.as_str(), of(&[operand])),
        E::Binary(op, left, right) => (op.as_str(), of(&[left, right])),
        E::PrivateIn(name, object) => ("in", vec![Node::Reference(*name), Node::Expr(object)]),
        E::Conditional(test, yes, no) => ("?", of(&[test, yes, no])),
        E::Sequence(parts) => (",", parts.iter().map(Node::Expr).collect()),
        E::Assign(target, value) => ("=", vec![Node::Pattern(target), Node::Expr(value)]),
        E::Compound(op, place, value) => return (format!("{op}="), of(&[place, value])),
        E::Update { increment, prefix, place } => {
            (["post--", "post++", "--", "++"][usize::from(*prefix) * 2 + usize::from(*increment)], of(&[place]))
        }
        E::Member(object, key) => ("member", vec![Node::Expr(object), Node::Key(key)]),
        E::Super { this, home, key } => ("super", vec![Node::Reference(*this), Node::Reference(*home), Node::Key(key)]),
        E::Call(callee, arguments) => ("call", call(callee, arguments)),
        E::New(callee, arguments) => ("new", call(callee, arguments)),
        E::Eval(callee, arguments, _) => ("eval", call(callee, arguments)),
        E::SuperCall(it) => {
            let hidden = [it.callee, it.new_target, it.this].map(Node::Reference);
            ("super-call", hidden.into_iter().chain(it.arguments.iter().flatten().map(Node::Argument)).collect())
        }
        E::Chain(inner) => ("chain", of(&[inner])),
        E::Optional(inner) => ("?.", of(&[inner])),
        E::Yield(value) => ("yield", of(&[value])),
        E::YieldAll(value) => ("yield*", of(&[value])),
        E::Await(value) => ("await", of(&[value])),
        E::Import(specifier, options) => ("import", of(&[specifier, options])),
        E::Intrinsic(name, operands) => (&**name, operands.iter().map(Node::Expr).collect()),
    };
    (name.into(), children)
}
