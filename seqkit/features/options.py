"""The options of each kind of feature, with Kaldi's names, units and defaults. The commands are declared from these."""

from collections.abc import Mapping
from dataclasses import Field, dataclass, field, fields, replace
from typing import Any, ClassVar, TypeAlias, TypeVar, dataclass_transform

from seqkit.errors import InputError

T = TypeVar("T")

WINDOWS = ("povey", "hamming", "hanning", "rectangular", "sine", "blackman")
TRACKERS = ("nccf", "dio", "harvest", "rapt")
_CHOICES = {"window_type": WINDOWS, "tracker": TRACKERS}
_WINDOWING = ("remove_dc_offset", "window_type", "blackman_coeff", "round_to_power_of_two")


@dataclass_transform(frozen_default=True, kw_only_default=True)
def _options(kind: type[T]) -> type[T]:
    """A dataclass that inherits its methods. Generating them for every kind took an eighth of a short command."""
    return dataclass(kind, frozen=True, init=False, eq=False, repr=False)


def _option(default: Any, text: str, low: float | None = None, high: float | None = None) -> Any:
    return field(default=default, metadata={"help": text, "range": (low, high)})


def flag(name: str) -> str:
    """A field's name on the command line."""
    return "--" + name.replace("_", "-")


@_options
class FrameOptions:
    """How audio is cut into windowed frames."""

    kind: ClassVar[str]
    unused: ClassVar[tuple[str, ...]] = ()  # inherited fields that mean nothing to this kind

    sample_frequency: int | None = _option(None, "Rate in Hz; faster audio is resampled to it.", 100, 768_000)
    frame_length: float = _option(25.0, "Length of a frame, in ms.", 0.01, 1000)
    frame_shift: float = _option(10.0, "Step between frames, in ms.", 0.01, 10_000)
    snip_edges: bool = _option(True, "Keep only frames that fit; otherwise mirror the audio at its ends.")
    dither: float = _option(0.0, "Standard deviation of added noise, on the 16-bit scale.", 0, 32768)
    seed: int = _option(0, "Seed of the dither.", 0, 2**63 - 1)
    remove_dc_offset: bool = _option(True, "Subtract each frame's mean.")
    preemphasis_coefficient: float = _option(0.97, "k in x[n] - k x[n-1].", 0, 1)
    window_type: str = _option("povey", f"One of {', '.join(WINDOWS)}.")
    blackman_coeff: float = _option(0.42, "Constant term of the Blackman window.", 0, 1)
    round_to_power_of_two: bool = _option(True, "Pad frames with zeros to a power of two for the FFT.")

    def __init__(self, **given: Any) -> None:
        vars(self).update({item.name: given.pop(item.name, item.default) for item in fields(self)})
        if given:
            raise TypeError(f"{type(self).__name__} has no option {min(given)}")
        self.__post_init__()

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and vars(other) == vars(self)

    def __hash__(self) -> int:
        return hash(tuple(vars(self).values()))

    def __repr__(self) -> str:
        return f"{type(self).__name__}({', '.join(f'{name}={value!r}' for name, value in vars(self).items())})"

    def __post_init__(self) -> None:
        for item in fields(self):
            value, (low, high) = getattr(self, item.name), item.metadata["range"]
            if not isinstance(value, int | float if item.type is float else item.type):  # type: ignore[arg-type]
                raise InputError(f"{flag(item.name)} cannot be {value!r}")
            if low is not None and value is not None and not low <= value <= high:
                raise InputError(f"{flag(item.name)} is {value}, but must lie between {low} and {high}")
            if (choices := _CHOICES.get(item.name)) and value not in choices:
                raise InputError(f"{flag(item.name)} is '{value}'; choose one of {', '.join(choices)}")

    @classmethod
    def settable(cls) -> list[Field]:
        return [item for item in fields(cls) if item.name not in cls.unused]

    @property
    def dim(self) -> int:
        raise NotImplementedError

    @property
    def streams(self) -> tuple["FrameOptions", ...]:
        return (self,)


