//! Decisions read from a string of bytes. Past its end, each takes its first option.

use std::ops::Range;

use fastrand::Rng;

pub struct Choices<'a> {
    script: std::slice::Iter<'a, u8>,
    /// Contents come from here, so that the script is spent on decisions.
    filler: Rng,
}

impl<'a> Choices<'a> {
    pub fn new(script: &'a [u8]) -> Self {
        let mut choices = Self {
            script: script.iter(),
            filler: Rng::with_seed(0),
        };
        let seed = choices.below(1 << 16);
        choices.filler.seed(seed as u64);
        choices
    }

    pub fn remain(&self) -> bool {
        self.script.len() > 0
    }

    /// `bound` is at most 65,536.
    pub fn below(&mut self, bound: usize) -> usize {
        let mut byte = || usize::from(self.script.next().copied().unwrap_or(0));
        (if bound > 256 {
            byte() << 8 | byte()
        } else {
            byte()
        }) % bound
    }

    pub fn one_in(&mut self, odds: usize) -> bool {
        self.below(odds) == odds - 1
    }

    pub fn pick<T: Copy>(&mut self, options: &[T]) -> T {
        options[self.below(options.len())]
    }

    /// Mostly short or beside a block boundary; sometimes a whole TLS record.
    pub fn len(&mut self) -> usize {
        match self.below(16) {
            0 => 0,
            1..=6 => self.below(80),
            7..=10 => 64 * (1 + self.below(33)) + self.below(3) - 1,
            11..=14 => self.below(2200),
            _ => self.below(16_642),
        }
    }

    pub fn bytes(&mut self, len: usize) -> Vec<u8> {
        let mut bytes = vec![0xff; len];
        if !self.one_in(16) {
            self.filler.fill(&mut bytes);
        }
        bytes
    }

    pub fn text(&mut self) -> Vec<u8> {
        let len = self.len();
        self.bytes(len)
    }

    pub fn array<const N: usize>(&mut self) -> [u8; N] {
        self.bytes(N).try_into().unwrap()
    }

    /// Cuts `0..len` into up to eight pieces, some perhaps empty.
    pub fn pieces(&mut self, len: usize) -> Vec<Range<usize>> {
        let (mut pieces, mut start) = (Vec::new(), 0);
        for _ in 0..self.pick(&[0, 0, 1, 2, 7]) {
            let end = len.min(start + self.len());
            pieces.push(start..end);
            start = end;
        }
        pieces.push(start..len);
        pieces
    }

    pub fn flip_a_bit(&mut self, bytes: &mut [u8]) {
        bytes[self.below(bytes.len())] ^= 1 << self.below(8);
    }
}
