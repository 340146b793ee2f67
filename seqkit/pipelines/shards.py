"""One `map` for threads and for cluster jobs, so that a stage's schedule is written once."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from seqkit.errors import InputError
from seqkit.native.threads import ordered_map

R = TypeVar("R")
F = TypeVar("F", bound=Callable[[Any, Any], Any])

TASKS: set[Callable] = set()


def task(function: F) -> F:
    """Mark a module-level `function(shared, item)` of seqkit as one that a job may be asked to run."""
    TASKS.add(function)
    return function


@dataclass(frozen=True)
class Shards:
    """Where work is done: on this process's threads, or in up to `jobs` jobs that the command `cmd` starts.

    `cmd` follows the calling convention of Kaldi's run.pl, and defaults to `seqkit run`. Jobs get their work through a
    hidden folder inside `folder`, which every node must see. It defaults to the working directory, or without a `cmd`
    to the system's temporary folder.
    """

    jobs: int = 1
    cmd: str | None = None
    folder: Path | None = None

    def __post_init__(self) -> None:
        if self.jobs < 1:
            raise InputError(f"--jobs is {self.jobs}; give 1 or more")

    @property
    def remote(self) -> bool:
        """Whether tasks run in other processes, which see only their arguments and the file system."""
        return self.jobs > 1 or bool(self.cmd and self.cmd.strip())

    def map(
        self, task: Callable[[Any, Any], R], shared: Any, items: Sequence, weights: Sequence[float] | None = None
    ) -> Iterator[R]:
        """`task(shared, item)` for each item, in order. Jobs get about equal sums of `weights`, such as durations.

        `seqkit.pipelines.payloads` lists what `shared`, items and results may hold. They are copied at every call, so
        name a corpus's features by their path. A task's warnings are logged here, and its `InputError` is raised here.
        """
        if not self.remote:
            return ordered_map(partial(task, shared), items)
        from seqkit.pipelines.dispatch import map_over_jobs

        return map_over_jobs(self, task, shared, items, weights)
