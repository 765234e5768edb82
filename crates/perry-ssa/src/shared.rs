//! The program under construction, and the ids that it has given to the things in HIR.

use cranelift_entity::PrimaryMap;
use indexmap::IndexMap;
use perry_abi::cell::symbol;
use perry_hir as hir;
use perry_mir::*;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::Unit;

/// The modules' variables take a multiple of this, so that a small edit seldom moves those that follow.
const VARIABLES_PER_STEP: usize = 64;

pub struct Shared<'a> {
    pub units: &'a [Unit],
    /// The unit that holds the code in `runtime/`.
    pub library: Option<usize>,
    pub program: Program,
    /// For each unit that is not an ES module, the variables that hold what is imported from it.
    pub foreign: FxHashMap<usize, IndexMap<hir::Text, VariableId>>,
    /// The units whose namespace objects the code asks for, and the variable that keeps each.
    pub namespaces: IndexMap<usize, VariableId>,
    /// Some code calls on the module loader.
    pub uses_loader: bool,
    functions: FxHashMap<(usize, hir::FunctionId), FunctionId>,
    pending: Vec<(usize, hir::FunctionId, FunctionId)>,
    scopes: FxHashMap<(usize, hir::ScopeId), ScopeId>,
    private_names: FxHashMap<(usize, hir::BindingId), PrivateId>,
    first_variable: Vec<u32>,
}

impl<'a> Shared<'a> {
    pub fn new(units: &'a [Unit]) -> Self {
        let files = units.iter().map(|unit| SourceFile {
            path: unit.path.clone(),
            is_module: unit.code().is_some_and(|module| module.kind == hir::SourceKind::Module),
            is_cold: unit.is_cold,
            text: unit.text.clone(),
        });
        let mut program = Program {
            functions: PrimaryMap::new(),
            strings: Strings::default(),
            variables: PrimaryMap::new(),
            scopes: PrimaryMap::new(),
            private_names: PrimaryMap::new(),
            files: files.collect(),
            modules: PrimaryMap::new(),
            main: FunctionId::from_u32(0),
            library: Vec::new(),
            helpers: Vec::new(),
        };
        // The entry's come last, so that an edit there moves no other module's.
        let mut first_variable: Vec<_> = units.iter().rev().map(|unit| add_variables(&mut program, unit)).collect();
        first_variable.reverse();
        while units.len() > 2 && !program.variables.len().is_multiple_of(VARIABLES_PER_STEP) {
            program.variables.push(VariableInfo { name: String::new(), open: false, hoisted: false });
        }
        Self {
            units,
            library: None,
            program,
            foreign: FxHashMap::default(),
            namespaces: IndexMap::new(),
            uses_loader: false,
            functions: FxHashMap::default(),
            pending: Vec::new(),
            scopes: FxHashMap::default(),
            private_names: FxHashMap::default(),
            first_variable,
        }
    }

