//! Puts a module's static data in memory, and makes its code refer to that and to the running isolate's atoms.

use std::sync::Arc;

use perry_abi::evaluator::{Goal, Request};
use perry_abi::program::{PROGRAM_SYMBOL, Program, Table};
use perry_abi::string::form;
use perry_codegen::STRINGS_SYMBOL;
use perry_lir::{Data, Module, Op};
use rustc_hash::FxHashMap;

use crate::machine::{self, Context};

/// # Safety
/// The request must be as [`Request`] describes it.
pub unsafe fn place(module: Module, request: &Request) -> *const Program {
    let Module { mut symbols, mut functions, data } = module;
    let allocate = |data: &Data| (data.symbol, vec![0u64; data.bytes.len().div_ceil(8)].leak().as_mut_ptr() as usize);
    let addresses: FxHashMap<_, _> = data.iter().map(allocate).collect();
    let mut records = FxHashMap::default();
    for data in &data {
        let start = addresses[&data.symbol];
        // SAFETY: the bytes were just allocated, and nothing else refers to them yet.
        let bytes = unsafe { std::slice::from_raw_parts_mut(start as *mut u8, data.bytes.len()) };
        bytes.copy_from_slice(&data.bytes);
        for relocation in &data.relocations {
            let offset = relocation.offset as usize;
            let value = match addresses.get(&relocation.target) {
                Some(target) => target + relocation.addend as usize,
                // Only a record points at a function, with its first field.
                None => {
                    records.insert(relocation.target, start + offset);
                    request.lazy_entry as usize
                }
            };
            bytes[offset..offset + 8].copy_from_slice(&value.to_le_bytes());
        }
    }
    let named = |name: &str| data.iter().find(|data| symbols[data.symbol].name == name).expect("every module has it");
    let (strings, program) = (named(STRINGS_SYMBOL), addresses[&named(PROGRAM_SYMBOL).symbol]);
    let mut atoms = FxHashMap::default();
    for inst in
        functions.iter_mut().flat_map(|function| function.blocks.values_mut()).flat_map(|block| &mut block.insts)
    {
        let Op::Address(symbol, offset) = inst.op else { continue };
        inst.op = Op::Constant(if symbol == strings.symbol && request.goal != Goal::Program {
            // SAFETY: the caller vouches for `intern` and its context, and the units outlive the call.
            *atoms
                .entry(offset)
                .or_insert_with(|| unsafe { (request.intern)(request.context, Table::new(&units(strings, offset))) })
        } else {
            (addresses[&symbol] + offset as usize) as u64
        });
    }
    for function in &functions {
        symbols[function.symbol].name += &format!("@{program:x}");
    }
    let context = Arc::new(Context { symbols, program });
    let functions = functions.into_iter().filter_map(|function| Some((*records.get(&function.symbol)?, function)));
    // SAFETY: the caller's promise.
    machine::defer(functions, &context, unsafe { request.calls.as_slice() });
    program as *const Program
}

/// The text of the static atom at `offset`.
fn units(strings: &Data, offset: u32) -> Vec<u16> {
    let cell = &strings.bytes[offset as usize..];
    let (header, length, text) = (&cell[..8], &cell[8..12], &cell[16..]);
    let length = u32::from_le_bytes(length.try_into().expect("it has four bytes")) as usize;
    if header == perry_abi::string::header(form::ATOM | form::WIDE).into_static().to_bits().to_le_bytes() {
        text.as_chunks().0[..length].iter().map(|&unit| u16::from_le_bytes(unit)).collect()
    } else {
        text[..length].iter().map(|&byte| byte.into()).collect()
    }
}
