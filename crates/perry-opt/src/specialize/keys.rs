//! Computed keys that are one of a few constant strings, or a symbol, and so can be treated as names.

use super::{Outcomes, Specializer};
use crate::predict::{Object, kind};
use perry_abi::RuntimeCall as Call;
use perry_mir::{Constant, Op, StringId, Value};

impl Specializer<'_> {
    /// `object[key]`, in any of its forms, as a switch on the key.
    pub(super) fn access_by_name(&mut self, call: Call, operands: &[Value]) -> Option<Outcomes> {
        let guess = self.guess(operands[1]);
        let names = match self.body.as_constant(operands[1]) {
            Some(Constant::String(name)) => [name].into_iter().collect(),
            _ => guess.texts().filter(|_| guess.is_mostly(kind::STRING))?,
        };
        let has_layouts = self.guess(operands[0]).objects.iter().any(|&id| self.plan_of(id).is_some());
        if !names.iter().all(|&name| self.world.program.is_name(name)) || names.len() > 1 && !has_layouts {
            return None;
        }
        let mut outcomes = Outcomes::new();
        for (index, &name) in names.iter().enumerate() {
            let expected = self.constant(Constant::String(name));
            let is_same = self.emit_folded(Op::Identical, &[operands[1], expected]);
            let otherwise = (index + 1 < names.len()).then(|| self.fork(is_same));
            if otherwise.is_none() {
                self.guard_that(is_same);
            }
            outcomes.extend(self.access_named(call, operands, name));
            self.path = otherwise.unwrap_or(self.path);
        }
        Some(outcomes)
    }

    /// Whether a key is predicted to be a symbol, and so is worth an inline cache.
    pub(super) fn is_symbol(&self, key: Value) -> bool {
        let guess = self.guess(key);
        let is_symbol = |&id| match self.object(id) {
            Object::Builtin(path) => path.starts_with("Symbol."),
            object => matches!(object, Object::Name(..)),
        };
        self.is_speculating() && guess.kinds == 0 && !guess.objects.is_empty() && guess.objects.iter().all(is_symbol)
    }

    fn access_named(&mut self, call: Call, operands: &[Value], name: StringId) -> Outcomes {
        let mut operands = operands.to_vec();
        operands[1] = self.constant(Constant::String(name));
        let call = match call {
            Call::GetKeyed => Call::GetNamed,
            Call::SetKeyed => Call::SetNamed,
            Call::SetKeyedSloppy => Call::SetNamedSloppy,
            Call::DefineKeyed => Call::DefineNamed,
            other => other,
        };
        let specialized = match call {
            Call::GetNamed => self.get_named(&operands),
            Call::HasKeyed => self.has_named(&operands),
            _ => self.set_named(call, &operands),
        };
        specialized.unwrap_or_else(|| self.leave_generic(call, &operands))
    }
}
