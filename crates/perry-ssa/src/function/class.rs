//! Class definitions and fields.

use perry_abi::RuntimeCall as Call;
use perry_hir::{self as hir, Member};
use perry_mir::Value;

use super::Builder;
use crate::shared::private_flags;

impl Builder<'_, '_> {
    /// `name` is the computed key that an anonymous class is named after.
    pub(super) fn class(&mut self, class: &hir::Class, name: Option<Value>) -> Value {
        let outer = std::mem::replace(&mut self.strict, true);
        self.enter(class.scope);
        self.private_names(class);
        let parent = match &class.heritage {
            Some(heritage) => self.expr(heritage),
            None => self.empty(),
        };
        let constructor = self.closure(class.constructor);
        if let Some(name) = name {
            self.runtime(Call::SetFunctionName, &[constructor, name]);
        }
        let prototype = self.runtime(Call::CreateClass, &[constructor, parent]);
        self.store(class.prototype, prototype);
        self.store(class.itself, constructor);
        if class.value != class.itself {
            self.store(class.value, constructor);
        }
        for member in &class.members {
            match member {
                Member::Method { key, kind, function, is_static } => {
                    self.method(if *is_static { constructor } else { prototype }, key, *kind, *function, 0);
                }
                Member::Private(binding, function) => {
                    let closure = self.closure(*function);
                    self.store(*binding, closure);
                }
                Member::Evaluate(step) => _ = self.expr(step),
                Member::FieldKey(binding, key) => {
                    let key = self.expr(key);
                    let key = self.property_key(key);
                    self.store(*binding, key);
                }
            }
        }
        let result = |this: &mut Self| if class.value == class.itself { constructor } else { this.load(class.value) };
        let value = result(self);
        if let Some(binding) = class.binding {
            self.store(binding, value);
        }
        if let Some(initializer) = class.static_initializer {
            let initializer = self.closure(initializer);
            self.invoke(initializer, value, &[]);
        }
        self.statements(&class.epilogue);
        self.strict = outer;
        result(self)
    }

    fn private_names(&mut self, class: &hir::Class) {
        let module = self.module;
        for &binding in &class.private_names {
            let name = if !module.runs_once(class.scope) {
                let description = &module.bindings[binding].name;
                let operands = [self.string(description), self.int(private_flags(description))];
                self.runtime(Call::NewPrivateName, &operands)
            } else if module.scopes[class.scope].seen_by_eval {
                self.private_key(binding).value()
            } else {
                continue;
            };
            self.store(binding, name);
        }
    }

    pub(super) fn field(&mut self, field: &hir::Field) {
        let (this, key) = (self.expr(&field.this), self.key(&field.key));
        let value = self.keyed_value(key, &field.value);
        let value = self.hint(field.hint, value);
        self.position = field.this.span.start;
        self.define_property(this, key, value);
    }
}
