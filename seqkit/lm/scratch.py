"""Queues and a sorter of int32 rows that stay in memory while an allowance lasts, and go to disk after that."""

import tempfile
from collections import deque
from collections.abc import Iterator
from contextlib import ExitStack
from typing import IO, NamedTuple

import numpy as np

from seqkit.errors import InputError
from seqkit.lm.sorting import sort_into_bins


class Scratch(ExitStack):
    """What the queues of one job share. Its files have no names, so not even a killed job leaves any behind."""

    def __init__(self, allowance: int, folder: str | None = None) -> None:
        super().__init__()
        self.allowance = allowance  # bytes
        self.held = 0
        self.folder = folder


class _Spilled(NamedTuple):
    offset: int
    shape: tuple[int, ...]


class _Shelf:
    """Keeps arrays, each to be fetched once. All are kept before the first is fetched."""

    def __init__(self, scratch: Scratch) -> None:
        self._scratch = scratch
        self._file: IO[bytes] | None = None
        self._spilled = 0

    def keep(self, rows: np.ndarray) -> np.ndarray | _Spilled:
        scratch = self._scratch
        if scratch.held + rows.nbytes <= scratch.allowance:
            scratch.held += rows.nbytes
            return rows if rows.base is None else rows.copy()  # a view would keep its whole base alive
        try:
            if self._file is None:
                self._file = scratch.enter_context(tempfile.TemporaryFile(dir=scratch.folder))  # noqa: SIM115
            offset = self._file.tell()
            self._file.write(rows.data)
            self._file.flush()
        except OSError as error:
            raise InputError(
                f"cannot write temporary files in {scratch.folder or tempfile.gettempdir()}: {error.strerror}. "
                "Name a folder with room by --temp-dir, or raise --memory."
            ) from None
        self._spilled += 1
        return _Spilled(offset, rows.shape)

    def fetch(self, ticket: np.ndarray | _Spilled) -> np.ndarray:
        if isinstance(ticket, np.ndarray):
            self._scratch.held -= ticket.nbytes
            return ticket
        assert self._file
        rows = np.empty(ticket.shape, np.int32)
        self._file.seek(ticket.offset)
        self._file.readinto(rows.data)  # type: ignore[attr-defined]
        self._spilled -= 1
        if not self._spilled:
            self._file.close()
        return rows


class Queue:
    """First in, first out. It is filled and then emptied: block by block, or by `take`."""

    def __init__(self, scratch: Scratch) -> None:
        self._shelf = _Shelf(scratch)
        self._tickets: deque[np.ndarray | _Spilled] = deque()
        self._rest = np.empty(0, np.int32)

    def put(self, rows: np.ndarray) -> None:
        if len(rows):
            self._tickets.append(self._shelf.keep(rows))

    def __iter__(self) -> Iterator[np.ndarray]:
        while self._tickets:
            yield self._shelf.fetch(self._tickets.popleft())

    def take(self, count: int) -> np.ndarray:
        """The next `count` numbers of a queue of vectors."""
        parts = [self._rest[:count]]
        while count > len(self._rest):
            count -= len(self._rest)
            self._rest = next(iter(self))
            parts.append(self._rest[:count])
        self._rest = self._rest[count:]
        return np.concatenate(parts)


class Partition(NamedTuple):
    """Runs of word ids. Each is a single word, or its words have at most two blocks of rows between them."""

    first_word: np.ndarray  # (parts + 1,)
    part_of: np.ndarray  # (words,) int32
    rank: np.ndarray  # (words,) int32: a word's place in its part
    block: int  # rows

    @classmethod
    def of(cls, frequencies: np.ndarray, block: int) -> "Partition":
        frequent = frequencies > block
        starts = np.diff((np.cumsum(frequencies) - frequencies) // block, prepend=-1).astype(bool) | frequent
        first_word, part_of = np.flatnonzero(starts), np.cumsum(starts, dtype=np.int32) - 1
        rank = np.arange(len(starts)) - first_word[part_of]
        return cls(np.append(first_word, len(starts)), part_of, rank.astype(np.int32), block)


class Sorter:
    """A stable sort by the word in one column: rows are dealt into parts, and each part is sorted in memory."""

    def __init__(self, scratch: Scratch, partition: Partition, column: int) -> None:
        self._shelf, self._partition, self._column = _Shelf(scratch), partition, column
        self._parts: list[list[np.ndarray | _Spilled]] = [[] for _ in partition.first_word[1:]]

    def put(self, rows: np.ndarray) -> None:
        dealt = np.empty_like(rows)
        ends = sort_into_bins(rows, self._column, self._partition.part_of, len(self._parts), dealt).tolist()
        for part, start, stop in zip(self._parts, [0, *ends], ends, strict=False):
            if start < stop:
                part.append(self._shelf.keep(dealt[start:stop]))

    def __iter__(self) -> Iterator[np.ndarray]:
        for part, words in zip(self._parts, np.diff(self._partition.first_word), strict=True):
            for rows in self._batches(part, whole=words > 1):
                if words > 1:
                    sort_into_bins(rows, self._column, self._partition.rank, words, out := np.empty_like(rows))
                    rows = out
                yield rows

    def _batches(self, part: list[np.ndarray | _Spilled], whole: bool) -> Iterator[np.ndarray]:
        """Empty a part. That of a single word may be of any size, but is in order already."""
        part.reverse()
        while part:
            pieces, size = [], 0
            while part and (whole or size < self._partition.block):
                pieces.append(self._shelf.fetch(part.pop()))
                size += len(pieces[-1])
            rows = np.concatenate(pieces)
            pieces.clear()
            yield rows
