"""A training text as one array, for the models that pass over it many times."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from seqkit.io.files import AnyPath
from seqkit.lm.scratch import Scratch
from seqkit.lm.training_text import BOS_ID, EOS_ID, UNKNOWN_ID, read_training_text

UNKNOWN, END = 0, 1  # the ids of the unknown word and of </s>

_MEMORY = 1 << 34  # bytes, which allows 40 million different words


class Corpus(NamedTuple):
    words: list[str]  # the unknown word, </s>, and then the rest by falling frequency
    tokens: np.ndarray  # int32 ids, with </s> after each sentence
    frequencies: np.ndarray  # (words,) int64

    def common(self, min_count: int) -> int:
        """The number of first words that are left without those seen fewer than `min_count` times."""
        return END + 1 + int(np.count_nonzero(self.frequencies[END + 1 :] >= min_count))


def read_corpus(texts: Sequence[AnyPath], words: Sequence[str] | None = None, keyed: bool | None = None) -> Corpus:
    """Read texts as `lm train` does. If `words` is given, all others become the unknown word."""
    with Scratch(_MEMORY) as scratch:
        text = read_training_text(texts, words, keyed, _MEMORY, scratch)
        marks = [UNKNOWN_ID, EOS_ID]
        by_frequency = np.argsort(-text.frequencies, kind="stable")
        order = np.append(marks, by_frequency[~np.isin(by_frequency, [*marks, BOS_ID])])
        ids = np.zeros(len(text.frequencies), np.int32)
        ids[order] = np.arange(len(order))
        tokens = np.concatenate([ids[piece] for piece in text.tokens])
    spellings = text.vocabulary.words()
    return Corpus([spellings[word] for word in order.tolist()], tokens, text.frequencies[order])
