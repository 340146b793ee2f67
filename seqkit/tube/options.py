"""The options of an analysis. Its frames are those of the other features with the same options."""

from dataclasses import dataclass, field
from typing import Literal

from seqkit.errors import InputError
from seqkit.features.options import PitchOptions, TrackedOptions

Modulation = Literal["none", "shared", "phasors"]
Polarity = Literal["auto", "positive", "negative"]

MIN_RATE, MAX_RATE = 4000, 768_000  # Hz
MIN_SHIFT, MAX_SHIFT = 1.0, 40.0  # ms


@dataclass(frozen=True, kw_only=True)
class TubeOptions(TrackedOptions):
    kind = "tube"
    unused = (*PitchOptions.unused, "dither", "seed", "tracker")

    # Lower than for features: a deep voice falls under 60 Hz at the end of a phrase.
    min_f0: float = field(default=50.0, metadata=TrackedOptions.__dataclass_fields__["min_f0"].metadata)

    def __post_init__(self) -> None:
        super().__post_init__()
        if not MIN_SHIFT <= self.frame_shift <= MAX_SHIFT:
            raise InputError(f"--frame-shift is {self.frame_shift:g}, but must be {MIN_SHIFT:g} to {MAX_SHIFT:g} ms")


@dataclass(frozen=True, kw_only=True)
class Request:
    """Which model is fitted, and which audio is wanted of it."""

    modulation: Modulation = "none"
    polarity: Polarity = "auto"
    parts: tuple[str, ...] = ()  # of "voiced", "breath" and "enhanced"
