//! Shares a module's functions out among the back ends.

use crate::{Backend, Options};
use anyhow::Result;
use perry_lir::{Function, Module, Object, Target};
use rayon::prelude::*;
use std::cmp::Reverse;

/// Roughly how many instructions make an LLVM unit. It does not depend on the machine, so nor does the executable.
const UNIT_SIZE: usize = 2500;

pub(crate) fn compile(module: &Module, target: &Target, options: &Options) -> Result<Vec<Object>> {
    let (symbols, verify) = (&module.symbols, options.verify);
    let (hot, others): (Vec<_>, Vec<_>) =
        module.functions.iter().partition(|function| function.hot && options.backend == Backend::Llvm);
    let (optimized, quick) = rayon::join(
        || {
            // The bridge hands the units out in order, so the largest start first.
            let units = units(hot);
            let compile = |(index, functions): (usize, &Vec<&Function>)| {
                Ok((index, perry_llvm::Unit { functions, symbols, target, verify }.compile()?))
            };
            units.iter().enumerate().par_bridge().map(compile).collect::<Result<Vec<_>>>()
        },
        || perry_cranelift::compile(&others, symbols, target, verify),
    );
    let mut optimized = optimized?;
    optimized.sort_by_key(|&(index, _)| index);
    Ok(optimized.into_iter().map(|(_, object)| object).chain([quick?]).collect())
}

fn units(mut functions: Vec<&Function>) -> Vec<Vec<&Function>> {
    let size = |function: &Function| function.blocks.values().map(|block| block.insts.len() + 1).sum::<usize>();
    functions.sort_by_cached_key(|function| Reverse(size(function)));
    let mut units: Vec<Vec<&Function>> = Vec::new();
    let mut filled = 0;
    for function in functions {
        match units.last_mut() {
            Some(unit) if filled < UNIT_SIZE => unit.push(function),
            _ => {
                units.push(vec![function]);
                filled = 0;
            }
        }
        filled += size(function);
    }
    units
}
