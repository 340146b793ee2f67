"""Time `seqkit score wer` beside Kaldi's compute-wer and jiwer, and check that all three count the same errors.

Usage: python tools/bench_scoring.py     (Kaldi's programs on the PATH or in KALDI_BIN; jiwer installed)
"""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from measure import SEQKIT, compare, measure

CASES = {"100,000 utterances of 20 words": (100_000, 20), "one of 50,000 words": (1, 50_000)}

JIWER = """
import sys, jiwer
ref, hyp = (dict((line + " ").split(" ", 1) for line in open(path).read().splitlines()) for path in sys.argv[1:])
result = jiwer.process_words(list(ref.values()), [hyp[key] for key in ref])
print("[", result.substitutions + result.deletions + result.insertions, "/")
"""


def write_transcripts(ref, hyp, utterances, length):
    """References with Zipf's law over 20,000 made-up words, and hypotheses with about 15 % errors."""
    rng = np.random.default_rng(0)
    vocabulary = ["".join(map(chr, rng.integers(65, 91, rng.integers(2, 4 + len(str(n)))))) for n in range(20_000)]
    with open(ref, "w") as refs, open(hyp, "w") as hyps:
        for n in range(utterances):
            size = length if utterances == 1 else 1 + rng.poisson(length - 1)
            ranks = (len(vocabulary) ** rng.random((2, size))).astype(int)
            words, others = ([vocabulary[rank] for rank in row] for row in ranks)
            heard = []
            for word, other, chance in zip(words, others, rng.random(size), strict=True):
                heard += (
                    [other] if chance < 0.1 else [] if chance < 0.13 else [word, other] if chance < 0.15 else [word]
                )
            print(f"speaker{n // 100:04}-{n:06}", *words, file=refs)
            print(f"speaker{n // 100:04}-{n:06}", *heard, file=hyps)


def output(command):
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


def main():
    kaldi = shutil.which("compute-wer", path=os.pathsep.join([os.environ["PATH"], os.environ.get("KALDI_BIN", "")]))
    if not kaldi:
        sys.exit("needs Kaldi's compute-wer; set KALDI_BIN to its folder")
    costs = {"Kaldi": {}, "jiwer": {}}
    with tempfile.TemporaryDirectory() as folder:
        ref, hyp = Path(folder, "ref"), Path(folder, "hyp")
        ours = [*SEQKIT, "score", "wer", ref, hyp]
        peers = {"Kaldi": [kaldi, f"ark:{ref}", f"ark:{hyp}"], "jiwer": [sys.executable, "-c", JIWER, ref, hyp]}
        for case, size in CASES.items():
            write_transcripts(ref, hyp, *size)
            errors = json.loads(output([*ours, "--json"]))["errors"]
            for peer, command in peers.items():
                if (theirs := int(re.search(r"\[ (\d+) /", output(command))[1])) != errors:
                    sys.exit(f"{case}: we count {errors} errors, and {peer} {theirs}")
                costs[peer][case] = measure(ours, repeats=3), measure(command, repeats=2)
    for peer, cases in costs.items():
        compare(peer, cases)
        print()


if __name__ == "__main__":
    main()
