//! How often each function is likely to run, from loops and the predicted call graph.

use crate::facts::Facts;
use crate::predict::Predictions;
use cranelift_entity::SecondaryMap;
use perry_mir::{FunctionId, Program};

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
}

impl HeatMap {
    pub fn estimate(program: &Program, facts: &Facts, predictions: &Predictions) -> Self {
        let mut map = Self::default();
        let mut call_sites = SecondaryMap::<FunctionId, u32>::new();
        for (id, function) in &program.functions {
            let (own, contexts) = (&facts.functions[id], &predictions.contexts_of[id]);
            for value in own.values(&function.body) {
                if let perry_mir::Op::NewClosure(inner) = function.body.nodes[value].op {
                    map.makers[inner] = Some((id, own.loop_depth(value)));
                }
                let callees = predictions.callees(contexts, value).into_iter();
                let mut callees: Vec<_> = callees.map(|context| predictions.contexts[context].function).collect();
                callees.sort_unstable();
                callees.dedup();
                for callee in callees {
                    map.callees[id].push((callee, own.loop_depth(value)));
                    call_sites[callee] += 1;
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
        self.makers[function].is_some_and(|(maker, depth)| depth == 0 && self.runs_once(maker))
    }

    /// The weight of the function's innermost loop.
    pub fn peak(&self, facts: &Facts, function: FunctionId) -> u32 {
        let depth = facts.functions[function].loops.all.iter().map(|found| found.depth).max();
        self.weights[function] + depth.unwrap_or(0) * LOOP
    }
}
