//! The stages of a build, in order.

use crate::graph::{self, Graph, Report};
use crate::interruption::Deferred;
use crate::kit::Kit;
use crate::link::{self, Workshop};
use crate::output::Output;
use crate::{Built, Evaluator, Failure, Libraries, Observer, Options, Stage, Symbols};
use crate::{backends, evaluator, parts, sections, size_report, source, static_data};
use anyhow::Context;
use perry_codegen::Source;
use perry_lir::{Function, Module, Tier};
use perry_opt::Profile;
use std::io::Write;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};

/// A program in LIR, and where it came from.
pub(crate) struct Lowered {
    pub module: Module,
    /// The paths of its sources.
    pub files: Vec<String>,
    /// An index into those for each of the module's functions, but for its patterns, which come last.
    pub function_files: Vec<usize>,
}

/// Compiles the program that `options` names, and links it with `libraries`.
pub fn compile(options: &Options, libraries: &Libraries, observer: &dyn Observer) -> Result<Built, Failure> {
    let (output, kit) = (Output::new(options)?, Kit::find(options, libraries)?);
    on_compiler_threads(|| finish(&lower(options, &kit, observer)?, &kit, &output, options, observer))
}

/// The last stages alone: from LIR to an executable.
pub fn write_executable(module: Module, options: &Options, runtime: &[u8]) -> Result<Built, Failure> {
    let (libraries, lowered) = (
        Libraries { runtime, ..Libraries::default() },
        Lowered { module, files: Vec::new(), function_files: Vec::new() },
    );
    let (output, kit) = (Output::new(options)?, Kit::find(options, &libraries)?);
    on_compiler_threads(|| finish(&lowered, &kit, &output, options, &()))
}

/// The first stage alone. Gives the build's warnings, and whatever the program uses that Perry lacks.
pub fn check(options: &Options) -> Result<Vec<Report>, Failure> {
    on_compiler_threads(|| {
        // With no files to carry, modules keep their real paths.
        let graph = Graph::load(&options.entry, &graph::Options { embed: None, ..graph_options(options) })?;
        Ok([graph.cargo.warnings.clone(), graph.gaps()].concat())
    })
}

/// See [`graph::sources`].
pub fn sources(options: &Options) -> Result<Vec<PathBuf>, Failure> {
    on_compiler_threads(|| Ok(graph::sources(&options.entry, &graph_options(options))))
}

/// They have deep stacks. A panic becomes a failure.
fn on_compiler_threads<T: Send>(work: impl FnOnce() -> Result<T, Failure> + Send) -> Result<T, Failure> {
    let threads = rayon::ThreadPoolBuilder::new().stack_size(perry_hir::STACK_SIZE).build();
    let threads = threads.map_err(|error| {
        Failure::environment(format!("cannot start threads: {error}"), "raise the limit on address space or processes")
    })?;
    catch_unwind(AssertUnwindSafe(|| threads.install(work))).unwrap_or_else(|payload| Err(Failure::of_panic(&*payload)))
}

fn graph_options(options: &Options) -> graph::Options {
    graph::Options {
        input_type: options.input_type,
        whole_library: options.whole_library,
        embed: Some(options.embed.clone()),
        defines: options.defines.clone(),
    }
}

fn lower(options: &Options, kit: &Kit, observer: &dyn Observer) -> Result<Lowered, Failure> {
    let profile = options.profile_use.as_deref().map(read_profile).transpose()?;
    observer.stage("Reading modules", None);
    let graph = Graph::load(&options.entry, &graph_options(options))?;
    graph.cargo.warnings.iter().for_each(|warning| observer.report(warning));
    trace(options, Stage::Hir, || Ok(graph.print(options.focus.as_deref())))?;
    if options.verify {
        graph.verify().map_err(Failure::bug)?;
    }
    if options.is_static && graph.natives().contains(&"ffi") {
        let problem = "a static executable cannot open shared libraries, and this program calls native code";
        return Err(Failure::environment(problem, "leave out `--static`"));
    }
    observer.stage("Optimising", None);
    let evaluates = options.evaluator != Evaluator::IfReached || graph.reaches_evaluator();
    let pack = || {
        let is_packed = evaluates && options.evaluator != Evaluator::Runner;
        let library = is_packed.then(|| kit.evaluator()).transpose()?;
        Ok::<_, Failure>(library.map(|it| evaluator::pack(&it)).transpose().context("cannot pack the evaluator")?)
    };
    let (lowered, packed) = rayon::join(|| optimize(&graph, profile.as_ref(), options), pack);
    let mut lowered = lowered?;
    source::pack(&mut lowered.module);
    let natives = if options.evaluator == Evaluator::Runner { graph::all_natives() } else { graph.natives() };
    parts::add_table(&mut lowered.module, &graph, evaluates || options.whole_library, &natives);
    if options.is_static {
        link::bind_statically(&mut lowered.module);
    }
    if evaluates {
        evaluator::carry(&mut lowered.module, packed?);
    }
    Ok(lowered)
}

