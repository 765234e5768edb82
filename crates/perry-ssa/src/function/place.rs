//! References, in the specification's sense: things that are found once, and then read, written or deleted.

use perry_abi::RuntimeCall as Call;
use perry_abi::calls::ErrorKind;
use perry_hir::{self as hir, BindingId, BindingKind, Brand, ExprKind, PrivateKind, RefId, Storage, Target};
use perry_mir::{Constant, Op, Type, Value};

use super::Builder;
use crate::Link;

#[derive(Clone, Copy)]
pub enum Place {
    /// If a `with` or an `eval` may supply the name, the object that does, or `EMPTY`; and the `this` for a call.
    Variable(RefId, Option<(Value, Value)>),
    /// With the position of the key.
    Property(Value, Key, u32),
    Super {
        home: Value,
        key: Value,
        this: Value,
    },
    /// Not a reference at all.
    Value(Value),
}

#[derive(Clone, Copy)]
pub enum Key {
    /// A constant that is not an array index.
    Named(Value),
    Keyed(Value),
    /// A private method or accessor.
    Private(BindingId),
}

pub fn array_index(name: &hir::Text) -> Option<u32> {
    let name = name.as_str().filter(|name| name.starts_with(|first: char| first.is_ascii_digit()))?;
    name.parse().ok().filter(|&index: &u32| index != u32::MAX && index.to_string() == name)
}

impl Builder<'_, '_> {
    pub(super) fn place(&mut self, expr: &hir::Expr) -> Place {
        match &expr.kind {
            ExprKind::Variable(reference) => self.variable_place(*reference),
            ExprKind::Member(object, key) => {
                let length = match key {
                    hir::Key::Named(name) => name.len(),
                    hir::Key::Private(name) => self.module.references[*name].name.len(),
                    hir::Key::Computed(key) => key.span.range().len() + 2,
                };
                let position = expr.span.end.saturating_sub(length as u32).max(expr.span.start);
                Place::Property(self.expr(object), self.key(key), position)
            }
            ExprKind::Super { this, home, key } => {
                let (this, home) = (self.reference(*this), self.reference(*home));
                Place::Super { home, key: self.key_value(key), this }
            }
            _ => Place::Value(self.expr(expr)),
        }
    }

    /// A place that is read and then written, whose key is therefore converted only once.
    pub(super) fn stable_target(&mut self, expr: &hir::Expr) -> Place {
        match self.place(expr) {
            Place::Property(object, Key::Keyed(key), at) => {
                // A missing object is reported before the conversion of the key can run user code.
                let (is_object, next) = (self.is(Type::OBJECT, key), self.new_block());
                self.reject(is_object, true, |code| {
                    let (nullish, message) =
                        (code.is(Type::NULLISH, object), code.string("Cannot read properties of %"));
                    code.divert(nullish, false, next);
                    code.fail(Call::ThrowAbout, &[message, object]);
                });
                self.fall_into(next);
                Place::Property(object, Key::Keyed(self.property_key(key)), at)
            }
            Place::Super { home, key, this } => Place::Super { home, key: self.property_key(key), this },
            place => place,
        }
    }

    pub(super) fn property_key(&mut self, key: Value) -> Value {
        match self.body.as_constant(key) {
            Some(Constant::Int(_) | Constant::String(_) | Constant::Private(_)) => key,
            _ => self.runtime(Call::ToPropertyKey, &[key]),
        }
    }

    pub(super) fn key(&mut self, key: &hir::Key) -> Key {
        match key {
            hir::Key::Named(name) => match array_index(name) {
                Some(index) => Key::Keyed(self.int(index)),
                None => Key::Named(self.text(name)),
            },
            hir::Key::Computed(key) => Key::Keyed(self.expr(key)),
            hir::Key::Private(name) => self.private_key(self.bound(*name)),
        }
    }

    /// The value of a key that is not a private method's.
    pub(super) fn key_value(&mut self, key: &hir::Key) -> Value {
        self.key(key).value()
    }

    /// The binding of a reference that always has one.
    pub(super) fn bound(&self, reference: RefId) -> BindingId {
        let Target::Binding(binding) = self.module.references[reference].target else { unreachable!("it was bound") };
        binding
    }

    pub(super) fn private_key(&mut self, id: BindingId) -> Key {
        let binding = &self.module.bindings[id];
        if binding.kind != BindingKind::Private(PrivateKind::Field) {
            return Key::Private(id);
        }
        if !self.module.runs_once(binding.scope) {
            return Key::Keyed(self.load(id));
        }
        let name = self.code.shared.private_name(self.unit, id);
        Key::Named(self.constant(Constant::Private(name)))
    }

