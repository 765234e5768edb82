//! The binder: resolves each reference, then gives each binding its storage.

mod initialization;

use cranelift_entity::SecondaryMap;

use crate::*;

pub fn bind(module: &mut Module, errors: &mut Vec<Diagnostic>) {
    hoist_block_functions(module);
    pass_declarations_on(module, errors);
    for scope in module.scopes.keys() {
        if module.scopes[scope].seen_by_eval && module.caller != Some(module.scopes[scope].function) {
            expose(module, scope);
        }
    }
    let mut captures = Vec::new();
    for reference in module.references.keys() {
        if module.references[reference].target == Target::Global {
            resolve(module, reference, errors);
        }
        note_use(module, reference, &mut captures);
    }
    decide_arguments(module);
    assign_storage(module);
    link_environments(module, captures);
    initialization::place_checks(module, false);
}

impl Module {
    /// Says that other modules can call this one's exported functions before its body has run.
    pub fn note_import_cycle(&mut self) {
        initialization::place_checks(self, true);
        for binding in self.bindings.values_mut().filter(|binding| binding.exported) {
            binding.checked |= binding.ready.0 > 0;
        }
    }
}

/// Annex B: a function in a sloppy block is also a `var`, if such a `var` could have been declared there.
fn hoist_block_functions(module: &mut Module) {
    for reference in std::mem::take(&mut module.block_functions) {
        let Reference { name, scope: block, span, .. } = &module.references[reference];
        let (name, span) = (name.clone(), *span);
        let function = &module.functions[module.scopes[*block].function];
        let kind_in = |scope: ScopeId| module.scopes[scope].names.get(&name).map(|&it| module.bindings[it].kind);
        let is_arguments =
            name == "arguments" && !matches!(function.kind, FunctionKind::TopLevel | FunctionKind::Arrow);
        if is_arguments || kind_in(function.scope) == Some(BindingKind::Parameter) {
            continue;
        }
        let allows_var =
            |&scope: &ScopeId| matches!(kind_in(scope), None | Some(BindingKind::Var | BindingKind::CatchParameter));
        let found =
            module.ancestors(*block).skip(1).take_while(allows_var).find(|&it| module.scopes[it].kind.holds_vars());
        if let Some(scope) = found.filter(|&it| !(module.passes_vars_on(it) && module.clashes_outside(&name))) {
            let existing = module.scopes[scope].names.get(&name).copied();
            let binding = existing.unwrap_or_else(|| module.add_named(scope, &name, BindingKind::Var, span));
            module.references[reference].target = Target::Binding(binding);
        }
    }
}

/// The declarations of a script, and the `var`s of sloppy `eval` code, are made at run time, in a scope further out.
fn pass_declarations_on(module: &mut Module, errors: &mut Vec<Diagnostic>) {
    let top = module.top().scope;
    if !module.passes_vars_on(top) {
        return;
    }
    for (name, id) in std::mem::take(&mut module.scopes[top].names) {
        if module.kind == SourceKind::Eval && module.bindings[id].kind != BindingKind::Var {
            module.scopes[top].names.insert(name, id);
            continue;
        }
        module.bindings[id].storage = Storage::Property;
        if module.clashes_outside(&name) {
            errors.push(Diagnostic::new(
                format!("Identifier '{name}' has already been declared"),
                module.bindings[id].span,
            ));
        }
    }
}

/// Assumes that `eval` does everything it could to the bindings of `scope`.
fn expose(module: &mut Module, scope: ScopeId) {
    if module.scopes[scope].kind == ScopeKind::Function {
        declared_in(module, scope, &"arguments".into());
        if let Some(name) = module.functions[module.scopes[scope].function].own_name.clone() {
            own_name(module, scope, &name);
        }
    }
    for &binding in &module.scopes[scope].bindings {
        use BindingKind::{Const, FunctionName, Hidden, Import, Private};
        let binding = &mut module.bindings[binding];
        binding.used = true;
        binding.captured = true;
        binding.assigned |= !matches!(binding.kind, Const | FunctionName | Hidden | Private(_));
        binding.checked |= binding.ready.0 > 0;
        if let Import(import) = binding.kind {
            module.requests[module.imports[import as usize].request as usize].kind = RequestKind::Static;
        }
    }
}

