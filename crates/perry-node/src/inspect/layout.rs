//! Putting an object's items on one line, one to a line, or in columns.

use super::{Inspector, text, width};

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Extras {
    #[default]
    Properties,
    /// Elements, which may go in columns, and then any properties.
    List,
}

/// What surrounds the items.
#[derive(Default)]
pub(super) struct Outline {
    /// What the object is apart from its properties, such as `[Function: f]`.
    pub base: String,
    pub open: String,
    pub close: &'static str,
    pub extras: Extras,
    /// Whether columns are aligned to the right.
    pub is_numeric: bool,
}

impl Inspector<'_> {
    pub(super) fn arrange(&self, outline: Outline, mut items: Vec<String>, depth: usize) -> String {
        let Outline { base, open, close, .. } = &outline;
        let (margin, count) = (" ".repeat(self.indentation), items.len());
        let fits = |items: &[String], start: usize| {
            let total =
                start + items.len() + items.iter().map(|item| text::length(item, self.options.colors)).sum::<usize>();
            total as f64 <= self.options.break_length && !base.contains('\n')
        };
        let Some(levels) = self.options.compact else {
            let base = if base.is_empty() { String::new() } else { format!(" {base}") };
            if fits(&items, 0) {
                return format!("{open}{base} {} {close}", items.join(", "));
            }
            let gap = if base.is_empty() && open.len() == 1 { " ".to_owned() } else { format!("{base}\n{margin}  ") };
            return format!("{open}{gap}{} {close}", items.join(&format!(",\n{margin}  ")));
        };
        if levels >= 1.0 && outline.extras == Extras::List && count > 6 {
            items = self.in_columns(items, levels, outline.is_numeric);
        }
        let start = count + self.indentation + text::length(open, false) + text::length(base, false) + 10;
        let is_shallow = levels >= 1.0 && (self.last_depth as f64 - depth as f64) < levels;
        let space = if base.is_empty() { "" } else { " " };
        if is_shallow && items.len() == count && fits(&items, start) && !items.iter().any(|item| item.contains('\n')) {
            format!("{base}{space}{open} {} {close}", items.join(", "))
        } else {
            format!("{base}{space}{open}\n{margin}  {}\n{margin}{close}", items.join(&format!(",\n{margin}  ")))
        }
    }

    /// Joins short items of similar widths into rows, aiming at a square.
    fn in_columns(&self, mut items: Vec<String>, levels: f64, is_numeric: bool) -> Vec<String> {
        const SEPARATOR: usize = ", ".len();
        const CHARACTER_HEIGHT: f64 = 2.5;
        // The note about further items keeps a line of its own.
        let count = items.len() - usize::from(items.len() > self.options.max_array_length);
        let widths: Vec<_> = items[..count].iter().map(|item| width(item) + SEPARATOR).collect();
        let (widest, total) =
            (widths.iter().copied().max().unwrap_or(SEPARATOR) as f64, widths.iter().sum::<usize>() as f64);
        let room = self.options.break_length - self.indentation as f64;
        if widest * 3.0 >= room || total / widest <= 5.0 && widest > 8.0 {
            return items;
        }
        let typical = (widest - 3.0 - (widest - total / items.len() as f64).sqrt()).max(1.0);
        let square = ((CHARACTER_HEIGHT * typical * count as f64).sqrt() / typical).round();
        let columns = square.min((room / widest).floor()).min(levels * 4.0).min(15.0) as usize;
        if columns <= 1 {
            return items;
        }
        let column_widths: Vec<_> =
            (0..columns).map(|column| widths.iter().skip(column).step_by(columns).max().unwrap_or(&0)).collect();
        let note = items.split_off(count);
        let row = |(cells, widths): (&[String], &[usize])| {
            let mut line = String::new();
            for (column, cell) in cells.iter().enumerate() {
                let padding = " ".repeat(column_widths[column] - widths[column]);
                match (is_numeric, column + 1 == cells.len()) {
                    (true, is_last) => line.extend([padding.as_str(), cell, if is_last { "" } else { ", " }]),
                    (false, false) => line.extend([cell.as_str(), ", ", &padding]),
                    (false, true) => line += cell,
                }
            }
            line
        };
        items.chunks(columns).zip(widths.chunks(columns)).map(row).chain(note).collect()
    }
}
