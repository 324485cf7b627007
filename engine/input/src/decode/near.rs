//! Searches for bytes that are seldom more than a few dozen away, where a call to `memchr` would
//! cost more than its work.

use wide::u8x32;

/// The bytes that are looked at in one go.
const CHUNK: usize = 32;

/// The place of the first of `stops` in `chunk`.
#[inline(always)]
pub fn in_chunk<const N: usize>(chunk: &[u8; CHUNK], stops: [u8; N]) -> Option<usize> {
    let bytes = u8x32::from_array(*chunk);
    let is_stop = |any: u8x32, &stop: &u8| any | bytes.simd_eq(u8x32::splat(stop));
    let found = stops.iter().fold(u8x32::splat(0), is_stop).to_bitmask();
    (found != 0).then(|| found.trailing_zeros() as usize)
}

/// The place of the first of `stops` in `text`.
#[inline(always)]
pub fn find<const N: usize>(text: &[u8], stops: [u8; N]) -> Option<usize> {
    let (chunks, rest) = text.as_chunks();
    for (index, chunk) in chunks.iter().enumerate() {
        if let Some(at) = in_chunk(chunk, stops) {
            return Some(index * CHUNK + at);
        }
    }
    match text.last_chunk() {
        Some(last) => Some(text.len() - CHUNK + in_chunk(last, stops)?),
        None => rest.iter().position(|&byte| stops.into_iter().any(|stop| stop == byte)),
    }
}

/// How many spaces `text` starts with.
#[inline(always)]
pub fn spaces(text: &[u8]) -> usize {
    let same = |chunk: &[u8; CHUNK]| u8x32::from_array(*chunk).simd_eq(u8x32::splat(b' '));
    match text.first_chunk().map(|chunk| same(chunk).to_bitmask().trailing_ones() as usize) {
        Some(count @ ..CHUNK) => count,
        _ => text.iter().take_while(|&&byte| byte == b' ').count(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn byte_is_found_at_every_place_of_every_length() {
        for len in 0..100 {
            for at in 0..=len {
                let text: Vec<_> = (0..len).map(|i| if i < at { b' ' } else { b'<' }).collect();
                assert_eq!(find(&text, [b'&', b'<']), (at < len).then_some(at));
                assert_eq!(spaces(&text), at);
            }
        }
    }
}
