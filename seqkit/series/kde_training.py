"""Training the bandwidths and transitions of a kernel density model, by its leave-one-out likelihood.

Plain likelihood has no maximum, since each sample matches itself ever better as the bandwidths shrink.
"""

import logging
from typing import Any, NamedTuple

import numpy as np

from seqkit.errors import InputError
from seqkit.markov import dense
from seqkit.markov.counts import normalised
from seqkit.series.conditional import Conditional
from seqkit.series.options import KdeOptions
from seqkit.series.outputs import MAX_PARAMETERS, varying
from seqkit.series.sequences import Sequences, quantisation_steps, windows

log = logging.getLogger(__name__)

_WORK = 1.2e9  # exemplars times queries times bandwidths, in one evaluation
_QUERIES = (1000, 10_000)  # the fewest and most that a long series is judged by
_STRETCH = 250  # samples that are taken together, so that a chain has something to follow
_NARROWEST, _WIDEST = 1e-3, 200  # bandwidths, in standard deviations of the data


class Training(NamedTuple):
    data: Sequences  # dithered
    chosen: np.ndarray  # (exemplars,) the samples that the model keeps
    exemplars: np.ndarray  # (exemplars, order + 1, dim) their windows
    judged: np.ndarray  # (queries,) the samples whose likelihood is raised
    spans: np.ndarray  # (stretches, 2) into `judged`
    time: np.ndarray  # (samples,) with a gap between sequences
    spread: np.ndarray  # (dim,) standard deviations
    narrowest: np.ndarray  # (dim,)

    def rule_of_thumb(self) -> np.ndarray:
        """(1, order + 1, dim) Silverman's bandwidths."""
        count, lags, dim = self.exemplars.shape
        factor = (4 / ((lags * dim + 2) * count)) ** (1 / (lags * dim + 4))
        return np.tile(np.maximum(factor * self.spread, self.narrowest), (1, lags, 1))


def prepare(data: Sequences, options: KdeOptions, states: int) -> Training:
    """Choose the exemplars, and the samples to judge by. Both are capped, so time does not grow with the data."""
    rng, usable = np.random.default_rng(options.seed), np.flatnonzero(data.position >= options.order)
    spread = np.where(varying(data.values), np.maximum(data.values.std(axis=0), 1e-140), 1)
    steps = quantisation_steps(data.values)
    if steps.any() and options.dither:  # a sample that is left out would still find its equals
        log.info("the data is quantised in steps of %.6g, so noise of that width is added (--dither)", steps.max())
        data = data._replace(values=data.values + options.dither * steps * rng.uniform(-0.5, 0.5, data.values.shape))

    chosen = np.sort(rng.permutation(usable)[: options.exemplars])
    size = len(chosen) * (options.order + 1) * len(spread)
    if max(size, len(chosen) * states) > MAX_PARAMETERS:
        raise InputError("the model would be too large; lower --exemplars or --order")
    judged, spans = _stretches(data, usable, int(np.clip(_WORK / (size * states), *_QUERIES)), rng)
    reach = min(options.leave_out, len(data.values))
    time = np.arange(len(data.values)) + reach * np.repeat(np.arange(len(data.lengths)), data.lengths)
    if (np.maximum(time[judged] - time[chosen[0]], time[chosen[-1]] - time[judged]) <= reach).any():
        raise InputError("too few samples remain when one is left out; give more data, or lower --order or --leave-out")
    narrowest = np.minimum(np.maximum(_NARROWEST * spread, steps / np.sqrt(12)), _WIDEST * spread)
    return Training(data, chosen, windows(data.values, chosen, options.order), judged, spans, time, spread, narrowest)


