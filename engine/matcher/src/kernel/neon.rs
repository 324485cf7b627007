//! NEON, which looks up 16 bytes in a table of 64 with one instruction.

use std::arch::aarch64::*;

use super::bloom::Words;
use super::probe::{self, Probe, SLOTS};
use super::sweep::Lanes;

super::detect!(
    uint8x16_t,
    uint32x4_t,
    slots = 64,
    capacity = 256,
    is_aarch64_feature_detected,
    "neon"
);

impl Lanes for uint8x16_t {
    const WIDTH: usize = 16;
    const PROBES: &[Probe] = probe::FEW;
    type Table = uint8x16x4_t;

    super::lanes! {
        fn load(bytes: &[u8]) -> Self { vld1q_u8(bytes[..16].as_ptr()) }
        fn splat(byte: u8) -> Self { vdupq_n_u8(byte) }
        fn table(entries: &[u8; SLOTS]) -> uint8x16x4_t { vld1q_u8_x4(entries.as_ptr()) }
        fn look_up(self, table: &uint8x16x4_t) -> Self { vqtbl4q_u8(*table, self.and(Self::splat(63))) }
        fn and(self, other: Self) -> Self { vandq_u8(self, other) }
        fn or(self, other: Self) -> Self { vorrq_u8(self, other) }
        fn xor(self, other: Self) -> Self { veorq_u8(self, other) }
        fn add(self, other: Self) -> Self { vaddq_u8(self, other) }
        fn mean(self, other: Self) -> Self { vrhaddq_u8(self, other) }
        fn min_signed(self, other: Self) -> Self {
            vreinterpretq_u8_s8(vminq_s8(vreinterpretq_s8_u8(self), vreinterpretq_s8_u8(other)))
        }
        fn same(self, other: Self) -> u64 {
            let weights = vreinterpretq_u8_u64(vdupq_n_u64(0x8040_2010_0804_0201));
            let bits = vceqq_u8(self, other).and(weights);
            u64::from(vaddv_u8(vget_low_u8(bits))) | u64::from(vaddv_u8(vget_high_u8(bits))) << 8
        }
        fn prefetch(address: *const u8) {
            std::arch::asm!("prfm pldl2keep, [{}]", in(reg) address, options(nostack, readonly, preserves_flags))
        }
    }
}

impl Words for uint32x4_t {
    const COUNT: usize = 4;

    super::lanes! {
        fn read(bytes: &[u8]) -> Self { vreinterpretq_u32_u8(Lanes::load(bytes)) }
        fn fill(word: u32) -> Self { vdupq_n_u32(word) }
        fn either(self, other: Self) -> Self { vorrq_u32(self, other) }
        fn evens(self, next: Self) -> Self { vuzp1q_u32(self, next) }
        fn plus(self, other: Self) -> Self { vaddq_u32(self, other) }
        fn times(self, other: Self) -> Self { vmulq_u32(self, other) }
        fn shift_left(self, by: Self) -> Self { vshlq_u32(self, vreinterpretq_s32_u32(by)) }
        fn shift_right(self, by: Self) -> Self { vshlq_u32(self, vnegq_s32(vreinterpretq_s32_u32(by))) }
        fn write(self, words: &mut [[u8; 4]]) {
            vst1q_u8(words[..4].as_mut_ptr().cast(), vreinterpretq_u8_u32(self))
        }
        fn equal(self, other: Self) -> u64 {
            vaddvq_u32(vandq_u32(vceqq_u32(self, other), vld1q_u32([1, 2, 4, 8].as_ptr()))).into()
        }
    }
}
