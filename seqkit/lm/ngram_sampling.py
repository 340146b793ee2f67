"""Drawing sentences from a back-off model."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from seqkit import defaults
from seqkit.errors import InputError
from seqkit.lm.backoffs import probability
from seqkit.lm.ngram import NgramModel
from seqkit.lm.trie import Trie, child, children, lower_logprob, step, sweep
from seqkit.native import kernel

_BATCH = 1 << 14  # tokens
_PATIENCE = 10_000_000  # rejections of one draw
_UNSOUND = "the model's probabilities are too far from summing to one to be sampled; `lm prune` mends that"


class _Masses(NamedTuple):
    """Per node. Not every ARPA file sums to one, so nothing here assumes it."""

    running: np.ndarray  # the probability of this n-gram and its earlier siblings
    total: np.ndarray  # that of all words after this context, listed or not


def sample(model: NgramModel, *, seed: int = 0, max_words: int = defaults.SAMPLE_MAX_WORDS) -> Iterator[list[str]]:
    """An endless stream of sentences. One that reaches `max_words` is cut off there."""
    masses = _masses(model)
    random, tokens = np.random.SeedSequence(seed).generate_state(1, np.uint64), np.empty(_BATCH, np.int32)
    progress = np.array([model.start, 0])
    sentence: list[str] = []
    while _draw_tokens(model.trie, masses, model.start, model.eos, max_words, random, progress, tokens):
        for token in tokens.tolist():
            if token == model.eos:
                yield sentence
                sentence = []
            else:
                sentence.append(model.words[token])
    raise InputError(_UNSOUND)


class NgramPredictor:
    """A `sampling.Predictor`, whose states are nodes of the trie."""

    def __init__(self, model: NgramModel) -> None:
        self.model, self._masses = model, _masses(model)

    def begin(self, count: int) -> np.ndarray:
        return np.full(count, self.model.start)

    def advance(self, states: np.ndarray, words: np.ndarray) -> np.ndarray:
        states = states.copy()
        _advance(self.model.trie, states, np.where(words < 0, self.model.unknown, words))
        return states

    def draw(self, states: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        words = np.empty_like(states)
        _draw_each(self.model.trie, self._masses, states, rng.integers(2**64, size=1, dtype=np.uint64), words)
        if (words < 0).any():
            raise InputError(_UNSOUND)
        return words


def _masses(model: NgramModel) -> _Masses:
    masses = _Masses(*np.zeros((2, len(model.trie.word))))
    sweep(_weigh, model.trie, model.bos, masses)
    return masses


@kernel
def _weigh(trie: Trie, first: int, last: int, bos: int, masses: _Masses) -> None:
    for context in range(first, last):
        start, stop = children(trie, context)
        running = below = 0.0
        for node in range(start, stop):
            if trie.word[node] != bos:
                running += probability(trie.logprob[node])
                below += probability(lower_logprob(trie, context, node))
            masses.running[node] = running
        unlisted = masses.total[trie.suffix[context]] - below if context else 0.0
        masses.total[context] = running + (probability(trie.backoff[context]) * unlisted if unlisted > 1e-9 else 0.0)


@kernel
def _uniform(random: np.ndarray) -> float:
    """The next number in [0, 1), by SplitMix64."""
    random[0] += np.uint64(0x9E3779B97F4A7C15)
    z = (random[0] ^ (random[0] >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return ((z ^ (z >> np.uint64(31))) >> np.uint64(11)) / 2.0**53


@kernel
def _draw(trie: Trie, masses: _Masses, state: int, random: np.ndarray) -> int:
    """A word after `state`, or -1. After backing off, a word that the longer context lists is drawn again."""
    context = state
    for _ in range(_PATIENCE):
        start, stop = children(trie, context)
        target = _uniform(random) * masses.total[context]
        if start == stop or not target < masses.running[stop - 1]:
            context = trie.suffix[context]
            continue
        word = trie.word[start + np.searchsorted(masses.running[start:stop], target, side="right")]
        longer, refuser = state, -1
        while longer != context:
            if child(trie, longer, word) >= 0:
                refuser = longer
            longer = trie.suffix[longer]
        if refuser < 0:
            return word
        context = trie.suffix[refuser]
    return -1


@kernel
def _draw_each(trie: Trie, masses: _Masses, states: np.ndarray, random: np.ndarray, words: np.ndarray) -> None:
    for i in range(len(states)):
        words[i] = _draw(trie, masses, states[i], random)


@kernel
def _advance(trie: Trie, states: np.ndarray, words: np.ndarray) -> None:
    for i in range(len(states)):
        states[i] = step(trie, states[i], words[i])[1] if words[i] >= 0 else 0


@kernel
def _draw_tokens(
    trie: Trie,
    masses: _Masses,
    start: int,
    eos: int,
    max_words: int,
    random: np.ndarray,
    progress: np.ndarray,
    tokens: np.ndarray,
) -> bool:
    """Fill `tokens`, going on from the state and sentence length in `progress`. Returns whether that worked."""
    state, length = progress[0], progress[1]
    for i in range(len(tokens)):
        tokens[i] = _draw(trie, masses, state, random) if length < max_words else eos
        if tokens[i] < 0:
            return False
        state, length = (start, 0) if tokens[i] == eos else (step(trie, state, tokens[i])[1], length + 1)
    progress[0], progress[1] = state, length
    return True
