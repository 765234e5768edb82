//! The two ways to load the evaluator. An executable has the one that its program's [`Carried`] refers to, if any.
//!
//! A carried evaluator is loaded without the dynamic linker, so it works in a static executable, and with no file system.

use perry_abi::evaluator::{Carried, EXTENSION, FRAME_SIZE, Interface, Opened, Packed, RUNNER_SYMBOL};
use perry_abi::program::Table;
use std::cell::Cell;
use std::ffi::CStr;
use std::sync::{Mutex, OnceLock};
use std::{io, ptr, slice, thread};

const HUGE_PAGE: usize = 2 << 20;
const MAX_THREADS: usize = 8;

/// What each thread's data starts with, and its size.
static THREAD_TEMPLATE: OnceLock<(&[u8], usize)> = OnceLock::new();

fn opened(result: io::Result<*const Interface>) -> Opened {
    match result {
        Ok(interface) => Opened { interface, error: Table::EMPTY },
        Err(error) => Opened { interface: ptr::null(), error: Table::new(error.to_string().leak().as_bytes()) },
    }
}

#[unsafe(export_name = "perry_open_evaluator_beside")]
extern "C" fn open_beside(_: &Carried) -> Opened {
    // SAFETY: the kernel supplies the runner's path as a C string. The file beside it is the evaluator, which exports
    // an `Interface` under this name, and is never unloaded. After a failure, `dlerror` gives a C string.
    opened(unsafe {
        let runner = CStr::from_ptr(libc::getauxval(libc::AT_EXECFN) as *const _);
        let path = [runner.to_bytes(), b".", EXTENSION.as_bytes(), b"\0"].concat();
        match libc::dlopen(path.as_ptr().cast(), libc::RTLD_LAZY) {
            handle if handle.is_null() => Err(io::Error::other(CStr::from_ptr(libc::dlerror()).to_string_lossy())),
            handle => Ok(libc::dlsym(handle, RUNNER_SYMBOL.as_ptr()).cast_const().cast()),
        }
    })
}

/// # Safety
/// `carried` must be the executable's own, and have a packed evaluator.
#[unsafe(export_name = "perry_unpack_evaluator")]
unsafe extern "C" fn unpack(carried: &Carried) -> Opened {
    // SAFETY: the caller's promise; the compiler made the tables.
    let (packed, frames, imports) = unsafe {
        let packed = &*carried.packed;
        (packed, packed.frames.as_slice(), packed.imports.as_slice())
    };
    opened(map(packed.size).and_then(|image| {
        decompress(frames, image)?;
        let (base, (memory, steps)) = (image.as_mut_ptr().expose_provenance(), image.split_at_mut(packed.first_offset));
        let own = steps.as_chunks().0.iter().scan(0, |offset, &step| {
            *offset += u32::from_le_bytes(step) as usize;
            Some((*offset, base))
        });
        for (offset, address) in own.chain(imports.iter().map(|import| (import.offset, import.address))) {
            let word = memory[offset..].first_chunk_mut().expect("it is in the image");
            *word = usize::from_le_bytes(*word).wrapping_add(address).to_le_bytes();
        }
        let template = memory[packed.thread_data_start..packed.thread_data_end].to_vec();
        _ = THREAD_TEMPLATE.set((template.leak(), packed.thread_size));
        make_executable(base, packed)?;
        Ok((base + packed.interface) as *const Interface)
    }))
}

/// Memory that is never freed. Huge pages spare it most of its faults.
fn map(size: usize) -> io::Result<&'static mut [u8]> {
    let (rounded, flags) = (size.next_multiple_of(HUGE_PAGE), libc::MAP_PRIVATE | libc::MAP_ANONYMOUS);
    // SAFETY: the mapping is new, and has room for `rounded` bytes after its first aligned address.
    unsafe {
        let start = libc::mmap(ptr::null_mut(), rounded + HUGE_PAGE, libc::PROT_READ | libc::PROT_WRITE, flags, -1, 0);
        if start == libc::MAP_FAILED {
            return Err(io::Error::last_os_error());
        }
        let start = start.byte_add(start.align_offset(HUGE_PAGE));
        libc::madvise(start, size, libc::MADV_HUGEPAGE);
        Ok(slice::from_raw_parts_mut(start.cast(), size))
    }
}

