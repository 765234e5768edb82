//! Words for currencies, units, spans of time, languages and places. Each table has a megabyte or more of data.

use crate::data::{Experimental, payload};
use crate::locale;
use crate::numbers::{NUMBER, forms};
use icu_experimental::dimension::provider::currency::displayname::CurrencyDisplaynameV1;
use icu_experimental::dimension::provider::currency::extended::CurrencyExtendedDataV1;
use icu_experimental::dimension::provider::currency::patterns::CurrencyPatternsDataV1;
use icu_experimental::dimension::provider::units::display_names::UnitsDisplayNamesV1;
use icu_experimental::dimension::provider::units::essentials::UnitsEssentialsV1;
use icu_experimental::displaynames::provider::{
    LanguageDisplayNamesV1, LocaleDisplayNamesV1, RegionDisplayNamesV1, ScriptDisplayNamesV1,
};
use icu_experimental::relativetime::provider::*;
use icu_pattern::SinglePlaceholderPattern;
use icu_plurals::provider::PluralElementsPackedCow;
use perry_datum::{Arguments, Datum, Operation, Outcome, list};
use tinystr::TinyAsciiStr;

/// Takes a locale and a currency. Gives a pattern for each plural category.
pub static CURRENCIES: &[Operation] = &[("patterns", |args| {
    let (locale, code) = (locale(&args[0])?, args[1].text());
    let names = payload::<CurrencyExtendedDataV1>(&Experimental, &locale, code);
    let names = names.map(|it| forms(&locale, &it.get().display_names.elements, str::to_owned));
    let pattern = payload::<CurrencyPatternsDataV1>(&Experimental, &locale, "");
    let fill = |name: &String| {
        pattern.as_ref().map(|it| it.get().patterns.elements.get_default().1.interpolate([NUMBER, name]).to_string())
    };
    Ok(names.unwrap_or_else(|| std::array::from_fn(|_| code.into())).iter().map(fill).collect())
})];

/// Each takes a locale, and a width, which for `patterns` is followed by a hyphen and a unit.
pub static UNITS: &[Operation] = &[
    ("patterns", |args| {
        let locale = locale(&args[0])?;
        Ok(payload::<UnitsDisplayNamesV1>(&Experimental, &locale, args[1].text())
            .map(|it| spell(&locale, &it.get().patterns))
            .into())
    }),
    ("per", |args| {
        Ok(payload::<UnitsEssentialsV1>(&Experimental, &locale(&args[0])?, args[1].text())
            .map(|it| it.get().per.to_string())
            .into())
    }),
];

pub static RELATIVE_TIMES: &[Operation] = &[("patterns", relative_patterns)];

pub static DISPLAY_NAMES: &[Operation] = &[("name", display_name)];

fn spell(locale: &icu_locale::Locale, patterns: &PluralElementsPackedCow<SinglePlaceholderPattern>) -> Datum<'static> {
    forms(locale, &patterns.elements, |pattern| pattern.interpolate([NUMBER]).to_string()).into_iter().collect()
}

/// Takes a locale, a unit and a style. Gives the patterns for the past and the future, and phrases such as `[-1, "yesterday"]`.
fn relative_patterns(args: &Arguments) -> Outcome {
    let locale = locale(&args[0])?;
    macro_rules! choose {
        ($($unit:literal $long:ident $short:ident $narrow:ident)*) => {
            match (args[1].text(), args[2].text()) {
                $(
                    ($unit, "long") => payload::<$long>(&Experimental, &locale, "").map(|it| it.cast::<LongDayRelativeV1>()),
                    ($unit, "short") => payload::<$short>(&Experimental, &locale, "").map(|it| it.cast()),
                    ($unit, _) => payload::<$narrow>(&Experimental, &locale, "").map(|it| it.cast()),
                )*
                _ => None,
            }
        };
    }
    let data = choose! {
        "second" LongSecondRelativeV1 ShortSecondRelativeV1 NarrowSecondRelativeV1
        "minute" LongMinuteRelativeV1 ShortMinuteRelativeV1 NarrowMinuteRelativeV1
        "hour" LongHourRelativeV1 ShortHourRelativeV1 NarrowHourRelativeV1
        "day" LongDayRelativeV1 ShortDayRelativeV1 NarrowDayRelativeV1
        "week" LongWeekRelativeV1 ShortWeekRelativeV1 NarrowWeekRelativeV1
        "month" LongMonthRelativeV1 ShortMonthRelativeV1 NarrowMonthRelativeV1
        "quarter" LongQuarterRelativeV1 ShortQuarterRelativeV1 NarrowQuarterRelativeV1
        "year" LongYearRelativeV1 ShortYearRelativeV1 NarrowYearRelativeV1
    };
    let describe = |it: &RelativeTimePatternData| {
        let phrases = it.relatives.iter().map(|(offset, phrase)| list![i32::from(*offset), phrase]);
        list![spell(&locale, &it.past), spell(&locale, &it.future), phrases.collect::<Datum>()]
    };
    Ok(data.map(|it| describe(it.get())).into())
}

/// Takes a locale, a type, a code, and whether a short name is better.
fn display_name(args: &Arguments) -> Outcome {
    let (locale, code, is_short) = (locale(&args[0])?, args[2].text(), args[3].flag());
    macro_rules! find {
        ($marker:ident, $key:expr) => {
            payload::<$marker>(&Experimental, &locale, "").zip($key).and_then(|(data, key)| {
                let data = data.get();
                data.short_names.get(&key).filter(|_| is_short).or(data.names.get(&key)).map(String::from)
            })
        };
    }
    let three = code.parse::<TinyAsciiStr<3>>().ok().map(TinyAsciiStr::to_unvalidated);
    let name = match args[1].text() {
        "language" => find!(LanguageDisplayNamesV1, three),
        "region" => find!(RegionDisplayNamesV1, three),
        "script" => find!(ScriptDisplayNamesV1, code.parse::<TinyAsciiStr<4>>().ok().map(TinyAsciiStr::to_unvalidated)),
        "currency" => {
            payload::<CurrencyDisplaynameV1>(&Experimental, &locale, code).map(|it| it.get().display_name.to_string())
        }
        _ => payload::<LocaleDisplayNamesV1>(&Experimental, &locale, "")
            .and_then(|it| it.get().names.get(code.into()).map(String::from)),
    };
    Ok(name.into())
}
