"""The options of each kind of feature, with Kaldi's names, units and defaults. The commands are declared from these."""

from dataclasses import dataclass, field, fields
from typing import Any, ClassVar

from seqkit.errors import InputError

WINDOWS = ("povey", "hamming", "hanning", "rectangular", "sine", "blackman")


def _option(default: Any, text: str, low: float | None = None, high: float | None = None) -> Any:
    return field(default=default, metadata={"help": text, "range": (low, high)})


def flag(name: str) -> str:
    """A field's name on the command line."""
    return "--" + name.replace("_", "-")


@dataclass(frozen=True, kw_only=True)
class FrameOptions:
    """How audio is cut into windowed frames."""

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

    def __post_init__(self) -> None:
        for item in fields(self):
            value, (low, high) = getattr(self, item.name), item.metadata["range"]
            if not isinstance(value, int | float if item.type is float else item.type):  # type: ignore[arg-type]
                raise InputError(f"{flag(item.name)} cannot be {value!r}")
            if low is not None and value is not None and not low <= value <= high:
                raise InputError(f"{flag(item.name)} is {value}, but must lie between {low} and {high}")
        if self.window_type not in WINDOWS:
            raise InputError(f"--window-type is '{self.window_type}'; choose one of {', '.join(WINDOWS)}")


@dataclass(frozen=True, kw_only=True)
class MelOptions(FrameOptions):
    """The filterbank and the frame's energy, which all mel features share."""

    kind: ClassVar[str]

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

    @property
    def dim(self) -> int:
        raise NotImplementedError


@dataclass(frozen=True, kw_only=True)
class FbankOptions(MelOptions):
    kind = "fbank"

    use_log_fbank: bool = _option(True, "Take the log of each filter's output.")
    use_power: bool = _option(True, "Filter the power spectrum; otherwise the magnitude.")

    @property
    def dim(self) -> int:
        return self.num_mel_bins + self.use_energy


@dataclass(frozen=True, kw_only=True)
class MfccOptions(MelOptions):
    kind = "mfcc"

    use_energy: bool = _option(True, "Use the frame's log energy in place of c0.")
    num_ceps: int = _option(13, "Coefficients kept, c0 included.", 1, 1024)
    cepstral_lifter: float = _option(22.0, "L in the weights 1 + L/2 sin(pi n/L); 0 for none.", 0, 10_000)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.num_ceps > self.num_mel_bins:
            raise InputError(f"--num-ceps={self.num_ceps} needs as many filters; raise --num-mel-bins to that or more")

    @property
    def dim(self) -> int:
        return self.num_ceps


KINDS: dict[str, type[MelOptions]] = {options.kind: options for options in (MfccOptions, FbankOptions)}
