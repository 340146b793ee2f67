"""The searches, against enumeration of the paths of small random lattices."""

import itertools
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from seqkit.errors import InputError, UtteranceError
from seqkit.lm.ngram import read_ngram
from seqkit.search import mbr
from seqkit.search.expansion import rescore, separate_lm
from seqkit.search.lattice import Lattice, Weights, arc_posteriors, best_path, prune, spell
from seqkit.search.lattice_table import read_lattices, write_lattices
from seqkit.search.nbest import nbest_paths
from seqkit.search.oracle import oracle_path
from seqkit.search.tuning import smoothed_minimum

WORDS = ["'EM", "b\\é", '"C"']
WEIGHTS = Weights(3.0, 0.5)
seeds = st.integers(0, 10**6)


def make(time, arcs):
    columns = np.array(sorted(arcs, key=lambda arc: arc[0])).T
    ints, floats = columns[:3].astype(np.int32, order="C"), columns[3:].astype(np.float32, order="C")
    return Lattice(np.array(time, np.int32), *ints, *floats)


def random_lattice(seed):
    """With silence, repeated word strings and, often, dead ends."""
    rng = np.random.default_rng(seed)
    nodes = rng.integers(2, 8)
    spine = [0, *(n for n in range(1, nodes - 1) if rng.random() < 0.8), nodes - 1]
    links = [*itertools.pairwise(spine), *(sorted(rng.choice(nodes, 2, replace=False)) for _ in range(10))]
    return make(7 * np.arange(nodes), [(s, t, rng.integers(-1, 3), *-rng.random(3) * (t - s)) for s, t in links])


def paths(lattice, node=0):
    if node == len(lattice.time) - 1:
        return [[]]
    return [[a, *rest] for a in np.flatnonzero(lattice.source == node) for rest in paths(lattice, lattice.target[a])]


def string(lattice, path):
    return tuple(int(word) for word in lattice.word[path] if word >= 0)


def total(lattice, path):
    acoustic, lm, lexical = (column[path].sum(dtype=float) for column in lattice[4:])
    return acoustic / 3 + lm + lexical - 0.5 * len(string(lattice, path))


def distance(a, b):
    row = list(range(len(b) + 1))
    for i, x in enumerate(a, 1):
        before, row = row, [i]
        for j, y in enumerate(b):
            row.append(min(before[j] + (x != y), before[j + 1] + 1, row[j] + 1))
    return row[-1]


@given(seeds, st.sampled_from([0, 0.5, 2, math.inf]))
def test_best_path_posteriors_and_pruning(seed, beam):
    lattice = random_lattice(seed)
    every = paths(lattice)
    totals = np.array([total(lattice, path) for path in every])
    assert best_path(lattice, WEIGHTS).tolist() == every[totals.argmax()]
    expected = np.zeros(len(lattice.word))
    for path, probability in zip(every, np.exp(totals) / np.exp(totals).sum(), strict=True):
        expected[path] += probability
    np.testing.assert_allclose(arc_posteriors(lattice, WEIGHTS), expected, atol=1e-12)
    kept = sorted({arc for path, t in zip(every, totals, strict=True) if t >= totals.max() - beam for arc in path})
    pruned = prune(lattice, WEIGHTS, beam)
    assert pruned.acoustic.tolist() == lattice.acoustic[kept].tolist()
    assert pruned.time[pruned.target].tolist() == lattice.time[lattice.target[kept]].tolist()


@given(seeds, st.sampled_from([1, 4, 1000]))
def test_nbest_lists_the_best_path_of_each_string(seed, count):
    lattice, best = random_lattice(seed), {}
    for path in sorted(paths(lattice), key=lambda path: -total(lattice, path)):
        best.setdefault(string(lattice, path), path)
    found = nbest_paths(lattice, WEIGHTS, count)
    assert [part.tolist() for part in np.split(found.arcs, found.first[1:-1])] == list(best.values())[:count]


def test_nbest_does_not_drown_in_ties():
    lattice = make(range(201), [(n, n + 1, word, 0, 0, 0) for n in range(200) for word in range(3)])
    assert len({tuple(path) for path in nbest_paths(lattice, WEIGHTS, 50).arcs.reshape(50, 200)}) == 50


@given(seeds, st.lists(st.sampled_from([-2, 0, 1, 2]), max_size=6))
def test_oracle_has_fewest_errors_and_then_the_best_score(seed, reference):
    lattice = random_lattice(seed)
    ranked = [(distance(string(lattice, path), reference), -total(lattice, path)) for path in paths(lattice)]
    path = oracle_path(lattice, WEIGHTS, np.array(reference)).tolist()
    assert ranked[paths(lattice).index(path)] == pytest.approx(min(ranked), abs=1e-4)


@pytest.mark.parametrize("repeats", [1, 150])
def test_mbr_finds_a_string_that_is_on_no_path(repeats):
    arcs = []
    for r in range(repeats):  # three paths, 0 1 2, 0 3 4 and 5 3 2, and then a word that all share
        for p, (words, probability) in enumerate([((0, 1, 2), 0.4), ((0, 3, 4), 0.3), ((5, 3, 2), 0.3)]):
            nodes = 8 * r + np.array([0, 1 + p, 4 + p, 7])
            arcs += [(*nodes[i : i + 2], words[i], 0, math.log(probability) / 3, 0) for i in range(3)]
        arcs.append((8 * r + 7, 8 * r + 8, 6, 0, 0, 0))
    time = [40 * r + t for r in range(repeats) for t in (0, 10, 10, 10, 20, 20, 20, 30)]
    lattice = make([*time, 40 * repeats], arcs)
    found = mbr.decode_words(lattice, Weights())
    assert found.word.tolist() == [0, 3, 2, 6] * repeats
    np.testing.assert_allclose(found.confidence, [0.7, 0.6, 0.7, 1] * repeats, atol=1e-6)
    np.testing.assert_allclose(found.start, 10 * np.arange(4 * repeats), atol=1e-6)
    plain = mbr.decode_words(lattice, Weights(), mbr=False)
    np.testing.assert_allclose(plain.confidence, [0.7, 0.4, 0.7, 1] * repeats, atol=1e-6)


