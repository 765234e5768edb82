//! Whole-program prediction, specialisation and passes over MIR.
