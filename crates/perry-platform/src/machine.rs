//! Facts about the machine and the user, for `node:os`.

use crate::files::system_failure;
use crate::{checked, constants};
use perry_datum::{Arguments, Datum, Operation, Outcome, list};
use std::ffi::{CStr, c_char};
use std::net::{Ipv4Addr, Ipv6Addr};

pub static OPERATIONS: &[Operation] = &[
    ("identity", identity),
    ("memory", |args| Ok(memory(args[0].flag()).into())),
    ("parallelism", |_| Ok(std::thread::available_parallelism().map_or(1, usize::from).into())),
    ("processors", processors),
    ("home", |_| Ok(std::env::home_dir().unwrap_or_default().to_string_lossy().into_owned().into())),
    ("load", |_| {
        let mut averages = [0.0; 3];
        // SAFETY: the array has room for three.
        unsafe { libc::getloadavg(averages.as_mut_ptr(), 3) };
        Ok(averages.into_iter().collect())
    }),
    ("uptime", |_| {
        let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
        // SAFETY: the record is live.
        unsafe { libc::clock_gettime(SINCE_BOOT, &mut time) };
        Ok((time.tv_sec as f64 + (time.tv_nsec / 10_000_000) as f64 / 100.0).into())
    }),
    ("user", user),
    ("interfaces", interfaces),
    ("priority", |args| {
        // SAFETY: neither call takes a pointer. -1 is also a priority, so `kill` tells whether the process exists.
        let (exists, priority) = unsafe {
            (checked(libc::kill(args[0].int(), 0)), libc::getpriority(libc::PRIO_PROCESS, args[0].int() as _))
        };
        match exists {
            Err(error) if error.raw_os_error() == Some(libc::ESRCH) => {
                Err(system_failure(&error, "uv_os_getpriority", None))
            }
            _ => Ok(priority.into()),
        }
    }),
    ("setPriority", |args| {
        // SAFETY: the call takes no pointer.
        let result = checked(unsafe { libc::setpriority(libc::PRIO_PROCESS, args[0].int() as _, args[1].int()) });
        result.map(|_| Datum::Nothing).map_err(|error| system_failure(&error, "uv_os_setpriority", None))
    }),
    // Those that `os.constants` has, and Node has no words for.
    ("otherErrors", |_| {
        Ok(constants!(
            EBADMSG ECHILD EDEADLK EDOM EDQUOT EIDRM EINPROGRESS EMULTIHOP ENETRESET ENOLCK ENOLINK ENOMSG ENOSR ENOSTR
            EOPNOTSUPP ESTALE ETIME EWOULDBLOCK
        )
        .collect())
    }),
    ("loaderFlags", |_| Ok(constants!(RTLD_LAZY RTLD_NOW RTLD_GLOBAL RTLD_LOCAL).collect())),
];

#[cfg(target_os = "linux")]
const SINCE_BOOT: libc::clockid_t = libc::CLOCK_BOOTTIME;
#[cfg(not(target_os = "linux"))]
const SINCE_BOOT: libc::clockid_t = libc::CLOCK_MONOTONIC;

/// # Safety
/// `text` must be a C string.
unsafe fn from_c(text: *const c_char) -> String {
    // SAFETY: the caller's promise.
    unsafe { CStr::from_ptr(text) }.to_string_lossy().into_owned()
}

/// The fields of `uname`.
fn identity(_: &Arguments) -> Outcome {
    // SAFETY: zeroes are a valid record, and the call leaves a C string in each field.
    unsafe {
        let mut names: libc::utsname = std::mem::zeroed();
        libc::uname(&mut names);
        let fields = [names.sysname, names.nodename, names.release, names.version, names.machine];
        Ok(fields.iter().map(|field| from_c(field.as_ptr())).collect())
    }
}

/// The values of the lines of a file in `/proc` that start with `key`. Other systems have none.
fn facts(file: &str, key: &str) -> Vec<String> {
    let text = std::fs::read_to_string(format!("/proc/{file}")).unwrap_or_default();
    text.lines().filter_map(|line| Some(line.strip_prefix(key)?.trim_start_matches(['\t', ':']).to_owned())).collect()
}

fn setting(name: i32) -> f64 {
    // SAFETY: the call only reads a setting.
    unsafe { libc::sysconf(name) as f64 }
}

