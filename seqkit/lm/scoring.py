"""Scoring texts with a language model of any kind."""

from collections.abc import Iterator
from typing import NamedTuple, Protocol

import numpy as np

from seqkit.io.files import AnyPath
from seqkit.io.sentences import Sentences, read_sentences
from seqkit.io.vocabulary import Vocabulary
from seqkit.lm.ngram import UNKNOWN_SPELLINGS
from seqkit.native.threads import ordered_map


class LanguageModel(Protocol):
    """What scoring asks of a model. Tokens are sentences of word ids, each ending in `eos`.

    To be sampled, a model is also a `sampling.Predictor`. One that has no probabilities for single words sets
    `whole_sentences = True` instead, has a method like `sampling.sample`, and may share a sentence's log probability
    out among its tokens in any way. A model may have `notes`, a dict that is reported with its perplexity, and
    `for_rescoring()`, which gives a form of it that is better at ranking hypotheses.
    """

    eos: int
    unknown: int  # or -1

    @property
    def vocabulary(self) -> Vocabulary: ...

    def logprobs(self, tokens: np.ndarray) -> np.ndarray:
        """The log10 probability of each token, where -1 is a word outside the vocabulary."""


def scores_whole_sentences(model: LanguageModel) -> bool:
    return getattr(model, "whole_sentences", False)


def notes_of(model: LanguageModel) -> dict[str, str | float]:
    return getattr(model, "notes", {})


def word_ids(model: LanguageModel) -> dict[str, int]:
    """The id of each of a model's words, with its unknown word under every spelling."""
    index = {word: number for number, word in enumerate(model.vocabulary.words())}
    return index | dict.fromkeys(UNKNOWN_SPELLINGS if model.unknown >= 0 else (), model.unknown)


class LineScore(NamedTuple):
    label: str | int  # the key, or the line's number
    logprob: float  # log10
    oov: int  # words outside the vocabulary


class Perplexity(NamedTuple):
    sentences: int
    words: int
    oov: int
    logprob: float  # log10
    perplexity: float | None  # None if there are OOV words and the model has no unknown word
    perplexity_without_oov: float | None  # None if there are OOV words and the model scores whole sentences


def score_lines(model: LanguageModel, text: AnyPath, *, keyed: bool | None = False) -> Iterator[LineScore]:
    """Score each line that is not blank."""
    for block, logprobs, oov in _scored(model, text, keyed):
        starts = np.append(0, block.ends[:-1])
        totals, unknowns = np.add.reduceat(logprobs, starts), np.add.reduceat(oov, starts, dtype=np.int64)
        yield from map(LineScore, block.keys() if keyed else block.numbers.tolist(), totals.tolist(), unknowns.tolist())


def perplexity(model: LanguageModel, text: AnyPath, *, keyed: bool | None = False) -> Perplexity:
    """Perplexity over the words and sentence ends of a text."""
    tokens = sentences = unknowns = 0
    total = of_unknowns = 0.0
    for block, logprobs, oov in _scored(model, text, keyed):
        tokens += len(logprobs)
        sentences += int(np.count_nonzero(block.tokens == model.eos))
        unknowns += int(np.count_nonzero(oov))
        total += float(logprobs.sum())
        of_unknowns += float(logprobs[oov].sum())
    overall = None if unknowns and model.unknown < 0 else _ten_to(-total / tokens)
    inseparable = unknowns and scores_whole_sentences(model)
    known = None if inseparable else _ten_to((of_unknowns - total) / (tokens - unknowns))
    return Perplexity(sentences, tokens - sentences, unknowns, total, overall, known)


def _ten_to(power: float) -> float:
    return 10 ** min(power, 300)


def _scored(
    model: LanguageModel, text: AnyPath, keyed: bool | None
) -> Iterator[tuple[Sentences, np.ndarray, np.ndarray]]:
    """Blocks of text, with each token's log probability and whether it is unknown, or is the unknown word itself."""

    def score(block: Sentences) -> tuple[Sentences, np.ndarray, np.ndarray]:
        return block, model.logprobs(block.tokens), (block.tokens < 0) | (block.tokens == model.unknown)

    return ordered_map(score, read_sentences(text, model.vocabulary, keyed=keyed))
