//! Sealing and opening one of a run of messages, from a queue of keystream.
//!
//! Alone, a short message wastes most of a pass's lanes, and its MAC has no pass to hide in. Here
//! every pass is whole: it runs on from the end of this message into the start of the next ones,
//! and this message's MAC is woven into it. Sequences and batches differ only in their [`Source`].
//!
//! A text has up to three parts:
//!
//! ```text
//! head    whatever the queue already held for this message
//! body    whole passes, which go straight to the text
//! end     the rest, from a pass that also begins the next messages
//! ```

use core::ops::Range;

use super::pass;
use super::simd::Simd;
use super::vector;
use super::{frame, fused};
use crate::leaf::block::BLOCK_LEN;
use crate::leaf::job::{Forged, Job, blocks_for};
use crate::leaf::mac::Mac;
use crate::leaf::queue::Queue;
use crate::leaf::secret::verify;
use crate::leaf::text::{Text, Work};

/// Knows which block comes next in a run of messages.
pub(crate) trait Source<M> {
    /// Goes to block `counter` of the current message, which takes `left` blocks from there on.
    fn resume_at(&mut self, counter: usize, left: usize);

    /// How many blocks the message after the current one is expected to take, or 0 if there is none.
    fn next_need(&self) -> usize;

    /// Runs a whole pass of the next blocks. Returns a bit for each lane that began a message.
    fn pass(&mut self, machine: M, work: Work<'_>, mac: &mut Mac) -> u32;
}

/// Seals the message at the front of `queue`, and returns its tag.
///
/// ```text
/// take the MAC's key and the head from the queue
/// if the text goes on:
///     drop whatever else is queued: it was laid out for a shorter message
///     encrypt the body, then refill the queue and take the end from it
/// if the next message would find too little, refill now, while there is a MAC to weave
/// ```
#[inline(always)]
pub(crate) fn seal<M: Simd>(
    machine: M,
    queue: &mut Queue,
    source: &mut impl Source<M>,
    job: &mut Job<'_>,
) -> u128 {
    let (mac, len) = (&mut { Mac::BLANK }, job.text.len());
    let Parts {
        body,
        is_last,
        spare,
    } = start(machine, queue, source, job, mac);
    queue.discard(1);
    deliver(machine, queue, job.text.slice(0..body.start));
    queue.discard(spare);

    let mut hashed = 0;
    if is_last {
        resume_after(source, &body, len);
    }
    if body.start < len {
        let first = job.input.skip(1 + body.start / BLOCK_LEN);
        hashed = fused::encrypt(machine, first, mac, &mut job.text, body.clone(), 0);
        if body.end < len {
            hashed += refill(
                machine,
                queue,
                source,
                mac,
                &job.text.output()[hashed..body.end],
                len,
            );
            deliver(machine, queue, job.text.slice(body.end..len));
        }
    }
    if queue.len() < source.next_need().min(M::LANES) && queue.has_room(M::LANES) {
        hashed += refill(
            machine,
            queue,
            source,
            mac,
            &job.text.output()[hashed..],
            len,
        );
    }
    frame::tag_of(machine, mac, job.aad, job.text.output(), hashed)
}

/// Opens the message at the front of `queue`. After a failure, blocks may have joined the queue but
/// none has left it.
///
/// ```text
/// read the MAC's key from the queue
/// if this message uses the queue up, refill it, hashing from the text's start
/// decrypt the body, which that hashing has got ahead of
/// finish the MAC, and stop if the tag is wrong
/// take the head and the end from the queue
/// ```
///
/// A receiver's queue is refilled only when it is used up, so it starts each message with a pass at
/// most. There is room for a second unless a pass has 16 lanes, and then the refill comes last.
#[inline(always)]
pub(crate) fn open<M: Simd>(
    machine: M,
    queue: &mut Queue,
    source: &mut impl Source<M>,
    job: &mut Job<'_>,
    tag: &[u8; 16],
) -> Result<(), Forged> {
    let (mac, len) = (&mut { Mac::BLANK }, job.text.len());
    let Parts {
        body,
        is_last,
        spare,
    } = start(machine, queue, source, job, mac);

    let mut hashed = 0;
    if is_last {
        resume_after(source, &body, len);
        if (body.end < len || source.next_need() > 0) && queue.has_room(M::LANES) {
            hashed = refill(machine, queue, source, mac, job.text.input(), len);
        }
        let first = job.input.skip(1 + body.start / BLOCK_LEN);
        hashed = fused::decrypt(machine, first, mac, &mut job.text, body.clone(), hashed);
    }
    let computed = frame::tag_of(machine, mac, job.aad, job.text.input(), hashed);
    if verify(computed, u128::from_le_bytes(*tag)).is_err() {
        return Err(Forged(body));
    }

    queue.discard(1);
    deliver(machine, queue, job.text.slice(0..body.start));
    queue.discard(spare);
    if body.end < len {
        if queue.len() == 0 {
            refill(machine, queue, source, mac, &[], len);
        }
        deliver(machine, queue, job.text.slice(body.end..len));
    }
    Ok(())
}

/// How a message lies in the queue.
struct Parts {
    /// The head is before it, and the end after it.
    body: Range<usize>,
    /// How many blocks to drop after the head: those that were meant for a longer message, or all
    /// that are left, if they were meant to follow a shorter one.
    spare: usize,
    /// Whether that empties the queue.
    is_last: bool,
}

/// Starts `mac`, first filling the queue if it is empty.
#[inline(always)]
fn start<M: Simd>(
    machine: M,
    queue: &mut Queue,
    source: &mut impl Source<M>,
    job: &Job<'_>,
    mac: &mut Mac,
) -> Parts {
    let (len, need) = (job.text.len(), blocks_for(job.text.len()));
    if queue.len() == 0 {
        source.resume_at(0, need);
        refill(machine, queue, source, mac, &[], len);
    }
    frame::start(machine, mac, queue.block(0), job.aad);

    let own = queue.first_message_len();
    if own >= need {
        return Parts {
            body: len..len,
            spare: own - need,
            is_last: own == queue.len(),
        };
    }
    let head = (own - 1) * BLOCK_LEN;
    Parts {
        body: head..len - (len - head) % M::PASS_LEN,
        spare: queue.len() - own,
        is_last: true,
    }
}

/// Points `source` at the text's end, or at the next message if that end is empty.
#[inline(always)]
fn resume_after<M>(source: &mut impl Source<M>, body: &Range<usize>, len: usize) {
    source.resume_at(blocks_for(body.end), blocks_for(len - body.end) - 1);
}

/// Adds a pass to the queue, and hashes the start of `pending`, which is part of a text of `len`
/// bytes. Returns how much it hashed.
#[inline(always)]
fn refill<M: Simd>(
    machine: M,
    queue: &mut Queue,
    source: &mut impl Source<M>,
    mac: &mut Mac,
    pending: &[u8],
    len: usize,
) -> usize {
    let share = pass::share::<M>(pending.len(), len);
    let work = Work::new(
        Text::in_place(queue.room(M::LANES)),
        pending[..share].as_chunks().0,
    );
    let starts = source.pass(machine, work, mac);
    queue.join(M::LANES, starts);
    share
}

/// XORs `text` with blocks from the front of the queue, which leave it.
#[inline(always)]
fn deliver<M: Simd>(machine: M, queue: &mut Queue, mut text: Text<'_>) {
    let mut used = 0;
    while text.len() >= BLOCK_LEN {
        let whole;
        (whole, text) = text.split_at(BLOCK_LEN);
        vector::xor_block::<M::Narrow>(machine, whole, queue.block(used));
        *queue.block(used) = [0; BLOCK_LEN];
        used += 1;
    }
    if !text.is_empty() {
        vector::xor_part_of_block::<M::Narrow>(machine, text, queue.block(used));
        *queue.block(used) = [0; BLOCK_LEN];
        used += 1;
    }
    queue.marks.pass_over(used);
}
