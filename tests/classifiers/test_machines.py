from dataclasses import replace

import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.special import expit
from sklearn.linear_model import LogisticRegression
from sklearn.multiclass import OneVsRestClassifier
from sklearn.svm import SVC, LinearSVC

from seqkit.classifiers import rvm, svm
from seqkit.classifiers.inputs import Labelled, as_examples
from seqkit.classifiers.logistic import fit_logistic, fit_sigmoid
from seqkit.classifiers.machines import Examples, Settings, train_machines
from seqkit.classifiers.model import read_classifier, write_classifier
from seqkit.classifiers.training import deal_folds, train
from seqkit.errors import InputError
from seqkit.similarity.vectors import Kernel

CENTRES = np.array([[0, 0], [2.5, 0], [0, 2.5], [2.5, 2.5]]) + 5


def blobs(count, seed=0, shares=(0.25,) * 4):
    rng = np.random.default_rng(seed)
    labels = rng.choice(len(shares), count, p=shares)
    values = CENTRES[labels] + rng.normal(size=(count, 2))
    return Examples(values, labels, list("abcd")[: len(shares)], np.zeros(count, bool))


def bayes(values, shares=(0.25,) * 4):
    joint = shares * np.exp(-((values[:, None] - CENTRES[: len(shares)]) ** 2).sum(axis=2) / 2)
    return joint / joint.sum(axis=1, keepdims=True)


@pytest.mark.parametrize("paired", [False, True])
@pytest.mark.parametrize("kernel", [Kernel("rbf", 0.3), Kernel("poly", 0.01, 3, 0.5)])
@pytest.mark.parametrize("max_gram", [0, 1000])
def test_decision_values_are_scikit_learns(paired, kernel, max_gram, monkeypatch):
    monkeypatch.setattr(svm, "MAX_GRAM", max_gram)
    monkeypatch.setattr("seqkit.classifiers.model._VECTORS", 16)
    data, new = blobs(150), blobs(300, 1).values
    peer = SVC(C=2, kernel=kernel.kind, gamma=kernel.gamma, degree=3, coef0=0.5, decision_function_shape="ovo")
    expected = (peer if paired else OneVsRestClassifier(peer)).fit(*data[:2]).decision_function(new)

    model = train_machines(data, Settings("svm", paired, kernel, 2, standardise=False), 0)

    assert np.abs(model.decide(new) - expected).max() < 1e-4


@pytest.mark.parametrize("paired", [False, True])
@pytest.mark.parametrize("settings", [Settings(cost=1), Settings(cost=1, landmarks=40), Settings("rvm", landmarks=60)])
def test_posteriors_come_near_the_true_ones(settings, paired):
    new = blobs(500, 1).values
    model = train(blobs(400), [replace(settings, paired=paired, kernel=Kernel("rbf", 0.2))], folds=3)
    assert np.abs(model.posteriors(model.decide(new)) - bayes(new)).mean() < 0.045
    assert len(model.vectors) <= (40 if settings.landmarks else 400)


@pytest.mark.parametrize("method", ["svm", "rvm"])
def test_balanced_samples_keep_the_priors(method):
    new = blobs(2000, 1, (0.9, 0.1)).values
    model = train(blobs(1500, 0, (0.9, 0.1)), [Settings(method, kernel=Kernel("rbf", 0.1), cost=1, sample=100)])
    assert len(model.vectors) <= 200
    assert model.posteriors(model.decide(new))[:, 1].mean() == pytest.approx(0.1, abs=0.025)


def test_negative_examples_lower_their_own_class_and_no_other():
    data, spot = blobs(200), CENTRES[:1] - 1
    wrong = spot + np.random.default_rng(0).normal(0, 0.2, (60, 2))
    both = Examples(np.vstack([data.values, wrong]), np.pad(data.labels, (0, 60)), data.classes, np.arange(260) >= 200)
    before, after = (train_machines(d, Settings(standardise=False), 0).decide(spot)[0] for d in (data, both))
    assert before[0] > 0 > after[0]
    assert after[1:] == pytest.approx(before[1:], abs=1e-2)


def test_the_linear_solver_finds_liblinears_optimum():
    rng = np.random.default_rng(0)
    features, rows = rng.normal(size=(600, 8)), rng.permutation(600)[:500]
    positive = features[rows, 0] + rng.normal(0, 0.3, 500) > 0
    expected = LinearSVC(C=3, fit_intercept=False, tol=1e-10).fit(features[rows], positive).coef_[0]
    assert svm.solve_linear(features.astype(np.float32), rows, positive, 3) == pytest.approx(expected, abs=2e-3)


