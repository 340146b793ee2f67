"""Whether two systems differ: paired tests on their errors in the same utterances."""

import logging
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from seqkit import defaults
from seqkit.errors import InputError
from seqkit.scoring.wer import WordErrors, resampled_sums

log = logging.getLogger(__name__)

LEVEL = 0.05


class Comparison(NamedTuple):
    first_wer: float
    second_wer: float
    difference: float  # the second's rate less the first's, in points
    interval: tuple[float, float]  # 95 %, of the difference
    p_value: float  # two-sided
    significant: bool  # at `LEVEL`
    first_better: int  # utterances or speakers in which the first makes fewer errors
    second_better: int
    equal: int

    def verdict(self, first: str, second: str, unit: str) -> list[str]:
        """Lines for people, given the systems' names and what was counted."""
        better = first if self.difference > 0 else second
        return [
            f"Difference {self.difference:+.2f}, 95% interval [ {self.interval[0]:+.2f}, {self.interval[1]:+.2f} ]",
            f"The first is better on {self.first_better} {unit}, the second on {self.second_better}, "
            f"and neither on {self.equal}.",
            (f"{better} is significantly better" if self.significant else "The difference is not significant")
            + f" (p = {self.p_value:.2g}).",
        ]


def compare(
    first: WordErrors,
    second: WordErrors,
    *,
    speaker: Mapping[str, str] | None = None,
    replications: int = defaults.REPLICATIONS,
    seed: int = 0,
) -> Comparison:
    """A paired bootstrap (Bisani and Ney, 2004) for the interval, and a paired randomisation test for the p-value.

    The units that are resampled and swapped are the utterances, or with `speaker` each speaker's together.
    """
    if first.keys != second.keys:
        raise InputError("the two systems were scored on different utterances")
    units = np.column_stack([column for e in (first, second) for column in (e.each_errors, e.each_words)])
    if speaker is not None:
        _, owner = np.unique([speaker.get(key, key) for key in first.keys], return_inverse=True)
        units = np.column_stack([np.bincount(owner, column).astype(np.int64) for column in units.T])
    if 2.0 ** (1 - len(units)) >= LEVEL:
        name = "utterances" if speaker is None else "speakers"
        log.warning("%d %s are too few for any difference to be significant; that takes 6 or more", len(units), name)
    rng = np.random.default_rng(seed)
    sums = resampled_sums(units, replications, rng)
    rates = 100 * sums[:, ::2] / np.maximum(sums[:, 1::2], 1)
    low, high = np.percentile(rates[:, 1] - rates[:, 0], [2.5, 97.5]).tolist()
    excess = units[:, 2] - units[:, 0]
    p_value = _swapping_test(excess, replications, rng)
    tally = [int(np.count_nonzero(np.sign(excess) == sign)) for sign in (1, -1, 0)]
    return Comparison(first.wer, second.wer, second.wer - first.wer, (low, high), p_value, p_value < LEVEL, *tally)


def _swapping_test(excess: np.ndarray, replications: int, rng: np.random.Generator) -> float:
    """How often the total would be as far from 0 if a coin decided which system had each unit's excess of errors."""
    totals = np.zeros(replications, np.int64)
    for size, count in zip(*np.unique(abs(excess), return_counts=True), strict=True):
        totals += size * (2 * rng.binomial(count, 0.5, replications) - count)
    return (1 + int(np.count_nonzero(abs(totals) >= abs(excess.sum())))) / (1 + replications)
