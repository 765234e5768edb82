//! The rules of LIR: types agree, edges match their blocks, and definitions dominate uses.

use crate::{
    Address, BinaryOp, Block, Callee, Condition, Conversion, Edge, Function, Inst, Memory, Op, Signature, Symbol,
    SymbolKind, Symbols, Terminator, Type, UnaryOp, Value,
};
use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashSet;

type Check = Result<(), String>;

/// Checks the reachable blocks of a function, and describes the first fault.
pub fn verify(function: &Function, symbols: &Symbols) -> Check {
    let order = function.reverse_postorder();
    let types = Types { function, symbols };
    types
        .check(&order)
        .and_then(|()| check_definitions(function, &order))
        .map_err(|fault| format!("LIR of {} ({}): {fault}", symbols[function.symbol].name, function.source_name))
}

fn check_definitions(function: &Function, order: &[Block]) -> Check {
    // Parameters are at position 0, and instructions count from 1.
    let mut definitions: SecondaryMap<Value, Option<(Block, usize)>> = SecondaryMap::new();
    for &block in order {
        let data = &function.blocks[block];
        let results = (1..).zip(&data.insts).filter(|(_, inst)| !matches!(inst.op, Op::Reload { .. }));
        let results = results.filter_map(|(position, inst)| Some((position, inst.result?)));
        for (position, value) in data.parameters.iter().map(|&value| (0, value)).chain(results) {
            if definitions[value].replace((block, position)).is_some() {
                return Err(format!("{block}: {value} is defined twice"));
            }
        }
    }
    let dominators = Dominators::new(function, order);
    for &block in order {
        let data = &function.blocks[block];
        let check = |value: Value, position: usize| match definitions[value] {
            Some((home, at)) if home == block && at < position => Ok(()),
            Some((home, _)) if home != block && dominators.dominates(home, block) => Ok(()),
            _ => Err(format!("{block}: no definition of {value} dominates its use")),
        };
        for (position, inst) in (1..).zip(&data.insts) {
            inst.op.operands().into_iter().try_for_each(|value| check(value, position))?;
        }
        let arguments = data.terminator.edges().into_iter().flat_map(|edge| edge.arguments.iter().copied());
        arguments.chain(data.terminator.operand()).try_for_each(|value| check(value, usize::MAX))?;
    }
    Ok(())
}

/// The dominator tree, numbered so that each block's descendants follow it.
struct Dominators {
    /// A block's own number, and the size of its subtree.
    spans: SecondaryMap<Block, (usize, usize)>,
}

impl Dominators {
    fn new(function: &Function, order: &[Block]) -> Self {
        const UNKNOWN: usize = usize::MAX;
        let mut rank = SecondaryMap::new();
        order.iter().enumerate().for_each(|(index, &block)| rank[block] = index);
        let mut parents = vec![UNKNOWN; order.len()];
        parents[0] = 0;
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for (index, &block) in order.iter().enumerate() {
                for edge in function.blocks[block].terminator.edges() {
                    let target = rank[edge.block];
                    let mut common = index;
                    let mut other = if parents[target] == UNKNOWN { index } else { parents[target] };
                    while common != other {
                        let deeper = if common > other { &mut common } else { &mut other };
                        *deeper = parents[*deeper];
                    }
                    changed |= std::mem::replace(&mut parents[target], common) != common;
                }
            }
        }
        let mut sizes = vec![1; order.len()];
        for index in (1..order.len()).rev() {
            sizes[parents[index]] += sizes[index];
        }
        let mut spans = SecondaryMap::new();
        let mut next_child = vec![0; order.len()];
        for (index, &block) in order.iter().enumerate() {
            let number = next_child[parents[index]];
            next_child[parents[index]] += sizes[index];
            next_child[index] = number + 1;
            spans[block] = (number, sizes[index]);
        }
        Self { spans }
    }

    fn dominates(&self, above: Block, below: Block) -> bool {
        let (first, size) = self.spans[above];
        (first..first + size).contains(&self.spans[below].0)
    }
}

struct Types<'a> {
    function: &'a Function,
    symbols: &'a Symbols,
}

/// `Tagged` and `I64` mix freely.
fn machine(ty: Type) -> Type {
    if ty == Type::Tagged { Type::I64 } else { ty }
}

