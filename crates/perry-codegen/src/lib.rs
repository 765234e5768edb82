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
use statics::Statics;
pub use statics::{SOURCE_SYMBOL, STRINGS_SYMBOL};

#[derive(Clone, Copy, Default)]
pub struct Options {
    /// Check every function's types and roots.
    pub verify: bool,
    /// How many inline caches the isolate has already given to other code.
    pub first_cache: u32,
    /// Say which line each instruction came from, for a debugger.
    pub lines: bool,
    /// In Node's modules, give all of a function's calls one site, which takes far less room.
    pub rough_built_in_sites: bool,
    pub source: Source,
}

/// What becomes of the text of the program's functions. That of Node's modules is always left out.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Source {
    #[default]
    Plain,
    /// Much text goes in [`SOURCE_SYMBOL`], which the caller must then make a [`perry_abi::program::PackedSource`] of.
    PackedIfLarge,
    Omitted,
}

/// An error is a bug in the compiler, or a program past a limit of the isolate.
pub fn lower(image: &Image, options: &Options) -> Result<Module, String> {
    let statics = Statics::plan(image, options)?;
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
