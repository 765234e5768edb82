//! What is known for certain about generic code, before any prediction.

mod narrowing;
mod tables;

pub use narrowing::{Narrowings, learned};
pub use tables::Table;

use cranelift_entity::{PrimaryMap, SecondaryMap};
use perry_abi::RuntimeCall as Call;
use perry_mir::cfg::{Cfg, Liveness, Loops};
use perry_mir::{Block, Body, Constant, FunctionId, Op, Place, Program, ScopeId, Terminator, Test, Type, Value};
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

pub struct Facts {
    pub functions: PrimaryMap<FunctionId, FunctionFacts>,
    /// The module variables and environment slots whose every store is visible, and which have just one.
    bindings: FxHashMap<Place, Binding>,
    tables: FxHashMap<Place, Table>,
    /// The scopes that are the frames of coroutines.
    pub frames: FxHashSet<ScopeId>,
}

#[derive(Clone, Copy)]
pub struct Binding {
    pub value: Known,
    /// Once it is not `EMPTY`, it never changes.
    pub settles: bool,
}

#[derive(Clone, Copy)]
pub enum Known {
    Constant(Constant),
    Closure(FunctionId),
    Typed(Type),
}

pub struct FunctionFacts {
    pub cfg: Cfg,
    pub loops: Loops,
    pub liveness: Liveness,
    /// The instructions and block parameters that take each value.
    pub users: SecondaryMap<Value, SmallVec<[Value; 2]>>,
    /// The arguments that each block parameter takes.
    pub incoming: SecondaryMap<Value, SmallVec<[Value; 2]>>,
    pub usage: SecondaryMap<Value, Usage>,
    pub block_of: SecondaryMap<Value, Option<Block>>,
    pub narrowings: Narrowings,
    /// Blocks that only an exception leads to, or that lead only to one.
    pub cold: SecondaryMap<Block, bool>,
    /// Blocks from which every path throws out of the function.
    pub doomed: SecondaryMap<Block, bool>,
    /// Blocks that a profile shows are all but never reached.
    pub unexpected: SecondaryMap<Block, bool>,
    /// The number of instructions outside cold blocks, not counting those that cost nothing.
    pub size: u32,
}

/// What the code does with a value, which tells what its author expected it to be.
#[derive(Clone, Copy, Default)]
pub struct Usage {
    pub used: bool,
    pub returned: bool,
    /// It is checked for being missing or falsy.
    pub tested: bool,
    /// It is dereferenced, called or computed with, which makes no sense for `undefined`.
    pub relied_on: bool,
}

impl Usage {
    pub fn expects_a_value(self) -> bool {
        self.relied_on && !self.tested
    }
}

impl Facts {
    pub fn new(program: &Program) -> Self {
        let bodies: Vec<_> = program.functions.values().map(|function| &function.body).collect();
        let functions: Vec<_> = bodies.into_par_iter().map(FunctionFacts::new).collect();
        let (functions, (bindings, frames)) = (functions.into_iter().collect(), closed_bindings(program));
        let facts = Self { functions, bindings, frames, tables: FxHashMap::default() };
        Self { tables: tables::find_tables(program, &facts), ..facts }
    }

    /// The table of constants that a value of a generic body is.
    pub fn table(&self, body: &Body, value: Value) -> Option<&Table> {
        self.tables.get(&tables::binding_of(body, value)?)
    }

    pub fn binding(&self, place: Place) -> Option<Binding> {
        self.bindings.get(&place).copied()
    }
}

fn closed_bindings(program: &Program) -> (FxHashMap<Place, Binding>, FxHashSet<ScopeId>) {
    let mut stores = FxHashMap::<Place, Option<Known>>::default();
    let mut unsettled = FxHashSet::default();
    let mut frames = FxHashSet::default();
    for function in program.functions.values() {
        let body = &function.body;
        let mut note = |place: Place, value: Value| {
            let known = match body.nodes[value].op {
                Op::Constant(constant) => Known::Constant(constant),
                Op::NewClosure(function) => Known::Closure(function),
                _ => Known::Typed(body.ty(value)),
            };
            stores.entry(place).and_modify(|earlier| *earlier = None).or_insert(Some(known));
        };
        for node in body.blocks.values().flat_map(|block| &block.insts).map(|&inst| &body.nodes[inst]) {
            match node.op {
                Op::StoreSlot(scope, slot) => note(Place::Slot(scope, slot), node.operands[1]),
                Op::StoreVariable(variable) => note(Place::Variable(variable), node.operands[0]),
                Op::NewEnvironment(scope) => (0..)
                    .zip(&node.operands)
                    .filter(|&(_, &value)| body.as_constant(value) != Some(Constant::Empty))
                    .for_each(|(slot, &value)| note(Place::Slot(scope, slot), value)),
                Op::Test(Test::Type(Type::EMPTY)) => unsettled.extend(body.nodes[node.operands[0]].op.reads()),
                Op::NewClosure(inner)
                    if program.functions[inner].info.kind == perry_mir::FunctionKind::CoroutineBody =>
                {
                    // One store to a coroutine's frame may run many times.
                    if let Op::NewEnvironment(scope) = body.nodes[node.operands[0]].op {
                        frames.insert(scope);
                    }
                }
                _ => {}
            }
        }
    }
    let closed = stores.into_iter().filter_map(|(place, known)| {
        let (open, in_frame) = match place {
            Place::Slot(scope, _) => (program.scopes[scope].open, frames.contains(&scope)),
            Place::Variable(variable) => (program.variables[variable].open, false),
            _ => (true, false),
        };
        Some((place, Binding { value: known.filter(|_| !open)?, settles: !in_frame && !unsettled.contains(&place) }))
    });
    (closed.collect(), frames)
}

