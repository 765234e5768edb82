//! Shares a module's functions out among the back ends, in batches that the cache can keep.

use crate::cache::Cache;
use crate::{Backend, Observer, Options};
use anyhow::Result;
use perry_lir::{Function, Module, Object, Target, Tier};
use perry_mir::blame::Suspect;
use rayon::prelude::*;
use std::cmp::Reverse;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use xxhash_rust::xxh3::xxh3_64;

/// The average number of instructions in a batch. It does not depend on the machine, so nor does the executable.
const LLVM_BATCH: usize = 2_500;
const CRANELIFT_BATCH: usize = 15_000;
/// A program with fewer instructions builds too quickly to be worth any room in the cache.
const MIN_CACHED_SIZE: usize = 100_000;

struct Batch<'a> {
    tier: Tier,
    functions: Vec<&'a Function>,
    size: usize,
}

impl Batch<'_> {
    /// Roughly in proportion to the time that it takes.
    fn work(&self) -> usize {
        self.size * if self.tier == Tier::Hot { 20 } else { 1 }
    }
}

pub(crate) fn compile(
    module: &Module,
    target: &Target,
    options: &Options,
    observer: &dyn Observer,
) -> Result<Vec<Object>> {
    let (symbols, verify) = (&module.symbols, options.verify);
    let batches = batches(module, options.backend);
    let is_large = batches.iter().map(|batch| batch.size).sum::<usize>() >= MIN_CACHED_SIZE;
    let cache = (is_large && !verify && module.lines.is_empty()).then(|| Cache::open(symbols, target)).flatten();
    observer.stage("Generating code", Some(batches.iter().map(Batch::work).sum()));
    let translate = |functions: &[&Function], tier| match tier {
        Tier::Hot => perry_llvm::Unit { functions, symbols, target, verify }.compile(),
        _ => perry_cranelift::compile(functions, symbols, target, tier, verify),
    };
    let compile = |Batch { tier, functions, .. }: &Batch| {
        catch_unwind(AssertUnwindSafe(|| translate(functions, *tier))).unwrap_or_else(|panic| {
            // The function at fault panics again by itself.
            for function in functions {
                let _suspect = Suspect(|| format!("the function \"{}\"", function.source_name));
                _ = translate(&[function], *tier);
            }
            resume_unwind(panic)
        })
    };
    // The bridge hands the batches out in order, so the longest start first.
    let mut queue: Vec<_> = batches.iter().enumerate().collect();
    queue.sort_by_key(|(_, batch)| Reverse((batch.tier, batch.size)));
    let compiled = queue.into_iter().par_bridge().map(|(index, batch)| {
        let object = match &cache {
            Some(cache) => cache.get_or_compile(&batch.functions, batch.tier, || compile(batch))?,
            None => compile(batch)?,
        };
        observer.advance(batch.work());
        Ok((index, object))
    });
    let mut objects = compiled.collect::<Result<Vec<_>>>()?;
    cache.into_iter().for_each(Cache::trim);
    objects.sort_by_key(|&(index, _)| index);
    Ok(objects.into_iter().map(|(_, object)| object).collect())
}

/// Whether a batch ends after a function depends on that function alone, so an edit disturbs no other batch.
fn batches(module: &Module, backend: Backend) -> Vec<Batch<'_>> {
    let best = if backend == Backend::Llvm { Tier::Hot } else { Tier::Warm };
    let mut batches = Vec::new();
    for tier in [Tier::Hot, Tier::Warm, Tier::Cold] {
        let mut batch = Batch { tier, functions: Vec::new(), size: 0 };
        for function in module.functions.iter().filter(|function| function.tier.min(best) == tier) {
            let size = function.blocks.values().map(|block| block.insts.len() + 1).sum::<usize>();
            batch.functions.push(function);
            batch.size += size;
            let average = if tier == Tier::Hot { LLVM_BATCH } else { CRANELIFT_BATCH };
            if xxh3_64(module.symbols[function.symbol].name.as_bytes()) as usize % average < size {
                batches.push(std::mem::replace(&mut batch, Batch { tier, functions: Vec::new(), size: 0 }));
            }
        }
        batches.extend((batch.size > 0).then_some(batch));
    }
    batches
}
