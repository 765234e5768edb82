//! What waits for the running job, for the `async` frames of a stack trace. Nothing is noted until a trace asks.

use super::combinators::{self, Combinator};
use super::*;
use perry_abi::program::FunctionRecord;

/// Promises can wait for one another in a ring.
const MAX_LINKS: usize = 1000;

#[derive(Clone, Copy)]
pub enum Awaiting {
    /// An async function's state machine, at the suspension with this number.
    Function {
        machine: &'static FunctionRecord,
        suspension: u32,
    },
    Element {
        combinator: Combinator,
        index: u32,
    },
}

/// Innermost first, for as long as each promise has exactly one reaction.
pub fn awaiting<'h>(cx: &'h Scope) -> impl Iterator<Item = Awaiting> + 'h {
    let links =
        std::iter::successors(jobs::subject(cx).map(|promise| (promise, None)), |&(promise, _)| waiter(promise));
    links.take(MAX_LINKS).filter_map(|(_, awaiting)| awaiting)
}

/// The promise that depends on this one, and any frame that it stands for.
fn waiter(promise: Value<'_>) -> Option<(Value<'_>, Option<Awaiting>)> {
    let is_pending = promise.has_tag(Tag::Promise) && state(promise) == State::Pending;
    let reaction = is_pending.then(|| promise.at(RESULT)).filter(|it| !it.is_empty() && it.at(NEXT).is_empty())?;
    if !reaction.has_tag(Tag::Promise) {
        let (whole, combinator) = combinators::whole_of(reaction)?;
        return Some((whole, Some(Awaiting::Element { combinator, index: reaction.word(SECOND) as u32 })));
    }
    let body = Some(reaction.at(FIRST)).filter(|body| reaction.word(FLAGS) & RUNNING != 0 && !body.is_empty());
    let function = |body: Value| Awaiting::Function {
        machine: function::record(body),
        suspension: body.at(function::ENVIRONMENT).word(1) as u32 >> 2,
    };
    Some((reaction, body.map(function)))
}
