//! What branches prove about the types of values.

use perry_mir::cfg::Cfg;
use perry_mir::{Block, Body, Op, Terminator, Test, Type, Value};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

/// Past this many tests of one value, later ones are ignored, so that a use costs little to look up.
const MAX_TESTS: usize = 8;

/// The value that a condition is about, and its type when the condition has this truth.
pub fn learned(body: &Body, condition: Value, truth: bool) -> (Value, Type) {
    let node = &body.nodes[condition];
    match node.op {
        Op::Not => learned(body, node.operands[0], !truth),
        Op::Test(Test::Type(ty)) => (node.operands[0], if truth { ty } else { Type::UNKNOWN - ty }),
        _ => (condition, Type::UNKNOWN - if truth { Type::NULLISH } else { Type::OBJECT }),
    }
}

struct Narrowing {
    /// A block, and which of its edges.
    edge: (Block, usize),
    /// The block that only this edge leads to.
    region: Option<Block>,
    ty: Type,
}

pub struct Narrowings(FxHashMap<Value, SmallVec<[Narrowing; 2]>>);

impl Narrowings {
    pub fn new(body: &Body, cfg: &Cfg) -> Self {
        let mut all = FxHashMap::<_, SmallVec<_>>::default();
        for &from in &cfg.order {
            let Terminator::Branch { condition, then, otherwise } = &body.blocks[from].terminator else { continue };
            for (index, to) in [then.block, otherwise.block].into_iter().enumerate() {
                let (subject, ty) = learned(body, *condition, index == 0);
                let region = (cfg.predecessors[to].len() == 1 && then.block != otherwise.block).then_some(to);
                if !body.ty(subject).is(ty) {
                    let own = all.entry(subject).or_default();
                    own.extend((own.len() < 2 * MAX_TESTS).then_some(Narrowing { edge: (from, index), region, ty }));
                }
            }
        }
        Self(all)
    }

    /// The type of a value in a block, or along one of its edges, if some branch has narrowed it.
    pub fn at(&self, cfg: &Cfg, value: Value, block: Block, edge: Option<usize>) -> Option<Type> {
        let applies = |it: &&Narrowing| {
            Some(it.edge) == edge.map(|index| (block, index))
                || it.region.is_some_and(|first| cfg.dominates(first, block))
        };
        self.0.get(&value)?.iter().filter(applies).map(|it| it.ty).reduce(|all, ty| all & ty)
    }
}
