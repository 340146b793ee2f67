import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from seqkit.errors import InputError
from seqkit.scoring.edit import CORRECT, DELETION, INSERTION, MAX_LENGTH, SUBSTITUTION, Costs, Ragged, align

sequences = st.lists(st.integers(0, 3), max_size=25)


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


@given(st.lists(st.tuples(sequences, sequences), max_size=12), st.builds(Costs, *[st.integers(1, 5)] * 3))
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
    with pytest.raises(InputError, match="limit"):
        align(one, Ragged.of([range(MAX_LENGTH + 1)]))
