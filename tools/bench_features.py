"""Feature extraction beside Kaldi's, start-up included.

    python tools/bench_features.py CORPUS/train CORPUS/test

The data directories need wav.scp and utt2spk, with 16-bit WAV files of one rate and no segments. Kaldi's programs come
from KALDI_BIN or the PATH, and run as one job for each core.
"""

import os
import shlex
import sys
import tempfile
from pathlib import Path

from measure import SEQKIT, compare, measure

from seqkit.corpus.datadir import read_data_dir
from seqkit.corpus.selection import balanced, durations
from seqkit.native import threads

REPEATS = 5


def kaldi_line(parts, program, rate):
    """Each directory's jobs at once, then the next directory's."""

    def job(folder):
        folder = shlex.quote(str(folder))
        return (
            f"cd {folder} && {program} --dither=0 --sample-frequency={rate} scp:wav.scp ark:feats.ark && "
            "compute-cmvn-stats --spk2utt=ark:spk2utt ark:feats.ark ark:cmvn.ark"
        )

    def together(folders):
        started = "".join(f"({job(folder)}) & p{i}=$!; " for i, folder in enumerate(folders))
        return started + "; ".join(f"wait $p{i}" for i in range(len(folders)))

    return "set -e; " + "; ".join(map(together, parts))


def main(folders):
    os.environ["PATH"] += os.pathsep + os.environ.get("KALDI_BIN", "")
    with tempfile.TemporaryDirectory() as scratch:
        work, parts, pairs, cases = Path(scratch), [], [], {}
        for i, folder in enumerate(folders):
            data = read_data_dir(folder)
            pieces = balanced(data, durations(data), threads.count())
            parts.append([work / f"kaldi{i}.{job}" for job in range(len(pieces))])
            for piece, place in zip(pieces, parts[-1], strict=True):
                piece.write(place)
            pairs += [folder, work / f"ours{i}"]
        first = data.audio_entries()[0]
        for kind in ("mfcc", "fbank"):
            ours = measure([*SEQKIT, "data", "features", "--kind", kind, *pairs], repeats=REPEATS)
            theirs = kaldi_line(parts, f"compute-{kind}-feats", first.info().rate)
            cases[f"data features --kind {kind}"] = ours, measure(theirs, repeats=REPEATS)
        compare("Kaldi", cases)
        print()
        one = measure([*SEQKIT, "feats", "mfcc", first.value, work / "one.ark"], repeats=REPEATS)
        imports = measure([sys.executable, "-c", "import numpy, typer"], repeats=REPEATS)
        compare("import numpy, typer:", {"feats mfcc, one file": (one, imports)})


if __name__ == "__main__":
    main(sys.argv[1:] or sys.exit(__doc__))
