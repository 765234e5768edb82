//! JSON text to values.

use super::revive::Sources;
use super::shapes::{ROOT, Tree};
use super::syntax_error::{self, Fault};
use crate::prelude::*;
use std::cell::RefCell;

/// An array's first elements wait on the shadow stack, so that a short one is made at its exact size.
const STACKED_ELEMENTS: usize = 64;
/// Zeros after the text, so that looking ahead needs no test for its end.
const PADDING: usize = 16;
/// A copy of the text up to this size is kept for the next call.
const KEPT_BYTES: usize = 1 << 20;

#[derive(Default)]
struct State {
    tree: RefCell<Tree>,
    spare: std::cell::Cell<Vec<u8>>,
}

trait Unit: Copy + Default + Into<u16> {
    fn text(units: &[Self]) -> Text<'_>;

    fn plain_length(units: &[Self]) -> usize;

    /// Anything wider reads as 255.
    #[inline(always)]
    fn byte(self) -> u8 {
        self.into().min(255) as u8
    }
}

impl Unit for u8 {
    fn text(units: &[u8]) -> Text<'_> {
        Text::Latin1(units)
    }

    #[inline(always)]
    fn plain_length(units: &[u8]) -> usize {
        super::plain_length(units)
    }
}

impl Unit for u16 {
    fn text(units: &[u16]) -> Text<'_> {
        Text::Utf16(units)
    }

    fn plain_length(units: &[u16]) -> usize {
        units.iter().take_while(|&&unit| super::is_plain(unit)).count()
    }
}

/// No user code runs. The text is copied out of the heap first, so that it stays put while values are made.
pub(super) fn parse<'s>(cx: &mut Scope<'s>, text: Flat, sources: Option<&mut Sources>) -> JsResult<Handle<'s>> {
    let state = cx.isolate().state::<State>();
    let tree = &mut *state.tree.borrow_mut();
    tree.prepare(cx);
    let unescaped = StringBuilder::default();
    match text.text(cx) {
        Text::Latin1(units) => {
            let mut copy = state.spare.take();
            copy.clear();
            copy.reserve(units.len() + PADDING);
            copy.extend_from_slice(units);
            copy.extend_from_slice(&[0; PADDING]);
            let result = Parser { text: &copy, at: 0, tree, sources, unescaped }.document(cx);
            state.spare.set(if copy.capacity() <= KEPT_BYTES { copy } else { Vec::new() });
            result
        }
        Text::Utf16(units) => {
            Parser { text: &[units, &[0; PADDING]].concat(), at: 0, tree, sources, unescaped }.document(cx)
        }
    }
}

struct Parser<'p, 'k, U> {
    text: &'p [U],
    at: usize,
    tree: &'p mut Tree,
    sources: Option<&'p mut Sources<'k>>,
    unescaped: StringBuilder,
}

impl<U: Unit> Parser<'_, '_, U> {
    #[inline(always)]
    fn peek(&self) -> u8 {
        self.text[self.at].byte()
    }

    #[inline(always)]
    fn skip_space(&mut self) -> u8 {
        loop {
            match self.peek() {
                next @ b'!'.. => return next,
                b' ' | b'\n' | b'\r' | b'\t' => self.at += 1,
                next => return next,
            }
        }
    }

    #[inline(always)]
    fn eat(&mut self, expected: u8) -> bool {
        let found = self.skip_space() == expected;
        self.at += usize::from(found);
        found
    }

    fn is_at_end(&self) -> bool {
        self.at >= self.text.len() - PADDING
    }

    #[cold]
    fn fail(&self, cx: &mut Scope, fault: Fault) -> Thrown {
        syntax_error::throw(cx, U::text(&self.text[..self.text.len() - PADDING]), self.at, fault)
    }

