//! AVX2, whose shuffle takes only 16 entries.

use std::arch::x86_64::*;

use super::bloom::Words;
use super::probe::{self, Probe, SLOTS};
use super::sweep::Lanes;

super::detect!(
    __m256i,
    __m256i,
    slots = 16,
    capacity = 160,
    is_x86_feature_detected,
    "avx2",
    "popcnt"
);

impl Lanes for __m256i {
    const WIDTH: usize = 32;
    const PROBES: &[Probe] = probe::MANY;
    type Table = Self;

    super::lanes! {
        fn load(bytes: &[u8]) -> Self { _mm256_loadu_si256(bytes[..32].as_ptr().cast()) }
        fn splat(byte: u8) -> Self { _mm256_set1_epi8(byte as i8) }
        fn table(entries: &[u8; SLOTS]) -> Self {
            _mm256_broadcastsi128_si256(_mm_loadu_si128(entries.as_ptr().cast()))
        }
        fn look_up(self, table: &Self) -> Self { _mm256_shuffle_epi8(*table, self) }
        fn and(self, other: Self) -> Self { _mm256_and_si256(self, other) }
        fn or(self, other: Self) -> Self { _mm256_or_si256(self, other) }
        fn xor(self, other: Self) -> Self { _mm256_xor_si256(self, other) }
        fn add(self, other: Self) -> Self { _mm256_add_epi8(self, other) }
        fn mean(self, other: Self) -> Self { _mm256_avg_epu8(self, other) }
        fn min_signed(self, other: Self) -> Self { _mm256_min_epi8(self, other) }
        fn same(self, other: Self) -> u64 {
            u64::from(_mm256_movemask_epi8(_mm256_cmpeq_epi8(self, other)) as u32)
        }
        fn prefetch(address: *const u8) { _mm_prefetch(address.cast(), _MM_HINT_T1) }
    }
}

impl Words for __m256i {
    const COUNT: usize = 8;

    super::lanes! {
        fn read(bytes: &[u8]) -> Self { Self::load(bytes) }
        fn fill(word: u32) -> Self { _mm256_set1_epi32(word as i32) }
        fn either(self, other: Self) -> Self { self.or(other) }
        fn evens(self, next: Self) -> Self {
            let mixed = _mm256_shuffle_ps::<0x88>(_mm256_castsi256_ps(self), _mm256_castsi256_ps(next));
            _mm256_permute4x64_epi64::<0xd8>(_mm256_castps_si256(mixed))
        }
        fn plus(self, other: Self) -> Self { _mm256_add_epi32(self, other) }
        fn times(self, other: Self) -> Self { _mm256_mullo_epi32(self, other) }
        fn shift_left(self, by: Self) -> Self { _mm256_sllv_epi32(self, by) }
        fn shift_right(self, by: Self) -> Self { _mm256_srlv_epi32(self, by) }
        fn write(self, words: &mut [[u8; 4]]) { _mm256_storeu_si256(words[..8].as_mut_ptr().cast(), self) }
        fn equal(self, other: Self) -> u64 {
            _mm256_movemask_ps(_mm256_castsi256_ps(_mm256_cmpeq_epi32(self, other))) as u64
        }
    }
}
