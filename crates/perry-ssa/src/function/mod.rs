//! Builds the body of one function.

mod binding;
mod call;
mod class;
mod control;
mod data;
mod eval;
mod expr;
mod literal;
mod pattern;
mod place;
mod stmt;
mod suspend;

use std::ops::{Deref, DerefMut};

use perry_abi::RuntimeCall;
use perry_abi::calls::ErrorKind;
use perry_hir as hir;
use perry_mir::*;
use rustc_hash::FxHashMap;

use crate::code::Code;
use crate::coroutine;
use crate::shared::Shared;
use crate::variables::{Variable, compact};

const CALLEE: usize = 0;
const THIS: usize = 1;
const NEW_TARGET: usize = 2;

pub fn build(shared: &mut Shared, unit: usize, id: hir::FunctionId) -> Function {
    let info = describe(shared, unit, &shared.module(unit).functions[id]);
    let mut builder = Builder::new(shared, unit, id, info.parameters.len() + usize::from(info.collects_from.is_some()));
    builder.whole_body();
    let Builder { code, points, .. } = builder;
    let body = code.into_body();
    let body =
        if points.is_empty() { compact(&body) } else { coroutine::split(&mut shared.program, &info, body, &points) };
    Function { info, body }
}

/// Builds the function that initialises the hoisted declarations of a module in a cycle.
pub fn build_hoisting(shared: &mut Shared, unit: usize) -> FunctionId {
    let mut builder = Builder::new(shared, unit, hir::Module::TOP, 0);
    builder.hoists = binding::Hoists::Shared;
    builder.enter(builder.function.scope);
    let undefined = builder.undefined();
    builder.leave(Terminator::Return(undefined));
    let body = compact(&builder.code.into_body());
    let info = FunctionInfo { runs_once: true, ..shared.synthetic(unit, 0) };
    shared.program.functions.push(Function { info, body })
}

fn describe(shared: &mut Shared, unit: usize, function: &hir::Function) -> FunctionInfo {
    let module = shared.module(unit);
    let kind = match (function.kind, function.is_async, function.is_generator) {
        (_, true, true) => FunctionKind::AsyncGenerator,
        (_, true, false) => FunctionKind::Async,
        (_, false, true) => FunctionKind::Generator,
        (hir::FunctionKind::Normal, ..) => FunctionKind::Constructor,
        (hir::FunctionKind::BaseConstructor, ..) => FunctionKind::BaseClass,
        (hir::FunctionKind::DerivedConstructor, ..) => FunctionKind::DerivedClass,
        _ => FunctionKind::Method,
    };
    let claim = |parameter: &hir::Element| match parameter {
        hir::Element { target: hir::Pattern::Init(binding), default: None } => hinted(module.bindings[*binding].hint),
        _ => None,
    };
    let forwards = matches!(&function.body[..], [hir::Stmt::Expr(hir::Expr { kind: hir::ExprKind::SuperCall(call), .. })]
        if call.arguments.is_none());
    let rest = function.rest.as_ref().map(|_| function.parameters.len() as u32);
    let is_hidden = matches!(function.kind, hir::FunctionKind::TopLevel | hir::FunctionKind::StaticInitializer);
    FunctionInfo {
        name: shared.string(&function.name),
        label: shared.program.strings.intern(&label(module, function)),
        suspensions: Vec::new(),
        kind,
        strict: function.strict,
        length: function.length().try_into().unwrap_or(u16::MAX),
        parameters: function.parameters.iter().map(|parameter| claim(parameter).unwrap_or(Type::ANY)).collect(),
        collects_from: if function.arguments.is_some() || forwards { Some(0) } else { rest },
        runs_once: function.runs_once || function.parent.is_none_or(|parent| module.caller == Some(parent)),
        file: FileId::from_u32(unit as u32),
        source: if is_hidden { 0..0 } else { function.span.start..function.span.end },
    }
}

fn label(module: &hir::Module, function: &hir::Function) -> String {
    use perry_abi::program::label::{CONSTRUCTOR, SEPARATOR};
    let name = function.name.to_string_lossy();
    match (function.kind, &function.member) {
        (hir::FunctionKind::BaseConstructor | hir::FunctionKind::DerivedConstructor, _) => {
            format!("{name}{SEPARATOR}{CONSTRUCTOR}")
        }
        (hir::FunctionKind::TopLevel, _) if module.kind == hir::SourceKind::CommonJs => format!("{SEPARATOR}Object"),
        (hir::FunctionKind::TopLevel, _) if module.kind == hir::SourceKind::Eval => "eval".into(),
        (_, Some((receiver, key))) if *key == function.name => {
            format!("{name}{SEPARATOR}{}", receiver.to_string_lossy())
        }
        (_, Some((receiver, key))) => {
            format!("{name}{SEPARATOR}{}{SEPARATOR}{}", receiver.to_string_lossy(), key.to_string_lossy())
        }
        _ => name.into_owned(),
    }
}

