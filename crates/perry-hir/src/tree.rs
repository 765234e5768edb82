//! The tree. Types, parentheses and declarations are gone from it; control flow and patterns remain.

use cranelift_entity::{PrimaryMap, entity_impl};
use rustc_hash::FxHashMap;
pub use swc_atoms::{Atom as Name, Wtf8Atom as Text};
pub use swc_ecma_ast::{BinaryOp, UnaryOp};

use crate::{Binding, BindingId, BindingKind, RefId, Reference, Scope, ScopeId, ScopeKind, SourceKind, Span, Time};

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct FunctionId(u32);
entity_impl!(FunctionId, "f");

/// Names a statement that `break` or `continue` can target.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Label(pub u32);

/// One lowered source text.
#[derive(Debug, Default)]
pub struct Module {
    pub kind: SourceKind,
    pub typescript: bool,
    /// A default import from CommonJS looks inside an object that is marked `__esModule`.
    pub unwraps_defaults: bool,
    /// Field initialisers run after the constructor's parameters are bound, not before.
    pub assigns_fields: bool,
    /// It may get hold of `eval` or a function constructor; `docs/modules.md` has the rule.
    pub reaches_evaluator: bool,
    /// It calls `require` with a specifier that starts with text which is not known.
    pub requires_unknown: bool,
    /// The undeclared names that it uses, and the properties that it reads from `globalThis` or `global`.
    pub global_names: rustc_hash::FxHashSet<Name>,
    /// The constant members of each enum, by its binding.
    pub enums: FxHashMap<BindingId, FxHashMap<Name, Literal>>,
    /// For direct `eval` code, the stand-in for everything around the call.
    pub caller: Option<FunctionId>,
    /// [`Module::TOP`] is first, and the others come after their parents.
    pub functions: PrimaryMap<FunctionId, Function>,
    pub scopes: PrimaryMap<ScopeId, Scope>,
    pub bindings: PrimaryMap<BindingId, Binding>,
    pub references: PrimaryMap<RefId, Reference>,
    /// The binding behind each [`crate::Storage::Module`].
    pub variables: Vec<BindingId>,
    pub requests: Vec<Request>,
    pub imports: Vec<Import>,
    pub exports: Vec<Export>,
    /// The requests of `export * from`.
    pub star_exports: Vec<u32>,
    /// For each function in a sloppy block, the reference to the `var` that Annex B may give it.
    pub(crate) block_functions: Vec<RefId>,
    /// The `var` names that pass through each block on their way up, which it therefore cannot declare.
    pub(crate) passing_vars: FxHashMap<(ScopeId, Name), Span>,
}

impl Module {
    pub const TOP: FunctionId = FunctionId(0);

    pub fn top(&self) -> &Function {
        &self.functions[Module::TOP]
    }

    /// `scope` and the scopes around it, innermost first.
    pub fn ancestors(&self, scope: ScopeId) -> impl Iterator<Item = ScopeId> {
        std::iter::successors(Some(scope), |&scope| self.scopes[scope].parent)
    }

    /// The next scope to search for a name that `scope` does not declare.
    pub fn lookup_parent(&self, scope: ScopeId) -> Option<ScopeId> {
        if self.scopes[scope].kind == ScopeKind::Fields {
            return self.ancestors(scope).find(|&outer| self.scopes[outer].kind == ScopeKind::Class);
        }
        self.scopes[scope].parent
    }

    /// Whether `scope` is entered at most once in the life of the program.
    pub fn runs_once(&self, scope: ScopeId) -> bool {
        self.functions[self.scopes[scope].function].runs_once && !self.scopes[scope].in_loop
    }

    pub fn owner(&self, binding: BindingId) -> FunctionId {
        self.scopes[self.bindings[binding].scope].function
    }

    /// Adds a binding that no name leads to yet.
    pub(crate) fn add_binding(&mut self, scope: ScopeId, name: Name, kind: BindingKind, span: Span) -> BindingId {
        let ready = if matches!(kind, BindingKind::Let | BindingKind::Const) { crate::NEVER } else { 0 };
        let binding = self.bindings.push(Binding {
            name,
            kind,
            scope,
            span,
            hint: Hint::Other,
            storage: crate::Storage::Local,
            used: false,
            assigned: false,
            checked: false,
            exported: false,
            captured: false,
            first_store: None,
            ready: (ready, crate::NEVER),
        });
        self.scopes[scope].bindings.push(binding);
        binding
    }

