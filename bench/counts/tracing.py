"""Records the instructions that chasse-counts executes in each call that it marks out."""

import ctypes
import os
import re
import signal
import subprocess
import tempfile
from collections.abc import Iterable, Iterator

PTRACE_TRACEME, PTRACE_PEEKUSER, PTRACE_SINGLESTEP = 0, 3, 9
# Of the instruction pointer, in x86-64 Linux's user_regs_struct.
RIP_OFFSET = 16 * 8


def output_of(*command: str, given: str | None = None) -> str:
    return subprocess.run(
        command, input=given, stdout=subprocess.PIPE, text=True, check=True
    ).stdout


def emulated_addresses(emulator: list[str], command: list[str]) -> Iterator[int]:
    """With one instruction in each translation block, qemu logs every one that it executes."""
    newer = "-one-insn-per-tb"
    one_at_a_time = newer if newer in output_of(emulator[0], "-h") else "-singlestep"
    with tempfile.NamedTemporaryFile("r") as log:
        output_of(
            *emulator, one_at_a_time, "-d", "exec,nochain", "-D", log.name, *command
        )
        for line in log:
            if line.startswith("Trace"):
                yield int(line.split("/")[1], 16)


def native_addresses(command: list[str]) -> Iterator[int]:
    ptrace = ctypes.CDLL(None).ptrace
    ptrace.argtypes, ptrace.restype = [ctypes.c_long] * 4, ctypes.c_long
    child = os.fork()
    if child == 0:
        try:
            if ptrace(PTRACE_TRACEME, 0, 0, 0) == 0:
                os.execv(command[0], command)
        finally:
            os._exit(127)
    while os.WIFSTOPPED(status := os.waitpid(child, 0)[1]):
        if os.WSTOPSIG(status) != signal.SIGTRAP:
            os.kill(child, signal.SIGKILL)
            continue
        yield ptrace(PTRACE_PEEKUSER, child, RIP_OFFSET, 0)
        ptrace(PTRACE_SINGLESTEP, child, 0, 0)
    if status != 0:
        raise subprocess.CalledProcessError(os.waitstatus_to_exitcode(status), command)


def between(boundary: int, addresses: Iterable[int]) -> list[list[int]]:
    """What lies between the first visit to `boundary` and the second, the third and the fourth..."""
    stretches: list[list[int]] = [[]]
    for address in addresses:
        if address == boundary:
            stretches.append([])
        stretches[-1].append(address)
    return stretches[1:-1:2]


class Program:
    """A build of chasse-counts that is linked at a fixed address, with no shared libraries."""

    def __init__(self, path: str, emulator: list[str]) -> None:
        self.path, self.emulator = path, emulator
        symbols = output_of("llvm-nm", "--demangle", path)
        (address,) = re.findall(
            r"^(\w+) [tT] chasse_counts::boundary\b", symbols, re.MULTILINE
        )
        self.boundary = int(address, 16)

    def trace(self, contestant: str, lengths: list[int]) -> list[list[int]]:
        """For each length, the address of each instruction that sealing it executes."""
        command = [self.path, contestant, *map(str, lengths)]
        addresses = (
            emulated_addresses(self.emulator, command)
            if self.emulator
            else native_addresses(command)
        )
        traces = between(self.boundary, addresses)
        if len(traces) != len(lengths):
            raise SystemExit(
                f"{contestant}: found {len(traces)} calls in the trace, not {len(lengths)}"
            )
        return traces

    def disassemble(self) -> dict[int, str]:
        listing = output_of(
            "llvm-objdump", "--disassemble", "--no-show-raw-insn", self.path
        )
        lines = re.findall(r"^ +([0-9a-f]+):\s+(.*)", listing, re.MULTILINE)
        return {int(address, 16): text for address, text in lines}
