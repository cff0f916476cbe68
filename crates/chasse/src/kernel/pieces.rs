//! Parts of a message whose MAC is already running. `Backend`'s methods of the same names state
//! the contracts.

use core::ops::Range;

use super::fused;
use super::layout::Run;
use super::machine::{Depth, absorb, call_and_wipe};
use super::pass;
use super::simd::Simd;
use crate::leaf::block::{Input, WINDOW_LEN};
use crate::leaf::mac::Mac;
use crate::leaf::text::{Text, Work};

#[inline(always)]
pub(crate) fn crypt<M: Simd, const OPEN: bool>(
    machine: M,
    first: &Input<'_>,
    mac: &mut Mac,
    text: &mut Text<'_>,
    start: usize,
    hashed: usize,
) {
    call_and_wipe(
        machine,
        Depth::Passes,
        #[inline(always)]
        move || {
            let span = start..text.len();
            if OPEN {
                // The MAC leads, so it reaches the end first.
                fused::decrypt(machine, *first, mac, text, span, hashed);
            } else {
                let hashed = fused::encrypt(machine, *first, mac, text, span, hashed);
                fused::absorb_from(machine, mac, text.output(), hashed);
            }
        },
    );
}

#[inline(always)]
pub(crate) fn refill<M: Simd>(
    machine: M,
    first: &Input<'_>,
    mac: &mut Mac,
    window: &mut [u8; WINDOW_LEN],
    unhashed: Range<usize>,
) -> usize {
    static ZEROS: [u8; WINDOW_LEN] = [0; WINDOW_LEN];

    let len = M::PASS_LEN.min(WINDOW_LEN);
    call_and_wipe(
        machine,
        Depth::Passes,
        #[inline(always)]
        move || {
            if len == M::PASS_LEN {
                let text = &mut Text::separate(&ZEROS, window).expect("both are a window long");
                pass::whole(
                    machine,
                    *first,
                    Work::hashing_output(text, 0..len, unhashed),
                    mac,
                );
            } else {
                absorb(machine, mac, window[unhashed].as_chunks().0);
                pass::bare(machine, Run::starting_at(*first), len, &mut window[..]);
            }
        },
    );
    len
}
