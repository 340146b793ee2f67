"""Vocal tract length normalisation: Lee and Rose (1998), with the text-independent mixture of Wegmann et al. (1996).

A speaker's warp is the one under which their cepstra are likeliest in a small mixture of normalised speech. That needs
neither a transcript nor a decoding pass.
"""

import functools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from seqkit.markov import estimation
from seqkit.markov.mixtures import Mixtures, Scorer, log_likelihoods, scorer, single_gaussians
from seqkit.markov.statistics import Occupancy, accumulate
from seqkit.native.threads import ordered_map

WARPS = np.linspace(0.7, 1.3, 31).round(2)  # those that are tried; the result is interpolated to a hundredth
CEPSTRA = 13  # with the log energy first
_MOST_FRAMES = 1500  # of a speaker
_PRIOR = 10 / 0.1**2  # the precision of a warp about 1, given that ten frames count as one independent observation
_VARIANCE_FLOOR = 0.01


@dataclass(frozen=True)
class WarpModel:
    """Plain numbers, so that it is compared and stored like the options of the features that it belongs to."""

    rate: int  # of the audio, in Hz
    gaussians: tuple[float, ...]  # for each in turn its weight, means and variances

    @classmethod
    def of(cls, rate: int, mixture: Mixtures) -> "WarpModel":
        table = np.column_stack([mixture.weight, mixture.mean, mixture.variance])
        return cls(rate, tuple(float(f"{value:.4g}") for value in table.ravel()))

    @functools.cached_property
    def scorer(self) -> Scorer:
        table = np.array(self.gaussians, np.float32).reshape(-1, 1 + 2 * CEPSTRA)
        weight, (mean, variance) = table[:, 0], np.hsplit(table[:, 1:], 2)
        if not (len(table) and np.isfinite(table).all() and weight.min() > 0 and variance.min() > 0):
            raise ValueError("the warp model's Gaussians are out of range")
        return scorer(Mixtures(np.array([0, len(table)], np.int32), weight, mean.copy(), variance.copy()))

    def store(self) -> dict[str, Any]:
        return {"rate": self.rate, "gaussians": list(self.gaussians)}

    @classmethod
    def restore(cls, info: Mapping[str, Any]) -> "WarpModel":
        """The inverse of `store`. Raises ValueError, KeyError or TypeError on nonsense."""
        model = cls(int(info["rate"]), tuple(map(float, info["gaussians"])))
        _ = model.scorer
        return model


def voice_of(cepstra: np.ndarray) -> np.ndarray:
    """From a speaker's (WARPS, frames, CEPSTRA), the louder half of the frames, normalised under each warp.

    Silence says nothing of the vocal tract. And with equal variances, no warp gains merely by shrinking the cepstra.
    """
    energy = cepstra[0, :, 0]
    loud = np.flatnonzero(energy >= np.median(energy))
    frames = cepstra[:, loud[:: -(-len(loud) // _MOST_FRAMES)]]
    frames -= frames.mean(axis=1, keepdims=True)
    return np.ascontiguousarray(frames / np.maximum(frames.std(axis=1, keepdims=True), 1e-3))


def best_warp(model: Scorer, voice: np.ndarray) -> float:
    """The likeliest warp of a `voice_of`. With hardly any speech it stays near 1."""
    loglike = log_likelihoods(model, voice.reshape(-1, CEPSTRA)).reshape(len(WARPS), -1).sum(axis=1, dtype=float)
    score = loglike - _PRIOR * (WARPS - 1) ** 2 / 2
    best = int(score.argmax())
    if not 0 < best < len(WARPS) - 1:
        return float(WARPS[best])
    below, top, above = score[best - 1 : best + 2]
    vertex = (below - above) / (2 * (below - 2 * top + above))  # of the parabola through the three, in steps
    return round(float(WARPS[best] + vertex * (WARPS[1] - WARPS[0])), 2)


def train_warp_model(voices: Sequence[np.ndarray], rate: int, *, gaussians: int = 64, rounds: int = 6) -> WarpModel:
    """By turns, fit a mixture to all voices under their warps, and find their warps under the mixture."""
    warps = np.ones(len(voices))
    for done in range(rounds):
        # Nothing else holds the warps about 1, as all of them could drift together.
        nearest = abs(WARPS - (warps / warps.mean())[:, None]).argmin(axis=1)
        mixture = _fit(np.concatenate([voice[i] for voice, i in zip(voices, nearest, strict=True)]), gaussians, done)
        warps = np.array(list(ordered_map(functools.partial(best_warp, scorer(mixture)), voices)))
    return WarpModel.of(rate, mixture)


def _fit(frames: np.ndarray, gaussians: int, done: int) -> Mixtures:
    """Early rounds get few Gaussians: with many, long and short vocal tracts would each keep their own."""
    size = max(1, min(gaussians, 4 << done, len(frames) // 100))
    every = np.arange(len(frames), dtype=np.int32)
    occupancy, rng = Occupancy(every, np.zeros_like(every), np.ones(len(every), np.float32)), np.random.default_rng(0)
    mixture, floor = single_gaussians(np.zeros((1, CEPSTRA)), np.ones((1, CEPSTRA))), np.full(CEPSTRA, _VARIANCE_FLOOR)
    for doubling in range(1, size.bit_length() + 2):
        mixture = estimation.split(mixture, np.array([min(size, 1 << doubling)]), rng)
        for _ in range(5):
            mixture = estimation.reestimate(mixture, accumulate(scorer(mixture), frames, occupancy)[0], floor)
    return mixture
