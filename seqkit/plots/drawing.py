"""Draws a scene: panels one above another, over one axis of time."""

import logging
import os
import unicodedata
import warnings
from collections.abc import Callable
from functools import partial

import numpy as np
from matplotlib import font_manager, rc_context, rcParamsDefault
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from seqkit.errors import InputError, log
from seqkit.io.files import AnyPath, open_output
from seqkit.io.textgrid import Tier
from seqkit.plots.scene import Frames, Pitch, Scene
from seqkit.plots.sound import COLUMNS, RANGE, Sound

_DPI = 120
_WIDTH = COLUMNS / _DPI  # inches, like the margins
_LEFT, _RIGHT, _TOP, _BOTTOM, _GAP = 0.85, 0.25, 0.35, 0.5, 0.08
_TIER = 0.42
_POINTS = 9
_INK, _ACCENT = "#27384a", "#c2410c"
_FILLS = (("#dbe9f6", "#c3d9ee"), ("#fdebd3", "#f9dab0"), ("#dff0dc", "#c8e4c3"))
_PAUSES = {"sil", "sp", "<sil>", "<eps>", "pau", "!sil"}
_CJK_FONTS = ("Noto Sans CJK JP", "Noto Sans CJK SC", "WenQuanYi Zen Hei", "Hiragino Sans", "Arial Unicode MS")
_STYLE = {
    "font.size": _POINTS,
    "axes.edgecolor": "#8a949e",
    "axes.linewidth": 0.6,
    "axes.formatter.useoffset": False,
    "grid.color": "#e5e8eb",
    "grid.linewidth": 0.6,
    "legend.frameon": False,
    "text.parse_math": False,
    "svg.fonttype": "none",  # text stays text, and the viewer finds its glyphs
    "svg.hashsalt": "seqkit",  # else ids are random
}


def image_format(path: AnyPath) -> str:
    form = "png" if path == "-" else os.path.splitext(path)[1][1:].lower()
    if form not in ("png", "svg"):
        raise InputError(f"'{path}' is no name for a picture; end it in .png or .svg")
    return form


def draw(scene: Scene, path: AnyPath) -> None:
    save_figure(partial(_figure, scene), path)


def save_figure(build: Callable[[], Figure], path: AnyPath) -> None:
    """Write a PNG or SVG file, as its name says. `build` runs in our style, so a user's matplotlibrc has no effect."""
    form = image_format(path)
    installed = {font.name for font in font_manager.fontManager.ttflist}
    fonts = ["DejaVu Sans", *(name for name in _CJK_FONTS if name in installed), "sans-serif"]
    style = {name: value for name, value in rcParamsDefault.items() if name != "backend"} | _STYLE
    logging.getLogger("matplotlib.font_manager").setLevel(logging.ERROR)
    with (
        rc_context(style | {"font.family": fonts}),  # type: ignore[arg-type]
        warnings.catch_warnings(record=True) as caught,
        open_output(path) as file,
    ):
        warnings.simplefilter("always")
        build().savefig(file, format=form, dpi=_DPI, metadata={"Date": None} if form == "svg" else None)
    if form == "png" and any("Glyph" in str(warning.message) for warning in caught):
        log.warning("some letters are in no font that was tried, and show as boxes; an SVG file keeps them as text")


def _figure(scene: Scene) -> Figure:
    panels: list[tuple[float, Callable[[Axes, Scene], None]]]
    if isinstance(scene.subject, Sound):
        panels = [(0.7, partial(_waveform, scene.subject)), (2.4, partial(_spectrogram, scene.subject))]
    else:
        panels = [(2.6, partial(_features, scene.subject))]
    if scene.pitch:
        panels.append((0.9, partial(_pitch, scene.pitch)))
    panels += [(_TIER, partial(_tier, tier, _FILLS[i % len(_FILLS)])) for i, tier in enumerate(scene.tiers)]

    width, height = _LEFT + _WIDTH + _RIGHT, _TOP + sum(size + _GAP for size, _ in panels) + _BOTTOM
    figure, top = Figure(figsize=(width, height)), height - _TOP
    figure.text(_LEFT / width, 1 - 0.7 * _TOP / height, printable(scene.title, 110), size=_POINTS + 2, color=_INK)
    for size, paint in panels:
        axes = figure.add_axes((_LEFT / width, (top - size) / height, _WIDTH / width, size / height))
        paint(axes, scene)
        axes.set_xlim(scene.start, scene.end)
        axes.tick_params(bottom=False, labelbottom=False, color="#8a949e", labelsize=_POINTS - 1)
        top -= size + _GAP
    axes.tick_params(bottom=True, labelbottom=True)
    axes.set_xlabel("time (s)")
    return figure


