//! What the functions of one LLVM module share: symbols, types, attributes and metadata.

use anyhow::Result;
use inkwell::attributes::{Attribute, AttributeLoc};
use inkwell::context::Context;
use inkwell::debug_info::{
    AsDIScope, DICompileUnit, DIFlags, DIFlagsConstants, DIScope, DWARFEmissionKind, DWARFSourceLanguage,
    DebugInfoBuilder,
};
use inkwell::module::{self, FlagBehavior, Module};
use inkwell::types::{BasicType, BasicTypeEnum, FunctionType};
use inkwell::values::{FunctionValue, MetadataValue, PointerValue};
use inkwell::{AddressSpace, GlobalVisibility};
use perry_lir::{CallEffects, Linkage, Region, Signature, Symbol, SymbolKind, Symbols, Type};
use rustc_hash::FxHashMap;
use target_lexicon::Architecture;

/// LLVM's number for the convention in which the callee saves all general registers.
pub(crate) const PRESERVE_MOST: u32 = 14;

pub(crate) struct Declarations<'a, 'c> {
    pub context: &'c Context,
    pub module: &'a Module<'c>,
    pub architecture: Architecture,
    pub debug: DebugInfoBuilder<'c>,
    symbols: &'a Symbols,
    unit: DICompileUnit<'c>,
    functions: FxHashMap<Symbol, FunctionValue<'c>>,
    data: FxHashMap<Symbol, PointerValue<'c>>,
    thunks: FxHashMap<Symbol, FunctionValue<'c>>,
    regions: FxHashMap<Region, MetadataValue<'c>>,
}

impl<'a, 'c> Declarations<'a, 'c> {
    pub fn new(context: &'c Context, module: &'a Module<'c>, symbols: &'a Symbols, architecture: Architecture) -> Self {
        let version = context.i32_type().const_int(inkwell::debug_info::debug_metadata_version().into(), false);
        module.add_basic_value_flag("Debug Info Version", FlagBehavior::Warning, version);
        let (language, kind) = (DWARFSourceLanguage::C, DWARFEmissionKind::LineTablesOnly);
        let (debug, unit) = module.create_debug_info_builder(
            false, language, "sites", "", "", true, "", 0, "", kind, 0, false, false, "", "",
        );
        Self {
            context,
            module,
            architecture,
            debug,
            symbols,
            unit,
            functions: FxHashMap::default(),
            data: FxHashMap::default(),
            thunks: FxHashMap::default(),
            regions: FxHashMap::default(),
        }
    }

    pub fn finish(self) {
        self.debug.finalize();
    }

