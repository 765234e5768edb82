//! The results, as a Markdown table that is printed a row at a time.

use crate::arm::{Arm, Measurement};

const WIDTH: usize = 26;

pub struct Table {
    /// For each arm but the first, and then for the fastest of those: its times over the first arm's.
    ratios: Vec<Vec<f64>>,
    /// The first arm's peak memory over that of the leanest other arm.
    shares: Vec<f64>,
    complete: bool,
}

impl Table {
    pub fn start(arms: &[Arm]) -> Self {
        let mut titles: Vec<_> = arms.iter().map(Arm::to_string).collect();
        titles.extend((arms.len() > 2).then(|| "fastest of those".to_owned()));
        let ratios = vec![Vec::new(); titles.len() - 1];
        titles.push("memory over the leanest".to_owned());
        println!("A ratio above 1 means that {} is faster.\n", arms[0]);
        line("program", &titles);
        line("---", &vec!["--:".to_owned(); titles.len()]);
        Self { ratios, shares: Vec::new(), complete: true }
    }

    pub fn row(&mut self, name: &str, results: &[Option<Measurement>]) {
        self.complete &= results.iter().all(Option::is_some);
        let describe = |at: Measurement| format!("{:.1} ms {:4.0} MB", at.milliseconds, at.megabytes);
        let mut cells: Vec<_> = results.iter().map(|result| result.map_or("failed".to_owned(), describe)).collect();
        cells.resize(self.ratios.len() + 1, String::new());
        let mut times: Vec<_> = results[1..].iter().map(|result| result.map(|at| at.milliseconds)).collect();
        times.push(times.iter().flatten().copied().reduce(f64::min));
        for ((cell, ratios), time) in cells[1..].iter_mut().zip(&mut self.ratios).zip(times) {
            if let Some(ratio) = time.zip(results[0]).map(|(time, first)| time / first.milliseconds) {
                *cell += &format!(" {ratio:5.2}x");
                ratios.push(ratio);
            }
        }
        let leanest = results[1..].iter().flatten().map(|at| at.megabytes).reduce(f64::min);
        let share = results[0].zip(leanest).map(|(first, leanest)| first.megabytes / leanest);
        cells.push(share.map(|share| format!("{share:.2}x")).unwrap_or_default());
        self.shares.extend(share);
        line(name, &cells);
    }

    /// Says whether every arm ran every program.
    pub fn finish(self) -> bool {
        let means = self.ratios.iter().chain([&self.shares]).map(|ratios| geomean(ratios));
        line("geomean", &[String::new()].into_iter().chain(means).collect::<Vec<_>>());
        self.complete
    }
}

pub fn geomean(ratios: &[f64]) -> String {
    match ratios.len() {
        0 => String::new(),
        count => format!("{:.2}x", (ratios.iter().map(|ratio| ratio.ln()).sum::<f64>() / count as f64).exp()),
    }
}

fn line(name: &str, cells: &[String]) {
    println!("| {name:18} |{}", cells.iter().map(|cell| format!(" {cell:>WIDTH$} |")).collect::<String>());
}
