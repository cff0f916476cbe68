//! Which MAC steps go between which stages of a pass.

use super::machine::{Machine, steps};
use crate::leaf::mac::{Mac, MacBlock, MacKey, Sum};

/// ChaCha states in the middle of their rounds, held however suits the back end.
pub(crate) trait Stages {
    /// Runs one of a double round's four stages: 0 and 1 make the column round, and 2 and 3 the
    /// diagonal one. If there is a `group[STAGE]`, absorbs it into `sum` meanwhile.
    fn stage<const STAGE: usize>(&mut self, sum: &mut Sum, key: &MacKey, group: &[MacBlock]);
}

/// Steps that a whole pass runs before its loop, and after it. They overlap with its first round,
/// and with the transposes and stores that end it.
const BEFORE: usize = 2;
const AFTER: usize = 3;

/// The most blocks that a pass of ChaCha20 hides, if each double round has up to `FASTEST` steps.
pub(crate) const fn most_blocks(fastest: usize) -> usize {
    BEFORE + 9 * fastest + AFTER
}

/// Runs `doubles` double rounds less the first column round, and absorbs all of `blocks`.
///
/// Each double round has `PACE` steps, which is enough for a pass to hash its own length. If there
/// are more blocks than that, as many as need be have `FASTEST` steps, which slows them a little.
/// Whatever is still left is absorbed at the end, with nothing to hide in.
#[inline(always)]
pub(crate) fn later_rounds<const PACE: usize, const FASTEST: usize>(
    machine: impl Machine,
    stages: &mut impl Stages,
    doubles: usize,
    mac: &mut Mac,
    blocks: &[MacBlock],
) {
    let (early, mut blocks) = blocks.split_at(BEFORE.min(blocks.len()));
    let (mut sum, key) = (steps(machine, mac.sum, &mac.key, early), &mac.key);
    stages.stage::<2>(&mut sum, key, &[]);
    stages.stage::<3>(&mut sum, key, &[]);

    let mut left = doubles - 1;
    if FASTEST > PACE {
        let surplus = blocks.len().saturating_sub(PACE * left + AFTER);
        left -= woven::<FASTEST>(stages, surplus.min(left), &mut sum, key, &mut blocks);
    }
    left -= woven::<PACE>(stages, left, &mut sum, key, &mut blocks);
    bare(stages, left);
    mac.sum = steps(machine, sum, key, blocks);
}

/// Runs up to `most` double rounds with `PACE` steps in each, while `blocks` last, and returns how
/// many. Counting them first leaves the loop without checks.
#[inline(always)]
pub(crate) fn woven<const PACE: usize>(
    stages: &mut impl Stages,
    most: usize,
    sum: &mut Sum,
    key: &MacKey,
    blocks: &mut &[MacBlock],
) -> usize {
    let groups = blocks.as_chunks::<PACE>().0;
    let count = groups.len().min(most);
    for group in &groups[..count] {
        double_round(stages, sum, key, group);
    }
    *blocks = &blocks[PACE * count..];
    count
}

/// Runs `doubles` double rounds with nothing woven in.
#[inline(always)]
pub(crate) fn bare(stages: &mut impl Stages, doubles: usize) {
    for _ in 0..doubles {
        double_round(stages, &mut { Sum::ZERO }, &MacKey::ZERO, &[]);
    }
}

#[inline(always)]
fn double_round(stages: &mut impl Stages, sum: &mut Sum, key: &MacKey, group: &[MacBlock]) {
    stages.stage::<0>(sum, key, group);
    stages.stage::<1>(sum, key, group);
    stages.stage::<2>(sum, key, group);
    stages.stage::<3>(sum, key, group);
}
