"""Child processes that end when we do, even if we are killed outright."""

import os
import signal
import subprocess
import time
from contextlib import suppress
from typing import Any


class Watchdog:
    """A shell in a process group of its own, which runs `script` if this process dies before calling `dismiss`."""

    def __init__(self, script: str, *arguments: str, environment: dict[str, str] | None = None) -> None:
        # Nothing is ever written to the pipe: `read` returns when the system closes our end.
        self._shell = subprocess.Popen(
            ["/bin/sh", "-c", f"trap '' HUP TERM; read -r _; {script}", "seqkit-watchdog", *arguments],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            env=environment,
            process_group=0,
        )
        self.group = self._shell.pid

    def dismiss(self) -> None:
        self._shell.kill()
        self._shell.communicate()


class ProcessGroup:
    """Starts processes, and stops them with all their descendants if the `with` block is left by an exception.

    They get SIGTERM, and SIGKILL at most `grace` seconds later. A watchdog does the same if this process is killed.
    """

    def __init__(self, grace: int = 3) -> None:
        self._grace = grace
        self._processes: list[subprocess.Popen] = []

    def __enter__(self) -> "ProcessGroup":
        self._watchdog = Watchdog(f"kill -TERM 0; sleep {self._grace}; kill -KILL 0")
        return self

    def start(self, command: list[str], stdin: int = subprocess.DEVNULL, **options: Any) -> subprocess.Popen:
        process = subprocess.Popen(command, stdin=stdin, process_group=self._watchdog.group, **options)
        self._processes = [*(other for other in self._processes if other.returncode is None), process]
        return process

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        if kind is not None:
            self._signal(signal.SIGTERM)
            deadline = time.monotonic() + self._grace
            try:
                with suppress(subprocess.TimeoutExpired):
                    for process in self._processes:
                        process.wait(max(0, deadline - time.monotonic()))
            finally:  # also on a second Ctrl-C
                self._signal(signal.SIGKILL)
            for process in self._processes:
                process.wait()
        self._watchdog.dismiss()

    def _signal(self, number: int) -> None:
        with suppress(ProcessLookupError, PermissionError):  # macOS refuses a group that has only zombies
            os.killpg(self._watchdog.group, number)
