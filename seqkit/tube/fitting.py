"""The likeliest parameters of frames: a start in closed form, then damped Fisher scoring."""

import functools
from typing import NamedTuple

import numpy as np

from seqkit.features.complex_lanes import dot, phasor, power_series
from seqkit.native import kernel, lanes
from seqkit.native.casts import unsigned
from seqkit.native.lanes import WIDTH
from seqkit.tube.likelihood import ROW, Work, cost, differentiate, gather, spread, work_for
from seqkit.tube.model import (
    BREATH,
    CEPSTRUM,
    MAX_HARMONICS,
    ORDER,
    PHASE,
    PITCH,
    PRECISIONS,
    SIZE,
    VOICE,
    count_harmonics,
    fill_harmonics,
    hertz,
    prior_means,
)
from seqkit.tube.spectra import Band, plan_band

ITERATIONS = 15
_ENOUGH = 0.15  # nats: a smaller gain ends the search
_PITCH_STEP = 0.02  # the largest share by which one step may change it
_PITCH_DRIFT = 0.15  # and all steps together
_HARMONIC_WEIGHT = 4.0  # the precision of a harmonic's log amplitude, for the start
_LOG_BIAS = 0.29  # half of Euler's constant: by so much the log amplitude of noise falls short
_PHASES = 512  # that the start tries


class Frames(NamedTuple):
    """Frames of one size."""

    band: Band
    spectra: np.ndarray  # (frames, 2, width) from `to_spectra`
    noise: np.ndarray  # (width,) float32, the variance of the background; above 0


class Fit(NamedTuple):
    vectors: np.ndarray  # (frames, SIZE) the parameters
    priors: np.ndarray  # (frames, SIZE) their prior means
    counts: np.ndarray  # (frames,) of harmonics; 0 for breath alone. They stay fixed, or the cost would jump
    costs: np.ndarray  # (frames,) nats
    means: np.ndarray  # (frames, 2, width) the spectra of the voice
    breath: np.ndarray  # (frames, width) its variance


def fit_unvoiced(frames: Frames, iterations: int = 5) -> Fit:
    """Breath alone. It starts from a regression of the log spectrum."""
    priors = prior_means(np.zeros(len(frames.spectra)))
    levels = 0.5 * np.log(np.square(frames.spectra).sum(axis=1) + frames.noise) + np.float32(_LOG_BIAS)
    series, vectors = np.einsum("tk,nk->tn", levels, _regression(frames.band.size, frames.band.top)), priors.copy()
    vectors[:, BREATH], vectors[:, CEPSTRUM:] = series[:, 0], series[:, 1:]
    return refine(frames, vectors, priors, iterations)


def fit_voiced(frames: Frames, f0: np.ndarray, iterations: int = ITERATIONS) -> Fit:
    """Voice and breath, with a pitch near each of `f0`, in Hz."""
    priors = prior_means(f0)
    _check(frames, priors)
    vectors = priors.copy()
    _start(frames, vectors, count_harmonics(f0, frames.band.top), work_for(frames.band))
    return refine(frames, vectors, priors, iterations)


def refine(frames: Frames, vectors: np.ndarray, priors: np.ndarray, iterations: int) -> Fit:
    """Go on from these parameters. With no `iterations` it gives their cost, mean and variance."""
    _check(frames, vectors, priors)
    count, _, width = frames.spectra.shape
    counts = count_harmonics(hertz(priors[:, PITCH]), frames.band.top)
    fit = Fit(vectors.copy(), priors, counts, np.empty(count), lanes.zeros(count, 2, width), lanes.zeros(count, width))
    _refine(frames, fit, iterations, work_for(frames.band), lanes.zeros(SIZE, ROW), np.zeros((2, SIZE)))
    return fit


def _check(frames: Frames, *vectors: np.ndarray) -> None:
    count, width = len(frames.spectra), len(frames.band.used)
    if frames.spectra.shape != (count, 2, width) or frames.noise.shape != (width,):
        raise ValueError("the spectra and the noise must be those of the band")
    if any(each.shape != (count, SIZE) or (each[:, PITCH] < 0).any() for each in vectors):
        raise ValueError("each frame needs one vector of parameters, with a pitch of 0 or more")