impl Types<'_> {
    fn check(&self, order: &[Block]) -> Check {
        let signature = self.signature(self.function.symbol)?;
        if !self.fit(&self.function.blocks[Function::ENTRY].parameters, &signature.parameters) {
            return Err(format!("the entry's parameters are not {:?}", signature.parameters));
        }
        for &block in order {
            let data = &self.function.blocks[block];
            for inst in &data.insts {
                if !self.is_well_typed(inst)? {
                    let operands: Vec<_> = inst.op.operands().iter().map(|&value| self.of(value)).collect();
                    let result = inst.result.map(|value| self.of(value));
                    return Err(format!("{block}: ill-typed {inst:?}, from {operands:?} to {result:?}"));
                }
            }
            let fits = match &data.terminator {
                Terminator::Branch { condition, .. } => self.of(*condition) == Type::Bool,
                Terminator::Switch { value, cases, .. } => {
                    let mut seen = FxHashSet::default();
                    self.of(*value) == Type::I32 && cases.iter().all(|(case, _)| seen.insert(case))
                }
                Terminator::Return(value) => self.of(*value) == machine(signature.result),
                Terminator::Jump(_) | Terminator::Unreachable => true,
            };
            if !fits || !data.terminator.edges().into_iter().all(|edge| self.is_valid_edge(edge)) {
                return Err(format!("{block}: ill-formed {:?}", data.terminator));
            }
        }
        Ok(())
    }

    fn of(&self, value: Value) -> Type {
        machine(self.function.values[value])
    }

    fn signature(&self, symbol: Symbol) -> Result<&Signature, String> {
        match &self.symbols[symbol].kind {
            SymbolKind::Function(signature) => Ok(signature),
            SymbolKind::Data => Err(format!("{} is not a function", self.symbols[symbol].name)),
        }
    }

    fn fit(&self, values: &[Value], types: &[Type]) -> bool {
        values.iter().map(|&value| self.of(value)).eq(types.iter().copied().map(machine))
    }

    fn is_valid_edge(&self, edge: &Edge) -> bool {
        let parameters = self.function.blocks[edge.block].parameters.iter().map(|&value| self.of(value));
        edge.block != Function::ENTRY && edge.arguments.iter().map(|&value| self.of(value)).eq(parameters)
    }

    fn is_address(&self, address: &Address) -> bool {
        matches!(self.of(address.base), Type::I64 | Type::Pointer)
            && address.index.is_none_or(|(index, _)| self.of(index) == Type::I64)
    }

    fn is_well_typed(&self, inst: &Inst) -> Result<bool, String> {
        use Type::{Bool, F64, I32, I64, Pointer};
        let holds = |memory: Memory, ty: Type| match memory {
            Memory::F32 => ty == F64,
            Memory::Word => matches!(ty, I64 | F64 | Pointer),
            _ => matches!(ty, I32 | I64),
        };
        let is_frame = |frame: Value| matches!(self.of(frame), Pointer | I64);
        Ok(match (&inst.op, inst.result.map(|value| self.of(value))) {
            (Op::Call { callee, arguments, .. }, result) => {
                let signature = match callee {
                    Callee::Direct(symbol) => self.signature(*symbol)?,
                    Callee::Indirect(target, signature) if self.of(*target) == Pointer => signature,
                    Callee::Indirect(..) => return Ok(false),
                };
                self.fit(arguments, &signature.parameters) && result.is_none_or(|ty| ty == machine(signature.result))
            }
            (Op::Store(address, access, value), None) => {
                self.is_address(address) && holds(access.memory, self.of(*value))
            }
            (&Op::Spill { frame, value, .. }, None) => is_frame(frame) && self.of(value) == I64,
            (Op::Store(..) | Op::Spill { .. }, Some(_)) | (_, None) => false,
            (&Op::Constant(bits), Some(ty)) => ty != Bool || bits <= 1,
            (Op::Address(..), Some(ty)) => matches!(ty, I64 | Pointer),
            (&Op::Unary(op, value), Some(ty)) => {
                self.of(value) == ty
                    && match op {
                        UnaryOp::Not => matches!(ty, Bool | I32 | I64),
                        UnaryOp::LeadingZeros | UnaryOp::SwapBytes => matches!(ty, I32 | I64),
                        _ => ty == F64,
                    }
            }
            (&Op::Binary(op, left, right), Some(ty)) => {
                self.fit(&[left, right], &[ty, ty])
                    && match op {
                        BinaryOp::Add | BinaryOp::Subtract | BinaryOp::Multiply | BinaryOp::Divide => {
                            matches!(ty, I32 | I64 | F64)
                        }
                        BinaryOp::And | BinaryOp::Or | BinaryOp::Xor => matches!(ty, Bool | I32 | I64),
                        _ => matches!(ty, I32 | I64),
                    }
            }
            (&Op::Compare(condition, left, right), Some(ty)) => {
                let unsigned = matches!(condition, Condition::UnsignedLess | Condition::UnsignedLessOrEqual);
                ty == Bool && self.of(left) == self.of(right) && !(unsigned && self.of(left) == F64)
            }
            (&Op::Overflows(op, left, right), Some(ty)) => {
                ty == Bool
                    && matches!(op, BinaryOp::Add | BinaryOp::Subtract | BinaryOp::Multiply)
                    && matches!((self.of(left), self.of(right)), (I32, I32) | (I64, I64))
            }
            (&Op::Convert(conversion, value), Some(ty)) => matches!(
                (conversion, self.of(value), ty),
                (Conversion::ZeroExtend, Bool, I32 | I64)
                    | (Conversion::ZeroExtend | Conversion::SignExtend, I32, I64)
                    | (Conversion::Truncate, I64, I32)
                    | (Conversion::IntToDouble, I32 | I64, F64)
                    | (Conversion::SingleBits, I32, F64)
                    | (Conversion::SingleBits, F64, I32)
                    | (Conversion::DoubleToInt, F64, I64)
                    | (Conversion::Bits, I64 | F64 | Pointer, I64 | F64 | Pointer)
            ),
            (&Op::Select { condition, then, otherwise }, Some(ty)) => {
                self.fit(&[condition, then, otherwise], &[Bool, ty, ty])
            }
            (Op::Offset(address), Some(ty)) => self.is_address(address) && matches!(ty, I64 | Pointer),
            (Op::Load(address, access), Some(ty)) => self.is_address(address) && holds(access.memory, ty),
            (&Op::Reload { frame, .. }, Some(ty)) => is_frame(frame) && ty == I64,
        })
    }
}
