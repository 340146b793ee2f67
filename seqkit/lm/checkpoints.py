"""The state of a long training run, kept beside its output so that the same command can go on from there."""

import hashlib
import os
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from seqkit import __version__
from seqkit.errors import InputError
from seqkit.io.files import AnyPath, draft_of
from seqkit.io.guard import check_output
from seqkit.io.models import ModelFile, read_model, write_model

SECONDS = 60.0  # between checkpoints
_KIND, _VERSION = "checkpoint", 1


def digest_of(settings: object, *arrays: np.ndarray) -> str:
    """What tells one run from another: the release, the `repr` of its settings, and its data."""
    digest = hashlib.sha256(repr((__version__, settings)).encode())
    for array in arrays:
        digest.update(np.ascontiguousarray(array).data)
    return digest.hexdigest()


class Checkpoints:
    """A hidden file beside `output`. There is none if the output is None or a stream."""

    def __init__(self, output: AnyPath | None, digest: str) -> None:
        self._digest, self._saved_at = digest, time.monotonic()
        self._path: Path | None = None
        if output is not None and output != "-":
            check_output(output)  # now, and not after hours of training
            if os.path.isfile(output) or not os.path.exists(output):
                self._path = Path(draft_of(output)).with_suffix(".checkpoint")
                self._path.parent.mkdir(parents=True, exist_ok=True)
                if not os.access(self._path.parent, os.W_OK):
                    raise InputError(f"cannot write in {self._path.parent}; choose another place for the output")

    def load(self) -> ModelFile | None:
        """What an earlier run with the same digest saved last, if anything."""
        try:
            found = self._path and read_model(self._path, _KIND, _VERSION)
        except (OSError, InputError):
            return None
        return found if found and found.info.get("digest") == self._digest else None

    @property
    def due(self) -> bool:
        return self._path is not None and time.monotonic() - self._saved_at >= SECONDS

    def save(self, info: Mapping[str, Any], arrays: Mapping[str, np.ndarray]) -> None:
        if self._path:
            write_model(self._path, _KIND, _VERSION, {**info, "digest": self._digest}, arrays)
        self._saved_at = time.monotonic()

    def remove(self) -> None:
        """Call it once the output is written."""
        if self._path:
            self._path.unlink(missing_ok=True)
