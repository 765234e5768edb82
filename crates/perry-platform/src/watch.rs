//! Reports changes to files, for `fs.watch`.

use crate::files::{Place, system_failure};
use notify::event::{AccessKind, ModifyKind};
use notify::{ErrorKind, Event, EventKind, RecommendedWatcher, RecursiveMode, Watcher};
use perry_datum::{Arguments, Datum, Outcome, list};
use std::io;
use std::path::Path;

/// Takes a path, and whether to look below it. Another thread calls `report` with the kind of each change and the name
/// of its file, until [`stop`].
pub fn start(args: &Arguments, report: impl Fn(Datum<'static>) + Send + 'static) -> Outcome {
    let place = Place::of(args, 0);
    let root = place.disk().canonicalize().map_err(|error| place.failure(&error, "watch"))?;
    let folder = if root.is_dir() { &root } else { root.parent().unwrap_or(&root) }.to_owned();
    let handle = move |event: notify::Result<Event>| {
        let Ok(Event { kind, paths, .. }) = event else { return };
        let kind = match kind {
            EventKind::Access(AccessKind::Any | AccessKind::Read | AccessKind::Open(_) | AccessKind::Close(_)) => {
                return;
            }
            // A renaming comes as its two ends, and then again as a pair.
            _ if paths.len() != 1 => return,
            EventKind::Create(_) | EventKind::Remove(_) | EventKind::Modify(ModifyKind::Name(_)) => "rename",
            _ => "change",
        };
        let name = paths[0].strip_prefix(&folder).ok().filter(|name| *name != Path::new(""));
        let name = name.map(Path::as_os_str).or(paths[0].file_name()).unwrap_or_default();
        report(list![kind, name.to_string_lossy().into_owned()]);
    };
    let mode = if args[1].flag() { RecursiveMode::Recursive } else { RecursiveMode::NonRecursive };
    let watcher = notify::recommended_watcher(handle).and_then(|mut it| it.watch(&root, mode).map(|()| it));
    watcher.map(|watcher| Datum::mutable(Some(watcher), 1 << 12)).map_err(|error| match error.kind {
        ErrorKind::Io(error) => place.failure(&error, "watch"),
        _ => system_failure(&io::Error::from_raw_os_error(libc::ENOSPC), "watch", None),
    })
}

pub fn stop(args: &Arguments) -> Outcome {
    args[0].lock::<Option<RecommendedWatcher>>()?.take();
    Ok(Datum::Nothing)
}