fn hinted(hint: hir::Hint) -> Option<Type> {
    match hint {
        hir::Hint::Number => Some(Type::NUMBER),
        hir::Hint::String => Some(Type::STRING),
        hir::Hint::Boolean => Some(Type::BOOLEAN),
        hir::Hint::BigInt => Some(Type::BIGINT),
        hir::Hint::Other => None,
    }
}

/// Where a local binding or an environment is kept.
#[derive(Clone, Copy)]
enum Local {
    /// It is written once, before any read.
    Fixed(Value),
    Changing(Variable),
}

struct Builder<'s, 'a> {
    code: Code<'s, 'a>,
    unit: usize,
    module: &'a hir::Module,
    id: hir::FunctionId,
    function: &'a hir::Function,
    /// Differs from the function's own mode in the heritage and computed keys of a class.
    strict: bool,
    hoists: binding::Hoists,
    locals: FxHashMap<hir::BindingId, Local>,
    environments: FxHashMap<hir::ScopeId, Local>,
    /// The environment that the closure was made with.
    captured: Value,
    controls: Vec<control::Control>,
    /// Where each enclosing optional chain goes when it is cut short.
    chains: Vec<Block>,
    /// The value and the dispose method of each `using`; the method is `EMPTY` until the declaration has run.
    resources: FxHashMap<hir::BindingId, (Variable, Variable)>,
    /// The variable of each tagged template. Field initialisers may be written more than once.
    templates: FxHashMap<hir::Span, VariableId>,
    points: Vec<coroutine::Point>,
}

impl<'s, 'a> Deref for Builder<'s, 'a> {
    type Target = Code<'s, 'a>;

    fn deref(&self) -> &Code<'s, 'a> {
        &self.code
    }
}

impl DerefMut for Builder<'_, '_> {
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.code
    }
}

impl<'s, 'a> Builder<'s, 'a> {
    fn new(shared: &'s mut Shared<'a>, unit: usize, id: hir::FunctionId, parameter_count: usize) -> Self {
        let module = shared.module(unit);
        let function = &module.functions[id];
        let is_early = id == hir::Module::TOP && shared.units[unit].cyclic;
        let mut code = Code::new(shared, parameter_count);
        code.position = function.span.start;
        let callee = code.parameter(CALLEE);
        let captured = if function.captures { code.emit(Op::ClosureEnvironment, &[callee]) } else { code.undefined() };
        Self {
            code,
            unit,
            module,
            id,
            function,
            strict: function.strict,
            hoists: if is_early { binding::Hoists::Private } else { binding::Hoists::All },
            locals: FxHashMap::default(),
            environments: FxHashMap::default(),
            captured,
            controls: Vec::new(),
            chains: Vec::new(),
            resources: FxHashMap::default(),
            templates: FxHashMap::default(),
            points: Vec::new(),
        }
    }

    fn whole_body(&mut self) {
        let function = self.function;
        // An error in a parameter rejects an async function's promise, but is thrown by the call of a generator.
        if function.is_async && !function.is_generator {
            self.start_coroutine();
        }
        self.prologue();
        if function.is_generator {
            self.start_coroutine();
        }
        self.statements(&function.body);
        let is_module = self.id == hir::Module::TOP && self.module.kind == hir::SourceKind::Module;
        let result = if is_module { self.boolean(true) } else { self.undefined() };
        self.position = function.span.end.saturating_sub(1);
        self.finish(result);
    }

    fn prologue(&mut self) {
        let function = self.function;
        if matches!(function.kind, hir::FunctionKind::BaseConstructor | hir::FunctionKind::DerivedConstructor) {
            let new_target = self.parameter(NEW_TARGET);
            let is_call = self.is(Type::UNDEFINED, new_target);
            let name = function.name.to_string_lossy();
            let message = match &*name {
                "" => "Class constructors cannot be invoked without 'new'".to_string(),
                name => format!("Class constructor {name} cannot be invoked without 'new'"),
            };
            self.reject(is_call, true, |code| code.throw_error(ErrorKind::Type, &message));
        }
        self.open(function.scope);
        let rest = self.implicit_bindings();
        let has_own_body = function.body_scope != function.scope;
        if has_own_body {
            self.instantiate_functions(function.scope);
        }
        let fields = if function.kind == hir::FunctionKind::BaseConstructor { &function.fields[..] } else { &[] };
        let (early, late) = fields.split_at(if self.module.assigns_fields { 0 } else { fields.len() });
        self.statements(early);
        for (index, parameter) in function.parameters.iter().enumerate() {
            let value = self.parameter(Body::HIDDEN_PARAMETERS + index);
            match parameter {
                hir::Element { target: hir::Pattern::Init(binding), default: None } => self.store(*binding, value),
                _ => self.bind_element(parameter, |_| value),
            }
        }
        if let (Some(pattern), Some(rest)) = (&function.rest, rest) {
            self.bind(pattern, |_| rest);
        }
        self.statements(late);
        if has_own_body {
            self.open(function.body_scope);
        }
        self.instantiate_functions(function.body_scope);
    }

