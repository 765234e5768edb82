//! `node:native/child`: starting other programs. Arguments go to the system as they are, never through a shell.

use super::{elements, status, text};
use crate::buffer::{self, bytes_of};
use crate::errno::{self, checked};
use crate::event_loop::{phases, reactor};
use crate::stdio;
use perry_runtime::context;
use perry_runtime::prelude::*;
use std::cell::RefCell;
use std::collections::HashMap;
use std::io::{self, Read, Write};
use std::net::Shutdown;
use std::os::fd::{AsRawFd, FromRawFd, IntoRawFd, OwnedFd, RawFd};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::net::UnixStream;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

perry_runtime::define_native!("child", &CHILD);

/// In place of a descriptor for the child. Any other negative number stands for nothing at all.
const PIPE: RawFd = -1;
const DEFAULT_PATH: &str = "/usr/local/bin:/bin:/usr/bin";
const WAITER_STACK_BYTES: usize = 1 << 16;

static CHILD: Intrinsic = Intrinsic::object(&[
    Member::method("spawn", 2, spawn),
    Member::method("run", 5, run),
    Member::method("ref", 2, |cx, _, args| {
        let (id, referenced) = (to_uint32(cx, args.get(0))?, args.get(1).is_truthy());
        if let Some(running) = cx.isolate().state::<Children>().0.borrow_mut().get_mut(&id) {
            phases::hold(
                cx,
                isize::from(referenced) - isize::from(std::mem::replace(&mut running.referenced, referenced)),
            );
        }
        Ok(Handle::UNDEFINED)
    }),
    Member::method("kill", 2, |cx, _, args| {
        let (id, signal) = (to_int32(cx, args.get(0))?, to_int32(cx, args.get(1))?);
        Ok(cx.int(status(kill(id as u32, signal))))
    }),
    Member::method("ownArguments", 0, |cx, _, _| {
        let count = if crate::Image::of(cx).is_in_runner { 2 } else { 0 };
        let own: Vec<_> = std::env::args().skip(1).take(count).map(|it| string::from_str(cx, &it)).collect();
        Ok(array::from_handles(cx, &own))
    }),
    Member::method("signals", 0, |cx, _, _| {
        let all = crate::process::signals::ALL.iter().map(|&(name, number)| (Key::from_utf8(cx, name), cx.int(number)));
        let all: Vec<_> = all.collect();
        Ok(object::from_properties(cx, &all))
    }),
]);

struct Running {
    child: Child,
    on_exit: Persistent,
    referenced: bool,
}

#[derive(Default)]
struct Children(RefCell<HashMap<u32, Running>>);

struct Plan {
    file: String,
    arguments: Vec<String>,
    /// Names and values in turn.
    environment: Vec<String>,
    descriptors: Vec<RawFd>,
    directory: Option<String>,
    user: Option<u32>,
    group: Option<u32>,
    detached: bool,
}

impl Plan {
    fn read(cx: &mut Scope, plan: Handle) -> JsResult<Self> {
        let mut fields = [Handle::UNDEFINED; 8];
        for (field, name) in fields.iter_mut().zip(["file", "args", "env", "stdio", "cwd", "uid", "gid", "detached"]) {
            let key = Key::from_utf8(cx, name);
            *field = get(cx, plan, key)?;
        }
        let [file, arguments, environment, descriptors, directory, user, group, detached] = fields;
        Ok(Self {
            file: text(cx, file)?,
            arguments: elements(cx, arguments, text)?,
            environment: elements(cx, environment, text)?,
            descriptors: elements(cx, descriptors, to_int32)?,
            directory: directory.is_truthy().then(|| text(cx, directory)).transpose()?,
            user: user.number_value().map(|id| id as u32),
            group: group.number_value().map(|id| id as u32),
            detached: detached.is_truthy(),
        })
    }

    /// Searched for here, because the library would otherwise copy the whole process to search the child's `PATH`.
    fn program(&self) -> PathBuf {
        let path = self.environment.as_chunks().0.iter().find(|[name, _]| name == "PATH").map(|[_, value]| &**value);
        let folders =
            path.unwrap_or(DEFAULT_PATH).split(':').take_while(|it| it.starts_with('/') && !self.file.contains('/'));
        let is_program =
            |path: &PathBuf| path.metadata().is_ok_and(|it| it.is_file() && it.permissions().mode() & 0o111 != 0);
        folders.map(|folder| Path::new(folder).join(&self.file)).find(is_program).unwrap_or_else(|| (&self.file).into())
    }

