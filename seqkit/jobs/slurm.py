"""Jobs as Slurm job arrays.

A job that succeeds leaves a mark in a shared folder. Looking there is cheap, so short jobs are noticed at once, while
the controller, which serves the whole cluster, is asked only now and then, and alone says why a job did not succeed.
"""

import logging
import os
import re
import shlex
import time
from collections import Counter, deque
from contextlib import suppress
from pathlib import Path

from seqkit.jobs import files
from seqkit.jobs.processes import Watchdog
from seqkit.jobs.queue_config import Submission, submission
from seqkit.jobs.request import Failure, Request, describe_status
from seqkit.jobs.scheduler import REST, Scheduler, State

log = logging.getLogger(__name__)

RETRIES = 3
_LOST = {
    "PREEMPTED": "was pre-empted",
    "NODE_FAIL": "lost its node",
    "BOOT_FAIL": "got a node that did not start",
    "VANISHED": "vanished from the queue",
}
_FAILED = {
    "TIMEOUT": "ran out of time; raise --time, or use more jobs",
    "DEADLINE": "could not end by its deadline",
    "OUT_OF_MEMORY": "ran out of memory; raise --mem",
    "CANCELLED": "was cancelled",
}
_ENDED = {"COMPLETED", "FAILED", *_LOST, *_FAILED}
# What Slurm writes to a job's output as it ends the job. The first that fits counts.
_LAST_WORDS = {
    "oom[-_]kill|[Ee]xceeded (job )?memory limit": "OUT_OF_MEMORY",
    "DUE TO TIME LIMIT": "TIMEOUT",
    "DUE TO PREEMPTION": "PREEMPTED",
    "DUE TO NODE FAILURE": "NODE_FAIL",
    "CANCELLED AT": "CANCELLED",
}
_SCRIPT = """#!/usr/bin/env bash
cd {here} || exit
{prologue}
numbers=({numbers})
job=${{numbers[SLURM_ARRAY_TASK_ID]}} threads=${{SLURM_CPUS_PER_TASK:-${{SLURM_CPUS_ON_NODE:-1}}}}
mark={folder}/${{SLURM_ARRAY_JOB_ID}}_$SLURM_ARRAY_TASK_ID
: >"$mark.started" || exit
{body}
if ((status)); then : >"$mark.failed"; else : >"$mark.done"; fi
exit $status
"""


def run(request: Request) -> list[Failure]:
    """Run every job to its end, and return those that failed. Jobs are cancelled if this process ends first."""
    how = submission(request)
    first_log = Path(request.log_of(request.jobs[0]))
    is_device = first_log.exists() and not first_log.is_file()
    with files.scratch_folder(Path() if is_device else first_log.parent) as folder:
        title = re.sub(r"[^\w-]", "_", first_log.name.partition(".")[0], flags=re.ASCII)[:32]
        scheduler = Scheduler(f"{title}.{os.urandom(4).hex()}")
        arrays = _Arrays(request, how, scheduler, folder)
        # The second try catches an array whose sbatch was still running when we died.
        watchdog = Watchdog('"$@"; sleep 2; "$@"', *scheduler.cancel_command, environment=scheduler.environment)
        try:
            failures = arrays.run()
        except BaseException:
            scheduler.cancel()
            watchdog.dismiss()
            raise
        watchdog.dismiss()
        return failures


