import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import norm

from seqkit.acoustic import growing, topology, tree, tying
from seqkit.acoustic.topology import BEGIN, END, INSIDE, PAUSE, SINGLE, UNALIGNED

FLOOR = np.full(2, 1e-6)


def statistics(samples):
    return np.concatenate([[len(samples)], samples.sum(axis=0), (samples**2).sum(axis=0)])


def likelihood(samples):
    return -0.5 * len(samples) * np.log(samples.var(axis=0)).sum()


@given(st.integers(0, 10**6))
def test_the_first_split_is_the_best_of_all_roots_and_questions(seed):
    rng = np.random.default_rng(seed)
    samples, contexts = rng.normal(rng.normal(size=(30, 1, 2)), size=(30, 5, 2)), rng.integers(4, size=(30, 2))
    root, questions = np.arange(30) % 2, tree.Questions(np.repeat(np.int32([0, 1]), 4), rng.random((8, 4)) < 0.5)
    gains = {}
    for under in range(2):
        for asked, (feature, members) in enumerate(zip(*questions, strict=True)):
            yes, no = (samples[(root == under) & (members[contexts[:, feature]] == side)] for side in (True, False))
            if min(len(yes), len(no)) >= 3:
                sides = [likelihood(side.reshape(-1, 2)) for side in (yes, no, samples[root == under])]
                gains[under, asked] = sides[0] + sides[1] - sides[2]
    stats = np.array(list(map(statistics, samples)))

    grown, leaves = growing.grow(2, root, contexts, stats, questions, leaves=3, variance_floor=FLOOR, min_count=15)

    under = grown.question.argmax()
    assert gains.get((under, grown.question[under])) == pytest.approx(max(gains.values(), default=None))
    assert tree.is_sound(grown, 2, 2, 4)
    reached = [int(tree.find_leaf(grown, r, context)) for r, context in zip(root, contexts, strict=True)]
    np.testing.assert_allclose([stats[np.equal(reached, leaf)].sum(axis=0) for leaf in range(len(leaves))], leaves)
    assert tree.roots_of_leaves(grown)[reached].tolist() == root.tolist()


@given(st.integers(0, 10**6))
def test_a_multi_space_split_gains_what_voicing_and_voiced_values_gain(seed):
    rng = np.random.default_rng(seed)
    values, voiced = rng.normal([[0], [1]], size=(2, 40)), rng.random((2, 40)) < rng.uniform(0.3, 1.1, (2, 1))

    def loglike(values, voiced):
        share = np.where(voiced, voiced.mean(), 1 - voiced.mean())
        return np.log(share).sum() + norm.logpdf(values[voiced], values[voiced].mean(), values[voiced].std()).sum()

    gain = sum(map(loglike, values, voiced)) - loglike(values.ravel(), voiced.ravel())
    stats = np.array([[40, x[v].sum(), x[v] @ x[v], v.sum()] for x, v in zip(values, voiced, strict=True)])
    given = 1, np.zeros(2, int), np.array([[0], [1]]), stats, tree.Questions(np.int32([0]), np.array([[False, True]]))

    for least, leaves in ((gain - 1e-6, 2), (gain + 1e-6, 1)):
        assert growing.grow(*given, leaves=9, variance_floor=FLOOR[:1], min_count=1, min_gain=least)[0].leaves == leaves


def test_joined_trees_answer_as_they_did_alone():
    rng = np.random.default_rng(0)
    contexts, stats = rng.integers(4, size=(50, 2)), np.array(list(map(statistics, rng.normal(size=(50, 5, 2)))))
    questions = tree.Questions(np.repeat(np.int32([0, 1]), 4), rng.random((8, 4)) < 0.5)
    parts = [
        growing.grow(
            1, -rng.integers(2, size=50), contexts, stats, questions, leaves=n, variance_floor=FLOOR, min_count=1
        )
        for n in (4, 1, 6)
    ]

    forest = tree.join([grown for grown, _ in parts], questions)

    assert tree.is_sound(forest, 3, 2, 4)
    alone = np.hstack([tree.find_leaves(grown, 1, contexts) for grown, _ in parts])
    np.testing.assert_array_equal(tree.find_leaves(forest, 3, contexts), alone + np.array([0, 4, 5]))
    assert all(totals[:, 0].sum() < 200 for _, totals in parts)  # the rows under -1 are left out


def test_clustering_finds_groups_that_sound_alike():
    rng = np.random.default_rng(0)
    stats = np.array([statistics(rng.normal(centre, 1, (200, 2))) for centre in (0, 9, 0.5, 20, 9.5, 0.2)])

    sets = {tuple(np.flatnonzero(members)) for members in growing.cluster(stats, FLOOR)}

    assert {(0, 2, 5), (1, 4), (3,)} <= sets
    assert len(sets) == 10  # each one alone, and every union but the last


def labels_of(*phones):
    """Two frames in each state of these (phone, place) pairs."""
    return np.array([(phone * 5 + place) * 3 + state for phone, place in phones for state in (0, 0, 1, 1, 2, 2)])


def test_contexts_cross_words_and_stop_at_utterances():
    first, second = labels_of((1, BEGIN), (2, INSIDE), (3, END), (3, SINGLE)), labels_of((2, SINGLE), (0, PAUSE))
    labels = np.concatenate([first, np.full(4, UNALIGNED), second])

    found = topology.segments(labels, np.array([0, 24, 28, 40]))

    assert found.triphones.left.tolist() == [0, 1, 2, 3, 0, 2]
    assert found.triphones.right.tolist() == [2, 3, 3, 0, 0, 0]
    assert found.triphones.near.tolist() == [0, 3, 0, 0, 0, 0]
    assert found.start.tolist() == [0, 6, 12, 18, 28, 34]


@pytest.mark.parametrize("labels", [[0, 1], [0, 2, 1], [0, 1, 5], [-3, -2, -1], [1, 2, 3]])
def test_labels_that_are_no_path_are_refused(labels):
    with pytest.raises(ValueError, match="do not follow"):
        topology.segments(np.array(labels))


def test_statistics_of_parts_merge_into_those_of_the_whole():
    rng = np.random.default_rng(0)
    labels = labels_of(*((phone, SINGLE) for phone in rng.integers(4, size=60)))
    frames, is_noise = rng.normal(size=(360, 2)), np.array([True, False, False, False])

    whole = tying.context_statistics(is_noise, frames, labels, np.array([0, 60, 240, 360]))
    merged = tying.merge(
        tying.context_statistics(is_noise, frames[a:b], labels[a:b]) for a, b in ((0, 60), (60, 240), (240, 360))
    )

    assert sorted(merged.key) == whole.key.tolist()
    np.testing.assert_allclose(merged.table[np.argsort(merged.key)], whole.table)
    np.testing.assert_allclose(whole.table.sum(axis=0), statistics(frames), atol=1e-4)


@pytest.mark.parametrize(
    ("phones", "whole"),
    [
        ([(0, PAUSE), (1, BEGIN), (2, INSIDE), (3, END), (3, SINGLE)], True),
        ([(1, BEGIN), (2, INSIDE)], False),
        ([(1, END), (2, BEGIN)], False),
        ([(1, BEGIN), (0, PAUSE), (2, END)], False),
        ([(1, PAUSE)], False),
    ],
)
def test_phones_must_make_whole_words(phones, whole):
    assert topology.makes_words(topology.segments(labels_of(*phones)).triphones) == whole
