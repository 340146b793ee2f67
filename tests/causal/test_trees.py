import itertools
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from seqkit.causal import trees
from seqkit.causal.alphabet import Sequences
from seqkit.causal.histories import count_histories
from seqkit.causal.options import Options
from seqkit.causal.training import score, train
from tests.causal import sources
from tests.causal.sources import binary


def levels_of(text, depth):
    data = binary([int(bit) for bit in text])
    return data.alphabet, count_histories(data.ids, data.bounds, 2, depth)


def weighted_probability(past, text):
    return 2 ** (-len(text) * trees.weigh(*levels_of(past + text, len(past))).entropy_rate)


def test_weighted_probabilities_are_the_exact_fractions():
    assert weighted_probability("010", "0110100") == pytest.approx(95 / 32768)
    assert weighted_probability("110", "0100110") == pytest.approx(7 / 2048)
    assert sum(weighted_probability("110", "".join(w)) for w in itertools.product("01", repeat=7)) == pytest.approx(1)
    assert math.exp(trees.log_estimate(levels_of("0000111", 0)[1][0], 2)[0]) == pytest.approx(5 / 2048)


@given(st.text("abc", max_size=30), st.sampled_from("abc"), st.integers(0, 4))
def test_a_prediction_is_the_ratio_of_two_code_lengths(text, symbol, depth):
    shorter, longer = Sequences.of(["abc" + text]), Sequences.of(["abc" + text + symbol])
    before, after = (train(data, Options("ctw", depth)) for data in (shorter, longer))
    cost = after.entropy_rate * len(longer.ids) - before.entropy_rate * len(shorter.ids)
    assert -before.log_probabilities(longer)[-1] == pytest.approx(cost)


def test_trees_approach_the_even_process_slowly():
    data = binary(sources.even(1_000_000, np.random.default_rng(0)))
    for depth, bits in {2: 0.7925, 4: 0.7296, 8: 0.6824, 12: 0.6706}.items():
        levels = trees.count_contexts(data, depth)
        assert trees.weigh(data.alphabet, levels).entropy_rate == pytest.approx(bits, abs=0.003)
        assert trees.prune(data.alphabet, levels).states == 2 * depth + 1


@pytest.mark.parametrize(("source", "contexts"), [(sources.golden_mean, 3), (sources.order_two, 7)])
def test_pruning_keeps_the_true_contexts(source, contexts):
    data = binary(source(1_000_000, np.random.default_rng(0)))
    assert [train(data, Options("vlmm", depth)).states for depth in (2, 4, 8, 12)] == [contexts] * 4
    tree = train(data, Options("vlmm", 4))
    assert score(tree, data)["bits_per_symbol"] == pytest.approx(tree.entropy_rate, abs=1e-4)


@pytest.mark.parametrize("kind", ["vlmm", "ctw"])
def test_samples_start_and_go_on_as_the_data_does(kind):
    rng = np.random.default_rng(0)
    tree = train(Sequences.of([np.append(2, sources.golden_mean(200, rng)) for _ in range(200)]), Options(kind, 3))
    text = tree.alphabet.spell(tree.sample(30_000, rng))
    assert (text.rfind("2"), text.count("11")) == (0, 0)
    assert text.count("1") / len(text) == pytest.approx(1 / 3, abs=0.01)
