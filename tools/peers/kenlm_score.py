"""The log probability of a text. Usage: kenlm_score.py LM TEXT"""

import sys

import kenlm

with open(sys.argv[2], encoding="utf-8") as text:
    print(sum(map(kenlm.Model(sys.argv[1]).score, text)))
