"""N-best lists as tab-separated text: a header, then utterance, rank from 1, named score columns, and words."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import IO, NamedTuple

import numpy as np

from seqkit.errors import InputError
from seqkit.io import nbest_kernels as loops
from seqkit.io.files import AnyPath, display_name, open_input
from seqkit.io.nbest_kernels import KEY, KEY_END, OPENS, ROW, ROW_END, TEXT, TEXT_END
from seqkit.io.nbest_layout import Layout
from seqkit.io.text import decode_line
from seqkit.io.vocabulary import NEWLINE, PADDING, Vocabulary, read_block

LONGEST_LIST = 1 << 28  # bytes

_BLOCK = 1 << 20
_LONGEST_LINE = 1 << 24
_ROLES = {"utterance": loops.UTTERANCE, "rank": loops.RANK, "words": loops.WORDS}


class Words(NamedTuple):
    """Hypotheses as numbers: row r is ids[ends[r]:ends[r + 1]]."""

    ids: np.ndarray  # int32
    ends: np.ndarray  # (rows + 1,)
    vocabulary: Vocabulary


@dataclass(frozen=True, eq=False)
class Nbest:
    """Some whole N-best lists. The rows stay text, so that a column passes through a pipeline as it was written."""

    layout: Layout
    ranks: np.ndarray  # (rows,)
    scores: np.ndarray  # (rows, columns) float64
    _text: bytes
    _spans: np.ndarray  # (rows, 7) as `parse_rows` fills it

    @classmethod
    def parse(cls, layout: Layout, text: bytes, name: str = "N-best lists", line: int = 1) -> "Nbest":
        """From tab-separated rows with no header, the first of which is on that line of that file."""
        text = text if text.endswith(PADDING) else text + PADDING
        data, columns = np.frombuffer(text, np.uint8), layout.columns
        room = int(np.count_nonzero(data == NEWLINE))
        roles = np.array([_ROLES.get(name) or columns.index(name) for name in layout.names])
        spans, ranks, scores = np.empty((room, 7), np.int64), np.empty(room, np.int64), np.empty((room, len(columns)))
        rows = int(loops.parse_rows(data, len(text) - len(PADDING), roles, spans, ranks, scores))
        if rows < 0:
            bad = -1 - rows
            number = line + text.count(b"\n", 0, bad)
            raise InputError(f"{name}:{number}: {layout.fault(text[bad : text.index(NEWLINE, bad)].decode())}")
        return cls(layout, ranks[:rows], scores[:rows], text, spans[:rows])

    def __len__(self) -> int:
        return len(self.ranks)

    @cached_property
    def first(self) -> np.ndarray:
        """(lists + 1,): list i is the rows first[i]:first[i + 1]."""
        return np.append(np.flatnonzero(self._spans[:, OPENS]), len(self))

    @cached_property
    def owner(self) -> np.ndarray:
        """(rows,): the list of each row."""
        return np.cumsum(self._spans[:, OPENS]) - 1

    @cached_property
    def keys(self) -> list[str]:
        """The utterance of each list."""
        return [self._text[a:b].decode() for a, b in self._spans[self.first[:-1], KEY : KEY_END + 1].tolist()]

    def strings(self, rows: np.ndarray | slice = slice(None)) -> list[str]:
        """The words of these rows, parted by single spaces."""
        bounds = self._spans[rows, TEXT : TEXT_END + 1].tolist()
        return [" ".join(self._text[a:b].decode().split()) for a, b in bounds]

    @cached_property
    def words(self) -> Words:
        return self.numbered(Vocabulary())

    def numbered(self, known: Vocabulary) -> Words:
        """The words by their ids in `known`. The result's own vocabulary has the others, whose ids follow those."""
        data, new, row = np.frombuffer(self._text, np.uint8), Vocabulary(), 0
        ids, ends = np.empty(len(data) // 2, np.int32), np.zeros(len(self) + 1, np.int64)
        while (row := int(loops.number_words(known.table, new.table, data, self._spans, row, ids, ends))) < len(self):
            new.grow(len(data))
        return Words(ids[: ends[-1]], ends, new)

    def text(self, added: Sequence[np.ndarray] = (), rows: slice = slice(None)) -> bytes:
        """The rows as they are written, with more columns before the words. Integers get no decimals, and others 4."""
        values = np.array(added, np.float64).reshape(len(added), len(self)).T[rows].copy()
        if not np.all(abs(values) < 1e14):
            row = np.arange(len(self))[rows][np.argmin((abs(values) < 1e14).all(axis=1))]
            raise InputError(
                f"a model gave no finite score to rank {self.ranks[row]} of '{self.keys[self.owner[row]]}'"
            )
        decimals = np.array([0 if np.asarray(column).dtype.kind in "iub" else 4 for column in added], np.int64)
        spans = self._spans[rows]
        size = spans[-1, ROW_END] - spans[0, ROW] if len(spans) else 0
        text = np.empty(size + len(spans) * (2 + loops.WIDEST * len(added)), np.uint8)
        size = int(loops.write_rows(np.frombuffer(self._text, np.uint8), spans, values, decimals, text))
        return text[:size].tobytes()

    def _without_last(self) -> tuple["Nbest", int]:
        """All lists but the last, and the offset at which that begins."""
        rows = self.first[-2] if len(self) else 0
        lists = Nbest(self.layout, self.ranks[:rows], self.scores[:rows], self._text, self._spans[:rows])
        return lists, self._spans[rows, ROW] if len(self) else len(self._text) - len(PADDING)


def read_nbest(path: AnyPath, *, together: bool = True) -> Iterator[Nbest]:
    """The lists of a file or `-`, about a megabyte at a time.

    With `together`, an utterance whose rows lie apart or repeat a rank is refused; that check keeps each key.
    """
    name, seen = display_name(path), set[str]()
    with open_input(path) as file:
        for lists in load_nbest(file, name):
            if together:
                _check_together(lists, seen, name)
            yield lists


def load_nbest(file: IO[bytes], name: str, start: bytes = b"") -> Iterator[Nbest]:
    """`read_nbest`, unchecked, for a stream. `start` is whole lines that were already taken from it."""
    layout, line, held, found = None, 1, b"", False
    while (block := _next_block(file, name, max(_BLOCK, len(held)))) or start:
        block = _plain(start + (block or PADDING), name, line, held)
        if layout is None and (first := re.search(rb"(?m)^.*\S.*", block)):
            number = line + block.count(NEWLINE, 0, first.start())
            layout = Layout.parse(first[0].decode().strip(" "), f"{name}:{number}")
        lists, end = _parsed(layout or Layout.of([]), held, block, name, line)._without_last()
        line += int(np.count_nonzero(np.frombuffer(lists._text, np.uint8, end) == NEWLINE))  # faster than bytes.count
        held = lists._text[end : -len(PADDING)]
        if len(held) > LONGEST_LIST:
            raise InputError(f"{name}:{line}: this list takes over {LONGEST_LIST >> 20} MB; keep fewer hypotheses")
        if len(lists):
            found = True
            yield lists
        start = b""
    if layout and held:
        yield Nbest.parse(layout, held, name, line)
    elif not found:
        raise InputError(f"{name} holds no hypotheses; check its path, and the command that wrote it")


def _next_block(file: IO[bytes], name: str, size: int) -> bytes:
    block = read_block(file, size, _LONGEST_LINE)
    if block is None:
        raise InputError(f"{name}: a line is longer than {_LONGEST_LINE >> 20} MB; is this a file of N-best lists?")
    return block


def _plain(block: bytes, name: str, line: int, held: bytes) -> bytes:
    """Check the encoding, drop byte-order marks and returns, and turn Unicode's other spaces into the ASCII one."""
    if b"\r" in block:
        block = block.replace(b"\r\n", b"\n")
    if b"\r" not in block and b"\0" not in block:
        if block.isascii():
            return block
        with suppress(UnicodeDecodeError):
            return re.sub(r"[^\S \t\n]", " ", block.decode().replace("\ufeff", "")).encode()
    for number, raw in enumerate(block.split(b"\n"), line + held.count(b"\n")):
        decode_line(raw, name, number)  # to say what is wrong, and where
    return _plain(block.replace(b"\r", b""), name, line, held)


def _parsed(layout: Layout, held: bytes, block: bytes, name: str, line: int) -> Nbest:
    """The rows that were held back, and those of the block. Headers are passed over: joined files have several."""
    if not layout.quoted:
        with suppress(InputError):  # most blocks hold no header, and looking for one takes as long as parsing
            return Nbest.parse(layout, held + block)
    block = re.sub(rb"(?m)^ *" + re.escape(layout.header.encode()) + rb" *$", b"", block)
    if layout.quoted:
        block = "\n".join(["\t".join(layout.cells(row)) for row in block.decode().split("\n")]).encode()
    return Nbest.parse(layout, held + block, name, line)


def _check_together(lists: Nbest, seen: set[str], name: str) -> None:
    for key in lists.keys:
        if key in seen:
            raise InputError(f"{name}: the rows of '{key}' are not together; `seqkit nbest import` gathers them")
        seen.add(key)
    ranks = lists.ranks[np.lexsort((lists.ranks, lists.owner))]
    if len(twice := np.flatnonzero((np.diff(ranks) == 0) & (np.diff(lists.owner) == 0))):
        raise repeated_rank(name, lists.keys[lists.owner[twice[0]]], ranks[twice[0]])


def repeated_rank(name: str, key: str, rank: int) -> InputError:
    return InputError(f"{name}: '{key}' has rank {rank} twice; were two files for the same utterances joined?")


def nbest_header(columns: Iterable[str]) -> str:
    return Layout.of(list(columns)).heading()


def nbest_rows(key: str, columns: Sequence[Sequence[float]], strings: Iterable[str]) -> str:
    """The rows of one utterance. Each column has a score for each string."""
    row = key.replace("%", "%%") + "\t%d" + "\t%.4f" * len(columns) + "\t%s\n"
    ranks = range(1, len(columns[0]) + 1)
    return "".join([row % cells for cells in zip(ranks, *columns, strings, strict=True)])
