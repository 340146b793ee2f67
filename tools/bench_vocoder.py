"""Time `seqkit vocoder` beside pyworld and pysptk, on one thread, and measure how well each gives the speech back.

Usage: python tools/bench_vocoder.py FOLDER [COUNT]     (the first COUNT recordings of a folder; 50 by default)

The distance is between log mel spectra of the recording and of its copy, which neither vocoder uses.
"""

import os
import sys
import tempfile
from pathlib import Path

import numpy as np
from measure import SEQKIT, compare, measure, print_table

from seqkit.features.options import FbankOptions
from seqkit.features.streams import compute_features
from seqkit.io.audio import read_audio, write_wav
from seqkit.io.entries import find_audio

PEER = """
import sys, pathlib, numpy as np, pysptk, pyworld, soundfile
from pysptk.synthesis import MLSADF, Synthesizer
task, source, target, rate = sys.argv[1], pathlib.Path(sys.argv[2]), pathlib.Path(sys.argv[3]), int(sys.argv[4])
alpha, size, shift = pysptk.util.mcepalpha(rate), pyworld.get_cheaptrick_fft_size(rate), rate // 200
target.mkdir(exist_ok=True)
for path in source.iterdir():
    if task == "analyze":
        x = soundfile.read(path)[0]
        f0, times = pyworld.dio(x, rate)
        f0 = pyworld.stonemask(x, f0, times, rate)
        mcep = pysptk.sp2mc(pyworld.cheaptrick(x, f0, times, rate), 39, alpha)
        bap = pyworld.code_aperiodicity(pyworld.d4c(x, f0, times, rate), rate)
        np.savez(target / f"{path.stem}.npz", f0=f0, mcep=mcep, bap=bap)
        continue
    f0, mcep, bap = np.load(path).values()
    if task == "world":
        y = pyworld.synthesize(f0, pysptk.mc2sp(mcep, alpha, size), pyworld.decode_aperiodicity(bap, rate, size), rate)
    else:
        excitation = pysptk.excite(np.where(f0 > 0, rate / f0.clip(1), 0), shift, gaussian=True)
        y = Synthesizer(MLSADF(39, alpha, pd=5), shift).synthesis(excitation, pysptk.mc2b(mcep, alpha))
    soundfile.write(target / f"{path.stem}.wav", y.clip(-1, 1), rate)
"""


def distance(originals, copies):
    """The RMS difference in dB over 40 mel bands, in frames within 30 dB of the loudest. Loudness is set equal."""
    differences = []
    for path in originals.iterdir():
        waves = read_audio(str(path)), read_audio(str(copies / path.name))
        options = FbankOptions(sample_frequency=waves[0].rate, num_mel_bins=40, dither=1.0)
        length = min(len(wave.samples) for wave in waves)
        a, b = (10 / np.log(10) * compute_features(wave.samples[:length], options) for wave in waves)
        difference = (b - a)[a.mean(axis=1) > a.mean(axis=1).max() - 30]
        differences.append(difference - difference.mean())
    return float(np.concatenate(differences).std())


def cases(folder, rate, repeats):
    def both(ours, task, source, target):
        options = {"cwd": folder, "env": os.environ | {"SEQKIT_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}}
        peer = [sys.executable, "-c", PEER, task, source, target, rate]
        return measure([*SEQKIT, "vocoder", *ours], repeats=2, **options), measure(peer, repeats=repeats, **options)

    yield "analyze", both(["analyze", "wav", "params.ark"], "analyze", "wav", "npz")
    for name in ("world", "mlsa"):
        ours = ["synthesize", "--filter", name, "params.ark", f"our-{name}"]
        yield f"synthesize, {name}", both(ours, name, "npz", f"their-{name}")


def main():
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    paths, costs = list(find_audio(sys.argv[1]).items()), {}
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for count in (1, int(sys.argv[2]) if sys.argv[2:] else 50):
            seconds = 0
            for key, path in paths[:count]:
                write_wav(folder / "wav" / f"{key}.wav", wave := read_audio(path))
                seconds += len(wave.samples) / wave.rate
            costs |= {f"{case}, {seconds:.0f} s": pair for case, pair in cases(folder, wave.rate, 1 + (count == 1))}
        rows = [
            [method, *(distance(folder / "wav", folder / f"{side}-{method}") for side in ("our", "their"))]
            for method in ("world", "mlsa")
        ]
    compare("peer", costs)
    print()
    print_table(["filter", "our distance, dB", "the peer's"], rows)


if __name__ == "__main__":
    main()
