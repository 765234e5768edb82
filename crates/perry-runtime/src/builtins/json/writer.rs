//! JSON text under construction. It is kept as bytes, with a note of each unit that does not fit one.

use super::{is_plain, plain_length, special_places};
use crate::prelude::*;
use crate::string::NumberText;
use perry_abi::string::MAX_LENGTH;
use perry_regex::block;

#[derive(Default)]
pub(super) struct Writer {
    bytes: Vec<u8>,
    wide: Vec<(u32, u16)>,
}

impl Writer {
    #[inline(always)]
    pub fn len(&self) -> usize {
        self.bytes.len()
    }

    pub fn is_too_long(&self) -> bool {
        self.len() > MAX_LENGTH as usize
    }

    pub fn truncate(&mut self, length: usize) {
        self.bytes.truncate(length);
        while self.wide.pop_if(|last| last.0 as usize >= length).is_some() {}
    }

    pub fn capacity(&self) -> usize {
        self.bytes.capacity() + self.wide.capacity()
    }

    #[inline(always)]
    pub fn byte(&mut self, byte: u8) {
        self.bytes.push(byte);
    }

    #[inline(always)]
    pub fn bytes(&mut self, bytes: &[u8]) {
        self.bytes.reserve(bytes.len());
        // SAFETY: the room has been reserved, and is filled before it is counted.
        unsafe {
            string::copy_bytes(bytes, self.bytes.as_mut_ptr().add(self.bytes.len()));
            self.bytes.set_len(self.bytes.len() + bytes.len());
        }
    }

    fn unit(&mut self, unit: u16) {
        if unit > 0xFF {
            self.wide.push((self.len() as u32, unit));
        }
        self.byte(unit as u8);
    }

    pub fn text(&mut self, text: Text) {
        match text {
            Text::Latin1(bytes) => self.bytes(bytes),
            Text::Utf16(units) => units.iter().for_each(|&unit| self.unit(unit)),
        }
    }

    #[inline(never)]
    pub fn new_line(&mut self, gap: &[u16], depth: usize) {
        self.byte(b'\n');
        if gap.iter().all(|&unit| unit == u16::from(b' ')) {
            return self.bytes.resize(self.len() + gap.len() * depth, b' ');
        }
        (0..depth).for_each(|_| self.text(Text::Utf16(gap)));
    }

    #[inline]
    pub fn number(&mut self, number: Value) {
        match (number.int_value().and_then(|int| NumberText::short(int.into())), number.number_value()) {
            (Some((word, length)), _) => {
                self.bytes(&word);
                self.bytes.truncate(self.len() - word.len() + length);
            }
            (_, Some(double)) if double.is_finite() => self.bytes(NumberText::new(double).as_bytes()),
            _ => self.bytes(b"null"),
        }
    }

    /// <https://tc39.es/ecma262/#sec-quotejsonstring>
    #[inline(always)]
    pub fn quoted(&mut self, text: Text) {
        let Text::Latin1(bytes) = text else { return self.escaped(text) };
        self.bytes.reserve(bytes.len() + 2 + block::SIZE);
        // SAFETY: the room has been reserved, with a block to spare, and is filled before it is counted.
        unsafe {
            let (length, start) = (self.bytes.len(), self.bytes.as_mut_ptr().add(self.bytes.len()));
            for (index, piece) in bytes.chunks(block::SIZE).enumerate() {
                let [read] = block::read(piece);
                if special_places(read) & block::first(piece.len()) != 0 {
                    return self.escaped(text);
                }
                start.add(1 + index * block::SIZE).cast::<block::Block>().write(read);
            }
            *start = b'"';
            *start.add(1 + bytes.len()) = b'"';
            self.bytes.set_len(length + bytes.len() + 2);
        }
    }

    #[inline(never)]
    fn escaped(&mut self, text: Text) {
        self.byte(b'"');
        self.escaped_inside(text);
        self.byte(b'"');
    }

    fn escaped_inside(&mut self, text: Text) {
        let mut bytes = match text {
            Text::Latin1(bytes) => bytes,
            Text::Utf16(units) => return self.escaped_wide(units),
        };
        while let (plain, [special, rest @ ..]) = bytes.split_at(plain_length(bytes)) {
            self.roughly(plain);
            self.escape((*special).into());
            bytes = rest;
        }
        self.roughly(bytes);
    }

    /// As [`bytes`](Self::bytes), for text whose length is hard to predict.
    #[inline(always)]
    fn roughly(&mut self, bytes: &[u8]) {
        self.bytes.reserve(bytes.len() + string::SLACK);
        // SAFETY: the room has been reserved, and is filled before it is counted.
        unsafe {
            string::copy_roughly(bytes, self.bytes.as_mut_ptr().add(self.bytes.len()));
            self.bytes.set_len(self.bytes.len() + bytes.len());
        }
    }

    fn escaped_wide(&mut self, mut units: &[u16]) {
        loop {
            let (plain, rest) =
                units.split_at(units.iter().take_while(|&&unit| unit < 0x100 && is_plain(unit)).count());
            self.bytes.extend(plain.iter().map(|&unit| unit as u8));
            let Some(decoded) = char::decode_utf16(rest.iter().copied()).next() else { return };
            let (taken, after) = rest.split_at(decoded.as_ref().map_or(1, |character| character.len_utf16()));
            match decoded {
                Ok('\u{100}'..) => taken.iter().for_each(|&unit| self.unit(unit)),
                _ => self.escape(taken[0]),
            }
            units = after;
        }
    }

    fn escape(&mut self, unit: u16) {
        self.byte(b'\\');
        match unit {
            0x22 | 0x5C => self.byte(unit as u8),
            0x8..=0xA | 0xC | 0xD => self.byte(b"btnvfr"[usize::from(unit) - 8]),
            _ => {
                self.byte(b'u');
                perry_numeric::format::push_integer(&mut self.bytes, unit.into(), 16, 4);
            }
        }
    }

    pub fn finish<'s>(&self, cx: &mut Scope<'s>) -> JsResult<Handle<'s>> {
        string::check_length(cx, self.len())?;
        if self.wide.is_empty() {
            return Ok(string::from_text(cx, Text::Latin1(&self.bytes)));
        }
        string::new_utf16(cx, self.len(), |_, units| {
            units.iter_mut().zip(&self.bytes).for_each(|(to, &from)| *to = from.into());
            self.wide.iter().for_each(|&(index, unit)| units[index as usize] = unit);
        })
    }
}
