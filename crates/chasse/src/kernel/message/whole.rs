//! One whole message. `Backend`'s methods of the same names state the contracts.
//!
//! Nothing can be hashed until block 0 has given the MAC's key, so the first pass fills its other
//! lanes with blocks for the text. For a short message that pass is the only one. Those have copies
//! of their own, which call nothing, and so have little to spill and little stack to wipe.

use super::{frame, fused, stream};
use crate::kernel::machine::simd::Simd;
use crate::kernel::machine::vector::{self, Blocks, Buffer, PassBuffer, Vector};
use crate::kernel::machine::{Depth, call_and_wipe, takes_steps};
use crate::kernel::pass;
use crate::kernel::pass::layout::{self, Run, Sink};
use crate::kernel::pass::sinks::{AfterKey, Xor};
use crate::leaf::block::{BLOCK_LEN, KEY_LEN};
use crate::leaf::job::{Forged, Job};
use crate::leaf::mac::Mac;
use crate::leaf::secret::{verify, wipe_stack};
use crate::leaf::text::Text;

/// Whether `job` needs no more than `BLOCKS` blocks for its text, all in the row layout, and only
/// inlined steps.
#[inline(always)]
fn fits<M: Simd, const BLOCKS: usize>(job: &Job<'_>) -> bool {
    job.text.len() <= BLOCKS.min(layout::most_in_rows::<M>() - 1) * BLOCK_LEN
        && takes_steps::<M>(job.text.len())
        && takes_steps::<M>(job.aad.len())
}

/// Whether `job` needs no more than `BLOCKS` blocks for its text, which is long enough for fast lanes.
#[inline(always)]
fn fits_with_lanes<M: Simd, const BLOCKS: usize>(job: &Job<'_>) -> bool {
    M::HAS_FAST_LANES
        && (M::ABSORB_FROM..=BLOCKS * BLOCK_LEN).contains(&job.text.len())
        && takes_steps::<M>(job.aad.len())
}

/// [`frame::tag_of`], in fast lanes if enough is left for them.
#[cfg_attr(not(unoptimised), inline(always))]
fn tag_of<M: Simd>(
    machine: M,
    mac: &mut Mac,
    aad: &[u8],
    ciphertext: &[u8],
    hashed: usize,
) -> u128 {
    if !M::HAS_FAST_LANES || takes_steps::<M>(ciphertext[hashed..].len()) {
        return frame::tag_of(machine, mac, aad, ciphertext, hashed);
    }
    let tag = frame::tag_in_lanes(machine, mac, aad, ciphertext, hashed);
    wipe_stack(machine.wiper(), M::STACK[Depth::HeldRows as usize]);
    tag
}

/// Runs a first pass that has `len` bytes for `sink` after block 0, and returns the MAC's key.
#[inline(always)]
fn first_pass<M: Simd>(
    machine: M,
    run: Run<'_>,
    len: usize,
    sink: &mut (impl Sink<M> + ?Sized),
) -> [u8; KEY_LEN] {
    let mut key = [0; KEY_LEN];
    pass::bare(
        machine,
        run,
        BLOCK_LEN + len,
        &mut AfterKey {
            key: &mut key,
            rest: sink,
        },
    );
    key
}

#[inline(always)]
pub(crate) fn seal<M: Simd>(machine: M, job: &mut Job<'_>) -> u128 {
    if fits::<M, 1>(job) {
        return seal_short::<M, 1>(machine, Depth::Small, job);
    }
    if fits_with_lanes::<M, 7>(job) {
        return seal_with_lanes(machine, job);
    }
    if fits::<M, 5>(job) {
        return seal_short::<M, 5>(machine, Depth::Rows, job);
    }
    call_and_wipe(
        machine,
        Depth::Passes,
        #[inline(always)]
        move || {
            let mac = &mut { Mac::BLANK };
            let hashed = encrypt(machine, job, mac);
            tag_of(machine, mac, job.aad, job.text.output(), hashed)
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
            assert!(fits::<M, BLOCKS>(job));
            let mac = &mut { Mac::BLANK };
            encrypt_head(machine, job, mac, job.text.len());
            frame::tag_of(machine, mac, job.aad, job.text.output(), 0)
        },
    )
}

