//! Decides which references must check that their binding is initialised.
//!
//! Within a function, a reference that comes after the initialisation in the same scope is safe. From an inner
//! function, it is safe if that function cannot be *called* until then. A function that can only be got at through
//! one binding cannot be called before that binding is read, which clears the usual layout of a file: functions and
//! constants in any order, and the call that starts it all at the end.

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;

use crate::*;

pub fn place_checks(module: &mut Module, exports_are_early: bool) {
    let callable = earliest_calls(module, exports_are_early);
    for id in module.references.keys() {
        let reference = &module.references[id];
        let Target::Binding(binding) = reference.target else { continue };
        let (from, until) = module.bindings[binding].ready;
        if from == 0 || module.bindings[binding].first_store == Some(id) {
            continue;
        }
        let safe = match inner_function(module, reference, binding) {
            None => from < reference.time && reference.time < until,
            Some(inner) => from < callable[inner] && until == NEVER,
        };
        // Fields are defined straight after `super()` returns, wherever that call is.
        let in_fields = || {
            let mut scopes = module.ancestors(reference.scope).take_while(|&it| it != module.bindings[binding].scope);
            scopes.any(|it| module.scopes[it].kind == ScopeKind::Fields)
        };
        let checked = !(safe || module.bindings[binding].kind == BindingKind::This && in_fields());
        module.references[id].checked = checked && module.bindings[binding].kind != BindingKind::Var;
        module.bindings[binding].checked |= checked;
    }
}

/// The child of the binding's function that `reference` is inside, if any.
fn inner_function(module: &Module, reference: &Reference, binding: BindingId) -> Option<FunctionId> {
    let owner = module.owner(binding);
    let user = module.scopes[reference.scope].function;
    std::iter::successors(Some(user), |&it| module.functions[it].parent).take_while(|&it| it != owner).last()
}

/// For each function, a moment of its parent before which it cannot be called.
fn earliest_calls(module: &Module, exports_are_early: bool) -> SecondaryMap<FunctionId, Time> {
    let mut held = FxHashMap::<BindingId, Vec<FunctionId>>::default();
    let mut starts = Vec::new();
    for (id, function) in module.functions.iter() {
        let is_private = |&holder: &BindingId| {
            let holder = &module.bindings[holder];
            let visible = holder.storage == Storage::Property || (holder.exported && exports_are_early);
            !visible && !module.scopes[holder.scope].seen_by_eval
        };
        match function.holder.filter(is_private) {
            Some(holder) => held.entry(holder).or_default().push(id),
            None => starts.push((function.created, Reached::Function(id))),
        }
    }
    let mut reads = SecondaryMap::<FunctionId, Vec<BindingId>>::new();
    for reference in module.references.values() {
        if let Target::Binding(binding) = reference.target
            && held.contains_key(&binding)
        {
            match inner_function(module, reference, binding) {
                Some(inner) => reads[inner].push(binding),
                None => starts.push((reference.time, Reached::Holder(binding))),
            }
        }
    }
    // Later than any initialisation: such a function is called only by other modules, once this one has finished.
    let mut earliest = SecondaryMap::with_default(NEVER);
    starts.sort_by_key(|&(time, _)| time);
    for (time, start) in starts {
        let mut pending = vec![start];
        while let Some(reached) = pending.pop() {
            match reached {
                Reached::Holder(it) => pending.extend(held.remove(&it).into_iter().flatten().map(Reached::Function)),
                Reached::Function(it) => {
                    earliest[it] = time.max(module.functions[it].created);
                    pending.extend(reads[it].iter().copied().map(Reached::Holder));
                }
            }
        }
    }
    earliest
}

enum Reached {
    Holder(BindingId),
    Function(FunctionId),
}
