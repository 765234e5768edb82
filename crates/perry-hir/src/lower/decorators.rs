//! Decorators, standard and legacy, as calls of the helpers in `runtime/decorators.ts`.

use swc_ecma_ast as ast;

use super::Lowerer;
use super::class::{FieldKey, Parts};
use super::function::Header;
use super::typescript::parameter_pattern;
use crate::*;

type Annotation = Option<Box<ast::TsTypeAnn>>;

/// A class element that has decorators.
pub(super) struct Decorated<'a> {
    pub decorators: &'a [ast::Decorator],
    pub kind: ElementKind<'a>,
    pub key: FieldKey,
    pub is_static: bool,
    /// For standard decorators: holds the list of them, and once they are applied, what they asked for.
    pub state: Option<BindingId>,
    /// The bindings that hold the functions of a private element, by the key that a property descriptor has them under.
    pub functions: Vec<(&'static str, BindingId)>,
}

#[derive(Clone, Copy)]
pub(super) enum ElementKind<'a> {
    Method(MethodKind, &'a ast::Function),
    Field(&'a Annotation),
    Accessor(&'a Annotation),
}

impl ElementKind<'_> {
    fn name(self) -> &'static str {
        match self {
            ElementKind::Method(MethodKind::Method, _) => "method",
            ElementKind::Method(MethodKind::Getter, _) => "getter",
            ElementKind::Method(MethodKind::Setter, _) => "setter",
            ElementKind::Field(_) => "field",
            ElementKind::Accessor(_) => "accessor",
        }
    }
}

