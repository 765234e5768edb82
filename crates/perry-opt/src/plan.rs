//! Decides which units a program needs, builds them in parallel, and numbers them.
//!
//! A function is specialised when something that runs calls it out of line. One that is only ever inlined keeps a plain
//! generic entry, for the rare exit that calls it.

use crate::effort::Effort;
use crate::layouts::Layouts;
use crate::specialize::{self, Assumption, Entry, Specialized};
use crate::{World, generic, passes};
use cranelift_entity::{EntityRef, PrimaryMap, SecondaryMap};
use indexmap::IndexSet;
use perry_mir::{
    AssumptionInfo, Block, Body, Convention, FunctionId, Heat, Image, InstanceInfo, Op, Point, Program, Terminator,
    Unit, UnitId, VariableId, VariableInfo, verify_body,
};
use rayon::prelude::*;
use rustc_hash::{FxBuildHasher, FxHashMap};
use std::collections::{BTreeMap, BTreeSet};

/// How many instructions go to the optimising back end, which takes far longer over each.
const HOT_BUDGET: usize = 16_000;
/// That back end is superlinear, so a unit larger than this goes to the quick one.
const MAX_HOT_UNIT: usize = 6_000;

/// A function this small can afford a whole body behind each of its entries.
const MAX_TWICE_BUILT: u32 = 30;

/// How a specialised body names a unit before all units are known.
pub fn provisional_unit(function: FunctionId, entry: Entry) -> UnitId {
    UnitId::new(function.index() * 2 + usize::from(entry == Entry::Direct))
}

impl World<'_> {
    pub fn is_specializable(&self, function: FunctionId) -> bool {
        self.efforts.of[function] >= Effort::Specialized
    }

    /// The generic code of a specialised function runs only after an exit. For the hottest it is still worth fast paths,
    /// which keep a wrong prediction from being a cliff.
    fn generic_heat(&self, function: FunctionId) -> Heat {
        match self.efforts.of[function] {
            Effort::FastPaths => Heat::Warm,
            Effort::Utmost if !self.heat.runs_once(function) && !self.program.is_library(function) => Heat::Warm,
            _ => Heat::Cold,
        }
    }

    fn verified(&self, function: FunctionId, stage: &str, body: &Body) -> Result<(), String> {
        if !self.options.verify {
            return Ok(());
        }
        let name = self.program.name_of(function);
        verify_body(self.program, body).map_err(|error| format!("in {function} {name:?}, after {stage}: {error}"))
    }

    fn specialized(&self, function: FunctionId, entry: Entry) -> Result<Specialized, String> {
        let _suspect = perry_mir::blame::suspect(self.program, function);
        let mut built = specialize::specialize(self, function, entry);
        self.verified(function, "specialisation", &built.body)?;
        passes::optimize(self, &mut built.body, |pass, body| self.verified(function, pass, body))?;
        Ok(built)
    }
}

#[derive(Default)]
pub struct Units {
    units: PrimaryMap<UnitId, Unit>,
    entries: SecondaryMap<FunctionId, Option<UnitId>>,
    resumes: SecondaryMap<FunctionId, Option<UnitId>>,
    assumptions: IndexSet<Assumption, FxBuildHasher>,
    remarks: Vec<perry_mir::Remark>,
}