    pub fn machine_type(&self, ty: Type) -> BasicTypeEnum<'c> {
        match ty {
            Type::Bool => self.context.bool_type().into(),
            Type::I32 => self.context.i32_type().into(),
            Type::I64 | Type::Tagged => self.context.i64_type().into(),
            Type::F64 => self.context.f64_type().into(),
            Type::Pointer => self.context.ptr_type(AddressSpace::default()).into(),
        }
    }

    pub fn function_type(&self, signature: &Signature) -> FunctionType<'c> {
        let parameters: Vec<_> = signature.parameters.iter().map(|&ty| self.machine_type(ty).into()).collect();
        self.machine_type(signature.result).fn_type(&parameters, false)
    }

    pub fn attribute(&self, name: &str, value: u64) -> Attribute {
        self.context.create_enum_attribute(Attribute::get_named_enum_kind_id(name), value)
    }

    /// The `memory` attribute has a read bit and a write bit for each kind of memory; the second kind is inaccessible.
    pub fn memory_attribute(&self, effects: CallEffects) -> Option<Attribute> {
        const READS_ALL: u64 = 0x555;
        const WRITES_INACCESSIBLE: u64 = 0b10_00;
        let bits = match effects {
            CallEffects::Pure => 0,
            CallEffects::ReadsOnly => READS_ALL,
            CallEffects::WritesHidden => READS_ALL | WRITES_INACCESSIBLE,
            CallEffects::Writes | CallEffects::Collects => return None,
        };
        Some(self.attribute("memory", bits))
    }

    /// The `zeroext` attributes of a signature's `Bool`s, which the other back end takes to fill a byte.
    pub fn extensions(&self, ty: FunctionType<'c>) -> Vec<(AttributeLoc, Attribute)> {
        let bool = self.context.bool_type();
        let parameters = (0..).zip(ty.get_param_types()).filter(|&(_, parameter)| parameter == bool.into());
        let result = (ty.get_return_type() == Some(bool.into())).then_some(AttributeLoc::Return);
        let places = parameters.map(|(index, _)| AttributeLoc::Param(index)).chain(result);
        places.map(|place| (place, self.attribute("zeroext", 0))).collect()
    }

    pub fn function(&mut self, symbol: Symbol) -> FunctionValue<'c> {
        if let Some(&function) = self.functions.get(&symbol) {
            return function;
        }
        let info = &self.symbols[symbol];
        let SymbolKind::Function(signature) = &info.kind else { unreachable!("{} is not a function", info.name) };
        let function = self.add_function(&info.name, self.function_type(signature));
        function.as_global_value().set_visibility(GlobalVisibility::Hidden);
        self.functions.insert(symbol, function);
        function
    }

    fn add_function(&self, name: &str, ty: FunctionType<'c>) -> FunctionValue<'c> {
        let function = self.module.add_function(name, ty, None);
        for name in ["nounwind", "noinline"] {
            function.add_attribute(AttributeLoc::Function, self.attribute(name, 0));
        }
        for (key, value) in [("frame-pointer", "non-leaf"), ("disable-tail-calls", "true")] {
            function.add_attribute(AttributeLoc::Function, self.context.create_string_attribute(key, value));
        }
        self.extensions(ty).into_iter().for_each(|(place, attribute)| function.add_attribute(place, attribute));
        function
    }

    /// A function that calls `symbol` and saves the registers itself, so that a rare call costs its caller none.
    pub fn thunk(&mut self, symbol: Symbol) -> Result<FunctionValue<'c>> {
        if let Some(&thunk) = self.thunks.get(&symbol) {
            return Ok(thunk);
        }
        let target = self.function(symbol);
        let thunk = self.add_function(&format!("{}.cold", self.symbols[symbol].name), target.get_type());
        thunk.set_linkage(module::Linkage::Internal);
        thunk.set_call_conventions(PRESERVE_MOST);
        let builder = self.context.create_builder();
        builder.position_at_end(self.context.append_basic_block(thunk, ""));
        let arguments: Vec<_> = thunk.get_param_iter().map(Into::into).collect();
        let result = builder.build_call(target, &arguments, "")?.try_as_basic_value().unwrap_basic();
        builder.build_return(Some(&result))?;
        self.thunks.insert(symbol, thunk);
        Ok(thunk)
    }

    pub fn address(&mut self, symbol: Symbol) -> PointerValue<'c> {
        let info = &self.symbols[symbol];
        if let SymbolKind::Function(_) = info.kind {
            return self.function(symbol).as_global_value().as_pointer_value();
        }
        *self.data.entry(symbol).or_insert_with(|| {
            let global = self.module.add_global(self.context.i8_type().array_type(0), None, &info.name);
            global.set_visibility(GlobalVisibility::Hidden);
            global.set_constant(info.linkage == Linkage::Export);
            global.set_alignment(8);
            global.as_pointer_value()
        })
    }

    /// Gives a function the scope that its calls' locations need.
    pub fn scope(&self, function: FunctionValue<'c>) -> DIScope<'c> {
        let (file, flags) = (self.unit.get_file(), DIFlags::ZERO);
        let ty = self.debug.create_subroutine_type(file, None, &[], flags);
        let scope = self.unit.as_debug_info_scope();
        let subprogram = self.debug.create_function(scope, "code", None, file, 0, ty, false, true, 0, flags, true);
        function.set_subprogram(subprogram);
        subprogram.as_debug_info_scope()
    }

    /// The type-based alias tag of a region.
    pub fn region(&mut self, region: Region) -> MetadataValue<'c> {
        let context = self.context;
        *self.regions.entry(region).or_insert_with(|| {
            let zero = context.i64_type().const_zero().into();
            let root = context.metadata_node(&[context.metadata_string("regions").into()]);
            let name = context.metadata_string(&format!("r{}", region.0));
            let ty = context.metadata_node(&[name.into(), root.into(), zero]);
            context.metadata_node(&[ty.into(), ty.into(), zero])
        })
    }
}
