import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from seqkit.errors import InputError
from seqkit.markov.dense import Chain
from seqkit.series import AR, ARHMM, KDEHMM, KDEMM, kde_training
from seqkit.series.conditional import Conditional
from seqkit.series.sequences import as_sequences, windows

SERIES = [0.0, 1, 0, 2, 1, 3]
ONE_STATE = Chain(np.ones(1), np.ones((1, 1)))


def tiny(kind=KDEMM, **options):
    model = kind(order=1, dither=0, num_iters=0, **options).fit(SERIES)
    model.bandwidths[:] = [[0.5], [1]]
    return model


def two_states():
    model = tiny(KDEHMM, states=2)
    model.bandwidths[1] *= 2
    model.weights = np.array([[0.4, 0.1, 0.3, 0.1, 0.1], [0.1, 0.3, 0.1, 0.2, 0.3]])
    model.transitions = np.array([[0.9, 0.1], [0.2, 0.8]])
    return model


def objective(model, series=SERIES):
    return kde_training.Objective(kde_training.prepare(as_sequences(series), model, model.states), model.weights)


def test_densities_worked_out_by_hand():
    model = tiny()
    assert model.score([0.5, 1]) == pytest.approx(-1.20605257, abs=1e-8)
    for far in (1000, 1e12):
        assert model.score([far, 1]) == pytest.approx(-np.log(0.5) - 0.5 * np.log(2 * np.pi), abs=1e-8)
    assert two_states().score([1, 0, 2, 1]) == pytest.approx(-4.01690460, abs=1e-8)


def test_the_density_integrates_to_one_and_has_the_moments_of_its_mixture():
    model, grid = tiny(), np.arange(-5, 8, 0.05)
    pairs = np.column_stack([np.full(len(grid), 0.5), grid]).ravel()
    shares = 0.05 * np.exp(model.score_sequences(pairs, [2] * len(grid)))
    mean = shares @ grid
    assert (shares.sum(), mean, shares @ (grid - mean) ** 2) == pytest.approx((1, 1.45788810, 1.41400278), abs=1e-8)
    model.past = np.array([[0.5]])
    assert model.sample(1, mean_only=True)[0].item() == pytest.approx(1.45788810, abs=1e-8)
    drawn = [model.sample(1, seed=seed)[0].item() for seed in range(300)]
    assert (np.mean(drawn), np.var(drawn)) == pytest.approx((1.458, 1.414), abs=0.25)


def test_leave_one_out_worked_out_by_hand():
    one, two = tiny(), two_states()
    loglike, slopes, _ = objective(one)(one.bandwidths, ONE_STATE)
    assert (loglike, *slopes.ravel()) == pytest.approx((-13.53459982, 11.27354424, 3.04775414), abs=1e-8)
    assert objective(two)(two.bandwidths, two.chain)[0] == pytest.approx(-10.95351615, abs=1e-8)


def test_derivatives_match_central_differences():
    model, rng = two_states(), np.random.default_rng(0)
    function, across, along = objective(model), rng.normal(size=(2, 2, 1)), rng.normal(size=(2, 2))

    def moved(step):
        odds = model.transitions * np.exp(step * along)
        chain = Chain(model.initial, odds / odds.sum(axis=1, keepdims=True))
        return function(model.bandwidths * np.exp(step * across), chain)

    _, by_bandwidth, by_transition = moved(0)
    slope = (by_bandwidth * across).sum() + (by_transition * along).sum()
    assert slope == pytest.approx((moved(1e-5)[0] - moved(-1e-5)[0]) / 2e-5, abs=1e-6)


def test_identical_states_are_one_state_and_scaling_shifts_the_score():
    model, twin, test = tiny(), tiny(KDEHMM, states=2), np.array([1, 0, 2, 1.0])
    twin.weights[:] = 0.2
    assert twin.score(test) == pytest.approx(before := model.score(test), abs=1e-10)
    model.windows, model.bandwidths = 7 * model.windows, 7 * model.bandwidths
    assert model.score(7 * test) == pytest.approx(before - 3 * np.log(7), abs=1e-10)


