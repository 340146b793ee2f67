"""A lattice as files hold it, which is what the readers and writers of the lattice formats exchange."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from seqkit.errors import InputError

# Labels that toolkits put where nothing was said.
NOT_WORDS = frozenset({"<eps>", "<s>", "</s>", "<sil>", "#0", "!NULL", "!ENTER", "!EXIT", "!SENT_START", "!SENT_END"})
MAX_FRAMES = 10**9
MAX_SCORE = 1e30


class WordGraph(NamedTuple):
    """Paths run from node 0 to the last node. In text formats, the nodes between them come in any order."""

    key: str
    words: Sequence[str]
    # time, source, target, word, acoustic, lm and lexical, as in `seqkit.search.lattice.Lattice`
    columns: tuple[np.ndarray, ...]
    frame_shift: float  # in seconds
    lm_weight: float | None = None
    word_penalty: float = 0.0
    merged: bool = False  # `lm` is Kaldi's graph score, with transitions and pronunciations in it
    frames: np.ndarray | None = None  # (arcs,) durations, from a format that has no times


def make_columns(
    time: Sequence[int], arcs: Sequence[tuple[int, int, int, float, float, float]], where: str
) -> tuple[np.ndarray, ...]:
    """`WordGraph.columns` from rows of source, target, word, acoustic, lm and lexical."""
    table = np.array(arcs, np.float64).reshape(-1, 6).T
    scores = np.where(table[3:] <= -MAX_SCORE, -np.inf, table[3:])
    if not (scores < MAX_SCORE).all():
        raise InputError(f"{where}: a score of this lattice is NaN or infinitely good; make the lattice again")
    return np.array(time, np.int32), *table[:3].astype(np.int32, order="C"), *scores.astype(np.float32, order="C")


def number_words(labels: Iterable[str]) -> tuple[list[str], list[int]]:
    """The words among `labels`, and for each label its index into them, or -1."""
    index: dict[str, int] = {}
    numbers = [-1 if label in NOT_WORDS else index.setdefault(label, len(index)) for label in labels]
    return list(index), numbers


def exact(scores: np.ndarray) -> list[str]:
    """The shortest decimals that read back as these float32 scores."""
    return (scores + np.float32(0)).astype(str).tolist()  # adding 0 turns -0.0 into 0.0
