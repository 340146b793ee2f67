"""Joint stochastic approximation of the weights and the normalisers.

Chains that are never restarted draw from q(l, x), proportional to pi0_l exp(s(x) - zeta_l). The weights move until the
features are as frequent in the draws as in the text. zeta moves until the lengths follow pi0, which they do when
zeta_l = log Z_l - log Z_1.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from seqkit.lm.trf.annealing import exact_log_z
from seqkit.lm.trf.features import Features, Moments
from seqkit.lm.trf.index import ABSENT
from seqkit.lm.trf.lengths import sampling_prior
from seqkit.lm.trf.options import TrfOptions
from seqkit.lm.trf.sampler import DRAWS, build_field, growth_odds, run_chain, scratch_for
from seqkit.lm.trf.templates import COLUMNS, WORD, Grid, lay_out, rows_of
from seqkit.native import kernel
from seqkit.native.casts import float32

_ZETA_POWER = 0.6
_BLOCK = 1 << 19  # weights that a thread updates at a time


class State(NamedTuple):
    """All that one iteration hands to the next."""

    weights: np.ndarray  # (features,) float32
    zeta: np.ndarray  # (lengths,) from 1
    cells: np.ndarray  # of the grid of the last draws; each chain has a run of its sentences
    lengths: np.ndarray  # (samples,)


class Approximation:
    """`classes` holds each word's class, as `build_field` takes them, and `shares` is pi. `l2` is mu."""

    def __init__(
        self,
        features: Features,
        moments: Moments,
        classes: np.ndarray,
        shares: np.ndarray,
        options: TrfOptions,
        l2: float,
    ) -> None:
        self._features, self._classes, self._options, self._l2 = features, classes, options, l2
        self.prior = sampling_prior(shares)
        self._importance = shares / self.prior / options.num_samples
        self.mean, self._scale = moments.mean, 1 / (moments.variance + np.float32(l2))
        self._surplus = self.mean.copy()  # of each feature in the text over the draws
        self._field = build_field(features, np.zeros(features.count, np.float32), classes)

        # With no weights every sentence of a length is as likely as any other, so the chains start in equilibrium.
        random = np.random.default_rng([options.seed, 0])
        lengths = 1 + random.choice(len(shares), options.num_samples, p=self.prior)
        grid = lay_out(random.integers(len(classes), size=lengths.sum()), lengths, classes, room=len(shares))
        self.state = State(self._field.weights, np.arange(len(shares)) * np.log(len(classes)), grid.cells, grid.lengths)
        self._starts = grid.starts
        bounds = np.linspace(0, options.num_samples, min(options.num_chains, options.num_samples) + 1).astype(int)
        self._runs = list(map(slice, bounds[:-1], bounds[1:]))
        self._grids = [Grid(grid.cells, grid.starts[run], grid.lengths[run]) for run in self._runs]
        self._scratch = [scratch_for(self._field) for _ in self._runs]

    def iterate(self, iteration: int, spread: Callable = map) -> np.ndarray:
        """Do that iteration, counting from 1, and return the numbers of jumps and of classes that were accepted.

        `spread` is a `map` that may use threads. The outcome does not depend on it.
        """
        options, state, longest = self._options, self.state, len(self.prior)
        odds = growth_odds(self.prior, state.zeta)
        random = np.random.default_rng([options.seed, iteration]).random((options.num_samples, longest + 1, DRAWS))

        def advance(chain: int) -> tuple[np.ndarray, np.ndarray]:
            grid, accepted = self._grids[chain], np.empty(2, np.int64)
            run_chain(self._field, odds, grid, random[self._runs[chain]], self._scratch[chain], accepted)
            return self._features.firings(grid), accepted

        late = max(iteration - options.decay_after, 0)
        gain = 1 / (1 / options.learning_rate + late)

        def ascend(start: int) -> None:
            block = slice(start, start + _BLOCK)
            _ascend(state.weights[block], self._surplus[block], self._scale[block], gain, self._l2)

        chains = range(len(self._grids))
        longest_first = sorted(chains, key=lambda chain: -self._grids[chain].lengths[-1])  # so threads finish together
        drawn = dict(zip(longest_first, spread(advance, longest_first), strict=True))
        firings = np.hstack([drawn[chain][0] for chain in chains])
        _subtract(self._surplus, firings, np.repeat(self._importance[state.lengths - 1], state.lengths + 1))
        list(spread(ascend, range(0, len(state.weights), _BLOCK)))
        self._surplus.put(firings, self.mean.take(firings))

        zeta_gain = np.minimum(1 / ((iteration - late) ** _ZETA_POWER + late), longest * self.prior)
        shares_drawn = np.bincount(state.lengths - 1, minlength=longest) / options.num_samples
        state.zeta[:] += zeta_gain * shares_drawn / self.prior
        state.zeta[:] -= state.zeta[0]
        return np.sum([accepted for _, accepted in drawn.values()], axis=0)

    def restore(self, saved: State) -> bool:
        """Go on from a state of the same shapes, unless its sentences could not have been drawn."""
        longest = len(self.prior)
        if not 1 <= saved.lengths.min() <= saved.lengths.max() <= longest:
            return False
        words = saved.cells[WORD::COLUMNS][rows_of(self._starts, saved.lengths)]
        if words.max() >= len(self._classes):
            return False
        checked = saved._replace(cells=lay_out(words, saved.lengths, self._classes, room=longest).cells)
        for own, array in zip(self.state, checked, strict=True):
            own[:] = array
        return True

    def log_z(self) -> np.ndarray:
        """The normalisers as now estimated. That of one word is exact."""
        return self.state.zeta + exact_log_z(self._features, self.state.weights, self._classes, 1)


@kernel
def _subtract(surplus: np.ndarray, firings: np.ndarray, importance: np.ndarray) -> None:
    for numbers in firings:
        for i in range(len(numbers)):
            surplus[numbers[i]] -= importance[i] * (numbers[i] != ABSENT)


@kernel
def _ascend(weights: np.ndarray, surplus: np.ndarray, scale: np.ndarray, gain: float, l2: float) -> None:
    """A rare feature's scale is huge, so no step may be longer than 1."""
    for i in range(len(weights)):
        step = float32(gain) * (surplus[i] - float32(l2) * weights[i]) * scale[i]
        weights[i] += min(max(step, float32(-1)), float32(1))
