"""Draws what simplifying a model gains and costs, and power spectra."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from seqkit.io.files import AnyPath
from seqkit.plots.drawing import save_figure

_PANELS = {"entropy_rate": "entropy rate", "reference_divergence": "divergence of the clean model"}
_LINES = {"mers": ("MERS", "o-"), "temperature": ("temperature", "s--"), "threshold": ("threshold", "^:")}


def draw_tradeoff(rows: Sequence[Mapping[str, Any]], unit: str, path: AnyPath) -> None:
    """A line for each method, from the rows of `seqkit mers curve`. Infinite values leave a gap."""
    save_figure(partial(_tradeoff, rows, unit), path)


def draw_spectra(frequency: np.ndarray, powers: Mapping[str, np.ndarray], path: AnyPath) -> None:
    """A line for each label. `frequency` is in Hz."""
    save_figure(partial(_spectra, frequency, powers), path)


def _tradeoff(rows: Sequence[Mapping[str, Any]], unit: str) -> Figure:
    panels = [name for name in _PANELS if name in rows[0]]
    figure = Figure(figsize=(5 * len(panels), 4), layout="constrained")
    for axes, name in zip(figure.subplots(1, len(panels), squeeze=False)[0], panels, strict=True):
        for colour, (method, (label, style)) in enumerate(_LINES.items()):
            own = sorted((row for row in rows if row["method"] == method), key=lambda row: row["setting"])
            if own:
                across, up = ([row[column] for row in own] for column in ("divergence", name))
                axes.plot(across, up, style, color=f"C{colour}", label=label, markersize=3.5, linewidth=1)
        axes.set(xlabel=f"divergence from the given model, bits a {unit}", ylabel=f"{_PANELS[name]}, bits a {unit}")
        axes.grid()
        axes.legend()
    return figure


def _spectra(frequency: np.ndarray, powers: Mapping[str, np.ndarray]) -> Figure:
    figure = Figure(figsize=(8, 4), layout="constrained")
    axes = figure.subplots()
    for label, power in powers.items():
        axes.plot(frequency, 10 * np.log10(power), label=label, linewidth=1)
    axes.set(xlabel="frequency (Hz)", ylabel="power (dB)", xlim=(frequency[0], frequency[-1]))
    axes.grid()
    axes.legend()
    return figure
