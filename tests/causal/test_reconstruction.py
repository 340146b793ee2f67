import itertools
import math
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from seqkit.causal import splitting
from seqkit.causal.alphabet import Sequences
from seqkit.causal.histories import count_histories
from seqkit.causal.options import KINDS, Options
from seqkit.causal.training import default_length, hold_out, score, train
from seqkit.errors import InputError
from tests.causal import sources
from tests.causal.sources import binary

texts = st.lists(st.text("abc", min_size=1, max_size=40), min_size=1, max_size=4)


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.mark.parametrize(
    ("source", "lengths", "states", "complexity", "entropy_rate", "tolerance"),
    [
        (sources.even, (3, 4, 6, 8), 2, 0.918296, 2 / 3, 0.01),
        (sources.golden_mean, (2, 3, 4, 6, 8), 2, 0.918296, 2 / 3, 0.01),
        (sources.coin, (2, 3, 4, 6, 8), 1, 0, 0.881291, 0.01),
        (sources.order_two, (2, 3, 4, 6, 8), 4, 1.551098, 0.608416, 0.03),
        (sources.period_three, (3, 4, 6, 8), 3, math.log2(3), 0, 0.01),
        (sources.flip, (2, 3, 4, 6, 8), 2, 1, 0.721928, 0.01),
    ],
)
def test_known_machines_are_found(source, lengths, states, complexity, entropy_rate, tolerance, rng):
    data = binary(source(100_000, rng))
    for length in lengths:
        machine = train(data, Options(max_length=length))
        assert machine.states == states
        assert (machine.complexity, machine.entropy_rate) == pytest.approx((complexity, entropy_rate), abs=tolerance)


def test_too_short_histories_give_wrong_machines(rng, caplog):
    assert train(binary(sources.even(100_000, rng)), Options(max_length=2)).states == 3
    assert train(binary(sources.period_three(30_000, rng)), Options(max_length=2)).states == 1
    assert "33.3% of the symbols unexplained" in caplog.text


def test_noise_multiplies_causal_states_but_not_robust_ones(rng):
    data = binary(sources.inverted(sources.flip(1_000_000, rng), 0.05, rng))
    assert [train(data, Options(max_length=length)).states for length in (1, 2, 3, 6)] == [2, 4, 6, 6]
    for length in range(1, 9):
        machine = train(data, Options("rcs", length))
        assert machine.states == 2
        assert machine.probability[machine.chain.source == machine.chain.target] == pytest.approx(0.743, abs=0.003)


def test_robust_states_bear_deletions_and_insertions(rng):
    symbols = sources.inverted(sources.flip(1_000_000, rng), 0.02, rng)[rng.random(1_000_000) >= 0.02]
    places = np.flatnonzero(rng.random(len(symbols)) < 0.02)
    data = binary(np.insert(symbols, places, rng.integers(2, size=len(places))))
    assert [train(data, Options(kind, 6)).states for kind in ("cssr", "rcs")] == [6, 2]


def test_min_prob_drops_the_histories_that_noise_made(rng):
    data = binary(sources.inverted(sources.golden_mean(1_000_000, rng), 0.01, rng))
    for length in (3, 4, 6, 8):
        assert train(data, Options("rcs", length)).states >= 4
        assert train(data, Options("rcs", length, min_prob=0.05)).states == 2


def test_the_tests_of_homogeneity():
    assert splitting.chi_squared_tail(14.564714, 1, math.lgamma(0.5)) == pytest.approx(1.354270e-4, rel=1e-6)
    assert splitting.margin(splitting.Criterion.of(Options("rcs"), 2, 1), 100.0, 1000.0) == pytest.approx(
        0.204463, 1e-5
    )


@pytest.mark.parametrize("delta", [0.25, 1e-3, 1e-12, 1e-100])
def test_critical_values_are_scipys(delta):
    from scipy.special import chdtri

    criterion = splitting.Criterion.of(Options(significance=delta), 20_001, 1)
    for dof in (1, 2, 3, 26, 500, 20_000):
        assert splitting.critical_value(criterion, dof) == pytest.approx(chdtri(dof, delta), rel=1e-6)


