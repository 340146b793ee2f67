"""What runs inside a job of `Shards.map`, and the files that it shares with its caller.

The call's folder holds `plan`, `items.JOB` for each job, and in the end `result.INDEX` for each item.
"""

import logging
import os
import sys
import threading
from pathlib import Path
from typing import Any, NamedTuple

from seqkit.errors import InputError, UtteranceError
from seqkit.jobs.files import await_file
from seqkit.native.threads import ordered_map
from seqkit.pipelines.payloads import look_up, read_payload, write_payload
from seqkit.pipelines.shards import TASKS

log = logging.getLogger("seqkit")


class Plan(NamedTuple):
    task: str
    shared: Any
    place: list[str]  # the caller's
    threads: int  # a job's share of the caller's cores, should it run in that same place


class Result(NamedTuple):
    value: Any
    warnings: list[tuple[int, str]]  # level and text
    error: str | None = None
    one_utterance: bool = False  # whether the error was an UtteranceError


def place() -> list[str]:
    """Names the cores that this process draws on: its machine, and its job under Slurm, Grid Engine or PBS."""
    return [os.uname().nodename, *(os.environ.get(name, "") for name in ("SLURM_JOB_ID", "JOB_ID", "PBS_JOBID"))]


def main() -> None:
    """The entry point of a job. Its arguments are the call's folder and the job's number."""
    logging.basicConfig(format="%(message)s")
    log.setLevel(logging.INFO)
    try:
        run_job(Path(sys.argv[1]), int(sys.argv[2]))
    except (InputError, OSError) as error:
        sys.exit(f"error: {error}")
    except MemoryError:
        sys.exit("error: out of memory; give the job more, with --mem in --cmd")


def run_job(folder: Path, number: int) -> None:
    """Write the results of this job's items in order, up to the first that raises `InputError`."""
    await_file(folder / f"items.{number}")
    plan: Plan = read_payload(folder / "plan")
    if (task := look_up(plan.task)) not in TASKS:
        raise InputError(f"{folder / 'plan'} names '{plan.task}', which is not a task of this seqkit")
    if not os.environ.get("SEQKIT_THREADS") and place() == plan.place:  # run.pl does not share out the cores
        os.environ["SEQKIT_THREADS"] = str(plan.threads)
    collector = _Collector()
    log.addHandler(collector)

    def attempt(numbered: tuple[int, Any]) -> tuple[int, Result]:
        index, item = numbered
        warnings = collector.begin()
        try:
            return index, Result(task(plan.shared, item), warnings)
        except InputError as error:
            return index, Result(None, warnings, str(error), isinstance(error, UtteranceError))

    try:
        for index, result in ordered_map(attempt, read_payload(folder / f"items.{number}")):
            if not (folder / "plan").exists():
                raise InputError("the command that started this job has ended, so nothing waits for its results")
            write_payload(folder / f"result.{index}", result)
            if result.error is not None:
                break
    finally:
        log.removeHandler(collector)


class _Collector(logging.Handler):
    """Files each warning under the item that its thread is working on."""

    def __init__(self) -> None:
        super().__init__(logging.WARNING)
        self._thread = threading.local()
        self._latest: list[tuple[int, str]] = []  # for the threads that a task starts itself

    def begin(self) -> list[tuple[int, str]]:
        self._thread.warnings = self._latest = []
        return self._thread.warnings

    def emit(self, record: logging.LogRecord) -> None:
        getattr(self._thread, "warnings", self._latest).append((record.levelno, record.getMessage()))
