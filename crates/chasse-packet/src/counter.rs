//! The source of every nonce.

use core::cell::Cell;

use crate::Error;

/// A range of packet counters, each handed out once. Deliberately not `Clone`.
#[derive(Debug)]
pub(crate) struct Counters {
    next: Cell<u64>,
    remaining: Cell<u64>,
}

impl Counters {
    pub(crate) fn new(first: u64, count: u64) -> Self {
        Self {
            next: Cell::new(first),
            remaining: Cell::new(count),
        }
    }

    #[inline]
    pub(crate) fn peek(&self) -> u64 {
        self.next.get()
    }

    #[inline]
    pub(crate) fn remaining(&self) -> u64 {
        self.remaining.get()
    }

    /// Uses up `count` counters and returns the first.
    #[inline]
    pub(crate) fn take(&self, count: u64) -> Result<u64, Error> {
        self.remaining.set(
            self.remaining()
                .checked_sub(count)
                .ok_or(Error::Exhausted)?,
        );
        // Wraps only after 2^64 - 1 is taken, when none remain.
        Ok(self.next.replace(self.peek().wrapping_add(count)))
    }

    /// Moves the next `count` counters into a range of their own.
    pub(crate) fn reserve(&self, count: u64) -> Result<Self, Error> {
        Ok(Self::new(self.take(count)?, count))
    }
}
