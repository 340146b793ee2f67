"""Draw the spectra of AR models that were trained on audio, each under the name of its file.

python spectra.py IMAGE MODEL...
"""

import sys
from pathlib import Path

import numpy as np

from seqkit.mers.autoregression import power_spectrum
from seqkit.plots.curves import draw_spectra
from seqkit.series import load

SIZE = 4096

image, *paths = sys.argv[1:]
models = {Path(path).stem.replace("_", " "): load(path) for path in paths}
frequency = np.fft.rfftfreq(SIZE, 1 / next(iter(models.values())).notes["rate"])
draw_spectra(frequency, {name: power_spectrum(model, SIZE)[:, 0, 0].real for name, model in models.items()}, image)
