//! Whether a key has enough of the process's records to gain from a sequence.

use std::mem;
use std::sync::atomic::{AtomicU32, Ordering};

/// A key is judged once in this many records, so threads seldom meet at the clock.
const PERIOD: u8 = 64;

/// A key is busy if it has one in this many of the records. So about this many sequences are in use at
/// most, and they fit in a core's cache.
const MOST_BUSY: u32 = 512;

/// Counts the periods that all the keys have finished.
static CLOCK: AtomicU32 = AtomicU32::new(0);

/// A sequence pays while its state stays in the cache, and costs when thousands of keys take turns.
/// A key counts as busy for 64 records if, during its last 64, it had one in 512 of those that
/// the whole process counted. The answer is a guess about speed, and changes no byte.
#[derive(Clone, Copy)]
pub(crate) struct Activity {
    /// The clock when this period began.
    began: u32,
    left: u8,
}

impl Activity {
    #[inline]
    pub(crate) fn new() -> Self {
        Self {
            began: CLOCK.load(Ordering::Relaxed),
            left: PERIOD,
        }
    }

    /// Counts a record. If it is the first after a whole period, says whether the key is now busy.
    #[inline]
    pub(crate) fn count(&mut self) -> Option<bool> {
        if self.left > 0 {
            self.left -= 1;
            return None;
        }
        self.left = PERIOD - 1;
        let now = CLOCK.fetch_add(1, Ordering::Relaxed);
        Some(now.wrapping_sub(mem::replace(&mut self.began, now)) <= MOST_BUSY)
    }
}

/// Held by a test that moves the clock.
#[cfg(test)]
pub(crate) static CLOCK_TEST: std::sync::Mutex<()> = std::sync::Mutex::new(());

#[test]
fn one_busy_key_among_thousands_of_quiet_ones() {
    let _held = CLOCK_TEST.lock();
    let period =
        |key: &mut Activity| (0..PERIOD).fold(false, |is_busy, _| key.count().unwrap_or(is_busy));
    let (mut busy, mut quiet) = (Activity::new(), [Activity::new(); 4000]);
    assert!(!period(&mut busy));
    for most_misjudged in [0, MOST_BUSY, 0, 0] {
        let mut misjudged = 0;
        for some in quiet.chunks_mut(100) {
            assert!(period(&mut busy));
            misjudged += some.iter_mut().map(period).map(u32::from).sum::<u32>();
        }
        assert!(misjudged <= most_misjudged, "{misjudged}");
    }
    // Once the others fall silent, it takes a key one period to count as busy.
    assert_eq!([(); 2].map(|()| period(&mut quiet[0])), [false, true]);
}
