//! From MIR to LIR. This is where values get their bits, operations their fast paths, pointers their shadow-stack
//! slots, and a program its static data. It knows nothing of either back end.

mod lower;
mod patterns;
mod piecewise;
mod roots;
mod statics;

use perry_lir::Module;
use perry_mir::Image;
pub use piecewise::{Piecewise, Sites};
use rayon::prelude::*;
pub use statics::STRINGS_SYMBOL;
use statics::Statics;

#[derive(Clone, Copy, Default)]
pub struct Options {
    /// Check every function's types and roots.
    pub verify: bool,
    /// How many inline caches the isolate has already given to other code.
    pub first_cache: u32,
}

/// An error is a bug in the compiler, or a program past a limit of the isolate.
pub fn lower(image: &Image, options: &Options) -> Result<Module, String> {
    let statics = Statics::plan(image, options.first_cache)?;
    let units: Vec<_> = image.units.keys().collect();
    let lower_unit = |unit| {
        let lowered = lower::lower_unit(image, &statics, unit);
        if options.verify {
            let function = &lowered.function;
            perry_lir::verify(function, &statics.symbols).and_then(|()| roots::verify(function)).map_err(|error| {
                format!("in {:?}: {error}\n{}", function.source_name, perry_lir::print(function, &statics.symbols))
            })?;
        }
        Ok(lowered)
    };
    let lowered = units.into_par_iter().map(lower_unit).collect::<Result<_, String>>()?;
    let literals = patterns::literals(image, &statics);
    let mut module = statics.finish(image, lowered);
    patterns::add(&mut module, literals, options.verify)?;
    Ok(module)
}
