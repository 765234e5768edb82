//! Streams that compress and expand. Each family of codecs has its own table, which only starts a stream.

pub mod brotli;
pub mod deflate;
pub mod zstd;

use perry_datum::{Arguments, Datum, Failure, Kind, Operation, Outcome, list};

pub static OPERATIONS: &[Operation] = &[
    ("process", process),
    ("setLevel", |args| args[0].lock::<Stream>()?.codec.set_level(args[1].int()).map(Into::into)),
];

trait Codec: Send {
    /// `flush` is one of the family's own constants.
    fn step(&mut self, input: &[u8], output: &mut [u8], flush: i32) -> Outcome<Step>;

    fn set_level(&mut self, _level: i32) -> Outcome<()> {
        Ok(())
    }
}

struct Step {
    read: usize,
    written: usize,
    has_ended: bool,
}

struct Stream {
    codec: Box<dyn Codec>,
    /// What the last call had no room to process.
    input: Vec<u8>,
    position: usize,
}

fn start(codec: impl Codec + 'static) -> Outcome {
    Ok(Datum::mutable(Stream { codec: Box::new(codec), input: Vec::new(), position: 0 }, 1 << 18))
}

fn failure(errno: i32, code: impl Into<String>, message: &str) -> Failure {
    Failure::Coded { kind: Kind::Error, code: code.into().into(), message: message.into(), errno: Some(errno) }
}

fn bad_parameter() -> Failure {
    Failure::new(Kind::Error, "ERR_ZLIB_INITIALIZATION_FAILED", "Initialization failed")
}

/// The parameters that an argument lists as `[key, value]`.
fn parameters<'a>(list: &'a Datum) -> impl Iterator<Item = (i32, i32)> + 'a {
    list.list().iter().filter_map(|pair| Some((pair.list().first()?.int(), pair.list().get(1)?.int())))
}

/// Takes a stream, input or nothing to go on with the last, a flush mode, and a limit on the output.
/// Gives the output, how much input is left, and whether the compressed data has ended.
fn process(args: &Arguments) -> Outcome {
    let (stream, flush, limit) = (&mut *args[0].lock::<Stream>()?, args[2].int(), args[3].size());
    let mut input = if args[1].is_nothing() { &stream.input[stream.position..] } else { args[1].bytes() };
    let (mut output, mut length) = (Vec::new(), 0);
    let has_ended = loop {
        if length == output.len() {
            output.resize((length * 2).max(input.len()).clamp(1024.min(limit), limit), 0);
        }
        let step = stream.codec.step(input, &mut output[length..], flush)?;
        (input, length) = (&input[step.read..], length + step.written);
        let is_drained = length < output.len() && (input.is_empty() || step.read + step.written == 0);
        if step.has_ended || is_drained || length == limit {
            break step.has_ended;
        }
    };
    output.truncate(length);
    let left = input.len();
    if !args[1].is_nothing() {
        stream.input = input.to_vec();
    }
    stream.position = stream.input.len() - left;
    Ok(list![output, left, has_ended])
}
