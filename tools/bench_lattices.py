"""Time the lattice commands beside Kaldi's programs, each on its own binary form of the same lattices.

Usage: python tools/bench_lattices.py [--copies N] WORDS LM.arpa REF KALDI_LATTICES...
Kaldi's programs come from KALDI_BIN or the PATH. LM.arpa is the model that the lattices were decoded with.
"""

import argparse
import os
import shlex
import tempfile
from pathlib import Path

from measure import SEQKIT, compare, measure

SCALE = f"--acoustic-scale={1 / 15}"
CASES = {
    "best": ("best ours out", f"lattice-best-path {SCALE} ark:theirs ark,t:out"),
    "best --mbr": ("best --mbr ours out", f"lattice-mbr-decode {SCALE} ark:theirs ark,t:out"),
    "ctm": ("ctm ours out", f"lattice-to-ctm-conf {SCALE} ark:theirs out"),
    "nbest --n 100": (
        "nbest --n 100 ours out",
        f"lattice-to-nbest {SCALE} --n=100 ark:theirs ark:- | nbest-to-linear ark:- '' ark,t:out ark,t:lm ark,t:ac",
    ),
    "prune": ("prune --beam 4 ours out", f"lattice-prune {SCALE} --beam=4 ark:theirs ark:out"),
    "oracle": ("oracle ours ref out", "lattice-oracle ark:theirs ark:ref.int ark,t:out"),
    "copy": ("copy ours out", "lattice-copy ark:theirs ark:out"),
    "rescore --old-lm": (
        "rescore --old-lm lm.bin lm.bin ours out",
        "lattice-lmrescore-const-arpa --lm-scale=-1 ark:theirs lm.carpa ark:- | "
        "lattice-lmrescore-const-arpa ark:- lm.carpa ark:out",
    ),
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--copies", type=int, default=1, help="repeat the lattices under new keys")
    parser.add_argument("--only", action="append", choices=CASES)
    for name in ("words", "lm", "ref", "lattices"):
        parser.add_argument(name, type=lambda path: Path(path).resolve(), nargs="+" if name == "lattices" else None)
    args = parser.parse_args()
    os.environ["PATH"] += os.pathsep + os.environ.get("KALDI_BIN", "")
    ours = shlex.join(SEQKIT)
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        prepare(args, ours)
        costs = {}
        for name in args.only or CASES:
            mine, theirs = CASES[name]
            costs[name] = measure(f"{ours} lattice {mine}", repeats=2), measure(theirs)  # the first may compile
        compare("Kaldi", costs)


def prepare(args, ours):
    number = dict(line.split() for line in args.words.read_text().splitlines())
    Path("words").symlink_to(args.words)
    Path("original").write_bytes(b"".join(path.read_bytes() for path in args.lattices))
    measure("lattice-copy ark:original ark,t:text")
    lattices = Path("text").read_text().split("\n\n")[:-1]
    with open("text", "w") as text:
        text.writelines(f"{copy}-{lattice}\n\n" for copy in range(args.copies) for lattice in lattices)
    measure("lattice-copy ark:text ark:theirs")
    measure(f"{ours} lattice copy --words words text ours")

    references = [f"{copy}-{line}".split() for copy in range(args.copies) for line in args.ref.read_text().splitlines()]
    unheard = str(len(number))
    Path("ref").write_text("".join(" ".join(fields) + "\n" for fields in references))
    numbered = ([key, *(number.get(word, unheard) for word in words)] for key, *words in references)
    Path("ref.int").write_text("".join(" ".join(fields) + "\n" for fields in numbered))

    arpa = args.lm.read_text()
    number.setdefault("<unk>", unheard if "<unk>" in arpa else number.get("<UNK>", "-1"))
    with open("lm.int", "w") as lm:
        order = 0
        for line in arpa.splitlines():
            fields = line.split()
            if line.startswith("\\"):
                order = int(line[1]) if line[1].isdigit() else 0
            elif order and fields:
                line = " ".join([fields[0], *(number[word] for word in fields[1 : order + 1]), *fields[order + 1 :]])
            print(line, file=lm)
    marks = f"--bos-symbol={number['<s>']} --eos-symbol={number['</s>']} --unk-symbol={number['<unk>']}"
    measure(f"arpa-to-const-arpa {marks} lm.int lm.carpa")
    measure([*SEQKIT, "lm", "copy", args.lm, "lm.bin"])


if __name__ == "__main__":
    main()
