"""Voicing and F0 for each frame, and their form for a recogniser (Ghahremani and others, 2014)."""

import numpy as np

from seqkit.features import nccf
from seqkit.features.framing import Stretch, plan_framing
from seqkit.features.matrices import add_deltas
from seqkit.features.options import PitchOptions, TrackedOptions

_CONTEXT = 750  # ms on each side, over which log F0 is averaged


def track(options: TrackedOptions, stretch: Stretch) -> np.ndarray:
    """(frames, 2) float32: voicing from 0 to 1, and F0 in Hz, which is 0 where there is none.

    Voicing is the correlation over one period, and without an F0 the highest over any.
    """
    framing, samples = plan_framing(options), stretch.samples
    # The frames of the margins are tracked too, so that the path does not break between stretches.
    centre = stretch.start + framing.length // 2
    before = centre // framing.shift
    total = before + max(stretch.frames, (len(samples) - centre) // framing.shift)
    centres = centre + framing.shift * (np.arange(total) - before)
    correlations = nccf.correlate(options, samples, centres)
    if options.tracker == "nccf":
        f0 = nccf.best_path(correlations, options.frame_shift)
    else:
        from seqkit.features.trackers import outside_track

        f0 = outside_track(options, samples, centres)
    return np.stack([nccf.voicing(correlations, f0), f0], axis=1, dtype=np.float32)[before : before + stretch.frames]


def bridged_log_f0(f0: np.ndarray) -> np.ndarray:
    """Log F0, straight across the unvoiced frames, whose `f0` is 0. With no voiced frame it is all zeros."""
    voiced = np.flatnonzero(f0)
    return np.interp(np.arange(len(f0)), voiced, np.log(f0[voiced])) if len(voiced) else np.zeros(len(f0))


def normalized(tracked: np.ndarray, options: PitchOptions, random: "np.random.Generator") -> np.ndarray:
    """(frames, 3) float32: voicing made more Gaussian, log F0 less its local mean, and the slope of log F0."""
    voicing, f0 = tracked.T.astype(np.float64)
    frames, log_f0 = np.arange(len(f0)), bridged_log_f0(f0)
    weights, reach = _voicing_probability(voicing), round(_CONTEXT / options.frame_shift)
    sums = np.pad(np.cumsum([weights * log_f0, weights], axis=1), ((0, 0), (1, 0)))
    weighted, weight = sums[:, np.minimum(frames + reach + 1, len(f0))] - sums[:, np.maximum(frames - reach, 0)]
    slope = add_deltas(log_f0[:, None], 1)[:, 1] + options.delta_pitch_noise_stddev * random.standard_normal(len(f0))
    columns = [2 * ((1.0001 - voicing) ** 0.15 - 1), 2 * (log_f0 - weighted / weight), 10 * slope]
    return np.stack(columns, axis=1, dtype=np.float32)


def _voicing_probability(c: np.ndarray) -> np.ndarray:
    """The paper's fit to speech with known voicing."""
    log_odds = -5.2 + 5.4 * np.exp(7.5 * (c - 1)) + 4.8 * c - 2 * np.exp(-10 * c) + 4.2 * np.exp(20 * (c - 1))
    return 1 / (1 + np.exp(-log_odds))
