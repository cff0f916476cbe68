//! One whole message. `Backend`'s methods of the same names state the contracts.
//!
//! Nothing can be hashed until block 0 has given the MAC's key, so the first pass fills its other
//! lanes with blocks for the text. For a short message that pass is the only one. Those have copies
//! of their own, which call nothing, and so have little to spill and little stack to wipe.

use super::layout::{self, Run};
use super::machine::{Depth, call_and_wipe, takes_steps};
use super::pass::{self, PassBuffer};
use super::simd::Simd;
use super::vector::{self, Blocks, Buffer};
use super::{frame, fused};
use crate::leaf::block::BLOCK_LEN;
use crate::leaf::job::{Forged, Job};
use crate::leaf::mac::Mac;
use crate::leaf::secret::verify;

/// Whether `job` needs no more than `BLOCKS` blocks, all in the row layout, and inlined steps.
#[inline(always)]
fn fits<M: Simd, const BLOCKS: usize>(job: &Job<'_>) -> bool {
    job.text.len() <= (BLOCKS.min(layout::most_in_rows::<M>()) - 1) * BLOCK_LEN
        && takes_steps::<M>(job.text.len())
        && takes_steps::<M>(job.aad.len())
}

/// Computes the keystream of a message that `fits`, and starts its MAC.
#[inline(always)]
fn start_short<M: Simd, const BLOCKS: usize>(
    machine: M,
    job: &Job<'_>,
    mac: &mut Mac,
    keystream: &mut Blocks<BLOCKS>,
) {
    assert!(fits::<M, BLOCKS>(job));
    let (run, len) = (Run::starting_at(job.input), BLOCK_LEN + job.text.len());
    layout::rows(machine, run, len, keystream.bytes(), mac, &[]);
    frame::start(machine, mac, keystream.bytes(), job.aad);
}

#[inline(always)]
pub(crate) fn seal<M: Simd>(machine: M, job: &mut Job<'_>) -> u128 {
    if fits::<M, 2>(job) {
        return seal_short::<M, 2>(machine, Depth::TwoBlocks, job);
    }
    if fits::<M, 6>(job) {
        return seal_short::<M, 6>(machine, Depth::Rows, job);
    }
    call_and_wipe(
        machine,
        Depth::Passes,
        #[inline(always)]
        move || {
            let mac = &mut { Mac::BLANK };
            let hashed = encrypt(machine, job, mac);
            frame::tag_of(machine, mac, job.aad, job.text.output(), hashed)
        },
    )
}

#[inline(always)]
fn seal_short<M: Simd, const BLOCKS: usize>(machine: M, depth: Depth, job: &mut Job<'_>) -> u128 {
    call_and_wipe(
        machine,
        depth,
        #[inline(always)]
        move || {
            let (mac, keystream) = (&mut { Mac::BLANK }, &mut { Blocks::<BLOCKS>::ZEROS });
            start_short(machine, job, mac, keystream);
            vector::xor::<M::Narrow>(
                machine,
                job.text.reborrow(),
                &keystream.bytes()[BLOCK_LEN..],
            );
            frame::tag_of(machine, mac, job.aad, job.text.output(), 0)
        },
    )
}

/// Starts `mac` and encrypts all the text. Returns how much of it is hashed.
///
/// ```text
/// first pass:    the MAC's key, and the text's head     hashes nothing
/// whole passes:  the middle                             each hashes what came before it
/// last pass:     the ragged end, in the fewest lanes    likewise
/// ```
///
/// What the last pass wrote is left to be hashed with no cipher work to hide in.
#[inline(always)]
fn encrypt<M: Simd>(machine: M, job: &mut Job<'_>, mac: &mut Mac) -> usize {
    let (input, len, text) = (job.input, job.text.len(), &mut job.text.reborrow());
    let head = len.min(M::PASS_LEN - BLOCK_LEN);
    let mut buffer = PassBuffer::<M>::ZEROS;
    pass::fill(
        machine,
        Run::starting_at(input),
        BLOCK_LEN + head,
        &mut buffer,
        mac,
        &[],
    );
    vector::xor::<M::Narrow>(machine, text.slice(0..head), &buffer.bytes()[BLOCK_LEN..]);
    frame::start(machine, mac, buffer.bytes(), job.aad);

    let ragged = len - (len - head) % M::PASS_LEN;
    let hashed = fused::encrypt(machine, input.skip(M::LANES), mac, text, head..ragged, 0);
    if ragged == len {
        return hashed;
    }
    let share = pass::share::<M>(ragged - hashed, len);
    let blocks = text.output()[hashed..][..share].as_chunks().0;
    let run = Run::starting_at(input.skip(1 + ragged / BLOCK_LEN));
    buffer = PassBuffer::<M>::ZEROS;
    pass::fill(machine, run, len - ragged, &mut buffer, mac, blocks);
    vector::xor::<M::Narrow>(machine, text.slice(ragged..len), buffer.bytes());
    hashed + share
}