    pub(crate) fn add_named(&mut self, scope: ScopeId, name: &Name, kind: BindingKind, span: Span) -> BindingId {
        let binding = self.add_binding(scope, name.clone(), kind, span);
        self.scopes[scope].names.insert(name.clone(), binding);
        binding
    }
}

#[derive(Clone, Debug)]
pub enum Literal {
    Number(f64),
    String(Text),
}

/// Another module that this one asks for.
#[derive(Debug)]
pub struct Request {
    /// The constant parts of the specifier. More than one means that computed text lies between them.
    pub parts: Vec<String>,
    pub kind: RequestKind,
    /// The `type` import attribute.
    pub content_type: Option<String>,
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RequestKind {
    /// An `import` or `export … from` declaration.
    Static,
    /// An `import` declaration in TypeScript whose names are all unused, so that they may be types.
    Unused,
    /// Likewise, but for names that decorator metadata wants if they are values.
    Optional,
    Dynamic,
    Require,
}

#[derive(Debug)]
pub struct Import {
    pub request: u32,
    /// `None` for the namespace object.
    pub name: Option<Text>,
    pub span: Span,
    /// Nothing needs the value, and in TypeScript the name may be a type.
    pub optional: bool,
}

#[derive(Debug)]
pub struct Export {
    pub name: Text,
    pub source: Exported,
    pub span: Span,
}

#[derive(Clone, Copy, Debug)]
pub enum Exported {
    Local(BindingId),
    /// An index into [`Module::imports`].
    Import(u32),
}

/// What an annotation claims. It is never a fact.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Hint {
    Number,
    String,
    Boolean,
    BigInt,
    #[default]
    Other,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub enum FunctionKind {
    TopLevel,
    Normal,
    Arrow,
    /// Methods, getters and setters.
    Method,
    BaseConstructor,
    DerivedConstructor,
    /// The static fields and blocks of a class, called once with the class as `this`.
    StaticInitializer,
}

#[derive(Debug)]
pub struct Function {
    /// The `name` property, unless a computed key supplies it.
    pub name: Text,
    /// Where it is written as a member: the likely type of its receiver, and its key. Stack traces show them.
    pub member: Option<(Text, Text)>,
    pub kind: FunctionKind,
    pub is_async: bool,
    pub is_generator: bool,
    pub strict: bool,
    /// The text that `toString` returns.
    pub span: Span,
    pub parent: Option<FunctionId>,
    pub scope: ScopeId,
    /// Equal to `scope` unless a parameter holds an expression.
    pub body_scope: ScopeId,
    pub parameters: Vec<Element>,
    pub rest: Option<Pattern>,
    pub body: Vec<Stmt>,
    pub returns: Hint,
    pub this: Option<BindingId>,
    pub new_target: Option<BindingId>,
    /// The function itself: its own name if it is a named expression, and the start of a `super()` call.
    pub callee: Option<BindingId>,
    pub arguments: Option<BindingId>,
    /// `arguments` aliases the parameters, which are all in the environment of `scope`.
    pub maps_arguments: bool,
    /// For a constructor, what defines the fields once `this` exists.
    pub fields: Vec<Stmt>,
    /// An arrow function that does the work of `fields`, if a `super()` call is inside an arrow function or an `eval`.
    pub fields_closure: Option<BindingId>,
    /// It is called at most once in the life of the program.
    pub runs_once: bool,
    /// It, or a function inside it, uses an environment from outside it.
    pub captures: bool,
    pub(crate) own_name: Option<Name>,
    pub(crate) home: Option<BindingId>,
    /// It is invoked where it is written, outside any loop.
    pub(crate) immediate: bool,
    /// The first moment of its parent at which it can be called.
    pub(crate) created: Time,
    /// The only way to get at it is to read this binding.
    pub(crate) holder: Option<BindingId>,
}

impl Function {
    /// The `length` property.
    pub fn length(&self) -> u32 {
        self.parameters.iter().take_while(|parameter| parameter.default.is_none()).count() as u32
    }

