//! LIR to machine code through Cranelift: the quick back end.
//!
//! [`Compiler`] defines functions in any [`cranelift_module::Module`]; [`compile`] does so in an object file.

mod translate;

use anyhow::{Context as _, Result, anyhow, ensure};
use cranelift_codegen::control::ControlPlane;
use cranelift_codegen::isa::{self, OwnedTargetIsa};
use cranelift_codegen::settings::{self, Configurable, SettingKind};
use cranelift_entity::SecondaryMap;
use cranelift_frontend::FunctionBuilderContext;
use cranelift_module::{FuncId, FuncOrDataId, Module, ModuleReloc};
use cranelift_object::{ObjectBuilder, ObjectModule};
use perry_lir::{Callee, Code, Function, Linkage, Object, Op, SiteRange, Symbol, SymbolKind, Symbols, Target, Tier};
use rayon::prelude::*;

/// Compiles `functions`, in parallel, to one object file.
pub fn compile(
    functions: &[&Function],
    symbols: &Symbols,
    target: &Target,
    tier: Tier,
    verify: bool,
) -> Result<Object> {
    // Cold code is mostly calls, which the optimiser cannot improve, and it can be long enough to make that quadratic.
    let isa = configured_isa(target, verify, if tier == Tier::Cold { "none" } else { "speed" }, "backtracking")?;
    let mut module = ObjectModule::new(ObjectBuilder::new(isa, "perry", cranelift_module::default_libcall_names())?);
    let functions = Compiler::new(Reach::Near).define(&mut module, functions, symbols)?;
    Ok(Object { bytes: module.finish().emit()?, functions })
}

/// Fails if the target's processor is unknown.
pub fn isa(target: &Target, verify: bool) -> Result<OwnedTargetIsa> {
    configured_isa(target, verify, "speed", "backtracking")
}

/// For generic code that a running program is waiting for. It is mostly calls, which Cranelift's optimiser cannot
/// improve. `hasty` gives up on registers too.
pub fn memory_isa(target: &Target, hasty: bool) -> Result<OwnedTargetIsa> {
    configured_isa(target, false, "none", if hasty { "single_pass" } else { "backtracking" })
}

fn configured_isa(target: &Target, verify: bool, level: &str, allocator: &str) -> Result<OwnedTargetIsa> {
    let mut flags = settings::builder();
    flags.set("opt_level", level)?;
    flags.set("regalloc_algorithm", allocator)?;
    flags.set("preserve_frame_pointers", "true")?;
    flags.set("unwind_info", "false")?;
    flags.set("enable_verifier", &verify.to_string())?;
    let mut builder = isa::lookup(target.triple.clone())?;
    match target.cpu.as_str() {
        "native" => cranelift_native::infer_native_flags(&mut builder).map_err(|message| anyhow!(message))?,
        "generic" => {}
        cpu => {
            let known = builder.iter().any(|setting| setting.kind == SettingKind::Preset && setting.name == cpu);
            ensure!(known, "\"{cpu}\" is not a known processor for {}", target.triple);
            builder.enable(cpu)?;
        }
    }
    Ok(builder.finish(settings::Flags::new(flags))?)
}

/// How far from the code its symbols may be.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reach {
    /// In the same executable.
    Near,
    /// Anywhere in memory.
    Far,
}

/// Remembers what it has declared, so it serves one module and one growing table of symbols.
pub struct Compiler {
    reach: Reach,
    declared: SecondaryMap<Symbol, Option<FuncOrDataId>>,
}

struct MachineCode {
    bytes: Vec<u8>,
    alignment: u64,
    relocations: Vec<ModuleReloc>,
    code: Code,
}

impl Compiler {
    pub fn new(reach: Reach) -> Self {
        Self { reach, declared: SecondaryMap::new() }
    }

    /// The module's name for a symbol. It is an import until something defines it.
    pub fn declare(&mut self, module: &mut impl Module, symbol: Symbol, symbols: &Symbols) -> Result<FuncOrDataId> {
        if let Some(id) = self.declared[symbol] {
            return Ok(id);
        }
        let (info, linkage) = (&symbols[symbol], cranelift_module::Linkage::Import);
        let id = match &info.kind {
            SymbolKind::Function(signature) => {
                let signature = translate::signature(signature, module.isa().default_call_conv());
                FuncOrDataId::Func(module.declare_function(&info.name, linkage, &signature)?)
            }
            SymbolKind::Data => FuncOrDataId::Data(module.declare_data(&info.name, linkage, false, false)?),
        };
        self.declared[symbol] = Some(id);
        Ok(id)
    }

    /// Compiles `functions` in parallel, and defines them in order.
    pub fn define(
        &mut self,
        module: &mut impl Module,
        functions: &[&Function],
        symbols: &Symbols,
    ) -> Result<Vec<Code>> {
        let mut ids = Vec::with_capacity(functions.len());
        for function in functions {
            let info = &symbols[function.symbol];
            let (SymbolKind::Function(signature), Linkage::Export) = (&info.kind, info.linkage) else {
                return Err(anyhow!("{} is not a function of this module", info.name));
            };
            let signature = translate::signature(signature, module.isa().default_call_conv());
            ids.push(module.declare_function(&info.name, cranelift_module::Linkage::Hidden, &signature)?);
            for inst in function.blocks.values().flat_map(|block| &block.insts) {
                if let Op::Address(symbol, _) | Op::Call { callee: Callee::Direct(symbol), .. } = inst.op {
                    self.declare(module, symbol, symbols)?;
                }
            }
        }
        let (isa, declarations) = (module.isa(), module.declarations());
        let environment = translate::Environment { isa, declarations, declared: &self.declared, reach: self.reach };
        let compiled: Vec<MachineCode> = (functions, &ids)
            .into_par_iter()
            .map_init(
                || (cranelift_codegen::Context::new(), FunctionBuilderContext::new()),
                |(context, scratch), (function, &id)| {
                    compile_function(function, id, &environment, context, scratch)
                        .with_context(|| format!("Cranelift could not compile {}", symbols[function.symbol].name))
                },
            )
            .collect::<Result<_>>()?;
        let define = |(compiled, id): (MachineCode, FuncId)| {
            module.define_function_bytes(id, compiled.alignment, &compiled.bytes, &compiled.relocations)?;
            Ok(compiled.code)
        };
        compiled.into_iter().zip(ids).map(define).collect()
    }
}

fn compile_function(
    function: &Function,
    id: FuncId,
    environment: &translate::Environment,
    context: &mut cranelift_codegen::Context,
    scratch: &mut FunctionBuilderContext,
) -> Result<MachineCode> {
    context.clear();
    context.func.signature = environment.declarations.get_function_decl(id).signature.clone();
    translate::translate(function, environment, &mut context.func, scratch);
    context.compile(environment.isa, &mut ControlPlane::default()).map_err(|error| anyhow!("{:?}", error.inner))?;
    let buffer = &context.compiled_code().context("no code")?.buffer;
    let located = buffer.get_srclocs_sorted().iter().filter(|range| !range.loc.is_default());
    let marks = located.map(|range| SiteRange { offset: range.start, site: range.loc.bits() });
    Ok(MachineCode {
        bytes: buffer.data().to_vec(),
        alignment: u64::from(buffer.alignment).max(if function.tier == Tier::Cold { 1 } else { 16 }),
        relocations: buffer.relocs().iter().map(|at| ModuleReloc::from_mach_reloc(at, &context.func, id)).collect(),
        code: Code::new(function.symbol, buffer.total_size(), marks),
    })
}
