//! The garbage collector: a copying nursery, a mark-region old space and a space for large cells.
//!
//! # Invariants
//!
//! - **One reservation.** Every space lies in one range of addresses, so a word is a reference exactly when it falls in
//!   that range. Static cells, pointers to outside memory and small raw integers need no description. Raw doubles do,
//!   and only constant layouts have them.
//! - **Old to young.** An old cell that points at a young one is logged, or has that slot's card dirty. An old cell
//!   that is not logged has `NEEDS_BARRIER`; a large one always has it. Only a pretenured cell lacks both,
//!   until it is sealed.
//! - **Nothing is keyed by an address** between collections. Only pinned cells keep theirs.
//!
//! The collector knows tags, and nothing of built-ins. The runtime shows it the rest through [`Roots`].

mod cell;
mod heap;
mod large;
mod major;
mod memory;
mod minor;
mod old;
mod options;
mod policy;
mod pretenure;
mod probe;
mod quarantine;
mod registry;
mod remembered;
mod stack;
mod verify;
mod young;

pub use cell::{MIN_STRING_BYTES, Ref, WEAK_PAIRS, flat_string_bytes};
pub use heap::{Heap, Placement, Roots, Statistics, Visit};
pub use major::{Revive, Reviver, Survivors};
pub use memory::Mapping;
pub use options::Options;
pub use registry::{Outside, RegistryKind};
