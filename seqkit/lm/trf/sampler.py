"""The trans-dimensional sampler: a jump to a neighbouring length, then a sweep that draws each word anew.

At one position, let A(c) be the summed weight of the features that read its class, and B(w) of those that read its
word. A class is proposed in proportion to exp A(c), and accepted by the ratio of M(c), the sum of exp B(w) over its
words. So a draw looks at all classes and at the words of two, and not at the whole vocabulary.

The caller draws the random numbers, which makes a step a plain function of its inputs.
"""

from typing import NamedTuple

import numpy as np

from seqkit.lm.trf.features import Features, score_row
from seqkit.lm.trf.holes import Holes, add_scores, find_holes
from seqkit.lm.trf.index import Index
from seqkit.lm.trf.templates import CLASS, COLUMNS, EDGE, WORD, Grid
from seqkit.native import kernel, lanes
from seqkit.native.lanes import WIDTH

FOR_CLASS, FOR_WORD, TO_ACCEPT, FOR_DIRECTION = range(4)  # what the random numbers of one draw are for
DRAWS = 4


class Field(NamedTuple):
    """A model as the sampler needs it."""

    weights: np.ndarray  # (features,) float32
    features: Index
    class_holes: Holes
    word_holes: Holes
    first_word: np.ndarray  # (classes + 1,) the words of class c are first_word[c]:first_word[c + 1]


class Scratch(NamedTuple):
    """What one chain works in. Scores are padded to whole lanes."""

    found: np.ndarray  # for `look_up`
    scores: np.ndarray  # (3, candidates) float32: of the words of the held class, of the proposed one's, and of classes
    lane: np.ndarray  # (WIDTH,) float32


_HELD, _PROPOSED, _CLASSES = range(3)


def build_field(features: Features, weights: np.ndarray, classes: np.ndarray) -> Field:
    """`classes` holds each word's class, in rising order and with none left out."""
    class_holes, word_holes = find_holes(features, CLASS, classes), find_holes(features, WORD, classes)
    first_word = np.searchsorted(classes, np.arange(int(classes[-1]) + 2))
    return Field(weights, features.index, class_holes, word_holes, first_word)


