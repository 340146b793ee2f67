"""What the benchmarks share: run a command, and report its wall time, CPU time and peak memory."""

import subprocess
import sys
import tempfile
from typing import NamedTuple

SEQKIT = [sys.executable, "-m", "seqkit"]

# A child starts with its parent's peak memory, so a small process of its own starts and measures each command.
_STOPWATCH = """
import os, sys, time
start = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawnp(sys.argv[2], sys.argv[2:], os.environ, setsigdef=[13]), 0)  # 13: SIGPIPE
with open(sys.argv[1], "w") as report:
    print(time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss, file=report)
sys.exit(status != 0)
"""


class Cost(NamedTuple):
    wall: float  # seconds
    cpu: float  # seconds, user and system, children included
    peak_mb: float  # resident, of the largest process


def measure(command, *, repeats=1, **options):
    """The cost of the fastest of `repeats` runs. A string is a shell line; `options` go to `subprocess.run`."""
    return min(_run(command, options) for _ in range(repeats))


def _run(command, options):
    words = ["/bin/sh", "-c", command] if isinstance(command, str) else map(str, command)
    with tempfile.TemporaryFile() as messages, tempfile.NamedTemporaryFile() as report:
        options = {"stdout": subprocess.DEVNULL, "stderr": messages} | options
        if subprocess.run([sys.executable, "-S", "-c", _STOPWATCH, report.name, *words], **options).returncode:
            messages.seek(0)
            sys.exit(f"failed: {command}\n{messages.read().decode(errors='replace')[-2000:]}")
        wall, cpu, peak = map(float, report.read().split())
    return Cost(wall, cpu, peak / (2**20 if sys.platform == "darwin" else 2**10))


def print_table(header, rows, *, padded=True):
    """Print a Markdown table, with three significant digits or more for each float."""

    def cell(value):
        return f"{value:.{0 if value >= 100 else 1 if value >= 10 else 2}f}" if isinstance(value, float) else str(value)

    lines = [list(header), *([cell(value) for value in row] for row in rows)]
    widths = [max(map(len, column)) if padded else 0 for column in zip(*lines, strict=True)]
    lines.insert(1, ["-" * max(width, 3) for width in widths])
    for line in lines:
        print("| " + " | ".join(text.ljust(width) for text, width in zip(line, widths, strict=True)) + " |", flush=True)


def compare(peer, cases):
    """Print ours beside a peer's. `cases` maps a name to the two `Cost`s, ours first."""
    header = ["", "wall s", "CPU s", "MB", f"{peer} wall s", "CPU s", "MB", "wall ratio", "CPU ratio"]
    print_table(header, ([name, *a, *b, b.wall / a.wall, b.cpu / a.cpu] for name, (a, b) in cases.items()))
