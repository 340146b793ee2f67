"""From spectra to filterbanks, MFCCs and PLPs, sixteen frames at a time, while they are in the CPU's cache."""

import functools
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from seqkit.errors import InputError
from seqkit.features.fft import BIN, Fft, plan_fft, power_spectrum, vectors
from seqkit.features.filterbank import cosine_matrix, lifter_weights, mel_filters
from seqkit.features.framing import Framing, Stretch, fill_tile, new_tile, plan_framing, window_frames
from seqkit.features.options import (
    CepstrumOptions,
    FbankOptions,
    MelOptions,
    MfccOptions,
    PlpOptions,
    StraightOptions,
)
from seqkit.features.plp import Plp, all_pole_cepstra, log_equal_loudness, plan_plp
from seqkit.native import kernel, lanes
from seqkit.native.lanes import WIDTH, Lanes

FLOOR = 2.0**-23  # under every log: float32's epsilon, as in Kaldi


class Bands(NamedTuple):
    """A matrix, with the columns between which each row is not zero."""

    weights: np.ndarray  # (rows, columns) float32
    limits: np.ndarray  # (rows, 2)


class Plan(NamedTuple):
    framing: Framing
    fft: Fft
    filters: Bands  # from the spectrum to the filters' outputs, for one warp after another
    loudness: np.ndarray  # (warps, filters) float32, log weights for PLP
    plp: Plp
    outputs: Bands  # from the filters' outputs or PLP's cepstra, and the log energy after them, to the features
    use_power: bool
    use_log: bool
    raw_energy: bool
    floor: float
    energy_floor: float


def mel_features(plan: Plan, stretch: Stretch) -> np.ndarray:
    """(warps, frames, dim) float32."""
    out = np.empty((len(plan.loudness), stretch.frames, len(plan.outputs.limits)), np.float32)
    _analyse(plan, stretch.samples, stretch.start, out)
    return out


@functools.lru_cache(maxsize=64)
def plan_mel(options: MelOptions, warps: tuple[float, ...]) -> Plan:
    """The kernels' tables. Raises `InputError` if the options do not fit together at their sample rate."""
    framing = plan_framing(options)
    size = _fft_size(options, framing.length)
    filters, centres = zip(*(mel_filters(replace(options, vtln_warp=warp), size) for warp in warps), strict=True)
    return Plan(
        framing,
        plan_fft(size),
        _bands(np.vstack(filters)),
        log_equal_loudness(np.array(centres)).astype(np.float32),
        plan_plp(options),
        _bands(_output_matrix(options)),
        options.use_power,
        use_log=not isinstance(options, FbankOptions) or options.use_log_fbank,
        raw_energy=options.raw_energy,
        floor=1.0 if options.htk_mode else FLOOR,
        energy_floor=max(float(options.energy_floor), FLOOR),
    )


def _fft_size(options: MelOptions, length: int) -> int:
    if isinstance(options, StraightOptions):
        return options.fft_size
    size = 1 << (length - 1).bit_length() if options.round_to_power_of_two else length
    if size % 2:
        raise InputError(f"--round-to-power-of-two=false needs an even number of samples in a frame, not {size}")
    if size > 2**16:
        raise InputError(f"a frame has {length} samples, and 65536 is the most; lower --frame-length")
    return size


def _output_matrix(options: MelOptions) -> np.ndarray:
    inputs = options.lpc_order + 1 if isinstance(options, PlpOptions) else options.num_mel_bins
    rows, energy = np.eye(inputs, inputs + 1), np.eye(1, inputs + 1, inputs)
    lead = energy[: int(options.use_energy)]
    if isinstance(options, MfccOptions):
        rows = cosine_matrix(options.num_ceps, inputs) @ rows
        rows[0] *= np.sqrt(2) if options.htk_compat else 1
    elif isinstance(options, PlpOptions):
        rows = rows[: options.num_ceps] * options.cepstral_scale
    if isinstance(options, CepstrumOptions):
        rows *= lifter_weights(options.num_ceps, options.cepstral_lifter)[:, None]
        lead, rows = energy if options.use_energy else rows[:1], rows[1:]
    return np.vstack([rows, lead] if options.htk_compat else [lead, rows])


def _bands(matrix: np.ndarray) -> Bands:
    used = matrix != 0
    limits = np.stack([used.argmax(axis=1), used.shape[1] - used[:, ::-1].argmax(axis=1)], axis=1)
    return Bands(matrix.astype(np.float32), limits)


@kernel
def _analyse(plan: Plan, samples: np.ndarray, start: int, out: np.ndarray) -> None:
    """Fill `out` with the frames from sample `start` on."""
    framing, fft = plan.framing, plan.fft
    size = len(fft.places)
    tile, work, spare, room = new_tile(framing), vectors(size + 1), vectors(size), new_room(plan)
    for first in range(0, out.shape[1], WIDTH):
        fill_tile(framing, samples, start + first * framing.shift, tile)
        energy = window_frames(framing, tile, fft.places, work, plan.raw_energy)
        for place in fft.places[framing.length :]:
            lanes.store(work, place, lanes.fill(0.0))
        power_spectrum(fft, work, spare)
        write_frames(plan, work, energy, room, out, first)


@kernel
def new_room(plan: Plan) -> np.ndarray:
    """Working space for `write_frames`."""
    return vectors(3 * (plan.loudness.shape[1] + len(plan.plp.cosines) + 1))


@kernel
def write_frames(plan: Plan, power: np.ndarray, energy: Lanes, room: np.ndarray, out: np.ndarray, first: int) -> None:
    """Turn sixteen spectra, as `power_spectrum` lays them out, into `out[:, first : first + WIDTH]`."""
    warps, frames, dim = out.shape
    filters, third = plan.loudness.shape[1], len(room) // 3
    mels, features = room[:third], room[third:]
    if not plan.use_power:
        for k in range(len(plan.fft.places) // 2):
            values = power[k * BIN :]
            for lane in range(WIDTH):
                values[lane] = np.sqrt(values[lane])
    log_energy = lanes.log(lanes.maximum(lanes.fill(plan.energy_floor), energy))
    for warp in range(warps):
        _multiply(plan.filters, warp * filters, filters, power, BIN, mels)
        if plan.use_log:
            for at in range(0, filters * WIDTH, WIDTH):
                lanes.store(mels, at, lanes.log(lanes.maximum(lanes.fill(plan.floor), lanes.load(mels, at))))
        if len(plan.plp.cosines):
            all_pole_cepstra(plan.plp, plan.loudness[warp], mels, features)
        lanes.store(mels, (plan.outputs.weights.shape[1] - 1) * WIDTH, log_energy)
        _multiply(plan.outputs, 0, dim, mels, WIDTH, features)
        for lane in range(min(WIDTH, frames - first)):
            row, values = out[warp, first + lane], features[lane:]
            for d in range(dim):
                row[d] = values[d * WIDTH]


@kernel
def _multiply(bands: Bands, first: int, rows: int, source: np.ndarray, stride: int, target: np.ndarray) -> None:
    for row in range(first, first + rows):
        begin, end = bands.limits[row, 0], bands.limits[row, 1]
        weights, total = bands.weights[row, begin:end], lanes.fill(0.0)
        for i in range(len(weights)):
            total += lanes.load(source, (begin + i) * stride) * weights[i]
        lanes.store(target, (row - first) * WIDTH, total)
