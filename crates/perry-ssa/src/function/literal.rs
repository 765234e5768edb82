//! Array, object and template literals.

use perry_abi::RuntimeCall as Call;
use perry_abi::calls::method_flags;
use perry_abi::cell::object::MAX_CAPACITY;
use perry_hir::{self as hir, Argument, Expr, ExprKind, MethodKind, Property};
use perry_mir::{Op, Value};

use super::Builder;
use super::place::{Key, array_index};

/// The most operands to give one variadic call. All of them are live at once.
const MAX_OPERANDS: usize = 128;

impl Builder<'_, '_> {
    pub(super) fn array(&mut self, elements: &[Argument]) -> Value {
        let value = |this: &mut Self, element: &Argument| match element {
            Argument::Value(value) | Argument::Spread(value) => this.expr(value),
            Argument::Hole => this.empty(),
        };
        let leading = elements.iter().take(MAX_OPERANDS).take_while(|it| !matches!(it, Argument::Spread(_)));
        let leading: Vec<_> = leading.map(|element| value(self, element)).collect();
        let array = self.runtime(Call::NewArray, &leading);
        for element in &elements[leading.len()..] {
            let call = if let Argument::Spread(_) = element { Call::AppendSpread } else { Call::AppendElement };
            let value = value(self, element);
            self.runtime(call, &[array, value]);
        }
        array
    }

    pub(super) fn object(&mut self, literal: &hir::Object) -> Value {
        if let Some((scope, _)) = literal.home {
            self.enter(scope);
        }
        let (object, done) = match literal.properties.first() {
            Some(Property::Spread(source)) => {
                let source = self.expr(source);
                (self.runtime(Call::CloneObject, &[source]), 1)
            }
            _ => self.leading_properties(&literal.properties),
        };
        if let Some((_, home)) = literal.home {
            self.store(home, object);
        }
        literal.properties[done..].iter().for_each(|property| self.property(object, property));
        object
    }

    /// Makes an object from the first properties, as long as they are plain, and says how many those were.
    fn leading_properties(&mut self, properties: &[Property]) -> (Value, usize) {
        let (mut keys, mut values) = (Vec::new(), Vec::new());
        for property in properties.iter().take(MAX_CAPACITY as usize) {
            let (Property::Value(hir::Key::Named(name), _)
            | Property::Method(hir::Key::Named(name), MethodKind::Method, _)) = property
            else {
                break;
            };
            let key = self.shared.string(name);
            if array_index(name).is_some() || keys.contains(&key) {
                break;
            }
            keys.push(key);
            values.push(match property {
                Property::Method(.., function) => self.closure(*function),
                Property::Value(_, value) | Property::Spread(value) | Property::Prototype(value) => self.expr(value),
            });
        }
        (self.emit(Op::NewObject(keys.into()), &values), values.len())
    }

    fn property(&mut self, object: Value, property: &Property) {
        match property {
            Property::Value(key, value) => {
                let key = self.converted_key(key);
                let value = self.keyed_value(key, value);
                self.define_property(object, key, value);
            }
            Property::Method(key @ hir::Key::Named(_), MethodKind::Method, function) => {
                let (key, function) = (self.key(key), self.closure(*function));
                self.define_property(object, key, function);
            }
            Property::Method(key, kind, function) => {
                self.method(object, key, *kind, *function, method_flags::ENUMERABLE)
            }
            Property::Spread(value) | Property::Prototype(value) => {
                let value = self.expr(value);
                let call = if let Property::Spread(_) = property { Call::CopyProperties } else { Call::InitPrototype };
                self.runtime(call, &[object, value]);
            }
        }
    }

    pub(super) fn converted_key(&mut self, key: &hir::Key) -> Key {
        match self.key(key) {
            Key::Keyed(value) => Key::Keyed(self.property_key(value)),
            other => other,
        }
    }

    /// Evaluates the value of a property, which may take its name from the key.
    pub(super) fn keyed_value(&mut self, key: Key, value: &Expr) -> Value {
        let ExprKind::NamedByKey(definition) = &value.kind else { return self.expr(value) };
        if let ExprKind::Class(class) = &definition.kind {
            return self.class(class, Some(key.value()));
        }
        let function = self.expr(definition);
        self.runtime(Call::SetFunctionName, &[function, key.value()]);
        function
    }

    pub(super) fn method(
        &mut self,
        target: Value,
        key: &hir::Key,
        kind: MethodKind,
        function: hir::FunctionId,
        flags: i64,
    ) {
        let accessor = match kind {
            MethodKind::Method => 0,
            MethodKind::Getter => method_flags::GETTER,
            MethodKind::Setter => method_flags::SETTER,
        };
        let naming = if let hir::Key::Computed(_) = key { method_flags::SET_NAME } else { 0 };
        let key = self.converted_key(key).value();
        let operands = [target, key, self.closure(function), self.int(flags | accessor | naming)];
        self.runtime(Call::DefineMethod, &operands);
    }

    pub(super) fn template(&mut self, parts: &[Expr]) -> Value {
        let mut strings = Vec::new();
        for part in parts {
            if strings.len() == MAX_OPERANDS {
                strings = vec![self.runtime(Call::Concatenate, &strings)];
            }
            let value = self.expr(part);
            strings.push(if let ExprKind::String(_) = part.kind {
                value
            } else {
                self.runtime(Call::ToString, &[value])
            });
        }
        if let [only] = strings[..] { only } else { self.runtime(Call::Concatenate, &strings) }
    }

    pub(super) fn template_object(&mut self, parts: &[(Option<hir::Text>, hir::Name)], span: hir::Span) -> Value {
        let variable = *self.templates.entry(span).or_insert_with(|| self.code.shared.new_variable("%template"));
        self.memoized(variable, |code| {
            let undefined = code.undefined();
            let cooked: Vec<_> =
                parts.iter().map(|(it, _)| it.as_ref().map_or(undefined, |it| code.text(it))).collect();
            let raw: Vec<_> = parts.iter().map(|(_, raw)| code.string(raw)).collect();
            let arrays = [cooked, raw].map(|strings| code.runtime(Call::NewArray, &strings));
            code.runtime(Call::NewTemplateObject, &arrays)
        })
    }
}
