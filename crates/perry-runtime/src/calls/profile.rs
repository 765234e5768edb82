//! Records what an instrumented program sees; see [`perry_abi::profile`].
//!
//! The records live in a shared mapping of the file, so a server that is stopped by a signal still leaves its profile.

use crate::object::cache::Site;
use crate::prelude::*;
use crate::shape;
use perry_abi::Builtin;
use perry_abi::cell::{ElementType, layout, shape as shape_abi};
use perry_abi::profile::{HEADER, Record, identity, seen};
use perry_abi::value::exact_integer;
use std::cell::{Cell, OnceCell};
use std::fs::File;
use std::io::{self, Write};
use std::os::fd::AsRawFd;

/// Room for a record of every site that a program can have.
const MAPPED_BYTES: usize = HEADER.len() + perry_abi::isolate::MAX_CACHES as usize * size_of::<Record>();
const RECORDS_PER_STEP: usize = 1024;

#[derive(Default)]
struct Recorder {
    /// The file, and its first record.
    output: OnceCell<(File, *mut Record)>,
    count: Cell<usize>,
}

impl Recorder {
    fn open(path: &str) -> io::Result<(File, *mut Record)> {
        // Another process may have the old one mapped.
        _ = std::fs::remove_file(path);
        let mut file = File::create_new(path)?;
        file.write_all(HEADER)?;
        let access = libc::PROT_READ | libc::PROT_WRITE;
        // SAFETY: this makes a new mapping, of an open file.
        match unsafe { libc::mmap(std::ptr::null_mut(), MAPPED_BYTES, access, libc::MAP_SHARED, file.as_raw_fd(), 0) } {
            libc::MAP_FAILED => Err(io::Error::last_os_error()),
            start => Ok((file, start.wrapping_byte_add(HEADER.len()).cast())),
        }
    }

    /// Writing the room, rather than only lengthening the file, finds a full disk here and not in a fault.
    fn add(&self) -> Option<*mut Record> {
        let (file, first) = self.output.get()?;
        if self.count.get().is_multiple_of(RECORDS_PER_STEP) {
            (&*file).write_all(&[0; RECORDS_PER_STEP * size_of::<Record>()]).ok()?;
        }
        Some(first.wrapping_add(self.count.replace(self.count.get() + 1)))
    }
}

pub fn start_profile(cx: &mut Scope, path: Handle) -> JsResult<()> {
    let path = string::to_rust(path, cx);
    let output = Recorder::open(&path).map_err(|error| type_error!(cx, "cannot write the profile {path}: {error}"))?;
    _ = cx.isolate().state::<Recorder>().output.set(output);
    Ok(())
}

pub fn observe(cx: &Scope, name: i64, value: Value, site: &Site) {
    if site.private.get() == 0 {
        let Some(record) = cx.isolate().state::<Recorder>().add() else { return };
        site.private.set(record as u64);
    }
    // SAFETY: the record is in the file, whose mapping is never removed, and only this site writes to it.
    let record = unsafe { &mut *(site.private.get() as *mut Record) };
    record.name = name as u64;
    record.count += 1;
    if !value.is_object() {
        record.kinds |= primitive_kind(value);
    } else if value.is_callable() || site.own_shape.replace(value.header().shape) != value.header().shape {
        let found = identity_of(cx, value);
        match record.identities.iter_mut().find(|slot| **slot == 0 || Some(**slot) == found).zip(found) {
            Some((slot, found)) => *slot = found,
            None => record.kinds |= seen::OTHER,
        }
    }
}

fn primitive_kind(value: Value) -> u32 {
    match (value.number_value().map(exact_integer), value.tag()) {
        (Some(Some(int)), _) if i32::try_from(int).is_ok() => seen::INT32,
        (Some(Some(_)), _) => seen::WIDE,
        (Some(None), _) => seen::FRACTION,
        (_, Some(Tag::String)) => seen::STRING,
        (_, Some(Tag::Symbol)) => seen::SYMBOL,
        (_, Some(Tag::BigInt)) => seen::BIGINT,
        (_, Some(_)) => seen::OTHER,
        _ if value.is_undefined() => seen::UNDEFINED,
        _ if value.is_null() => seen::NULL,
        _ if value.is_empty() => 0,
        _ => seen::BOOLEAN,
    }
}

fn identity_of(cx: &Scope, object: Value) -> Option<u32> {
    let header = object.header();
    if header.tag == Tag::Function {
        let record = function::record(object);
        let is_original = |builtin: &&Builtin| cx.isolate().builtin(**builtin).is(object);
        return match record.source.len {
            0 => Builtin::ALL.iter().find(is_original).map(|&builtin| identity::of_path(builtin)),
            _ => Some(std::ptr::from_ref(record) as u32 | identity::FUNCTION),
        };
    }
    match header.shape {
        shape_abi::ARRAY => return Some(identity::ARRAY),
        shape_abi::MAP => return Some(identity::MAP),
        shape_abi::SET => return Some(identity::SET),
        _ => {}
    }
    if let Some(&element) = ElementType::ALL.iter().find(|element| element.layout() == header.layout) {
        return Some(identity::typed_array(element));
    }
    let shapes = &cx.isolate().shapes;
    let first = Some(shape::of(cx, object)).filter(|_| header.layout >= layout::FIRST_CONSTANT);
    std::iter::successors(first, |shape| shapes.existing(shape.parent)).find_map(|shape| {
        let root = shapes.constant_info(shape.index())?.root;
        Some(if root == 0 { shape.index() } else { root } << 2 | identity::SHAPE)
    })
}