def scratch_for(field: Field) -> Scratch:
    most = max(len(field.first_word), np.diff(field.first_word).max())
    found = np.empty((field.features.offsets.size, 2), np.uint64)  # room for every slot of every template
    return Scratch(found, lanes.zeros(3, (most // WIDTH + 2) * WIDTH), lanes.zeros(WIDTH))


def growth_odds(prior: np.ndarray, zeta: np.ndarray) -> np.ndarray:
    """For each length but the last, the part of a jump's log ratio that does not depend on the words.

    `prior` and `zeta` begin at length 1. The shortest and the longest sentences can jump one way only, so do it twice
    as often as others.
    """
    each_way = np.full(len(prior), 0.5)
    each_way[[0, -1]] = 1
    return np.diff(np.log(each_way * prior) - zeta)


@kernel
def run_chain(
    field: Field, odds: np.ndarray, grid: Grid, random: np.ndarray, scratch: Scratch, accepted: np.ndarray
) -> None:
    """Go on from the last sentence of `grid`, and put the outcome of a step in the place of each.

    Each has room for the longest length m. `odds` is from `growth_odds`, and `random` is (sentences, m + 1, DRAWS),
    uniform in [0, 1). `accepted` is set to the numbers of jumps and of classes that were.
    """
    cells, longest = grid.cells, len(odds) + 1
    accepted[:] = 0
    for step in range(len(grid.starts)):
        start, before = grid.starts[step], grid.starts[step - 1]  # at first, the last
        for cell in range(longest * COLUMNS):
            cells[start * COLUMNS + cell] = cells[before * COLUMNS + cell]
        length = grid.lengths[step - 1]
        grid.lengths[step] = _jump(field, odds, cells, start, length, random[step, longest], scratch)
        accepted[0] += grid.lengths[step] != length
        accepted[1] += sweep(field, cells, start, grid.lengths[step], 1.0, random[step], scratch)


@kernel
def sweep(
    field: Field, cells: np.ndarray, start: int, length: int, heat: float, random: np.ndarray, scratch: Scratch
) -> int:
    """Draw each word anew, with all weights but unigrams' times `heat`. Returns how many classes were accepted."""
    accepted = 0
    for i in range(length):
        row, here = start + i, (start + i) * COLUMNS
        held = chosen = cells[here + CLASS]
        total = _weigh(field, cells, row, heat, scratch, _CLASSES)
        proposed = _draw(scratch, _CLASSES, len(field.first_word) - 1, total, random[i, FOR_CLASS])
        mass, place = _weigh(field, cells, row, heat, scratch, _HELD), _HELD
        if proposed != held:
            cells[here + CLASS] = proposed
            rival = _weigh(field, cells, row, heat, scratch, _PROPOSED)
            if random[i, TO_ACCEPT] <= np.exp(rival - mass):
                chosen, mass, place = proposed, rival, _PROPOSED
        accepted += chosen == proposed
        first, stop = field.first_word[chosen], field.first_word[chosen + 1]
        cells[here + CLASS] = chosen
        cells[here + WORD] = first + _draw(scratch, place, stop - first, mass, random[i, FOR_WORD])
    return accepted


@kernel
def _jump(
    field: Field, odds: np.ndarray, cells: np.ndarray, start: int, length: int, random: np.ndarray, scratch: Scratch
) -> int:
    """Try to append a word or to drop the last. Returns the new length."""
    if len(odds) == 0:
        return length
    grow = length == 1 or (length <= len(odds) and random[FOR_DIRECTION] < 0.5)
    shorter = length if grow else length - 1
    row, here = start + shorter, (start + shorter) * COLUMNS
    chosen, word = cells[here + CLASS], cells[here + WORD]
    total = _weigh(field, cells, row, 1.0, scratch, _CLASSES)
    if grow:
        chosen = cells[here + CLASS] = _draw(scratch, _CLASSES, len(field.first_word) - 1, total, random[FOR_CLASS])
    mass = _weigh(field, cells, row, 1.0, scratch, _HELD)
    if grow:
        first, stop = field.first_word[chosen], field.first_word[chosen + 1]
        word = first + _draw(scratch, _HELD, stop - first, mass, random[FOR_WORD])
    cells[here + WORD] = cells[here + CLASS] = EDGE
    # The last word adds A + B to the score, and is proposed with log probability A + B - total - mass.
    ending = score_row(field.features, field.weights, cells, row, scratch.found)
    for_longer = odds[shorter - 1] + total + mass - ending
    if (random[TO_ACCEPT] <= np.exp(for_longer if grow else -for_longer)) != grow:
        return shorter
    cells[here + WORD], cells[here + CLASS] = word, chosen
    return shorter + 1


@kernel
def _weigh(field: Field, cells: np.ndarray, row: int, heat: float, scratch: Scratch, place: int) -> float:
    """Put A of all classes in `scratch.scores[place]`, or B of the words of the row's class. Returns log sum exp."""
    scores, holes, count = scratch.scores[place], field.class_holes, len(field.first_word) - 1
    if place != _CLASSES:
        own = cells[row * COLUMNS + CLASS]
        holes, count = field.word_holes, field.first_word[own + 1] - field.first_word[own]
    for i in range(0, count, WIDTH):
        lanes.store(scores, i, lanes.fill(0.0))
    lanes.store(scores, count, lanes.fill(-np.inf))
    add_scores(holes, field.weights, cells, row, heat, scratch.found, scores)

    peaks = lanes.load(scores, 0)
    for i in range(WIDTH, count, WIDTH):
        peaks = lanes.maximum(peaks, lanes.load(scores, i))
    lanes.store(scratch.lane, 0, peaks)
    peak = scratch.lane[0]
    for i in range(1, WIDTH):
        peak = max(peak, scratch.lane[i])
    sums = lanes.fill(0.0)
    for i in range(0, count, WIDTH):
        sums += lanes.exp(lanes.load(scores, i) - peak)
    return float(peak) + np.log(lanes.total(sums))


@kernel
def _draw(scratch: Scratch, place: int, count: int, log_total: float, uniform: float) -> int:
    """One of the candidates that `_weigh` scored. If rounding leaves their sum short of `uniform`, the last."""
    for first in range(0, count, WIDTH):
        shares = lanes.exp(lanes.load(scratch.scores[place], first) - log_total)
        together = lanes.total(shares)
        if uniform < together:
            lanes.store(scratch.lane, 0, shares)
            for i in range(WIDTH):
                uniform -= scratch.lane[i]
                if uniform < 0:
                    return first + i
        else:
            uniform -= together
    return count - 1
