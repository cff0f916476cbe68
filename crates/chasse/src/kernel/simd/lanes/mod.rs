//! The batch scheduler: blocks from many packets share each pass, and MACs are woven into it.
//! `Backend`'s methods state the contracts.
//!
//! Three cursors walk the jobs in the same order. The planner is a pass ahead of the delivery of
//! keystream. The MAC queue follows the delivery when sealing, and leads it when opening.

pub(crate) mod abreast;
mod plan;
mod queue;

use plan::Planner;
use queue::{Place, Queue};

use super::Machine;
use super::hasher;
use super::pass::{Blocks, Scattered, Words};
use super::vector::{self, MAX_LANES, Vector};
use crate::backend::Text;
use crate::kernel::job::{Job, Rejected};
use crate::kernel::mac::{self, MAC_BLOCK_LEN, MacBlock, MacKey, Sum, lengths_block};
use crate::kernel::{BLOCK_LEN, Block, Input, Rounds, bytes, header_mask, mac_key};
use crate::secret::{Secret, verify, wipe};

const MAC_BLOCKS_PER_BLOCK: usize = BLOCK_LEN / MAC_BLOCK_LEN;

/// Seals or opens every job. Opening decrypts a job only once it has proved authentic.
#[inline(always)]
pub(crate) fn process<M: Machine, const OPEN: bool>(
    machine: M,
    inputs: &[Input<'_>],
    jobs: &mut [Job<'_>],
) -> Rejected {
    let mut batch = Batch::<M, OPEN> {
        machine,
        keyed: 0,
        delivered: Place::default(),
        hashed: Place::default(),
        rejected: 0,
    };
    let mut keystream = Secret([0; MAX_LANES * BLOCK_LEN]);
    let (mut planner, mut next) = (Planner::new(inputs), Scattered::BLANK);
    let mut next_alone = planner.plan::<M::Wide>(jobs, &mut next);
    while batch.delivered.job < jobs.len() {
        let is_alone = next_alone.is_some();
        let words = match next_alone {
            Some(first) => Words::new(machine, Blocks::starting_at(first, Rounds::TWENTY)),
            None => Words::gather(machine, &next),
        };
        // Planning a pass ahead keeps its small stores from stalling the vector loads above.
        next_alone = planner.plan::<M::Wide>(jobs, &mut next);

        let ready = if OPEN {
            batch.keyed
        } else {
            batch.delivered.job + 1
        };
        let ready = ready.max(batch.hashed.job + 1);
        let mut queue = Queue::resume(machine, &jobs[..ready], batch.hashed);
        let vectors = words.pass(machine, &mut queue);
        batch.hashed = queue.suspend(ready);

        if is_alone {
            batch.deliver_pass(jobs, &vectors);
            continue;
        }
        for (index, vector) in vectors.iter().enumerate() {
            vector.store(&mut keystream[index * M::Wide::BYTES..]);
        }
        let blocks = batch.deliver_keys(jobs, &keystream.as_chunks().0[..M::Wide::LANES]);
        if batch.keyed == jobs.len() {
            batch.deliver_text(jobs, blocks);
        }
    }
    if !OPEN {
        for (index, job) in jobs.iter_mut().enumerate() {
            let tag = batch.tag(index, job);
            job.replace_tag(tag);
        }
    }
    batch.rejected
}

struct Batch<M, const OPEN: bool> {
    machine: M,
    /// How many jobs have their MAC's key.
    keyed: usize,
    delivered: Place,
    hashed: Place,
    rejected: Rejected,
}

impl<M: Machine, const OPEN: bool> Batch<M, OPEN> {
    /// Starts the MACs that still lack a key, and returns the blocks that are left.
    #[inline(always)]
    fn deliver_keys<'k>(&mut self, jobs: &mut [Job<'_>], blocks: &'k [Block]) -> &'k [Block] {
        let count = blocks.len().min(jobs.len() - self.keyed);
        for (job, block) in jobs[self.keyed..].iter_mut().zip(blocks) {
            job.key = MacKey::new(mac_key(block));
            job.sum
                .set(hasher::absorb_aad(self.machine, &job.key, job.aad));
            if OPEN {
                job.received = job.replace_tag(0);
                Self::make_ready(job, job.mac_blocks());
            }
        }
        self.keyed += count;
        &blocks[count..]
    }

    /// For a pass that neither begins nor ends its job's text.
    #[inline(always)]
    fn deliver_pass(&mut self, jobs: &mut [Job<'_>], keystream: &[M::Wide; 16]) {
        let job = &mut jobs[self.delivered.job];
        if !OPEN || self.rejected >> self.delivered.job & 1 == 0 {
            let text =
                &mut job.buffer[self.delivered.blocks * MAC_BLOCK_LEN..][..M::Wide::PASS_LEN];
            vector::xor(self.machine.cpu(), Text::in_place(text), keystream);
        }
        self.delivered.blocks += M::Wide::PASS_LEN / MAC_BLOCK_LEN;
        if !OPEN {
            Self::make_ready(job, self.delivered.blocks);
        }
    }

    #[inline(always)]
    fn deliver_text(&mut self, jobs: &mut [Job<'_>], mut blocks: &[Block]) {
        while let Some(job) = jobs.get_mut(self.delivered.job) {
            let Place {
                job: index,
                blocks: start,
            } = self.delivered;
            let total = job.mac_blocks();
            if blocks.is_empty() && total > 0 {
                return;
            }
            if OPEN && start == 0 && verify(self.tag(index, job), job.received).is_err() {
                self.rejected |= 1 << index;
            }
            let end = total.min(start + blocks.len() * MAC_BLOCKS_PER_BLOCK);
            if !OPEN || self.rejected >> index & 1 == 0 {
                xor(
                    self.machine,
                    &mut job.buffer.as_chunks_mut().0[start..end],
                    blocks,
                );
            }
            if !OPEN {
                Self::make_ready(job, end);
            }
            if end < total {
                self.delivered.blocks = end;
                return;
            }
            job.replace_tag(if OPEN { job.received } else { 0 });
            blocks = &blocks[(end - start).div_ceil(MAC_BLOCKS_PER_BLOCK)..];
            self.delivered = Place {
                job: index + 1,
                blocks: 0,
            };
        }
    }

    #[inline(always)]
    fn is_woven(job: &Job<'_>) -> bool {
        M::BATCH_ABSORB_FROM == usize::MAX || job.text_len() < M::BATCH_ABSORB_FROM
    }

    #[inline(always)]
    fn make_ready(job: &mut Job<'_>, blocks: usize) {
        if Self::is_woven(job) {
            job.ready.set(blocks);
        }
    }

    /// Absorbs what the queue hasn't, wipes the MAC and returns its tag. Jobs must come in order.
    #[inline(always)]
    fn tag(&mut self, index: usize, job: &mut Job<'_>) -> u128 {
        let (machine, mut sum) = (self.machine, job.sum.get());
        let mut hashed = job.ready.get();
        if index >= self.hashed.job {
            hashed = if index == self.hashed.job {
                self.hashed.blocks
            } else {
                0
            };
            // The queue resumes here and finds nothing.
            job.ready.set(0);
            self.hashed = Place {
                job: index,
                blocks: 0,
            };
        }
        if hashed < job.mac_blocks() {
            let blocks = &job.buffer.as_chunks().0[hashed..job.mac_blocks()];
            sum = if Self::is_woven(job) {
                hasher::absorb_scalar(machine, sum, &job.key, blocks)
            } else {
                hasher::absorb(machine, sum, &job.key, blocks)
            };
        }
        let lengths = lengths_block(job.aad.len() as u64, job.text_len() as u64);
        let tag = mac::tag(machine.mac_step(sum, &job.key, &lengths), &job.key);
        wipe(&mut job.key, MacKey::ZERO);
        wipe(job.sum.get_mut(), Sum::ZERO);
        tag
    }
}

/// XORs the start of `keystream` into `text`.
#[inline(always)]
fn xor<M: Machine>(machine: M, text: &mut [MacBlock], keystream: &[Block]) {
    let (whole, rest) = text.as_flattened_mut().as_chunks_mut::<BLOCK_LEN>();
    for (text, keystream) in whole.iter_mut().zip(keystream) {
        for at in (0..BLOCK_LEN).step_by(M::Wide::BYTES) {
            let mask = M::Wide::load(machine.cpu(), &keystream[at..]);
            vector::xor(
                machine.cpu(),
                Text::in_place(&mut text[at..][..M::Wide::BYTES]),
                &[mask],
            );
        }
    }
    if !rest.is_empty() {
        let masks = keystream[whole.len()].as_chunks::<MAC_BLOCK_LEN>().0;
        for (text, mask) in rest
            .as_chunks_mut::<MAC_BLOCK_LEN>()
            .0
            .iter_mut()
            .zip(masks)
        {
            bytes::xor(Text::in_place(text), mask);
        }
    }
}

#[inline(always)]
pub(crate) fn header_masks<M: Machine>(machine: M, requests: &[Input<'_>], masks: &mut [[u8; 5]]) {
    for (requests, masks) in requests
        .chunks(M::Wide::LANES)
        .zip(masks.chunks_mut(M::Wide::LANES))
    {
        let keystream = Words::gather(machine, &Scattered::of(requests)).pass(machine, &mut ());
        for (lane, mask) in masks.iter_mut().enumerate() {
            *mask = header_mask(&vector::first_block(vector::from_block(&keystream, lane)));
        }
    }
}
