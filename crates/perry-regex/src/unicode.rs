//! Unicode properties and case equivalence, from the tables that the build script packs.

use crate::set::{Class, Set};

/// Records of two fields, each a length and that many bytes: a kind letter with comma-separated names, and a body.
/// Numbers take seven bits a byte. A body is the differences between successive bounds of ranges, or for the kind `e`,
/// strings: a byte for how much is shared with the one before and how much follows, then each character XOR the old one.
static PROPERTIES: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/properties"));

/// Sorted pairs of 24-bit code points. Following them visits all the characters with one simple case folding.
static CASE_CYCLES: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/case_cycles"));

fn number(bytes: &mut &[u8]) -> Option<u32> {
    let length = bytes.iter().position(|byte| byte & 0x80 == 0)? + 1;
    Some(bytes.split_off(..length)?.iter().rev().fold(0, |value, byte| value << 7 | u32::from(byte & 0x7F)))
}

fn bodies(kind: u8, name: &str) -> impl Iterator<Item = &'static [u8]> {
    let mut rest = PROPERTIES;
    let mut field = move || number(&mut rest).and_then(|length| rest.split_off(..length as usize));
    std::iter::from_fn(move || field().zip(field()))
        .filter(move |(key, _)| key[0] == kind && key[1..].split(|&byte| byte == b',').any(|at| at == name.as_bytes()))
        .map(|(_, body)| body)
}

fn ranges(kinds: &[u8], name: &str) -> Option<Set> {
    let mut body = kinds.iter().find_map(|&kind| bodies(kind, name).next())?;
    let mut previous = 0;
    let mut bound = || {
        previous += number(&mut body)?;
        Some(previous)
    };
    Some(std::iter::from_fn(|| bound().zip(bound())).collect())
}

/// What `\p{text}` matches, if that is a property of characters.
pub(crate) fn property(text: &str) -> Option<Set> {
    match text.split_once('=') {
        None => ranges(b"gb", text),
        Some(("General_Category" | "gc", value)) => ranges(b"g", value),
        Some(("Script" | "sc", value)) => ranges(b"s", value),
        Some(("Script_Extensions" | "scx", value)) => ranges(b"xs", value),
        Some(_) => None,
    }
}

pub(crate) fn property_of_strings(name: &str) -> Option<Class> {
    let mut strings = Vec::new();
    for mut body in bodies(b'e', name) {
        let mut string = Vec::new();
        while let Some(&counts) = body.split_off_first() {
            let shared = usize::from(counts >> 4);
            string.resize(shared + usize::from(counts & 15), 0);
            for character in &mut string[shared..] {
                *character ^= number(&mut body)?;
            }
            strings.push(string.clone());
        }
    }
    (!strings.is_empty()).then(|| Class { may_have_strings: true, ..Class::of_strings(strings) })
}

/// The two meanings of "the same but for case".
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Folding {
    /// By upper case, without the `u` and `v` flags.
    Legacy,
    Simple,
}

fn links() -> &'static [[u8; 6]] {
    CASE_CYCLES.as_chunks().0
}

fn decode(link: &[u8; 6]) -> (u32, u32) {
    (u32::from_le_bytes([link[0], link[1], link[2], 0]), u32::from_le_bytes([link[3], link[4], link[5], 0]))
}

fn links_from(first: u32) -> impl Iterator<Item = (u32, u32)> {
    links()[links().partition_point(|link| decode(link).0 < first)..].iter().map(decode)
}

fn legacy_canonical(unit: u32) -> u32 {
    let Some(mut upper) = char::from_u32(unit).filter(|_| unit <= 0xFFFF).map(char::to_uppercase) else { return unit };
    match (upper.next(), upper.next()) {
        (Some(upper), None) if unit < 0x80 || !upper.is_ascii() => upper.into(),
        _ => unit,
    }
}

impl Folding {
    /// The other characters that match `character`.
    pub fn variants(self, character: u32) -> impl Iterator<Item = u32> {
        let next = |&from: &u32| links_from(from).next().filter(|link| link.0 == from).map(|link| link.1);
        std::iter::successors(next(&character), next)
            .take_while(move |&other| other != character)
            .filter(move |&other| self == Self::Simple || legacy_canonical(other) == legacy_canonical(character))
    }

    pub fn equal(self, left: u32, right: u32) -> bool {
        left == right || self.variants(left).any(|variant| variant == right)
    }

    /// The set, with every character that matches a member.
    pub fn close(self, set: &Set) -> Set {
        let mut added = Vec::new();
        for &(first, last) in set.ranges() {
            // A cycle that never leaves the range adds nothing.
            let inside = links_from(first).take_while(|link| link.0 <= last);
            for (leaving, _) in inside.filter(|link| !(first..=last).contains(&link.1)) {
                let cycle = Self::Simple.variants(leaving).chain([leaving]);
                let members = cycle.filter(|member| (first..=last).contains(member));
                added.extend(members.flat_map(|member| self.variants(member)).map(|variant| (variant, variant)));
            }
        }
        set.ranges().iter().copied().chain(added).collect()
    }
}
