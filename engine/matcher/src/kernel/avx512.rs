//! AVX-512 with VBMI, which looks up 64 bytes in a table of 128 with one instruction.

use std::arch::x86_64::*;

use super::bloom::Words;
use super::probe::{self, Probe, SLOTS};
use super::sweep::Lanes;

super::detect!(
    __m512i,
    __m512i,
    slots = 128,
    capacity = 256,
    is_x86_feature_detected,
    "avx512bw",
    "avx512vbmi",
    "gfni",
    "popcnt"
);

impl Lanes for __m512i {
    const WIDTH: usize = 64;
    const PROBES: &[Probe] = probe::FEW;
    type Table = [Self; 2];

    super::lanes! {
        fn load(bytes: &[u8]) -> Self { _mm512_loadu_si512(bytes[..64].as_ptr().cast()) }
        fn splat(byte: u8) -> Self { _mm512_set1_epi8(byte as i8) }
        fn table(entries: &[u8; SLOTS]) -> [Self; 2] {
            [Self::load(entries), Self::load(&entries[64..])]
        }
        fn look_up(self, table: &[Self; 2]) -> Self {
            _mm512_permutex2var_epi8(table[0], self, table[1])
        }
        fn and(self, other: Self) -> Self { _mm512_and_si512(self, other) }
        fn or(self, other: Self) -> Self { _mm512_or_si512(self, other) }
        fn xor(self, other: Self) -> Self { _mm512_xor_si512(self, other) }
        fn add(self, other: Self) -> Self { _mm512_add_epi8(self, other) }
        fn mean(self, other: Self) -> Self { _mm512_avg_epu8(self, other) }
        fn min_signed(self, other: Self) -> Self { _mm512_min_epi8(self, other) }
        fn same(self, other: Self) -> u64 { _mm512_cmpeq_epi8_mask(self, other) }
        fn prefetch(address: *const u8) { _mm_prefetch(address.cast(), _MM_HINT_T1) }
    }
}

impl Words for __m512i {
    const COUNT: usize = 16;

    super::lanes! {
        fn read(bytes: &[u8]) -> Self { Self::load(bytes) }
        fn fill(word: u32) -> Self { _mm512_set1_epi32(word as i32) }
        fn either(self, other: Self) -> Self { self.or(other) }
        fn evens(self, next: Self) -> Self {
            let evens = _mm512_setr_epi32(0, 2, 4, 6, 8, 10, 12, 14, 16, 18, 20, 22, 24, 26, 28, 30);
            _mm512_permutex2var_epi32(self, evens, next)
        }
        fn plus(self, other: Self) -> Self { _mm512_add_epi32(self, other) }
        fn times(self, other: Self) -> Self { _mm512_mullo_epi32(self, other) }
        fn shift_left(self, by: Self) -> Self { _mm512_sllv_epi32(self, by) }
        fn shift_right(self, by: Self) -> Self { _mm512_srlv_epi32(self, by) }
        fn write(self, words: &mut [[u8; 4]]) { _mm512_storeu_si512(words[..16].as_mut_ptr().cast(), self) }
        fn equal(self, other: Self) -> u64 { _mm512_cmpeq_epi32_mask(self, other).into() }
    }
}
