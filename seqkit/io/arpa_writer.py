"""Writing ARPA language models from a stream of n-gram matrices, laid out as in `seqkit.io.arpa`."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from seqkit.io.files import AnyPath, open_output
from seqkit.io.vocabulary import NEWLINE, SPACE, TAB, Vocabulary, WordTable, load8, store8, u64
from seqkit.native import kernel, threads

_BYTES_IN_FLIGHT = 1 << 23  # over all threads
_NUMBER_BYTES = 16
_MINUS, _POINT, _ZERO = b"-.0"
_THREE_DIGITS = np.array([int.from_bytes(b"%03d" % number, "little") for number in range(1000)], np.uint64)


def write_arpa(path: AnyPath, vocabulary: Vocabulary, counts: Sequence[int], blocks: Iterable[np.ndarray]) -> None:
    """Write a model with `counts` n-grams of each order. `blocks` yields their rows, the lowest order first."""
    table = vocabulary.table
    lengths = np.diff(table.first_letter[: len(vocabulary) + 1])
    longest = int(lengths.max())
    piece_bytes = _BYTES_IN_FLIGHT // (2 * threads.count() + 1)

    def pieces() -> Iterator[np.ndarray]:
        for block in blocks:
            step = max(1, piece_bytes // (8 * block.shape[1]))
            yield from (block[start : start + step] for start in range(0, len(block), step))

    def spell(rows: np.ndarray) -> tuple[int, np.ndarray]:
        order = rows.shape[1] - 2
        letters = rows[:, :order].size * longest if longest < 64 else int(lengths[rows[:, :order]].sum())
        text = np.empty(letters + 2 * _NUMBER_BYTES * (len(rows) + 1), np.uint8)
        return order, text[: int(_spell(table, rows, rows.view(np.float32), order < len(counts), text))]

    with open_output(path) as file:
        file.write(b"\\data\\\n" + b"".join(b"ngram %d=%d\n" % pair for pair in enumerate(counts, 1)))
        headings = [b"\n\\%d-grams:\n" % order for order in range(1, len(counts) + 1)]
        reached = 0
        for order, text in threads.ordered_map(spell, pieces()):
            file.write(b"".join(headings[reached:order]))
            file.write(text.data)
            reached = order
        file.write(b"".join(headings[reached:]) + b"\n\\end\\\n")


@kernel
def _write_number(text: np.ndarray, at: int, value: float) -> int:
    """Write `value` with six decimals. Returns its end."""
    millionths = u64(min(abs(np.float64(value)), 9999.0) * 1e6 + 0.5)
    if millionths == 0:
        text[u64(at)] = _ZERO
        return at + 1
    text[u64(at)] = _MINUS
    at += value < 0
    whole, fraction = millionths // u64(1_000_000), millionths % u64(1_000_000)
    if whole >= 10:
        for unit in (1000, 100, 10):
            if whole >= unit:
                text[at] = _ZERO + np.int64(whole) // unit % 10
                at += 1
    decimals = _THREE_DIGITS[fraction // u64(1000)] | _THREE_DIGITS[fraction % u64(1000)] << u64(24)
    store8(text, at, (u64(_ZERO) + whole % u64(10)) | u64(_POINT << 8) | decimals << u64(16))
    return at + 8


@kernel
def _spell(table: WordTable, rows: np.ndarray, floats: np.ndarray, backoffs: bool, text: np.ndarray) -> int:
    """Write a line for each of `rows`, of which `floats` is a view. Returns the number of bytes."""
    order, at = rows.shape[1] - 2, 0
    for row in range(len(rows)):
        at = _write_number(text, at, floats[row, u64(order)])
        for i in range(order):
            text[u64(at)] = SPACE if i else TAB
            word = u64(rows[row, i])
            first = table.first_letter[word]
            length = table.first_letter[word + u64(1)] - first  # with its separator
            store8(text, at + 1, load8(table.letters, first))
            store8(text, at + 9, load8(table.letters, first + 8))
            for j in range(16, length, 8):
                store8(text, at + 1 + j, load8(table.letters, first + j))
            at += length
        if backoffs:
            text[u64(at)] = TAB
            at = _write_number(text, at + 1, floats[row, u64(order + 1)])
        text[u64(at)] = NEWLINE
        at += 1
    return at
