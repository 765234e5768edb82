//! LIR to machine code through LLVM.