def test_with_all_examples_as_landmarks_the_features_give_the_kernel():
    gram = Kernel("rbf").gram(values := blobs(40).values, values)
    features = gram @ svm.nystroem_basis(Kernel("rbf"), values)
    assert features @ features.T == pytest.approx(gram, abs=1e-6)


def test_logistic_regression_is_scikit_learns():
    values, labels = blobs(100, shares=(0.5, 0.5))[:2]
    expected = LogisticRegression(C=2, fit_intercept=False, tol=1e-10).fit(values, labels).coef_[0]
    assert fit_logistic(values, labels, np.full(2, 0.5), np.full(2, 30.0)) == pytest.approx(expected, abs=1e-4)


def test_the_sigmoid_maximises_platts_likelihood():
    decisions, positive = np.array([-2, -1, -0.5, 0.3, 0.1, 1, 2]), np.arange(7) >= 4
    targets = np.where(positive, 4 / 5, 1 / 6)

    def loss(ab):
        p = expit(ab[0] * decisions + ab[1])
        return -(targets @ np.log(p) + (1 - targets) @ np.log(1 - p))

    assert fit_sigmoid(decisions, positive) == pytest.approx(minimize(loss, [0, 0]).x, abs=1e-3)
    assert fit_sigmoid(-decisions, positive)[0] > 0


def test_an_rvm_finds_the_few_functions_that_made_the_labels():
    rng = np.random.default_rng(0)
    basis, truth = rng.normal(size=(30, 1500)), np.zeros(30)
    truth[[3, 17]] = 2, -1.5
    weights, bias = rvm.solve_relevance(basis, positive := rng.random(1500) < expit(truth @ basis + 1))
    assert np.append(weights, bias) == pytest.approx(np.append(truth, 1), abs=0.25)
    assert np.count_nonzero(weights) < 15
    assert np.flatnonzero(rvm.solve_relevance(basis, positive, 5)[0]).tolist() == [3, 17]


def test_cross_validation_rejects_a_kernel_that_only_memorises():
    choices = [Settings(kernel=Kernel("rbf", gamma)) for gamma in (1e4, 0.2, 1e3)]
    assert train(blobs(120), choices, folds=3).kernel.gamma == 0.2


def test_folds_keep_groups_whole_and_classes_even():
    data = blobs(200)
    counts = np.bincount(4 * deal_folds(data, 5, 0) + data.labels).reshape(5, 4)
    assert np.ptp(counts, axis=0).max() == 1
    groups = np.arange(200) % 7
    folds = deal_folds(data._replace(groups=groups), 3, 0)
    assert len(set(zip(groups, folds, strict=True))) == 7
    assert set(folds) == {0, 1, 2}


@pytest.mark.parametrize("paired", [False, True])
@pytest.mark.parametrize("settings", [Settings(), Settings(landmarks=3), Settings("rvm")])
def test_a_class_of_one_example_and_a_constant_column(settings, paired):
    values, labels = np.array([[0, 7], [0.1, 7], [0.2, 7], [5, 7], [5.1, 7], [5.2, 7], [9, 7]]), np.repeat([0, 1, 2], 3)
    model = train(Examples(values, labels[:7], list("abc"), np.zeros(7, bool)), [replace(settings, paired=paired)])
    assert model.predict(values[:6]).tolist() == labels[:6].tolist()


def test_threads_do_not_change_the_file(tmp_path, monkeypatch):
    for threads in "13":
        monkeypatch.setenv("SEQKIT_THREADS", threads)
        write_classifier(tmp_path / threads, model := train(blobs(100), [Settings(sample=20)], folds=2))
    assert (tmp_path / "1").read_bytes() == (tmp_path / "3").read_bytes()
    assert np.array_equal(read_classifier(tmp_path / "1").decide(CENTRES), model.decide(CENTRES))


@pytest.mark.parametrize("change", [{"paired": True}, {"bias": np.full(4, np.nan)}, {"first_vector": np.arange(5)}])
def test_a_damaged_file_is_refused(tmp_path, change):
    write_classifier(tmp_path / "bad", replace(train_machines(blobs(40), Settings(), 0), **change))
    with pytest.raises(InputError, match="damaged"):
        read_classifier(tmp_path / "bad")


def test_negatives_of_a_class_without_examples_are_left_out(caplog):
    known, negatives = (
        Labelled(np.eye(2), ["10", "9"], ["s", "t"]),
        Labelled(np.full((2, 2), 5), ["x", "9"], ["u", "v"]),
    )
    examples = as_examples(known, negatives)
    assert examples.classes == ["9", "10"]
    assert (examples.labels.tolist(), examples.negative.tolist()) == ([1, 0, 0], [False, False, True])
    assert examples.groups.tolist() == ["s", "t", "v"]
    assert "no examples: x" in caplog.text
