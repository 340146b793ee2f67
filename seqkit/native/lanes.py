"""Sixteen float32 numbers that a kernel treats as one: the same sum for sixteen frames at a time.

LLVM turns them into whatever SIMD registers the processor has. `+ - * /` work between two `Lanes`, or with a number.
All but `zeros` exist inside kernels only; `lanes_ir` generates the code.
"""

import math
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numpy as np

from seqkit.native.kernels import kernel

WIDTH = 16
Lanes = Any
F = TypeVar("F", bound=Callable)


def zeros(*shape: int) -> np.ndarray:
    """A float32 array that starts on a cache line, where loads are twice as fast. Call it outside kernels."""
    size = math.prod(shape)
    spare = np.zeros(size + WIDTH, np.float32)
    start = -spare.ctypes.data // 4 % WIDTH
    return spare[start : start + size].reshape(shape)


class _Primitive:
    def __init__(self, name: str) -> None:
        self.__name__ = name

    def __call__(self, *args: object) -> None:
        raise TypeError(f"lanes.{self.__name__} works inside kernels only")

    @property
    def _numba_type_(self) -> Any:
        from seqkit.native import lanes_ir

        return lanes_ir.numba_type(self.__name__)


def _primitive(declaration: F) -> F:
    return cast(F, _Primitive(declaration.__name__))


@_primitive
def load(array: np.ndarray, start: int) -> Lanes:
    """`array.flat[start : start + WIDTH]` of a contiguous float32 array."""


@_primitive
def store(array: np.ndarray, start: int, values: Lanes) -> None:
    """`array.flat[start : start + WIDTH] = values`."""


@_primitive
def add_to(array: np.ndarray, start: int, values: Lanes) -> None:
    """`array.flat[start : start + WIDTH] += values`, for a contiguous float64 array."""


@_primitive
def prefetch(array: np.ndarray, start: int) -> None:
    """Have `array.flat[start]` brought into the cache, without waiting for it. It need not exist."""


@_primitive
def fill(value: float) -> Lanes:
    """`value` in every lane."""


@_primitive
def maximum(a: Lanes, b: Lanes) -> Lanes:
    """The larger in each lane."""


@_primitive
def total(values: Lanes) -> Any:
    """The sum of the lanes."""


@_primitive
def floor(values: Lanes) -> Lanes:
    """Each lane rounded down."""


@_primitive
def power_of_two(exponents: Lanes) -> Lanes:
    """2 ** n for whole n from -126 to 127, and 0 for n = -127."""


@_primitive
def binary_exponent(values: Lanes) -> Lanes:
    """floor(log2(x)) for positive, normal x."""


@kernel
def exp(x: Lanes) -> Lanes:
    """e ** x for x up to 88, within 3e-7 relative. It is 0 from about -88 down."""
    x = maximum(x, fill(-88.0))
    n = floor(x * 1.44269504 + 0.5)
    r = x - n * 0.693359375 + n * 2.12194440e-4  # ln 2 in two parts, so that the first product is exact
    series = 1 + r * (1 + r * (1 / 2 + r * (1 / 6 + r * (1 / 24 + r * (1 / 120 + r * (1 / 720))))))
    return series * power_of_two(n)


@kernel
def log(x: Lanes) -> Lanes:
    """The natural log of x between 1e-37 and 1e37, to float32 rounding."""
    n = binary_exponent(x * 1.41421356)
    m = x * power_of_two(0 - n)  # between 0.707 and 1.414
    z = (m - 1) / (m + 1)
    s = z * z
    return n * 0.69314718056 + z * (2 + s * (2 / 3 + s * (2 / 5 + s * (2 / 7 + s * (2 / 9)))))
