"""From vocoder parameters to speech, as WORLD does it (Morise, Yokomori and Ozawa, 2016).

Each pitch period is a pulse and a stretch of noise, mixed by the aperiodicity and put through the minimum-phase filter
of that moment. A mel-cepstrum gives that filter's phase directly, so a period costs only two FFTs.
"""

from typing import NamedTuple

import numpy as np

from seqkit.errors import InputError, UtteranceError
from seqkit.io.audio import Wave
from seqkit.io.wave_output import unclipped
from seqkit.native import kernel
from seqkit.synthesis import melcepstrum
from seqkit.synthesis.aperiodicity import fast_size, noise_share
from seqkit.synthesis.parameters import Parameters

_LOWEST_F0 = 40.0  # Hz
_UNVOICED_F0 = 200.0  # Hz: how often the filter is renewed where there is only noise
_RESPONSE = 0.048  # seconds that a period and its ringing may last
_LEAD = 0.002  # seconds before a pulse, for the ripples of one that falls between samples
_LOW_CUT = 30.0  # Hz
_BLOCK = 64  # periods, whose spectra stay in the cache


class _Periods(NamedTuple):
    start: np.ndarray  # (periods,) in samples, with fractions
    length: np.ndarray  # (periods,) in samples
    voiced: np.ndarray  # (periods,) bool


def synthesize(parameters: Parameters, filter: str = "world", seed: int = 0) -> Wave:
    """frames * shift samples of speech, through `world`'s filters or the `mlsa` filter. The result never clips."""
    if filter == "world":
        samples = _overlap_periods(parameters, seed)
    elif filter == "mlsa":
        from seqkit.synthesis.mlsa import mlsa_filter

        excitation = _overlap_periods(parameters._replace(mcep=np.zeros_like(parameters.mcep)), seed)
        samples = mlsa_filter(excitation, parameters.mcep, melcepstrum.alpha_for(parameters.rate), parameters.shift)
    else:
        raise InputError(f"the filter is '{filter}'; choose world or mlsa")
    if not np.isfinite(samples).all():
        raise UtteranceError("its mel-cepstra are far beyond those of any sound")
    return unclipped(Wave(samples, parameters.rate))


def _periods(parameters: Parameters) -> _Periods:
    rate, shift = parameters.rate, parameters.shift
    f0 = np.where(parameters.voiced, parameters.f0.clip(_LOWEST_F0, rate / 4), _UNVOICED_F0)
    cycles = np.append(0, np.cumsum(f0 * (shift / rate), dtype=np.float64))
    start = np.interp(np.arange(cycles[-1]), cycles, shift * np.arange(len(cycles)))
    frame = (start // shift).astype(np.int64).clip(max=len(f0) - 1)
    return _Periods(start, np.diff(start, append=start[-1] + rate / f0[-1]), parameters.voiced[frame])


def _overlap_periods(parameters: Parameters, seed: int) -> np.ndarray:
    rate, total = parameters.rate, len(parameters.mcep) * parameters.shift
    if not total:
        return np.zeros(0, np.float32)
    periods, size, lead = _periods(parameters), fast_size(_RESPONSE * rate), round(_LEAD * rate)
    angles = np.linspace(0, np.pi, size // 2 + 1, dtype=np.float32)
    delay = np.exp(-1j * angles)
    high_pass = ((1 - delay) / (1 - (1 - 2 * np.pi * _LOW_CUT / rate) * delay)).astype(np.complex64)
    noise = np.random.default_rng(seed).standard_normal(total + size, np.float32)
    bounds = np.append(periods.start, periods.start[-1] + periods.length[-1]).astype(np.int64)
    out = np.zeros(total + size, np.float32)
    for first in range(0, len(periods.start), _BLOCK):
        block = _Periods(*(field[first : first + _BLOCK] for field in periods))
        stretches = np.zeros((len(block.start), size), np.float32)
        _cut(noise, bounds[first : first + _BLOCK + 1], stretches)
        with np.errstate(over="ignore", invalid="ignore"):  # `synthesize` reports it
            spectra = _spectra(parameters, block, np.fft.rfft(stretches), angles, lead)
            _overlap_add(np.fft.irfft(spectra * high_pass), bounds[first:], out)
    return out[lead : lead + total]


def _spectra(parameters: Parameters, periods: _Periods, noise: np.ndarray, angles: np.ndarray, lead: int) -> np.ndarray:
    """(periods, bins): the sound of each period, from `lead` samples before the one in which it starts."""
    alpha, bins, voiced = melcepstrum.alpha_for(parameters.rate), len(angles), periods.voiced
    # The energy of a pulse is at its start, and that of noise is spread over the period.
    frames = (periods.start + ~voiced * periods.length / 2 - parameters.shift // 2) / parameters.shift
    share = noise_share(_between(parameters.bap, frames[voiced]), parameters.rate, bins)
    source = noise
    source[voiced] = noise[voiced] * np.sqrt(share) + np.sqrt((1 - share) * periods.length[voiced, None].astype("f4"))

    mcep = _between(parameters.mcep, frames)
    amplitude = np.exp(melcepstrum.log_amplitude(mcep, alpha, bins))
    phase = melcepstrum.phase(mcep, alpha, bins) - np.outer((lead + voiced * periods.start % 1).astype("f4"), angles)
    response = np.empty_like(source)  # numpy's complex exp is many times slower than these
    response.real, response.imag = amplitude * np.cos(phase), amplitude * np.sin(phase)
    return source * response


def _between(rows: np.ndarray, places: np.ndarray) -> np.ndarray:
    """The rows at fractional places, as float32."""
    places = places.clip(0, len(rows) - 1)
    before, after = rows[places.astype(np.int64)], rows[np.ceil(places).astype(np.int64)]
    return (before + (after - before) * (places % 1)[:, None]).astype(np.float32)


@kernel
def _cut(samples: np.ndarray, bounds: np.ndarray, out: np.ndarray) -> None:
    for row in range(len(out)):
        part = samples[bounds[row] : bounds[row + 1]]
        for n in range(len(part)):
            out[row, n] = part[n]


@kernel
def _overlap_add(rows: np.ndarray, starts: np.ndarray, out: np.ndarray) -> None:
    for row in range(len(rows)):
        part = out[starts[row] :]
        for n in range(rows.shape[1]):
            part[n] += rows[row, n]