fn memory(free: bool) -> f64 {
    if !free {
        return setting(libc::_SC_PHYS_PAGES) * setting(libc::_SC_PAGESIZE);
    }
    let kilobytes = facts("meminfo", "MemAvailable").first().and_then(|it| it.split_whitespace().next()?.parse().ok());
    kilobytes.unwrap_or(0.0) * 1024.0
}

/// The model, the speed, and milliseconds in each state as `/proc/stat` orders them.
fn processors(_: &Arguments) -> Outcome {
    let (models, speeds, times) = (facts("cpuinfo", "model name"), facts("cpuinfo", "cpu MHz"), facts("stat", "cpu"));
    let describe = |index: usize| {
        let speed = speeds.get(index).and_then(|it| it.trim().parse().ok()).map_or(0.0, f64::trunc);
        let ticks = times.get(index + 1).into_iter().flat_map(|it| it.split_whitespace().skip(1));
        let times = ticks.flat_map(str::parse::<f64>).map(|ticks| ticks * 1000.0 / setting(libc::_SC_CLK_TCK));
        list![models.get(index).map_or("unknown", |it| it.trim()), speed, times.collect::<Datum>()]
    };
    Ok((0..setting(libc::_SC_NPROCESSORS_ONLN) as usize).map(describe).collect())
}

fn user(_: &Arguments) -> Outcome {
    let (mut room, mut found) = (vec![0; 1 << 14], std::ptr::null_mut());
    // SAFETY: zeroes are a valid record. On success its strings point into `room`, which outlives their use.
    unsafe {
        let mut it: libc::passwd = std::mem::zeroed();
        libc::getpwuid_r(libc::geteuid(), &mut it, room.as_mut_ptr(), room.len(), &mut found);
        if found.is_null() {
            return Err(system_failure(&std::io::Error::from_raw_os_error(libc::ENOENT), "uv_os_get_passwd", None));
        }
        Ok(list![it.pw_uid, it.pw_gid, from_c(it.pw_name), from_c(it.pw_dir), from_c(it.pw_shell)])
    }
}

/// The text, the count of bits that are set, and for IPv6 the scope.
///
/// # Safety
/// `address` must be null, or point to an address of the family.
unsafe fn internet_address(address: *const libc::sockaddr, family: i32) -> Option<(String, u32, Option<u32>)> {
    if family == libc::AF_INET {
        // SAFETY: the caller's promise.
        let bits = u32::from_be(unsafe { address.cast::<libc::sockaddr_in>().as_ref() }?.sin_addr.s_addr);
        return Some((Ipv4Addr::from(bits).to_string(), bits.count_ones(), None));
    }
    // SAFETY: as above.
    let address = unsafe { address.cast::<libc::sockaddr_in6>().as_ref() }?;
    let ip = Ipv6Addr::from(address.sin6_addr.s6_addr);
    Some((ip.to_string(), ip.to_bits().count_ones(), Some(address.sin6_scope_id)))
}

/// For each address: its interface, itself, its mask, the mask's length, its scope, its MAC, and whether it is internal.
fn interfaces(_: &Arguments) -> Outcome {
    let mut first = std::ptr::null_mut();
    // SAFETY: the call fills the pointer.
    checked(unsafe { libc::getifaddrs(&mut first) })
        .map_err(|error| system_failure(&error, "uv_interface_addresses", None))?;
    let describe = |it: &libc::ifaddrs| {
        let has = |flag: i32| it.ifa_flags & flag as u32 != 0;
        // SAFETY: an entry has a name, and its address and mask are null or of the family that the address states.
        let (name, (address, _, scope), (mask, length, _)) = unsafe {
            let family = Some(i32::from(it.ifa_addr.as_ref()?.sa_family));
            let family = family.filter(|family| [libc::AF_INET, libc::AF_INET6].contains(family))?;
            (from_c(it.ifa_name), internet_address(it.ifa_addr, family)?, internet_address(it.ifa_netmask, family)?)
        };
        let mac = std::fs::read_to_string(format!("/sys/class/net/{name}/address")).ok();
        let mac = mac.as_deref().map(str::trim).filter(|mac| mac.len() == 17).unwrap_or("00:00:00:00:00:00");
        (has(libc::IFF_UP) && has(libc::IFF_RUNNING))
            .then(|| list![name, address, mask, length, scope, mac, has(libc::IFF_LOOPBACK)])
    };
    // SAFETY: the list is live until it is freed, after its last use.
    unsafe {
        let all = std::iter::successors(first.as_ref(), |it| it.ifa_next.as_ref()).filter_map(describe).collect();
        libc::freeifaddrs(first);
        Ok(all)
    }
}
