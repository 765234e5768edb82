//! <https://tc39.es/ecma262/#sec-resource-management>

use super::{error as errors, promise};
use crate::calls::scopes::dispose_method;
use crate::prelude::*;

/// An array of each resource and its method in turn, or `undefined` once the stack is disposed. A resource of an async
/// stack may have no method, and then only asks for an `await`.
const RESOURCES: usize = FIRST_FIELD;

/// One of the two classes.
struct Kind {
    class: Class,
    name: &'static str,
    is_async: bool,
}

static SYNC: Kind =
    Kind { class: Class::new(Tag::Branded, 1, &SYNC_PROTOTYPE), name: "DisposableStack", is_async: false };
static ASYNC: Kind =
    Kind { class: Class::new(Tag::Branded, 1, &ASYNC_PROTOTYPE), name: "AsyncDisposableStack", is_async: true };

macro_rules! stack {
    ($kind:ident $name:literal $constructor:ident $prototype:ident, $dispose:ident $method:literal $symbol:literal $function:ident) => {
        pub static $constructor: Intrinsic = Intrinsic::constructor(
            &Native::constructor($name, 0, |cx, _, args| $kind.construct(cx, args)),
            &$prototype,
            &[],
        );

        static $dispose: Intrinsic = Intrinsic::function(&Native::new($method, 0, $function), &[]);

        static $prototype: Intrinsic = Intrinsic::prototype(
            &$constructor,
            &[
                Member::method("use", 1, |cx, this, args| $kind.use_resource(cx, this, args.get(0))),
                Member::intrinsic($method, &$dispose),
                Member::method("adopt", 2, |cx, this, args| {
                    $kind.defer(cx, this, "adopt", args.get(1), Some(args.get(0)))
                }),
                Member::method("defer", 1, |cx, this, args| $kind.defer(cx, this, "defer", args.get(0), None)),
                Member::method("move", 0, |cx, this, _| $kind.move_resources(cx, this)),
                Member::getter("disposed", |cx, this, _| {
                    $kind.resources(cx, this, "disposed").map(|resources| Handle::boolean(resources.is_none()))
                }),
                Member::to_string_tag($name),
                Member::intrinsic($symbol, &$dispose),
            ],
        );
    };
}

stack!(SYNC "DisposableStack" DISPOSABLE_STACK SYNC_PROTOTYPE, DISPOSE "dispose" "@@dispose" dispose);
stack!(ASYNC "AsyncDisposableStack" ASYNC_DISPOSABLE_STACK ASYNC_PROTOTYPE, DISPOSE_ASYNC "disposeAsync" "@@asyncDispose" dispose_async);

impl Kind {
    fn construct<'s>(&'static self, cx: &mut Scope<'s>, args: Args) -> JsResult<Handle<'s>> {
        function::require_new(cx, args, self.name)?;
        let (stack, resources) = (self.class.construct(cx, args)?, array::with_capacity(cx, 0));
        stack.set_field(cx, RESOURCES, resources);
        Ok(stack)
    }

    fn resources<'s>(&'static self, cx: &mut Scope<'s>, stack: Handle, method: &str) -> JsResult<Option<Handle<'s>>> {
        if !self.class.contains(cx, stack) {
            return Err(error::incompatible_receiver(cx, &format!("{}.prototype.{method}", self.name), stack));
        }
        Ok(cx.load(stack, RESOURCES).to_option())
    }

    fn pending<'s>(&'static self, cx: &mut Scope<'s>, stack: Handle, method: &str) -> JsResult<Handle<'s>> {
        self.resources(cx, stack, method)?.ok_or_else(|| {
            throw_error!(cx, Reference, "Cannot call {0}.prototype.{method} on an already-disposed {0}", self.name)
        })
    }

