//! Language tags, and what depends on little more than one.

use crate::{data, locale, no_data};
use icu_calendar::week::WeekInformation;
use icu_locale::{LocaleCanonicalizer, LocaleDirectionality, LocaleExpander};
use perry_datum::{Datum, Operation, list};

pub static OPERATIONS: &[Operation] = &[
    ("canonicalize", |args| {
        let mut locale = locale(&args[0])?;
        LocaleCanonicalizer::new_common().canonicalize(&mut locale);
        Ok(locale.to_string().into())
    }),
    // Every language with data of its own has a word for "and".
    ("isSupported", |args| {
        let locale = locale(&args[0])?;
        let found = data::load::<icu_list::provider::ListAndV1>(&icu_list::provider::Baked, &locale, "W");
        let has_own = found.is_some_and(|it| it.metadata.locale.is_none_or(|fallback| !fallback.is_unknown()));
        Ok((has_own && !locale.id.language.is_unknown()).into())
    }),
];

/// For `Intl.Locale`.
pub static DETAILS: &[Operation] = &[
    ("expand", |args| {
        let (mut locale, expander) = (locale(&args[0])?, LocaleExpander::new_common());
        _ = if args[1].flag() { expander.maximize(&mut locale.id) } else { expander.minimize(&mut locale.id) };
        Ok(locale.to_string().into())
    }),
    ("isRightToLeft", |args| Ok(LocaleDirectionality::new_common().is_right_to_left(&locale(&args[0])?.id).into())),
    ("week", |args| {
        let week = WeekInformation::try_new(locale(&args[0])?.into()).map_err(no_data)?;
        let mut weekend: Vec<_> = week.weekend().map(|day| day as i32).collect();
        weekend.sort_unstable();
        Ok(list![week.first_weekday as i32, weekend.into_iter().collect::<Datum>()])
    }),
];