impl Lowerer<'_> {
    /// Evaluates standard decorators into a new binding. Legacy ones are evaluated only when they are applied.
    pub(super) fn evaluate_decorators(&mut self, decorators: &[ast::Decorator]) -> Option<(BindingId, Expr)> {
        let span = decorators.first().filter(|_| self.options.decorators == Decorators::Standard)?.span;
        let list = decorators.iter().map(|decorator| self.expr(&decorator.expr)).collect();
        let state = self.hidden("%decorators");
        Some((state, Expr::assign(Pattern::Init(state), Expr::array(list, span.into()))))
    }

    /// Adds the members that apply standard decorators, once the class's methods are in place.
    pub(super) fn apply_standard(&mut self, parts: &mut Parts, own: Option<BindingId>, span: Span) {
        let Some(shared) = parts.decorations else { return };
        let class = self.read(parts.itself, span);
        let begin = Expr::assign(Pattern::Init(shared), Expr::intrinsic("$beginDecorating", [class], span));
        parts.members.push(Member::Evaluate(begin));
        let mut elements = std::mem::take(&mut parts.decorated);
        elements.sort_by_key(|element| (matches!(element.kind, ElementKind::Field(_)), !element.is_static));
        for element in &elements {
            let Some(state) = element.state else { continue };
            let functions =
                element.functions.iter().map(|&(key, it)| Property::Value(Key::Named(key.into()), self.read(it, span)));
            let functions = Expr::object(functions.collect(), span);
            let operands = [
                self.read(shared, span),
                self.read(state, span),
                Expr::string(element.kind.name(), span),
                self.key_expression(&element.key, span),
                Expr::new(ExprKind::Bool(element.is_static), span),
                self.private_access(&element.key, span),
                functions,
            ];
            let applied = Expr::intrinsic("$decorateElement", operands, span);
            parts.members.push(Member::Evaluate(Expr::assign(Pattern::Init(state), applied)));
            for &(key, binding) in &element.functions {
                let replacement = self.read(state, span).member("descriptor").member(key);
                parts.members.push(Member::Evaluate(Expr::assign(Pattern::Init(binding), replacement)));
            }
        }
        let decorators = own.map_or_else(|| Expr::array(Vec::new(), span), |own| self.read(own, span));
        let replacement = Expr::intrinsic("$decorateClass", [self.read(shared, span), decorators], span);
        parts.members.push(Member::Evaluate(Expr::assign(Pattern::Init(parts.value), replacement)));
        let class = self.read(parts.value, span);
        let ready = self.run_initializers(class, shared, "classExtras");
        parts.epilogue.push(Stmt::Expr(ready));
    }

    /// Calls the functions that `addInitializer` gathered in one of the lists of `state`.
    pub(super) fn run_initializers(&mut self, this: Expr, state: BindingId, list: &str) -> Expr {
        let span = this.span;
        Expr::intrinsic("$runInitializers", [this, self.read(state, span).member(list)], span)
    }

    fn key_expression(&mut self, key: &FieldKey, span: Span) -> Expr {
        match *key {
            FieldKey::Named(ref name) => Expr::string(name.clone(), span),
            FieldKey::Computed(binding) => self.read(binding, span),
            FieldKey::Private(binding) => Expr::string(self.module.bindings[binding].name.clone(), span),
        }
    }

    /// The `has`, `get` and `set` through which a decorator reaches a private element.
    fn private_access(&mut self, key: &FieldKey, span: Span) -> Expr {
        let FieldKey::Private(name) = *key else { return Expr::undefined(span) };
        let function = |operation: &str| {
            let id = self.in_function(Header::new(operation, FunctionKind::Method, span), |this| {
                let object = this.synthetic_parameter(span);
                let name = this.reference_to(name, span, Usage::Read);
                let member = |object| Expr::new(ExprKind::Member(Box::new(object), Key::Private(name)), span);
                let statement = match operation {
                    "has" => Stmt::Return(Some(Expr::new(ExprKind::PrivateIn(name, Box::new(object)), span))),
                    "get" => Stmt::Return(Some(member(object))),
                    _ => Stmt::Expr(member(object).set(this.synthetic_parameter(span))),
                };
                this.function_mut().body = vec![statement];
            });
            Property::Method(Key::Named(operation.into()), MethodKind::Method, id)
        };
        Expr::object(["has", "get", "set"].map(function).into(), span)
    }

    /// Adds a parameter to a function that has no source, and reads it.
    pub(super) fn synthetic_parameter(&mut self, span: Span) -> Expr {
        let binding = self.hidden("%parameter");
        self.function_mut().parameters.push(Element { target: Pattern::Init(binding), default: None });
        self.read(binding, span)
    }

    /// Adds the statements that apply legacy decorators to the finished class.
    pub(super) fn apply_legacy(&mut self, parts: &mut Parts, class: &ast::Class, binding: Option<BindingId>) {
        let span = Span::from(class.span);
        let mut elements = std::mem::take(&mut parts.decorated);
        elements.sort_by_key(|element| element.is_static);
        for element in &elements {
            let list = self.legacy_list(element, span);
            let target = self.read(if element.is_static { parts.itself } else { parts.prototype }, span);
            let is_field = Expr::new(ExprKind::Bool(matches!(element.kind, ElementKind::Field(_))), span);
            let operands = [Expr::array(list, span), target, self.key_expression(&element.key, span), is_field];
            parts.epilogue.push(Stmt::Expr(Expr::intrinsic("$decorateLegacyMember", operands, span)));
        }
        if !is_legacy_decorated(class) {
            return;
        }
        let mut list: Vec<_> = class.decorators.iter().map(|decorator| self.expr(&decorator.expr)).collect();
        if let Some(constructor) = parts.constructor {
            self.parameter_decorators(constructor.params.iter().map(decorators_of), &mut list, span);
            if self.options.decorators == Decorators::LegacyWithMetadata {
                let patterns = constructor.params.iter().map(|it| parameter_pattern(it, &mut Vec::new()));
                let types = patterns.map(|pattern| self.parameter_type(&pattern, span)).collect();
                list.push(metadata("design:paramtypes", Expr::array(types, span)));
            }
        }
        let operands = [Expr::array(list, span), self.read(parts.itself, span)];
        let replacement =
            Expr::assign(Pattern::Init(parts.value), Expr::intrinsic("$decorateLegacyClass", operands, span));
        parts.epilogue.push(Stmt::Expr(match binding {
            Some(binding) => Expr::assign(Pattern::Init(binding), replacement),
            None => replacement,
        }));
    }

    fn legacy_list(&mut self, element: &Decorated, span: Span) -> Vec<Expr> {
        let mut list: Vec<_> = element.decorators.iter().map(|decorator| self.expr(&decorator.expr)).collect();
        if let ElementKind::Method(_, function) = element.kind {
            self.parameter_decorators(function.params.iter().map(|it| &it.decorators[..]), &mut list, span);
        }
        if self.options.decorators != Decorators::LegacyWithMetadata {
            return list;
        }
        let (kind, function) = match element.kind {
            ElementKind::Field(annotation) | ElementKind::Accessor(annotation) => {
                list.push(metadata("design:type", self.annotated_type(annotation, span)));
                return list;
            }
            ElementKind::Method(kind, function) => (kind, function),
        };
        let own = match (kind, function.params.first()) {
            (MethodKind::Method, _) => self.global_type("Function", span),
            (MethodKind::Setter, Some(parameter)) => self.parameter_type(&parameter.pat, span),
            _ => self.annotated_type(&function.return_type, span),
        };
        let parameters = function.params.iter().map(|parameter| self.parameter_type(&parameter.pat, span)).collect();
        list.extend([metadata("design:type", own), metadata("design:paramtypes", Expr::array(parameters, span))]);
        if kind == MethodKind::Method {
            let result = match &function.return_type {
                Some(_) => self.annotated_type(&function.return_type, span),
                None if function.is_async => self.global_type("Promise", span),
                None => Expr::undefined(span),
            };
            list.push(metadata("design:returntype", result));
        }
        list
    }

    fn parameter_decorators<'d>(
        &mut self,
        parameters: impl Iterator<Item = &'d [ast::Decorator]>,
        list: &mut Vec<Expr>,
        span: Span,
    ) {
        for (index, decorators) in (0..).zip(parameters) {
            for decorator in decorators {
                let operands = [Expr::new(ExprKind::Number(f64::from(index)), span), self.expr(&decorator.expr)];
                list.push(Expr::intrinsic("$parameterDecorator", operands, span));
            }
        }
    }

    fn global_type(&mut self, name: &str, span: Span) -> Expr {
        self.variable(&name.into(), span, Usage::Type)
    }

    fn parameter_type(&mut self, pattern: &ast::Pat, span: Span) -> Expr {
        match pattern {
            ast::Pat::Assign(assign) => self.parameter_type(&assign.left, span),
            ast::Pat::Ident(ast::BindingIdent { type_ann, .. })
            | ast::Pat::Array(ast::ArrayPat { type_ann, .. })
            | ast::Pat::Object(ast::ObjectPat { type_ann, .. }) => self.annotated_type(type_ann, span),
            _ => match pattern.as_rest().and_then(|rest| rest.type_ann.as_ref()?.type_ann.as_ts_array_type()) {
                Some(array) => self.runtime_type(&array.elem_type, span),
                None => self.global_type("Object", span),
            },
        }
    }

    fn annotated_type(&mut self, annotation: &Annotation, span: Span) -> Expr {
        match annotation {
            Some(annotation) => self.runtime_type(&annotation.type_ann, span),
            None => self.global_type("Object", span),
        }
    }

    /// The constructor that stands for a type in metadata.
    fn runtime_type(&mut self, annotation: &ast::TsType, span: Span) -> Expr {
        match design_type(annotation) {
            DesignType::Global(name) => self.global_type(name, span),
            DesignType::Named(entity) => Expr::intrinsic("$designType", [self.entity(entity)], span),
            DesignType::Nothing => Expr::undefined(span),
        }
    }
}

