"""Simplifying by a given alpha, threshold or divergence, and the figures that are reported."""

import math
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np

from seqkit.errors import InputError, log
from seqkit.mers.problem import MAX_ALPHA, MIN_ALPHA, Problem, Result
from seqkit.native.threads import ordered_map

BIT = math.log(2)
ALPHAS = (1, 1.05, 1.1, 1.2, 1.3, 1.4, 1.5, 1.6, 1.8, 2, 2.5, 3, 4, 6)
THRESHOLDS = (0, 0.001, 0.002, 0.005, 0.01, 0.02, 0.03, 0.05, 0.1, 0.15, 0.2, 0.3, 0.4, 0.5)

_RUNGS = (1.1, 1.5, 2, 4, 10, 100, 1000, MAX_ALPHA)
_TOLERANCE = 1e-7  # of a divergence's square root, as a share


def check_method(problem: Problem, method: str) -> None:
    if method not in problem.methods:
        given = " with --keep-variance" if problem.methods == ("mers",) else ""
        raise InputError(
            f"--method {method} is not defined for {problem.kind}{given}; use {' or '.join(problem.methods)}"
        )


def simplify(problem: Problem, method: str, setting: float) -> Result:
    """`setting` is alpha, or for "threshold" the least probability that stays."""
    check_method(problem, method)
    low, high = (0, 1) if method == "threshold" else (MIN_ALPHA, MAX_ALPHA)
    if not low <= setting <= high:
        raise InputError(f"{setting_name(method)} must be from {low:g} to {high:g}, and not {setting:g}")
    return problem.simplify(method, float(setting))


def reach(problem: Problem, method: str, bits: float) -> tuple[float, Result]:
    """The setting at which the divergence is `bits`, and its result. A threshold moves in steps, and may stop short."""
    check_method(problem, method)
    if not bits >= 0:
        raise InputError("a divergence is 0 bits or more")
    return _find_threshold(problem, bits * BIT) if method == "threshold" else _find_alpha(problem, method, bits * BIT)


def _find_alpha(problem: Problem, method: str, nats: float) -> tuple[float, Result]:
    """The Illinois form of false position. The divergence's root is nearly linear in log alpha."""

    def attempt(alpha: float) -> tuple[float, Result]:
        result = problem.simplify(method, alpha)
        return math.sqrt(max(result.divergence, 0)) - math.sqrt(nats), result

    low, (below, kept) = 1.0, attempt(1.0)
    if below >= 0:
        return low, kept
    for high in _RUNGS:
        above, result = attempt(high)
        if above >= 0:
            break
        low, below, kept = high, above, result
    else:
        raise _too_far(problem, kept)
    side = 0  # the end that moved last. If the same moves again, the other's miss is halved
    while high > low * (1 + 1e-13):
        alpha = low * (high / low) ** min(max(below / (below - above), 1e-3), 1 - 1e-3)
        if not low < alpha < high:
            break
        miss, result = attempt(alpha)
        if abs(miss) < _TOLERANCE * math.sqrt(nats):
            return alpha, result
        if miss < 0:
            above /= 2 if side < 0 else 1
            low, below, kept, side = alpha, miss, result, -1
        else:
            below /= 2 if side > 0 else 1
            high, above, side = alpha, miss, 1
    if kept.divergence < 0.999 * nats:
        log.warning("at this alpha the model tips over to another habit, and the divergence jumps past the target")
    return low, kept


def _find_threshold(problem: Problem, nats: float) -> tuple[float, Result]:
    levels = np.unique(np.append(problem.thresholds(), 0)).tolist()
    if (most := problem.simplify("threshold", levels[-1])).divergence < nats:
        raise _too_far(problem, most)
    low, high, kept = 0, len(levels), problem.simplify("threshold", 0.0)
    while high - low > 1:
        middle = (low + high) // 2
        if (result := problem.simplify("threshold", levels[middle])).divergence <= nats + 1e-12:
            low, kept = middle, result
        else:
            high = middle
    return levels[low], kept


def _too_far(problem: Problem, most: Result) -> InputError:
    return InputError(
        f"that divergence is out of reach: at its strongest, this method gives {max(most.divergence, 0) / BIT:.6g} "
        f"bits a {problem.unit}; ask for less"
    )


def setting_name(method: str) -> str:
    return "threshold" if method == "threshold" else "alpha"


def figures(result: Result) -> dict[str, Any]:
    """In bits. Rounding can leave a divergence just under zero."""
    return {"entropy_rate": float(result.entropy_rate / BIT), "divergence": max(float(result.divergence / BIT), 0.0)}


def summary(problem: Problem, method: str, setting: float, before: Result, after: Result) -> dict[str, Any]:
    """What `seqkit mers simplify` reports."""
    found = {
        "input": problem.kind,
        "method": method,
        setting_name(method): setting,
        "unit": f"bits a {problem.unit}",
        "entropy_rate_before": figures(before)["entropy_rate"],
        "entropy_rate_after": figures(after)["entropy_rate"],
        "divergence": figures(after)["divergence"],
    }
    for name, value in after.details.items():
        found |= {f"{name}_before": before.details[name]} if name in before.details else {}
        found[f"{name}_after"] = value
    return found | ({"approximation": problem.approximation} if problem.approximation else {})


def curve(
    problem: Problem,
    amounts: Mapping[str, Iterable[float]],
    *,
    by_divergence: bool = False,
    judge: Callable[[Any], float] | None = None,
) -> list[dict[str, Any]]:
    """A row for each method and each of its `amounts`: settings, or else divergences in bits.

    `judge` is from `Problem.judge`. A point that cannot be had is left out with a warning.
    """

    def row(point: tuple[str, float]) -> dict[str, Any] | InputError:
        method, amount = point
        try:
            setting, result = reach(problem, *point) if by_divergence else (amount, simplify(problem, *point))
            judged = {"reference_divergence": max(judge(result.model) / BIT, 0.0)} if judge else {}
        except InputError as error:
            return InputError(f"{method} at {amount:g}: {error}")
        return {"method": method, "setting": float(setting)} | figures(result) | judged | dict(result.details)

    for method in amounts:
        check_method(problem, method)
    found = list(ordered_map(row, ((method, amount) for method in amounts for amount in amounts[method])))
    rows = [one for one in found if isinstance(one, dict)]
    for error in (one for one in found if isinstance(one, InputError)):
        if not rows:
            raise error
        log.warning("left out %s", error)
    return rows
