//! Corrects predictions by a profile. The analysis still tells callers apart, and says what objects contain.

use super::{Context, ContextId, Guess, Object, ObjectId, Predictions, kind, path_of};
use crate::profile::Observations;
use cranelift_entity::{EntityRef, SecondaryMap};
use perry_abi::cell::ElementType;
use perry_abi::profile::{Record, identity, seen};
use perry_abi::{Builtin, RuntimeCall as Call};
use perry_mir::{Body, Op, Program, Value};
use rustc_hash::FxHashMap;

const KINDS: [(u32, u16); 9] = [
    (seen::UNDEFINED, kind::UNDEFINED),
    (seen::NULL, kind::NULL),
    (seen::BOOLEAN, kind::BOOLEAN),
    (seen::INT32, kind::INT32),
    (seen::WIDE, kind::WIDE),
    (seen::FRACTION, kind::FRACTION),
    (seen::STRING, kind::STRING),
    (seen::SYMBOL, kind::SYMBOL),
    (seen::BIGINT, kind::BIGINT),
];

/// How the profile's identities and the analysis's objects stand for each other.
#[derive(Default)]
struct Identities {
    of_object: SecondaryMap<ObjectId, u32>,
    examples: FxHashMap<u32, ObjectId>,
}

impl Predictions {
    pub fn correct(&mut self, program: &Program, observations: &Observations) {
        self.analyse_whatever_ran(program, observations);
        let identities = self.identify(program, observations);
        for context in self.contexts.values_mut().filter(|context| !program.is_library(context.function)) {
            context.called_indirectly = true;
            for (value, node) in &program.functions[context.function].body.nodes {
                let Some(record) = observations.value(context.function, value) else { continue };
                context.values[value] = corrected(&context.values[value], record, &identities);
                // Objects that have lost their layouts have no identity, so a place that meets them expects anything.
                if !matches!(node.op, Op::NewObject(_) | Op::Runtime(Call::CreateThis)) {
                    let objects = context.values[value].objects.iter();
                    let planned = objects.filter(|&&id| identities.of_object[id] % 4 == identity::SHAPE);
                    planned.for_each(|&id| self.heap.traits[id].irregular = false);
                }
            }
        }
    }

    /// Gives a context to each function that the analysis did not reach, and writes down what it left unfinished.
    fn analyse_whatever_ran(&mut self, program: &Program, observations: &Observations) {
        let first_new = self.contexts.next_key();
        for function in program.functions.keys() {
            if self.contexts_of[function].is_empty() && observations.count(function, Body::ENTRY) > Some(0) {
                let (closure, result) =
                    (self.heap.intern(Object::Closure(function, None)), self.heap.cells.push(Default::default()));
                let (values, open_edges) = (SecondaryMap::new(), None);
                let context = Context {
                    function,
                    closure,
                    caller: None,
                    depth: 0,
                    called_indirectly: true,
                    values,
                    result,
                    open_edges,
                };
                self.contexts_of[function].push(self.contexts.push(context));
            }
        }
        let unfinished = std::mem::take(&mut self.unfinished);
        for (_, context) in self.contexts.iter_mut().filter(|(id, _)| unfinished || *id >= first_new) {
            program.functions[context.function]
                .body
                .nodes
                .keys()
                .for_each(|value| context.values[value].kinds |= kind::UNKNOWN);
        }
        self.heap.cells.values_mut().filter(|_| unfinished).for_each(|cell| cell.guess.kinds |= kind::UNKNOWN);
    }

