//! Loading shared libraries, from the disk or from among the files that the executable carries.

use crate::values::address;
use perry_platform::files::Place;
use perry_runtime::builtins::bigint::from_u64;
use perry_runtime::error::ErrorKind;
use perry_runtime::prelude::*;
use std::collections::BTreeMap;
use std::ffi::{CStr, CString, c_void};
use std::fs::File;
use std::io::{self, Write};
use std::os::fd::{AsRawFd, FromRawFd};
use std::os::unix::ffi::OsStringExt;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

/// The carried libraries that have been copied out, so that every isolate loads the same file.
static COPIES: Mutex<BTreeMap<PathBuf, File>> = Mutex::new(BTreeMap::new());

fn failure(cx: &mut Scope, call: &str, reason: &str) -> Thrown {
    perry_node::throw_coded(cx, ErrorKind::Plain, "ERR_FFI_CALL_FAILED", &format!("{call} failed: {reason}"))
}

fn last_error() -> Option<String> {
    // SAFETY: it gives null or a C string, which lasts until the thread's next such call.
    unsafe { libc::dlerror().as_ref().map(|text| CStr::from_ptr(text).to_string_lossy().into_owned()) }
}

fn loadable_path(place: &Place) -> io::Result<PathBuf> {
    let Some((path, contents)) = place.virtual_path().zip(place.carried_contents()) else {
        return Ok(place.disk().into());
    };
    let mut copies = COPIES.lock().expect("no holder panics");
    if !copies.contains_key(&path) {
        // SAFETY: the name is a C string, and nothing else owns the new descriptor.
        let mut copy = unsafe {
            File::from_raw_fd(perry_node::errno::checked(libc::memfd_create(c"library".as_ptr(), libc::MFD_CLOEXEC))?)
        };
        copy.write_all(&contents?)?;
        copies.insert(path.clone(), copy);
    }
    Ok(format!("/proc/self/fd/{}", copies[&path].as_raw_fd()).into())
}

/// Takes a path, or `null` for the process itself.
pub fn open<'s>(cx: &mut Scope<'s>, _: Handle<'s>, args: Args<'s>) -> JsResult<Handle<'s>> {
    let handle = if args.get(0).is_null() {
        // SAFETY: the name is a C string. Programs expect this library in the process, and an executable may not link it.
        unsafe {
            libc::dlopen(c"libm.so.6".as_ptr(), libc::RTLD_LAZY | libc::RTLD_GLOBAL);
            libc::dlopen(std::ptr::null(), libc::RTLD_LAZY)
        }
    } else {
        let given = describe(cx, args.get(0));
        let path = loadable_path(&Place::new(Path::new(&given), perry_runtime::parts::archive(cx)))
            .and_then(|path| Ok(CString::new(path.into_os_string().into_vec())?))
            .map_err(|error| failure(cx, "dlopen", &format!("{given}: {error}")))?;
        // SAFETY: the path is a C string, and the program vouches for what the library does as it loads.
        unsafe { libc::dlopen(path.as_ptr(), libc::RTLD_LAZY) }
    };
    if handle.is_null() {
        return Err(failure(cx, "dlopen", &last_error().unwrap_or_default()));
    }
    Ok(from_u64(cx, handle as u64))
}

/// Takes a library's handle and a name.
pub fn find<'s>(cx: &mut Scope<'s>, _: Handle<'s>, args: Args<'s>) -> JsResult<Handle<'s>> {
    let name = CString::new(describe(cx, args.get(1))).map_err(|error| failure(cx, "dlsym", &error.to_string()))?;
    last_error();
    // SAFETY: the handle is that of an open library, and the name is a C string.
    let symbol = unsafe { libc::dlsym(address(cx, args.get(0)) as *mut c_void, name.as_ptr()) };
    match last_error() {
        Some(reason) => Err(failure(cx, "dlsym", &reason)),
        None => Ok(from_u64(cx, symbol as u64)),
    }
}

pub fn close<'s>(cx: &mut Scope<'s>, _: Handle<'s>, args: Args<'s>) -> JsResult<Handle<'s>> {
    // SAFETY: the handle is that of an open library, whose functions have been revoked.
    unsafe { libc::dlclose(address(cx, args.get(0)) as *mut c_void) };
    Ok(Handle::UNDEFINED)
}
