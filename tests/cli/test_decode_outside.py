"""Alignments out, and other models' scores in."""

import json
import shutil

import numpy as np
import pytest

from seqkit.acoustic.model import read_acoustic_model
from seqkit.cli.main import main
from seqkit.demo.corpus import make_corpus
from seqkit.errors import Tally
from seqkit.frontend.inputs import open_features
from seqkit.io.ctm import read_ctm
from seqkit.io.mlf import read_mlf
from seqkit.io.tables import read_int_vectors, read_tokens
from seqkit.markov.mixtures import log_likelihood_blocks, scorer


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    """The demo corpus, with a model and its log-likelihoods of test/."""
    folder = tmp_path_factory.mktemp("outside")
    make_corpus(folder, speakers=8, utterances=10)
    assert main(["hmm", "train-mono", *(str(folder / name) for name in ("train", "lexicon.txt", "mdl"))]) == 0
    model = read_acoustic_model(folder / "mdl")
    with open_features(folder / "test", model.front_end.source, Tally()) as features:
        frames = {key: features.prepared(i, model.front_end) for i, key in enumerate(features.keys)}
    blocks = {key: [b.copy() for b in log_likelihood_blocks(scorer(model.mixtures), x)] for key, x in frames.items()}
    np.savez(folder / "loglikes.npz", **{key: np.vstack(parts) for key, parts in blocks.items()})
    return folder


@pytest.fixture(autouse=True)
def at_home(home, monkeypatch):
    monkeypatch.chdir(home)


def decode(seqkit, *args, lexicon="lexicon.txt", model="mdl", status=0):
    *flags, source = args
    return seqkit("decode", *flags, model, lexicon, "lm.arpa", source, "-", status=status)


def align(seqkit, *flags, data="test", out="ali.ark", status=0):
    return seqkit("hmm", "align", "--retry-beam=1000", *flags, "mdl", "lexicon.txt", data, out, status=status)


def test_times_are_the_true_ones(seqkit, tmp_path):
    align(seqkit, "--ctm", tmp_path / "phones.ctm", "--word-ctm", tmp_path / "words.ctm", "--mlf", tmp_path / "mlf")
    for name in ("phones.ctm", "words.ctm"):
        ours, true = (
            [span for key, _, span in read_ctm(path) if key.startswith("test") and span.label != "SIL"]
            for path in (tmp_path / name, name)
        )
        assert [span.label for span in ours] == [span.label for span in true]
        errors = np.abs(np.subtract([span[1:] for span in ours], [span[1:] for span in true]))
        assert np.median(errors) < 0.015
        assert np.mean(errors < 0.04) > 0.9
    assert dict(read_tokens(tmp_path / "mlf")) == dict(read_tokens("test/text"))
    phones = [
        (key, label.names[0], label.start) for key, labels in read_mlf(tmp_path / "mlf").items() for label in labels
    ]
    assert phones == [(key, span.label, span.start) for key, _, span in read_ctm(tmp_path / "phones.ctm")]


def test_words_stay_as_typed_and_the_worst_fit_comes_first(seqkit, tmp_path):
    text = dict(read_tokens("test/text"))
    a, b, c, *_ = text
    typed = {a: ["<s>", *map(str.lower, text[a][:-1]), "Zürich", "</s>"], b: [], c: 40 * text[c]}
    shutil.copytree("test", "typed")
    with open("typed/text", "w", encoding="utf-8") as file:
        file.writelines(f"{key} {' '.join(words)}\n" for key, words in (text | typed).items())

    outcome = align(seqkit, "--word-ctm=-", "--scores", tmp_path / "scores", data="typed")

    assert [line.split()[4] for line in outcome.out.splitlines() if line.startswith((a, b, c))] == typed[a][1:-1]
    assert f"skipped '{c}'" in outcome.err
    scores = {key: float(score) for key, (score,) in read_tokens(tmp_path / "scores")}
    assert (next(iter(scores)), scores.keys()) == (b, text.keys() - {c})
    assert list(scores.values()) == sorted(scores.values())


@pytest.mark.parametrize("broken", ["--mlf=lexicon.txt/x", "--priors=/dev/full", "--targets=ark:/dev/full"])
def test_a_failure_leaves_all_outputs(seqkit, tmp_path, broken):
    files = [tmp_path / name for name in ("ali.ark", "ctm", "scores")]
    for file in files:
        file.write_text("earlier")
    align(seqkit, broken, "--ctm", files[1], "--scores", files[2], out=files[0], status=1)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["earlier"] * 3


def test_a_network_that_learnt_the_targets_gives_the_transcripts(seqkit, tmp_path):
    align(seqkit, "--targets", tmp_path / "targets.ark", "--priors", tmp_path / "priors")
    targets, pdfs = dict(read_int_vectors(tmp_path / "targets.ark")), read_acoustic_model("mdl").pdfs
    counts = 1 + np.bincount(np.concatenate(list(targets.values())), minlength=pdfs)
    opening, *priors, closing = (tmp_path / "priors").read_text().split()
    assert opening + closing == "[]"
    np.testing.assert_allclose(np.array(priors, float), counts / counts.sum(), rtol=1e-6)

    np.savez(tmp_path / "logits.npz", **{key: 30 * np.eye(pdfs)[pdf] for key, pdf in targets.items()})
    with open("test/text") as file:
        assert decode(seqkit, "--priors", tmp_path / "priors", tmp_path / "logits.npz").out == file.read()


