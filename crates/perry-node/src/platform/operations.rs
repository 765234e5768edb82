//! Makes a native module of a table of [`Operation`]s. A call whose last argument is a function runs on the thread
//! pool, and ends by calling that with an error or `null`, and the result.

use crate::event_loop::pool;
use crate::{buffer, errno};
use perry_datum::{Arguments, Datum, Failure, Kind, Operation, Outcome};
use perry_runtime::builtins::object::OBJECT_PROTOTYPE;
use perry_runtime::error::ErrorKind;
use perry_runtime::parts;
use perry_runtime::prelude::*;

/// Defines `node:native/NAME`. `$before` runs at the start of each call.
macro_rules! native_operations {
    ($name:literal, $table:path $(, $before:expr)?) => {
        perry_runtime::define_native!($name, computed by |cx| {
            static CALL: Native = Native::new("", 0, |cx, _, args| {
                $($before(cx);)?
                let index = args.captured(cx, 0).number_value().unwrap_or_default() as usize;
                $crate::platform::operations::run($table[index].1, cx, args)
            });
            $crate::platform::operations::exports(cx, &CALL, $table)
        });
    };
}
pub(crate) use native_operations;

/// Owns a [`Datum::Shared`].
static OPAQUE: Class = Class::new(Tag::Branded, 1, &OBJECT_PROTOTYPE);

/// No operation takes lists that nest deeper.
const MAX_DEPTH: u32 = 3;

pub fn exports<'s>(cx: &mut Scope<'s>, native: &'static Native, table: &[Operation]) -> Handle<'s> {
    let exports = object::new(cx);
    for (index, (name, _)) in table.iter().enumerate() {
        let cx = &mut *cx.nested();
        let (function, key) =
            (function::new_native(cx, native, &[cx.unsigned(index as u64)]), Key::from_utf8(cx, name));
        object::add(cx, exports, key, function, Attributes::DEFAULT);
    }
    exports
}

pub fn run<'s>(operation: fn(&Arguments) -> Outcome, cx: &mut Scope<'s>, args: Args<'s>) -> JsResult<Handle<'s>> {
    let values: Vec<_> = args.values(cx).iter().map(|&value| read(cx, value, MAX_DEPTH)).collect();
    let (last, archive) = (args.get(args.len().saturating_sub(1)), parts::archive(cx));
    if !last.is_callable() {
        let outcome = operation(&Arguments { values, archive });
        return settle(cx, outcome);
    }
    let arguments = Arguments { values: values.into_iter().map(Datum::into_owned).collect(), archive };
    pool::spawn(cx, last, move || operation(&arguments), call_back);
    Ok(Handle::UNDEFINED)
}

pub fn call_back<'s>(cx: &mut Scope<'s>, callback: Handle<'s>, outcome: Outcome) -> JsResult<()> {
    match settle(cx, outcome) {
        Ok(result) => call(cx, callback, Handle::UNDEFINED, &[Handle::NULL, result]),
        Err(thrown) => call(cx, callback, Handle::UNDEFINED, &[cx.catch(thrown)]),
    }
    .map(drop)
}

fn read<'h>(cx: &'h Scope, value: Value<'h>, depth: u32) -> Datum<'h> {
    if let Some(number) = value.number_value() {
        Datum::Number(number)
    } else if value.is_string() {
        Datum::Text(string::to_rust(value, cx))
    } else if value.is_nullish() || value.is_empty() || value.is_callable() {
        Datum::Nothing
    } else if let Some(bytes) = buffer::bytes_of(value) {
        Datum::Bytes(bytes.into())
    } else if array::is_dense(value) && depth > 0 {
        Datum::List(array::elements(value).iter().map(|&element| read(cx, element, depth - 1)).collect())
    } else if OPAQUE.contains(cx, value) {
        // SAFETY: `write` attaches a datum to each object of the class.
        unsafe { cx.attached::<Datum<'static>>(cx.root(value), FIRST_FIELD) }.clone()
    } else {
        Datum::Boolean(value.is_truthy())
    }
}

fn write<'s>(cx: &mut Scope<'s>, datum: Datum<'static>) -> JsResult<Handle<'s>> {
    Ok(match datum {
        Datum::Nothing => Handle::UNDEFINED,
        Datum::Boolean(flag) => Handle::boolean(flag),
        Datum::Number(number) => cx.number(number),
        Datum::Text(text) => string::check_length(cx, text.len()).map(|()| string::from_str(cx, &text))?,
        Datum::Bytes(bytes) => buffer::unpooled_from_bytes(cx, &bytes)?,
        Datum::List(items) => {
            let list = array::with_capacity(cx, items.len());
            for item in items {
                let cx = &mut *cx.nested();
                let item = write(cx, item)?;
                array::push(cx, list, item);
            }
            list
        }
        Datum::Shared(_, weight) => {
            let owner = OPAQUE.create(cx);
            cx.attach(owner, FIRST_FIELD, datum, weight);
            owner
        }
    })
}

pub fn settle<'s>(cx: &mut Scope<'s>, outcome: Outcome) -> JsResult<Handle<'s>> {
    let (kind, message, properties): (_, _, [Datum; 5]) = match outcome {
        Ok(datum) => return write(cx, datum),
        Err(Failure::System { errno, call, path, destination }) => {
            let (code, description) = errno::describe(errno);
            let mut message = format!("{code}: {description}, {call}");
            message.extend(path.iter().map(|path| format!(" '{path}'")));
            message.extend(destination.iter().map(|path| format!(" -> '{path}'")));
            (Kind::Error, message, [(-errno).into(), code.into(), call.into(), path.into(), destination.into()])
        }
        Err(Failure::Coded { kind, code, message, errno }) => {
            let code = Some(&*code).filter(|code| !code.is_empty());
            (kind, message, [errno.into(), code.into(), Datum::Nothing, Datum::Nothing, Datum::Nothing])
        }
    };
    let kind = match kind {
        Kind::Error => ErrorKind::Plain,
        Kind::Type => ErrorKind::Type,
        Kind::Range => ErrorKind::Range,
    };
    let message = string::from_str(cx, &message);
    let error = error::new(cx, kind, message);
    let named = ["errno", "code", "syscall", "path", "dest"].into_iter().zip(properties);
    for (name, value) in named.filter(|(_, value)| !value.is_nothing()) {
        let (key, value) = (Key::from_utf8(cx, name), write(cx, value)?);
        object::add(cx, error, key, value, Attributes::DEFAULT);
    }
    Err(cx.throw(error))
}
