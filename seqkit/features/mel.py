"""MFCCs and filterbank features. One kernel goes from samples to features, so spectra never leave the CPU's cache."""

import functools
import zlib
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from seqkit.errors import InputError, UtteranceError
from seqkit.features.fft import Fft, plan_fft, power_spectrum
from seqkit.features.filterbank import cepstral_matrix, mel_filters
from seqkit.features.framing import Framing, fill_tile, new_tile, plan_framing, stretches, window_frames
from seqkit.features.matrices import kernel_input
from seqkit.features.options import FbankOptions, MelOptions, MfccOptions
from seqkit.native import kernel, lanes
from seqkit.native.lanes import WIDTH

_FLOOR = 2.0**-23  # under every log: float32's epsilon, as in Kaldi


class Bands(NamedTuple):
    """A matrix, with the columns between which each row is not zero."""

    weights: np.ndarray  # (rows, columns) float32
    limits: np.ndarray  # (rows, 2)


class Plan(NamedTuple):
    framing: Framing
    fft: Fft
    filters: Bands  # from the spectrum to the filters' outputs
    outputs: Bands  # from those, and the log energy after them, to the features
    use_power: bool
    use_log: bool
    raw_energy: bool
    energy_floor: float


def compute_features(audio: np.ndarray | Iterable[np.ndarray], options: MelOptions, key: str = "") -> np.ndarray:
    """The features that `options` describe, (frames, options.dim) float32.

    `audio` is (samples,) on the 16-bit scale at `options.sample_frequency`, or consecutive blocks of that, which give
    the same result. Dither follows from `options.seed` and `key`. Raises `UtteranceError` if there is no frame.
    """
    plan = plan_features(options)
    blocks = [audio] if isinstance(audio, np.ndarray) else audio
    if options.dither:
        blocks = _dithered(blocks, options, key)
    parts = []
    for samples, start, frames in stretches(plan.framing, blocks):
        if samples.ndim != 1:
            raise InputError(f"the audio has shape {samples.shape}; give one channel")
        parts.append(np.empty((frames, options.dim), np.float32))
        if not _analyse(plan, kernel_input(samples), start, parts[-1]):
            raise UtteranceError("the audio holds NaN, infinity or samples far beyond full scale")
    if not parts:
        raise UtteranceError(f"the audio is empty or shorter than one frame ({options.frame_length:g} ms)")
    return parts[0] if len(parts) == 1 else np.concatenate(parts)


def _dithered(blocks: Iterable[np.ndarray], options: MelOptions, key: str) -> Iterator[np.ndarray]:
    random = np.random.default_rng([options.seed, zlib.crc32(key.encode(errors="surrogateescape"))])
    for block in blocks:
        yield block + options.dither * random.standard_normal(block.shape, np.float32)


@functools.lru_cache(maxsize=64)
def plan_features(options: MelOptions) -> Plan:
    """The kernel's tables. Raises `InputError` if the options do not fit together at their sample rate."""
    framing = plan_framing(options)
    size = 1 << (framing.length - 1).bit_length() if options.round_to_power_of_two else framing.length
    if size % 2:
        raise InputError(f"--round-to-power-of-two=false needs an even number of samples in a frame, not {size}")
    if size > 2**16:
        raise InputError(f"a frame has {framing.length} samples, and 65536 is the most; lower --frame-length")
    filters = mel_filters(options, options.sample_frequency or 0, size)
    use_power, use_log = (
        (options.use_power, options.use_log_fbank) if isinstance(options, FbankOptions) else (True, True)
    )
    bands, floor = (_bands(filters), _bands(_output_matrix(options))), max(float(options.energy_floor), _FLOOR)
    return Plan(framing, plan_fft(size), *bands, use_power, use_log, options.raw_energy, floor)


def _output_matrix(options: MelOptions) -> np.ndarray:
    filters = options.num_mel_bins
    rows, energy = np.eye(filters, filters + 1), np.eye(1, filters + 1, filters)
    if isinstance(options, MfccOptions):
        cepstra = cepstral_matrix(options.num_ceps, filters, options.cepstral_lifter) @ rows
        lead = energy if options.use_energy else cepstra[:1] * (np.sqrt(2) if options.htk_compat else 1)
        rows = cepstra[1:]
    else:
        lead = energy[: int(options.use_energy)]
    return np.vstack([rows, lead] if options.htk_compat else [lead, rows])


def _bands(matrix: np.ndarray) -> Bands:
    used = matrix != 0
    limits = np.stack([used.argmax(axis=1), used.shape[1] - used[:, ::-1].argmax(axis=1)], axis=1)
    return Bands(matrix.astype(np.float32), limits)


@kernel
def _analyse(plan: Plan, samples: np.ndarray, start: int, out: np.ndarray) -> bool:
    """Fill `out` with the frames from sample `start` on. Returns whether they are all finite."""
    framing, fft, filters = plan.framing, plan.fft, len(plan.filters.limits)
    frames, dim = out.shape
    size = len(fft.places)
    tile, work, spare = new_tile(framing), _vectors(size), _vectors(size)
    mels, features = _vectors(filters + 1), _vectors(dim)
    finite = True
    for first in range(0, frames, WIDTH):
        fill_tile(framing, samples, start + first * framing.shift, tile)
        energy = window_frames(framing, tile, fft.places, work, plan.raw_energy)
        for place in fft.places[framing.length :]:
            lanes.store(work, place, lanes.fill(0.0))
        power_spectrum(fft, work, spare)
        if not plan.use_power:
            for k in range(size // 2):
                power = work[2 * k * WIDTH :]
                for lane in range(WIDTH):
                    power[lane] = np.sqrt(power[lane])
        _multiply(plan.filters, work, 2 * WIDTH, mels)
        if plan.use_log:
            for at in range(0, filters * WIDTH, WIDTH):
                lanes.store(mels, at, lanes.log(lanes.maximum(lanes.fill(_FLOOR), lanes.load(mels, at))))
        lanes.store(mels, filters * WIDTH, lanes.log(lanes.maximum(lanes.fill(plan.energy_floor), energy)))
        _multiply(plan.outputs, mels, WIDTH, features)
        for lane in range(min(WIDTH, frames - first)):
            row, values = out[first + lane], features[lane:]
            for d in range(dim):
                row[d] = values[d * WIDTH]
                finite &= abs(row[d]) < np.inf
    return finite


@kernel
def _vectors(count: int) -> np.ndarray:
    """Room for `count` lanes, none of which straddles two cache lines."""
    room = np.empty((count + 1) * WIDTH, np.float32)
    skip = WIDTH - np.int64(room.ctypes.data) // 4 % WIDTH
    return room[skip : skip + count * WIDTH]


@kernel
def _multiply(bands: Bands, source: np.ndarray, stride: int, target: np.ndarray) -> None:
    for row in range(len(bands.limits)):
        begin, end = bands.limits[row, 0], bands.limits[row, 1]
        weights, total = bands.weights[row, begin:end], lanes.fill(0.0)
        for i in range(len(weights)):
            total += lanes.load(source, (begin + i) * stride) * weights[i]
        lanes.store(target, row * WIDTH, total)
