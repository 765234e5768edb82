//! Entries for signatures of up to six arguments, one for each shape. They convert in line and call with no frame, and
//! leave anything unusual, such as a long string or a fault to report, to the general way.

use super::{REVOKED, bound, general};
use crate::convention::{self, INTEGER_REGISTERS};
use crate::home::Home;
use crate::signature::{Kind, Signature};
use crate::{objects, values};
use perry_runtime::prelude::*;
use std::mem::MaybeUninit;

const MOST: usize = 6;

/// What a signature's parameters are.
mod mix {
    /// Of at most 32 bits.
    pub const INTEGERS: u8 = 0;
    pub const DOUBLES: u8 = 1;
    /// Anything but floats.
    pub const WORDS: u8 = 2;
    pub const ANY: u8 = 3;
}

macro_rules! entries {
    ($mix:ident, $is_method:literal) => {
        entries!($mix, $is_method, 0 1 2 3 4 5 6)
    };
    // A function of this name gets a whole entry of its own.
    ($mix:ident, $is_method:literal, $($count:literal)*) => {
        &[$(Native::new("call", 0, enter::<$count, { mix::$mix }, $is_method>)),*]
    };
}

static INTEGERS: &[Native] = entries!(INTEGERS, false);
static DOUBLES: &[Native] = entries!(DOUBLES, false, 0 1 2 3);
static WORDS: [&[Native]; 2] = [entries!(WORDS, false), entries!(WORDS, true)];
static ANY: [&[Native]; 2] = [entries!(ANY, false), entries!(ANY, true)];

pub fn entry_for(signature: &Signature, is_method: bool) -> Option<&'static Native> {
    let count = signature.parameters.len();
    let all = |test: fn(Kind) -> bool| signature.parameters.iter().all(|parameter| test(parameter.kind));
    let entries = match () {
        _ if !all(|kind| !matches!(kind, Kind::Owned(_))) => return None,
        _ if !is_method && all(|kind| kind.range().is_some()) => INTEGERS,
        _ if count < DOUBLES.len() && all(|kind| kind == Kind::Float64) => DOUBLES,
        _ if all(|kind| !kind.is_float()) => WORDS[usize::from(is_method)],
        _ => ANY[usize::from(is_method)],
    };
    entries.get(count)
}

/// For each parameter, the least int32 that is its own word, and how many from there on are.
pub type PlainInts = [(i64, u64); MOST];

pub fn plain_ints(signature: &Signature) -> PlainInts {
    std::array::from_fn(|index| {
        let range = signature.parameters.get(index).and_then(|parameter| parameter.kind.range());
        range.map_or((0, 0), |(least, most)| (least, (most - least + 1) as u64))
    })
}

#[inline(always)]
fn enter<'s, const N: usize, const MIX: u8, const IS_METHOD: bool>(
    cx: &mut Scope<'s>,
    this: Handle<'s>,
    args: Args<'s>,
) -> JsResult<Handle<'s>> {
    let (function, skipped) = (bound(cx, args.callee()), usize::from(IS_METHOD));
    if args.len() + skipped != N || function.count.get() == REVOKED {
        return general(cx, this, args);
    }
    // SAFETY: `entry_for` chose this entry by the number of parameters.
    let (home, parameters) = (function.home(), unsafe { function.signature.parameters.get_unchecked(..N) });
    let (mut integers, mut floats, mut room) = ([0; N], [0; N], [MaybeUninit::uninit(); 256]);
    let mut room = &mut room[..];
    for (index, parameter) in parameters.iter().enumerate() {
        let value = if index < skipped { this } else { args.get(index - skipped) }.get(cx);
        let (least, span) = function.plain_ints[index];
        let word = match (value.int_value().map(i64::from), parameter.kind) {
            _ if MIX == mix::DOUBLES => value.number_value().map(f64::to_bits),
            (_, Kind::Borrowed(id)) if index < skipped => objects::unwrap(cx, home, id, value),
            (Some(int), _) if ((int - least) as u64) < span => Some(int as u64),
            _ if MIX == mix::INTEGERS => None,
            (_, Kind::Float64) if MIX == mix::ANY => value.number_value().map(f64::to_bits),
            (_, Kind::Pointer | Kind::Uint64) if value.is_bigint() => values::unsigned(value),
            (_, kind) => encode_out_of_line(cx, home, kind, value, &mut room),
        };
        let Some(word) = word else { return general(cx, this, args) };
        match parameter.place.checked_sub(INTEGER_REGISTERS) {
            _ if MIX == mix::DOUBLES => floats[index] = word,
            _ if MIX != mix::ANY => integers[index] = word,
            Some(place) => floats[place] = word,
            None => integers[parameter.place] = word,
        }
    }
    let integers = if MIX == mix::DOUBLES { &[] } else { &integers[..] };
    let floats = if MIX == mix::DOUBLES || MIX == mix::ANY { &floats[..] } else { &[] };
    // SAFETY: the program says that the function has this signature, which is all in registers.
    let returned = home.call_out(cx, || unsafe { convention::call_in_registers(function.address, integers, floats) });
    match function.signature.result {
        Kind::Int32 if !home.is_disturbed() => Ok(cx.int(returned.integer as i32)),
        Kind::Float64 if !home.is_disturbed() => {
            // SAFETY: the bits are a number. Finding whether it is an int32 would take as long as the call.
            Ok(cx.root(unsafe { Value::from_bits(perry_abi::value::box_double(returned.float)) }))
        }
        Kind::Void if !home.is_disturbed() => Ok(Handle::UNDEFINED),
        _ => function.finish_out_of_line(cx, returned),
    }
}

/// It also takes a flat string of ASCII, if that fits in `room`.
#[inline(never)]
fn encode_out_of_line(
    cx: &Scope,
    home: &Home,
    kind: Kind,
    value: Value,
    room: &mut &mut [MaybeUninit<u8>],
) -> Option<u64> {
    if !value.is_string() || !matches!(kind, Kind::Pointer | Kind::Text) {
        return values::encode(cx, home, kind, value);
    }
    let Text::Latin1(bytes) = string::try_text(value)? else { return None };
    let (last, copy) = room.split_off_mut(..bytes.len() + 1)?.split_last_mut()?;
    last.write(0);
    let is_ascii = bytes.iter().fold(true, |all, &byte| all & (byte as i8 > 0));
    is_ascii.then(|| copy.write_copy_of_slice(bytes).as_ptr() as u64)
}
