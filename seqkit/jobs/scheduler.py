"""Slurm's own programs: sbatch, squeue, scancel and scontrol. Not sacct, since a cluster need not keep accounts."""

import logging
import os
import re
import subprocess
import time
from typing import NamedTuple

from seqkit.errors import InputError

log = logging.getLogger(__name__)

PATIENCE = 900.0  # seconds for which the controller may stay silent, as it does while it restarts
REST = -1  # the index of the one record that stands for all the unstarted jobs of a cancelled array
# A user's settings would hide jobs from squeue and scancel, and those of a job around us would pass into ours.
_DROPPED = ("SQUEUE_", "SCANCEL_", "SBATCH_WAIT", "SLURM_CPU", "SLURM_MEM_", "SLURM_NTASKS", "SLURM_NPROCS")
# Refusals that pass, and after which the job is surely not in the queue.
_BUSY = re.compile("Unable to contact slurm controller|temporarily un|MaxSubmitJob", re.IGNORECASE)


class State(NamedTuple):
    name: str  # such as PENDING or TIMEOUT
    status: int  # the exit code, as a shell gives it


class Scheduler:
    """The job arrays of one `name`. By that they can be found even if we are stopped before we learn their number."""

    def __init__(self, name: str) -> None:
        self.environment = {key: value for key, value in os.environ.items() if not key.startswith(_DROPPED)}
        self._name = name
        self._ours = [f"--user={os.getuid()}", f"--name={name}"]
        self._silent_since: float | None = None
        self.cancel_command = ["scancel", *self._ours]

    def largest_array(self) -> int:
        """How many jobs one array may hold."""
        settings = self._call(["scontrol", "show", "config"]).stdout
        limits = re.findall(r"(?:^MaxArraySize\s*= |max_array_tasks=)(\d+)", settings, re.MULTILINE)
        return max(1, min(map(int, limits), default=1001))  # Slurm's default

    def submit(self, command: list[str], script: str, patient: bool) -> str | None:
        """The number of the new array. If `patient`, None when Slurm cannot take it now but may later."""
        done = self._call([*command, "--parsable", f"--job-name={self._name}", script])
        found = re.search(r"^(?:Submitted batch job )?(\d+)(?:;(\S+))?$", done.stdout, re.MULTILINE)
        if done.returncode or not found:
            if patient and _BUSY.search(done.stderr):
                return None
            raise InputError(f"Slurm did not take the jobs; check the options. {(done.stderr or done.stdout).strip()}")
        if found[2]:  # it went to another cluster
            self.environment["SLURM_CLUSTERS"] = found[2]
        return found[1]

    def states(self) -> dict[tuple[str, int], State] | None:
        """The jobs that Slurm still remembers, by array and index. None if it did not answer this time."""
        fields = "--Format=ArrayJobID:24,ArrayTaskID:24,State:24,exit_code:24"
        done = self._call(["squeue", *self._ours, "--all", "--array", "--states=all", "--noheader", fields])
        if done.returncode:
            if self._silent_since is None:
                self._silent_since = time.monotonic()
                log.warning("squeue failed, and will be asked again: %s", done.stderr.strip())
            elif time.monotonic() - self._silent_since > PATIENCE:
                raise InputError(f"Slurm has not answered for {PATIENCE / 60:.0f} minutes: {done.stderr.strip()}")
            return None
        self._silent_since = None
        states = {}
        for array, index, name, code in re.findall(r"^(\d+) +(\d+|N/A) +(\w+) +(\d+)", done.stdout, re.MULTILINE):
            signal = int(code) & 127  # the code is a wait status
            states[array, REST if index == "N/A" else int(index)] = State(
                name, 128 + signal if signal else int(code) >> 8
            )
        return states

    def cancel(self) -> None:
        if (done := self._call(self.cancel_command)).returncode:
            log.warning("the jobs may still run (%s); try: %s", done.stderr.strip(), " ".join(self.cancel_command))

    def _call(self, command: list[str]) -> subprocess.CompletedProcess[str]:
        try:
            return subprocess.run(
                command, stdin=subprocess.DEVNULL, capture_output=True, errors="replace", env=self.environment
            )
        except FileNotFoundError:
            raise InputError(
                f"--slurm needs '{command[0]}', which is not on the PATH; run this on a machine that can submit jobs, "
                "or leave out --slurm"
            ) from None
