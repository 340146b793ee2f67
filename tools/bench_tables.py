"""`seqkit table copy` beside Kaldi's copy-feats, which must be on the PATH. Usage: bench_tables.py [UTTERANCES]"""

import os
import sys
import tempfile

import numpy as np
from measure import SEQKIT, compare, measure

from seqkit.io.tables import write_table


def fastest(command, folder):
    """The best of three runs, each into a new file: replacing one costs more than the copy on some file systems."""
    costs = []
    for _ in range(3):
        costs.append(measure(command, cwd=folder))
        os.remove(f"{folder}/out")
    return min(costs)


def main(utterances):
    rng = np.random.default_rng(0)
    matrices = [rng.standard_normal((frames, 40), np.float32) for frames in rng.integers(300, 1500, 50)]
    with tempfile.TemporaryDirectory() as folder:
        for spec, count, method in [
            (f"ark,scp:{folder}/plain.ark,{folder}/plain.scp", utterances, 0),
            (f"{folder}/packed.ark", utterances, 1),
            (f"{folder}/small.ark", utterances // 50, 0),
            (f"{folder}/small.txt", utterances // 50, 0),
        ]:
            with write_table(spec, compress=method) as out:
                for number in range(count):
                    out[f"utt{number:06}"] = matrices[number % len(matrices)]
        cases = {
            "binary": ["ark:plain.ark", "ark:out"],
            "from scp": ["scp:plain.scp", "ark:out"],
            "compress": ["--compress=true", "ark:plain.ark", "ark:out"],
            "expand": ["ark:packed.ark", "ark:out"],
            "to text": ["ark:small.ark", "ark,t:out"],
            "from text": ["ark:small.txt", "ark:out"],
        }
        programs = [*SEQKIT, "table", "copy"], ["copy-feats"]
        costs = {name: [fastest([*each, *args], folder) for each in programs] for name, args in cases.items()}
        compare("copy-feats", costs)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 5000)
