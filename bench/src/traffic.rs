//! Lays messages out in a buffer that all contestants share.

use std::ops::Range;

use crate::cipher::{Key, Tag};
use crate::load::{KIB, Load};

const CACHE_LINE: usize = 64;
/// Consecutive messages use different memory, as far as that fits the first-level cache.
const ROTATION_BYTES: usize = 16 * KIB;
const MOST_SLOTS: usize = 8;

#[derive(Clone, Copy, PartialEq)]
pub struct Message {
    pub tag: Tag,
    /// Picks the nonce and the key.
    pub number: u64,
    start: u32,
    end: u32,
}

impl Message {
    /// Where the text is. The 16 bytes after it belong to no text.
    pub fn range(&self) -> Range<usize> {
        self.start as usize..self.end as usize
    }
}

impl AsRef<Self> for Message {
    fn as_ref(&self) -> &Self {
        self
    }
}

pub fn keys(count: usize) -> Vec<Key> {
    let mut random = fastrand::Rng::with_seed(1);
    (0..count)
        .map(|_| std::array::from_fn(|_| random.u8(..)))
        .collect()
}

/// An endless supply of messages for one load.
pub struct Traffic {
    /// The lengths of one call: whole mixes, and whole rotations of the keys.
    lengths: Vec<usize>,
    longest: usize,
    slots: usize,
    next_number: u64,
    random: fastrand::Rng,
}

impl Traffic {
    /// With several keys, each has a slot of its own, as packets in a receive ring do.
    pub fn new(load: Load, keys: usize) -> Self {
        let mut lengths = load.lengths();
        while !lengths.len().is_multiple_of(keys) {
            lengths.extend(load.lengths());
        }
        let longest = load.longest();
        let fitting = (ROTATION_BYTES / longest.max(1)).clamp(1, MOST_SLOTS);
        let slots = if keys > 1 { keys } else { fitting };
        Self {
            lengths,
            longest,
            slots,
            next_number: 0,
            random: fastrand::Rng::with_seed(2),
        }
    }

    pub fn messages_per_call(&self) -> usize {
        self.lengths.len()
    }

    pub fn buffer_len(&self) -> usize {
        self.slots * self.stride()
    }

    fn stride(&self) -> usize {
        (self.longest + size_of::<Tag>()).next_multiple_of(CACHE_LINE)
    }

    /// Replaces `messages` with the next ones. A mix comes in a new order every time.
    pub fn fill(&mut self, calls: usize, messages: &mut Vec<Message>) {
        let mut lengths = self.lengths.repeat(calls);
        self.random.shuffle(&mut lengths);
        let ends = (0..self.slots)
            .map(|slot| slot * self.stride() + self.longest)
            .cycle();
        messages.clear();
        for ((length, end), number) in lengths.into_iter().zip(ends).zip(self.next_number..) {
            let offset = |offset| u32::try_from(offset).expect("buffers are under 4 GiB");
            messages.push(Message {
                tag: Tag::default(),
                number,
                start: offset(end - length),
                end: offset(end),
            });
        }
        self.next_number += messages.len() as u64;
    }
}

/// Random bytes that start on a cache line.
pub struct Buffer {
    storage: Vec<u8>,
    len: usize,
}

impl Buffer {
    pub fn new(len: usize) -> Self {
        let mut buffer = Self {
            storage: vec![0; len + CACHE_LINE],
            len,
        };
        fastrand::Rng::with_seed(3).fill(buffer.bytes());
        buffer
    }

    pub fn bytes(&mut self) -> &mut [u8] {
        let skip = self.storage.as_ptr().align_offset(CACHE_LINE);
        &mut self.storage[skip..][..self.len]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_mix_keeps_its_proportions_but_not_its_order_or_nonces() {
        let mut traffic = Traffic::new(Load::Imix, 32);
        let (mut first, mut second) = (Vec::new(), Vec::new());
        traffic.fill(1, &mut first);
        traffic.fill(1, &mut second);
        let lengths =
            |messages: &[Message]| messages.iter().map(|m| m.range().len()).collect::<Vec<_>>();

        let count = |wanted| {
            lengths(&first)
                .iter()
                .filter(|&&length| length == wanted)
                .count()
        };
        assert_eq!([count(40), count(576), count(1500)], [56, 32, 8]);
        assert_ne!(lengths(&first), lengths(&second));
        assert!(
            first
                .iter()
                .chain(&second)
                .map(|message| message.number)
                .eq(0..192)
        );
    }
}
