"""`seqkit lm`."""

from functools import partial

import numpy as np

from cases import Case


def write_text(words, seed, inputs, out):
    """A Markov chain with Zipf's law. It has about three different n-grams of orders 1 to 5 a word, as English has."""
    rng, size = np.random.default_rng(0), 40_000
    letters = np.array(list("etaoinshrdlucmfwypvbgkqjxz"))
    spellings = dict.fromkeys("".join(rng.choice(letters, 2 + int(np.log(2 + n) / 1.8))) for n in range(size))
    spellings = np.array(list(spellings), object)

    def zipf(count):
        return (len(spellings) ** rng.random(count)).astype(np.int64) - 1

    followers = zipf(4 * len(spellings)).reshape(-1, 4)
    with open(out, "w") as file:
        rng = np.random.default_rng(seed)  # another text of the same language
        for _ in range(max(1, inputs.amount(words) // 10_000)):
            ids = zipf(10_000).reshape(20, -1)
            for previous, current in zip(ids, ids[1:], strict=False):  # noqa: RUF007 - rows change as we go
                follows = rng.random(len(current)) < 0.5
                current[follows] = followers[previous[follows], rng.integers(4, size=follows.sum())]
            file.writelines(" ".join(sentence) + "\n" for sentence in spellings[ids.T])


INPUTS = {
    "text": partial(write_text, 1_000_000, 1),
    "other-text": partial(write_text, 1_000_000, 2),
    "short-text": partial(write_text, 100_000, 1),
    "shorter-text": partial(write_text, 30_000, 1),
    "4gram.arpa": "seqkit lm train --order 4 @text @@",
    "other.arpa": "seqkit lm train --order 3 @other-text @@",
}
TRF = "lm train-trf --num-classes 50 --num-iters 200 @short-text"
SHARED = {"usual.arpa": "cp @4gram.arpa @@", "trf.mdl": f"seqkit {TRF} @@"}
KENLM = {"kenlm (Python)": "peers/kenlm_score.py @usual.arpa @other-text"}
CASES = [
    Case("lm train --order 4 @text out.arpa", "1M words, 4-grams", {"KenLM": "lmplz -o 4 -S 2G -T . <@text >out.arpa"}),
    Case("lm mix --weights 0.5,0.5 @4gram.arpa @other.arpa out.arpa", "two such"),
    Case("lm prune --threshold 1e-7 @4gram.arpa out.arpa", "2M n-grams"),
    Case("lm copy @4gram.arpa out.bin", "2M n-grams", {"KenLM": "build_binary @4gram.arpa out.bin"}),
    Case(
        "lm score @usual.arpa @other-text out",
        "1M words",
        KENLM | {"KenLM": "query -v sentence @usual.arpa <@other-text"},
    ),
    Case(
        "lm perplexity @usual.arpa @other-text",
        "1M words",
        KENLM | {"KenLM": "query -v summary @usual.arpa <@other-text"},
    ),
    Case("lm sample --count #10000 @usual.arpa out", "10,000 sentences"),
    Case("lm classes @short-text out", "100,000 words"),
    Case("lm train-rnn --epochs 1 @shorter-text out", "30,000 words, one epoch"),
    Case(f"{TRF} out", "100,000 words, 200 steps"),
    Case("lm normalize --num-steps 200 @trf.mdl out", "200 steps", fixed=True),
]
