//! Finding the callee of a call, and calling it as directly as possible.

use super::elements::PLAIN_ARRAY;
use super::{Entry, Outcomes, Specializer, direct_signature, has_direct_entry};
use crate::cells;
use crate::plan::provisional_unit;
use crate::predict::{Guess, Object, builtin_at, kind};
use perry_abi::{Builtin, Fuse, LibraryFunction, RuntimeCall as Call};
use perry_mir::{Body, Comparison, Constant, FunctionId, Op, StringId, Test, Type, Value};

/// A call with more likely callees than this goes through the closure's record.
pub const MAX_CALLEES: usize = 3;

/// So many arguments always fit on a stack that is not nearly full.
const MAX_PUSHED: i64 = 1 << 16;

/// Methods that cost far less inline than called, and whose names programs seldom give to their own.
const OFTEN_CALLED: [Builtin; 5] = [
    Builtin::ArrayPush,
    Builtin::ArrayPop,
    Builtin::StringCharCodeAt,
    Builtin::FunctionCall,
    Builtin::ObjectHasOwnProperty,
];

/// A method that a switch on its receiver's shape has found.
#[derive(Clone)]
pub struct Dispatch {
    /// An index into `targets`, or -1 if it came from an inline cache.
    pub arm: Value,
    /// Each function, and the receivers that have it.
    pub targets: Vec<(FunctionId, Guess)>,
    pub is_complete: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Callee {
    Function(FunctionId),
    Builtin(Builtin),
}

impl Specializer<'_> {
    pub(super) fn known_closure(&self, value: Value) -> Option<FunctionId> {
        let origin = self.body.origin_of(value);
        let noted = self.closures.get(&value).or(self.closures.get(&origin)).copied();
        noted.or_else(|| cells::allocated_function(&self.body, origin))
    }

    fn library_function(&self, builtin: Builtin) -> Option<FunctionId> {
        LibraryFunction::ALL
            .iter()
            .position(|function| function.builtin() == builtin)
            .map(|index| self.world.program.library[index])
    }

    /// Asks for a good entry to each function that the instruction at hand may call.
    pub(super) fn request_callees(&mut self) {
        let (frame, predictions) = (self.frame(), &self.world.predictions);
        let callees = frame.inst().map_or_else(Vec::new, |inst| predictions.callees(&frame.contexts, inst));
        if !frame.facts.cold[frame.point.block] {
            self.requests
                .extend(callees.into_iter().map(|context| (predictions.contexts[context].function, Entry::Generic)));
        }
    }

    pub(super) fn call_generically(&mut self, operands: &[Value], text: Option<StringId>) -> Outcomes {
        self.explain(None, operands);
        self.request_callees();
        let result = self.emit(Op::Call { text }, operands);
        self.guesses[result] = self.generic_result();
        self.only(result)
    }

