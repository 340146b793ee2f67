"""Linear interpolation of language models of any kinds."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from seqkit.errors import InputError
from seqkit.io.files import AnyPath
from seqkit.io.sentences import EOS, read_sentences
from seqkit.io.vocabulary import Vocabulary
from seqkit.lm.ngram import UNKNOWN_SPELLINGS
from seqkit.lm.scoring import LanguageModel, notes_of, scores_whole_sentences, word_ids
from seqkit.lm.trie import LN10
from seqkit.native.threads import ordered_map

_MAX_ITERATIONS, _TOLERANCE = 1000, 1e-7


class Interpolation:
    """The weighted mean of several models' probabilities for each word, computed as it is needed.

    As in `seqkit.lm.mixing`, a model gives nothing to a word that only others know. If one of the models scores whole
    sentences, the mean is of the sentences' probabilities.
    """

    def __init__(self, models: Sequence[LanguageModel], weights: Sequence[float]) -> None:
        self.models, self.shares = models, checked_shares(weights, len(models))
        self.whole_sentences = any(map(scores_whole_sentences, models))
        self.notes: dict[str, str | float] = {}
        for number, model in enumerate(models, 1):
            self.notes |= {f"{name}_of_model_{number}": note for name, note in notes_of(model).items()}
        indexes, unknown = [word_ids(model) for model in models], UNKNOWN_SPELLINGS
        spelling = next((model.vocabulary.words()[model.unknown] for model in models if model.unknown >= 0), "")
        self.words = list(dict.fromkeys(spelling if w in unknown else w for index in indexes for w in index))
        self.eos = self.words.index(EOS)
        self.unknown = self.words.index(spelling) if spelling else -1
        # Each model's id of each word, or -1. The last entry is where token -1 looks.
        self.own_ids = [np.array([*(index.get(w, -1) for w in self.words), -1], np.int32) for index in indexes]

    @cached_property
    def vocabulary(self) -> Vocabulary:
        return Vocabulary(self.words)

    def logprobs(self, tokens: np.ndarray) -> np.ndarray:
        parts = self.parts(tokens) + np.log(self.shares)[:, None]
        peak, logprobs = parts.max(axis=0), np.zeros(len(tokens))
        places = tokens == self.eos if self.whole_sentences else slice(None)
        logprobs[places] = (peak + np.log(np.exp(parts - peak).sum(axis=0))) / LN10
        return logprobs

    def parts(self, tokens: np.ndarray) -> np.ndarray:
        """Each model's natural log probabilities: (models, tokens), or (models, sentences) for whole sentences."""
        parts = np.empty((len(self.models), len(tokens)))
        for part, model, ids in zip(parts, self.models, self.own_ids, strict=True):
            own = ids[tokens]
            part[:] = LN10 * model.logprobs(own)
            if not self.whole_sentences:
                part[(own < 0) & (tokens >= 0)] = -np.inf
        if self.whole_sentences:
            return np.add.reduceat(parts, np.append(0, np.flatnonzero(tokens == self.eos)[:-1] + 1), axis=1)
        return parts


def checked_shares(weights: Sequence[float], models: int) -> np.ndarray:
    """Weights as typed, made to sum to exactly one."""
    shares = np.array(weights, np.float64)
    if len(shares) != models or not (shares > 0).all() or not abs(shares.sum() - 1) < 0.011:
        raise InputError(f"give {models} weights, one for each model, that are above 0 and sum to 1")
    return shares / shares.sum()


def tune_weights(models: Sequence[LanguageModel], text: AnyPath, *, keyed: bool | None = False) -> list[float]:
    """The weights under which the interpolated models find a held-out text likeliest, by expectation-maximisation."""
    weights = np.full(len(models), 1 / len(models))
    mixture = Interpolation(models, weights.tolist())
    blocks = (block.tokens for block in read_sentences(text, mixture.vocabulary, keyed=keyed))
    parts = np.hstack(list(ordered_map(mixture.parts, blocks)))
    probs = np.exp(parts - parts.max(axis=0))
    for _ in range(_MAX_ITERATIONS):
        before, weights = weights, weights * (probs @ (1 / (weights @ probs))) / probs.shape[1]
        if np.abs(weights - before).max() < _TOLERANCE:
            break
    weights = weights.clip(1e-6)  # so that no model's words become impossible
    return (weights / weights.sum()).tolist()