    pub fn module(&self, unit: usize) -> &'a hir::Module {
        self.units[unit].code().expect("only units with code have bindings and functions")
    }

    pub fn string(&mut self, text: &hir::Text) -> StringId {
        self.program.strings.intern_units(&text.to_ill_formed_utf16().collect::<Vec<_>>())
    }

    /// The description of a function that has no source.
    pub fn synthetic(&mut self, unit: usize, parameter_count: usize) -> FunctionInfo {
        FunctionInfo {
            name: self.program.strings.intern(""),
            label: self.program.strings.intern(""),
            suspensions: Vec::new(),
            kind: FunctionKind::Method,
            strict: true,
            length: 0,
            parameters: vec![Type::ANY; parameter_count],
            collects_from: None,
            runs_once: false,
            file: FileId::from_u32(unit as u32),
            source: 0..0,
        }
    }

    /// The id of a function, which [`Shared::build_pending`] will give a body.
    pub fn function(&mut self, unit: usize, function: hir::FunctionId) -> FunctionId {
        if let Some(&id) = self.functions.get(&(unit, function)) {
            return id;
        }
        let info = self.synthetic(unit, 0);
        let id = self.program.functions.push(Function { info, body: Body::default() });
        self.functions.insert((unit, function), id);
        self.pending.push((unit, function, id));
        id
    }

    /// The library's function of this name, in any case.
    pub fn library_function(&mut self, name: &str) -> Option<FunctionId> {
        let module = self.module(self.library?);
        let mut declared = module.scopes[module.top().scope].functions.iter();
        let &(_, function) = declared.find(|(binding, _)| module.bindings[*binding].name.eq_ignore_ascii_case(name))?;
        Some(self.function(self.library?, function))
    }

    pub fn build_pending(&mut self) {
        while let Some((unit, function, id)) = self.pending.pop() {
            self.program.functions[id] = crate::function::build(self, unit, function);
        }
    }

    pub fn variable(&self, unit: usize, index: u32) -> VariableId {
        VariableId::from_u32(self.first_variable[unit] + index)
    }

    pub fn exported_variable(&self, unit: usize, binding: hir::BindingId) -> VariableId {
        let storage = self.module(unit).bindings[binding].storage;
        let hir::Storage::Module(index) = storage else { unreachable!("exports are module variables") };
        self.variable(unit, index)
    }

    pub fn new_variable(&mut self, name: impl Into<String>) -> VariableId {
        self.program.variables.push(VariableInfo { name: name.into(), open: false, hoisted: false })
    }

    pub fn foreign_variable(&mut self, unit: usize, name: &hir::Text) -> VariableId {
        if let Some(&variable) = self.foreign.entry(unit).or_default().get(name) {
            return variable;
        }
        let variable = self.new_variable(name.to_string_lossy());
        self.foreign.entry(unit).or_default().insert(name.clone(), variable);
        variable
    }

    pub fn namespace_variable(&mut self, unit: usize) -> VariableId {
        if !self.namespaces.contains_key(&unit) {
            let variable = self.new_variable("%namespace");
            self.namespaces.insert(unit, variable);
        }
        self.namespaces[&unit]
    }

    pub fn scope(&mut self, unit: usize, id: hir::ScopeId) -> ScopeId {
        let module = self.module(unit);
        let scope = &module.scopes[id];
        let function = &module.functions[scope.function];
        let open = scope.seen_by_eval || (function.maps_arguments && function.scope == id);
        let info = ScopeInfo { slot_count: scope.slots + u32::from(scope.links), open };
        *self.scopes.entry((unit, id)).or_insert_with(|| self.program.scopes.push(info))
    }

    /// The constant private name of a class that is evaluated at most once.
    pub fn private_name(&mut self, unit: usize, binding: hir::BindingId) -> PrivateId {
        let name = &self.module(unit).bindings[binding].name;
        let private = PrivateName { description: self.program.strings.intern(name), flags: private_flags(name) };
        *self.private_names.entry((unit, binding)).or_insert_with(|| self.program.private_names.push(private))
    }
}

/// A brand is named after its class, and so without a `#`.
pub fn private_flags(name: &str) -> u32 {
    if name.starts_with('#') { symbol::PRIVATE } else { symbol::PRIVATE | symbol::BRAND }
}

/// Adds the module variables of `unit`, and gives the number of the first.
fn add_variables(program: &mut Program, unit: &Unit) -> u32 {
    let first = program.variables.len() as u32;
    let Some(module) = unit.code() else { return first };
    let hoisted: FxHashSet<_> = module.scopes.values().flat_map(|scope| &scope.functions).map(|it| it.0).collect();
    for id in &module.variables {
        let binding = &module.bindings[*id];
        let open = module.scopes[binding.scope].seen_by_eval;
        program.variables.push(VariableInfo { name: binding.name.to_string(), open, hoisted: hoisted.contains(id) });
    }
    first
}
