"""Adding columns of scores to N-best lists, and the columns that a language model gives."""

import logging
from collections.abc import Iterable, Sequence
from itertools import chain, compress, count
from typing import Protocol

import numpy as np

from seqkit.corpus.lexicon import Spellings, caseless
from seqkit.errors import InputError
from seqkit.io.files import AnyPath, open_output
from seqkit.io.nbest import Nbest
from seqkit.io.sentences import BOS, EOS
from seqkit.io.vocabulary import Vocabulary
from seqkit.lm.scoring import LanguageModel, word_ids
from seqkit.lm.trie import LN10
from seqkit.native import kernel
from seqkit.native.casts import unsigned
from seqkit.native.threads import ordered_map

log = logging.getLogger(__name__)

_UNKNOWN, _MARK = -1, -2


class Scorer(Protocol):
    """Whatever gives scores to hypotheses. Several threads may call it at once."""

    name: str
    suffixes: Sequence[str]  # its columns are called name + suffix

    def __call__(self, lists: Nbest) -> Sequence[np.ndarray]:
        """For each suffix, a finite number for each row."""

    def finish(self) -> None:
        """Report on the whole run, or raise `InputError` so that nothing is written."""


def add_columns(blocks: Iterable[Nbest], scorers: Sequence[Scorer], out: AnyPath, *, name: str | None = None) -> None:
    """Copy lists to `out` with the scorers' columns. `name` replaces that of the first scorer."""
    first = next(blocks := iter(blocks))
    added: list[str] = []
    for scorer in scorers:
        added += _new_names(scorer, {*first.layout.names, *added}, None if added else name)

    def scored(lists: Nbest) -> bytes:
        return lists.text([column for scorer in scorers for column in scorer(lists)])

    with open_output(out) as file:
        file.write(first.layout.heading(added).encode())
        for text in ordered_map(scored, chain([first], blocks)):
            file.write(text)
        for scorer in scorers:
            scorer.finish()
    log.info("added the column%s %s", "s" * (len(added) > 1), ", ".join(added))


def _new_names(scorer: Scorer, taken: set[str], name: str | None) -> list[str]:
    """For the scorer's columns: from `name`, or else from the first that is free of its own, such as lm, lm2, lm3."""
    stems = [name] if name else chain([scorer.name], (f"{scorer.name}{number}" for number in count(2)))
    for stem in stems:
        names = [stem + suffix for suffix in scorer.suffixes]
        if taken.isdisjoint(names):
            return names
    raise InputError(f"the lists already have a column that --name={name} would make; choose another name")


class LanguageScorer:
    """A hypothesis's log probability (natural, with its end), and its number of words that the model lacks."""

    name = "lm"
    suffixes: Sequence[str] = "", "_oov"

    def __init__(self, model: LanguageModel) -> None:
        self.model = model
        self._vocabulary, index = model.vocabulary, word_ids(model)
        if BOS not in index:  # it is a mark in hypotheses, whether the model has it or not
            index[BOS] = len(self._vocabulary)
            self._vocabulary = Vocabulary([*self._vocabulary.words(), BOS])
        self._find = Spellings(self._vocabulary.words(), index).find
        self._forms = set(caseless("\n".join(index)).split("\n"))
        self._own = np.append(np.arange(len(self._vocabulary), dtype=np.int32), np.int32(_UNKNOWN))
        self._own[model.unknown] = _UNKNOWN
        self._own[[index[BOS], index[EOS]]] = _MARK
        self._counts: list[tuple[int, int]] = []  # of words and of unknown ones; threads may append at once

    def __call__(self, lists: Nbest) -> Sequence[np.ndarray]:
        ids, ends, others = lists.numbered(self._vocabulary)
        own = np.append(self._own[:-1], self._own[self._in_other_forms(others.spellings().decode())])
        tokens = np.empty(len(ids) + len(lists), np.int32)
        starts, unknown = np.zeros((2, len(lists)), np.int64)
        size = int(_sentences(ids, ends, own, self.model.eos, tokens, starts, unknown))
        self._counts.append((size - len(lists), int(unknown.sum())))
        return LN10 * np.add.reduceat(self.model.logprobs(tokens[:size]), starts), unknown

    def _in_other_forms(self, spellings: str) -> np.ndarray:
        """For each line's word, the id of one that differs only in case or Unicode form, or -1. Most have none."""
        forms = caseless(spellings).split("\n")[:-1]
        ids, words = np.full(len(forms), -1), spellings.split("\n")
        for number in compress(count(), map(self._forms.__contains__, forms)):
            ids[number] = -1 if (found := self._find(words[number])) is None else found
        return ids

    def finish(self) -> None:
        words, unknown = np.sum(self._counts, axis=0)
        if unknown > words / 2:
            log.warning("the model lacks %d of the %d words; is it for their language and spelling?", unknown, words)


@kernel
def _sentences(
    ids: np.ndarray,
    ends: np.ndarray,
    own: np.ndarray,
    eos: int,
    tokens: np.ndarray,
    starts: np.ndarray,
    unknown: np.ndarray,
) -> int:
    """Write each row in the model's `own` ids, with `eos` after it. Returns the number of tokens."""
    size = 0
    for row in range(len(starts)):
        starts[row] = size
        for place in range(ends[row], ends[row + 1]):
            token = tokens[unsigned(size)] = own[unsigned(ids[unsigned(place)])]
            size += token != _MARK
            unknown[row] += token == _UNKNOWN
        tokens[size] = eos
        size += 1
    return size
