//! Where a path leads: to the disk, or under the virtual root to what the executable carries.

use super::system_failure;
use perry_datum::archive::{self, Archive, Entry};
use perry_datum::{Arguments, Failure, Outcome};
use std::borrow::Cow;
use std::ffi::{CString, OsStr};
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::{Component, Path, PathBuf};

pub struct Place<'a> {
    /// As the program spelled it.
    given: &'a Path,
    /// If it is under the virtual root, the rest of it.
    inner: Option<PathBuf>,
    archive: Archive<'static>,
}

pub enum Carried {
    File(Entry<'static>),
    Folder,
}

impl<'a> Place<'a> {
    pub fn of(args: &'a Arguments, index: usize) -> Place<'a> {
        Place::new(Path::new(OsStr::from_bytes(args[index].bytes())), args.archive)
    }

    pub fn new(given: &'a Path, archive: &'static [u8]) -> Place<'a> {
        let is_virtual = !archive.is_empty() && given.starts_with(archive::ROOT);
        let inner = is_virtual
            .then(|| without_dots(given))
            .and_then(|path| Some(path.strip_prefix(archive::ROOT).ok()?.into()));
        Place { given, inner, archive: Archive::new(archive) }
    }

    pub fn carried(&self) -> Option<Carried> {
        let inner = self.inner.as_ref()?;
        let entry = self.archive.entries().find(|entry| Path::new(entry.path).starts_with(inner))?;
        Some(if Path::new(entry.path) == inner { Carried::File(entry) } else { Carried::Folder })
    }

    pub fn carried_contents(&self) -> Option<io::Result<Vec<u8>>> {
        if let Carried::File(entry) = self.carried()? { Some(contents(&entry)) } else { None }
    }

    /// The names that are carried in this folder, each with whether it is a folder. They may repeat.
    pub fn carried_children(&self) -> impl Iterator<Item = (&'static OsStr, bool)> {
        self.archive.entries().filter_map(|entry| {
            let mut rest = Path::new(entry.path).strip_prefix(self.inner.as_ref()?).ok()?.iter();
            Some((rest.next()?, rest.next().is_some()))
        })
    }

    /// The path without `.` and `..`, if it is under the virtual root.
    pub fn virtual_path(&self) -> Option<PathBuf> {
        self.inner.as_ref().map(|inner| Path::new(archive::ROOT).iter().chain(inner).collect())
    }

    /// The path on disk. There, the entry module's folder is the executable's. A file that is not found so, but is
    /// where it would be had the executable been left at the root of the project, is taken from there.
    pub fn disk(&self) -> Cow<'a, Path> {
        let Some(inner) = &self.inner else { return self.given.into() };
        let folder = std::env::current_exe().unwrap_or_default().with_file_name("");
        let entry_folder = Path::new(self.archive.entry_folder());
        let shared = entry_folder.iter().zip(inner).take_while(|(left, right)| left == right).count();
        let steps = entry_folder.iter().skip(shared).map(|_| OsStr::new("..")).chain(inner.iter().skip(shared));
        let (beside, from_root) = (folder.iter().chain(steps).collect::<PathBuf>(), folder.join(inner));
        if !beside.exists() && from_root.exists() { from_root } else { beside }.into()
    }

    /// The path on disk, for a call that changes the file.
    pub fn writable(&self) -> io::Result<Cow<'a, Path>> {
        if self.carried().is_some() { Err(io::Error::from_raw_os_error(libc::EROFS)) } else { Ok(self.disk()) }
    }

    pub fn spelling(&self) -> String {
        self.given.to_string_lossy().into_owned()
    }

    pub fn failure(&self, error: &io::Error, call: &'static str) -> Failure {
        system_failure(error, call, Some(self.spelling()))
    }

    pub fn report<T>(&self, call: &'static str, result: io::Result<T>) -> Outcome<T> {
        result.map_err(|error| self.failure(&error, call))
    }
}

pub fn c_path(path: &Path) -> io::Result<CString> {
    Ok(CString::new(path.as_os_str().as_bytes())?)
}

fn without_dots(path: &Path) -> PathBuf {
    path.components().fold(PathBuf::new(), |mut path, part| {
        match part {
            Component::ParentDir => _ = path.pop(),
            _ => path.push(part),
        }
        path
    })
}

pub fn contents(entry: &Entry) -> io::Result<Vec<u8>> {
    // Of a module, only the name may be carried.
    if entry.stored.is_empty() {
        return Err(io::Error::from_raw_os_error(libc::ENOENT));
    }
    let mut bytes = vec![0; entry.size];
    match zlib_rs::decompress_slice(&mut bytes, entry.stored, Default::default()).1 {
        zlib_rs::ReturnCode::Ok => Ok(bytes),
        _ => Err(io::Error::from_raw_os_error(libc::EIO)),
    }
}
