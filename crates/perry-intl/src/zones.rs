//! Time zones: their rules, from the copy of the IANA database that jiff carries, and their names.

use crate::{locale, no_data};
use icu_datetime::NoCalendarFormatter;
use icu_datetime::fieldsets::zone::{
    GenericLong, GenericShort, LocalizedOffsetLong, LocalizedOffsetShort, SpecificLong, SpecificShort,
};
use icu_time::zone::{IanaParser, UtcOffset, ZoneNameTimestamp};
use jiff::Timestamp;
use jiff::tz::{Offset, TimeZone};
use perry_datum::{Arguments, Datum, Operation, Outcome, list};

pub static OPERATIONS: &[Operation] = &[
    // Takes a name, an offset in seconds, or nothing for the machine's zone. Gives the zone and its name.
    ("find", |args| {
        let zone = match &args[0] {
            Datum::Text(name) => TimeZone::get(name).ok().filter(|zone| !zone.is_unknown()),
            Datum::Number(_) => Offset::from_seconds(args[0].int()).ok().map(TimeZone::fixed),
            _ => Some(TimeZone::try_system().unwrap_or(TimeZone::UTC)),
        };
        Ok(zone.map(|zone| list![Datum::share(zone.clone(), 64), zone.iana_name()]).into())
    }),
    ("all", |_| Ok(jiff::tz::db().available().map(|name| name.as_str().to_owned()).collect())),
];

pub static NAMES: &[Operation] = &[("name", name)];

/// Seconds ahead of UTC. Beyond the years that jiff has, it is as at the nearest.
pub(crate) fn offset_at(zone: &TimeZone, milliseconds: f64) -> i32 {
    let second = ((milliseconds / 1000.0).floor() as i64).clamp(Timestamp::MIN.as_second(), Timestamp::MAX.as_second());
    zone.to_offset(Timestamp::from_second(second).unwrap_or_default()).seconds()
}

/// Takes a locale, a zone, a time and a style.
fn name(args: &Arguments) -> Outcome {
    let (preferences, zone, time) = (locale(&args[0])?.into(), args[1].shared::<TimeZone>()?, args[2].number());
    let offset = UtcOffset::try_from_seconds(offset_at(zone, time)).ok();
    let zone = IanaParser::new().parse(zone.iana_name().unwrap_or_default()).with_offset(offset);
    let zone = zone.with_zone_name_timestamp(ZoneNameTimestamp::from_epoch_seconds((time / 1000.0) as i64));
    macro_rules! spell {
        ($style:ident) => {
            NoCalendarFormatter::try_new(preferences, $style).map_err(no_data)?.format(&zone).to_string()
        };
    }
    Ok(Datum::Text(match args[3].text() {
        "short" => spell!(SpecificShort),
        "long" => spell!(SpecificLong),
        "shortOffset" => spell!(LocalizedOffsetShort),
        "longOffset" => spell!(LocalizedOffsetLong),
        "shortGeneric" => spell!(GenericShort),
        _ => spell!(GenericLong),
    }))
}
