"""N-gram models as dictionaries, straight from the formulas."""

import gzip
import math
import random
from collections import Counter, defaultdict

import pytest

from seqkit.lm.kneser_ney import KneserNeyOptions, train_ngram
from seqkit.lm.ngram import write_ngram


def parse_arpa(path):
    """N-gram -> (log10 probability, back-off), of a tidy file."""
    data = path.read_bytes()
    entries = {}
    for line in (gzip.decompress(data) if path.suffix == ".gz" else data).decode().split("\n"):
        if "\t" in line:
            logprob, words, backoff = [*line.split("\t"), "0"][:3]
            entries[tuple(words.split(" "))] = float(logprob), float(backoff)
    return entries


def entries_of(model, folder):
    write_ngram(folder / "listed.arpa", model)
    return parse_arpa(folder / "listed.arpa")


def arpa_text(entries):
    orders = [[gram for gram in entries if len(gram) == n] for n in range(1, max(map(len, entries)) + 1)]
    lines = ["\\data\\", *(f"ngram {n}={len(grams)}" for n, grams in enumerate(orders, 1))]
    for n, grams in enumerate(orders, 1):
        lines += ["", f"\\{n}-grams:", *(f"{entries[g][0]}\t{' '.join(g)}\t{entries[g][1]}" for g in grams)]
    return "\n".join([*lines, "", "\\end\\", ""])


def backed_off(entries, gram):
    if gram in entries:
        return entries[gram][0]
    return entries.get(gram[:-1], (0, 0))[1] + backed_off(entries, gram[1:])


def assert_same(entries, expected, tolerance):
    assert entries.keys() == expected.keys()
    assert max(abs(a - b) for gram in entries for a, b in zip(entries[gram], expected[gram], strict=True)) < tolerance


def assert_sums_to_one(entries):
    words = [gram for gram in entries if len(gram) == 1 and gram != ("<s>",)]
    for context in [(), *entries]:
        assert sum(10 ** backed_off(entries, context + word) for word in words) == pytest.approx(1, abs=2e-5), context


def random_sentences(seed, count, words="abcdefgh"):
    rng = random.Random(seed)
    zipf = [1 / rank for rank in range(1, len(words) + 1)]
    return [rng.choices(words, zipf, k=rng.randint(1, 6)) for _ in range(count)]


def trained(sentences, folder, **options):
    (folder / "text").write_text("".join(" ".join(sentence) + "\n" for sentence in sentences))
    return train_ngram([folder / "text"], KneserNeyOptions(**options))


def kneser_ney(sentences, order, thresholds):
    raw, before = Counter(), defaultdict(set)
    for sentence in sentences:
        tokens = ("<s>", *sentence, "</s>")
        for stop in range(2, len(tokens) + 1):
            for start in range(max(0, stop - order), stop):
                raw[tokens[start:stop]] += 1
                before[tokens[start:stop]].update(tokens[max(0, start - 1) : start])
    adjusted = {g: raw[g] if len(g) == order or g[0] == "<s>" else len(before[g]) for g in raw} | {("<unk>",): 0}
    kept = {g for g in adjusted if raw[g] > thresholds[len(g) - 1] or g in (("<unk>",), ("</s>",))}
    probs, gammas = {(): 1 / sum(len(g) == 1 for g in kept)}, Counter()
    for n in range(1, order + 1):
        grams = {g: a for g, a in adjusted.items() if len(g) == n}
        t = Counter(grams.values())
        d = [k - (k + 1) * t[1] / (t[1] + 2 * t[2]) * t[k + 1] / t[k] if t[1] * t[2] * t[3] else 0 for k in (1, 2, 3)]
        d = [0, *(d if min(d) > 0 else (0.5, 1, 1.5))]
        totals = Counter()
        for g, a in grams.items():
            totals[g[:-1]] += a
        for g, a in grams.items():
            gammas[g[:-1]] += (d[min(a, 3)] if g in kept else a) / totals[g[:-1]]
        for g in kept & grams.keys():
            probs[g] = (grams[g] - d[min(grams[g], 3)]) / totals[g[:-1]] + gammas[g[:-1]] * probs[g[1:]]
    probs["<s>",] = 1
    return {g: (math.log10(p), math.log10(gammas.get(g, 1))) for g, p in probs.items() if g}
