"""The audio of run.sh, and its scores against known glottal closures.

Usage: python speech.py prepare CORPUS WORK COUNT
       python speech.py score WORK
"""

import sys
from pathlib import Path

import numpy as np

from seqkit.errors import InputError
from seqkit.io.audio import Recording, Wave, resample
from seqkit.io.entries import find_audio
from seqkit.io.tables import read_matrices, read_table, read_vectors, write_table
from seqkit.scoring.distortion import pitch_errors
from seqkit.tube.parameters import read_parameters

RATE = 16000
LONGEST = 0.0125  # seconds: closures that are further apart have no voice between them, unless all around them are
TRAVEL = 0.001  # seconds from the larynx to the microphone
NOISY = {"10dB": 10, "0dB": 0}


def closures_of(path):
    """From NAME.gci, or else the steepest falls of the electroglottograph."""
    if (listed := Path(path).with_suffix(".gci")).exists():
        return np.loadtxt(listed, ndmin=1)
    from scipy.signal import butter, filtfilt, find_peaks

    egg, rate = Recording(path).read(1)
    fall = -np.gradient(filtfilt(*butter(4, [60, min(4000, 0.45 * rate)], "band", fs=rate), egg))
    times = find_peaks(fall, 0.15 * np.percentile(fall, 99.5), distance=0.0025 * rate)[0] / rate
    gaps = np.diff(times, prepend=-np.inf, append=np.inf)
    return times[np.minimum(gaps[:-1], gaps[1:]) < longest_period(times)]


def longest_period(closures):
    return max(LONGEST, 1.6 * np.median(np.diff(closures)))


def prepare(corpus, work, count):
    paths, random = dict(list(find_audio(corpus).items())[: int(count)]), np.random.default_rng(0)
    clean = {key: resample(Recording(path).read(0), RATE).samples for key, path in paths.items()}
    clean = {key: samples * (12000 / np.abs(samples).max()) for key, samples in clean.items()}  # room for the noise
    conditions = {"clean": clean, "inverted": {key: -samples for key, samples in clean.items()}}
    for name, snr in NOISY.items():
        conditions[name] = {key: x + random.normal(0, x.std() / 10 ** (snr / 20), len(x)) for key, x in clean.items()}
    for name, recordings in conditions.items():
        with write_table(f"{work}/audio/{name}.ark") as out:
            for key, samples in recordings.items():
                out[key] = Wave(samples, RATE)
    with write_table(f"{work}/reference.ark") as out:
        for key, path in paths.items():
            out[key] = closures_of(path)


def reference_f0(closures, times):
    gaps = np.diff(closures, prepend=-np.inf, append=np.inf)[np.searchsorted(closures, times)]
    return np.where(gaps < longest_period(closures), 1 / gaps, 0)


def closure_figures(references, path):
    """A larynx cycle is a closure with both its neighbours, and reaches half way to them."""
    cycles, errors = 0, []
    for key, *times in map(str.split, path.read_text().splitlines()):
        found, known = np.array(times, float), references[key]
        short, middles = np.diff(known) < longest_period(known), (known[:-1] + known[1:]) / 2
        whole, bounds = short[:-1] & short[1:], np.searchsorted(found, middles + TRAVEL)
        single = whole & (np.diff(bounds) == 1)
        cycles += whole.sum()
        errors += list(1000 * (found[bounds[:-1][single]] - known[1:-1][single]))
    close = np.abs(errors - np.median(errors)) < 0.25
    return (
        f"{100 * len(errors) / cycles:.1f} | {np.median(errors):.2f} | {np.std(errors):.2f} | {100 * close.mean():.0f}"
    )


def snr(clean, other):
    return 10 * np.log10(np.sum(np.square(clean, dtype=float)) / np.sum(np.square(clean - other, dtype=float)))


def joined(path):
    return np.concatenate([wave.samples for _, wave in read_table(path, "audio")])


def score(work):
    work = Path(work)
    references = dict(read_vectors(work / "reference.ark", dtype=np.float64))
    f0 = np.concatenate([reference_f0(references[key], p.times) for key, p in read_parameters(work / "clean/tube.ark")])
    print("| Pitch | Tracker | Gross errors, % | Voicing errors, % | Deviation of the rest, % |\n|---|---|---|---|---|")
    for condition in ("clean", "inverted", *NOISY):
        for tracker in ("tube",) if condition == "inverted" else ("tube", "harvest", "rapt", "nccf"):
            found = np.concatenate([matrix[:, 1] for _, matrix in read_matrices(work / condition / f"{tracker}.ark")])
            errors, ratios = pitch_errors(f0, found), found[f0 > 0] / f0[f0 > 0]
            fine = 100 * ratios[np.abs(ratios - 1) <= 0.2].std()
            print(
                f"| {condition} | {tracker} |",
                "{gross_error:.2f} | {voicing_error:.1f} |".format(**errors),
                f"{fine:.2f} |",
            )

    print("\n| Closures | Cycles with one, % | Median error, ms | Deviation, ms | Within 0.25 ms of the median, % |")
    print("|---|---|---|---|---|")
    for condition in ("clean", "inverted", *NOISY):
        print(f"| {condition} | {closure_figures(references, work / condition / 'closures.txt')} |")

    waves = dict(read_table(work / "audio/clean.ark", "audio"))
    voiced = np.concatenate(
        [reference_f0(references[k], np.arange(len(w.samples)) / RATE) > 0 for k, w in waves.items()]
    )
    clean = joined(work / "audio/clean.ark")
    print("\n| Against the clean recording | SNR, dB |\n|---|---|")
    for name, sign in (("clean", 1), ("inverted", -1), ("shared", 1), ("phasors", 1)):
        print(f"| voiced part, {name} | {snr(clean[voiced], sign * joined(work / name / 'voiced.ark')[voiced]):.1f} |")
    for name in NOISY:
        print(f"| enhanced, from {name} | {snr(clean, joined(work / name / 'enhanced.ark')):.1f} |")


if __name__ == "__main__":
    if (sys.argv[1:2], len(sys.argv)) not in ((["prepare"], 5), (["score"], 3)):
        sys.exit(__doc__)
    try:
        {"prepare": prepare, "score": score}[sys.argv[1]](*sys.argv[2:])
    except InputError as error:
        sys.exit(f"speech.py: error: {error}")
