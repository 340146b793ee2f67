"""Interpolated modified Kneser-Ney estimation (Chen and Goodman, 1998), in bounded memory.

Every step is a pass over sorted blocks. An n-gram needs the probability of its suffix, and gets it without a search:
the pairs (word before, probability) of one order, sorted stably by that word, line up with the next order's n-grams.
"""

import logging
import math
import os
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from seqkit import defaults
from seqkit.errors import InputError
from seqkit.io.arpa import MAX_ORDER, Arpa, weights
from seqkit.io.arpa_writer import write_arpa
from seqkit.io.files import AnyPath
from seqkit.io.vocabulary import Vocabulary
from seqkit.lm.counting import Counts, count_ngrams
from seqkit.lm.ngram import NgramModel, from_arpa, is_binary_name, write_ngram
from seqkit.lm.scratch import Partition, Queue, Scratch, Sorter
from seqkit.lm.sorting import compare
from seqkit.lm.training_text import BOS_ID, EOS_ID, TrainingText, read_training_text
from seqkit.native import kernel

log = logging.getLogger(__name__)

FALLBACK_DISCOUNTS = (0.5, 1.0, 1.5)
MIN_MEMORY = 256 << 20
_PROGRAM_MEMORY = 150 << 20  # the interpreter, libraries, and buffers for text
_COMPILER_MEMORY = 130 << 20  # on top of that, in a run that compiles kernels
_BINARY_BYTES = 100  # what it takes to build the binary form, for each n-gram

Discounter = Callable[
    [np.ndarray, int], np.ndarray
]  # from an order's histogram of counts and that order, as `_discounts`


@dataclass(frozen=True)
class KneserNeyOptions:
    order: int = defaults.LM_ORDER
    prune: Sequence[int] = (0,)  # for each order, the last repeating: drop n-grams seen this often or less
    words: Sequence[str] | None = None  # a fixed vocabulary
    keyed: bool | None = False  # as in `read_sentences`
    memory: int = defaults.LM_MEMORY  # bytes, for the whole process
    temp_dir: str | None = None

    def __post_init__(self) -> None:
        if not 1 <= self.order <= MAX_ORDER:
            raise InputError(f"the order must be between 1 and {MAX_ORDER}")
        if not 1 <= len(self.prune) <= self.order or any(a > b for a, b in pairwise([0, *self.prune])):
            raise InputError(f"--prune takes 1 to {self.order} counts, none below the one before, such as 0,1")
        if self.memory < MIN_MEMORY:
            raise InputError(f"--memory must be {MIN_MEMORY >> 20}M or more")
        if self.temp_dir and not os.path.isdir(self.temp_dir):
            raise InputError(f"--temp-dir={self.temp_dir} is not a folder")

    @property
    def thresholds(self) -> list[int]:
        return [min(self.prune[min(n, len(self.prune) - 1)], 2**31 - 2) for n in range(self.order)]


class Estimate(NamedTuple):
    """A model that is worked out as it is read."""

    vocabulary: Vocabulary  # pruned words too
    counts: list[int]  # n-grams of each order
    blocks: Iterator[np.ndarray]  # sorted, lowest order first, laid out as in `seqkit.io.arpa`

    def model(self) -> NgramModel:
        ngrams = [np.empty((size, order + 2), np.int32) for order, size in enumerate(self.counts, 1)]
        room = list(ngrams)
        for rows in self.blocks:
            level = rows.shape[1] - 3
            room[level][: len(rows)], room[level] = rows, room[level][len(rows) :]
        words, listed = self.vocabulary.words(), ngrams[0][:, 0].tolist()
        if len(listed) < len(words):
            for rows in ngrams:
                rows[:, :-2] = np.searchsorted(listed, rows[:, :-2])
        return from_arpa(Arpa([words[word] for word in listed], ngrams), "the estimate")


def train_ngram(texts: Sequence[AnyPath], options: KneserNeyOptions | None = None) -> NgramModel:
    """Estimate a model from text files. The result is in memory, on top of `options.memory`."""
    with estimate(texts, options or KneserNeyOptions()) as result:
        return result.model()


