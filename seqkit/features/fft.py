"""Spectra of sixteen real frames at once, by Cooley and Tukey's FFT in place.

With one frame in each lane, every butterfly is plain arithmetic on whole vectors. A frame of N samples is taken as
N/2 complex points, even samples real and odd ones imaginary, and its spectrum is untangled from theirs afterwards.
"""

from typing import NamedTuple

import numpy as np

from seqkit.native import kernel, lanes
from seqkit.native.lanes import WIDTH, Lanes

BIN = 2 * WIDTH  # floats in a complex point: the real parts, then the imaginary

Complex = tuple[Lanes, Lanes]


class Fft(NamedTuple):
    radices: np.ndarray  # (passes,) the factors of N/2
    places: np.ndarray  # (N,) where in the work array sample n must be put: its digits reversed
    roots: np.ndarray  # (N, 2) float32, exp(-2 pi i n / N)


def plan_fft(size: int) -> Fft:
    """The tables for frames of an even `size`."""
    radices, rest = [], size // 2
    for radix in (4, *range(2, rest + 1)):
        while rest % radix == 0:
            radices.append(radix)
            rest //= radix
    points = np.arange(size // 2).reshape(radices[::-1]).T.ravel()
    angles = -2 * np.pi * np.arange(size) / size
    roots = np.stack([np.cos(angles), np.sin(angles)], axis=1).astype(np.float32)
    return Fft(np.array(radices, np.int64), (points[:, None] * BIN + [0, WIDTH]).ravel(), roots)


@kernel
def power_spectrum(fft: Fft, work: np.ndarray, spare: np.ndarray) -> None:
    """Turn the frames in `work` (N + 1 lanes) into |X[k]|^2 for k <= N/2, at `work[k * BIN]`. `spare` is as long."""
    half = _transform(fft, work, spare)
    for k in range(half // 2 + 1):
        low, high = _untangle(fft, work, k, half)
        lanes.store(work, k * BIN, _squared(low) * 0.25)
        lanes.store(work, (half - k) * BIN, _squared(high) * 0.25)


@kernel
def even_spectrum(fft: Fft, source: np.ndarray, work: np.ndarray, spare: np.ndarray) -> None:
    """The same layout of X[k] itself, which is real, for the even sequence whose first N/2 + 1 lanes are `source`."""
    size = len(fft.places)
    for n in range(size):
        lanes.store(work, fft.places[n], lanes.load(source, min(n, size - n) * WIDTH))
    half = _transform(fft, work, spare)
    for k in range(half // 2 + 1):
        low, high = _untangle(fft, work, k, half)
        lanes.store(work, k * BIN, low[0] * 0.5)
        lanes.store(work, (half - k) * BIN, high[0] * 0.5)


@kernel
def vectors(count: int) -> np.ndarray:
    """Room for `count` lanes, none of which straddles two cache lines."""
    room = np.empty((count + 1) * WIDTH, np.float32)
    skip = WIDTH - np.int64(room.ctypes.data) // 4 % WIDTH
    return room[skip : skip + count * WIDTH]


@kernel
def _transform(fft: Fft, work: np.ndarray, spare: np.ndarray) -> int:
    """The FFT of the complex points. Returns their number."""
    span = 1
    for radix in fft.radices:
        if radix == 4:
            _join_four(fft, work, span)
        else:
            _join_any(fft, work, spare, span, radix)
        span *= radix
    return span


@kernel
def _untangle(fft: Fft, work: np.ndarray, k: int, half: int) -> tuple[Complex, Complex]:
    """Twice X[k], and twice the conjugate of X[N/2 - k]."""
    a, b = _get(work, k), _get(work, half - k if k else 0)
    even = a[0] + b[0], a[1] - b[1]
    odd = _turn((a[1] + b[1], b[0] - a[0]), fft, k)
    return _add(even, odd), _subtract(even, odd)


@kernel
def _join_four(fft: Fft, work: np.ndarray, span: int) -> None:
    """Join each four neighbouring transforms of `span` points into one."""
    groups = len(fft.roots) // (8 * span)
    for group in range(groups):
        for k in range(span):
            at, root = 4 * span * group + k, 2 * groups * k
            a, b, c, d = _get(work, at), _get(work, at + span), _get(work, at + 2 * span), _get(work, at + 3 * span)
            if k:
                b, c, d = _turn(b, fft, root), _turn(c, fft, 2 * root), _turn(d, fft, 3 * root)
            a, c = _add(a, c), _subtract(a, c)
            b, d = _add(b, d), (b[1] - d[1], d[0] - b[0])  # -i (b - d)
            _put(work, at, _add(a, b))
            _put(work, at + span, _add(c, d))
            _put(work, at + 2 * span, _subtract(a, b))
            _put(work, at + 3 * span, _subtract(c, d))


@kernel
def _join_any(fft: Fft, work: np.ndarray, spare: np.ndarray, span: int, radix: int) -> None:
    """The same for any radix, by the definition of the DFT."""
    size = len(fft.roots)
    step = size // (radix * span)
    for begin in range(0, size // 2, radix * span):
        for k in range(span):
            for j in range(radix):
                _put(spare, j, _get(work, begin + k + j * span))
            for bin_ in range(k, radix * span, span):
                total, root = _get(spare, 0), 0
                for j in range(1, radix):
                    root += bin_ * step
                    root -= size if root >= size else 0
                    total = _add(total, _turn(_get(spare, j), fft, root))
                _put(work, begin + bin_, total)


@kernel
def _get(work: np.ndarray, point: int) -> Complex:
    return lanes.load(work, point * BIN), lanes.load(work, point * BIN + WIDTH)


@kernel
def _put(work: np.ndarray, point: int, z: Complex) -> None:
    lanes.store(work, point * BIN, z[0])
    lanes.store(work, point * BIN + WIDTH, z[1])


@kernel
def _turn(z: Complex, fft: Fft, root: int) -> Complex:
    cos, sin = fft.roots[np.uint64(root), 0], fft.roots[np.uint64(root), 1]
    return z[0] * cos - z[1] * sin, z[0] * sin + z[1] * cos


@kernel
def _add(a: Complex, b: Complex) -> Complex:
    return a[0] + b[0], a[1] + b[1]


@kernel
def _subtract(a: Complex, b: Complex) -> Complex:
    return a[0] - b[0], a[1] - b[1]


@kernel
def _squared(z: Complex) -> Lanes:
    return z[0] * z[0] + z[1] * z[1]
