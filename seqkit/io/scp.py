"""Kaldi's script files: on each line a key, then a path, `archive:offset`, or a `command |`, perhaps with a range."""

import functools
import os
import re
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from seqkit.errors import InputError
from seqkit.io import htk
from seqkit.io.files import AnyPath, display_name
from seqkit.io.text import read_lines

_BLANKS = re.compile(r"[ \t]+")  # other white space may be part of a path
_RANGE = re.compile(r"\[(?:(\d{1,18}):(\d{1,18})|:?)(?:,(?:(\d{1,18}):(\d{1,18})|:))?\]", re.ASCII)
_SPARE_ROWS = 2  # as in Kaldi: ranges worked out from segment times may overshoot by this much


class Entry(NamedTuple):
    value: str  # with a relative path resolved
    where: str  # file:line


class Location(NamedTuple):
    """An scp value in its parts."""

    source: str  # a path, or a command with its closing |
    offset: int | None  # in bytes
    part: str  # such as "[0:9,2:4]", or ""


def locate(value: str) -> Location:
    part = ""
    if value.endswith("]") and (at := value.rfind("[")) > 0 and ":" in value[at:] and _RANGE.fullmatch(value, at):
        value, part = value[:at].rstrip(" \t"), value[at:]
    path, _, offset = value.rpartition(":")
    if path and offset.isdecimal() and len(offset) < 19:
        return Location(path, int(offset), part)
    return Location(value, None, part)


def select(array: np.ndarray, part: str) -> np.ndarray:
    """The rows and columns that a range such as `[0:9,2:4]` names. Both of its ends count."""
    bounds = _RANGE.fullmatch(part).groups()  # type: ignore[union-attr]
    index = [slice(None)] * array.ndim
    for axis, (first, last, spare) in enumerate([(*bounds[:2], _SPARE_ROWS), (*bounds[2:], 0)]):
        if first is None:
            continue
        if (
            axis >= array.ndim
            or not int(first) <= int(last) < array.shape[axis] + spare
            or int(first) >= array.shape[axis]
        ):
            shape = " x ".join(map(str, array.shape))
            raise InputError(
                f"the range {part} does not fit the shape {shape}; it counts from 0 and includes both ends"
            )
        index[axis] = slice(int(first), int(last) + 1)
    return array[tuple(index)].copy()


def read_scp(path: AnyPath) -> dict[str, Entry]:
    """The entries of a script file, in its order.

    A relative path starts from the working directory, or where no such file exists, from the script's own folder and
    then its parent.
    """
    return parse_scp(read_lines(path), display_name(path), homes_of(path))


def homes_of(path: AnyPath) -> tuple[str, ...]:
    """The folders from which a script file's relative paths may start, besides the working directory."""
    folder = os.path.dirname(os.path.abspath(path))
    return () if path == "-" else (folder, os.path.dirname(folder))


def parse_scp(lines: Iterable[tuple[int, str]], name: str, folders: tuple[str, ...] = ()) -> dict[str, Entry]:
    """`read_scp` for numbered lines. `folders` are tried in turn for a relative path that does not exist."""

    @functools.lru_cache(1024)  # many lines name one archive
    def home(source: str) -> str:
        if source.endswith("|") or source == "-" or os.path.exists(source):
            return ""
        return next((folder for folder in folders if os.path.exists(os.path.join(folder, source))), "")

    entries: dict[str, Entry] = {}
    for number, line in lines:
        key, *rest = _BLANKS.split(line, 1)
        where = f"{name}:{number}"
        if not rest and key.lower().endswith(htk.EXTENSIONS):  # HTK's script files list paths alone
            key, rest = os.path.splitext(os.path.basename(key))[0], [key]
        if not key.isprintable() and len(key.split()) > 1:
            raise InputError(f"{where}: the key {key!r} holds an unusual space; put a plain space or a tab after it")
        if not rest:
            raise InputError(f"{where}: '{key}' stands alone; a line needs a key, a space, and a path or `command |`")
        if key in entries:
            raise duplicate(key, entries[key].where, where)
        value = _as_in_a_shell(rest[0]) if rest[0][0] in "\"'~" else rest[0]
        if folders and not value.startswith("/") and (folder := home(locate(value).source)):
            value = os.path.join(folder, value)
        entries[key] = Entry(value, where)
    return entries


def _as_in_a_shell(value: str) -> str:
    """A path without its quotes and with ~ spelt out, if only that names a file."""
    path = os.path.expanduser(value[1:-1] if value[0] == value[-1] != "~" else value)
    found = not os.path.exists(value) and not path.endswith("|") and os.path.exists(locate(path).source)
    return path if found else value


def duplicate(key: str, first: str, second: str) -> InputError:
    return InputError(f"{second}: the key '{key}' is also at {first}; remove or rename one of the two")
