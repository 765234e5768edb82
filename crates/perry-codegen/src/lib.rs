//! From MIR to LIR: fast paths, shadow-stack slots and static data.
