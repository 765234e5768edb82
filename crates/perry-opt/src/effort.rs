//! How much work each function gets. A large program's build stays short because only its hottest part gets the most.

use crate::facts::Facts;
use crate::heat::HeatMap;
use crate::predict::Predictions;
use cranelift_entity::SecondaryMap;
use perry_mir::{FunctionId, Program};
use std::cmp::Reverse;

/// How many generic instructions are specialised.
const SPECIALIZED_BUDGET: u32 = 60_000;
/// A function larger than this is not specialised at all.
const MAX_SPECIALIZED_SIZE: u32 = 12_000;
/// How many more get inline fast paths outside loops too.
const FAST_PATH_BUDGET: u32 = 150_000;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Effort {
    #[default]
    Least,
    FastPaths,
    Specialized,
}

#[derive(Default)]
pub struct Efforts {
    pub of: SecondaryMap<FunctionId, Effort>,
    /// The functions that repeat add up to so much that each can afford only a little inlining.
    pub is_large: bool,
}

impl Efforts {
    pub fn share(program: &Program, facts: &Facts, predictions: &Predictions, heat: &HeatMap) -> Self {
        let mut callers = SecondaryMap::<FunctionId, u32>::new();
        heat.callees.values().flatten().for_each(|&(callee, _)| callers[callee] += 1);
        let calls_library = |function| heat.callees[function].iter().any(|&(callee, _)| program.is_library(callee));
        let repeats = |&function: &FunctionId| {
            !predictions.contexts_of[function].is_empty() && (heat.peak(facts, function) > 0 || calls_library(function))
        };
        let size = |function: FunctionId| facts.functions[function].size + 1;
        let mut ranked: Vec<_> = program.functions.keys().filter(repeats).collect();
        // In a large program most weights are at their ceiling, and a small function with many callers is the best bet.
        ranked.sort_by_cached_key(|&f| {
            Reverse((heat.peak(facts, f), u64::from(callers[f] + 1) * 1024 / u64::from(size(f))))
        });

        let mut efforts = Self::default();
        let (mut specialized, mut fast_paths) = (0, 0);
        for function in ranked {
            let size = size(function);
            if size <= MAX_SPECIALIZED_SIZE && specialized + size <= SPECIALIZED_BUDGET {
                specialized += size;
                efforts.of[function] = Effort::Specialized;
            } else if size <= MAX_SPECIALIZED_SIZE && fast_paths + size <= FAST_PATH_BUDGET {
                fast_paths += size;
                efforts.of[function] = Effort::FastPaths;
            }
        }
        efforts.is_large = specialized > SPECIALIZED_BUDGET / 3;
        efforts
    }
}
