"""From speech to vocoder parameters: our pitch tracker, CheapTrick's spectrum as a mel-cepstrum, and aperiodicity."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from seqkit import defaults
from seqkit.errors import InputError, Tally, UtteranceError
from seqkit.features.checks import check_audio
from seqkit.features.framing import Stretch, plan_framing, stretches
from seqkit.features.matrices import kernel_input
from seqkit.features.options import StraightSpectrumOptions
from seqkit.features.pitch import bridged_log_f0, track
from seqkit.features.straight import straight_spectra
from seqkit.frontend.extraction import Audio, Extraction, Outcome, batches, usable
from seqkit.io.audio import Wave, resample
from seqkit.native.threads import ordered_map
from seqkit.synthesis import melcepstrum
from seqkit.synthesis.aperiodicity import band_aperiodicity
from seqkit.synthesis.parameters import MAX_ORDER, MAX_RATE, MAX_SHIFT, MIN_RATE, Parameters

_STRETCH, _MARGIN = 15, 0.5  # seconds that are analysed at once, and seconds on each side of them
_UNVOICED_F0 = 250.0  # Hz: sets the window where there is no pitch, short enough for the burst of a stop
_BELOW, _ABOVE = 0.6, 2.0  # the speaker's range of F0, as factors on its lower and upper quartile
_FLOOR = np.float32(np.log(0.01))  # under the rounding of 16-bit audio, so that digital silence is no far outlier


@dataclass(frozen=True, kw_only=True)
class AnalysisOptions:
    sample_frequency: int | None = None  # Hz; None keeps the audio's own
    frame_shift: float = defaults.VOCODER_FRAME_SHIFT  # ms
    order: int = defaults.VOCODER_ORDER
    tracker: str = "nccf"
    min_f0: float = defaults.VOCODER_MIN_F0  # Hz
    max_f0: float = defaults.VOCODER_MAX_F0

    def __post_init__(self) -> None:
        if not 1 <= self.order <= MAX_ORDER:
            raise InputError(f"--order is {self.order}, but must lie between 1 and {MAX_ORDER}")
        if not 1 <= self.frame_shift <= 1000 * MAX_SHIFT:
            raise InputError(f"--frame-shift is {self.frame_shift:g}, but must lie between 1 and {1000 * MAX_SHIFT:g}")
        self.spectrum(self.sample_frequency)

    def spectrum(self, rate: int | None) -> StraightSpectrumOptions:
        if rate is not None and not MIN_RATE <= rate <= MAX_RATE:
            raise InputError(f"the vocoder works at {MIN_RATE} to {MAX_RATE} Hz, not {rate}; see --sample-frequency")
        return StraightSpectrumOptions(
            sample_frequency=rate,
            frame_shift=self.frame_shift,
            snip_edges=False,
            tracker=self.tracker,
            min_f0=self.min_f0,
            max_f0=self.max_f0,
            unvoiced_f0=_UNVOICED_F0,
        )


def analyze(wave: Wave, options: AnalysisOptions = AnalysisOptions()) -> Parameters:
    """The parameters of one recording. Raises `UtteranceError` if it is shorter than a frame."""
    samples, rate = resample(wave, options.sample_frequency or wave.rate)
    spectrum = options.spectrum(rate)
    framing = plan_framing(spectrum)
    if len(samples) < framing.shift:
        raise UtteranceError(f"the audio is empty or shorter than one frame ({options.frame_shift:g} ms)")
    check_audio(samples)
    parts = stretches(framing, [kernel_input(samples)], _STRETCH * rate // framing.shift, int(_MARGIN * rate))
    mcep, f0, bap = map(np.concatenate, zip(*(_analyze(part, spectrum, options.order) for part in parts), strict=True))
    return Parameters(mcep, bridged_log_f0(f0).astype(np.float32), f0 > 0, bap, rate, framing.shift)


def _analyze(stretch: Stretch, options: StraightSpectrumOptions, order: int) -> tuple[np.ndarray, ...]:
    framing, rate = plan_framing(options), options.sample_frequency or 0
    f0 = _track_twice(options, stretch)
    log_power = straight_spectra(options, stretch, f0)
    mcep = melcepstrum.from_log_power(np.maximum(log_power, _FLOOR, out=log_power), order, melcepstrum.alpha_for(rate))
    centres = stretch.start + framing.length // 2 + framing.shift * np.arange(stretch.frames)
    everywhere = np.exp(bridged_log_f0(f0)) if f0.any() else np.full(len(f0), _UNVOICED_F0)
    return mcep, f0, band_aperiodicity(stretch.samples, rate, centres, everywhere)


def _track_twice(options: StraightSpectrumOptions, stretch: Stretch) -> np.ndarray:
    """F0 within a range that the first pass finds for this speaker, which cures most octave errors (Hirst, 2011)."""
    f0 = track(options, stretch)[:, 1]
    if not len(voiced := np.sort(f0[f0 > 0]).clip(options.min_f0, options.max_f0).tolist()):
        return f0
    low = max(options.min_f0, _BELOW * voiced[len(voiced) // 4])
    high = min(options.max_f0, _ABOVE * voiced[3 * len(voiced) // 4])
    if low <= voiced[0] and voiced[-1] <= high:
        return f0
    return track(replace(options, min_f0=low, max_f0=high), stretch)[:, 1]


def analyze_all(
    entries: Iterable[Audio],
    options: AnalysisOptions,
    tally: Tally,
    *,
    channel: int | None = None,
    allow_upsample: bool = False,
) -> Iterator[tuple[str, np.ndarray]]:
    """The key and `Parameters.matrix` of each usable recording, in order. The others go to `tally.skip`."""

    def outcome(entry: Audio) -> Outcome:
        try:
            wave = entry.read(channel)
            if wave.rate < (options.sample_frequency or 0) and not allow_upsample:
                return Outcome(entry.key, entry.where, wave.rate, None)
            try:
                own = replace(options, sample_frequency=options.sample_frequency or wave.rate)
            except InputError as error:
                raise InputError(f"{entry.where}: '{entry.key}': {error}") from None
            return Outcome(entry.key, entry.where, wave.rate, analyze(wave, own).matrix())
        except UtteranceError as error:
            return Outcome(entry.key, entry.where, 0, None, str(error))

    results = ordered_map(lambda batch: [outcome(entry) for entry in batch], batches(entries))
    return usable(results, Extraction(options.spectrum(options.sample_frequency)), tally)
