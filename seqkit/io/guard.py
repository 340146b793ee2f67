"""Keeps a command from replacing what it reads, or a recording, after a slip such as a forgotten output.

Only the files that its arguments name are watched. Those that a command keeps inside a folder are its own affair.
"""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import IO

from seqkit.errors import InputError
from seqkit.io.signatures import AUDIO

AnyPath = str | os.PathLike[str]
Identity = tuple[int, int]  # device and inode, which every path to a file shares

_SPECIFIER = re.compile(r"(\w+,)*(ark|scp)(,\w+)*:|\|")
_watched: dict[Identity, bool] = {}  # whether each has been read


@contextmanager
def watching(arguments: Iterable[str]) -> Iterator[None]:
    """Watch the existing files among a command's arguments: plain ones, after `--option=` and in specifiers."""
    for argument in arguments:
        value = argument.partition("=")[2] if argument.startswith("--") else argument
        rest = value.partition(":")[2]
        for path in (value, rest, *rest.split(",")):
            if identity := _identity(path.strip()):
                _watched[identity] = False
    try:
        yield
    finally:
        _watched.clear()


def note_input(file: IO[bytes]) -> None:
    if _watched:
        status = os.fstat(file.fileno())
        if (identity := (status.st_dev, status.st_ino)) in _watched:
            _watched[identity] = True


def may_replace(path: AnyPath) -> None:
    """Let this input be the output too, as a model may be in a training loop."""
    if identity := _identity(path):
        _watched.pop(identity, None)


def check_output(path: AnyPath) -> None:
    """Refuse what cannot be an output file. `open_output` does so too, but work that takes long should ask first."""
    name = os.fspath(path)
    if _SPECIFIER.match(name):
        raise InputError(f"'{name}' names a table or a command, but this output is a plain file; give its path, or -")
    if name != "-" and (not name or name.endswith(os.sep) or os.path.isdir(name)):
        raise InputError(f"'{name}' is a folder, but this output is one file; give its name too")
    if (identity := _identity(name)) and _watched.get(identity):
        raise InputError(f"{name} is an input too, and would be lost; choose another name for the output")


def check_replacement(path: AnyPath, draft: str) -> None:
    """The last word before `draft` takes the place of `path`, now that all inputs have been read."""
    if _identity(path) in _watched:
        check_output(path)
        if is_audio(path) and not is_audio(draft):
            raise InputError(f"{path} is a recording, and would be lost; the output is named last")


def is_audio(path: AnyPath) -> bool:
    if not os.path.isfile(path):
        return False
    with open(path, "rb") as file:
        return bool(AUDIO.match(file.read(12)))


def _identity(path: AnyPath) -> Identity | None:
    with suppress(OSError):
        if path != "-" and os.path.isfile(path):
            status = os.stat(path)
            return status.st_dev, status.st_ino
    return None
