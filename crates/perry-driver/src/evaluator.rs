//! Puts the evaluator in a program, as [`perry_abi::evaluator`] describes.

use std::mem::offset_of;
use std::ops::Range;

use anyhow::{Context, Result, bail};
use object::elf::{self, ProgramHeader64, SectionHeader64};
use object::read::elf::ElfFile64;
use object::{LittleEndian, Object, ObjectSection, ObjectSymbol, ObjectSymbolTable, RelocationFlags, RelocationTarget};
use perry_abi::RuntimeCall;
use perry_abi::evaluator::{Carried, FRAME_SIZE, Packed, SYMBOL, symbols};
use perry_abi::program::{PROGRAM_SYMBOL, Program};
use perry_lir::{Module, Symbol};
use rayon::prelude::*;

use crate::tables::{self, append_pieces, import, new_data, set_address, set_table, set_word};

pub(crate) const DATA_SYMBOL: &str = "js.evaluator";
/// Higher levels take several times as long to gain a few hundredths.
const COMPRESSION_LEVEL: i32 = 5;

/// The library as it will be in memory.
pub(crate) struct Image {
    frames: Vec<Vec<u8>>,
    /// The offset of each word that gets the address of one of the executable's symbols.
    imports: Vec<(usize, String)>,
    size: usize,
    code: Range<usize>,
    thread_data: Range<usize>,
    thread_size: usize,
    first_offset: usize,
    interface: usize,
}

/// Does all of a dynamic linker's work that does not depend on where the library will be.
pub(crate) fn pack(library: &[u8]) -> Result<Image> {
    let file = ElfFile64::<LittleEndian>::parse(library)?;
    let start = |it: &ProgramHeader64<_>| it.p_vaddr.get(LittleEndian) as usize;
    let in_file = |it: &ProgramHeader64<_>| start(it)..start(it) + it.p_filesz.get(LittleEndian) as usize;
    let in_memory = |it: &ProgramHeader64<_>| start(it)..start(it) + it.p_memsz.get(LittleEndian) as usize;
    let segments = |kind| file.elf_program_headers().iter().filter(move |it| it.p_type.get(LittleEndian) == kind);
    let end = segments(elf::PT_LOAD).map(|it| in_memory(it).end).max().context("it is empty")?;
    let mut memory = vec![0; end.next_multiple_of(8)];
    // The tables of a dynamic linker are left out, and since a panic ends the process, so are those for unwinding.
    let is_loaded = |it: &SectionHeader64<_>| it.sh_type.get(LittleEndian) == elf::SHT_PROGBITS;
    for section in file.sections().filter(|it| it.address() != 0 && is_loaded(it.elf_section_header())) {
        if ![".eh_frame", ".gcc_except_table"].iter().any(|name| section.name().is_ok_and(|it| it.starts_with(name))) {
            memory[section.address() as usize..][..section.size() as usize].copy_from_slice(section.data()?);
        }
    }

    let table = file.dynamic_symbol_table().context("it has no symbols")?;
    let (mut offsets, mut imports) = (Vec::new(), Vec::new());
    for (offset, relocation) in file.dynamic_relocations().into_iter().flatten() {
        let (mut offset, mut value) = (offset as usize, relocation.addend() as u64);
        let symbol = match relocation.target() {
            RelocationTarget::Symbol(index) => Some(table.symbol_by_index(index)?),
            _ => None,
        };
        let RelocationFlags::Elf { r_type } = relocation.flags() else { unreachable!("it is an ELF file") };
        value += symbol.map_or(0, |symbol| symbol.address());
        match (kind_of(r_type)?, symbol.filter(ObjectSymbol::is_undefined)) {
            (Kind::ThreadData, _) => {}
            (Kind::ThreadDescriptor, _) => {
                imports.push((offset, symbols::THREAD_ADDRESS.into()));
                memory[offset..][..8].fill(0);
                offset += 8;
            }
            (Kind::Address, None) => offsets.push(offset as u32),
            // The standard library does without these.
            (Kind::Address, Some(symbol)) if symbol.is_weak() => {}
            (Kind::Address, Some(symbol)) => match symbol.name()? {
                "__tls_get_addr" => imports.push((offset, symbols::THREAD_ADDRESS.into())),
                name => imports.push((offset, name.into())),
            },
        }
        memory[offset..][..8].copy_from_slice(&value.to_le_bytes());
    }
    let first_offset = memory.len();
    offsets.sort_unstable();
    let steps = offsets.iter().scan(0, |last, &offset| Some(offset - std::mem::replace(last, offset)));
    memory.extend(steps.flat_map(u32::to_le_bytes));

    let compress = |piece: &[u8]| {
        let mut frame = Vec::with_capacity(zstd_safe::compress_bound(piece.len()));
        zstd_safe::compress(&mut frame, piece, COMPRESSION_LEVEL).expect("the frame has room");
        frame
    };
    let is_code = |it: &&ProgramHeader64<_>| it.p_flags.get(LittleEndian) & elf::PF_X != 0;
    let is_interface = |symbol: &object::read::elf::ElfSymbol64<_>| symbol.name_bytes() == Ok(SYMBOL.to_bytes());
    let threads = segments(elf::PT_TLS).next();
    Ok(Image {
        frames: memory.par_chunks(FRAME_SIZE).map(compress).collect(),
        imports,
        size: memory.len(),
        code: in_memory(segments(elf::PT_LOAD).find(is_code).context("it has no code")?),
        thread_data: threads.map_or(0..0, in_file),
        thread_size: threads.map_or(0, |it| in_memory(it).len()),
        first_offset,
        interface: table.symbols().find(is_interface).context("it has no interface")?.address() as usize,
    })
}

