"""Two-class relevance vector machines, by Tipping and Faul's (2003) fast marginal likelihood maximisation.

The model starts empty. Each step adds, drops or reweighs the one basis function that raises the evidence most.
"""

import numpy as np

from seqkit.classifiers.logistic import fit_logistic, sigmoid

LEAST_GAIN = 0.01  # in the log evidence, for a step to be worth taking
_BIAS_PRECISION = 1e-4
_LEAST_PRECISION = 1e-6  # on separable classes the weights would grow without end
_STEPS = 5  # between fits of the weights, which cost far more
_MAX_FITS = 200


def solve_relevance(basis: np.ndarray, positive: np.ndarray, penalty: float = 0.0) -> tuple[np.ndarray, float]:
    """A weight, mostly 0, for each row of `basis`, (candidates, examples), and a bias. They give log odds.

    A function is kept only if it adds more than `penalty` to the log evidence.
    """
    sizes = np.sqrt(np.square(basis).mean(axis=1)) + 1e-300
    basis = np.vstack([np.ones(len(positive)), basis / sizes[:, None]])
    squares, targets = np.square(basis), positive.astype(float)
    precisions, weights = np.full(len(basis), np.inf), np.zeros(len(basis))  # inf for those not in the model
    precisions[0] = _BIAS_PRECISION
    for fit in range(_MAX_FITS + 1):
        used = np.flatnonzero(precisions < np.inf)
        design = basis[used].T
        weights[precisions == np.inf] = 0
        weights[used] = fit_logistic(design, targets, precisions[used], weights[used])
        # Laplace's approximation: around these weights the problem is a regression with uneven noise.
        odds = design @ weights[used]
        noise = (p := sigmoid(odds)) * (1 - p)
        pull = noise * odds + targets - p
        if fit == _MAX_FITS or not _improve(basis, squares @ noise, noise, pull, precisions, penalty):
            break
    return weights[1:] / sizes, float(weights[0])


def _improve(
    basis: np.ndarray, norms: np.ndarray, noise: np.ndarray, pull: np.ndarray, precisions: np.ndarray, penalty: float
) -> bool:
    """Take some steps, changing `precisions`, and say if any helped. `noise` is the paper's B, and `pull` its B t."""
    used = np.flatnonzero(precisions < np.inf)
    products = np.vstack([pull, basis[used] * noise]) @ basis.T
    projections, cross = products[0], products[1:]
    for step in range(_STEPS):
        covariance = np.linalg.inv(cross[:, used] + np.diag(precisions[used]))
        mean, variance = covariance @ projections[used], covariance.diagonal()
        # The paper's s and q: how little of a function the others span, and how well it fits their error.
        sparsity = norms - np.einsum("ij,ij->j", covariance @ cross, cross)
        quality = projections - mean @ cross
        sparsity[used], quality[used] = 1 / variance - precisions[used], mean / variance
        sparsity = np.maximum(sparsity, 1e-9 * norms + 1e-100)
        with np.errstate(divide="ignore"):
            best = np.maximum(sparsity**2 / np.maximum(quality**2 - sparsity, 0), _LEAST_PRECISION)
        worth = _evidence(best, sparsity, quality) - penalty
        best[worth <= 0] = np.inf
        gains = np.maximum(worth, 0) - _evidence(precisions, sparsity, quality) + penalty * (precisions < np.inf)
        irrelevant = (best == np.inf) & (precisions < np.inf)
        gains[irrelevant] += LEAST_GAIN  # so that it goes, however little it costs
        gains[0] = 0
        chosen = int(gains.argmax())
        if gains[chosen] < LEAST_GAIN:
            return step > 0
        if precisions[chosen] == np.inf:
            used, cross = np.append(used, chosen), np.vstack([cross, basis @ (basis[chosen] * noise)])
        elif best[chosen] == np.inf:
            used, cross = used[used != chosen], cross[used != chosen]
        precisions[chosen] = best[chosen]
    return True


def _evidence(precision: np.ndarray, sparsity: np.ndarray, quality: np.ndarray) -> np.ndarray:
    """What each function adds to the log evidence at this precision: 0 at infinity."""
    return (quality**2 / (precision + sparsity) - np.log1p(sparsity / precision)) / 2
