import dataclasses
import itertools

import numpy as np
import pytest

from seqkit.errors import InputError
from seqkit.io.models import read_model, write_model
from seqkit.lm.trf import annealing
from seqkit.lm.trf.model import TrfModel, read_trf, write_trf
from tests.lm.trf import tiny


@pytest.fixture
def model():
    words = ["a", "b", "<unk>", "d"]
    return TrfModel(words, tiny.CLASSES, 10, *tiny.field(), tiny.SHARES, tiny.LOG_Z, {"normalisers": "known"})


def logprobs(model, sentences):
    """Natural logs."""
    tokens = np.array([token for words in sentences for token in (*words, model.eos)], np.int32)
    starts = np.cumsum([0, *(len(words) + 1 for words in sentences[:-1])])
    return np.log(10) * np.add.reduceat(model.logprobs(tokens), starts)


def test_a_stored_model_gives_every_sentence_its_probability(model, tmp_path):
    write_trf(tmp_path / "trf.mdl", model)
    assert np.abs(logprobs(read_trf(tmp_path / "trf.mdl"), tiny.SENTENCES) - np.log(tiny.truth())).max() < 1e-6


def test_a_word_outside_the_vocabulary_is_one_of_the_rare_ones(model):
    outside, unknown = logprobs(model, [(0, -1, -1), (0, 2, 2)])
    assert outside == pytest.approx(unknown - 2 * np.log(10))
    closed = dataclasses.replace(model, words=list("abcd"))
    assert -101 < logprobs(closed, [(-1,)])[0] / np.log(10) + 1 < -100


def test_lengths_that_training_never_saw(model):
    flat = dataclasses.replace(model, weights=0 * model.weights, log_z=np.arange(1, 7) * np.log(4))
    assert logprobs(flat, [(), (1,) * 500]) == pytest.approx(np.log(1e-5) - np.array([0, 500]) * np.log(4))


def test_rescoring_puts_the_normalisers_on_the_best_line(model):
    lengths = np.arange(1, 7)
    line = np.polyval(np.polyfit(lengths, tiny.LOG_Z, 1, w=np.sqrt(tiny.SHARES)), lengths)
    assert model.for_rescoring().log_z == pytest.approx(line)


def test_normalisers_are_exact_where_that_is_possible(model):
    measured = dataclasses.replace(model, log_z=np.zeros(6)).normalized(2, 4)
    assert measured.notes == {"normalisers": "exact"}
    assert measured.log_z == pytest.approx(tiny.LOG_Z, abs=1e-6)


def test_annealed_normalisers_of_long_sentences(model, monkeypatch):
    longer = dataclasses.replace(model, weights=model.weights / 4, shares=np.full(10, 0.1))
    exact = [annealing.exact_log_z(model.features, longer.weights, tiny.CLASSES, length) for length in range(1, 8)]
    monkeypatch.setattr(annealing, "_ENUMERABLE", 20)
    monkeypatch.setattr(annealing, "_EVERY_LENGTH", 6)  # so 7 lies between two that are measured

    measured = longer.normalized(20, 40)

    assert measured.log_z[:7] == pytest.approx(exact, abs=0.1)
    assert measured.notes["normalisers"] == "annealed importance sampling, 20 chains of 40 steps"
    assert 0 < measured.notes["log_weight_spread"] < 0.3
    assert measured.notes["perplexity_over_quarter_run"] == pytest.approx(1, abs=0.02)


def test_samples_follow_the_model(model, monkeypatch):
    monkeypatch.setattr("seqkit.lm.trf.model._SAMPLING_STEPS", 40)
    pairs = dataclasses.replace(model, shares=np.array([0.0, 1.0]))
    drawn = [4 * model.words.index(a) + model.words.index(b) for a, b in itertools.islice(pairs.sample(), 1000)]
    truth = tiny.truth()[tiny.LENGTHS == 2] / tiny.SHARES[1]
    assert np.abs(np.bincount(drawn, minlength=16) / 1000 - truth).sum() / 2 < 0.08


@pytest.mark.parametrize(
    ("name", "damage"),
    [
        ("classes", lambda classes: classes[::-1]),
        ("classes", lambda classes: classes * 3),
        ("weights", lambda weights: weights[1:]),
        ("weights", lambda weights: weights * np.float32("nan")),
        ("keys.ww", lambda keys: keys[::-1]),
        ("shares", lambda shares: shares * 2),
        ("log_z", lambda log_z: log_z + np.inf),
        ("spellings", lambda letters: np.where(letters == ord("b"), ord("a"), letters).astype(np.uint8)),
    ],
)
def test_damaged_files_are_refused(model, tmp_path, name, damage):
    write_trf(tmp_path / "good", model)
    file = read_model(tmp_path / "good")
    write_model(tmp_path / "bad", file.kind, file.version, file.info, file.arrays | {name: damage(file.arrays[name])})
    with pytest.raises(InputError, match="is damaged"):
        read_trf(tmp_path / "bad")


def test_features_of_words_that_the_model_lacks_are_never_drawn(model):
    fewer = dataclasses.replace(model, words=["a"], classes=tiny.CLASSES[:1])
    assert {word for words in itertools.islice(fewer.sample(), 3) for word in words} == {"a"}
