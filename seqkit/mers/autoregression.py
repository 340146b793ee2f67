"""MERS of an autoregressive model. The inverse spectrum stays a polynomial of its degree, so the order stays too."""

import copy
from collections.abc import Callable
from typing import Any

import numpy as np

from seqkit.errors import InputError
from seqkit.io.files import AnyPath
from seqkit.mers.problem import Options, Result, narrowing_cost
from seqkit.mers.spectra import GaussianProblem, keep_variance
from seqkit.series.autoregression import AR

_FIRST_GRID, _MAX_CELLS = 256, 2**23  # frequencies, and frequencies times dim squared
_TOLERANCE = 1e-8


class AutoregressiveProblem(GaussianProblem):
    kind = "an AR model"

    def __init__(self, model: AR, options: Options = Options()) -> None:
        super().__init__(options)
        self.model, (order, dim, _) = model, model.coefficients.shape
        if order:
            companion = np.vstack([np.hstack(list(model.coefficients)), np.eye((order - 1) * dim, order * dim)])
            if (radius := np.abs(np.linalg.eigvals(companion)).max()) >= 1:
                raise InputError(
                    f"the AR model is unstable (it has a pole of radius {radius:.6g}), so it has no spectrum; train it "
                    "on more data, on the data's differences, or with a lower order"
                )

    def simplify(self, method: str, setting: float) -> Result:
        given, new = self.model, copy.copy(self.model)
        if self.keep_variance and setting != 1:
            new.coefficients, new.covariance = self._keeping_variance(setting)
            new.intercept = (np.eye(given.dim) - new.coefficients.sum(axis=0)) @ _mean(given)
            if given.dim > 1:
                new.covariance_type = "full"
            divergence = _divergence(new, given)
        else:
            new.covariance, divergence = given.covariance / setting, given.dim * narrowing_cost(setting)
        return Result(new, np.linalg.slogdet(2 * np.pi * np.e * new.covariance)[1] / 2, divergence)

    def _keeping_variance(self, alpha: float) -> tuple[np.ndarray, np.ndarray]:
        """The coefficients and the innovations' covariance."""
        order, dim, _ = self.model.coefficients.shape
        deviation = np.sqrt(np.diag(self.model.covariance))
        scale = np.outer(deviation, deviation)  # so that the channels' units do not matter

        def lags(size: int) -> np.ndarray:
            spectrum = keep_variance(scale * _inverse_spectrum(self.model, size), _bands(size), alpha)
            return np.fft.irfft(spectrum, size, axis=0)[: order + 1]

        covariances = _refined(lags, self.model)
        if not order:
            return self.model.coefficients, scale * covariances[0]
        # Yule and Walker: lag k is the sum over l of coefficients[l] times lag k - 1 - l.
        signed = np.concatenate([covariances, covariances[:0:-1].transpose(0, 2, 1)])
        toeplitz = np.block([[signed[k - row] for k in range(order)] for row in range(order)])
        right = np.hstack(list(covariances[1:]))
        weights = np.linalg.solve(toeplitz, right.T).T
        noise = covariances[0] - weights @ right.T
        coefficients = weights.reshape(dim, order, dim).transpose(1, 0, 2)
        return coefficients * np.outer(deviation, 1 / deviation), scale * (noise + noise.T) / 2

    def write(self, path: AnyPath, model: AR) -> None:
        model.save(path)

    def judge(self, clean: Any) -> Callable[[AR], float]:
        if clean.model.dim != self.model.dim:
            raise InputError(f"the reference has {clean.model.dim} dimensions, but the model has {self.model.dim}")
        return lambda new: _divergence(clean.model, new)


def power_spectrum(model: AR, size: int) -> np.ndarray:
    """(size / 2 + 1, dim, dim) from 0 to the Nyquist frequency. Its mean is the covariance of the process."""
    return np.linalg.inv(_inverse_spectrum(model, size))


def _inverse_spectrum(model: AR, size: int) -> np.ndarray:
    response = np.fft.rfft(np.concatenate([np.eye(model.dim)[None], -model.coefficients]), size, axis=0)
    return response.conj().transpose(0, 2, 1) @ np.linalg.inv(model.covariance) @ response


def _bands(size: int) -> np.ndarray:
    """All but the first and last frequency stand for their mirror images too."""
    return np.concatenate([[1], np.full(size // 2 - 1, 2), [1]]) / size


def _mean(model: AR) -> np.ndarray:
    return np.linalg.solve(np.eye(model.dim) - model.coefficients.sum(axis=0), model.intercept)


def _divergence(model: AR, other: AR) -> float:
    """The divergence rate of `model` from `other`."""

    def trace(size: int) -> np.ndarray:
        return np.einsum("f,fij,fji->", _bands(size), _inverse_spectrum(other, size), power_spectrum(model, size)).real

    bias = (np.eye(other.dim) - other.coefficients.sum(axis=0)) @ _mean(model) - other.intercept
    volume = np.linalg.slogdet(other.covariance)[1] - np.linalg.slogdet(model.covariance)[1]
    longer = max(model, other, key=lambda one: one.order)
    misfit = _refined(trace, longer) + bias @ np.linalg.solve(other.covariance, bias)
    return float(misfit - model.dim + volume) / 2


def _refined(integral: Callable[[int], np.ndarray], model: AR) -> np.ndarray:
    """An integral over frequency, on a grid that is doubled until that changes nothing."""
    size = max(_FIRST_GRID, 1 << (4 * model.order).bit_length())
    found = integral(size)
    while (size := 2 * size) * model.dim**2 <= _MAX_CELLS or size <= 4 * _FIRST_GRID:
        before, found = found, integral(size)
        if np.abs(found - before).max() <= _TOLERANCE * np.abs(found).max():
            return found
    raise InputError("the spectrum's peaks are too sharp to compute; bring alpha closer to 1")
