"""WORLD's and SPTK's pitch trackers."""

import numpy as np

from seqkit.features.bindings import binding
from seqkit.features.options import TrackedOptions
from seqkit.features.rapt import rapt
from seqkit.io.audio import Wave, resample

_RATE = 8000  # Hz: they need no more, and their time grows with it
_PAD = 0.25  # seconds of silence on each side, as RAPT refuses short audio
_RAPT_LEAD = 0.007  # seconds: its frames begin at their times, and those of the others are centred on theirs


def outside_track(options: TrackedOptions, samples: np.ndarray, centres: np.ndarray) -> np.ndarray:
    """F0 in Hz at each of the evenly spaced `centres`, or 0 where there is no voicing."""
    rate = options.sample_frequency or 0
    hop = round(min(max(options.frame_shift, 1), 10) * _RATE / 1000)
    # The trackers' frames start at sample 0, so silence in front moves them onto ours.
    places = (centres / rate - (_RAPT_LEAD if options.tracker == "rapt" else 0)) * _RATE
    lead = int(_PAD * _RATE)
    lead += -round(places[0] + lead) % hop
    audio = resample(Wave(samples, rate), _RATE).samples
    audio = np.pad(audio, (lead, int(_PAD * _RATE) + (lead + len(audio)) % 2))
    f0 = _rapt(options, audio, hop) if options.tracker == "rapt" else _world(options, audio / np.float64(32768), hop)
    return f0[np.rint((places + lead) / hop).astype(int).clip(0, len(f0) - 1)]


def _world(options: TrackedOptions, audio: np.ndarray, hop: int) -> np.ndarray:
    world = binding("pyworld")
    settings = {"f0_floor": options.min_f0, "f0_ceil": options.max_f0, "frame_period": 1000 * hop / _RATE}
    if options.tracker == "harvest":
        return world.harvest(audio, _RATE, **settings)[0]
    return world.stonemask(audio, *world.dio(audio, _RATE, **settings), _RATE)


def _rapt(options: TrackedOptions, audio: np.ndarray, hop: int) -> np.ndarray:
    loud = audio * (32767 / max(np.abs(audio).max(), 1))  # SPTK adds noise of a fixed level
    return rapt(loud, _RATE, hop, options.min_f0, options.max_f0)
