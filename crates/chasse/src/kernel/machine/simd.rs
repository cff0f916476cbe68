//! What a back end with vectors provides.

use super::Machine;
use super::vector::Vector;
use crate::leaf::block::{Block, Input, Rounds};
use crate::leaf::mac::{Mac, MacBlock, MacKey, Sum};
use crate::leaf::text::{Text, Work};

pub(crate) trait Simd: Machine {
    /// For whole passes.
    type Wide: Vector<Machine = Self>;
    /// For a few blocks. May be the same as `Wide`.
    type Narrow: Vector<Machine = Self>;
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
    const WOVEN_BLOCKS: usize;
    /// Whether the MAC has lanes that outrun woven steps. Then the back end has `absorb_in_lanes`,
    /// which is otherwise never called.
    const HAS_FAST_LANES: bool = false;
    /// Likewise whether it has `xor_long`.
    const CHOOSES_LONG_LOOP: bool = false;

    fn unwoven(self) -> Self::Unwoven;

    /// Runs a pass, absorbing the `schedule`'s blocks: `doubles` double rounds on `words`, less the
    /// first column round. This is the one way to weave. The back end sets the pace, and may bring
    /// stages in assembly.
    fn rounds(self, words: &mut [Self::Wide; 16], doubles: usize, schedule: impl Schedule);

    /// Absorbs `blocks`, and then the `last` two, which are little-endian numbers. Together they are
    /// at least `ABSORB_FROM` bytes. Unlike `absorb_long`, it leaves its stack for the caller to wipe.
    fn absorb_in_lanes(self, _: &mut Mac, _blocks: &[MacBlock], _last: [u128; 2]) {
        unreachable!()
    }

    /// Whether `crypt_in_lanes` is the faster way for more than a pass, on this CPU.
    #[inline(always)]
    fn weaves_lanes(self) -> bool {
        false
    }

    /// Runs ChaCha20 on the text of `work`, absorbs all its blocks meanwhile, and wipes its own
    /// stack. The text is one or more passes, of which the last may end within its last block, or
    /// else be followed by up to a quarter of a pass. `last_block` is as in `xor_keystream`.
    ///
    /// The first `ready` blocks are ciphertext already, and the others are the text's output. If all
    /// are ready, the text may overwrite them, provided that it starts no later than they do.
    fn crypt_in_lanes(
        self,
        _first: &Input<'_>,
        _work: Work<'_>,
        _ready: usize,
        _: &mut Mac,
        _last_block: &mut Block,
    ) {
        unreachable!()
    }

    /// XORs a text of two or more whole passes, in the best loop for this CPU, and wipes its own stack.
    /// It may leave the last pass, and returns how many bytes it did.
    fn xor_long(self, _first: Input<'_>, _: Rounds, _: Text<'_>) -> usize {
        unreachable!()
    }
}

/// Whether a text of `len` bytes goes to [`Simd::Unwoven`].
#[inline(always)]
pub(crate) fn is_unwoven<M: Simd>(len: usize) -> bool {
    M::UNWOVEN_FROM != usize::MAX && len >= M::UNWOVEN_FROM
}

/// ChaCha states in the middle of their rounds, held however suits the back end.
pub(crate) trait Stages {
    /// Runs one of a double round's four stages: 0 and 1 make the column round, and 2 and 3 the
    /// diagonal one. If there is a `group[STAGE]`, absorbs it into `sum` meanwhile.
    fn stage<const STAGE: usize>(&mut self, sum: &mut Sum, key: &MacKey, group: &[MacBlock]);
}

/// MAC work, and where in a whole pass it goes.
pub(crate) trait Schedule {
    /// Runs `doubles` double rounds less the first column round, and does all the work. A double
    /// round hides `PACE` steps, which is enough for a pass to hash its own length. `FASTEST` steps
    /// slow it a little.
    fn run<const PACE: usize, const FASTEST: usize>(
        self,
        machine: impl Machine,
        stages: &mut impl Stages,
        doubles: usize,
    );
}
