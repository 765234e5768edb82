//! Comparisons of strings that were just read as one character, done on their code units.

use super::{Outcomes, Specializer};
use perry_abi::RuntimeCall as Call;
use perry_mir::{Comparison, Constant, Op, Type, Value};

/// The unit of what a read outside a string gives: `undefined` for an index, and the empty string for `charAt`.
const UNDEFINED_UNIT: i64 = -1;
const EMPTY_UNIT: i64 = -2;

impl Specializer<'_> {
    fn unit_of(&mut self, value: Value) -> Option<Value> {
        let origin = self.body.origin_of(value);
        match self.body.nodes[origin].op {
            Op::Runtime(Call::StringFromCodeUnit) => Some(self.body.nodes[origin].operands[0]),
            Op::Constant(Constant::Undefined) => Some(self.int(UNDEFINED_UNIT)),
            Op::Constant(Constant::String(text)) => match *self.world.program.strings.units(text) {
                [] => Some(self.int(EMPTY_UNIT)),
                [unit] => Some(self.int(unit.into())),
                _ => None,
            },
            _ => self.units.get(&origin).copied(),
        }
    }

    /// Joins the ways in which a character was read, with its unit beside it, if it is going to be compared.
    pub(super) fn keep_unit(&mut self, outcomes: Outcomes) -> Outcomes {
        let frame = self.frame();
        let compares = |&user: &Value| {
            matches!(
                frame.generic.nodes[user].op,
                Op::Hint(_)
                    | Op::Runtime(
                        Call::StrictEqual | Call::Less | Call::LessOrEqual | Call::Greater | Call::GreaterOrEqual
                    )
            )
        };
        let is_compared = frame.inst().is_some_and(|inst| frame.facts.users[inst].iter().any(compares));
        let paths: Option<Vec<_>> =
            outcomes.iter().map(|&(path, value)| Some((path, vec![value, self.unit_of(value)?]))).collect();
        let Some(paths) = paths.filter(|paths| is_compared && paths.len() > 1) else { return outcomes };
        let merged = self.merge_lists(paths);
        self.units.insert(merged[0], merged[1]);
        self.guesses[merged[0]] = self.predicted_result();
        self.only(merged[0])
    }

    pub(super) fn same_characters(&mut self, left: Value, right: Value) -> Option<Value> {
        let units = [self.unit_of(left)?, self.unit_of(right)?];
        Some(self.emit_folded(Op::Compare(Comparison::Equal), &units))
    }

    /// For a character and a constant one. The order of the units is right for all but `undefined`, which is in no order.
    pub(super) fn order_characters(&mut self, comparison: Comparison, left: Value, right: Value) -> Option<Value> {
        let units = [self.unit_of(left)?, self.unit_of(right)?];
        match units.map(|unit| self.body.as_constant(unit)) {
            [Some(Constant::Int(0..)), _] => Some(self.compare(comparison, units[0], units[1])),
            [_, Some(Constant::Int(0..))] if !self.ty(left).may_be(Type::UNDEFINED) => {
                Some(self.compare(comparison, units[0], units[1]))
            }
            [_, Some(Constant::Int(limit @ 0..))] => {
                let end = self.int(limit + i64::from(comparison == Comparison::LessOrEqual));
                Some(self.compare(Comparison::InBounds, units[0], end))
            }
            _ => None,
        }
    }
}
