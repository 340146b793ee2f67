"""Two-class support vector machines. `positive` is a bool for each example; the result is weights and a bias."""

import numpy as np

from seqkit.errors import InputError
from seqkit.similarity.vectors import Kernel

MAX_GRAM = 6000  # examples whose kernel values are all worked out beforehand; they take 8 bytes each
_MAX_ITERATIONS = 10_000_000


def gram_of(kernel: Kernel, examples: np.ndarray) -> np.ndarray | None:
    """All the kernel's values, if they fit. A matrix product is many times as fast as the solver's own loop."""
    if len(examples) > MAX_GRAM:
        return None
    gram = kernel.gram(examples, examples)
    if kernel.kind == "rbf":  # rounding here would break the solver's ties otherwise than in its own kernel
        np.fill_diagonal(gram, 1)
    return gram


def solve_exactly(
    kernel: Kernel, examples: np.ndarray, gram: np.ndarray | None, positive: np.ndarray, cost: float
) -> tuple[np.ndarray, float]:
    """A weight for each example, by LIBSVM (Chang and Lin, 2011) in scikit-learn. `gram` is from `gram_of`."""
    import sklearn
    from sklearn.svm import SVC

    solver = SVC(C=cost, max_iter=_MAX_ITERATIONS, random_state=0)
    with sklearn.config_context(assume_finite=True, skip_parameter_validation=True):
        if gram is not None:
            solver.set_params(kernel="precomputed").fit(gram, positive)
        else:
            options = {"gamma": kernel.gamma or "auto", "degree": kernel.degree, "coef0": kernel.coef0}
            solver.set_params(kernel=kernel.kind, cache_size=300, **options).fit(examples, positive)
    if solver.fit_status_:
        raise InputError("the SVM does not converge; lower --cost, or standardise the features")
    weights = np.zeros(len(examples))
    weights[solver.support_] = solver.dual_coef_[0]
    return weights, float(solver.intercept_[0])


def nystroem_basis(kernel: Kernel, landmarks: np.ndarray) -> np.ndarray:
    """(landmarks, rank): it turns kernel values with the landmarks into features whose dot products approximate the
    kernel (Williams and Seeger, 2001)."""
    values, axes = np.linalg.eigh(kernel.gram(landmarks, landmarks))
    kept = values > 1e-8 * values[-1]
    return axes[:, kept] / np.sqrt(values[kept])


def solve_linear(features: np.ndarray, rows: np.ndarray, positive: np.ndarray, cost: float) -> np.ndarray:
    """The w that minimises |w|^2 / 2 + cost * sum(max(0, 1 - y w.x)^2), x being the given `rows` of `features`.

    Newton's method in the primal (Keerthi and DeCoste, 2005): a step is least squares on the examples in the margin.
    """
    signs, width = np.where(positive, 1.0, -1.0), features.shape[1]
    weights, margins = np.zeros(width), np.zeros(len(rows))
    # All are in the margin of w = 0, but a balanced few make as good a start.
    inside = np.zeros(len(rows), bool)
    for side in (np.flatnonzero(positive), np.flatnonzero(~positive)):
        inside[side[:: 1 + len(side) // (2 * width)]] = True
    hessian, pull, counted = np.eye(width) / (2 * cost), np.zeros(width), np.zeros(len(rows), bool)
    for iteration in range(100):
        for change, direction in ((inside & ~counted, 1), (counted & ~inside, -1)):
            part = features[rows[change]].astype(np.float64)
            hessian += direction * (part.T @ part)
            pull += direction * (signs[change] @ part)
        step = np.linalg.solve(hessian, pull) - weights
        shift = signs * (features @ step.astype(features.dtype))[rows]
        before = _objective(weights, margins, cost) if iteration else np.inf
        while _objective(weights + step, margins + shift, cost) > before * (1 + 1e-9):
            step, shift = step / 2, shift / 2
        weights, margins = weights + step, margins + shift
        counted, inside = inside, margins < 1
        if _objective(weights, margins, cost) > before * (1 - 1e-4):
            break
    return weights


def _objective(weights: np.ndarray, margins: np.ndarray, cost: float) -> float:
    return weights @ weights / 2 + cost * np.square(np.maximum(0, 1 - margins)).sum()
