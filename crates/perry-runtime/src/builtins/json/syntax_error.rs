//! What is wrong with a JSON text, in V8's words.

use crate::prelude::*;

/// How many units on each side of an unexpected one are shown.
const CONTEXT: usize = 10;

pub(super) enum Fault {
    Said(&'static str),
    /// Whatever is there was not expected.
    Token,
    Trailing,
}

pub(super) fn throw(cx: &mut Scope, text: Text, at: usize, fault: Fault) -> Thrown {
    let length = text.len();
    let what = match (fault, (at < length).then(|| text.unit(at))) {
        (Fault::Said(what), _) => format!("{what} in"),
        (Fault::Trailing, _) => "Unexpected non-whitespace character after".to_owned(),
        (Fault::Token, None) => return throw_error!(cx, Syntax, "Unexpected end of JSON input"),
        (Fault::Token, Some(0x2D | 0x30..=0x39)) => "Unexpected number in".to_owned(),
        (Fault::Token, Some(0x22)) => "Unexpected string in".to_owned(),
        _ if ["undefined", "NaN", "Infinity", "[object Object]"].iter().any(|usual| text.is(usual)) => {
            return throw_error!(cx, Syntax, "\"{text}\" is not valid JSON");
        }
        _ => {
            let (cut_start, cut_end) =
                (length > 2 * CONTEXT && at >= CONTEXT, length > 2 * CONTEXT && at < length - CONTEXT);
            let shown =
                text.slice(if cut_start { at - CONTEXT } else { 0 }..if cut_end { at + CONTEXT } else { length });
            let [before, after] = [cut_start, cut_end].map(|cut| if cut { "..." } else { "" });
            let token = text.slice(at..at + 1);
            return throw_error!(
                cx,
                Syntax,
                "Unexpected token '{token}', {before}\"{shown}\"{after} is not valid JSON"
            );
        }
    };
    let ends_line = |&index: &usize| {
        text.unit(index) == 0xA || text.unit(index) == 0xD && (index + 1 == at || text.unit(index + 1) != 0xA)
    };
    let (line, start) = (0..at).filter(ends_line).fold((1, 0), |(line, _), end| (line + 1, end + 1));
    throw_error!(cx, Syntax, "{what} JSON at position {at} (line {line} column {})", at - start + 1)
}
