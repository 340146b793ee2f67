from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from seqkit.errors import InputError
from seqkit.scoring.edit import CORRECT, DELETION, INSERTION, MAX_LENGTH, SUBSTITUTION, Costs, Ragged, align
from seqkit.scoring.networks import CLOSE, NO_WORD, OPEN, OPTIONAL, OR

sequences = st.lists(st.integers(0, 3), max_size=25)
any_costs = st.tuples(*[st.integers(1, 5)] * 3).map(lambda costs: Costs(*costs))


def textbook(ref, hyp, costs):
    """The steps from the whole table, with no band and no blocks."""
    ramp = np.arange(len(hyp) + 1) * costs.insertion
    table = [ramp]
    for word in ref:
        row = table[-1] + costs.deletion
        row[1:] = np.minimum(row[1:], table[-1][:-1] + costs.substitution * (np.array(hyp) != word))
        table.append(np.minimum.accumulate(row - ramp) + ramp)
    i, j, steps = len(ref), len(hyp), []
    while i or j:
        if j and table[i][j] == table[i][j - 1] + costs.insertion:
            steps.append(INSERTION)
        elif table[i][j] == table[i - 1][j] + costs.deletion:
            steps.append(DELETION)
        else:
            steps.append(CORRECT if ref[i - 1] == hyp[j - 1] else SUBSTITUTION)
        i, j = i - (steps[-1] != INSERTION), j - (steps[-1] != DELETION)
    return steps[::-1]


@given(st.lists(st.tuples(sequences, sequences), max_size=12), any_costs)
def test_the_band_changes_nothing(pairs, costs):
    result = align(Ragged.of([ref for ref, _ in pairs]), Ragged.of([hyp for _, hyp in pairs]), costs)
    for index, (ref, hyp) in enumerate(pairs):
        steps = textbook(ref, hyp, costs)
        assert result.steps.row(index).tolist() == steps
        assert result.counts[index].tolist() == [steps.count(kind) for kind in range(4)]


@pytest.mark.parametrize("costs", [Costs(), Costs(4, 3, 3)])
@pytest.mark.parametrize("kind", ["unrelated", "shifted", "short ref", "short hyp"])
def test_a_table_too_large_to_keep_gives_the_same_steps(kind, costs):
    ref, other = np.random.default_rng(0).integers(0, 30, (2, 2500)).tolist()
    ref, hyp = {
        "unrelated": (ref, other),
        "shifted": (ref, ref[600:] + other[:650]),
        "short ref": (ref[:900], other),
        "short hyp": (ref, other[:9]),
    }[kind]
    assert align(Ragged.of([ref]), Ragged.of([hyp]), costs).steps.row(0).tolist() == textbook(ref, hyp, costs)


networks = st.recursive(
    st.sampled_from([0, 1, 2, NO_WORD]),
    lambda part: st.lists(part, max_size=4) | st.lists(part, min_size=1, max_size=3).map(tuple),
    max_leaves=8,
)  # a list is a sequence, and a tuple a choice


def marked(network):
    if isinstance(network, int):
        return [network]
    if isinstance(network, list):
        return [item for part in network for item in marked(part)]
    return [OPEN, *[item for part in network for item in (OR, *marked(part))][1:], CLOSE]


def paths(network):
    if isinstance(network, int):
        return {()} if network == NO_WORD else {(network,)}
    if isinstance(network, tuple):
        return set().union(*map(paths, network))
    return {sum(parts, ()) for parts in product(*map(paths, network))}


@given(st.lists(networks, max_size=3), st.lists(networks, max_size=3), any_costs)
def test_networks_cost_what_their_closest_paths_do(ref, hyp, costs):
    def total(steps):
        return sum(steps.count(kind) * costs[kind - 1] for kind in (SUBSTITUTION, DELETION, INSERTION))

    sides = marked(ref), marked(hyp)
    result = align(*(Ragged.of([side]) for side in sides), costs, locate=True)
    best = min(total(textbook(said, heard, costs)) for said, heard in product(paths(ref), paths(hyp)))
    assert total(result.steps.row(0).tolist()) == best
    for column, (network, items) in enumerate(zip((ref, hyp), sides, strict=True)):
        taken = [items[step[column]] for step in result.located(0) if step[column] >= 0]
        assert tuple(word for word in taken if word != NO_WORD) in paths(network)


def test_a_long_network_that_strays_far_from_the_diagonal():
    ref = [item for n in range(400) for item in (OPEN, -n - 1, -n - 1, OR, NO_WORD, CLOSE, OPTIONAL, 5000, n)]
    ref += range(400, 1500)
    hyp = [-9999 if n % 10 == 5 else n for n in range(1500)]
    counts = align(Ragged.of([ref]), Ragged.of([hyp])).counts
    assert counts.tolist() == [[1350 + 400, 150, 0, 0]]


def test_kitten_becomes_sitting():
    result = align(Ragged.of([b"kitten"]), Ragged.of([b"sitting"]))
    assert result.steps.row(0).tolist() == [SUBSTITUTION, *[CORRECT] * 3, SUBSTITUTION, CORRECT, INSERTION]


def test_fifty_thousand_words():
    ref = np.arange(50_000)
    hyp = np.where(ref % 100 == 50, -1, ref)[ref % 100 != 0]
    assert align(Ragged.of([ref]), Ragged.of([hyp])).counts.tolist() == [[49_000, 500, 500, 0]]


def test_what_the_kernel_takes_on_trust_is_checked():
    one = Ragged.of([[1]])
    with pytest.raises(ValueError, match="outside"):
        align(one._replace(stop=np.array([2])), one)
    with pytest.raises(ValueError, match="paired"):
        align(one, Ragged.of([]))
    with pytest.raises(InputError, match="costs"):
        align(one, one, Costs(1, 0, 0))
    for items in ([OPEN, 1], [1, OR, 2], [CLOSE, OPEN]):
        with pytest.raises(InputError, match="do not match"):
            align(Ragged.of([items]), one)
    with pytest.raises(InputError, match="limit"):
        align(one, Ragged.of([range(MAX_LENGTH + 1)]))
