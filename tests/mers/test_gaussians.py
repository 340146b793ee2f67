import numpy as np
import pytest

from seqkit.errors import InputError
from seqkit.mers import search
from seqkit.mers.autoregression import AutoregressiveProblem
from seqkit.mers.problem import Options
from seqkit.mers.spectra import keep_variance
from seqkit.series.autoregression import AR

F, NOISE = [[[0.6, 0.2], [-0.1, 0.4]]], [[1, 0.3], [0.3, 0.5]]


def posed(coefficients, covariance=1.0, *, keep=True, intercept=1.0):
    covariance = np.atleast_2d(covariance).astype(float)
    model = AR(order=len(coefficients))
    model.dim, model.covariance = len(covariance), covariance
    model.coefficients = np.reshape(coefficients, (model.order, model.dim, model.dim)).astype(float)
    model.intercept, model.past = np.full(model.dim, intercept), np.zeros((model.order, model.dim))
    return AutoregressiveProblem(model, Options(keep_variance=keep))


def moments(model):
    """The process's mean and variances, from the equations of its companion form."""
    size = model.order * model.dim
    companion = np.vstack([np.hstack(list(model.coefficients)), np.eye(size - model.dim, size)])
    noise = np.pad(model.covariance, (0, size - model.dim))
    covariance = np.linalg.solve(np.eye(size**2) - np.kron(companion, companion), noise.ravel()).reshape(size, size)
    mean = np.linalg.solve(np.eye(model.dim) - model.coefficients.sum(axis=0), model.intercept)
    return np.append(mean, np.diag(covariance)[: model.dim])


def test_plain_simplification_divides_the_innovation():
    problem = posed([0.5], keep=False)
    result = problem.simplify("mers", 2)
    assert (result.model.coefficients.item(), result.model.covariance.item()) == (0.5, 0.5)
    assert (problem.unchanged().entropy_rate - result.entropy_rate) / search.BIT == pytest.approx(0.5)
    assert result.divergence / search.BIT == pytest.approx(0.139326, abs=1e-6)
    assert search.reach(problem, "mers", 0.1)[0] == pytest.approx(1.780887, abs=1e-6)


@pytest.mark.parametrize(
    ("given", "coefficients", "covariance", "bits"),
    [
        (([0.5],), [0.693], [0.693], 0.078909),
        (([1.2, -0.6],), [1.364344, -0.743246], [0.619372], 0.098507),
        (([], [[2, 1], [1, 2]]), [], [2, 1.386001, 1.386001, 2], None),
        ((F, NOISE), [0.673064, 0.373271, -0.115432, 0.628171], None, 0.170096),
    ],
)
def test_known_solutions_that_keep_the_variance(given, coefficients, covariance, bits):
    result = posed(*given).simplify("mers", 2)
    assert result.model.coefficients.ravel() == pytest.approx(coefficients, abs=1e-6)
    assert covariance is None or result.model.covariance.ravel() == pytest.approx(covariance, abs=1e-6)
    assert bits is None or result.divergence / search.BIT == pytest.approx(bits, abs=1e-6)


@pytest.mark.parametrize("alpha", [0.2, 7, 1000])
def test_first_order_closed_form(alpha):
    phi = posed([0.5], 1e-12).simplify("mers", alpha).model.coefficients.item()
    assert phi / (1 - phi**2) == pytest.approx(alpha * 0.5 / 0.75, rel=1e-5)


@pytest.mark.parametrize("alpha", [0.5, 3, 30])
def test_a_vector_model_keeps_its_mean_and_variances_in_any_units(alpha):
    units = np.array([1e-3, 1e4])
    coefficients = np.array([F[0], [[-0.3, 0.1], [0.2, -0.2]]]) * np.outer(units, 1 / units)
    problem = posed(coefficients, NOISE * np.outer(units, units))
    assert moments(problem.simplify("mers", alpha).model) == pytest.approx(moments(problem.model), rel=1e-6)


def test_a_general_optimiser_finds_the_same_spectrum():
    from scipy.optimize import minimize

    power = np.random.default_rng(0).uniform(0.2, 3, 8)
    new = keep_variance(1 / power[:, None, None], np.full(8, 1 / 8), 1.5).ravel()

    def divergence(x):
        return np.mean(x / power - np.log(x / power) - 1)

    constraints = [
        {"type": "eq", "fun": lambda x: np.sum(x - power)},
        {"type": "ineq", "fun": lambda x: divergence(new) - divergence(x)},
    ]
    best = minimize(lambda x: np.log(x).mean(), power, bounds=[(0.01, 20)] * 8, constraints=constraints, tol=1e-13)
    assert new == pytest.approx(best.x, abs=1e-4)


def test_divergence_of_a_reference_is_the_loss_in_predicting_it():
    problem, clean = posed([0.3], 2.0, intercept=0), posed([0.5])
    squared_error = 1 + 0.2**2 / 0.75 + (0.7 * 2) ** 2
    assert problem.judge(clean)(problem.model) == pytest.approx((squared_error / 2 + np.log(2) - 1) / 2)


def test_an_unstable_model_is_refused():
    with pytest.raises(InputError, match=r"unstable.*1\.1"):
        posed([1.1])
