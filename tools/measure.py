"""What the benchmarks share: run a command, and report its wall time, CPU time and peak memory."""

import os
import subprocess
import sys
import tempfile
import time
from typing import NamedTuple

SEQKIT = [sys.executable, "-m", "seqkit"]


class Cost(NamedTuple):
    wall: float  # seconds
    cpu: float  # seconds, user and system, children included
    peak_mb: float  # resident, of the largest process


def measure(command, *, repeats=1, **options):
    """The cost of the fastest of `repeats` runs. A string is a shell line; `options` go to `subprocess.Popen`."""
    return min(_run(command, options) for _ in range(repeats))


def _run(command, options):
    arguments = command if isinstance(command, str) else [str(word) for word in command]
    with tempfile.TemporaryFile() as messages:
        options = {"stdout": subprocess.DEVNULL, "stderr": messages, "shell": isinstance(command, str)} | options
        start = time.perf_counter()
        process = subprocess.Popen(arguments, **options)
        _, status, usage = os.wait4(process.pid, 0)
        wall = time.perf_counter() - start
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode:
            messages.seek(0)
            sys.exit(f"failed: {command}\n{messages.read().decode(errors='replace')[-2000:]}")
    return Cost(wall, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10))


def print_table(header, rows):
    """Print a Markdown table, with three significant digits or more for each float."""

    def cell(value):
        return f"{value:.{0 if value >= 100 else 1 if value >= 10 else 2}f}" if isinstance(value, float) else str(value)

    lines = [list(header), *([cell(value) for value in row] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    lines.insert(1, ["-" * width for width in widths])
    for line in lines:
        print("| " + " | ".join(text.ljust(width) for text, width in zip(line, widths, strict=True)) + " |", flush=True)


def compare(peer, cases):
    """Print ours beside a peer's. `cases` maps a name to the two `Cost`s, ours first."""
    header = ["", "wall s", "CPU s", "MB", f"{peer} wall s", "CPU s", "MB", "wall ratio", "CPU ratio"]
    print_table(header, ([name, *a, *b, b.wall / a.wall, b.cpu / a.cpu] for name, (a, b) in cases.items()))