class _Arrays:
    """Takes each job from waiting to queued, and from there to its end or back to waiting."""

    def __init__(self, request: Request, how: Submission, scheduler: Scheduler, folder: Path) -> None:
        self.request, self.how, self.scheduler, self.folder = request, how, scheduler, folder
        self.size = scheduler.largest_array()
        self.waiting = deque(request.jobs)
        self.queued: dict[tuple[str, int], int] = {}  # the job at each array and index
        self.missing_since: dict[tuple[str, int], float] = {}
        self.losses = Counter[int]()
        self.failures: list[Failure] = []

    def run(self) -> list[Failure]:
        start = asked = time.monotonic()
        self._submit()
        while self.queued or self.waiting:
            age = time.monotonic() - start
            time.sleep(min(0.02 + age / 50, 3.0))
            marks = files.listing(self.folder)
            self.queued = {slot: job for slot, job in self.queued.items() if _mark(slot, "done") not in marks}
            troubled = any(_mark(slot, "failed") in marks for slot in self.queued)
            if time.monotonic() - asked > min((0.5 if troubled else 2.0) + age / 10, 30.0):
                self._ask(marks)
                asked = time.monotonic()
                self._submit()
            elif not self.queued:
                self._submit()
        return sorted(self.failures)

    def _submit(self) -> None:
        limit = self.how.max_jobs_run
        while self.waiting and not (limit and self.queued):  # Slurm's limit holds within one array only
            jobs = [self.waiting.popleft() for _ in range(min(self.size, len(self.waiting)))]
            script = self.folder / "array.sh"
            script.write_bytes(os.fsencode(self._script(jobs)))
            # A backslash would switch off the % patterns, and cannot be escaped.
            output = os.devnull if "\\" in str(self.folder) else f"{str(self.folder).replace('%', '%%')}/%A_%a.out"
            array = f"--array=0-{len(jobs) - 1}" + (f"%{limit}" if limit else "")
            # Slurm's own requeueing would race with ours, and has no end.
            command = [*self.how.command, array, "--no-requeue", f"--output={output}"]
            if (number := self.scheduler.submit(command, str(script), patient=bool(self.queued))) is None:
                self.waiting.extendleft(reversed(jobs))
                return
            self.queued |= {(number, index): job for index, job in enumerate(jobs)}

    def _script(self, jobs: list[int]) -> str:
        return _SCRIPT.format(
            here=shlex.quote(os.getcwd()),
            # Kaldi's configurations export only the PATH, and count on slurm.pl to read the recipe's path.sh.
            prologue="[[ -f path.sh ]] && . ./path.sh" if self.how.configured else "",
            numbers=" ".join(map(str, jobs)),
            folder=shlex.quote(str(self.folder)),
            body=self.request.script(),
        )

    def _ask(self, marks: set[str]) -> None:
        if not self.queued or (states := self.scheduler.states()) is None:
            return
        for slot in list(self.queued):
            if state := states.get(slot):
                self.missing_since.pop(slot, None)
            else:
                state = self._forgotten(slot, marks, states.get((slot[0], REST)))
            if state and state.name in _ENDED:
                self._settle(slot, state)

    def _forgotten(self, slot: tuple[str, int], marks: set[str], rest: State | None) -> State | None:
        """The end of a job that Slurm no longer lists, or None while its marks may still be on their way."""
        if name := _last_words(self._output(slot)):
            return State(name, 1)
        if _mark(slot, "failed") in marks:
            found = re.search(r"# Ended \(code (\d+)", files.log_tail(self.request.log_of(self.queued[slot]), 1))
            return State("FAILED", int(found[1]) if found else 1)
        if rest and rest.name == "CANCELLED":
            return rest
        if time.monotonic() - self.missing_since.setdefault(slot, time.monotonic()) < files.NFS_DELAY:
            return None
        # Slurm keeps no record of an array's job that is cancelled before it starts.
        return State("VANISHED" if _mark(slot, "started") in marks else "CANCELLED", 1)

    def _settle(self, slot: tuple[str, int], state: State) -> None:
        job, name = self.queued.pop(slot), state.name
        if name == "COMPLETED":
            return
        output = self._output(slot)
        if name in ("FAILED", "CANCELLED"):  # some ways to enforce limits leave only these states
            name = _last_words(output) or name
        if name in _LOST and self.losses[job] < RETRIES:
            self.losses[job] += 1
            log.warning("job %d %s; submitting it again (%d of %d)", job, _LOST[name], self.losses[job], RETRIES)
            self.waiting.append(job)
            return
        if name in _LOST:
            cause = f"{_LOST[name]}, on the last of {RETRIES + 1} tries"
        else:
            cause = _FAILED.get(name) or describe_status(state.status)
        started = _mark(slot, "started") in files.listing(self.folder)
        if not started and name == "FAILED":
            cause += f" before its command began; every node must see {self.folder.parent} and the working directory"
        # An earlier run's log must not pass for that of a job that never started.
        with suppress(OSError), open(self.request.log_of(job), "a" if started else "w", encoding="utf-8") as file:
            file.write(output)
        self.failures.append(Failure(job, cause))

    def _output(self, slot: tuple[str, int]) -> str:
        """What Slurm itself and our script said, as opposed to the job's command."""
        try:
            return (self.folder / _mark(slot, "out")).read_text("utf-8", "replace")
        except OSError:
            return ""


def _mark(slot: tuple[str, int], kind: str) -> str:
    return f"{slot[0]}_{slot[1]}.{kind}"


def _last_words(output: str) -> str | None:
    return next((name for pattern, name in _LAST_WORDS.items() if re.search(pattern, output)), None)
