//! The settings that the environment gives the collector.

use crate::memory::MB;

#[derive(Clone, Copy, Default)]
pub struct Options {
    /// Collect at every so many allocations; zero for never.
    pub zeal: u64,
    /// How many retired nurseries stay unreadable; zero for none.
    pub protected_spaces: usize,
    /// The control: every cell is born old, and stays where it is.
    pub moves_nothing: bool,
    pub verify: bool,
    pub diagnostics: bool,
    /// In bytes.
    pub heap_limit: Option<usize>,
}

impl Options {
    pub fn from_environment() -> Self {
        let enabled = |name| number(name).is_some_and(|value| value != 0);
        let depth = || number("PERRY_GC_PROTECT_FROMSPACE_DEPTH").map_or(8, |depth| depth.max(1) as usize);
        Self {
            zeal: number("PERRY_GC_ZEAL").unwrap_or(0),
            protected_spaces: if enabled("PERRY_GC_PROTECT_FROMSPACE") { depth() } else { 0 },
            moves_nothing: number("PERRY_GEN_GC") == Some(0),
            verify: enabled("PERRY_GC_VERIFY_EVACUATION"),
            diagnostics: enabled("PERRY_GC_DIAG"),
            heap_limit: number("PERRY_GC_HEAP_LIMIT").map(|megabytes| (megabytes as usize).saturating_mul(MB)),
        }
    }
}

fn number(name: &str) -> Option<u64> {
    let text = std::env::var_os(name).filter(|text| !text.is_empty())?;
    let value = text.to_str().and_then(|text| text.parse().ok());
    if value.is_none() {
        eprintln!("warning: {name} is ignored, because it is not a whole number");
    }
    value
}

/// The memory limit of the control group that the process is in.
pub(crate) fn container_limit() -> Option<usize> {
    ["/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"]
        .iter()
        .find_map(|path| std::fs::read_to_string(path).ok()?.trim().parse().ok())
}
