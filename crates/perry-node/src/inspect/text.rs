//! Primitives, quoting, colours and widths.

use super::Options;
use perry_runtime::prelude::*;
use perry_runtime::string::NumberText;
use std::fmt::Write;

/// A string no longer than this stays on one line.
const MIN_SPLIT_LENGTH: usize = 16;

#[derive(Clone, Copy)]
pub(super) enum Style {
    Special,
    Number,
    Undefined,
    Null,
    String,
    Symbol,
    Date,
    RegExp,
}

impl Style {
    pub fn named(name: &str) -> Option<Self> {
        Some(match name {
            "special" => Self::Special,
            "number" | "bigint" | "boolean" => Self::Number,
            "undefined" => Self::Undefined,
            "null" => Self::Null,
            "string" => Self::String,
            "symbol" => Self::Symbol,
            "date" => Self::Date,
            "regexp" => Self::RegExp,
            _ => return None,
        })
    }

    pub fn paint(self, text: &str) -> String {
        let (on, off) = match self {
            Self::Special => (36, 39),
            Self::Number => (33, 39),
            Self::Undefined => (90, 39),
            Self::Null => (1, 22),
            Self::String | Self::Symbol => (32, 39),
            Self::Date => (35, 39),
            Self::RegExp => (31, 39),
        };
        format!("\x1b[{on}m{text}\x1b[{off}m")
    }

    pub fn of_primitive(value: Handle) -> Self {
        if value.is_null() { Self::Null } else { Self::named(type_name(value)).unwrap_or(Self::Special) }
    }
}

pub(super) fn plural(count: usize) -> &'static str {
    if count == 1 { "" } else { "s" }
}

/// Indents every line but the first.
pub(super) fn indent(text: &str, by: usize) -> String {
    text.replace('\n', &format!("\n{}", " ".repeat(by)))
}

pub(super) fn is_identifier(text: Text) -> bool {
    let allowed = |(index, character): (usize, char)| {
        character.is_ascii_alphabetic() || character == '_' || index > 0 && character.is_ascii_digit()
    };
    !text.is_empty() && text.chars().enumerate().all(allowed)
}

pub(super) fn escape(units: impl Iterator<Item = u16>, quote: Option<char>) -> String {
    let mut out = String::new();
    for decoded in char::decode_utf16(units) {
        _ = match decoded {
            Ok(control @ ('\x08'..='\n' | '\x0C' | '\r')) => {
                write!(out, "\\{}", char::from(b"btnvfr"[control as usize - 8]))
            }
            Ok(control) if control.is_control() => write!(out, "\\x{:02X}", u32::from(control)),
            Ok(special) if special == '\\' || Some(special) == quote => write!(out, "\\{special}"),
            Ok(character) => out.write_char(character),
            Err(lone) => write!(out, "\\u{:04x}", lone.unpaired_surrogate()),
        };
    }
    out
}

/// In the first kind of quotes that the text does not contain.
pub fn quote(text: Text) -> String {
    let has = |wanted: char| text.units().any(|unit| unit == wanted as u16);
    let usable = |&quote: &char| !has(quote) && (quote != '`' || !text.to_string().contains("${"));
    let quote = ['\'', '"', '`'].into_iter().find(usable).unwrap_or('\'');
    format!("{quote}{}{quote}", escape(text.units(), Some(quote)))
}

pub(super) fn number(value: f64, options: &Options) -> String {
    let text = if value == 0.0 && value.is_sign_negative() {
        "-0".to_owned()
    } else {
        NumberText::new(value).as_str().to_owned()
    };
    options.styled(
        if options.numeric_separator && value.is_finite() && !text.contains('e') { separate(&text) } else { text },
        Style::Number,
    )
}

/// Puts an underscore at every third digit from the point.
fn separate(number: &str) -> String {
    let (point, mut out) = (number.find('.').unwrap_or(number.len()), String::new());
    for (index, character) in number.char_indices() {
        let distance = if index > point { index - point - 1 } else { point - index };
        let is_between_digits = character != '.' && out.ends_with(|last: char| last.is_ascii_digit());
        out.extend((is_between_digits && distance % 3 == 0).then_some('_').into_iter().chain([character]));
    }
    out
}

pub(super) fn primitive(cx: &mut Scope, value: Handle, options: &Options, indentation: usize) -> String {
    if let Some(value) = value.number_value() {
        return number(value, options);
    } else if value.is_string() {
        return long_string(string::flatten(cx, value).text(cx), options, indentation);
    }
    let text = match describe(cx, value) {
        digits if value.is_bigint() => (if options.numeric_separator { separate(&digits) } else { digits }) + "n",
        text => text,
    };
    options.styled(text, Style::of_primitive(value))
}

fn long_string(whole: Text, options: &Options, indentation: usize) -> String {
    let text = whole.slice(0..whole.len().min(options.max_string_length));
    let splits = !options.is_fully_compact()
        && text.len() > MIN_SPLIT_LENGTH
        && (text.len() + indentation + 4) as f64 > options.break_length;
    let (mut lines, mut start) = (Vec::new(), 0);
    for end in (1..text.len()).filter(|&end| splits && text.unit(end - 1) == 0xA).chain([text.len()]) {
        lines.push(options.styled(quote(text.slice(start..end)), Style::String));
        start = end;
    }
    let joined = lines.join(&format!(" +\n{}", " ".repeat(indentation + 2)));
    match whole.len() - text.len() {
        0 => joined,
        rest => format!("{joined}... {rest} more character{}", plural(rest)),
    }
}

/// Without a terminal's control sequences.
pub fn strip_escapes(text: &str) -> String {
    let (mut out, mut characters) = (String::with_capacity(text.len()), text.chars().peekable());
    while let Some(character) = characters.next() {
        if character == '\u{9B}' || character == '\x1b' && characters.next_if_eq(&'[').is_some() {
            characters.find(|last| ('@'..='~').contains(last));
        } else if character == '\x1b' && characters.next_if_eq(&']').is_some() {
            if characters.find(|last| matches!(last, '\x07' | '\x1b' | '\u{9C}')) == Some('\x1b') {
                characters.next();
            }
        } else {
            out.push(character);
        }
    }
    out
}

/// The length that a program would see, without any colours.
pub(super) fn length(text: &str, colors: bool) -> usize {
    if colors { strip_escapes(text).encode_utf16().count() } else { text.encode_utf16().count() }
}

/// The columns that a text takes in a terminal.
pub fn width(text: &str) -> usize {
    let columns = |character: char| unicode_width::UnicodeWidthChar::width(character).unwrap_or(0);
    if text.contains('\x1b') { strip_escapes(text).chars().map(columns).sum() } else { text.chars().map(columns).sum() }
}
