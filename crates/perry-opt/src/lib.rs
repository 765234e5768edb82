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
mod specialize;

use effort::Efforts;
use facts::Facts;
use heat::HeatMap;
use layouts::Layouts;
use perry_mir::{Image, Program};
use predict::Predictions;

#[derive(Clone, Copy)]
pub struct Options {
    /// Without this, all code is generic.
    pub specialize: bool,
    /// The code will join a running program, which has all the constant layouts. It must not be specialised.
    pub guest: bool,
    /// Check every body after every pass.
    pub verify: bool,
    /// Make a remark on whatever stays generic in hot code.
    pub explain: bool,
    /// For tests: a seed for making predictions wrong.
    pub mislead: Option<u64>,
}

impl Default for Options {
    fn default() -> Self {
        Self { specialize: true, guest: false, verify: false, explain: false, mislead: None }
    }
}

/// All that is known and predicted about a program, shared by the threads that build its units.
struct World<'a> {
    program: &'a Program,
    facts: Facts,
    predictions: Predictions,
    heat: HeatMap,
    efforts: Efforts,
    layouts: Layouts,
    options: Options,
}

/// An error is a bug in the compiler.
pub fn optimize(mut program: Program, options: &Options) -> Result<Image, String> {
    if options.verify {
        program.verify()?;
    }
    generic::prepare(&mut program, options.guest);
    if options.verify {
        program.verify()?;
    }
    let facts = Facts::new(&program);
    let mut predictions = if options.specialize { predict::predict(&program, &facts) } else { Predictions::default() };
    options.mislead.into_iter().for_each(|seed| predictions.mislead(seed));
    let heat = HeatMap::estimate(&program, &facts, &predictions);
    let efforts = Efforts::share(&program, &facts, &predictions, &heat);
    let layouts = if options.guest { Layouts::default() } else { Layouts::plan(&program, &facts, &predictions) };
    let world = World { program: &program, facts, predictions, heat, efforts, layouts, options: *options };
    let units = plan::build_units(&world)?;
    let layouts = world.layouts;
    Ok(units.into_image(program, layouts))
}
