"""Choosing the LM weight and word penalty that give the fewest errors on held-out lattices."""

import functools
import logging
from collections.abc import Mapping, Sequence
from itertools import product
from typing import NamedTuple

import numpy as np

from seqkit.errors import InputError, UtteranceError
from seqkit.native import kernel
from seqkit.scoring.wer import word_errors
from seqkit.search.lattice import NO_PATH, NO_WORD, Lattice, Weights, spell, viterbi, weigh
from seqkit.search.lattice_table import Entry
from seqkit.search.lattice_tasks import reference_of
from seqkit.search.mbr import decode_words

log = logging.getLogger(__name__)


class Sweep(NamedTuple):
    """One utterance's results over a grid."""

    centre: Weights
    strings: list[list[str]]  # the distinct ones
    chosen: np.ndarray  # (points,) which of them each point gives


@functools.lru_cache(1)
def grid_around(centre: Weights) -> np.ndarray:
    """(17, 9, 2) pairs: LM weights from half to twice the centre's, and penalties within 2 of its own."""
    lm_weights = [float(f"{(centre.lm_weight or 1) * 2 ** (k / 8):.3g}") for k in range(-8, 9)]
    penalties = [round(centre.word_penalty + k / 2, 6) for k in range(-4, 5)]
    return np.array(list(product(lm_weights, penalties))).reshape(len(lm_weights), len(penalties), 2)


class Tuner:
    """Sweeps each lattice over a grid around its own weights, and then picks the best point for them all."""

    def __init__(self, references: Mapping[str, Sequence[str]], *, mbr: bool = False) -> None:
        self.references, self.mbr = references, mbr

    def sweep(self, entry: Entry) -> Sweep:
        reference_of(entry, self.references)
        points = grid_around(entry.weights).reshape(-1, 2)
        if self.mbr:
            found = [decode_words(entry.lattice, Weights(*point)).word.astype(np.int32) for point in points.tolist()]
        else:
            rows, lengths = np.empty((len(points), len(entry.lattice.time)), np.int32), np.empty(len(points), np.int64)
            if not _sweep(entry.lattice, points, rows, lengths):
                raise UtteranceError(NO_PATH)
            found = [row[:length] for row, length in zip(rows, lengths.tolist(), strict=True)]
        index: dict[bytes, int] = {}
        chosen = np.array([index.setdefault(string.tobytes(), len(index)) for string in found], np.int16)
        return Sweep(entry.weights, [spell(np.frombuffer(string, np.int32), entry.words) for string in index], chosen)

    def choose(self, sweeps: Mapping[str, Sweep]) -> tuple[Weights, dict[str, list[str]]]:
        """The best weights, and each utterance's words under them."""
        centre, *others = {found.centre for found in sweeps.values()}
        if others:
            raise InputError("the lattices hold different weights; give --lm-weight and --word-penalty to start from")
        if unheard := len(self.references.keys() - sweeps.keys()):
            log.warning("%d of the references have no lattice, and are left out", unheard)
        grid = grid_around(centre)
        pairs = [(self.references[key], string) for key, found in sweeps.items() for string in found.strings]
        refs, hyps = ({str(i): pair[side] for i, pair in enumerate(pairs)} for side in (0, 1))
        wrong = word_errors(refs, hyps).each_errors
        errors, offset = np.zeros(grid.shape[:2]), 0
        for found in sweeps.values():
            errors += wrong[offset:][found.chosen].reshape(errors.shape)
            offset += len(found.strings)
        point = smoothed_minimum(errors)
        weights = Weights(*grid.reshape(-1, 2)[point].tolist())
        before = errors.flat[errors.size // 2]
        log.info("--lm-weight=%g --word-penalty=%g: %d errors, from %d", *weights, errors.flat[point], before)
        return weights, {key: found.strings[found.chosen[point]] for key, found in sweeps.items()}


def smoothed_minimum(errors: np.ndarray) -> int:
    """The flat index of the best point. Small sets give ragged counts, so a point is judged with its neighbours."""
    padded = np.pad(errors, 1, mode="edge")
    padded = padded[:-2] + 2 * padded[1:-1] + padded[2:]
    smooth = padded[:, :-2] + 2 * padded[:, 1:-1] + padded[:, 2:]
    rows, columns = np.mgrid[: len(errors), : errors.shape[1]]
    off_centre = abs(rows - len(rows) // 2) + abs(columns - rows.shape[1] // 2)
    point = int(np.lexsort((off_centre.ravel(), smooth.ravel()))[0])
    if rows.flat[point] in (0, rows.max()) or columns.flat[point] in (0, columns.max()):
        log.warning("the best weights lie at the edge of those tried; tune again with them as --config")
    return point


@kernel
def _sweep(lattice: Lattice, points: np.ndarray, found: np.ndarray, lengths: np.ndarray) -> bool:
    scores, path = np.empty(len(lattice.source)), np.empty(len(lattice.time), np.int32)
    for point in range(len(points)):
        length = viterbi(lattice, scores, path) if weigh(lattice, points[point, 0], points[point, 1], scores) else -1
        if length < 0:
            return False
        lengths[point] = 0
        for arc in path[:length]:
            if lattice.word[arc] != NO_WORD:
                found[point, lengths[point]] = lattice.word[arc]
                lengths[point] += 1
    return True
