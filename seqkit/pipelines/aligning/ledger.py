"""The record, kept in an output folder, of the TextGrids that we wrote there. It tells them from corrected ones."""

import functools
import hashlib
import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from seqkit.io.files import AnyPath, open_output

_NAME = ".seqkit-written"  # on each line, a digest of a file's place and one of its content


class Ledger:
    def __init__(self, folder: AnyPath) -> None:
        self._folder, self._written = os.path.realpath(folder), dict[str, set[str]]()
        with suppress(OSError):
            for line in Path(folder, _NAME).read_text(errors="replace").splitlines():
                place, _, content = line.partition(" ")
                self._written.setdefault(place, set()).add(content)

    def lists(self, path: AnyPath) -> bool:
        """Whether we wrote a file at this place, changed since or not."""
        return bool(self._written) and self._place(path) in self._written

    def save(self, path: Path, content: bytes) -> bool:
        """Write the file, unless it holds something else that we did not write. Returns whether it has `content`."""
        before, place = path.read_bytes() if path.exists() else None, self._place(path)
        ours = self._written.setdefault(place, set())
        if before is not None and before != content and _digest(before) not in ours:
            return False
        if _digest(content) not in ours:  # first, so that a run that is killed leaves no file unlisted
            with open(os.path.join(self._folder, _NAME), "a") as ledger:
                ledger.write(f"{place} {_digest(content)}\n")
        if before != content:
            with open_output(path) as file:
                file.write(content)
        return True

    def _place(self, path: AnyPath) -> str:
        return _digest(os.fsencode(os.path.relpath(os.path.realpath(path), self._folder)))


def output_test() -> Callable[[str], bool]:
    """A function that says whether any run of ours wrote a file."""
    ledger = functools.cache(Ledger)
    return lambda path: any(ledger(folder).lists(path) for folder in Path(path).absolute().parents)


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:24]
