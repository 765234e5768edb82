//! The legacy encodings of the Encoding Standard, for `TextDecoder`.

use encoding_rs::{Decoder, DecoderResult, Encoding};
use perry_datum::{Arguments, Datum, Operation, Outcome};

pub static OPERATIONS: &[Operation] = &[
    ("name", |args| Ok(encoding(&args[0]).map(|it| it.name().to_ascii_lowercase()).into())),
    ("start", |args| {
        let start = if args[1].flag() {
            Encoding::new_decoder_without_bom_handling
        } else {
            Encoding::new_decoder_with_bom_removal
        };
        Ok(encoding(&args[0]).map(|it| Datum::mutable(start(it), size_of::<Decoder>())).into())
    }),
    ("decode", decode),
];

fn encoding(label: &Datum) -> Option<&'static Encoding> {
    Encoding::for_label_no_replacement(label.bytes())
}

/// Takes a decoder, bytes, whether they are the last, and whether faults are fatal. A fatal fault gives nothing.
fn decode(args: &Arguments) -> Outcome {
    let (mut decoder, bytes, is_last) = (args[0].lock::<Decoder>()?, args[1].bytes(), args[2].flag());
    let mut text = String::with_capacity(decoder.max_utf8_buffer_length(bytes.len()).unwrap_or_default());
    if args[3].flag() {
        let (result, _) = decoder.decode_to_string_without_replacement(bytes, &mut text, is_last);
        return Ok((result == DecoderResult::InputEmpty).then_some(text).into());
    }
    _ = decoder.decode_to_string(bytes, &mut text, is_last);
    Ok(text.into())
}
