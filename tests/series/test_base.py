"""What holds for every kind."""

import numpy as np
import pytest

from seqkit.errors import InputError
from seqkit.io.models import read_model, write_model
from seqkit.series import AR, ARHMM, HMM, HSMM, KDEHMM, KDEMM, SeriesClassifier, load
from seqkit.series.sequences import quantisation_steps

FEW = {"states": 2, "num_iters": 5}
DESIGNS = [HMM(gaussians=2, **FEW), HSMM(**FEW), AR(), ARHMM(**FEW), KDEMM(num_iters=5), KDEHMM(**FEW)]
every_kind = pytest.mark.parametrize("design", DESIGNS, ids=lambda design: design.kind)


def waves(samples=200, dim=2, pace=0.5, seed=0):
    noise = np.random.default_rng(seed).normal(size=(samples, dim))
    return 4 * np.sin(pace * np.arange(samples)[:, None] + np.arange(dim)) + noise


@every_kind
@pytest.mark.parametrize("rounded", [False, True])
def test_an_offset_or_a_scale_does_not_change_the_fit(design, rounded):
    train, test = np.rint(waves()) if rounded else waves(), waves(seed=1)
    plain = design.untrained().fit(train).score(test)
    assert design.untrained().fit(train + 1e6).score(test + 1e6) == pytest.approx(plain, abs=1e-3)
    scaled = design.untrained().fit(train * 2.0**-30).score(test * 2.0**-30)
    assert scaled - 2 * (200 - design.context) * 30 * np.log(2) == pytest.approx(plain, abs=1e-3)


@every_kind
def test_a_saved_model_is_the_same_model(design, tmp_path):
    model = design.untrained().fit(waves(), [120, 80])
    model.save(tmp_path / "model")
    loaded = load(tmp_path / "model")
    assert (type(loaded), loaded.options) == (type(model), model.options)
    assert loaded.score(waves(seed=1)) == model.score(waves(seed=1))
    assert (loaded.sample(20, seed=3)[0] == model.sample(20, seed=3)[0]).all()
    assert (loaded.sample(20, seed=4)[0] != model.sample(20, seed=3)[0]).all()


@every_kind
def test_a_file_with_any_array_cut_short_or_negated_is_refused_or_harmless(design, tmp_path):
    design.untrained().fit(waves()).save(tmp_path / "model")
    file = read_model(tmp_path / "model")
    for name, array in file.arrays.items():
        for wrong in (array[:-1], array[..., :0], array * np.nan, -array):
            write_model(tmp_path / "wrong", file.kind, 1, file.info, file.arrays | {name: wrong})
            try:
                model = load(tmp_path / "wrong")
            except InputError as error:
                assert "damaged" in str(error)
            else:
                assert wrong.shape == array.shape
                assert np.isfinite(model.score(waves(20)))


@every_kind
def test_sequences_are_scored_apart(design):
    model, test = design.untrained().fit(waves()), waves(30, seed=1)
    assert model.score_sequences(test, [10, 20]) == pytest.approx([model.score(test[:10]), model.score(test[10:])])
    if design.follows_paths:
        assert model.predict_proba(test, [10, 20]).sum(axis=1) == pytest.approx(np.ones(30))
        assert model.predict(test, [10, 20]).tolist() == [*model.predict(test[:10]), *model.predict(test[10:])]


@every_kind
@pytest.mark.parametrize(
    "values",
    [
        np.column_stack([waves(dim=1), np.full(200, 0.1)]),
        np.tile(waves(dim=1), 2),
        np.r_[waves(dim=1), [[1e9]]],
        np.arange(100.0) % 2,
        np.maximum(waves(dim=1), 0),
        waves(5, 3),
    ],
    ids=["constant column", "twin columns", "outlier", "two values", "clipped", "tiny"],
)
def test_awkward_data_gives_finite_scores(design, values):
    model = design.untrained().fit(values)
    assert np.isfinite([model.score(values), model.score(values + 1e30), *model.sample(10)[0].ravel()]).all()


@every_kind
def test_threads_change_nothing(design, monkeypatch):
    options, scores = design.options | ({"restarts": 2} if design.follows_paths else {}), []
    for threads in "13":
        monkeypatch.setenv("SEQKIT_THREADS", threads)
        scores.append(type(design)(**options).fit(waves()).score(waves(2500)))
    assert scores[0] == scores[1]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: HMM(states=0), "--states is 0"),
        (lambda: HMM(states=2.5), "whole number"),
        (lambda: HMM(topology="ring"), "ergodic or left-to-right"),
        (lambda: HMM().score([1.0]), "not trained"),
        (lambda: HMM().fit([1, np.nan]), "sample 1"),
        (lambda: HMM().fit([[1], [1, 2]]), "one array"),
        (lambda: HMM().fit([1, 2, 3], [1, 1]), "add up"),
        (lambda: HMM().fit([5, 5, 5]), "all the samples are the same"),
        (lambda: HMM(emission="discrete").fit([0.5, 1]), "whole numbers"),
        (lambda: AR().fit(waves(), [198, 2]), "sequence 1 has 2 samples"),
        (lambda: AR().fit(waves()).score([1, 2, 3]), "1 dimensions"),
        (lambda: AR().fit(waves()).predict(waves()), "no discrete hidden states"),
        (lambda: KDEMM(num_iters=0).fit(waves()).fit(waves(), warm_start=True), "no warm start"),
        (lambda: AR(order=1000).fit(waves(2000)), "lower --order"),
    ],
)
def test_mistakes_are_named(call, message):
    with pytest.raises(InputError, match=message):
        call()


def test_classes_are_told_apart_by_their_dynamics(tmp_path):
    paces, labels = [0.3, 0.9] * 3, ["slow", "fast"] * 3
    train, test = (np.vstack([waves(50, 1, pace, seed + n) for n, pace in enumerate(paces)]) for seed in (0, 10))
    SeriesClassifier.fit(AR(), train, [50] * 6, labels).save(tmp_path / "model")
    classifier = load(tmp_path / "model")
    assert classifier.predict(test, [50] * 6) == labels
    assert classifier.predict_proba(test, [50] * 6)[0] == pytest.approx([0, 1], abs=0.01)


def test_grids_are_found():
    values = np.random.default_rng(0).normal(size=(30_000, 4)) * [1, 10, 10, 0]
    values[:, 1], values[:, 2] = np.rint(values[:, 1]), np.round(values[:, 2], 1) + 1e6
    assert quantisation_steps(values) == pytest.approx([0, 1, 0.1, 0])
