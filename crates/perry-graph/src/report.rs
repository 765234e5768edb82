//! Whatever the compiler has to tell its user, as data that people and tools can both read.

use std::fmt::Write;
use std::ops::Range;
use std::path::Path;

use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};
use serde_json::{Value, json};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Severity {
    Error,
    Warning,
    Note,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Report {
    pub severity: Severity,
    pub message: String,
    pub place: Option<Box<Place>>,
    pub notes: Vec<String>,
    pub help: Option<String>,
}

/// A stretch of a file, with the whole lines that it is on.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Place {
    /// From the current folder, if it is under that.
    file: String,
    first_line: usize,
    lines: String,
    span: Range<usize>,
}

impl Report {
    pub fn new(severity: Severity, message: impl Into<String>) -> Self {
        Self { severity, message: message.into(), place: None, notes: Vec::new(), help: None }
    }

    pub fn error(message: impl Into<String>) -> Self {
        Self::new(Severity::Error, message)
    }

    pub fn with_help(self, help: impl Into<String>) -> Self {
        Self { help: Some(help.into()), ..self }
    }

    /// `span` is in bytes of `text`, which is the whole file.
    pub fn at(self, path: &Path, text: &str, span: Range<usize>) -> Self {
        let here = std::env::current_dir().unwrap_or_default();
        let [start, end] = [span.start, span.end.max(span.start)].map(|at| text.floor_char_boundary(at));
        let first = text[..start].rfind('\n').map_or(0, |at| at + 1);
        let last = text[end..].find('\n').map_or(text.len(), |at| end + at + 1);
        let place = Place {
            file: path.strip_prefix(here).unwrap_or(path).display().to_string(),
            first_line: text[..first].matches('\n').count() + 1,
            lines: text[first..last].to_owned(),
            span: start - first..end - first,
        };
        Self { place: Some(Box::new(place)), ..self }
    }

    /// About a file of settings, from the message, the line and the column that a JSON parser gave.
    pub fn of_json(path: &Path, message: &str, line: usize, column: usize) -> Self {
        let bytes = std::fs::read(path).unwrap_or_default();
        let text = crate::decode(&bytes);
        let (name, start) = (path.file_name().unwrap_or_default().display(), offset_of(&text, line, column));
        let cause = message.rsplit_once(" at line ").map_or(message, |(cause, _)| cause);
        Self::error(format!("{name} is not valid: {cause}")).at(path, &text, start..start)
    }

    /// Without a line break at the end.
    pub fn render(&self, in_colour: bool) -> String {
        let renderer = if in_colour { Renderer::styled() } else { Renderer::plain() };
        let level = match self.severity {
            Severity::Error => Level::ERROR,
            Severity::Warning => Level::WARNING,
            Severity::Note => Level::NOTE,
        };
        let notes = self.notes.iter().map(|note| Level::NOTE.message(note));
        let title = level.primary_title(&self.message);
        let Some(place) = &self.place else {
            let mut text = renderer.render(&[annotate_snippets::Group::with_title(title)]);
            let remarks = self.notes.iter().map(|note| ("note", note)).chain(self.help.iter().map(|it| ("help", it)));
            remarks.for_each(|(kind, remark)| _ = write!(text, "\n  = {kind}: {remark}"));
            return text;
        };
        let snippet = Snippet::source(&place.lines).line_start(place.first_line).path(&place.file);
        let group = title.element(snippet.annotation(AnnotationKind::Primary.span(place.span.clone())));
        renderer.render(&[group.elements(notes).elements(self.help.iter().map(|help| Level::HELP.message(help)))])
    }

    /// Lines and columns count from 1, and columns in UTF-16 units, as editors and stack traces count them.
    pub fn to_json(&self) -> Value {
        let position = |end: fn(&Range<usize>) -> usize| {
            let place = self.place.as_ref()?;
            let before = &place.lines[..end(&place.span)];
            let column = before.rsplit('\n').next().unwrap_or_default().encode_utf16().count() + 1;
            Some(json!({ "line": place.first_line + before.matches('\n').count(), "column": column }))
        };
        json!({
            "severity": format!("{:?}", self.severity).to_lowercase(),
            "message": self.message,
            "file": self.place.as_ref().map(|place| &place.file),
            "start": position(|span| span.start),
            "end": position(|span| span.end),
            "notes": self.notes,
            "help": self.help,
        })
    }
}

/// The offset of a line and a column of bytes, both counted from 1.
pub(crate) fn offset_of(text: &str, line: usize, column: usize) -> usize {
    text.split_inclusive('\n').take(line.saturating_sub(1)).map(str::len).sum::<usize>() + column.saturating_sub(1)
}
