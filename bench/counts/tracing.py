"""Records the instructions that chasse-counts executes in each call that it marks out."""

import re
import subprocess
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path


def output_of(*command: str, given: str | None = None) -> str:
    return subprocess.run(
        command, input=given, stdout=subprocess.PIPE, text=True, check=True
    ).stdout


def count_hot_paths(program: str, calls: int) -> list[tuple[tuple[str, str], int]]:
    """Each back end and path, with valgrind's count for that many calls."""
    counted = "chasse_counts::counted"
    with tempfile.NamedTemporaryFile("r") as profile:
        valgrind = ["valgrind", "-q", "--tool=callgrind", "--combine-dumps=yes"]
        valgrind += [f"--toggle-collect={counted}", f"--dump-after={counted}"]
        valgrind += [f"--callgrind-out-file={profile.name}"]
        listing = output_of(*valgrind, program, "hot", str(calls))
        totals = re.findall(
            r"^totals: ([1-9]\d*)", Path(profile.name).read_text(), re.MULTILINE
        )
    return list(zip(re.findall(r"(\S+) (\S+)", listing), map(int, totals), strict=True))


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


def stepped_addresses(emulator: list[str], command: list[str]) -> Iterator[int]:
    """On x86-64 the program single-steps itself, and prints them."""
    return (int(line, 16) for line in output_of(*emulator, *command).split())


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
        is_qemu = self.emulator[0].startswith("qemu")
        tracer = emulated_addresses if is_qemu else stepped_addresses
        addresses = tracer(self.emulator, command)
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