#[inline(always)]
fn seal_with_lanes<M: Simd>(machine: M, job: &mut Job<'_>) -> u128 {
    call_and_wipe(
        machine,
        Depth::Passes,
        #[inline(always)]
        move || {
            assert!(fits_with_lanes::<M, 7>(job));
            let mac = &mut { Mac::BLANK };
            encrypt_head(machine, job, mac, job.text.len());
            frame::tag_in_lanes(machine, mac, job.aad, job.text.output(), 0)
        },
    )
}

/// Encrypts the first `len` bytes in the first pass, and starts `mac`.
#[inline(always)]
fn encrypt_head<M: Simd>(machine: M, job: &mut Job<'_>, mac: &mut Mac, len: usize) {
    let last_block = &mut [0; BLOCK_LEN];
    let mut sink = Xor::new(job.text.slice(0..len), last_block);
    let key = first_pass(machine, Run::starting_at(job.input), len, &mut sink);
    sink.finish(machine);
    frame::start(machine, mac, &key, job.aad);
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
    let len = job.text.len();
    let most = M::PASS_LEN - BLOCK_LEN;
    // With woven lanes the short pass goes first. But one group of rows mostly waits on its own results,
    // so after two whole passes it goes last, and hides the MAC of the one before.
    let ends_short =
        len > most + M::PASS_LEN && (1..=M::PASS_LEN / 4).contains(&((len - most) % M::PASS_LEN));
    let weaves_lanes = machine.weaves_lanes();
    let head = if weaves_lanes && !ends_short {
        fused::head_len::<M>(len)
    } else {
        len.min(most)
    };
    // Out of line, so that its spills and the later passes' share the same stack.
    machine.call(
        #[inline(always)]
        || encrypt_head(machine, job, mac, head),
    );

    if weaves_lanes {
        let (first, last_block) = (job.input.skip(1 + head / BLOCK_LEN), &mut [0; BLOCK_LEN]);
        return fused::encrypt_in_lanes(machine, first, mac, &mut job.text, (head, 0), last_block);
    }
    let ragged = len - (len - head) % M::PASS_LEN;
    let hashed = fused::encrypt(
        machine,
        job.input.skip(M::LANES),
        mac,
        &mut job.text,
        head..ragged,
        0,
    );
    if ragged == len {
        return hashed;
    }
    let (written, end) = job.text.reborrow().split_at(ragged);
    let blocks = pass::share::<M>(&written.output()[hashed..], len);
    stream::last_pass(
        machine,
        job.input.skip(1 + ragged / BLOCK_LEN),
        end,
        mac,
        blocks,
    );
    hashed + size_of_val(blocks)
}