    /// `operands` are the callee, `this`, `new.target` and the arguments.
    pub(super) fn call(&mut self, operands: &[Value], text: Option<StringId>) -> Outcomes {
        if self.frame().facts.cold[self.frame().point.block] {
            return self.call_generically(operands, text);
        }
        if let Some(Constant::Builtin(builtin)) = self.body.as_constant(operands[0]) {
            return self.call_builtin(builtin, operands, text);
        }
        if let Some(function) = self.known_closure(operands[0]) {
            return self.call_function(function, operands);
        }
        if let Some([target, this, bound @ ..]) =
            self.bindings.get(&self.body.origin_of(operands[0])).map(Vec::as_slice)
            && self.ty(operands[2]).is(Type::UNDEFINED)
        {
            return self
                .call(&[&[*target, *this, operands[2]], bound, &operands[Body::HIDDEN_PARAMETERS..]].concat(), text);
        }
        if let Some(outcomes) = self.advance_generator(operands) {
            return outcomes;
        }
        if let Some(dispatch) = self.dispatches.get(&operands[0]).cloned() {
            return self.call_dispatched(dispatch, operands, text);
        }
        let (callees, is_complete) = self.likely_callees(operands[0]);
        let mut outcomes = Outcomes::new();
        let mut operands = operands.to_vec();
        let (closure, this) = (operands[0], operands[1]);
        for (index, &callee) in callees.iter().enumerate() {
            let is_last = is_complete && index + 1 == callees.len();
            let test = match callee {
                Callee::Function(function) => Test::Closure(function),
                Callee::Builtin(builtin) => Test::Builtin(builtin),
            };
            let receiver_test = self.doubt_about(callee, this);
            let (known, otherwise) = self.arm(closure, test, is_last && receiver_test.is_none());
            let (receiver, unusual) = receiver_test.map_or((this, None), |test| self.arm(this, test, false));
            (operands[0], operands[1]) = (known, receiver);
            outcomes.extend(match callee {
                Callee::Function(function) => self.call_function(function, &operands),
                Callee::Builtin(builtin) => self.call_builtin(builtin, &operands, text),
            });
            let others: Outcomes = otherwise.into_iter().chain(unusual).map(|path| (path, closure)).collect();
            if others.is_empty() {
                return outcomes;
            }
            self.merge(others);
        }
        operands[1] = this;
        operands[0] = closure;
        outcomes.extend(self.call_generically(&operands, text));
        outcomes
    }

    /// The test that a method's receiver must pass for the call to be inlined, unless it is predicted to.
    fn doubt_about(&self, callee: Callee, receiver: Value) -> Option<Test> {
        match callee {
            Callee::Builtin(Builtin::ArrayPush | Builtin::ArrayPop) if !self.is_plain_array(receiver) => {
                Some(PLAIN_ARRAY)
            }
            _ => None,
        }
    }

    /// What a method of a receiver that the analysis has lost is likely to be, going by its name.
    fn namesake_of_callee(&self, closure: Value) -> Option<Builtin> {
        let (frame, strings) = (self.frame(), &self.world.program.strings);
        // The callee that `call` or `apply` is given has some other name.
        let generic = *frame.generic.nodes[frame.inst()?].operands.first()?;
        let callee = &frame.generic.nodes[frame.values[generic].filter(|&own| own == closure).and(Some(generic))?];
        let key = callee.operands.get(1).filter(|_| callee.op == Op::Runtime(Call::GetNamed))?;
        let Constant::String(name) = frame.generic.as_constant(*key)? else { return None };
        let name = strings.text(name);
        OFTEN_CALLED.iter().copied().find(|builtin| builtin.place().is_some_and(|(_, key)| key == name))
    }

    /// The callees that are worth a test, and whether any other would be a surprise.
    fn likely_callees(&self, closure: Value) -> (Vec<Callee>, bool) {
        let guess = self.guess(closure);
        let (mut callees, mut is_complete) = (Vec::new(), !guess.has(kind::UNKNOWN));
        for &id in &guess.objects {
            let callee = match self.object(id) {
                Object::Closure(function, _) => Some(Callee::Function(*function)),
                Object::Builtin(path) => builtin_at(path).map(Callee::Builtin),
                _ => None,
            };
            // Outside loops, only the library's own loops are worth specialising.
            let is_worthwhile = |callee: &Callee| match *callee {
                Callee::Builtin(builtin) => {
                    self.library_function(builtin).is_some() || self.is_speculating() && Self::is_intrinsic(builtin)
                }
                Callee::Function(_) => self.is_speculating(),
            };
            match callee.filter(is_worthwhile) {
                Some(callee) if !callees.contains(&callee) => callees.push(callee),
                Some(_) => {}
                None => is_complete = false,
            }
        }
        let namesake = self.namesake_of_callee(closure).filter(|_| guess.is_weak() && self.is_speculating());
        if let Some(namesake) = namesake.map(Callee::Builtin) {
            callees.retain(|&callee| callee != namesake);
            callees.truncate(MAX_CALLEES - 1);
            callees.insert(0, namesake);
        }
        if callees.len() > MAX_CALLEES { (Vec::new(), false) } else { (callees, is_complete) }
    }

