//! Looking ahead in a numbered sequence of messages under one key. `Backend`'s methods of the same
//! names state the contracts.
//!
//! The next nonces are known, but not the next lengths. So each coming message is given a guessed
//! number of blocks. A wrong guess wastes the blocks that were queued, and nothing else.

use super::layout::{self, Run};
use super::machine::{Depth, Machine, takes_steps};
use super::pass;
use super::queued::{self, Source};
use super::round::Word;
use super::simd::Simd;
use super::vector::{MAX_LANES, Vector};
use crate::leaf::block::{Input, KEY_LEN, Rounds};
use crate::leaf::job::{Forged, Job, blocks_for};
use crate::leaf::mac::Mac;
use crate::leaf::nonces::Nonces;
use crate::leaf::queue::{CAPACITY, Cursor, Lookahead};
use crate::leaf::secret::wipe_stack;
use crate::leaf::text::Work;

/// The guess that gives the next message every block that the queue will hold.
const OPEN_ENDED: usize = CAPACITY + 1;

#[inline(always)]
pub(crate) fn seal<M: Simd>(machine: M, ahead: &mut Lookahead, job: &mut Job<'_>) -> u128 {
    let mut went_deep = false;
    let tag = machine.call(
        #[inline(always)]
        || {
            machine.prefetch(ahead);
            let mut source = Numbered::new(ahead, ahead.expected, job);
            let tag = queued::seal(machine, &mut ahead.queue, &mut source, job);
            went_deep = source.finish::<M>(ahead, job);
            tag
        },
    );
    wipe::<M>(went_deep);
    tag
}

#[inline(always)]
pub(crate) fn open<M: Simd>(
    machine: M,
    ahead: &mut Lookahead,
    number: u64,
    skipped: usize,
    job: &mut Job<'_>,
    tag: &[u8; 16],
) -> Result<(), Forged> {
    let mut went_deep = true;
    let verdict = machine.call(
        #[inline(always)]
        || {
            machine.prefetch(ahead);
            let mut source = Numbered::new(ahead, number, job);
            let before = ahead.queue.marks;
            ahead.queue.marks.pass_over(skipped);
            if let Err(forged) = queued::open(machine, &mut ahead.queue, &mut source, job, tag) {
                ahead.queue.rewind(before);
                return Err(forged);
            }
            ahead.queue.zero_passed(before, skipped);
            went_deep = source.finish::<M>(ahead, job);
            Ok(())
        },
    );
    wipe::<M>(went_deep);
    verdict
}

/// Most short messages run no pass, and have much less stack to wipe.
#[inline(always)]
fn wipe<M: Machine>(went_deep: bool) {
    if went_deep {
        wipe_stack(M::STACK[Depth::Passes as usize]);
    } else {
        wipe_stack(M::STACK[Depth::Steps as usize]);
    }
}

/// The source of lanes for one call. The sequence learns nothing from it until `finish`, so a
/// forgery leaves no trace.
struct Numbered<'a> {
    key: &'a [u8; KEY_LEN],
    nonces: Nonces,
    current: u64,
    cursor: Cursor,
    /// How many blocks each later message gets: 2 to `OPEN_ENDED`.
    guess: usize,
    ran_pass: bool,
}

impl<'a> Numbered<'a> {
    #[inline(always)]
    fn new(ahead: &Lookahead, current: u64, job: &Job<'a>) -> Self {
        let (need, [last, earlier]) = (blocks_for(job.text.len()), ahead.recent);
        let least = need.min(last).min(earlier);
        // Steady lengths will go on. Among mixed ones, it pays to expect acknowledgements if there
        // has just been one, since several fit in a pass, and otherwise to expect a long message.
        let guess = if least <= 2 || (need == last && need == earlier) {
            least.clamp(2, OPEN_ENDED)
        } else {
            OPEN_ENDED
        };
        Self {
            key: job.input.key,
            nonces: ahead.nonces,
            current,
            cursor: ahead.cursor,
            guess,
            ran_pass: false,
        }
    }

    /// Moves the sequence past `job`. Returns whether the call went deeper than `Depth::Steps`.
    #[inline(always)]
    fn finish<M: Simd>(self, ahead: &mut Lookahead, job: &Job<'_>) -> bool {
        ahead.expected = self.current.wrapping_add(1);
        ahead.cursor = self.cursor;
        ahead.recent = [blocks_for(job.text.len()), ahead.recent[0]];
        let longest = job.text.len().max(job.aad.len());
        self.ran_pass || longest >= M::PASS_LEN || !takes_steps::<M>(longest)
    }
}

