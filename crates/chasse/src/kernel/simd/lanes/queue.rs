//! The jobs' ciphertext, as one queue of MAC blocks to weave.
//!
//! Only text is woven. The steps before and after it are independent from job to job, so the CPU
//! overlaps them by itself.

use core::slice;

use crate::kernel::job::Job;
use crate::kernel::mac::Sum;
use crate::kernel::simd::Machine;
use crate::kernel::simd::hasher::Pending;
use crate::kernel::simd::pass::{ScalarRun, ScalarStep, Weave};
use crate::kernel::simd::vector::Vector;

/// A place in the jobs' text: earlier jobs are done with, and so are this one's first MAC blocks.
#[derive(Clone, Copy, Default)]
pub(super) struct Place {
    pub job: usize,
    pub blocks: usize,
}

/// The blocks that are ready, for the length of one pass.
pub(super) struct Queue<'a, M> {
    machine: M,
    job: &'a Job<'a>,
    sum: Sum,
    pending: Pending<'a>,
    later: slice::Iter<'a, Job<'a>>,
}

impl<'a, M: Machine> Queue<'a, M> {
    /// Carries on from `place`. Only the last of `jobs` may have more blocks to come.
    #[inline(always)]
    pub fn resume(machine: M, jobs: &'a [Job<'a>], place: Place) -> Self {
        let job = &jobs[place.job];
        Self {
            machine,
            job,
            sum: job.sum.get(),
            pending: job.buffer.as_chunks().0[place.blocks..job.ready.get()].iter(),
            later: jobs[place.job + 1..].iter(),
        }
    }

    /// Returns how far it got in the `jobs` jobs that it was given.
    #[inline(always)]
    pub fn suspend(self, jobs: usize) -> Place {
        self.job.sum.set(self.sum);
        Place {
            job: jobs - 1 - self.later.len(),
            blocks: self.job.ready.get() - self.pending.len(),
        }
    }

    /// Moves on to the next job, if there is one. What is pending is left for the job's end.
    #[inline(always)]
    fn next_job(&mut self) -> Option<()> {
        let next = self.later.next()?;
        self.job.sum.set(self.sum);
        self.job
            .ready
            .set(self.job.ready.get() - self.pending.len());
        (self.job, self.sum) = (next, next.sum.get());
        self.pending = next.buffer.as_chunks().0[..next.ready.get()].iter();
        Some(())
    }
}

impl<M: Machine> Weave for Queue<'_, M> {
    const HAS_MANY_RUNS: bool = true;

    #[inline(always)]
    fn step(&mut self, slot: usize) {
        let machine = self.machine;
        if let Some(step) = self.step_or_defer(slot) {
            step.run(machine);
        }
    }

    #[inline(always)]
    fn step_or_defer(&mut self, slot: usize) -> Option<ScalarStep<'_>> {
        if M::Wide::LANES == 4 && slot % 2 == 1 {
            return None;
        }
        let block = match self.pending.next() {
            Some(block) => block,
            None => {
                self.next_job()?;
                self.pending.next()?
            }
        };
        Some(ScalarStep {
            sum: &mut self.sum,
            key: &self.job.key,
            block,
        })
    }

    #[inline(always)]
    fn defer_run<const PACE: usize>(&mut self, doubles: usize) -> Option<ScalarRun<'_, PACE>> {
        if PACE > 3 {
            return None;
        }
        while self.pending.len() < PACE {
            self.next_job()?;
        }
        ScalarRun::take(&mut self.sum, &self.job.key, &mut self.pending, doubles)
    }
}
