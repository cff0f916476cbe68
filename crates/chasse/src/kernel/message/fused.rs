//! The cipher and the MAC together, over the whole passes in the middle of a text.
//!
//! Both loops take the bytes `span` of `text`, a whole number of passes whose keystream begins at
//! `first`. They are told how much of the ciphertext is `hashed`, and return how much is when they
//! are done. The rest is the caller's, who may have another pass to hide it in.

use core::ops::Range;

use super::stream;
use crate::kernel::machine::absorb;
use crate::kernel::machine::simd::{Simd, is_unwoven};
use crate::kernel::pass;
use crate::leaf::block::{BLOCK_LEN, Block, Input, Rounds};
use crate::leaf::mac::{MAC_BLOCK_LEN, Mac};
use crate::leaf::text::{Text, Work};

/// Unwoven text goes in pieces of this length, so that the second reading finds each in the cache.
pub(crate) const UNWOVEN_PIECE: usize = 32 * 1024;

/// Encrypts `span`. Ciphertext can be hashed only once it is written, so the MAC trails the cipher.
///
/// ```text
/// while a pass is left:
///     if many are left, and the MAC is a whole pass behind:
///         run them all, each hashing one pass's length
///     else:
///         run one, hashing as much as is written and it can hide
/// ```
///
/// At the loop's head, `hashed ≤ done`, the output before `done` is ciphertext, and the MAC has
/// absorbed the output before `hashed`.
#[cfg_attr(not(unoptimised), inline(always))]
pub(crate) fn encrypt<M: Simd>(
    machine: M,
    first: Input<'_>,
    mac: &mut Mac,
    text: &mut Text<'_>,
    span: Range<usize>,
    mut hashed: usize,
) -> usize {
    let mut done = span.start;
    while done < span.end {
        let input = first.skip((done - span.start) / BLOCK_LEN);
        let (left, pending) = (span.end - done, done - hashed);
        if is_unwoven::<M>(text.len().max(M::PASS_LEN)) {
            let (unwoven, end) = (machine.unwoven(), done + left.min(UNWOVEN_PIECE));
            stream::xor_unwoven(machine, input, Rounds::TWENTY, text.slice(done..end));
            // A MAC in lanes is costly to start, so a short last piece waits for the ragged end.
            if end - hashed >= UNWOVEN_PIECE / 4 {
                hashed = absorb_from(unwoven, mac, &text.output()[..end], hashed);
            }
            done = end;
        } else if left >= M::STEADY_FROM * M::PASS_LEN && pending >= M::PASS_LEN {
            let work = Work::hashing_output(text, done..span.end, hashed..hashed + left);
            pass::steady_woven(machine, input, work, mac);
            (done, hashed) = (span.end, hashed + left);
        } else {
            let share = size_of_val(pass::share::<M>(&text.output()[hashed..done], 0));
            let work = Work::hashing_output(text, done..done + M::PASS_LEN, hashed..hashed + share);
            pass::whole(machine, input, work, mac);
            (done, hashed) = (done + M::PASS_LEN, hashed + share);
        }
    }
    hashed
}

/// How much of a text of `len` bytes to encrypt before [`encrypt_in_lanes`] takes the rest. The short
/// pass goes first, so that a whole one can hide its MAC, and the powers of r.
#[inline(always)]
pub(crate) fn head_len<M: Simd>(len: usize) -> usize {
    len.min(len.next_multiple_of(BLOCK_LEN) % M::PASS_LEN)
}

/// Encrypts all the text from `start`, which is nothing or what `Simd::crypt_in_lanes` takes.
#[cfg_attr(not(unoptimised), inline(always))]
pub(crate) fn encrypt_in_lanes<M: Simd>(
    machine: M,
    first: Input<'_>,
    mac: &mut Mac,
    text: &mut Text<'_>,
    (start, hashed): (usize, usize),
    last_block: &mut Block,
) -> usize {
    let len = text.len();
    if start == len {
        return hashed;
    }
    let work = Work::hashing_output(text, start..len, hashed..len);
    let ready = (start - hashed) / MAC_BLOCK_LEN;
    machine.crypt_in_lanes(&first, work, ready, mac, last_block);
    len - (len - hashed) % MAC_BLOCK_LEN
}

