"""A spectrum from which the harmonics are gone: CheapTrick (Morise, 2015), a successor of Kawahara's STRAIGHT.

The window is three periods long, so the power does not depend on where the pulses fall in it. The power is then
averaged over 2/3 F0, and its log is smoothed over F0 and sharpened again, by one lifter.
"""

from typing import NamedTuple

import numpy as np

from seqkit.features.complex_lanes import times
from seqkit.features.fft import BIN, Fft, even_spectrum, plan_fft, power_spectrum, vectors
from seqkit.features.framing import Framing, Stretch, fill_tile, new_tile, plan_framing, window_frames
from seqkit.features.mel import FLOOR, Plan, new_room, write_frames
from seqkit.features.options import StraightOptions
from seqkit.native import kernel, lanes
from seqkit.native.lanes import WIDTH, Lanes

_SHARPENING = -0.15  # the paper's q1, as WORLD has it


class Scratch(NamedTuple):
    wide: Framing  # frames as long as the FFT, with the same centres
    tile: np.ndarray
    work: np.ndarray  # the result, laid out as by `power_spectrum`
    spare: np.ndarray
    line: np.ndarray  # one lane for each bin


def straight_spectra(options: StraightOptions, stretch: Stretch, f0: np.ndarray) -> np.ndarray:
    """The natural log of the power, (frames, fft_size / 2 + 1) float32. `f0` is (frames,), in Hz; 0 is unvoiced."""
    out = np.empty((len(f0), options.fft_size // 2 + 1), np.float32)
    _spectra(plan_framing(options), plan_fft(options.fft_size), stretch, _cycles(options, f0), out)
    return out


def straight_features(options: StraightOptions, plan: Plan, stretch: Stretch, f0: np.ndarray) -> np.ndarray:
    """The mel features of those spectra, (warps, frames, dim) float32."""
    out = np.empty((len(plan.loudness), len(f0), options.dim), np.float32)
    _analyse(plan, stretch, _cycles(options, f0), out)
    return out


def _cycles(options: StraightOptions, f0: np.ndarray) -> np.ndarray:
    """F0 in cycles a sample, (groups, WIDTH), within the range in which the kernels stay inside their arrays."""
    cycles = np.where(f0 > 0, f0, options.unvoiced_f0).clip(min=options.min_f0) / (options.sample_frequency or 0)
    return np.pad(cycles.clip(max=0.25), (0, -len(f0) % WIDTH), "edge").reshape(-1, WIDTH)


@kernel
def _spectra(framing: Framing, fft: Fft, stretch: Stretch, cycles: np.ndarray, out: np.ndarray) -> None:
    scratch = _new_scratch(framing, len(fft.places))
    for first in range(0, len(out), WIDTH):
        _log_envelope(fft, stretch.samples, stretch.start + first * framing.shift, cycles[first // WIDTH], scratch)
        for lane in range(min(WIDTH, len(out) - first)):
            for k in range(out.shape[1]):
                out[first + lane, k] = scratch.work[k * BIN + lane]


@kernel
def _analyse(plan: Plan, stretch: Stretch, cycles: np.ndarray, out: np.ndarray) -> None:
    framing, size = plan.framing, len(plan.fft.places)
    scratch, tile, room = _new_scratch(framing, size), new_tile(framing), new_room(plan)
    nowhere = np.zeros(framing.length, np.int64)  # of the ordinary frame, only the energy is wanted
    for first in range(0, out.shape[1], WIDTH):
        start = stretch.start + first * framing.shift
        fill_tile(framing, stretch.samples, start, tile)
        energy = window_frames(framing, tile, nowhere, scratch.work, plan.raw_energy)
        _log_envelope(plan.fft, stretch.samples, start, cycles[first // WIDTH], scratch)
        for k in range(size // 2):
            lanes.store(scratch.work, k * BIN, lanes.exp(lanes.load(scratch.work, k * BIN)))
        write_frames(plan, scratch.work, energy, room, out, first)


@kernel
def _new_scratch(framing: Framing, size: int) -> Scratch:
    offset = framing.length // 2 - size // 2
    wide = Framing(size, framing.shift, offset, False, True, framing.preemphasis, framing.window)
    return Scratch(wide, new_tile(wide), vectors(size + 1), vectors(size), vectors(size // 2 + 1))


@kernel
def _log_envelope(fft: Fft, samples: np.ndarray, start: int, cycles: np.ndarray, scratch: Scratch) -> None:
    """Analyse sixteen frames, of which the first ordinarily begins at `start`."""
    size, work, spare, line = len(fft.places), scratch.work, scratch.spare, scratch.line
    fill_tile(scratch.wide, samples, start + scratch.wide.first, scratch.tile)
    _window(fft, cycles, scratch)
    power_spectrum(fft, work, spare)
    for lane in range(WIDTH):
        _fold_below_f0(work[lane:], cycles[lane] * size, spare)
    _average(work, cycles * (size / 3), line)
    for at in range(0, len(line), WIDTH):
        lanes.store(line, at, lanes.log(lanes.maximum(lanes.fill(FLOOR), lanes.load(line, at))))
    even_spectrum(fft, line, work, spare)
    step = _lanes(np.pi * cycles)
    turn = _lanes(np.cos(np.pi * cycles)), _lanes(np.sin(np.pi * cycles))
    phase = turn
    lanes.store(line, 0, lanes.load(work, 0) / size)
    for n in range(1, size // 2 + 1):
        lifter = phase[1] / (step * (n * size)) * (1 - 4 * _SHARPENING * phase[1] * phase[1])
        lanes.store(line, n * WIDTH, lanes.load(work, n * BIN) * lifter)
        phase = times(phase, turn)
    even_spectrum(fft, line, work, spare)


@kernel
def _window(fft: Fft, cycles: np.ndarray, scratch: Scratch) -> None:
    """Put the frames into `work`: pre-emphasised, less their weighted mean, and under a Hann window of unit energy."""
    wide, work, window = scratch.wide, scratch.work, scratch.line
    halves = np.floor(1.5 / cycles + 0.5)
    centre, reach, ends = wide.length // 2, int(halves.max()), _lanes(halves + 1)
    turn = _lanes(np.cos(np.pi / 3 * cycles)), _lanes(np.sin(np.pi / 3 * cycles))
    phase = lanes.fill(1.0), lanes.fill(0.0)
    for n in range(reach + 1):
        lanes.store(window, n * WIDTH, phase[0] * phase[0] * _within_unit(ends - n))
        phase = times(phase, turn)

    work[:] = 0
    total = weight = energy = lanes.fill(0.0)
    column, row = divmod(centre - reach - 1, wide.shift)
    previous = lanes.load(scratch.tile, row * scratch.tile.shape[1] + column)
    for n in range(-reach, reach + 1):
        column, row = (column + 1, 0) if row + 1 == wide.shift else (column, row + 1)
        sample, height = (
            lanes.load(scratch.tile, row * scratch.tile.shape[1] + column),
            lanes.load(window, abs(n) * WIDTH),
        )
        emphasised, previous = sample - previous * wide.preemphasis, sample
        lanes.store(work, fft.places[centre + n], emphasised)
        total, weight, energy = total + emphasised * height, weight + height, energy + height * height
    mean, gain = total / weight, lanes.exp(lanes.log(energy) * -0.5)
    for n in range(-reach, reach + 1):
        place = fft.places[centre + n]
        lanes.store(work, place, (lanes.load(work, place) - mean) * lanes.load(window, abs(n) * WIDTH) * gain)


@kernel
def _fold_below_f0(power: np.ndarray, f0: float, spare: np.ndarray) -> None:
    """No harmonic lies at 0 Hz, so add the mirror image of the first. `power` is one lane's, and `f0` is in bins."""
    whole = int(f0)
    for k in range(whole + 1):
        below, above = power[(whole - k) * BIN], power[(whole - k + 1) * BIN]
        spare[k] = below + (above - below) * (f0 - whole)
    for k in range(whole + 1):
        power[k * BIN] += spare[k]


@kernel
def _average(power: np.ndarray, reach: np.ndarray, out: np.ndarray) -> None:
    """The mean power within `reach` bins of each bin. A running sum would lose the valleys to rounding."""
    last, edge, scale = len(out) // WIDTH - 1, _lanes(reach + 0.5), _lanes(0.5 / reach)
    for k in range(last + 1):
        lanes.store(out, k * WIDTH, lanes.load(power, k * BIN) * scale)
    for j in range(1, int(reach.max() + 0.5) + 1):
        weight = _within_unit(edge - j) * scale
        for k in range(last + 1):
            pair = lanes.load(power, abs(k - j) * BIN) + lanes.load(power, (last - abs(last - k - j)) * BIN)
            lanes.store(out, k * WIDTH, lanes.load(out, k * WIDTH) + pair * weight)


@kernel
def _lanes(values: np.ndarray) -> Lanes:
    return lanes.load(values.astype(np.float32), 0)


@kernel
def _within_unit(x: Lanes) -> Lanes:
    return 1 - lanes.maximum(1 - lanes.maximum(x, lanes.fill(0.0)), lanes.fill(0.0))
