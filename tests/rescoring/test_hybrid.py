from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from seqkit.acoustic.model import flat_start, write_acoustic_model
from seqkit.classifiers.model import read_classifier
from seqkit.frontend.chain import FrontEnd
from seqkit.frontend.source import FeatureSource
from seqkit.io.nbest import read_nbest
from seqkit.io.tables import read_matrices, read_tokens, write_table
from seqkit.markov.mixtures import single_gaussians
from seqkit.rescoring.segments import imposed, segment_vectors, wrong_segments

MEANS = {"SIL": (0, 0), "A": (9, 0), "B": (0, 9), "C": (9, 9)}
WORDS = {"ab": "AB", "ac": "AC", "ba": "BA", "bc": "BC"}
SAID = {f"u{n:02}": word for n, word in enumerate(list(WORDS) * 4)}


def frames_of(key):
    """Five frames of silence, the word's phones for 6 and 8 frames, and silence again."""
    means = np.repeat([MEANS[phone] for phone in ("SIL", *WORDS[SAID[key]], "SIL")], [5, 6, 8, 5], axis=0)
    return (means + np.random.default_rng(int(key[1:])).normal(0, 0.3, means.shape)).astype(np.float32)


@pytest.fixture
def run(seqkit, tmp_path, monkeypatch):
    """A recogniser whose lists put the wrong word first."""
    monkeypatch.chdir(tmp_path)
    model = flat_start(FrontEnd(FeatureSource(2), deltas=0, norm_means=False), list(MEANS), ["SIL"], *np.ones((2, 2)))
    means = np.repeat(np.array(list(MEANS.values()), float), 3, axis=0)
    write_acoustic_model("am.mdl", replace(model, mixtures=single_gaussians(means, np.full((12, 2), 9.0))))
    Path("lexicon").write_text("".join(f"{word} {' '.join(phones)}\n" for word, phones in WORDS.items()))
    with write_table("ark,scp:data/feats.ark,data/feats.scp") as table:
        for key in SAID:
            table[key] = frames_of(key)
    Path("data/text").write_text("".join(f"{key} {word}\n" for key, word in SAID.items()))
    Path("data/utt2spk").write_text("".join(f"{key} {key}\n" for key in SAID))
    rival = {"ab": "ac", "ac": "ab", "ba": "bc", "bc": "ba"}
    rows = (f"{key}\t1\t{rival[word]}\n{key}\t2\t{word}\n{key}\t3\t{'ab ' * 9}\n" for key, word in SAID.items())
    Path("lists").write_text("utterance\trank\twords\n" + "".join(rows))
    return lambda line, status=0: seqkit(*line.split(), status=status)


@given(st.integers(0, 9), st.integers(1, 11))
def test_sections_are_the_means_of_three_four_and_three_tenths(start, length):
    frames = np.random.default_rng(0).normal(size=(start + length + start % 2, 2))
    tenths = np.repeat(frames[start : start + length], 10, axis=0)
    expected = [*(part.mean(axis=0) for part in np.split(tenths, [3 * length, 7 * length])), [np.log(length)]]
    found = segment_vectors(frames, np.array([[start, start + length]]))
    assert found[0] == pytest.approx(np.concatenate(expected), abs=1e-5)


def test_wrong_segments_differ_in_phone_or_place():
    truth, found = np.array([[1, 0, 10], [2, 10, 20]]), np.array([[1, 0, 9], [3, 10, 20], [2, 17, 20], [3, 10, 20]])
    assert wrong_segments(found, truth).tolist() == [[2, 17, 20], [3, 10, 20]]


def test_an_imposed_segmentation_takes_the_phones_at_its_middles():
    own, model = np.array([[1, 0, 3], [2, 3, 6], [3, 6, 20]]), np.array([[7, 0, 8], [8, 8, 12], [9, 12, 20]])
    assert imposed(own, model).tolist() == [[2, 0, 8], [3, 8, 12], [3, 12, 20]]