    pub fn has_simple_parameters(&self) -> bool {
        let is_simple = |element: &Element| element.default.is_none() && matches!(element.target, Pattern::Init(_));
        self.rest.is_none() && self.parameters.iter().all(is_simple)
    }
}

#[derive(Debug)]
pub enum Stmt {
    Expr(Expr),
    Block(ScopeId, Vec<Stmt>),
    If(Expr, Vec<Stmt>, Vec<Stmt>),
    Loop(Box<Loop>),
    ForEach(Box<ForEach>),
    Switch(Box<Switch>),
    Labelled(Label, Vec<Stmt>),
    Break(Label),
    Continue(Label),
    Return(Option<Expr>),
    Throw(Expr, Span),
    Try(Box<Try>),
    /// Enters a scope whose object is the given value.
    With(Expr, ScopeId, Vec<Stmt>),
    /// Runs the body, then disposes of the resources that it registered, last first.
    Disposing(Vec<Resource>, Vec<Stmt>),
    /// Registers a value as the resource, of the innermost [`Stmt::Disposing`], and initialises the binding with it.
    Use(Resource, Expr),
    /// Annex B: copies a function declared in a block to the `var` of the same name.
    CopyToVar {
        from: RefId,
        to: RefId,
    },
    Field(Box<Field>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Resource {
    pub binding: BindingId,
    pub is_await: bool,
}

/// `while`, `do` and `for (;;)`.
#[derive(Debug)]
pub struct Loop {
    pub label: Label,
    /// A scope, already entered, whose bindings each turn gets a copy of.
    pub copies: Option<ScopeId>,
    pub test: Option<Expr>,
    pub tests_first: bool,
    pub update: Option<Expr>,
    pub body: Vec<Stmt>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Iteration {
    Keys,
    Values,
    AsyncValues,
}

#[derive(Debug)]
pub struct ForEach {
    pub label: Label,
    pub iteration: Iteration,
    pub subject: Expr,
    /// Entered afresh on each turn, before `target` is bound.
    pub scope: ScopeId,
    pub target: Pattern,
    pub body: Vec<Stmt>,
}

#[derive(Debug)]
pub struct Switch {
    pub label: Label,
    pub subject: Expr,
    pub scope: ScopeId,
    pub cases: Vec<(Option<Expr>, Vec<Stmt>)>,
}

#[derive(Debug)]
pub struct Try {
    pub body: Vec<Stmt>,
    pub catch: Option<Catch>,
    pub finally: Option<Vec<Stmt>>,
}

#[derive(Debug)]
pub struct Catch {
    pub scope: ScopeId,
    pub parameter: Option<Pattern>,
    pub body: Vec<Stmt>,
}

/// Defines a field on `this`. A computed key was converted when the class was evaluated.
#[derive(Debug)]
pub struct Field {
    pub this: Expr,
    pub key: Key,
    pub value: Expr,
    pub hint: Hint,
}

#[derive(Debug)]
pub enum Pattern {
    /// Initialises a binding of the current function.
    Init(BindingId),
    /// Assigns to a variable or a property.
    Place(Box<Expr>),
    Array(Vec<Option<Element>>, Option<Box<Pattern>>, Span),
    Object(Vec<(Key, Element)>, Option<Box<Pattern>>, Span),
}

#[derive(Debug)]
pub struct Element {
    pub target: Pattern,
    pub default: Option<Expr>,
}

#[derive(Debug)]
pub enum Key {
    Named(Text),
    Computed(Box<Expr>),
    Private(RefId),
}

#[derive(Debug)]
pub struct Expr {
    pub kind: ExprKind,
    pub span: Span,
}

#[derive(Debug)]
pub enum ExprKind {
    Undefined,
    Null,
    Bool(bool),
    Number(f64),
    /// In decimal.
    BigInt(String),
    String(Text),
    RegExp {
        pattern: Name,
        flags: Name,
    },
    /// Converts each part to a string, and joins them.
    Template(Vec<Expr>),
    /// The first argument of a tag: the cooked and the raw text of each part.
    TemplateObject(Vec<(Option<Text>, Name)>),
    Variable(RefId),
    Array(Vec<Argument>),
    Object(Box<Object>),
    Function(FunctionId),
    Class(Box<Class>),
    /// An anonymous function or class that takes its name from the computed key beside it.
    NamedByKey(Box<Expr>),
    Unary(UnaryOp, Box<Expr>),
    /// Includes the operators that short-circuit.
    Binary(BinaryOp, Box<Expr>, Box<Expr>),
    PrivateIn(RefId, Box<Expr>),
    Conditional(Box<Expr>, Box<Expr>, Box<Expr>),
    Sequence(Vec<Expr>),
    Assign(Box<Pattern>, Box<Expr>),
    Compound(BinaryOp, Box<Expr>, Box<Expr>),
    Update {
        increment: bool,
        prefix: bool,
        place: Box<Expr>,
    },
    Member(Box<Expr>, Key),
    Super {
        this: RefId,
        home: RefId,
        key: Key,
    },
    Call(Box<Expr>, Vec<Argument>),
    New(Box<Expr>, Vec<Argument>),
    SuperCall(Box<SuperCall>),
    /// A call of the name `eval`, which is direct if that turns out to be the original function.
    Eval(Box<Expr>, Vec<Argument>, crate::EvalSite),
    /// The extent of an optional chain.
    Chain(Box<Expr>),
    /// The operand of `?.`: if it is nullish, the innermost [`ExprKind::Chain`] is `undefined`.
    Optional(Box<Expr>),
    Yield(Box<Expr>),
    YieldAll(Box<Expr>),
    Await(Box<Expr>),
    /// `import(specifier, options)`.
    Import(Box<Expr>, Box<Expr>),
    ImportMeta,
    /// An operation that has no syntax, by its name in `runtime/intrinsics.d.ts`.
    Intrinsic(Name, Vec<Expr>),
}

#[derive(Debug)]
pub enum Argument {
    Value(Expr),
    Spread(Expr),
    /// Only in an array literal.
    Hole,
}

#[derive(Debug)]
pub struct SuperCall {
    pub constructor: FunctionId,
    pub callee: RefId,
    pub new_target: RefId,
    pub this: RefId,
    /// `None` in a default constructor, which hands on its own arguments without iterating.
    pub arguments: Option<Vec<Argument>>,
}

#[derive(Debug)]
pub struct Object {
    /// If it has methods: a scope around it, and the binding there for `super` to start from.
    pub home: Option<(ScopeId, BindingId)>,
    pub properties: Vec<Property>,
}

#[derive(Debug)]
pub enum Property {
    Value(Key, Expr),
    Method(Key, MethodKind, FunctionId),
    Spread(Expr),
    /// `__proto__: value`.
    Prototype(Expr),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MethodKind {
    Method,
    Getter,
    Setter,
}

#[derive(Debug)]
pub struct Class {
    pub scope: ScopeId,
    /// The class's own name, as its body sees it.
    pub binding: Option<BindingId>,
    /// The home objects of its instance members and its static members.
    pub prototype: BindingId,
    pub itself: BindingId,
    /// The bindings to fill with fresh private names.
    pub private_names: Vec<BindingId>,
    pub heritage: Option<Expr>,
    pub constructor: FunctionId,
    pub members: Vec<Member>,
    pub static_initializer: Option<FunctionId>,
    /// What decorators leave to do after that.
    pub epilogue: Vec<Stmt>,
    /// Holds the result: `itself`, unless decorators may replace it.
    pub value: BindingId,
}

/// What a class does for one of its elements while it is being defined.
#[derive(Debug)]
pub enum Member {
    Method {
        key: Key,
        kind: MethodKind,
        function: FunctionId,
        is_static: bool,
    },
    /// Stores a private method or accessor.
    Private(BindingId, FunctionId),
    /// Converts and stores the computed key of a field.
    FieldKey(BindingId, Expr),
    /// A step in evaluating or applying decorators.
    Evaluate(Expr),
}
