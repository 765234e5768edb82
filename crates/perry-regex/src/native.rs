//! Running the machine code that the compiler made from a pattern's programs.

use crate::{Captures, Overflow, Unit};
use perry_abi::program::{Searcher, search_result};

const LEAST_STACK_WORDS: usize = 512;
/// 192 MB, as the matcher has.
const MAX_STACK_WORDS: usize = 24 << 20;

#[derive(Clone, Copy)]
pub(crate) struct Native {
    pub searcher: Searcher,
    pub register_count: u32,
}

impl Native {
    /// Looks for a match that starts from `from` to `last`, which must be in order and within the text.
    #[inline(always)]
    pub fn find<U: Unit>(
        self,
        text: &[U],
        from: usize,
        last: usize,
        captures: &mut Captures,
    ) -> Result<bool, Overflow> {
        debug_assert!(from <= last && last <= text.len());
        if captures.registers.len() < self.register_count as usize || captures.stack.is_empty() {
            self.make_room(captures, LEAST_STACK_WORDS);
        }
        loop {
            let (registers, stack) = (captures.registers.as_mut_ptr(), captures.stack.as_mut_ptr());
            // SAFETY: `Regex::use_code` was promised code for this pattern and width, and `make_room` has set up the rest.
            match unsafe { (self.searcher)(text.as_ptr().cast(), text.len(), from, last, registers, stack.add(1)) } {
                search_result::NEEDS_ROOM if captures.stack.len() >= MAX_STACK_WORDS => return Err(Overflow),
                search_result::NEEDS_ROOM => self.make_room(captures, (captures.stack.len() * 8).min(MAX_STACK_WORDS)),
                result => return Ok(result == search_result::FOUND),
            }
        }
    }

    #[cold]
    fn make_room(self, captures: &mut Captures, stack_words: usize) {
        captures.registers.resize(captures.registers.len().max(self.register_count as usize), 0);
        if captures.stack.len() < stack_words {
            captures.stack = vec![0; stack_words];
            captures.stack[0] = captures.stack[stack_words - 2..].as_ptr() as u64;
        }
    }
}
