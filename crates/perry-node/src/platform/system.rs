//! `node:internal/system`: files, and facts about the machine. A failure is a negated `errno`.

use super::{list, require_bytes, strings, text};
use crate::buffer;
use crate::stdio::{self, Stream};
use perry_runtime::builtins::binary::view;
use perry_runtime::prelude::*;
use std::ffi::{CStr, CString};
use std::fs::{self, File, Metadata};
use std::io::{self, IsTerminal, Read, Write};
use std::mem::ManuallyDrop;
use std::os::fd::FromRawFd;
use std::os::unix::fs::{DirBuilderExt, FileExt, MetadataExt, PermissionsExt};

perry_runtime::define_part!(System, &[Member::intrinsic("node:internal/system", &SYSTEM)]);

static SYSTEM: Intrinsic = Intrinsic::object(&[
    Member::intrinsic("constants", &CONSTANTS),
    Member::method("describeError", 1, describe_error),
    Member::method("open", 3, open),
    Member::method("close", 1, |cx, _, args| {
        let descriptor = to_int32(cx, args.get(0))?;
        // SAFETY: the program owns its descriptors; the runtime keeps none open but the standard ones.
        answer(cx, checked(unsafe { libc::close(descriptor) }), |cx, _| Ok(cx.int(0)))
    }),
    Member::method("read", 3, |cx, _, args| transfer(cx, args, false)),
    Member::method("write", 3, |cx, _, args| transfer(cx, args, true)),
    Member::method("readAll", 1, |cx, _, args| {
        let mut bytes = Vec::new();
        stdio::flush(cx.isolate());
        let outcome = borrow(to_int32(cx, args.get(0))?).and_then(|mut file| file.read_to_end(&mut bytes));
        answer(cx, outcome, |cx, _| buffer::from_bytes(cx, &bytes))
    }),
    Member::method("stat", 2, stat),
    Member::method("readdir", 1, read_directory),
    Member::method("change", 3, change),
    Member::method("relate", 3, relate),
    Member::method("derive", 2, derive),
    Member::method("isTerminal", 1, |cx, _, args| {
        Ok(Handle::boolean(borrow(to_int32(cx, args.get(0))?).is_ok_and(|file| file.is_terminal())))
    }),
    Member::method("identity", 0, identity),
    Member::method("memory", 1, |cx, _, args| {
        let pages = if args.get(0).is_truthy() { libc::_SC_AVPHYS_PAGES } else { libc::_SC_PHYS_PAGES };
        // SAFETY: the calls only read settings.
        Ok(cx.number(unsafe { libc::sysconf(pages) as f64 * libc::sysconf(libc::_SC_PAGESIZE) as f64 }))
    }),
    Member::method("parallelism", 0, |cx, _, _| {
        Ok(cx.unsigned(std::thread::available_parallelism().map_or(1, usize::from) as u64))
    }),
    Member::method("home", 0, |cx, _, _| {
        Ok(string::from_str(cx, &std::env::home_dir().unwrap_or_default().to_string_lossy()))
    }),
]);

macro_rules! constants {
    ($($name:ident)*) => {
        &[Member::number("COPYFILE_EXCL", 1.0).enumerable(), $(Member::number(stringify!($name), libc::$name as f64).enumerable()),*]
    };
}

static CONSTANTS: Intrinsic = Intrinsic::object(constants!(
    F_OK R_OK W_OK X_OK O_RDONLY O_WRONLY O_RDWR O_CREAT O_EXCL O_TRUNC O_APPEND O_SYNC O_NOFOLLOW O_NONBLOCK O_DIRECTORY
    S_IFMT S_IFREG S_IFDIR S_IFCHR S_IFBLK S_IFIFO S_IFLNK S_IFSOCK
))
.without_parent();

fn describe_error<'s>(cx: &mut Scope<'s>, _: Handle<'s>, args: Args<'s>) -> JsResult<Handle<'s>> {
    let words = match -to_int32(cx, args.get(0))? {
        libc::EACCES => ["EACCES", "permission denied"],
        libc::EAGAIN => ["EAGAIN", "resource temporarily unavailable"],
        libc::EBADF => ["EBADF", "bad file descriptor"],
        libc::EBUSY => ["EBUSY", "resource busy or locked"],
        libc::EEXIST => ["EEXIST", "file already exists"],
        libc::EINVAL => ["EINVAL", "invalid argument"],
        libc::EIO => ["EIO", "i/o error"],
        libc::EISDIR => ["EISDIR", "illegal operation on a directory"],
        libc::ELOOP => ["ELOOP", "too many symbolic links encountered"],
        libc::EMFILE => ["EMFILE", "too many open files"],
        libc::ENAMETOOLONG => ["ENAMETOOLONG", "name too long"],
        libc::ENOENT => ["ENOENT", "no such file or directory"],
        libc::ENOSPC => ["ENOSPC", "no space left on device"],
        libc::ENOTDIR => ["ENOTDIR", "not a directory"],
        libc::ENOTEMPTY => ["ENOTEMPTY", "directory not empty"],
        libc::EPERM => ["EPERM", "operation not permitted"],
        libc::EPIPE => ["EPIPE", "broken pipe"],
        libc::EROFS => ["EROFS", "read-only file system"],
        libc::ESPIPE => ["ESPIPE", "invalid seek"],
        libc::EXDEV => ["EXDEV", "cross-device link not permitted"],
        _ => ["UNKNOWN", "unknown error"],
    };
    Ok(strings(cx, &words))
}

