"""Copying a table of any kind, whole or in part."""

from collections.abc import Collection, Iterable
from contextlib import AbstractContextManager, closing, nullcontext
from typing import Any

from seqkit.errors import MAX_SKIPPED, InputError, Tally
from seqkit.io.audio import Recording, Wave
from seqkit.io.compression import Compressed
from seqkit.io.entries import checked, chosen_entries, table_entries
from seqkit.io.htk import HtkMatrix
from seqkit.io.specifiers import parse_source
from seqkit.io.table_writer import write_table
from seqkit.io.text import read_lines


def copy_table(
    table: str,
    writer: AbstractContextManager,
    *,
    kind: Any = None,
    num_frames: str | None = None,
    max_skipped: float = MAX_SKIPPED,
) -> None:
    """Put each entry into a `writer` such as `write_table` gives, and its count of rows into the table `num_frames`."""
    kind = "matrix" if num_frames else kind
    with write_table(num_frames, text=True) if num_frames else nullcontext() as frames:
        entries = table_entries(parse_source(table, kind), kind)
        _write(entries, writer, kind, Tally(max_skipped), expand=True, frames=frames)


def subset_table(
    table: str,
    out: str,
    *,
    include: list[str] | None = None,
    exclude: Collection[str] = (),
    first: int | None = None,
    kind: Any = None,
    max_skipped: float = MAX_SKIPPED,
) -> None:
    """Copy the entries of some keys, in the table's order. Compressed matrices stay as they are."""
    tally = Tally(max_skipped)
    with closing(chosen_entries(table, kind, include, exclude, first, tally)) as entries:
        _write(entries, write_table(out), kind, tally, expand=False)


def read_keys(path: str, *, needed: bool = False) -> list[str]:
    """The keys that begin a file's lines, or those of an MLF. If they are `needed`, there must be some."""
    from seqkit.io.mlf import keyed_words

    keys = [key for _, key, _ in keyed_words(read_lines(path), path)]
    if needed and not keys:
        raise InputError(f"{path} lists no keys")
    return keys


def _write(entries: Iterable[Any], writer: Any, kind: Any, tally: Tally, *, expand: bool, frames: Any = None) -> None:
    def prepared(item: Any) -> Any:
        found = checked(item, kind)
        item = item if isinstance(item, HtkMatrix) else found  # its frame shift may be needed
        if isinstance(item, Recording):
            return Wave(*item.decode())  # with all its channels
        return item.expand() if expand and isinstance(item, Compressed) else item

    with writer as out, tally:
        for entry in entries:
            with tally.utterance(entry.key):
                out[entry.key] = item = entry.load(prepared)
                if frames is not None:
                    frames[entry.key] = str(len(item))
