//! Pieces shorter than a vector. Branches here depend on lengths alone.

use super::text::Text;

/// Up to 16 bytes as a little-endian number, in at most three loads, which may overlap.
#[cfg_attr(not(unoptimised), inline(always))]
pub(crate) fn load_partial(bytes: &[u8]) -> u128 {
    let len = bytes.len();
    debug_assert!(len <= 16);
    if let (Some(first), Some(last)) = (bytes.first_chunk(), bytes.last_chunk()) {
        // Two shifts, since the whole may be 64 bits.
        let half = 4 * (16 - len);
        let high = u64::from_le_bytes(*last) >> half >> half;
        u128::from(u64::from_le_bytes(*first)) | u128::from(high) << 64
    } else if let (Some(first), Some(last)) = (bytes.first_chunk(), bytes.last_chunk()) {
        let high = u64::from(u32::from_le_bytes(*last)) << (8 * (len - 4));
        u128::from(u64::from(u32::from_le_bytes(*first)) | high)
    } else if len > 0 {
        let middle = u32::from(bytes[len / 2]) << (8 * (len / 2));
        let last = u32::from(bytes[len - 1]) << (8 * (len - 1));
        u128::from(u32::from(bytes[0]) | middle | last)
    } else {
        0
    }
}

/// Writes `text`'s input XOR the start of `keystream` to its output.
#[cfg_attr(not(unoptimised), inline(always))]
pub(crate) fn xor(mut text: Text<'_>, keystream: &[u8]) {
    let mut keystream = &keystream[..text.len()];
    while text.len() >= 16 {
        (text, keystream) = xor_piece::<16>(text, keystream);
    }
    if text.is_empty() {
        return;
    }
    (text, keystream) = xor_piece::<8>(text, keystream);
    (text, keystream) = xor_piece::<4>(text, keystream);
    (text, keystream) = xor_piece::<2>(text, keystream);
    xor_piece::<1>(text, keystream);
}

/// XORs the first `N` bytes, if there are that many, and returns the rest.
#[inline(always)]
fn xor_piece<'t, 'k, const N: usize>(text: Text<'t>, keystream: &'k [u8]) -> (Text<'t>, &'k [u8]) {
    if text.len() < N {
        return (text, keystream);
    }
    let ((mut first, rest), (mut piece, mut mask)) = (text.split_at(N), ([0; 16], [0; 16]));
    piece[..N].copy_from_slice(first.input());
    mask[..N].copy_from_slice(&keystream[..N]);
    let result = (u128::from_ne_bytes(piece) ^ u128::from_ne_bytes(mask)).to_ne_bytes();
    first.output_mut().copy_from_slice(&result[..N]);
    (rest, &keystream[N..])
}

/// As `xor`, and then leaves the ciphertext where the keystream was: the input if this `opens`,
/// and otherwise the output.
#[inline(always)]
pub(crate) fn exchange(opens: bool, mut text: Text<'_>, keystream: &mut [u8]) {
    let (len, mut at) = (text.len(), 0);
    let keystream = &mut keystream[..len];
    while len - at >= 16 {
        at = exchange_piece::<16>(opens, &mut text, keystream, at);
    }
    while len - at >= 4 {
        at = exchange_piece::<4>(opens, &mut text, keystream, at);
    }
    while len > at {
        at = exchange_piece::<1>(opens, &mut text, keystream, at);
    }
}

#[inline(always)]
fn exchange_piece<const N: usize>(
    opens: bool,
    text: &mut Text<'_>,
    keystream: &mut [u8],
    at: usize,
) -> usize {
    // As one number, since on aarch64 single bytes would spill to a stack that nothing wipes.
    let word = |bytes: &[u8]| {
        let mut word = [0; 16];
        word[..N].copy_from_slice(&bytes[at..at + N]);
        u128::from_ne_bytes(word)
    };
    let (input, mask) = (word(text.input()), word(keystream));
    let output = input ^ mask;
    let ciphertext = if opens { input } else { output };
    text.output_mut()[at..at + N].copy_from_slice(&output.to_ne_bytes()[..N]);
    keystream[at..at + N].copy_from_slice(&ciphertext.to_ne_bytes()[..N]);
    at + N
}
