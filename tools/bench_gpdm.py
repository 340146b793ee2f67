"""Score the GPDM and the intermediate-state HMM on the word "nine", and time them on short and long data.

    python tools/bench_gpdm.py NINE

NINE is a folder with 9_jackson_0.wav to 9_jackson_29.wav of the Free Spoken Digit Dataset.
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from measure import SEQKIT, measure, print_table
from nine import nine

from seqkit.io.tables import write_table


def main(folder, work):
    rng, pool = np.random.default_rng(0), nine(folder, range(20))
    many = [take + 0.1 * rng.normal(size=take.shape) for take in pool * 50]
    sets = {"test": nine(folder, range(20, 30)), "few": pool[:8], "more": many[:93], "most": many}
    for name, takes in sets.items():
        with write_table(work / f"{name}.ark") as table:
            for number, take in enumerate(takes):
                table[f"take{number}"] = take

    rows, model = [], work / "model"
    for options, name in [
        ("hmm --topology left-to-right --states 10", "few"),
        ("intermediate --states 10", "few"),
        ("intermediate --states 10", "most"),
        ("gpdm", "few"),
        ("gpdm --dense", "few"),
        ("gpdm", "more"),
    ]:
        cost = measure([*SEQKIT, "series", "train", "--kind", *options.split(), work / f"{name}.ark", model])
        score = [*SEQKIT, "series", "score", "--json", model, work / "test.ark"]
        nats = json.loads(subprocess.run(score, capture_output=True, check=True).stdout)["nats_per_sample"]
        rows.append([f"`--kind {options}`", sum(map(len, sets[name])), *cost, measure(score).cpu, f"{nats:.2f}"])
    print_table(["Model", "Frames", "wall s", "CPU s", "MB", "Scoring, CPU s", "Held-out nats a frame"], rows)


if __name__ == "__main__":
    if len(sys.argv) != 2 or not Path(sys.argv[1]).is_dir():
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as scratch:
        main(sys.argv[1], Path(scratch))
