"""Choosing a hypothesis from each list: the highest total, the lowest expected errors, or the fewest true ones."""

import logging
from collections.abc import Iterable, Iterator
from itertools import chain, compress
from typing import NamedTuple

import numpy as np

from seqkit.errors import MAX_SKIPPED, InputError, Tally
from seqkit.io.nbest import Nbest, read_nbest
from seqkit.native.threads import ordered_map
from seqkit.rescoring.weights import Weights, totals
from seqkit.scoring.edit import Ragged, align
from seqkit.scoring.forms import Source
from seqkit.scoring.spelling import Rules
from seqkit.scoring.transcripts import Spellings, Text, number_tokens
from seqkit.scoring.wer import Errors

log = logging.getLogger(__name__)

MBR_HYPOTHESES = 50  # the likeliest of a list; the work grows with the square of their number


def lowest(lists: Nbest, costs: np.ndarray) -> np.ndarray:
    """(lists,): the row of each list with the lowest cost. The earlier rank wins a tie."""
    return np.lexsort((lists.ranks, costs, lists.owner))[lists.first[:-1]]


def best_strings(
    blocks: Iterable[Nbest], weights: Weights | None, *, mbr: bool = False, scale: float = 1.0
) -> Iterator[tuple[str, str]]:
    """Each key with its chosen words. With no weights, those of the first rank."""
    first = next(blocks := iter(blocks))
    if weights and (unused := [name for name in first.layout.columns if name not in weights]):
        log.warning("these columns have no weight, and do not count: %s", ", ".join(unused))

    def choose(lists: Nbest) -> Iterable[tuple[str, str]]:
        scores = totals(lists, weights or {"rank": -1})
        costs = expected_errors(lists, scale * scores) if mbr else -scores
        return zip(lists.keys, lists.strings(lowest(lists, costs)), strict=True)

    return chain.from_iterable(ordered_map(choose, chain([first], blocks)))


def expected_errors(lists: Nbest, scores: np.ndarray) -> np.ndarray:
    """Each row's mean edit distance from its list, under posteriors in proportion to exp(scores).

    This is the risk of Stolcke, König and Weintraub (1997). Rows past the likeliest `MBR_HYPOTHESES` get infinity.
    """
    order = np.lexsort((lists.ranks, -scores, lists.owner))
    place = np.arange(len(lists)) - lists.first[lists.owner]
    posteriors = np.exp(scores[order] - scores[order[lists.first[lists.owner]]])
    kept = place < MBR_HYPOTHESES
    posteriors /= np.bincount(lists.owner, posteriors * kept)[lists.owner]
    spellings = Spellings(lists.words.vocabulary.spellings().decode())
    ((ids, start, stop),), _ = Rules().applied([_hypotheses(lists)], spellings)
    risks = np.where(kept, 0.0, np.inf)
    for distance in range(1, place[kept].max() + 1):
        later = np.flatnonzero(kept & (place >= distance))
        one, other = (Ragged(ids, start[order[rows]], stop[order[rows]]) for rows in (later, later - distance))
        errors = Errors(align(one, other).counts).each_errors
        risks[later] += posteriors[later - distance] * errors
        risks[later - distance] += posteriors[later] * errors
    return risks[np.argsort(order)].round(12)  # so that equal risks tie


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
        sides = [Ragged(truth.items, truth.start[lists.owner], truth.stop[lists.owner]), _hypotheses(lists)]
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


def _hypotheses(lists: Nbest) -> Ragged:
    return Ragged(lists.words.ids, lists.words.ends[:-1], lists.words.ends[1:])
