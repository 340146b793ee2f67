"""Time `seqkit score` beside Kaldi's compute-wer, jiwer and SCTK, and check that each counts the errors that we do.

Usage: python tools/bench_scoring.py [PEER...]     (Kaldi, jiwer, sclite, rover; by default all)

Kaldi's programs must be on the PATH or in KALDI_BIN, and SCTK's behind Debian's `sctk` command.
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


def as_trn(path):
    lines = (line.partition(" ") for line in path.read_text().splitlines())
    path.with_suffix(".trn").write_text("".join(f"{words} ({key})\n" for key, _, words in lines))
    return path.with_suffix(".trn")


def as_timed(path, suffix):
    """Each speaker is a recording, with an utterance every 30 seconds. All end alike, as SCTK's rover needs."""
    with open(path) as lines, open(path.with_suffix(suffix), "w") as file:
        for key, *words in map(str.split, lines):
            speaker, start = key.split("-")[0], int(key[-2:]) * 30
            if suffix == ".stm":
                print(speaker, 1, speaker, start, start + 30, *words, "END", file=file)
            else:
                for n, word in enumerate([*words, "END"]):
                    file.write(f"{speaker} 1 {start + n / 4:.2f} 0.25 {word} 0.9\n")
    return path.with_suffix(suffix)


def beside(ours, theirs, pattern, *, repeats=2):
    """The two costs, once the number that `pattern` finds in their output is known to be our count of errors."""
    with tempfile.TemporaryFile("w+") as printed:
        cost = measure(theirs, stdout=printed, repeats=repeats)
        printed.seek(0)
        expected = int(re.search(pattern, printed.read())[1])
    ours = [*SEQKIT, "score", "wer", *ours]
    errors = json.loads(subprocess.run([*ours, "--json"], capture_output=True, check=True).stdout)["errors"]
    if errors != expected:
        sys.exit(f"we count {errors} errors, and {theirs[0]} {expected}")
    return measure(ours, repeats=repeats + 1), cost


def sclite(ref, hyp, *options):
    command = ["sctk", "sclite", "-r", ref, ref.suffix[1:], "-h", hyp, hyp.suffix[1:], *options, "-o", "rsum", "stdout"]
    return beside([ref, hyp], [*command, "-f", "0"], r"Sum *\|.*?\|(?: *\d+){4} +(\d+)", repeats=1)


def rover(systems, folder):
    ours, theirs = Path(folder, "ours"), Path(folder, "theirs")
    options = [word for system in systems for word in ("-h", system, "ctm")]
    costs = (
        measure([*SEQKIT, "score", "rover", *systems, ours], repeats=2),
        measure(["sctk", "rover", *options, "-m", "meth1", "-o", theirs]),
    )
    if len({tuple(line.split()[4].lower() for line in path.read_text().splitlines()) for path in (ours, theirs)}) > 1:
        sys.exit("the two ROVERs chose different words")
    return costs


def main():
    peers = sys.argv[1:] or ["Kaldi", "jiwer", "sclite", "rover"]
    kaldi = shutil.which("compute-wer", path=os.pathsep.join([os.environ["PATH"], os.environ.get("KALDI_BIN", "")]))
    if "Kaldi" in peers and not kaldi:
        sys.exit("needs Kaldi's compute-wer; set KALDI_BIN to its folder")
    costs = {peer: {} for peer in peers}
    with tempfile.TemporaryDirectory() as folder:
        ref, hyp, third = (Path(folder, name) for name in ("ref", "hyp", "third"))
        commands = {"Kaldi": [kaldi, f"ark:{ref}", f"ark:{hyp}"], "jiwer": [sys.executable, "-c", JIWER, ref, hyp]}
        for case, (utterances, length) in CASES.items():
            write_transcripts(ref, hyp, utterances, length)
            for peer in commands.keys() & peers:
                costs[peer][case] = beside([ref, hyp], commands[peer], r"\[ (\d+) /")
            if "sclite" in peers and utterances > 1:  # its whole table for 50,000 words would take 30 GB
                costs["sclite"][f"{case}, trn"] = sclite(as_trn(ref), as_trn(hyp), "-i", "spu_id")
                costs["sclite"][f"{case}, STM and CTM"] = sclite(as_timed(ref, ".stm"), as_timed(hyp, ".ctm"))
        if "rover" in peers:
            write_transcripts(ref, hyp, 5000, 20)
            third.write_text(re.sub(r" [A-C]\w*", "", hyp.read_text()))
            systems = [as_timed(path, ".ctm") for path in (hyp, third, ref)]
            costs["rover"]["three systems of 100,000 words"] = rover(systems, folder)
    for peer, cases in costs.items():
        compare(peer, cases)
        print()


if __name__ == "__main__":
    main()
