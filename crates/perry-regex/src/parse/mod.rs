//! Patterns to trees, by the grammar of the specification and its Annex B. Errors are worded as V8's are.

mod class;
mod escape;

use crate::set::{LAST_CODE_POINT, Set};
use crate::tree::{Anchor, Node, Pattern, Target, UNBOUNDED};
use crate::unicode::Folding;
use crate::{Flags, GroupName, SyntaxError};

type Result<T> = std::result::Result<T, SyntaxError>;

/// Every walk over a tree recurses, so this bounds the stack that they need.
const MAX_NESTING: usize = 2000;
const MAX_GROUPS: u32 = 1 << 15;

pub(crate) fn parse(source: &[u16], flags: Flags) -> Result<Pattern> {
    let (total_groups, has_names) = survey(source, flags.has(Flags::UNICODE_SETS));
    let mut parser = Parser {
        source,
        at: 0,
        flags,
        unicode: flags.is_unicode(),
        total_groups,
        has_names,
        group_count: 1,
        names: Vec::new(),
        visible_names: Vec::new(),
        referenced_names: Vec::new(),
        has_backreferences: false,
        depth: 0,
    };
    let root = parser.disjunction()?;
    if parser.at < source.len() {
        return Err(SyntaxError("Unmatched ')'"));
    }
    if !parser.referenced_names.iter().all(|name| parser.names.iter().any(|group| group.name == *name)) {
        return Err(SyntaxError("Invalid named capture referenced"));
    }
    let Parser { group_count, names, has_backreferences, unicode, .. } = parser;
    Ok(Pattern { root, group_count, names, has_backreferences, unicode })
}

/// How many groups capture, and whether any has a name. Escapes need to know before the groups are reached.
fn survey(source: &[u16], classes_nest: bool) -> (u32, bool) {
    let byte = |at: usize| source.get(at).map_or(0, |&unit| u8::try_from(unit).unwrap_or(0));
    let (mut groups, mut has_names, mut class_depth, mut at) = (0, false, 0, 0);
    while at < source.len() {
        match byte(at) {
            b'\\' => at += 1,
            b'[' if classes_nest || class_depth == 0 => class_depth += 1,
            b']' if class_depth > 0 => class_depth -= 1,
            b'(' if class_depth == 0 => {
                let named = byte(at + 1) == b'?' && byte(at + 2) == b'<' && !matches!(byte(at + 3), b'=' | b'!');
                has_names |= named;
                groups += u32::from(named || byte(at + 1) != b'?');
            }
            _ => {}
        }
        at += 1;
    }
    (groups, has_names)
}

struct Parser<'a> {
    source: &'a [u16],
    at: usize,
    /// As the enclosing groups have modified them.
    flags: Flags,
    unicode: bool,
    total_groups: u32,
    has_names: bool,
    group_count: u32,
    names: Vec<GroupName>,
    /// The names of the earlier groups that can take part in a match together with this place.
    visible_names: Vec<String>,
    referenced_names: Vec<String>,
    has_backreferences: bool,
    depth: usize,
}

