//! The evaluator with the module graph added, so that it can compile a whole program for `perry run`.
//!
//! It is a library of its own so that compiled programs need not carry the resolver and the sources of Node's modules.

use perry_abi::evaluator::{Interface, Reply, Request};

#[unsafe(no_mangle)]
pub static PERRY_RUNNER: Interface = Interface { compile, ..perry_eval::INTERFACE };

/// # Safety
/// The request must be as [`Request`] describes it.
unsafe extern "C" fn compile(request: &Request) -> Reply {
    let load = |entry: &str, input_type: &str| {
        let options = perry_graph::Options { input_type: perry_graph::input_type(input_type), ..Default::default() };
        perry_graph::load(entry.as_ref(), &options).map_err(|diagnostics| diagnostics.to_string())
    };
    // SAFETY: the caller's promise.
    unsafe { perry_eval::compile_with(request, load) }
}
