"""Logistic regression by Newton's method, for the sigmoids of SVMs and the weights of RVMs."""

import numpy as np

_LEAST_SLOPE = 0.1


def sigmoid(odds: np.ndarray) -> np.ndarray:
    return 0.5 + 0.5 * np.tanh(0.5 * odds)


def fit_logistic(design: np.ndarray, targets: np.ndarray, precisions: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The likeliest weights under Gaussian priors of mean 0, starting from `weights`.

    `design` is (examples, weights), and `targets` are probabilities.
    """

    def loss(weights: np.ndarray) -> float:
        odds = design @ weights
        return np.logaddexp(0, odds).sum() - targets @ odds + precisions @ weights**2 / 2

    current = loss(weights)
    for _ in range(50):
        p = sigmoid(design @ weights)
        gradient = (targets - p) @ design - precisions * weights
        step = np.linalg.solve((design.T * (p * (1 - p))) @ design + np.diag(precisions), gradient)
        # Halve a step that overshoots. `not <=` also catches a loss of NaN.
        while not (after := loss(weights + step)) <= current and gradient @ step > 1e-9:
            step /= 2
        weights, current = weights + step, after
        if gradient @ step < 1e-5:
            break
    return weights


def fit_sigmoid(decisions: np.ndarray, positive: np.ndarray) -> np.ndarray:
    """Platt's (1999) slope and offset, from held-out decision values and whether each example was positive."""
    positives, negatives = np.count_nonzero(positive), np.count_nonzero(~positive)
    if positives and negatives:
        targets = np.where(positive, (positives + 1) / (positives + 2), 1 / (negatives + 2))
        design = np.column_stack([decisions, np.ones(len(decisions))])
        fitted = fit_logistic(design, targets, np.full(2, 1e-6), np.zeros(2))
        if fitted[0] >= _LEAST_SLOPE:
            return fitted
    # So few examples that they say nothing, or even that the machine is the wrong way round: trust the machine.
    return np.array([1.0, 0.0])
