"""Tables: objects by key, in Kaldi archives, script files, npz files, folders of audio and data directories.

A `spec` is a Kaldi specifier or a plain path. Under Kaldi's `p` option an unreadable entry is left out with a warning,
and counted in `tally` if one is given.
"""

import os
import threading
import weakref
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import IO, Any, TypeVar

import numpy as np

from seqkit.errors import InputError, Tally, UtteranceError
from seqkit.io.archives import read_whole
from seqkit.io.audio import Recording
from seqkit.io.compression import Compressed
from seqkit.io.cursor import Cursor
from seqkit.io.entries import TableEntry, checked, load_value, open_source, scan_source, table_entries
from seqkit.io.files import AnyPath
from seqkit.io.objects import Kind, Posterior, kind_of, read_object
from seqkit.io.scp import Entry, read_scp
from seqkit.io.specifiers import Source, parse_source
from seqkit.io.table_writer import TableWriter, save_matrix, write_table

__all__ = [
    "AudioEntry",
    "Entry",
    "Posterior",
    "TableWriter",
    "audio_entries",
    "load_matrix",
    "open_lookup",
    "read_int_vectors",
    "read_matrices",
    "read_posteriors",
    "read_records",
    "read_scp",
    "read_table",
    "read_tokens",
    "read_vectors",
    "save_matrix",
    "write_table",
]

AudioEntry = TableEntry
T = TypeVar("T")


def read_table(
    spec: AnyPath, kind: Kind | None = None, *, dtype: Any = None, tally: Tally | None = None
) -> Iterator[tuple[str, Any]]:
    """Keys and objects, each by its own header: an array, a list of words, a `Posterior` or a `Wave`.

    Given a `kind`, any other is refused. Matrices and vectors keep their stored precision unless `dtype` is given.
    """
    convert = partial(_plain, kind=kind, dtype=dtype)
    for entry in table_entries(parse_source(spec, kind), kind, dtype == np.float64):
        try:
            item = entry.load(convert)
        except UtteranceError as error:
            (tally or Tally()).skip(entry.key, error)
        else:
            yield entry.key, item


def read_matrices(
    spec: AnyPath, *, dtype: Any = np.float32, tally: Tally | None = None
) -> Iterator[tuple[str, np.ndarray]]:
    """Finite (frames, columns) matrices. An empty one has the shape (0, 0)."""
    return read_table(spec, "matrix", dtype=dtype, tally=tally)


def read_records(
    spec: AnyPath, convert: Callable[[np.ndarray], T], maker: str, tally: Tally | None
) -> Iterator[tuple[str, T]]:
    """`convert` of each matrix that the command `maker` wrote. One for which it raises `UtteranceError` is skipped."""
    if parse_source(spec).form == "audio":
        raise InputError(f"{spec} is a recording; make its parameters first, with `{maker}`")
    for key, matrix in read_matrices(spec, tally=tally):
        try:
            record = convert(matrix)
        except UtteranceError as error:
            (tally or Tally()).skip(key, error)
        except InputError as error:
            raise InputError(f"{spec}: '{key}': {error}") from None
        else:
            yield key, record


def read_vectors(
    spec: AnyPath, *, dtype: Any = np.float32, tally: Tally | None = None
) -> Iterator[tuple[str, np.ndarray]]:
    return read_table(spec, "vector", dtype=dtype, tally=tally)


def read_int_vectors(spec: AnyPath, *, tally: Tally | None = None) -> Iterator[tuple[str, np.ndarray]]:
    return read_table(spec, "integers", tally=tally)


def read_posteriors(spec: AnyPath, *, tally: Tally | None = None) -> Iterator[tuple[str, Posterior]]:
    return read_table(spec, "posterior", tally=tally)


def read_tokens(spec: AnyPath) -> Iterator[tuple[str, list[str]]]:
    """The words after each key, in a file such as `text` or `utt2spk`."""
    return read_table(spec, "tokens")


def audio_entries(spec: AnyPath) -> Iterator[AudioEntry]:
    """Recordings that are not yet decoded: each has `key`, `where` and `read(channel=None)`."""
    return table_entries(parse_source(spec, "audio"), "audio")


def load_matrix(value: AnyPath, *, dtype: Any = np.float32) -> np.ndarray:
    """The finite matrix that one scp value names: `x.ark:123[0:9]`, a matrix file or `command |`. Thread-safe."""
    item = load_value(os.fspath(value), "matrix", dtype == np.float64)
    try:
        return checked(item, "matrix", dtype)
    except InputError as error:
        raise InputError(f"{value}: {error}") from None


def _plain(item: Any, kind: Kind | None, dtype: Any) -> Any:
    item = checked(item, kind, dtype)
    if isinstance(item, Compressed):
        return item.expand()
    return item.read() if isinstance(item, Recording) else item


def open_lookup(spec: AnyPath, kind: Kind | None = None, *, dtype: Any = None) -> Mapping[str, Any]:
    """A table by key, in any order and from any thread. Objects are as in `read_table`, and are read when asked for.

    An archive is passed through once to find its keys. One from a pipe or gzip is kept in a temporary file.
    """
    source, double = parse_source(spec, kind), dtype == np.float64
    entries = _index(source, kind, double) if source.form == "ark" else table_entries(source, kind, double)
    return _Lookup({entry.key: entry for entry in entries}, partial(_plain, kind=kind, dtype=dtype))


class _Lookup(Mapping[str, Any]):
    def __init__(self, entries: dict[str, TableEntry], convert: Callable[[Any], Any]) -> None:
        self._entries = entries
        self._convert = convert

    def __getitem__(self, key: str) -> Any:
        return self._entries[key].load(self._convert)

    def __contains__(self, key: object) -> bool:
        return key in self._entries

    def __iter__(self) -> Iterator[str]:
        return iter(self._entries)

    def __len__(self) -> int:
        return len(self._entries)


def _index(source: Source, kind: Kind | None, double: bool) -> Iterator[TableEntry]:
    file, turn = _seekable(source), threading.Lock()

    def fetch(offset: int, found: Kind) -> Any:
        with turn:
            file.seek(offset)
            cursor = Cursor(file, offset)
            return read_object(cursor, found, double) if offset else read_whole(cursor, source.path, found, double)

    weakref.finalize(fetch, file.close)
    for key, where, offset, item in scan_source(file, source, kind, double):
        small = kind_of(item) == "tokens"
        yield TableEntry(key, where, item.copy if small else partial(fetch, offset, kind_of(item)), source.permissive)


def _seekable(source: Source) -> IO[bytes]:
    """The archive, held open, so that lookups stay right if another run replaces it."""
    with open_source(source) as stream:
        if hasattr(stream, "raw") and stream.seekable() and stream.tell() == 0:
            file: IO[bytes] = open(os.dup(stream.fileno()), "rb")  # noqa: SIM115 - the lookup closes it
        else:
            import shutil
            import tempfile

            file = tempfile.TemporaryFile()  # noqa: SIM115
            shutil.copyfileobj(stream, file)
    file.seek(0)
    return file
