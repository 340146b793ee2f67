"""Drawing sentences from a language model of any kind."""

from collections.abc import Iterator
from typing import Any, Protocol

import numpy as np

from seqkit import defaults
from seqkit.lm import ngram_sampling
from seqkit.lm.interpolation import Interpolation
from seqkit.lm.ngram import NgramModel
from seqkit.lm.scoring import LanguageModel, scores_whole_sentences

_BATCH = 256  # sentences that grow side by side


class Predictor(Protocol):
    """A model that draws one word after another. States are an array with a row for each sentence."""

    def begin(self, count: int) -> Any:
        """The states of `count` empty sentences."""

    def advance(self, states: Any, words: np.ndarray) -> Any:
        """The states after one more word each, where -1 is a word outside the vocabulary."""

    def draw(self, states: Any, rng: np.random.Generator) -> np.ndarray:
        """A next word for each state."""


def sample(model: LanguageModel, *, seed: int = 0, max_words: int = defaults.SAMPLE_MAX_WORDS) -> Iterator[list[str]]:
    """An endless stream of sentences, of at most `max_words` words."""
    if isinstance(model, NgramModel):
        return ngram_sampling.sample(model, seed=seed, max_words=max_words)
    if not scores_whole_sentences(model):
        mixture = model if isinstance(model, Interpolation) else Interpolation([model], [1])
        return _word_by_word(mixture, np.random.default_rng(seed), max_words)
    if isinstance(model, Interpolation):
        return _sentence_by_sentence(model, np.random.default_rng(seed), max_words)
    return model.sample(seed=seed, max_words=max_words)  # type: ignore[attr-defined]


def _sentence_by_sentence(mixture: Interpolation, rng: np.random.Generator, max_words: int) -> Iterator[list[str]]:
    streams = [sample(model, seed=int(rng.integers(2**31)), max_words=max_words) for model in mixture.models]
    while True:
        yield from (next(streams[model]) for model in rng.choice(len(streams), _BATCH, p=mixture.shares))


def _word_by_word(mixture: Interpolation, rng: np.random.Generator, max_words: int) -> Iterator[list[str]]:
    """Each word comes from one of the models, chosen by their shares, and then all of them read it."""
    predictors = [_predictor(model) for model in mixture.models]
    joint_ids = [np.argsort(own)[np.count_nonzero(own < 0) :] for own in mixture.own_ids]
    while True:
        sentences: list[list[str]] = [[] for _ in range(_BATCH)]
        growing, states = np.arange(_BATCH), [predictor.begin(_BATCH) for predictor in predictors]
        for _ in range(max_words):
            words, chosen = np.empty_like(growing), rng.choice(len(predictors), len(growing), p=mixture.shares)
            for model, predictor in enumerate(predictors):
                words[chosen == model] = joint_ids[model][predictor.draw(states[model][chosen == model], rng)]
            going_on = words != mixture.eos
            if not going_on.any():
                break
            growing, words = growing[going_on], words[going_on]
            for sentence, word in zip(growing.tolist(), words.tolist(), strict=True):
                sentences[sentence].append(mixture.words[word])
            for model, predictor in enumerate(predictors):
                states[model] = predictor.advance(states[model][going_on], mixture.own_ids[model][words])
        yield from sentences


def _predictor(model: Any) -> Predictor:
    return ngram_sampling.NgramPredictor(model) if isinstance(model, NgramModel) else model
