//! One entry of a stack trace, and how V8 writes it.

use crate::builtins::promise::Awaiting;
use crate::modules::file_url;
use crate::prelude::*;
use perry_abi::program::label::{CONSTRUCTOR, SEPARATOR};
use perry_abi::program::{Program, Site};
use std::fmt::{self, Display, Formatter};

/// It is kept in the heap as plain bytes.
#[derive(Clone, Copy)]
pub(super) enum Frame {
    Call { program: &'static Program, site: &'static Site, is_constructed: bool },
    Awaiting(Awaiting),
}

fn atom(program: &Program, offset: u32) -> Text<'static> {
    // SAFETY: a site names static atoms by their offsets.
    string::flat_text(unsafe { Value::from_bits(program.strings as u64 + u64::from(offset & !Site::CONSTRUCTS)) })
}

impl Frame {
    pub fn call(program: &'static Program, site: u32) -> Option<Self> {
        // SAFETY: a program's tables are static.
        let site = unsafe { program.sites.as_slice() }.get(site as usize).filter(|_| site != 0)?;
        Some(Self::Call { program, site, is_constructed: false })
    }

    pub fn inlined_at(&self) -> Option<Self> {
        let Self::Call { program, site, .. } = *self else { return None };
        Self::call(program, site.inlined_at)
    }

    /// `caller` is `None` if the runtime made the call.
    pub fn called_from(mut self, caller: Option<Self>) -> Self {
        if let (Self::Call { is_constructed, .. }, Some(Self::Call { site, .. })) = (&mut self, caller) {
            *is_constructed = site.function_name & Site::CONSTRUCTS != 0;
        }
        self
    }

    /// Whether it is a call of a function whose record has this name.
    pub fn has_name(self, name: &[u8]) -> bool {
        let Self::Call { program, site, .. } = self else { return false };
        let own = atom(program, site.function_name).chars().take_while(|&character| character != SEPARATOR);
        own.eq(String::from_utf8_lossy(name).chars())
    }

    pub fn place(self) -> Place {
        match self {
            Self::Call { program, site, is_constructed } => {
                let [label, file] = [site.function_name, site.file].map(|offset| atom(program, offset).to_string());
                let mut place = Place::new(&label, &file, site.line, site.column);
                place.is_constructor |= is_constructed;
                place
            }
            Self::Awaiting(Awaiting::Function { machine, suspension }) => {
                // SAFETY: a record's tables are static.
                let [label, source] = [&machine.name, &machine.source].map(|table| unsafe { table.as_slice() });
                let source = String::from_utf8_lossy(source);
                let mut parts = source.split(SEPARATOR);
                let file = parts.next().unwrap_or_default();
                let (line, column) =
                    parts.nth(suspension as usize).and_then(|it| it.split_once(':')).unwrap_or_default();
                let [line, column] = [line, column].map(|number| number.parse().unwrap_or(0));
                Place { is_async: true, ..Place::new(&String::from_utf8_lossy(label), file, line, column) }
            }
            Self::Awaiting(Awaiting::Element { combinator, index }) => Place {
                name: combinator.name().into(),
                receiver: "Promise".into(),
                index: Some(index),
                is_async: true,
                ..Place::default()
            },
        }
    }
}

/// What is known of a frame. Text that does not apply is empty.
#[derive(Default)]
pub(super) struct Place {
    pub name: String,
    pub receiver: String,
    /// The key that holds the method, if that is not its name.
    key: String,
    pub file: String,
    /// Zero in a built-in.
    pub line: u32,
    pub column: u32,
    /// Which element of a combinator is awaited.
    pub index: Option<u32>,
    pub is_async: bool,
    pub is_constructor: bool,
}

impl Place {
    fn new(label: &str, file: &str, line: u32, column: u32) -> Self {
        let mut parts = label.split(SEPARATOR).map(str::to_owned);
        let [name, mut receiver, key] = [(); 3].map(|()| parts.next().unwrap_or_default());
        let is_constructor = receiver == CONSTRUCTOR;
        receiver.retain(|_| !is_constructor);
        let file = if line == 0 { String::new() } else { file.strip_prefix("file://").map_or(file.into(), file_url) };
        Self { name, receiver, key, file, line, column, is_constructor, ..Self::default() }
    }

    /// An anonymous function is named after where it was assigned.
    pub fn function_name(&self) -> String {
        match self.name.is_empty() && !self.key.is_empty() {
            true => format!("{}.{}", self.receiver, self.key),
            false => self.name.clone(),
        }
    }

    pub fn method_name(&self) -> &str {
        match &*self.key {
            _ if self.receiver.is_empty() => "",
            "" => self.name.strip_prefix("get ").or(self.name.strip_prefix("set ")).unwrap_or(&self.name),
            key => key,
        }
    }

    fn title(&self) -> String {
        let name = self.function_name();
        let shown = if name.is_empty() { "<anonymous>" } else { &name };
        if self.is_constructor {
            return format!("new {shown}");
        } else if self.receiver.is_empty() {
            return name;
        }
        let is_identifier = name.chars().all(|character| character.is_alphanumeric() || "$_".contains(character));
        let mut title =
            if is_identifier && name != self.receiver { format!("{}.{shown}", self.receiver) } else { name };
        if !self.key.is_empty() && !self.name.is_empty() {
            title += &format!(" [as {}]", self.key);
        }
        title
    }
}

impl Display for Place {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        let location = match self.index {
            Some(index) => format!("index {index}"),
            None if self.line == 0 => "<anonymous>".into(),
            None => format!("{}:{}:{}", self.file, self.line, self.column),
        };
        out.write_str(if self.is_async { "async " } else { "" })?;
        match self.title() {
            title if title.is_empty() => out.write_str(&location),
            title => write!(out, "{title} ({location})"),
        }
    }
}
