//! Messages that each have their own key, sharing passes. `Backend`'s methods of the same names
//! state the contracts.

use super::abreast;
use super::queue::Queue;
use super::queued::{self, Place, Source};
use crate::kernel::machine::simd::Simd;
use crate::kernel::machine::vector::{Buffer, MAX_LANES, PassBuffer, Vector};
use crate::kernel::machine::{Depth, Word, call_and_wipe};
use crate::kernel::pass;
use crate::kernel::pass::layout::{self, Sink};
use crate::leaf::block::{Input, Rounds, header_mask};
use crate::leaf::job::{BatchJob, blocks_for};
use crate::leaf::mac::{Mac, MacBlock, TAG_LEN};
use crate::leaf::secret::wipe_stack;

#[inline(always)]
pub(crate) fn run<M: Simd, const OPEN: bool>(machine: M, mut jobs: &mut [BatchJob<'_>]) {
    if abreast::suits::<M>(jobs) {
        let groups;
        (groups, jobs) = jobs.split_at_mut(jobs.len() - jobs.len() % M::LANES);
        machine.call(
            #[inline(always)]
            move || abreast::run::<M, OPEN>(machine, groups),
        );
        // It keeps two passes, and a MAC for every lane.
        wipe_stack(machine.wiper(), 2 * M::STACK[Depth::Tables as usize]);
        if jobs.is_empty() {
            return;
        }
    }
    call_and_wipe(
        machine,
        Depth::Tables,
        #[inline(always)]
        move || {
            let queue = &mut { Queue::EMPTY };
            while let Some((current, later)) = core::mem::take(&mut jobs).split_first_mut() {
                if run_one::<M, OPEN>(machine, queue, current, later) {
                    current.verdict = Ok(());
                } else {
                    // The next message starts afresh.
                    queue.clear();
                }
                jobs = later;
            }
        },
    );
}

/// Returns whether it succeeded. If not, it has written nothing.
#[inline(always)]
fn run_one<M: Simd, const OPEN: bool>(
    machine: M,
    queue: &mut Queue,
    current: &mut BatchJob<'_>,
    later: &[BatchJob<'_>],
) -> bool {
    let (mut job, tag) = current.split();
    if queued::is_waiting::<M, OPEN>(queue, &job, later.first().map_or(0, need)) {
        if OPEN {
            return queued::open_waiting(machine, queue, &mut job, tag);
        }
        *tag = queued::seal_waiting(machine, queue, &mut job).to_le_bytes();
        return true;
    }
    machine.call(
        #[inline(always)]
        move || {
            let (mut job, tag) = current.split();
            let source = &Gathered {
                current: job.input,
                later,
            };
            if OPEN {
                return queued::open(machine, queue, 0, source, &mut job, tag);
            }
            *tag = queued::seal(machine, queue, source, &mut job).to_le_bytes();
            true
        },
    )
}

/// The source of lanes for a batch. Every length is known, so nothing is guessed.
struct Gathered<'a> {
    current: Input<'a>,
    later: &'a [BatchJob<'a>],
}

impl<M: Simd> Source<M> for Gathered<'_> {
    #[inline(always)]
    fn next_need(&self) -> usize {
        self.later.first().map_or(0, need)
    }

    #[inline(always)]
    fn pass(
        &self,
        machine: M,
        place: Place,
        room: &mut [u8],
        mac: &mut Mac,
        blocks: &[MacBlock],
    ) -> u32 {
        let (mut input, mut later) = match self.later.split_first() {
            Some((next, later)) if place.is_next => (&next.input, later),
            _ => (&self.current, self.later),
        };
        let (mut counter, mut left) = (place.counter as u32, place.left);
        machine.call(
            #[inline(always)]
            move || {
                let (mut inputs, mut counters) = ([input; MAX_LANES], [[0; 4]; MAX_LANES]);
                let mut starts = u32::from(counter == 0);
                counters[0] = counter.to_le_bytes();
                for lane in 1..M::LANES {
                    (counter, left) = (counter.wrapping_add(1), left - 1);
                    if left == 0 {
                        // Lanes past the last message belong to a blank one that never ends.
                        (input, left, later) = match later.split_first() {
                            Some((job, later)) => (&job.input, need(job), later),
                            None => (&Input::BLANK, usize::MAX, later),
                        };
                        (counter, starts) = (0, starts | 1 << lane);
                    }
                    (inputs[lane], counters[lane]) = (input, counter.to_le_bytes());
                }
                let mut words = layout::gathered_words::<M::Wide>(machine, &inputs);
                words[12] = words[12].add(M::Wide::load(machine, counters.as_flattened()));
                let mixed = pass::mixed(machine, words, Rounds::TWENTY, (mac, blocks));
                room[..M::PASS_LEN].take(machine, &layout::keystream(&words, mixed));
                starts
            },
        )
    }
}

#[inline(always)]
fn need(job: &BatchJob<'_>) -> usize {
    blocks_for(job.buffer.len() - TAG_LEN)
}

#[inline(always)]
pub(crate) fn header_masks<M: Simd>(machine: M, requests: &[Input<'_>], masks: &mut [[u8; 5]]) {
    call_and_wipe(
        machine,
        Depth::Tables,
        #[inline(always)]
        move || {
            for (requests, masks) in requests.chunks(M::LANES).zip(masks.chunks_mut(M::LANES)) {
                let mut inputs = [&Input::BLANK; MAX_LANES];
                for (input, request) in inputs.iter_mut().zip(requests) {
                    *input = request;
                }
                let words = layout::gathered_words::<M::Wide>(machine, &inputs);
                let mixed = pass::mixed(
                    machine,
                    words,
                    Rounds::TWENTY,
                    (&mut { Mac::BLANK }, &[][..]),
                );
                let mut buffer = PassBuffer::<M::Wide>::ZEROS;
                buffer
                    .bytes()
                    .take(machine, &layout::keystream(&words, mixed));
                for (mask, block) in masks.iter_mut().zip(buffer.bytes().as_chunks().0) {
                    *mask = header_mask(block);
                }
            }
        },
    );
}
