//! The files that an executable carries, as the compiler writes them and `fs` reads them.
//!
//! An archive is the length of its index in four bytes, the index, and the files, each compressed by itself. The index
//! is text whose records end in NUL: the entry module's folder, and then `SIZE STORED_SIZE IS_EXECUTABLE PATH` for each file.

use std::fmt::Write;

/// The folder that holds a compiled program's sources and data. Paths in an archive are relative to it.
pub const ROOT: &str = "/__perry__";

#[derive(Clone, Copy)]
pub struct Archive<'a> {
    index: &'a [u8],
    files: &'a [u8],
}

pub struct Entry<'a> {
    pub path: &'a str,
    pub size: usize,
    pub is_executable: bool,
    /// In zlib's format, or empty if only the name is carried.
    pub stored: &'a [u8],
}

impl Entry<'_> {
    pub fn mode(&self) -> u32 {
        if self.is_executable { 0o755 } else { 0o644 }
    }
}

impl<'a> Archive<'a> {
    pub fn write(entry_folder: &str, entries: &[Entry]) -> Vec<u8> {
        let mut index = format!("{entry_folder}\0");
        for Entry { path, size, is_executable, stored } in entries {
            _ = write!(index, "{size} {} {} {path}\0", stored.len(), u8::from(*is_executable));
        }
        let head = [&(index.len() as u32).to_le_bytes(), index.as_bytes()];
        head.into_iter().chain(entries.iter().map(|entry| entry.stored)).collect::<Vec<_>>().concat()
    }

    /// No bytes are an archive of no files.
    pub fn new(bytes: &'a [u8]) -> Archive<'a> {
        let parts = bytes
            .split_first_chunk()
            .and_then(|(length, rest)| rest.split_at_checked(u32::from_le_bytes(*length) as usize));
        let (index, files) = parts.unwrap_or_default();
        Archive { index, files }
    }

    fn records(self) -> impl Iterator<Item = &'a str> {
        str::from_utf8(self.index).unwrap_or_default().split_terminator('\0')
    }

    pub fn entry_folder(self) -> &'a str {
        self.records().next().unwrap_or_default()
    }

    pub fn entries(self) -> impl Iterator<Item = Entry<'a>> {
        self.records().skip(1).scan(self.files, |files, record| {
            let mut fields = record.splitn(4, ' ');
            let mut number = || fields.next()?.parse::<usize>().ok();
            let (size, stored, is_executable) = (number()?, files.split_off(..number()?)?, number()? == 1);
            Some(Entry { path: fields.next()?, size, is_executable, stored })
        })
    }
}
