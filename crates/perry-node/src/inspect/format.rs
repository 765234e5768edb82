//! `util.format`: a first string with `%` in it, and then any values.

use super::{Options, inspect, text};
use perry_runtime::builtins::{GLOBAL, number, proxy};
use perry_runtime::parts;
use perry_runtime::prelude::*;

/// Appends the text to `out`.
pub fn format(cx: &mut Scope, out: &mut StringBuilder, mut args: Args, options: Options) -> JsResult<()> {
    let mut separator = "";
    if args.len() > 1 && args.get(0).is_string() {
        let (template, mut copied, mut at) = (string::flatten(cx, args.get(0)), 0, 0);
        (args, separator) = (args.skip(1), " ");
        while let Some(percent) =
            perry_runtime::builtins::string::search::find(template.text(cx), Text::Latin1(b"%"), at)
            && percent + 1 < string::length(template)
        {
            let (cx, letter) = (&mut *cx.nested(), percent + 1);
            let letter = template.text(cx).unit(letter).min(0x80) as u8;
            at = percent + 2;
            if letter == b'%' {
                out.push_text(template.text(cx).slice(copied..percent + 1));
                copied = at;
            } else if b"sdifjoOc".contains(&letter) && !args.is_empty() {
                out.push_text(template.text(cx).slice(copied..percent));
                directive(cx, out, letter, args.get(0), options)?;
                (args, copied) = (args.skip(1), at);
            }
        }
        out.push_text(template.text(cx).slice(copied..string::length(template)));
    }
    for value in args.iter() {
        out.push_str(std::mem::replace(&mut separator, " "));
        if value.is_string() {
            out.push_string(value.get(cx));
        } else {
            out.push_str(&inspect(cx, value, options)?);
        }
    }
    Ok(())
}

fn directive(cx: &mut Scope, out: &mut StringBuilder, letter: u8, value: Handle, options: Options) -> JsResult<()> {
    let plain = Options { colors: false, ..options };
    let text = match letter {
        b'c' => return Ok(()),
        b'o' => inspect(cx, value, Options { show_hidden: true, show_proxy: true, depth: 4.0, ..options })?,
        b'O' => inspect(cx, value, options)?,
        b'j' => match parts::call(cx, Part::Json, "JSON.stringify", &[value]).map_err(|thrown| cx.catch(thrown)) {
            Ok(text) => describe(cx, text),
            Err(error) if describe(cx, error).starts_with("TypeError: Converting circular") => "[Circular]".to_owned(),
            Err(error) => return Err(cx.throw(error)),
        },
        b's' if value.is_string() || value.is_callable() || value.is_object() && has_own_conversion(cx, value)? => {
            return to_string(cx, value).map(|text| out.push_string(text.get(cx)));
        }
        b's' => inspect(cx, value, Options { compact: Some(3.0), depth: 0.0, ..plain })?,
        b'd' | b'i' if value.is_bigint() => inspect(cx, value, plain)?,
        _ if value.is_symbol() => "NaN".to_owned(),
        b'd' => text::number(to_number(cx, value)?, &plain),
        _ => {
            let parser = if letter == b'i' { &number::PARSE_INT } else { &number::PARSE_FLOAT }.get(cx);
            call(cx, parser, Handle::UNDEFINED, &[value]).and_then(|number| inspect(cx, number, plain))?
        }
    };
    out.push_str(&text);
    Ok(())
}

/// Whether an object becomes a string by a method that a program wrote.
fn has_own_conversion(cx: &mut Scope, object: Handle) -> JsResult<bool> {
    let holder = cx.variable(object);
    while proxy::is_proxy(holder) {
        holder.set(holder.field(cx, proxy::TARGET));
    }
    let (target, global) = (cx.root(holder), GLOBAL.get(cx));
    while holder.is_object() {
        let cx = &mut *cx.nested();
        if has_own_property(cx, holder.handle(), name!(cx, "toString"))?
            || has_own_property(cx, holder.handle(), symbol::TO_PRIMITIVE)?
        {
            let constructor = object::get_own_property(cx, holder.handle(), name!(cx, "constructor"))?
                .filter(|own| own.value.is_callable());
            let Some(constructor) = constructor.filter(|_| !holder.is(target)) else { return Ok(true) };
            let name = get(cx, constructor.value, name!(cx, "name")).and_then(|name| to_property_key(cx, name))?;
            let is_built_in = function::record(constructor.value).source.len == 0 && name != name!(cx, "Buffer");
            return Ok(!(is_built_in && has_own_property(cx, global, name)?));
        }
        holder.set(object::get_prototype_of(cx, holder.handle())?);
    }
    Ok(false)
}