@functools.lru_cache(maxsize=64)
def _regression(size: int, top: float) -> np.ndarray:
    """(ORDER + 1, width): from a log spectrum to ln b and the cepstrum, with the prior as the ridge."""
    band = plan_band(size, top)
    basis = (band.cosines[: ORDER + 1] * band.used).astype(np.float64)
    return np.linalg.solve(basis @ basis.T + np.diag(PRECISIONS[VOICE:]), basis).astype(np.float32)


@kernel
def _refine(frames: Frames, fit: Fit, iterations: int, work: Work, damped: np.ndarray, room: np.ndarray) -> None:
    band, trial, step = frames.band, room[0], room[1]
    for t in range(len(fit.costs)):
        best, prior, count = fit.vectors[t], fit.priors[t], fit.counts[t]
        lowest, damping, accepted, refused = np.inf, 1e-2, 0, 0
        for i in range(SIZE):
            trial[i] = best[i]
        while refused < 6:
            now = np.inf
            if abs(trial[PITCH] - prior[PITCH]) <= _PITCH_DRIFT * prior[PITCH]:  # NaN fails too
                fill_harmonics(trial, count, work.harmonics)
                spread(band, trial[PITCH], count, work.harmonics.alpha, work.mean)
                now = cost(band, frames.spectra[t], frames.noise, trial, prior, work)
            if now < lowest:
                gain, lowest, damping, refused = lowest - now, now, max(damping / 10, 1e-5), 0
                for i in range(SIZE):
                    best[i] = trial[i]
                _copy(work.mean, fit.means, t)
                _copy(work.breath, fit.breath, t)
                accepted += 1
                if gain < _ENOUGH or accepted > iterations:
                    break
                differentiate(band, best, prior, count, work)
            else:
                damping, refused = damping * 10, refused + 1
            _copy(work.equations, damped, 0)
            for i in range(SIZE):
                damped[i, i] *= 1 + damping
            _solve(damped, step)
            excess = max(1.0, abs(step[PITCH]) / (_PITCH_STEP * best[PITCH])) if count else 1.0
            for i in range(SIZE):
                excess = max(excess, abs(step[i]))
            for i in range(SIZE):
                trial[i] = best[i] - step[i] / excess
        fit.costs[t] = lowest


@kernel
def _copy(source: np.ndarray, target: np.ndarray, place: int) -> None:
    for at in range(0, source.size, WIDTH):
        lanes.store(target, place * source.size + at, lanes.load(source, at))


@kernel
def _solve(equations: np.ndarray, out: np.ndarray) -> None:
    """Gauss's elimination, of a positive definite system whose upper triangle is given. It is used up."""
    for i in range(SIZE):
        scale, at = 1 / equations[i, i], i * ROW
        pivot = lanes.load(equations, at), lanes.load(equations, at + WIDTH), lanes.load(equations, at + 2 * WIDTH)
        for j in range(i + 1, SIZE):  # whole rows are quicker than loops of many lengths; the lower triangle is unused
            factor = equations[i, unsigned(j)] * scale
            for part in range(3):
                at = j * ROW + part * WIDTH
                lanes.store(equations, at, lanes.load(equations, at) - pivot[part] * factor)
    for i in range(SIZE - 1, -1, -1):
        out[i] = known = equations[i, SIZE] / equations[i, i]
        for j in range(i):
            equations[j, SIZE] -= equations[j, unsigned(i)] * known