def test_our_log_likelihoods_give_the_words_of_our_features(seqkit):
    words = decode(seqkit, "test").out
    assert len(words.split()) > 50
    assert decode(seqkit, "--loglikes", "loglikes.npz").out == words


@pytest.mark.parametrize("form", [np.log, np.asarray])
def test_priors_are_divided_out(seqkit, tmp_path, form):
    # Held within the range of a float32 probability.
    loglikes = {key: np.maximum(x - x.max(axis=1, keepdims=True), -40) for key, x in np.load("loglikes.npz").items()}
    np.savez(tmp_path / "plain.npz", **loglikes)
    expected = decode(seqkit, "--loglikes", tmp_path / "plain.npz").out
    priors = np.exp(np.random.default_rng(0).uniform(-20, 0, read_acoustic_model("mdl").pdfs))
    joint = {key: priors * np.exp(x) for key, x in loglikes.items()}
    np.savez(tmp_path / "out.npz", **{key: form(x / x.sum(axis=1, keepdims=True)) for key, x in joint.items()})
    np.savetxt(tmp_path / "priors", priors)
    assert decode(seqkit, "--priors", tmp_path / "priors", tmp_path / "out.npz").out == expected


def test_mistakes_get_hints(seqkit, tmp_path):
    np.savez(tmp_path / "narrow.npz", a=np.zeros((9, 13)))
    (tmp_path / "few").write_text("[ 1 2 3 ]")
    (tmp_path / "final.mdl").write_bytes(b"\0B<TransitionModel> <Topology> ")
    (tmp_path / "HCLG.fst").write_bytes(b"\xd6\xfd\xb2\x7e\6\0\0\0vector")
    assert "--loglikes" in decode(seqkit, "loglikes.npz", status=1).err
    assert "has 13 columns" in decode(seqkit, "--loglikes", tmp_path / "narrow.npz", status=1).err
    assert "has 3 numbers" in decode(seqkit, "--priors", tmp_path / "few", "loglikes.npz", status=1).err
    assert "docs/other-models.md" in decode(seqkit, "test", model=tmp_path / "final.mdl", status=1).err
    assert "needs no graph" in decode(seqkit, "test", model=tmp_path / "HCLG.fst", status=1).err
    assert "FST" in decode(seqkit, "test", lexicon=tmp_path / "HCLG.fst", status=1).err
    assert "the ARPA file" in seqkit("decode", "mdl", "lexicon.txt", tmp_path / "HCLG.fst", "test", "-", status=1).err


def test_a_kaldi_dict_folder(seqkit, tmp_path):
    shutil.copy("lexicon.txt", tmp_path)
    (tmp_path / "optional_silence.txt").write_text("SIL\n")
    (tmp_path / "silence_phones.txt").write_text("SIL\nSPN\n")
    assert decode(seqkit, "test", lexicon=tmp_path).out == decode(seqkit, "test").out


TOKENS = ["<s>", "<pad>", "|", *"ABCDEFGHIJKLMNOPQRSTUVWXYZ"]


def ctc_files(folder, blank="<pad>", form=np.asarray, ending="|"):
    """Tokens, a lexicon and logits of test/ in which every ninth letter is misheard. Returns the arguments."""
    (folder / "vocab.json").write_text(json.dumps({token: i for i, token in enumerate(TOKENS)}))
    with open("lexicon.txt") as file:
        words = {line.split()[0] for line in file if line[0].isalpha()}
    (folder / "letters").write_text("".join(f"{word} {' '.join(word)}\n" for word in words))
    outputs = {}
    for key, said in read_tokens("test/text"):
        path = [TOKENS.index(token) for letter in "|".join(said) + ending for token in (letter, blank, blank)]
        logits = 12 * np.eye(len(TOKENS))[path]
        logits[::27, TOKENS.index("Q")] = 14
        outputs[key] = form(logits)
    np.savez(folder / "logits.npz", **outputs)
    return "--ctc", folder / "vocab.json", folder / "letters", "lm.arpa", folder / "logits.npz", "-"


@pytest.mark.parametrize("form", [np.float16, lambda x: np.exp(x) / np.exp(x).sum(axis=1, keepdims=True)])
def test_ctc_mends_misheard_letters(seqkit, home, tmp_path, form):
    lattices = tmp_path / "lat"
    assert (
        seqkit("decode", "--lattices", lattices, *ctc_files(tmp_path, form=form)).out
        == (home / "test/text").read_text()
    )
    key, words = next(read_tokens("test/text"))
    seqkit("lattice", "ctm", lattices, tmp_path / "ctm")
    second = [span for name, _, span in read_ctm(tmp_path / "ctm") if name == key][1]
    assert second.start == pytest.approx(0.02 * 3 * (len(words[0]) + 1))


def test_ctc_with_another_blank(seqkit, home, tmp_path):
    arguments = ctc_files(tmp_path, blank="<s>")
    assert "the commonest token is '<s>'" in seqkit("decode", *arguments, status=1).err
    assert seqkit("decode", "--blank=<s>", *arguments).out == (home / "test/text").read_text()


def test_ctc_with_a_lexicon_of_phones(seqkit, tmp_path):
    flag, tokens, _, *rest = ctc_files(tmp_path)
    assert "`CAT C A T`" in seqkit("decode", flag, tokens, "lexicon.txt", *rest, status=1).err


def test_ctc_keeps_a_last_word_that_no_separator_follows(seqkit, home, tmp_path):
    arguments = ctc_files(tmp_path, form=lambda x: 3 * x, ending="")
    assert seqkit("decode", *arguments).out == (home / "test/text").read_text()