/// The binding of `name` in `scope`. Makes `arguments` exist when it is first asked for.
fn declared_in(module: &mut Module, scope: ScopeId, name: &Name) -> Option<BindingId> {
    let found = module.scopes[scope].names.get(name).copied();
    if name != "arguments" {
        return found;
    }
    let id = module.scopes[scope].function;
    let function = &module.functions[id];
    let has_arguments = match function.kind {
        _ if module.caller == Some(id) => false,
        FunctionKind::Arrow | FunctionKind::StaticInitializer => false,
        FunctionKind::TopLevel => module.kind == SourceKind::CommonJs,
        _ => true,
    };
    // A `var arguments` starts out as the arguments object.
    if !has_arguments || found.is_some_and(|it| module.bindings[it].kind != BindingKind::Var) {
        return found;
    }
    if scope == function.scope {
        let binding = found.unwrap_or_else(|| module.add_named(scope, name, BindingKind::Var, Span::default()));
        module.functions[id].arguments = Some(binding);
        return Some(binding);
    }
    if scope == function.body_scope && found.is_some() {
        declared_in(module, function.scope, name);
    }
    found
}

/// The binding through which a function expression sees itself, if `scope` is its outermost and `name` is its name.
fn own_name(module: &mut Module, scope: ScopeId, name: &Name) -> Option<BindingId> {
    let id = module.scopes[scope].function;
    let function = &module.functions[id];
    if function.scope != scope || function.own_name.as_ref() != Some(name) {
        return None;
    }
    if function.callee.is_none() {
        let binding = module.add_binding(scope, name.clone(), BindingKind::FunctionName, Span::default());
        module.functions[id].callee = Some(binding);
    }
    module.functions[id].callee
}

fn resolve(module: &mut Module, reference: RefId, errors: &mut Vec<Diagnostic>) {
    let Reference { ref name, scope, time, span, .. } = module.references[reference];
    let name = name.clone();
    let is_private = name.starts_with('#');
    let mut next = Some(scope);
    while let Some(scope) = next {
        next = module.lookup_parent(scope);
        // The `extends` clause is inside the class's scope, but does not see its private names.
        if is_private && time < module.scopes[scope].opened {
            continue;
        }
        let mut found = declared_in(module, scope, &name);
        // A `var` that `eval` adds hides the name of the function expression that it is in.
        let is_weak = found.is_none_or(|it| module.bindings[it].kind == BindingKind::FunctionName);
        if is_weak && !is_private && module.scopes[scope].object.is_some() {
            module.references[reference].through.push(scope);
        }
        found = found.or_else(|| own_name(module, scope, &name));
        if let Some(binding) = found {
            module.references[reference].target = Target::Binding(binding);
            return;
        }
    }
    module.global_names.insert(name.clone());
    let usage = module.references[reference].usage;
    module.reaches_evaluator |= name == "eval" || (name == "Function" && matches!(usage, Usage::Read | Usage::Write));
    if is_private {
        errors.push(Diagnostic::new(format!("Private field '{name}' must be declared in an enclosing class"), span));
    }
}

/// Adds to `captures` each binding that `reference` takes from an outer function.
fn note_use(module: &mut Module, reference: RefId, captures: &mut Vec<(FunctionId, BindingId)>) {
    let Reference { ref through, target, scope, usage, .. } = module.references[reference];
    let user = module.scopes[scope].function;
    let mut reached: Vec<_> = through.iter().filter_map(|&scope| module.scopes[scope].object).collect();
    if let Target::Binding(binding) = target
        && module.bindings[binding].kind == BindingKind::This
        && usage == Usage::Write
    {
        // `super()` goes on to define the fields.
        reached.extend(module.functions[module.owner(binding)].fields_closure);
    }
    if let Target::Binding(binding) = target {
        let brand = |brand| match brand {
            Brand::Instance(binding) | Brand::Static(binding) => binding,
        };
        match module.bindings[binding].kind {
            BindingKind::Member(object) => reached.push(object),
            BindingKind::Private(PrivateKind::Method { function, brand: it }) => reached.extend([function, brand(it)]),
            BindingKind::Private(PrivateKind::Accessor { getter, setter, brand: it }) => {
                reached.extend([getter, setter, Some(brand(it))].into_iter().flatten());
            }
            BindingKind::Import(import) => {
                let import = &mut module.imports[import as usize];
                import.optional &= usage == Usage::Type;
                let kind = &mut module.requests[import.request as usize].kind;
                if *kind != RequestKind::Static {
                    *kind = if import.optional { RequestKind::Optional } else { RequestKind::Static };
                }
            }
            BindingKind::Const | BindingKind::FunctionName => reached.push(binding),
            _ => {
                module.bindings[binding].assigned |= usage == Usage::Write;
                reached.push(binding);
            }
        }
    }
    for binding in reached {
        module.bindings[binding].used = true;
        if module.owner(binding) != user {
            module.bindings[binding].captured = true;
            captures.push((user, binding));
        }
    }
}

