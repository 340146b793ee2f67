"""Annealed importance sampling (Neal, 2001), which gives normalisers, and sentences drawn from a trained model.

A chain starts from the unigram features alone, which can be sampled exactly. The other weights are turned up from 0 to
their full size, with one sweep at each step.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from seqkit.lm.trf.features import Features, score_row
from seqkit.lm.trf.sampler import DRAWS, Field, Scratch, build_field, scratch_for, sweep
from seqkit.lm.trf.templates import COLUMNS, MARGIN, WORD, lay_out
from seqkit.native import kernel
from seqkit.native.threads import ordered_map

_ENUMERABLE = 100_000  # sentences of one length
_EVERY_LENGTH, _STRIDE = 8, 1.25  # log Z is nearly straight, so past 8 words it is measured at lengths this far apart
_SWEEPS_AT_ONCE = 1000


class Estimate(NamedTuple):
    log_z: np.ndarray  # (lengths,) from 1
    spread: np.ndarray  # (lengths,) the standard deviation of the chains' log weights; 0 where log Z is exact


class Annealer:
    """`classes` holds each word's class, as `build_field` takes them."""

    def __init__(self, features: Features, weights: np.ndarray, classes: np.ndarray) -> None:
        self._features, self._classes = features, classes
        self._field = build_field(features, weights, classes)
        self._unigrams = np.zeros(len(classes))
        for template, values in (("w", np.arange(len(classes))), ("c", classes)):
            if template in features.keys:
                keys, first = features.keys[template], features.first[template]
                by_value = np.zeros(1 << 16)
                by_value[keys.astype(np.uint16)] = weights[first : first + len(keys)]
                self._unigrams += by_value[values]
        self._log_total = np.logaddexp.reduce(self._unigrams)

    def run(self, length: int, num_steps: int, random: np.random.Generator) -> tuple[np.ndarray, float]:
        """One chain's last sentence, and its log weight: the log of an unbiased estimate of Z."""
        words = random.choice(len(self._classes), length, p=np.exp(self._unigrams - self._log_total))
        cells, scratch = lay_out(words, np.array([length]), self._classes).cells, scratch_for(self._field)
        heats = 1 / (1 + np.exp(-np.linspace(-4, 4, num_steps + 1)))
        heats = (heats - heats[0]) / (heats[-1] - heats[0])
        log_weight = length * self._log_total
        for done in range(0, num_steps, _SWEEPS_AT_ONCE):
            part = heats[done : done + _SWEEPS_AT_ONCE + 1]
            uniform = random.random((len(part) - 1, length, DRAWS))
            log_weight += _anneal(self._field, self._unigrams, cells, part, uniform, scratch)
        return cells[WORD::COLUMNS][MARGIN:-MARGIN], log_weight

    def estimate(self, longest: int, num_chains: int, num_steps: int, seed: int) -> Estimate:
        """log Z of each length up to `longest`: exact where its sentences are few enough to be listed."""
        lengths = list(_measured_lengths(longest))
        annealed = [length for length in lengths if not is_enumerable(len(self._classes), length)]

        def log_weight(chain: tuple[int, int]) -> float:
            return self.run(chain[0], num_steps, np.random.default_rng([seed, num_steps, *chain]))[1]

        chains = ((length, chain) for length in annealed for chain in range(num_chains))
        log_weights = np.reshape(list(ordered_map(log_weight, chains)), (-1, num_chains))
        exact = [
            exact_log_z(self._features, self._field.weights, self._classes, length)
            for length in lengths[: len(lengths) - len(annealed)]
        ]
        log_z = [*exact, *(np.logaddexp.reduce(log_weights, axis=1) - np.log(num_chains))]
        spread = [*np.zeros(len(exact)), *log_weights.std(axis=1)]
        return Estimate(*(np.interp(np.arange(1, longest + 1), lengths, values) for values in (log_z, spread)))


def is_enumerable(words: int, length: int) -> bool:
    return words**length <= _ENUMERABLE


def exact_log_z(features: Features, weights: np.ndarray, classes: np.ndarray, length: int) -> float:
    """The sum over every sentence of that length."""
    size = len(classes)
    sentences = np.arange(size**length)[:, None] // size ** np.arange(length) % size
    grid = lay_out(sentences.ravel(), np.full(len(sentences), length), classes)
    return float(np.logaddexp.reduce(features.scores(weights, grid)))


def _measured_lengths(longest: int) -> Iterator[int]:
    length = 1
    while length < longest:
        yield length
        length = length + 1 if length < _EVERY_LENGTH else round(length * _STRIDE)
    yield longest


@kernel
def _anneal(
    field: Field, unigrams: np.ndarray, cells: np.ndarray, heats: np.ndarray, random: np.ndarray, scratch: Scratch
) -> float:
    """Take the sentence in `cells` from the first of `heats` to the last. Returns what its log weight gains."""
    length, gain = random.shape[1], 0.0
    for step in range(len(random)):
        others = 0.0  # the score without the unigrams
        for row in range(MARGIN, MARGIN + length + 1):
            others += score_row(field.features, field.weights, cells, row, scratch.found)
            if row < MARGIN + length:
                others -= unigrams[cells[row * COLUMNS + WORD]]
        gain += (heats[step + 1] - heats[step]) * others
        sweep(field, cells, MARGIN, length, heats[step + 1], random[step], scratch)
    return gain
