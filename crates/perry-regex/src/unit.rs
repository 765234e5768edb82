//! The two widths of text, and searching in them.

use crate::block;

/// A code unit: `u8` for Latin-1, or `u16` for UTF-16.
pub trait Unit: Copy + Ord + Into<u32> + 'static {
    const WIDE: bool;

    fn truncate(unit: u16) -> Self;

    /// The text, if its units are bytes.
    fn as_bytes(text: &[Self]) -> Option<&[u8]>;

    /// A bit for each of the first sixteen places that has the unit. Those past the end mean nothing.
    fn marks(text: &[Self], unit: Self) -> u32;

    /// The first place where `needle` occurs.
    fn find(text: &[Self], needle: &[Self]) -> Option<usize>;

    fn find_line_terminator(text: &[Self]) -> Option<usize> {
        text.iter().position(|unit| unit.is_line_terminator())
    }

    #[inline]
    fn is_line_terminator(self) -> bool {
        matches!(self.into(), 0xA | 0xD | 0x2028 | 0x2029)
    }
}

/// Below this length, blocks beat the call of a search with wider vectors.
const SHORT: usize = 96;

impl Unit for u8 {
    const WIDE: bool = false;

    #[inline]
    fn truncate(unit: u16) -> Self {
        unit as u8
    }

    #[inline(always)]
    fn as_bytes(text: &[u8]) -> Option<&[u8]> {
        Some(text)
    }

    #[inline(always)]
    fn marks(text: &[u8], unit: u8) -> u32 {
        block::equal(if let Some(&whole) = text.first_chunk() { whole } else { block::read::<1>(text)[0] }, unit)
    }

    #[inline]
    fn find(text: &[u8], needle: &[u8]) -> Option<usize> {
        match *needle {
            [] => Some(0),
            [only] if text.len() < 8 => text.iter().position(|&unit| unit == only),
            [only] if text.len() < SHORT => block::position(text, |bytes| block::equal(bytes, only)),
            [only] => memchr::memchr(only, text),
            _ => find_by_ends(text, needle)
                .unwrap_or_else(|from| Some(from + memchr::memmem::find(&text[from..], needle)?)),
        }
    }

    #[inline]
    fn find_line_terminator(text: &[u8]) -> Option<usize> {
        memchr::memchr2(b'\n', b'\r', text)
    }
}

impl Unit for u16 {
    const WIDE: bool = true;

    #[inline]
    fn truncate(unit: u16) -> Self {
        unit
    }

    fn as_bytes(_: &[u16]) -> Option<&[u8]> {
        None
    }

    #[inline(always)]
    fn marks(text: &[u16], unit: u16) -> u32 {
        match text.first_chunk::<{ block::SIZE }>() {
            Some(whole) => block::mask(|place| whole[place] == unit),
            None => text.iter().rev().fold(0, |bits, &found| bits << 1 | u32::from(found == unit)),
        }
    }

    fn find(text: &[u16], needle: &[u16]) -> Option<usize> {
        if needle.is_empty() {
            return Some(0);
        }
        find_by_ends(text, needle).unwrap_or_else(|mut from| {
            let finder = memchr::memmem::Finder::new(bytes(needle));
            loop {
                let offset = finder.find(bytes(&text[from..]))?;
                from += offset.div_ceil(2);
                if offset % 2 == 0 {
                    return Some(from);
                }
            }
        })
    }
}

/// Compares the needle's first and last units with a block of places at once, which needs no set-up. If too many places
/// pass that test and then fail, it gives up, and says where a search with a linear bound should carry on.
#[inline]
fn find_by_ends<U: Unit>(text: &[U], needle: &[U]) -> Result<Option<usize>, usize> {
    let Some(places) = (text.len() + 1).checked_sub(needle.len()) else { return Ok(None) };
    let (first, last) = (needle[0], needle[needle.len() - 1]);
    let (firsts, lasts) = (&text[..places], &text[needle.len() - 1..][..places]);
    let (mut at, mut wasted) = (0, 0);
    while at < places {
        let candidates = U::marks(&firsts[at..], first) & U::marks(&lasts[at..], last);
        if candidates != 0 {
            for place in block::places(candidates & block::first(places - at)).map(|place| at + place) {
                if needle.len() <= 2 || text[place..].iter().zip(needle).all(|(found, wanted)| found == wanted) {
                    return Ok(Some(place));
                }
                wasted += needle.len();
            }
            if wasted > 256 + at * 4 && at + block::SIZE < places {
                return Err(at + block::SIZE);
            }
        }
        at += block::SIZE;
    }
    Ok(None)
}

fn bytes(units: &[u16]) -> &[u8] {
    // SAFETY: any initialised memory can be read as bytes, and the length is that of the same memory.
    unsafe { std::slice::from_raw_parts(units.as_ptr().cast(), size_of_val(units)) }
}
