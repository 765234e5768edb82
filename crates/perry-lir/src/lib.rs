//! LIR: machine operations, and the only thing that a back end sees. It knows nothing of JavaScript.
//!
//! A function is built in SSA form, with block parameters. Root assignment then adds [`Op::Reload`], the one
//! instruction that redefines a value; a back end treats such values as variables. All functions use the C convention
//! and keep a frame pointer. Floating point is exact, and integer arithmetic wraps.

mod data;
mod function;
mod object;
mod op;
mod print;
mod verify;

pub use data::{Data, Label, Line, Linkage, Module, Relocation, Signature, Symbol, SymbolInfo, SymbolKind, Symbols};
pub use function::{Block, BlockData, Edge, Function, Inst, Terminator, Tier, Value};
pub use object::{Code, Object, SiteRange, Target};
pub use op::{
    Access, Address, BinaryOp, CallEffects, Callee, Condition, Conversion, Memory, Op, Region, Type, UnaryOp,
};
pub use print::print;
pub use verify::verify;
