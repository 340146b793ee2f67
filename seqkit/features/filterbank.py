"""The mel filterbank, with its warp for vocal tract length, and the cosine transform that follows it."""

import numpy as np

from seqkit.errors import InputError
from seqkit.features.options import MelOptions


def mel_filters(options: MelOptions, fft_size: int) -> tuple[np.ndarray, np.ndarray]:
    """Triangles that are evenly spaced in mels, (filters, fft_size / 2), and their centres in Hz.

    The bin at the Nyquist frequency is unused.
    """
    rate = options.sample_frequency or 0
    nyquist = rate / 2
    low, high = options.low_freq, options.high_freq + (nyquist if options.high_freq <= 0 else 0)
    if not low < high <= nyquist:
        raise InputError(
            f"the filters would run from {low:g} to {high:g} Hz, and audio at {rate} Hz ends at {nyquist:g} Hz; "
            "change --low-freq or --high-freq"
        )
    edges = np.linspace(_mel(low), _mel(high), options.num_mel_bins + 2)
    if options.vtln_warp != 1:
        edges = _mel(_warp(_hertz(edges), options, low, high, nyquist))
    bins = _mel(np.arange(fft_size // 2) * rate / fft_size)
    left, centre, right = edges[:-2, None], edges[1:-1, None], edges[2:, None]
    filters = np.minimum((bins - left) / (centre - left), (right - bins) / (right - centre)).clip(min=0)
    if options.htk_mode:  # it leaves out the bin that is nearest to each end of the band
        filters[:, : int(low * fft_size / rate + 1.5)] = filters[:, int(high * fft_size / rate + 0.5) :] = 0
    if not filters.any(axis=1).all():
        raise InputError(
            f"some of the {options.num_mel_bins} filters fall between two bins of the {fft_size}-point spectrum; "
            "lower --num-mel-bins, or raise --low-freq or --frame-length"
        )
    return filters, _hertz(edges[1:-1])


def _mel(hertz: np.ndarray | float) -> np.ndarray:
    return 1127 * np.log1p(hertz / 700)


def _hertz(mel: np.ndarray) -> np.ndarray:
    return 700 * np.expm1(mel / 1127)


def _warp(hertz: np.ndarray, options: MelOptions, low: float, high: float, nyquist: float) -> np.ndarray:
    """Divide by the factor between two knees, and run straight from those to the band's ends, which stay."""
    factor = options.vtln_warp
    lower, upper = options.vtln_low, options.vtln_high + (nyquist if options.vtln_high < 0 else 0)
    if options.htk_mode:
        lower, upper = (knee * 2 / (1 + 1 / factor) for knee in (lower, upper))
    else:
        lower, upper = lower * max(1, factor), upper * min(1, factor)
    before, after = [low, lower, upper, high], [low, lower / factor, upper / factor, high]
    if (np.diff([before, after]) <= 0).any():
        raise InputError(f"--vtln-low and --vtln-high must lie in that order between {low:g} and {high:g} Hz")
    return np.interp(hertz, before, after)


def cosine_matrix(ceps: int, filters: int) -> np.ndarray:
    """The orthonormal DCT-II, (ceps, filters)."""
    n = np.arange(ceps)[:, None]
    return np.sqrt(np.where(n, 2, 1) / filters) * np.cos(np.pi / filters * (np.arange(filters) + 0.5) * n)


def lifter_weights(ceps: int, lifter: float) -> np.ndarray:
    return 1 + lifter / 2 * np.sin(np.pi * np.arange(ceps) / lifter) if lifter else np.ones(ceps)
