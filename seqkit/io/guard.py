"""Keeps a command from replacing what it reads, or a recording, after a slip such as a forgotten output.

Only the files that its arguments name are watched. Those that a command keeps inside a folder are its own affair.
"""

import os
import re
import stat
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import IO

from seqkit.errors import InputError
from seqkit.io.signatures import AUDIO

AnyPath = str | os.PathLike[str]
Identity = tuple[int, int]  # device and inode, which every path to a file shares

_SPECIFIER = re.compile(r"((?:\w+,)*(?:ark|scp)(?:,\w+)*):")
_named: Counter[str] = Counter()  # how many arguments name each real path
_watched: dict[Identity, bool] = {}  # whether each existing file has been read
_streams: dict[str, bool] = {}  # whether each has been opened; empty while no command runs


@contextmanager
def watching(arguments: Iterable[str]) -> Iterator[None]:
    """Watch the files of a command. Each argument is a path or a table's specifier."""
    for argument in arguments:
        for path in _paths_in(argument):
            _named[os.path.realpath(path)] += 1
            if identity := _identity(path):
                _watched[identity] = False
    _streams["standard output"] = False
    try:
        yield
    finally:
        _streams.clear()
        _named.clear()
        _watched.clear()


def note_input(file: IO[bytes]) -> None:
    if _watched:
        status = os.fstat(file.fileno())
        if (identity := (status.st_dev, status.st_ino)) in _watched:
            _watched[identity] = True


def take_input(path: AnyPath) -> None:
    """Standard input or a FIFO would be empty for a second reader, or keep it waiting."""
    if _streams and (path == "-" or _is_fifo(path)):
        name = "standard input" if path == "-" else os.fspath(path)
        _take(name, f"{name} can be read only once, and this command needs it twice; save it to a file")


def take_stdout() -> None:
    if _streams:
        _take("standard output", "only one output can go to standard output; name files for the others")


def may_replace(path: AnyPath) -> None:
    """Let this input be the output too, as a model may be in a training loop."""
    _named[os.path.realpath(path)] -= 1
    if identity := _identity(path):
        _watched.pop(identity, None)


def check_outputs(*outputs: str | None) -> None:
    """Refuse files, folders or tables that cannot be written. For work that takes long, or that has several outputs."""
    for output in filter(None, outputs):
        for path in _paths_in(output):
            _check_place(path)


def check_output(path: AnyPath) -> None:
    """Refuse what cannot be an output file. `open_output` does so too, but work that takes long should ask first."""
    name = os.fspath(path)
    if _SPECIFIER.match(name) or name.startswith("|"):
        raise InputError(f"'{name}' names a table or a command, but this output is a plain file; give its path, or -")
    if name != "-" and (not name or name.endswith(os.sep) or os.path.isdir(name)):
        raise InputError(f"'{name}' is a folder, but this output is one file; give its name too")
    check_outputs(name)


def check_folder(path: AnyPath) -> None:
    """Refuse what cannot be an output folder. It may be an input too, as commands only add their own files to it."""
    if (name := os.fspath(path)) == "-" or (os.path.exists(name) and not os.path.isdir(name)):
        raise InputError(f"'{name}' is no folder, but this output is one; give a folder's name")
    _check_writable(name, name)


def check_replacement(path: AnyPath, draft: str) -> None:
    """The last word before `draft` takes the place of `path`, now that all inputs have been read."""
    if _identity(path) in _watched:
        check_output(path)
        if is_audio(path) and not is_audio(draft):
            raise InputError(f"{path} is a recording, and would be lost; the output is named last")


def is_stream(path: str) -> bool:
    """Whether a path names the standard stream, a FIFO or a device."""
    return path in ("-", "/dev/stdout") or (os.path.exists(path) and not (os.path.isfile(path) or os.path.isdir(path)))


def is_audio(path: AnyPath) -> bool:
    if not os.path.isfile(path):
        return False
    with open(path, "rb") as file:
        return bool(AUDIO.match(file.read(12)))


def _take(stream: str, refusal: str) -> None:
    if _streams.get(stream):
        raise InputError(refusal)
    _streams[stream] = True


def _is_fifo(path: AnyPath) -> bool:
    return stat.S_ISFIFO(os.stat(path).st_mode)


def _check_place(path: str) -> None:
    real = os.path.realpath(path)
    if (identity := _identity(path)) and _watched.get(identity):
        raise InputError(f"{path} is an input too, and would be lost; choose another name for the output")
    if _named[real] > 1:
        raise InputError(f"{path} is named twice, and would be overwritten; choose another name for the output")
    _check_writable(path, real if os.path.isdir(real) else os.path.dirname(real))


def _check_writable(path: str, folder: str) -> None:
    folder = os.path.abspath(folder)
    while not os.path.exists(folder):
        folder = os.path.dirname(folder)
    if not os.path.isdir(folder):
        raise InputError(f"{path} cannot be written, as {folder} is a file and not a folder")
    if not os.access(folder, os.W_OK):
        raise InputError(f"{path} cannot be written, as you may not write in {folder}")


def _paths_in(argument: str) -> list[str]:
    """The files and folders that a path or a specifier names, without streams, devices and commands."""
    paths = [argument]
    if prefix := _SPECIFIER.match(argument):
        both = {"ark", "scp"} <= set(prefix[1].split(","))
        paths = [part.strip() for part in argument[prefix.end() :].split(",", both)]
    return [path for path in paths if path and not is_stream(path) and "|" not in (path[0], path[-1])]


def _identity(path: AnyPath) -> Identity | None:
    with suppress(OSError):
        if path != "-" and os.path.isfile(path):
            status = os.stat(path)
            return status.st_dev, status.st_ino
    return None