impl FunctionFacts {
    fn new(body: &Body) -> Self {
        let cfg = Cfg::new(body);
        let mut facts = Self {
            loops: Loops::new(&cfg),
            liveness: Liveness::new(body, &cfg),
            cold: cold_blocks(body, &cfg),
            doomed: doomed_blocks(body, &cfg),
            narrowings: Narrowings::new(body, &cfg),
            cfg,
            unexpected: SecondaryMap::new(),
            users: SecondaryMap::new(),
            incoming: SecondaryMap::new(),
            usage: SecondaryMap::new(),
            block_of: SecondaryMap::new(),
            size: 0,
        };
        for block in facts.cfg.order.clone() {
            facts.scan(body, block);
        }
        // What is done with a copy is done with the original. Values come before their copies, but for loops.
        for &block in facts.cfg.order.iter().rev() {
            let data = &body.blocks[block];
            for &copy in data.insts.iter().rev().chain(&data.parameters) {
                let originals = match body.nodes[copy].op {
                    Op::Hint(_) | Op::CheckInitialized(_) => &body.nodes[copy].operands[..],
                    _ => &facts.incoming[copy],
                };
                for &original in originals {
                    facts.usage[original].tested |= facts.usage[copy].tested;
                    facts.usage[original].relied_on |= facts.usage[copy].relied_on;
                }
            }
        }
        facts
    }

    pub fn make_cold(&mut self, body: &Body, block: Block) {
        if !std::mem::replace(&mut self.cold[block], true) {
            self.size -= size_of_block(body, block);
        }
    }

    fn scan(&mut self, body: &Body, block: Block) {
        let data = &body.blocks[block];
        self.size += if self.cold[block] { 0 } else { size_of_block(body, block) };
        data.parameters.iter().for_each(|&parameter| self.block_of[parameter] = Some(block));
        for &inst in &data.insts {
            let node = &body.nodes[inst];
            self.block_of[inst] = Some(block);

            for (index, &operand) in node.operands.iter().enumerate() {
                self.users[operand].push(inst);
                let usage = &mut self.usage[operand];
                usage.used = true;
                match node.op {
                    Op::Test(_) | Op::Not | Op::Runtime(Call::TypeOf | Call::LooseEqual) => usage.tested = true,
                    Op::Call { .. } => usage.relied_on |= index == 0,
                    Op::Runtime(call) => usage.relied_on |= relies_on(call, index),
                    _ => {}
                }
            }
        }
        data.terminator.uses().for_each(|value| self.usage[value].used = true);
        match data.terminator {
            Terminator::Branch { condition, .. } => self.usage[condition].tested = true,
            Terminator::Return(value) => self.usage[value].returned = true,
            _ => {}
        }
        for edge in data.terminator.edges() {
            for (&argument, &parameter) in edge.arguments.iter().zip(&body.blocks[edge.block].parameters) {
                self.users[argument].push(parameter);
                self.incoming[parameter].push(argument);
            }
        }
    }

    /// Whether a division is under a test of the same remainder, as in `if (n % 2 === 0) n /= 2`, and so likely exact.
    pub fn is_exact_division(&self, body: &Body, division: Value) -> bool {
        let (operands, Some(block)) = (&body.nodes[division].operands, self.block_of[division]) else { return false };
        let is_comparison =
            |&user: &Value| matches!(body.nodes[user].op, Op::Runtime(Call::StrictEqual | Call::LooseEqual) | Op::Not);
        let is_guard = |&other: &Value| {
            body.nodes[other].op == Op::Runtime(Call::Remainder)
                && body.nodes[other].operands == *operands
                && self.users[other].iter().all(is_comparison)
                && self.block_of[other].is_some_and(|above| above != block && self.cfg.dominates(above, block))
        };
        // Rounding the quotient is a sign that it may not be whole.
        let is_rounded = |&user: &Value| {
            matches!(body.nodes[user].op, Op::Call { .. } | Op::Runtime(Call::BitOr | Call::BitNot | Call::ShiftRight))
        };
        body.as_constant(operands[0]).is_none()
            && self.users[operands[0]].iter().any(is_guard)
            && !self.users[division].iter().any(is_rounded)
    }