    /// Initialises `this`, `new.target`, the callee and `arguments`, and gives the value of any rest parameter.
    fn implicit_bindings(&mut self) -> Option<Value> {
        let function = self.function;
        if let Some(binding) = function.this.filter(|_| function.kind != hir::FunctionKind::DerivedConstructor) {
            let given = self.parameter(THIS);
            let this = match (function.kind, self.module.kind) {
                (hir::FunctionKind::TopLevel, hir::SourceKind::Module) => self.undefined(),
                (hir::FunctionKind::TopLevel, hir::SourceKind::Script | hir::SourceKind::Eval) => {
                    self.constant(Constant::Builtin(perry_abi::Builtin::Global))
                }
                _ if function.strict => given,
                _ => self.runtime(RuntimeCall::ToReceiver, &[given]),
            };
            self.store(binding, this);
        }
        for (binding, parameter) in [(function.new_target, NEW_TARGET), (function.callee, CALLEE)] {
            let value = self.parameter(parameter);
            binding.into_iter().for_each(|binding| self.store(binding, value));
        }
        let Some(binding) = function.arguments else { return function.rest.as_ref().map(|_| self.collected()) };
        let (values, callee) = (self.collected(), self.parameter(CALLEE));
        let start = self.int(function.parameters.len() as i64);
        let rest = function.rest.as_ref().map(|_| self.runtime(RuntimeCall::SliceArguments, &[values, start]));
        let arguments = if function.maps_arguments {
            let operands = [values, callee, self.environment(function.scope), self.parameter_slots()];
            self.runtime(RuntimeCall::NewMappedArguments, &operands)
        } else {
            let callee = if function.strict || !function.has_simple_parameters() { self.empty() } else { callee };
            self.runtime(RuntimeCall::NewArguments, &[values, callee])
        };
        self.store(binding, arguments);
        rest
    }

    /// The parameter that holds the array of arguments.
    fn collected(&self) -> Value {
        self.parameter(Body::HIDDEN_PARAMETERS + self.function.parameters.len())
    }

    /// Of parameters with the same name, only the last is mapped.
    fn parameter_slots(&mut self) -> Value {
        let (function, mut seen) = (self.function, rustc_hash::FxHashSet::default());
        let slot = |parameter: &hir::Element| match parameter.target {
            hir::Pattern::Init(binding) if seen.insert(binding) => {
                let slot = self.slot(binding).1;
                self.int(slot)
            }
            _ => self.undefined(),
        };
        let mut slots: Vec<_> = function.parameters.iter().rev().map(slot).collect();
        slots.reverse();
        self.runtime(RuntimeCall::NewArray, &slots)
    }

    /// Returns `value`, once every `finally` has run.
    fn finish(&mut self, mut value: Value) {
        if let (hir::FunctionKind::DerivedConstructor, Some(this)) = (self.function.kind, self.function.this) {
            if self.body.as_constant(value) != Some(Constant::Undefined) {
                let is_undefined = self.is(Type::UNDEFINED, value);
                self.reject(is_undefined, false, |code| {
                    code.require_object(value, "Derived constructors may only return object or undefined");
                    code.leave(Terminator::Return(value));
                });
            }
            value = self.load(this);
            self.check_this(value);
        }
        self.leave(Terminator::Return(value));
    }

    fn check_this(&mut self, this: Value) {
        const MESSAGE: &str = "Must call super constructor in derived class before accessing 'this' or returning from derived constructor";
        let missing = self.is(Type::EMPTY, this);
        self.reject(missing, true, |code| code.throw_error(ErrorKind::Reference, MESSAGE));
    }

    fn hint(&mut self, hint: hir::Hint, value: Value) -> Value {
        match hinted(hint) {
            Some(ty) if self.body.as_constant(value).is_none() => self.emit(Op::Hint(ty), &[value]),
            _ => value,
        }
    }

    fn strict_flag(&mut self) -> Value {
        self.code.int(self.strict)
    }

    /// The value of whichever arm `condition` chooses.
    fn choose(
        &mut self,
        condition: Value,
        then: impl FnOnce(&mut Self) -> Value,
        otherwise: impl FnOnce(&mut Self) -> Value,
    ) -> Value {
        let (first, second) = (self.new_block(), self.new_block());
        self.branch(condition, first, second);
        self.merge(second, then, otherwise)
    }

    /// Runs `then` here and `otherwise` in the block `second`, and joins their results.
    fn merge(
        &mut self,
        second: Block,
        then: impl FnOnce(&mut Self) -> Value,
        otherwise: impl FnOnce(&mut Self) -> Value,
    ) -> Value {
        let (result, done) = (self.declare(), self.new_block());
        let value = then(self);
        self.write(result, value);
        self.jump(done, second);
        let value = otherwise(self);
        self.write(result, value);
        self.fall_into(done);
        self.read(result)
    }
}
