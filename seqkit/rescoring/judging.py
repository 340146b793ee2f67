"""Judging N-best lists by their references: each hypothesis's errors, and the fewest that a choice can make."""

import logging
from collections.abc import Iterable, Iterator
from itertools import compress
from typing import NamedTuple

import numpy as np

from seqkit.errors import MAX_SKIPPED, InputError, Tally
from seqkit.io.nbest import Nbest, read_nbest
from seqkit.rescoring.choosing import lowest, words_of
from seqkit.scoring.edit import Ragged, align
from seqkit.scoring.forms import Source
from seqkit.scoring.spelling import Rules
from seqkit.scoring.transcripts import Spellings, Text, number_tokens
from seqkit.scoring.wer import Errors

log = logging.getLogger(__name__)


class Judged(NamedTuple):
    lists: Nbest
    counts: Errors  # of each row
    known: np.ndarray  # (lists,) whether it has a reference; if not, its counts mean nothing


def judge(blocks: Iterable[Nbest], references: Text, tally: Tally) -> Iterator[Judged]:
    """Count each hypothesis's errors, as `score wer` would. `tally` skips the lists that have no reference."""
    (refs,), key_names, names = number_tokens([references])
    row_of = {key: row for row, key in enumerate(key_names.spell(refs.keys))}
    rules, unheard = None, len(row_of)
    for lists in blocks:
        if not tally.done + tally.skipped and row_of.keys().isdisjoint(lists.keys) and tally.max_skipped < 1:
            raise InputError(
                f"{references.name} has none of the first lists' keys, such as '{lists.keys[0]}', but keys such as "
                f"'{next(iter(row_of), '')}'. Are they for the same data? To use only some lists, pass --max-skipped=1."
            )
        known = np.array([key in row_of for key in lists.keys])
        for key in compress(lists.keys, ~known):
            tally.skip(key, "it has no reference")
        tally.done, unheard = tally.done + int(known.sum()), unheard - int(known.sum())
        # The references' words join the hypotheses' own numbering.
        numbers = {word: number for number, word in enumerate(lists.words.vocabulary.words())}
        said = [names.spell(refs.words.row(row_of[key])) if key in row_of else [] for key in lists.keys]
        truth = Ragged.of([[numbers.setdefault(word, len(numbers)) for word in words] for words in said])
        sides = [Ragged(truth.items, truth.start[lists.owner], truth.stop[lists.owner]), words_of(lists)]
        spellings = Spellings("".join(f"{word}\n" for word in numbers))
        rules = rules or Rules(marked=references.marked, ignore_case=references.marked).fitted(sides, spellings)
        sides, _ = rules.applied(sides, spellings)
        yield Judged(lists, Errors(align(sides[0], sides[1]).counts), known)
    if unheard and tally.done:
        log.warning("%d of the references have no list, and are left out", unheard)


def judge_files(nbest: str, ref: str, max_skipped: float = MAX_SKIPPED) -> Iterator[Judged]:
    """`judge` for a file of lists, and references in any form."""
    tally = Tally(max_skipped)
    yield from judge(read_nbest(nbest), Source.read(ref).text(), tally)
    tally.check()


class Oracle(NamedTuple):
    first_best: Errors
    oracle: Errors
    hypotheses: int
    strings: dict[str, str]  # the closest to each reference


def oracle(judged: Iterable[Judged]) -> Oracle:
    """The errors of the first ranks, and of the hypotheses that come closest to the references."""
    firsts, closest, hypotheses, strings = [], [], 0, dict[str, str]()
    for lists, counts, known in judged:
        rows = lowest(lists, counts.each_errors)[known]
        firsts.append(counts.counts[lowest(lists, lists.ranks)[known]])
        closest.append(counts.counts[rows])
        hypotheses += int(np.diff(lists.first)[known].sum())
        strings.update(zip(compress(lists.keys, known), lists.strings(rows), strict=True))
    return Oracle(Errors(np.vstack(firsts)), Errors(np.vstack(closest)), hypotheses, strings)
