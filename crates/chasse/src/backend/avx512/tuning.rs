//! Which way of running the MAC's lanes suits this CPU. All give the same bytes.

use core::arch::x86_64::__cpuid;
use core::sync::atomic::{AtomicU8, Ordering};

#[derive(Clone, Copy)]
pub(crate) enum Tuning {
    /// The cipher and the MAC take turns. That has the fewest instructions, and either alone fills
    /// the vector ports of Intel's cores.
    InTurns = 1,
    /// The MAC's lanes are woven in, and what no pass hides is paced. Ice Lake's servers lower their
    /// clock by an eighth if a few dozen multiplications come at more than about one a cycle.
    Woven,
    /// The lanes are always woven in, or go between twin passes. Both fill pipes that AMD's cores leave waiting.
    Twins,
}

/// Zero until the CPU has been asked.
static CHOSEN: AtomicU8 = AtomicU8::new(0);

impl Tuning {
    /// Asks the CPU, but only once, since a virtual machine takes microseconds to answer.
    #[inline]
    pub fn detect() {
        if CHOSEN.load(Ordering::Relaxed) == 0 {
            Self::for_this_cpu().choose();
        }
    }

    #[inline(always)]
    pub fn is_chosen(self) -> bool {
        CHOSEN.load(Ordering::Relaxed) == self as u8
    }

    /// For the whole process. A message that is under way is right even if this changes meanwhile.
    pub fn choose(self) {
        CHOSEN.store(self as u8, Ordering::Relaxed);
    }

    #[cold]
    #[allow(unused_unsafe, reason = "newer compilers call `__cpuid` safe")]
    fn for_this_cpu() -> Self {
        if cfg!(target_env = "sgx") {
            return Self::InTurns;
        }
        // SAFETY: every x86-64 CPU has these two leaves, and only an SGX enclave may not ask for them.
        let (vendor, signature) = unsafe { (__cpuid(0).ebx, __cpuid(1).eax) };
        // The mask leaves the family and the model. These are family 6, models 0x6a and 0x6c.
        match (&vendor.to_le_bytes(), signature & 0x0fff_0ff0) {
            (b"Auth", _) => Self::Twins,
            (b"Genu", 0x6_06a0 | 0x6_06c0) => Self::Woven,
            _ => Self::InTurns,
        }
    }
}
