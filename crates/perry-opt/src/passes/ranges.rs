//! Integer ranges, which show the checks that can never fail.

use super::cleanup::incoming_arguments;
use crate::World;
use cranelift_entity::SecondaryMap;
use perry_abi::cell::ElementType;
use perry_abi::value::MAX_EXACT_INTEGER;
use perry_mir::cfg::Cfg;
use perry_mir::{
    Block, Body, Comparison, Constant, IntChecks, IntOp, Op, Place, Representation, Terminator, Type, Value,
};

/// How far up the dominator tree to look for a comparison that bounds a value.
const MAX_DOMINATORS: usize = 24;
const EXACT: i128 = MAX_EXACT_INTEGER as i128;

#[derive(Clone, Copy, PartialEq)]
struct Range {
    low: i128,
    high: i128,
}

const fn range(low: i128, high: i128) -> Range {
    Range { low, high }
}

const INT: Range = range(-EXACT, EXACT);
const INT32: Range = range(i32::MIN as i128, i32::MAX as i128);
const UINT32: Range = range(0, u32::MAX as i128);

impl Range {
    fn union(self, other: Self) -> Self {
        range(self.low.min(other.low), self.high.max(other.high))
    }

    /// If nothing is in both, the code is unreachable, and any answer will do.
    fn meet(self, other: Self) -> Self {
        let low = self.low.max(other.low).min(other.high);
        range(low, self.high.min(other.high).max(low))
    }

    fn is_within(self, other: Self) -> bool {
        other.low <= self.low && self.high <= other.high
    }

    fn has_zero(self) -> bool {
        self.low <= 0 && 0 <= self.high
    }

    /// After ToInt32.
    fn wrapped(self) -> Self {
        if self.is_within(INT32) { self } else { INT32 }
    }

    /// Jumps to the next landmark in each direction that it has grown, so that loops settle in a few rounds.
    fn widened(self, before: Self) -> Self {
        let low = [0, -1, INT32.low].into_iter().find(|&low| low <= self.low).unwrap_or(INT.low);
        let high = [INT32.high, UINT32.high].into_iter().find(|&high| high >= self.high).unwrap_or(INT.high);
        range(
            if self.low < before.low { low } else { before.low },
            if self.high > before.high { high } else { before.high },
        )
    }
}

struct Analysis<'a> {
    body: &'a Body,
    cfg: &'a Cfg,
    ranges: SecondaryMap<Value, Option<Range>>,
}

pub fn drop_needless_checks(_: &World, body: &mut Body) {
    let cfg = Cfg::new(body);
    let mut analysis = Analysis { body, cfg: &cfg, ranges: SecondaryMap::new() };
    analysis.solve();
    let mut needed = Vec::new();
    for &block in &cfg.order {
        for &inst in &body.blocks[block].insts {
            if let Op::Int(op, checks) = body.nodes[inst].op {
                needed.push((inst, op, analysis.checks(block, inst, op, checks)));
            }
        }
    }
    let ranges = analysis.ranges;
    for (inst, op, checks) in needed {
        let node = &mut body.nodes[inst];
        (node.op, node.exit) = (Op::Int(op, checks), node.exit.filter(|_| checks.may_exit()));
    }
    // A parameter's type follows from its arguments', and must not be narrower.
    for (value, _) in ranges.iter().filter(|(_, range)| range.is_some_and(|range| range.is_within(INT32))) {
        if !matches!(body.nodes[value].op, Op::Parameter | Op::Guard(_)) {
            body.nodes[value].ty = Type::INT32;
        }
    }
}

