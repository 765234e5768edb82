//! The `perry` command.

use clap::{Args, Parser, ValueEnum};
use perry_driver::{Backend, Evaluator, Failure, Libraries, Options, Stage, graph};
use std::ffi::OsString;
use std::path::PathBuf;
use std::process::ExitCode;

/// A sixth of a large build goes to the system's allocator.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

static LIBRARIES: Libraries = Libraries {
    runtime: include_bytes!(env!("PERRY_RUNTIME_LIBRARY")),
    evaluator: include_bytes!(env!("PERRY_EVALUATOR_LIBRARY")),
};
const DEFAULT_PROFILE: &str = "perry.profile";
const INPUT_TYPES: [&str; 3] = ["module", "commonjs", "script"];

/// An ahead-of-time compiler for TypeScript and JavaScript
#[derive(Parser)]
#[command(name = "perry", version)]
enum Command {
    /// Compile a program, with all that it imports, to one executable
    Compile(Compile),
    /// Run a program at once, compiling each function in memory when it is first called
    Run(Run),
}

#[derive(Args)]
struct Run {
    /// How to read the entry, whatever its name and its package say
    #[arg(long, value_name = "KIND", value_parser = INPUT_TYPES)]
    input_type: Option<String>,
    /// The program's entry module, and then its arguments
    #[arg(required = true, trailing_var_arg = true, value_name = "ENTRY")]
    command: Vec<OsString>,
}

#[derive(Args)]
struct Compile {
    /// The program's entry module
    entry: PathBuf,
    /// Where to write the executable [default: the entry's name without its extension, in the current directory]
    #[arg(short, long, value_name = "PATH")]
    output: Option<PathBuf>,
    /// How to read the entry, whatever its name and its package say
    #[arg(long, value_name = "KIND", value_parser = INPUT_TYPES)]
    input_type: Option<String>,
    /// Keep the evaluator, for a program that reaches `eval` or `Function` in a way that its source does not spell
    #[arg(long)]
    eval: bool,
    /// Keep every built-in, for a program that reaches one by a name that its source does not spell
    #[arg(long)]
    whole_library: bool,
    /// Carry these files in the executable, where `__dirname` and `import.meta` lead to them; may be repeated
    #[arg(long, value_name = "GLOB")]
    embed: Vec<String>,
    /// Replace a global such as `process.env.NODE_ENV` with a constant: JSON, or else a string; may be repeated
    #[arg(long, value_name = "NAME=VALUE")]
    define: Vec<graph::Define>,
    /// The code generator for the program's hot functions
    #[arg(long, value_enum, default_value = "llvm")]
    backend: BackendName,
    /// The oldest processor that must run the executable, or "native" [default: x86-64-v3]
    #[arg(long, value_name = "NAME")]
    cpu: Option<String>,
    /// Keep function names in the executable, for profilers and debuggers
    #[arg(long)]
    keep_symbols: bool,
    /// Make a slow executable that records what it does in FILE each time it runs
    #[arg(long, value_name = "FILE", num_args = 0..=1, default_missing_value = DEFAULT_PROFILE)]
    profile_generate: Option<PathBuf>,
    /// Optimise for what such an executable recorded
    #[arg(long, value_name = "FILE", num_args = 0..=1, default_missing_value = DEFAULT_PROFILE)]
    #[arg(conflicts_with_all = ["profile_generate", "no_optimize"])]
    profile_use: Option<PathBuf>,
    /// Say, by source line, which hot code stayed generic and why
    #[arg(long)]
    explain: bool,
    /// Print the program at a stage of compilation
    #[arg(long, value_enum, value_name = "STAGE")]
    trace: Option<StageName>,
    /// Print only the functions with this name
    #[arg(long, value_name = "NAME", requires = "trace")]
    focus: Option<String>,
    /// Run the verifier of each IR
    #[arg(long, hide = true)]
    verify: bool,
    /// Generate only generic code
    #[arg(long, hide = true)]
    no_optimize: bool,
    /// Make the optimiser's predictions wrong on purpose
    #[arg(long, hide = true, value_name = "SEED")]
    mislead: Option<u64>,
}

#[derive(Clone, Copy, ValueEnum)]
enum BackendName {
    /// The fastest code
    Llvm,
    /// The quickest build
    Cranelift,
}

#[derive(Clone, Copy, ValueEnum)]
enum StageName {
    Hir,
    Mir,
    Lir,
    Llvm,
}

impl From<Compile> for Options {
    fn from(arguments: Compile) -> Self {
        Self {
            entry: arguments.entry,
            output: arguments.output,
            input_type: arguments.input_type.as_deref().and_then(graph::input_type),
            evaluator: if arguments.eval { Evaluator::Always } else { Evaluator::IfReached },
            backend: match arguments.backend {
                BackendName::Llvm => Backend::Llvm,
                BackendName::Cranelift => Backend::Cranelift,
            },
            whole_library: arguments.whole_library,
            embed: arguments.embed,
            defines: arguments.define,
            cpu: arguments.cpu,
            keep_symbols: arguments.keep_symbols,
            explain: arguments.explain,
            profile_generate: arguments.profile_generate,
            profile_use: arguments.profile_use,
            trace: arguments.trace.map(|stage| match stage {
                StageName::Hir => Stage::Hir,
                StageName::Mir => Stage::Mir,
                StageName::Lir => Stage::Lir,
                StageName::Llvm => Stage::Llvm,
            }),
            focus: arguments.focus,
            verify: arguments.verify,
            mislead: arguments.mislead,
            specialize: !arguments.no_optimize,
        }
    }
}

fn main() -> ExitCode {
    let command = Command::parse();
    let compile = std::panic::AssertUnwindSafe(|| match command {
        Command::Compile(arguments) => perry_driver::compile(&arguments.into(), &LIBRARIES),
        Command::Run(Run { input_type, command }) => {
            Err(perry_driver::run(command[0].as_ref(), &input_type.unwrap_or_default(), &command[1..], &LIBRARIES))
        }
    });
    let failure = match std::panic::catch_unwind(compile) {
        Ok(Ok(())) => return ExitCode::SUCCESS,
        Ok(Err(failure)) => failure,
        Err(_) => Failure::Bug("it panicked, as shown above".to_owned()),
    };
    eprintln!("{failure}");
    ExitCode::FAILURE
}
