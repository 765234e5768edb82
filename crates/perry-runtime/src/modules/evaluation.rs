//! <https://tc39.es/ecma262/#sec-moduleevaluation>: the order in which ES modules run, with cycles and `await`.

use super::{Kept, Module, Modules, coded_error, commonjs, loader};
use crate::builtins::promise;
use crate::prelude::*;
use perry_abi::module::{Format, field};
use std::cell::{Cell, RefCell};
use std::rc::Rc;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Status {
    #[default]
    Unlinked,
    Linked,
    Evaluating,
    Waiting,
    Evaluated,
}

#[derive(Default)]
pub(super) struct Progress {
    status: Cell<Status>,
    /// The lowest position on the stack that it is known to reach.
    ancestor: Cell<usize>,
    cycle_root: Cell<usize>,
    /// While it waits, its place among the modules that have.
    async_order: Cell<Option<u32>>,
    pending_dependencies: Cell<u32>,
    async_parents: RefCell<Vec<Rc<Module>>>,
}

impl Progress {
    pub fn forget_parents(&self) {
        self.async_parents.take();
    }
}

/// Runs a module and those that it imports. Gives a promise if they have not all finished.
pub(super) fn evaluate<'s>(cx: &mut Scope<'s>, module: &Rc<Module>) -> JsResult<Option<Handle<'s>>> {
    if module.index.is_none() {
        return Ok(None);
    }
    link(cx, module)?;
    let mut stack = Modules::new();
    if let Err(thrown) = visit(cx, module, &mut stack) {
        let error = cx.catch(thrown);
        for failed in stack {
            failed.progress.status.set(Status::Evaluated);
            failed.keep(cx, Kept::Error, error);
        }
        return Err(cx.throw(error));
    }
    let root = cycle_root(cx, module)?;
    if root.progress.status.get() != Status::Waiting {
        return Ok(None);
    }
    Ok(Some(root.kept(cx, Kept::Promise).unwrap_or_else(|| {
        let finished = promise::new(cx);
        root.keep(cx, Kept::Promise, finished)
    })))
}

/// Runs a module for `require`, which can neither wait nor take part in a cycle of ES modules.
pub(super) fn evaluate_now(cx: &mut Scope, module: &Rc<Module>) -> JsResult<()> {
    let (mut pending, mut seen) = (vec![module.clone()], rustc_hash::FxHashSet::default());
    while let Some(next) = pending.pop() {
        if next.format == Format::AsyncModule {
            let message = "require() cannot be used on an ESM graph with top-level await. Use import() instead.";
            return Err(coded_error(cx, "ERR_REQUIRE_ASYNC_MODULE", message.into()));
        }
        if next.progress.status.get() == Status::Evaluating {
            return Err(coded_error(
                cx,
                "ERR_REQUIRE_CYCLE_MODULE",
                format!("Cannot require() ES Module {} in a cycle.", module.path),
            ));
        }
        if seen.insert(next.index) {
            pending.extend(next.dependencies(cx)?);
        }
    }
    evaluate(cx, module).map(|_| ())
}

/// Makes the hoisted functions of each module in a cycle.
fn link(cx: &mut Scope, module: &Rc<Module>) -> JsResult<()> {
    let mut pending = vec![module.clone()];
    while let Some(next) = pending.pop() {
        let cx = &mut *cx.nested();
        if next.progress.status.get() == Status::Unlinked {
            next.check(cx)?;
            next.progress.status.set(Status::Linked);
            pending.extend(next.dependencies(cx)?);
            if let Some(hoist) = next.field(cx, field::LINK).to_option().filter(|_| next.is_es()) {
                call(cx, hoist, Handle::UNDEFINED, &[])?;
            }
        }
    }
    Ok(())
}

/// Throws what the module or its cycle threw, if anything.
fn cycle_root(cx: &mut Scope, module: &Module) -> JsResult<Rc<Module>> {
    let root = Module::at(cx, module.progress.cycle_root.get())?;
    root.kept(cx, Kept::Error).map_or(Ok(root), |error| Err(cx.throw(error)))
}

