//! How much work each function gets. A large program's build stays short because only its hottest part gets the most.

use crate::facts::Facts;
use crate::heat::HeatMap;
use crate::predict::Predictions;
use cranelift_entity::SecondaryMap;
use perry_mir::{FunctionId, Program};
use std::cmp::Reverse;

/// How many generic instructions get all the inlining that could help them.
const UTMOST_BUDGET: u32 = 4_000;
/// How many are specialised.
const SPECIALIZED_BUDGET: u32 = 60_000;
/// A function larger than this is not specialised at all.
const MAX_SPECIALIZED_SIZE: u32 = 12_000;
/// How many more get inline fast paths outside loops too.
const FAST_PATH_BUDGET: u32 = 150_000;

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Effort {
    #[default]
    Least,
    FastPaths,
    /// It inlines only where that costs little room, or in its loops.
    Specialized,
    Utmost,
}

#[derive(Default)]
pub struct Efforts {
    pub of: SecondaryMap<FunctionId, Effort>,
}

impl Efforts {
    pub fn all(effort: Effort) -> Self {
        Self { of: SecondaryMap::with_default(effort) }
    }

    pub fn share(program: &Program, facts: &Facts, predictions: &Predictions, heat: &HeatMap) -> Self {
        let mut callers = SecondaryMap::<FunctionId, u32>::new();
        heat.callees.values().flatten().for_each(|&(callee, _)| callers[callee] += 1);
        let calls_library = |function| heat.callees[function].iter().any(|&(callee, _)| program.is_library(callee));
        let repeats = |&function: &FunctionId| {
            let is_cold =
                program.files[program.functions[function].info.file].is_cold && !heat.is_known_to_be_hot(function);
            !is_cold
                && !predictions.contexts_of[function].is_empty()
                && (heat.peak(facts, function) > 0 || calls_library(function) && !heat.is_known_to_be_cold(function))
        };
        let size = |function: FunctionId| facts.functions[function].size + 1;
        let mut ranked: Vec<_> = program.functions.keys().filter(repeats).collect();
        // In a large program most weights are at their ceiling, and a small function with many callers is the best bet.
        // Without a profile, the user's own code is a better one than its dependencies', of which programs use little.
        let is_dependency = |function: FunctionId| {
            let path = &program.files[program.functions[function].info.file].path;
            path.starts_with("node:") || path.contains("node_modules/")
        };
        let is_preferred = |function| heat.is_known_to_be_hot(function) || !is_dependency(function);
        ranked.sort_by_cached_key(|&f| {
            Reverse((is_preferred(f), heat.peak(facts, f), u64::from(callers[f] + 1) * 1024 / u64::from(size(f))))
        });
        let is_small = ranked.iter().map(|&function| size(function)).sum::<u32>() <= UTMOST_BUDGET;

        let mut efforts = Self::default();
        let (mut specialized, mut fast_paths) = (0, 0);
        for function in ranked {
            let size = size(function);
            if size <= MAX_SPECIALIZED_SIZE && specialized + size <= SPECIALIZED_BUDGET {
                specialized += size;
                let gets_utmost = specialized <= UTMOST_BUDGET && (is_small || is_preferred(function));
                efforts.of[function] = if gets_utmost { Effort::Utmost } else { Effort::Specialized };
            } else if size <= MAX_SPECIALIZED_SIZE && fast_paths + size <= FAST_PATH_BUDGET {
                fast_paths += size;
                efforts.of[function] = Effort::FastPaths;
            }
        }
        efforts
    }
}
