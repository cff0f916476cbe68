//! The MAC's sums, kept in their lanes from one piece of a message to the next.
//!
//! Computing the powers of r and totalling the lanes take as long as hashing a kilobyte. This way,
//! a run of pieces does each only at its start and its end.

use super::ifma::Ifma;
use super::limbs44::Numbers;
use super::poly1305::{self, GROUP, PAIR, Powers};
use crate::kernel::machine::simd::Simd;
use crate::kernel::machine::{Depth, call_and_wipe};
use crate::kernel::message::fused::UNWOVEN_PIECE;
use crate::leaf::block::WINDOW_LEN;
use crate::leaf::mac::{MAC_BLOCK_LEN, Mac, MacBlock};

/// A shorter piece mostly waits for its one group of rows, so it is faster from the window.
const SHORTEST: usize = 512;

/// From this length on, a CPU that gains from woven lanes gains more from those.
const WOVEN_FROM: usize = 3072;

/// Whether a piece of `len` bytes is whole pairs, and fastest this way.
#[inline(always)]
pub(crate) fn suits(machine: Ifma, len: usize) -> bool {
    (SHORTEST..=UNWOVEN_PIECE).contains(&len)
        && len.is_multiple_of(PAIR * MAC_BLOCK_LEN)
        && (len < WOVEN_FROM || !machine.weaves_lanes())
}

/// Moves `mac`'s sum into `kept`, absorbs the first group of `blocks`, and returns the others.
#[inline(always)]
pub(crate) fn start<'b>(
    machine: Ifma,
    mac: &Mac,
    kept: &mut [u8; WINDOW_LEN],
    blocks: &'b [MacBlock],
) -> &'b [MacBlock] {
    let (group, others) = blocks.split_at(GROUP);
    call_and_wipe(
        machine,
        Depth::Rows,
        #[inline(always)]
        move || {
            let powers = Powers::new(machine, &mac.key, |_| {});
            let (kept_sums, kept_powers) = parts(kept);
            *kept_sums = Numbers::load_first(machine, mac.sum, group, GROUP).to_bytes();
            kept_powers[0] = powers.low.numbers().first_to_bytes();
            kept_powers[1] = powers.high.numbers().first_to_bytes();
        },
    );
    others
}

/// Absorbs whole groups.
#[inline(always)]
pub(crate) fn absorb(machine: Ifma, kept: &mut [u8; WINDOW_LEN], blocks: &[MacBlock]) {
    call_and_wipe(
        machine,
        Depth::Small,
        #[inline(always)]
        move || {
            let (kept_sums, kept_powers) = parts(kept);
            let r8 = Numbers::all_from_bytes(machine, &kept_powers[0]).multiplier();
            let r16 = Numbers::all_from_bytes(machine, &kept_powers[1]).multiplier();
            let sums = Numbers::from_bytes(machine, kept_sums);
            let (singles, pairs) = poly1305::singles_and_pairs(blocks, poly1305::is_paced());
            let sums = poly1305::after_singles(machine, r8, sums, singles);
            *kept_sums = poly1305::after_pairs(machine, [r8, r16], sums, pairs).to_bytes();
        },
    );
}

/// Moves the sum back to `mac`.
#[inline(always)]
pub(crate) fn end(machine: Ifma, mac: &mut Mac, kept: &mut [u8; WINDOW_LEN]) {
    call_and_wipe(
        machine,
        Depth::Rows,
        #[inline(always)]
        move || {
            let weights = Powers::new(machine, &mac.key, |_| {}).low;
            let sums = Numbers::from_bytes(machine, parts(kept).0);
            mac.sum = sums.times(weights).carry().total();
        },
    );
}

/// The places of the sums, and of r⁸ and r¹⁶.
#[inline(always)]
fn parts(kept: &mut [u8; WINDOW_LEN]) -> (&mut [u8; 192], &mut [[u8; 24]]) {
    let (sums, powers) = kept.split_first_chunk_mut().expect("a window is longer");
    (sums, powers.as_chunks_mut().0)
}
