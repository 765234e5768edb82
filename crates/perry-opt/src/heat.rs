//! How often each function is likely to run, from loops and the predicted call graph.

use crate::facts::Facts;
use crate::predict::Predictions;
use crate::profile::Observations;
use cranelift_entity::SecondaryMap;
use perry_mir::{Block, Body, FunctionId, Program};
use rustc_hash::FxHashMap;

/// Weights are logarithms: this much more for each loop around a call, and for being called back.
const LOOP: u32 = 3;
const RECURSION: u32 = 6;
const MAX_WEIGHT: u32 = 15;

#[derive(Default)]
pub struct HeatMap {
    /// Zero for a function that runs once.
    weights: SecondaryMap<FunctionId, u32>,
    recursion: SecondaryMap<FunctionId, u32>,
    /// Each callee, and the loop depth of the call.
    pub callees: SecondaryMap<FunctionId, Vec<(FunctionId, u32)>>,
    /// The function that makes each one's closures, and the loop depth at which it does.
    makers: SecondaryMap<FunctionId, Option<(FunctionId, u32)>>,
    observed: SecondaryMap<FunctionId, Option<Observed>>,
    is_coroutine_body: SecondaryMap<FunctionId, bool>,
    /// Whether some call is expected to reach this function, and few others.
    pub is_sole_callee: SecondaryMap<FunctionId, bool>,
}

/// What a profile shows of a function.
#[derive(Clone, Copy)]
struct Observed {
    /// How many of its instructions ran.
    work: u64,
    closures: u64,
}

/// Less work than this in a profile is not worth any code.
const NOTABLE_WORK: u64 = 2000;

impl HeatMap {
    pub fn correct(&mut self, program: &Program, facts: &Facts, observations: &Observations) {
        for (id, function) in program.functions.iter().filter(|&(id, _)| !program.is_library(id)) {
            let Some(calls) = observations.count(id, Body::ENTRY) else { continue };
            let work = |&block: &Block| {
                observations.count(id, block).unwrap_or(0) * (function.body.blocks[block].insts.len() as u64 + 1)
            };
            let work = facts.functions[id].cfg.order.iter().map(work).sum();
            self.observed[id] =
                Some(Observed { work, closures: observations.births(id).map_or(0, |record| record.count) });
            self.weights[id] = calls.max(1).ilog2().min(MAX_WEIGHT);
        }
    }

    /// Whether a profile shows that it does much of the work.
    pub fn is_known_to_be_hot(&self, function: FunctionId) -> bool {
        self.observed[function].is_some_and(|observed| observed.work >= NOTABLE_WORK)
    }

    pub fn is_known_to_be_cold(&self, function: FunctionId) -> bool {
        self.observed[function].is_some() && !self.is_known_to_be_hot(function)
    }

    pub fn estimate(program: &Program, facts: &Facts, predictions: &Predictions) -> Self {
        let mut map = Self::default();
        let mut call_sites = SecondaryMap::<FunctionId, u32>::new();
        for (id, function) in &program.functions {
            let (own, contexts) = (&facts.functions[id], &predictions.contexts_of[id]);
            map.is_coroutine_body[id] = function.info.kind == perry_mir::FunctionKind::CoroutineBody;
            let mut called_in = FxHashMap::default();
            for value in own.values(&function.body) {
                if let perry_mir::Op::NewClosure(inner) = function.body.nodes[value].op {
                    map.makers[inner] = Some((id, own.loop_depth(value)));
                }
                let callees = predictions.callees(contexts, value).into_iter();
                let mut callees: Vec<_> = callees.map(|context| predictions.contexts[context].function).collect();
                callees.sort_unstable();
                callees.dedup();
                let is_few = callees.len() <= crate::specialize::MAX_CALLEES;
                for callee in callees {
                    map.is_sole_callee[callee] |= is_few;
                    map.callees[id].push((callee, own.loop_depth(value)));
                    // Calls in different arms of a branch, as in a wrapper for several module systems, count as one.
                    let block = own.block_of[value].unwrap_or(Body::ENTRY);
                    let is_alternative = |earlier: Block| {
                        let fork = own.cfg.dominator(earlier);
                        !own.cfg.dominates(earlier, block)
                            && own.cfg.predecessors[block].len() == 1
                            && own.cfg.dominates(fork, own.cfg.dominator(block))
                    };
                    call_sites[callee] += u32::from(!called_in.insert(callee, block).is_some_and(is_alternative));
                }
            }
        }
        map.recursion = map.recursion_bonus(program);
        let mut extra = map.recursion.clone();
        for (id, function) in &program.functions {
            let indirect = predictions.contexts_of[id].iter().any(|&c| predictions.contexts[c].called_indirectly);
            if !function.info.runs_once {
                extra[id] += if indirect { LOOP } else { u32::from(call_sites[id] != 1) };
            }
            map.weights[id] = extra[id];
        }
        let mut pending: Vec<_> = program.functions.keys().collect();
        while let Some(caller) = pending.pop() {
            for &(callee, depth) in &map.callees[caller] {
                let weight = (map.weights[caller] + depth * LOOP + extra[callee]).min(MAX_WEIGHT);
                if weight > map.weights[callee] && !program.functions[callee].info.runs_once {
                    map.weights[callee] = weight;
                    pending.push(callee);
                }
            }
        }
        map
    }

    /// For each function that a depth-first walk of the call graph meets inside itself.
    fn recursion_bonus(&self, program: &Program) -> SecondaryMap<FunctionId, u32> {
        let mut bonus = SecondaryMap::new();
        let (mut seen, mut active) = (SecondaryMap::<_, bool>::new(), SecondaryMap::<_, bool>::new());
        for root in program.functions.keys() {
            let mut stack = vec![(root, 0)];
            while let Some((function, next)) = stack.pop() {
                if next == 0 && std::mem::replace(&mut seen[function], true) {
                    continue;
                }
                active[function] = next < self.callees[function].len();
                if let Some(&(callee, _)) = self.callees[function].get(next) {
                    if active[callee] {
                        bonus[callee] = RECURSION;
                    }
                    stack.extend([(function, next + 1), (callee, 0)]);
                }
            }
        }
        bonus
    }

    pub fn runs_once(&self, function: FunctionId) -> bool {
        self.weights[function] == 0
    }

    pub fn is_recursive(&self, function: FunctionId) -> bool {
        self.recursion[function] > 0
    }

    /// Whether it is called so seldom that one call may be much of the program's time.
    pub fn is_long_lived(&self, function: FunctionId) -> bool {
        self.weights[function] <= LOOP + 1
    }

    /// Whether only one closure of a function is expected, so that its constant shapes serve all its instances.
    pub fn is_made_once(&self, function: FunctionId) -> bool {
        match self.observed[function] {
            Some(Observed { closures: count @ 1.., .. }) => count == 1,
            _ => self.makers[function].is_some_and(|(maker, depth)| depth == 0 && self.starts_once(maker)),
        }
    }

    /// The body of a coroutine is called for each resumption, but goes through its code once for each start.
    fn starts_once(&self, function: FunctionId) -> bool {
        self.runs_once(function) || self.is_coroutine_body[function] && self.is_made_once(function)
    }

    /// The weight of the function's innermost loop.
    pub fn peak(&self, facts: &Facts, function: FunctionId) -> u32 {
        if let Some(Observed { work, .. }) = self.observed[function] {
            return if work < NOTABLE_WORK { 0 } else { MAX_WEIGHT + work.ilog2() };
        }
        let depth = facts.functions[function].loops.all.iter().map(|found| found.depth).max();
        self.weights[function] + depth.unwrap_or(0) * LOOP
    }
}