pub fn build_units(world: &World) -> Result<Units, String> {
    let mut units = Units::default();
    let mut provisional = FxHashMap::default();
    let mut reentries = SecondaryMap::<FunctionId, Vec<Block>>::new();
    for ((function, entry), mut built) in specialize_all(world)? {
        units.share_assumptions(world, &mut built);
        units.remarks.append(&mut built.remarks);
        reentries[function].append(&mut built.reentries);
        let convention = if entry == Entry::Direct { Convention::Direct } else { Convention::Generic };
        let id = units.units.push(Unit { function, convention, heat: Heat::Warm, body: built.body });
        provisional.insert(provisional_unit(function, entry), id);
        if entry != Entry::Direct {
            units.entries[function] = Some(id);
        }
    }
    units.choose_hot(world);

    let resumed: Vec<_> = units.resume_points().into_iter().collect();
    let resumed = resumed.into_par_iter().map(|(function, points)| {
        let (body, convention) = generic::build_resume(world, function, &points, &reentries[function]);
        world.verified(function, "building its resume body", &body)?;
        Ok(Unit { function, convention, heat: world.generic_heat(function), body })
    });
    for unit in resumed.collect::<Result<Vec<_>, String>>()? {
        let function = unit.function;
        units.resumes[function] = Some(units.units.push(unit));
    }

    units.add_plain(world);
    let entries = units
        .entries
        .iter()
        .filter_map(|(function, unit)| Some((provisional_unit(function, Entry::Generic), (*unit)?)));
    provisional.extend(entries);
    for node in units.units.values_mut().flat_map(|unit| unit.body.nodes.values_mut()) {
        if let Op::CallDirect(unit) = &mut node.op {
            *unit = provisional[unit];
        }
    }
    Ok(units)
}

/// Starts from what is called from outside, and follows the calls that each new body has left.
fn specialize_all(world: &World) -> Result<BTreeMap<(FunctionId, Entry), Specialized>, String> {
    let predictions = &world.predictions;
    let mut wanted: Vec<_> =
        predictions.contexts.values().filter(|c| c.called_indirectly).map(|c| c.function).collect();
    // An exit in a caller must not leave a whole loop to generic code.
    let has_loops = |&function: &FunctionId| {
        let is_utmost = world.efforts.of[function] == Effort::Utmost;
        !world.facts.functions[function].loops.all.is_empty()
            || is_utmost && world.heat.callees[function].iter().any(|&(callee, _)| world.program.is_library(callee))
    };
    wanted.extend(world.program.functions.keys().filter(has_loops).filter(|f| !world.program.is_library(*f)));
    let mut wanted: Vec<_> = wanted.into_iter().map(|function| (function, Entry::Generic)).collect();
    let is_called_by_name = &world.heat.is_sole_callee;
    let mut seen = BTreeSet::new();
    let mut built = BTreeMap::new();
    let mut undecided = Vec::new();
    while !wanted.is_empty() || !undecided.is_empty() {
        let mut round = Vec::new();
        while let Some((function, entry)) = wanted.pop() {
            let is_helper = world.program.helpers.contains(&function);
            if predictions.contexts_of[function].is_empty() || is_helper || !seen.insert((function, entry)) {
                continue;
            }
            if !world.is_specializable(function) {
                wanted.extend(world.heat.callees[function].iter().map(|&(callee, _)| (callee, Entry::Generic)));
            } else if entry == Entry::Direct || !specialize::has_direct_entry(world, function) {
                round.push((function, entry));
            } else {
                undecided.push(function);
            }
            if entry == Entry::Direct {
                wanted.push((function, Entry::Generic));
            }
        }
        // A generic entry that only forwards costs each call through a closure a second call. That is left for the
        // functions that are sure to be called directly too, which shows once their callers have been built.
        if round.is_empty() {
            let (large, small): (Vec<_>, Vec<_>) =
                undecided.drain(..).partition(|&function| world.facts.functions[function].size > MAX_TWICE_BUILT);
            let is_direct = |function| seen.contains(&(function, Entry::Direct)) || is_called_by_name[function];
            let entry = |function| if is_direct(function) { Entry::Forwarding } else { Entry::Generic };
            round.extend(large.into_iter().map(|function| (function, entry(function))));
            let is_frugal = |function| world.efforts.of[function] < Effort::Utmost;
            round.extend(
                small
                    .into_iter()
                    .map(|function| (function, if is_frugal(function) { entry(function) } else { Entry::Generic })),
            );
        }
        let finished: Vec<_> = round.par_iter().map(|&(function, entry)| world.specialized(function, entry)).collect();
        for (key, result) in round.into_iter().zip(finished) {
            let mut result = result?;
            wanted.append(&mut result.requests);
            built.insert(key, result);
        }
    }
    Ok(built)
}