@kernel
def _start(frames: Frames, vectors: np.ndarray, counts: np.ndarray, work: Work) -> None:
    """From the prior means to a first guess. Each stage sets the harmonics so far beside those of the frame."""
    band = frames.band
    _copy(band.used, work.weight, 0)
    for t in range(len(counts)):
        p, count = vectors[t], counts[t]
        _copy(frames.spectra[t], work.error, 0)
        for stage in range(3):
            fill_harmonics(p, count, work.harmonics)
            gather(band, p[PITCH], count, work)
            if stage == 0:
                _start_envelope(p, count, work)
            elif stage == 1:
                p[PHASE] = _best_phase(count, work)
        spread(band, p[PITCH], count, work.harmonics.alpha, work.mean)
        p[BREATH] = _start_breath(band, frames.spectra[t], p, work)


@kernel
def _start_envelope(p: np.ndarray, count: int, work: Work) -> None:
    """ln a and the cepstrum, by a ridge regression of the log of pull / mass: what each harmonic lacks."""
    equations, slopes, rows = work.equations, work.harmonics.slopes, work.scaled
    for at in range(0, SIZE * ROW, WIDTH):
        lanes.store(equations, at, lanes.fill(0.0))
    for i in range(SIZE):
        equations[i, i] = work.precisions[i] / _HARMONIC_WEIGHT
    for at in range(0, count, WIDTH):
        mass = lanes.load(work.mass, at)
        inside = mass / (mass + 1e-20)  # 0 in the spare lanes
        real, imaginary = lanes.load(work.pull, at), lanes.load(work.pull, MAX_HARMONICS + at)
        real, imaginary = real / (mass + 1e-20), imaginary / (mass + 1e-20)
        lanes.store(work.pull, at, lanes.log(real * real + imaginary * imaginary + 1e-12) * inside * 0.5)
        lanes.store(work.mass, at, inside)
    for i in range(VOICE, SIZE):
        for at in range(0, count, WIDTH):
            lanes.store(rows, at, lanes.load(slopes, 2 * i * MAX_HARMONICS + at) * lanes.load(work.mass, at))
        equations[i, SIZE] = lanes.total(dot(rows, 0, work.pull, 0, count))
        for j in range(i, SIZE):
            equations[i, j] += lanes.total(dot(rows, 0, slopes, 2 * j * MAX_HARMONICS, count))
    for i in range(VOICE):
        equations[i, i], equations[i, SIZE] = 1.0, p[i]
    _solve(equations, p)


@kernel
def _best_phase(count: int, work: Work) -> float:
    """The delay under which the phases agree best. Harmonic d has a say of 1 / sqrt(d)."""
    pull, best, found = work.pull, -np.inf, 0.0
    for d in range(count):
        scale = 1 / np.sqrt((d + 1) * (1e-60 + (1.0 * pull[0, d]) ** 2 + (1.0 * pull[1, d]) ** 2))
        pull[0, d], pull[1, d] = pull[0, d] * scale, pull[1, d] * scale
    for first in range(0, _PHASES, WIDTH):
        angles = (lanes.load(work.harmonics.numbers, 0) + 1.0 * first) * (2 * np.pi / _PHASES) - np.pi
        lanes.store(work.mass, 0, power_series(pull, count, phasor(angles)))
        for i in range(WIDTH):
            if work.mass[i] > best:
                best, found = work.mass[i], (first + i + 1) * (2 * np.pi / _PHASES) - np.pi
    return found


@kernel
def _start_breath(band: Band, spectrum: np.ndarray, p: np.ndarray, work: Work) -> float:
    """ln b, such that breath makes up for what the voice leaves."""
    width, total, bins = len(band.used), lanes.fill(0.0), lanes.fill(0.0)
    for at in range(0, width, WIDTH):
        level = lanes.fill(0.0)
        for n in range(ORDER):
            level += lanes.load(band.cosines, (n + 1) * width + at) * p[CEPSTRUM + n]
        real = lanes.load(spectrum, at) - lanes.load(work.mean, at)
        imaginary = lanes.load(spectrum, width + at) - lanes.load(work.mean, width + at)
        total += (real * real + imaginary * imaginary) * lanes.exp(level * -2.0) * lanes.load(band.used, at)
        bins += lanes.load(band.used, at)
    return 0.5 * np.log(lanes.total(total) / lanes.total(bins) + 1e-12)