@_options
class MelOptions(FrameOptions):
    """The filterbank and the frame's energy, which all mel features share."""

    num_mel_bins: int = _option(23, "Triangular filters.", 3, 1024)
    low_freq: float = _option(20.0, "Lower edge of the filters, in Hz.", 0, 384_000)
    high_freq: float = _option(0.0, "Upper edge, in Hz; 0 or less counts from the Nyquist frequency.", -384e3, 384e3)
    vtln_warp: float = _option(1.0, "Vocal tract length factor: the filters' frequencies are divided by it.", 0.1, 10)
    vtln_low: float = _option(100.0, "Lower knee of the warp, in Hz.", 0, 384_000)
    vtln_high: float = _option(-500.0, "Upper knee, in Hz; below 0 counts from the Nyquist frequency.", -384e3, 384e3)
    use_energy: bool = _option(False, "Include the frame's log energy (for MFCCs, in place of c0).")
    raw_energy: bool = _option(True, "Measure energy before pre-emphasis and the window.")
    energy_floor: float = _option(0.0, "Least energy of a frame, before the log.", 0, 1e30)
    htk_compat: bool = _option(False, "Put energy or c0 last, and scale c0 by sqrt(2).")
    htk_mode: bool = _option(False, "Use HTK's band edges, warp and floor.")
    use_power: bool = _option(True, "Filter the power spectrum; otherwise the magnitude.")


@_options
class FbankOptions(MelOptions):
    kind = "fbank"

    use_log_fbank: bool = _option(True, "Take the log of each filter's output.")

    @property
    def dim(self) -> int:
        return self.num_mel_bins + self.use_energy


@_options
class CepstrumOptions(MelOptions):
    use_energy: bool = _option(True, "Use the frame's log energy in place of c0.")
    num_ceps: int = _option(13, "Coefficients kept, c0 included.", 1, 1024)
    cepstral_lifter: float = _option(22.0, "L in the weights 1 + L/2 sin(pi n/L); 0 for none.", 0, 10_000)

    @property
    def dim(self) -> int:
        return self.num_ceps


@_options
class MfccOptions(CepstrumOptions):
    kind = "mfcc"

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.num_ceps > self.num_mel_bins:
            raise InputError(f"--num-ceps={self.num_ceps} needs as many filters; raise --num-mel-bins to that or more")


@_options
class PlpOptions(CepstrumOptions):
    kind = "plp"

    lpc_order: int = _option(12, "Poles of the model.", 1, 100)
    compress_factor: float = _option(0.33333, "Exponent that turns intensity into loudness.", 0.01, 1)
    cepstral_scale: float = _option(1.0, "Factor on all the cepstra.", 1e-6, 1e6)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.num_ceps > self.lpc_order + 1:
            raise InputError(f"--num-ceps={self.num_ceps} needs --lpc-order={self.num_ceps - 1} or more")


@_options
class TrackedOptions(FrameOptions):
    """How F0 is found, for the kinds that need it."""

    tracker: str = _option("nccf", f"Finds F0: one of {', '.join(TRACKERS)}.")
    min_f0: float = _option(60.0, "Lowest F0, in Hz.", 40, 1000)
    max_f0: float = _option(500.0, "Highest F0, in Hz.", 40, 1000)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.max_f0 < 1.5 * self.min_f0:
            raise InputError(f"--max-f0={self.max_f0:g} must be at least 1.5 times --min-f0={self.min_f0:g}")


@_options
class PitchOptions(TrackedOptions):
    kind = "pitch"
    unused = (*_WINDOWING, "preemphasis_coefficient")

    normalize: bool = _option(True, "Give voicing, relative log F0 and its slope; otherwise voicing and F0 in Hz.")
    delta_pitch_noise_stddev: float = _option(
        0.005, "Noise on the slope of log F0, so that it is never constant.", 0, 1
    )

    @property
    def dim(self) -> int:
        return 3 if self.normalize else 2


