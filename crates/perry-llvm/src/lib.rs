//! LIR to machine code through LLVM: the optimising back end.
//!
//! A [`Unit`] compiles on one thread. No LIR function is inlined into another, so a program splits into units freely.

mod declarations;
mod operations;
mod sites;
mod translate;

use anyhow::{Context as _, Result, anyhow};
use declarations::Declarations;
use inkwell::OptimizationLevel;
use inkwell::context::Context;
use inkwell::module::Module;
use inkwell::passes::PassBuilderOptions;
use inkwell::targets::{self, CodeModel, FileType, InitializationConfig, RelocMode, TargetMachine, TargetTriple};
use perry_lir::{Function, Object, Symbols, Target};
use std::sync::Once;

/// The function passes of `-O3` that pay on LIR, which has no calls to inline and no aggregates, with `irce` added to
/// take bounds checks out of counted loops.
const PASSES: &str = "function(\
    mem2reg,simplifycfg,early-cse<memssa>,instcombine<no-verify-fixpoint>,\
    jump-threading,correlated-propagation,simplifycfg<switch-range-to-icmp>,reassociate,constraint-elimination,\
    loop-mssa(loop-instsimplify,loop-simplifycfg,licm<no-allowspeculation>,loop-rotate,licm<allowspeculation>,\
        simple-loop-unswitch<nontrivial;trivial>),\
    simplifycfg,instcombine<no-verify-fixpoint>,loop(loop-idiom,indvars,loop-deletion,loop-unroll-full),\
    gvn,sccp,bdce,instcombine<no-verify-fixpoint>,jump-threading,correlated-propagation,adce,dse,\
    loop-mssa(licm<allowspeculation>),irce,simplifycfg<hoist-common-insts;sink-common-insts>,\
    float2int,loop(loop-rotate,loop-deletion),loop-vectorize,loop-load-elim,instcombine<no-verify-fixpoint>,\
    simplifycfg<forward-switch-cond;switch-to-lookup;no-keep-loops>,slp-vectorizer,vector-combine,\
    loop-unroll<O2>,instcombine<no-verify-fixpoint>,loop-mssa(licm<allowspeculation>),\
    instsimplify,div-rem-pairs,simplifycfg)";

/// The functions of one object file.
pub struct Unit<'a> {
    pub functions: &'a [&'a Function],
    pub symbols: &'a Symbols,
    pub target: &'a Target,
    /// Whether to run LLVM's verifier.
    pub verify: bool,
}

impl Unit<'_> {
    pub fn compile(&self) -> Result<Object> {
        let (context, machine) = (Context::create(), machine(self.target)?);
        let module = self.optimize(&context, &machine)?;
        let buffer = machine.write_to_memory_buffer(&module, FileType::Object).map_err(|error| anyhow!("{error}"))?;
        let bytes = buffer.as_slice().to_vec();
        let functions = sites::recover(&bytes, self.functions, self.symbols)?;
        Ok(Object { bytes, functions })
    }

    /// LLVM's IR for the functions, after optimisation.
    pub fn print(&self) -> Result<String> {
        let (context, machine) = (Context::create(), machine(self.target)?);
        let module = self.optimize(&context, &machine)?;
        module.strip_debug_info();
        Ok(module.print_to_string().to_string())
    }

    fn optimize<'c>(&self, context: &'c Context, machine: &TargetMachine) -> Result<Module<'c>> {
        let module = context.create_module("perry");
        module.set_triple(&machine.get_triple());
        module.set_data_layout(&machine.get_target_data().get_data_layout());
        let mut declarations = Declarations::new(context, &module, self.symbols, self.target.triple.architecture);
        for function in self.functions {
            translate::translate(function, &mut declarations)?;
        }
        declarations.finish();
        if self.verify {
            module.verify().map_err(|error| anyhow!("LLVM rejects the translation: {}", error.to_string()))?;
        }
        module.run_passes(PASSES, machine, PassBuilderOptions::create()).map_err(|error| anyhow!("{error}"))?;
        Ok(module)
    }
}

fn machine(target: &Target) -> Result<TargetMachine> {
    static INITIALIZE: Once = Once::new();
    INITIALIZE.call_once(|| {
        // Rebasing the boxing constants on each other costs an instruction at every use.
        let options = [c"perry".as_ptr(), c"-disable-constant-hoisting".as_ptr()];
        // SAFETY: the array and its strings outlive the call, which `Once` keeps to one thread.
        unsafe { inkwell::llvm_sys::support::LLVMParseCommandLineOptions(2, options.as_ptr(), c"".as_ptr()) };
        targets::Target::initialize_x86(&InitializationConfig::default());
        targets::Target::initialize_aarch64(&InitializationConfig::default());
    });
    let triple = TargetTriple::create(&target.triple.to_string());
    let (cpu, features) = cpu_and_features(target);
    let relocations = if target.triple.operating_system.is_like_darwin() { RelocMode::PIC } else { RelocMode::Static };
    targets::Target::from_triple(&triple)
        .map_err(|error| anyhow!("{error}"))?
        .create_target_machine(&triple, &cpu, &features, OptimizationLevel::Default, relocations, CodeModel::Small)
        .with_context(|| format!("LLVM cannot generate code for {}", target.triple))
}

fn cpu_and_features(target: &Target) -> (String, String) {
    match target.cpu.as_str() {
        "native" => {
            (TargetMachine::get_host_cpu_name().to_string(), TargetMachine::get_host_cpu_features().to_string())
        }
        cpu => (cpu.to_owned(), String::new()),
    }
}

/// Differs between machines on which `native` does.
pub fn describe_cpu(target: &Target) -> String {
    <[String; 2]>::from(cpu_and_features(target)).concat()
}
