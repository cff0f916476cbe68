//! Packets with at most one block of text, such as acknowledgements, where planning lanes would
//! cost more than the cipher.
//!
//! Each packet of a group keeps one lane for two passes, its key's and its text's. The MACs of the
//! group before are woven into both.

use crate::backend::Text;
use crate::kernel::job::{Rejected, SmallJob};
use crate::kernel::mac::{self, MAC_BLOCK_LEN, Mac, MacBlock, MacKey, Sum, lengths_block};
use crate::kernel::simd::pass::{AFTER_ROUNDS, ScalarRun, ScalarStep, Scattered, Weave, Words};
use crate::kernel::simd::vector::Vector;
use crate::kernel::simd::{Machine, hasher};
use crate::kernel::{BLOCK_LEN, Block, Input, bytes, mac_key};
use crate::secret::{verify, wipe};

/// The end of the associated data, the text, and the lengths.
const MOST_BLOCKS: usize = 2 + BLOCK_LEN / MAC_BLOCK_LEN;

/// Seals or opens every job. Opening puts a forged job's ciphertext back.
#[inline(always)]
pub(crate) fn process<M: Machine, const OPEN: bool, const LANES: usize>(
    machine: M,
    inputs: &[Input<'_>],
    jobs: &mut [SmallJob<'_>],
) -> Rejected {
    const { assert!(LANES == M::Wide::LANES) };
    let mut lanes = [Lane::BLANK; LANES];
    let mut keystream = [[[0; BLOCK_LEN]; LANES]; 2];
    let mut rejected = 0;
    // The jobs that `lanes` are for.
    let mut staged = 0..0;
    loop {
        let group = staged.end..jobs.len().min(staged.end + LANES);
        if !group.is_empty() {
            let mut words = Words::gather(machine, &Scattered::of(&inputs[group.clone()]));
            let mut queue = Queue {
                machine,
                lanes: &mut lanes[..staged.len()],
                next: 0,
            };
            for blocks in &mut keystream {
                let bytes = blocks.as_flattened_mut();
                for (index, vector) in words.pass(machine, &mut queue).iter().enumerate() {
                    vector.store(&mut bytes[index * M::Wide::BYTES..]);
                }
                words.advance(machine, 1);
            }
        }
        for (index, (lane, job)) in lanes.iter().zip(&mut jobs[staged.clone()]).enumerate() {
            if !lane.finish::<M, OPEN>(machine, job) {
                rejected |= 1 << (staged.start + index);
            }
        }
        if group.is_empty() {
            wipe(&mut keystream, [[[0; BLOCK_LEN]; LANES]; 2]);
            return rejected;
        }
        let [keys, masks] = &keystream;
        for (index, (lane, job)) in lanes.iter_mut().zip(&mut jobs[group.clone()]).enumerate() {
            lane.start::<M, OPEN>(machine, job, &keys[index], &masks[index]);
        }
        staged = group;
    }
}

/// A packet's MAC, and a copy of what it has yet to absorb: `blocks[hashed..len]`.
struct Lane {
    mac: Mac,
    blocks: [MacBlock; MOST_BLOCKS],
    hashed: usize,
    len: usize,
}

impl Lane {
    const BLANK: Self = Self {
        mac: Mac::new(MacKey::ZERO),
        blocks: [[0; MAC_BLOCK_LEN]; MOST_BLOCKS],
        hashed: 0,
        len: 0,
    };

    /// Encrypts or decrypts the job, and copies its ciphertext to `blocks[1..]`.
    #[inline(always)]
    fn start<M: Machine, const OPEN: bool>(
        &mut self,
        machine: M,
        job: &mut SmallJob<'_>,
        block_0: &Block,
        block_1: &Block,
    ) {
        let (aad, aad_tail) = job.aad.as_chunks();
        self.mac.key = MacKey::new(mac_key(block_0));
        self.mac.sum = hasher::absorb_scalar(machine, Sum::ZERO, &self.mac.key, aad);
        self.blocks[0] = bytes::load_partial(aad_tail).to_le_bytes();
        self.hashed = usize::from(aad_tail.is_empty());

        // The last MAC block reaches into the tag's place.
        let (len, received) = (job.text_len(), *job.tag_mut());
        let count = len.div_ceil(MAC_BLOCK_LEN);
        let text = job.buffer.as_chunks_mut::<MAC_BLOCK_LEN>().0;
        for (index, mask) in block_1.as_chunks::<MAC_BLOCK_LEN>().0.iter().enumerate() {
            if index < count {
                let input = text[index];
                bytes::xor(Text::in_place(&mut text[index]), mask);
                self.blocks[1 + index] = if OPEN { input } else { text[index] };
            }
        }
        if OPEN {
            *job.tag_mut() = received;
        }
        self.blocks[1..].as_flattened_mut()[len..][..MAC_BLOCK_LEN].fill(0);
        self.blocks[1 + count] = lengths_block(job.aad.len() as u64, len as u64);
        self.len = 2 + count;
    }

    /// Writes or checks the tag, and returns whether all is well.
    #[inline(always)]
    fn finish<M: Machine, const OPEN: bool>(&self, machine: M, job: &mut SmallJob<'_>) -> bool {
        let (key, left) = (&self.mac.key, &self.blocks[self.hashed..self.len]);
        let tag = mac::tag(hasher::absorb_scalar(machine, self.mac.sum, key, left), key);
        if !OPEN {
            *job.tag_mut() = tag.to_le_bytes();
        } else if verify(tag, u128::from_le_bytes(*job.tag_mut())).is_err() {
            let len = job.text_len();
            job.buffer[..len].copy_from_slice(&self.blocks[1..].as_flattened()[..len]);
            return false;
        }
        true
    }
}

struct Queue<'a, M> {
    machine: M,
    lanes: &'a mut [Lane],
    next: usize,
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
        if slot == AFTER_ROUNDS {
            return None;
        }
        let lane = self.lanes.get_mut(self.next)?;
        let block = lane.blocks.get(lane.hashed)?;
        lane.hashed += 1;
        self.next += usize::from(lane.hashed == lane.len);
        Some(ScalarStep {
            sum: &mut lane.mac.sum,
            key: &lane.mac.key,
            block,
        })
    }

    #[inline(always)]
    fn defer_run<const PACE: usize>(&mut self, doubles: usize) -> Option<ScalarRun<'_, PACE>> {
        if PACE > 3 || PACE * doubles < MOST_BLOCKS {
            return None;
        }
        let lane = self.lanes.get_mut(self.next)?;
        self.next += 1;
        let groups = lane.blocks.get(lane.hashed..lane.len)?.as_chunks().0;
        lane.hashed += PACE * groups.len();
        Some(ScalarRun {
            sum: &mut lane.mac.sum,
            key: &lane.mac.key,
            groups,
        })
    }
}
