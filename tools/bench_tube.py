"""Time `seqkit tube` on one thread and on two, beside WORLD, whose analysis is the nearest thing to it.

Usage: python tools/bench_tube.py FOLDER [MINUTES]     (recordings at 16 kHz, joined into 5 minutes by default)
"""

import os
import sys
import tempfile
from itertools import cycle
from pathlib import Path

import numpy as np
from measure import SEQKIT, measure, print_table

from seqkit.io.audio import Wave, read_audio, write_wav
from seqkit.io.entries import find_audio

PEER = """
import sys, pyworld, soundfile
x, rate = soundfile.read(sys.argv[2])
f0, times = getattr(pyworld, sys.argv[1])(x, rate, frame_period=10)
f0 = pyworld.stonemask(x, f0, times, rate) if sys.argv[1] == "dio" else f0
pyworld.cheaptrick(x, f0, times, rate), pyworld.d4c(x, f0, times, rate)
"""
ANALYZE = [*SEQKIT, "tube", "analyze"]
EVERYTHING = ["--closures", "c.txt", "--voiced", "v.wav", "--breath", "b.wav", "--enhanced", "e.wav"]
CASES = [  # name, audio, threads, command before the audio, and after it
    ("analyze", "first.wav", 1, ANALYZE, ["first.ark"]),
    ("analyze", "minute.wav", 1, ANALYZE, ["minute.ark"]),
    ("analyze, one recording", "long.wav", 1, ANALYZE, ["long.ark"]),
    ("analyze, one recording", "long.wav", 2, ANALYZE, ["long.ark"]),
    ("analyze, sentences", "wav", 1, ANALYZE, ["all.ark"]),
    ("analyze, sentences", "wav", 2, ANALYZE, ["all.ark"]),
    ("with closures and all audio", "minute.wav", 1, [*ANALYZE, *EVERYTHING], ["minute.ark"]),
    ("--modulation shared", "minute.wav", 1, [*ANALYZE, "--modulation", "shared"], ["minute.ark"]),
    ("--modulation phasors", "minute.wav", 1, [*ANALYZE, "--modulation", "phasors"], ["minute.ark"]),
    ("synthesize", "long.ark", 1, [*SEQKIT, "tube", "synthesize"], ["copy.wav"]),
    ("WORLD with DIO", "first.wav", 1, [sys.executable, "-c", PEER, "dio"], []),
    ("WORLD with DIO", "minute.wav", 1, [sys.executable, "-c", PEER, "dio"], []),
    ("WORLD with Harvest", "minute.wav", 1, [sys.executable, "-c", PEER, "harvest"], []),
]


def write_audio(source, folder, minutes):
    """Returns the seconds of each input."""
    parts = []
    for path in cycle(find_audio(source).values()):
        samples, rate = wave = read_audio(path, channel=0)
        write_wav(folder / "wav" / f"{len(parts):05}.wav", wave)
        parts.append(samples)
        if sum(map(len, parts)) >= 60 * minutes * rate:
            break
    whole = np.concatenate(parts)
    files = {"first.wav": parts[0], "minute.wav": whole[: 60 * rate], "long.wav": whole}
    for name, samples in files.items():
        write_wav(folder / name, Wave(samples, rate))
    return {name: len(samples) / rate for name, samples in (files | {"wav": whole, "long.ark": whole}).items()}


def main():
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        seconds = write_audio(sys.argv[1], Path(folder), float(sys.argv[2]) if sys.argv[2:] else 5)
        for name, audio, threads, before, after in CASES:
            environment = os.environ | {"SEQKIT_THREADS": str(threads), "OPENBLAS_NUM_THREADS": "1"}
            cost = measure([*before, audio, *after], repeats=1 + 2 * (seconds[audio] < 30), cwd=folder, env=environment)
            rows.append([name, round(seconds[audio]), threads, *cost, seconds[audio] / cost.wall])
    print_table(["", "audio s", "threads", "wall s", "CPU s", "MB", "times real time"], rows)


if __name__ == "__main__":
    main()
