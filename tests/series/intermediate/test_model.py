import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.optimize import minimize
from scipy.stats import norm

from seqkit.errors import InputError
from seqkit.series import IntermediateHMM, load
from seqkit.series.intermediate import training
from seqkit.series.intermediate.axis import Axis
from tests.series.takes import gesture, takes

TRUE = Axis(np.array([[0.0], [4], [-2], [3]]), np.array([[0.25], [1], [0.5], [0.25]]), np.array([[0.5, -0.5]] * 4), 4)
LIMITS = np.array([[1e-3], [1e3]])


def model_of(axis):
    model = IntermediateHMM()
    model.axis = axis
    return model


def drawn(axis, seeds):
    model = model_of(axis)
    parts = [model.sample(seed=seed)[0] for seed in seeds]
    return np.concatenate(parts), np.array([len(part) for part in parts])


@pytest.fixture(scope="module")
def model():
    return IntermediateHMM(states=6).fit(*takes(6))


def test_training_recovers_the_model_that_made_the_data():
    train, test = drawn(TRUE, range(300)), drawn(TRUE, range(300, 600))

    found, ordinary = (IntermediateHMM(states=4, resolution=k, num_iters=30, tolerance=0).fit(*train) for k in (4, 1))

    truth, score, baseline = (model.score(*test) / len(test[0]) for model in (model_of(TRUE), found, ordinary))
    assert_allclose(TRUE.duration(), [20.792166, 20.395911], atol=1e-6)
    assert_allclose(found.means, TRUE.mean, atol=0.5)
    assert_allclose(found.variances, TRUE.variance, rtol=0.3)
    assert truth - score < 0.01 and score - baseline > 0.15
    assert 17 < found.axis.duration()[1] < 24 and ordinary.axis.duration()[1] > 70
    assert len(found.history) == 30 and np.diff(found.history).min() > -1e-6 * len(train[0])


def test_at_resolution_one_a_step_of_em_is_baum_welch():
    axis = TRUE._replace(motion=np.array([[-1.0, 0], [0, 0], [-2, 0], [0.5, 0]]), resolution=1)
    frames, leave = drawn(axis, [0])[0], 1 / (1 + np.exp(-axis.motion[:, 0]))
    emitted = norm.pdf(frames, axis.mean[:, 0], np.sqrt(axis.variance[:, 0]))
    moves = np.diag(1 - leave) + np.diag(leave[:-1], 1)
    forward, backward = [np.eye(4)[0] * emitted[0]], [np.eye(4)[3] * leave]
    for t in range(1, len(frames)):
        forward.append(forward[-1] @ moves * emitted[t])
        backward.insert(0, moves @ (emitted[-t] * backward[0]))
    total = forward[-1] @ backward[-1]
    occupancy = np.multiply(forward, backward) / total
    count = occupancy.sum(axis=0)
    mean = frames[:, 0] @ occupancy / count

    stats = training.expect(axis, [frames])
    new = training.update_motion(training.update_outputs(axis, stats, LIMITS * [[1e-9], [1]]), stats, pseudo_count=0)

    assert stats.loglike == pytest.approx(np.log(total))
    assert_allclose(new.mean[:, 0], mean, atol=1e-6)
    assert_allclose(new.variance[:, 0], (occupancy * (frames - mean) ** 2).sum(axis=0) / count, atol=1e-6)
    assert_allclose(np.exp(new.steps()[:, 1]), 1 / count, atol=1e-5)  # each state is left once


def test_the_output_updates_reach_the_optimum_that_a_general_optimiser_finds():
    values, lengths = drawn(TRUE, range(10))
    stats, axis = training.expect(TRUE, np.split(values, np.cumsum(lengths)[:-1])), TRUE

    def cost(x):
        return -training._fit(TRUE._replace(mean=x[:4, None], variance=np.exp(x[4:, None])), stats)[0]

    best = minimize(cost, np.zeros(8)).x
    for _ in range(40):
        axis = training.update_outputs(axis, stats, LIMITS)

    assert_allclose([*axis.mean[:, 0], *np.log(axis.variance[:, 0])], best, atol=1e-4)


