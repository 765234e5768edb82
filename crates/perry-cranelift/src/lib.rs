//! LIR to machine code through Cranelift.
