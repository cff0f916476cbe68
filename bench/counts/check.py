"""Compares each hot path's instructions with baseline.txt. Run it through check.sh."""

import sys
from pathlib import Path

from tracing import count_hot_paths, output_of

BASELINE = Path(__file__).with_name("baseline.txt")
ADVICE = (
    "If that is meant, or the compiler is another, run: bench/counts/check.sh --update"
)
# One more call than this is 4% more work.
CALLS = 25

# By back end and path.
Counts = dict[tuple[str, str], int]


def count(program: str, calls: int) -> Counts:
    return {
        name: round(total / CALLS) for name, total in count_hot_paths(program, calls)
    }


def write(counts: Counts) -> None:
    backends, paths = (list(dict.fromkeys(names)) for names in zip(*counts))
    rows = [["path", *backends]]
    rows += [[path, *(str(counts[it, path]) for it in backends)] for path in paths]
    table = (f"{row[0]:26}" + "".join(f"{it:>10}" for it in row[1:]) for row in rows)
    title = f"Instructions for one call (or 32 packets in a batch or sequence), from {output_of('rustc', '--version')}"
    BASELINE.write_text(title + "\n".join(table) + "\n")


def read() -> Counts:
    _, (_, *backends), *rows = map(str.split, BASELINE.read_text().splitlines())
    return {(it, row[0]): int(n) for row in rows for it, n in zip(backends, row[1:])}


def grown(old: Counts, new: Counts) -> list[tuple[str, str]]:
    return [name for name in new if new[name] >= 1.03 * old[name]]


def main(program: str, *options: str) -> None:
    if options not in [(), ("--update",)]:
        sys.exit("usage: bench/counts/check.sh [--update]")
    today = count(program, CALLS)
    if options:
        return write(today)
    baseline = read()
    if unmatched := baseline.keys() ^ today.keys():
        sys.exit(
            f"Either not run or not in the baseline: {sorted(unmatched)}\n{ADVICE}"
        )
    for name in grown(today, baseline) + grown(baseline, today):
        print(*name, f"went from {baseline[name]} to {today[name]}")
    if grown(baseline, today):
        sys.exit(f"A hot path has grown by 3%. {ADVICE}")
    if len(grown(today, count(program, CALLS + 1))) != len(today):
        sys.exit("The check is blind: it missed 4% of planted work in some path.")
    print(f"None of {len(today)} hot paths has grown by 3%; 4% was caught in each.")


if __name__ == "__main__":
    main(*sys.argv[1:])
