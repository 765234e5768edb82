//! The whole-program optimiser: from a generic [`Program`] to an [`Image`].
//!
//! It predicts what flows where, plans constant layouts, estimates heat, and then builds a specialised body for each
//! function that deserves one. Each assumption in such a body is guarded, and a guard that fails leaves for generic
//! code, so a prediction never decides an answer. It knows nothing of syntax or machines.

mod cells;
mod effort;
mod facts;
mod generic;
mod heat;
mod layouts;
mod passes;
mod plan;
mod predict;
mod profile;
mod specialize;

pub use profile::Profile;

use effort::Efforts;
use facts::Facts;
use heat::HeatMap;
use layouts::Layouts;
use perry_mir::{Image, Program};
use predict::Predictions;

#[derive(Clone, Copy, Default)]
pub struct Options<'a> {
    /// Check every body after every pass.
    pub verify: bool,
    /// Make a remark on whatever stays generic in hot code.
    pub explain: bool,
    /// For tests: a seed for making predictions wrong.
    pub mislead: Option<u64>,
    /// The file in which the program is to record a profile. It gets layouts, to tell objects apart, but only
    /// generic code.
    pub record_to: Option<&'a str>,
    pub profile: Option<&'a Profile>,
}

/// All that is known and predicted about a program, shared by the threads that build its units.
struct World<'a> {
    program: &'a Program,
    facts: Facts,
    predictions: Predictions,
    heat: HeatMap,
    efforts: Efforts,
    layouts: Layouts,
    options: Options<'a>,
}

/// An error is a bug in the compiler.
pub fn optimize(mut program: Program, options: &Options) -> Result<Image, String> {
    if options.verify {
        program.verify()?;
    }
    generic::prepare(&mut program, false);
    options.record_to.into_iter().for_each(|path| profile::instrument(&mut program, path));
    if options.verify {
        program.verify()?;
    }
    let mut facts = Facts::new(&program);
    let mut predictions = predict::predict(&program, &facts);
    let observations = options.profile.map(|profile| profile::Observations::new(profile, &program, &facts));
    if let Some(observations) = &observations {
        observations.mark_unused_blocks(&program, &mut facts);
        predictions.correct(&program, observations);
    }
    options.mislead.into_iter().for_each(|seed| predictions.mislead(seed));
    let mut heat = HeatMap::estimate(&program, &facts, &predictions);
    observations.iter().for_each(|observations| heat.correct(&program, &facts, observations));
    let efforts = match options.record_to {
        Some(_) => Efforts::default(),
        None => Efforts::share(&program, &facts, &predictions, &heat),
    };
    let layouts = Layouts::plan(&program, &facts, &predictions);
    let world = World { program: &program, facts, predictions, heat, efforts, layouts, options: *options };
    let units = plan::build_units(&world)?;
    let layouts = world.layouts;
    Ok(units.into_image(program, layouts))
}

/// Only generic code, all with fast paths. A *guest* joins a running program, which has all the constant layouts.
pub fn leave_generic(mut program: Program, is_guest: bool) -> Image {
    generic::prepare(&mut program, is_guest);
    let (facts, predictions) = (Facts::new(&program), Predictions::default());
    let layouts = if is_guest { Layouts::default() } else { Layouts::plan(&program, &facts, &predictions) };
    let (heat, efforts, options) = (HeatMap::default(), Efforts::all(effort::Effort::FastPaths), Options::default());
    let world = World { program: &program, facts, predictions, heat, efforts, layouts, options };
    let mut units = plan::Units::default();
    units.add_plain(&world);
    let layouts = world.layouts;
    units.into_image(program, layouts)
}
