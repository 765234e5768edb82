//! Dates and times in the Gregorian calendar.
//!
//! ICU4X has a pattern for each set of fields, in three lengths, where ECMA-402 asks for each field's own width. So
//! the caller takes the nearest pattern and adjusts it, and this module fills it in with ICU4X's names.

use crate::zones::offset_at;
use crate::{Parts, locale, no_data};
use icu_calendar::{Date, Gregorian};
use icu_datetime::FixedCalendarDateTimeFormatter;
use icu_datetime::fieldsets::builder::{DateFields, FieldSetBuilder};
use icu_datetime::fieldsets::enums::CompositeDateTimeFieldSet;
use icu_datetime::options::{Length, TimePrecision, YearStyle};
use icu_datetime::pattern::{
    DateTimePattern, DayPeriodNameLength, FixedCalendarDateTimeNames, MonthNameLength, WeekdayNameLength,
    YearNameLength,
};
use icu_decimal::DecimalFormatter;
use icu_locale::Locale;
use icu_time::{DateTime, Time};
use jiff::Timestamp;
use jiff::tz::{Offset, TimeZone};
use perry_datum::{Arguments, Datum, Operation, Outcome};
use writeable::TryWriteable;

pub static OPERATIONS: &[Operation] = &[("pattern", pattern), ("create", create), ("format", format)];

const DAY: i64 = 86_400_000;
/// The calendar repeats itself every 400 years.
const CYCLE: i64 = 146_097 * DAY;

fn sample(year: i32, month: u8, day: u8, hour: u8) -> Outcome<DateTime<Gregorian>> {
    Ok(DateTime {
        date: Date::try_new_gregorian(year, month, day).map_err(no_data)?,
        time: Time::try_new(hour, 1, 1, 0).map_err(no_data)?,
    })
}

/// Takes a locale, the date's fields, a length, the time's last field, and a style of year. Gives a UTS 35 pattern.
fn pattern(args: &Arguments) -> Outcome {
    use DateFields::*;
    let mut builder = FieldSetBuilder::new();
    builder.date_fields =
        [D, MD, YMD, DE, MDE, YMDE, E, M, YM, Y].into_iter().find(|it| format!("{it:?}") == args[1].text());
    builder.length = [Length::Short, Length::Medium, Length::Long].get(args[2].size()).copied();
    builder.time_precision = match args[3].text() {
        "hour" => Some(TimePrecision::Hour),
        "minute" => Some(TimePrecision::Minute),
        "second" => Some(TimePrecision::Second),
        _ => None,
    };
    builder.year_style = match args[4].text() {
        "full" => Some(YearStyle::Full),
        "era" => Some(YearStyle::WithEra),
        _ => None,
    };
    let fields = builder.build_composite_datetime().map_err(no_data)?;
    let formatter =
        FixedCalendarDateTimeFormatter::<Gregorian, _>::try_new(locale(&args[0])?.into(), fields).map_err(no_data)?;
    Ok(formatter.format(&sample(2024, 1, 1, 1)?).pattern().to_string().into())
}

enum Piece {
    Literal(String),
    /// A letter of UTS 35, how often it is repeated, and the name of each value if it is not a number.
    Field(u8, usize, Vec<String>),
}

struct Format {
    pieces: Vec<Piece>,
    zone: TimeZone,
    digits: Vec<String>,
}

