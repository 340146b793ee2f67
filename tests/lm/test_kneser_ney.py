import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from seqkit.errors import InputError
from seqkit.lm import kneser_ney
from seqkit.lm.kneser_ney import KneserNeyOptions, train_ngram
from seqkit.lm.ngram import read_ngram
from seqkit.lm.scoring import perplexity, score_lines
from seqkit.lm.scratch import Partition, Scratch, Sorter
from seqkit.lm.training_text import read_word_list
from tests.lm import oracles
from tests.lm.oracles import assert_same, assert_sums_to_one, entries_of, parse_arpa, random_sentences, trained


@pytest.mark.parametrize(
    ("name", "options", "figures"),
    [
        ("o2", ["--order=2"], (158.3664, 90.3903)),
        ("o3", ["--order=3"], (147.7072, 83.7119)),
        ("o4", ["--order=4"], (145.2321, 82.3103)),
        ("o4-pruned", ["--order=4", "--prune=0,0,1"], (155.0428, 89.0282)),
    ],
)
def test_models_and_scores_are_kenlms(name, options, figures, shared, seqkit, tmp_path):
    folder, ours = shared / "reference/kenlm", tmp_path / "lm.arpa.gz"
    seqkit("lm", "train", *options, folder / "train.txt", ours)
    assert_same(parse_arpa(ours), parse_arpa(folder / f"{name}.arpa.gz"), 1e-5)
    for model in map(read_ngram, (ours, folder / f"{name}.arpa.gz")):
        scores = list(score_lines(model, folder / "test.txt"))
        np.testing.assert_allclose(scores, np.loadtxt(folder / f"{name}.scores.tsv"), atol=1e-4, rtol=0)
        assert perplexity(model, folder / "test.txt")[-2:] == pytest.approx(figures, abs=1e-3)


@pytest.mark.parametrize(("order", "expected"), [(3, 148.281), (4, 142.716), (5, 141.186)])
def test_penn_treebank_perplexity(order, expected, tmp_path):
    penn = pytest.importorskip("treebank").penn
    for part in ("train", "test"):
        (tmp_path / part).write_text(penn[part])
    model = train_ngram([tmp_path / "train"], KneserNeyOptions(order))
    assert perplexity(model, tmp_path / "test").perplexity == pytest.approx(expected, abs=2e-3)


@given(
    seed=st.integers(0, 1000),
    count=st.sampled_from([1, 3, 30, 150]),
    prune=st.lists(st.sampled_from([0, 0, 0, 1, 2]), min_size=1, max_size=5).map(sorted),
    allowance=st.sampled_from([0, 2000, 1 << 30]),
    block=st.sampled_from([7, 50, 10_000]),
)
def test_the_formulas_hold_however_the_work_is_cut_up(seed, count, prune, allowance, block, tmp_path_factory):
    folder, sentences = tmp_path_factory.mktemp("lm"), random_sentences(seed, count)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(kneser_ney, "_share_out", lambda *_: (allowance, block))
        entries = entries_of(trained(sentences, folder, order=len(prune), prune=prune), folder)
    assert_same(entries, oracles.kneser_ney(sentences, len(prune), prune), 1e-5)
    assert_sums_to_one(entries)


@given(st.lists(st.integers(0, 9), min_size=1, max_size=200), st.integers(1, 40), st.integers(0, 1000))
def test_the_sorter_is_stable_and_its_blocks_are_bounded(keys, block, allowance):
    rows = np.array([(place, key) for place, key in enumerate(keys)], np.int32)
    with Scratch(allowance) as scratch:
        sorter = Sorter(scratch, Partition.of(np.bincount(keys, minlength=12), block), 1)
        for start in range(0, len(rows), block):
            sorter.put(rows[start : start + block])
        assert scratch.held <= allowance
        blocks = list(sorter)
    assert np.concatenate(blocks).tolist() == sorted(rows.tolist(), key=lambda row: row[1])
    assert max(map(len, blocks)) <= 2 * block


def test_a_small_text_warns_and_names_the_order(tmp_path, caplog):
    trained([["a", "b"]], tmp_path, order=2)
    assert "discounts for order 2" in caplog.text


@pytest.mark.parametrize("prune", [(0,), (0, 1)])
def test_a_fixed_vocabulary_is_listed_whole_and_the_rest_is_unknown(prune, tmp_path):
    sentences = random_sentences(0, 50)
    model = trained(sentences, tmp_path, words=["A", "b", "c", "never", "<UNK>"], prune=prune)
    entries = entries_of(model, tmp_path)
    assert model.words == ["<UNK>", "<s>", "</s>", "A", "b", "c", "never"]
    assert_sums_to_one(entries)
    mapped = [[{"a": "A", "b": "b", "c": "c"}.get(word, "<UNK>") for word in words] for words in sentences]
    assert entries == entries_of(trained(mapped, tmp_path, words=model.words, prune=prune), tmp_path)


def test_both_spellings_of_the_unknown_word_are_counted_as_one(tmp_path):
    mixed = entries_of(trained([["a", "<UNK>"], ["<unk>", "b"]], tmp_path), tmp_path)
    assert mixed == entries_of(trained([["a", "<unk>"], ["<unk>", "b"]], tmp_path), tmp_path)


def test_a_vocabulary_of_another_language_is_refused(tmp_path):
    with pytest.raises(InputError, match="Is the vocabulary for this language"):
        trained(random_sentences(0, 5), tmp_path, words=["один"])


def test_word_lists_come_from_lexicons_and_symbol_tables(tmp_path):
    (tmp_path / "lexicon.txt").write_text(";;; comment\n<eps> 0\nREAD\tR IY D\nREAD(2) R EH D\n(1) W AH N\n#0 7\n<s> 8")
    assert read_word_list(tmp_path / "lexicon.txt") == read_word_list(tmp_path) == ["READ", "(1)"]