fn answer<'s, T>(
    cx: &mut Scope<'s>,
    outcome: io::Result<T>,
    convert: impl FnOnce(&mut Scope<'s>, T) -> JsResult<Handle<'s>>,
) -> JsResult<Handle<'s>> {
    match outcome {
        Ok(result) => convert(cx, result),
        Err(error) => Ok(cx.int(-error.raw_os_error().unwrap_or(libc::EINVAL))),
    }
}

fn checked(result: i32) -> io::Result<i32> {
    if result < 0 { Err(io::Error::last_os_error()) } else { Ok(result) }
}

fn borrow(descriptor: i32) -> io::Result<ManuallyDrop<File>> {
    if descriptor < 0 {
        return Err(io::Error::from_raw_os_error(libc::EBADF));
    }
    // SAFETY: the file is never dropped, and the system refuses a descriptor that is not open.
    Ok(ManuallyDrop::new(unsafe { File::from_raw_fd(descriptor) }))
}

fn open<'s>(cx: &mut Scope<'s>, _: Handle<'s>, args: Args<'s>) -> JsResult<Handle<'s>> {
    let (path, flags, mode) = (text(cx, args.get(0))?, to_int32(cx, args.get(1))?, to_uint32(cx, args.get(2))?);
    // SAFETY: the path is a C string.
    let open = |path: CString| checked(unsafe { libc::open(path.as_ptr(), flags | libc::O_CLOEXEC, mode) });
    answer(cx, CString::new(path).map_err(Into::into).and_then(open), |cx, descriptor| Ok(cx.int(descriptor)))
}

fn transfer<'s>(cx: &mut Scope<'s>, args: Args<'s>, is_write: bool) -> JsResult<Handle<'s>> {
    let (descriptor, position) = (to_int32(cx, args.get(0))?, u64::try_from(to_number(cx, args.get(2))? as i64).ok());
    require_bytes(cx, args.get(1))?;
    // What `console` has buffered comes before a direct write, and before waiting for input.
    if descriptor <= Stream::Err as i32 {
        stdio::flush(cx.isolate());
    }
    let bytes = view::bytes_mut(cx, args.get(1));
    let outcome = borrow(descriptor).and_then(|mut file| match (is_write, position) {
        (true, Some(position)) => file.write_at(bytes, position),
        (true, None) => file.write(bytes),
        (false, Some(position)) => file.read_at(bytes, position),
        (false, None) => file.read(bytes),
    });
    answer(cx, outcome, |cx, count| Ok(cx.unsigned(count as u64)))
}

fn stat<'s>(cx: &mut Scope<'s>, _: Handle<'s>, args: Args<'s>) -> JsResult<Handle<'s>> {
    let outcome = match args.get(0).number_value() {
        Some(descriptor) => borrow(descriptor as i32).and_then(|file| file.metadata()),
        None if args.get(1).is_truthy() => fs::metadata(text(cx, args.get(0))?),
        None => fs::symlink_metadata(text(cx, args.get(0))?),
    };
    answer(cx, outcome, |cx, it: Metadata| {
        let counts = [
            it.dev(),
            it.mode().into(),
            it.nlink(),
            it.uid().into(),
            it.gid().into(),
            it.rdev(),
            it.blksize(),
            it.ino(),
            it.size(),
            it.blocks(),
        ];
        let born =
            it.created().ok().and_then(|time| time.duration_since(std::time::UNIX_EPOCH).ok()).unwrap_or_default();
        let born = (born.as_secs() as i64, born.subsec_nanos().into());
        let times = [(it.atime(), it.atime_nsec()), (it.mtime(), it.mtime_nsec()), (it.ctime(), it.ctime_nsec()), born];
        let times = times.map(|(seconds, nanoseconds)| seconds as f64 * 1e3 + nanoseconds as f64 / 1e6);
        Ok(list(cx, counts.map(|count| count as f64).into_iter().chain(times), |cx, value| cx.number(value)))
    })
}

