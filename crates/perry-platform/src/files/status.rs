//! What the system knows of a file, and of a file system.

use super::descriptors;
use super::place::{Carried, Place, c_path};
use crate::checked;
use perry_datum::{Arguments, Datum, Outcome};
use std::fs::{self, Metadata};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::os::unix::fs::MetadataExt;

/// The counts in the order that `Stats` has them, and then seconds and nanoseconds for each of its four times.
type Fields = [i64; 18];
const MODE: usize = 1;
const INODE: usize = 7;
const SIZE: usize = 8;
const BLOCKS: usize = 9;

/// Takes a file, whether to follow a link, whether absence is no failure, and whether to give exact decimal text.
pub fn stat(args: &Arguments) -> Outcome {
    let give = |fields: Fields| -> Datum<'static> {
        fields
            .into_iter()
            .map(|it| if args[3].flag() { Datum::from(it.to_string()) } else { (it as f64).into() })
            .collect()
    };
    if args[0].optional_number().is_some() {
        return descriptors::with(args, "fstat", |file| file.metadata().map(|it| give(fields(&it))));
    }
    let (place, follows) = (Place::of(args, 0), args[1].flag());
    let status = match place.carried() {
        Some(carried) => std::env::current_exe().and_then(fs::metadata).map(|it| carried_fields(&place, &carried, &it)),
        None if follows => fs::metadata(place.disk()).map(|it| fields(&it)),
        None => fs::symlink_metadata(place.disk()).map(|it| fields(&it)),
    };
    match status {
        Err(error) if args[2].flag() && matches!(error.raw_os_error(), Some(libc::ENOENT | libc::ENOTDIR)) => {
            Ok(Datum::Nothing)
        }
        status => place.report(if follows { "stat" } else { "lstat" }, status).map(give),
    }
}

#[rustfmt::skip]
fn fields(it: &Metadata) -> Fields {
    let born = it.created().ok().and_then(|time| time.duration_since(std::time::UNIX_EPOCH).ok()).unwrap_or_default();
    [
        it.dev() as i64, it.mode().into(), it.nlink() as i64, it.uid().into(), it.gid().into(), it.rdev() as i64,
        it.blksize() as i64, it.ino() as i64, it.size() as i64, it.blocks() as i64,
        it.atime(), it.atime_nsec(), it.mtime(), it.mtime_nsec(), it.ctime(), it.ctime_nsec(),
        born.as_secs() as i64, born.subsec_nanos().into(),
    ]
}

/// A carried file has the executable's owner and times.
fn carried_fields(place: &Place, carried: &Carried, executable: &Metadata) -> Fields {
    let mut fields = fields(executable);
    (fields[MODE], fields[SIZE]) = match carried {
        Carried::File(entry) => (i64::from(libc::S_IFREG) | i64::from(entry.mode()), entry.size as i64),
        Carried::Folder => (i64::from(libc::S_IFDIR) | 0o755, 0),
    };
    fields[BLOCKS] = (fields[SIZE] + 511) / 512;
    fields[INODE] = (BuildHasherDefault::<DefaultHasher>::new().hash_one(place.virtual_path()) >> 12) as i64;
    fields
}

pub fn statfs(args: &Arguments) -> Outcome {
    let place = Place::of(args, 0);
    // SAFETY: zeroes are a valid record, and the path is a C string.
    let status = c_path(&place.disk()).and_then(|path| unsafe {
        let mut status: libc::statfs = std::mem::zeroed();
        checked(libc::statfs(path.as_ptr(), &mut status)).map(|_| status)
    });
    let it = place.report("statfs", status)?;
    let counts = [it.f_blocks, it.f_bfree, it.f_bavail, it.f_files, it.f_ffree].map(|count| count as f64);
    Ok([it.f_type as f64, it.f_bsize as f64, it.f_bsize as f64].into_iter().chain(counts).collect())
}
