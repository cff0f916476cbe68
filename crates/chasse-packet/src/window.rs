//! The anti-replay window: a ring of bits that is never shifted, as in RFC 6479.

use core::cell::Cell;
use core::fmt;

use crate::Error;

const WORDS: u64 = 128;
const WORD_BITS: u64 = u64::BITS as u64;

/// How many counters an ESP or WireGuard receiver remembers: the highest that it
/// has accepted and the 8,128 before it, as in wireguard-go.
// Words are cleared whole, so of the newest only the highest counter's bit is certain to count.
pub const REPLAY_WINDOW: u64 = (WORDS - 1) * WORD_BITS + 1;

pub(crate) struct Window {
    highest: Cell<u64>,
    seen: [Cell<u64>; WORDS as usize],
}

impl Window {
    pub(crate) fn new() -> Self {
        Self {
            highest: Cell::new(0),
            seen: [const { Cell::new(0) }; WORDS as usize],
        }
    }

    /// The lowest counter that is not too old.
    #[inline]
    pub(crate) fn lowest(&self) -> u64 {
        self.highest.get().saturating_sub(REPLAY_WINDOW - 1)
    }

    pub(crate) fn highest(&self) -> Option<u64> {
        // It is 0 in an empty window too.
        Some(self.highest.get()).filter(|&highest| self.check(highest).is_err())
    }

    /// Refuses every counter up to `highest` from now on.
    pub(crate) fn resume_after(&self, highest: u64) {
        for counter in highest.saturating_sub(REPLAY_WINDOW - 1)..=highest {
            // An error means that it is refused already.
            let _ = self.accept(counter);
        }
    }

    /// Whether `counter` would be accepted. Safe to ask of an unauthenticated packet.
    #[inline]
    pub(crate) fn check(&self, counter: u64) -> Result<(), Error> {
        if counter > self.highest.get() {
            Ok(())
        } else if counter < self.lowest() {
            Err(Error::TooOld)
        } else if self.word(counter / WORD_BITS).get() & bit(counter) != 0 {
            Err(Error::Replayed)
        } else {
            Ok(())
        }
    }

    /// Records the counter of an authenticated packet, if it is still acceptable.
    #[inline]
    pub(crate) fn accept(&self, counter: u64) -> Result<(), Error> {
        self.check(counter)?;
        let index = counter / WORD_BITS;
        if counter > self.highest.get() {
            let previous = self.highest.replace(counter) / WORD_BITS;
            for back in 0..(index - previous).min(WORDS) {
                self.word(index - back).set(0);
            }
        }
        self.word(index).update(|word| word | bit(counter));
        Ok(())
    }

    #[inline]
    fn word(&self, index: u64) -> &Cell<u64> {
        &self.seen[(index % WORDS) as usize]
    }
}

#[inline]
fn bit(counter: u64) -> u64 {
    1 << (counter % WORD_BITS)
}

impl fmt::Debug for Window {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Window")
            .field("highest", &self.highest.get())
            .finish_non_exhaustive()
    }
}

#[cfg(test)]
mod tests {
    use std::collections::{BTreeSet, HashMap};
    use std::vec::Vec;

    use super::*;

    fn accept_in_set(seen: &mut BTreeSet<u64>, counter: u64) -> Result<(), Error> {
        if seen
            .last()
            .is_some_and(|highest| highest.saturating_sub(counter) > 8128)
        {
            return Err(Error::TooOld);
        }
        seen.insert(counter).then_some(()).ok_or(Error::Replayed)
    }

    /// Counters from `first` on, as a network that loses, delays and copies delivers them.
    fn arrivals(rng: &mut fastrand::Rng, first: u64) -> Vec<u64> {
        let longest_delay = rng.choice([1, 70, 8200, 20_000]).unwrap();
        let longest_outage = rng.choice([2, 200, 9000, 1 << 40]).unwrap();
        let mut timed = Vec::new();
        let mut counter = first;
        for sent in 0..20_000 {
            for _copy in 0..rng.choice([0, 1, 1, 1, 2, 3]).unwrap() {
                timed.push((sent + rng.u32(..longest_delay), counter));
            }
            let step = if rng.u32(..3000) == 0 {
                rng.u64(1..longest_outage)
            } else {
                1
            };
            counter = counter.saturating_add(step);
        }
        timed.sort_unstable();
        timed.into_iter().map(|(_, counter)| counter).collect()
    }

    #[test]
    fn agrees_with_a_set_under_loss_reordering_and_duplication() {
        let mut verdicts = HashMap::new();
        for seed in 0..48 {
            let first = [0, (1 << 32) - 9000, u64::MAX - 19_000][seed as usize % 3];
            let (window, mut set) = (Window::new(), BTreeSet::new());
            for counter in arrivals(&mut fastrand::Rng::with_seed(seed), first) {
                let expected = accept_in_set(&mut set, counter);
                assert_eq!(
                    window.check(counter),
                    expected,
                    "seed {seed}, counter {counter}"
                );
                assert_eq!(
                    window.accept(counter),
                    expected,
                    "seed {seed}, counter {counter}"
                );
                *verdicts.entry(expected).or_insert(0) += 1;
            }
        }
        for verdict in [Ok(()), Err(Error::Replayed), Err(Error::TooOld)] {
            assert!(
                verdicts[&verdict] > 10_000,
                "{verdict:?} was hardly exercised"
            );
        }
    }

    #[test]
    fn a_jump_forgets_exactly_what_leaves_a_full_window() {
        for filled in [8191, 8192, 8200] {
            for jump in [
                1, 63, 64, 65, 8063, 8064, 8127, 8128, 8129, 8191, 8192, 8193, 8256,
            ] {
                let (window, mut set) = (Window::new(), BTreeSet::new());
                let top = filled + jump;
                for counter in (0..=filled).chain([top]).chain(0..=top) {
                    let expected = accept_in_set(&mut set, counter);
                    assert_eq!(
                        window.accept(counter),
                        expected,
                        "{filled} + {jump}: {counter}"
                    );
                }
            }
        }
    }
}
