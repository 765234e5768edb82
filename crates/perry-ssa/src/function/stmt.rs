//! Statements.

use perry_abi::RuntimeCall as Call;
use perry_hir::{self as hir, BinaryOp, Iteration, Stmt};
use perry_mir::{Block, Type, Value};

use super::Builder;
use super::control::{Cleanup, Completion, Jump, THROWN};

impl Builder<'_, '_> {
    pub(super) fn statements(&mut self, statements: &[Stmt]) {
        statements.iter().for_each(|statement| self.statement(statement));
    }

    fn statement(&mut self, statement: &Stmt) {
        let undefined = self.undefined();
        match statement {
            Stmt::Expr(expr) => _ = self.expr(expr),
            Stmt::Block(scope, body) => {
                self.enter(*scope);
                self.statements(body);
            }
            Stmt::If(test, then, otherwise) => {
                let (first, done) = (self.new_block(), self.new_block());
                let second = if otherwise.is_empty() { done } else { self.new_block() };
                self.condition(test, first, second);
                self.statements(then);
                self.jump(done, second);
                if !otherwise.is_empty() {
                    self.statements(otherwise);
                    self.fall_into(done);
                }
            }
            Stmt::Loop(it) => self.repeat(it),
            Stmt::ForEach(it) => self.for_each(it),
            Stmt::Switch(switch) => self.switch_statement(switch),
            Stmt::Labelled(label, body) => {
                let exit = self.new_block();
                self.with_target(*label, exit, exit, |this| this.statements(body));
                self.fall_into(exit);
            }
            Stmt::Break(label) => self.go(Jump::Break(*label), undefined),
            Stmt::Continue(label) => self.go(Jump::Continue(*label), undefined),
            Stmt::Return(None) => self.go(Jump::Return, undefined),
            Stmt::Return(Some(value)) => {
                let mut value = self.expr(value);
                if self.function.is_async && self.function.is_generator {
                    value = self.await_value(value);
                }
                // What `main` returns has a meaning.
                let value = if self.id == hir::Module::TOP && self.module.kind == hir::SourceKind::CommonJs {
                    undefined
                } else {
                    self.hint(self.function.returns, value)
                };
                self.go(Jump::Return, value);
            }
            Stmt::Throw(value, span) => {
                let value = self.expr(value);
                self.position = span.start;
                self.throw(value);
            }
            Stmt::Try(it) => match &it.finally {
                Some(finally) => self.try_finally(|this| this.try_block(it), |this, _| this.statements(finally)),
                None => self.try_block(it),
            },
            Stmt::With(object, scope, body) => {
                let object = self.expr(object);
                let object = self.runtime(Call::ToObject, &[object]);
                self.enter(*scope);
                self.module.scopes[*scope].object.into_iter().for_each(|binding| self.store(binding, object));
                self.statements(body);
            }
            Stmt::Disposing(resources, body) => {
                let empty = self.empty();
                for resource in resources {
                    let variables = (self.variable(undefined), self.variable(empty));
                    self.resources.insert(resource.binding, variables);
                }
                self.try_finally(|this| this.statements(body), |this, completion| this.dispose(resources, completion));
            }
            Stmt::Use(resource, value) => {
                let operands = [self.expr(value), self.int(resource.is_await)];
                let method = self.runtime(Call::DisposeMethod, &operands);
                let variables = self.resources[&resource.binding];
                self.write(variables.0, operands[0]);
                self.write(variables.1, method);
                self.store(resource.binding, operands[0]);
            }
            Stmt::CopyToVar { from, to } => {
                if let hir::Target::Binding(variable) = self.module.references[*to].target {
                    let function = self.reference(*from);
                    self.store(variable, function);
                }
            }
            Stmt::Field(field) => self.field(field),
        }
    }

    fn try_block(&mut self, statement: &hir::Try) {
        let Some(catch) = &statement.catch else { return self.statements(&statement.body) };
        let handle = |this: &mut Self, exception| {
            this.enter(catch.scope);
            if let Some(parameter) = &catch.parameter {
                this.bind(parameter, |_| exception);
            }
            this.statements(&catch.body);
        };
        self.try_catch(|this| this.statements(&statement.body), handle);
    }

    fn repeat(&mut self, it: &hir::Loop) {
        let [header, body, next_turn, exit] = [(); 4].map(|()| self.new_block());
        let test = |this: &mut Self, then: Block| match &it.test {
            Some(test) => this.condition(test, then, exit),
            None => this.fall_into(then),
        };
        it.copies.into_iter().for_each(|scope| self.copy_environment(scope));
        self.fall_into(header);
        if it.tests_first {
            test(self, body);
        }
        self.with_target(it.label, exit, next_turn, |this| this.statements(&it.body));
        self.fall_into(next_turn);
        it.copies.into_iter().for_each(|scope| self.copy_environment(scope));
        if let Some(update) = &it.update {
            self.expr(update);
        }
        if !it.tests_first {
            test(self, body);
        }
        self.jump(header, exit);
    }