    fn document<'s>(&mut self, cx: &mut Scope<'s>) -> JsResult<Handle<'s>> {
        let value = self.value(cx, ROOT, None)?;
        self.skip_space();
        if self.is_at_end() { Ok(value) } else { Err(self.fail(cx, Fault::Trailing)) }
    }

    /// Takes exactly one slot of the shadow stack. `within` is the node of the nearest key above the value.
    #[inline(always)]
    fn value<'s>(&mut self, cx: &mut Scope<'s>, within: usize, key: Option<Key>) -> JsResult<Handle<'s>> {
        let first = self.skip_space();
        let entry = self.sources.as_mut().map(|sources| sources.open(cx, self.at, key));
        let mut inner = cx.nested();
        let value = match first {
            b'"' => self.string(&mut inner).map(|text| string::from_text(&mut inner, text))?,
            b'{' => self.object(&mut inner, within)?,
            b'[' => self.array(&mut inner, within)?,
            b'-' | b'0'..=b'9' => {
                self.number().map_err(|fault| self.fail(&mut inner, fault)).map(|number| inner.root(number))?
            }
            b't' => self.word(&mut inner, b"true", Handle::TRUE)?,
            b'f' => self.word(&mut inner, b"false", Handle::FALSE)?,
            b'n' => self.word(&mut inner, b"null", Handle::NULL)?,
            _ => return Err(self.fail(&mut inner, Fault::Token)),
        };
        let value = inner.escape(value);
        if let Some((sources, entry)) = self.sources.as_mut().zip(entry) {
            sources.close(cx, entry, self.at, value);
        }
        Ok(value)
    }

    #[inline(always)]
    fn word(&mut self, cx: &mut Scope, word: &[u8], value: Handle<'static>) -> JsResult<Handle<'static>> {
        let matched = self.text[self.at..].iter().zip(word).take_while(|(unit, byte)| unit.byte() == **byte).count();
        self.at += matched;
        if matched == word.len() { Ok(value) } else { Err(self.fail(cx, Fault::Token)) }
    }

    /// Adds digits to `sum`, which may wrap, and counts them.
    #[inline(always)]
    fn digits(&mut self, sum: &mut u64) -> usize {
        let start = self.at;
        while let digit @ b'0'..=b'9' = self.peek() {
            *sum = sum.wrapping_mul(10).wrapping_add(u64::from(digit - b'0'));
            self.at += 1;
        }
        self.at - start
    }

    #[inline(always)]
    fn number(&mut self) -> Result<Value<'static>, Fault> {
        const POWERS: [f64; 16] =
            [1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15];
        let (start, negative, mut sum) = (self.at, self.peek() == b'-', 0);
        self.at += usize::from(negative);
        let (first, whole) = (self.peek(), self.digits(&mut sum));
        if whole == 0 {
            return Err(Fault::Said("No number after minus sign"));
        } else if first == b'0' && whole > 1 {
            self.at -= whole - 1;
            return Err(Fault::Token);
        }
        let mut places = 0;
        if self.peek() == b'.' {
            self.at += 1;
            places = Some(self.digits(&mut sum))
                .filter(|&count| count > 0)
                .ok_or(Fault::Said("Unterminated fractional number"))?;
        }
        if self.peek() | 0x20 == b'e' {
            self.at += 1;
            self.at += usize::from(matches!(self.peek(), b'+' | b'-'));
            (self.digits(&mut sum) > 0).then_some(()).ok_or(Fault::Said("Exponent part is missing a number"))?;
        } else if places == 0 && whole <= 9 && !negative {
            return Ok(Value::int(sum as i32));
        } else if whole + places < POWERS.len() {
            // Both operands are exact, so the quotient is correctly rounded.
            let size = sum as i64 as f64 / POWERS[places];
            return Ok(Value::number(if negative { -size } else { size }));
        }
        Ok(Value::number(match U::text(&self.text[start..self.at]) {
            // SAFETY: every unit has been checked to be a digit, a sign, a point or an `e`.
            Text::Latin1(ascii) => unsafe { str::from_utf8_unchecked(ascii) }.parse().unwrap_or(f64::NAN),
            wide => string::parse_number(wide),
        }))
    }

    #[inline(always)]
    fn string(&mut self, cx: &mut Scope) -> JsResult<Text<'_>> {
        let start = self.at + 1;
        self.at = start + U::plain_length(&self.text[start..]);
        if self.peek() == b'"' {
            self.at += 1;
            return Ok(U::text(&self.text[start..self.at - 1]));
        }
        match self.unescape(start) {
            Ok(()) => Ok(self.unescaped.text()),
            Err(fault) => Err(self.fail(cx, fault)),
        }
    }

    #[inline(never)]
    fn unescape(&mut self, mut start: usize) -> Result<(), Fault> {
        self.unescaped.clear();
        loop {
            self.unescaped.push_text(U::text(&self.text[start..self.at]));
            match self.peek() {
                b'"' => break,
                b'\\' => self.at += 1,
                _ if self.is_at_end() => return Err(Fault::Said("Unterminated string")),
                _ => return Err(Fault::Said("Bad control character in string literal")),
            }
            let unit = match self.peek() {
                same @ (b'"' | b'\\' | b'/') => same.into(),
                b'b' => 0x8,
                b'f' => 0xC,
                b'n' => 0xA,
                b'r' => 0xD,
                b't' => 0x9,
                b'u' => (0..4).try_fold(0, |unit, _| {
                    self.at += 1;
                    char::from(self.peek())
                        .to_digit(16)
                        .map(|digit| unit << 4 | digit as u16)
                        .ok_or(Fault::Said("Bad Unicode escape"))
                })?,
                _ if self.is_at_end() => return Err(Fault::Token),
                _ => return Err(Fault::Said("Bad escaped character")),
            };
            self.unescaped.push_unit(unit);
            start = self.at + 1;
            self.at = start + U::plain_length(&self.text[start..]);
        }
        self.at += 1;
        Ok(())
    }

    /// Whether a comma, rather than `closer`, comes next.
    #[inline(always)]
    fn has_more(&mut self, cx: &mut Scope, closer: u8) -> JsResult<bool> {
        match self.skip_space() {
            next if next == b',' || next == closer => {
                self.at += 1;
                Ok(next == b',')
            }
            _ if closer == b']' => Err(self.fail(cx, Fault::Said("Expected ',' or ']' after array element"))),
            _ => Err(self.fail(cx, Fault::Said("Expected ',' or '}' after property value"))),
        }
    }

    #[inline(never)]
    fn array<'s>(&mut self, cx: &mut Scope<'s>, within: usize) -> JsResult<Handle<'s>> {
        cx.check_stack()?;
        self.at += 1;
        let (first, mut count, mut more) = (cx.top(), 0, !self.eat(b']'));
        while more && count < STACKED_ELEMENTS {
            self.value(cx, within, None)?;
            (count, more) = (count + 1, self.has_more(cx, b']')?);
        }
        // SAFETY: each value took the next slot of this scope.
        let array = array::from_args(cx, unsafe { Args::from_slots(first, count) });
        while more {
            let cx = &mut *cx.nested();
            let value = self.value(cx, within, None)?;
            array::push(cx, array, value);
            more = self.has_more(cx, b']')?;
        }
        Ok(array)
    }

    /// Reads a key and its colon, if they are spelt as the node's are.
    #[inline(always)]
    fn eat_spelling(&mut self, node: usize) -> bool {
        let spelling = &*self.tree[node].spelling;
        let found = self.text[self.at + 1..]
            .get(..spelling.len())
            .is_some_and(|units| U::text(units) == Text::Latin1(spelling));
        self.at += if found && !spelling.is_empty() { spelling.len() + 1 } else { return false };
        true
    }

    #[inline(always)]
    fn expect_quote(&mut self, cx: &mut Scope, is_first: bool) -> JsResult<()> {
        let expected = if is_first { "Expected property name or '}'" } else { "Expected double-quoted property name" };
        if self.skip_space() == b'"' { Ok(()) } else { Err(self.fail(cx, Fault::Said(expected))) }
    }

    #[inline(never)]
    fn key<'s>(&mut self, cx: &mut Scope<'s>) -> JsResult<Key<'s>> {
        let key = self.string(cx).map(|text| Key::from_text(cx, text))?;
        if self.eat(b':') { Ok(key) } else { Err(self.fail(cx, Fault::Said("Expected ':' after property name"))) }
    }

    #[inline(never)]
    fn object<'s>(&mut self, cx: &mut Scope<'s>, within: usize) -> JsResult<Handle<'s>> {
        cx.check_stack()?;
        self.at += 1;
        let (first, mut count, mut node, mut more) = (cx.top(), 0, ROOT, !self.eat(b'}'));
        // SAFETY: each value takes the next slot of this scope.
        let values = |count| unsafe { Args::from_slots(first, count) };
        while more {
            self.expect_quote(cx, count == 0)?;
            let expected = if count == 0 { self.tree[within].first_inside } else { self.tree[node].next };
            node = if self.eat_spelling(expected) {
                expected
            } else {
                let mut inner = cx.nested();
                let key = self.key(&mut inner)?;
                let Some(child) = self.tree.child(&mut inner, node, key) else {
                    let object = self.tree.build(&mut inner, node, values(count));
                    self.further_properties(&mut inner, object, key, within)?;
                    return Ok(inner.escape(object));
                };
                *if count == 0 { &mut self.tree[within].first_inside } else { &mut self.tree[node].next } = child;
                child
            };
            self.value(cx, node, Some(self.tree.key(node)))?;
            (count, more) = (count + 1, self.has_more(cx, b'}')?);
        }
        Ok(self.tree.build(cx, node, values(count)))
    }

    /// The rest of an object that the tree does not describe, from the value of `first` on.
    #[inline(never)]
    fn further_properties(&mut self, cx: &mut Scope, object: Handle, first: Key, within: usize) -> JsResult<()> {
        let mut known = Some(first);
        while known.is_some() || self.has_more(cx, b'}')? {
            let cx = &mut *cx.nested();
            let key = match known.take() {
                Some(key) => key,
                None => self.expect_quote(cx, false).and_then(|()| self.key(cx))?,
            };
            let value = self.value(cx, within, Some(key))?;
            create_data_property(cx, object, key, value)?;
        }
        Ok(())
    }
}
