"""Feature extraction beside Kaldi's, start-up included.

    python tools/bench_features.py CORPUS/train CORPUS/test

The data directories need wav.scp and utt2spk, with 16-bit WAV files of one rate and no segments. Kaldi's programs come
from KALDI_BIN or the PATH, and run as one job for each core. Slow programs get a part of the first directory.
"""

import itertools
import os
import shlex
import sys
import tempfile
import wave
from importlib.util import find_spec
from pathlib import Path

from measure import SEQKIT, compare, measure, print_table

from seqkit.corpus.datadir import read_data_dir
from seqkit.corpus.selection import balanced, durations
from seqkit.native import threads

REPEATS = 2
HOUR = 3600


def kaldi_line(parts, program):
    """Each directory's jobs at once, then the next directory's."""

    def job(folder):
        folder = shlex.quote(str(folder))
        return (
            f"cd {folder} && {program} scp:wav.scp ark:feats.ark && "
            "compute-cmvn-stats --spk2utt=ark:spk2utt ark:feats.ark ark:cmvn.ark"
        )

    def together(folders):
        started = "".join(f"({job(folder)}) & p{i}=$!; " for i, folder in enumerate(folders))
        return started + "; ".join(f"wait $p{i}" for i in range(len(folders)))

    return "set -e; " + "; ".join(map(together, parts))


def split(data, place):
    """Write the directory as one part for each core, and return their folders."""
    pieces = balanced(data, durations(data), threads.count())
    folders = [f"{place}.{job}" for job in range(len(pieces))]
    for piece, folder in zip(pieces, folders, strict=True):
        piece.write(folder)
    return folders


def excerpt(data, seconds, folder):
    """Write the directory's first utterances, up to about this much speech. Returns them and their true duration."""
    lengths, keys, total = durations(data), [], 0.0
    for key in data.keys:
        if total < seconds:
            keys.append(key)
            total += lengths[key]
    part = data.subset(keys)
    part.write(folder)
    return part, total


def features(kind, *words):
    return measure([*SEQKIT, "data", "features", "--kind", kind, *words], repeats=REPEATS)


def beside_kaldi(folders, rate, work):
    parts = [split(read_data_dir(folder), work / f"kaldi{i}") for i, folder in enumerate(folders)]
    pairs = [word for i, folder in enumerate(folders) for word in (folder, work / f"ours{i}")]
    cases = {}
    for kind in ("mfcc", "fbank", "plp"):
        theirs = kaldi_line(parts, f"compute-{kind}-feats --dither=0 --sample-frequency={rate}")
        cases[f"data features --kind {kind}"] = features(kind, *pairs), measure(theirs, repeats=REPEATS)
    part, seconds = excerpt(read_data_dir(folders[0]), HOUR / 2, work / "part")
    theirs = kaldi_line([split(part, work / "part")], f"compute-kaldi-pitch-feats --sample-frequency={rate}")
    ours = features("pitch", work / "part", work / "out")
    cases[f"data features --kind pitch, {seconds / 60:.0f} min"] = ours, measure(theirs, repeats=REPEATS)
    compare("Kaldi", cases)


def scaling(data, work):
    cases = [("straight", "nccf", 5 * HOUR)]
    cases += [("pitch", "rapt", HOUR / 4)] * bool(find_spec("pysptk"))
    cases += [("pitch", "dio", HOUR / 12)] * bool(find_spec("pyworld"))
    rows = []
    for kind, tracker, wanted in cases:
        _, seconds = excerpt(data, wanted, work / "part")
        words = [f"--tracker={tracker}", work / "part", work / "out"]
        one, two = (seconds / features(kind, f"--num-threads={n}", *words).wall for n in (1, 2))
        rows.append([f"{kind} --tracker {tracker}", round(seconds / 60), one, two, two / one])
    print_table(["", "minutes", "times real time, one thread", "two threads", "ratio"], rows)


def long_recording(data, rate, work):
    with wave.open(str(work / "long.wav"), "wb") as file:
        file.setparams((1, 2, rate, 0, "NONE", ""))
        for entry in itertools.cycle(data.audio_entries()):
            file.writeframesraw(entry.read().samples.astype("<i2").tobytes())
            if file.tell() >= 2 * HOUR * rate:
                break
    kinds = ("mfcc", "plp", "pitch", "straight")
    rows = ([kind, *measure([*SEQKIT, "feats", kind, work / "long.wav", work / "long.ark"])] for kind in kinds)
    print_table(["feats on two hours in one file", "wall s", "CPU s", "MB"], rows)


def main(folders):
    os.environ["PATH"] += os.pathsep + os.environ.get("KALDI_BIN", "")
    data = read_data_dir(folders[0])
    first = data.audio_entries()[0]
    with tempfile.TemporaryDirectory() as scratch:
        work, rate = Path(scratch), first.info().rate
        beside_kaldi(folders, rate, work)
        print()
        scaling(data, work)
        print()
        long_recording(data, rate, work)
        print()
        one = measure([*SEQKIT, "feats", "mfcc", first.value, work / "one.ark"], repeats=5)
        imports = measure([sys.executable, "-c", "import numpy, typer"], repeats=5)
        compare("import numpy, typer:", {"feats mfcc, one file": (one, imports)})


if __name__ == "__main__":
    main(sys.argv[1:] or sys.exit(__doc__))