/// Keeps only the links between environments that some function follows.
fn link_environments(module: &mut Module, captures: Vec<(FunctionId, BindingId)>) {
    let in_slot = captures.into_iter().filter(|&(_, it)| matches!(module.bindings[it].storage, Storage::Slot(_)));
    let paths: rustc_hash::FxHashSet<_> = in_slot.map(|(user, it)| (user, module.bindings[it].scope)).collect();
    for (user, goal) in paths {
        let mut next = Some(module.functions[user].scope);
        while let Some(id) = next.filter(|&id| id != goal) {
            let scope = &mut module.scopes[id];
            let function = &mut module.functions[scope.function];
            scope.links |= scope.function != user;
            function.captures |= function.scope == id;
            next = scope.parent;
        }
    }
    for scope in module.scopes.values_mut().filter(|scope| scope.seen_by_eval) {
        scope.links = true;
        module.functions[scope.function].captures = true;
    }
}

/// Sloppy `arguments` aliases the parameters. That shows only if a parameter is assigned, or is read after the object
/// has gone somewhere that could store to it.
fn decide_arguments(module: &mut Module) {
    let mut first_escape = SecondaryMap::with_default(NEVER);
    let mut last_use = SecondaryMap::<BindingId, Time>::new();
    for reference in module.references.values() {
        let Target::Binding(binding) = reference.target else { continue };
        let is_ordered = !reference.in_loop && !module.bindings[binding].captured;
        last_use[binding] = last_use[binding].max(if is_ordered { reference.time } else { NEVER });
        if reference.usage != Usage::Inspect {
            first_escape[binding] = first_escape[binding].min(if is_ordered { reference.time } else { 0 });
        }
    }
    for function in module.functions.values_mut() {
        let Some(arguments) = function.arguments else { continue };
        if function.strict || !function.has_simple_parameters() {
            continue;
        }
        let parameters = function.parameters.iter().filter_map(|parameter| match parameter.target {
            Pattern::Init(binding) => Some(binding),
            _ => None,
        });
        function.maps_arguments =
            parameters.clone().any(|it| module.bindings[it].assigned || first_escape[arguments] < last_use[it]);
        for parameter in parameters.filter(|_| function.maps_arguments) {
            let parameter = &mut module.bindings[parameter];
            (parameter.used, parameter.captured, parameter.assigned) = (true, true, true);
        }
    }
}

fn assign_storage(module: &mut Module) {
    for id in module.functions.keys() {
        let function = &module.functions[id];
        // A function that can name itself can call itself again.
        let unnameable = function.callee.is_none() && function.arguments.is_none();
        if function.immediate && unnameable && function.parent.is_some_and(|it| module.functions[it].runs_once) {
            module.functions[id].runs_once = true;
        }
    }
    for (id, binding) in module.bindings.iter_mut() {
        let scope = &mut module.scopes[binding.scope];
        let function = &module.functions[scope.function];
        let is_top = scope.parent.is_none();
        // A module's functions can be made before its body runs, so they must not need an environment.
        let needs_slot = (scope.seen_by_eval && !(is_top && module.kind == SourceKind::Module))
            || (function.maps_arguments && binding.kind == BindingKind::Parameter);
        binding.storage = match binding.kind {
            _ if binding.storage == Storage::Property || module.caller == Some(scope.function) => continue,
            BindingKind::Import(_) | BindingKind::Member(_) => Storage::Alias,
            BindingKind::Private(PrivateKind::Method { .. } | PrivateKind::Accessor { .. }) => Storage::Alias,

            _ if !binding.captured && !binding.exported => Storage::Local,
            _ if function.runs_once && !scope.in_loop && !needs_slot => {
                module.variables.push(id);
                Storage::Module(module.variables.len() as u32 - 1)
            }
            _ => {
                scope.slots += 1;
                Storage::Slot(scope.slots - 1)
            }
        };
    }
}
