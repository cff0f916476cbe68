//! Which block of which job goes in each lane.

use crate::kernel::job::Job;
use crate::kernel::simd::vector::MAX_LANES;
use crate::kernel::{BLOCK_LEN, Input};

/// Consecutive blocks of one job, in consecutive lanes.
#[derive(Clone, Copy, Default)]
pub(super) struct Run {
    pub job: usize,
    /// Block 0 is the MAC's key, and block 1 the start of the text.
    pub first: usize,
    pub count: usize,
}

/// The runs of one pass.
#[derive(Default)]
pub(super) struct Runs {
    runs: [Run; MAX_LANES],
    len: usize,
}

impl Runs {
    #[inline(always)]
    pub fn as_slice(&self) -> &[Run] {
        &self.runs[..self.len]
    }
}

/// Each lane's key and last row. A lane that a pass doesn't need keeps its old ones.
pub(super) struct Inputs<'a> {
    pub keys: [&'a [u8; 32]; MAX_LANES],
    pub rows: [[u8; 16]; MAX_LANES],
}

impl<'a> Inputs<'a> {
    pub const BLANK: Self = Self {
        keys: [Input::BLANK.key; MAX_LANES],
        rows: [[0; 16]; MAX_LANES],
    };

    #[inline(always)]
    pub fn set(&mut self, lane: usize, input: Input<'a>) {
        self.keys[lane] = input.key;
        self.rows[lane] = input.row.to_le_bytes();
    }
}

/// Walks through all the jobs' blocks.
///
/// Sealing takes each job whole, so that its MAC can start early. Opening takes every job's block
/// 0 first, so that the MACs stay ahead of the decryption, which waits for their verdicts.
pub(super) struct Planner<const OPEN: bool> {
    /// The jobs from here on still need their block 0, when opening.
    unkeyed: usize,
    job: usize,
    block: usize,
}

impl<const OPEN: bool> Planner<OPEN> {
    const FIRST_BLOCK: usize = OPEN as usize;

    pub const START: Self = Self {
        unkeyed: 0,
        job: 0,
        block: Self::FIRST_BLOCK,
    };

    /// Fills up to `lanes` lanes. `runs` is left empty only when nothing remains.
    #[inline(always)]
    pub fn plan<'a>(
        &mut self,
        jobs: &[Job<'a>],
        lanes: usize,
        runs: &mut Runs,
        inputs: &mut Inputs<'a>,
    ) {
        let (mut lane, mut len) = (0, 0);
        while OPEN && lane < lanes && self.unkeyed < jobs.len() {
            inputs.set(lane, jobs[self.unkeyed].input);
            runs.runs[len] = Run {
                job: self.unkeyed,
                first: 0,
                count: 1,
            };
            (lane, len, self.unkeyed) = (lane + 1, len + 1, self.unkeyed + 1);
        }
        while lane < lanes && self.job < jobs.len() {
            let job = &jobs[self.job];
            let left = 1 + job.text.len().div_ceil(BLOCK_LEN) - self.block;
            let count = left.min(lanes - lane);
            if count > 0 {
                runs.runs[len] = Run {
                    job: self.job,
                    first: self.block,
                    count,
                };
                len += 1;
            }
            for offset in 0..count {
                // A job's counter starts at 0 and stays small, so this can't carry.
                let row = job.input.row | (self.block + offset) as u128;
                inputs.set(
                    lane + offset,
                    Input {
                        key: job.input.key,
                        row,
                    },
                );
            }
            lane += count;
            self.block += count;
            if count == left {
                (self.job, self.block) = (self.job + 1, Self::FIRST_BLOCK);
            }
        }
        runs.len = len;
    }
}
