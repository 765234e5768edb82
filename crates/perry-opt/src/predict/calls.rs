//! Calls: choosing a context for the callee, and passing arguments to it.

use super::solver::Solver;
use super::{ContextId, Guess, Object, ObjectId, Slot, kind};
use perry_abi::RuntimeCall as Call;
use perry_mir::{Body, FunctionId, FunctionKind, Node, Op};

/// A function of at most this size is analysed for each of its call sites.
const SMALL_FUNCTION: u32 = 30;
const MAX_PRIVATE_DEPTH: u8 = 3;
const MAX_CONTEXTS_PER_FUNCTION: usize = 24;

#[derive(Clone, Default)]
pub struct Arguments {
    pub listed: Vec<Guess>,
    /// What any further ones are.
    pub more: Option<Guess>,
}

impl Arguments {
    pub fn exactly(listed: &[Guess]) -> Self {
        Self { listed: listed.to_vec(), more: None }
    }

    pub fn get(&self, index: usize) -> Guess {
        self.listed.get(index).or(self.more.as_ref()).cloned().unwrap_or_else(|| Guess::of(kind::UNDEFINED))
    }

    pub fn skip(&self, count: usize) -> Self {
        Self { listed: self.listed.iter().skip(count).cloned().collect(), more: self.more.clone() }
    }

    pub fn all(&self) -> Guess {
        self.listed.iter().chain(&self.more).fold(Guess::default(), Guess::or)
    }
}

#[derive(Clone)]
pub struct Invocation {
    pub this: Guess,
    pub new_target: Guess,
    pub arguments: Arguments,
    /// It is made by a built-in, or by code that the analysis does not follow.
    pub indirect: bool,
}

impl Invocation {
    pub fn plain(this: Guess, arguments: Arguments) -> Self {
        Self { this, new_target: Guess::of(kind::UNDEFINED), arguments, indirect: false }
    }
}

