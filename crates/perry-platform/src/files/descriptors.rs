//! Opening, reading and writing.

use super::place::{self, Carried, Place, c_path};
use super::{errno, system_failure};
use crate::checked;
use perry_datum::{Arguments, Datum, Failure, Kind, Outcome};
use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::mem::ManuallyDrop;
use std::os::fd::{FromRawFd, IntoRawFd};
use std::os::unix::fs::FileExt;

/// The largest file that Node reads whole.
const MAX_WHOLE_FILE: u64 = i32::MAX as u64;

/// Acts on the descriptor that is the first argument.
pub fn with<T: Into<Datum<'static>>>(
    args: &Arguments,
    call: &'static str,
    act: impl FnOnce(&File) -> io::Result<T>,
) -> Outcome {
    act(&borrow(&args[0])).map(Into::into).map_err(|error| system_failure(&error, call, None))
}

fn borrow(descriptor: &Datum) -> ManuallyDrop<File> {
    let descriptor = if descriptor.int() < 0 { i32::MAX } else { descriptor.int() };
    // SAFETY: the file is never dropped, and the system refuses a descriptor that is not open.
    ManuallyDrop::new(unsafe { File::from_raw_fd(descriptor) })
}

pub fn open_place(place: &Place, flags: i32, mode: u32) -> io::Result<File> {
    match place.carried() {
        Some(Carried::Folder) => Err(errno(libc::EISDIR)),
        Some(_) if flags & (libc::O_ACCMODE | libc::O_TRUNC) != 0 => Err(errno(libc::EROFS)),
        // A real descriptor serves every other call, and child processes.
        Some(Carried::File(entry)) => {
            let mut file = nameless_file()?;
            file.write_all(&place::contents(&entry)?).and_then(|()| file.rewind()).map(|()| file)
        }
        // SAFETY: the path is a C string, and nothing else owns the new descriptor.
        None => unsafe {
            checked(libc::open(c_path(&place.disk())?.as_ptr(), flags | libc::O_CLOEXEC, mode))
                .map(|it| File::from_raw_fd(it))
        },
    }
}

#[cfg(target_os = "linux")]
fn nameless_file() -> io::Result<File> {
    // SAFETY: the name is a C string, and nothing else owns the new descriptor.
    unsafe { checked(libc::memfd_create(c"carried".as_ptr(), libc::MFD_CLOEXEC)).map(|it| File::from_raw_fd(it)) }
}

#[cfg(not(target_os = "linux"))]
fn nameless_file() -> io::Result<File> {
    let mut name = c_path(&std::env::temp_dir().join("carried-XXXXXX"))?.into_bytes_with_nul();
    // SAFETY: the name is a C string that the call may change, and nothing else owns the new descriptor.
    unsafe {
        let file = File::from_raw_fd(checked(libc::mkstemp(name.as_mut_ptr().cast()))?);
        checked(libc::unlink(name.as_ptr().cast())).map(|_| file)
    }
}

/// Takes a path, flags and a mode.
pub fn open(args: &Arguments) -> Outcome {
    let place = Place::of(args, 0);
    Ok(place.report("open", open_place(&place, args[1].int(), args[2].int() as u32))?.into_raw_fd().into())
}

pub fn close(args: &Arguments) -> Outcome {
    // SAFETY: the program owns its descriptors, as under Node.
    with(args, "close", |_| checked(unsafe { libc::close(args[0].int()) }).map(drop))
}

fn position(argument: &Datum) -> Option<u64> {
    argument.optional_number().filter(|position| *position >= 0.0).map(|position| position as u64)
}

/// Takes a descriptor, a count and perhaps a position.
pub fn read(args: &Arguments) -> Outcome {
    with(args, "read", |mut file| {
        let mut bytes = vec![0; args[1].size()];
        let count = match position(&args[2]) {
            Some(position) => file.read_at(&mut bytes, position),
            None => file.read(&mut bytes),
        }?;
        bytes.truncate(count);
        Ok(bytes)
    })
}

/// Takes a descriptor, bytes and perhaps a position.
pub fn write(args: &Arguments) -> Outcome {
    with(args, "write", |mut file| match position(&args[2]) {
        Some(position) => file.write_at(args[1].bytes(), position),
        None => file.write(args[1].bytes()),
    })
}

/// Acts on the first argument, which if it is a path is opened with the next two as flags and a mode.
fn with_file<T>(args: &Arguments, act: impl FnOnce(&File) -> Outcome<T>) -> Outcome<T> {
    if args[0].optional_number().is_some() {
        return act(&borrow(&args[0]));
    }
    let place = Place::of(args, 0);
    act(&place.report("open", open_place(&place, args[1].int(), args[2].int() as u32))?)
}

/// After the file, the flags and the mode, takes whether to decode UTF-8.
pub fn read_file(args: &Arguments) -> Outcome {
    let place = Place::of(args, 0);
    let bytes = match place.carried() {
        Some(Carried::File(entry)) => place.report("open", place::contents(&entry))?,
        _ => with_file(args, |file| {
            let size = file.metadata().map_err(|error| system_failure(&error, "fstat", None))?.len();
            if size > MAX_WHOLE_FILE {
                let message = format!("File size ({size}) is greater than 2 GiB");
                return Err(Failure::new(Kind::Range, "ERR_FS_FILE_TOO_LARGE", message));
            }
            let mut bytes = Vec::with_capacity(size as usize + 1);
            file.take(MAX_WHOLE_FILE).read_to_end(&mut bytes).map_err(|error| system_failure(&error, "read", None))?;
            Ok(bytes)
        })?,
    };
    if !args[3].flag() {
        return Ok(bytes.into());
    }
    Ok(String::from_utf8(bytes).unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned()).into())
}

/// After the file, the flags and the mode, takes the bytes and whether to flush them.
pub fn write_file(args: &Arguments) -> Outcome {
    with_file(args, |mut file| {
        file.write_all(args[3].bytes()).map_err(|error| system_failure(&error, "write", None))?;
        args[4].flag().then(|| file.sync_all()).transpose().map_err(|error| system_failure(&error, "fsync", None))?;
        Ok(Datum::Nothing)
    })
}
