//! The commands and their options.

use crate::defaults::{self, Defaults};
use clap::{Args, Parser, Subcommand, ValueEnum, ValueHint};
use perry_driver::{Backend, Evaluator, Failure, Options, Stage, Symbols, graph};
use std::ffi::OsString;
use std::path::PathBuf;

const DEFAULT_PROFILE: &str = "perry.profile";
const INPUT_TYPES: [&str; 3] = ["module", "commonjs", "script"];

/// An ahead-of-time compiler for TypeScript and JavaScript
#[derive(Parser)]
#[command(name = "perry", version)]
pub struct CommandLine {
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Subcommand)]
pub enum Command {
    /// Compile a program, with all that it imports, to one executable
    Compile(Box<Compile>),
    /// Run a program at once, compiling each function in memory when it is first called
    Run(Run),
    /// List whatever a program uses that Perry lacks, without building it
    Check(Check),
    /// Test that this machine can build and run programs
    Doctor,
    /// Show where the build cache is and how large, or empty it
    Cache {
        #[command(subcommand)]
        action: Option<CacheAction>,
    },
    /// Print the script that completes this command in a shell
    Completions { shell: clap_complete::Shell },
}

impl Command {
    pub fn format(&self) -> Format {
        match self {
            Self::Compile(arguments) => arguments.program.format,
            Self::Check(arguments) => arguments.program.format,
            _ => Format::Text,
        }
    }
}

#[derive(Subcommand)]
pub enum CacheAction {
    /// Print its folder
    Path,
    /// Empty it
    Clean,
}

#[derive(Args)]
pub struct Run {
    /// How to read the entry, whatever its name and its package say
    #[arg(long, value_name = "KIND", value_parser = INPUT_TYPES)]
    pub input_type: Option<String>,
    /// Start the program again whenever one of its sources changes
    #[arg(long)]
    pub watch: bool,
    /// The program's entry module, and then its arguments [default: perry.entry in package.json]
    #[arg(trailing_var_arg = true, value_name = "ENTRY", value_hint = ValueHint::FilePath)]
    pub command: Vec<OsString>,
}

#[derive(Args)]
pub struct Check {
    #[command(flatten)]
    pub program: Program,
}

/// What decides which modules a program has.
#[derive(Args)]
pub struct Program {
    /// The program's entry module [default: perry.entry in package.json]
    entry: Option<PathBuf>,
    /// How to read the entry, whatever its name and its package say
    #[arg(long, value_name = "KIND", value_parser = INPUT_TYPES)]
    input_type: Option<String>,
    /// Replace a global such as `process.env.NODE_ENV` with a constant: JSON, or else a string; may be repeated
    #[arg(long, value_name = "NAME=VALUE")]
    define: Vec<graph::Define>,
    /// Ignore the "perry" field of package.json
    #[arg(long, requires = "entry")]
    no_defaults: bool,
    /// How to write errors, warnings and results
    #[arg(long, value_enum, default_value = "text")]
    format: Format,
}

#[derive(Args)]
pub struct Compile {
    #[command(flatten)]
    program: Program,
    /// Where to write the executable [default: the entry's name without its extension, in the current directory]
    #[arg(short, long, value_name = "PATH")]
    output: Option<PathBuf>,
    /// Carry these files in the executable, where `__dirname` and `import.meta` lead to them; may be repeated
    #[arg(long, value_name = "GLOB")]
    embed: Vec<String>,
    /// Keep the evaluator, for a program that reaches `eval` or `Function` in a way that its source does not spell
    #[arg(long)]
    eval: bool,
    /// Keep every built-in, for a program that reaches one by a name that its source does not spell
    #[arg(long)]
    whole_library: bool,
    /// Leave out the source text, which only `Function.prototype.toString` shows
    #[arg(long)]
    no_source: bool,

    /// The machine to build for: x86_64-linux or aarch64-linux [default: this one]
    #[arg(long, value_name = "NAME", help_heading = "Target")]
    target: Option<String>,
    /// The oldest processor that must run the executable, or "native" [default: x86-64-v3]
    #[arg(long, value_name = "NAME", help_heading = "Target")]
    cpu: Option<String>,
    /// Link the C library in, so that the executable runs in an empty container
    #[arg(long = "static", help_heading = "Target")]
    is_static: bool,