@pytest.mark.parametrize("kind", ["cssr", "rcs"])
def test_sparse_splitting_is_the_dense_rule(kind, rng):
    from scipy.special import chdtrc

    ids, rows = [0, 0], rng.dirichlet(np.full(4, 0.3), (4, 4)).cumsum(axis=2)
    for uniform in rng.random(20_000):
        ids.append(int(rows[ids[-2], ids[-1]].searchsorted(uniform)))
    ids = np.array(ids, np.int32)
    levels = count_histories(ids, np.array([0, len(ids)]), 4, 3)
    delta = 0.001 / sum(len(level.total) for level in levels[1:])

    def distance(a, b):
        n, m, seen = a.sum(), b.sum(), a + b > 0
        variation = np.abs(a / n - b / m).sum() / 2
        statistic = ((a * math.sqrt(m / n) - b * math.sqrt(n / m))[seen] ** 2 / (a + b)[seen]).sum()
        if kind == "rcs":
            return math.inf if variation > 0.1 + math.sqrt(math.log(14 / delta) / 2 * (1 / n + 1 / m)) else variation
        return math.inf if seen.sum() > 1 and chdtrc(seen.sum() - 1, statistic) < delta else variation

    pools, expected = [np.bincount(ids[3:]).astype(float)], [[0]]
    for level in levels[1:]:
        table = np.zeros((len(level.total), 4))
        table[level.sources(), level.symbol] = level.counts
        expected.append([expected[-1][parent] for parent in level.parent])
        for history in np.argsort(-level.total, kind="stable"):
            distances = [distance(table[history], pool) for pool in pools]
            if min(distances) == math.inf:
                expected[-1][history] = len(pools)
                pools.append(np.zeros(4))
            elif distances[expected[-1][history]] == math.inf:
                expected[-1][history] = np.argmin(distances)
            pools[expected[-1][history]] += table[history]

    assert len(pools) > 5
    assert [state.tolist() for state in splitting.split(levels, ids, 4, Options(kind))] == expected


@given(texts, st.integers(0, 5), st.sampled_from([3, 70_000, 2**31 - 2]))
def test_counts_are_those_of_the_windows(lines, length, symbols):
    data = Sequences.of([*lines, "abcabcab"])
    windows = [line[t - length : t + 1] for line in [*lines, "abcabcab"] for t in range(length, len(line))]
    for level in count_histories(data.ids, data.bounds, symbols, length):
        grams = np.column_stack([level.rows(data.ids)[level.sources()], level.symbol])
        found = list(zip(map(data.alphabet.spell, grams), level.counts, strict=True))
        assert found == sorted(Counter(window[length - level.length :] for window in windows).items())


def test_windows_whose_keys_collide_stay_apart():
    # Any polynomial modulo 2**64 gives one key to the Thue-Morse word and its complement.
    word = np.bitwise_count(np.arange(2048)).astype(np.int32) % 2
    levels = count_histories(np.append(word, 1 - word), np.array([0, 2048, 4096]), 2, 2047)
    assert levels[-1].counts.tolist() == [1, 1]


def test_a_large_alphabet_costs_only_what_was_seen(rng):
    machine = train(Sequences.of([np.tile(rng.permutation(5000), 3)]), Options("chain", 12))
    assert (machine.states, machine.entropy_rate) == (5000, 0)


def test_a_chain_has_the_relative_frequencies():
    machine = train(Sequences.of(["aababbba"]), Options("chain", 1))  # b is followed more often, so it is state 0
    assert machine.probability == pytest.approx([1 / 2, 1 / 2, 1 / 3, 2 / 3])
    expected = [(3 + 0.5) / 8, (2 + 0.5) / 4, 0.5 / 5, (4 + 0.5) / 8]  # unigram, a to b, no arc, unigram
    assert 2 ** machine.log_probabilities(Sequences.of(["abzb"])) == pytest.approx(expected)


@pytest.mark.parametrize("kind", ["cssr", "chain"])
@pytest.mark.parametrize("ending", ["xyz", "x" * 30])
def test_a_strange_ending_does_not_capture_the_machine(kind, ending, rng):
    machine = train(Sequences.of(["".join(map(str, sources.flip(20_000, rng))) + ending]), Options(kind, 3))
    assert machine.entropy_rate == pytest.approx(0.722, abs=0.02)


def test_separate_parts_are_reported(caplog):
    assert train(Sequences.of(["ab" * 500, "c" * 300]), Options(max_length=2)).states == 2
    assert "only the largest is modelled" in caplog.text


@given(texts, st.sampled_from(KINDS), st.integers(0, 3), st.sampled_from([0, 0.4]))
def test_any_text_gives_a_distribution_or_a_message(lines, kind, length, min_prob):
    try:
        model = train(Sequences.of(lines), Options(kind, length, significance=0.25, resolution=0, min_prob=min_prob))
    except InputError as error:
        assert "--max-length" in str(error) or "on each line" in str(error)
        return
    words = Sequences.of(list(itertools.product(model.alphabet.symbols, repeat=5)))
    assert (2 ** model.log_probabilities(words).reshape(-1, 5).sum(axis=1)).sum() == pytest.approx(1)
    assert model.sample(20, np.random.default_rng(0)).max() < len(model.alphabet)


def test_held_out_bits_beat_any_chain_on_the_even_process(rng):
    head, tail = hold_out(binary(sources.even(200_000, rng)))
    bits = {kind: score(train(head, Options(kind, 4)), tail)["bits_per_symbol"] for kind in ("cssr", "chain")}
    assert bits == pytest.approx({"cssr": 2 / 3, "chain": 0.7296}, abs=0.01)


def test_limits(rng):
    data = binary(sources.inverted(sources.flip(100_000, rng), 0.05, rng))
    assert (default_length(data), default_length(Sequences.of(["abab"] * 9999))) == (8, 2)
    with pytest.raises(InputError, match="more than 2 states"):
        train(data, Options(max_length=3, max_states=2))
    with pytest.raises(ValueError, match="places in the alphabet"):
        train(binary([0, 1, 2, 0, 1]))