    fn call_dispatched(&mut self, dispatch: Dispatch, operands: &[Value], text: Option<StringId>) -> Outcomes {
        let mut outcomes = Outcomes::new();
        for (number, (function, receivers)) in dispatch.targets.iter().enumerate() {
            let otherwise = (!dispatch.is_complete || number + 1 < dispatch.targets.len()).then(|| {
                let number = self.int(number as i64);
                let is_taken = self.compare(Comparison::Equal, dispatch.arm, number);
                self.fork(is_taken)
            });
            let mut operands = operands.to_vec();
            operands[0] = self.refine(operands[0], Test::Closure(*function));
            // The method may have been called on something other than what it was read from.
            if receivers.objects.iter().all(|receiver| self.guess(operands[1]).objects.contains(receiver)) {
                operands[1] = self.refine(operands[1], Test::Type(Type::UNKNOWN));
                self.guesses[operands[1]] = receivers.clone();
            }
            outcomes.extend(self.call_function(*function, &operands));
            match otherwise {
                Some(path) => self.path = path,
                None => return outcomes,
            }
        }
        outcomes.extend(self.call_generically(operands, text));
        outcomes
    }

    fn call_builtin(&mut self, builtin: Builtin, operands: &[Value], text: Option<StringId>) -> Outcomes {
        let (this, arguments) = (operands[1], &operands[Body::HIDDEN_PARAMETERS..]);
        let undefined = self.undefined();
        let specialized = match builtin {
            Builtin::Array if [undefined, operands[0]].contains(&operands[2]) && self.is_speculating() => {
                match *arguments {
                    [] => Some(self.new_array(&[])),
                    [length] if self.guess(length).is_only(kind::NUMBER) => Some(self.new_array_of_length(length)),
                    _ => None,
                }
                .map(|array| self.only(array))
            }
            Builtin::Map | Builtin::Set if operands[2] == operands[0] && arguments.is_empty() => {
                let is_map = self.int((builtin == Builtin::Map).into());
                let collection = self.emit_typed(Op::Runtime(Call::NewCollection), &[is_map], Type::PLAIN_OBJECT);
                Some(self.only(collection))
            }
            _ if operands[2] != undefined => None,
            Builtin::FunctionCall => {
                let callee = self.guard_type(this, Type::CALLABLE);
                let receiver = arguments.first().copied().unwrap_or(undefined);
                Some(self.call(&[&[callee, receiver, undefined], arguments.get(1..).unwrap_or(&[])].concat(), text))
            }
            // A bound function never changes, so what it calls is known wherever it is.
            Builtin::FunctionBind if !arguments.is_empty() && self.known_closure(this).is_some() => {
                let outcomes = self.call_generically(operands, text);
                self.bindings.insert(outcomes[0].1, [&[this], arguments].concat());
                Some(outcomes)
            }
            Builtin::FunctionApply
                if self.is_speculating() && matches!(arguments, &[_, list] if self.is_plain_array(list)) =>
            {
                let (callee, list) = (self.guard_type(this, Type::CALLABLE), self.guard(arguments[1], PLAIN_ARRAY));
                self.guard_fuse(Fuse::NoInheritedElements);
                let known = self.call_with_known([callee, arguments[0], undefined], list, text);
                let known = known.or_else(|| self.push_all(callee, arguments[0], list));
                known.or_else(|| Some(self.leave_generic(Call::ApplyArray, &[callee, arguments[0], list])))
            }
            _ => match self.library_function(builtin) {
                Some(function) => self.try_inline(function, operands),
                None => self.intrinsic(builtin, this, arguments),
            },
        };
        specialized.unwrap_or_else(|| self.call_generically(operands, text))
    }