    fn for_each(&mut self, it: &hir::ForEach) {
        let subject = self.expr(&it.subject);
        let (header, exit) = (self.new_block(), self.new_block());
        self.position = it.subject.span.start;
        let (value, cleanup) = match it.iteration {
            Iteration::Keys => (self.next_key(subject, header, exit), None),
            Iteration::Values => {
                let iterator = self.open_iterator(subject, Some(&it.subject));
                self.fall_into(header);
                (self.step(iterator, exit), Some(Cleanup::Iterator(iterator, None)))
            }
            Iteration::AsyncValues => {
                let (iterator, next) = self.get_iterator(subject, &it.subject, true);
                self.fall_into(header);
                let result = self.invoke(next, iterator, &[]);
                let result = self.iterator_result(result);
                let done = self.get(result, "done");
                self.divert(done, true, exit);
                (self.get(result, "value"), Some(Cleanup::AsyncIterator(iterator)))
            }
        };
        let (broken, next_turn) = (self.new_block(), self.new_block());
        let turn = |this: &mut Self| {
            this.enter(it.scope);
            this.bind(&it.target, |_| value);
            this.with_target(it.label, broken, next_turn, |this| this.statements(&it.body));
        };
        match cleanup {
            Some(cleanup) => self.with_cleanup(cleanup, turn),
            None => turn(self),
        }
        self.fall_into(next_turn);
        self.jump(header, broken);
        cleanup.into_iter().for_each(|cleanup| self.clean_up(cleanup, false));
        self.fall_into(exit);
    }

    /// Starts a `for...in` loop at `header`, and gives the key of each turn.
    fn next_key(&mut self, subject: Value, header: Block, exit: Block) -> Value {
        let nullish = self.is(Type::NULLISH, subject);
        self.divert(nullish, true, exit);
        let object = self.runtime(Call::ToObject, &[subject]);
        let keys = self.runtime(Call::EnumerateKeys, &[object]);
        let (length, zero) = (self.get(keys, "length"), self.int(0));
        let counter = self.variable(zero);
        self.fall_into(header);
        let index = self.read(counter);
        let more = self.runtime(Call::Less, &[index, length]);
        self.divert(more, false, exit);
        let key = self.runtime(Call::GetKeyed, &[keys, index]);
        self.count(counter);
        let present = self.runtime(Call::StillHasKey, &[object, key, keys]);
        self.divert(present, false, header);
        key
    }

    fn switch_statement(&mut self, switch: &hir::Switch) {
        let subject = self.expr(&switch.subject);
        self.enter(switch.scope);
        let exit = self.new_block();
        let blocks: Vec<_> = switch.cases.iter().map(|_| self.new_block()).collect();
        let mut default = exit;
        for ((test, _), &block) in switch.cases.iter().zip(&blocks) {
            let Some(test) = test else {
                default = block;
                continue;
            };
            let candidate = self.expr(test);
            let matches = self.binary(BinaryOp::EqEqEq, subject, candidate);
            self.divert(matches, true, block);
        }
        self.leave(perry_mir::Terminator::Jump(default.into()));
        self.with_target(switch.label, exit, exit, |this| {
            for ((_, body), &block) in switch.cases.iter().zip(&blocks) {
                this.fall_into(block);
                this.statements(body);
            }
        });
        self.fall_into(exit);
    }

    /// <https://tc39.es/ecma262/#sec-disposeresources>
    fn dispose(&mut self, resources: &[hir::Resource], completion: &Completion) {
        let (token, thrown) = (self.read(completion.token), self.int(THROWN));
        let has_thrown = self.runtime(Call::StrictEqual, &[token, thrown]);
        let error = self.choose(has_thrown, |this| this.read(completion.error), |this| this.empty());
        let error = self.variable(error);
        let (yes, no) = (self.boolean(true), self.boolean(false));
        // An `await using` of nothing still takes a turn of the job queue, unless a real one already has.
        let (owed, awaited) = (self.variable(no), self.variable(no));
        let awaits = resources.iter().any(|resource| resource.is_await);
        let settle = |this: &mut Self| {
            let (needed, paid, next) = (this.read(owed), this.read(awaited), this.new_block());
            this.divert(needed, false, next);
            this.divert(paid, true, next);
            let undefined = this.undefined();
            this.await_value(undefined);
            this.write(owed, no);
            this.fall_into(next);
        };
        for resource in resources.iter().rev() {
            let (value, method) = self.resources[&resource.binding];
            let (value, method, next) = (self.read(value), self.read(method), self.new_block());
            let unreached = self.is(Type::EMPTY, method);
            self.divert(unreached, true, next);
            if resource.is_await {
                self.write(owed, yes);
            }
            self.divert(method, false, next);
            if resource.is_await {
                self.write(awaited, yes);
            } else if awaits {
                settle(self);
            }
            let call = |this: &mut Self| {
                let result = this.invoke(method, value, &[]);
                if resource.is_await {
                    this.await_value(result);
                }
            };
            self.try_catch(call, |this, exception| {
                let earlier = this.read(error);
                let combined = this.runtime(Call::Suppress, &[exception, earlier]);
                this.write(error, combined);
            });
            self.fall_into(next);
        }
        if awaits {
            settle(self);
        }
        let error = self.read(error);
        let fine = self.is(Type::EMPTY, error);
        self.reject(fine, false, |code| code.throw(error));
    }
}