def write_trained(texts: Sequence[AnyPath], out: str, options: KneserNeyOptions = KneserNeyOptions()) -> list[int]:
    """Estimate a model into a file, within `options.memory`. Returns the n-grams of each order."""
    with estimate(texts, options) as result:
        total, room = sum(result.counts), options.memory // 2 - MIN_MEMORY // 4
        if not is_binary_name(out):
            write_arpa(out, *result)
        elif max(_BINARY_BYTES, 8 * (options.order + 2)) * total > room:
            raise InputError(
                f"the binary form of {total} n-grams is built in memory, and does not fit in "
                f"--memory={options.memory >> 20}M. Raise that, or write ARPA and convert it with `seqkit lm copy`."
            )
        else:
            write_ngram(out, result.model())
        return result.counts


@contextmanager
def estimate(texts: Sequence[AnyPath], options: KneserNeyOptions) -> Iterator[Estimate]:
    """Count `texts`, and offer the model as a stream that lasts for the `with` block."""
    memory = options.memory - _PROGRAM_MEMORY
    with Scratch(memory // 8, options.temp_dir) as scratch:
        text = read_training_text(texts, options.words, options.keyed, memory, scratch)
        yield _estimate(text, options.thresholds, _discounts, memory - text.reserved, scratch)


def train_on_tokens(tokens: np.ndarray, words: list[str], order: int, discount: Discounter) -> NgramModel:
    """Estimate a model from int32 ids of `words`, which start as in `TrainingText`, with </s> after each sentence."""
    options, frequencies = KneserNeyOptions(order), np.bincount(tokens, minlength=len(words))
    frequencies[BOS_ID] = frequencies[EOS_ID]
    text = TrainingText(Vocabulary(words), frequencies, iter([tokens]), 0)
    with Scratch(0) as scratch:
        return _estimate(text, options.thresholds, discount, options.memory, scratch).model()


def _estimate(
    text: TrainingText, thresholds: list[int], discount: Discounter, memory: int, scratch: Scratch
) -> Estimate:
    scratch.allowance, block = _share_out(memory, int(text.frequencies.sum()), len(thresholds))
    partition = Partition.of(text.frequencies, block)
    counts = count_ngrams(text.tokens, thresholds, partition, scratch)

    # Every word has a unigram, seen or not, unless it is pruned. The three marks never are.
    unigrams = np.zeros((len(text.vocabulary), 3), np.int32)
    for rows in counts[0].ngrams:
        unigrams[rows[:, 0]] = rows
    listed = (unigrams[:, 1] > thresholds[0]) | (thresholds[0] == 0)
    listed[: EOS_ID + 1] = True
    unigrams[:, 0], unigrams[:, 1] = np.arange(len(unigrams)), listed * (thresholds[0] + 1)
    counts[0] = counts[0]._replace(ngrams=Queue(scratch), kept=int(listed.sum()))
    counts[0].ngrams.put(unigrams)

    discounts = [discount(level.histogram, order) for order, level in enumerate(counts, 1)]
    blocks = _smooth(counts, discounts, thresholds, text.frequencies > 0, partition, scratch)
    return Estimate(text.vocabulary, [level.kept for level in counts], blocks)


def _share_out(memory: int, tokens: int, order: int) -> tuple[int, int]:
    """The bytes that queues may hold, and the rows in a block. The rest is for passes and the allocator's slack."""
    # Small blocks stay in the cache, but sorting cuts each into a piece for every other.
    block = min(math.isqrt(tokens << 13), memory // (32 * 4 * (order + 2)))
    index = 16 * (tokens // block) ** 2  # of those pieces
    if index > memory // 4:
        raise InputError(f"{tokens} words are too many to sort in this --memory; double it")
    return max(0, memory * 2 // 5 - index - _COMPILER_MEMORY * ("numba" in sys.modules)), block


def _discounts(histogram: np.ndarray, order: int) -> np.ndarray:
    """What is taken from adjusted counts of 0, 1, 2, and 3 or more."""
    t = histogram.tolist()
    if all(t[1:4]):
        y = t[1] / (t[1] + 2 * t[2])
        discounts = [k - (k + 1) * y * t[k + 1] / t[k] for k in (1, 2, 3)]
        if min(discounts) > 0:
            return np.array([0, *discounts])
    if any(t):
        log.warning(
            "the text is too small or too regular to estimate discounts for order %d; using %g, %g and %g",
            *(order, *FALLBACK_DISCOUNTS),
        )
    return np.array([0, *FALLBACK_DISCOUNTS])


def _smooth(
    counts: list[Counts],
    discounts: list[np.ndarray],
    thresholds: list[int],
    seen: np.ndarray,
    partition: Partition,
    scratch: Scratch,
) -> Iterator[np.ndarray]:
    """Turn counts into probabilities order by order. Each order then waits for the next to give its back-offs."""
    lower, waiting = Queue(scratch), Queue(scratch)
    lower.put(np.full(len(seen), 1 / (counts[0].kept - 1), np.float32).view(np.int32))  # <s> is never predicted
    for order, level in enumerate(counts, 1):
        done, backoffs, handed_on = Queue(scratch), Queue(scratch), Sorter(scratch, partition, 0)
        for rows in level.ngrams:
            probs, gammas = lower.take(len(rows)).view(np.float32), np.empty(len(rows), np.float32)
            contexts = int(_interpolate(rows, discounts[order - 1], thresholds[order - 1], probs, gammas))
            if order == 1:
                probs[BOS_ID] = 1
            else:
                backoffs.put(np.log10(gammas[:contexts]).view(np.int32))
            if order < len(counts):
                _hand_on(rows, probs, level.lefts, handed_on, partition.block)
            weights(rows)[:, 0] = np.where(rows[:, -2] > thresholds[order - 1], np.log10(probs), np.nan)
            rows[:, -1] = 0
            done.put(rows)
        for rows in waiting:
            is_context = rows[:, -3] != EOS_ID if order > 2 else seen & (rows[:, 0] != EOS_ID)
            rows[:, -1][is_context] = backoffs.take(int(np.count_nonzero(is_context)))
            yield _unpruned(rows)
        lower, waiting = Queue(scratch), done
        for pairs in handed_on:
            lower.put(pairs[:, 1].copy())
    yield from map(_unpruned, waiting)


def _hand_on(ngrams: np.ndarray, probs: np.ndarray, lefts: Queue, sorter: Sorter, block: int) -> None:
    """Give `sorter` a pair (word, probability) for each word that was seen before each n-gram."""
    fans = np.where(ngrams[:, 0] == BOS_ID, 0, ngrams[:, -1])
    ends = np.cumsum(fans)
    for start, stop in pairwise([0, *np.searchsorted(ends, range(2 * block, ends[-1], 2 * block)), len(ngrams)]):
        repeated = np.repeat(probs[start:stop].view(np.int32), fans[start:stop])
        sorter.put(np.stack([lefts.take(len(repeated)), repeated], axis=1))


def _unpruned(rows: np.ndarray) -> np.ndarray:
    pruned = np.isnan(weights(rows)[:, 0])
    return rows[~pruned] if pruned.any() else rows


@kernel
def _interpolate(rows: np.ndarray, discounts: np.ndarray, threshold: int, probs: np.ndarray, gammas: np.ndarray) -> int:
    """Replace the lower order's `probs` by those of `rows`. Writes each context's weight, and returns their number."""
    order, start, contexts = rows.shape[1] - 2, 0, 0
    total = spare = 0.0
    for row in range(len(rows)):
        count = rows[row, -1]
        total += count
        spare += discounts[min(count, 3)] if rows[row, -2] > threshold else count
        if row + 1 == len(rows) or compare(rows, row, rows, row + 1, 0, order - 1):
            for i in range(start, row + 1):
                probs[i] = (rows[i, -1] - discounts[min(rows[i, -1], 3)] + spare * probs[i]) / total
            gammas[contexts] = spare / total
            start, contexts, total, spare = row + 1, contexts + 1, 0.0, 0.0
    return contexts
