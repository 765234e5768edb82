//! LIR: machine operations, and the only thing that a back end sees. It knows nothing of JavaScript.
//!
//! A function is built in SSA form, with block parameters. Root assignment then adds [`Op::Reload`], the one
//! instruction that redefines a value; a back end treats such values as variables. All functions use the C convention
//! and keep a frame pointer. Floating point is exact, and integer arithmetic wraps.

mod data;
mod function;
mod op;

pub use data::{Data, Linkage, Module, Relocation, Signature, Symbol, SymbolInfo, SymbolKind, Symbols};
pub use function::{Block, BlockData, Edge, Function, Inst, Terminator, Value};
pub use op::{Access, Address, BinaryOp, CallEffects, Callee, Condition, Conversion, Memory, Op, Region, Type, UnaryOp};
