//! A Bloom filter that is asked about a vector of keys at once.

use crate::needle::CASE;

/// A vector of 32-bit words.
///
/// # Safety
///
/// Every method needs a CPU with the implementation's instructions.
pub(super) trait Words: Copy {
    const COUNT: usize;

    /// Reads the first [`Words::COUNT`] words, and panics if there are fewer.
    unsafe fn read(bytes: &[u8]) -> Self;
    unsafe fn fill(word: u32) -> Self;
    unsafe fn either(self, other: Self) -> Self;
    /// Every other word of two vectors, from the first on.
    unsafe fn evens(self, next: Self) -> Self;
    unsafe fn plus(self, other: Self) -> Self;
    unsafe fn times(self, other: Self) -> Self;
    unsafe fn shift_left(self, by: Self) -> Self;
    unsafe fn shift_right(self, by: Self) -> Self;
    /// Fills the first [`Words::COUNT`] words, and panics if there are fewer.
    unsafe fn write(self, words: &mut [[u8; 4]]);
    /// A bit for each pair of words that are equal.
    unsafe fn equal(self, other: Self) -> u64;
}

/// Which strings of a text one probe asks about.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Keys {
    /// Sixteen bytes at every eighth position.
    Long,
    /// Eight bytes at every fourth.
    Medium,
    /// Four bytes at every fourth.
    Short,
}

impl Keys {
    pub const fn len(self) -> usize {
        [16, 8, 4][self as usize]
    }

    pub const fn spacing(self) -> usize {
        [8, 4, 4][self as usize]
    }

    /// The hash of the key that `text` starts with, if it is long enough.
    #[inline]
    pub fn digest(self, text: &[u8]) -> Option<u32> {
        // SAFETY: plain words need no special instructions.
        (text.len() >= self.len()).then(|| unsafe { digest(self, text) })
    }
}

/// Each key sets three bits of one word. Case is ignored.
#[derive(Debug)]
pub(crate) struct Bloom {
    /// Their number is a power of two.
    words: Box<[u32]>,
    keys: Keys,
}

impl Bloom {
    /// An empty filter with room for `count` keys.
    pub fn new(count: usize, keys: Keys) -> Bloom {
        let words = (count * 2 / 3).next_power_of_two().clamp(1 << 10, 1 << 22);
        Bloom { words: vec![0; words].into(), keys }
    }

    pub fn words(&self) -> usize {
        self.words.len()
    }

    /// The word in which a key belongs, and its bits there.
    #[inline]
    pub fn place(&self, digest: u32) -> (usize, u32) {
        // SAFETY: plain words need no special instructions.
        let (word, bits) = unsafe { self.places(digest) };
        (word as usize, bits)
    }

    pub fn insert(&mut self, digest: u32) {
        let (word, bits) = self.place(digest);
        self.words[word] |= bits;
    }

    /// Marks which of the first 64 keys of `text` may be present. Near its end, all are marked.
    ///
    /// # Safety
    ///
    /// The CPU must have the instructions of `W`.
    #[inline(always)]
    pub(super) unsafe fn probe<W: Words>(&self, text: &[u8]) -> u64 {
        // SAFETY: the caller vouches for the instructions.
        unsafe {
            // Each gets a loop of its own, with constant offsets.
            match self.keys {
                Keys::Long => self.probe_for::<W>(Keys::Long, text),
                Keys::Medium => self.probe_for::<W>(Keys::Medium, text),
                Keys::Short => self.probe_for::<W>(Keys::Short, text),
            }
        }
    }

    /// # Safety
    ///
    /// The CPU must have the instructions of `W`.
    #[inline(always)]
    unsafe fn probe_for<W: Words>(&self, keys: Keys, text: &[u8]) -> u64 {
        let Some(text) = text.get(..64 * keys.spacing() + keys.len()) else { return u64::MAX };
        let firsts = || (0..64 / W::COUNT).map(|vector| vector * W::COUNT);
        let (mut words, mut wanted, mut marks) = ([[0; 4]; 64], [[0; 4]; 64], 0);
        // SAFETY: the caller vouches for the instructions, and `places` gives valid indexes.
        unsafe {
            for first in firsts() {
                let (word, bits) = self.places(digest::<W>(keys, &text[first * keys.spacing()..]));
                word.write(&mut words[first..]);
                bits.write(&mut wanted[first..]);
            }
            // Plain loads are faster than the instructions that gather.
            for word in &mut words {
                *word = self.words.get_unchecked(u32::from_le_bytes(*word) as usize).to_le_bytes();
            }
            for first in firsts() {
                let word = W::read(words[first..].as_flattened());
                marks |= word.either(W::read(wanted[first..].as_flattened())).equal(word) << first;
            }
        }
        marks
    }

    /// [`Bloom::place`] for a vector of keys. Each index is below the number of words.
    ///
    /// # Safety
    ///
    /// The CPU must have the instructions of `W`.
    #[inline(always)]
    unsafe fn places<W: Words>(&self, digest: W) -> (W, W) {
        // SAFETY: the caller vouches for the instructions.
        unsafe {
            let mixed = digest.plus(digest.shift_right(W::fill(15))).times(W::fill(0xc2b2_ae35));
            let mut bits = W::fill(0);
            for skip in [0, 5, 10] {
                let bit = digest.shift_left(W::fill(skip)).shift_right(W::fill(27));
                bits = bits.either(W::fill(1).shift_left(bit));
            }
            (mixed.shift_right(W::fill(32 - self.words.len().ilog2())), bits)
        }
    }
}

/// The hashes of the first [`Words::COUNT`] keys of `text`.
///
/// # Safety
///
/// The CPU must have the instructions of `W`.
#[inline(always)]
unsafe fn digest<W: Words>(keys: Keys, text: &[u8]) -> W {
    const FACTORS: [u32; 4] = [0x9e37_79b1, 0x85eb_ca6b, 0x27d4_eb2f, 0x1656_67b1];
    // SAFETY: the caller vouches for the instructions.
    unsafe {
        let (mut sum, fold) = (W::fill(0), W::fill(u32::from_le_bytes([CASE; 4])));
        for (part, &factor) in FACTORS[..keys.len() / 4].iter().enumerate() {
            let mut words = W::read(&text[4 * part..]);
            if keys.spacing() == 8 && W::COUNT > 1 {
                words = words.evens(W::read(&text[4 * (part + W::COUNT)..]));
            }
            sum = sum.plus(words.either(fold).times(W::fill(factor)));
        }
        sum
    }
}

#[allow(unused_unsafe, reason = "the macro is made for intrinsics")]
impl Words for u32 {
    const COUNT: usize = 1;

    super::lanes! {
        fn read(bytes: &[u8]) -> u32 { u32::from_le_bytes([bytes[0], bytes[1], bytes[2], bytes[3]]) }
        fn fill(word: u32) -> u32 { word }
        fn either(self, other: u32) -> u32 { self | other }
        fn evens(self, _next: u32) -> u32 { self }
        fn plus(self, other: u32) -> u32 { self.wrapping_add(other) }
        fn times(self, other: u32) -> u32 { self.wrapping_mul(other) }
        fn shift_left(self, by: u32) -> u32 { self << by }
        fn shift_right(self, by: u32) -> u32 { self >> by }
        fn write(self, words: &mut [[u8; 4]]) { words[0] = self.to_le_bytes() }
        fn equal(self, other: u32) -> u64 { u64::from(self == other) }
    }
}
