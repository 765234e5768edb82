//! A borrowed view of a string's code units.

use std::cmp::Ordering;
use std::fmt;
use std::ops::Range;

#[derive(Clone, Copy)]
pub enum Text<'h> {
    Latin1(&'h [u8]),
    /// These need not include any unit above 255.
    Utf16(&'h [u16]),
}

impl<'h> Text<'h> {
    #[inline(always)]
    pub fn len(self) -> usize {
        match self {
            Self::Latin1(units) => units.len(),
            Self::Utf16(units) => units.len(),
        }
    }

    #[inline(always)]
    pub fn is_empty(self) -> bool {
        self.len() == 0
    }

    #[inline(always)]
    pub fn unit(self, index: usize) -> u16 {
        match self {
            Self::Latin1(units) => units[index] as u16,
            Self::Utf16(units) => units[index],
        }
    }

    #[inline]
    pub fn units(self) -> impl DoubleEndedIterator<Item = u16> + ExactSizeIterator + Clone + use<'h> {
        (0..self.len()).map(move |index| self.unit(index))
    }

    #[inline]
    pub fn slice(self, range: Range<usize>) -> Self {
        match self {
            Self::Latin1(units) => Self::Latin1(&units[range]),
            Self::Utf16(units) => Self::Utf16(&units[range]),
        }
    }

    pub fn fits_latin1(self) -> bool {
        match self {
            Self::Latin1(_) => true,
            Self::Utf16(units) => units.iter().fold(0, |all, unit| all | unit) < 256,
        }
    }

    /// Whether this is the given ASCII text.
    #[inline]
    pub fn is(self, ascii: &str) -> bool {
        self == Text::Latin1(ascii.as_bytes())
    }

    /// The same for equal texts of either width.
    #[inline]
    pub fn hash(self) -> u32 {
        match self {
            Self::Latin1(units) => perry_abi::string::hash(units),
            Self::Utf16(units) => hash_wide(units),
        }
    }

    /// The array index whose canonical text this is.
    #[inline]
    pub fn array_index(self) -> Option<u32> {
        let digit = |unit: u16| unit.checked_sub(b'0' as u16).filter(|&digit| digit < 10);
        if !(1..=10).contains(&self.len()) || digit(self.unit(0))? == 0 && self.len() > 1 {
            return None;
        }
        let index = self.units().try_fold(0u64, |index, unit| Some(index * 10 + digit(unit)? as u64))?;
        (index < u32::MAX as u64).then_some(index as u32)
    }

    /// Without the white space and line terminators at its ends.
    pub fn trim(self) -> Self {
        let start = self.units().take_while(|&unit| is_white_space(unit)).count();
        let end = self.units().rposition(|unit| !is_white_space(unit)).map_or(start, |last| last + 1);
        self.slice(start..end)
    }

    /// Appends the text as UTF-8, with U+FFFD for each lone surrogate.
    pub fn write_utf8(self, output: &mut Vec<u8>) {
        output.reserve(self.len());
        let mut rest = self;
        loop {
            let ascii = rest.ascii_length();
            match rest.slice(0..ascii) {
                Self::Latin1(units) => output.extend_from_slice(units),
                Self::Utf16(units) => output.extend(units.iter().map(|&unit| unit as u8)),
            }
            rest = rest.slice(ascii..rest.len());
            let Some(character) = rest.chars().next() else { return };
            character.encode_utf8(&mut [0; 4]).bytes().for_each(|byte| output.push(byte));
            rest = rest.slice(character.len_utf16()..rest.len());
        }
    }

    /// How many units at the start are ASCII.
    #[inline]
    pub fn ascii_length(self) -> usize {
        fn count<U: Copy + Into<u16>>(units: &[U]) -> usize {
            let is_ascii = |block: &&[U; 16]| block.iter().fold(0, |all, &unit| all | unit.into()) < 0x80;
            let whole = units.as_chunks().0.iter().take_while(is_ascii).count() * 16;
            whole + units[whole..].iter().take_while(|&&unit| unit.into() < 0x80).count()
        }
        match self {
            Self::Latin1(units) => count(units),
            Self::Utf16(units) => count(units),
        }
    }

    /// With U+FFFD for each lone surrogate.
    pub fn chars(self) -> impl Iterator<Item = char> + use<'h> {
        char::decode_utf16(self.units()).map(|decoded| decoded.unwrap_or(char::REPLACEMENT_CHARACTER))
    }
}

fn hash_wide(units: &[u16]) -> u32 {
    if Text::Utf16(units).fits_latin1() {
        perry_abi::string::hash(&units.iter().map(|&unit| unit as u8).collect::<smallvec::SmallVec<[u8; 64]>>())
    } else {
        // SAFETY: the same memory, as bytes; every target is little-endian.
        perry_abi::string::hash(unsafe { std::slice::from_raw_parts(units.as_ptr().cast(), units.len() * 2) })
    }
}

/// White space or a line terminator.
pub fn is_white_space(unit: u16) -> bool {
    matches!(unit, 9..=13 | 32 | 0xA0 | 0x1680 | 0x2000..=0x200A | 0x2028 | 0x2029 | 0x202F | 0x205F | 0x3000 | 0xFEFF)
}

/// Short texts are compared by overlapping reads, which beat a call.
#[inline(always)]
fn bytes_equal(left: &[u8], right: &[u8]) -> bool {
    fn ends_equal<const N: usize>(left: &[u8], right: &[u8]) -> bool {
        left.first_chunk::<N>() == right.first_chunk() && left.last_chunk::<N>() == right.last_chunk()
    }
    left.len() == right.len()
        && match left.len() {
            0 => true,
            1 => left[0] == right[0],
            2..4 => ends_equal::<2>(left, right),
            4..8 => ends_equal::<4>(left, right),
            8..=16 => ends_equal::<8>(left, right),
            _ => left == right,
        }
}

impl PartialEq for Text<'_> {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        match (*self, *other) {
            (Self::Latin1(left), Self::Latin1(right)) => bytes_equal(left, right),
            (Self::Utf16(left), Self::Utf16(right)) => left == right,
            (Self::Latin1(narrow), Self::Utf16(wide)) | (Self::Utf16(wide), Self::Latin1(narrow)) => {
                narrow.len() == wide.len() && narrow.iter().zip(wide).all(|(&narrow, &wide)| narrow as u16 == wide)
            }
        }
    }
}

impl Eq for Text<'_> {}

impl Ord for Text<'_> {
    #[inline]
    fn cmp(&self, other: &Self) -> Ordering {
        match (*self, *other) {
            (Self::Latin1(left), Self::Latin1(right)) => left.cmp(right),
            (left, right) => left.units().cmp(right.units()),
        }
    }
}

impl PartialOrd for Text<'_> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl fmt::Display for Text<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let mut bytes = Vec::new();
        self.write_utf8(&mut bytes);
        // SAFETY: that is what it writes.
        formatter.write_str(unsafe { str::from_utf8_unchecked(&bytes) })
    }
}
