//! Turns assignable variables into SSA values.
//!
//! A read that its own block cannot answer gets a placeholder. Once the control flow is complete, each placeholder
//! looks up its variable in the block's predecessors, as in Braun et al., "Simple and Efficient Construction of Static
//! Single Assignment Form". Those that turn out to merge different values become block parameters.

use cranelift_entity::SecondaryMap;
use perry_mir::cfg::Cfg;
use perry_mir::{Block, Body, Constant, Node, Op, Type, Value};
use rustc_hash::FxHashMap;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Variable(u32);

#[derive(Default)]
pub struct Variables {
    count: u32,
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
        self.count += 1;
        Variable(self.count)
    }

    pub fn write(&mut self, block: Block, variable: Variable, value: Value) {
        self.latest.insert((block, variable), value);
    }

    pub fn read(&mut self, body: &mut Body, block: Block, variable: Variable) -> Value {
        *self.latest.entry((block, variable)).or_insert_with(|| {
            let value = body.nodes.push(Node::new(Op::Parameter, &[], Type::UNKNOWN));
            self.merges.push(Merge { block, variable, value, incoming: Vec::new() });
            value
        })
    }

    fn read_at_end(&mut self, body: &mut Body, cfg: &Cfg, start: Block, variable: Variable) -> Value {
        let mut block = start;
        while let (false, &[only]) = (self.latest.contains_key(&(block, variable)), &cfg.predecessors[block][..]) {
            block = only;
        }
        let value = self.read(body, block, variable);
        self.write(start, variable, value);
        value
    }

    /// Resolves every placeholder. A variable that is read before any write is `undefined`.
    pub fn finish(mut self, body: &mut Body) {
        let cfg = Cfg::new(body);
        let mut next = 0;
        while let Some(&Merge { block, variable, .. }) = self.merges.get(next) {
            let mut predecessors = cfg.predecessors[block].clone();
            predecessors.dedup();
            let incoming = predecessors.iter().map(|&from| (from, self.read_at_end(body, &cfg, from, variable)));
            self.merges[next].incoming = incoming.collect();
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
