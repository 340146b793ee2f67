"""MERS of a Gaussian process, in terms of its power spectrum R: R / alpha, or 1 / (alpha / R + nu) to keep variance."""

from collections.abc import Callable
from typing import Any

import numpy as np

from seqkit.errors import InputError, log
from seqkit.io.files import AnyPath
from seqkit.mers.problem import Options, Problem, Result
from seqkit.mers.sheets import Numbers

_MAX_STEPS, _MAX_HALVINGS = 300, 60
_TOLERANCE, _LOOSEST = 1e-12, 1e-7  # of the variances: what is aimed for, and what will do if rounding interferes


def keep_variance(inverse: np.ndarray, band: np.ndarray, alpha: float) -> np.ndarray:
    """The simplified spectrum with each channel's variance kept: the inverse of alpha `inverse` + diag(nu).

    `inverse` is that of the given spectrum, (frequencies, dim, dim), and `band` each frequency's share of the axis.
    nu minimises the convex function sum(nu) - mean log det, by Newton's method, once the variances are scaled to 1.
    """
    deviation = np.sqrt(np.einsum("f,fii->i", band, np.linalg.inv(inverse)).real)
    scale = np.outer(deviation, deviation)
    raised = alpha * scale * inverse

    def objective(nu: np.ndarray) -> float:
        try:
            factor = np.linalg.cholesky(raised + np.diag(nu))
        except np.linalg.LinAlgError:  # no spectrum has a negative power
            return np.inf
        return float(nu.sum() - 2 * band @ np.log(np.einsum("fii->fi", factor).real).sum(axis=1))

    nu = np.zeros(len(deviation))
    value, error = objective(nu), np.inf
    for _ in range(_MAX_STEPS):
        spectrum = np.linalg.inv(raised + np.diag(nu))
        gradient = 1 - np.einsum("f,fii->i", band, spectrum).real
        before, error = error, np.abs(gradient).max()
        if error < _TOLERANCE or before <= error < _LOOSEST:
            return scale * spectrum
        step = np.linalg.lstsq(np.tensordot(band, np.abs(spectrum) ** 2, 1), -gradient)[0]
        for _ in range(_MAX_HALVINGS):
            if (tried := objective(nu + step)) < value + 1e-11 * (1 + abs(value)):
                nu, value = nu + step, tried
                break
            step /= 2
    raise InputError("with this alpha the spectrum's peaks are too sharp to compute; bring it closer to 1")


class GaussianProblem(Problem):
    """Dividing by alpha is also what a temperature does. No threshold leaves a finite divergence."""

    unit, options = "sample", ("keep_variance",)

    def __init__(self, options: Options) -> None:
        self.keep_variance = options.keep_variance
        self.methods = ("mers",) if options.keep_variance else ("mers", "temperature")


class SpectrumProblem(GaussianProblem):
    """Powers in equal bands; or frequencies and powers, which are integrated by the trapezoid rule."""

    kind = "a power spectrum"

    def __init__(self, numbers: Numbers, options: Options = Options()) -> None:
        super().__init__(options)
        self.numbers, values = numbers, numbers.values
        self.listed = values.shape[1] == 2 and len(values) > 1
        power, band = values.ravel(), np.ones(values.size)
        if self.listed:
            power, gaps = values[:, 1], np.diff(values[:, 0])
            if not (gaps > 0).all():
                raise InputError(
                    f"{numbers.place(int(gaps.argmin()) + 1)}: two columns are read as frequency and power, but the "
                    "frequency does not rise here; sort the rows"
                )
            band = np.pad(gaps, (0, 1)) + np.pad(gaps, (1, 0))
        if power.min() < 0:
            place = numbers.place(min(int(power.argmin()), len(values) - 1))
            raise InputError(f"{place}: a power is negative; if these are decibels, convert them by 10^(dB / 10)")
        self.present = power > 0
        if not self.present.any() or not 1e-100 < power[self.present].min() <= power.max() < 1e100:
            raise InputError(f"{numbers.name}: the powers must be 0 or between 1e-100 and 1e100, and not all 0")
        if not self.present.all():
            log.warning("frequencies without power stay so, and are left out of the rates")
        self.power, self.band = power[self.present], band[self.present] / band[self.present].sum()

    def simplify(self, method: str, setting: float) -> Result:
        new = self.power / setting
        if self.keep_variance:
            new = keep_variance(1 / self.power[:, None, None], self.band, setting)[:, 0, 0]
        entropy = float(self.band @ np.log(2 * np.pi * np.e * new)) / 2
        return Result(new, entropy, self._divergence(new, self.power), {"variance": float(self.band @ new)})

    def _divergence(self, power: np.ndarray, other: np.ndarray) -> float:
        return float(self.band @ (power / other - np.log(power / other) - 1)) / 2

    def write(self, path: AnyPath, model: np.ndarray) -> None:
        values = self.numbers.values.copy()
        (values[:, 1] if self.listed else values.reshape(-1))[self.present] = model
        self.numbers.write(path, values)

    def judge(self, clean: Any) -> Callable[[np.ndarray], float]:
        if not np.array_equal(clean.present, self.present) or not np.allclose(clean.band, self.band, 1e-3, 0):
            raise InputError("the reference must have power at the same frequencies as the spectrum")
        return lambda new: self._divergence(clean.power, new)
