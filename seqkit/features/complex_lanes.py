"""Sixteen complex numbers at a time, for kernels. In an array, a row of real parts is followed by one of imaginary."""

import numpy as np

from seqkit.features.fft import Complex
from seqkit.native import kernel, lanes
from seqkit.native.lanes import Lanes


@kernel
def times(a: Complex, b: Complex) -> Complex:
    return a[0] * b[0] - a[1] * b[1], a[0] * b[1] + a[1] * b[0]


@kernel
def over(a: Complex, b: Complex) -> Complex:
    scale = 1.0 / (b[0] * b[0] + b[1] * b[1])
    return (a[0] * b[0] + a[1] * b[1]) * scale, (a[1] * b[0] - a[0] * b[1]) * scale


@kernel
def phasor(angle: Lanes) -> Complex:
    """exp(j angle), from Taylor's series for half the angle."""
    turns = angle * (0.5 / np.pi)
    x = (turns - lanes.floor(turns + 0.5)) * np.pi
    sin = cos = lanes.fill(1.0)
    for n in range(12, 0, -2):
        sin, cos = 1.0 - sin * (x * x) * (1 / (n * n + n)), 1.0 - cos * (x * x) * (1 / (n * n - n))
    sin = sin * x
    return 1.0 - sin * sin * 2.0, sin * cos * 2.0


@kernel
def power_series(coefficients: np.ndarray, count: int, z: Complex) -> Lanes:
    """The real part of the sum of coefficients[:, d - 1] z^d for d from 1 to `count`, by Horner's rule."""
    total = lanes.fill(0.0), lanes.fill(0.0)
    for d in range(count - 1, -1, -1):
        total = times((total[0] + coefficients[0, d], total[1] + coefficients[1, d]), z)
    return total[0]


@kernel
def dot(a: np.ndarray, a_start: int, b: np.ndarray, b_start: int, length: int) -> Lanes:
    """Products of `length` numbers from each flat position, summed in each lane. The last vector is taken whole."""
    total = lanes.fill(0.0)
    for i in range(0, length, lanes.WIDTH):
        total += lanes.load(a, a_start + i) * lanes.load(b, b_start + i)
    return total