impl Parser<'_> {
    /// The next code unit, for comparison with syntax. Any that is not ASCII reads as 0x80.
    fn peek(&self) -> Option<u8> {
        self.peek_at(0)
    }

    fn peek_at(&self, ahead: usize) -> Option<u8> {
        self.source.get(self.at + ahead).map(|&unit| unit.min(0x80) as u8)
    }

    fn sees(&self, text: &str) -> bool {
        text.bytes().enumerate().all(|(ahead, byte)| self.peek_at(ahead) == Some(byte))
    }

    fn eat(&mut self, text: &str) -> bool {
        let seen = self.sees(text);
        self.at += if seen { text.len() } else { 0 };
        seen
    }

    fn next_character(&mut self, join_pairs: bool) -> Option<u32> {
        let first = *self.source.get(self.at)?;
        let pair = self.source.get(self.at + 1).filter(|_| join_pairs).and_then(|&second| crate::join(first, second));
        self.at += 1 + usize::from(pair.is_some());
        Some(pair.unwrap_or(first.into()))
    }

    fn folding(&self) -> Option<Folding> {
        self.flags.has(Flags::IGNORE_CASE).then_some(if self.unicode { Folding::Simple } else { Folding::Legacy })
    }

    fn fold(&self, set: Set) -> Set {
        match self.folding() {
            Some(folding) => folding.close(&set),
            None => set,
        }
    }

    fn character(&self, point: u32) -> Node {
        Node::Character(self.fold(Set::range(point, point)))
    }

    fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.depth == MAX_NESTING {
            return Err(SyntaxError("Regular expression too large"));
        }
        self.depth += 1;
        let result = parse(self);
        self.depth -= 1;
        result
    }

    fn disjunction(&mut self) -> Result<Node> {
        let (outer_names, mut inner_names) = (self.visible_names.len(), Vec::new());
        let mut alternatives = Vec::new();
        loop {
            let mut terms = Vec::new();
            while !matches!(self.peek(), None | Some(b'|' | b')')) {
                terms.push(self.term()?);
            }
            alternatives.push(if terms.len() == 1 { terms.swap_remove(0) } else { Node::Sequence(terms) });
            inner_names.extend(self.visible_names.drain(outer_names..));
            if !self.eat("|") {
                break;
            }
        }
        self.visible_names.append(&mut inner_names);
        Ok(either(alternatives))
    }

    fn term(&mut self) -> Result<Node> {
        let (first_group, multiline) = (self.group_count, self.flags.has(Flags::MULTILINE));
        let atom = if self.eat("^") {
            return Ok(Node::Anchor(if multiline { Anchor::LineStart } else { Anchor::Start }));
        } else if self.eat("$") {
            return Ok(Node::Anchor(if multiline { Anchor::LineEnd } else { Anchor::End }));
        } else if self.sees("\\b") || self.sees("\\B") {
            let negated = self.sees("\\B");
            self.at += 2;
            return Ok(Node::WordBoundary { word: self.fold(Set::word_characters()), negated });
        } else if let Some(opener) = ["(?=", "(?!", "(?<=", "(?<!"].into_iter().find(|opener| self.sees(opener)) {
            self.at += opener.len();
            let behind = opener.contains('<');
            let look = Node::Look { body: Box::new(self.group_body()?), behind, negated: opener.ends_with('!') };
            if behind || self.unicode {
                return if self.quantifier()?.is_some() { Err(SyntaxError("Invalid quantifier")) } else { Ok(look) };
            }
            look
        } else {
            self.atom()?
        };
        let Some((min, max)) = self.quantifier()? else { return Ok(atom) };
        Ok(Node::Repeat {
            body: Box::new(atom),
            min,
            max,
            greedy: !self.eat("?"),
            groups: first_group..self.group_count,
        })
    }

    fn quantifier(&mut self) -> Result<Option<(u32, u32)>> {
        let bounds = match self.peek() {
            Some(b'*') => (0, UNBOUNDED),
            Some(b'+') => (1, UNBOUNDED),
            Some(b'?') => (0, 1),
            Some(b'{') => {
                return match self.braces() {
                    Some((min, max)) if min > max => Err(SyntaxError("numbers out of order in {} quantifier")),
                    None if self.unicode => Err(SyntaxError("Incomplete quantifier")),
                    bounds => Ok(bounds),
                };
            }
            _ => return Ok(None),
        };
        self.at += 1;
        Ok(Some(bounds))
    }

    /// `{n}`, `{n,}` or `{n,m}`. Anything else is left unread.
    fn braces(&mut self) -> Option<(u32, u32)> {
        let start = self.at;
        self.at += 1;
        if let Some(min) = self.decimal() {
            let max = if self.eat(",") { self.decimal().unwrap_or(UNBOUNDED) } else { min };
            if self.eat("}") {
                return Some((min, max));
            }
        }
        self.at = start;
        None
    }

    fn decimal(&mut self) -> Option<u32> {
        let mut value = None;
        while let Some(digit @ b'0'..=b'9') = self.peek() {
            value = Some(value.unwrap_or(0u32).saturating_mul(10).saturating_add(u32::from(digit - b'0')));
            self.at += 1;
        }
        value
    }

    fn atom(&mut self) -> Result<Node> {
        if self.eat(".") {
            let all = self.flags.has(Flags::DOT_ALL);
            return Ok(Node::Character(if all {
                Set::range(0, LAST_CODE_POINT)
            } else {
                Set::line_terminators().complement()
            }));
        } else if self.eat("(") {
            return self.group();
        } else if self.eat("[") {
            return self.class();
        } else if self.eat("\\") {
            return self.atom_escape();
        }
        match self.peek() {
            Some(b'*' | b'+' | b'?') => Err(SyntaxError("Nothing to repeat")),
            Some(b'{') if self.braces().is_some() => Err(SyntaxError("Nothing to repeat")),
            Some(b'{' | b'}' | b']') if self.unicode => Err(SyntaxError("Lone quantifier brackets")),
            _ => {
                let point = self.next_character(self.unicode).unwrap_or_default();
                Ok(self.character(point))
            }
        }
    }

    fn group(&mut self) -> Result<Node> {
        let index = self.group_count;
        if self.eat("?<") {
            let name = self.group_name()?;
            if self.visible_names.contains(&name) {
                return Err(SyntaxError("Duplicate capture group name"));
            }
            match self.names.iter_mut().find(|group| group.name == name) {
                Some(group) => group.groups.push(index),
                None => self.names.push(GroupName { name: name.clone(), groups: vec![index] }),
            }
            self.visible_names.push(name);
        } else if self.eat("?") {
            let outer = self.flags;
            self.modifiers()?;
            let body = self.group_body();
            self.flags = outer;
            return body;
        }
        if index == MAX_GROUPS {
            return Err(SyntaxError("Too many captures"));
        }
        self.group_count += 1;
        Ok(Node::Group { index, body: Box::new(self.group_body()?) })
    }

    /// The `i-ms:` of `(?i-ms:`.
    fn modifiers(&mut self) -> Result<()> {
        let (mut seen, mut removing) = (0, false);
        while !self.eat(":") {
            let flag = match self.peek() {
                Some(b'i') => Flags::IGNORE_CASE,
                Some(b'm') => Flags::MULTILINE,
                Some(b's') => Flags::DOT_ALL,
                Some(b'-') if std::mem::replace(&mut removing, true) => {
                    return Err(SyntaxError("Multiple dashes in flag group"));
                }
                Some(b'-') => 0,
                _ => return Err(SyntaxError("Invalid group")),
            };
            if seen & flag != 0 {
                return Err(SyntaxError("Repeated flag in flag group"));
            }
            seen |= flag;
            self.flags.0 = if removing { self.flags.0 & !flag } else { self.flags.0 | flag };
            self.at += 1;
        }
        if removing && seen == 0 { Err(SyntaxError("Invalid flag group")) } else { Ok(()) }
    }

    fn group_body(&mut self) -> Result<Node> {
        let body = self.nested(Self::disjunction)?;
        if self.eat(")") { Ok(body) } else { Err(SyntaxError("Unterminated group")) }
    }

    fn atom_escape(&mut self) -> Result<Node> {
        let start = self.at;
        let target = match self.peek() {
            Some(b'1'..=b'9') => self.decimal().filter(|&index| index <= self.total_groups).map(Target::Index),
            Some(b'k') if self.unicode || self.has_names => {
                if !self.eat("k<") {
                    return Err(SyntaxError("Invalid named reference"));
                }
                let name = self.group_name()?;
                self.referenced_names.push(name.clone());
                Some(Target::Name(name))
            }
            _ => None,
        };
        if let Some(target) = target {
            self.has_backreferences = true;
            return Ok(Node::Backreference { target, folding: self.folding() });
        }
        self.at = start;
        if let Some(class) = self.class_escape("Invalid property name")? {
            return Ok(self.class_node(class));
        }
        let point = self.character_escape(false)?;
        Ok(self.character(point))
    }
}

/// Joins alternatives. Neighbours that are one character each become one set, which needs no backtracking.
fn either(mut alternatives: Vec<Node>) -> Node {
    alternatives.dedup_by(|next, kept| match (next, kept) {
        (Node::Character(next), Node::Character(kept)) => {
            *kept = kept.union(next);
            true
        }
        _ => false,
    });
    if alternatives.len() == 1 { alternatives.swap_remove(0) } else { Node::Alternatives(alternatives) }
}
