"""Draws the acoustic tube's fit around one frame: the pitch, the waveform, the spectrum and its factors."""

from functools import partial
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from seqkit.errors import InputError
from seqkit.frontend.extraction import audio_of
from seqkit.io.audio import Wave, resample
from seqkit.io.files import AnyPath
from seqkit.plots.drawing import printable, save_figure
from seqkit.plots.scene import choose_entry
from seqkit.tube import model, spectra
from seqkit.tube.closures import find_closures
from seqkit.tube.parameters import Parameters, read_parameters
from seqkit.tube.waveform import measured_voice

_PITCH_SPAN, _WAVE_SPAN = 2.0, 0.035  # seconds on each side of the frame
_HEARD, _VOICE, _BREATH, _TRACT = "#8a949e", "#c2410c", "#2563a8", "#27384a"


class _Entry(NamedTuple):
    key: str
    parameters: Parameters


class _View(NamedTuple):
    """The frames around the one that is shown. The audio is at the model's rate, and starts at `offset`."""

    parameters: Parameters
    frame: int
    offset: float  # seconds to add to the times of `parameters`
    heard: np.ndarray
    voice: np.ndarray


def read_fit(audio: str, table: str, key: str | None, channel: int | None) -> tuple[str, Wave, Parameters]:
    """One utterance of a table of parameters, `key` or the first, with its recording."""
    key, parameters = choose_entry(map(_Entry._make, read_parameters(table)), key, table)
    return key, choose_entry(audio_of(audio, 1.0), key, audio).read(channel), parameters


def draw_fit(title: str, wave: Wave, parameters: Parameters, path: AnyPath, time: float | None = None) -> None:
    """The frame nearest to `time`, in seconds, or else the one that is most surely voiced."""
    times, length = parameters.times, len(wave.samples) / wave.rate
    if not times[-1] - parameters.shift <= length <= times[-1] + times[0] + 2 * parameters.shift:
        raise InputError(f"'{title}' lasts {length:.2f} s, but its frames end at {times[-1]:.2f} s; analyse it again")
    if time is not None and time > length:
        raise InputError(f"'{title}' lasts {length:.3f} s; --time must lie within it")
    frame = int(parameters.frames["evidence"].argmax() if time is None else np.abs(times - time).argmin())
    reach = int(_PITCH_SPAN / parameters.shift)
    first = max(0, frame - reach)
    near, offset = Parameters(parameters.frames[first : frame + reach]), first * parameters.shift
    excerpt = wave.samples[round(offset * wave.rate) :][: int((near.times[-1] + 1) * wave.rate)]
    heard = spectra.without_rumble(resample(Wave(excerpt, wave.rate), model.RATE).samples)
    save_figure(partial(_figure, title, _View(near, frame - first, offset, heard, measured_voice(near))), path)


def _figure(title: str, view: _View) -> Figure:
    figure = Figure(figsize=(10, 8), layout="constrained")
    panels = figure.subplots(4, height_ratios=(1, 1.4, 1.8, 1.4))
    for axes, paint in zip(panels, (_pitch, _waveform, _spectrum, _factors), strict=True):
        paint(axes, view)
        axes.grid()
        axes.legend(loc="lower right", bbox_to_anchor=(1, 1), ncols=3, borderaxespad=0)
    figure.suptitle(f"{printable(title, 90)} at {view.offset + view.parameters.times[view.frame]:.3f} s")
    return figure


def _pitch(axes: Axes, view: _View) -> None:
    times, f0 = view.offset + view.parameters.times, view.parameters.f0
    axes.plot(times, np.where(f0 > 0, f0, np.nan), ".-", color=_VOICE, markersize=2.5, linewidth=0.8, label="pitch")
    axes.axvline(times[view.frame], color=_TRACT, linewidth=0.8, label="this frame")
    axes.set(xlabel="time (s)", ylabel="F0 (Hz)", xlim=(view.offset, times[-1] + view.parameters.shift))


def _waveform(axes: Axes, view: _View) -> None:
    centre, size = view.parameters.times[view.frame], 2 * int(_WAVE_SPAN * model.RATE)
    times = view.offset + (round(centre * model.RATE) + spectra.times(size).astype(np.float64)) / model.RATE
    axes.plot(times, _around(view, view.heard, size)[0], color=_HEARD, linewidth=1.6, label="recording")
    axes.plot(times, _around(view, view.voice, size)[0], color=_VOICE, linewidth=0.9, label="voice")
    closures = view.offset + find_closures(view.parameters)
    axes.vlines(closures, 0, 1, transform=axes.get_xaxis_transform(), colors=_BREATH, linewidth=0.6, label="closures")
    axes.set(xlabel="time (s)", ylabel="sample", xlim=(times[0], times[-1]))


def _spectrum(axes: Axes, view: _View) -> None:
    row, top = view.parameters.frames[view.frame], model.top_of(view.parameters.rate)
    band = spectra.plan_band(int(spectra.frame_sizes(view.parameters.f0[[view.frame]])[0]), top)
    hertz = spectra.frequencies(band)[band.used > 0]
    for samples, colour, width, label in ((view.heard, _HEARD, 1.6, "recording"), (view.voice, _VOICE, 0.9, "voice")):
        power = np.square(spectra.to_spectra(_around(view, samples, band.size), band)[0]).sum(axis=0)[band.used > 0]
        axes.plot(hertz, 10 * np.log10(power + 0.01), color=colour, linewidth=width, label=label)
    breath = row["breath_gain"] * np.exp(model.log_tract(row["cepstrum"], hertz))
    axes.plot(hertz, _decibels(breath + 0.1), color=_BREATH, linewidth=1, label="breath")
    axes.set(xlabel="frequency (Hz)", ylabel="power (dB)", xlim=(0, top))


def _factors(axes: Axes, view: _View) -> None:
    own = Parameters(view.parameters.frames[[view.frame]])
    hertz = np.linspace(0, model.top_of(own.rate), 400)
    tract = _decibels(np.exp(model.log_tract(own.frames["cepstrum"][0], hertz)))
    axes.plot(hertz, tract, color=_TRACT, linewidth=1.2, label="vocal tract")
    if own.voiced[0]:
        vectors = own.vectors()
        vectors[:, model.CEPSTRUM :] = 0
        source = _decibels(np.abs(own.amplitudes(vectors)[0]))
        harmonics = own.f0[0] * np.arange(1, len(source) + 1)
        axes.plot(harmonics, source - source.max() + tract.max(), ".", color=_VOICE, label="glottis and lips")
    axes.set(xlabel="frequency (Hz)", ylabel="gain (dB)", xlim=(0, hertz[-1]))


def _around(view: _View, samples: np.ndarray, size: int) -> np.ndarray:
    return spectra.cut(samples, np.array([round(view.parameters.times[view.frame] * model.RATE)]), size)


def _decibels(amplitudes: np.ndarray) -> np.ndarray:
    return 20 * np.log10(amplitudes + 1e-30)
