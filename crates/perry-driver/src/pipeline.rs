//! The stages of a build, in order.

use crate::graph::{self, Graph};
use crate::output::Output;
use crate::{Evaluator, Failure, Libraries, Options, Stage, backends, evaluator, link, parts, static_data};
use anyhow::Context;
use perry_lir::{Function, Module, Target, Tier};
use perry_opt::Profile;
use std::io::Write;
use std::path::Path;
use target_lexicon::Triple;

/// Compiles the program that `options` names, and links it with `libraries`.
pub fn compile(options: &Options, libraries: &Libraries) -> Result<(), Failure> {
    let (output, target) = (Output::new(options)?, target(options)?);
    let threads = rayon::ThreadPoolBuilder::new().stack_size(perry_hir::STACK_SIZE).build();
    let threads = threads.map_err(|error| {
        Failure::environment(format!("cannot start threads: {error}"), "raise the limit on address space or processes")
    })?;
    threads.install(|| finish(&lower(options, libraries)?, &target, libraries.runtime, &output, options))
}

/// The last stages alone: from LIR to an executable.
pub fn write_executable(module: &Module, options: &Options, runtime: &[u8]) -> Result<(), Failure> {
    finish(module, &target(options)?, runtime, &Output::new(options)?, options)
}

fn target(options: &Options) -> Result<Target, Failure> {
    let target = Target::new(Triple::host(), options.cpu.clone());
    let help = "use x86-64-v2, x86-64-v3, x86-64-v4 or native";
    perry_cranelift::isa(&target, false).map_err(|error| Failure::environment(error.to_string(), help))?;
    Ok(target)
}

fn lower(options: &Options, libraries: &Libraries) -> Result<Module, Failure> {
    let Options { verify, specialize, explain, mislead, .. } = *options;
    let focus = options.focus.as_deref();
    let profile = options.profile_use.as_deref().map(read_profile).transpose()?;
    let graph = Graph::load(
        &options.entry,
        &graph::Options {
            input_type: options.input_type,
            whole_library: options.whole_library,
            embed: Some(options.embed.clone()),
            defines: options.defines.clone(),
        },
    );
    let graph = graph.map_err(|diagnostics| Failure::Source(diagnostics.to_string()))?;
    graph.cargo.warnings.iter().for_each(|warning| eprintln!("{warning}"));
    trace(options, Stage::Hir, || Ok(graph.print(focus)))?;
    if verify {
        graph.verify().map_err(Failure::Bug)?;
    }
    let record_to = options.profile_generate.as_deref().map(Path::to_string_lossy);
    let (record_to, profile) = (record_to.as_deref(), profile.as_ref());
    let settings = perry_opt::Options { verify, explain, mislead, record_to, profile };
    let program = graph.build();
    let evaluates = options.evaluator != Evaluator::IfReached || graph.reaches_evaluator();
    let image = match specialize || record_to.is_some() {
        true => perry_opt::optimize(program, &settings).map_err(Failure::Bug)?,
        false => {
            if verify {
                program.verify().map_err(Failure::Bug)?;
            }
            perry_opt::leave_generic(program, false)
        }
    };
    _ = std::io::stdout().write_all(image.explain(&format!("{}/", graph::VIRTUAL_ROOT)).as_bytes());
    trace(options, Stage::Mir, || Ok(image.print(focus)))?;
    let mut module =
        perry_codegen::lower(&image, &perry_codegen::Options { verify, first_cache: 0 }).map_err(Failure::Bug)?;
    let natives = if options.evaluator == Evaluator::Runner { graph::all_natives() } else { graph.natives() };
    parts::add_table(&mut module, &graph, evaluates || options.whole_library, &natives);
    if evaluates {
        evaluator::carry(&mut module, libraries.evaluator, options.evaluator == Evaluator::Runner);
    }
    Ok(module)
}

fn read_profile(path: &Path) -> Result<Profile, Failure> {
    let parsed = std::fs::read(path).map_err(|error| error.to_string()).and_then(|bytes| Ok(Profile::parse(&bytes)?));
    parsed.map_err(|cause| {
        let help = "build with `--profile-generate FILE` and run that executable to record one";
        Failure::environment(format!("cannot use the profile {}: {cause}", path.display()), help)
    })
}

fn finish(module: &Module, target: &Target, runtime: &[u8], output: &Output, options: &Options) -> Result<(), Failure> {
    let symbols = &module.symbols;
    let in_focus = |function: &&Function| options.focus.as_ref().is_none_or(|name| *name == function.source_name);
    let functions = &module.functions.iter().filter(in_focus).collect::<Vec<_>>();
    trace(options, Stage::Lir, || Ok(functions.iter().map(|at| perry_lir::print(at, symbols) + "\n").collect()))?;

    trace(options, Stage::Llvm, || {
        let functions = &functions.iter().copied().filter(|function| function.tier == Tier::Hot).collect::<Vec<_>>();
        let unit = perry_llvm::Unit { functions, symbols, target, verify: options.verify };
        Ok(if functions.is_empty() { String::new() } else { unit.print()? })
    })?;
    let code = backends::compile(module, target, options)?;
    let data = static_data::object(module, &code, target).context("cannot lay out static data")?;
    let objects: Vec<_> = code.into_iter().map(|object| object.bytes).chain([data]).collect();
    link::link(&objects, runtime, output, options)
}

/// Prints a stage, if it is the one that was asked for.
fn trace(options: &Options, stage: Stage, text: impl FnOnce() -> Result<String, Failure>) -> Result<(), Failure> {
    if options.trace != Some(stage) {
        return Ok(());
    }
    let text = text()?;
    if let (Some(name), true) = (&options.focus, text.is_empty()) {
        let help = "leave out `--focus` to see which there are; a function may have been inlined, or not be hot";
        return Err(Failure::environment(format!("no function named \"{name}\" reaches that stage"), help));
    }
    // A reader that stops early, as `head` does, is no reason to stop the build.
    _ = std::io::stdout().write_all(text.as_bytes());
    Ok(())
}
