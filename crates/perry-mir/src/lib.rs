//! MIR: JavaScript operations in SSA form, with explicit effects and exception edges.
//!
//! A [`Program`] holds *generic* bodies, which are right for every value. The optimiser turns it into an [`Image`],
//! which adds *specialised* bodies that guard their assumptions and leave for generic code when one fails. This crate
//! knows nothing of syntax or machines.
//!
//! # Generic bodies
//!
//! Most operations are [`Op::Runtime`]: a row of the table of runtime calls, whose operands are its parameters other
//! than the cache. An `Int` parameter takes an integer constant. Code generation supplies inline fast paths. The
//! optimiser recognises these forms, so a front end should keep to them:
//!
//! - The entry block's parameters are the callee, `this`, `new.target`, the formal parameters, and last, if
//!   [`FunctionInfo::collects_from`] is set, a fresh array of the arguments from that position on. A sloppy function
//!   that uses `this` applies `ToReceiver`. A class constructor tests `new.target` itself.
//! - `arguments` is `NewArguments` of such an array. Where it is used only as `arguments.length`, as a read of
//!   `arguments[i]` that an array would answer alike, or as the last argument of `.apply` or first of `slice.call`,
//!   the optimiser removes the object; the front end need not.
//! - `new C(a)` is `t = CreateThis(C, C, text)`, `r = Call(C, t, C, a)`, `ConstructResult(r, t)`; `super(a)` is the
//!   same with `ParentOf(class)` and the current `new.target`. Field initialisers are emitted in the constructor
//!   itself where they can be, as `DefineNamed`.
//! - A class is `NewClosure`, `CreateClass`, then `DefineMethod` for each member. A class that is evaluated at most once
//!   has constant private names and uses the named calls; any other uses `NewPrivateName` and the keyed ones. A private
//!   method is a closure in an ordinary binding, and its brand check is a read of the class's brand.
//! - An object literal is `NewObject` for its leading plain members and methods, or `CloneObject` if it starts with a
//!   spread; then `DefineNamed`, `DefineKeyed`, `DefineMethod`, `CopyProperties`. An array literal is `NewArray`, then
//!   `AppendElement` and `AppendSpread`. A constant key that is an array index uses the keyed calls.
//! - `for...of` and array patterns use the four `Iterator` calls, counting steps with `Increment`, and test each step
//!   with `Is(EMPTY)`.
//! - `typeof x === "number"`, `x == null`, `x === undefined`, `x === null` and defaults are [`Op::is`]. `!==` and `!=`
//!   add [`Op::Not`]. `x++` is `ToNumeric` then `Increment`. A template is `Concatenate` of `ToString`s.
//! - The unshadowed globals `undefined`, `NaN` and `Infinity` are constants. A BigInt literal or template object is
//!   made once, and kept in a module variable that is tested with `Is(EMPTY)`.
//! - A binding's initialisation is a store like any other. If the program has only one store to a module variable or
//!   an environment slot, the optimiser takes any non-`EMPTY` value read from it to come from that store.
//!
//! # Coroutines
//!
//! A generator or async function is two functions. The first makes the frame, an environment whose slot 0 is the state
//! and which has a slot for each value that lives across a suspension, and passes a closure of the second over that
//! frame to `NewGenerator`, `NewAsyncGenerator` or `StartAsync`. The second is a [`FunctionKind::CoroutineBody`] with
//! the parameters `(mode, sent)`, which switches on the state; see [`perry_abi::calls::coroutine`]. It passes what it
//! returns through [`Op::Suspend`], and what it is sent through [`Op::Resumed`].

pub mod blame;
mod body;
pub mod cfg;
mod image;
mod op;
mod print;
mod program;
mod types;
mod verify;

pub use body::{Block, BlockData, Body, Edge, Node, Terminator, Value};
pub use image::{
    AssumptionInfo, Convention, Exit, ExitId, Frame, Heat, Image, Inlined, InlinedId, InstanceInfo, LayoutInfo, Point,
    Remark, ShapeInfo, Source, Sunk, Unit, UnitId,
};
pub use op::{Allocation, Comparison, Constant, DoubleOp, Field, IntChecks, IntOp, Key, Op, Place, Storage, Test};
pub use print::print_body;
pub use program::{
    FileId, Function, FunctionId, FunctionInfo, FunctionKind, Helper, ModuleInfo, ModuleKind, PrivateId, PrivateName,
    Program, ScopeId, ScopeInfo, SourceFile, StringId, Strings, VariableId, VariableInfo,
};
pub use types::{Representation, Type};
pub use verify::verify_body;
