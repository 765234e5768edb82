//! <https://tc39.es/ecma262/#sec-date-objects>

mod text;

pub use text::iso_text;

use crate::prelude::*;
use perry_abi::cell::{layout, shape};
use perry_numeric::calendar::{self, Fields};
use perry_numeric::date_parser;
use perry_numeric::zone::Zone;
use std::time::{SystemTime, UNIX_EPOCH};
use text::Form;

const TIME: usize = FIRST_FIELD;

const YEAR: usize = 0;
const MONTH: usize = 1;
const DAY: usize = 2;
const HOURS: usize = 3;
const MINUTES: usize = 4;
const SECONDS: usize = 5;
const MILLISECONDS: usize = 6;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Clock {
    Local,
    Utc,
}
use Clock::{Local, Utc};

static CLASS: Class = Class::new(Tag::Date, 1, &PROTOTYPE).with_fixed_shape(shape::word(41, 3), layout::NONE);

pub static DATE: Intrinsic = Intrinsic::constructor(
    &Native::constructor("Date", 7, construct),
    &PROTOTYPE,
    &[
        Member::method("now", 0, |cx, _, _| Ok(cx.number(now()))),
        Member::method("parse", 1, |cx, _, args| parse(cx, args.get(0)).map(|time| cx.number(time))),
        Member::method("UTC", 7, |cx, _, args| compose(cx, args).map(|time| cx.number(calendar::clip(time)))),
    ],
);

static TO_UTC_STRING: Intrinsic =
    Intrinsic::function(&Native::new("toUTCString", 0, |cx, this, _| text::show(cx, this, Form::Utc)), &[]);

macro_rules! getter {
    ($name:literal, $clock:expr, $field:expr) => {
        Member::method($name, 0, |cx, this, _| read(cx, this, $clock, |time| calendar::fields(time)[$field]))
    };
}

macro_rules! setter {
    ($name:literal, $clock:expr, $first:expr, $last:expr) => {
        Member::method($name, ($last - $first + 1) as u16, |cx, this, args| {
            write(cx, this, args, $clock, $first..=$last)
        })
    };
}

static PROTOTYPE: Intrinsic = Intrinsic::prototype(
    &DATE,
    &[
        Member::method("toString", 0, |cx, this, _| text::show(cx, this, Form::Both)),
        Member::method("toDateString", 0, |cx, this, _| text::show(cx, this, Form::Date)),
        Member::method("toTimeString", 0, |cx, this, _| text::show(cx, this, Form::Time)),
        Member::method("toISOString", 0, text::to_iso_string),
        Member::intrinsic("toUTCString", &TO_UTC_STRING),
        Member::intrinsic("toGMTString", &TO_UTC_STRING),
        getter!("getDate", Local, DAY),
        setter!("setDate", Local, DAY, DAY),
        Member::method("getDay", 0, |cx, this, _| read(cx, this, Local, calendar::weekday)),
        getter!("getFullYear", Local, YEAR),
        setter!("setFullYear", Local, YEAR, DAY),
        getter!("getHours", Local, HOURS),
        setter!("setHours", Local, HOURS, MILLISECONDS),
        getter!("getMilliseconds", Local, MILLISECONDS),
        setter!("setMilliseconds", Local, MILLISECONDS, MILLISECONDS),
        getter!("getMinutes", Local, MINUTES),
        setter!("setMinutes", Local, MINUTES, MILLISECONDS),
        getter!("getMonth", Local, MONTH),
        setter!("setMonth", Local, MONTH, DAY),
        getter!("getSeconds", Local, SECONDS),
        setter!("setSeconds", Local, SECONDS, MILLISECONDS),
        Member::method("getTime", 0, get_time),
        Member::method("setTime", 1, set_time),
        Member::method("getTimezoneOffset", 0, get_offset),
        getter!("getUTCDate", Utc, DAY),
        setter!("setUTCDate", Utc, DAY, DAY),
        Member::method("getUTCDay", 0, |cx, this, _| read(cx, this, Utc, calendar::weekday)),
        getter!("getUTCFullYear", Utc, YEAR),
        setter!("setUTCFullYear", Utc, YEAR, DAY),
        getter!("getUTCHours", Utc, HOURS),
        setter!("setUTCHours", Utc, HOURS, MILLISECONDS),
        getter!("getUTCMilliseconds", Utc, MILLISECONDS),
        setter!("setUTCMilliseconds", Utc, MILLISECONDS, MILLISECONDS),
        getter!("getUTCMinutes", Utc, MINUTES),
        setter!("setUTCMinutes", Utc, MINUTES, MILLISECONDS),
        getter!("getUTCMonth", Utc, MONTH),
        setter!("setUTCMonth", Utc, MONTH, DAY),
        getter!("getUTCSeconds", Utc, SECONDS),
        setter!("setUTCSeconds", Utc, SECONDS, MILLISECONDS),
        Member::method("valueOf", 0, get_time),
        Member::method("getYear", 0, |cx, this, _| read(cx, this, Local, |time| calendar::fields(time)[YEAR] - 1900)),
        Member::method("setYear", 1, set_year),
        Member::method("toJSON", 1, to_json),
        Member::method("toLocaleString", 0, |cx, this, args| text::show_in_locale(cx, this, args, Form::Both)),
        Member::method("toLocaleDateString", 0, |cx, this, args| text::show_in_locale(cx, this, args, Form::Date)),
        Member::method("toLocaleTimeString", 0, |cx, this, args| text::show_in_locale(cx, this, args, Form::Time)),
        Member::method("@@toPrimitive", 1, to_primitive_by_hint).with_attributes(Attributes::CONFIGURABLE),
    ],
);

