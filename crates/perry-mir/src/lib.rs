//! JavaScript operations in SSA form.
