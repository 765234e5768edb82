//! Dates as text.

use super::{Clock, this_time};
use crate::builtins::locale;
use crate::prelude::*;
use perry_numeric::calendar::{self, MONTHS, WEEKDAYS};
use perry_numeric::{format, zone};

const INVALID: &str = "Invalid Date";

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Form {
    Date,
    Time,
    Both,
    Utc,
}

/// What `toISOString` gives, if the time is valid.
pub fn iso_text(time: f64) -> Option<String> {
    let [year, month, day, hours, minutes, seconds, milliseconds] =
        (!time.is_nan()).then(|| calendar::fields(time as i64))?;
    let mut text = Vec::with_capacity(27);
    text.extend((!(0..=9999).contains(&year)).then_some(if year < 0 { b'-' } else { b'+' }));
    let (fields, widths) =
        ([year, month + 1, day, hours, minutes, seconds, milliseconds], [4 + 2 * text.len(), 2, 2, 2, 2, 2, 3]);
    for ((field, width), after) in fields.into_iter().zip(widths).zip(b"--T::.Z") {
        format::push_integer(&mut text, field.unsigned_abs(), 10, width);
        text.push(*after);
    }
    String::from_utf8(text).ok()
}

pub(super) fn to_iso_string<'s>(cx: &mut Scope<'s>, this: Handle<'s>, _: Args<'s>) -> JsResult<Handle<'s>> {
    match iso_text(this_time(cx, this)?) {
        Some(text) => Ok(string::from_str(cx, &text)),
        None => Err(range_error!(cx, "Invalid time value")),
    }
}

pub(super) fn plain_text(cx: &Scope, time: f64, form: Form) -> String {
    if time.is_nan() {
        return INVALID.to_owned();
    }
    let reading = if form == Form::Utc { Clock::Utc } else { Clock::Local }.reading(cx, time);
    let [year, month, day, hours, minutes, seconds, _] = calendar::fields(reading);
    let (weekday, month) = (WEEKDAYS[calendar::weekday(reading) as usize], MONTHS[month as usize]);
    let year = format!("{}{:04}", if year < 0 { "-" } else { "" }, year.abs());
    let clock = format!("{hours:02}:{minutes:02}:{seconds:02} GMT");
    let east = (reading - time as i64) / 60_000;
    let zoned = || format!("{clock}{:+05} ({})", east / 60 * 100 + east % 60, zone::name(time as i64));
    match form {
        Form::Utc => format!("{weekday}, {day:02} {month} {year} {clock}"),
        Form::Date => format!("{weekday} {month} {day:02} {year}"),
        Form::Time => zoned(),
        Form::Both => format!("{weekday} {month} {day:02} {year} {}", zoned()),
    }
}

pub(super) fn show<'s>(cx: &mut Scope<'s>, this: Handle, form: Form) -> JsResult<Handle<'s>> {
    let text = this_time(cx, this).map(|time| plain_text(cx, time, form))?;
    Ok(string::from_str(cx, &text))
}

pub(super) fn show_in_locale<'s>(cx: &mut Scope<'s>, this: Handle, args: Args, form: Form) -> JsResult<Handle<'s>> {
    let time = this_time(cx, this)?;
    if time.is_nan() {
        return Ok(string::from_str(cx, INVALID));
    }
    let clock = match locale::simple_options(cx, args, ["timeZone"])? {
        Some([zone]) if zone.is_undefined() => Clock::Local,
        Some([zone]) if describe(cx, zone) == "UTC" => Clock::Utc,
        _ => {
            let wanted = match form {
                Form::Date => name!(cx, "date"),
                Form::Time => name!(cx, "time"),
                Form::Both | Form::Utc => name!(cx, "all"),
            };
            return locale::delegate(
                cx,
                "date_time_format",
                name!(cx, "toLocaleString"),
                &[cx.number(time), cx.root(wanted)],
                args,
            );
        }
    };
    let [year, month, day, hours, minutes, seconds, _] = calendar::fields(clock.reading(cx, time));
    let date = format!("{}/{day}/{}", month + 1, if year > 0 { year } else { 1 - year });
    let time = format!("{}:{minutes:02}:{seconds:02} {}", (hours + 11) % 12 + 1, if hours < 12 { "AM" } else { "PM" });
    let text = match form {
        Form::Date => date,
        Form::Time => time,
        Form::Both | Form::Utc => format!("{date}, {time}"),
    };
    Ok(string::from_str(cx, &text))
}
