//! The arithmetic behind `Math`, `Number`, `BigInt` and `Date`. It knows nothing of the heap.

pub mod calendar;
pub mod date_parser;
pub mod elementary;
pub mod format;
pub mod half;
pub mod magnitude;
pub mod zone;
