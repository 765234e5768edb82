//! The calls behind `node:fs`. Where a call takes a *file*, that is a path or a descriptor.

mod descriptors;
mod folders;
mod place;
mod status;

pub use place::Place;

use crate::{checked, constants};
use perry_datum::{Arguments, Datum, Failure, Operation, Outcome};
use place::{Carried, c_path};
use std::fs;
use std::io;
use std::os::unix::ffi::OsStringExt;
use std::os::unix::fs::{self as unix, MetadataExt, OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};

pub static OPERATIONS: &[Operation] = &[
    ("constants", |_| {
        Ok(constants!(
            O_RDONLY O_WRONLY O_RDWR S_IFMT S_IFREG S_IFDIR S_IFCHR S_IFBLK S_IFIFO S_IFLNK S_IFSOCK O_CREAT O_EXCL
            O_NOCTTY O_TRUNC O_APPEND O_DIRECTORY O_NOFOLLOW O_SYNC O_DSYNC O_NONBLOCK S_IRWXU S_IRUSR S_IWUSR S_IXUSR
            S_IRWXG S_IRGRP S_IWGRP S_IXGRP S_IRWXO S_IROTH S_IWOTH S_IXOTH F_OK R_OK W_OK X_OK
        )
        .collect())
    }),
    ("open", descriptors::open),
    ("close", descriptors::close),
    ("read", descriptors::read),
    ("write", descriptors::write),
    ("readFile", descriptors::read_file),
    ("writeFile", descriptors::write_file),
    ("fsync", |args| descriptors::with(args, "fsync", fs::File::sync_all)),
    ("fdatasync", |args| descriptors::with(args, "fdatasync", fs::File::sync_data)),
    ("ftruncate", |args| descriptors::with(args, "ftruncate", |file| file.set_len(args[1].number() as u64))),
    ("fchmod", |args| descriptors::with(args, "fchmod", |file| file.set_permissions(permissions(&args[1])))),
    ("fchown", |args| descriptors::with(args, "fchown", |file| unix::fchown(file, id(&args[1]), id(&args[2])))),
    ("futimes", |args| {
        // SAFETY: the call reads two times.
        let result = checked(unsafe { libc::futimens(args[0].int(), times(args).as_ptr()) });
        descriptors::with(args, "futime", |_| result.map(drop))
    }),
    ("stat", status::stat),
    ("statfs", status::statfs),
    ("exists", |args| Ok(access(&Place::of(args, 0), libc::F_OK).is_ok().into())),
    ("access", |args| Place::of(args, 0).report("access", access(&Place::of(args, 0), args[1].int())).map(Into::into)),
    ("readdir", folders::read),
    ("mkdir", folders::make),
    ("mkdtemp", folders::make_temporary),
    ("rm", folders::remove),
    ("rmdir", |args| change(args, "rmdir", |path| fs::remove_dir(path))),
    ("unlink", |args| change(args, "unlink", |path| fs::remove_file(path))),
    ("chmod", |args| change(args, "chmod", |path| fs::set_permissions(path, permissions(&args[1])))),
    ("chown", |args| change(args, "chown", |path| unix::chown(path, id(&args[1]), id(&args[2])))),
    ("lchown", |args| change(args, "lchown", |path| unix::lchown(path, id(&args[1]), id(&args[2])))),
    ("utimes", |args| change(args, "utime", |path| set_times(path, args, 0))),
    ("lutimes", |args| change(args, "lutime", |path| set_times(path, args, libc::AT_SYMLINK_NOFOLLOW))),
    ("truncate", |args| {
        change(args, "open", |path| fs::File::options().write(true).open(path)?.set_len(args[1].number() as u64))
    }),
    ("rename", |args| relate(args, "rename", |from, to| fs::rename(from.writable()?, to))),
    ("link", |args| relate(args, "link", |from, to| fs::hard_link(from.writable()?, to))),
    ("symlink", |args| relate(args, "symlink", |from, to| unix::symlink(from.disk(), to))),
    ("copyFile", |args| relate(args, "copyfile", |from, to| copy(from, to, args[2].flag()))),
    ("readlink", |args| {
        let place = Place::of(args, 0);
        let target = if place.carried().is_some() { Err(errno(libc::EINVAL)) } else { fs::read_link(place.disk()) };
        place.report("readlink", target).map(path_bytes)
    }),
    ("realpath", |args| {
        let place = Place::of(args, 0);
        let path = place.carried().and(place.virtual_path()).map_or_else(|| place.disk().canonicalize(), Ok);
        let path = path.map_err(|error| match args[1].flag() {
            true => place.failure(&error, "realpath"),
            // Node's own version goes a step at a time, and names the first that is missing.
            false => {
                let whole = std::path::absolute(place.spelling()).unwrap_or_default();
                let step = whole.ancestors().take_while(|step| !step.exists()).last().unwrap_or(&whole);
                system_failure(&error, "lstat", Some(step.display().to_string()))
            }
        });
        path.map(path_bytes)
    }),
];

