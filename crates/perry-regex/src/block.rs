//! Text sixteen bytes at a time. A short text is one block, so that nothing branches on its length.

#[cfg(target_arch = "x86_64")]
use std::arch::x86_64::{__m128i as Vector, *};

pub const SIZE: usize = 16;
pub type Block = [u8; SIZE];

/// `N` blocks that start with as many of the bytes as fit. The rest of them means nothing.
#[inline(always)]
pub fn read<const N: usize>(bytes: &[u8]) -> [Block; N] {
    #[cfg(target_arch = "x86_64")]
    {
        const PAGE: usize = 4096;
        if (bytes.as_ptr() as usize % PAGE <= PAGE - N * SIZE) & !bytes.is_empty() {
            let mut blocks = [[0; SIZE]; N];
            for (index, place) in blocks.iter_mut().enumerate() {
                let block: Vector;
                // SAFETY: the blocks lie in the page of the first byte, so the machine can read them. Only assembly
                // reads past the slice.
                unsafe {
                    std::arch::asm!("movups {}, [{}]", out(xmm_reg) block, in(reg) bytes.as_ptr().wrapping_add(index * SIZE),
                        options(pure, readonly, nostack, preserves_flags));
                }
                // SAFETY: any bits are bytes.
                *place = unsafe { std::mem::transmute::<Vector, Block>(block) };
            }
            return blocks;
        }
    }
    read_exactly(bytes)
}

#[cfg_attr(target_arch = "x86_64", cold, inline(never))]
fn read_exactly<const N: usize>(bytes: &[u8]) -> [Block; N] {
    let (mut blocks, count) = ([[0; SIZE]; N], bytes.len().min(N * SIZE));
    blocks.as_flattened_mut()[..count].copy_from_slice(&bytes[..count]);
    blocks
}

/// A bit for each place in a block that passes the test, which should have no branches.
#[inline(always)]
pub fn mask(test: impl Fn(usize) -> bool) -> u32 {
    let mut flags = [0; SIZE];
    for (place, flag) in flags.iter_mut().enumerate() {
        *flag = if test(place) { u8::MAX } else { 0 };
    }
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every x86-64 processor has the instruction.
    return unsafe { _mm_movemask_epi8(vector(flags)) as u32 };
    #[cfg(not(target_arch = "x86_64"))]
    flags.iter().rev().fold(0, |bits, flag| bits << 1 | u32::from(flag & 1))
}

#[cfg(target_arch = "x86_64")]
#[inline(always)]
fn vector(block: Block) -> Vector {
    // SAFETY: any bits are a vector.
    unsafe { std::mem::transmute(block) }
}

/// A bit for each place that has the byte.
#[inline(always)]
pub fn equal(block: Block, byte: u8) -> u32 {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every x86-64 processor has the instructions.
    return unsafe { _mm_movemask_epi8(_mm_cmpeq_epi8(vector(block), _mm_set1_epi8(byte as i8))) as u32 };
    #[cfg(not(target_arch = "x86_64"))]
    mask(|place| block[place] == byte)
}

/// A bit for each place that has a byte from `first` to `last`.
#[inline(always)]
pub fn within(block: Block, first: u8, last: u8) -> u32 {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every x86-64 processor has the instructions.
    return unsafe {
        let distance = _mm_sub_epi8(vector(block), _mm_set1_epi8(first as i8));
        _mm_movemask_epi8(_mm_cmpeq_epi8(_mm_min_epu8(distance, _mm_set1_epi8((last - first) as i8)), distance)) as u32
    };
    #[cfg(not(target_arch = "x86_64"))]
    mask(|place| (first..=last).contains(&block[place]))
}

/// The bits of the first `count` places, or of all.
#[inline(always)]
pub fn first(count: usize) -> u32 {
    (1 << count.min(SIZE)) - 1
}

/// The places that have a bit, in order.
#[inline(always)]
pub fn places(mut mask: u32) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let place = (mask != 0).then(|| mask.trailing_zeros() as usize);
        mask &= mask.wrapping_sub(1);
        place
    })
}

/// The first place for which `marks` sets a bit.
#[inline(always)]
pub fn position(bytes: &[u8], marks: impl Fn(Block) -> u32) -> Option<usize> {
    let (blocks, rest) = bytes.as_chunks();
    for (index, &block) in blocks.iter().enumerate() {
        let found = marks(block);
        if found != 0 {
            return Some(index * SIZE + found.trailing_zeros() as usize);
        }
    }
    let found = if rest.is_empty() { 0 } else { marks(read::<1>(rest)[0]) & first(rest.len()) };
    (found != 0).then_some(blocks.len() * SIZE + found.trailing_zeros() as usize)
}

/// A set of bytes that a whole block is looked up in at once.
pub(crate) struct ByteSet {
    /// For the lower and the upper half of the bytes: by a byte's low four bits, a bit for each value of its next three.
    rows: [Block; 2],
}

impl ByteSet {
    pub fn new(contains: impl Fn(u8) -> bool) -> Self {
        let mut rows = [[0; SIZE]; 2];
        for byte in (0..=u8::MAX).filter(|&byte| contains(byte)) {
            rows[usize::from(byte >> 7)][usize::from(byte & 15)] |= 1 << (byte >> 4 & 7);
        }
        Self { rows }
    }

    #[cfg(target_feature = "ssse3")]
    #[inline(always)]
    pub fn marks(&self, block: Block) -> u32 {
        // SAFETY: the build has the instructions.
        unsafe {
            let (bytes, lower, upper) = (vector(block), vector(self.rows[0]), vector(self.rows[1]));
            // A shuffle gives zero where the index has its top bit.
            let row = _mm_or_si128(
                _mm_shuffle_epi8(lower, bytes),
                _mm_shuffle_epi8(upper, _mm_xor_si128(bytes, _mm_set1_epi8(i8::MIN))),
            );
            let powers = _mm_set1_epi64x(0x8040_2010_0804_0201_u64 as i64);
            let bit = _mm_shuffle_epi8(powers, _mm_and_si128(_mm_srli_epi16(bytes, 4), _mm_set1_epi8(7)));
            _mm_movemask_epi8(_mm_cmpeq_epi8(_mm_and_si128(row, bit), bit)) as u32
        }
    }

    #[cfg(not(target_feature = "ssse3"))]
    #[inline(always)]
    pub fn marks(&self, block: Block) -> u32 {
        mask(|place| {
            self.rows[usize::from(block[place] >> 7)][usize::from(block[place] & 15)] >> (block[place] >> 4 & 7) & 1
                != 0
        })
    }
}