    /// The callee is known to be a closure of `function`.
    pub(super) fn call_function(&mut self, function: FunctionId, operands: &[Value]) -> Outcomes {
        if let Some(outcomes) = self.try_inline(function, operands) {
            return outcomes;
        }
        let fits = |this: &Self, (argument, ty): (Value, Option<Type>)| match ty.filter(|ty| !ty.may_be(Type::OBJECT)) {
            Some(ty) => this.guess(argument).unboxed_type().is_some_and(|guessed| guessed.is(ty)),
            None => true,
        };
        let parameters =
            self.formal_arguments(function, operands).into_iter().zip(direct_signature(self.world, function));
        let is_direct = has_direct_entry(self.world, function) && self.is_speculating();
        let result = if is_direct && parameters.into_iter().all(|parameter| fits(self, parameter)) {
            let arguments = self.bind_arguments(function, operands);
            self.call_direct(function, &arguments)
        } else {
            self.requests.push((function, Entry::Generic));
            self.emit(Op::CallDirect(provisional_unit(function, Entry::Generic)), operands)
        };
        self.guesses[result] = self.predicted_result();
        self.only(result)
    }

    fn formal_arguments(&mut self, function: FunctionId, operands: &[Value]) -> Vec<Value> {
        let mut arguments = operands.to_vec();
        let count = Body::HIDDEN_PARAMETERS + self.world.program.functions[function].info.parameters.len();
        arguments.resize(count, self.undefined());
        arguments
    }

    /// A value for each parameter of the function's generic body.
    pub(super) fn bind_arguments(&mut self, function: FunctionId, operands: &[Value]) -> Vec<Value> {
        let mut arguments = self.formal_arguments(function, operands);
        if let Some(first) = self.world.program.functions[function].info.collects_from {
            arguments.push(self.new_array(operands.get(Body::HIDDEN_PARAMETERS + first as usize..).unwrap_or(&[])));
        }
        arguments
    }

    pub(super) fn call_direct(&mut self, function: FunctionId, arguments: &[Value]) -> Value {
        let needed =
            arguments.iter().zip(direct_signature(self.world, function)).filter_map(|(&value, ty)| Some((value, ty?)));
        let needed: Vec<_> = needed
            .map(|(value, ty)| if ty.may_be(Type::OBJECT) { value } else { self.guard_type(value, ty) })
            .collect();
        self.requests.push((function, Entry::Direct));
        self.emit(Op::CallDirect(provisional_unit(function, Entry::Direct)), &needed)
    }

    /// `apply` and `slice` do with the array of arguments what they would with the object made from it.
    pub(super) fn forward_arguments(&mut self, array: Value) -> Option<Outcomes> {
        let (generic, facts, point) = (self.frame().generic, self.frame().facts, self.frame().point);
        let (object, call) = (self.frame().inst()?, *generic.blocks[point.block].insts.get(point.index as usize + 1)?);
        let (Op::Call { .. }, &[callee, this, _, first, ref others @ ..]) =
            (&generic.nodes[call].op, &generic.nodes[call].operands[..])
        else {
            return None;
        };
        if facts.users[object][..] != [call] || [callee, this].contains(&object) {
            return None;
        }
        let [callee, this] = [callee, this].map(|operand| self.translate(operand));
        let expected = match [callee, this].map(|value| self.predicted_builtin(&self.guess(value))) {
            [Some(Builtin::FunctionApply), _] if others == [object] => &[Builtin::FunctionApply][..],
            [Some(Builtin::FunctionCall), Some(Builtin::ArraySlice)] if first == object => {
                &[Builtin::FunctionCall, Builtin::ArraySlice]
            }
            _ => return None,
        };
        [callee, this]
            .into_iter()
            .zip(expected)
            .for_each(|(value, &builtin)| _ = self.guard(value, Test::Builtin(builtin)));
        self.guard_fuse(Fuse::ArraySpecies);
        Some(self.only(array))
    }

