//! The evaluator: our own front end and Cranelift, behind the interface of [`perry_abi::evaluator`].
//!
//! It is a shared library, so that it is compiled once, with the compiler, and costs a program that carries it nothing
//! until it is used. It makes generic code, and compiles each function on its first call. It knows nothing of the heap.

mod image;
mod machine;

use std::sync::LazyLock;

use perry_abi::evaluator::{Goal, Interface, Reply, Request};
use perry_abi::program::Table;
use perry_codegen::Piecewise;
use perry_hir::{Dynamic, SourceKind, Surroundings};
use perry_ssa::{Content, Unit};

#[unsafe(no_mangle)]
pub static PERRY_EVALUATOR: Interface = INTERFACE;

pub const INTERFACE: Interface =
    Interface { compile, finish: machine::finish, locate: machine::locate, contains: machine::contains };

/// Builds a whole program from the path of its entry and its input type, or gives the diagnostics.
pub type Load = fn(&str, &str) -> Result<perry_mir::Program, String>;

static THREADS: LazyLock<rayon::ThreadPool> = LazyLock::new(|| {
    rayon::ThreadPoolBuilder::new().stack_size(perry_hir::STACK_SIZE).build().expect("the compiler's threads start")
});

/// Text this short cannot nest deeply enough to need the compiler's own stacks, nor gain from its threads.
const MAX_LOCAL_BYTES: usize = 2048;

thread_local! {
    /// A pool of the calling thread alone, in which the compiler's parallel loops run with no switch of thread.
    static LOCAL: Option<rayon::ThreadPool> = rayon::ThreadPoolBuilder::new().num_threads(1).use_current_thread().build().ok();
}

/// The part of a request that can go to another thread.
struct Source<'a> {
    goal: Goal,
    text: &'a str,
    detail: &'a str,
    body: u32,
    first_variable: u32,
    first_cache: u32,
    load: Load,
}

/// # Safety
/// The request must be as [`Request`] describes it.
unsafe extern "C" fn compile(request: &Request) -> Reply {
    // SAFETY: the caller's promise.
    unsafe { compile_with(request, |_, _| Err("only the runner loads programs".into())) }
}

/// # Safety
/// The request must be as [`Request`] describes it.
pub unsafe fn compile_with(request: &Request, load: Load) -> Reply {
    let Request { goal, body, first_variable, first_cache, .. } = *request;
    // SAFETY: the caller promises that both are live UTF-8.
    let [text, detail] = [&request.text, &request.detail].map(|it| unsafe { str::from_utf8_unchecked(it.as_slice()) });
    let source = Source { goal, text, detail, body, first_variable, first_cache, load };
    let is_short = goal != Goal::Program && text.len() <= MAX_LOCAL_BYTES;
    match LOCAL.with(|local| local.as_ref().filter(|_| is_short).unwrap_or_else(|| &THREADS).install(|| lower(&source)))
    {
        Ok((pieces, data)) => {
            // SAFETY: the caller's promise.
            let ((placed, records), calls) =
                unsafe { (image::place(pieces, &data, request), request.calls.as_slice()) };
            let program = placed.program as *const _;
            machine::defer(placed, records, calls);
            Reply { program, error: Table::EMPTY }
        }
        Err(message) => Reply { program: std::ptr::null(), error: Table::new(message.leak().as_bytes()) },
    }
}

fn lower(source: &Source) -> Result<(Piecewise, Vec<perry_lir::Data>), String> {
    let image = perry_opt::leave_generic(build(source)?, source.goal != Goal::Program);
    Piecewise::new(image, &perry_codegen::Options { first_cache: source.first_cache, ..Default::default() })
}

fn build(source: &Source) -> Result<perry_mir::Program, String> {
    let (kind, dynamic) = match source.goal {
        Goal::DirectEval => (SourceKind::Eval, Dynamic::Direct(Surroundings::decode(source.detail))),
        Goal::IndirectEval => (SourceKind::Eval, Dynamic::Indirect),
        Goal::Function => (SourceKind::Eval, Dynamic::Function { body: source.body }),
        Goal::Script => (SourceKind::Script, Dynamic::Indirect),
        Goal::Program => return (source.load)(source.text, source.detail),
    };
    let options = perry_hir::Options { kind, dynamic: Some(dynamic), ..Default::default() };
    let module = perry_hir::lower(source.text, &options).map_err(|mut errors| errors.swap_remove(0).message)?;
    let unit = Unit::new("<anonymous>".into(), source.text.into(), Content::Code(Box::new(module)));
    Ok(perry_ssa::build_dynamic(unit, source.first_variable))
}
