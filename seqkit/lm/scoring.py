"""Scoring texts with a language model of any kind."""

from collections.abc import Iterator
from typing import NamedTuple, Protocol

import numpy as np

from seqkit.io.files import AnyPath
from seqkit.io.sentences import Sentences, read_sentences
from seqkit.io.vocabulary import Vocabulary
from seqkit.native.threads import ordered_map


class LanguageModel(Protocol):
    """What scoring asks of a model. Tokens are sentences of word ids, each ending in `eos`.

    A model that has no probabilities for single words sets `whole_sentences = True`, and may share a sentence's log
    probability out among its tokens in any way.
    """

    eos: int
    unknown: int  # or -1

    @property
    def vocabulary(self) -> Vocabulary: ...

    def logprobs(self, tokens: np.ndarray) -> np.ndarray:
        """The log10 probability of each token, where -1 is a word outside the vocabulary."""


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
    perplexity_without_oov: float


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
    known = _ten_to((of_unknowns - total) / (tokens - unknowns))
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