    /// `f(...list)` needs no copy of a plain array: the call reads it before anything else can.
    pub(super) fn spread_in_place(&mut self, operands: &[Value]) -> Option<Outcomes> {
        let (generic, facts, point) = (self.frame().generic, self.frame().facts, self.frame().point);
        let (spread, call) = (self.frame().inst()?, *generic.blocks[point.block].insts.get(point.index as usize + 1)?);
        let list = generic.nodes[spread].operands[0];
        let is_whole_list = generic.nodes[call].op == Op::Runtime(Call::CallWithArray)
            && generic.nodes[list].op == Op::Runtime(Call::NewArray)
            && generic.nodes[list].operands.is_empty()
            && facts.users[list][..] == [spread, call];
        (is_whole_list && self.is_plain_array(operands[1])).then(|| {
            self.guard_fuse(Fuse::ArrayIteration);
            self.guard_fuse(Fuse::NoInheritedElements);
            self.frame_mut().values[list] = Some(self.guard(operands[1], PLAIN_ARRAY));
            let undefined = self.undefined();
            self.only(undefined)
        })
    }

    /// Where an inlined function passes its own arguments on, the call is an ordinary one.
    fn call_with_known(&mut self, operands: [Value; 3], list: Value, text: Option<StringId>) -> Option<Outcomes> {
        let (frame, list) = (self.frame(), self.body.origin_of(list));
        let collected = frame.generic.blocks[Body::ENTRY]
            .parameters
            .last()
            .filter(|&&last| frame.values[last].map(|v| self.body.origin_of(v)) == Some(list))?;
        let is_untouched = |&user: &Value| match frame.generic.nodes[user].op {
            Op::Runtime(Call::CallWithArray | Call::GetArgument) => true,
            Op::Runtime(Call::AppendSpread) => frame.generic.nodes[user].operands[0] != *collected,
            // It stands for the array only where it is passed on at once.
            Op::Runtime(Call::NewArguments) => frame.facts.users[*collected].len() == 1,
            _ => false,
        };
        let is_rest = self.world.program.functions[frame.function].info.collects_from.is_some();
        let is_private = is_rest
            && !frame.facts.usage[*collected].returned
            && frame.facts.users[*collected].iter().all(is_untouched);
        let arguments = self.literal_elements(list).filter(|_| is_private)?;
        Some(self.call(&[&operands[..], &arguments].concat(), text))
    }

    pub(super) fn call_with_array(&mut self, operands: &[Value]) -> Option<Outcomes> {
        let text = match self.body.as_constant(operands[4]) {
            Some(Constant::String(text)) => Some(text),
            _ => None,
        };
        let known = self.call_with_known([operands[0], operands[1], operands[2]], operands[3], text);
        known.or_else(|| {
            self.ty(operands[2]).is(Type::UNDEFINED).then(|| self.push_all(operands[0], operands[1], operands[3]))?
        })
    }

    /// `array.push(...list)`, where the list is dense. One that is too long to be arguments is left to throw.
    fn push_all(&mut self, callee: Value, array: Value, list: Value) -> Option<Outcomes> {
        if self.predicted_builtin(&self.guess(callee)) != Some(Builtin::ArrayPush) || !self.is_plain_array(array) {
            return None;
        }
        self.guard(callee, Test::Builtin(Builtin::ArrayPush));
        self.guard_fuse(Fuse::NoInheritedElements);
        let (array, list) = (self.guard(array, PLAIN_ARRAY), self.guard(list, PLAIN_ARRAY));
        let (count, limit) = (self.load(list, cells::ARRAY_LENGTH), self.int(MAX_PUSHED));
        self.emit_exiting(Op::GuardBounds, &[count, limit], Type::INT);
        self.runtime(Call::AppendArray, &[array, list]);
        let length = self.load(array, cells::ARRAY_LENGTH);
        Some(self.only(length))
    }

    /// What an array was born with, if this body allocated it.
    fn literal_elements(&self, array: Value) -> Option<Vec<Value>> {
        let array = &self.body.nodes[array];
        let (Op::Allocate(_), &[_, elements, length]) = (&array.op, &array.operands[..]) else { return None };
        let Constant::Int(length) = self.body.as_constant(length)? else { return None };
        Some(self.body.nodes[elements].operands.get(..length as usize)?.to_vec())
    }
}