    fn use_resource<'s>(
        &'static self,
        cx: &mut Scope<'s>,
        stack: Handle,
        resource: Handle<'s>,
    ) -> JsResult<Handle<'s>> {
        let (resources, method) =
            (self.pending(cx, stack, "use")?, dispose_method(cx, resource, self.is_async as i64)?);
        if self.is_async || !method.is_undefined() {
            [resource, method].into_iter().for_each(|part| array::push(cx, resources, part));
        }
        Ok(resource)
    }

    fn defer<'s>(
        &'static self,
        cx: &mut Scope<'s>,
        stack: Handle,
        method: &str,
        callback: Handle<'s>,
        adopted: Option<Handle<'s>>,
    ) -> JsResult<Handle<'s>> {
        static WITH_VALUE: Native = Native::new("", 0, |cx, _, args| {
            call(cx, args.captured(cx, 0), Handle::UNDEFINED, &[args.captured(cx, 1)])
        });
        let resources = self.pending(cx, stack, method)?;
        require_callable(cx, callback)?;
        let callback = adopted.map_or(callback, |value| function::new_native(cx, &WITH_VALUE, &[callback, value]));
        [Handle::UNDEFINED, callback].into_iter().for_each(|part| array::push(cx, resources, part));
        Ok(adopted.unwrap_or(Handle::UNDEFINED))
    }

    fn move_resources<'s>(&'static self, cx: &mut Scope<'s>, stack: Handle) -> JsResult<Handle<'s>> {
        let (resources, moved) = (self.pending(cx, stack, "move")?, self.class.create(cx));
        moved.set_field(cx, RESOURCES, resources);
        stack.set_field(cx, RESOURCES, Value::UNDEFINED);
        Ok(moved)
    }
}

fn pop<'s>(cx: &Scope<'s>, resources: Handle) -> Option<[Handle<'s>; 2]> {
    let (rest, last) = array::elements(resources.get(cx)).split_last_chunk::<2>()?;
    let last = last.map(|part| cx.root(part));
    array::set_dense_length(cx, resources, rest.len());
    Some(last)
}

/// `earlier` is `EMPTY` if nothing has failed yet.
fn combine<'s>(cx: &mut Scope<'s>, error: Handle<'s>, earlier: Handle) -> Handle<'s> {
    if earlier.is_empty() { error } else { errors::new_suppressed(cx, error, earlier) }
}

fn dispose<'s>(cx: &mut Scope<'s>, this: Handle<'s>, _: Args<'s>) -> JsResult<Handle<'s>> {
    let Some(resources) = SYNC.resources(cx, this, "dispose")? else { return Ok(Handle::UNDEFINED) };
    this.set_field(cx, RESOURCES, Value::UNDEFINED);
    let mut failure = Handle::EMPTY;
    while let Some([resource, method]) = pop(cx, resources) {
        if let Err(thrown) = call(cx, method, resource, &[]) {
            failure = combine(cx, cx.catch(thrown), failure);
        }
    }
    if failure.is_empty() { Ok(Handle::UNDEFINED) } else { Err(cx.throw(failure)) }
}

fn dispose_async<'s>(cx: &mut Scope<'s>, this: Handle<'s>, _: Args<'s>) -> JsResult<Handle<'s>> {
    let result = promise::new(cx);
    match ASYNC.resources(cx, this, "disposeAsync") {
        Ok(Some(resources)) => {
            this.set_field(cx, RESOURCES, Value::UNDEFINED);
            let task = cx.new_vector_of(&[result, resources]);
            dispose_next(cx, task, Handle::EMPTY, false);
        }
        outcome => promise::complete(cx, result, outcome.map(|_| Handle::UNDEFINED)),
    }
    Ok(result)
}

/// `task` is a vector of the promise and the resources.
fn dispose_next<'s>(cx: &mut Scope<'s>, task: Handle<'s>, mut failure: Handle<'s>, has_awaited: bool) {
    let resume: promise::Reaction = |cx, [task, failure], settlement| {
        let failure = settlement.err().map_or(failure, |reason| combine(cx, reason, failure));
        dispose_next(cx, task, failure, true);
        Ok(())
    };
    let mut needs_await = false;
    while let Some([resource, method]) = pop(cx, cx.load(task, 2)) {
        if method.is_undefined() {
            needs_await = true;
            continue;
        }
        match call(cx, method, resource, &[])
            .and_then(|result| promise::await_value(cx, result, resume, [task, failure]))
        {
            Ok(()) => return,
            Err(thrown) => failure = combine(cx, cx.catch(thrown), failure),
        }
    }
    if needs_await && !has_awaited && promise::await_value(cx, Handle::UNDEFINED, resume, [task, failure]).is_ok() {
        return;
    }
    let outcome = if failure.is_empty() { Ok(Handle::UNDEFINED) } else { Err(cx.throw(failure)) };
    promise::complete(cx, cx.load(task, 1), outcome);
}