fn metadata(key: &str, value: Expr) -> Expr {
    let span = value.span;
    Expr::intrinsic("$metadataDecorator", [Expr::string(key, span), value], span)
}

fn decorators_of(parameter: &ast::ParamOrTsParamProp) -> &[ast::Decorator] {
    match parameter {
        ast::ParamOrTsParamProp::Param(parameter) => &parameter.decorators,
        ast::ParamOrTsParamProp::TsParamProp(property) => &property.decorators,
    }
}

/// Whether the class itself, or a parameter of its constructor, has a decorator.
pub(super) fn is_legacy_decorated(class: &ast::Class) -> bool {
    let mut parameters = class.body.iter().filter_map(ast::ClassMember::as_constructor).flat_map(|it| &it.params);
    !class.decorators.is_empty() || parameters.any(|parameter| !decorators_of(parameter).is_empty())
}

#[derive(Clone, Copy, PartialEq)]
enum DesignType<'a> {
    Global(&'static str),
    Named(&'a ast::TsEntityName),
    Nothing,
}

fn design_type(annotation: &ast::TsType) -> DesignType<'_> {
    use ast::TsKeywordTypeKind::{TsNeverKeyword, TsNullKeyword, TsSymbolKeyword, TsUndefinedKeyword, TsVoidKeyword};
    DesignType::Global(match (super::typescript::type_hint(annotation), annotation) {
        (Hint::Number, _) => "Number",
        (Hint::String, _) => "String",
        (Hint::Boolean, _) | (_, ast::TsType::TsTypePredicate(_)) => "Boolean",
        (Hint::BigInt, _) => "BigInt",
        (_, ast::TsType::TsKeywordType(keyword)) => match keyword.kind {
            TsSymbolKeyword => "Symbol",
            TsVoidKeyword | TsUndefinedKeyword | TsNullKeyword | TsNeverKeyword => return DesignType::Nothing,
            _ => "Object",
        },
        (_, ast::TsType::TsArrayType(_) | ast::TsType::TsTupleType(_)) => "Array",
        (_, ast::TsType::TsFnOrConstructorType(_)) => "Function",
        (_, ast::TsType::TsTypeRef(reference)) => return DesignType::Named(&reference.type_name),
        (_, ast::TsType::TsParenthesizedType(inner)) => return design_type(&inner.type_ann),
        (_, ast::TsType::TsTypeOperator(it)) if it.op == ast::TsTypeOperatorOp::ReadOnly => {
            return design_type(&it.type_ann);
        }
        _ => "Object",
    })
}