def test_from_examples_to_the_right_words(run):
    run("nbest examples --negatives lists am.mdl lexicon data ex")
    assert dict(read_tokens("ex/labels"))["u00"] == ["SIL", "A", "B", "SIL"]
    assert "C" in dict(read_tokens("ex/negative-labels"))["u00"]
    run("classify train --folds 2 --labels ex/labels --negatives ex/negatives.ark ex/negative-labels ex/vectors.ark c")
    run("nbest segments am.mdl lexicon data lists seg")
    assert "16 hypotheses had no alignment" in run("nbest score --classifier c --segments seg lists scored").err

    model, lists = read_classifier("c"), next(read_nbest("scored"))
    vectors = segment_vectors(frames_of("u00"), np.array([[0, 5], [5, 11], [11, 19], [19, 24]]))
    expected = model.log_posteriors(model.decide(vectors))[range(4), [3, 0, 1, 3]].sum()
    assert lists.scores[1, :2] == pytest.approx([expected, 4], abs=1e-3)
    assert lists.scores[2].tolist() == lists.scores[0].tolist()
    assert run("nbest best --weights classifier=1 scored").out == Path("data/text").read_text()


@pytest.mark.parametrize(("option", "name"), [("", "lm"), ("--name mine", "mine")])
def test_a_language_model_and_a_classifier_score_in_one_run(run, option, name):
    run("nbest examples am.mdl lexicon data ex")
    run("classify train --folds 2 --labels ex/labels ex/vectors.ark c")
    run("nbest segments am.mdl lexicon data lists seg")
    unigrams = "".join(f"-1 {word}\n" for word in ["<s>", "</s>", *WORDS])
    Path("lm.arpa").write_text(f"\\data\\\nngram 1=6\n\n\\1-grams:\n{unigrams}\n\\end\\\n")
    run(f"nbest score {option} --lm lm.arpa lists first")
    run("nbest score --classifier c --segments seg first second")
    run(f"nbest score {option} --lm lm.arpa --classifier c --segments seg lists both")
    assert Path("both").read_text() == Path("second").read_text()
    assert next(read_nbest("both")).layout.columns[0] == name


def test_a_classifier_of_other_vectors_is_refused(run):
    Path("other.csv").write_text("x,label\n" + "0,A\n1,B\n" * 2)
    run("classify train --folds 2 other.csv c")
    with open("lists", "a") as file:
        file.write("unheard\t1\tab\n")
    run("nbest segments am.mdl lexicon data lists seg")
    assert "7 dimensions" in run("nbest score --classifier c --segments seg lists out", 1).err


@pytest.mark.parametrize("segmentation", ["first", "reference"])
def test_hypotheses_share_the_vectors_of_one_segmentation(run, segmentation):
    run(f"nbest segments --segmentation {segmentation} am.mdl lexicon data lists seg")
    first, second = (line.split("\t") for line in Path("seg/paths.tsv").read_text().splitlines()[1:3])
    assert first[4] == second[4]
    assert first[3] != second[3]
    assert len(dict(read_matrices("seg/vectors.ark"))["u00"]) == len(first[4].split())


def test_parts_that_do_not_belong_together_are_refused(run):
    run("nbest examples am.mdl lexicon data ex")
    run("classify train --folds 2 --labels ex/labels ex/vectors.ark c")
    run("nbest segments am.mdl lexicon data lists seg")
    Path("other").write_text("utterance\trank\twords\nu00\t1\tba ba\n")
    Path("strange").write_text("utterance\trank\twords\nx\t1\tba\n")
    assert "lacks the hypothesis 'ba ba'" in run("nbest score --classifier c --segments seg other out", 1).err
    assert "has no paths.tsv" in run("nbest score --classifier c --segments ex lists out", 1).err
    assert "go together" in run("nbest score --classifier c lists out", 2).err
    assert "no key is in both" in run("nbest segments am.mdl lexicon data strange seg", 1).err
    with open("seg/paths.tsv", "a") as file:
        file.write("u15\tba ba\t-1\tA\t99\n")
    assert "disagree about 'u15'" in run("nbest score --classifier c --segments seg lists out", 1).err
    assert not Path("out").exists()
