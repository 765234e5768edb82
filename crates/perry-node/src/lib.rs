//! The event loop and host bindings.