    pub(super) fn variable_place(&mut self, id: RefId) -> Place {
        let module = self.module;
        let reference = &module.references[id];
        if reference.through.is_empty() {
            return Place::Variable(id, None);
        }
        let (name, empty, undefined) = (self.string(&reference.name), self.empty(), self.undefined());
        let (holder, this, done) = (self.declare(), self.declare(), self.new_block());
        for scope in reference.through.iter().map(|&scope| &module.scopes[scope]) {
            let object = self.load(scope.object.expect("only scopes with objects are searched"));
            let is_with = scope.kind == hir::ScopeKind::With;
            let found = self.runtime(if is_with { Call::WithHas } else { Call::HasKeyed }, &[object, name]);
            self.write(holder, object);
            self.write(this, if is_with { object } else { undefined });
            self.divert(found, true, done);
        }
        self.write(holder, empty);
        self.write(this, undefined);
        self.fall_into(done);
        Place::Variable(id, Some((self.read(holder), self.read(this))))
    }

    /// Runs `dynamic` with the object and the name if an object supplies the variable, and `bound` otherwise.
    fn with_holder(
        &mut self,
        id: RefId,
        holder: Option<(Value, Value)>,
        bound: impl FnOnce(&mut Self) -> Value,
        dynamic: impl FnOnce(&mut Self, [Value; 3]) -> Value,
    ) -> Value {
        self.position = self.module.references[id].span.start;
        let Some((object, _)) = holder else { return bound(self) };
        let operands = [object, self.code.string(&self.module.references[id].name), self.strict_flag()];
        let missing = self.is(Type::EMPTY, object);
        self.choose(missing, bound, |this| dynamic(this, operands))
    }

    pub(super) fn get_place(&mut self, place: Place) -> Value {
        self.read_place(place, Call::GetGlobal)
    }

    /// `global` is the call that reads an undeclared name.
    pub(super) fn read_place(&mut self, place: Place, global: Call) -> Value {
        match place {
            Place::Variable(id, holder) => self.with_holder(
                id,
                holder,
                |it| it.read_variable(id, global),
                |it, all| it.runtime(Call::WithGet, &all),
            ),
            Place::Property(object, key, position) => {
                self.position = position;
                self.get_property(object, key)
            }
            Place::Super { home, key, this } => self.runtime(Call::GetSuper, &[home, key, this]),
            Place::Value(value) => value,
        }
    }

    /// Reads a reference that no `with` can intercept.
    pub(super) fn reference(&mut self, id: RefId) -> Value {
        self.read_variable(id, Call::GetGlobal)
    }

    /// The binding that a reference reaches, unless that is a property of the global object.
    fn declared(&self, id: RefId) -> Option<BindingId> {
        match self.module.references[id].target {
            Target::Binding(binding) if self.module.bindings[binding].storage != Storage::Property => Some(binding),
            _ => None,
        }
    }

    fn read_variable(&mut self, id: RefId, global: Call) -> Value {
        let reference = &self.module.references[id];
        let Some(binding) = self.declared(id) else {
            return match &*reference.name {
                "undefined" => self.undefined(),
                "NaN" => self.constant(Constant::number(f64::NAN)),
                "Infinity" => self.constant(Constant::number(f64::INFINITY)),
                name => {
                    let name = self.string(name);
                    self.runtime(global, &[name])
                }
            };
        };
        match self.module.bindings[binding].kind {
            BindingKind::Import(import) => {
                let unit = &self.shared.units[self.unit];
                match &unit.imports[import as usize] {
                    Some(link) => self.load_link(link, &reference.name, unit.cyclic),
                    None => self.undefined(),
                }
            }
            BindingKind::Member(object) => {
                let object = self.load(object);
                self.get(object, &reference.name)
            }
            kind => {
                let value = self.load(binding);
                match kind {
                    _ if !reference.checked => {}
                    BindingKind::This => self.check_this(value),
                    _ => return self.check_initialized(value, &reference.name),
                }
                value
            }
        }
    }

