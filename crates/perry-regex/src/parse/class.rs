//! What is between square brackets.

use super::{Parser, Result, either};
use crate::set::{Class, Set};
use crate::tree::Node;
use crate::{Flags, SyntaxError};

const UNTERMINATED: SyntaxError = SyntaxError("Unterminated character class");
const OUT_OF_ORDER: SyntaxError = SyntaxError("Range out of order in character class");
const INVALID_RANGE: SyntaxError = SyntaxError("Invalid character class");
const INVALID_OPERATION: SyntaxError = SyntaxError("Invalid set operation in character class");
const INVALID_CHARACTER: SyntaxError = SyntaxError("Invalid character in character class");
const UNKNOWN_PROPERTY: &str = "Invalid property name in character class";

enum Member {
    Character(u32),
    Class(Class),
}

impl Parser<'_> {
    /// What follows `[`.
    pub(super) fn class(&mut self) -> Result<Node> {
        let class = if self.flags.has(Flags::UNICODE_SETS) { self.set_expression()? } else { self.ranges()?.into() };
        Ok(self.class_node(class))
    }

    /// Longer strings are tried first.
    pub(super) fn class_node(&self, class: Class) -> Node {
        let longest = class.strings.iter().map(Vec::len).max().unwrap_or(0);
        let of_length = |length| {
            let strings = class.strings.iter().filter(move |string| string.len() == length);
            strings.map(|string| Node::Sequence(string.iter().map(|&point| self.character(point)).collect()))
        };
        let characters = Node::Character(class.characters.clone());
        either((2..=longest).rev().flat_map(of_length).chain([characters]).chain(of_length(0)).collect())
    }

    fn ranges(&mut self) -> Result<Set> {
        let negated = self.eat("^");
        let (mut ranges, mut escapes) = (Vec::new(), Vec::new());
        while !self.eat("]") {
            let mut members = vec![self.range_member()?];
            if !self.sees("-]") && self.eat("-") {
                match (&members[0], self.range_member()?) {
                    (&Member::Character(first), Member::Character(last)) => {
                        ranges.push((first <= last).then_some((first, last)).ok_or(OUT_OF_ORDER)?);
                    }
                    _ if self.unicode => return Err(INVALID_RANGE),
                    (_, last) => members.extend([Member::Character(b'-'.into()), last]),
                }
            }
            for member in members {
                match member {
                    Member::Character(point) => ranges.push((point, point)),
                    Member::Class(class) => escapes.extend(class.characters.ranges()),
                }
            }
        }
        let set = self.fold(Set::new(ranges)).union(&Set::new(escapes));
        Ok(if negated { set.complement() } else { set })
    }

    fn range_member(&mut self) -> Result<Member> {
        if !self.eat("\\") {
            return self.next_character(self.unicode).map(Member::Character).ok_or(UNTERMINATED);
        }
        match self.class_escape(UNKNOWN_PROPERTY)? {
            Some(class) => Ok(Member::Class(class)),
            None => self.character_escape(true).map(Member::Character),
        }
    }

    /// A class under the `v` flag.
    fn set_expression(&mut self) -> Result<Class> {
        let negated = self.eat("^");
        let (mut class, mut operands) = (Class::default(), 0);
        while !self.eat("]") {
            let (operand, is_range) = self.operand_or_range()?;
            class.add(operand);
            operands += 1;
            if let Some(operator) = ["--", "&&"].into_iter().find(|operator| self.sees(operator)) {
                if is_range || operands > 1 {
                    return Err(INVALID_OPERATION);
                }
                self.operations(operator, &mut class)?;
            }
        }
        match negated {
            true if class.may_have_strings => Err(SyntaxError("Negated character class may contain strings")),
            true => Ok(class.characters.complement().into()),
            false => Ok(class),
        }
    }

    /// Applies one operator, as often as it appears before the closing bracket.
    fn operations(&mut self, operator: &str, class: &mut Class) -> Result<()> {
        while !self.sees("]") {
            self.peek().ok_or(UNTERMINATED)?;
            self.eat(operator).then_some(()).ok_or(INVALID_OPERATION)?;
            if operator == "&&" && self.sees("&") {
                return Err(INVALID_CHARACTER);
            }
            match self.operand_or_range()? {
                (_, true) => return Err(INVALID_OPERATION),
                (operand, _) if operator == "&&" => class.intersect(&operand),
                (operand, _) => class.subtract(&operand),
            }
        }
        Ok(())
    }

    /// Also says whether it was a range.
    fn operand_or_range(&mut self) -> Result<(Class, bool)> {
        let first = self.operand()?;
        let last = if !self.sees("--") && self.eat("-") { Some(self.operand()?) } else { None };
        match (first, last) {
            (Member::Class(class), None) => Ok((class, false)),
            (Member::Character(point), None) => Ok((self.fold(Set::range(point, point)).into(), false)),
            (Member::Character(first), Some(Member::Character(last))) => {
                (first <= last).then(|| (self.fold(Set::range(first, last)).into(), true)).ok_or(OUT_OF_ORDER)
            }
            _ => Err(INVALID_RANGE),
        }
    }

    fn operand(&mut self) -> Result<Member> {
        if self.eat("[") {
            return self.nested(Self::set_expression).map(Member::Class);
        } else if self.eat("\\q{") {
            return self.strings().map(Member::Class);
        } else if self.eat("\\") {
            if let Some(class) = self.class_escape(UNKNOWN_PROPERTY)? {
                return Ok(Member::Class(class));
            }
            self.at -= 1;
        }
        self.set_character().map(Member::Character)
    }

    /// What follows `\q{`.
    fn strings(&mut self) -> Result<Class> {
        let (mut strings, mut string) = (Vec::new(), Vec::new());
        while !self.eat("}") {
            if self.eat("|") {
                strings.push(std::mem::take(&mut string));
            } else {
                // One spelling for all cases, so that the set operations see them as one string.
                let point = self.set_character()?;
                string.push(self.fold(Set::range(point, point)).ranges()[0].0);
            }
        }
        strings.push(string);
        let class = Class::of_strings(strings);
        Ok(Class { characters: self.fold(class.characters), ..class })
    }

    fn set_character(&mut self) -> Result<u32> {
        let escaped = self.eat("\\");
        match self.peek() {
            Some(next) if escaped && b"&-!#%,:;<=>@`~".contains(&next) => {}
            _ if escaped => return self.character_escape(true),
            Some(next) if b"()[]{}/-|".contains(&next) => return Err(INVALID_CHARACTER),
            Some(next) if b"&!#$%*+,.:;<=>?@^`~".contains(&next) && self.peek_at(1) == Some(next) => {
                return Err(INVALID_OPERATION);
            }
            _ => {}
        }
        self.next_character(true).ok_or(UNTERMINATED)
    }
}