    /// The child, and our end of each pipe.
    fn start(&self) -> io::Result<(Child, Vec<Option<UnixStream>>)> {
        let mut command = Command::new(self.program());
        command.arg0(self.arguments.first().unwrap_or(&self.file)).args(self.arguments.iter().skip(1));
        command.env_clear().envs(self.environment.as_chunks().0.iter().map(|[name, value]| (name, value)));
        self.directory.as_ref().map(|directory| command.current_dir(directory));
        self.user.map(|user| command.uid(user));
        self.group.map(|group| command.gid(group));
        // Above every number that the child will use, so that placing one cannot overwrite another.
        let duplicate = |descriptor: RawFd| {
            // SAFETY: the call makes a descriptor that nothing else owns.
            unsafe {
                checked(libc::fcntl(descriptor, libc::F_DUPFD_CLOEXEC, self.descriptors.len() as i32))
                    .map(|it| OwnedFd::from_raw_fd(it))
            }
        };
        let (mut ours, mut extra) = (Vec::new(), Vec::new());
        for (position, &descriptor) in self.descriptors.iter().enumerate() {
            let pair = (descriptor == PIPE).then(UnixStream::pair).transpose()?;
            let source = pair.as_ref().map_or(descriptor, |pair| pair.1.as_raw_fd());
            let theirs = (source >= 0).then(|| duplicate(source)).transpose()?;
            ours.push(pair.map(|pair| pair.0));
            let standard = |theirs: Option<OwnedFd>| theirs.map_or_else(Stdio::null, Stdio::from);
            match position {
                0 => _ = command.stdin(standard(theirs)),
                1 => _ = command.stdout(standard(theirs)),
                2 => _ = command.stderr(standard(theirs)),
                _ => extra.extend(theirs.map(|theirs| (theirs, position as RawFd))),
            }
        }
        // The library's own pipe, by which it learns that the program could not start, must not be overwritten either.
        let placeholders: Vec<_> = extra.iter().map(|_| std::fs::File::open("/")).collect();
        let detached = self.detached;
        if detached || !extra.is_empty() {
            // SAFETY: the closure makes only calls that are safe between `fork` and `exec`.
            unsafe {
                command.pre_exec(move || {
                    extra.iter().try_for_each(|(from, to)| checked(libc::dup2(from.as_raw_fd(), *to)).map(drop))?;
                    if detached { checked(libc::setsid()).map(drop) } else { Ok(()) }
                })
            };
        }
        let child = command.spawn();
        drop(placeholders);
        Ok((child?, ours))
    }
}

fn kill(id: u32, signal: i32) -> io::Result<()> {
    // SAFETY: the call touches no memory.
    checked(unsafe { libc::kill(id as i32, signal) }).map(drop)
}

/// Calls `ended` on another thread when a child ends. It is left to be reaped, so that until then its id cannot be reused.
fn watch(id: u32, ended: impl FnOnce() + Send + 'static) -> io::Result<()> {
    let wait = move || {
        let attempt = || {
            // SAFETY: zeroes are a valid record, which is valid for the call.
            checked(unsafe { libc::waitid(libc::P_PID, id, &mut std::mem::zeroed(), libc::WEXITED | libc::WNOWAIT) })
        };
        while attempt().is_err_and(|error| error.kind() == io::ErrorKind::Interrupted) {}
        ended();
    };
    std::thread::Builder::new().stack_size(WAITER_STACK_BYTES).spawn(wait).map(drop)
}

/// The exit code and the signal, of which one is `null`.
fn describe_exit<'s>(cx: &Scope<'s>, status: io::Result<ExitStatus>) -> [Handle<'s>; 2] {
    let status = status.unwrap_or_default();
    [status.code(), status.signal()].map(|number| number.map_or(Handle::NULL, |number| cx.int(number)))
}

fn spawn<'s>(cx: &mut Scope<'s>, _: Handle<'s>, args: Args<'s>) -> JsResult<Handle<'s>> {
    let (plan, mailbox) = (Plan::read(cx, args.get(0))?, reactor::get(cx).mailbox);
    stdio::flush(cx.isolate());
    let started = plan.start().and_then(|(child, pipes)| {
        let id = child.id();
        watch(id, move || mailbox.post(move |cx| report_exit(cx, id))).map(|()| (child, pipes))
    });
    let (child, pipes) = match started {
        Ok(started) => started,
        Err(error) => return Ok(cx.int(errno::negated(&error))),
    };
    let (id, on_exit) = (child.id(), context::bind(cx, args.get(1)));
    let running = Running { child, on_exit: Persistent::new(cx, on_exit), referenced: true };
    cx.isolate().state::<Children>().0.borrow_mut().insert(id, running);
    phases::hold(cx, 1);
    let descriptors = pipes.into_iter().map(|pipe| pipe.map_or(-1, IntoRawFd::into_raw_fd));
    let numbers: Vec<_> = std::iter::once(id as i32).chain(descriptors).map(|number| cx.int(number)).collect();
    Ok(array::from_handles(cx, &numbers))
}