    /// The value of `Enum.Member`, if that is what `expr` is.
    pub(super) fn enum_member(&mut self, expr: &hir::Expr) -> Option<Value> {
        let ExprKind::Member(object, hir::Key::Named(name)) = &expr.kind else { return None };
        let ExprKind::Variable(reference) = object.kind else { return None };
        let binding = self.declared(reference).filter(|_| self.module.references[reference].through.is_empty())?;
        let (module, binding) = match self.module.bindings[binding].kind {
            BindingKind::Import(import) => match self.shared.units[self.unit].imports[import as usize] {
                Some(Link::Binding(unit, binding)) => (self.shared.module(unit), binding),
                _ => return None,
            },
            _ => (self.module, binding),
        };
        Some(match module.enums.get(&binding)?.get(name.as_atom()?)? {
            hir::Literal::Number(number) => self.constant(Constant::number(*number)),
            hir::Literal::String(text) => self.text(text),
        })
    }

    /// Reads `namespace.name` straight from the exporting module, if that is what `expr` is.
    pub(super) fn namespace_member(&mut self, expr: &hir::Expr) -> Option<Value> {
        let ExprKind::Member(object, hir::Key::Named(name)) = &expr.kind else { return None };
        let ExprKind::Variable(reference) = object.kind else { return None };
        let BindingKind::Import(import) = self.module.bindings[self.declared(reference)?].kind else { return None };
        let units = self.shared.units;
        let Some(Link::Namespace(unit)) = units[self.unit].imports[import as usize] else { return None };
        let exports = &units[unit].exports;
        let found =
            exports.binary_search_by(|(it, _)| it.to_ill_formed_utf16().cmp(name.to_ill_formed_utf16())).ok()?;
        Some(self.code.load_link(&exports[found].1, &name.to_string_lossy(), units[self.unit].cyclic))
    }

    pub(super) fn set_place(&mut self, place: Place, value: Value) {
        match place {
            Place::Variable(id, holder) => {
                let bound = |this: &mut Self| {
                    this.write_variable(id, value);
                    value
                };
                self.with_holder(id, holder, bound, |this, [object, name, strict]| {
                    this.runtime(Call::WithSet, &[object, name, value, strict]);
                    value
                });
            }
            Place::Property(object, key, position) => {
                self.position = position;
                self.set_property(object, key, value);
            }
            Place::Super { home, key, this } => {
                let strict = self.strict_flag();
                self.runtime(Call::SetSuper, &[home, key, value, this, strict]);
            }
            Place::Value(_) => {}
        }
    }

    pub(super) fn write_variable(&mut self, id: RefId, value: Value) {
        let reference = &self.module.references[id];
        let Some(binding) = self.declared(id) else {
            let operands = [self.string(&reference.name), value, self.strict_flag()];
            self.runtime(Call::SetGlobal, &operands);
            return;
        };
        if reference.checked {
            self.reference(id);
        }
        match self.module.bindings[binding].kind {
            BindingKind::FunctionName if !self.strict => {}
            BindingKind::Const | BindingKind::FunctionName | BindingKind::Import(_) => {
                self.throw_error(ErrorKind::Type, "Assignment to constant variable.");
            }
            BindingKind::Member(object) => {
                let (object, name) = (self.load(object), self.string(&reference.name));
                self.set_property(object, Key::Named(name), value);
            }
            _ => {
                let value = self.hint(self.module.bindings[binding].hint, value);
                self.store(binding, value);
            }
        }
    }

    pub(super) fn get_property(&mut self, object: Value, key: Key) -> Value {
        let id = match key {
            Key::Named(name) => return self.runtime(Call::GetNamed, &[object, name]),
            Key::Keyed(key) => return self.runtime(Call::GetKeyed, &[object, key]),
            Key::Private(id) => id,
        };
        match self.check_brand(object, id) {
            PrivateKind::Method { function, .. } => self.load(function),
            PrivateKind::Accessor { getter: Some(getter), .. } => {
                let getter = self.load(getter);
                self.invoke(getter, object, &[])
            }
            _ => self.private_error(id, "'%' was defined without a getter"),
        }
    }

    fn set_property(&mut self, object: Value, key: Key, value: Value) {
        match (key, self.strict) {
            (Key::Named(name), true) => self.runtime(Call::SetNamed, &[object, name, value]),
            (Key::Named(name), false) => self.runtime(Call::SetNamedSloppy, &[object, name, value]),
            (Key::Keyed(key), true) => self.runtime(Call::SetKeyed, &[object, key, value]),
            (Key::Keyed(key), false) => self.runtime(Call::SetKeyedSloppy, &[object, key, value]),
            (Key::Private(id), _) => match self.check_brand(object, id) {
                PrivateKind::Accessor { setter: Some(setter), .. } => {
                    let setter = self.load(setter);
                    self.invoke(setter, object, &[value])
                }
                PrivateKind::Accessor { .. } => self.private_error(id, "'%' was defined without a setter"),
                _ => self.private_error(id, "Private method '%' is not writable"),
            },
        };
    }

