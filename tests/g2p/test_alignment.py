import itertools
from collections import Counter

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from seqkit.g2p import alignment
from seqkit.g2p.alignment import Spellings, align

ids = st.lists(st.integers(0, 2), min_size=1, max_size=4).map(tuple)


def flat(entries):
    letters, phones = zip(*entries, strict=True)
    arrays = [f(rows) for rows in (letters, phones) for f in (np.concatenate, lambda r: np.cumsum([0, *map(len, r)]))]
    return Spellings(*arrays, np.array([width(*entry) for entry in entries]))


def width(letters, phones):
    return max(2, -(-len(phones) // len(letters)))


def all_alignments(letters, phones):
    for sizes in itertools.product(range(width(letters, phones) + 1), repeat=len(letters)):
        if sum(sizes) == len(phones):
            cuts = itertools.pairwise([0, *itertools.accumulate(sizes)])
            yield tuple((letter, phones[a:b]) for letter, (a, b) in zip(letters, cuts, strict=True))


def weights_by_enumeration(entries):
    ways = [list(all_alignments(*entry)) for entry in entries]
    prior = {g: alignment.UNEVEN ** abs(len(g[1]) - 1) for paths in ways for path in paths for g in path}
    weights = prior
    for _ in range(alignment.ITERATIONS):
        counts = Counter(dict.fromkeys(prior, 1e-30))
        for paths in ways:
            scores = np.array([np.prod([weights[g] for g in path]) for path in paths])
            for path, share in zip(paths, scores / scores.sum(), strict=True):
                for graphone in path:
                    counts[graphone] += share
        weights = {g: prior[g] * counts[g] / sum(n for h, n in counts.items() if h[0] == g[0]) for g in prior}
    return weights


@given(st.lists(st.tuples(ids, ids), min_size=1, max_size=5))
def test_each_entry_gets_the_best_of_all_its_alignments(entries):
    weights = weights_by_enumeration(entries)

    path, graphones = align(flat(entries))

    found = iter(path)
    for entry in entries:
        ours = tuple(graphones[next(found)] for _ in entry[0])
        scores = {way: sum(np.log(weights[g]) for g in way) for way in all_alignments(*entry)}
        assert scores[ours] > max(scores.values()) - 1e-6
    assert [letter for letter, _ in graphones] == sorted(letter for letter, _ in graphones)


def test_blocks_do_not_change_the_result(monkeypatch):
    rng = np.random.default_rng(0)
    entries = flat([(rng.integers(5, size=rng.integers(2, 6)), rng.integers(4, size=3)) for _ in range(30)])
    path, graphones = align(entries)
    monkeypatch.setattr(alignment, "_BLOCK", 7)
    again = align(entries)
    assert (path.tolist(), graphones) == (again[0].tolist(), again[1])
