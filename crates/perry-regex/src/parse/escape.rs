//! What follows a backslash.

use super::{Parser, Result};
use crate::set::{Class, LAST_CODE_POINT, Set};
use crate::{Flags, SyntaxError, unicode};

impl Parser<'_> {
    /// `\d`, `\p{...}` and their kind, already folded. Anything else is left unread.
    pub(super) fn class_escape(&mut self, unknown_property: &'static str) -> Result<Option<Class>> {
        let Some(letter) = self.peek() else { return Ok(None) };
        let negated = letter.is_ascii_uppercase();
        let set = match letter.to_ascii_lowercase() {
            b'd' => Set::digits(),
            b's' => Set::white_space(),
            b'w' => self.fold(Set::word_characters()),
            b'p' if self.unicode => {
                self.at += 1;
                return self.property(negated).map(Some).ok_or(SyntaxError(unknown_property));
            }
            _ => return Ok(None),
        };
        self.at += 1;
        Ok(Some(if negated { set.complement() } else { set }.into()))
    }

    fn property(&mut self, negated: bool) -> Option<Class> {
        self.eat("{").then_some(())?;
        let mut text = String::new();
        while !self.eat("}") {
            text.push(char::from_u32(self.next_character(false)?)?);
        }
        let sets = self.flags.has(Flags::UNICODE_SETS);
        Some(match unicode::property(&text) {
            // The two flags differ on whether folding comes before the complement.
            Some(set) if negated && sets => self.fold(set).complement().into(),
            Some(set) if negated => self.fold(set.complement()).into(),
            Some(set) => self.fold(set).into(),
            None if sets && !negated => unicode::property_of_strings(&text)?,
            None => return None,
        })
    }

    pub(super) fn character_escape(&mut self, in_class: bool) -> Result<u32> {
        let (letter, following) =
            (self.peek().ok_or(SyntaxError("\\ at end of pattern"))?, self.peek_at(1).unwrap_or(0));
        let point = self.next_character(self.unicode).unwrap_or_default();
        // Without the `u` and `v` flags, an escape that means nothing stands for its own letter.
        let unicode = self.unicode;
        let itself = |message| if unicode { Err(SyntaxError(message)) } else { Ok(point) };
        match letter {
            b'f' => Ok(0xC),
            b'n' => Ok(0xA),
            b'r' => Ok(0xD),
            b't' => Ok(0x9),
            b'v' => Ok(0xB),
            b'b' if in_class => Ok(0x8),
            b'-' if in_class => Ok(point),
            b'c' if following.is_ascii_alphabetic()
                || in_class && !unicode && (following.is_ascii_digit() || following == b'_') =>
            {
                self.at += 1;
                Ok(u32::from(following % 32))
            }
            b'c' => {
                self.at -= 1;
                itself("Invalid Unicode escape").map(|_| b'\\'.into())
            }
            b'0' if !following.is_ascii_digit() => Ok(0),
            b'0'..=b'7' if !unicode => Ok(self.octal(letter)),
            b'0'..=b'9' if in_class || letter == b'0' => itself("Invalid decimal escape"),
            b'x' => self.hexadecimal(2).map_or_else(|| itself("Invalid escape"), Ok),
            b'u' => self.unicode_escape(unicode).map_or_else(|| itself("Invalid Unicode escape"), Ok),
            b'k' if self.has_names => Err(SyntaxError("Invalid escape")),
            _ if b"^$\\.*+?()[]{}|/".contains(&letter) => Ok(point),
            _ => itself("Invalid escape"),
        }
    }

    fn octal(&mut self, first: u8) -> u32 {
        let mut value = u32::from(first - b'0');
        for _ in 0..2 {
            let (Some(digit @ b'0'..=b'7'), ..32) = (self.peek(), value) else { break };
            value = value * 8 + u32::from(digit - b'0');
            self.at += 1;
        }
        value
    }

    /// Reads nothing unless all the digits are there.
    fn hexadecimal(&mut self, digits: usize) -> Option<u32> {
        let digit = |ahead| char::from(self.peek_at(ahead)?).to_digit(16);
        let value = (0..digits).try_fold(0, |value, ahead| Some(value << 4 | digit(ahead)?))?;
        self.at += digits;
        Some(value)
    }

    /// What follows `\u`.
    fn unicode_escape(&mut self, unicode: bool) -> Option<u32> {
        if unicode && self.eat("{") {
            let mut value = self.hexadecimal(1)?;
            while !self.eat("}") {
                value = Some(value << 4 | self.hexadecimal(1)?).filter(|&value| value <= LAST_CODE_POINT)?;
            }
            return Some(value);
        }
        let first = self.hexadecimal(4)?;
        let after_first = self.at;
        if unicode
            && self.eat("\\u")
            && let Some(pair) = self.hexadecimal(4).and_then(|second| crate::join(first as u16, second as u16))
        {
            return Some(pair);
        }
        self.at = after_first;
        Some(first)
    }

    /// What follows `<`.
    pub(super) fn group_name(&mut self) -> Result<String> {
        const INVALID: SyntaxError = SyntaxError("Invalid capture group name");
        let mut name = String::new();
        while name.is_empty() || !self.eat(">") {
            let point = if self.eat("\\u") {
                self.unicode_escape(true).ok_or(SyntaxError("Invalid Unicode escape"))?
            } else {
                self.next_character(true).ok_or(INVALID)?
            };
            let character = char::from_u32(point).ok_or(INVALID)?;
            let allowed = match character {
                '$' | '_' | 'a'..='z' | 'A'..='Z' => true,
                '0'..='9' | '\u{200C}' | '\u{200D}' => !name.is_empty(),
                _ => {
                    let property = if name.is_empty() { "ID_Start" } else { "ID_Continue" };
                    unicode::property(property).is_some_and(|set| set.contains(point))
                }
            };
            name.push(allowed.then_some(character).ok_or(INVALID)?);
        }
        Ok(name)
    }
}
