"""Draws how the training of a random field went."""

from collections.abc import Sequence
from functools import partial

import numpy as np
from matplotlib.figure import Figure

from seqkit.io.files import AnyPath
from seqkit.lm.trf.training import Report
from seqkit.plots.drawing import save_figure

_PANELS = {
    "loss, nats a word\n(training's normalisers)": {"loss": "training text", "dev_loss": "held-out text"},
    "share accepted": {"jumps_accepted": "length jumps", "classes_accepted": "classes"},
    "total variation": {"length_distance": "lengths drawn, from their prior"},
}


def draw_progress(reports: Sequence[Report], path: AnyPath) -> None:
    save_figure(partial(_figure, dict(zip(Report._fields, np.transpose(reports), strict=True))), path)


def _figure(columns: dict[str, np.ndarray]) -> Figure:
    figure = Figure(figsize=(8, 7), layout="constrained")
    panels = figure.subplots(len(_PANELS), sharex=True, height_ratios=(2, 1, 1))
    for axes, (unit, curves) in zip(panels, _PANELS.items(), strict=True):
        for name, label in curves.items():
            if not np.isnan(columns[name]).all():
                axes.plot(columns["iteration"], columns[name], ".-", label=label, markersize=3, linewidth=1)
        axes.set_ylabel(unit)
        axes.grid()
        axes.legend()
    panels[1].set_ylim(0, 1)
    panels[2].set(xlabel="iteration", xlim=(0, None), ylim=(0, None))
    return figure