impl Solver<'_> {
    pub fn transfer_call(&mut self, node: &Node, arguments: Arguments) -> Guess {
        let [callee, this, new_target] = [0, 1, 2].map(|index| self.value(node.operands[index]));
        if let Some(exports) = self.call_require(node, &callee) {
            return exports;
        }
        let mut invocation = Invocation { this: this.clone(), new_target, arguments, indirect: false };
        let source = &self.body().nodes[node.operands[0]];
        let method = match source.op {
            Op::Runtime(Call::GetNamed) if source.operands[0] == node.operands[1] => {
                self.constant_name(source.operands[1])
            }
            _ => None,
        };
        let Some(name) = method.filter(|_| this.objects.len() + usize::from(this.kinds != 0) > 1) else {
            return self.call(&callee, &invocation);
        };
        // Each receiver goes only to the method that it has.
        let mut result = Guess::default();
        let primitives = Guess::of(this.kinds & !kind::NULLISH);
        for receiver in this.objects.iter().map(|&object| Guess::object(object)).chain([primitives]) {
            let method = self.get(&receiver, name);
            invocation.this = receiver;
            result.join(&self.call(&method, &invocation));
        }
        result
    }

    pub fn call(&mut self, callee: &Guess, invocation: &Invocation) -> Guess {
        let (mut result, callee) = (Guess::default(), self.affordable(callee.clone()));
        for &object in &callee.objects {
            result.join(&match self.object(object) {
                Object::Closure(function, _) => self.enter(function, object, invocation),
                Object::Builtin(path) => self.call_builtin(&path, invocation),
                Object::Bound(_) => self.call_bound(object, invocation),
                Object::Require(referrer) => self.lose_require(referrer),
                Object::Resolver(promise) => {
                    let resolved = self.resolution(&invocation.arguments.get(0));
                    self.write(promise, Slot::Element, &resolved);
                    Guess::of(kind::UNDEFINED)
                }
                _ => Guess::default(),
            });
        }
        if callee.is_weak() {
            result.join(&self.call_lost(invocation));
        }
        result
    }

    pub fn call_lost(&mut self, invocation: &Invocation) -> Guess {
        invocation.arguments.listed.iter().chain(&invocation.arguments.more).for_each(|argument| self.escape(argument));
        Guess::unknown()
    }

    /// A call that a built-in makes.
    pub fn call_back(&mut self, callee: &Guess, arguments: &[Guess]) -> Guess {
        let invocation = Invocation::plain(Guess::of(kind::UNDEFINED), Arguments::exactly(arguments));
        self.call(callee, &Invocation { indirect: true, ..invocation })
    }

    pub fn call_from_outside(&mut self, callee: ObjectId) {
        let arguments = Arguments { listed: Vec::new(), more: Some(Guess::unknown()) };
        let mut invocation = Invocation { indirect: true, ..Invocation::plain(Guess::unknown(), arguments) };
        let Object::Closure(function, _) = self.object(callee) else {
            self.call(&Guess::object(callee), &invocation);
            return;
        };
        if let FunctionKind::BaseClass | FunctionKind::DerivedClass = self.program.functions[function].info.kind {
            invocation.new_target = Guess::object(callee);
            invocation.this = self.create_this(&invocation.new_target, &invocation.new_target);
        }
        if let Some(arguments) = self.wrapper_arguments(function) {
            (invocation.this, invocation.arguments) = (arguments.get(0), arguments);
        }
        let context = self.context_for(function, callee, None);
        self.pass(context, callee, &invocation);
        let result = self.found.contexts[context].result;
        if self.lost_results.insert(result) {
            self.escape_quietly(&self.found.heap.cells[result].guess.clone());
        }
    }

    fn call_bound(&mut self, bound: ObjectId, invocation: &Invocation) -> Guess {
        let count = self.outline(bound).iter().filter(|slot| matches!(slot, Slot::Captured(_))).count() as u32;
        let mut kept = (0..count).map(|slot| self.read(bound, Slot::Captured(slot))).collect::<Vec<_>>().into_iter();
        let (mut target, this) = (kept.next().unwrap_or_default(), kept.next().unwrap_or_default());
        // A site that binds its own results would never finish.
        target
            .objects
            .retain(|object| !matches!(self.found.heap.object(*object), Object::Bound(_) | Object::Builtin(_)));
        let listed = kept.chain(invocation.arguments.listed.iter().cloned()).collect();
        let arguments = Arguments { listed, more: invocation.arguments.more.clone() };
        let weak = super::transfer::unknown_if(target.is_empty());
        self.call(&target, &Invocation { indirect: true, ..Invocation::plain(this, arguments) }).with(weak)
    }

    pub fn enter(&mut self, function: FunctionId, closure: ObjectId, invocation: &Invocation) -> Guess {
        let private = self.context_ids.contains_key(&(closure, Some(self.site))) || self.deserves_own_context(function);
        let context = self.context_for(function, closure, private.then_some(self.site));
        let callees = self.found.callees.entry(self.site).or_default();
        if !callees.contains(&context) {
            callees.push(context);
        }
        self.pass(context, closure, invocation);
        self.read_cell(self.found.contexts[context].result).unwrap_or_default()
    }

    fn deserves_own_context(&self, function: FunctionId) -> bool {
        let (contexts, program) = (&self.found.contexts, self.program);
        let chain = std::iter::successors(Some(self.site.0), |&context| contexts[context].caller.map(|site| site.0));
        let is_library = program.is_library(function);
        let is_small = self.facts.functions[function].size <= SMALL_FUNCTION
            && program.functions[function].info.kind != FunctionKind::CoroutineBody
            && contexts[self.site.0].depth < MAX_PRIVATE_DEPTH
            && self.found.contexts_of[function].len() < MAX_CONTEXTS_PER_FUNCTION;
        // The library may be met again inside its own callback, but nothing else repeats.
        let repeats = chain.filter(|&context| contexts[context].function == function).count();
        (if is_library { repeats < 3 || program.helpers.contains(&function) } else { is_small && repeats == 0 })
            && self.private_budget >= program.functions[function].body.nodes.len()
    }

    fn context_for(&mut self, function: FunctionId, closure: ObjectId, caller: Option<super::Site>) -> ContextId {
        if let Some(&context) = self.context_ids.get(&(closure, caller)) {
            return context;
        }
        if !self.found.contexts_of[function].is_empty() {
            self.private_budget = self.private_budget.saturating_sub(self.program.functions[function].body.nodes.len());
        }
        let context = self.add_context(function, closure, caller);
        self.context_ids.insert((closure, caller), context);
        self.called.insert(closure);
        context
    }

    fn pass(&mut self, context: ContextId, closure: ObjectId, invocation: &Invocation) {
        self.found.contexts[context].called_indirectly |= invocation.indirect;
        let function = &self.program.functions[self.found.contexts[context].function];
        let parameters = &function.body.blocks[Body::ENTRY].parameters;
        let hidden = [Guess::object(closure), invocation.this.clone(), invocation.new_target.clone()];
        let formal = function.info.parameters.iter().enumerate();
        let formal = formal.map(|(index, &claim)| invocation.arguments.get(index).hinted(claim));
        for (&parameter, guess) in parameters.iter().zip(hidden.into_iter().chain(formal)) {
            self.grow_value((context, parameter), &guess);
        }
        if let (Some(first), Some(&parameter)) = (function.info.collects_from, parameters.last()) {
            let array = self.intern(Object::Array((context, parameter), 0));
            self.fill_tuple(array, &invocation.arguments.skip(first as usize));
            self.grow_value((context, parameter), &Guess::object(array));
        }
    }

    pub fn create_this(&mut self, callee: &Guess, new_target: &Guess) -> Guess {
        let kinds: Vec<_> = callee.objects.iter().filter_map(|&object| self.found.heap.function_of(object)).collect();
        let is_base = |function: &FunctionId| self.program.functions[*function].info.kind != FunctionKind::DerivedClass;
        match kinds.iter().any(is_base) {
            true => self.instances_of(new_target),
            false => Guess::default(),
        }
    }

    pub fn instances_of(&mut self, new_target: &Guess) -> Guess {
        let mut instances = Guess::default();
        for &target in &new_target.objects {
            if let Some(function) = self.found.heap.function_of(target) {
                let instance = self.intern(Object::Instance(function));
                let prototype = self.prototype_property(target, function);
                self.set_prototype(instance, &prototype);
                instances.join(&Guess::object(instance));
            }
        }
        instances
    }

    pub fn construct_result(&mut self, node: &Node, result: &Guess, this: &Guess) -> Guess {
        let mut objects = Guess::of(result.kinds & kind::UNKNOWN).or(this);
        let call = &self.body().nodes[node.operands[0]];
        let targets = call.operands.get(2).map_or_else(Guess::unknown, |&target| self.value(target));
        // A parent class returns the instances of all its subclasses, but only these are being made here.
        for &object in &result.objects {
            let is_target =
                |function| targets.objects.iter().any(|&t| self.found.heap.function_of(t) == Some(function));
            if !matches!(*self.found.heap.object(object), Object::Instance(function) if !is_target(function)) {
                objects.join(&Guess::object(object));
            }
        }
        objects
    }
}
