"""How well `seqkit vocoder` gives speech back, beside pyworld and pysptk. bench_commands.py has their times.

Usage: python tools/bench_vocoder.py FOLDER [COUNT]     (the first COUNT 16 kHz recordings of a folder; 50 by default)

The distance is between log mel spectra of the recording and of its copy, which neither vocoder uses.
"""

import os
import sys
import tempfile
from pathlib import Path

import numpy as np
from measure import SEQKIT, measure, print_table

from seqkit.features.options import FbankOptions
from seqkit.features.streams import compute_features
from seqkit.io.audio import read_audio
from seqkit.io.entries import find_audio

PEER = [sys.executable, Path(__file__).resolve().parent / "peers" / "world.py"]


def distance(originals, copies):
    """The RMS difference in dB over 40 mel bands, in frames within 30 dB of the loudest. Loudness is set equal."""
    differences = []
    for key, path in originals:
        waves = read_audio(path), read_audio(str(copies / f"{key}.wav"))
        options = FbankOptions(sample_frequency=waves[0].rate, num_mel_bins=40, dither=1.0)
        length = min(len(wave.samples) for wave in waves)
        a, b = (10 / np.log(10) * compute_features(wave.samples[:length], options) for wave in waves)
        difference = (b - a)[a.mean(axis=1) > a.mean(axis=1).max() - 30]
        differences.append(difference - difference.mean())
    return float(np.concatenate(differences).std())


def main(source, count="50"):
    originals, rows = list(find_audio(os.path.abspath(source)).items())[: int(count)], []
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "wav.scp").write_text("".join(f"{key} {path}\n" for key, path in originals))
        measure([*SEQKIT, "vocoder", "analyze", "wav.scp", "ours.ark"], cwd=folder)
        measure([*PEER, "analyze", "wav.scp", "theirs"], cwd=folder)
        for method in ("world", "mlsa"):
            measure([*SEQKIT, "vocoder", "synthesize", "--filter", method, "ours.ark", f"our-{method}"], cwd=folder)
            measure([*PEER, method, "theirs", f"their-{method}"], cwd=folder)
            rows.append([method, *(distance(originals, folder / f"{side}-{method}") for side in ("our", "their"))])
    print_table(["filter", "our distance, dB", "the peer's"], rows)


if __name__ == "__main__":
    main(*sys.argv[1:]) if len(sys.argv) in (2, 3) else sys.exit(__doc__)
