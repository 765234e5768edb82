//! The two widths of text, and searching in them.

/// A code unit: `u8` for Latin-1, or `u16` for UTF-16.
pub trait Unit: Copy + Ord + Into<u32> + 'static {
    const WIDE: bool;

    fn truncate(unit: u16) -> Self;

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

/// Below this length a plain loop beats setting up a vector search.
const SHORT: usize = 16;

impl Unit for u8 {
    const WIDE: bool = false;

    #[inline]
    fn truncate(unit: u16) -> Self {
        unit as u8
    }

    #[inline]
    fn find(text: &[u8], needle: &[u8]) -> Option<usize> {
        match *needle {
            [] => Some(0),
            [only] if text.len() < SHORT => text.iter().position(|&unit| unit == only),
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

    fn find(text: &[u16], needle: &[u16]) -> Option<usize> {
        if needle.is_empty() {
            return Some(0);
        }
        find_by_ends(text, needle).unwrap_or_else(|mut from| {
            let bytes = |units: &[u16]| {
                // SAFETY: any initialised memory can be read as bytes, and the length is that of the same memory.
                unsafe { std::slice::from_raw_parts(units.as_ptr().cast::<u8>(), size_of_val(units)) }
            };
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
    const BLOCK: usize = 16;
    let Some(places) = (text.len() + 1).checked_sub(needle.len()) else { return Ok(None) };
    let (first, last) = (needle[0], needle[needle.len() - 1]);
    let (firsts, lasts) = (&text[..places], &text[needle.len() - 1..]);
    let (mut at, mut wasted) = (0, 0);
    while at < places {
        if let (Some(firsts), Some(lasts)) = (firsts[at..].first_chunk::<BLOCK>(), lasts[at..].first_chunk::<BLOCK>())
            && !firsts.iter().zip(lasts).fold(false, |any, (&start, &end)| any | (start == first) & (end == last))
        {
            at += BLOCK;
            continue;
        }
        for place in at..places.min(at + BLOCK) {
            if firsts[place] == first && lasts[place] == last {
                if needle.len() <= 2 || text[place..][..needle.len()] == *needle {
                    return Ok(Some(place));
                }
                wasted += needle.len();
            }
        }
        at += BLOCK;
        if wasted > 256 + at * 4 && at < places {
            return Err(at);
        }
    }
    Ok(None)
}
