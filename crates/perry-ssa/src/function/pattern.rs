//! Assignment and destructuring.

use perry_abi::RuntimeCall as Call;
use perry_hir::{self as hir, Element, Expr, ExprKind, Pattern};
use perry_mir::{Op, Type, Value};

use super::Builder;
use super::control::{Cleanup, Iterator};
use super::place::Place;
use crate::variables::Variable;

impl Builder<'_, '_> {
    /// Finds the target, and then stores in it what `source` gives.
    pub(super) fn bind(&mut self, pattern: &Pattern, source: impl FnOnce(&mut Self) -> Value) -> Value {
        self.bind_named(pattern, None, source)
    }

    /// `origin` is the source as written, for error messages.
    pub(super) fn bind_named(
        &mut self,
        pattern: &Pattern,
        origin: Option<&Expr>,
        source: impl FnOnce(&mut Self) -> Value,
    ) -> Value {
        let place = self.find_target(pattern);
        let value = source(self);
        self.fill_target(pattern, place, value, origin);
        value
    }

    pub(super) fn bind_element(&mut self, element: &Element, source: impl FnOnce(&mut Self) -> Value) {
        self.bind(&element.target, |this| {
            let value = source(this);
            this.or_default(value, element.default.as_ref())
        });
    }

    fn find_target(&mut self, pattern: &Pattern) -> Option<Place> {
        if let Pattern::Place(target) = pattern { Some(self.place(target)) } else { None }
    }

    fn fill_target(&mut self, pattern: &Pattern, place: Option<Place>, value: Value, origin: Option<&Expr>) {
        match pattern {
            Pattern::Init(binding) => {
                let value = self.hint(self.module.bindings[*binding].hint, value);
                self.store(*binding, value);
            }
            Pattern::Place(_) => place.into_iter().for_each(|place| self.set_place(place, value)),
            Pattern::Array(elements, rest, span) => {
                self.position = span.start;
                self.array_pattern(elements, rest.as_deref(), value, origin);
            }
            Pattern::Object(properties, rest, span) => {
                self.position = span.start;
                self.object_pattern(properties, rest.as_deref(), value, origin);
            }
        }
    }

    fn or_default(&mut self, value: Value, default: Option<&Expr>) -> Value {
        let is_undefined = |default: &&Expr| {
            matches!(default.kind, ExprKind::Variable(it) if self.module.references[it].name == "undefined"
                && self.module.references[it].target == hir::Target::Global
                && self.module.references[it].through.is_empty())
        };
        let Some(default) = default.filter(|default| !is_undefined(default)) else { return value };
        let missing = self.is(Type::UNDEFINED, value);
        self.choose(missing, |this| this.expr(default), |_| value)
    }

    fn object_pattern(
        &mut self,
        properties: &[(hir::Key, Element)],
        rest: Option<&Pattern>,
        object: Value,
        origin: Option<&Expr>,
    ) {
        let source = origin.map_or_else(|| "undefined".into(), |origin| self.describe(origin));
        let message = self.string(&match properties.first() {
            Some((hir::Key::Named(name), _)) => {
                format!("Cannot destructure property '{}' of '{source}' as it is %.", name.to_string_lossy())
            }
            _ => format!("Cannot destructure '{source}' as it is %."),
        });
        let nullish = self.is(Type::NULLISH, object);
        self.reject(nullish, true, |code| code.fail(Call::ThrowAbout, &[message, object]));
        let mut operands = vec![object];
        for (key, element) in properties {
            let key = self.converted_key(key);
            operands.push(key.value());
            self.bind_element(element, |this| this.get_property(object, key));
        }
        if let Some(rest) = rest {
            self.bind(rest, |this| this.runtime(Call::RestProperties, &operands));
        }
    }

    fn array_pattern(
        &mut self,
        elements: &[Option<Element>],
        rest: Option<&Pattern>,
        iterable: Value,
        origin: Option<&Expr>,
    ) {
        let iterator = self.open_iterator(iterable, origin);
        // Nothing can tell when such a binding gets its value, so all the steps can come first.
        let is_quiet = |element: &Element| {
            element.default.is_none()
                && matches!(element.target, Pattern::Init(it) if !self.module.bindings[it].checked)
        };
        if rest.is_none() && elements.iter().flatten().all(is_quiet) {
            let values = self.take(iterator, elements.len());
            for (element, value) in elements.iter().zip(values).filter_map(|(it, value)| it.as_ref().zip(Some(value))) {
                self.bind(&element.target, |_| value);
            }
            return;
        }
        let unfinished = self.boolean(false);
        let done = self.variable(unfinished);
        self.with_cleanup(Cleanup::Iterator(iterator, Some(done)), |this| {
            for element in elements {
                match element {
                    Some(element) => this.bind_element(element, |this| this.step_or_undefined(iterator, done)),
                    None => _ = this.step_or_undefined(iterator, done),
                }
            }
            if let Some(rest) = rest {
                this.bind(rest, |this| this.remaining(iterator, done));
            }
        });
        self.clean_up(Cleanup::Iterator(iterator, Some(done)), false);
    }

    /// The first `count` values, after which the iterator is closed.
    fn take(&mut self, iterator: Iterator, count: usize) -> Vec<Value> {
        let (undefined, short, end) = (self.undefined(), self.cold_block(), self.new_block());
        let results: Vec<_> = (0..count).map(|_| self.variable(undefined)).collect();
        for &result in &results {
            let value = self.step(iterator, short);
            self.write(result, value);
        }
        self.clean_up(Cleanup::Iterator(iterator, None), false);
        self.jump(end, short);
        self.fall_into(end);
        results.into_iter().map(|result| self.read(result)).collect()
    }

    /// Takes a step unless `done`, and goes to `end` if there is no value. An iterator that throws counts as done.
    fn step_unless_done(&mut self, iterator: Iterator, done: Variable, end: perry_mir::Block) -> Value {
        let (finished, yes, no) = (self.read(done), self.boolean(true), self.boolean(false));
        self.divert(finished, true, end);
        self.write(done, yes);
        let value = self.step(iterator, end);
        self.write(done, no);
        value
    }

    fn step_or_undefined(&mut self, iterator: Iterator, done: Variable) -> Value {
        let end = self.new_block();
        self.merge(end, |this| this.step_unless_done(iterator, done, end), |this| this.undefined())
    }

    fn remaining(&mut self, iterator: Iterator, done: Variable) -> Value {
        let (array, header, end) = (self.runtime(Call::NewArray, &[]), self.new_block(), self.new_block());
        self.fall_into(header);
        let value = self.step_unless_done(iterator, done, end);
        self.emit(Op::Runtime(Call::AppendElement), &[array, value]);
        self.jump(header, end);
        array
    }
}
