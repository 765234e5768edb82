//! Builds a string outside the heap, so that user code can run between the pieces.

use crate::prelude::*;
use perry_abi::string::MAX_LENGTH;

/// Latin-1 until a wider unit arrives. Past the greatest length it drops what it is given, and `finish` throws.
#[derive(Default)]
pub struct StringBuilder {
    narrow: Vec<u8>,
    wide: Option<Vec<u16>>,
    overflowed: bool,
}

/// The room of the last builder that was [recycled](StringBuilder::recycle).
#[derive(Default)]
struct Spare(std::cell::Cell<Vec<u8>>);

impl StringBuilder {
    /// An empty builder, which seldom needs to allocate.
    #[inline]
    pub fn recycled(cx: &Scope) -> Self {
        Self { narrow: cx.isolate().state::<Spare>().0.take(), ..Self::default() }
    }

    /// As [`finish`](Self::finish), and keeps the room for the next builder.
    #[inline]
    pub fn recycle<'s>(mut self, cx: &mut Scope<'s>) -> JsResult<Handle<'s>> {
        const MAX_KEPT_BYTES: usize = 1 << 20;
        let result = self.finish(cx);
        if self.narrow.capacity() <= MAX_KEPT_BYTES {
            self.narrow.clear();
            cx.isolate().state::<Spare>().0.set(self.narrow);
        }
        result
    }

    pub fn with_capacity(units: usize) -> Self {
        Self { narrow: Vec::with_capacity(units), ..Self::default() }
    }

    #[inline]
    pub fn text(&self) -> Text<'_> {
        self.wide.as_deref().map_or(Text::Latin1(&self.narrow), Text::Utf16)
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.text().len()
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Whether `finish` is bound to throw.
    pub fn has_overflowed(&self) -> bool {
        self.overflowed
    }

    /// Empties it, and makes it Latin-1 again.
    pub fn clear(&mut self) {
        self.narrow.clear();
        (self.wide, self.overflowed) = (None, false);
    }

    pub fn truncate(&mut self, length: usize) {
        self.narrow.truncate(length);
        self.wide.iter_mut().for_each(|wide| wide.truncate(length));
    }

    #[inline]
    pub fn push_unit(&mut self, unit: u16) {
        match u8::try_from(unit) {
            Ok(byte) if self.wide.is_none() => self.narrow.push(byte),
            _ => self.widen().push(unit),
        }
    }

    pub fn push_code_point(&mut self, code_point: u32) {
        if let Some(offset) = code_point.checked_sub(0x10000) {
            self.push_unit(0xD800 | (offset >> 10) as u16);
            self.push_unit(0xDC00 | (offset & 0x3FF) as u16);
        } else {
            self.push_unit(code_point as u16);
        }
    }

    #[inline(always)]
    pub fn push_text(&mut self, text: Text) {
        let used = self.narrow.len();
        // A wide builder has no narrow room.
        if let Text::Latin1(bytes) = text
            && used + bytes.len() + string::SLACK <= self.narrow.capacity().min(MAX_LENGTH as usize)
        {
            // SAFETY: there is room for the bytes and the slack, and they are written before they are counted.
            unsafe {
                string::copy_roughly(bytes, self.narrow.as_mut_ptr().add(used));
                self.narrow.set_len(used + bytes.len());
            }
        } else {
            self.grow_by(text);
        }
    }

    #[inline(never)]
    fn grow_by(&mut self, text: Text) {
        if self.len() + text.len() > MAX_LENGTH as usize {
            self.overflowed = true;
            return;
        }
        match text {
            Text::Latin1(units) if self.wide.is_none() => {
                self.narrow.reserve(units.len() + string::SLACK);
                self.narrow.extend_from_slice(units);
            }
            _ => self.push_mixed(text),
        }
    }

    fn push_mixed(&mut self, text: Text) {
        match text {
            Text::Latin1(units) => self.widen().extend(units.iter().map(|&unit| unit as u16)),
            Text::Utf16(units) if self.wide.is_none() && text.fits_latin1() => {
                self.narrow.extend(units.iter().map(|&unit| unit as u8));
            }
            Text::Utf16(units) => self.widen().extend_from_slice(units),
        }
    }

    #[inline]
    pub fn push_str(&mut self, text: &str) {
        if text.is_ascii() {
            self.push_text(Text::Latin1(text.as_bytes()));
        } else {
            self.push_unicode(text);
        }
    }

    fn push_unicode(&mut self, mut text: &str) {
        loop {
            let (ascii, rest) = text.split_at(Text::Latin1(text.as_bytes()).ascii_length());
            self.push_text(Text::Latin1(ascii.as_bytes()));
            let mut characters = rest.chars();
            let Some(character) = characters.next() else { return };
            self.push_code_point(character.into());
            text = characters.as_str();
        }
    }

    /// Appends a string, which may be a rope.
    #[inline]
    pub fn push_string(&mut self, string: Value) {
        match string::try_text(string) {
            Some(text) => self.push_text(text),
            None => string::pieces(string).for_each(|text| self.push_text(text)),
        }
    }

    #[inline]
    pub fn push_number(&mut self, number: f64) {
        self.push_text(Text::Latin1(string::NumberText::new(number).as_bytes()));
    }

    fn widen(&mut self) -> &mut Vec<u16> {
        self.wide.get_or_insert_with(|| std::mem::take(&mut self.narrow).into_iter().map(u16::from).collect())
    }

    pub fn finish<'s>(&self, cx: &mut Scope<'s>) -> JsResult<Handle<'s>> {
        string::check_length(cx, if self.overflowed { usize::MAX } else { self.len() })?;
        Ok(string::from_text(cx, self.text()))
    }
}

impl std::fmt::Write for StringBuilder {
    fn write_str(&mut self, text: &str) -> std::fmt::Result {
        self.push_str(text);
        Ok(())
    }
}
