"""Word classes by the exchange algorithm (Kneser and Ney, 1993; Martin, Liermann and Ney, 1998).

With F(n) = n log n, the log-likelihood of a class bigram model is, but for a constant,

    J = sum over c, d of F(N(c, d)) - 2 sum over c of F(N(c))

Each word in turn moves to the class where J is highest. Only the terms that the move changes are computed.
"""

from typing import NamedTuple

import numpy as np

from seqkit.lm.common_words import CommonText
from seqkit.native import kernel
from seqkit.native.casts import unsigned

_AFTER, _BEFORE = range(2)
_TIE = 1e-11  # of the largest F: a smaller gain may be rounding


class Clustering(NamedTuple):
    classes: np.ndarray  # (words,) from 0, with none empty
    objectives: list[float]  # J at the start, and after each pass


class _Neighbours(NamedTuple):
    """The other words that come after each word (side 0) and before it (side 1)."""

    first: np.ndarray  # (2, words + 1) where each word's list begins
    word: np.ndarray  # (2, bigrams)
    times: np.ndarray  # (2, bigrams)
    repeats: np.ndarray  # (words,) how often it follows itself
    frequency: np.ndarray  # (words,)


class _Counts(NamedTuple):
    pairs: np.ndarray  # (2, classes, classes): [side, d, c] is how often class d is on that side of class c
    terms: np.ndarray  # F of `pairs`
    totals: np.ndarray  # (classes,) N(c)


def cluster(text: CommonText, num_classes: int, num_iters: int) -> Clustering:
    """Put the words into `num_classes` classes, or one each if there are fewer. Stops when a pass moves none."""
    size = len(text.words)
    num_classes = min(num_classes, size)
    inside = np.ones(len(text.tokens), bool)
    inside[np.cumsum(text.lengths) - 1] = False
    left, right = text.tokens[inside].astype(np.int64), text.tokens[1:][inside[:-1]].astype(np.int64)
    neighbours = _neighbours(left, right, np.bincount(text.tokens))

    order = np.argsort(-neighbours.frequency, kind="stable")
    classes = np.empty(size, np.int64)
    classes[order] = np.minimum(np.arange(size), num_classes - 1)
    f = np.arange(len(text.tokens) + 1, dtype=np.float64)
    f[1:] *= np.log(f[1:])
    pairs = np.bincount(classes[left] * num_classes + classes[right], minlength=num_classes**2)
    pairs = pairs.reshape(num_classes, num_classes).astype(np.int32)
    pairs = np.ascontiguousarray([pairs.T, pairs])
    counts = _Counts(pairs, f[pairs], np.bincount(classes[text.tokens]))

    objectives = [float(counts.terms[_AFTER].sum() - 2 * f[counts.totals].sum())]
    beside, gains = np.zeros((2, num_classes), np.int32), np.zeros(num_classes)
    for _ in range(num_iters):
        gain = _exchange(neighbours, counts, f, order, classes, beside, gains)
        objectives.append(objectives[-1] + gain)
        if gain == 0:
            break
    return Clustering(classes, objectives)


def _neighbours(left: np.ndarray, right: np.ndarray, frequency: np.ndarray) -> _Neighbours:
    size, differ = len(frequency), left != right
    firsts, words, counts = [], [], []
    for own, other in ((left, right), (right, left)):
        bigrams, count = np.unique(own[differ] * size + other[differ], return_counts=True)
        firsts.append(np.searchsorted(bigrams, np.arange(size + 1) * size))
        words.append(bigrams % size)
        counts.append(count)
    repeats = np.bincount(left[~differ], minlength=size)
    return _Neighbours(np.array(firsts), np.array(words, np.int32), np.array(counts, np.int32), repeats, frequency)


@kernel
def _exchange(
    neighbours: _Neighbours,
    counts: _Counts,
    f: np.ndarray,
    order: np.ndarray,
    classes: np.ndarray,
    beside: np.ndarray,
    gains: np.ndarray,
) -> float:
    """One pass over the words in `order`. Returns the gain in J. `beside` and `gains` are room to work in."""
    total = 0.0
    for word in order:
        held, repeats, frequency = classes[word], neighbours.repeats[word], neighbours.frequency[word]
        if counts.totals[held] == frequency:  # its class would be left empty
            continue
        for side in range(2):
            for d in range(len(gains)):
                beside[side, d] = 0
            for i in range(neighbours.first[side, word], neighbours.first[side, word + 1]):
                beside[side, classes[neighbours.word[side, i]]] += neighbours.times[side, i]
        _add(counts, f, beside, repeats, frequency, held, -1)
        _find_gains(counts, f, beside, repeats, frequency, gains)
        best = held
        for c in range(len(gains)):
            if gains[c] > gains[best] + _TIE * f[-1]:
                best = c
        _add(counts, f, beside, repeats, frequency, best, 1)
        classes[word] = best
        total += gains[best] - gains[held]
    return total


@kernel
def _add(counts: _Counts, f: np.ndarray, beside: np.ndarray, repeats: int, frequency: int, c: int, sign: int) -> None:
    """Put a word into class c, or with `sign` -1 take it out. `beside` counts the classes on its two sides."""
    counts.totals[c] += sign * frequency
    for side in range(2):
        for d in range(len(counts.totals)):
            if beside[side, d]:
                _change(counts, f, side, d, c, sign * beside[side, d])
    _change(counts, f, _AFTER, c, c, sign * repeats)


@kernel
def _change(counts: _Counts, f: np.ndarray, side: int, d: int, c: int, by: int) -> None:
    count = counts.pairs[side, d, c] + by
    counts.pairs[side, d, c] = counts.pairs[1 - side, c, d] = count
    counts.terms[side, d, c] = counts.terms[1 - side, c, d] = f[count]


@kernel
def _find_gains(
    counts: _Counts, f: np.ndarray, beside: np.ndarray, repeats: int, frequency: int, gains: np.ndarray
) -> None:
    """What J would gain in each class from a word that is now in none."""
    for c in range(len(gains)):
        # Both sides meet in N(c, c). The loop below takes them as if apart, which is undone here.
        own, after, before = counts.pairs[_AFTER, c, c], beside[_AFTER, c], beside[_BEFORE, c]
        gains[c] = f[own + after + before + repeats] - f[own + after] - f[own + before] + f[own]
        gains[c] -= 2 * (f[counts.totals[c] + frequency] - f[counts.totals[c]])
    for side in range(2):
        for d in range(len(gains)):
            added = beside[side, d]
            if added:
                pairs, terms = counts.pairs[side, d], counts.terms[side, d]
                for c in range(len(gains)):
                    gains[c] += f[unsigned(pairs[c] + added)] - terms[c]
