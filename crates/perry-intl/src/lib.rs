//! The native half of `Intl`, as [operations](perry_datum). `runtime/node/intl/` reads the options and resolves the
//! locale. Tables are split where their data is large, since each is linked only into programs that load it.

extern crate alloc;

pub mod collation;
mod data;
pub mod dates;
pub mod locales;
pub mod names;
pub mod numbers;
pub mod text;
pub mod zones;

use icu_locale::Locale;
use perry_datum::{Datum, Failure, Kind, Outcome};
use std::fmt::Display;

fn locale(tag: &Datum) -> Outcome<Locale> {
    tag.text().parse().map_err(|_| Failure::new(Kind::Range, "", format!("Invalid language tag: {}", tag.text())))
}

fn no_data(error: impl Display) -> Failure {
    Failure::new(Kind::Range, "", format!("Intl has no data for this: {error}"))
}

/// Text in pieces, each with the name of its type.
#[derive(Default)]
struct Parts(Vec<(&'static str, String)>);

impl Parts {
    fn push(&mut self, kind: &'static str, text: &str) {
        match self.0.last_mut() {
            _ if text.is_empty() => {}
            Some((last, earlier)) if *last == kind => earlier.push_str(text),
            _ => self.0.push((kind, text.into())),
        }
    }

    /// Either the whole text, or each type followed by its piece.
    fn finish(self, as_parts: bool) -> Datum<'static> {
        match as_parts {
            true => self.0.into_iter().flat_map(|(kind, text)| [Datum::from(kind), text.into()]).collect(),
            false => self.0.into_iter().map(|(_, text)| text).collect::<String>().into(),
        }
    }
}
