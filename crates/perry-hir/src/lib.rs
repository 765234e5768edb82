//! Parsing, binding, early errors and lowering to a tree.