enum Kind {
    Address,
    /// An offset in a thread's data, or the number of the library, which is unused.
    ThreadData,
    /// The function that finds a thread's data, and then an offset in that.
    ThreadDescriptor,
}

fn kind_of(relocation: u32) -> Result<Kind> {
    Ok(match relocation {
        elf::R_X86_64_RELATIVE | elf::R_X86_64_64 | elf::R_X86_64_GLOB_DAT | elf::R_X86_64_JUMP_SLOT => Kind::Address,
        elf::R_X86_64_DTPMOD64 | elf::R_X86_64_DTPOFF64 => Kind::ThreadData,
        elf::R_AARCH64_RELATIVE | elf::R_AARCH64_ABS64 | elf::R_AARCH64_GLOB_DAT | elf::R_AARCH64_JUMP_SLOT => {
            Kind::Address
        }
        elf::R_AARCH64_TLSDESC => Kind::ThreadDescriptor,
        other => bail!("it has a relocation of the type {other}"),
    })
}

/// Adds the evaluator to the module's data, with the table of runtime calls that its code will need. The runner has no
/// image, and opens the library that is beside it.
pub(crate) fn carry(module: &mut Module, image: Option<Image>) {
    let calls = RuntimeCall::ALL.iter().map(|call| (0, call.signature().symbol));
    let calls = address_table(module, "js.calls", calls, false);
    let open = import(module, if image.is_some() { symbols::UNPACK } else { symbols::OPEN_BESIDE });
    let packed = image.map(|image| describe(module, &image));
    let program = tables::find(module, PROGRAM_SYMBOL);
    let (program, start) = (program.expect("every module defines it"), offset_of!(Program, evaluator));
    set_table(program, start + offset_of!(Carried, calls), (calls, 0), RuntimeCall::ALL.len());
    set_address(program, start + offset_of!(Carried, open), open, 0);
    match packed {
        Some(packed) => set_address(program, start + offset_of!(Carried, packed), packed, 0),
        None => program.bytes[start + offset_of!(Carried, is_runner)] = 1,
    }
}

/// Defines a [`Packed`].
fn describe(module: &mut Module, image: &Image) -> Symbol {
    let imports = image.imports.iter().map(|(offset, name)| (*offset, name.as_str()));
    let imports = address_table(module, "js.evaluator.imports", imports, true);
    let mut data = new_data(module, DATA_SYMBOL, size_of::<Packed>());
    set_table(&mut data, offset_of!(Packed, imports), (imports, 0), image.imports.len());
    append_pieces(&mut data, offset_of!(Packed, frames), &image.frames);
    for (field, value) in [
        (offset_of!(Packed, size), image.size),
        (offset_of!(Packed, code_start), image.code.start),
        (offset_of!(Packed, code_end), image.code.end),
        (offset_of!(Packed, thread_data_start), image.thread_data.start),
        (offset_of!(Packed, thread_data_end), image.thread_data.end),
        (offset_of!(Packed, thread_size), image.thread_size),
        (offset_of!(Packed, first_offset), image.first_offset),
        (offset_of!(Packed, interface), image.interface),
    ] {
        set_word(&mut data, field, value);
    }
    module.data.push_mut(data).symbol
}

/// Defines a table with the address of each name, and if it is `numbered`, the name's number after that.
fn address_table<'a>(
    module: &mut Module,
    name: &str,
    entries: impl ExactSizeIterator<Item = (usize, &'a str)>,
    numbered: bool,
) -> Symbol {
    let step = if numbered { 16 } else { 8 };
    let mut data = new_data(module, name, entries.len() * step);
    for ((number, name), offset) in entries.zip((0..).step_by(step)) {
        set_address(&mut data, offset, import(module, name), 0);
        if numbered {
            set_word(&mut data, offset + 8, number);
        }
    }
    module.data.push_mut(data).symbol
}