impl Clock {
    #[inline(always)]
    fn reading(self, cx: &Scope, time: f64) -> i64 {
        time as i64 + if self == Local { zone(cx).offset(time as i64) } else { 0 }
    }

    fn instant(self, cx: &Scope, reading: f64) -> f64 {
        calendar::clip(if self == Local { zone(cx).to_utc(reading) } else { reading })
    }
}

fn zone<'s>(cx: &Scope<'s>) -> &'s Zone {
    cx.isolate().state()
}

fn now() -> f64 {
    SystemTime::now().duration_since(UNIX_EPOCH).map_or(0.0, |elapsed| elapsed.as_millis() as f64)
}

pub fn new<'s>(cx: &mut Scope<'s>, time: f64) -> Handle<'s> {
    let date = CLASS.create(cx);
    store(cx, date, time);
    date
}

/// The time value of an object with [`Tag::Date`].
pub fn time_value(date: Value) -> f64 {
    date.at(TIME).number_value().unwrap_or(f64::NAN)
}

/// The same, for a date that is as it was born, under a prototype that no program has changed.
#[inline]
pub(crate) fn try_time(cx: &Scope, value: Value) -> Option<f64> {
    let prototype = CLASS.is_newborn(value).then(|| crate::shape::of(cx, value).known_prototype(cx))?;
    (prototype.is_cell() && !crate::shape::of(cx, prototype).has(crate::shape::flags::CHANGED))
        .then(|| time_value(value))
}

fn store<'s>(cx: &Scope<'s>, date: Handle, time: f64) -> Handle<'s> {
    date.set_field(cx, TIME, Value::number(time));
    cx.number(time)
}

fn this_time(cx: &mut Scope, this: Handle) -> JsResult<f64> {
    if this.has_tag(Tag::Date) {
        Ok(time_value(this.get(cx)))
    } else {
        Err(type_error!(cx, "this is not a Date object."))
    }
}

fn parse(cx: &mut Scope, text: Handle) -> JsResult<f64> {
    Ok(date_parser::parse(&to_flat_string(cx, text)?.text(cx).to_string(), zone(cx)))
}

fn full_year(year: f64) -> f64 {
    if (0.0..=99.0).contains(&year.trunc()) { 1900.0 + year.trunc() } else { year }
}

fn compose(cx: &mut Scope, args: Args) -> JsResult<f64> {
    let mut fields: Fields<f64> = [f64::NAN, 0.0, 1.0, 0.0, 0.0, 0.0, 0.0];
    for (field, argument) in fields.iter_mut().zip(args.iter()) {
        *field = to_number(cx, argument)?;
    }
    fields[YEAR] = full_year(fields[YEAR]);
    Ok(calendar::compose(fields))
}

