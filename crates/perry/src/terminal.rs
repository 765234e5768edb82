//! All that the command says: reports, progress and results, for people or for tools.

use crate::arguments::Format;
use anstream::{AutoStream, ColorChoice};
use indicatif::{ProgressBar, ProgressStyle};
use perry_driver::graph::Report;
use perry_driver::{Built, Group, Observer, Share};
use serde_json::json;
use std::fmt::Write as _;
use std::io::{self, IsTerminal, Write};
use std::time::Duration;

/// In each group of a size report, the rest are summed.
const LISTED_SHARES: usize = 12;

pub struct Terminal {
    format: Format,
    /// It draws nothing unless standard error is a terminal.
    progress: ProgressBar,
}

/// A reader that stops early, as `head` does, is no error.
pub fn print(text: &str) {
    _ = io::stdout().write_all(text.as_bytes());
}

/// In the units of `docs/`: powers of ten.
pub fn size(bytes: u64) -> String {
    indicatif::DecimalBytes(bytes).to_string()
}

impl Terminal {
    pub fn new(format: Format) -> Self {
        let progress = if format == Format::Text { ProgressBar::no_length() } else { ProgressBar::hidden() };
        let line = |state: &indicatif::ProgressState, out: &mut dyn std::fmt::Write| {
            let seconds = state.elapsed().as_secs();
            _ = match state.len() {
                Some(_) => write!(out, "[{seconds} s] {:3.0}%", state.fraction() * 100.0),
                None => write!(out, "[{seconds} s]"),
            };
        };
        let style = ProgressStyle::with_template("{msg} {state}").expect("it is valid").with_key("state", line);
        Self { format, progress: progress.with_style(style) }
    }

    pub fn show(&self, report: &Report) {
        if self.format == Format::Json {
            let mut object = report.to_json();
            object["type"] = "diagnostic".into();
            return print(&format!("{object}\n"));
        }
        // This heeds `NO_COLOR` and its relatives.
        let in_colour = AutoStream::choice(&io::stderr()) != ColorChoice::Never;
        self.say(&(report.render(in_colour) + if report.place.is_some() { "\n" } else { "" }));
    }

    pub fn say(&self, line: &str) {
        self.progress.suspend(|| _ = writeln!(io::stderr(), "{line}"));
    }

    pub fn end_progress(&self) {
        self.progress.finish_and_clear();
    }

    pub fn announce(&self, built: &Built) {
        let Built { path, bytes, shares } = built;
        if self.format == Format::Json {
            let share = |it: &Share| json!({ "group": title(it.group), "name": it.name, "bytes": it.bytes });
            let (path, shares) = (path.to_string_lossy(), shares.iter().map(share).collect::<Vec<_>>());
            return print(&format!(
                "{}\n",
                json!({ "type": "executable", "path": path, "bytes": bytes, "shares": shares })
            ));
        }
        print(&size_table(built));
        if io::stderr().is_terminal() {
            let seconds = self.progress.elapsed().as_secs_f64();
            self.say(&format!("Wrote {} ({}) in {seconds:.1} s", path.display(), size(*bytes)));
        }
    }
}

impl Observer for Terminal {
    fn stage(&self, name: &'static str, steps: Option<usize>) {
        steps.map_or_else(|| self.progress.unset_length(), |steps| self.progress.set_length(steps as u64));
        self.progress.set_message(name);
        if !self.progress.is_hidden() {
            self.progress.enable_steady_tick(Duration::from_millis(200));
        }
    }

    fn advance(&self, steps: usize) {
        self.progress.inc(steps as u64);
    }

    fn report(&self, report: &Report) {
        self.show(report);
    }
}

fn title(group: Group) -> &'static str {
    match group {
        Group::Program => "Program",
        Group::NodeModules => "Node's modules",
        Group::Data => "Data",
        Group::Runtime => "Runtime",
    }
}

fn size_table(built: &Built) -> String {
    let mut table = String::new();
    let mut row = |indent: &str, name: &str, shares: &[Share]| {
        let bytes: u64 = shares.iter().map(|share| share.bytes).sum();
        _ = writeln!(table, "{:>10} {:5.1}%  {indent}{name}", size(bytes), bytes as f64 * 100.0 / built.bytes as f64);
    };
    for shares in built.shares.chunk_by(|left, right| left.group == right.group) {
        let (listed, rest) = shares.split_at(shares.len().min(LISTED_SHARES));
        row("", title(shares[0].group), shares);
        listed.chunks(1).for_each(|share| row("  ", &share[0].name, share));
        if !rest.is_empty() {
            row("  ", &format!("{} more", rest.len()), rest);
        }
    }
    if !built.shares.is_empty() {
        row("", "Total", &built.shares);
    }
    table
}
