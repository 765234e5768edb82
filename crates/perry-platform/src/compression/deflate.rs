//! Deflate: raw, or inside zlib's or gzip's header.

use super::{Codec, Step, failure, start};
use perry_datum::{Arguments, Operation, Outcome};
use zlib_rs::{Deflate, DeflateConfig, DeflateFlush, Inflate, InflateError, InflateFlush, Status, Strategy};

/// Window bits are as zlib takes them: negative for no header, 16 more for gzip's, and 32 more for either.
pub static OPERATIONS: &[Operation] = &[
    ("compressor", compressor),
    ("expander", |args| {
        let (window_bits, dictionary) = (args[0].int(), args[1].bytes().to_vec());
        let mut state = new_inflate(window_bits);
        if window_bits < 0 && !dictionary.is_empty() {
            state.set_dictionary(&dictionary).map_err(|_| failure(2, "Z_NEED_DICT", "Bad dictionary"))?;
        }
        start(Expander { state, window_bits, dictionary, is_gzip: None, is_between_members: false })
    }),
    ("crc32", |args| Ok(zlib_rs::crc32::crc32(args[1].number() as u32, args[0].bytes()).into())),
];

const GZIP_MAGIC: u8 = 0x1F;

/// Takes window bits, a dictionary, a level, a memory level and a strategy.
fn compressor(args: &Arguments) -> Outcome {
    let strategy = Strategy::try_from(args[4].int()).unwrap_or_default();
    let (window_bits, level, mem_level) = (args[0].int(), args[2].int(), args[3].int());
    let mut state =
        Deflate::new_with_config(DeflateConfig { level, window_bits, mem_level, strategy, ..Default::default() });
    if window_bits <= 15 && !args[1].bytes().is_empty() {
        state.set_dictionary(args[1].bytes()).map_err(|_| stream_error())?;
    }
    start(state)
}

fn stream_error() -> perry_datum::Failure {
    failure(-2, "Z_STREAM_ERROR", "stream error")
}

impl Codec for Deflate {
    fn step(&mut self, input: &[u8], output: &mut [u8], flush: i32) -> Outcome<Step> {
        let (read, written) = (self.total_in(), self.total_out());
        let status = self.compress(input, output, DeflateFlush::try_from(flush).unwrap_or_default());
        let (read, written) = ((self.total_in() - read) as usize, (self.total_out() - written) as usize);
        Ok(Step { read, written, has_ended: status.map_err(|_| stream_error())? == Status::StreamEnd })
    }

    fn set_level(&mut self, level: i32) -> Outcome<()> {
        Deflate::set_level(self, level).map(drop).map_err(|_| stream_error())
    }
}

fn new_inflate(window_bits: i32) -> Inflate {
    Inflate::new(window_bits >= 0, window_bits.unsigned_abs() as u8)
}

struct Expander {
    state: Inflate,
    window_bits: i32,
    dictionary: Vec<u8>,
    /// Known from the first byte.
    is_gzip: Option<bool>,
    /// A gzip file is any number of members, and then perhaps zeroes.
    is_between_members: bool,
}

impl Codec for Expander {
    fn step(&mut self, input: &[u8], output: &mut [u8], _: i32) -> Outcome<Step> {
        self.is_gzip = self.is_gzip.or(input.first().map(|&first| self.window_bits > 15 && first == GZIP_MAGIC));
        let starts_member = |rest: &[u8]| rest.first().is_some_and(|&next| next != 0);
        if self.is_between_members && starts_member(input) {
            (self.state, self.is_between_members) = (new_inflate(self.window_bits), false);
        }
        let (read, written) = (self.state.total_in(), self.state.total_out());
        let status = self.state.decompress(input, output, InflateFlush::NoFlush);
        let (read, written) = ((self.state.total_in() - read) as usize, (self.state.total_out() - written) as usize);
        let has_ended = match status {
            Ok(status) => status == Status::StreamEnd,
            Err(InflateError::NeedDict { .. }) if self.dictionary.is_empty() => {
                return Err(failure(2, "Z_NEED_DICT", "Missing dictionary"));
            }
            Err(InflateError::NeedDict { .. }) => {
                self.state.set_dictionary(&self.dictionary).map_err(|_| failure(2, "Z_NEED_DICT", "Bad dictionary"))?;
                false
            }
            Err(error) => {
                return Err(failure(-3, "Z_DATA_ERROR", self.state.error_message().unwrap_or(error.as_str())));
            }
        };
        self.is_between_members = has_ended && self.is_gzip == Some(true);
        Ok(Step { read, written, has_ended: has_ended && !(self.is_between_members && starts_member(&input[read..])) })
    }
}