@given(seeds)
def test_mbr_times_are_in_order_and_confidences_are_probabilities(seed):
    found = mbr.decode_words(random_lattice(seed), WEIGHTS)
    assert (np.diff(np.column_stack([found.start, found.end]).ravel()) >= 0).all()
    assert ((found.confidence > 0) & (found.confidence <= 1)).all()


@pytest.fixture(scope="module")
def fourgram(tmp_path_factory):
    rng, path = np.random.default_rng(0), tmp_path_factory.mktemp("lm") / "lm.arpa"
    sentences = [["<s>", *rng.choice(["a", "b"], rng.integers(1, 5)), "</s>"] for _ in range(8)]
    orders = [sorted({" ".join(s[i : i + n]) for s in sentences for i in range(len(s) - n + 1)}) for n in range(1, 5)]
    orders[0].append("<unk>")
    lines = ["\\data\\", *(f"ngram {n}={len(grams)}" for n, grams in enumerate(orders, 1))]
    for n, grams in enumerate(orders, 1):
        lines += [f"\\{n}-grams:", *(f"{-rng.random():.3f} {g}" + f" {-rng.random():.3f}" * (n < 4) for g in grams)]
    path.write_text("\n".join([*lines, "\\end\\\n"]))
    return read_ngram(path)


@given(seeds)
def test_rescoring_gives_each_path_its_sentence_score(fourgram, seed):
    lattice, words = random_lattice(seed), ["a", "b", "unheard"]
    ids = [fourgram.index.get(word, -1) for word in words]
    new, split = rescore(lattice, ids, fourgram), separate_lm(lattice, ids, fourgram)
    for before, after in zip(paths(lattice), paths(new), strict=True):
        assert new.acoustic[after].tolist() == lattice.acoustic[before].tolist()
        assert new.time[new.target[after]].tolist() == lattice.time[lattice.target[before]].tolist()
        expected = math.log(10) * fourgram.score(spell(lattice.word[before], words))
        assert new.lm[after].sum() == pytest.approx(expected, abs=1e-4)
        assert total(split, after) == pytest.approx(total(lattice, before), abs=1e-4)


@pytest.mark.parametrize("name", ["x.lat", "x.lat.gz", "x.slf", "folder/", "x.txt"])
@given(seed=seeds)
def test_every_format_keeps_every_path(tmp_path_factory, name, seed):
    def listed(lattice, words):
        rows = sorted((total(lattice, path), path) for path in paths(lattice))
        spoken = [[a for a in path if lattice.word[a] >= 0] for _, path in rows]
        timed = [(spell(lattice.word[p], words), lattice.time[lattice.target[p]].tolist()) for p in spoken]
        return [score for score, _ in rows], timed

    folder, lattice = tmp_path_factory.mktemp("formats"), random_lattice(seed)
    (symbols := folder / "words.txt").write_text("".join(f"{w} {i}\n" for i, w in enumerate(["<eps>", *WORDS])))
    with write_lattices(f"{folder}/{name}", words=symbols) as table:
        table.add("é.wav", lattice, WORDS, 0.03, WEIGHTS)
    (entry,) = read_lattices(f"{folder}/{name}", words=symbols, frame_shift=0.03 if name == "x.txt" else 0.01)
    (scores, timed), (expected_scores, expected_timed) = listed(entry.lattice, entry.words), listed(lattice, WORDS)
    assert (entry.key, entry.frame_shift, timed) == ("é.wav", 0.03, expected_timed)
    assert scores == pytest.approx(expected_scores, abs=1e-5)
    assert entry.weights == (Weights() if name == "x.txt" else WEIGHTS)


@pytest.mark.parametrize("name", ["x.lat", "x.slf", "x.txt"])
@given(
    seed=seeds,
    place=st.floats(0, 1, exclude_max=True),
    byte=st.sampled_from([b"", *(bytes([b]) for b in b"\n -9=\xff")]),
)
def test_damage_gives_a_message_or_a_sound_lattice(tmp_path_factory, name, seed, place, byte):
    path = tmp_path_factory.mktemp("damage") / name
    with write_lattices(path) as table:
        table.add("u", random_lattice(seed), ["1", "2", "3"], 0.01, WEIGHTS)
    data = path.read_bytes()
    at = int(place * len(data))
    path.write_bytes(data[:at] + (byte and byte + data[at + 1 :]))
    try:
        entries = list(read_lattices(path))
    except InputError:
        return
    assert all(len(best_path(entry.lattice, entry.weights)) for entry in entries)
    assert name != "x.lat" or path.read_bytes() in (data, b"")


def test_kernels_never_see_a_malformed_lattice():
    with pytest.raises(UtteranceError, match="malformed"):
        best_path(make([0, 1], [(0, 5, 0, 0, 0, 0)]), WEIGHTS)


def test_tuning_prefers_a_basin_to_a_lucky_point():
    errors = np.full((9, 9), 20)
    errors[1, 1], errors[4:7, 4:7] = 10, 12
    assert divmod(smoothed_minimum(errors), 9) == (5, 5)
