//! The results as a bar chart. Each program's bars are to the scale of its slowest arm.

use crate::Outcome;
use crate::arm::Arm;
use std::fmt::Write;

const COLOURS: [&str; 6] = ["#d55e00", "#0072b2", "#009e73", "#cc79a7", "#e69f00", "#56b4e9"];
const LEFT: usize = 160;
const LONGEST: f64 = 480.0;
const BAR: usize = 12;
const GAP: usize = 10;

pub fn draw(arms: &[Arm], outcomes: &[Outcome]) -> String {
    let (mut shapes, mut top) = (String::new(), 58);
    _ = writeln!(
        shapes,
        r#"<text x="{LEFT}" y="20" font-size="14">Time for a whole process. Shorter is faster.</text>"#
    );
    for ((arm, colour), x) in arms.iter().zip(COLOURS.iter().cycle()).zip((LEFT..).step_by(90)) {
        _ = writeln!(shapes, r#"<rect x="{x}" y="32" width="10" height="10" fill="{colour}"/>"#);
        _ = writeln!(shapes, r#"<text x="{}" y="41">{arm}</text>"#, x + 14);
    }
    for Outcome { name, results } in outcomes {
        let (name, middle) = (name.replace('&', "&amp;").replace('<', "&lt;"), top + arms.len() * BAR / 2 + 4);
        _ = writeln!(shapes, r#"<text x="{}" y="{middle}" text-anchor="end" font-size="12">{name}</text>"#, LEFT - 8);
        let slowest = results.iter().flatten().map(|it| it.milliseconds).fold(0.0, f64::max);
        for (result, colour) in results.iter().zip(COLOURS.iter().cycle()) {
            let width = result.map_or(0, |it| (it.milliseconds / slowest * LONGEST) as usize);
            let label = result.map_or("failed".into(), |it| format!("{:.0} ms", it.milliseconds));
            _ = writeln!(
                shapes,
                r#"<rect x="{LEFT}" y="{top}" width="{width}" height="{}" fill="{colour}"/>"#,
                BAR - 1
            );
            _ = writeln!(shapes, r#"<text x="{}" y="{}">{label}</text>"#, LEFT + width + 4, top + BAR - 3);
            top += BAR;
        }
        top += GAP;
    }
    let frame = format!(
        r#"xmlns="http://www.w3.org/2000/svg" width="720" height="{top}" font-family="sans-serif" font-size="10""#
    );
    format!("<svg {frame}>\n<rect width=\"100%\" height=\"100%\" fill=\"white\"/>\n{shapes}</svg>\n")
}
