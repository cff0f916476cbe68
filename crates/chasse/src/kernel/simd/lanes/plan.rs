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

    /// If the next pass lies within one job's text, returns its first block. Otherwise fills its
    /// lanes in `next`, where those that it doesn't need keep their old blocks.
    #[inline(always)]
    pub fn plan<V: Vector>(
        &mut self,
        jobs: &[Job<'_>],
        next: &mut Scattered<'a>,
    ) -> Option<Input<'a>> {
        if self.counters.len() > V::LANES {
            let first = self.input.skip(self.counters.start as usize);
            self.counters.start += V::LANES as u32;
            return Some(first);
        }
        let unkeyed = &self.inputs[self.keyed..];
        let mut index = 0;
        if !unkeyed.is_empty() {
            next.counters = Scattered::BLANK.counters;
            for (slot, input) in next.inputs[..V::LANES].iter_mut().zip(unkeyed) {
                *slot = input;
                index += 1;
            }
            self.keyed += index;
        }
        for index in index..V::LANES {
            while self.counters.is_empty() {
                // A job is far too short for the counter to wrap.
                let blocks = (jobs.get(self.begun)?.text_len() as u32).div_ceil(BLOCK_LEN as u32);
                (self.input, self.counters) = (self.inputs.get(self.begun)?, 1..1 + blocks);
                self.begun += 1;
            }
            next.inputs[index] = self.input;
            next.counters[pass::lane_of(index, V::ROWS)] = self.counters.start.to_le_bytes();
            self.counters.start += 1;
        }
        None
    }
}
