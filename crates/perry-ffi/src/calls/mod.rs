//! JavaScript functions that call C.

mod quick;

use crate::convention::{self, REGISTERS, Returned};
use crate::home::Home;
use crate::objects;
use crate::signature::{Kind, Signature};
use crate::values::{self, invalid_value};
use perry_runtime::error::ErrorKind;
use perry_runtime::function::ENVIRONMENT;
use perry_runtime::prelude::*;
use smallvec::{SmallVec, smallvec};
use std::cell::Cell;

/// The most room for strings that is kept from one call to the next.
const MAX_SPARE_BYTES: usize = 1 << 16;
/// No call has so many arguments.
const REVOKED: usize = usize::MAX;

pub struct Function {
    /// How many arguments JavaScript must give.
    count: Cell<usize>,
    address: usize,
    home: *const Home,
    plain_ints: quick::PlainInts,
    /// The first parameter is `this`.
    is_method: bool,
    pub signature: Signature,
}

static GENERAL: Native = Native::new("", 0, general);

/// Takes an address, a signature, and whether the first parameter is `this`.
pub fn bind<'s>(cx: &mut Scope<'s>, _: Handle<'s>, args: Args<'s>) -> JsResult<Handle<'s>> {
    let (signature, is_method) = (Signature::read(cx, args.get(1))?, args.get(2).is_truthy());
    let entry = quick::entry_for(&signature, is_method).unwrap_or(&GENERAL);
    let function = Function::new(cx, values::address(cx, args.get(0)), signature, is_method);
    let made = function::new_native(cx, entry, &[]);
    cx.attach(made, ENVIRONMENT, function, 0);
    Ok(made)
}

/// Takes what `bind` gave, whose library is about to close.
pub fn revoke<'s>(cx: &mut Scope<'s>, _: Handle<'s>, args: Args<'s>) -> JsResult<Handle<'s>> {
    bound(cx, args.get(0)).count.set(REVOKED);
    Ok(Handle::UNDEFINED)
}

/// `function` must have come from [`bind`].
#[inline(always)]
pub fn bound<'a>(cx: &Scope, function: Handle<'a>) -> &'a Function {
    // SAFETY: `bind` attached one.
    unsafe { cx.attached(function, ENVIRONMENT) }
}

#[inline(never)]
fn general<'s>(cx: &mut Scope<'s>, this: Handle<'s>, args: Args<'s>) -> JsResult<Handle<'s>> {
    let function = bound(cx, args.callee());
    function.call(cx, this, args, values::decode)
}

impl Function {
    fn new(cx: &Scope, address: usize, signature: Signature, is_method: bool) -> Self {
        let plain_ints = quick::plain_ints(&signature);
        let count = Cell::new(signature.parameters.len() - usize::from(is_method));
        Self { count, address, home: Home::of(cx), plain_ints, is_method, signature }
    }

    #[inline(always)]
    fn home(&self) -> &Home {
        // SAFETY: a function is called only in its own isolate, which keeps the home.
        unsafe { &*self.home }
    }

    /// The general way. `decode` gives the value of the result's word.
    pub fn call<'s>(
        &self,
        cx: &mut Scope<'s>,
        this: Handle<'s>,
        args: Args<'s>,
        decode: impl FnOnce(&mut Scope<'s>, Kind, u64) -> JsResult<Handle<'s>>,
    ) -> JsResult<Handle<'s>> {
        let (home, mut strings) = (self.home(), self.home().spare_bytes.take());
        let result = self.fill_frame(cx, this, args, &mut strings).and_then(|frame| {
            // SAFETY: the program says that the function has this signature.
            let returned = home.call_out(cx, || unsafe { convention::call(self.address, &frame) });
            // The result may point into one of the strings.
            self.result(cx, returned, decode)
        });
        strings.clear();
        strings.shrink_to(MAX_SPARE_BYTES);
        home.spare_bytes.set(strings);
        result.and_then(|result| self.settle(cx).map(|()| result))
    }

    fn fill_frame<'s>(
        &self,
        cx: &mut Scope<'s>,
        this: Handle<'s>,
        args: Args<'s>,
        strings: &mut Vec<u8>,
    ) -> JsResult<SmallVec<[u64; 2 * REGISTERS]>> {
        let (home, Signature { parameters, frame_words, .. }) = (self.home(), &self.signature);
        let receiver = self.is_method.then_some(this);
        if self.count.get() == REVOKED {
            return Err(perry_node::throw_coded(cx, ErrorKind::Plain, "ERR_FFI_LIBRARY_CLOSED", "Library is closed"));
        } else if self.count.get() != args.len() {
            let message = format!("Invalid argument count: expected {}, got {}", self.count.get(), args.len());
            return Err(invalid_value(cx, &message));
        }
        let mut frame: SmallVec<[u64; 2 * REGISTERS]> = smallvec![0; *frame_words];
        let mut string_places = SmallVec::<[usize; 8]>::new();
        for (index, (parameter, value)) in parameters.iter().zip(receiver.into_iter().chain(args.iter())).enumerate() {
            let word = if value.is_string() && matches!(parameter.kind, Kind::Pointer | Kind::Text) {
                string_places.push(parameter.place);
                append_string(string::flatten(cx, value).text(cx), strings)
            } else {
                values::encode(cx, home, parameter.kind, value.get(cx))
            };
            match word.filter(|&word| word != 0 || index != 0 || receiver.is_none()) {
                Some(word) => frame[parameter.place] = word,
                None => {
                    let position = index.checked_sub(usize::from(receiver.is_some()));
                    let subject = position.map_or("The receiver".into(), |position| format!("Argument {position}"));
                    return Err(invalid_value(
                        cx,
                        &format!("{subject} {}", values::complaint(home, parameter.kind, value.get(cx))),
                    ));
                }
            }
        }
        string_places.into_iter().for_each(|place| frame[place] += strings.as_ptr() as u64);
        for parameter in parameters {
            objects::give_reference(home, parameter.kind, frame[parameter.place]);
        }
        Ok(frame)
    }

    #[inline(always)]
    fn result<'s>(
        &self,
        cx: &mut Scope<'s>,
        returned: Returned,
        decode: impl FnOnce(&mut Scope<'s>, Kind, u64) -> JsResult<Handle<'s>>,
    ) -> JsResult<Handle<'s>> {
        let (home, kind) = (self.home(), self.signature.result);
        let word = values::result_word(kind, returned);
        if home.is_disturbed() {
            objects::drop_reference(home, kind, word);
            return Ok(Handle::UNDEFINED);
        }
        decode(cx, kind, word)
    }

    /// A worker may end here, so the caller must own nothing.
    #[inline(always)]
    fn settle(&self, cx: &mut Scope) -> JsResult<()> {
        self.home().check(cx)?;
        // A program that makes objects in one long loop must release some too.
        if matches!(self.signature.result, Kind::Borrowed(_) | Kind::Owned(_)) {
            objects::tidy(cx);
        }
        Ok(())
    }

    #[inline(never)]
    fn finish_out_of_line<'s>(&self, cx: &mut Scope<'s>, returned: Returned) -> JsResult<Handle<'s>> {
        let result = self.result(cx, returned, values::decode)?;
        self.settle(cx).map(|()| result)
    }
}

/// Gives where the C string starts, unless the text has a zero of its own.
fn append_string(text: Text, strings: &mut Vec<u8>) -> Option<u64> {
    let start = strings.len();
    text.write_utf8(strings);
    let is_whole = !strings[start..].contains(&0);
    strings.push(0);
    is_whole.then_some(start as u64)
}