impl Analysis<'_> {
    fn is_int(&self, value: Value) -> bool {
        self.body.ty(value).representation() == Representation::Int
    }

    fn solve(&mut self) {
        let (body, cfg) = (self.body, self.cfg);
        let incoming = incoming_arguments(body, cfg);
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for &block in &cfg.order {
                let data = &body.blocks[block];
                for &value in data.parameters.iter().chain(&data.insts) {
                    if !self.is_int(value) {
                        continue;
                    }
                    let before = self.ranges[value];
                    let found = match incoming[value].is_empty() {
                        true => Some(self.compute(block, value).meet(self.of_type(value))),
                        false => {
                            incoming[value].iter().filter_map(|&argument| self.known(argument)).reduce(Range::union)
                        }
                    };
                    self.ranges[value] = match (found, before) {
                        (Some(found), Some(before)) if !incoming[value].is_empty() && cfg.starts_cycle(block) => {
                            Some(found.widened(before))
                        }
                        _ => found.into_iter().chain(before).reduce(Range::union),
                    };
                    changed |= self.ranges[value] != before;
                }
            }
        }
    }

    fn of_type(&self, value: Value) -> Range {
        if self.body.ty(value).is(Type::INT32) { INT32 } else { INT }
    }

    fn known(&self, value: Value) -> Option<Range> {
        match self.body.as_constant(value) {
            Some(Constant::Int(int)) => Some(range(int.into(), int.into())),
            _ => self.ranges[value],
        }
    }

    /// The range of a value within a block, given the comparisons that lead there.
    fn at(&self, mut block: Block, value: Value) -> Range {
        let (body, origin) = (self.body, self.body.origin_of(value));
        let mut result = self.known(value).unwrap_or_else(|| self.of_type(value));
        for _ in 0..MAX_DOMINATORS {
            let parent = self.cfg.dominator(block);
            if let (Terminator::Branch { condition, then, .. }, 1) =
                (&body.blocks[parent].terminator, self.cfg.predecessors[block].len())
                && let Op::Compare(comparison) = body.nodes[*condition].op
                && let [left, right] = body.nodes[*condition].operands[..]
                && let (Some(lefts), Some(rights)) = (self.known(left), self.known(right))
            {
                let (is_left, is_right) = (body.origin_of(left) == origin, body.origin_of(right) == origin);
                let gap = i128::from(comparison != Comparison::LessOrEqual);
                result = result.meet(match (comparison, then.block == block) {
                    (Comparison::InBounds, true) if is_left => range(0, rights.high - 1),
                    (Comparison::Less | Comparison::LessOrEqual, true) if is_left => range(INT.low, rights.high - gap),
                    (Comparison::Less | Comparison::LessOrEqual, true) if is_right => range(lefts.low + gap, INT.high),
                    (Comparison::Less | Comparison::LessOrEqual, false) if is_left => {
                        range(rights.low + 1 - gap, INT.high)
                    }
                    (Comparison::Less | Comparison::LessOrEqual, false) if is_right => {
                        range(INT.low, lefts.high - 1 + gap)
                    }
                    _ => INT,
                });
            }
            block = parent;
        }
        result
    }

    fn operands(&self, block: Block, inst: Value) -> (Range, Range) {
        let operands = &self.body.nodes[inst].operands;
        (self.at(block, operands[0]), self.at(block, operands[operands.len() - 1]))
    }

    fn compute(&self, block: Block, inst: Value) -> Range {
        let node = &self.body.nodes[inst];
        match node.op {
            Op::LoadBytes(ElementType::Uint8, _) => range(0, 0xFF),
            Op::LoadBytes(ElementType::Uint16, _) => range(0, 0xFFFF),
            Op::LoadBytes(ElementType::Uint32, _) => UINT32,
            Op::Int(op, _) => {
                let (left, right) = self.operands(block, inst);
                operate(op, left, right)
            }
            Op::Guard(_) | Op::Refine(_) | Op::ToInt32 if self.is_int(node.operands[0]) => match node.op {
                Op::ToInt32 => self.at(block, node.operands[0]).wrapped(),
                _ => self.at(block, node.operands[0]),
            },
            Op::GuardBounds => {
                let (index, length) = self.operands(block, inst);
                index.meet(range(0, (length.high - 1).max(0)))
            }
            Op::Select => self.at(block, node.operands[1]).union(self.at(block, node.operands[2])),
            Op::Load(field) if field.place == Place::World => range(0, 1 << 40),
            Op::Load(field) if matches!(field.place, Place::ArrayLength | Place::CollectionSize) => UINT32,
            Op::ShapeWord | Op::LoadTyped(ElementType::Uint32) => UINT32,
            Op::StringLength => range(0, perry_abi::string::MAX_LENGTH.into()),
            Op::CodeUnit | Op::LoadTyped(ElementType::Uint16) => range(0, 0xFFFF),
            Op::LoadTyped(ElementType::Uint8 | ElementType::Uint8Clamped) => range(0, 0xFF),
            Op::LoadTyped(ElementType::Int8 | ElementType::Int16) => range(-0x8000, 0x7FFF),
            _ => INT,
        }
    }

    fn checks(&self, block: Block, inst: Value, op: IntOp, checks: IntChecks) -> IntChecks {
        let (left, right) = self.operands(block, inst);
        let result = operate(op, left, right);
        let operands = &self.body.nodes[inst].operands;
        let may_be_negative_zero = match op {
            IntOp::Multiply if operands[0] == operands[1] => false,
            IntOp::Multiply => left.has_zero() && right.low < 0 || right.has_zero() && left.low < 0,
            _ => left.low < 0,
        };
        IntChecks {
            above: checks.above && result.high > EXACT,
            below: checks.below && result.low < -EXACT,
            wraps: checks.wraps && !result.is_within(range(i64::MIN.into(), i64::MAX.into())),
            negative_zero: checks.negative_zero && may_be_negative_zero,
            divisor: checks.divisor && right.low <= 0,
            signed: checks.signed && left.low < 0,
        }
    }
}