    /// The code generator for the program's hot functions [default: llvm]
    #[arg(long, value_enum, help_heading = "Speed")]
    backend: Option<BackendName>,
    /// Make a slow executable that records what it does in FILE each time it runs
    #[arg(long, value_name = "FILE", num_args = 0..=1, default_missing_value = DEFAULT_PROFILE, help_heading = "Speed")]
    profile_generate: Option<PathBuf>,
    /// Optimise for what such an executable recorded
    #[arg(long, value_name = "FILE", num_args = 0..=1, default_missing_value = DEFAULT_PROFILE, help_heading = "Speed")]
    #[arg(conflicts_with_all = ["profile_generate", "no_optimize"])]
    profile_use: Option<PathBuf>,
    /// Say, by source line, which hot code stayed generic and why
    #[arg(long, help_heading = "Speed", conflicts_with = "format")]
    explain: bool,

    /// Keep function names and source lines in the executable, for debuggers and profilers
    #[arg(long, help_heading = "Looking inside")]
    debug_symbols: bool,
    /// Keep function names alone
    #[arg(long, help_heading = "Looking inside")]
    keep_symbols: bool,
    /// Say which packages and which parts of the runtime take the space
    #[arg(long, help_heading = "Looking inside")]
    size_report: bool,
    /// Print the program at a stage of compilation
    #[arg(long, value_enum, value_name = "STAGE", help_heading = "Looking inside", conflicts_with = "format")]
    trace: Option<StageName>,
    /// Print only the functions with this name
    #[arg(long, value_name = "NAME", requires = "trace", help_heading = "Looking inside")]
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

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Format {
    /// For people, on standard error
    Text,
    /// For tools: an object on each line of standard output
    Json,
}

#[derive(Clone, Copy, ValueEnum, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum BackendName {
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

impl Program {
    /// Also gives the defaults that are about other things.
    pub fn into_options(self) -> Result<(Options, Defaults), Failure> {
        let entry = self.entry.map_or_else(defaults::entry, Ok)?;
        let defaults = if self.no_defaults { Defaults::default() } else { Defaults::for_entry(&entry)? };
        let input_type = self.input_type.as_deref().and_then(graph::input_type);
        // The last definition of a name counts.
        let defines = [defaults.define.0.clone(), self.define].concat();
        Ok((Options { entry, input_type, defines, ..Options::default() }, defaults))
    }
}

impl Compile {
    pub fn into_options(self) -> Result<Options, Failure> {
        let (options, defaults) = self.program.into_options()?;
        let in_package = |pattern| graph::Embed { folder: defaults.folder.clone(), pattern };
        let embed = defaults.embed.into_iter().map(in_package).chain(self.embed.into_iter().map(Into::into)).collect();
        Ok(Options {
            output: self.output.or(defaults.output),
            evaluator: if self.eval || defaults.eval { Evaluator::Always } else { Evaluator::IfReached },
            backend: match self.backend.or(defaults.backend) {
                Some(BackendName::Llvm) | None => Backend::Llvm,
                Some(BackendName::Cranelift) => Backend::Cranelift,
            },
            whole_library: self.whole_library || defaults.whole_library,
            embed,
            target: self.target.or(defaults.target),
            cpu: self.cpu.or(defaults.cpu),
            is_static: self.is_static || defaults.is_static,
            symbols: match (self.debug_symbols, self.keep_symbols) {
                (true, _) => Symbols::NamesAndLines,
                (false, true) => Symbols::Names,
                (false, false) => Symbols::None,
            },
            omit_source: self.no_source || defaults.no_source,
            size_report: self.size_report,
            explain: self.explain,
            profile_generate: self.profile_generate,
            profile_use: self.profile_use,
            trace: self.trace.map(|stage| match stage {
                StageName::Hir => Stage::Hir,
                StageName::Mir => Stage::Mir,
                StageName::Lir => Stage::Lir,
                StageName::Llvm => Stage::Llvm,
            }),
            focus: self.focus,
            verify: self.verify,
            mislead: self.mislead,
            specialize: !self.no_optimize,
            ..options
        })
    }
}