def _stretches(data: Sequences, usable: np.ndarray, most: int, rng: np.random.Generator) -> tuple[np.ndarray, ...]:
    """About `most` of the usable samples in stretches within one sequence each, and the spans of those."""
    place = data.position[usable] - data.position[usable[0]]
    begins = place == 0
    if len(usable) > most:
        begins = place % _STRETCH == 0
        stretch = np.cumsum(begins) - 1
        order = rng.permutation(stretch[-1] + 1)
        kept = np.isin(stretch, order[np.cumsum(np.bincount(stretch)[order]) <= most])
        usable, begins = usable[kept], begins[kept]
    firsts = np.flatnonzero(begins)
    return usable, np.column_stack([firsts, np.append(firsts[1:], len(usable))])


class Objective:
    """The leave-one-out log-likelihood, and its derivatives."""

    def __init__(self, training: Training, weights: np.ndarray, reach: int = 0) -> None:
        self.density = Conditional(training.exemplars, weights, training.time[training.chosen])
        self.queries = windows(training.data.values, training.judged, training.exemplars.shape[1] - 1)
        self.time, self.spans = training.time[training.judged], training.spans
        self.reach = min(reach, len(training.time))

    def __call__(self, bandwidths: np.ndarray, chain: dense.Chain) -> tuple[float, np.ndarray, np.ndarray]:
        """Derivatives are by the log bandwidths, and by the logs of the transitions before rows are normalised."""
        loglikes, slopes = self.density.log_densities(bandwidths, self.queries, self.time, self.reach)
        found = dense.forward_backward(chain, loglikes, self.spans)
        by_bandwidth = np.einsum("st,stc->sc", found.occupancy, slopes).reshape(bandwidths.shape)
        by_transition = found.transitions - chain.transitions * found.transitions.sum(axis=1, keepdims=True)
        return found.totals.sum(), by_bandwidth, by_transition


def optimise(
    training: Training,
    options: KdeOptions,
    weights: np.ndarray,
    bandwidths: np.ndarray,
    chain: dense.Chain | None = None,
) -> tuple[np.ndarray, np.ndarray, list[float]]:
    """Better bandwidths and transitions, by L-BFGS-B, and the objective at the start and after each iteration."""
    from scipy.optimize import minimize

    initial, transitions = chain or (np.ones(1), np.ones((1, 1)))
    if (training.data.position[training.judged[training.spans[:, 0]]] > options.order).any():
        initial = np.full(len(initial), 1 / len(initial))  # some stretches begin in mid-sequence
    objective, allowed = Objective(training, weights, options.leave_out), transitions > 0
    count, history = len(training.judged), list[float]()

    def unpack(free: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        odds = np.zeros(allowed.shape)
        odds[allowed] = np.exp(free[bandwidths.size :])
        return np.exp(free[: bandwidths.size]).reshape(bandwidths.shape) * training.spread, normalised(odds, 0, allowed)

    def loss(free: np.ndarray) -> tuple[float, np.ndarray]:
        widths, moves = unpack(free)
        loglike, by_bandwidth, by_transition = objective(widths, dense.Chain(initial, moves))
        if not history:
            history.append(float(loglike))
        # In standard units, so that the test of convergence does not depend on the scale of the data.
        value = loglike / count + np.log(training.spread).sum()
        return -value, -np.concatenate([by_bandwidth.ravel(), by_transition[allowed]]) / count

    def note(intermediate_result: Any) -> None:
        history.append(-count * float(intermediate_result.fun + np.log(training.spread).sum()))
        if len(history) > 3 and history[-1] - history[-4] < 3 * options.tolerance * count:
            raise StopIteration

    low = np.log(np.broadcast_to(training.narrowest / training.spread, bandwidths.shape)).ravel()
    bounds = [(least, np.log(_WIDEST)) for least in low] + [(-20, 20)] * allowed.sum()
    free = np.concatenate([np.log(bandwidths / training.spread).ravel(), np.log(transitions[allowed])])
    if options.num_iters:
        limits = {"maxiter": options.num_iters, "maxfun": 2 * options.num_iters + 10}
        free = minimize(loss, free, jac=True, method="L-BFGS-B", bounds=bounds, callback=note, options=limits).x
    else:
        loss(free)
    return *unpack(free), history
