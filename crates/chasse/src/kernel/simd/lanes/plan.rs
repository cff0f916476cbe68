//! Which block of which job goes in each lane: first every job's block 0, then each job's text.

use core::ops::Range;

use crate::kernel::job::Job;
use crate::kernel::simd::pass::{self, Scattered};
use crate::kernel::simd::vector::Vector;
use crate::kernel::{BLOCK_LEN, Input};

pub(super) struct Planner<'a> {
    /// Each job's block 0.
    inputs: &'a [Input<'a>],
    /// How many jobs have had a lane for block 0, and how many have begun their text.
    keyed: usize,
    begun: usize,
    /// The latest job to begin, and its blocks that still need a lane.
    input: &'a Input<'a>,
    counters: Range<u32>,
}

impl<'a> Planner<'a> {
    #[inline(always)]
    pub fn new(inputs: &'a [Input<'a>]) -> Self {
        Self {
            inputs,
            keyed: 0,
            begun: 0,
            input: &Input::BLANK,
            counters: 0..0,
        }
    }

    /// Fills the next pass's lanes. Those that it doesn't need keep their old blocks.
    #[inline(always)]
    pub fn plan<V: Vector>(&mut self, jobs: &[Job<'_>], next: &mut Scattered<'a>) {
        let unkeyed = &self.inputs[self.keyed..];
        let keys = unkeyed.len().min(V::LANES);
        if keys > 0 {
            next.counters = Scattered::BLANK.counters;
            for (slot, input) in next.inputs.iter_mut().zip(&unkeyed[..keys]) {
                *slot = input;
            }
            self.keyed += keys;
        } else if self.counters.len() >= V::LANES {
            for index in 0..V::LANES {
                self.take::<V>(index, next);
            }
            return;
        }
        for index in keys..V::LANES {
            while self.counters.is_empty() {
                let Some(job) = jobs.get(self.begun) else {
                    return;
                };
                // A job is far too short for the counter to wrap.
                self.counters = 1..1 + job.text_len().div_ceil(BLOCK_LEN) as u32;
                self.input = &self.inputs[self.begun];
                self.begun += 1;
            }
            self.take::<V>(index, next);
        }
    }

    #[inline(always)]
    fn take<V: Vector>(&mut self, index: usize, next: &mut Scattered<'a>) {
        next.inputs[index] = self.input;
        next.counters[pass::lane_of(index, V::ROWS)] = self.counters.start.to_le_bytes();
        self.counters.start += 1;
    }
}
