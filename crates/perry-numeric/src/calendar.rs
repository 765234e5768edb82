//! Time values, in milliseconds since 1970, and the proleptic Gregorian calendar.

pub const MILLISECONDS_PER_DAY: i64 = 86_400_000;
pub const MAX_TIME: f64 = 8.64e15;
pub const WEEKDAYS: [&str; 7] = ["Sun", "Mon", "Tue", "Wed", "Thu", "Fri", "Sat"];
pub const MONTHS: [&str; 12] = ["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"];

/// Counting years from March puts each leap day at the end of one. These are in such years.
const DAYS_PER_400_YEARS: i64 = 146_097;
const DAYS_BEFORE_1970: i64 = 719_468;

/// The year, the month from 0, the day from 1, hours, minutes, seconds and milliseconds.
pub type Fields<T> = [T; 7];

/// `time` must be within a few days of a valid time.
#[inline(always)]
pub fn fields(time: i64) -> Fields<i64> {
    /// Whole cycles of 400 years, which make every time positive, since unsigned division is quicker.
    const CYCLES: i64 = 700;
    let time = (time + (DAYS_BEFORE_1970 + CYCLES * DAYS_PER_400_YEARS) * MILLISECONDS_PER_DAY) as u64;
    let (days, clock) = ((time / MILLISECONDS_PER_DAY as u64) as u32, (time % MILLISECONDS_PER_DAY as u64) as u32);
    let quarter_days = 4 * days + 3;
    let (century, in_century) =
        (quarter_days / DAYS_PER_400_YEARS as u32, (quarter_days % DAYS_PER_400_YEARS as u32) | 3);
    let (year, in_year) = (century * 100 + in_century / 1461, in_century % 1461 / 4);
    let month = (5 * in_year + 2) / 153;
    let day = in_year - (153 * month + 2) / 5 + 1;
    let (year, month, clock) =
        (i64::from(year + month / 10) - CYCLES * 400, i64::from((month + 2) % 12), i64::from(clock));
    [year, month, day.into(), clock / 3_600_000, clock / 60_000 % 60, clock / 1000 % 60, clock % 1000]
}

/// From 0, for Sunday.
pub fn weekday(time: i64) -> i64 {
    (time.div_euclid(MILLISECONDS_PER_DAY) + 4).rem_euclid(7)
}

/// MakeDate of MakeDay and MakeTime. Fields may be out of their ranges.
pub fn compose(fields: Fields<f64>) -> f64 {
    let [year, month, day, hours, minutes, seconds, milliseconds] = fields.map(f64::trunc);
    if !(fields.iter().all(|field| field.is_finite()) && year.abs() <= 1e6 && month.abs() <= 1e7) {
        return f64::NAN;
    }
    let months = year as i64 * 12 + month as i64 - 2;
    let (year, month) = (months.div_euclid(12), months.rem_euclid(12));
    let leap_days = year.div_euclid(4) - year.div_euclid(100) + year.div_euclid(400);
    let first = year * 365 + leap_days + (153 * month + 2) / 5 - DAYS_BEFORE_1970;
    let clock = hours * 3_600_000.0 + minutes * 60_000.0 + seconds * 1000.0 + milliseconds;
    (first as f64 + day - 1.0) * MILLISECONDS_PER_DAY as f64 + clock
}

/// <https://tc39.es/ecma262/#sec-timeclip>
pub fn clip(time: f64) -> f64 {
    if time.abs() <= MAX_TIME { time.trunc() + 0.0 } else { f64::NAN }
}
