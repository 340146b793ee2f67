"""Choosing a hypothesis from each list: the highest total, or the fewest expected errors."""

import logging
from collections.abc import Iterable, Iterator
from itertools import chain

import numpy as np

from seqkit.io.nbest import Nbest
from seqkit.native.threads import ordered_map
from seqkit.rescoring.weights import Weights, totals
from seqkit.scoring.edit import Ragged, align
from seqkit.scoring.spelling import Rules
from seqkit.scoring.transcripts import Spellings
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
    ((ids, start, stop),), _ = Rules().applied([words_of(lists)], spellings)
    risks = np.where(kept, 0.0, np.inf)
    for distance in range(1, place[kept].max() + 1):
        later = np.flatnonzero(kept & (place >= distance))
        one, other = (Ragged(ids, start[order[rows]], stop[order[rows]]) for rows in (later, later - distance))
        errors = Errors(align(one, other).counts).each_errors
        risks[later] += posteriors[later - distance] * errors
        risks[later - distance] += posteriors[later] * errors
    return risks[np.argsort(order)].round(12)  # so that equal risks tie


def words_of(lists: Nbest) -> Ragged:
    """Each row's words, as the aligner takes them."""
    return Ragged(lists.words.ids, lists.words.ends[:-1], lists.words.ends[1:])
