//! Messages that each have their own key, sharing passes. `Backend`'s methods of the same names
//! state the contracts.

use super::layout;
use super::machine::{Depth, call_and_wipe};
use super::pass::{self, PassBuffer};
use super::queued::{self, Source};
use super::round::Word;
use super::simd::Simd;
use super::vector::{Buffer, MAX_LANES, Vector};
use crate::leaf::block::{Input, Rounds, header_mask};
use crate::leaf::job::{BatchJob, blocks_for};
use crate::leaf::mac::{Mac, TAG_LEN};
use crate::leaf::queue::{Cursor, Queue};
use crate::leaf::text::{Text, Work};

#[inline(always)]
pub(crate) fn run<M: Simd, const OPEN: bool>(machine: M, mut jobs: &mut [BatchJob<'_>]) {
    call_and_wipe(
        machine,
        Depth::Batch,
        #[inline(always)]
        move || {
            let (mut queue, mut cursor) = (
                Queue::EMPTY,
                Cursor {
                    message: 0,
                    counter: 0,
                    left: 0,
                },
            );
            while let Some((current, later)) = core::mem::take(&mut jobs).split_first_mut() {
                let (mut job, tag) = current.split();
                let input = job.input;
                let mut source = Gathered {
                    current: &input,
                    later,
                    cursor: &mut cursor,
                };
                if !OPEN {
                    *tag = queued::seal(machine, &mut queue, &mut source, &mut job).to_le_bytes();
                } else if let Err(forged) =
                    queued::open(machine, &mut queue, &mut source, &mut job, tag)
                {
                    // The next message starts afresh.
                    queue.discard(queue.len());
                    current.forged = Some(forged);
                }
                // If it was still at this message, the queue is empty and it will be set again.
                cursor.message = cursor.message.saturating_sub(1);
                jobs = later;
            }
        },
    );
}

/// The source of lanes for a batch. Every length is known, so no block is wasted.
struct Gathered<'a> {
    current: &'a Input<'a>,
    later: &'a [BatchJob<'a>],
    /// It counts messages from the current one.
    cursor: &'a mut Cursor,
}

impl<M: Simd> Source<M> for Gathered<'_> {
    #[inline(always)]
    fn resume_at(&mut self, counter: usize, left: usize) {
        *self.cursor = Cursor {
            message: 0,
            counter,
            left,
        };
    }

    #[inline(always)]
    fn next_need(&self) -> usize {
        self.later.first().map_or(0, need)
    }

    #[inline(always)]
    fn pass(&mut self, machine: M, work: Work<'_>, mac: &mut Mac) -> u32 {
        let (current, later, cursor) = (self.current, self.later, &mut *self.cursor);
        machine.call(
            #[inline(always)]
            move || {
                let Cursor {
                    message,
                    mut counter,
                    mut left,
                } = *cursor;
                let mut unbegun = later.get(message as usize..).unwrap_or_default().iter();
                let mut input = match (message as usize).checked_sub(1) {
                    None => current,
                    Some(index) => later.get(index).map_or(&Input::BLANK, |job| &job.input),
                };
                let (mut inputs, mut counters) = ([input; MAX_LANES], [[0; 4]; MAX_LANES]);
                let mut starts = u32::from(counter == 0);
                for lane in 0..M::LANES {
                    if left == 0 {
                        // Lanes past the last message belong to a blank one that never ends.
                        (input, left) = match unbegun.next() {
                            Some(job) => (&job.input, need(job)),
                            None => (&Input::BLANK, usize::MAX),
                        };
                        (counter, starts) = (0, starts | 1 << lane);
                    }
                    (inputs[lane], counters[lane]) = (input, (counter as u32).to_le_bytes());
                    (counter, left) = (counter + 1, left - 1);
                }
                let message =
                    (later.len() - unbegun.len() + usize::from(left > usize::MAX / 2)) as u64;
                *cursor = Cursor {
                    message,
                    counter,
                    left,
                };

                let mut words = layout::gathered_words::<M::Wide>(machine, &inputs);
                words[12] = words[12].add(M::Wide::load(machine, counters.as_flattened()));
                pass::from_words(machine, &words, Rounds::TWENTY, work, mac);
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
        Depth::Batch,
        #[inline(always)]
        move || {
            for (requests, masks) in requests.chunks(M::LANES).zip(masks.chunks_mut(M::LANES)) {
                let mut inputs = [&Input::BLANK; MAX_LANES];
                for (input, request) in inputs.iter_mut().zip(requests) {
                    *input = request;
                }
                let words = layout::gathered_words::<M::Wide>(machine, &inputs);
                let mut buffer = PassBuffer::<M>::ZEROS;
                let work = Work::new(Text::in_place(buffer.bytes()), &[]);
                pass::from_words(machine, &words, Rounds::TWENTY, work, &mut { Mac::BLANK });
                for (mask, block) in masks.iter_mut().zip(buffer.bytes().as_chunks().0) {
                    *mask = header_mask(block);
                }
            }
        },
    );
}