fn report_exit(cx: &mut Scope, id: u32) -> JsResult<()> {
    let mut running = cx.isolate().state::<Children>().0.borrow_mut().remove(&id).expect("a child ends once");
    phases::hold(cx, -isize::from(running.referenced));
    let (on_exit, arguments) = (running.on_exit.release(cx), describe_exit(cx, running.child.wait()));
    call(cx, on_exit, Handle::UNDEFINED, &arguments).map(drop)
}

/// Gives the id, the exit code, the signal, a failure or 0, and then what came through each pipe.
fn run<'s>(cx: &mut Scope<'s>, _: Handle<'s>, args: Args<'s>) -> JsResult<Handle<'s>> {
    let (plan, timeout, limit) =
        (Plan::read(cx, args.get(0))?, to_number(cx, args.get(2))?, to_number(cx, args.get(3))?);
    let signal = to_int32(cx, args.get(4))?;
    let deadline = (timeout > 0.0).then(|| Instant::now() + Duration::from_millis(timeout as u64));
    stdio::flush(cx.isolate());
    let (mut child, pipes) = match plan.start() {
        Ok(started) => started,
        Err(error) => return Ok(cx.int(errno::negated(&error))),
    };
    let mut outputs: Vec<_> = pipes.iter().map(|pipe| pipe.as_ref().map(|_| Vec::new())).collect();
    let input = bytes_of(args.get(1).get(cx)).unwrap_or_default();
    let outcome = exchange(child.id(), pipes, input, &mut outputs, deadline, limit as usize);
    if outcome.is_err() {
        _ = kill(child.id(), signal);
    }
    let [code, signal] = describe_exit(cx, child.wait());
    let mut answer = vec![cx.int(child.id() as i32), code, signal, cx.int(status(outcome))];
    for output in outputs {
        answer.push(output.map_or(Ok(Handle::NULL), |bytes| buffer::from_bytes(cx, &bytes))?);
    }
    Ok(array::from_handles(cx, &answer))
}

/// Feeds the first pipe and drains the others, until they have all closed and the child has ended.
fn exchange(
    id: u32,
    mut pipes: Vec<Option<UnixStream>>,
    mut input: &[u8],
    outputs: &mut [Option<Vec<u8>>],
    deadline: Option<Instant>,
    limit: usize,
) -> io::Result<()> {
    if deadline.is_some() {
        let (ours, closed_at_exit) = UnixStream::pair()?;
        watch(id, move || drop(closed_at_exit))?;
        pipes.push(Some(ours));
    }
    pipes.iter().flatten().try_for_each(|pipe| pipe.set_nonblocking(true))?;
    let mut space = vec![0; 1 << 16];
    while pipes.iter().any(Option::is_some) {
        let requests = pipes.iter().enumerate().map(|(position, pipe)| libc::pollfd {
            fd: pipe.as_ref().map_or(-1, AsRawFd::as_raw_fd),
            events: if position == 0 { libc::POLLOUT } else { libc::POLLIN },
            revents: 0,
        });
        let mut requests: Vec<_> = requests.collect();
        let left = deadline.map(|deadline| deadline.saturating_duration_since(Instant::now()));
        if left == Some(Duration::ZERO) {
            return Err(io::Error::from_raw_os_error(libc::ETIMEDOUT));
        }
        let wait = left.map_or(-1, |left| (left.as_millis() + 1).min(i32::MAX as u128) as i32);
        // SAFETY: the pointer and the count are those of a vector. After an interruption, nothing is marked as ready.
        unsafe { libc::poll(requests.as_mut_ptr(), requests.len() as _, wait) };
        for (position, slot) in pipes.iter_mut().enumerate().filter(|(position, _)| requests[*position].revents != 0) {
            let Some(pipe) = slot else { continue };
            let moved = if position == 0 { pipe.write(input) } else { pipe.read(&mut space) };
            match (moved, outputs.get_mut(position)) {
                (Err(error), _) if error.kind() == io::ErrorKind::WouldBlock => {}
                (Ok(count @ 1..), _) if position == 0 => input = &input[count..],
                (Ok(count @ 1..), Some(Some(output))) => output.extend_from_slice(&space[..count]),
                _ => _ = slot.take().map(|pipe| pipe.shutdown(Shutdown::Both)),
            }
        }
        if outputs.iter().flatten().map(Vec::len).sum::<usize>() > limit {
            return Err(io::Error::from_raw_os_error(libc::ENOBUFS));
        }
    }
    Ok(())
}