fn read_directory<'s>(cx: &mut Scope<'s>, _: Handle<'s>, args: Args<'s>) -> JsResult<Handle<'s>> {
    let describe = |entry: io::Result<fs::DirEntry>| {
        let entry = entry?;
        let format = match entry.file_type()? {
            kind if kind.is_file() => libc::S_IFREG,
            kind if kind.is_dir() => libc::S_IFDIR,
            _ => entry.metadata()?.mode() & libc::S_IFMT,
        };
        Ok((entry.file_name(), format))
    };
    let outcome =
        fs::read_dir(text(cx, args.get(0))?).and_then(|entries| entries.map(describe).collect::<io::Result<Vec<_>>>());
    answer(cx, outcome, |cx, mut entries| {
        entries.sort();
        Ok(list(cx, entries, |cx, (name, format)| {
            let name = string::from_str(cx, &name.to_string_lossy());
            array::from_handles(cx, &[name, cx.unsigned(format.into())])
        }))
    })
}

fn change<'s>(cx: &mut Scope<'s>, _: Handle<'s>, args: Args<'s>) -> JsResult<Handle<'s>> {
    let (call, path, operand) = (text(cx, args.get(0))?, text(cx, args.get(1))?, to_number(cx, args.get(2))? as u64);
    // SAFETY: the path is a C string.
    let access = |path: CString| checked(unsafe { libc::access(path.as_ptr(), operand as i32) }).map(drop);
    let outcome = match &*call {
        "access" => CString::new(path).map_err(Into::into).and_then(access),
        "chmod" => fs::set_permissions(path, fs::Permissions::from_mode(operand as u32)),
        "mkdir" => fs::DirBuilder::new().mode(operand as u32).create(path),
        "rmdir" => fs::remove_dir(path),
        "truncate" => File::options().write(true).open(path).and_then(|file| file.set_len(operand)),
        "unlink" => fs::remove_file(path),
        _ => Err(io::ErrorKind::InvalidInput.into()),
    };
    answer(cx, outcome, |cx, ()| Ok(cx.int(0)))
}

fn relate<'s>(cx: &mut Scope<'s>, _: Handle<'s>, args: Args<'s>) -> JsResult<Handle<'s>> {
    let (call, from, to) = (text(cx, args.get(0))?, text(cx, args.get(1))?, text(cx, args.get(2))?);
    let identity = |path: &str| fs::metadata(path).ok().map(|it| (it.dev(), it.ino()));
    let outcome = match &*call {
        // Copying a file onto itself would empty it.
        "copyfile" if identity(&from).is_some_and(|source| identity(&to) == Some(source)) => Ok(()),
        "copyfile" => fs::copy(from, to).map(drop),
        "link" => fs::hard_link(from, to),
        "rename" => fs::rename(from, to),
        "symlink" => std::os::unix::fs::symlink(from, to),
        _ => Err(io::ErrorKind::InvalidInput.into()),
    };
    answer(cx, outcome, |cx, ()| Ok(cx.int(0)))
}

fn derive<'s>(cx: &mut Scope<'s>, _: Handle<'s>, args: Args<'s>) -> JsResult<Handle<'s>> {
    let (call, path) = (text(cx, args.get(0))?, text(cx, args.get(1))?);
    let outcome = match &*call {
        "mkdtemp" => make_temporary(path),
        "readlink" => fs::read_link(path),
        _ => fs::canonicalize(path),
    };
    answer(cx, outcome, |cx, path| Ok(string::from_str(cx, &path.to_string_lossy())))
}

fn make_temporary(template: String) -> io::Result<std::path::PathBuf> {
    let mut bytes = CString::new(template)?.into_bytes_with_nul();
    // SAFETY: the bytes are a C string, of which the call changes the last six characters.
    if unsafe { libc::mkdtemp(bytes.as_mut_ptr().cast()) }.is_null() {
        return Err(io::Error::last_os_error());
    }
    Ok(String::from_utf8_lossy(&bytes[..bytes.len() - 1]).into_owned().into())
}

fn identity<'s>(cx: &mut Scope<'s>, _: Handle<'s>, _: Args<'s>) -> JsResult<Handle<'s>> {
    // SAFETY: zeroes are a valid record, and the call leaves a C string in each field.
    let fields = unsafe {
        let mut names: libc::utsname = std::mem::zeroed();
        libc::uname(&mut names);
        [names.sysname, names.nodename, names.release, names.version, names.machine]
            .map(|it| CStr::from_ptr(it.as_ptr()).to_string_lossy().into_owned())
    };
    Ok(strings(cx, &fields))
}
