"""Kernel functions of two vectors."""

import math
from dataclasses import dataclass

import numpy as np

from seqkit import defaults
from seqkit.errors import InputError

KINDS = ("poly", "rbf")


@dataclass(frozen=True)
class Kernel:
    """(gamma x.y + coef0) ** degree for "poly", and exp(-gamma |x - y| ** 2) for "rbf"."""

    kind: str = "poly"
    gamma: float | None = None  # None for 1 / dimensions
    degree: int = defaults.DEGREE
    coef0: float = defaults.COEF0

    def __post_init__(self) -> None:
        if self.kind not in KINDS:
            raise InputError(f"--kernel is '{self.kind}'; choose one of {', '.join(KINDS)}")
        if not (self.gamma is None or 0 < self.gamma < math.inf):
            raise InputError(f"--gamma is {self.gamma}; give a number above 0")
        if type(self.degree) is not int or not 1 <= self.degree <= 10 or not 0 <= self.coef0 < math.inf:
            raise InputError("--degree must be a whole number from 1 to 10, and --coef0 a number from 0")

    def gram(self, a: np.ndarray, b: np.ndarray) -> np.ndarray:
        """(len(a), len(b)): the kernel of each row of `a` with each row of `b`, in their precision."""
        gamma = self.gamma or 1 / a.shape[1]
        if self.kind == "poly":
            base = (gamma * a) @ b.T
            base += self.coef0
            return math.prod([base] * (self.degree - 1), start=base)  # `power` takes ten times as long
        exponent = (2 * gamma * a) @ b.T
        exponent -= gamma * np.einsum("ij,ij->i", a, a)[:, None]
        exponent -= gamma * np.einsum("ij,ij->i", b, b)
        return np.exp(exponent.clip(-80, 0, out=exponent), out=exponent)  # above the slow denormal numbers
