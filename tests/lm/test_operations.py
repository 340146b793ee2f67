"""Mixing, pruning and sampling."""

import itertools
import math
from collections import Counter

import numpy as np
import pytest

from seqkit.lm import trie
from seqkit.lm.interpolation import tune_weights
from seqkit.lm.mixing import mix
from seqkit.lm.ngram import read_ngram, write_ngram
from seqkit.lm.pruning import prune
from seqkit.lm.sampling import sample
from tests.lm.oracles import (
    arpa_text,
    assert_same,
    assert_sums_to_one,
    backed_off,
    entries_of,
    random_sentences,
    trained,
)


@pytest.fixture
def models(tmp_path):
    """Of different orders and vocabularies."""
    return [
        trained(random_sentences(1, 60, "abcdef"), tmp_path, order=3),
        trained(random_sentences(2, 40, ["g", "e", "<UNK>", "d", "c"]), tmp_path, order=2),
    ]


def test_a_mixture_lists_the_weighted_mean_and_sums_to_one(models, tmp_path):
    mixed = entries_of(mix(models, [0.7, 0.3]), tmp_path)
    parts = [entries_of(model, tmp_path) for model in models]
    parts[1] = {tuple(word.lower() for word in gram): entry for gram, entry in parts[1].items()}

    def prob(entries, gram):
        known = tuple(word if (word,) in entries else "<unk>" for word in gram)
        return 10 ** backed_off(entries, known) if known[-1] == gram[-1] else 0

    assert mixed.keys() == parts[0].keys() | parts[1].keys()
    for gram, (logprob, _) in mixed.items():
        assert 10**logprob == pytest.approx(0.7 * prob(parts[0], gram) + 0.3 * prob(parts[1], gram), rel=1e-5)
    assert_sums_to_one(mixed)


def test_mixing_a_model_with_itself_changes_nothing(models, tmp_path):
    assert_same(entries_of(mix([models[0]] * 2, [0.2, 0.8]), tmp_path), entries_of(models[0], tmp_path), 1e-4)


def test_results_do_not_depend_on_how_the_contexts_are_shared_out(models, tmp_path, monkeypatch):
    def results():
        model = prune(mix(models, [0.7, 0.3]), threshold=1e-4)
        return entries_of(model, tmp_path), list(itertools.islice(sample(model), 20))

    whole = results()
    monkeypatch.setattr(trie, "_TASK", 3)
    monkeypatch.setenv("SEQKIT_THREADS", "3")
    assert results() == whole


def test_tuned_weights_are_the_best_on_a_grid(tmp_path):
    models = [trained(random_sentences(1, 200, words), tmp_path) for words in ("abcd", "dcba")]
    held_out = random_sentences(3, 75, "abcd") + random_sentences(4, 25, "dcba")
    (tmp_path / "dev").write_text("\n".join(map(" ".join, held_out)))
    tokens = [word for sentence in held_out for word in (*sentence, "</s>")]
    a, b = (10 ** model.logprobs(np.array([model.index[word] for word in tokens])) for model in models)
    best = max(np.linspace(0, 1, 1001), key=lambda weight: np.log(weight * a + (1 - weight) * b).sum())
    assert tune_weights(models, tmp_path / "dev") == pytest.approx([best, 1 - best], abs=1e-3)


@pytest.mark.parametrize("threshold", [1e-4, 1e-3, 1e-2])
def test_pruning_drops_the_ngrams_of_least_relative_entropy(threshold, models, tmp_path):
    entries = entries_of(models[0], tmp_path)
    words = [gram for gram in entries if len(gram) == 1 and gram != ("<s>",)]

    def divergence(gram):
        context = gram[:-1]
        p = {word: 10 ** backed_off(entries, context + word) for word in words}
        lower = {
            w: 10 ** backed_off(entries, context[1:] + w) for w in words if context + w not in entries.keys() - {gram}
        }
        backoff = sum(p[word] for word in lower) / sum(lower.values())
        marginal = sum(backed_off(entries, context[: n + 1]) for n in range(len(context)))
        marginal += entries["</s>",][0] * (context[0] == "<s>")
        return 10**marginal * sum(p[word] * math.log(p[word] / (backoff * lower[word])) for word in lower)

    worthy = {gram for gram in entries if len(gram) == 1 or math.expm1(divergence(gram)) >= threshold}
    pruned = entries_of(prune(models[0], threshold=threshold), tmp_path)
    assert pruned.keys() == worthy | {part for gram in worthy for part in (gram[1:], gram[:-1]) if part}
    assert len(words) + 1 < len(pruned) < len(entries)
    assert all(pruned[gram][0] == pytest.approx(entries[gram][0], abs=1e-5) for gram in pruned)
    assert_sums_to_one(pruned)


@pytest.mark.parametrize("size", [9, 10, 40, 100])
def test_pruning_to_a_size(size, models, tmp_path):
    pruned = entries_of(prune(models[0], size=size), tmp_path)
    assert len(pruned) == size
    assert all(gram[1:] in pruned and gram[:-1] in pruned for gram in pruned if len(gram) > 1)
    assert_sums_to_one(pruned)


@pytest.fixture
def unnormalized(tmp_path):
    """After a, every word is listed; after b, the listed words take more than all the probability."""
    entries = {("<s>",): (-1, 0.3), ("</s>",): (-0.4, 0), ("a",): (-0.3, -1), ("b",): (-0.9, -0.2)}
    entries |= {("a", word): (-0.7, 0) for word in ("a", "b", "</s>")}
    entries |= {("b", "a"): (-0.1, 0), ("b", "</s>"): (-0.2, 0), ("<s>", "<s>"): (-0.5, 0), ("<s>", "b"): (-0.5, 0)}
    (tmp_path / "odd.arpa").write_text(arpa_text(entries))
    return read_ngram(tmp_path / "odd.arpa")


def test_results_sum_to_one_even_if_the_input_does_not(unnormalized, models, tmp_path):
    assert_sums_to_one(entries_of(prune(unnormalized), tmp_path))
    assert_sums_to_one(entries_of(mix([unnormalized, *models], [0.9, 0.05, 0.05]), tmp_path))


def test_samples_follow_the_model(unnormalized, tmp_path):
    draws = 40_000
    for model in (trained(random_sentences(0, 6, "abc"), tmp_path, order=4), unnormalized):
        entries = entries_of(model, tmp_path)
        words = [word for word in model.words if word != "<s>"]
        counts = Counter(map(tuple, itertools.islice(sample(model, seed=1), draws)))
        for sentence in (s for n in range(4) for s in itertools.product(set(words) - {"</s>"}, repeat=n)):
            history, p = ("<s>",), 1
            for word in (*sentence, "</s>"):
                probs = {other: 10 ** backed_off(entries, (*history, other)) for other in words}
                history, p = (*history, word), p * probs[word] / sum(probs.values())
            assert abs(counts[sentence] - draws * p) < 4 * math.sqrt(draws * p) + 1, sentence


def test_kenlm_loads_what_we_write_and_agrees(models, tmp_path):
    kenlm = pytest.importorskip("kenlm")
    for model in (*models, mix(models, [0.5, 0.5]), prune(models[0], size=50)):
        write_ngram(tmp_path / "lm.arpa", model)
        peer = kenlm.Model(str(tmp_path / "lm.arpa"))
        for sentence in random_sentences(5, 50):
            assert model.score(sentence) == pytest.approx(peer.score(" ".join(sentence)), abs=1e-4)
