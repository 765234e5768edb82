//! What the front end tells the user about their source.

/// A range of bytes in one source text.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Span {
    pub start: u32,
    pub end: u32,
}

impl Span {
    pub fn range(self) -> std::ops::Range<usize> {
        self.start as usize..self.end as usize
    }
}

impl From<swc_common::Span> for Span {
    /// swc keeps position 0 for "nowhere", so its text starts at 1.
    fn from(span: swc_common::Span) -> Span {
        Span { start: span.lo.0.saturating_sub(1), end: span.hi.0.saturating_sub(1) }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic {
    pub message: String,
    pub span: Span,
    pub notes: Vec<String>,
    pub help: Option<String>,
}

impl Diagnostic {
    pub fn new(message: impl Into<String>, span: impl Into<Span>) -> Diagnostic {
        Diagnostic { message: message.into(), span: span.into(), notes: Vec::new(), help: None }
    }

    pub fn with_note(mut self, note: impl Into<String>) -> Diagnostic {
        self.notes.push(note.into());
        self
    }

    pub fn with_help(mut self, help: impl Into<String>) -> Diagnostic {
        self.help = Some(help.into());
        self
    }
}