fn optimize(graph: &Graph, profile: Option<&Profile>, options: &Options) -> Result<Lowered, Failure> {
    let Options { verify, specialize, explain, mislead, .. } = *options;
    let record_to = options.profile_generate.as_deref().map(Path::to_string_lossy);
    let record_to = record_to.as_deref();
    let settings = perry_opt::Options { verify, explain, mislead, record_to, profile };
    let program = graph.build();
    let image = match specialize || record_to.is_some() {
        true => perry_opt::optimize(program, &settings).map_err(Failure::bug)?,
        false => {
            if verify {
                program.verify().map_err(Failure::bug)?;
            }
            perry_opt::leave_generic(program, false)
        }
    };
    _ = std::io::stdout().write_all(image.explain(&format!("{}/", graph::VIRTUAL_ROOT)).as_bytes());
    trace(options, Stage::Mir, || Ok(image.print(options.focus.as_deref())))?;
    let lines = options.symbols == Symbols::NamesAndLines;
    let rough_built_in_sites = options.symbols == Symbols::None;
    let source = if options.omit_source { Source::Omitted } else { Source::PackedIfLarge };
    let settings = perry_codegen::Options { verify, first_cache: 0, lines, rough_built_in_sites, source };
    let file_of = |unit: &perry_mir::Unit| image.program.functions[unit.function].info.file.as_u32() as usize;
    Ok(Lowered {
        module: perry_codegen::lower(&image, &settings).map_err(Failure::bug)?,
        files: image.program.files.values().map(|file| file.path.clone()).collect(),
        function_files: image.units.values().map(file_of).collect(),
    })
}

fn read_profile(path: &Path) -> Result<Profile, Failure> {
    let parsed = std::fs::read(path).map_err(|error| error.to_string()).and_then(|bytes| Ok(Profile::parse(&bytes)?));
    parsed.map_err(|cause| {
        let help = "build with `--profile-generate FILE` and run that executable to record one";
        Failure::environment(format!("cannot use the profile {}: {cause}", path.display()), help)
    })
}

fn finish(
    lowered: &Lowered,
    kit: &Kit,
    output: &Output,
    options: &Options,
    observer: &dyn Observer,
) -> Result<Built, Failure> {
    let (module, target) = (&lowered.module, &kit.target);
    let symbols = &module.symbols;
    let in_focus = |function: &&Function| options.focus.as_ref().is_none_or(|name| *name == function.source_name);
    let functions = &module.functions.iter().filter(in_focus).collect::<Vec<_>>();
    trace(options, Stage::Lir, || Ok(functions.iter().map(|at| perry_lir::print(at, symbols) + "\n").collect()))?;
    trace(options, Stage::Llvm, || {
        let functions = &functions.iter().copied().filter(|function| function.tier == Tier::Hot).collect::<Vec<_>>();
        let unit = perry_llvm::Unit { functions, symbols, target, verify: options.verify };
        Ok(if functions.is_empty() { String::new() } else { unit.print()? })
    })?;

    let runtime = || {
        let mut runtime = kit.runtime()?;
        sections::prepare(&mut runtime, options.symbols, false).context("cannot read the runtime")?;
        Ok::<_, Failure>(runtime)
    };
    let (code, runtime) = rayon::join(|| backends::compile(module, target, options, observer), runtime);
    let code = code?;
    observer.stage("Linking", None);
    let data = static_data::object(lowered, &code, target).context("cannot lay out static data")?;
    let mut objects: Vec<_> = code.into_iter().map(|object| object.bytes).collect();
    objects.iter_mut().try_for_each(|object| sections::prepare(object, options.symbols, true))?;
    objects.push(data);

    let signals = Deferred::start();
    let workshop = Workshop::new(objects, runtime?, kit, options)?;
    let executable = workshop.link(options.symbols)?;
    let bytes = executable.len() as u64;
    let shares = match options.size_report {
        true => size_report::shares(&workshop.link(Symbols::Names)?, bytes, lowered)?,
        false => Vec::new(),
    };
    if !signals.is_interrupted() {
        output.replace_with(&executable)?;
    }
    Ok(Built { path: output.path.clone(), bytes, shares })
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