def test_a_template_that_no_frame_reaches_is_kept():
    axis = TRUE._replace(resolution=1)
    count = np.array([[5.0], [0], [5], [5]])

    new = training.update_outputs(axis, training.Statistics(0, count, count, 3 * count, None), LIMITS)

    assert_allclose([new.mean[:, 0], new.variance[:, 0]], [[1, 4, 1, 1], [2, 1, 2, 2]], atol=1e-6)


def test_the_mean_is_the_gesture(model):
    values, states = model.sample(mean_only=True)

    assert len(values) == round(takes(6)[1].mean())
    assert np.abs(values - gesture(len(values))).mean() < 0.15
    assert states[0] == 0 and (np.diff(states) >= 0).all() and states[-1] < 24


def test_samples_follow_a_length_or_a_path(model):
    means, variances = model.axis.outputs()
    values, states = model.sample(40, output_noise=False)
    noisy = model.sample(path=[9] * 4000)[0]

    assert len(states) == 40
    assert_allclose(values, means[states])
    assert_allclose(noisy.var(axis=0), variances[9], rtol=0.1)


def test_states_cross_the_axis_and_agree_with_the_posteriors(model):
    values, _ = takes(1, seed=1)

    path, posteriors = model.predict(values), model.predict_proba(values)

    assert path[0] == 0 and path[-1] >= 20 and set(np.diff(path)) <= set(range(5))
    assert_allclose(posteriors.sum(axis=1), 1)
    assert np.abs(posteriors @ np.arange(24) - path).max() < 2


def test_an_offset_does_not_change_the_fit(model):
    values, lengths = takes(6)

    moved = IntermediateHMM(states=6).fit(values + 1e6, lengths)

    assert_allclose(moved.means - 1e6, model.means, atol=1e-5)
    assert moved.score(values + 1e6, lengths) == pytest.approx(model.score(values, lengths), abs=1e-3)


def test_threads_do_not_change_the_fit(monkeypatch):
    monkeypatch.setattr(training, "_BATCH_CELLS", 1000)
    fits = []
    for threads in "13":
        monkeypatch.setenv("SEQKIT_THREADS", threads)
        fits.append(IntermediateHMM(num_iters=2).fit(*takes(6)))

    assert_array_equal(fits[0].means, fits[1].means)


def test_quantised_and_constant_columns_do_not_collapse():
    values = np.column_stack([np.tile(np.repeat([0, 1], 10), 3), np.full(60, 0.1)])

    model = IntermediateHMM(states=2).fit(values, [20] * 3)

    assert_allclose(model.variances[:, 0], 1 / 12)
    assert (model.sample()[0][:, 1] == 0.1).all()


@pytest.mark.parametrize(("states", "length"), [(1, 2), (8, 8), (3, 2000)])
def test_the_fastest_and_slowest_sequences_keep_their_length(states, length):
    model = IntermediateHMM(states=states, num_iters=3).fit(np.random.default_rng(0).normal(size=length))

    assert model.axis.duration()[0] == pytest.approx(length, rel=0.1)


def test_a_saved_model_is_the_same(model, tmp_path):
    model.save(tmp_path / "m")

    assert_array_equal(load(tmp_path / "m").sample(seed=3)[0], model.sample(seed=3)[0])


def test_refusals(model):
    for attempt, message in [
        (lambda: model.score(np.zeros((5, 3))), "needs 6 or more"),
        (lambda: model.sample(5), "takes 6 samples or more"),
        (lambda: model.sample(10**7), "is the most"),
        (lambda: model.sample(path=[0, 24]), "0 to 23"),
        (lambda: model_of(TRUE._replace(motion=TRUE.motion - 1e4)).sample(), "is the most"),
        (lambda: model_of(TRUE._replace(variance=-TRUE.variance)).sample(), "above zero"),
    ]:
        with pytest.raises(InputError, match=message):
            attempt()
