//! Lowers a generic image one unit at a time, for the evaluator, which compiles a function only when it is called.

use crate::statics::{Site, Statics};
use crate::{Options, lower};
use perry_abi::program;
use perry_lir::{Data, Function, Symbol, Symbols};
use perry_mir::{Image, UnitId};

pub struct Piecewise {
    image: Image,
    statics: Statics,
}

/// The places that one unit's calls are made from. They are numbered from 1.
pub struct Sites(Vec<Site>);

impl Piecewise {
    /// Also gives all the static data. The program in it has no sites.
    pub fn new(image: Image, options: &Options) -> Result<(Self, Vec<Data>), String> {
        let mut statics = Statics::plan(&image, options)?;
        statics.add_site_names(&image);
        let data = statics.data(&image, &[]);
        Ok((Self { image, statics }, data))
    }

    pub fn symbols(&mut self) -> &mut Symbols {
        &mut self.statics.symbols
    }

    /// Each unit, with the symbol of its code.
    pub fn units(&self) -> impl Iterator<Item = (Symbol, UnitId)> {
        self.image.units.keys().map(|unit| (self.statics.unit(unit).code, unit))
    }

    /// Also says whether the unit is expected to run only once.
    pub fn lower(&self, unit: UnitId) -> (Function, Sites, bool) {
        let lowered = lower::lower_unit(&self.image, &self.statics, unit);
        let (body, info) =
            (&self.image.units[unit].body, &self.image.program.functions[self.image.units[unit].function].info);
        let repeats = || {
            let cfg = perry_mir::cfg::Cfg::new(body);
            cfg.order.iter().any(|&block| cfg.starts_cycle(block))
        };
        (lowered.function, Sites(lowered.sites), info.runs_once && !repeats())
    }

    /// The table of a unit's sites, whose names are among the strings of the static data.
    pub fn encode(&mut self, sites: &Sites) -> Vec<program::Site> {
        self.statics.encode_sites(&self.image, &sites.0)
    }
}
