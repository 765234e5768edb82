//! Turns assignable variables into SSA values.
//!
//! A read that its own block cannot answer gets a placeholder. Once the control flow is complete, a placeholder in the
//! iterated dominance frontier of its variable's writes merges the values of its predecessors, and any other takes the
//! value of the nearest dominator that has one. Only merges that something reads, of values that differ, are kept.

use cranelift_entity::SecondaryMap;
use perry_mir::cfg::Cfg;
use perry_mir::{Block, Body, Constant, Node, Op, Type, Value};
use rustc_hash::{FxHashMap, FxHashSet};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Variable(u32);

#[derive(Default)]
pub struct Variables {
    /// For each variable, the blocks that write it.
    writers: Vec<FxHashSet<Block>>,
    /// The value at the end of the block, as far as it has been built.
    latest: FxHashMap<(Block, Variable), Value>,
    merges: Vec<Merge>,
}

struct Merge {
    block: Block,
    variable: Variable,
    value: Value,
    incoming: Vec<(Block, Value)>,
}

impl Variables {
    pub fn declare(&mut self) -> Variable {
        self.writers.push(FxHashSet::default());
        Variable(self.writers.len() as u32 - 1)
    }

    pub fn write(&mut self, block: Block, variable: Variable, value: Value) {
        self.writers[variable.0 as usize].insert(block);
        self.latest.insert((block, variable), value);
    }

    pub fn read(&mut self, body: &mut Body, block: Block, variable: Variable) -> Value {
        *self.latest.entry((block, variable)).or_insert_with(|| {
            let value = body.nodes.push(Node::new(Op::Parameter, &[], Type::UNKNOWN));
            self.merges.push(Merge { block, variable, value, incoming: Vec::new() });
            value
        })
    }

    /// Resolves every placeholder. A variable that is read before any write is `undefined`.
    pub fn finish(mut self, body: &mut Body) {
        let cfg = Cfg::new(body);
        let frontiers = frontiers(&cfg);
        let mut all_joins = FxHashMap::default();
        let mut next = 0;
        while let Some(&Merge { block, variable, .. }) = self.merges.get(next) {
            let writers = &mut self.writers[variable.0 as usize];
            let joins: &FxHashSet<_> =
                all_joins.entry(variable).or_insert_with(|| add_joins(writers, &frontiers, &cfg));
            let mut sources = cfg.predecessors[block].to_vec();
            sources.dedup();
            if !sources.is_empty() && !joins.contains(&block) {
                sources = vec![cfg.dominator(block)];
            }
            for from in sources {
                let definer = nearest(&self.writers[variable.0 as usize], from, &cfg);
                let value = self.read(body, definer, variable);
                self.merges[next].incoming.push((from, value));
            }
            next += 1;
        }
        let mut merges = self.merges;
        merges.sort_by_key(|merge| cfg.rank(merge.block));
        let mut same = Replacements::default();
        let undefined = body.constant(Constant::Undefined);
        loop {
            let before = merges.len();
            merges.retain(|merge| {
                let mut others = merge.incoming.iter().map(|&(_, it)| same.find(it)).filter(|&it| it != merge.value);
                let first = others.next().unwrap_or(undefined);
                let differ = others.any(|other| other != first);
                same.0[merge.value] = (!differ).then_some(first);
                differ
            });
            if merges.len() == before {
                break;
            }
        }
        for merge in merges {
            body.blocks[merge.block].parameters.push(merge.value);
            for (from, value) in merge.incoming {
                let edges = body.blocks[from].terminator.edges_mut().into_iter();
                edges.filter(|edge| edge.block == merge.block).for_each(|edge| edge.arguments.push(value));
            }
        }
        body.map_uses(|value| same.find(value));
    }
}

/// The dominance frontier of each block.
fn frontiers(cfg: &Cfg) -> SecondaryMap<Block, Vec<Block>> {
    let mut frontiers = SecondaryMap::<Block, Vec<Block>>::new();
    for &block in &cfg.order {
        for mut runner in cfg.predecessors[block].iter().copied() {
            while runner != cfg.dominator(block) && frontiers[runner].last() != Some(&block) {
                frontiers[runner].push(block);
                runner = cfg.dominator(runner);
            }
        }
    }
    frontiers
}

/// Gives the blocks where the writes of a variable meet, and counts them among its writers.
fn add_joins(
    writers: &mut FxHashSet<Block>,
    frontiers: &SecondaryMap<Block, Vec<Block>>,
    cfg: &Cfg,
) -> FxHashSet<Block> {
    writers.retain(|&block| cfg.is_reachable(block));
    let (mut joins, mut pending) = (FxHashSet::default(), Vec::from_iter(writers.iter().copied()));
    while let Some(block) = pending.pop() {
        pending.extend(frontiers[block].iter().filter(|&&join| joins.insert(join)));
    }
    writers.extend(&joins);
    joins
}

/// The closest of `writers` that dominates `block`, or else the entry. It climbs or searches, whichever is shorter.
fn nearest(writers: &FxHashSet<Block>, block: Block, cfg: &Cfg) -> Block {
    let above = std::iter::successors(Some(block), |&block| (block != Body::ENTRY).then(|| cfg.dominator(block)));
    let searched = || writers.iter().copied().filter(|&it| cfg.dominates(it, block)).max_by_key(|&it| cfg.rank(it));
    above.take(writers.len()).find(|block| writers.contains(block)).or_else(searched).unwrap_or(Body::ENTRY)
}

#[derive(Default)]
struct Replacements(SecondaryMap<Value, Option<Value>>);

impl Replacements {
    fn find(&mut self, start: Value) -> Value {
        let root = std::iter::successors(Some(start), |&value| self.0[value]).last().unwrap_or(start);
        let mut value = start;
        while let Some(next) = self.0[value] {
            self.0[value] = Some(root);
            value = next;
        }
        root
    }
}

/// Copies what can be reached from the entry into a new body, in reverse postorder.
pub fn compact(old: &Body) -> Body {
    let order = Cfg::new(old).order;
    let mut body = Body::default();
    let mut blocks = SecondaryMap::with_default(Body::ENTRY);
    let mut values = SecondaryMap::<Value, Option<Value>>::new();
    for &block in &order[1..] {
        blocks[block] = body.add_block();
    }
    for &block in &order {
        let data = &old.blocks[block];
        for &parameter in &data.parameters {
            values[parameter] = Some(body.add_parameter(blocks[block], old.ty(parameter)));
        }
        let rename = |body: &mut Body, values: &SecondaryMap<_, Option<Value>>, value: &mut Value| {
            let constant = || old.as_constant(*value).expect("a definition dominates each use");
            *value = values[*value].unwrap_or_else(|| body.constant(constant()));
        };
        for &inst in &data.insts {
            let mut node = old.nodes[inst].clone();
            node.operands.iter_mut().for_each(|operand| rename(&mut body, &values, operand));
            values[inst] = Some(body.append_node(blocks[block], node));
        }
        let mut terminator = data.terminator.clone();
        terminator.for_each_use_mut(|value| rename(&mut body, &values, value));
        terminator.edges_mut().into_iter().for_each(|edge| edge.block = blocks[edge.block]);
        let copy = &mut body.blocks[blocks[block]];
        (copy.terminator, copy.cold) = (terminator, data.cold);
    }
    body
}
