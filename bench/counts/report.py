"""Prints instruction counts and llvm-mca's estimates. Run it through scripts/estimate."""

import re
import sys
from dataclasses import dataclass

from tracing import Program, output_of


@dataclass
class Experiment:
    """The first contestant is compared with each of the others."""

    triple: str
    contestants: list[str]
    lengths: list[int]
    models: list[str]


EXPERIMENTS = {
    "aarch64": Experiment(
        "aarch64",
        ["neon", "ring", "openssl"],
        [64, 256, 576, 1024, 1420, 4096, 16384],
        ["neoverse-n1", "neoverse-v2", "cortex-a53", "cortex-a57"],
    ),
    "armv7": Experiment(
        "armv7", ["neon", "portable", "ring", "ring-aes-128-gcm"], [64, 1024, 16384], []
    ),
    "avx512": Experiment(
        "x86_64", ["avx512ifma"], [1420, 16384], ["sapphirerapids", "znver4"]
    ),
}

# These differ by whole turns of every contestant's main loop (320, 512 or 1024 bytes), so the
# difference between their traces is that loop and nothing else.
SHORTER, LONGER = 5120, 10240


def for_mca(instruction: str) -> str:
    """llvm-mca follows no branch, but wants a label for a target, and balks at calls and returns."""
    instruction = re.sub(r"\s+(//|#) .*", "", instruction)
    instruction = re.sub(r"0x[0-9a-f]+ <.*>", "target", instruction)
    instruction = re.sub(r"^retq?\b", "nop", instruction)
    return re.sub(r"^callq?\b", "jmp", re.sub(r"^bl(r?)\b", r"b\1", instruction))


def estimate_cycles(triple: str, model: str, instructions: list[str]) -> int:
    options = [
        f"-mtriple={triple}",
        f"-mcpu={model}",
        "-iterations=1",
        "-all-views=0",
        "-summary-view",
    ]
    summary = output_of("llvm-mca", *options, given="\n".join(instructions))
    (cycles,) = re.findall(r"Total Cycles: +(\d+)", summary)
    return int(cycles)


def print_table(
    title: str,
    corner: str,
    rows: dict[str, list[float]],
    contestants: list[str],
    style: str,
) -> None:
    first, *others = contestants
    headings = [corner, *contestants, *(f"{first} ÷ {other}" for other in others)]
    print(f"{title}\n\n| {' | '.join(headings)} |\n|{'---|' * len(headings)}")
    for name, figures in rows.items():
        ratios = [f"{figures[0] / other:.2f}" for other in figures[1:]]
        print(
            f"| {' | '.join([name, *(format(figure, style) for figure in figures), *ratios])} |"
        )
    print(flush=True)


def print_counts(program: Program, experiment: Experiment) -> None:
    traces = [
        program.trace(contestant, experiment.lengths)
        for contestant in experiment.contestants
    ]
    rows: dict[str, list[float]] = {
        f"{length:,}": [len(calls[index]) for calls in traces]
        for index, length in enumerate(experiment.lengths)
    }
    print_table(
        "Instructions to seal (counts, not speeds)",
        "Bytes",
        rows,
        experiment.contestants,
        ",",
    )


def print_estimates(program: Program, experiment: Experiment) -> None:
    listing = program.disassemble()
    rows: dict[str, list[float]] = {model: [] for model in experiment.models}
    for contestant in experiment.contestants:
        calls = [
            [for_mca(listing[at]) for at in trace]
            for trace in program.trace(contestant, [SHORTER, LONGER])
        ]
        for model, row in rows.items():
            shorter, longer = (
                estimate_cycles(experiment.triple, model, call) for call in calls
            )
            row.append((longer - shorter) / (LONGER - SHORTER))
    title = "Cycles per byte of the main loop (llvm-mca's estimates, not speeds)"
    print_table(title, "Model", rows, experiment.contestants, ".3f")


def main() -> None:
    name, path, *emulator = sys.argv[1:]
    program, experiment = Program(path, emulator), EXPERIMENTS[name]
    print_counts(program, experiment)
    if experiment.models:
        print_estimates(program, experiment)


if __name__ == "__main__":
    main()