pub fn system_failure(error: &io::Error, call: &'static str, path: Option<String>) -> Failure {
    Failure::System { errno: error.raw_os_error().unwrap_or(libc::EINVAL), call, path, destination: None }
}

fn errno(number: i32) -> io::Error {
    io::Error::from_raw_os_error(number)
}

fn path_bytes(path: PathBuf) -> Datum<'static> {
    path.into_os_string().into_vec().into()
}

fn permissions(mode: &Datum) -> fs::Permissions {
    fs::Permissions::from_mode(mode.int() as u32)
}

/// -1 leaves a user or a group as it is.
fn id(number: &Datum) -> Option<u32> {
    (number.int() != -1).then(|| number.int() as u32)
}

/// The second and third arguments, which are in seconds. Like Node, this keeps microseconds.
fn times(args: &Arguments) -> [libc::timespec; 2] {
    [1, 2].map(|index| (args[index].number() * 1e6).round() as i64).map(|micros| libc::timespec {
        tv_sec: micros.div_euclid(1_000_000),
        tv_nsec: micros.rem_euclid(1_000_000) * 1000,
    })
}

fn set_times(path: &Path, args: &Arguments, flags: i32) -> io::Result<()> {
    // SAFETY: the call reads a C string and two times.
    checked(unsafe { libc::utimensat(libc::AT_FDCWD, c_path(path)?.as_ptr(), times(args).as_ptr(), flags) }).map(drop)
}

fn access(place: &Place, mode: i32) -> io::Result<()> {
    match place.carried() {
        Some(_) if mode & libc::W_OK != 0 => Err(errno(libc::EROFS)),
        Some(_) => Ok(()),
        // SAFETY: the path is a C string.
        None => checked(unsafe { libc::access(c_path(&place.disk())?.as_ptr(), mode) }).map(drop),
    }
}

fn change(args: &Arguments, call: &'static str, act: impl FnOnce(&Path) -> io::Result<()>) -> Outcome {
    let place = Place::of(args, 0);
    place.report(call, place.writable().and_then(|path| act(&path))).map(Into::into)
}

fn relate(args: &Arguments, call: &'static str, act: impl FnOnce(&Place, &Path) -> io::Result<()>) -> Outcome {
    let (from, to) = (Place::of(args, 0), Place::of(args, 1));
    to.writable().and_then(|path| act(&from, &path)).map(Into::into).map_err(|error| Failure::System {
        errno: error.raw_os_error().unwrap_or(libc::EINVAL),
        call,
        path: Some(from.spelling()),
        destination: Some(to.spelling()),
    })
}

fn copy(from: &Place, to: &Path, is_exclusive: bool) -> io::Result<()> {
    let mut source = descriptors::open_place(from, libc::O_RDONLY, 0)?;
    let status = source.metadata()?;
    if status.is_dir() {
        return Err(errno(libc::EISDIR));
    }
    let mut options = fs::File::options();
    let mut target =
        options.write(true).create(true).truncate(false).create_new(is_exclusive).mode(status.mode()).open(to)?;
    let existing = target.metadata()?;
    // Copying a file onto itself would empty it.
    if (existing.dev(), existing.ino()) == (status.dev(), status.ino()) {
        return Ok(());
    }
    if existing.is_file() {
        target.set_len(0)?;
        let mode = if let Some(Carried::File(entry)) = from.carried() { entry.mode() } else { status.mode() };
        target.set_permissions(fs::Permissions::from_mode(mode))?;
    }
    io::copy(&mut source, &mut target).map(drop)
}
