//! The program's `main`, and the functions through which the runtime learns about its modules.

use std::fmt::Write;

use perry_abi::RuntimeCall;
use perry_abi::module::{Format, IMPORT, REQUIRE};
use perry_hir as hir;
use perry_mir::*;
use rustc_hash::FxHashMap;

use crate::code::Code;
use crate::shared::Shared;
use crate::{Content, LateRequest, Link, Unit};

/// Builds the first `count` units, and the function that starts the first of them.
pub fn build_main(shared: &mut Shared, count: usize) -> FunctionId {
    let units = &shared.units[..count];
    let bodies: Vec<_> = (0..count).map(|it| units[it].code().map(|_| shared.function(it, hir::Module::TOP))).collect();
    let cyclic = (0..count).filter(|&unit| units[unit].cyclic && units[unit].code().is_some());
    let mut links: FxHashMap<_, _> = cyclic.map(|unit| (unit, crate::function::build_hoisting(shared, unit))).collect();
    shared.build_pending();
    if let ([only], &[Some(body)]) = (units, &bodies[..])
        && !shared.uses_loader
        && ignores_loader(only)
    {
        return body;
    }
    let readers = readers(shared, count);
    for unit in 0..count {
        links.extend(copier(shared, unit).map(|copier| (unit, copier)));
    }
    shared.program.modules = units.iter().zip(&bodies).map(|(unit, &body)| summarize(shared, unit, body)).collect();
    let describe = Code::synthesize(shared, 0, 1, |code| {
        let index = code.parameter(Body::HIDDEN_PARAMETERS);
        for (unit, block) in code.switch(index, count).into_iter().enumerate() {
            code.block = block;
            let functions = [bodies[unit], links.get(&unit).copied(), readers.get(&unit).copied()];
            let description = describe(code, &units[unit], functions);
            code.leave(Terminator::Return(description));
        }
    });
    let main = Code::synthesize(shared, 0, 0, |code| {
        let operands = [closure(code, Some(describe)), code.int(count as i64)];
        let result = code.runtime(RuntimeCall::RunModules, &operands);
        code.leave(Terminator::Return(result));
    });
    shared.program.functions[main].info.runs_once = true;
    main
}

fn summarize(shared: &mut Shared, unit: &Unit, body: Option<FunctionId>) -> ModuleInfo {
    let kind = match (unit.code().map(|module| module.kind), body) {
        (Some(hir::SourceKind::CommonJs), Some(body)) => ModuleKind::CommonJs(body),
        (Some(hir::SourceKind::Module), _) => {
            let exports = unit.exports.iter().map(|(name, link)| {
                let variable = match *link {
                    Link::Binding(unit, binding) => Some(shared.exported_variable(unit, binding)),
                    _ => None,
                };
                (shared.string(name), variable)
            });
            ModuleKind::Module(exports.collect())
        }
        _ => ModuleKind::Other,
    };
    let (requires, imports): (Vec<_>, Vec<_>) = unit.requests.iter().partition(|request| request.is_require);
    let target = |request: &LateRequest| FileId::from_u32(request.unit as u32);
    let requires = requires.into_iter().map(|it| (shared.program.strings.intern(&it.specifier), target(it))).collect();
    ModuleInfo { kind, requires, imports: imports.into_iter().map(target).collect() }
}

fn ignores_loader(unit: &Unit) -> bool {
    let Some(module) = unit.code() else { return false };
    let (top, scope) = (module.top(), &module.scopes[module.top().scope]);
    let mut parameters = scope.bindings.iter().filter(|&&it| module.bindings[it].kind == hir::BindingKind::Parameter);
    let sees_wrapper = parameters.any(|&it| module.bindings[it].used) || top.this.or(top.arguments).is_some();
    !(unit.cyclic || module.kind == hir::SourceKind::CommonJs && sees_wrapper)
}

fn closure(code: &mut Code, function: Option<FunctionId>) -> Value {
    let undefined = code.undefined();
    function.map_or(undefined, |function| code.emit(Op::NewClosure(function), &[undefined]))
}

/// In the order of [`perry_abi::module::field`].
fn describe(code: &mut Code, unit: &Unit, [body, link, reader]: [Option<FunctionId>; 3]) -> Value {
    let (format, body) = match &unit.content {
        Content::Code(module) => match module.kind {
            hir::SourceKind::Module if module.top().is_async => (Format::AsyncModule, closure(code, body)),
            hir::SourceKind::Module => (Format::Module, closure(code, body)),
            hir::SourceKind::CommonJs => (Format::CommonJs, closure(code, body)),
            _ => (Format::Script, closure(code, body)),
        },
        Content::Json => (Format::Json, code.string(&unit.text)),
        Content::Builtin => (Format::Builtin, code.undefined()),
        Content::Invalid(message) => (Format::Invalid, code.string(message)),
        Content::Unresolved(message) => (Format::Unresolved, code.string(message)),
    };
    let indices = |units: &[usize]| units.iter().map(|unit| format!("{unit} ")).collect::<String>();
    let mut requests = String::new();
    for request in &unit.requests {
        let kind = if request.is_require { REQUIRE } else { IMPORT };
        _ = write!(requests, "{kind}{}\0{}\0", request.specifier, request.unit);
    }
    let names = if reader.is_some() {
        let names: Vec<_> = unit.exports.iter().map(|(name, _)| code.text(name)).collect();
        code.runtime(RuntimeCall::NewArray, &names)
    } else {
        code.undefined()
    };
    let fields = [
        code.int(format as i32),
        code.string(&unit.path),
        body,
        closure(code, link),
        code.string(&indices(&unit.dependencies)),
        code.string(&requests),
        names,
        closure(code, reader),
        code.string(&indices(&unit.foreign_stars)),
    ];
    code.runtime(RuntimeCall::NewArray, &fields)
}

/// The functions that namespace objects read through. The exports of other modules stay private to the optimiser.
fn readers(shared: &mut Shared, count: usize) -> FxHashMap<usize, FunctionId> {
    let units = shared.units;
    for unit in (0..count).filter(|&unit| units[unit].loads_late) {
        shared.namespace_variable(unit);
    }
    let mut readers = FxHashMap::default();
    let mut next = 0;
    // A reader can ask for further namespaces.
    while let Some((&unit, _)) = shared.namespaces.get_index(next) {
        next += 1;
        if units[unit].code().is_none_or(|module| module.kind != hir::SourceKind::Module) {
            continue;
        }
        let reader = Code::synthesize(shared, unit, 1, |code| {
            let (index, exports) = (code.parameter(Body::HIDDEN_PARAMETERS), &units[unit].exports);
            let blocks = code.switch(index, exports.len());
            for ((name, link), block) in exports.iter().zip(blocks) {
                code.block = block;
                let value = code.load_link(link, &name.to_string_lossy(), true);
                code.leave(Terminator::Return(value));
            }
            let undefined = code.undefined();
            code.leave(Terminator::Return(undefined));
        });
        readers.insert(unit, reader);
    }
    readers
}

/// The function that fills the variables through which ES modules see a unit of another format.
fn copier(shared: &mut Shared, unit: usize) -> Option<FunctionId> {
    let variables = shared.foreign.remove(&unit)?;
    let copier = Code::synthesize(shared, unit, 0, |code| {
        for (name, variable) in variables {
            let name = code.text(&name);
            let value = code.loader(RuntimeCall::ForeignExport, unit, &[name]);
            code.emit(Op::StoreVariable(variable), &[value]);
        }
        let undefined = code.undefined();
        code.leave(Terminator::Return(undefined));
    });
    shared.program.functions[copier].info.runs_once = true;
    Some(copier)
}
