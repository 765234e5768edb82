//! The `toLocale...` methods and `localeCompare`. American English with few options is done here. For the rest, the
//! compiler includes a module of `Intl` wherever one of these methods is given such arguments.

use crate::parts;
use crate::prelude::*;
use std::cmp::Ordering;

/// The values of the `known` options, if the arguments ask for the default locale and have no other option.
pub(super) fn simple_options<'s, const N: usize>(
    cx: &mut Scope<'s>,
    args: Args,
    known: [&str; N],
) -> JsResult<Option<[Handle<'s>; N]>> {
    let is_english = |tag: Value| string::try_text(tag).is_some_and(|text| text.is("en-US") || text.is("en"));
    let (locales, options, mut values) = (args.get(0), args.get(1), [Handle::UNDEFINED; N]);
    if !(locales.is_undefined() || locales.is_string() && is_english(locales.get(cx))) {
        return Ok(None);
    } else if options.is_undefined() {
        return Ok(Some(values));
    } else if N == 0 || !options.has_tag(Tag::Object) {
        return Ok(None);
    }
    for key in object::own_keys(cx, options)?.iter() {
        let Some(index) = known.iter().position(|name| key.text().is_some_and(|text| text.is(name))) else {
            return Ok(None);
        };
        values[index] = get(cx, options, key)?;
    }
    Ok(Some(values))
}

/// Calls a function of `node:internal/intl/MODULE` with `first`, the locales and the options.
pub(super) fn delegate<'s>(
    cx: &mut Scope<'s>,
    module: &str,
    function: Key,
    first: &[Handle],
    args: Args,
) -> JsResult<Handle<'s>> {
    let name = string::from_str(cx, &format!("internal/intl/{module}"));
    let exports =
        parts::is_linked(cx, Part::Modules).then(|| parts::call(cx, Part::Modules, "getBuiltinModule", &[name]));
    let exports = exports.transpose()?.and_then(Peek::to_option).ok_or_else(|| left_out(cx))?;
    let function = get(cx, exports, function)?;
    call_with(cx, function, Handle::UNDEFINED, (first, &[args.get(0), args.get(1)][..]))
}

fn left_out(cx: &mut Scope) -> Thrown {
    type_error!(cx, "This part of Intl was left out of this executable; compile with --whole-library to keep it")
}

/// `size` is as `String` gives it.
pub(super) fn format_number<'s>(
    cx: &mut Scope<'s>,
    this: Handle,
    size: &str,
    negative: bool,
    args: Args,
) -> JsResult<Handle<'s>> {
    const NAMES: [&str; 3] = ["minimumFractionDigits", "maximumFractionDigits", "useGrouping"];
    let Some([fewest, most, grouping]) = simple_options(cx, args, NAMES)? else {
        return delegate(cx, "number_format", name!(cx, "toLocaleString"), &[this], args);
    };
    let mut places =
        |value: Handle, name: &str| match value.to_option().map(|value| to_number(cx, value)).transpose()? {
            Some(count) if !(0.0..=100.0).contains(&count) => Err(range_error!(cx, "{name} value is out of range.")),
            count => Ok(count.map(|count| count as usize)),
        };
    let fewest = places(fewest, NAMES[0])?.unwrap_or(0);
    let most = places(most, NAMES[1])?.unwrap_or(fewest.max(3));
    if most < fewest {
        return Err(range_error!(cx, "maximumFractionDigits value is out of range."));
    }
    let mut text = String::from(if negative { "-" } else { "" });
    match size {
        "NaN" => text.push_str(size),
        "Infinity" => text.push('∞'),
        _ => {
            let digits = perry_numeric::format::round_decimal(size, most);
            let (whole, fraction) = digits.split_at(digits.len() - most);
            for (index, &digit) in whole.iter().enumerate() {
                let starts_group = index > 0 && (whole.len() - index) % 3 == 0;
                text.extend((starts_group && (grouping.is_undefined() || grouping.is_truthy())).then_some(','));
                text.push(digit.into());
            }
            let kept = fraction.iter().rposition(|&digit| digit != b'0').map_or(0, |last| last + 1).max(fewest);
            text.extend(
                (kept > 0).then_some('.').into_iter().chain(fraction[..kept].iter().map(|&digit| char::from(digit))),
            );
        }
    }
    Ok(string::from_str(cx, &text))
}

/// ASCII as the root collation orders it, but for upper case.
const ASCII_ORDER: &[u8] = b"\t\n\x0B\x0C\r _-,;:!?.'\"()[]{}@*/\\&#%`^+<=>|~$0123456789abcdefghijklmnopqrstuvwxyz";
const ASCII_WEIGHTS: [u8; 128] = {
    let (mut weights, mut index) = ([0; 128], 0);
    while index < ASCII_ORDER.len() {
        weights[ASCII_ORDER[index] as usize] = index as u8 + 1;
        weights[ASCII_ORDER[index].to_ascii_uppercase() as usize] = index as u8 + 1;
        index += 1;
    }
    weights
};

/// The order, if printable ASCII settles it.
#[inline]
fn compare_ascii(left: Text, right: Text) -> Option<Ordering> {
    let weight = |unit: u16| ASCII_WEIGHTS.get(usize::from(unit)).filter(|&&weight| weight != 0);
    let mut by_case = Ordering::Equal;
    for (left, right) in left.units().zip(right.units()) {
        match weight(left)?.cmp(weight(right)?) {
            Ordering::Equal => by_case = by_case.then(right.cmp(&left)),
            order => return Some(order),
        }
    }
    let common = left.len().min(right.len());
    [left, right].iter().filter(|text| text.len() > common).try_for_each(|text| weight(text.unit(common)).map(drop))?;
    Some(left.len().cmp(&right.len()).then(by_case))
}

pub(super) fn compare<'s>(cx: &mut Scope<'s>, left: Flat, right: Flat, args: Args) -> JsResult<Handle<'s>> {
    let both = [left.handle(), right.handle()];
    if simple_options(cx, args, [])?.is_none() {
        return delegate(cx, "collator", name!(cx, "localeCompare"), &both, args);
    } else if let Some(order) = compare_ascii(left.text(cx), right.text(cx)) {
        return Ok(cx.int(order as i32));
    }
    let kept = cx.isolate().state::<RootCollation>();
    if kept.0.get().is_none() {
        let exports = parts::native(cx, "root_collation").ok_or_else(|| left_out(cx))?;
        let function = get(cx, exports, name!(cx, "compare"))?;
        kept.0.get_or_init(|| Persistent::new(cx, function));
    }
    call(cx, kept.0.get().map_or(Handle::UNDEFINED, Persistent::handle), Handle::UNDEFINED, &both)
}

/// The function that compares by the default order.
#[derive(Default)]
struct RootCollation(std::cell::OnceCell<Persistent>);
