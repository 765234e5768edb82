//! Partial escape analysis. A cell is not allocated where the code asks for it, but at the last moment on each path that
//! lets it out, with its words as they are by then. Until that moment, loads, stores and guards on it are only
//! bookkeeping, and an exit describes it instead of pointing to it.

use super::cleanup::Replacements;
use crate::World;
use crate::cells::type_of;
use crate::generic::type_for;
use cranelift_entity::SecondaryMap;
use perry_abi::cell::{Header, WORD, function, vector};
use perry_mir::cfg::{Cfg, Liveness};
use perry_mir::{
    Allocation, Block, Body, Constant, Edge, ExitId, Field, Node, Op, Place, Source, Storage, Sunk, Terminator, Test,
    Value,
};
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

/// A larger cell would make every exit large.
const MAX_WORDS: usize = 40;
/// After this many attempts, nothing stays unallocated around a loop.
const MAX_ATTEMPTS: usize = 8;

#[derive(Clone)]
enum Cell {
    Virtual(Virtual),
    Real(Value),
}

#[derive(Clone)]
struct Virtual {
    header: Header,
    /// A word may name another cell that is tracked.
    words: Vec<(Storage, Value)>,
}

/// By the value that first named each cell.
type State = BTreeMap<Value, Cell>;

/// What earlier attempts learned about loops.
#[derive(Default)]
struct Lessons {
    /// The loop with this header lets the cell out or reshapes it.
    escapes: FxHashSet<(Block, Value)>,
    /// It changes this word of the cell.
    varies: FxHashSet<(Block, Value, usize)>,
    give_up: bool,
}

/// What a parameter that this pass added to a block carries: a word of a cell, or the cell itself.
type Carried = (Value, Option<usize>);

struct Sinker<'a> {
    body: Body,
    cfg: &'a Cfg,
    liveness: &'a Liveness,
    lessons: &'a mut Lessons,
    tracked: SecondaryMap<Value, bool>,
    replacements: Replacements,
    leaving: SecondaryMap<Block, State>,
    cycles: FxHashMap<Block, (State, Vec<Carried>)>,
    /// The last rewriting of each exit, which neighbouring guards usually share.
    exits: FxHashMap<ExitId, ExitId>,
}

pub fn sink_allocations(_: &World, body: &mut Body) {
    if !body.blocks.values().flat_map(|data| &data.insts).any(|&inst| matches!(body.nodes[inst].op, Op::Allocate(_))) {
        return;
    }
    split_edges(body);
    let cfg = Cfg::new(body);
    let liveness = Liveness::new(body, &cfg);
    let mut lessons = Lessons::default();
    for attempt in 1.. {
        lessons.give_up = attempt == MAX_ATTEMPTS;
        let before = lessons.escapes.len() + lessons.varies.len();
        let mut sinker = Sinker {
            body: body.clone(),
            cfg: &cfg,
            liveness: &liveness,
            lessons: &mut lessons,
            tracked: SecondaryMap::new(),
            replacements: Replacements::default(),
            leaving: SecondaryMap::new(),
            cycles: FxHashMap::default(),
            exits: FxHashMap::default(),
        };
        cfg.order.iter().for_each(|&block| sinker.visit_block(block));
        let result = sinker.body;
        if lessons.escapes.len() + lessons.varies.len() == before {
            *body = result;
            return;
        }
    }
}

/// Makes every edge into a merge a jump, so that each has a place for allocations of its own.
fn split_edges(body: &mut Body) {
    let cfg = Cfg::new(body);
    for &block in &cfg.order {
        let mut terminator = std::mem::take(&mut body.blocks[block].terminator);
        if !matches!(terminator, Terminator::Jump(_)) {
            for edge in terminator
                .edges_mut()
                .into_iter()
                .filter(|edge| cfg.predecessors[edge.block].len() > 1 || !edge.arguments.is_empty())
            {
                let way = body.add_block();
                body.blocks[way].cold = body.blocks[block].cold || body.blocks[edge.block].cold;
                body.blocks[way].terminator = Terminator::Jump(std::mem::replace(edge, way.into()));
            }
        }
        body.blocks[block].terminator = terminator;
    }
}