fn names(locale: &Locale, letter: u8, width: usize) -> Outcome<Vec<String>> {
    let mut names = FixedCalendarDateTimeNames::<Gregorian, CompositeDateTimeFieldSet>::new_without_number_formatting(
        locale.into(),
    );
    let size = width.clamp(3, 5) - 3;
    let samples: Vec<_> = match letter {
        b'G' => {
            names
                .include_year_names([YearNameLength::Abbreviated, YearNameLength::Wide, YearNameLength::Narrow][size])
                .map_err(no_data)?;
            vec![sample(-1, 1, 1, 0), sample(1, 1, 1, 0)]
        }
        b'M' | b'L' if width >= 3 => {
            use MonthNameLength::*;
            let lengths = [[Abbreviated, Wide, Narrow], [StandaloneAbbreviated, StandaloneWide, StandaloneNarrow]];
            names.include_month_names(lengths[usize::from(letter == b'L')][size]).map_err(no_data)?;
            (1..=12).map(|month| sample(2024, month, 1, 0)).collect()
        }
        b'E' | b'c' => {
            use WeekdayNameLength::*;
            let lengths = [[Abbreviated, Wide, Narrow], [StandaloneAbbreviated, StandaloneWide, StandaloneNarrow]];
            names.include_weekday_names(lengths[usize::from(letter == b'c')][size]).map_err(no_data)?;
            // That year began on a Monday.
            (1..=7).map(|day| sample(2024, 1, day, 0)).collect()
        }
        b'a' => {
            use DayPeriodNameLength::*;
            names.include_day_period_names([Abbreviated, Wide, Narrow][size]).map_err(no_data)?;
            vec![sample(2024, 1, 1, 1), sample(2024, 1, 1, 13)]
        }
        _ => return Ok(Vec::new()),
    };
    let pattern: DateTimePattern = char::from(letter).to_string().repeat(size + 3).parse().map_err(no_data)?;
    let spell = |sample: Outcome<_>| {
        let formatted = names.with_pattern_unchecked(&pattern).format(&sample?);
        Ok(formatted.try_write_to_string().map_err(|(error, _)| no_data(error))?.replace('\u{202F}', " "))
    };
    samples.into_iter().map(spell).collect()
}

/// Takes a locale, a zone, and a pattern as a list of literal text and `[letter, width]`.
fn create(args: &Arguments) -> Outcome {
    let locale = locale(&args[0])?;
    let piece = |given: &Datum| match given.list() {
        [letter, width] => {
            let letter = letter.bytes().first().copied().unwrap_or_default();
            Ok(Piece::Field(letter, width.size(), names(&locale, letter, width.size())?))
        }
        _ => Ok(Piece::Literal(given.text().into())),
    };
    let decimals = DecimalFormatter::try_new((&locale).into(), Default::default()).map_err(no_data)?;
    let digits = (0..10).map(|digit| decimals.format_to_string(&digit.into())).collect();
    let pieces = args[2].list().iter().map(piece).collect::<Outcome<_>>()?;
    Ok(Datum::share(Format { pieces, zone: args[1].shared::<TimeZone>()?.clone(), digits }, 1024))
}

/// Takes a format, a time, whether to give parts, and the zone's name.
fn format(args: &Arguments) -> Outcome {
    let (format, time) = (args[0].shared::<Format>()?, args[1].number());
    let local = time as i64 + i64::from(offset_at(&format.zone, time)) * 1000;
    let civil = Offset::UTC.to_datetime(Timestamp::from_millisecond(local.rem_euclid(CYCLE)).map_err(no_data)?);
    let (year, hour) = (i64::from(civil.year()) + local.div_euclid(CYCLE) * 400, i64::from(civil.hour()));
    let mut parts = Parts::default();
    for piece in &format.pieces {
        let (letter, width, names) = match piece {
            Piece::Field(letter, width, names) if *letter != b'z' => (letter, *width, names),
            Piece::Field(..) => {
                parts.push("timeZoneName", args[3].text());
                continue;
            }
            Piece::Literal(text) => {
                parts.push("literal", text);
                continue;
            }
        };
        let (kind, value) = match letter {
            b'G' => ("era", i64::from(year > 0)),
            b'y' => ("year", if year > 0 { year } else { 1 - year } % if width == 2 { 100 } else { i64::MAX }),
            b'M' | b'L' => ("month", i64::from(civil.month()) - i64::from(!names.is_empty())),
            b'd' => ("day", civil.day().into()),
            b'E' | b'c' => ("weekday", civil.weekday().to_monday_zero_offset().into()),
            b'a' => ("dayPeriod", hour / 12),
            b'h' => ("hour", (hour + 11) % 12 + 1),
            b'K' => ("hour", hour % 12),
            b'k' => ("hour", (hour + 23) % 24 + 1),
            b'H' => ("hour", hour),
            b'm' => ("minute", civil.minute().into()),
            b's' => ("second", civil.second().into()),
            _ => ("fractionalSecond", i64::from(civil.millisecond()) / 10_i64.pow(3 - width.min(3) as u32)),
        };
        match names.get(value as usize) {
            Some(name) => parts.push(kind, name),
            None => format!("{value:0width$}")
                .bytes()
                .for_each(|digit| parts.push(kind, &format.digits[usize::from(digit - b'0')])),
        }
    }
    Ok(parts.finish(args[2].flag()))
}