#[inline(always)]
pub(crate) fn open<M: Simd>(machine: M, job: &mut Job<'_>, tag: &[u8; 16]) -> Result<(), Forged> {
    let is_genuine = if fits::<M, 2>(job) {
        open_short::<M, 2>(machine, Depth::TwoBlocks, job, tag)
    } else if fits::<M, 6>(job) {
        open_short::<M, 6>(machine, Depth::Rows, job, tag)
    } else {
        let job = &mut *job;
        call_and_wipe(
            machine,
            Depth::Passes,
            #[inline(always)]
            move || {
                let (mac, buffer) = (&mut { Mac::BLANK }, &mut { PassBuffer::<M>::ZEROS });
                let (hashed, held) = decrypt(machine, job, mac, buffer);
                verify_and_finish(machine, job, mac, hashed, held, tag)
            },
        )
    };
    let written = job.text.len() - job.text.len() % M::PASS_LEN;
    is_genuine.then_some(()).ok_or(Forged(0..written))
}

#[inline(always)]
fn open_short<M: Simd, const BLOCKS: usize>(
    machine: M,
    depth: Depth,
    job: &mut Job<'_>,
    tag: &[u8; 16],
) -> bool {
    call_and_wipe(
        machine,
        depth,
        #[inline(always)]
        move || {
            let (mac, keystream) = (&mut { Mac::BLANK }, &mut { Blocks::<BLOCKS>::ZEROS });
            start_short(machine, job, mac, keystream);
            verify_and_finish(machine, job, mac, 0, &keystream.bytes()[BLOCK_LEN..], tag)
        },
    )
}

/// Hashes what is left, and if the tag is right, decrypts the ragged end with the `held` keystream.
#[inline(always)]
fn verify_and_finish<M: Simd>(
    machine: M,
    job: &mut Job<'_>,
    mac: &mut Mac,
    hashed: usize,
    held: &[u8],
    tag: &[u8; 16],
) -> bool {
    let computed = frame::tag_of(machine, mac, job.aad, job.text.input(), hashed);
    let is_genuine = verify(computed, u128::from_le_bytes(*tag)).is_ok();
    if is_genuine {
        xor_ragged_end(machine, job, held);
    }
    is_genuine
}

#[inline(always)]
fn xor_ragged_end<M: Simd>(machine: M, job: &mut Job<'_>, keystream: &[u8]) {
    let len = job.text.len();
    vector::xor::<M::Narrow>(
        machine,
        job.text.slice(len - len % M::PASS_LEN..len),
        keystream,
    );
}

/// Starts `mac` and decrypts the text's whole passes. Returns how much is hashed, and the keystream
/// for the ragged end, which has to wait in `buffer` until that end is hashed too.
///
/// ```text
/// first pass:    the MAC's key, and the ragged end      hashes nothing
/// whole passes:  the text from its start                each hashes ahead of itself
/// last pass:     the ragged end, only if it was too long to share the first
/// ```
#[inline(always)]
fn decrypt<'k, M: Simd>(
    machine: M,
    job: &mut Job<'_>,
    mac: &mut Mac,
    buffer: &'k mut PassBuffer<M>,
) -> (usize, &'k [u8]) {
    let (input, len) = (job.input, job.text.len());
    let (ragged, ragged_len) = (len - len % M::PASS_LEN, len % M::PASS_LEN);
    let shares = ragged_len <= M::PASS_LEN - BLOCK_LEN;
    let run = Run {
        gap: ragged / BLOCK_LEN,
        ..Run::starting_at(input)
    };
    let first_len = BLOCK_LEN + if shares { ragged_len } else { 0 };
    pass::fill(machine, run, first_len, buffer, mac, &[]);
    frame::start(machine, mac, buffer.bytes(), job.aad);

    let hashed = fused::decrypt(machine, input.skip(1), mac, &mut job.text, 0..ragged, 0);
    if shares {
        return (hashed, &buffer.bytes()[BLOCK_LEN..]);
    }
    let share = pass::share::<M>(len - hashed, len);
    let blocks = job.text.input()[hashed..][..share].as_chunks().0;
    let run = Run::starting_at(input.skip(1 + ragged / BLOCK_LEN));
    *buffer = PassBuffer::<M>::ZEROS;
    pass::fill(machine, run, ragged_len, buffer, mac, blocks);
    (hashed + share, buffer.bytes())
}

#[inline(always)]
pub(crate) fn first_piece<M: Simd, const OPEN: bool>(machine: M, job: &mut Job<'_>, mac: &mut Mac) {
    call_and_wipe(
        machine,
        Depth::Passes,
        #[inline(always)]
        move || {
            if OPEN {
                let mut buffer = PassBuffer::<M>::ZEROS;
                let (hashed, held) = decrypt(machine, job, mac, &mut buffer);
                fused::absorb_from(machine, mac, job.text.input(), hashed);
                xor_ragged_end(machine, job, held);
            } else {
                let hashed = encrypt(machine, job, mac);
                fused::absorb_from(machine, mac, job.text.output(), hashed);
            }
        },
    );
}