impl Sinker<'_> {
    fn visit_block(&mut self, block: Block) {
        self.leaving[block] = match self.cfg.predecessors[block][..] {
            [] => State::new(),
            [only] if self.body.blocks[block].parameters.is_empty() => self.leaving[only].clone(),
            _ => self.merge(block),
        };
        let insts = std::mem::take(&mut self.body.blocks[block].insts);
        insts.into_iter().for_each(|inst| self.visit_inst(block, inst));
        let mut terminator = std::mem::take(&mut self.body.blocks[block].terminator);
        match &mut terminator {
            Terminator::Exit(exit) => *exit = self.rewrite_exit(block, *exit),
            Terminator::Jump(edge) if self.cfg.retreats(block, edge.block) => self.close_cycle(block, edge),
            // The merge decides what becomes of the arguments.
            Terminator::Jump(_) => {}
            other => other.for_each_use_mut(|value| *value = self.real(block, *value)),
        }
        self.body.blocks[block].terminator = terminator;
    }

    fn virtual_in(&mut self, block: Block, value: Value) -> Option<&mut Virtual> {
        match self.leaving[block].get_mut(&value) {
            Some(Cell::Virtual(cell)) => Some(cell),
            _ => None,
        }
    }

    fn visit_inst(&mut self, block: Block, inst: Value) {
        self.replacements.resolve_operands(&mut self.body, inst);
        let node = self.body.nodes[inst].clone();
        if let Op::Allocate(allocation) = &node.op
            && allocation.words.len() <= MAX_WORDS
        {
            let words = allocation.words.iter().copied().zip(node.operands).collect();
            self.tracked[inst] = true;
            self.leaving[block].insert(inst, Cell::Virtual(Virtual { header: allocation.header, words }));
            return;
        }
        if let Some(result) = self.simulate(block, &node) {
            match result {
                Some(value) if self.tracked[value] => self.replacements.insert(inst, value),
                Some(value) if !self.replacements.replace(&mut self.body, inst, value) => {
                    self.body.blocks[block].insts.push(inst)
                }
                _ => {}
            }
            return;
        }
        self.body.nodes[inst].operands = node.operands.iter().map(|&operand| self.real(block, operand)).collect();
        self.body.nodes[inst].exit = node.exit.map(|exit| self.rewrite_exit(block, exit));
        self.body.blocks[block].insts.push(inst);
    }

    /// Carries out an operation on a cell that is not allocated, if that can be done, and gives its result if it has one.
    fn simulate(&mut self, block: Block, node: &Node) -> Option<Option<Value>> {
        let subject = *node.operands.first()?;
        let cell = self.virtual_in(block, subject)?.clone();
        let offset = match node.op {
            Op::Load(field) | Op::Store(field) => field.offset,
            Op::LoadSlot(_, slot) | Op::StoreSlot(_, slot) => vector::SLOTS + slot * WORD,
            Op::ClosureEnvironment => function::ENVIRONMENT,
            Op::LoadElement | Op::StoreElement => match self.body.as_constant(node.operands[1])? {
                Constant::Int(index) => vector::SLOTS + u32::from(u8::try_from(index).ok()?) * WORD,
                _ => return None,
            },
            Op::SetShape(layout, shape) => {
                self.virtual_in(block, subject)?.header = Header { layout, shape, ..cell.header };
                return Some(None);
            }
            Op::ShapeWord => return Some(Some(self.body.constant(Constant::Int(cell.header.shape.into())))),
            Op::Refine(_) | Op::ConstructResult => return Some(Some(subject)),
            Op::Guard(test) => return self.passes(&cell, test)?.then_some(Some(subject)),
            Op::Test(test) => return Some(Some(self.body.constant(Constant::Bool(self.passes(&cell, test)?)))),
            _ => return None,
        };
        let index = (offset / WORD - 1) as usize;
        let (storage, value) = *cell.words.get(index)?;
        if node.op.writes().is_none() {
            // On a path that a guard is about to leave, the word may be of any kind.
            let expected = if let Op::Load(field) = node.op { field.storage } else { Storage::Tagged };
            return (storage == expected).then_some(Some(value));
        }
        let storage = if let Op::Store(field) = node.op { field.storage } else { Storage::Tagged };
        self.virtual_in(block, subject)?.words[index] = (storage, node.operands[node.operands.len() - 1]);
        Some(None)
    }

    fn passes(&self, cell: &Virtual, test: Test) -> Option<bool> {
        Some(match test {
            Test::Type(ty) => type_of(cell.header).is(ty),
            Test::Layout(low, high) => (low..=high).contains(&cell.header.layout),
            Test::Shape(low, high) => (low..=high).contains(&cell.header.shape),
            Test::Closure(function) => {
                cell.words.get(1).is_some_and(|word| self.body.as_constant(word.1) == Some(Constant::Record(function)))
            }
            Test::Builtin(_) => false,
            _ => return None,
        })
    }

    /// A value as code at the end of the block can use it, which allocates it there if need be.
    fn real(&mut self, block: Block, value: Value) -> Value {
        let value = self.replacements.resolve(value);
        if !self.tracked[value] {
            return value;
        }
        let mut patches = Vec::new();
        let real = self.materialize(block, value, &mut patches).expect("no allocation is under way");
        for (cell, index, word) in patches {
            let field = Field { offset: (index as u32 + 1) * WORD, storage: Storage::Tagged, place: Place::Fixed };
            let operands = [self.real(block, cell), self.real(block, word)];
            self.body.append(block, Op::Store(field), &operands, 0);
        }
        real
    }

    /// Gives `None` for a cell whose allocation is under way. A word that refers to one is patched afterwards.
    fn materialize(&mut self, block: Block, value: Value, patches: &mut Vec<(Value, usize, Value)>) -> Option<Value> {
        if !self.tracked[value] {
            return Some(value);
        }
        let real = match self.leaving[block].remove(&value)? {
            Cell::Real(real) => real,
            Cell::Virtual(Virtual { header, words }) => {
                let operands = words.iter().enumerate().map(|(index, &(_, word))| {
                    self.materialize(block, word, patches).unwrap_or_else(|| {
                        patches.push((value, index, word));
                        self.body.constant(Constant::Empty)
                    })
                });
                let operands: Vec<_> = operands.collect();
                let allocation = Arc::new(Allocation { header, words: words.iter().map(|word| word.0).collect() });
                self.body.append_node(block, Node::new(Op::Allocate(allocation), &operands, type_of(header)))
            }
        };
        self.leaving[block].insert(value, Cell::Real(real));
        Some(real)
    }

    fn rewrite_exit(&mut self, block: Block, id: ExitId) -> ExitId {
        let mut exit = self.body.exits[id].clone();
        let first = exit.objects.len();
        let mut sunk = Vec::<Value>::new();
        let source_of = |value: Value, sunk: &mut Vec<Value>| {
            let value = self.replacements.resolve(value);
            match self.leaving[block].get(&value) {
                None => Source::Value(value),
                Some(Cell::Real(real)) => Source::Value(*real),
                Some(Cell::Virtual(_)) => {
                    let position = sunk.iter().position(|&other| other == value).unwrap_or(sunk.len());
                    sunk.extend((position == sunk.len()).then_some(value));
                    Source::Sunk((first + position) as u32)
                }
            }
        };
        for source in exit.sources_mut() {
            if let Source::Value(value) = *source {
                *source = source_of(value, &mut sunk);
            }
        }
        while let Some(Some(Cell::Virtual(cell))) =
            sunk.get(exit.objects.len() - first).map(|value| self.leaving[block].get(value))
        {
            let allocation =
                Arc::new(Allocation { header: cell.header, words: cell.words.iter().map(|word| word.0).collect() });
            exit.objects
                .push(Sunk { allocation, words: cell.words.iter().map(|word| source_of(word.1, &mut sunk)).collect() });
        }
        let last = self.exits.entry(id).or_insert(id);
        if self.body.exits[*last] != exit {
            *last = self.body.exits.push(exit);
        }
        *last
    }

    fn edge_from(&mut self, block: Block) -> &mut Edge {
        match &mut self.body.blocks[block].terminator {
            Terminator::Jump(edge) => edge,
            _ => unreachable!("edges into merges were split"),
        }
    }

    fn merge(&mut self, block: Block) -> State {
        let cfg = self.cfg;
        let from: Vec<Block> =
            cfg.predecessors[block].iter().copied().filter(|&from| !cfg.retreats(from, block)).collect();
        let is_cycle = cfg.starts_cycle(block);
        let is_irreducible =
            cfg.predecessors[block].iter().any(|&from| cfg.retreats(from, block) && !cfg.dominates(block, from));
        let live = self.liveness.live_in[block].iter().map(|&value| self.replacements.resolve(value));
        let mut roots: BTreeSet<Value> = live.filter(|&value| self.tracked[value]).collect();
        if !is_cycle {
            self.merge_virtual_arguments(block, &from, &mut roots);
        }
        for &from in &from {
            let arguments = std::mem::take(&mut self.edge_from(from).arguments);
            self.edge_from(from).arguments = arguments.into_iter().map(|argument| self.real(from, argument)).collect();
        }
        let must_escape = |this: &Self, cell| {
            is_cycle && (is_irreducible || this.lessons.give_up || this.lessons.escapes.contains(&(block, cell)))
        };
        // Allocating one cell may allocate others that had been found to agree.
        let needed = loop {
            let before = self.body.nodes.len();
            let (mut needed, mut pending) = (BTreeSet::new(), Vec::from_iter(roots.iter().copied()));
            while let Some(cell) = pending.pop() {
                if needed.insert(cell) {
                    self.reconcile(block, &from, cell, must_escape(self, cell), &mut pending);
                }
            }
            if self.body.nodes.len() == before {
                break needed;
            }
        };

        let (mut state, mut carried) = (State::new(), Vec::new());
        for cell in needed {
            let mut carry = |this: &mut Self, word: Option<usize>, forced: bool| {
                let values: Vec<_> = from.iter().map(|&from| this.part(from, (cell, word))).collect();
                if !forced && values.iter().all(|&value| value == values[0]) {
                    return values[0];
                }
                carried.push((cell, word));
                for (&from, value) in from.iter().zip(values) {
                    let value = this.real(from, value);
                    this.edge_from(from).arguments.push(value);
                }
                let storage = word.and_then(|word| Some(this.virtual_in(from[0], cell)?.words[word].0));
                this.body.add_parameter(block, storage.map_or(this.body.ty(cell), type_for))
            };
            let merged = match self.leaving[from[0]][&cell].clone() {
                Cell::Real(_) => Cell::Real(carry(self, None, is_irreducible)),
                Cell::Virtual(mut merged) => {
                    for (index, word) in merged.words.iter_mut().enumerate() {
                        word.1 = carry(self, Some(index), self.lessons.varies.contains(&(block, cell, index)));
                    }
                    Cell::Virtual(merged)
                }
            };
            state.insert(cell, merged);
        }
        if is_cycle {
            self.cycles.insert(block, (state.clone(), carried));
        }
        state
    }

    /// A word of a cell, or the cell's address, at the end of a block.
    fn part(&mut self, block: Block, (cell, word): Carried) -> Value {
        match (self.virtual_in(block, cell), word) {
            (Some(found), Some(word)) => found.words[word].1,
            _ => self.real(block, cell),
        }
    }

    /// Allocates what the paths disagree about, and adds to `pending` the cells that they agree this one refers to.
    fn reconcile(&mut self, block: Block, from: &[Block], cell: Value, must_escape: bool, pending: &mut Vec<Value>) {
        let versions: Option<Vec<Virtual>> = from.iter().map(|&from| self.virtual_in(from, cell).cloned()).collect();
        let Some(versions) =
            versions.filter(|versions| !must_escape && versions.iter().all(|other| other.is_like(&versions[0])))
        else {
            return from.iter().for_each(|&from| _ = self.real(from, cell));
        };
        for (index, &(_, first)) in versions[0].words.iter().enumerate() {
            if versions.iter().all(|other| other.words[index].1 == first)
                && !self.lessons.varies.contains(&(block, cell, index))
            {
                pending.extend(self.tracked[first].then_some(first));
            } else {
                from.iter().zip(&versions).for_each(|(&from, version)| _ = self.real(from, version.words[index].1));
            }
        }
    }

    /// Where every path passes a like cell that nothing else refers to, the parameter itself is a cell not yet allocated.
    fn merge_virtual_arguments(&mut self, block: Block, from: &[Block], roots: &mut BTreeSet<Value>) {
        for position in (0..self.body.blocks[block].parameters.len()).rev() {
            let mut versions = Vec::new();
            for &from in from {
                let arguments = self.edge_from(from).arguments.clone();
                let mut others: Vec<_> =
                    arguments.iter().map(|&argument| self.replacements.resolve(argument)).collect();
                let argument = others.remove(position);
                let held = self.leaving[from].values().any(
                    |cell| matches!(cell, Cell::Virtual(cell) if cell.words.iter().any(|word| word.1 == argument)),
                );
                if !held && !others.contains(&argument) && !roots.contains(&argument) {
                    versions.extend(self.virtual_in(from, argument).cloned());
                }
            }
            if versions.len() == from.len() && versions.iter().all(|other| other.is_like(&versions[0])) {
                let parameter = self.body.blocks[block].parameters.remove(position);
                for (&from, version) in from.iter().zip(versions) {
                    self.edge_from(from).arguments.remove(position);
                    self.leaving[from].insert(parameter, Cell::Virtual(version));
                }
                self.tracked[parameter] = true;
                roots.insert(parameter);
            }
        }
    }

    /// Completes an edge back to a loop's header, and notes where the header's picture of a cell was wrong.
    fn close_cycle(&mut self, block: Block, edge: &mut Edge) {
        let (expected, carried) = self.cycles[&edge.block].clone();
        edge.arguments.iter_mut().for_each(|argument| *argument = self.real(block, *argument));
        for part in carried {
            let value = self.part(block, part);
            edge.arguments.push(self.real(block, value));
        }
        for (cell, before) in expected {
            let Cell::Virtual(before) = before else { continue };
            match self.virtual_in(block, cell).cloned().filter(|after| after.is_like(&before)) {
                Some(after) => {
                    let changed =
                        (0..before.words.len()).filter(|&index| before.words[index].1 != after.words[index].1);
                    self.lessons.varies.extend(changed.map(|index| (edge.block, cell, index)));
                }
                None => _ = self.lessons.escapes.insert((edge.block, cell)),
            }
        }
    }
}

impl Virtual {
    fn is_like(&self, other: &Self) -> bool {
        self.header == other.header && self.words.iter().map(|word| word.0).eq(other.words.iter().map(|word| word.0))
    }
}