fn reachable_functions(world: &World) -> BTreeSet<FunctionId> {
    let program = world.program;
    let mut pending: Vec<_> = program.library.iter().copied().chain([program.main]).collect();
    let mut reached = BTreeSet::new();
    while let Some(function) = pending.pop() {
        if reached.insert(function) {
            let nodes = program.functions[function].body.nodes.values();
            pending
                .extend(nodes.filter_map(|node| if let Op::NewClosure(inner) = node.op { Some(inner) } else { None }));
        }
    }
    reached
}

impl Units {
    /// Gives a generic entry to each function that has none.
    pub fn add_plain(&mut self, world: &World) {
        let plain: Vec<_> =
            reachable_functions(world).into_iter().filter(|&function| self.entries[function].is_none()).collect();
        let plain = plain.into_par_iter().map(|function| {
            let _suspect = perry_mir::blame::suspect(world.program, function);
            let body = generic::finish(world, world.program.functions[function].body.clone());
            Unit { function, convention: Convention::Generic, heat: world.generic_heat(function), body }
        });
        for unit in plain.collect::<Vec<_>>() {
            self.entries[unit.function] = Some(self.units.next_key());
            self.units.push(unit);
        }
    }

    /// Each body numbered its own assumptions' variables from the end of the program's.
    fn share_assumptions(&mut self, world: &World, built: &mut Specialized) {
        let first = world.program.variables.len();
        for node in built.body.nodes.values_mut() {
            if let Op::LoadVariable(variable) = &mut node.op
                && let Some(local) = variable.index().checked_sub(first)
            {
                *variable = VariableId::new(first + self.assumptions.insert_full(built.assumptions[local]).0);
            }
        }
    }

    fn choose_hot(&mut self, world: &World) {
        let mut units: Vec<_> = self.units.values_mut().collect();
        units.sort_by_key(|unit| {
            std::cmp::Reverse((world.efforts.of[unit.function], world.heat.peak(&world.facts, unit.function)))
        });
        let mut budget = HOT_BUDGET;
        for unit in units {
            let size = unit.body.blocks.values().map(|block| block.insts.len() + 1).sum::<usize>();
            if size <= budget.min(MAX_HOT_UNIT) {
                budget -= size;
                unit.heat = Heat::Hot;
            }
        }
    }

    fn resume_points(&self) -> BTreeMap<FunctionId, BTreeSet<Point>> {
        let mut points = BTreeMap::<_, BTreeSet<_>>::new();
        for body in self.units.values().map(|unit| &unit.body) {
            let guarded = body.nodes.values().filter_map(|node| node.exit);
            let plain = body.blocks.values().filter_map(|block| match block.terminator {
                Terminator::Exit(exit) => Some(exit),
                _ => None,
            });
            for frame in guarded.chain(plain).flat_map(|exit| &body.exits[exit].frames) {
                points.entry(frame.function).or_default().insert(frame.point);
            }
        }
        points
    }

    pub fn into_image(self, mut program: Program, layouts: Layouts) -> Image {
        let mut assumptions: Vec<_> = (self.assumptions.into_iter())
            .map(|Assumption { root, subject, key, kind, function }| {
                let name = format!(
                    "{kind:?} {} of {subject:?} {root}",
                    key.map_or_else(String::new, |key| program.key_text(key))
                );
                let variable = program.variables.push(VariableInfo { name, open: true, hoisted: false });
                AssumptionInfo { root, subject, key, kind, function, variable }
            })
            .collect();
        assumptions.sort_by_key(|assumption| assumption.root);
        let mut instances = SecondaryMap::with_default(InstanceInfo {
            capacity: perry_abi::cell::object::DEFAULT_CAPACITY as u8,
            root_shape: 0,
        });
        for (&function, plan) in &layouts.instances {
            instances[function] = InstanceInfo { capacity: plan.capacity as u8, root_shape: plan.after(0).1 };
        }
        let Self { units, entries, resumes, mut remarks, .. } = self;
        remarks.sort_by_cached_key(|remark| {
            (program.functions[remark.function].info.file, remark.position, remark.text.clone())
        });
        remarks.dedup();
        Image {
            program,
            units,
            entries,
            resumes,
            instances,
            layouts: layouts.infos,
            shapes: layouts.shapes,
            assumptions,
            remarks,
        }
    }
}