@given(
    st.integers(0, 10**6), st.integers(0, 2), st.integers(1, 2), st.sampled_from([0.003, 0.1, 3]), st.integers(0, 40)
)
def test_passing_over_far_blocks_changes_nothing(seed, order, dim, width, reach):
    rng, time = np.random.default_rng(seed), np.arange(order, 300)
    points = windows(rng.normal(size=(300, dim)).cumsum(axis=0), time, order)
    weights, bandwidths = rng.dirichlet(np.ones(len(time)), 2), width * rng.uniform(1, 2, (2, order + 1, dim))
    squares = (((points[::10, None] - points) / bandwidths[:, None, None]) ** 2).sum(axis=-1)
    past = np.where(
        abs(time[::10, None] - time) > reach, np.log(weights)[:, None] - squares[..., 1:].sum(-1) / 2, -np.inf
    )
    expected = np.logaddexp.reduce(past - squares[..., 0] / 2, axis=-1) - np.logaddexp.reduce(past, axis=-1)
    expected -= np.log(bandwidths[:, 0] * np.sqrt(2 * np.pi)).sum(axis=1, keepdims=True)

    found, _ = Conditional(points, weights, time).log_densities(bandwidths, points[::10], time[::10], reach)

    assert found == pytest.approx(expected, rel=1e-9, abs=1e-6)


@pytest.mark.parametrize("step", [1, 0.005])
@pytest.mark.parametrize("model", [KDEMM(order=0), KDEMM(order=1), KDEHMM(order=1, states=2)])
def test_quantised_data_does_not_collapse(model, step):
    rng = np.random.default_rng(0)
    model.fit(step * np.rint(3 * rng.normal(size=500)))
    assert model.bandwidths.min() > 0.28 * step
    true_rate = -0.5 * np.log(2 * np.pi * np.e * (3 * step) ** 2)
    assert model.score(step * 3 * rng.normal(size=1000)) / 1000 == pytest.approx(true_rate, abs=0.1)


def test_a_long_series_costs_no_more_exemplars_or_queries():
    data = as_sequences(np.random.default_rng(0).normal(size=60_000), [50_000, 10_000])
    training = kde_training.prepare(data, KDEMM(), 1)
    assert len(training.exemplars) == 10_000
    assert 9000 < len(training.judged) <= 10_000
    assert data.position[np.r_[training.chosen, training.judged]].min() >= 2  # no window spans two sequences
    assert all((np.diff(training.judged[first:stop]) == 1).all() for first, stop in training.spans)


def test_sampling_follows_a_given_path():
    path = np.repeat(np.arange(10) % 2, 40)
    values = np.random.default_rng(0).normal(size=400) + 10 * path
    model = KDEHMM(order=0, states=2).fit(values, path=path)
    wanted = np.repeat([1, 0], 200)
    drawn, states = model.sample(path=wanted)
    assert (states == wanted).all()
    assert np.mean((drawn[:, 0] > 5) == wanted) > 0.9  # each state keeps a twentieth of the other's exemplars
    with pytest.raises(InputError, match="0 to 1"):
        model.sample(path=[0, 2])


@pytest.mark.parametrize(("values", "options"), [([0, 1, 2], {}), (range(20), {"leave_out": 15})])
def test_too_little_data_is_refused(values, options):
    with pytest.raises(InputError, match="too few samples"):
        KDEMM(**options).fit(list(values))


def test_a_linear_process_is_nearly_matched():
    process = AR(order=1)
    process.dim, process.intercept, process.coefficients, process.covariance, process.past = (
        1,
        [0],
        [[[0.8]]],
        [[1]],
        [[0]],
    )
    values = process.sample(3000)[0]
    loss = process.score(values[1000:]) - KDEMM(order=1).fit(values[:1000]).score(values[1000:])
    assert 0 < loss / 2000 < 0.05


def test_the_laser(shared):
    raw = np.loadtxt(shared / "data/classics/santafe-laser.txt")[:6000]
    train, test = np.split(raw + np.random.default_rng(0).uniform(-0.5, 0.5, 6000), 2)
    plain = KDEMM().fit(train)
    assert plain.bandwidths.ravel() == pytest.approx([2.487, 2.131, 1.356], abs=0.003)
    assert (plain.history[-1] / 2998, plain.score(test) / 2998) == pytest.approx((-2.9478, -2.973), abs=5e-4)
    assert ARHMM().fit(train).score(test) / 2998 == pytest.approx(-3.845, abs=0.05)
    assert KDEHMM(num_iters=12).fit(train).score(test) / 2998 > -2.75

    fixed = KDEMM(dither=0, num_iters=0).fit(raw[:3000])
    fixed.bandwidths[0, :, 0] = 2.5, 2, 1.5
    assert objective(fixed, raw[:3000])(fixed.bandwidths, ONE_STATE)[0] / 2998 == pytest.approx(-2.94040496, abs=1e-8)
    assert fixed.score(raw[3000:]) / 2998 == pytest.approx(-2.95937063, abs=1e-8)
