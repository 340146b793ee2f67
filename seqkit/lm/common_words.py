"""A training text without sentence marks, in which the rare words are one. Word classes and random fields use it."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from seqkit.errors import InputError, log
from seqkit.lm.corpus import END, UNKNOWN, Corpus, read_corpus
from seqkit.lm.training_text import read_word_list

MAX_WORDS = 65_000  # different ones; a random field numbers them in 16 bits


class CommonText(NamedTuple):
    words: list[str]  # each occurs in the text
    tokens: np.ndarray  # (running words,) int32
    lengths: np.ndarray  # (sentences,) int64, none of them 0
    unknown: int  # or -1, if the text has no use for it
    rare: list[str]  # the words that the unknown word stands for


def read_common_text(
    texts: Sequence[str], min_count: int, *, vocab: str | None = None, keyed: bool | None = False
) -> CommonText:
    """Read texts, with words that are rarer than `min_count`, or not in the file `vocab`, as the unknown word."""
    text = merge_rare_words(read_corpus(texts, read_word_list(vocab) if vocab else None, keyed), min_count)
    if text.rare:
        log.info("%d rare words count as %s", len(text.rare), text.words[text.unknown])
    return text


def merge_rare_words(corpus: Corpus, min_count: int) -> CommonText:
    """Words seen fewer than `min_count` times become the unknown word, as do all but the `MAX_WORDS` commonest."""
    kept = min(corpus.common(max(min_count, 1)), END + 1 + MAX_WORDS)
    if kept == END + 1:
        raise InputError(f"no word occurs {min_count} times or more; give more text, or lower --min-count")
    lengths = np.diff(np.flatnonzero(corpus.tokens == END), prepend=-1) - 1
    tokens = corpus.tokens[corpus.tokens != END]
    tokens[tokens >= kept] = UNKNOWN
    used = np.bincount(tokens) > 0
    ids = (np.cumsum(used) - 1).astype(np.int32)
    words = [corpus.words[word] for word in np.flatnonzero(used)]
    rare = corpus.words[kept : corpus.common(1)]
    return CommonText(words, ids[tokens], lengths[lengths > 0], int(ids[UNKNOWN]), rare)
