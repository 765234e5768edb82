//! Which blocks of a library function can run in one context.
//!
//! The library handles every case of the specification, and a call site takes few of them. Following only those keeps
//! `reduce` without an initial value from muddying `reduce` with one. A user's tests are not followed: the analysis
//! leaves out the `undefined` of a missing element, which is just what such tests look for.

use super::solver::Solver;
use super::{Guess, kind};
use perry_mir::{Block, Body, Op, Terminator, Test, Type, Value};

impl Solver<'_> {
    /// Opens whatever edges the guesses of the running context now allow.
    pub fn open_paths(&mut self) {
        let (context, body) = (self.site.0, self.body());
        if self.found.contexts[context].open_edges.is_none() {
            return;
        }
        for &block in &self.facts.functions[self.function()].cfg.order {
            if !self.found.contexts[context].reaches(block) {
                continue;
            }
            let terminator = &body.blocks[block].terminator;
            for (index, edge) in terminator.edges().into_iter().enumerate() {
                let is_possible = match *terminator {
                    Terminator::Branch { condition, .. } => self.may_be(condition, index == 0),
                    _ => true,
                };
                let edges = self.found.contexts[context].open_edges.as_mut().expect("it was there above");
                if is_possible && !edges[edge.block].contains(&block) {
                    edges[edge.block].push(block);
                    let data = &body.blocks[edge.block];
                    data.parameters.iter().chain(&data.insts).for_each(|&value| self.enqueue((context, value)));
                }
            }
        }
    }

    fn may_be(&mut self, condition: Value, truth: bool) -> bool {
        let node = &self.body().nodes[condition];
        match node.op {
            Op::Not => self.may_be(node.operands[0], !truth),
            Op::Test(Test::Type(ty)) if ty.is(Type::NULLISH) => {
                let (guess, sought) = (self.value(node.operands[0]), Guess::unknown().within(ty).kinds & kind::NULLISH);
                guess.is_weak() || if truth { guess.has(sought) } else { !guess.without(sought).is_empty() }
            }
            _ => true,
        }
    }

    /// What a block parameter takes along the edges that are open.
    pub fn merge_arguments(&mut self, parameter: Value) -> Guess {
        let (facts, body) = (&self.facts.functions[self.function()], self.body());
        let Some(block) = facts.block_of[parameter] else { return Guess::default() };
        let position = body.blocks[block].parameters.iter().position(|&other| other == parameter).unwrap_or(0);
        let mut merged = Guess::default();
        for &from in &facts.cfg.predecessors[block] {
            let edges = &self.found.contexts[self.site.0].open_edges;
            if edges.as_ref().is_none_or(|open| open[block].contains(&from)) {
                let all = body.blocks[from].terminator.edges().into_iter().enumerate();
                for (index, edge) in all.filter(|(_, edge)| edge.block == block) {
                    merged.join(&self.value_leaving(edge.arguments[position], from, Some(index)));
                }
            }
        }
        merged
    }
}

impl super::Context {
    pub fn reaches(&self, block: Block) -> bool {
        block == Body::ENTRY || self.open_edges.as_ref().is_none_or(|edges| !edges[block].is_empty())
    }
}
