"""The folder in which a training stage keeps its frames, alignments and checkpoint, so that a rerun can go on."""

import os
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import numpy as np

from seqkit.acoustic.model import AcousticModel
from seqkit.errors import InputError
from seqkit.io.files import AnyPath
from seqkit.io.guard import check_output
from seqkit.native.locks import lock
from seqkit.nets.net import Progress
from seqkit.pipelines.payloads import read_payload, write_payload
from seqkit.pipelines.scratch import home_of, scratch_for

CHECKPOINT_SECONDS = 1.0  # iterations that are quicker than this are not all worth saving


class Checkpoint(NamedTuple):
    inputs: str  # a digest of the data, the options and the release
    iteration: int  # the last that was finished
    model: AcousticModel
    transforms: np.ndarray | None  # of the speakers
    labels: str  # the folder of the alignment
    loglike: np.ndarray  # of each utterance in it
    progress: Progress | None = None  # of a network


class Workspace:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._file = folder / "checkpoint"
        self._saved_at = time.monotonic()
        self._keep: set[str] = set()

    def resume(self, inputs: str) -> Checkpoint | None:
        """What an earlier run with these inputs left, if anything. All else in the folder is removed."""
        try:
            found = read_payload(self._file)
        except (OSError, InputError):
            found = None
        if isinstance(found, Checkpoint) and found.inputs == inputs and (self.folder / found.labels).is_dir():
            self._keep = {self._file.name, found.labels}
        else:
            found = None
        self.tidy()
        return found

    @property
    def due(self) -> bool:
        return time.monotonic() - self._saved_at >= CHECKPOINT_SECONDS

    def save(self, checkpoint: Checkpoint) -> None:
        write_payload(self._file, checkpoint)
        superseded, self._keep = self._keep, {self._file.name, checkpoint.labels}
        for name in superseded - self._keep:
            shutil.rmtree(self.folder / name, ignore_errors=True)
        self._saved_at = time.monotonic()

    def tidy(self) -> bool:
        """Remove all but the checkpoint, and say whether there is one."""
        if not self._keep:
            self._file.unlink(missing_ok=True)  # before its alignment, so that it never names half of one
        for entry in self.folder.iterdir():
            if entry.is_dir() and entry.name not in self._keep:
                shutil.rmtree(entry, ignore_errors=True)
        return bool(self._keep)

    def forget(self) -> None:
        self._keep = set()


@contextmanager
def workspace(output: AnyPath | None) -> Iterator[Workspace]:
    """A hidden folder beside `output`. It outlives a failure if it holds a checkpoint. For None, a temporary one."""
    if output is None:
        with scratch_for(None) as folder:
            yield Workspace(folder)
        return
    check_output(output)  # now, and not after hours of training
    folder = home_of(output) / f".{os.path.basename(output)}.work"
    folder.mkdir(parents=True, exist_ok=True)
    with open(folder / "lock", "wb") as held:
        if not lock(held.fileno(), wait=False):
            raise InputError(f"{output} is already being trained; wait for that command, or choose another name")
        space = Workspace(folder)
        space._keep = {entry.name for entry in folder.iterdir() if (folder / "checkpoint").exists()}  # until `resume`
        try:
            yield space
            space.forget()
        finally:
            if not space.tidy():
                shutil.rmtree(folder, ignore_errors=True)
