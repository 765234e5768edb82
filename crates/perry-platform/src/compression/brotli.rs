//! Brotli.

use super::{Codec, Step, bad_parameter, failure, parameters, start};
use brotli::enc::StandardAlloc;
use brotli::enc::encode::{BrotliEncoderOperation, BrotliEncoderParameter, BrotliEncoderStateStruct};
use brotli::{BrotliDecompressStream, BrotliResult, BrotliState};
use perry_datum::{Arguments, Operation, Outcome};

/// It is several times the size of the rest, and `fetch` has no use for it.
pub static COMPRESSOR: &[Operation] = &[("compressor", compressor)];

pub static EXPANDER: &[Operation] = &[("expander", |_| {
    start(BrotliState::new(StandardAlloc::default(), StandardAlloc::default(), StandardAlloc::default()))
})];

fn compressor(args: &Arguments) -> Outcome {
    use BrotliEncoderParameter::*;
    let mut state = BrotliEncoderStateStruct::new(StandardAlloc::default());
    for (key, value) in parameters(&args[0]) {
        let parameter = match key {
            0 => BROTLI_PARAM_MODE,
            1 => BROTLI_PARAM_QUALITY,
            2 => BROTLI_PARAM_LGWIN,
            3 => BROTLI_PARAM_LGBLOCK,
            4 => BROTLI_PARAM_DISABLE_LITERAL_CONTEXT_MODELING,
            5 => BROTLI_PARAM_SIZE_HINT,
            6 => BROTLI_PARAM_LARGE_WINDOW,
            // The encoder tunes the codes of distances by itself.
            _ => continue,
        };
        if !state.set_parameter(parameter, value as u32) {
            return Err(bad_parameter());
        }
    }
    start(state)
}

impl Codec for BrotliEncoderStateStruct<StandardAlloc> {
    fn step(&mut self, input: &[u8], output: &mut [u8], flush: i32) -> Outcome<Step> {
        let operation = match flush {
            1 => BrotliEncoderOperation::BROTLI_OPERATION_FLUSH,
            2 => BrotliEncoderOperation::BROTLI_OPERATION_FINISH,
            _ => BrotliEncoderOperation::BROTLI_OPERATION_PROCESS,
        };
        let (mut unread, mut read, mut room, mut written) = (input.len(), 0, output.len(), 0);

        if !self.compress_stream(
            operation,
            &mut unread,
            input,
            &mut read,
            &mut room,
            output,
            &mut written,
            &mut None,
            &mut |_, _, _, _| (),
        ) {
            return Err(failure(-1, "ERR_BROTLI_COMPRESSION_FAILED", "Compression failed"));
        }
        Ok(Step { read, written, has_ended: self.is_finished() })
    }
}

impl Codec for BrotliState<StandardAlloc, StandardAlloc, StandardAlloc> {
    fn step(&mut self, input: &[u8], output: &mut [u8], _: i32) -> Outcome<Step> {
        let (mut unread, mut read, mut room, mut written) = (input.len(), 0, output.len(), 0);
        match BrotliDecompressStream(&mut unread, &mut read, input, &mut room, &mut written, output, &mut 0, self) {
            BrotliResult::ResultFailure => {
                let code = format!("{:?}", self.error_code).replace("BROTLI_DECODER", "ERR_");
                Err(failure(self.error_code as i32, code, "Decompression failed"))
            }
            result => Ok(Step { read, written, has_ended: matches!(result, BrotliResult::ResultSuccess) }),
        }
    }
}
