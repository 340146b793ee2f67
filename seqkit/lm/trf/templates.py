"""Feature templates, and the grid of words and classes that they are laid over."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

# From left to right: w reads a word, c a word's class, and - skips a position.
TYPES = {
    "w": ("w", "ww", "www", "wwww"),
    "c": ("c", "cc", "ccc", "cccc"),
    "ws": ("w-w", "w--w", "ww-w", "w-ww"),
    "cs": ("c-c", "c--c", "cc-c", "c-cc"),
    "wsh": ("w---w", "w----w"),
    "csh": ("c---c", "c----c"),
    "cpw": ("cw", "ccw", "cccw"),
}
WITH_EDGES = (*TYPES["w"][1:], *TYPES["c"][1:])  # these also read the start or the end of a sentence, but not both

WORD, CLASS, BLANK = range(3)  # the columns of the grid. BLANK is always 0, and is what unused slots read
COLUMNS = 3
SLOTS = 4  # of 16 bits each, so a feature's values make one 64-bit key
EDGE = 0xFFFF  # the word and the class of all that is outside a sentence
MARGIN = 5  # rows of EDGE around each sentence: no template reaches across them


class Grid(NamedTuple):
    """Sentences one below another. Only features that were seen count, so no template has to test for their ends."""

    cells: np.ndarray  # (rows * COLUMNS,) uint16
    starts: np.ndarray  # (sentences,) int64: the row of each first word
    lengths: np.ndarray  # (sentences,) int64


def templates_of(types: Sequence[str]) -> list[str]:
    return [template for name, templates in TYPES.items() if name in types for template in templates]


def slots_of(template: str) -> list[tuple[int, int]]:
    """The row and the column that each slot reads, from the last slot back. The last is in row 0."""
    return [(-back, WORD if kind == "w" else CLASS) for back, kind in enumerate(reversed(template)) if kind != "-"]


def offsets_of(slots: Sequence[tuple[int, int]]) -> list[int]:
    """The same as places in `Grid.cells`, `SLOTS` of them."""
    return [row * COLUMNS + column for row, column in slots] + [BLANK] * (SLOTS - len(slots))


def values_of(keys: np.ndarray) -> np.ndarray:
    """A view of uint64 keys as the values in their slots, (keys, SLOTS)."""
    return keys.view(np.uint16).reshape(-1, SLOTS)


def keys_of(values: np.ndarray) -> np.ndarray:
    return np.ascontiguousarray(values).view(np.uint64).ravel()


def lay_out(words: np.ndarray, lengths: np.ndarray, classes: np.ndarray, room: int | None = None) -> Grid:
    """The grid of sentences whose `words` follow one another. With `room`, each may grow to that many words."""
    lengths = lengths.astype(np.int64)
    heights = MARGIN + (lengths if room is None else np.full_like(lengths, room))
    starts = MARGIN + np.cumsum(heights) - heights
    cells = np.full((MARGIN + heights.sum(), COLUMNS), EDGE, np.uint16)
    rows = rows_of(starts, lengths)
    cells[rows, WORD], cells[rows, CLASS], cells[:, BLANK] = words, classes[words], 0
    return Grid(cells.ravel(), starts, lengths)


def rows_of(starts: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """The rows of all the words of these sentences."""
    return np.repeat(starts - (np.cumsum(lengths) - lengths), lengths) + np.arange(lengths.sum())
