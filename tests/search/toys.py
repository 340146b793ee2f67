"""Tiny random recognisers, and a search over them that tries everything."""

import itertools
import math

import numpy as np

from seqkit.acoustic import growing, tree
from seqkit.acoustic.model import Hmms
from seqkit.corpus.lexicon import read_lexicon
from seqkit.lm.ngram import read_ngram

WORDS = ["u", "v", "w", "x"]


def random_lexicon(rng, folder, phones=("A", "B", "C")):
    """Short words, so that prefixes, homophones and words of one phone all turn up."""
    prons = {(word, tuple(rng.choice(phones, rng.integers(1, 5)))) for word in [*WORDS, *rng.choice(WORDS, 2)]}
    lines = [f"{word} {rng.choice([0.4, 1.0])} {' '.join(pron)}\n" for word, pron in sorted(prons)]
    (folder / "lexiconp.txt").write_text("".join(lines))
    return read_lexicon(folder / "lexiconp.txt")


def random_lm(rng, folder, order):
    """The model, and a function that gives a sentence's natural log probability straight from the ARPA's entries."""
    entries = {(word,): (-rng.uniform(0.1, 1), rng.uniform(-1, 0.2)) for word in [*WORDS, "<s>", "</s>"]}
    for n in range(1, order):
        for history in [gram for gram in entries if len(gram) == n and gram[-1] != "</s>"]:
            for word in rng.choice([*WORDS, "</s>"], 2):
                entries[(*history, str(word))] = (-rng.uniform(0.1, 2), rng.uniform(-1, 0.2))
    sections = [[gram for gram in entries if len(gram) == n] for n in range(1, order + 1)]
    lines = ["\\data\\", *(f"ngram {n}={len(grams)}" for n, grams in enumerate(sections, 1))]
    for n, grams in enumerate(sections, 1):
        lines += ["", f"\\{n}-grams:"]
        lines += [
            f"{entries[g][0]:.7f}\t{' '.join(g)}" + (f"\t{entries[g][1]:.7f}" if n < order else "") for g in grams
        ]
    (folder / "lm.arpa").write_text("\n".join([*lines, "", "\\end\\", ""]))

    def conditional(gram):
        return entries[gram][0] if gram in entries else entries.get(gram[:-1], (0, 0))[1] + conditional(gram[1:])

    def logprob(words):
        tokens = ("<s>", *words, "</s>")
        return math.log(10) * sum(conditional(tokens[max(0, i - order) : i]) for i in range(2, len(tokens) + 1))

    return read_ngram(folder / "lm.arpa"), logprob


def random_hmms(rng, phones, leaves):
    """A tree grown on noise. It does not split silence."""
    contexts = np.array(list(itertools.product(range(3, 3 * phones), range(phones), range(phones), range(4), range(4))))
    stats = np.column_stack([np.ones(len(contexts)), mean := rng.normal(size=len(contexts)), mean**2 + 1])
    values = max(phones, 5)
    questions = tree.Questions(
        np.repeat(np.arange(4, dtype=np.int32), values), np.tile(np.eye(values, dtype=bool), (4, 1))
    )
    options = {"leaves": leaves, "variance_floor": np.ones(1), "min_count": 1}
    grown, _ = growing.grow(3 * phones, contexts[:, 0], contexts[:, 1:], stats, questions, **options)
    loop = rng.uniform(0.2, 0.8, grown.leaves)
    context = np.arange(phones, dtype=np.int32) * (grown.leaves > 3 * phones)
    return Hmms(grown, np.log(loop), np.log1p(-loop), context)


def pronunciations(lexicon, word):
    index = lexicon.find(word)
    for pron in range(lexicon.first_pron[index], lexicon.first_pron[index + 1]):
        yield (
            lexicon.pron_phones[lexicon.first_phone[pron] : lexicon.first_phone[pron + 1]].tolist(),
            lexicon.pron_logprob[pron],
        )


def phone_strings(lexicon, words, most):
    """Every way to say `words` in `most` phones or fewer: (phone, place) pairs, and the lexicon's log probability."""
    for prons in itertools.product(*(list(pronunciations(lexicon, word)) for word in words)):
        spoken = sum(len(phones) for phones, _ in prons)
        for pauses in itertools.product([0, 1], repeat=len(words) + 1) if spoken <= most else ():
            if 0 < spoken + sum(pauses) <= most:
                units = [(0, 4)] * pauses[0]
                for (phones, _), pause in zip(prons, pauses[1:], strict=True):
                    places = [3] if len(phones) == 1 else [0, *[1] * (len(phones) - 2), 2]
                    units += [*zip(phones, places, strict=True), *[(0, 4)] * pause]
                yield units, sum(logprob for _, logprob in prons) + len(pauses) * math.log(0.5)


def pdfs_along(hmms, units):
    padded, pdfs = [(0, 4), *units, (0, 4)], []
    for (phone, place), (left, before), (right, after) in zip(units, padded, padded[2:], strict=False):
        context = (left, right, place, (before == 0) + 2 * (after == 2))
        for node in range(3 * phone, 3 * phone + 3):
            while (asked := hmms.tree.question[node]) >= 0:
                answer = hmms.tree.questions.members[asked, context[hmms.tree.questions.feature[asked]]]
                node = hmms.tree.child[node] + (not answer)
            pdfs.append(hmms.tree.child[node])
    return pdfs


def chain_score(hmms, units, loglikes, join=np.maximum):
    """The best, or with np.logaddexp the total, of all ways to share the frames among the states of these phones."""
    pdfs = pdfs_along(hmms, units)
    score = np.where(np.arange(len(pdfs)) == 0, loglikes[0, pdfs], -np.inf)
    for row in loglikes[1:]:
        score = join(score + hmms.stay[pdfs], np.append(-np.inf, (score + hmms.leave[pdfs])[:-1])) + row[pdfs]
    return score[-1] + hmms.leave[pdfs[-1]]


def sentences(longest):
    return [words for length in range(longest + 1) for words in itertools.product(WORDS, repeat=length)]
