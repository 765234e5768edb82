//! Says why an operation in hot code stayed generic, in the user's terms.

use super::Specializer;
use crate::predict::{Guess, Object, kind};
use perry_abi::RuntimeCall as Call;
use perry_mir::{Remark, Value};

const MAX_LISTED: usize = 6;

impl Specializer<'_> {
    /// `call` is `None` for the call of a closure.
    pub(super) fn explain(&mut self, call: Option<Call>, operands: &[Value]) {
        if !self.world.options.explain || !self.is_speculating() {
            return;
        }
        let key = || {
            operands
                .get(1)
                .and_then(|&key| self.body.as_constant(key)?.as_key())
                .map(|key| self.world.program.key_text(key))
        };
        let (action, subjects) = match call {
            None if self.guess(operands[0]).objects.iter().all(|&id| !self.is_real_object(id))
                && !self.guess(operands[0]).is_weak() =>
            {
                return;
            }
            None => ("a call of".to_owned(), 1),
            Some(Call::GetNamed) if self.guess(operands[0]).is_only(kind::STRING | kind::NUMBER) => return,
            Some(Call::GetNamed) => (format!("reading `{}` from", key().unwrap_or_default()), 1),
            Some(Call::SetNamed | Call::SetNamedSloppy | Call::DefineNamed) => {
                (format!("writing `{}` to", key().unwrap_or_default()), 1)
            }
            Some(Call::GetKeyed | Call::SetKeyed | Call::SetKeyedSloppy | Call::DefineKeyed | Call::HasKeyed) => {
                ("indexing".to_owned(), 2)
            }
            Some(Call::IteratorOpen) => ("iterating over".to_owned(), 1),
            Some(Call::CreateThis) => ("`new` of".to_owned(), 1),
            Some(Call::CloneObject) => ("spreading".to_owned(), 1),
            Some(
                Call::Add
                | Call::Subtract
                | Call::Multiply
                | Call::Divide
                | Call::Remainder
                | Call::Increment
                | Call::Decrement,
            )
            | Some(
                Call::BitAnd
                | Call::BitOr
                | Call::BitXor
                | Call::ShiftLeft
                | Call::ShiftRight
                | Call::ShiftRightUnsigned,
            ) => ("arithmetic on".to_owned(), 2),
            Some(Call::Less | Call::LessOrEqual | Call::Greater | Call::GreaterOrEqual) => ("comparing".to_owned(), 2),
            Some(_) => return,
        };
        let subjects: Vec<_> =
            operands.iter().take(subjects).map(|&operand| self.describe(&self.guess(operand))).collect();
        // A place in the library is of no use to its caller.
        let frame = self.frames.iter().rev().find(|frame| !self.world.program.is_library(frame.function));
        if let Some((frame, inst)) = frame.and_then(|frame| Some((frame, frame.inst()?))) {
            let text = format!("{action} {}", subjects.join(", with "));
            self.remarks.push(Remark { function: frame.function, position: frame.generic.nodes[inst].position, text });
        }
    }

    fn describe(&self, guess: &Guess) -> String {
        const KINDS: [(u16, &str); 10] = [
            (kind::VAGUE, "a number of unknown origin"),
            (kind::UNKNOWN, "a value of unknown origin"),
            (kind::UNDEFINED, "undefined"),
            (kind::NULL, "null"),
            (kind::BOOLEAN, "a boolean"),
            (kind::INT, "an integer"),
            (kind::HUGE | kind::FRACTION, "a double"),
            (kind::STRING, "a string"),
            (kind::SYMBOL, "a symbol"),
            (kind::BIGINT, "a BigInt"),
        ];
        let mut parts: Vec<String> =
            KINDS.iter().filter(|(kinds, _)| guess.has(*kinds)).map(|(_, name)| (*name).to_owned()).collect();
        for &id in &guess.objects {
            let (program, object) = (self.world.program, self.object(id));
            let plan = self.world.layouts.of_object(program, object);
            let mut part = match object {
                Object::Literal(..) => {
                    let keys: Vec<_> =
                        plan.iter().flat_map(|plan| &plan.keys).map(|&key| program.key_text(key)).collect();
                    format!("{{{}}}", keys.join(", "))
                }
                Object::Instance(class) => format!("an instance of {}", program.name_of(*class)),
                Object::Closure(function, _) => format!("the function {:?}", program.name_of(*function)),
                Object::Array(..) => "an array".to_owned(),
                Object::Typed(element) => format!("a {element:?}Array"),
                Object::Map(_) => "a Map".to_owned(),
                Object::Set(_) => "a Set".to_owned(),
                Object::Generator(_) | Object::Iterator(..) => "an iterator".to_owned(),
                Object::Promise(_) | Object::Coroutine(_) => "a promise".to_owned(),
                Object::Builtin(path) => path.to_string(),
                Object::Foreign(class) => format!("an instance of {class}"),
                _ => "an object of no fixed shape".to_owned(),
            };
            if plan.is_some() && self.plan_of(id).is_none() {
                part += " that is frozen, reconfigured or used as a prototype";
            } else if plan.is_some_and(|plan| !self.keeps_shape(id, plan)) {
                part += " that gains properties";
            }
            if !parts.contains(&part) {
                parts.push(part);
            }
        }
        match parts.len() {
            0 => "a value that nothing was seen to supply".to_owned(),
            1..=MAX_LISTED => parts.join(" or "),
            count => format!("{} or {} other kinds", parts[..MAX_LISTED - 1].join(" or "), count + 1 - MAX_LISTED),
        }
    }
}
