//! The jobs' MACs, as one queue of blocks to weave.

use crate::kernel::job::{Job, WINDOW};
use crate::kernel::mac::{MacBlock, MacKey, Sum};
use crate::kernel::simd::Machine;
use crate::kernel::simd::hasher::{self, Pending, Tail};
use crate::kernel::simd::pass::Weave;
use crate::kernel::{Block, mac_key};
use crate::secret::wipe;

/// Jobs pass through in order. Only their text's whole blocks are woven; the few steps before and
/// after are independent from job to job, so the CPU overlaps them by itself.
pub(super) struct Macs {
    keys: [MacKey; WINDOW],
    sums: [Sum; WINDOW],
    /// The jobs before this one have their key and their ciphertext.
    pub ready: usize,
    /// The jobs before this one have no blocks left to weave.
    pub woven: usize,
    /// How many blocks of job `woven` are absorbed.
    absorbed: usize,
}

impl Macs {
    pub const EMPTY: Self = Self {
        keys: [MacKey::ZERO; WINDOW],
        sums: [Sum::ZERO; WINDOW],
        ready: 0,
        woven: 0,
        absorbed: 0,
    };

    /// Keys a job's MAC with its block 0, and absorbs its associated data.
    #[inline(always)]
    pub fn start<M: Machine>(&mut self, machine: M, index: usize, block: &Block, aad: &[u8]) {
        self.keys[index] = MacKey::new(mac_key(block));
        self.sums[index] = hasher::absorb_aad(machine, &self.keys[index], aad);
    }

    /// Absorbs whatever is left of a job and returns its tag. Jobs must finish in order.
    #[inline(always)]
    pub fn finish<M: Machine>(&mut self, machine: M, index: usize, job: &Job<'_>) -> u128 {
        let (key, mut sum) = (&self.keys[index], self.sums[index]);
        let blocks = job.text.as_chunks().0;
        let mut absorbed = woven_blocks::<M>(job).len();
        if index == self.woven {
            (absorbed, self.absorbed, self.woven) = (self.absorbed, 0, index + 1);
        }
        sum = hasher::absorb(machine, sum, key, &blocks[absorbed..]);
        Tail::of(job.text).tag(machine, sum, key, job.aad.len())
    }

    #[inline(always)]
    pub fn weave<'a, M: Machine>(&'a mut self, machine: M, jobs: &'a [Job<'a>]) -> Queue<'a, M> {
        let (jobs, index) = (&jobs[..self.ready], self.woven);
        let mut queue = Queue {
            machine,
            jobs,
            keys: &self.keys,
            sums: &mut self.sums,
            progress: (&mut self.woven, &mut self.absorbed),
            index,
            key: &MacKey::ZERO,
            sum: Sum::ZERO,
            pending: [].iter(),
        };
        queue.resume(*queue.progress.1);
        queue
    }
}

impl Drop for Macs {
    #[inline(always)]
    fn drop(&mut self) {
        for (key, sum) in self.keys.iter_mut().zip(&mut self.sums).take(self.ready) {
            wipe(key, MacKey::ZERO);
            wipe(sum, Sum::ZERO);
        }
    }
}

/// The ready jobs' blocks, for the length of one pass.
pub(super) struct Queue<'a, M> {
    machine: M,
    jobs: &'a [Job<'a>],
    keys: &'a [MacKey; WINDOW],
    sums: &'a mut [Sum; WINDOW],
    /// `Macs::woven` and `Macs::absorbed`, which `suspend` brings up to date.
    progress: (&'a mut usize, &'a mut usize),
    index: usize,
    key: &'a MacKey,
    sum: Sum,
    pending: Pending<'a>,
}

impl<M: Machine> Queue<'_, M> {
    #[inline(always)]
    fn resume(&mut self, absorbed: usize) {
        if let Some(job) = self.jobs.get(self.index) {
            self.key = &self.keys[self.index % WINDOW];
            self.sum = self.sums[self.index % WINDOW];
            self.pending = woven_blocks::<M>(job)[absorbed..].iter();
        }
    }

    #[inline(always)]
    pub fn suspend(self) {
        let mut absorbed = 0;
        if let Some(job) = self.jobs.get(self.index) {
            self.sums[self.index % WINDOW] = self.sum;
            absorbed = woven_blocks::<M>(job).len() - self.pending.len();
        }
        (*self.progress.0, *self.progress.1) = (self.index, absorbed);
    }
}

impl<M: Machine> Weave for Queue<'_, M> {
    /// Slot 3, which a single message leaves free, is where the queue moves on to the next job.
    #[inline(always)]
    fn step(&mut self, slot: usize) {
        if let Some(block) = self.pending.next() {
            self.sum = self.machine.mac_step(self.sum, self.key, block);
        }
        if slot == 3 && self.pending.len() == 0 && self.index < self.jobs.len() {
            self.sums[self.index % WINDOW] = self.sum;
            self.index += 1;
            self.resume(0);
        }
    }
}

#[inline(always)]
fn woven_blocks<'a, M: Machine>(job: &'a Job<'_>) -> &'a [MacBlock] {
    if job.text.len() < M::BATCH_ABSORB_FROM {
        job.text.as_chunks().0
    } else {
        &[]
    }
}
