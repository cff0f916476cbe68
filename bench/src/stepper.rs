//! Counts instructions by single-stepping a copy of this process. Unlike valgrind, that works for AVX-512.

#[derive(Clone, Copy, Default)]
pub struct Count {
    pub instructions: u64,
    /// Those with an EVEX prefix.
    pub avx512: u64,
}

#[cfg(all(target_os = "linux", target_arch = "x86_64"))]
pub use linux::count;

#[cfg(not(all(target_os = "linux", target_arch = "x86_64")))]
pub fn count(_: &mut dyn FnMut()) -> anyhow::Result<Count> {
    anyhow::bail!("single-stepping needs Linux on x86-64")
}

#[cfg(all(target_os = "linux", target_arch = "x86_64"))]
#[allow(unsafe_code)]
mod linux {
    use std::panic::{AssertUnwindSafe, catch_unwind};

    use anyhow::{Context, Result, bail};
    use nix::sched::{CpuSet, sched_getaffinity, sched_getcpu, sched_setaffinity};
    use nix::sys::ptrace;
    use nix::sys::signal::{Signal, kill, raise};
    use nix::sys::wait::{WaitStatus, waitpid};
    use nix::unistd::{ForkResult, Pid, fork};

    use super::Count;

    /// The child raises this before and after the work.
    const MARK: Signal = Signal::SIGUSR1;
    const EVEX_PREFIX: u8 = 0x62;

    /// What `work` executes, plus a constant for the marks around it.
    pub fn count(work: &mut dyn FnMut()) -> Result<Count> {
        // Every step switches between two processes, which is far cheaper on one core.
        let this_thread = Pid::from_raw(0);
        let (all_cores, mut one_core) = (sched_getaffinity(this_thread)?, CpuSet::new());
        one_core.set(sched_getcpu()?)?;
        sched_setaffinity(this_thread, &one_core)?;
        let count = count_in_child(work);
        sched_setaffinity(this_thread, &all_cores)?;
        count
    }

    fn count_in_child(work: &mut dyn FnMut()) -> Result<Count> {
        // SAFETY: the child only runs a cipher, which takes no lock that another thread holds.
        match unsafe { fork() }? {
            ForkResult::Child => {
                let _ = catch_unwind(AssertUnwindSafe(|| {
                    ptrace::traceme()?;
                    raise(MARK)?;
                    work();
                    raise(MARK)
                }));
                // SAFETY: it ends the child without running the parent's clean-up.
                unsafe { nix::libc::_exit(1) }
            }
            ForkResult::Parent { child } => {
                let count = follow(child);
                // A child that ended has been reaped, and its id may be another process's.
                if ptrace::getregs(child).is_ok() {
                    kill(child, Signal::SIGKILL)?;
                    waitpid(child, None)?;
                }
                count.context("single-stepping failed; is ptrace permitted?")
            }
        }
    }

    fn follow(child: Pid) -> Result<Count> {
        let next_stop = || match waitpid(child, None)? {
            WaitStatus::Stopped(
                _,
                signal @ (Signal::SIGSEGV | Signal::SIGILL | Signal::SIGBUS),
            ) => bail!("the child got {signal}"),
            WaitStatus::Stopped(_, signal) => Ok(signal),
            status => bail!("the child ended: {status:?}"),
        };
        while next_stop()? != MARK {
            ptrace::cont(child, None)?;
        }
        ptrace::setoptions(child, ptrace::Options::PTRACE_O_EXITKILL)?;

        let (mut count, mut previous) = (Count::default(), 0);
        loop {
            // A `rep` prefix and job control both stop again at the same instruction.
            let address = ptrace::getregs(child)?.rip;
            if address != previous {
                let first_byte = ptrace::read(child, address as _)? as u8;
                count.instructions += 1;
                count.avx512 += u64::from(first_byte == EVEX_PREFIX);
            }
            previous = address;
            ptrace::step(child, None)?;
            if next_stop()? == MARK {
                return Ok(count);
            }
        }
    }

    #[test]
    fn every_instruction_counts_once() {
        // SAFETY: this instruction does nothing.
        let without = count(&mut || unsafe { std::arch::asm!("nop") }).unwrap();
        // SAFETY: these instructions do nothing.
        let with = count(&mut || unsafe { std::arch::asm!(".rept 101", "nop", ".endr") }).unwrap();
        assert_eq!(with.instructions - without.instructions, 100);
        assert_eq!(with.avx512, without.avx512);
    }
}
