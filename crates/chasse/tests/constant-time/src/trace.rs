//! For code that valgrind can't run. Processes that differ only in their secrets are single-stepped
//! side by side, and must execute the same instructions on the same memory addresses.
#![allow(unsafe_code, reason = "fork and _exit are system calls")]

use super::operations::Operation;
use chasse::Backend;
use iced_x86::{Decoder, DecoderOptions, InstructionInfoFactory, Register, UsedMemory};
use nix::libc::{self, user_regs_struct};
use nix::sys::ptrace;
use nix::sys::signal::{Signal, kill, raise};
use nix::sys::wait::{WaitStatus, waitpid};
use nix::unistd::{ForkResult, Pid, fork};
use std::collections::HashMap;
use std::hint::black_box;

/// Zeros and ones meet the shortcuts that random bytes never would.
const FILLS: [fn(&mut [u8]); 3] = [
    |field| field.fill(0),
    |field| field.fill(0xff),
    fastrand::fill,
];

/// A stopped copy of this process, about to run an operation.
struct Tracee(Pid);

impl Tracee {
    fn start(operation: &Operation, backend: Backend, fill: fn(&mut [u8])) -> Self {
        // SAFETY: tracing never starts a thread, so the child inherits no lock that is held.
        if let ForkResult::Parent { child } = unsafe { fork() }.unwrap() {
            let tracee = Self(child);
            assert_eq!(tracee.wait(), Signal::SIGSTOP);
            ptrace::setoptions(child, ptrace::Options::PTRACE_O_EXITKILL).unwrap();
            return tracee;
        }
        ptrace::traceme().expect("ptrace must be permitted");
        fastrand::seed(1);
        let mut secrets = operation.secrets(backend, fill);
        raise(Signal::SIGSTOP).unwrap();
        (operation.run)(black_box(&mut secrets), backend);
        raise(Signal::SIGUSR1).unwrap();
        // SAFETY: ending the process is always sound.
        unsafe { libc::_exit(0) }
    }

    fn wait(&self) -> Signal {
        match waitpid(self.0, None).unwrap() {
            WaitStatus::Stopped(_, signal) => signal,
            status => panic!("the traced process ended: {status:?}"),
        }
    }

    /// The registers after one more instruction, or `None` at the end of the operation.
    fn step(&self) -> Option<user_regs_struct> {
        loop {
            ptrace::step(self.0, None).unwrap();
            match self.wait() {
                Signal::SIGTRAP => return Some(ptrace::getregs(self.0).unwrap()),
                Signal::SIGUSR1 => return None,
                // Job control, which runs no instruction.
                Signal::SIGSTOP | Signal::SIGTSTP | Signal::SIGCONT | Signal::SIGWINCH => {}
                signal => panic!("the traced process got {signal}"),
            }
        }
    }

    /// The memory operands of the instruction at `address`.
    fn operands(&self, address: u64) -> Vec<UsedMemory> {
        let word = |at: u64| ptrace::read(self.0, at as _).unwrap().to_le_bytes();
        let code = [word(address), word(address + 8)];
        let instruction =
            Decoder::with_ip(64, code.as_flattened(), address, DecoderOptions::NONE).decode();
        assert!(!instruction.is_invalid(), "can't decode {code:02x?}");
        InstructionInfoFactory::new()
            .info(&instruction)
            .used_memory()
            .to_vec()
    }
}

impl Drop for Tracee {
    fn drop(&mut self) {
        if kill(self.0, Signal::SIGKILL).is_ok() {
            let _ = waitpid(self.0, None);
        }
    }
}

fn address_of(operand: &UsedMemory, state: &user_regs_struct) -> u64 {
    let user_regs_struct {
        rax,
        rcx,
        rdx,
        rbx,
        rsp,
        rbp,
        rsi,
        rdi,
        r8,
        r9,
        r10,
        r11,
        r12,
        r13,
        r14,
        r15,
        ..
    } = *state;
    let general = [
        rax, rcx, rdx, rbx, rsp, rbp, rsi, rdi, r8, r9, r10, r11, r12, r13, r14, r15,
    ];
    let value = |register: Register, _, _| match register {
        Register::FS => Some(state.fs_base),
        _ if register.is_segment_register() => Some(0),
        _ if register.is_gpr() => Some(general[register.full_register().number()]),
        _ => None,
    };
    operand
        .virtual_address(0, value)
        .expect("gathers and scatters aren't followed")
}

pub fn check(operation: &Operation, backend: Backend) -> Result<(), String> {
    // Nothing is allocated between the forks, so all start with the same heap.
    let tracees = FILLS.map(|fill| Tracee::start(operation, backend, fill));
    let mut decoded = HashMap::new();
    let mut last = 0;
    for step in 0u64.. {
        let states = tracees.each_ref().map(Tracee::step);
        let places = states.map(|state| state.map(|state| state.rip));
        if places != [places[0]; FILLS.len()] {
            return Err(format!(
                "the path differs at instruction {step}, after {}",
                locate(last)
            ));
        }
        let Some(place) = places[0] else { break };
        for operand in &*decoded
            .entry(place)
            .or_insert_with(|| tracees[0].operands(place))
        {
            let addresses = states.map(|state| state.map(|state| address_of(operand, &state)));
            if addresses != [addresses[0]; FILLS.len()] {
                return Err(format!(
                    "an address differs at instruction {step}, at {}",
                    locate(place)
                ));
            }
        }
        last = place;
    }
    Ok(())
}

/// An address as `addr2line` and `objdump` know it.
fn locate(address: u64) -> String {
    unsafe extern "C" {
        static __executable_start: u8;
    }
    format!(
        "{:#x}",
        address.wrapping_sub((&raw const __executable_start).addr() as u64)
    )
}
