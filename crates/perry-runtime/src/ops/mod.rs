//! The specification's abstract operations, by its names.

mod compare;
mod convert;
mod property;

pub use compare::*;
pub use convert::*;
pub use property::*;