/// Decrypts `span`. In place that overwrites the ciphertext, so the MAC leads the cipher, and may
/// run on past the span to the text's last whole block.
///
/// ```text
/// while a pass is left:
///     if the MAC is behind the cipher, let it catch up
///     if many passes are left:
///         run all but the last few, each hashing one pass's length
///     else:
///         run one, hashing as much as it can hide
/// ```
///
/// A pass can hide a little more than its own length. So the last few run singly, to make a start
/// on any text that follows the span.
///
/// At the loop's head, the output from `span.start` to `done` is plaintext, the rest of the input
/// is still ciphertext, and the MAC has absorbed the ciphertext before `hashed`. No pass writes to
/// a whole MAC block before it is hashed. If the span ends in part of one, the caller has a copy.
#[cfg_attr(not(unoptimised), inline(always))]
pub(crate) fn decrypt<M: Simd>(
    machine: M,
    first: Input<'_>,
    mac: &mut Mac,
    text: &mut Text<'_>,
    span: Range<usize>,
    mut hashed: usize,
) -> usize {
    // A woven pass has to hash all that it overwrites.
    const { assert!(M::WOVEN_BLOCKS * MAC_BLOCK_LEN >= M::PASS_LEN || M::UNWOVEN_FROM <= M::PASS_LEN) };
    let (mut done, len) = (span.start, text.len());
    if machine.weaves_lanes() {
        if span.is_empty() {
            return hashed;
        }
        if hashed < done {
            let behind = &text.input()[..done + MAC_BLOCK_LEN - 1];
            hashed = absorb_from(machine, mac, behind, hashed);
        }
        let ready = (len - hashed) / MAC_BLOCK_LEN;
        let work = Work::hashing_input(text, span, hashed..len);
        machine.crypt_in_lanes(&first, work, ready, mac, &mut [0; BLOCK_LEN]);
        return hashed + ready * MAC_BLOCK_LEN;
    }
    while done < span.end {
        let (input, left) = (first.skip((done - span.start) / BLOCK_LEN), span.end - done);
        if is_unwoven::<M>(len.max(M::PASS_LEN)) {
            let (unwoven, end) = (machine.unwoven(), done + left.min(UNWOVEN_PIECE));
            // The block that straddles the piece's end is hashed with it, and so is a ragged end.
            let hash_end = if end == span.end {
                len
            } else {
                end + MAC_BLOCK_LEN - 1
            };
            hashed = absorb_from(unwoven, mac, &text.input()[..hash_end], hashed);
            stream::xor_unwoven(machine, input, Rounds::TWENTY, text.slice(done..end));
            done = end;
            continue;
        }
        if hashed < done {
            let hash_end = len.min(done + MAC_BLOCK_LEN - 1);
            hashed = absorb_from(machine, mac, &text.input()[..hash_end], hashed);
        }
        let steady_len =
            left.min(len - hashed).saturating_sub(2 * M::PASS_LEN) / M::PASS_LEN * M::PASS_LEN;
        if steady_len >= M::STEADY_FROM * M::PASS_LEN {
            let work =
                Work::hashing_input(text, done..done + steady_len, hashed..hashed + steady_len);
            pass::steady_woven(machine, input, work, mac);
            (done, hashed) = (done + steady_len, hashed + steady_len);
        } else {
            // Hurrying slows the pass a little, so it does only while more is left to hash than to decrypt.
            let most = (len - hashed)
                .saturating_sub(left - M::PASS_LEN)
                .max(M::PASS_LEN);
            let share = size_of_val(pass::share::<M>(
                &text.input()[hashed..][..most.min(len - hashed)],
                0,
            ));
            let work = Work::hashing_input(text, done..done + M::PASS_LEN, hashed..hashed + share);
            pass::whole(machine, input, work, mac);
            (done, hashed) = (done + M::PASS_LEN, hashed + share);
        }
    }
    hashed
}

/// Absorbs the whole blocks of `ciphertext` from `hashed` on, and returns where they end.
#[inline(always)]
pub(crate) fn absorb_from<M: Simd>(
    machine: M,
    mac: &mut Mac,
    ciphertext: &[u8],
    hashed: usize,
) -> usize {
    let blocks = ciphertext[hashed..].as_chunks().0;
    absorb(machine, mac, blocks);
    hashed + size_of_val(blocks)
}
