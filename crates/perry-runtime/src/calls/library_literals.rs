//! Regular expression and BigInt literals.

pub use crate::builtins::bigint::to_bigint as parse_bigint;
pub use crate::builtins::regexp::from_literal as new_regexp;
