import numpy as np
import pytest

from seqkit.causal.alphabet import Alphabet
from seqkit.causal.learnability import check_learnable, symbol_matrices
from seqkit.causal.processes import Process, add_noise, parse_process
from seqkit.errors import InputError


def process(text):
    return parse_process(text.encode().split(b";"), "process")


EVEN = "A A 0 1/2; A B 1 0.5; B A 1 1"
FLIP = "A A 0 .8; A B 1 .2; B B 1 .8; B A 0 .2"


def test_the_noisy_flip_process_has_the_exact_predictions():
    hmm = Process.from_hmm(
        Alphabet.of("01"), np.array([[0.8, 0.2], [0.2, 0.8]]), np.array([[0.95, 0.05], [0.05, 0.95]])
    )
    matrices = symbol_matrices(process(FLIP), 0.05)
    assert symbol_matrices(hmm) == pytest.approx(matrices)
    assert np.linalg.det(matrices[1]) == pytest.approx(0.0285)
    text = hmm.alphabet.spell(hmm.sample(300_000, np.random.default_rng(0)))
    assert text.count("011") / text.count("01") == pytest.approx(0.689105, abs=0.01)
    for past, expected in {"1": 0.743, "11": 0.761642, "111": 0.762581, "01": 0.689105}.items():
        belief = hmm.occupancy
        for symbol in past:
            belief = belief @ matrices[int(symbol)]
        assert (belief @ matrices[1]).sum() / belief.sum() == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize(("text", "noise"), [(FLIP, 0.05), (EVEN, 0.01), (FLIP + "; C A 0 1", 1e-6)])
def test_noise_makes_the_states_infinite(text, noise):
    verdict = check_learnable(process(text), noise)
    product = np.eye(2)
    for symbol in verdict.witness:
        product = product @ symbol_matrices(process(text), noise)[int(symbol), :2, :2]
    assert verdict.verdict == "infinite"
    assert product.all() and np.linalg.matrix_rank(product) == 2


@pytest.mark.parametrize(
    ("text", "noise", "reason"),
    [
        (FLIP, 0, "no word mixes"),
        (EVEN, 0, "no word mixes"),
        (FLIP, 0.5, "independent"),
        ("A A 0 1; B B 1 1", 0.1, "never reach each other"),
        ("A B 0 .5; A C 0 .5; B A 1 1; C A 1 1", 0.1, "predict the same future"),
    ],
)
def test_inconclusive_cases(text, noise, reason):
    verdict = check_learnable(process(text), noise)
    assert verdict.verdict == "inconclusive" and reason in verdict.reason


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("A A 0 0.5", "sum to 0.5"),
        ("A B 0 1", "no arc leaves the state 'B'"),
        ("# a comment; A A 0", "process:2: .* is no arc"),
        ("A A 0 nan", "between 0 and 1"),
        ("A A 0 1/0", "is no arc"),
        ("", "no arcs"),
        (";".join(f"{i} {(i + 1) % 101} 0 1" for i in range(101)), "too many"),
    ],
    ids=range(7),
)
def test_bad_processes(text, message):
    with pytest.raises(InputError, match=message):
        check_learnable(process(text))


def test_noise_spreads_over_the_other_symbols():
    noisy = add_noise(np.ones(100_000, np.int32), 3, 0.2, np.random.default_rng(0))
    assert np.bincount(noisy) / len(noisy) == pytest.approx([0.1, 0.8, 0.1], abs=0.005)
