"""`seqkit lexicon`."""

import random
from functools import partial

from cases import Case


def entries(count, inputs, out):
    """Evenly spaced lines of the lexicon. Past its end, compounds of two of them."""
    rows = [line.split() for line in (inputs["corpus"] / "lexicon.txt").read_text().splitlines() if line[0].isalpha()]
    count = inputs.amount(count)
    with open(out, "w") as file:
        for number in range(count):
            lap, place = divmod(number * max(1, len(rows) // count), len(rows))
            first, second = rows[place], rows[(place + 1000 * lap) % len(rows)] if lap else [""]
            print(first[0] + second[0], " ".join(first[1:] + second[1:]), sep="\t", file=file)


def new_words(inputs, out):
    """The start of one word and the end of another."""
    words = [
        line.split()[0] for line in (inputs["corpus"] / "lexicon.txt").read_text().splitlines() if line[0].isalpha()
    ]
    pairs = (random.Random(number).sample(words, 2) for number in range(inputs.amount(5000)))
    out.write_text("".join(f"{a[: len(a) // 2]}{b[len(b) // 2 :]}\n" for a, b in pairs))


INPUTS = {"lexicon": partial(entries, 5000), "new-words": new_words}
SHARED = {
    "g2p.mdl": "seqkit lexicon train-g2p @lexicon @@",
    "g2p.fst": "phonetisaurus train --model @@ @lexicon",
}
CASES = [
    Case(
        "lexicon train-g2p @lexicon out", "5,000 words", {"Phonetisaurus": "phonetisaurus train --model out @lexicon"}
    ),
    Case(
        "lexicon guess @g2p.mdl @new-words out",
        "5,000 words",
        {"Phonetisaurus": "phonetisaurus predict --casing ignore --model @g2p.fst <@new-words"},
    ),
]
