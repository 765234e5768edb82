//! `console.table`.

use super::{log, options, write_str};
use crate::inspect::{Options, inspect, preview, width};
use crate::stdio::Stream;
use perry_runtime::prelude::*;

/// A heading, and the cells below it. Missing ones are blank.
type Column = (String, Vec<String>);

pub(super) fn table<'s>(cx: &mut Scope<'s>, this: Handle<'s>, args: Args<'s>) -> JsResult<Handle<'s>> {
    let data = args.get(0);
    let columns = match data.tag() {
        _ if !data.is_object() || data.is_callable() => return log(cx, this, args),
        Some(Tag::Map | Tag::Set | Tag::MapIterator | Tag::SetIterator) => entry_columns(cx, data)?,
        _ => property_columns(cx, data, args.get(1))?,
    };
    write_str(cx, Stream::Out, &draw(&columns))
}

fn cell(cx: &mut Scope, value: Handle) -> JsResult<String> {
    let is_wide =
        value.is_object() && !value.has_tag(Tag::Array) && array::length(object::enumerable_own_keys(cx, value)?) > 2;
    let depth = if is_wide { -1.0 } else { 0.0 };
    let options = Options { depth, max_array_length: 3, break_length: f64::INFINITY, ..options(cx, Stream::Out)? };
    inspect(cx, value, options)
}

fn entry_columns(cx: &mut Scope, data: Handle) -> JsResult<Vec<Column>> {
    let (all, are_pairs) = preview(cx, data);
    let headings: &[&str] =
        if are_pairs { &["(iteration index)", "Key", "Values"] } else { &["(iteration index)", "Values"] };
    let mut columns: Vec<Column> = headings.iter().map(|&heading| (heading.to_owned(), Vec::new())).collect();
    for position in 0..array::length(all) as usize {
        let (cx, row, column) = (&mut *cx.nested(), position / (headings.len() - 1), position % (headings.len() - 1));
        if column == 0 {
            columns[0].1.push(cell(cx, cx.unsigned(row as u64))?);
        }
        columns[1 + column].1.push(get_index(cx, all, position as u64).and_then(|value| cell(cx, value))?);
    }
    Ok(columns)
}

fn keys_of<'s>(cx: &mut Scope<'s>, list: Handle) -> JsResult<Keys<'s>> {
    let keys = Keys::new(cx, 0);
    iterate(cx, list, |cx, name| to_property_key(cx, name).map(|key| keys.push(cx, key))).map(|()| keys)
}

fn property_columns(cx: &mut Scope, data: Handle, wanted: Handle) -> JsResult<Vec<Column>> {
    let rows = object::enumerable_own_keys(cx, data).and_then(|names| keys_of(cx, names))?;
    let wanted = wanted.to_option().map(|names| keys_of(cx, names)).transpose()?;
    let (mut columns, mut values): (Vec<Column>, _) = (Vec::new(), Vec::new());
    for (row, key) in rows.iter().enumerate() {
        let cx = &mut *cx.nested();
        let item = get(cx, data, key)?;
        let keys = match wanted {
            Some(keys) => keys,
            None if item.is_object() => object::enumerable_own_keys(cx, item).and_then(|names| keys_of(cx, names))?,
            None => {
                values.resize(row, String::new());
                values.push(cell(cx, item)?);
                continue;
            }
        };
        for key in keys.iter() {
            let heading = key.to_string();
            let column = columns.iter().position(|column| column.0 == heading).unwrap_or(columns.len());
            columns.extend((column == columns.len()).then(|| (heading, Vec::new())));
            if item.is_object() && has_own_property(cx, item, key)? {
                columns[column].1.resize(row, String::new());
                columns[column].1.push(get(cx, item, key).and_then(|value| cell(cx, value))?);
            }
        }
    }
    // Headings are in the order of an object's keys.
    columns.sort_by_key(|column| Text::Latin1(column.0.as_bytes()).array_index().unwrap_or(u32::MAX));
    columns.insert(0, ("(index)".to_owned(), rows.iter().map(|key| key.to_string()).collect()));
    columns.extend((!values.is_empty()).then(|| ("Values".to_owned(), values)));
    Ok(columns)
}

fn draw(columns: &[Column]) -> String {
    let widths: Vec<_> = columns
        .iter()
        .map(|(heading, cells)| cells.iter().chain([heading]).map(|cell| width(cell)).max().unwrap_or(0))
        .collect();
    let rule = |left, middle, right| {
        format!("{left}{}{right}", widths.iter().map(|width| "─".repeat(width + 2)).collect::<Vec<_>>().join(middle))
    };
    let row = |index: Option<usize>| {
        let padded = |((heading, cells), &room): (&Column, &usize)| {
            let text = index.map_or(Some(heading), |index| cells.get(index)).map_or("", String::as_str);
            format!(" {text}{} │", " ".repeat(room - width(text)))
        };
        "│".to_owned() + &columns.iter().zip(&widths).map(padded).collect::<String>()
    };
    let body = (0..columns[0].1.len()).map(Some).map(row);
    [rule("┌", "┬", "┐"), row(None), rule("├", "┼", "┤")]
        .into_iter()
        .chain(body)
        .chain([rule("└", "┴", "┘")])
        .collect::<Vec<_>>()
        .join("\n")
}
