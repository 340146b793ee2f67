import numpy as np
import pytest

from seqkit.markov.chains import Chain
from seqkit.mers.chains import ChainProblem
from seqkit.mers.hidden import HiddenProblem
from seqkit.mers.problem import Options
from seqkit.series.hmm import HMM
from seqkit.series.hsmm import HSMM

T2 = np.array([[0.9, 0.1], [0.4, 0.6]])
OUTPUTS = np.array([[0.5, 0.5], [0.9, 0.1]])


def filled(model, **parameters):
    model.dim = 1
    vars(model).update({"initial": [1, 0], "transitions": T2} | parameters)
    model.check()
    return model


def discrete(kind=HMM, topology="ergodic", **parameters):
    model = kind(states=2, emission="discrete", topology=topology)
    return filled(model, **{"symbols": [0, 1], "probabilities": OUTPUTS} | parameters)


def test_separate_simplification():
    new = HiddenProblem(discrete()).simplify("mers", 2).model
    assert np.diag(new.transitions) == pytest.approx([0.995663, 0.442517], abs=1e-6)
    assert new.probabilities[1] == pytest.approx([81 / 82, 1 / 82])


def test_joint_simplification_is_that_of_the_chain_of_pairs():
    result = HiddenProblem(discrete(), Options(joint=True)).simplify("mers", 2)
    assert np.diag(result.model.transitions) == pytest.approx([0.986168, 0.718807], abs=1e-6)
    pairs = (T2[:, :, None] * OUTPUTS).reshape(2, 4).repeat(2, axis=0)
    assert result[1:3] == pytest.approx(ChainProblem(Chain.from_matrix(pairs)).simplify("mers", 2)[1:3])


def test_gaussians_behave_as_their_densities_on_a_fine_grid():
    weights, variances = np.array([[0.3, 0.7], [0.5, 0.5]]), np.array([[1, 0.25], [2, 0.5]])
    shape = {"weights": weights, "means": np.zeros((2, 2, 1)), "covariances": variances[..., None, None]}
    smooth = HiddenProblem(filled(HMM(states=2, gaussians=2), **shape), Options(joint=True)).simplify("mers", 1.5)

    grid, step = np.linspace(-12, 12, 481, retstep=True)
    cells = step * (weights / np.sqrt(2 * np.pi * variances))[..., None] * np.exp(-(grid**2) / 2 / variances[..., None])
    model = discrete(symbols=np.arange(2 * len(grid)), probabilities=cells.reshape(2, -1))
    binned = HiddenProblem(model, Options(joint=True)).simplify("mers", 1.5)
    assert smooth.model.transitions == pytest.approx(binned.model.transitions)
    assert smooth.model.weights == pytest.approx(binned.model.probabilities.reshape(2, 2, -1).sum(axis=2))
    assert smooth.model.covariances.ravel() == pytest.approx(variances.ravel() / 1.5)
    assert smooth[1:3] == pytest.approx((binned.entropy_rate + np.log(step), binned.divergence))


def test_a_left_to_right_model_keeps_its_timing_unless_asked():
    model = discrete(topology="left-to-right", transitions=[[0.9, 0.1], [0, 1]], ending=[0, 0.2])
    assert (HiddenProblem(model).simplify("mers", 2).model.transitions == model.transitions).all()
    problem = HiddenProblem(model, Options(duration_alpha=2))
    new = problem.simplify("mers", 1).model
    assert (new.transitions[0, 0], 1 - new.ending[1]) == pytest.approx((0.9**2, 0.8**2))
    assert problem.unchanged().divergence == pytest.approx(0, abs=1e-12)


def test_an_hsmm_with_geometric_durations_has_the_rates_of_its_hmm():
    stay = np.diag(T2)[:, None]
    model = discrete(HSMM, transitions=1 - np.eye(2), durations=stay ** np.arange(400) * (1 - stay))
    semi, plain = (HiddenProblem(one) for one in (model, discrete()))
    assert semi.unchanged().entropy_rate == pytest.approx(plain.unchanged().entropy_rate)
    assert semi.simplify("mers", 2).model.durations[:, 0] == pytest.approx(1 - stay[:, 0] ** 2)


def test_divergence_of_a_reference_is_estimated_from_its_samples():
    clean, model = (discrete(probabilities=[row, row]) for row in ([0.5, 0.5], [0.8, 0.2]))
    found = HiddenProblem(model).judge(HiddenProblem(clean))(model)
    assert found == pytest.approx(np.log(0.5 / 0.4), abs=0.01)
