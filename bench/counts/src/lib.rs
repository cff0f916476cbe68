//! Counts instructions by single-stepping, for this package's program and for the benchmark.

mod stepper;

pub use stepper::trace;

/// The instructions that some work executed.
#[derive(Clone, Copy, Default)]
pub struct Count {
    /// All of them.
    pub all: u64,
    /// Those with an EVEX prefix.
    pub avx512: u64,
}

impl Count {
    /// What is left without the `other` work.
    pub fn less(self, other: Self) -> Self {
        let (all, avx512) = (self.all - other.all, self.avx512 - other.avx512);
        Self { all, avx512 }
    }
}

/// Counts `work` in a copy of this process, with the few instructions that mark its ends.
pub fn count(work: &mut dyn FnMut()) -> anyhow::Result<Count> {
    const EVEX_PREFIX: u8 = 0x62;
    let mut count = Count::default();
    trace(work, &mut |_, first_byte| {
        count.all += 1;
        count.avx512 += u64::from(first_byte == EVEX_PREFIX);
    })?;
    Ok(count)
}