/// The true result, before any check.
fn operate(op: IntOp, left: Range, right: Range) -> Range {
    let (bits, other_bits) = (left.wrapped(), right.wrapped());
    let count = (right.low == right.high).then_some(right.low as u32 & 31);
    match op {
        IntOp::Add => range(left.low + right.low, left.high + right.high),
        IntOp::Subtract => range(left.low - right.high, left.high - right.low),
        IntOp::Multiply => {
            let corners = [left.low * right.low, left.low * right.high, left.high * right.low, left.high * right.high];
            corners.into_iter().map(|corner| range(corner, corner)).fold(range(corners[0], corners[0]), Range::union)
        }
        IntOp::TruncatedDivide | IntOp::FlooredDivide => left.union(range(0, 0)),
        IntOp::Remainder => left.union(range(0, 0)).meet(range((1 - right.high).min(0), (right.high - 1).max(0))),
        IntOp::Abs => range(0, left.high.max(-left.low)),
        IntOp::Min => range(left.low.min(right.low), left.high.min(right.high)),
        IntOp::Max => range(left.low.max(right.low), left.high.max(right.high)),
        IntOp::And => [bits, other_bits]
            .into_iter()
            .filter(|mask| mask.low >= 0)
            .map(|mask| mask.high)
            .min()
            .map_or(INT32, |high| range(0, high)),
        IntOp::Or | IntOp::Xor if bits.low >= 0 && other_bits.low >= 0 => {
            range(0, ((bits.high.max(other_bits.high) + 1) as u128).next_power_of_two() as i128 - 1)
        }
        IntOp::ShiftLeft => count.map_or(INT32, |count| range(bits.low << count, bits.high << count).wrapped()),
        IntOp::ShiftRight => {
            count.map_or(bits.union(range(0, 0)), |count| range(bits.low >> count, bits.high >> count))
        }
        IntOp::ShiftRightUnsigned => {
            range(0, (if left.is_within(UINT32) { left.high } else { UINT32.high }) >> count.unwrap_or(0))
        }
        IntOp::LeadingZeros => range(0, 32),
        IntOp::Or | IntOp::Xor | IntOp::Imul => INT32,
    }
}
