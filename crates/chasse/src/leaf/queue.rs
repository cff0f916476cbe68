//! Keystream that was computed before its messages came.
#![cfg_attr(not(vector_kernels), allow(dead_code))]

use super::block::{BLOCK_LEN, Block};
use super::nonces::Nonces;
use super::secret::wipe;

/// How many blocks a queue can hold: a multiple of every back end's pass.
pub(crate) const CAPACITY: usize = 16;

/// Blocks for consecutive messages, in order. Each message has its first few, from block 0 on.
///
/// ```text
/// blocks:  . . . K t t K t t K t . . . .      K: a block 0     t: a block for text
/// starts:        1 0 0 1 0 0 1 0              .: zeros
/// ```
///
/// Whole passes join at the back. A block leaves at the front, and is zeroed as it goes, so no
/// block can serve twice. Refills rely on those zeros, since a pass XORs its output.
#[repr(C, align(64))]
pub(crate) struct Queue {
    blocks: [Block; CAPACITY],
    pub marks: Marks,
}

/// Where a queue's blocks are.
#[derive(Clone, Copy)]
pub(crate) struct Marks {
    /// The index of the front block, modulo the capacity.
    front: usize,
    len: usize,
    /// Bit `i` is set if the block `i` places from the front is a block 0.
    starts: u32,
}

impl Marks {
    /// How many blocks come before those of the message that is `later` messages after the first.
    /// The first is always found, even in an empty queue.
    #[inline(always)]
    pub fn find(&self, later: u64) -> Option<usize> {
        if later == 0 {
            return Some(0);
        }
        let mut starts = self.starts;
        for _ in 0..later.min(CAPACITY as u64) {
            starts &= starts.wrapping_sub(1);
        }
        (starts != 0).then_some(starts.trailing_zeros() as usize)
    }

    /// Moves past blocks without zeroing them, which is left to the caller.
    #[inline(always)]
    pub fn pass_over(&mut self, count: usize) {
        self.front = self.front.wrapping_add(count);
        self.len -= count;
        self.starts >>= count;
    }
}

impl Queue {
    pub const EMPTY: Self = Self {
        blocks: [[0; BLOCK_LEN]; CAPACITY],
        marks: Marks {
            front: 0,
            len: 0,
            starts: 0,
        },
    };

    #[inline(always)]
    pub fn len(&self) -> usize {
        self.marks.len
    }

    /// How many blocks belong to the first message. The queue must not be empty.
    #[inline(always)]
    pub fn first_message_len(&self) -> usize {
        (self.marks.starts & !1 | 1 << self.marks.len).trailing_zeros() as usize
    }

    /// The block `index` places from the front.
    #[inline(always)]
    pub fn block(&mut self, index: usize) -> &mut Block {
        &mut self.blocks[self.marks.front.wrapping_add(index) % CAPACITY]
    }

    /// Zeroes and removes the first `count` blocks.
    #[inline(always)]
    pub fn discard(&mut self, count: usize) {
        self.zero(self.marks.front, count);
        self.marks.pass_over(count);
    }

    /// Zeroes the `count` blocks that were at the front when the marks were `earlier`.
    #[inline(always)]
    pub fn zero_passed(&mut self, earlier: Marks, count: usize) {
        self.zero(earlier.front, count);
    }

    /// Goes back to `earlier` marks, given that no block has been zeroed since. What has joined
    /// since is zeroed now.
    #[inline(always)]
    pub fn rewind(&mut self, earlier: Marks) {
        let back = |marks: Marks| marks.front.wrapping_add(marks.len);
        self.zero(back(earlier), back(self.marks).wrapping_sub(back(earlier)));
        self.marks = earlier;
    }

    #[inline(always)]
    pub fn has_room(&self, lanes: usize) -> bool {
        self.marks.len + lanes <= CAPACITY
    }

    /// The zeros that a pass of `lanes` blocks is to fill. They don't wrap around the end, since
    /// every pass in one queue has the same length.
    #[inline(always)]
    pub fn room(&mut self, lanes: usize) -> &mut [u8] {
        assert!(self.has_room(lanes));
        let back = self.marks.front.wrapping_add(self.marks.len) % CAPACITY / lanes * lanes;
        self.blocks[back..][..lanes].as_flattened_mut()
    }

    /// Takes in the pass that was written to the `room`. `starts` marks its lanes that hold a
    /// block 0.
    #[inline(always)]
    pub fn join(&mut self, lanes: usize, starts: u32) {
        self.marks.starts |= starts << self.marks.len;
        self.marks.len += lanes;
    }

    #[inline(always)]
    fn zero(&mut self, from: usize, count: usize) {
        for index in 0..count {
            // With a barrier for each, the compiler doesn't unroll a loop that is nearly always short.
            wipe(
                &mut self.blocks[from.wrapping_add(index) % CAPACITY],
                [0; BLOCK_LEN],
            );
        }
    }
}

/// A place in the keystream of a run of messages: the next block to compute.
#[derive(Clone, Copy)]
pub(crate) struct Cursor {
    /// Which message: its number in a sequence, or its index in a batch.
    pub message: u64,
    pub counter: usize,
    /// How many more blocks that message gets, this one included. With none, the cursor stands at
    /// the start of the message after it.
    pub left: usize,
}

/// What one end of a numbered sequence of messages keeps from call to call.
#[repr(C)]
pub(crate) struct Lookahead {
    pub queue: Queue,
    pub nonces: Nonces,
    /// The number of the message at the front of the queue, or of the one that is to fill it.
    pub expected: u64,
    /// Where the queue's blocks end. It means nothing while there are none.
    pub cursor: Cursor,
    /// How many blocks the last two messages took, the later first.
    pub recent: [usize; 2],
}

impl Lookahead {
    /// It expects the last number, so a key that serves one message does no work for a second.
    #[inline]
    pub fn new(nonces: Nonces) -> Self {
        Self {
            queue: Queue::EMPTY,
            nonces,
            expected: u64::MAX,
            cursor: Cursor {
                message: 0,
                counter: 0,
                left: 0,
            },
            recent: [0; 2],
        }
    }

    /// How many blocks come before those of message `number`, if it is expected at all.
    #[inline(always)]
    pub fn find(&self, number: u64) -> Option<usize> {
        self.queue.marks.find(number.wrapping_sub(self.expected))
    }

    /// Expects the message after `number` next, and discards what was kept for others before it.
    #[inline]
    pub fn move_past(&mut self, number: u64) {
        let next = number.wrapping_add(1);
        self.queue
            .discard(self.find(next).unwrap_or(self.queue.len()));
        self.expected = next;
    }
}

impl Drop for Lookahead {
    /// Only the waiting blocks aren't zeros already.
    fn drop(&mut self) {
        self.queue.discard(self.queue.len());
        wipe(&mut self.nonces.row, 0);
    }
}