    pub(super) fn define_property(&mut self, object: Value, key: Key, value: Value) {
        let call = if let Key::Named(_) = key { Call::DefineNamed } else { Call::DefineKeyed };
        self.runtime(call, &[object, key.value(), value]);
    }

    fn private_error(&mut self, id: BindingId, message: &str) -> Value {
        self.code.throw_error(ErrorKind::Type, &message.replace('%', &self.module.bindings[id].name));
        self.undefined()
    }

    fn private_kind(&self, id: BindingId) -> (PrivateKind, Option<Brand>) {
        match self.module.bindings[id].kind {
            BindingKind::Private(kind @ (PrivateKind::Method { brand, .. } | PrivateKind::Accessor { brand, .. })) => {
                (kind, Some(brand))
            }
            _ => (PrivateKind::Field, None),
        }
    }

    fn check_brand(&mut self, object: Value, id: BindingId) -> PrivateKind {
        let (kind, brand) = self.private_kind(id);
        match brand {
            Some(Brand::Instance(brand)) => {
                let key = self.private_key(brand);
                self.get_property(object, key);
            }
            Some(Brand::Static(binding)) => {
                let class = self.load(binding);
                let same = self.runtime(Call::StrictEqual, &[object, class]);
                let message = format!("Receiver must be class {}", self.module.bindings[binding].name);
                self.reject(same, false, |code| code.throw_error(ErrorKind::Type, &message));
            }
            None => {}
        }
        kind
    }

    /// `#name in object`.
    pub(super) fn has_private(&mut self, name: RefId, object: Value) -> Value {
        let id = self.bound(name);
        let message = format!("Cannot use 'in' operator to search for '{}' in %", self.module.bindings[id].name);
        self.require_object(object, &message);
        let (call, operand) = match self.private_kind(id).1 {
            Some(Brand::Static(class)) => (Call::StrictEqual, self.load(class)),
            Some(Brand::Instance(brand)) => (Call::HasKeyed, self.private_key(brand).value()),
            None => (Call::HasKeyed, self.private_key(id).value()),
        };
        self.runtime(call, &[object, operand])
    }

    pub(super) fn delete(&mut self, operand: &hir::Expr) -> Value {
        if let ExprKind::Chain(inner) = &operand.kind {
            let cut_short = self.boolean(true);
            return self.chain([cut_short], |this| [this.delete(inner)])[0];
        }
        match self.place(operand) {
            Place::Variable(id, holder) => {
                let bound = |this: &mut Self| match this.declared(id) {
                    Some(_) => this.boolean(false),
                    None => {
                        let name = this.code.string(&this.module.references[id].name);
                        this.runtime(Call::DeleteGlobal, &[name])
                    }
                };
                self.with_holder(id, holder, bound, |this, operands| this.runtime(Call::Delete, &operands))
            }
            Place::Property(object, key, _) => {
                let strict = self.strict_flag();
                self.runtime(Call::Delete, &[object, key.value(), strict])
            }
            Place::Super { .. } => {
                self.throw_error(ErrorKind::Reference, "Unsupported reference to 'super'");
                self.undefined()
            }
            Place::Value(_) => self.boolean(true),
        }
    }

    /// Evaluates an optional chain that has `N` results, which are `cut_short` if it is.
    pub(super) fn chain<const N: usize>(
        &mut self,
        cut_short: [Value; N],
        whole: impl FnOnce(&mut Self) -> [Value; N],
    ) -> [Value; N] {
        let (results, done) = (cut_short.map(|value| self.variable(value)), self.new_block());
        self.chains.push(done);
        let values = whole(self);
        self.chains.pop();
        results.into_iter().zip(values).for_each(|(result, value)| self.write(result, value));
        self.fall_into(done);
        results.map(|result| self.read(result))
    }

    pub(super) fn cut_chain_if_nullish(&mut self, value: Value) {
        let done = *self.chains.last().expect("`?.` is inside a chain");
        let nullish = self.emit(Op::is(Type::NULLISH), &[value]);
        self.divert(nullish, true, done);
    }
}

impl Key {
    pub fn value(self) -> Value {
        match self {
            Key::Named(value) | Key::Keyed(value) => value,
            Key::Private(_) => unreachable!("a private method is not a property"),
        }
    }
}