    fn identify(&mut self, program: &Program, observations: &Observations) -> Identities {
        let anywhere = (ContextId::new(0), Value::new(0));
        let builtins = Builtin::ALL.iter().map(|&builtin| Object::Builtin(path_of(builtin).into()));
        let classes = [Object::Array(anywhere, u8::MAX), Object::Map(anywhere), Object::Set(anywhere)];
        let made = program.functions.keys().filter(|&function| observations.births(function).is_some());
        let standing_in = builtins.chain(classes).chain(ElementType::ALL.map(Object::Typed));
        let standing_in = standing_in.chain(made.map(|function| Object::Closure(function, None)));
        let fresh: Vec<_> = standing_in.map(|object| self.heap.intern(object)).collect();

        let sole = |record: &Record| Some(record.identities[0]).filter(|_| record.identities[1] == 0);
        let mut instances = FxHashMap::default();
        for (id, function) in &program.functions {
            for (value, node) in function
                .body
                .nodes
                .iter()
                .filter(|(_, node)| node.op == Op::Runtime(Call::CreateThis) || node.op == Op::ConstructResult)
            {
                let call = if node.op == Op::ConstructResult { &function.body.nodes[node.operands[0]] } else { node };
                let target = call.operands.get(if node.op == Op::ConstructResult { 2 } else { 1 });
                let class = target.and_then(|&target| match function.body.nodes[target].op {
                    Op::NewClosure(made) => observations.births(made),
                    _ => observations.value(id, target),
                });
                let class = class.and_then(sole);
                instances.extend(class.zip(observations.value(id, value).and_then(sole)));
            }
        }

        let mut identities = Identities::default();
        for (id, object) in self.heap.objects() {
            let closure = |function| observations.births(function).and_then(sole);
            let found = match *object {
                Object::Closure(function, _) => closure(function),
                Object::Instance(function) => closure(function).and_then(|class| instances.get(&class).copied()),
                Object::Literal(function, site) => observations.value(function, site).and_then(sole),
                Object::Builtin(ref path) => super::builtin_at(path).map(identity::of_path),
                Object::Array(..) if !self.heap.traits[id].is_match => Some(identity::ARRAY),
                Object::Map(_) => Some(identity::MAP),
                Object::Set(_) => Some(identity::SET),
                Object::Typed(element) => Some(identity::typed_array(element)),
                _ => None,
            };
            if let Some(found) = found.filter(|&found| found != 0) {
                identities.of_object[id] = found;
                identities.examples.entry(found).or_insert(id);
            }
        }
        // An array that the analysis knows has traits that another need not share.
        let classes = fresh.into_iter().filter(|&id| identities.of_object[id] % 4 == identity::CLASS);
        identities.examples.extend(classes.map(|id| (identities.of_object[id], id)).collect::<Vec<_>>());
        identities
    }
}

fn corrected(predicted: &Guess, record: &Record, identities: &Identities) -> Guess {
    let kinds = KINDS.iter().filter(|(seen, _)| record.kinds & seen != 0).fold(0, |all, (_, kind)| all | kind);
    let is_vague = predicted.has(kind::UNKNOWN | kind::VAGUE) || !predicted.has(kind::NUMBER);
    // The analysis knows better than one run whether a number may grow.
    let mut guess = match kinds & kind::NUMBER {
        0 => Guess::default(),
        kind::INT32 if is_vague => Guess::count(),
        numbers if is_vague => Guess::of(numbers),
        numbers => predicted.converted().without(!kind::NUMBER).with(numbers & !kind::INT32),
    };
    guess.kinds |= kinds & !kind::NUMBER;

    let mut meets_others = record.kinds & seen::OTHER != 0;
    for &seen in record.identities.iter().filter(|&&seen| seen != 0) {
        let mut known = predicted.objects.iter().filter(|&&id| identities.of_object[id] == seen).peekable();
        match (known.peek(), identities.examples.get(&seen)) {
            (Some(_), _) => known.for_each(|&id| _ = guess.join(&Guess::object(id))),
            (None, Some(&example)) => _ = guess.join(&Guess::object(example)),
            (None, None) => meets_others = true,
        }
    }
    if meets_others {
        let nameless: Vec<_> = predicted.objects.iter().filter(|&&id| identities.of_object[id] == 0).collect();
        let is_explained = !predicted.is_weak() && !nameless.is_empty() && nameless.len() == predicted.objects.len();
        nameless.into_iter().filter(|_| !predicted.is_weak()).for_each(|&id| _ = guess.join(&Guess::object(id)));
        guess.kinds |= super::transfer::unknown_if(!is_explained);
    }
    guess
}