    /// Whether a product or a negation is unlikely to give a -0 that anything sees.
    pub fn hides_negative_zero(&self, body: &Body, value: Value) -> bool {
        let is_signed = |value: Value| matches!(body.nodes[value].op, Op::Runtime(Call::Multiply | Call::Negate));
        let counts = |&user: &Value| {
            matches!(body.nodes[user].op, Op::Runtime(Call::ToNumeric | Call::Increment | Call::Decrement))
        };
        let hides = |&user: &Value| match (&body.nodes[user].op, &body.nodes[user].operands[..]) {
            (Op::Runtime(Call::Add), &[left, right]) => !is_signed(left) || !is_signed(right),
            (Op::Runtime(Call::Subtract), &[left, right]) => left != value || body.as_constant(right).is_some(),
            (
                Op::Runtime(Call::Less | Call::LessOrEqual | Call::Greater | Call::GreaterOrEqual | Call::StrictEqual),
                _,
            ) => true,
            (Op::Runtime(Call::BitAnd | Call::BitOr | Call::BitXor | Call::ShiftLeft | Call::ShiftRight), _) => true,
            (Op::Runtime(Call::GetKeyed | Call::ShiftRightUnsigned | Call::Remainder), _) => true,
            // The start of `for (let step = -reach; ...; step++)`.
            (Op::Parameter, _) => self.users[user].iter().any(counts),
            _ => false,
        };
        let is_square = matches!(body.nodes[value].operands[..], [left, right] if left == right);
        is_signed(value) && (is_square || !self.usage[value].returned && self.users[value].iter().all(hides))
    }

    pub fn loop_depth(&self, value: Value) -> u32 {
        self.block_of[value].map_or(0, |block| self.loops.depth(block))
    }

    /// Every instruction and block parameter, each after those that it takes, but for loops.
    pub fn values<'a>(&'a self, body: &'a Body) -> impl Iterator<Item = Value> + 'a {
        let blocks = self.cfg.order.iter().map(|&block| &body.blocks[block]);
        blocks.flat_map(|data| data.parameters.iter().chain(&data.insts).copied())
    }
}

fn size_of_block(body: &Body, block: Block) -> u32 {
    let is_free = |op: &Op| {
        matches!(op, Op::Hint(_) | Op::CheckInitialized(_) | Op::ClosureEnvironment | Op::Not | Op::ConstructResult)
            || matches!(op, Op::Runtime(Call::ToNumeric | Call::ToReceiver))
    };
    body.blocks[block].insts.iter().filter(|&&inst| !is_free(&body.nodes[inst].op)).count() as u32
}

fn relies_on(call: Call, operand: usize) -> bool {
    match call {
        Call::GetNamed | Call::SetNamed | Call::SetNamedSloppy | Call::IteratorOpen => operand == 0,
        Call::GetKeyed | Call::SetKeyed | Call::SetKeyedSloppy => operand <= 1,
        Call::Add | Call::Subtract | Call::Multiply | Call::Divide | Call::Remainder | Call::Negate => true,
        Call::BitAnd | Call::BitXor | Call::ShiftLeft | Call::ShiftRight | Call::ToNumeric => true,
        _ => false,
    }
}

fn doomed_blocks(body: &Body, cfg: &Cfg) -> SecondaryMap<Block, bool> {
    let mut doomed = SecondaryMap::new();
    for &block in cfg.order.iter().rev() {
        let terminator = &body.blocks[block].terminator;
        doomed[block] =
            !matches!(terminator, Terminator::Return(_)) && terminator.edges().iter().all(|edge| doomed[edge.block]);
    }
    doomed
}

pub fn cold_blocks(body: &Body, cfg: &Cfg) -> SecondaryMap<Block, bool> {
    let mut cold = SecondaryMap::new();
    for &block in cfg.order.iter().rev() {
        let data = &body.blocks[block];
        let edges = data.terminator.edges();
        cold[block] = data.cold
            || matches!(data.terminator, Terminator::Unreachable | Terminator::Exit(_))
            || data.insts.iter().any(|&inst| matches!(body.nodes[inst].op, Op::TakeException | Op::Throw))
            || !edges.is_empty() && edges.iter().all(|edge| cold[edge.block] && !body.blocks[edge.block].cold);
    }
    cold[Body::ENTRY] = false;
    for &block in &cfg.order[1..] {
        let mut forward = cfg.predecessors[block].iter().filter(|&&from| !cfg.retreats(from, block));
        // A loop is worth optimising however it was reached.
        cold[block] = !cfg.starts_cycle(block) && (cold[block] || forward.all(|&from| cold[from]));
    }
    cold
}
