//! Batches in which no packet has more than a block of text, as with acknowledgements.
//!
//! From a queue, only one such packet in four would find a pass to hide its MAC in. Here the packets
//! go in groups, and each keeps one lane for two passes, which hide the MACs of the group before.
//! On Ice Lake, that seals 32 packets of 64 bytes 1.17 times as fast as the queue, and opens them 1.13.
//!
//! ```text
//! for each group, and once more:
//!     run its passes of block 0 and block 1, each hashing half of the group before
//!     finish that earlier group's tags
//!     encrypt or decrypt this group, keeping a copy of what its MACs have to absorb
//! ```

use crate::kernel::machine::simd::{Schedule, Simd, Stages};
use crate::kernel::machine::vector::{Buffer, MAX_LANES, PassBuffer, Vector};
use crate::kernel::machine::{Machine, Word, steps};
use crate::kernel::message::frame;
use crate::kernel::pass::layout::{self, Sink};
use crate::kernel::pass::{self, weave};
use crate::leaf::block::{BLOCK_LEN, Block, Input, Rounds, mac_key};
use crate::leaf::bytes;
use crate::leaf::job::{BatchJob, Forged};
use crate::leaf::mac::{self, MAC_BLOCK_LEN, Mac, MacBlock, Sum, TAG_LEN};
use crate::leaf::secret::verify;
use crate::leaf::text::Text;

/// Whether this is the faster way for `jobs`. A single group has no pass to hide its MACs in.
#[inline(always)]
pub(crate) fn suits<M: Simd>(jobs: &[BatchJob<'_>]) -> bool {
    jobs.len() >= 2 * M::LANES
        && jobs
            .iter()
            .all(|job| job.buffer.len() <= BLOCK_LEN + TAG_LEN)
}

/// Seals or opens every job. They are whole groups, which `suits`.
#[inline(always)]
pub(crate) fn run<M: Simd, const OPEN: bool>(machine: M, jobs: &mut [BatchJob<'_>]) {
    let lanes = &mut [const { Lane::BLANK }; MAX_LANES][..M::LANES];
    let mut keystream = [const { PassBuffer::<M::Wide>::ZEROS }; 2];
    let mut earlier: &mut [BatchJob<'_>] = &mut [];
    for group in jobs.chunks_exact_mut(M::LANES) {
        let mut inputs = [&Input::BLANK; MAX_LANES];
        for (input, job) in inputs.iter_mut().zip(&*group) {
            *input = &job.input;
        }
        let mut words = layout::gathered_words::<M::Wide>(machine, &inputs);
        for (buffer, half) in keystream
            .iter_mut()
            .zip(lanes.chunks_exact_mut(M::LANES / 2))
        {
            let mixed = pass::mixed(machine, words, Rounds::TWENTY, half);
            buffer
                .bytes()
                .take(machine, &layout::keystream(&words, mixed));
            words[12] = words[12].add(M::Wide::splat(machine, 1));
        }
        for (lane, job) in lanes.iter().zip(earlier) {
            lane.finish::<OPEN>(job);
        }
        let [keys, masks] = keystream
            .each_mut()
            .map(|buffer| buffer.bytes().as_chunks().0);
        for (index, (lane, job)) in lanes.iter_mut().zip(&mut *group).enumerate() {
            lane.start::<OPEN>(machine, job, &keys[index], &masks[index]);
        }
        earlier = group;
    }
    for (lane, job) in lanes.iter_mut().zip(earlier) {
        lane.mac.sum = steps(
            machine,
            lane.mac.sum,
            &lane.mac.key,
            &lane.blocks[lane.first..lane.end],
        );
        lane.finish::<OPEN>(job);
    }
}

/// A packet's MAC, and the `blocks[first..end]` that it has yet to absorb.
struct Lane {
    mac: Mac,
    /// The end of the associated data, up to four blocks of ciphertext, and the lengths.
    blocks: [MacBlock; 6],
    first: usize,
    end: usize,
}

impl Lane {
    const BLANK: Self = Self {
        mac: Mac::BLANK,
        blocks: [[0; MAC_BLOCK_LEN]; 6],
        first: 0,
        end: 0,
    };

    /// Encrypts or decrypts the job, and copies its ciphertext to `blocks[1..]`.
    #[inline(always)]
    fn start<const OPEN: bool>(
        &mut self,
        machine: impl Machine,
        job: &mut BatchJob<'_>,
        block_0: &Block,
        block_1: &Block,
    ) {
        let (aad, aad_end) = job.aad.as_chunks();
        self.mac = Mac::new(mac_key(block_0));
        self.mac.sum = steps(machine, Sum::ZERO, &self.mac.key, aad);
        (self.blocks[0], self.first) = (frame::padded(aad_end), usize::from(aad_end.is_empty()));

        // The text goes in whole MAC blocks, the last of which may reach into the tag's place.
        let len = job.buffer.len().wrapping_sub(TAG_LEN);
        assert!(len <= BLOCK_LEN);
        let (count, received) = (len.div_ceil(MAC_BLOCK_LEN), *job.split().1);
        let text = job.buffer.as_chunks_mut::<MAC_BLOCK_LEN>().0;
        for (index, mask) in block_1.as_chunks::<MAC_BLOCK_LEN>().0.iter().enumerate() {
            if index < count {
                let input = text[index];
                bytes::xor(Text::in_place(&mut text[index]), mask);
                self.blocks[1 + index] = if OPEN { input } else { text[index] };
            }
        }
        if OPEN {
            *job.split().1 = received;
        }
        self.blocks[1..].as_flattened_mut()[len..][..MAC_BLOCK_LEN].fill(0);
        self.blocks[1 + count] = frame::lengths([job.aad.len() as u64, len as u64]);
        self.end = 2 + count;
    }

    /// Writes or checks the tag.
    #[inline(always)]
    fn finish<const OPEN: bool>(&self, job: &mut BatchJob<'_>) {
        let (computed, (message, tag)) = (mac::tag(self.mac.sum, &self.mac.key), job.split());
        job.verdict = if OPEN {
            verify(computed, u128::from_le_bytes(*tag)).map_err(|_| Forged(0..message.text.len()))
        } else {
            *tag = computed.to_le_bytes();
            Ok(())
        };
    }
}

/// The lanes' MACs, one after another, with an equal share of the rounds for each.
impl Schedule for &mut [Lane] {
    #[inline(always)]
    fn run<const PACE: usize, const FASTEST: usize>(
        self,
        machine: impl Machine,
        stages: &mut impl Stages,
        doubles: usize,
    ) {
        weave::diagonal_round(stages);
        let each = ((doubles - 1) / self.len()).min(6 / PACE);
        let left = doubles - 1 - each * self.len();
        for Lane {
            mac,
            blocks,
            first,
            end,
        } in self
        {
            mac.sum = weave::double_rounds::<PACE>(
                machine,
                stages,
                each,
                mac.sum,
                &mac.key,
                &blocks[*first..*end],
            );
        }
        weave::bare(stages, left);
    }
}
