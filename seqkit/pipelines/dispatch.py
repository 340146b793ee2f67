"""The caller's side of `Shards.map` over jobs: deal the items out, start the jobs, and read their results back."""

import heapq
import logging
import os
import shlex
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

from seqkit.errors import InputError, UtteranceError
from seqkit.jobs.files import await_file, log_tail, plain_alias, scratch_folder
from seqkit.jobs.processes import ProcessGroup
from seqkit.native import threads
from seqkit.pipelines import worker
from seqkit.pipelines.payloads import name_of, read_payload, write_payload
from seqkit.pipelines.shards import TASKS, Shards

log = logging.getLogger(__name__)


def deal(weights: Sequence[float], jobs: int) -> list[list[int]]:
    """The indices of each job's items, ascending. The heaviest item left goes to the job with the least so far."""
    hands: list[list[int]] = [[] for _ in range(min(jobs, len(weights)))]
    loads = [(0.0, 0, job) for job in range(len(hands))]  # the count breaks ties, so weightless items spread too
    for index in sorted(range(len(weights)), key=lambda index: weights[index], reverse=True):
        load, count, job = loads[0]
        hands[job].append(index)
        heapq.heapreplace(loads, (load + float(weights[index]), count + 1, job))
    return [sorted(hand) for hand in hands]


def map_over_jobs(
    shards: Shards, task: Callable, shared: Any, items: Sequence, weights: Sequence[float] | None
) -> Iterator[Any]:
    if task not in TASKS:
        raise TypeError(f"{task} cannot run in a job: it is not marked with @task")
    if weights is not None and len(weights) != len(items):
        raise ValueError(f"there are {len(weights)} weights for {len(items)} items")
    hands = deal([1.0] * len(items) if weights is None else weights, shards.jobs)
    if not hands:
        return
    # Every call has a new folder, and takes nothing from an earlier one: equal items may name files that have changed.
    with scratch_folder(Path(shards.folder or ("." if shards.cmd else tempfile.gettempdir()))) as folder:
        share = max(1, threads.count() // len(hands))
        write_payload(folder / "plan", worker.Plan(name_of(task), shared, worker.place(), share))
        for number, hand in enumerate(hands, 1):
            write_payload(folder / f"items.{number}", [(index, items[index]) for index in hand])
        _launch(shards.cmd or "", folder, hands)
        yield from _collect(folder, hands)


def _launch(cmd: str, folder: Path, hands: list[list[int]]) -> None:
    """Run the jobs to their end."""
    try:
        launcher = shlex.split(cmd) or ["seqkit", "run"]
    except ValueError:
        raise InputError(f"--cmd has a quote that is not closed: {cmd}") from None
    environment = dict(os.environ)
    if ours := launcher[:2] == ["seqkit", "run"]:  # the PATH may lack this seqkit, or hold another
        launcher[:1] = _python("seqkit.cli.main", "run")
    else:
        launcher[0] = os.path.expanduser(launcher[0])
        environment.pop("SEQKIT_THREADS", None)  # it counts the caller's cores, not each job's
    (folder / "job.sh").write_bytes(os.fsencode(_job_script(folder)))
    with plain_alias(folder) as alias, ProcessGroup(grace=10) as group, tempfile.TemporaryFile() as said:
        arguments = [f"JOB=1:{len(hands)}", f"{alias}/JOB.log", "sh", f"{alias}/job.sh", "JOB"]
        try:
            process = group.start([*launcher, *arguments], env=environment, stdout=said, stderr=said)
        except OSError as error:
            raise InputError(
                f"cannot start '{launcher[0]}' ({error.strerror}); --cmd takes 'seqkit run', 'seqkit run --slurm' "
                "or the path of a program like Kaldi's queue.pl"
            ) from None
        status = process.wait()
        said.seek(0)
        report = said.read().decode(errors="replace").strip()
    if not status:
        for line in report.splitlines():
            log.warning("%s", line.removeprefix("seqkit run: warning: "))
    elif ours and report:  # it has shown the logs itself
        raise InputError(report.replace("seqkit run: error: ", "").replace(alias, str(folder)))
    else:
        raise InputError(
            f"'{cmd or 'seqkit run'}' failed with status {status}. {report}{_first_failure(folder, hands)}"
        )


def _first_failure(folder: Path, hands: list[list[int]]) -> str:
    for number, hand in enumerate(hands, 1):
        if not (folder / f"result.{hand[-1]}").exists() and (tail := log_tail(folder / f"{number}.log")):
            return f"\nThe log of job {number} ends:\n{tail}"
    return ""


def _python(module: str, function: str) -> list[str]:
    """A command that calls a function of this very seqkit, however it was installed."""
    program = f"import sys; sys.path[:] = {list(map(str, sys.path))!a}; from {module} import {function}; {function}()"
    return [sys.executable, "-c", program]


def _job_script(folder: Path) -> str:
    """Holds all that a queue might mangle or drop: paths, the working directory and our settings."""
    settings = {name: os.environ[name] for name in ("SEQKIT_CACHE", "SEQKIT_KERNELS") if name in os.environ}
    settings |= dict.fromkeys(("OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"), "1")
    return (
        f"cd {shlex.quote(os.getcwd())} || exit\n"
        f"export {shlex.join(f'{name}={value}' for name, value in settings.items())}\n"
        f'exec {shlex.join([*_python(worker.__name__, "main"), str(folder)])} "$1"\n'
    )


def _collect(folder: Path, hands: list[list[int]]) -> Iterator[Any]:
    first_said_by: dict[str, int] = {}  # what a process says only once, each job says again
    for index, number in sorted((index, number) for number, hand in enumerate(hands, 1) for index in hand):
        if not await_file(path := folder / f"result.{index}"):
            raise InputError(
                f"job {number} is said to have ended well, but left no result. --cmd must wait for its jobs, and "
                f"every node must see {folder.parent}.\n{log_tail(folder / f'{number}.log')}".strip()
            )
        result: worker.Result = read_payload(path)
        for level, text in result.warnings:
            if first_said_by.setdefault(text, number) == number:
                log.log(level, "%s", text)
        if result.error is not None:
            raise (UtteranceError if result.one_utterance else InputError)(result.error)
        path.unlink()  # the caller may be about to write as much again
        yield result.value
