"""A trained recurrent language model, and its file. Scoring and sampling need numpy alone."""

import functools
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from seqkit.io.files import AnyPath
from seqkit.io.models import ModelFile, write_model
from seqkit.io.sentences import EOS
from seqkit.io.vocabulary import Vocabulary
from seqkit.lm.ngram import UNKNOWN_SPELLINGS, unpack_words
from seqkit.lm.rnn.design import Design
from seqkit.lm.rnn.options import MAX_LAYERS
from seqkit.lm.trie import LN10

KIND, VERSION = "rnn", 1

_SENTENCES = 4096  # that are scored side by side
_LOGITS = 1 << 20  # that are held at once
_LARGEST = 1e4  # of a weight; far above any that training gives, and too small for a sum to overflow


class RnnModel:
    """`words` begins with the rare words, of which the unknown word is the first, and goes on as the symbols do.

    The rare words divide the probability of symbol 0 in proportion to `rare_counts`. States are arrays of
    (sentences, layers, 2, width): each layer's output and memory.
    """

    unknown = 0

    def __init__(
        self, words: list[str], rare_counts: np.ndarray, design: Design, weights: Mapping[str, np.ndarray]
    ) -> None:
        self.words, self.rare_counts, self.design, self.weights = words, rare_counts, design, weights
        self.eos = rare = len(rare_counts)
        # Each word's row of the table, and its share of that row. The last entries are where token -1 looks.
        self.rows = design.gates + np.concatenate([np.zeros(rare, int), np.arange(1, design.symbols), [0]])
        shares = rare_counts / rare_counts.sum(dtype=float)
        self._log_shares = np.log(np.concatenate([shares, np.ones(design.symbols - 1), shares[:1]]))

    @functools.cached_property
    def vocabulary(self) -> Vocabulary:
        return Vocabulary(self.words)

    def with_weights(self, weights: Mapping[str, np.ndarray]) -> "RnnModel":
        return RnnModel(self.words, self.rare_counts, self.design, weights)

    def logprobs(self, tokens: np.ndarray) -> np.ndarray:
        """The log10 probability of each token: sentences of word ids, each ending in `eos`, with -1 for unknown."""
        starts = np.append(0, np.flatnonzero(tokens == self.eos)[:-1] + 1)
        rows, logprobs = self.rows[tokens], self._log_shares[tokens]
        for first in range(0, len(starts) if len(tokens) else 0, _SENTENCES):
            self._add_logprobs(rows, starts[first : first + _SENTENCES], logprobs)
        return logprobs / LN10

    def begin(self, count: int) -> np.ndarray:
        """The states of `count` empty sentences. Each starts from rest, by reading </s>."""
        rest = np.zeros((1, self.design.layers, 2, self.design.width), np.float32)
        return self.advance(rest, np.array([self.eos])).repeat(count, axis=0)

    def advance(self, states: np.ndarray, words: np.ndarray) -> np.ndarray:
        """The states after one more word each."""
        return self._step(states, np.arange(len(states)), self.rows[words])

    def draw(self, states: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """A next word for each state."""
        outputs, bounds = states[:, -1, 0], self.design.bounds
        rows = self._draw_within(slice(0, bounds[1]), outputs, rng)
        for gate in np.unique(rows[rows < self.design.gates]):
            rows[rows == gate] = self._draw_within(slice(*bounds[gate + 1 : gate + 3]), outputs[rows == gate], rng)
        words = rows - self.rows[self.eos] + self.eos
        rare = np.flatnonzero(words < self.eos)
        words[rare] = rng.choice(self.eos, len(rare), p=np.exp(self._log_shares[: self.eos]))
        return words

    def _add_logprobs(self, rows: np.ndarray, places: np.ndarray, logprobs: np.ndarray) -> None:
        """Walk the prefix tree of the sentences that start at `places`, so that what they share is computed once."""
        size, end = len(self.weights["bias"]), self.rows[self.eos]
        states, nodes = self.begin(1), np.zeros(len(places), int)
        while len(places):
            branches, taken = np.unique(nodes * size + rows[places], return_inverse=True)
            parents, next_rows = np.divmod(branches, size)
            logprobs[places] += self._row_logprobs(states[:, -1, 0], parents, next_rows)[taken]
            going_on = next_rows != end
            states = self._step(states, parents[going_on], next_rows[going_on])
            places, nodes = places[going_on[taken]] + 1, (going_on.cumsum() - 1)[taken[going_on[taken]]]

    def _step(self, states: np.ndarray, parents: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """The states that follow from `states[parents]` on reading `rows`."""
        weights, width = self.weights, self.design.width
        following = np.empty((len(rows), *states.shape[1:]), np.float32)
        distinct, which = np.unique(rows, return_inverse=True)
        inputs = weights["table"][distinct]
        for layer in range(self.design.layers):
            sums = (inputs @ weights[f"{layer}.input"].T + weights[f"{layer}.bias"])[which]
            sums += (states[:, layer, 0] @ weights[f"{layer}.recurrent"].T)[parents]
            admit, keep, candidate, show = sums.reshape(len(rows), 4, width).swapaxes(0, 1)
            memory = _sigmoid(keep) * states[parents, layer, 1] + _sigmoid(admit) * np.tanh(candidate)
            inputs, which = _sigmoid(show) * np.tanh(memory), np.arange(len(rows))
            following[:, layer, 0], following[:, layer, 1] = inputs, memory
        return following

    def _row_logprobs(self, outputs: np.ndarray, parents: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """The natural log probability of each of `rows` after `outputs[parents]`. `parents` is sorted."""
        logprobs = np.zeros(len(rows))
        for group, places, chosen in self.design.choices(rows):
            contexts, which = np.unique(parents[places], return_inverse=True)
            for first, logits in self._logits(group, outputs[contexts]):
                part = slice(*np.searchsorted(which, [first, first + len(logits)]))
                own = which[part] - first
                logprobs[places[part]] += logits[own, chosen[part]]
                logprobs[places[part]] -= np.log(np.exp(logits, out=logits).sum(axis=1))[own]
        return logprobs

    def _draw_within(self, group: slice, outputs: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        rows = np.empty(len(outputs), int)
        for first, logits in self._logits(group, outputs):
            running = np.exp(logits).cumsum(axis=1, dtype=float)
            targets = rng.random((len(logits), 1)) * running[:, -1:]
            rows[first : first + len(logits)] = group.start + (running >= targets).argmax(axis=1)
        return rows

    def _logits(self, group: slice, outputs: np.ndarray) -> Iterator[tuple[int, np.ndarray]]:
        """For some of `outputs` at a time: the index of the first, and their logits in a group, the highest at 0."""
        table, bias = self.weights["table"][group], self.weights["bias"][group]
        size = max(_LOGITS // len(table), 64)
        for first in range(0, len(outputs), size):
            logits = outputs[first : first + size] @ table.T
            logits += bias
            logits -= logits.max(axis=1, keepdims=True)
            yield first, logits


def _sigmoid(x: np.ndarray) -> np.ndarray:
    return 0.5 + 0.5 * np.tanh(0.5 * x)  # this form cannot overflow


def is_sound(weights: Mapping[str, np.ndarray]) -> bool:
    return all(-_LARGEST < weight.min() <= weight.max() < _LARGEST for weight in weights.values())


def write_rnn(path: AnyPath, model: RnnModel, training: Mapping[str, Any] | None = None) -> None:
    """`training` is for `seqkit info` to show."""
    info = {"words": len(model.words), "design": model.design._asdict(), "training": dict(training or {})}
    arrays = {"spellings": np.frombuffer(model.vocabulary.spellings(), np.uint8), "rare_counts": model.rare_counts}
    write_model(path, KIND, VERSION, info, {**arrays, **model.weights})


def unpack_rnn(file: ModelFile) -> RnnModel:
    """The model that `write_rnn` stored, checked."""
    words, rare_counts = unpack_words(file), file.array("rare_counts", np.int64, None)
    with file.parsing():
        design = Design(**file.info["design"])
    if not all(type(size) is int and 0 < size < 2**31 for size in design) or design.layers > MAX_LAYERS:
        raise file.damaged("the network's sizes are out of range")
    rare = len(rare_counts)
    if not 0 < rare < len(words) == rare + design.symbols - 1 or rare_counts.min() < 1:
        raise file.damaged("its words do not fit the network")
    if words[0] not in UNKNOWN_SPELLINGS or words[rare] != EOS or set(UNKNOWN_SPELLINGS) <= set(words):
        raise file.damaged(f"the unknown word or {EOS} is out of place")
    # The copies are aligned, without which BLAS is not used.
    weights = {name: file.array(name, np.float32, *shape).copy() for name, shape in design.shapes().items()}
    if not is_sound(weights):
        raise file.damaged("a weight is out of range")
    return RnnModel(words, rare_counts, design, weights)
