//! Parts of a message whose MAC is already running. `Backend`'s methods of the same names state
//! the contracts.

use core::ops::Range;

use super::{fused, stream};
use crate::kernel::machine::simd::Simd;
use crate::kernel::machine::{Depth, call_and_wipe};
use crate::kernel::pass;
use crate::kernel::pass::layout::{self, Run, Sink};
use crate::leaf::block::{BLOCK_LEN, Block, Input, Rounds, WINDOW_LEN};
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
    last_block: &mut Block,
) {
    call_and_wipe(
        machine,
        Depth::Passes,
        #[inline(always)]
        move || {
            let len = text.len();
            if !OPEN && machine.weaves_lanes() {
                let end = start + fused::head_len::<M>(len - start);
                let run = Run::starting_at(*first);
                stream::xor_ragged(machine, run, text.slice(start..end), last_block);
                let rest = first.skip((end - start) / BLOCK_LEN);
                let hashed =
                    fused::encrypt_in_lanes(machine, rest, mac, text, (end, hashed), last_block);
                fused::absorb_from(machine, mac, text.output(), hashed);
                return;
            }
            let ragged = len - (len - start) % M::PASS_LEN;
            let hashed = if OPEN {
                let hashed = fused::decrypt(machine, *first, mac, text, start..ragged, hashed);
                fused::absorb_from(machine, mac, text.input(), hashed)
            } else {
                fused::encrypt(machine, *first, mac, text, start..ragged, hashed)
            };
            let run = Run::starting_at(first.skip((ragged - start) / BLOCK_LEN));
            stream::xor_ragged(machine, run, text.slice(ragged..len), last_block);
            if !OPEN {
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
            if M::PASS_LEN <= WINDOW_LEN {
                let len = M::PASS_LEN;
                let text = &mut Text::separate(&ZEROS, window).expect("both are a window long");
                pass::whole(
                    machine,
                    *first,
                    Work::hashing_output(text, 0..len, unhashed),
                    mac,
                );
            } else {
                // Two groups of rows, which have time to spare for steps.
                let initial = layout::initial_groups(machine, Run::starting_at(*first));
                let blocks = window[unhashed].as_chunks().0;
                let keystream: [[M::Wide; 4]; 2] =
                    layout::mixed_groups(machine, initial, Rounds::TWENTY, mac, blocks);
                assert!(size_of_val(&keystream) == WINDOW_LEN);
                window.take(machine, keystream.as_flattened());
            }
        },
    );
    len
}