fn decompress(frames: &[Table<u8>], image: &mut [u8]) -> io::Result<()> {
    let pending = Mutex::new(frames.iter().zip(image.chunks_mut(FRAME_SIZE)));
    let take = || pending.lock().expect("a panic ends the process").next();
    let work = || {
        let mut context = zstd_safe::DCtx::create();
        // SAFETY: a frame is static data.
        std::iter::from_fn(take).all(|(frame, piece)| context.decompress(piece, unsafe { frame.as_slice() }).is_ok())
    };
    let count = thread::available_parallelism().map_or(1, usize::from).min(MAX_THREADS);
    let is_whole = thread::scope(|scope| {
        // This thread does the work of any that cannot start.
        let helpers: Vec<_> = (1..count).flat_map(|_| thread::Builder::new().spawn_scoped(scope, work)).collect();
        helpers.into_iter().fold(work(), |is_whole, helper| helper.join().unwrap_or(false) && is_whole)
    });
    if is_whole { Ok(()) } else { Err(io::Error::other("the executable is damaged")) }
}

fn make_executable(base: usize, packed: &Packed) -> io::Result<()> {
    // SAFETY: the pages are the image's, and the library was linked so that its code shares none with writable data.
    let status = unsafe {
        let page = libc::sysconf(libc::_SC_PAGESIZE) as usize;
        let start = packed.code_start / page * page;
        libc::mprotect((base + start) as *mut _, packed.code_end - start, libc::PROT_READ | libc::PROT_EXEC)
    };
    if status == 0 { Ok(()) } else { Err(io::Error::last_os_error()) }
}

/// The evaluator calls this for `__tls_get_addr`, with the number of its library and an offset.
#[cfg_attr(target_arch = "x86_64", unsafe(export_name = "perry_evaluator_thread_address"))]
extern "C" fn thread_address(&[_, offset]: &[usize; 2]) -> *mut u8 {
    thread_local! {
        /// It is never freed, since the evaluator's destructors use it while the thread ends.
        static DATA: Cell<*mut u8> = const { Cell::new(ptr::null_mut()) };
    }
    #[repr(align(64))]
    #[derive(Clone)]
    struct Line(#[expect(dead_code, reason = "it is read through a pointer")] [u8; 64]);
    if DATA.get().is_null() {
        let &(template, size) = THREAD_TEMPLATE.get().expect("the evaluator was unpacked");
        DATA.set(vec![Line([0; 64]); size.div_ceil(64)].leak().as_mut_ptr().cast());
        // SAFETY: the template is no longer than the new data.
        unsafe { DATA.get().copy_from_nonoverlapping(template.as_ptr(), template.len()) };
    }
    DATA.get().wrapping_add(offset)
}

/// The function of a TLS descriptor. It gives a distance from the thread pointer, and may change no other register.
#[cfg(target_arch = "aarch64")]
#[unsafe(export_name = "perry_evaluator_thread_address")]
#[unsafe(naked)]
extern "C" fn thread_distance(_: &[usize; 2]) -> usize {
    std::arch::naked_asm!(
        "sub sp, sp, #768",
        ".irp n, 1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,30",
        r"str x\n, [sp, #512 + 8 * \n]",
        ".endr",
        ".irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31",
        r"str q\n, [sp, #16 * \n]",
        ".endr",
        "bl {address}",
        "mrs x1, tpidr_el0",
        "sub x0, x0, x1",
        ".irp n, 1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,30",
        r"ldr x\n, [sp, #512 + 8 * \n]",
        ".endr",
        ".irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31",
        r"ldr q\n, [sp, #16 * \n]",
        ".endr",
        "add sp, sp, #768",
        "ret",
        address = sym thread_address,
    )
}