fn construct<'s>(cx: &mut Scope<'s>, _: Handle<'s>, args: Args<'s>) -> JsResult<Handle<'s>> {
    if args.new_target().is_undefined() {
        return Ok(string::from_str(cx, &text::plain_text(cx, now(), Form::Both)));
    }
    let time = match args.len() {
        0 => now(),
        1 if args.get(0).has_tag(Tag::Date) => time_value(args.get(0).get(cx)),
        1 => match to_primitive(cx, args.get(0), Hint::Default)? {
            text if text.is_string() => parse(cx, text)?,
            other => calendar::clip(to_number(cx, other)?),
        },
        _ => compose(cx, args).map(|reading| Local.instant(cx, reading))?,
    };
    let date = CLASS.construct(cx, args)?;
    store(cx, date, time);
    Ok(date)
}

#[inline(always)]
fn read<'s>(cx: &mut Scope<'s>, this: Handle, clock: Clock, part: fn(i64) -> i64) -> JsResult<Handle<'s>> {
    let time = this_time(cx, this)?;
    Ok(if time.is_nan() { cx.number(time) } else { cx.int(part(clock.reading(cx, time)) as i32) })
}

/// Sets the first of the fields, and as many more as there are arguments.
#[inline(never)]
fn write<'s>(
    cx: &mut Scope<'s>,
    this: Handle,
    args: Args,
    clock: Clock,
    changed: std::ops::RangeInclusive<usize>,
) -> JsResult<Handle<'s>> {
    let (time, first) = (this_time(cx, this)?, *changed.start());
    let mut fields = fields_or_epoch(cx, time, clock);
    for (index, field) in fields[changed].iter_mut().enumerate().take(args.len().max(1)) {
        *field = to_number(cx, args.get(index))?;
    }
    Ok(if time.is_nan() && first != YEAR {
        cx.number(time)
    } else {
        store(cx, this, clock.instant(cx, calendar::compose(fields)))
    })
}

fn fields_or_epoch(cx: &Scope, time: f64, clock: Clock) -> Fields<f64> {
    calendar::fields(if time.is_nan() { 0 } else { clock.reading(cx, time) }).map(|field| field as f64)
}

fn get_offset<'s>(cx: &mut Scope<'s>, this: Handle<'s>, _: Args<'s>) -> JsResult<Handle<'s>> {
    this_time(cx, this)
        .map(|time| cx.number(if time.is_nan() { time } else { (-zone(cx).offset(time as i64) / 60_000) as f64 }))
}

fn get_time<'s>(cx: &mut Scope<'s>, this: Handle<'s>, _: Args<'s>) -> JsResult<Handle<'s>> {
    this_time(cx, this).map(|time| cx.number(time))
}

fn set_time<'s>(cx: &mut Scope<'s>, this: Handle<'s>, args: Args<'s>) -> JsResult<Handle<'s>> {
    this_time(cx, this)?;
    let time = calendar::clip(to_number(cx, args.get(0))?);
    Ok(store(cx, this, time))
}

fn set_year<'s>(cx: &mut Scope<'s>, this: Handle<'s>, args: Args<'s>) -> JsResult<Handle<'s>> {
    let mut fields = this_time(cx, this).map(|time| fields_or_epoch(cx, time, Local))?;
    fields[YEAR] = full_year(to_number(cx, args.get(0))?);
    Ok(store(cx, this, Local.instant(cx, calendar::compose(fields))))
}

fn to_json<'s>(cx: &mut Scope<'s>, this: Handle<'s>, _: Args<'s>) -> JsResult<Handle<'s>> {
    let object = to_object(cx, this)?;
    if to_primitive(cx, object, Hint::Number)?.number_value().is_some_and(|time| !time.is_finite()) {
        return Ok(Handle::NULL);
    }
    invoke(cx, object, name!(cx, "toISOString"), &[])
}

fn to_primitive_by_hint<'s>(cx: &mut Scope<'s>, this: Handle<'s>, args: Args<'s>) -> JsResult<Handle<'s>> {
    if !this.is_object() {
        return Err(error::incompatible_receiver(cx, "Date.prototype [ @@toPrimitive ]", this));
    }
    let hint = args.get(0);
    let is = |key: Key| hint.is_string() && string::equal(hint.get(cx), key.get(cx));
    if is(name!(cx, "number")) {
        ordinary_to_primitive(cx, this, Hint::Number)
    } else if is(name!(cx, "string")) || is(name!(cx, "default")) {
        ordinary_to_primitive(cx, this, Hint::String)
    } else {
        Err(type_error!(cx, "Invalid hint: {}", describe(cx, hint)))
    }
}
