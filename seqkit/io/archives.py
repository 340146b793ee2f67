"""The files that hold many entries: Kaldi archives (a key, a space, an object, and so on) and numpy's npz."""

import math
import os
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, TYPE_CHECKING, Any, NamedTuple

import numpy as np

from seqkit.errors import InputError, log
from seqkit.io.audio import Recording
from seqkit.io.cursor import Cursor, damaged
from seqkit.io.htk import decode_htk, htk_header
from seqkit.io.mlf import is_mlf, keyed_words
from seqkit.io.objects import BINARY, NEWLINE, Kind, Posterior, kind_of, not_a_table, read_object, split_tokens
from seqkit.io.scp import duplicate
from seqkit.io.signatures import AUDIO, misplaced
from seqkit.io.text import decode_lines

if TYPE_CHECKING:
    from zipfile import ZipFile

# Ends a binary stream whose writer failed. It is a cut-off entry, so the next program in the pipe fails too.
FAILED = b"seqkit-failed-here \0B"

_MAX_KEY = 4096
_BOM = b"\xef\xbb\xbf"
_KEY_START = re.compile(rb"\S")
_KEY_END = re.compile(rb"[\0- ]")
_KEYLESS = re.compile(rb"\0B|\s*\[\s")


class Found(NamedTuple):
    key: str
    where: str
    offset: int  # of the object
    item: Any  # as `read_object` gives it


def key_of_file(path: str) -> str:
    """A file's name without its extension or .gz, and with underscores for white space, which no key may hold."""
    return re.sub(r"\s", "_", os.path.splitext(os.path.basename(path).removesuffix(".gz"))[0])


def read_whole(cursor: Cursor, name: str, kind: Kind | None, double: bool) -> Any:
    """The object of a file that holds just one."""
    if AUDIO.match(start := cursor.peek(12)):
        return Recording(name, data=cursor.rest(), piped=not cursor.stream.seekable())
    if htk_header(start):
        return decode_htk(cursor.rest())
    if cursor.peek(3) == _BOM:
        cursor.take(3)
    cursor.until(_KEY_START)
    return read_object(cursor, kind, double)


def scan_archive(stream: IO[bytes], name: str, kind: Kind | None = None, double: bool = False) -> Iterator[Found]:
    """The entries of an archive or an MLF. A file of one recording or matrix has one, with its name as the key."""
    cursor = Cursor(stream)
    if is_mlf(start := cursor.peek(12)):
        for line, key, words in keyed_words(decode_lines(cursor.rest().split(b"\n"), name), name):
            yield Found(key, f"{name}:{line}", 0, words)
        return
    if AUDIO.match(start) or htk_header(start) or (_KEYLESS.match(start) and kind != "tokens"):
        with located(name):
            item = read_whole(cursor, name, kind, double)
        yield Found(key_of_file(name), name, 0, item)
        return
    if b" \0" not in start and (finding := misplaced(start, "a table")):  # an archive itself is none of those
        raise InputError(f"{name}: {finding}")
    seen: dict[str, str] = {}
    guess, binary = kind, False
    while True:
        cursor.until(_KEY_START)
        if not cursor.peek(1):
            if not seen:
                log.warning("%s is empty", name)
            return
        key, line, at = "", cursor.lines + 1, cursor.position
        try:
            raw = cursor.until(_KEY_END, _MAX_KEY).removeprefix(_BOM)
            if (after := cursor.peek(1)) in (b" ", b"\t"):
                cursor.take(1)
            if len(raw) >= _MAX_KEY or after.strip():
                raise not_a_table()
            if not (words := split_tokens(raw)):
                continue
            key, offset, start = words[0], cursor.position, cursor.peek(2)
            if binary and start in (b"", b"\0"):
                raise damaged("it ends within an entry's key")
            if start == BINARY and raw == FAILED[:-3]:
                key = ""
                raise InputError("the seqkit command that wrote this table failed part of the way; see its message")
            if len(words) > 1:  # a no-break space after the key
                item = words[1:] + split_tokens(cursor.until(NEWLINE))
            else:
                item = read_object(cursor, guess, double)
            binary = start == BINARY or isinstance(item, Recording)
        except InputError as error:
            where = f"{name} at byte {at}" if binary or start == BINARY else f"{name}:{line}"
            raise InputError(f"{where}: '{key}': {error}" if key else f"{where}: {error}") from None
        where = f"{name} at byte {at}" if binary else f"{name}:{line}"
        if key in seen:
            raise duplicate(key, seen[key], where)
        seen[key] = where
        if kind is None and not binary and kind_of(item) != "integers":
            guess = kind_of(item)  # the entries before tell what `1 2`, `[ 1 2 ]` or an empty line is
        yield Found(key, where, offset, item)


@contextmanager
def located(where: str) -> Iterator[None]:
    """Put a place before the message of an error in the block."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{where}: {error}") from None


def open_npz(path: str) -> "ZipFile":
    import zipfile

    try:
        return zipfile.ZipFile(path)
    except (zipfile.BadZipFile, NotImplementedError, ValueError) as error:
        raise InputError(f"{path}: {damaged(str(error))}") from None


def read_npy(bundle: "ZipFile", member: str) -> Any:
    """One array of an npz file. `np.load` would allocate whatever its header claims."""
    import tokenize
    import zipfile

    try:
        with bundle.open(member) as file:
            old = np.lib.format.read_magic(file) == (1, 0)
            shape, fortran, dtype = (
                np.lib.format.read_array_header_1_0 if old else np.lib.format.read_array_header_2_0
            )(file)
            if (
                dtype.kind not in "fiubU"
                or not dtype.itemsize
                or not 1 <= len(shape) <= (1 if dtype.kind == "U" else 2)
            ):
                raise InputError(f"an array of {dtype} with shape {shape} is no matrix, vector or list of words")
            array = Cursor(file).array(math.prod(shape) * dtype.itemsize).view(dtype)
            array = array.reshape(shape, order="F" if fortran else "C")
    except (zipfile.BadZipFile, zlib.error, tokenize.TokenError, EOFError, ValueError, RuntimeError, OSError) as error:
        raise damaged(str(error)) from None
    if dtype.kind == "U":
        return array.tolist()
    if kind_of(array) == "integers":
        return array.astype(dtype.newbyteorder("="), copy=False)
    return np.ascontiguousarray(array, np.float64 if dtype.itemsize == 8 else np.float32)


def write_npy(bundle: "ZipFile", key: str, item: Any) -> None:
    import zipfile

    if isinstance(item, Posterior) or kind_of(item) == "audio":
        raise InputError("an npz file holds only matrices, vectors, integers and words; write to an archive")
    array = item if isinstance(item, np.ndarray) else np.array(item, str)
    with bundle.open(zipfile.ZipInfo(f"{key}.npy"), "w", force_zip64=True) as file:  # undated, so reruns are equal
        np.lib.format.write_array(file, array, allow_pickle=False)
