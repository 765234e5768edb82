//! Async functions.

pub(super) use crate::builtins::promise::start_async;
