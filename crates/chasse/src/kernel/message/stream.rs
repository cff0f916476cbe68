//! The bare cipher. `Backend`'s methods of the same names state the contracts.

use crate::kernel::machine::simd::{Simd, is_unwoven};
use crate::kernel::machine::{Depth, call_and_wipe};
use crate::kernel::pass;
use crate::kernel::pass::layout::{self, Run};
use crate::kernel::pass::sinks::Xor;
use crate::leaf::block::{BLOCK_LEN, Block, Input, Rounds};
use crate::leaf::mac::{Mac, MacBlock};
use crate::leaf::secret::wipe_stack;
use crate::leaf::text::Text;

/// Gives `with` the block.
#[inline(always)]
pub(crate) fn block<M: Simd, T>(
    machine: M,
    input: &Input<'_>,
    rounds: Rounds,
    with: impl FnOnce(&Block) -> T,
) -> T {
    call_and_wipe(
        machine,
        Depth::Small,
        #[inline(always)]
        move || {
            let mut block = [0; BLOCK_LEN];
            pass::bare(machine, Run::of(*input, rounds), BLOCK_LEN, &mut block[..]);
            with(&block)
        },
    )
}

#[inline(always)]
pub(crate) fn xor_keystream<M: Simd>(
    machine: M,
    first: &Input<'_>,
    rounds: Rounds,
    text: &mut Text<'_>,
    last_block: &mut Block,
) {
    let len = text.len();
    let (whole, ragged) = text.reborrow().split_at(len - len % M::PASS_LEN);
    let run = Run::of(first.skip(whole.len() / BLOCK_LEN), rounds);
    if is_unwoven::<M>(whole.len()) {
        xor_unwoven(machine, *first, rounds, whole);
    } else if !whole.is_empty() {
        pass::steady_bare(machine, *first, rounds, whole);
    }
    xor_ragged(machine, run, ragged, last_block);
}

/// The same for whole passes of a text that is [`is_unwoven`].
#[cfg_attr(not(unoptimised), inline(always))]
pub(crate) fn xor_unwoven<M: Simd>(
    machine: M,
    first: Input<'_>,
    rounds: Rounds,
    mut text: Text<'_>,
) {
    if !M::CHOOSES_LONG_LOOP {
        return pass::steady_unwoven(machine, first, rounds, text);
    }
    let len = match text.len() > M::PASS_LEN {
        true => machine.xor_long(first, rounds, text.reborrow()),
        false => 0,
    };
    let odd = text.split_at(len).1;
    if !odd.is_empty() {
        let run = Run::of(first.skip(len / BLOCK_LEN), rounds);
        // A whole pass leaves nothing in the last block.
        xor_ragged(machine, run, odd, &mut [0; BLOCK_LEN]);
    }
}

/// The same for up to a pass.
#[inline(always)]
pub(crate) fn xor_ragged<M: Simd>(
    machine: M,
    run: Run<'_>,
    ragged: Text<'_>,
    last_block: &mut Block,
) {
    if ragged.is_empty() {
        return;
    }
    if layout::is_in_rows::<M>(ragged.len()) {
        xor_in_layout::<M, true>(machine, run, ragged, last_block);
        wipe_stack(machine.wiper(), M::STACK[Depth::Rows as usize]);
    } else {
        xor_in_layout::<M, false>(machine, run, ragged, last_block);
        wipe_stack(machine.wiper(), M::STACK[Depth::Passes as usize]);
    }
}

/// [`pass::partial`], but a back end that has no steps to hide by then shares the bare cipher's code.
#[cfg_attr(not(unoptimised), inline(always))]
pub(crate) fn last_pass<M: Simd>(
    machine: M,
    first: Input<'_>,
    text: Text<'_>,
    mac: &mut Mac,
    blocks: &[MacBlock],
) {
    if !is_unwoven::<M>(M::PASS_LEN - BLOCK_LEN) {
        return pass::partial(machine, first, text, mac, blocks);
    }
    assert!(blocks.is_empty());
    let (run, last_block) = (Run::starting_at(first), &mut [0; BLOCK_LEN]);
    if layout::is_in_rows::<M>(text.len()) {
        xor_in_layout::<M, true>(machine, run, text, last_block);
    } else {
        xor_in_layout::<M, false>(machine, run, text, last_block);
    }
}

/// The row layout has a copy of its own, which has little stack to wipe.
#[inline(always)]
fn xor_in_layout<M: Simd, const IN_ROWS: bool>(
    machine: M,
    run: Run<'_>,
    text: Text<'_>,
    last_block: &mut Block,
) {
    machine.call(
        #[inline(always)]
        move || {
            assert!(IN_ROWS == layout::is_in_rows::<M>(text.len()));
            let (len, mut sink) = (text.len(), Xor::new(text, last_block));
            pass::bare(machine, run, len, &mut sink);
            sink.finish(machine);
        },
    );
}
