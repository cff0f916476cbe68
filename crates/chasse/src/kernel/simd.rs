//! What a back end with vectors provides.

use super::machine::Machine;
use super::round;
use super::vector::Vector;
use super::weave::{self, Schedule, Stages};
use crate::leaf::mac::{MacBlock, MacKey, Sum};

pub(crate) trait Simd: Machine {
    /// For whole passes.
    type Wide: Vector<Cpu = Self>;
    /// For a few blocks. May be the same as `Wide`.
    type Narrow: Vector<Cpu = Self>;
    /// The machine for texts of `UNWOVEN_FROM` bytes or more. May be `Self`.
    type Unwoven: Simd;

    const LANES: usize = Self::Wide::LANES;
    const PASS_LEN: usize = Self::Wide::PASS_LEN;

    /// From this length on, a text is faster if `Unwoven` runs the cipher and the MAC one after the
    /// other, as it does where the MAC has vector lanes that outrun the multiplier.
    const UNWOVEN_FROM: usize = usize::MAX;
    /// From this length up to a pass, opening is faster in two passes, of which the second hides
    /// the MAC, than in one whole pass with the MAC after it.
    const OPEN_IN_TWO_FROM: usize = usize::MAX;
    /// This many whole passes pay for setting up the loop that hoists part of the first round.
    const STEADY_FROM: usize = 2;
    /// The most MAC blocks that `rounds` hides: at least a pass's own length of them, unless
    /// every text of a pass or more is unwoven.
    const WOVEN_BLOCKS: usize = weave::most_blocks(3);

    fn unwoven(self) -> Self::Unwoven;

    /// Runs this pass, absorbing the `schedule`'s blocks: `doubles` double rounds on `words`, less the first
    /// column round. This is the one way to weave. A back end overrides it to set its own pace, or
    /// to bring stages in assembly.
    #[inline(always)]
    fn rounds(self, words: &mut [Self::Wide; 16], doubles: usize, schedule: impl Schedule) {
        let stages = &mut WordStages(self, words);
        schedule.run::<3, 3>(self, stages, doubles);
    }
}

/// Whether a text of `len` bytes goes to [`Simd::Unwoven`].
#[inline(always)]
pub(crate) fn is_unwoven<M: Simd>(len: usize) -> bool {
    M::UNWOVEN_FROM != usize::MAX && len >= M::UNWOVEN_FROM
}

/// The word layout's stages, with registers left to the compiler.
pub(crate) struct WordStages<'a, M: Simd>(pub M, pub &'a mut [M::Wide; 16]);

impl<M: Simd> Stages for WordStages<'_, M> {
    #[inline(always)]
    fn stage<const STAGE: usize>(&mut self, sum: &mut Sum, key: &MacKey, group: &[MacBlock]) {
        let Self(machine, words) = self;
        if M::Wide::ROWS == 1 {
            // Two whole quarter rounds, which need only half the words in registers at a time.
            round::quarter(words, 2 * (STAGE % 2), STAGE / 2);
            round::quarter(words, 2 * (STAGE % 2) + 1, STAGE / 2);
        } else {
            round::stage::<_, STAGE>(words);
        }
        if let Some(block) = group.get(STAGE) {
            // A stage ends with words 4 to 7, so pinning those pins all of it.
            for word in &mut words[4..8] {
                *word = word.pinned();
            }
            *sum = machine.mac_step(*sum, key, block);
        }
    }
}
