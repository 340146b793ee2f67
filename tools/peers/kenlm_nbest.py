"""Gives N-best lists a column from a language model. Usage: kenlm_nbest.py LM NBEST OUT"""

import math
import sys

import kenlm

score, ln10 = kenlm.Model(sys.argv[1]).score, math.log(10)
with open(sys.argv[2], encoding="utf-8") as lists, open(sys.argv[3], "w", encoding="utf-8") as out:
    out.write(next(lists).replace("\twords", "\tnew\twords"))
    for line in lists:
        start, _, words = line.rpartition("\t")
        out.write(f"{start}\t{ln10 * score(words):.4f}\t{words}")
