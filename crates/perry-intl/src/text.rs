//! Lists, case, and the boundaries in text.

use crate::{locale, no_data};
use icu_casemap::CaseMapper;
use icu_list::ListFormatter;
use icu_list::options::{ListFormatterOptions, ListLength};
use icu_segmenter::{GraphemeClusterSegmenter, SentenceSegmenter, WordSegmenter, WordSegmenterBorrowed};
use perry_datum::{Arguments, Datum, Operation, Outcome};

/// Takes a locale, a type, a style and the items.
pub static LISTS: &[Operation] = &[("format", |args| {
    let length = match args[2].text() {
        "short" => ListLength::Short,
        "narrow" => ListLength::Narrow,
        _ => ListLength::Wide,
    };
    let create = match args[1].text() {
        "disjunction" => ListFormatter::try_new_or,
        "unit" => ListFormatter::try_new_unit,
        _ => ListFormatter::try_new_and,
    };
    let formatter =
        create(locale(&args[0])?.into(), ListFormatterOptions::default().with_length(length)).map_err(no_data)?;
    Ok(formatter.format(args[3].list().iter().map(Datum::text)).to_string().into())
})];

/// Takes a locale, text, and whether to make it upper case.
pub static CASE: &[Operation] = &[("change", |args| {
    let (language, mapper, text) = (locale(&args[0])?.id, CaseMapper::new(), args[1].text());
    let changed = if args[2].flag() {
        mapper.uppercase_to_string(text, &language)
    } else {
        mapper.lowercase_to_string(text, &language)
    };
    Ok(changed.into_owned().into())
})];

/// Each gives the end of every segment, in code units. For words, that is negated where the segment is no word.
pub static SEGMENTS: &[Operation] = &[
    ("grapheme", |args| Ok(GraphemeClusterSegmenter::new().segment_utf16(&units(args)).skip(1).collect())),
    ("sentence", |args| Ok(SentenceSegmenter::new(Default::default()).segment_utf16(&units(args)).skip(1).collect())),
];

/// Languages that write no spaces need four megabytes of dictionaries.
pub static WORDS: &[Operation] = &[("word", |args| words(WordSegmenter::new_dictionary(Default::default()), args))];

fn units(args: &Arguments) -> Vec<u16> {
    args[0].text().encode_utf16().collect()
}

fn words(segmenter: WordSegmenterBorrowed, args: &Arguments) -> Outcome {
    let units = units(args);
    let ends = segmenter.segment_utf16(&units).iter_with_word_type().skip(1);
    Ok(ends.map(|(end, kind)| if kind.is_word_like() { end as f64 } else { -(end as f64) }).collect())
}
