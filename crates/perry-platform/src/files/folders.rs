//! Listing, making and removing folders.

use super::place::{Carried, Place, c_path};
use super::{errno, path_bytes, system_failure};
use perry_datum::{Arguments, Datum, Failure, Kind, Outcome};
use std::ffi::OsString;
use std::fs::{self, DirBuilder};
use std::io;
use std::os::unix::ffi::OsStringExt;
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::{Path, PathBuf};

/// The bits of a mode that give a file's type.
const FORMAT: u32 = 0o170000;
const REGULAR: u32 = 0o100000;
const FOLDER: u32 = 0o040000;

/// Takes a path, and whether names are UTF-8. Gives each name, followed by the type bits of its mode.
pub fn read(args: &Arguments) -> Outcome {
    let describe = |entry: io::Result<fs::DirEntry>| {
        let entry = entry?;
        let format = match entry.file_type()? {
            kind if kind.is_file() => REGULAR,
            kind if kind.is_dir() => FOLDER,
            _ => entry.metadata().map_or(0, |status| status.mode() & FORMAT),
        };
        Ok((entry.file_name(), format))
    };
    let place = Place::of(args, 0);
    let entries: io::Result<Vec<(OsString, u32)>> = match place.carried() {
        Some(Carried::File(_)) => Err(errno(libc::ENOTDIR)),
        Some(Carried::Folder) => Ok(place
            .carried_children()
            .map(|(name, is_folder)| (name.into(), if is_folder { FOLDER } else { REGULAR }))
            .collect()),
        None => fs::read_dir(place.disk()).and_then(|entries| entries.map(describe).collect()),
    };
    let mut entries = place.report(if args[2].flag() { "opendir" } else { "scandir" }, entries)?;
    entries.sort_unstable();
    entries.dedup();
    let name = |name: OsString| match args[1].flag() {
        true => Datum::from(name.into_string().unwrap_or_else(|name| name.to_string_lossy().into_owned())),
        false => name.into_vec().into(),
    };
    Ok(entries.into_iter().flat_map(|(entry, format)| [name(entry), format.into()]).collect())
}

/// Takes a path, a mode, and whether to make its parents. With those, gives the first folder that it made.
pub fn make(args: &Arguments) -> Outcome {
    let (place, is_recursive) = (Place::of(args, 0), args[2].flag());
    match place.carried() {
        Some(Carried::Folder) if is_recursive => return Ok(Datum::Nothing),
        Some(_) => return Err(place.failure(&errno(libc::EEXIST), "mkdir")),
        None => {}
    }
    let path = place.disk();
    let is_absent = |folder: &&Path| is_recursive && !folder.as_os_str().is_empty() && !folder.exists();
    let first = path.ancestors().take_while(is_absent).last().map(|first| first.to_string_lossy().into_owned());
    let made = if path.as_os_str().is_empty() {
        Err(errno(libc::ENOENT))
    } else {
        DirBuilder::new().mode(args[1].int() as u32).recursive(is_recursive).create(&path)
    };
    place.report("mkdir", made).map(|()| first.into())
}

/// Takes a path that ends in six `X`s.
pub fn make_temporary(args: &Arguments) -> Outcome {
    let place = Place::of(args, 0);
    let mut name = place.report("mkdtemp", c_path(&place.disk()))?.into_bytes_with_nul();
    // SAFETY: the bytes are a C string, of which the call changes the last six characters.
    if unsafe { libc::mkdtemp(name.as_mut_ptr().cast()) }.is_null() {
        return Err(place.failure(&io::Error::last_os_error(), "mkdtemp"));
    }
    name.pop();
    Ok(path_bytes(PathBuf::from(OsString::from_vec(name))))
}

/// Takes a path, whether to remove what a folder holds, and whether absence is no failure.
pub fn remove(args: &Arguments) -> Outcome {
    let place = Place::of(args, 0);
    let path = place.report("rm", place.writable())?;
    let removed = match fs::symlink_metadata(&path) {
        Err(error) if args[2].flag() && matches!(error.raw_os_error(), Some(libc::ENOENT | libc::ENOTDIR)) => Ok(()),
        Err(error) => return Err(place.failure(&error, "lstat")),
        Ok(status) if !status.is_dir() => fs::remove_file(path),
        Ok(_) if args[1].flag() => fs::remove_dir_all(path),
        Ok(_) => {
            let message = format!("Path is a directory: rm returned EISDIR (is a directory) {}", place.spelling());
            return Err(Failure::new(Kind::Error, "ERR_FS_EISDIR", message));
        }
    };
    removed.map(Into::into).map_err(|error| system_failure(&error, "rm", Some(place.spelling())))
}