@_options
class StraightOptions(TrackedOptions):
    """The kinds that start from the pitch-adaptive spectrum."""

    unused = _WINDOWING

    unvoiced_f0: float = _option(160.0, "The F0 that sets the window of unvoiced frames, in Hz.", 40, 1000)

    @property
    def fft_size(self) -> int:
        """The power of two that holds three of the longest periods."""
        return 1 << int(3 * (self.sample_frequency or 0) / self.min_f0 + 3).bit_length()


@_options
class StraightSpectrumOptions(StraightOptions):
    kind = "straight-spectrum"

    preemphasis_coefficient: float = _option(0.0, "k in x[n] - k x[n-1].", 0, 1)

    @property
    def dim(self) -> int:
        return self.fft_size // 2 + 1


@_options
class StraightMfccOptions(MfccOptions, StraightOptions):
    kind = "straight"


@_options
class StraightPlpOptions(PlpOptions, StraightOptions):
    kind = "straight-plp"


@dataclass(frozen=True)
class Pasted:
    """Several kinds side by side, on the same frames."""

    streams: tuple[FrameOptions, ...]

    def __post_init__(self) -> None:
        for name in ("sample_frequency", "frame_length", "frame_shift", "snip_edges", "dither", "seed"):
            if len({getattr(stream, name) for stream in self.streams}) != 1:
                raise InputError(f"pasted features need one {flag(name)}")

    @property
    def kind(self) -> str:
        return "+".join(stream.kind for stream in self.streams)

    @property
    def dim(self) -> int:
        return sum(stream.dim for stream in self.streams)

    @property
    def sample_frequency(self) -> int | None:
        return self.streams[0].sample_frequency


Options: TypeAlias = FrameOptions | Pasted

KINDS: dict[str, type[FrameOptions]] = {
    options.kind: options
    for options in (
        MfccOptions,
        FbankOptions,
        PlpOptions,
        PitchOptions,
        StraightMfccOptions,
        StraightPlpOptions,
        StraightSpectrumOptions,
    )
}


def paste(*streams: FrameOptions) -> Options:
    return streams[0] if len(streams) == 1 else Pasted(streams)


def options_of(kind: str, given: Mapping[str, Any] | None = None, *, for_models: bool = False) -> Options:
    """The options of a kind such as "plp" or "mfcc+pitch". Each of `given` goes to all the streams that have it.

    The defaults are those of Kaldi's programs, or `for_models` those of its recipes: c0, which recognises better than
    the frame's energy.
    """
    names, given = kind.split("+"), given or {}
    if not set(names) <= KINDS.keys() or len(set(names)) < len(names):
        raise InputError(f"--kind is '{kind}'; choose one of {', '.join(KINDS)}, or join different ones with +")
    streams: list[FrameOptions] = []
    foreign = set(given)
    for name in names:
        own = {item.name: given[item.name] for item in KINDS[name].settable() if item.name in given}
        stream = KINDS[name](**own)
        if for_models and isinstance(stream, MelOptions) and "use_energy" not in own:
            stream = replace(stream, use_energy=False)
        # A second copy of the energy would make covariances singular, so later streams keep their c0.
        if isinstance(stream, MelOptions) and any(getattr(earlier, "use_energy", False) for earlier in streams):
            stream = replace(stream, use_energy=False)
        streams.append(stream)
        foreign -= own.keys()
    if foreign:
        raise InputError(f"{flag(min(foreign))} is not an option of {kind} features")
    return paste(*streams)


def changed(options: Options, **values: Any) -> Options:
    """`options` with new values in all the streams that have such fields."""
    return paste(
        *(replace(old, **{name: values[name] for name in values if hasattr(old, name)}) for old in options.streams)
    )
