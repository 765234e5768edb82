//! Zstandard.

use super::{Codec, Step, bad_parameter, failure, parameters, start};
use perry_datum::{Arguments, Failure, Operation, Outcome};
use zstd_safe::zstd_sys::{self, ZSTD_EndDirective};
use zstd_safe::{CCtx, CParameter, DCtx, DParameter, InBuffer, OutBuffer, Strategy};

/// Each takes parameters and a dictionary.
pub static COMPRESSOR: &[Operation] = &[("compressor", compressor)];
pub static EXPANDER: &[Operation] = &[("expander", |args| {
    let mut state = DCtx::create();
    for (_, value) in parameters(&args[0]) {
        state.set_parameter(DParameter::WindowLogMax(value as u32)).map_err(|_| bad_parameter())?;
    }
    state.load_dictionary(args[1].bytes()).map_err(describe)?;
    start(state)
})];

/// What a frame starts with. A file may have several.
const MAGIC: [u8; 4] = 0xFD2F_B528_u32.to_le_bytes();

fn compressor(args: &Arguments) -> Outcome {
    use Strategy::*;
    const STRATEGIES: [Strategy; 9] = [
        ZSTD_fast,
        ZSTD_dfast,
        ZSTD_greedy,
        ZSTD_lazy,
        ZSTD_lazy2,
        ZSTD_btlazy2,
        ZSTD_btopt,
        ZSTD_btultra,
        ZSTD_btultra2,
    ];
    let mut state = CCtx::create();
    for (key, value) in parameters(&args[0]) {
        let parameter = match key {
            100 => CParameter::CompressionLevel(value),
            101 => CParameter::WindowLog(value as u32),
            102 => CParameter::HashLog(value as u32),
            103 => CParameter::ChainLog(value as u32),
            104 => CParameter::SearchLog(value as u32),
            105 => CParameter::MinMatch(value as u32),
            106 => CParameter::TargetLength(value as u32),
            107 => CParameter::Strategy(*STRATEGIES.get((value as usize).wrapping_sub(1)).ok_or_else(bad_parameter)?),
            160 => CParameter::EnableLongDistanceMatching(value != 0),
            200 => CParameter::ContentSizeFlag(value != 0),
            201 => CParameter::ChecksumFlag(value != 0),
            202 => CParameter::DictIdFlag(value != 0),
            _ => return Err(bad_parameter()),
        };
        state.set_parameter(parameter).map_err(|_| bad_parameter())?;
    }
    state.load_dictionary(args[1].bytes()).map_err(describe)?;
    start(state)
}

fn describe(result: usize) -> Failure {
    // SAFETY: the function only does arithmetic.
    let code = unsafe { zstd_sys::ZSTD_getErrorCode(result) };
    failure(code as i32, format!("{code:?}"), zstd_safe::get_error_name(result))
}

impl Codec for CCtx<'static> {
    fn step(&mut self, input: &[u8], output: &mut [u8], flush: i32) -> Outcome<Step> {
        let directive = match flush {
            1 => ZSTD_EndDirective::ZSTD_e_flush,
            2 => ZSTD_EndDirective::ZSTD_e_end,
            _ => ZSTD_EndDirective::ZSTD_e_continue,
        };
        let (mut input, mut output) = (InBuffer::around(input), OutBuffer::around(output));
        let pending = self.compress_stream2(&mut output, &mut input, directive).map_err(describe)?;
        Ok(Step { read: input.pos(), written: output.pos(), has_ended: flush == 2 && pending == 0 })
    }
}

impl Codec for DCtx<'static> {
    fn step(&mut self, input: &[u8], output: &mut [u8], _: i32) -> Outcome<Step> {
        let (mut input, mut output) = (InBuffer::around(input), OutBuffer::around(output));
        let pending = self.decompress_stream(&mut output, &mut input).map_err(describe)?;
        Ok(Step {
            read: input.pos(),
            written: output.pos(),
            has_ended: pending == 0 && !input.src[input.pos()..].starts_with(&MAGIC),
        })
    }
}
