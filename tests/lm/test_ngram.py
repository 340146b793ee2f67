import itertools
import random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from seqkit.errors import InputError
from seqkit.io.models import read_model, write_model
from seqkit.lm.ngram import read_ngram, step, write_ngram
from seqkit.lm.scoring import perplexity
from seqkit.native import kernel
from tests.lm.oracles import arpa_text, backed_off, random_sentences, trained

MARKS = {("<s>",): (-99, -0.5), ("</s>",): (-1, 0)}


def model_of(entries, folder):
    (folder / "lm.arpa").write_text(arpa_text(entries))
    return read_ngram(folder / "lm.arpa")


@kernel
def next_state(trie, state, word):
    return step(trie, state, word)[1]


@given(st.integers(0, 10_000))
def test_any_set_of_ngrams_scores_by_the_back_off_rule(tmp_path_factory, seed):
    """Unsorted, with prefixes and suffixes missing, and with back-offs on n-grams that nothing extends."""
    rng, folder = random.Random(seed), tmp_path_factory.mktemp("lm")
    grams = [(word,) for word in ("<s>", "a", "b", "c", "</s>")]
    grams += [tuple(rng.choices(["<s>", "a", "b", "c"], k=rng.randint(2, 4))) for _ in range(rng.randint(0, 60))]
    rng.shuffle(grams)
    order = max(map(len, grams))
    entries = {g: (-3 * rng.random(), rng.choice([0, -rng.random(), 0.1]) * (len(g) < order)) for g in grams}
    model = model_of(entries, folder)
    write_ngram(folder / "lm.bin", model)
    binary = read_ngram(folder / "lm.bin")
    for words in itertools.product("abc", repeat=4):
        tokens = ("<s>", *words, "</s>")
        expected = sum(backed_off(entries, tokens[:stop]) for stop in range(2, 7))
        assert binary.score(words) == model.score(words) == pytest.approx(expected, abs=1e-5)


def test_states_forget_what_cannot_matter(tmp_path):
    model = model_of(MARKS | {("a",): (-1, 0), ("b",): (-1, 0), ("a", "b"): (-1, 0), ("<s>", "a"): (-1, 0)}, tmp_path)
    a, b = model.index["a"], model.index["b"]
    assert model.start == 1 + model.bos
    assert next_state(model.trie, model.start, a) == 1 + a
    assert next_state(model.trie, 1 + a, b) == 0
    assert not any(array.flags.writeable for array in model.trie)


@pytest.mark.parametrize(
    ("name", "sentence", "expected"),
    [
        ("cmuclmtk.arpa.gz", "we will talk", -6.3069),
        ("quicklm_turtle.arpa", "GO FORWARD TEN METERS", -3.4963),
        ("srilm_edited.arpa", "go forward two meters", -2.5843),
        ("irstlm.arpa", "THE FERNS DRENCHED HIS HORSE", -6.2117),
    ],
)
def test_other_tools_files(name, sentence, expected, shared):
    model = read_ngram(shared / "reference/formats/arpa" / name)
    assert model.score(sentence.split()) == pytest.approx(expected, abs=1e-4)


def test_iarpa_is_refused(shared):
    with pytest.raises(InputError, match="compile-lm --text=yes"):
        read_ngram(shared / "reference/formats/arpa/irstlm.iarpa")


@pytest.mark.parametrize(("used", "unused"), [("<unk>", "<UNK>"), ("<UNK>", "<unk>")])
def test_two_unknown_words_become_one(used, unused, tmp_path):
    entries = {("<unk>",): (-9, 0), **MARKS, ("<UNK>",): (-9, 0), (used,): (-2, -0.25), ("<s>", used): (-0.5, 0)}
    model = model_of(entries, tmp_path)
    assert model.words[model.unknown] == used
    assert model.score(["new"]) == model.score([unused]) == -0.5 - 0.25 - 1


def test_librispeech_perplexity_is_kenlms(shared):
    folder = shared / "data/librispeech"
    result = perplexity(read_ngram(folder / "lm.arpa.gz"), folder / "dev/text", keyed=True)
    assert (result.words + result.sentences, round(result.perplexity, 2)) == (3706, 344.80)


def test_without_an_unknown_word_only_known_words_have_a_perplexity(tmp_path):
    model = model_of(MARKS | {("a",): (-3, 0)}, tmp_path)
    (tmp_path / "text").write_text("new a\n")
    assert perplexity(model, tmp_path / "text") == (1, 2, 1, -104, None, 100)


def test_repeats_and_missing_marks_are_refused(tmp_path):
    with pytest.raises(InputError, match="no 1-gram for </s>"):
        model_of({("<s>",): (-1, 0)}, tmp_path)
    (tmp_path / "twice").write_text(arpa_text(MARKS | {("a",): (-1, 0), ("b",): (-2, 0)}).replace("\tb", "\ta"))
    with pytest.raises(InputError, match="1-gram 'a' twice"):
        read_ngram(tmp_path / "twice")


@pytest.mark.parametrize(
    ("array", "place", "value"),
    [
        ("suffix", 20, 19),
        ("suffix", 3, -1),
        ("word", 20, 99),
        ("word", 4, 0),
        ("first_child", 5, 1 << 30),
        ("first_child", 1, 3),
        ("logprob", 7, np.nan),
        ("spellings", 0, 32),
        ("spellings", 7, 120),
        ("spellings", 0, 255),
    ],
)
def test_a_binary_model_is_checked_before_kernels_trust_it(array, place, value, tmp_path):
    write_ngram(tmp_path / "lm.bin", trained(random_sentences(0, 20), tmp_path))
    file = read_model(tmp_path / "lm.bin")
    arrays = {name: values.copy() for name, values in file.arrays.items()}
    arrays[array][place] = value
    write_model(tmp_path / "bad.bin", file.kind, file.version, file.info, arrays)
    with pytest.raises(InputError, match="damaged"):
        read_ngram(tmp_path / "bad.bin")
