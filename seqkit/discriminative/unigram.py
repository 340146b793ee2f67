"""The weak language model that proposes competitors: a unigram over the pronunciations in the training transcripts.

A stronger model would hide the acoustic confusions that training is to learn from (Schlüter et al. 1999). Its words are
pronunciations, so homophones, which no acoustic model can tell apart, are one word and never compete.
"""

import dataclasses
import functools
import math
from itertools import pairwise

import numpy as np

from seqkit.acoustic.model import Hmms
from seqkit.corpus.lexicon import Lexicon
from seqkit.io.arpa import LOG_ZERO, Arpa, weights
from seqkit.io.sentences import BOS, EOS
from seqkit.lm.ngram import from_arpa
from seqkit.ragged import offsets
from seqkit.search.network import Network, build_network
from seqkit.search.transcripts import Transcripts
from seqkit.search.units import TiedStates


@dataclasses.dataclass(frozen=True, eq=False)
class Unigram:
    """Word w has the phones phone[first_phone[w]:first_phone[w + 1]]."""

    first_phone: np.ndarray  # (words + 1,)
    phone: np.ndarray  # int32
    logprob: np.ndarray  # (words,) natural log

    def find(self, first_phone: np.ndarray, phone: np.ndarray) -> np.ndarray:
        """The word of each of these pronunciations, which must have been counted."""
        return np.array([self._index[spelling] for spelling in _spellings(first_phone, phone)], np.int32)

    @functools.cached_property
    def _index(self) -> dict[bytes, int]:
        return {spelling: word for word, spelling in enumerate(_spellings(self.first_phone, self.phone))}

    def network(self, hmms: Hmms) -> Network:
        """What the decoder searches. Its lattices number their words as we do."""
        count = len(self.logprob)
        names = [f"{word:010d}" for word in range(count)]
        arrays = np.arange(count + 1), self.first_phone, self.phone, np.zeros(count, np.float32)
        lexicon = Lexicon(names, [], [], -1, *arrays)
        rows = np.zeros((count + 2, 3), np.int32)
        rows[:, 0] = np.arange(count + 2)
        weights(rows)[:, 0] = np.append(self.logprob / math.log(10), [LOG_ZERO, 0])  # every path ends once
        lm = from_arpa(Arpa([*names, BOS, EOS], [rows]), "the unigram")
        return build_network(TiedStates(hmms), lexicon, lm)


def count_unigram(text: Transcripts) -> Unigram:
    """Each word of the transcripts shares a count of one among its pronunciations, by their probabilities."""
    index: dict[bytes, int] = {}
    word = [index.setdefault(spelling, len(index)) for spelling in _spellings(text.first_phone, text.phone)]
    token = np.repeat(np.arange(len(text.first_pron) - 1), np.diff(text.first_pron))
    share = np.exp(text.logprob.astype(np.float64))
    counts = np.bincount(word, share / np.bincount(token, share)[token])
    total = counts.sum() + len(text.first_word) - 1  # with the ends of the sentences
    phone = np.frombuffer(b"".join(index), np.int32).copy()
    return Unigram(offsets([len(spelling) // phone.itemsize for spelling in index]), phone, np.log(counts / total))


def _spellings(first_phone: np.ndarray, phone: np.ndarray) -> list[bytes]:
    data = phone.astype(np.int32).tobytes()
    return [data[start:stop] for start, stop in pairwise((4 * first_phone).tolist())]