impl<M: Simd> Source<M> for Numbered<'_> {
    #[inline(always)]
    fn resume_at(&mut self, counter: usize, left: usize) {
        self.cursor = Cursor {
            message: self.current,
            counter,
            left,
        };
    }

    #[inline(always)]
    fn next_need(&self) -> usize {
        self.guess
    }

    #[inline(always)]
    fn pass(&mut self, machine: M, work: Work<'_>, mac: &mut Mac) -> u32 {
        let (key, nonces, cursor, guess) = (self.key, self.nonces, self.cursor, self.guess);
        machine.call(
            #[inline(always)]
            move || {
                let words = lane_words(machine, key, nonces, cursor, guess);
                pass::from_words(machine, &words, Rounds::TWENTY, work, mac);
            },
        );
        self.ran_pass = true;

        let own = cursor.left.min(M::LANES);
        let spacing = &SPACINGS[guess];
        self.cursor = if own == M::LANES {
            Cursor {
                counter: cursor.counter + own,
                left: cursor.left - own,
                ..cursor
            }
        } else {
            let (later, counter) = spacing.divide((M::LANES - own) as u32);
            Cursor {
                message: cursor.message.wrapping_add(1 + u64::from(later)),
                counter: counter as usize,
                left: guess - counter as usize,
            }
        };
        (u32::from(cursor.counter == 0) | u32::from(spacing.starts) << own) & ((1 << M::LANES) - 1)
    }
}

/// The initial words of the pass at `cursor`. Its first lanes finish the cursor's message, and the
/// others go to the next messages, `guess` to each.
#[inline(always)]
fn lane_words<M: Simd>(
    machine: M,
    key: &[u8; KEY_LEN],
    nonces: Nonces,
    cursor: Cursor,
    guess: usize,
) -> [M::Wide; 16] {
    let (own, spacing) = (cursor.left.min(M::LANES) as u32, SPACINGS[guess]);
    // Every lane does the same arithmetic without a branch, so that the compiler does it in
    // vectors. Scalar stores here would stall the loads below.
    let mut lanes = [[[0; 4]; MAX_LANES]; 3];
    for lane in 0..M::LANES as u32 {
        let (later, counter) = spacing.divide(lane.wrapping_sub(own) % MAX_LANES as u32);
        let (later, counter) = if lane < own {
            (0, cursor.counter as u32 + lane)
        } else {
            (later + 1, counter)
        };
        let low = (cursor.message as u32).wrapping_add(later);
        let high = ((cursor.message >> 32) as u32).wrapping_add(u32::from(low < later));
        lanes[0][lane as usize] = counter.to_le_bytes();
        [lanes[1][lane as usize], lanes[2][lane as usize]] = if nonces.is_big_endian {
            [high.to_be_bytes(), low.to_be_bytes()]
        } else {
            [low.to_le_bytes(), high.to_le_bytes()]
        };
    }
    let mut words = layout::words::<M::Wide>(
        machine,
        Run::starting_at(Input {
            key,
            row: nonces.row,
        }),
    );
    words[12] = M::Wide::load(machine, lanes[0].as_flattened());
    words[14] = words[14].xor(M::Wide::load(machine, lanes[1].as_flattened()));
    words[15] = words[15].xor(M::Wide::load(machine, lanes[2].as_flattened()));
    words
}

/// Messages of equal length, side by side in a pass.
#[derive(Clone, Copy)]
struct Spacing {
    blocks: u8,
    /// 256 / `blocks`, rounded up.
    reciprocal: u8,
    /// A bit for each lane that begins one.
    starts: u16,
}

impl Spacing {
    /// Which message has this lane, and which of its blocks it is. Exact up to lane 16.
    #[inline(always)]
    const fn divide(&self, lane: u32) -> (u32, u32) {
        let message = (lane * self.reciprocal as u32) >> 8;
        (message, lane - message * self.blocks as u32)
    }
}

/// For each guess. The first two entries are never used.
static SPACINGS: [Spacing; OPEN_ENDED + 1] = {
    let mut all = [Spacing {
        blocks: 0,
        reciprocal: 0,
        starts: 0,
    }; OPEN_ENDED + 1];
    let mut blocks = 2;
    while blocks <= OPEN_ENDED {
        let spacing = &mut all[blocks];
        spacing.blocks = blocks as u8;
        // For the last entry, rounding up would send lane 16 to a second message.
        spacing.reciprocal = if blocks == OPEN_ENDED {
            0
        } else {
            256_usize.div_ceil(blocks) as u8
        };
        let mut lane = 0;
        while lane <= MAX_LANES {
            assert!(spacing.divide(lane as u32).0 as usize == lane / blocks);
            if lane < MAX_LANES && lane % blocks == 0 {
                spacing.starts |= 1 << lane;
            }
            lane += 1;
        }
        blocks += 1;
    }
    all
};
