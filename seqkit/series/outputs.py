"""What states emit, in the form that EM works on: mixtures of Gaussian regressions on the past, or symbols."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from seqkit.errors import InputError
from seqkit.markov import dense, gaussians
from seqkit.markov.counts import normalised
from seqkit.series.options import GaussianOptions
from seqkit.series.sequences import MAX_VALUE, Sequences, quantisation_steps

MAX_TERMS = 2000  # of a Gaussian: the dimensions of a sample and of those on which it depends
MAX_PARAMETERS = 1 << 27

Gather = Callable[[np.ndarray], np.ndarray]


class Outputs(Protocol):
    def score(self, first: int, stop: int) -> tuple[np.ndarray, Gather]:
        """The (states, samples) log-likelihoods of these samples, and what turns their occupancy into statistics."""

    def update(self, stats: np.ndarray) -> None:
        """The M step."""


@dataclass
class GaussianOutputs:
    terms: gaussians.Terms  # of the data less `centre`, so that no offset can drown the sums of squares
    centre: np.ndarray  # (dim,)
    full: bool
    weights: np.ndarray  # (states, gaussians in each)
    model: gaussians.Gaussians
    floor: np.ndarray  # (dim,)

    @classmethod
    def flat(
        cls, data: Sequences, order: int, options: GaussianOptions, states: int = 1, each: int = 1
    ) -> "GaussianOutputs":
        """For training. Every Gaussian is the one that fits all the data best."""
        dim, centre = data.values.shape[1], data.values.mean(axis=0)
        count = 1 + (order + 1) * dim
        if count > MAX_TERMS or states * each * count**2 > MAX_PARAMETERS:
            raise InputError(f"{dim} dimensions are too many for so large a model; lower --order, --states or both")
        one = gaussians.Gaussians(np.zeros((1, dim, count)), np.zeros(1))
        terms, full = gaussians.terms_of(data.values - centre, order), options.covariance_type == "full"
        sums = gaussians.moments(terms, (data.position >= order)[None] * 1.0, dim, full)
        variance = np.diagonal(sums[0])[-dim:] / sums[0, 0, 0]
        # Rounding to a grid adds a twelfth of its step squared, so no fit can truly be closer.
        least = np.maximum(quantisation_steps(data.values) ** 2 / 12, 1e-12 * variance)
        least = np.where(varying(data.values), np.maximum(least, 1e-200), options.variance_floor)
        gaussians.reestimate(one, sums, least, full)
        floor = np.maximum(least, options.variance_floor / np.diagonal(one.filter[0, :, -dim:]) ** 2)
        model = gaussians.Gaussians(*(np.repeat(array, states * each, axis=0) for array in one))
        return cls(terms, centre, full, np.full((states, each), 1 / each), model, floor)

    def parameters(self) -> tuple[np.ndarray, np.ndarray]:
        """The regressions and covariances of the Gaussians, in the data's own coordinates."""
        regression, covariance = gaussians.to_regressions(self.model)
        return _shifted(regression, self.centre), covariance

    def set_parameters(self, weights: np.ndarray, regression: np.ndarray, covariance: np.ndarray) -> None:
        self.weights, self.model = weights, gaussians.from_regressions(_shifted(regression, -self.centre), covariance)

    def score(self, first: int, stop: int) -> tuple[np.ndarray, Gather]:
        terms = self.terms.part(first, stop)
        loglikes, shares = mixture_log_likelihoods(self.weights, self.model, terms)

        def gather(occupancy: np.ndarray) -> np.ndarray:
            weights = occupancy if shares is None else (shares * occupancy[:, None]).reshape(-1, stop - first)
            return gaussians.moments(terms, weights, len(self.centre), self.full)

        return loglikes, gather

    def update(self, stats: np.ndarray) -> None:
        gaussians.reestimate(self.model, stats, self.floor, self.full)
        if self.weights.shape[1] > 1:
            self.weights = normalised(stats[:, 0, 0].reshape(self.weights.shape))

    def fit(self, owner: np.ndarray) -> None:
        """Fit each Gaussian to the samples that `owner`, (samples,), gives it. Those with -1 are left out."""
        sums, numbers = np.zeros(1), np.arange(self.weights.size)[:, None]
        for first in range(0, len(owner), 1 << 14):
            own = owner[first : first + (1 << 14)]
            terms = self.terms.part(first, first + len(own))
            sums = sums + gaussians.moments(terms, (own == numbers) * 1.0, len(self.centre), self.full)
        self.update(sums)


@dataclass
class DiscreteOutputs:
    codes: np.ndarray  # (samples,) columns of `probabilities`
    probabilities: np.ndarray  # (states, symbols)
    pseudo_count: float = 0

    def score(self, first: int, stop: int) -> tuple[np.ndarray, Gather]:
        codes, symbols = self.codes[first:stop], self.probabilities.shape[1]
        loglikes = np.log(np.maximum(self.probabilities, 1e-300)).take(codes, axis=1)
        return loglikes, lambda occupancy: np.array([np.bincount(codes, row, symbols) for row in occupancy])

    def update(self, stats: np.ndarray) -> None:
        self.probabilities = normalised(stats, self.pseudo_count)


def mixture_log_likelihoods(
    weights: np.ndarray, model: gaussians.Gaussians, terms: gaussians.Terms
) -> tuple[np.ndarray, np.ndarray | None]:
    """(states, samples), and each Gaussian's share in its state, (states, gaussians, samples), if it has several."""
    if weights.shape[1] == 1:
        return gaussians.log_densities(model, terms), None
    weighted = model._replace(constant=model.constant + dense.log(weights).ravel())
    shares = gaussians.log_densities(weighted, terms).reshape(*weights.shape, -1)
    best = shares.max(axis=1)
    shares -= best[:, None]
    np.exp(np.maximum(shares, -100, out=shares), out=shares)
    total = shares.sum(axis=1)
    shares /= total[:, None]
    return best + np.log(total), shares


def draw_gaussians(
    regression: np.ndarray, covariance: np.ndarray, which: np.ndarray, past: np.ndarray, rng: np.random.Generator | None
) -> np.ndarray:
    """(samples, dim) from Gaussian `which[t]` at sample t, after `past`. Without `rng`, the means."""
    noise = np.zeros((len(which), covariance.shape[1]))
    if rng is not None:
        for number, root in enumerate(np.linalg.cholesky(covariance)):
            own = np.flatnonzero(which == number)
            noise[own] = rng.standard_normal((len(own), len(root))) @ root.T
    values = gaussians.draw(regression, noise, which, past)
    if not (usable := (np.abs(values) <= MAX_VALUE).all(axis=1)).all():
        raise InputError(f"the model is unstable: its output overflows at sample {usable.argmin()}; ask for fewer")
    return values


def varying(values: np.ndarray) -> np.ndarray:
    """(dim,) which columns are not constant. Refuses data without any."""
    if not (found := (values != values[0]).any(axis=0)).any():
        raise InputError("all the samples are the same, so there is no density to fit")
    return found


def check_covariances(covariances: np.ndarray) -> None:
    try:
        np.linalg.cholesky(covariances)
    except np.linalg.LinAlgError:
        raise InputError("a covariance matrix is not positive definite") from None


def _shifted(regression: np.ndarray, offset: np.ndarray) -> np.ndarray:
    """The regressions for the same data with `offset` added."""
    shifted, order = regression.copy(), (regression.shape[2] - 1) // len(offset)
    shifted[:, :, 0] += offset - regression[:, :, 1:] @ np.tile(offset, order)
    return shifted