#[inline(always)]
pub(crate) fn open<M: Simd>(machine: M, job: &mut Job<'_>, tag: &[u8; 16]) -> Result<(), Forged> {
    let is_genuine = if fits::<M, 1>(job) {
        open_short::<M, 1>(machine, Depth::Rows, job, tag)
    } else if fits_with_lanes::<M, 11>(job) {
        open_with_lanes(machine, job, tag)
    } else if fits::<M, 5>(job) {
        open_short::<M, 5>(machine, Depth::HeldRows, job, tag)
    } else {
        let job = &mut *job;
        call_and_wipe(
            machine,
            Depth::HeldPass,
            #[inline(always)]
            move || {
                let (mac, buffer) = (&mut { Mac::BLANK }, &mut { PassBuffer::<M::Wide>::ZEROS });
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
            assert!(fits::<M, BLOCKS>(job));
            let (mac, held) = (&mut { Mac::BLANK }, &mut { Blocks::<BLOCKS>::ZEROS });
            start_short(machine, job, mac, held.bytes());
            verify_and_finish(machine, job, mac, 0, held.bytes(), tag)
        },
    )
}

#[inline(always)]
fn open_with_lanes<M: Simd>(machine: M, job: &mut Job<'_>, tag: &[u8; 16]) -> bool {
    call_and_wipe(
        machine,
        Depth::HeldPass,
        #[inline(always)]
        move || {
            assert!(fits_with_lanes::<M, 11>(job));
            let (mac, held) = (&mut { Mac::BLANK }, &mut { PassBuffer::<M::Wide>::ZEROS });
            start_short(machine, job, mac, held.bytes());
            let computed = frame::tag_in_lanes(machine, mac, job.aad, job.text.input(), 0);
            let is_genuine = verify(computed, u128::from_le_bytes(*tag)).is_ok();
            if is_genuine {
                // Whole vectors at fixed places take far fewer instructions than `xor_ragged_end`.
                let mut keystream = [M::Wide::splat(machine, 0); 11];
                for (index, vector) in keystream.iter_mut().enumerate() {
                    *vector = M::Wide::load(machine, &held.bytes()[index * M::Wide::BYTES..]);
                }
                let last_block = &mut [0; BLOCK_LEN];
                let mut sink = Xor::new(job.text.reborrow(), last_block);
                sink.take(machine, &keystream);
                sink.finish(machine);
            }
            is_genuine
        },
    )
}

/// Starts `mac` for a message that `fits`, and leaves the text's keystream in `held`.
#[inline(always)]
fn start_short<M: Simd>(machine: M, job: &Job<'_>, mac: &mut Mac, held: &mut [u8]) {
    let key = first_pass(machine, Run::starting_at(job.input), job.text.len(), held);
    frame::start(machine, mac, &key, job.aad);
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
    let computed = tag_of(machine, mac, job.aad, job.text.input(), hashed);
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
/// for the ragged end, which has to wait in `buffer` until that end is hashed too. `buffer` must be
/// all zeros.
///
/// ```text
/// first pass:    the MAC's key, and the ragged end      hashes nothing
/// whole passes:  the text from its start                each hashes ahead of itself
/// last pass:     the rest of the ragged end, if any     hashes what it can hide
/// ```
///
/// There is a last pass if the ragged end is too long for the first, or by
/// [`Simd::OPEN_IN_TWO_FROM`]. Then the first is one narrow group of the [`layout`] in rows, which
/// holds block 0 and at most one more.
#[inline(always)]
fn decrypt<'k, M: Simd>(
    machine: M,
    job: &mut Job<'_>,
    mac: &mut Mac,
    buffer: &'k mut PassBuffer<M::Wide>,
) -> (usize, &'k [u8]) {
    let (input, len) = (job.input, job.text.len());
    let (ragged, ragged_len) = (len - len % M::PASS_LEN, len % M::PASS_LEN);
    let has_last_pass =
        ragged_len > M::PASS_LEN - BLOCK_LEN || (ragged == 0 && len >= M::OPEN_IN_TWO_FROM);
    let beside_key = (M::Narrow::ROWS - 1) * BLOCK_LEN;
    let run = Run {
        gap: ragged / BLOCK_LEN,
        ..Run::starting_at(input)
    };
    let held_len = if has_last_pass {
        beside_key
    } else {
        ragged_len
    };
    let aad = job.aad;
    machine.call(
        #[inline(always)]
        || {
            let key = first_pass(machine, run, held_len, buffer.bytes());
            frame::start(machine, mac, &key, aad);
        },
    );

    let hashed = fused::decrypt(machine, input.skip(1), mac, &mut job.text, 0..ragged, 0);
    if !has_last_pass {
        return (hashed, buffer.bytes());
    }
    let blocks = pass::share::<M>(&job.text.input()[hashed..], len);
    let zeros = &mut buffer.bytes()[beside_key..ragged_len.next_multiple_of(BLOCK_LEN)];
    // Had the first pass written here, its keystream and this one's would cancel.
    debug_assert!(zeros.iter().all(|&byte| byte == 0));
    let first = input.skip(1 + (ragged + beside_key) / BLOCK_LEN);
    stream::last_pass(machine, first, Text::in_place(zeros), mac, blocks);
    (hashed + size_of_val(blocks), buffer.bytes())
}

#[inline(always)]
pub(crate) fn first_piece<M: Simd, const OPEN: bool>(machine: M, job: &mut Job<'_>, mac: &mut Mac) {
    if fits::<M, 5>(job) {
        return call_and_wipe(
            machine,
            Depth::HeldRows,
            #[inline(always)]
            move || {
                assert!(fits::<M, 5>(job));
                let held = &mut { Blocks::<5>::ZEROS };
                start_short(machine, job, mac, held.bytes());
                if OPEN {
                    fused::absorb_from(machine, mac, job.text.input(), 0);
                }
                xor_ragged_end(machine, job, held.bytes());
                if !OPEN {
                    fused::absorb_from(machine, mac, job.text.output(), 0);
                }
            },
        );
    }
    call_and_wipe(
        machine,
        if OPEN { Depth::HeldPass } else { Depth::Passes },
        #[inline(always)]
        move || {
            if OPEN {
                let mut buffer = PassBuffer::<M::Wide>::ZEROS;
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
