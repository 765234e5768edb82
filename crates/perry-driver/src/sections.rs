//! Edits the section headers of objects before they are linked. Unlike a script, that means the same to every linker.

use crate::Symbols;
use anyhow::Result;
use memchr::memmem;
use object::LittleEndian;
use object::elf::{EM_AARCH64, FileHeader64, SHF_EXCLUDE, SectionHeader64};
use object::read::archive::ArchiveFile;
use object::read::elf::FileHeader;
use std::mem::offset_of;

type Header = SectionHeader64<LittleEndian>;

/// Some linkers sort sections by alignment, and the code map needs compiled code to stay in order.
const CODE_ALIGNMENT: u64 = 64;

/// `file` is an object or an archive. Only the compiler's own line table describes the program, and since nothing
/// unwinds, only a debugger would read the tables for that.
pub(crate) fn prepare(file: &mut [u8], symbols: Symbols, is_compiled_code: bool) -> Result<()> {
    let mut edits = Vec::new();
    for object in objects(file)? {
        let elf = FileHeader64::<LittleEndian>::parse(object)?;
        let (sections, place_of) =
            (elf.sections(LittleEndian, object)?, |at: *const u8| at.addr() - file.as_ptr().addr());
        for header in sections.iter() {
            let start = place_of(std::ptr::from_ref(header).cast());
            let whole_name = sections.section_name(LittleEndian, header)?;
            let name = whole_name.strip_prefix(b".rela").unwrap_or(whole_name);
            let is_unwanted = match name {
                b".eh_frame" | b".debug_frame" => symbols == Symbols::None,
                _ => name.starts_with(b".debug_") || name == b".comment",
            };
            if is_unwanted {
                let flags = header.sh_flags.get(LittleEndian) | u64::from(SHF_EXCLUDE);
                edits.push((start + offset_of!(Header, sh_flags), flags));
            } else if is_compiled_code && whole_name == b".text" {
                edits.push((start + offset_of!(Header, sh_addralign), CODE_ALIGNMENT));
            } else if symbols == Symbols::None && prints_backtrace(name) {
                let code = place_of(object.as_ptr()) + header.sh_offset.get(LittleEndian) as usize;
                edits.push(match name == whole_name {
                    true => (code, return_zero(elf.e_machine(LittleEndian))),
                    false => (start + offset_of!(Header, sh_size), 0),
                });
            }
        }
    }
    edits.into_iter().for_each(|(offset, word)| file[offset..][..8].copy_from_slice(&word.to_le_bytes()));
    Ok(())
}

/// The function of Rust's library that prints the backtrace of a panic. It brings in a reader of DWARF, 170 KB in all,
/// which finds nothing in an executable without symbols. There it is made to do nothing, and refer to nothing.
fn prints_backtrace(section: &[u8]) -> bool {
    section.starts_with(b".text.")
        && section.ends_with(b"7Display3fmt")
        && memmem::find(section, b"16DisplayBacktrace").is_some()
}

fn return_zero(machine: u16) -> u64 {
    // `mov w0, #0; ret`, or `xor eax, eax; ret`.
    if machine == EM_AARCH64 { 0xd65f_03c0_5280_0000 } else { 0x00c3_c031 }
}

fn objects(file: &[u8]) -> Result<Vec<&[u8]>> {
    let Ok(archive) = ArchiveFile::parse(file) else { return Ok(vec![file]) };
    archive.members().map(|member| Ok(member?.data(file)?)).collect()
}
