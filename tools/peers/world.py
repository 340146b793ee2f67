"""Pitch, spectra and vocoding by pyworld and pysptk.

Usage: world.py rapt|dio|straight WAV_SCP, world.py analyze WAV_SCP PARAMETERS, world.py world|mlsa PARAMETERS FOLDER
"""

import sys
from pathlib import Path

import numpy as np
import pysptk
import pyworld
import soundfile
from pysptk.synthesis import MLSADF, Synthesizer

RATE, ORDER, ALPHA, SHIFT = 16000, 39, 0.41, 80  # the last in samples


def pitch(audio, period=10.0):
    f0, times = pyworld.dio(audio, RATE, frame_period=period)
    return pyworld.stonemask(audio, f0, times, RATE), times


def analyze(audio):
    f0, times = pitch(audio, 1000 * SHIFT / RATE)
    mcep = pysptk.sp2mc(pyworld.cheaptrick(audio, f0, times, RATE), ORDER, ALPHA)
    return {"f0": f0, "mcep": mcep, "bap": pyworld.code_aperiodicity(pyworld.d4c(audio, f0, times, RATE), RATE)}


def world(f0, mcep, bap):
    size = pyworld.get_cheaptrick_fft_size(RATE)
    return pyworld.synthesize(f0, pysptk.mc2sp(mcep, ALPHA, size), pyworld.decode_aperiodicity(bap, RATE, size), RATE)


def mlsa(f0, mcep, bap):
    excitation = pysptk.excite(np.where(f0 > 0, RATE / f0.clip(1), 0), SHIFT, gaussian=True)
    return Synthesizer(MLSADF(ORDER, ALPHA, pd=5), SHIFT).synthesis(excitation, pysptk.mc2b(mcep, ALPHA))


ANALYSES = {
    "rapt": lambda audio: pysptk.rapt((32768 * audio).astype(np.float32), RATE, RATE // 100, 60, 500),
    "dio": pitch,
    "straight": lambda audio: pyworld.cheaptrick(audio, *pitch(audio), RATE),
    "analyze": analyze,
}
FILTERS = {"world": world, "mlsa": mlsa}

task, source, *target = sys.argv[1:]
for folder in target:
    Path(folder).mkdir(exist_ok=True)
if task in FILTERS:
    for path in Path(source).iterdir():
        soundfile.write(Path(*target, f"{path.stem}.wav"), FILTERS[task](**np.load(path)).clip(-1, 1), RATE)
else:
    for key, path in (line.split(maxsplit=1) for line in Path(source).read_text().splitlines()):
        result = ANALYSES[task](soundfile.read(path)[0])
        if target:
            np.savez(Path(*target, f"{key}.npz"), **result)
