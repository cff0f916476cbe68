"""nginx under wrk on loopback: with the provider, without it, and with AES-GCM."""

import os
import re
import statistics
import sys
from contextlib import ExitStack
from pathlib import Path

from host import DEBIAN, Host, public_folder
from process import run
from servers import TLS13_SUITE, make_ecdsa_identity, nginx

PAGES = {"1 KiB": 1 << 10, "16 KiB": 16 << 10, "1 MiB": 1 << 20}
TURNS = 5


def cpu_seconds(pid: int) -> float:
    return int(Path(f"/proc/{pid}/schedstat").read_text().split()[0]) / 1e9


def measure(worker: int, cpu: int, url: str) -> tuple[float, float]:
    """Requests a second, and the worker's microseconds of CPU time for each."""
    before = cpu_seconds(worker)
    report = run("taskset", "-c", cpu, "wrk", "-t1", "-c8", "-d1s", url)
    spent = cpu_seconds(worker) - before
    figures = re.search(
        r"(\d+) requests in.*Requests/sec: *([\d.]+)", report, re.DOTALL
    )
    if not figures or "Non-2xx" in report or "errors" in report:
        sys.exit(report)
    return float(figures[2]), spent * 1e6 / int(figures[1])


def main() -> None:
    cpus = sorted(os.sched_getaffinity(0))
    with public_folder() as folder, ExitStack() as stack:
        host, identity = Host(DEBIAN, folder), make_ecdsa_identity(folder)
        host.install_with_log()
        servers = {}
        for name, suite, env in [
            ("chasse", TLS13_SUITE, host.env),
            ("built-in", TLS13_SUITE, None),
            ("AES-128-GCM", "TLS_AES_128_GCM_SHA256", None),
        ]:
            settings = f"ssl_conf_command Ciphersuites {suite};"
            [worker], port = stack.enter_context(
                nginx(folder, identity, settings, env, workers=1)
            )
            os.sched_setaffinity(worker, cpus[:1])
            servers[name] = worker, port

        print(f"TLS 1.3, one worker, stock wrk; medians of {TURNS} turns")
        print(f"{'Page':8}{'Cipher':13}{'requests/s':>11}{'worker µs/request':>19}")
        for page, size in PAGES.items():
            (folder / "page").write_bytes(os.urandom(size))
            turns = [
                [
                    measure(worker, cpus[-1], f"https://127.0.0.1:{port}/page")
                    for worker, port in servers.values()
                ]
                for _ in range(TURNS)
            ]
            for name, results in zip(servers, zip(*turns)):
                rate, cost = map(statistics.median, zip(*results))
                print(f"{page:8}{name:13}{rate:11.0f}{cost:19.1f}")
        if set(host.usage()) != {servers["chasse"][0]}:
            sys.exit("the provider did not serve the first server alone")


if __name__ == "__main__":
    main()
