"""Time `seqkit nbest score` beside a loop over the `kenlm` package, check that they agree, and time the other verbs.

Usage: python tools/bench_nbest.py LISTS REF TEXT

LISTS are repeated, under new keys, to a million hypotheses. The model is a 4-gram of TEXT, as ARPA for both.
"""

import argparse
import sys
import tempfile
from itertools import islice
from pathlib import Path

from measure import SEQKIT, compare, measure, print_table

KENLM = """
import kenlm, math, sys
score, ln10 = kenlm.Model(sys.argv[1]).score, math.log(10)
with open(sys.argv[2], encoding="utf-8") as lists, open(sys.argv[3], "w", encoding="utf-8") as out:
    out.write(next(lists).replace("\\twords", "\\tlm\\twords"))
    for line in lists:
        start, _, words = line.rpartition("\\t")
        out.write(f"{start}\\t{ln10 * score(words):.4f}\\t{words}")
"""


def repeat(lists, out, rows):
    header, *lines = lists.read_text(encoding="utf-8").splitlines(keepends=True)
    with open(out, "w", encoding="utf-8") as file:
        file.write(header)
        file.writelines(f"{row // len(lines)}-{lines[row % len(lines)]}" for row in range(rows))


def check(ours, theirs):
    with open(ours, encoding="utf-8") as one, open(theirs, encoding="utf-8") as other:
        for a, b in islice(zip(one, other, strict=True), 1, None, 97):
            if abs(float(a.split("\t")[-3]) - float(b.split("\t")[-2])) > 0.01:
                sys.exit(f"the scores differ:\n{a}{b}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("lists", "ref", "text"):
        parser.add_argument(name)
    given, nbest = parser.parse_args(), [*SEQKIT, "nbest"]
    with tempfile.TemporaryDirectory() as folder:
        lm, lists, many, ours, theirs, weights = (Path(folder, str(number)) for number in range(6))
        measure([*SEQKIT, "lm", "train", "--order=4", given.text, lm])
        measure([*nbest, "import", given.lists, lists])
        measure([*nbest, "score", "--lm", lm, lists, ours])
        others = {
            "tune": measure([*nbest, "tune", ours, given.ref, weights], repeats=2),
            "oracle": measure([*nbest, "oracle", ours, given.ref]),
            "best --mbr": measure([*nbest, "best", "--mbr", "--weights", weights, ours]),
        }
        cases = {}
        for rows in (100_000, 1_000_000):
            repeat(lists, many, rows)
            commands = [*nbest, "score", "--lm", lm, many, ours], [sys.executable, "-c", KENLM, lm, many, theirs]
            cases[f"score, {rows:,} hypotheses"] = [measure(command, repeats=2) for command in commands]
            check(ours, theirs)
        others["best, a million"] = measure([*nbest, "best", "--weights", weights, ours])
        others["import, a million"] = measure([*nbest, "import", many])
    compare("kenlm", cases)
    print()
    print_table(["", "wall s", "CPU s", "MB"], ([name, *cost] for name, cost in others.items()))


if __name__ == "__main__":
    main()
