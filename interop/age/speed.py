"""Times chasse and age in turns on the same files, and measures chasse's memory."""

import argparse
import filecmp
import os
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

from programs import CHASSE, DECRYPT, ENCRYPT, PEERS, Argument

CASES = ("null", "file", "pipe", "armor", "tiny", "memory")
TINY_RUNS_A_ROUND = 40
PEAK_FILES = ("encrypt", "decrypt")


def run(*command: Argument) -> str:
    return subprocess.run(
        command, check=True, stdout=subprocess.PIPE, text=True
    ).stdout.strip()


def seconds(case: str, command: list[Argument], source: str) -> float:
    if case == "pipe":
        command = [
            "bash",
            "-o",
            "pipefail",
            "-c",
            'cat "$0" | "$@" | cat',
            source,
            *command,
        ]
    else:
        command = [*command, "-o", "out" if case == "file" else os.devnull, source]
    Path("out").unlink(missing_ok=True)
    start = time.perf_counter()
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - start


def compare(case: str, recipient: str, mebibytes: int, rounds: int) -> None:
    block, count = (
        (os.urandom(100), 1) if case == "tiny" else (os.urandom(1 << 20), mebibytes)
    )
    with open("text", "wb") as text:
        text.writelines([block] * count)
    to = ["-r", recipient, *(["-a"] if case == "armor" else [])]
    # A program that is fast and wrong gets no figure.
    for name in ("sealed", "out"):
        Path(name).unlink(missing_ok=True)
    run(*ENCRYPT["chasse"], *to, "-o", "sealed", "text")
    run(*DECRYPT["chasse"], "-i", "key", "-o", "out", "sealed")
    if not filecmp.cmp("text", "out", shallow=False):
        raise SystemExit("the round trip changed the text")

    for direction, programs, flags, source in (
        ("encrypt", ENCRYPT, to, "text"),
        ("decrypt", DECRYPT, ["-i", "key"], "sealed"),
    ):
        times: dict[str, list[float]] = {"age": [], "chasse": []}
        for turn in range(rounds * (TINY_RUNS_A_ROUND if case == "tiny" else 1)):
            for name in sorted(times, reverse=turn % 2 == 1):
                times[name].append(seconds(case, [*programs[name], *flags], source))
        theirs, ours = (1000 * statistics.median(found) for found in times.values())
        ratios = [first / second for first, second in zip(*times.values(), strict=True)]
        print(
            f"{case:6}{direction}  age {theirs:7.1f} ms  chasse {ours:7.1f} ms"
            f"  {theirs / ours:.2f}x (pairs: {min(ratios):.2f} to {max(ratios):.2f})",
            flush=True,
        )


def memory(recipient: str) -> None:
    """Peak resident memory, as zeros stream through both directions."""
    script = """command time -f %M -o encrypt "$0" encrypt $2 -r "$1" zeros |
        command time -f %M -o decrypt "$0" decrypt $2 -i key | wc -c"""
    for gibibytes, flags in ((1, ""), (10, ""), (1, "--threads 128")):
        with open("zeros", "wb") as zeros:
            zeros.truncate(gibibytes << 30)
        count = run("bash", "-o", "pipefail", "-c", script, CHASSE, recipient, flags)
        if int(count) != gibibytes << 30:
            raise SystemExit("the round trip changed the length")
        peaks = [
            f"{name} {int(Path(name).read_text()) / 1024:.1f} MiB"
            for name in PEAK_FILES
        ]
        print(f"memory at {gibibytes} GiB: {', '.join(peaks)} {flags}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(prog="interop/age/speed", description=__doc__)
    parser.add_argument("--only", nargs="+", choices=CASES, default=CASES)
    parser.add_argument("--mebibytes", type=int, default=1024)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument(
        "--folder", default="/dev/shm", help="on tmpfs, with room for 3.5 files"
    )
    options = parser.parse_args()

    print(*run(CHASSE, "speed").splitlines()[:2], sep="\n")
    print(
        f"Cores: {len(os.sched_getaffinity(0))}\nage: {run(PEERS / 'age', '--version')}"
    )
    with tempfile.TemporaryDirectory(dir=options.folder) as folder:
        os.chdir(folder)
        subprocess.run([CHASSE, "keygen", "-o", "key"], check=True, capture_output=True)
        recipient = run(CHASSE, "keygen", "-y", "key")
        for case in options.only:
            if case == "memory":
                memory(recipient)
            else:
                compare(case, recipient, options.mebibytes, options.rounds)


if __name__ == "__main__":
    main()
