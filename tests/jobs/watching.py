"""Waiting for other processes."""

import subprocess
import time


def until(condition):
    """The first true value of `condition()`. The deadline only keeps a broken test from hanging."""
    deadline = time.monotonic() + 60
    while not (value := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return value


def is_running(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True).stdout.strip()
    return bool(state) and not state.startswith("Z")


def slurm_answers():
    try:
        return bool(subprocess.run(["sinfo", "--noheader"], capture_output=True, timeout=3).stdout)
    except (OSError, subprocess.TimeoutExpired):
        return False
