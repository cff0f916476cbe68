//! Lays messages out in a buffer that all contestants share.

use std::ops::Range;

use crate::cipher::{Key, Tag};
use crate::load::{KIB, Load, MIB};

const CACHE_LINE: usize = 64;
/// Consecutive messages use different memory, as far as that fits the first-level cache.
const ROTATION_BYTES: usize = 16 * KIB;
const MOST_SLOTS: usize = 8;
/// Many times a last-level cache.
const OUT_OF_CACHE_BYTES: usize = 512 * MIB;

/// Which key, number and memory each message gets.
#[derive(Clone, Copy, PartialEq)]
pub enum Pattern {
    /// This many keys take turns, each with a slot of its own, as packets in a receive ring have.
    InTurn(usize),
    /// This many keys come in random order.
    RandomKeys(usize),
    /// One key. 1% of the numbers never come, and 1% come after their successors.
    Lossy,
    /// One key, and each text somewhere in a buffer that no cache holds.
    OutOfCache,
}

impl Pattern {
    pub fn keys(self) -> Vec<Key> {
        match self {
            Self::InTurn(count) | Self::RandomKeys(count) => keys(count),
            Self::Lossy | Self::OutOfCache => keys(1),
        }
    }

    /// How many consecutive messages are sure to lie apart, and so can share a batch.
    pub fn abreast(self) -> usize {
        if let Self::InTurn(keys) = self {
            keys
        } else {
            1
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub struct Message {
    pub tag: Tag,
    /// Picks the nonce. Each key's messages count up from zero.
    pub number: u64,
    pub key: u32,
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
    pattern: Pattern,
    /// The lengths of one call: whole mixes, and whole turns of the keys.
    lengths: Vec<usize>,
    longest: usize,
    stride: usize,
    slots: usize,
    /// By key.
    next_numbers: Vec<u64>,
    random: fastrand::Rng,
}

impl Traffic {
    pub fn new(load: Load, pattern: Pattern) -> Self {
        let (keys, mut lengths) = (pattern.keys().len(), load.lengths());
        let mix = lengths.clone();
        while !lengths.len().is_multiple_of(keys) {
            lengths.extend(&mix);
        }
        let longest = load.longest();
        let stride = (longest + size_of::<Tag>()).next_multiple_of(CACHE_LINE);
        let slots = match pattern {
            Pattern::InTurn(2..) => keys,
            Pattern::OutOfCache => OUT_OF_CACHE_BYTES.div_ceil(stride),
            _ => (ROTATION_BYTES / longest.max(1)).clamp(1, MOST_SLOTS),
        };
        Self {
            pattern,
            lengths,
            longest,
            stride,
            slots,
            next_numbers: vec![0; keys],
            // Seeded afresh, so that nobody finds the places that another has just cached.
            random: fastrand::Rng::new(),
        }
    }

    pub fn messages_per_call(&self) -> usize {
        self.lengths.len()
    }

    pub fn buffer_len(&self) -> usize {
        self.slots * self.stride
    }

    /// Replaces `messages` with the next ones. A mix comes in a new order every time.
    pub fn fill(&mut self, calls: usize, messages: &mut Vec<Message>) {
        let (mut lengths, keys) = (self.lengths.repeat(calls), self.next_numbers.len());
        self.random.shuffle(&mut lengths);
        messages.clear();
        for (index, length) in lengths.into_iter().enumerate() {
            let (mut key, mut slot) = (index % keys, index % self.slots);
            match self.pattern {
                Pattern::InTurn(_) => {}
                Pattern::RandomKeys(_) => key = self.random.usize(..keys),
                Pattern::OutOfCache => slot = self.random.usize(..self.slots),
                Pattern::Lossy => self.next_numbers[0] += u64::from(self.random.u8(..100) == 0),
            }
            let end = u32::try_from(slot * self.stride + self.longest).expect("under 4 GiB");
            messages.push(Message {
                tag: Tag::default(),
                number: self.next_numbers[key],
                key: key as u32,
                start: end - length as u32,
                end,
            });
            self.next_numbers[key] += 1;
            if self.pattern == Pattern::Lossy && index > 0 && self.random.u8(..100) == 0 {
                messages.swap(index - 1, index);
            }
        }
    }
}

/// Varied bytes that start on a cache line.
pub struct Buffer {
    storage: Vec<u8>,
    len: usize,
}

impl Buffer {
    pub fn new(len: usize) -> Self {
        let period: Vec<_> = (0..251).collect();
        let storage = period.repeat((len + CACHE_LINE).div_ceil(period.len()));
        Self { storage, len }
    }

    pub fn bytes(&mut self) -> &mut [u8] {
        let skip = self.storage.as_ptr().align_offset(CACHE_LINE);
        &mut self.storage[skip..][..self.len]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn next(traffic: &mut Traffic, calls: usize) -> Vec<Message> {
        let mut messages = Vec::new();
        traffic.fill(calls, &mut messages);
        messages
    }

    #[test]
    fn a_mix_keeps_its_proportions_but_not_its_order_or_nonces() {
        let mut traffic = Traffic::new(Load::Imix, Pattern::InTurn(32));
        let calls = [(); 2].map(|()| next(&mut traffic, 1));
        let [first, second]: [Vec<_>; 2] =
            (calls.each_ref()).map(|call| call.iter().map(|m| m.range().len()).collect());
        let count = |wanted| first.iter().filter(|&&length| length == wanted).count();
        assert_eq!([count(40), count(576), count(1500)], [56, 32, 8]);
        assert_ne!(first, second);
        let of_one_key = calls.iter().flatten().filter(|message| message.key == 5);
        assert!(of_one_key.map(|message| message.number).eq(0..6));
    }

    #[test]
    fn a_lossy_link_drops_and_swaps_one_in_a_hundred() {
        let messages = next(&mut Traffic::new(Load::Size(1), Pattern::Lossy), 100_000);
        let swapped = messages.windows(2).filter(|m| m[0].number > m[1].number);
        assert!((700..1300).contains(&swapped.count()));
        assert!((100_700..101_300).contains(&messages[99_999].number));
    }
}
