"""usage: plot.py WORK

Draw each held-out record above what the models drew, in WORK/samples.png.
"""

import sys
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

ROWS = {"test": "held out", "ar": "AR", "ar-hmm-8": "AR-HMM", "kde-mm": "KDE-MM", "kde-hmm-8": "KDE-HMM"}
COLUMNS = {"laser": ("Laser", 400), "ecg": ("ECG", 1200)}

if __name__ == "__main__":
    work, figure = Path(sys.argv[1]), Figure((10, 6), layout="constrained")
    grid = figure.subplots(len(ROWS), len(COLUMNS), sharex="col")
    for column, (data, (title, samples)) in zip(grid.T, COLUMNS.items(), strict=True):
        column[0].set_title(title)
        column[-1].set_xlabel("sample")
        for axes, (kind, label) in zip(column, ROWS.items(), strict=True):
            values = np.loadtxt(work / f"{data}-{kind}.txt")[:samples]
            axes.plot(values, linewidth=0.7, color="#c2410c" if kind == "test" else "#27384a")
            axes.set_ylabel(label)
    figure.savefig(work / "samples.png", dpi=80)