def _waveform(sound: Sound, axes: Axes, scene: Scene) -> None:
    time = np.linspace(scene.start, scene.end, len(sound.low), endpoint=False)
    axes.fill_between(time, sound.low, sound.high, color=_INK, linewidth=0.5)
    peak = 1.05 * max(-sound.low.min(), sound.high.max(), 1e-4)
    axes.set(ylim=(-peak, peak), yticks=[])


def _spectrogram(sound: Sound, axes: Axes, scene: Scene) -> None:
    extent = (scene.start, scene.end, 0, sound.top / 1000)
    axes.imshow(sound.level, cmap="Greys", vmin=-RANGE, vmax=0, origin="lower", aspect="auto", extent=extent)
    axes.set_ylabel("frequency (kHz)")


def _features(frames: Frames, axes: Axes, scene: Scene) -> None:
    """Each column is standardised, or else energy alone would take up the colours of cepstra."""
    matrix, shift = frames
    first, last = int(scene.start / shift), min(int(np.ceil(scene.end / shift)), len(matrix))
    shown = matrix[first : last : -(-(last - first) // COLUMNS)].astype(np.float64)
    shown = (shown - shown.mean(axis=0)) / np.maximum(shown.std(axis=0), 1e-10)
    extent = (first * shift, last * shift, -0.5, matrix.shape[1] - 0.5)
    axes.imshow(
        shown.T, cmap="RdBu_r", vmin=-3, vmax=3, origin="lower", aspect="auto", extent=extent, interpolation="nearest"
    )
    axes.locator_params(axis="y", integer=True, min_n_ticks=1)
    axes.set_ylabel("column (standardised)")


def _pitch(pitch: Pitch, axes: Axes, scene: Scene) -> None:
    inside = np.flatnonzero((pitch.time >= scene.start) & (pitch.time <= scene.end))
    shown = inside[:: len(inside) // (2 * COLUMNS) + 1]
    time, f0 = pitch.time[shown], pitch.f0[shown]
    axes.plot(time, f0, ".-" if len(shown) == len(inside) else ".", color=_ACCENT, markersize=2.5, linewidth=0.8)
    voiced = f0[np.isfinite(f0)]
    axes.set_ylabel(pitch.unit)
    if len(voiced):
        axes.set_ylim(0.85 * voiced.min(), 1.1 * voiced.max())
        axes.locator_params(axis="y", nbins=4)
    else:
        axes.set_yticks([])
    axes.grid(axis="y")


def _tier(tier: Tier, fills: tuple[str, str], axes: Axes, scene: Scene) -> None:
    axes.set(ylim=(0, 1), yticks=[])
    axes.set_ylabel(printable(tier.name, 11), rotation=0, ha="right", va="center")
    spans = [span for span in tier.spans if span.end >= scene.start and span.start <= scene.end]
    start, end = np.clip(np.reshape([span[1:] for span in spans], (-1, 2)), scene.start, scene.end).T
    if len(spans) > COLUMNS // 3:  # too many to tell apart: show where there are any
        time = np.linspace(scene.start, scene.end, COLUMNS + 1)
        covered = np.sort(start).searchsorted(time[1:]) > np.sort(end).searchsorted(time[:-1])
        axes.fill_between(time, 0, np.append(covered, False), step="post", color=fills[1], linewidth=0)
        axes.text(
            0.5,
            0.5,
            f"{len(spans)} labels; --start and --end show a part",
            ha="center",
            va="center",
            transform=axes.transAxes,
        )
        return
    colours = ["#f1f2f4" if span.label.lower() in _PAUSES else fills[i % 2] for i, span in enumerate(spans)]
    axes.broken_barh(np.c_[start, end - start], (0, 1), facecolors=colours, edgecolor="#8a949e", linewidth=0.5)
    rooms = 72 * _WIDTH * (end - start) / (scene.end - scene.start)  # points
    for span, middle, room in zip(spans, (start + end) / 2, rooms, strict=True):
        label = printable(span.label, 80)
        across, upright = min(room / _ems(label), _POINTS), min(room, 72 * _TIER / _ems(label), _POINTS)
        turned = across < 6.5 and upright > across
        if (size := upright if turned else across) >= 4:
            axes.text(middle, 0.5, label, size=size, rotation=90 * turned, ha="center", va="center", color=_INK)


def printable(text: str, most: int) -> str:
    """Without the characters that XML forbids, and of at most this length."""
    text = "".join("\ufffd" if unicodedata.category(c) in ("Cc", "Cs", "Cn") else c for c in text[: most + 1])
    return text if len(text) <= most else text[: most - 1] + "…"


def _ems(text: str) -> float:
    """About how wide it is set, with a little room at its sides."""
    letters = (c for c in text if not unicodedata.combining(c))
    return 0.35 + sum(
        1.0 if unicodedata.east_asian_width(c) in "WF" else 0.72 if c.isupper() else 0.62 for c in letters
    )
