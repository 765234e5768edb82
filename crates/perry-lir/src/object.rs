//! What a back end is asked for, and what it gives back.

use crate::Symbol;
use target_lexicon::{Architecture, Triple};

#[derive(Clone, Debug)]
pub struct Target {
    pub triple: Triple,
    /// A processor name that both back ends know, or `native`.
    pub cpu: String,
}

impl Target {
    pub fn new(triple: Triple, cpu: Option<String>) -> Self {
        let default = if triple.architecture == Architecture::X86_64 { "x86-64-v3" } else { "generic" };
        Self { triple, cpu: cpu.unwrap_or_else(|| default.to_owned()) }
    }
}

/// An object file, with all its code in one section.
pub struct Object {
    pub bytes: Vec<u8>,
    /// In order of address.
    pub functions: Vec<Code>,
}

/// Where one function's calls are.
#[derive(Clone, Debug)]
pub struct Code {
    pub symbol: Symbol,
    pub size: u32,
    /// In order of offset. The code before the first has no site, and the last has none either.
    pub ranges: Vec<SiteRange>,
}

/// Code that lasts until the next range starts. The last byte of a call lies in a range with that call's site.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SiteRange {
    pub offset: u32,
    pub site: u32,
}

impl Code {
    /// `marks` say, in order, at which offset each run of code with a site starts.
    pub fn new(symbol: Symbol, size: u32, marks: impl IntoIterator<Item = SiteRange>) -> Self {
        let mut ranges: Vec<SiteRange> = Vec::new();
        for mark in marks.into_iter().chain([SiteRange { offset: size, site: 0 }]) {
            ranges.pop_if(|last| last.offset == mark.offset);
            if ranges.last().map_or(0, |last| last.site) != mark.site {
                ranges.push(mark);
            }
        }
        Self { symbol, size, ranges }
    }
}
