from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from seqkit.lm.trf.annealing import exact_log_z
from seqkit.lm.trf.features import extract
from seqkit.lm.trf.index import ABSENT
from tests.lm.trf import tiny

CLASSES = np.array([0, 0, 1, 2, 2], np.uint16)
texts = st.lists(st.lists(st.integers(0, 4), min_size=1, max_size=20), min_size=1, max_size=5)


def test_the_tiny_field_has_the_known_features_and_scores():
    features, weights = tiny.field()
    firings = [features.firings(tiny.grid_of([(0,) * length])) for length in range(1, 7)]

    assert features.count == 846
    assert [np.count_nonzero(numbers != ABSENT) for numbers in firings] == [6, 15, 29, 48, 69, 92]
    scores = features.scores(weights, tiny.grid_of([(0, 1, 2, 3, 0, 1), (2,)]))
    assert scores == pytest.approx([-2.993289, 0.770929], abs=1e-6)


def test_every_sentence_scores_as_by_a_dictionary():
    features, weights = tiny.field()
    assert np.abs(features.scores(weights, tiny.grid_of(tiny.SENTENCES)) - tiny.counts() @ weights).max() < 1e-10


def test_normalisers_by_enumeration():
    found = [exact_log_z(*tiny.field(), tiny.CLASSES, length) for length in range(1, 7)]
    assert found == pytest.approx(tiny.LOG_Z, abs=1e-6)


@settings(max_examples=15)
@given(texts, texts)
def test_features_are_those_of_the_text_and_no_others_count(text, other):
    features, moments = extract(tiny.TEMPLATES, tiny.grid_of(text, CLASSES))
    names, counted = tiny.names_of(features), [Counter(tiny.fired(words, CLASSES)) for words in text]
    assert Counter(names) == Counter(set().union(*counted))

    counts, lengths = np.array([[own[name] for name in names] for own in counted]), np.array(list(map(len, text)))
    centred = counts - np.array([counts[lengths == length].mean(axis=0) for length in lengths])
    np.testing.assert_allclose(moments.mean, counts.mean(axis=0), rtol=1e-6)
    np.testing.assert_allclose(moments.variance, (centred**2).mean(axis=0), rtol=1e-6, atol=1e-9)

    weights = np.random.default_rng(0).normal(size=len(names)).astype(np.float32)
    by_name = dict(zip(names, weights.tolist(), strict=True))
    expected = [sum(by_name.get(name, 0) for name in tiny.fired(words, CLASSES)) for words in other]
    assert features.scores(weights, tiny.grid_of(other, CLASSES)) == pytest.approx(expected, abs=1e-9)