/// <https://tc39.es/ecma262/#sec-innermoduleevaluation>
fn visit(cx: &mut Scope, module: &Rc<Module>, stack: &mut Modules) -> JsResult<()> {
    let (cx, progress, position) = (&mut *cx.nested(), &module.progress, stack.len());
    if progress.status.get() != Status::Linked {
        return module.kept(cx, Kept::Error).map_or(Ok(()), |error| Err(cx.throw(error)));
    }
    cx.check_stack()?;
    progress.status.set(Status::Evaluating);
    progress.ancestor.set(position);
    progress.cycle_root.set(module.index.unwrap_or_default());
    stack.push(module.clone());
    for mut required in module.dependencies(cx)? {
        visit(cx, &required, stack)?;
        if required.progress.status.get() == Status::Evaluating {
            progress.ancestor.update(|own| own.min(required.progress.ancestor.get()));
        } else {
            required = cycle_root(cx, &required)?;
        }
        if required.progress.async_order.get().is_some() {
            progress.pending_dependencies.update(|count| count + 1);
            required.progress.async_parents.borrow_mut().push(module.clone());
        }
    }
    let is_ready = progress.pending_dependencies.get() == 0;
    if !is_ready || module.format == Format::AsyncModule {
        let count = &loader(cx).async_count;
        progress.async_order.set(Some(count.replace(count.get() + 1)));
    }
    if is_ready {
        execute(cx, module)?;
    }
    if progress.ancestor.get() == position {
        for member in stack.drain(position..) {
            let waits = member.progress.async_order.get().is_some();
            member.progress.status.set(if waits { Status::Waiting } else { Status::Evaluated });
            member.progress.cycle_root.set(progress.cycle_root.get());
        }
    }
    Ok(())
}

fn execute(cx: &mut Scope, module: &Rc<Module>) -> JsResult<()> {
    let settled: promise::Reaction = |cx, [index, _], outcome| {
        let module = Module::at(cx, index.number_value().unwrap_or_default() as usize)?;
        match outcome {
            Ok(_) => fulfilled(cx, &module)?,
            Err(error) => rejected(cx, &module, error),
        }
        Ok(())
    };
    if !module.is_es() {
        let exports = commonjs::require(cx, module, Handle::UNDEFINED)?;
        module.keep(cx, Kept::Exports, exports);
    }
    let Some(code) = module.field(cx, if module.is_es() { field::BODY } else { field::LINK }).to_option() else {
        return Ok(());
    };
    let result = call(cx, code, Handle::UNDEFINED, &[])?;
    if module.format == Format::AsyncModule {
        let index = cx.unsigned(module.index.unwrap_or_default() as u64);
        promise::on_settled(cx, result, settled, [index, Handle::UNDEFINED]);
    }
    Ok(())
}

fn finish(cx: &mut Scope, module: &Module) {
    module.progress.async_order.set(None);
    module.progress.status.set(Status::Evaluated);
    if let Some(finished) = module.kept(cx, Kept::Promise) {
        promise::resolve(cx, finished, Handle::UNDEFINED);
    }
}

/// <https://tc39.es/ecma262/#sec-async-module-execution-fulfilled>
fn fulfilled(cx: &mut Scope, module: &Rc<Module>) -> JsResult<()> {
    if module.progress.status.get() == Status::Evaluated {
        return Ok(());
    }
    finish(cx, module);
    let (mut ready, mut finished) = (Vec::new(), vec![module.clone()]);
    while let Some(child) = finished.pop() {
        for parent in child.progress.async_parents.borrow().iter() {
            if Module::at(cx, parent.progress.cycle_root.get())?.kept(cx, Kept::Error).is_some() {
                continue;
            }
            parent.progress.pending_dependencies.update(|count| count - 1);
            if parent.progress.pending_dependencies.get() == 0 {
                ready.push(parent.clone());
                finished.extend((parent.format != Format::AsyncModule).then(|| parent.clone()));
            }
        }
    }
    ready.sort_by_key(|module| module.progress.async_order.get());
    for next in ready.iter().filter(|next| next.progress.status.get() != Status::Evaluated) {
        let cx = &mut *cx.nested();
        match execute(cx, next) {
            Err(thrown) => rejected(cx, next, cx.catch(thrown)),
            Ok(()) if next.format != Format::AsyncModule => finish(cx, next),
            Ok(()) => {}
        }
    }
    Ok(())
}

/// <https://tc39.es/ecma262/#sec-async-module-execution-rejected>
fn rejected(cx: &mut Scope, module: &Rc<Module>, error: Handle) {
    let mut pending = vec![module.clone()];
    while let Some(next) = pending.pop() {
        if next.progress.status.replace(Status::Evaluated) != Status::Evaluated {
            next.progress.async_order.set(None);
            next.keep(cx, Kept::Error, error);
            if let Some(finished) = next.kept(cx, Kept::Promise) {
                promise::reject(cx, finished, error);
            }
            pending.extend(next.progress.async_parents.borrow().iter().rev().cloned());
        }
    }
}
