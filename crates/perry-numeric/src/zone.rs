//! The local time zone, from the C library.

use crate::calendar::{MAX_TIME, MILLISECONDS_PER_DAY};
use std::cell::Cell;
use std::ffi::CStr;

/// The English names that Node shows, by abbreviation and by minutes east, since some abbreviations are shared.
const NAMES: &[(&str, i64, &str)] = &[
    ("UTC", 0, "Coordinated Universal Time"),
    ("GMT", 0, "Greenwich Mean Time"),
    ("BST", 60, "British Summer Time"),
    ("IST", 60, "Irish Standard Time"),
    ("WET", 0, "Western European Standard Time"),
    ("WEST", 60, "Western European Summer Time"),
    ("CET", 60, "Central European Standard Time"),
    ("CEST", 120, "Central European Summer Time"),
    ("EET", 120, "Eastern European Standard Time"),
    ("EEST", 180, "Eastern European Summer Time"),
    ("MSK", 180, "Moscow Standard Time"),
    ("WAT", 60, "West Africa Standard Time"),
    ("SAST", 120, "South Africa Standard Time"),
    ("EAT", 180, "East Africa Time"),
    ("IST", 120, "Israel Standard Time"),
    ("IDT", 180, "Israel Daylight Time"),
    ("PKT", 300, "Pakistan Standard Time"),
    ("IST", 330, "India Standard Time"),
    ("WIB", 420, "Western Indonesia Time"),
    ("CST", 480, "China Standard Time"),
    ("HKT", 480, "Hong Kong Standard Time"),
    ("JST", 540, "Japan Standard Time"),
    ("KST", 540, "Korean Standard Time"),
    ("AWST", 480, "Australian Western Standard Time"),
    ("ACST", 570, "Australian Central Standard Time"),
    ("ACDT", 630, "Australian Central Daylight Time"),
    ("AEST", 600, "Australian Eastern Standard Time"),
    ("AEDT", 660, "Australian Eastern Daylight Time"),
    ("NZST", 720, "New Zealand Standard Time"),
    ("NZDT", 780, "New Zealand Daylight Time"),
    ("AST", -240, "Atlantic Standard Time"),
    ("ADT", -180, "Atlantic Daylight Time"),
    ("EST", -300, "Eastern Standard Time"),
    ("EDT", -240, "Eastern Daylight Time"),
    ("CST", -360, "Central Standard Time"),
    ("CDT", -300, "Central Daylight Time"),
    ("MST", -420, "Mountain Standard Time"),
    ("MDT", -360, "Mountain Daylight Time"),
    ("PST", -480, "Pacific Standard Time"),
    ("PDT", -420, "Pacific Daylight Time"),
    ("AKST", -540, "Alaska Standard Time"),
    ("AKDT", -480, "Alaska Daylight Time"),
    ("HST", -600, "Hawaii-Aleutian Standard Time"),
];

fn local(time: i64) -> libc::tm {
    let seconds: libc::time_t = time.div_euclid(1000);
    // SAFETY: zero is a value of every field of `tm`, and both pointers are to live locals.
    unsafe {
        let mut fields = std::mem::zeroed();
        libc::localtime_r(&raw const seconds, &raw mut fields);
        fields
    }
}

/// Remembers the offsets of days on which the clocks do not change.
pub struct Zone([Cell<Option<(i64, i64)>>; 256]);

impl Default for Zone {
    fn default() -> Self {
        Self([const { Cell::new(None) }; 256])
    }
}

impl Zone {
    /// The milliseconds by which local time is ahead at an instant.
    #[inline]
    pub fn offset(&self, time: i64) -> i64 {
        let day = time.div_euclid(MILLISECONDS_PER_DAY);
        let entry = &self.0[usize::from(day as u8)];
        if let Some((_, offset)) = entry.get().filter(|known| known.0 == day) {
            return offset;
        }
        let exact = |time: i64| local(time).tm_gmtoff * 1000;
        let first = exact(day * MILLISECONDS_PER_DAY);
        if first != exact((day + 1) * MILLISECONDS_PER_DAY - 1) {
            return exact(time);
        }
        entry.set(Some((day, first)));
        first
    }

    /// The instant of a local time. One that a change of the clocks repeats or skips is read by the earlier offset.
    pub fn to_utc(&self, local: f64) -> f64 {
        if local.is_nan() || local.abs() > MAX_TIME + MILLISECONDS_PER_DAY as f64 {
            return f64::NAN;
        }
        let local = local as i64;
        let (before, after) = (self.offset(local - MILLISECONDS_PER_DAY), self.offset(local + MILLISECONDS_PER_DAY));
        let fits = |candidate: i64| self.offset(local - candidate) == candidate;
        (local - if before == after || fits(before) || !fits(after) { before } else { after }) as f64
    }
}

pub fn name(time: i64) -> String {
    let fields = local(time);
    // SAFETY: `tm_zone` is null or a string that the C library keeps.
    let short = (!fields.tm_zone.is_null()).then(|| unsafe { CStr::from_ptr(fields.tm_zone) }.to_bytes());
    let minutes = fields.tm_gmtoff / 60;
    match NAMES.iter().find(|known| Some(known.0.as_bytes()) == short && known.1 == minutes) {
        Some(known) => known.2.to_owned(),
        None => {
            format!("GMT{}{:02}:{:02}", if minutes < 0 { '-' } else { '+' }, minutes.abs() / 60, minutes.abs() % 60)
        }
    }
}
