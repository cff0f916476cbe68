//! The batch scheduler: blocks from many packets share each pass, and other packets' MACs are
//! woven into it. `Backend`'s methods state the contracts.

mod macs;
mod plan;

use macs::Macs;
use plan::{Inputs, Planner, Run, Runs};

use super::Machine;
use super::pass::Words;
use super::vector::{self, Vector};
use crate::backend::Text;
use crate::kernel::job::{Job, Rejected};
use crate::kernel::{BLOCK_LEN, Input, bytes, header_mask};
use crate::secret::verify;

/// Seals or opens every job. Opening decrypts a job only once it has proved authentic.
#[inline(always)]
pub(crate) fn process<M: Machine, const OPEN: bool>(machine: M, jobs: &mut [Job<'_>]) -> Rejected {
    let mut planner = Planner::<OPEN>::START;
    let mut inputs = Inputs::BLANK;
    let (mut runs, mut next_runs) = (&mut Runs::default(), &mut Runs::default());
    let mut batch = Batch::<M, OPEN> {
        machine,
        macs: &mut { Macs::EMPTY },
        finished: 0,
        rejected: 0,
    };

    planner.plan(jobs, M::Wide::LANES, runs, &mut inputs);
    while !runs.as_slice().is_empty() {
        let words = Words::gather(machine, &inputs.keys, &inputs.rows);
        // Planning a pass ahead keeps its small stores from stalling the vector loads above.
        planner.plan(jobs, M::Wide::LANES, next_runs, &mut inputs);

        let mut queue = batch.macs.weave(machine, jobs);
        let keystream = words.pass(machine, &mut queue);
        queue.suspend();

        batch.finish_up_to(jobs, batch.macs.woven);
        let mut keystream = &keystream[..];
        for &run in runs.as_slice() {
            batch.deliver(jobs, run, keystream);
            keystream = vector::from_block(keystream, run.count);
        }
        (runs, next_runs) = (next_runs, runs);
    }
    batch.finish_up_to(jobs, jobs.len());
    batch.rejected
}

struct Batch<'a, M, const OPEN: bool> {
    machine: M,
    macs: &'a mut Macs,
    /// The jobs before this one have their tag, or their verdict.
    finished: usize,
    rejected: Rejected,
}

impl<M: Machine, const OPEN: bool> Batch<'_, M, OPEN> {
    /// Puts a run's keystream to use.
    #[inline(always)]
    fn deliver(&mut self, jobs: &mut [Job<'_>], run: Run, mut keystream: &[M::Wide]) {
        if run.first == 0 {
            self.macs.start(
                self.machine,
                run.job,
                &vector::first_block(keystream),
                jobs[run.job].aad,
            );
            keystream = vector::from_block(keystream, 1);
            if OPEN {
                self.macs.ready = run.job + 1;
                return;
            }
        }
        if OPEN {
            self.finish_up_to(jobs, run.job + 1);
            if self.rejected >> run.job & 1 == 1 {
                return;
            }
        }
        let text = &mut *jobs[run.job].text;
        let start = run.first.saturating_sub(1) * BLOCK_LEN;
        let end = text.len().min((run.first + run.count - 1) * BLOCK_LEN);
        if !OPEN && end == text.len() {
            self.macs.ready = run.job + 1;
        }
        vector::xor(
            self.machine.cpu(),
            Text::in_place(&mut text[start..end]),
            keystream,
        );
    }

    #[inline(always)]
    fn finish_up_to(&mut self, jobs: &mut [Job<'_>], end: usize) {
        while self.finished < end {
            let job = &mut jobs[self.finished];
            let tag = self.macs.finish(self.machine, self.finished, job);
            if !OPEN {
                job.tag.copy_from_slice(&tag.to_le_bytes());
            } else if verify(tag, bytes::load_partial(job.tag)).is_err() {
                self.rejected |= 1 << self.finished;
            }
            self.finished += 1;
        }
    }
}

#[inline(always)]
pub(crate) fn header_masks<M: Machine>(machine: M, requests: &[Input<'_>], masks: &mut [[u8; 5]]) {
    let mut inputs = Inputs::BLANK;
    for (requests, masks) in requests
        .chunks(M::Wide::LANES)
        .zip(masks.chunks_mut(M::Wide::LANES))
    {
        for (lane, &input) in requests.iter().enumerate() {
            inputs.set(lane, input);
        }
        let keystream = Words::gather(machine, &inputs.keys, &inputs.rows).pass(machine, &mut ());
        for (lane, mask) in masks.iter_mut().enumerate() {
            *mask = header_mask(&vector::first_block(vector::from_block(&keystream, lane)));
        }
    }
}
