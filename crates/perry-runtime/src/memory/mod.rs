//! Values, handles and allocation: everything through which the rest of the runtime touches the heap.

pub(crate) mod allocate;
pub(crate) mod persistent;
pub(crate) mod scope;
pub(crate) mod table;
pub(crate) mod value;
