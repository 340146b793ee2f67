import copy

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from seqkit.errors import InputError
from seqkit.series import AR, GPDM, HMM, load
from seqkit.series.gpdm import training
from seqkit.series.gpdm.objective import objective, standardised
from tests.series.takes import gesture, takes
from tools.nine import nine

QUICK = {"inducing": 15, "num_iters": 40, "particles": 200}


@pytest.fixture(scope="module")
def model():
    return GPDM(inducing=20, particles=300).fit(*takes(6))


def test_the_mean_is_the_gesture(model):
    values, points = model.sample(mean_only=True)

    assert 25 <= len(values) <= 35 and points.shape == (len(values), 3)
    assert np.abs(values - gesture(len(values))).mean() < 0.15
    assert np.abs(model.sample(90, mean_only=True)[0] - gesture(90)).mean() < 0.15


def test_a_mean_from_a_start_begins_as_that_take(model):
    values, lengths = takes(6)

    found = [model.sample(mean_only=True, start=number)[0][0] for number in range(6)]

    assert_allclose(found, values[np.cumsum(lengths) - lengths], atol=0.15)


def test_samples_end_differ_and_take_noise_only_when_asked(model):
    plain, noisy = model.sample(seed=1)[0], model.sample(seed=1, output_noise=True)[0]
    lengths = {len(model.sample(seed=seed)[0]) for seed in range(10)}

    assert len(lengths) > 2 and min(lengths) > 18 and max(lengths) < 45
    assert_array_equal(plain, model.sample(seed=1)[0])
    assert 0.03 < (noisy - plain).std() < 0.1


def test_it_scores_new_takes_above_an_hmm_and_tracks_their_progress(model):
    values, lengths = takes(2, seed=1)
    rival = HMM(states=8, topology="left-to-right").fit(*takes(6))

    assert model.score(values, lengths) > rival.score(values, lengths) + len(values) / 2
    assert model.score_sequences(values, lengths)[1] == model.score(values[lengths[0] :])
    assert np.corrcoef(model.predict(values[: lengths[0]])[:, 0], np.arange(lengths[0]))[0, 1] > 0.98


@pytest.mark.parametrize("options", [QUICK, QUICK | {"inducing": 0, "dense": True}, QUICK | {"topology": "ergodic"}])
def test_neither_an_offset_nor_a_unit_changes_the_fit(options):
    values, lengths = takes(3)
    plain, moved = (GPDM(**options).fit(x, lengths) for x in (values, 2 * values + 1e6))

    assert_array_equal(plain.latents, moved.latents)
    assert moved.score(2 * values + 1e6, lengths) == pytest.approx(
        plain.score(values, lengths) - values.size * np.log(2)
    )
    assert_allclose(moved.sample()[0] - 1e6, 2 * plain.sample()[0], atol=1e-6)


def test_one_running_series_gets_a_sparse_model_that_beats_linear_prediction():
    series = [0.3]
    for noise in np.random.default_rng(0).normal(0, 0.1, 500):
        series.append(2 * np.cos(1.2 * series[-1]) + noise)
    past, future = series[:400], series[400:]

    model = GPDM(num_iters=30, particles=300).fit(past)

    assert model.output_centres.shape == (50, 1)
    assert model.score(future) > AR().fit(past).score(future) + 50
    assert model.sample(5000)[0].std() == pytest.approx(np.std(series), rel=0.2)


def test_a_constant_column_comes_back_exactly_and_is_still_scored():
    values, lengths = takes(3)
    values[:, 1] = 0.1
    model = GPDM(**QUICK).fit(values, lengths)

    assert (model.sample(output_noise=True)[0][:, 1] == 0.1).all()
    assert model.score(values, lengths) - model.score(np.add(values, [0, 1e-3, 0]), lengths) == pytest.approx(
        len(values) / 2
    )


@pytest.mark.parametrize("topology", ["ergodic", "left-to-right"])
@pytest.mark.parametrize("values", [np.arange(4.0), np.arange(40) % 2, np.eye(30)[0], np.eye(5, 40)], ids=np.shape)
def test_awkward_data_gives_finite_results(values, topology):
    model = GPDM(topology=topology, latent_dim=3, **QUICK).fit(values)

    assert np.isfinite(model.score(values)) and np.isfinite(model.score(values + 1e50))
    assert np.isfinite(model.sample(20, output_noise=True)[0]).all()


def test_a_saved_model_is_the_same(model, tmp_path):
    model.save(tmp_path / "m")

    assert_array_equal(load(tmp_path / "m").sample(seed=3)[0], model.sample(seed=3)[0])


def test_every_part_that_is_cut_short_is_noticed(model):
    for name in model.shapes():
        broken = copy.copy(model)
        setattr(broken, name, getattr(model, name)[:-1])
        with pytest.raises(InputError):
            broken.check()


def test_refusals(model):
    long = np.random.default_rng(0).normal(size=70_000)
    for attempt, message in [
        (lambda: GPDM(dense=True).fit(long), "--dense takes up to 4000"),
        (lambda: GPDM(inducing=1000).fit(long), "lower --inducing"),
        (lambda: GPDM(dense=True, inducing=5).fit(long[:9]), "one or the other"),
        (lambda: GPDM().fit(long[:3]), "needs 4 or more"),
        (lambda: GPDM().fit(np.ones(9)), "all the samples are the same"),
        (lambda: GPDM(order=3), "from 1 to 2"),
        (lambda: model.sample(start=6), "0 to 5"),
        (lambda: model.predict_proba(*takes(1)), "no --posteriors"),
        (lambda: model.fit(*takes(1), warm_start=True), "afresh"),
    ]:
        with pytest.raises(InputError, match=message):
            attempt()


def test_the_word_nine(shared):
    train, test = (nine(shared / "data/classics/nine", numbers) for numbers in (range(8), range(20, 30)))
    values, lengths = np.concatenate(train), list(map(len, train))
    scaled = np.split(standardised(values), np.cumsum(lengths)[:-1])
    starts = [objective(*training.begin(scaled, 3, 2, points, left_to_right=True))[0] for points in (50, 0)]

    model = GPDM(particles=500).fit(values, lengths)

    assert (len(values), sum(map(len, test))) == (439, 546)
    assert_allclose(values[0, :3], [-28.1592, 14.1946, 6.0840], atol=1e-4)
    assert_allclose(starts, [901.3, -4714.7], atol=0.05)
    assert sum(map(model.score, test)) / 546 > -20.8
    assert 50 <= len(model.sample(mean_only=True)[0]) <= 60
