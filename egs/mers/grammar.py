"""Sentences of a small grammar, with speech errors, as one line of words.

python grammar.py CASE SEED COUNT [--clean]
"""

import argparse
import itertools

import numpy as np

NOUN = "ball,book,car,dog"
PATTERNS = (
    f"i,you,we see,want,like the,a {NOUN}",
    f"where is the {NOUN} now",
    f"please give me the red,big {NOUN}",
    f"that is a red,big {NOUN}",
)
PAUSE = "<pause>"
# For each case: the power of its rank by which a sentence's weight falls, and each token's chance of being
# deleted, replaced, preceded by an insertion, and repeated.
CASES = {"A": (0, [0.025] * 4), "B": (1, [0.025] * 4), "C": (0, [0.02, 0.01, 0.01, 0.06])}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("case", choices=CASES)
    parser.add_argument("seed", type=int)
    parser.add_argument("count", type=int)
    parser.add_argument("--clean", action="store_true", help="make no errors")
    args = parser.parse_args()
    (power, errors), rng = CASES[args.case], np.random.default_rng(args.seed)

    slots = ([slot.split(",") for slot in pattern.split()] for pattern in PATTERNS)
    sentences = [(*words, PAUSE) for choices in slots for words in itertools.product(*choices)]
    weights = 1.0 / np.arange(1, len(sentences) + 1) ** power
    drawn = rng.choice(len(sentences), args.count, p=weights / weights.sum())
    tokens = [token for number in drawn.tolist() for token in sentences[number]]
    if not args.clean:
        others = rng.choice(sorted(set(itertools.chain(*sentences))), len(tokens)).tolist()
        fates = rng.choice(5, len(tokens), p=[*errors, 1 - sum(errors)]).tolist()
        tokens = [
            said
            for token, other, fate in zip(tokens, others, fates, strict=True)
            for said in ((), (other,), (other, token), (token, token), (token,))[fate]
        ]
    print(" ".join(tokens + tokens[:2]))  # so that a second-order chain is counted round a circle


if __name__ == "__main__":
    main()
