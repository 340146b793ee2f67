import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from seqkit.errors import InputError
from seqkit.series import AR, ARHMM, HMM


@given(st.integers(0, 10**6), st.integers(0, 3), st.integers(1, 3), st.sampled_from(["diag", "full"]))
def test_the_fit_is_least_squares_within_each_sequence(seed, order, dim, covariance_type):
    values = np.random.default_rng(seed).normal(size=(90, dim)).cumsum(axis=0)
    rows = np.r_[order:40, 40 + order : 90]
    design = np.column_stack([np.ones(len(rows)), *(values[rows - lag] for lag in range(1, order + 1))])
    solution = np.linalg.lstsq(design, values[rows])[0]
    errors = values[rows] - design @ solution
    covariance = errors.T @ errors / len(rows) * (np.eye(dim) if covariance_type == "diag" else 1)

    model = AR(order=order, covariance_type=covariance_type).fit(values, [40, 50])

    assert model.intercept == pytest.approx(solution[0], abs=1e-8)
    assert model.coefficients == pytest.approx(solution[1:].reshape(order, dim, dim).mT, abs=1e-8)
    assert model.covariance == pytest.approx(covariance, abs=1e-8)
    total = -len(rows) / 2 * (dim + np.linalg.slogdet(2 * np.pi * covariance)[1])
    assert model.score(values, [40, 50]) == pytest.approx(total, abs=1e-7)


def test_samples_of_a_vector_model_give_it_back():
    model = AR(order=2)
    model.dim, model.intercept, model.past, model.covariance = 2, [1, 0], [[1, 2], [3, 4]], [[1, 0.5], [0.5, 2]]
    model.coefficients = [[[0.5, 0.2], [0, 0.3]], [[-0.2, 0], [0.4, 0]]]
    assert model.sample(1, mean_only=True)[0][0] == pytest.approx([1 + 0.9 - 0.6, 0.6 + 1.2])
    fitted = AR(order=2).fit(model.sample(20_000)[0])
    assert fitted.coefficients == pytest.approx(model.coefficients, abs=0.04)
    assert fitted.covariance == pytest.approx(model.covariance, abs=0.06)


def test_a_pure_tone_with_more_lags_than_it_needs_is_continued():
    tone = np.sin(0.3 * np.arange(550))
    model = AR(order=6).fit(tone[:500])
    assert model.sample(50, mean_only=True)[0][:, 0] == pytest.approx(tone[500:], abs=1e-6)


def test_an_unstable_model_says_so():
    with pytest.raises(InputError, match="unstable"):
        AR(order=1).fit(1.5 ** np.arange(30)).sample(5000)


def test_switching_dynamics_are_recovered():
    model = ARHMM(states=2, order=1)
    model.dim, model.initial, model.transitions, model.past = 1, [1, 0], [[0.98, 0.02], [0.02, 0.98]], [[0]]
    model.intercepts, model.coefficients, model.covariances = [[0], [0]], [[[[0.8]]], [[[-0.8]]]], [[[1]], [[1]]]
    values, path = model.sample(4000)
    fitted = ARHMM(states=2, order=1, restarts=3).fit(values)
    assert sorted(fitted.coefficients.ravel()) == pytest.approx([-0.8, 0.8], abs=0.05)
    assert abs(np.mean(fitted.predict(values) == path) - 0.5) > 0.45


def test_order_zero_is_a_gaussian_hmm():
    rng = np.random.default_rng(0)
    values, path = rng.normal(size=(200, 2)), rng.integers(2, size=200)
    one, other = ARHMM(states=2, order=0), HMM(states=2, covariance_type="full")
    assert one.fit(values, path=path).score(values) == pytest.approx(other.fit(values, path=path).score(values))


def test_the_laser(shared):
    laser = np.loadtxt(shared / "data/classics/santafe-laser.txt")
    model = AR().fit(laser[:3000])
    assert (*model.intercept, *model.coefficients.ravel()) == pytest.approx((46.98605, 0.881042, -0.666484), abs=1e-5)
    assert model.score(laser[3000:6000]) / 2998 == pytest.approx(-4.89833481, abs=1e-8)
