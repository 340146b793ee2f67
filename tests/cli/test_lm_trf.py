import json
import os
import random

import pytest

from seqkit.lm import checkpoints
from seqkit.lm.trf import approximation
from seqkit.lm.trf.model import read_trf

KINDS = [("the", "a"), ("cat", "dog", "owl"), ("sees", "hears")]
QUICK = "--num-iters=30", "--num-samples=8", "--num-chains=3", "--num-classes=4"


@pytest.fixture(autouse=True)
def text(tmp_path, monkeypatch):
    """Sentences such as `the cat sees` and `a dog hears the owl`, and two words that occur once."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("SEQKIT_THREADS", "1")
    rng = random.Random(0)
    lines = [" ".join(rng.choice(KINDS[i % 3]) for i in range(rng.choice([3, 5]))) for _ in range(100)]
    (tmp_path / "text").write_text("\n".join([*lines, "the yak sees the emu"]))


def test_classes_cover_every_word(seqkit):
    rows = dict(line.split("\t") for line in seqkit("lm", "classes", "--num-classes=3", "text", "-").out.splitlines())
    found = {frozenset(word for word in rows if rows[word] == label) for label in rows.values()}
    assert found == set(map(frozenset, [KINDS[0], (*KINDS[1], "<unk>", "yak", "emu"), KINDS[2]]))


def test_a_model_learns_the_grammar_and_serves_every_command(seqkit, tmp_path):
    options = "--num-iters=300", "--num-samples=20", "--num-chains=2", "--learning-rate=0.01", "--num-classes=3"
    seqkit("lm", "train-trf", *options, "--dev=text", "--plot=progress.svg", "text", "trf.mdl")
    assert "held-out text" in (tmp_path / "progress.svg").read_text()
    assert json.loads(seqkit("info", "--json", "trf.mdl").out)["info"]["types"] == ["w", "c", "ws", "cs", "cpw"]

    assert "training estimate" in seqkit("lm", "perplexity", "trf.mdl", "text").out
    seqkit("lm", "normalize", "trf.mdl", "exact.mdl")
    figures = json.loads(seqkit("lm", "perplexity", "--json", "exact.mdl", "text").out)
    assert figures["normalisers"] == "exact"
    assert 2.1 < figures["perplexity"] < 2.6  # the grammar's is 2.2, and with no weights it is 6

    drawn = [line.split() for line in seqkit("lm", "sample", "--count=10", "trf.mdl").out.splitlines()]
    assert sum(all(word in KINDS[i % 3] for i, word in enumerate(words)) for words in drawn) >= 7

    (tmp_path / "lists").write_text("u\t1\t0\tcat the sees\nu\t2\t0\tthe gnu sees\nu\t3\t0\tthe cat sees\n")
    rows = [line.split("\t") for line in seqkit("nbest", "score", "--lm=trf.mdl", "lists").out.splitlines()[1:]]
    assert float(rows[0][3]) < float(rows[1][3]) < float(rows[2][3])
    assert [row[4] for row in rows] == ["0", "1", "0"]


def test_neither_threads_nor_a_class_file_change_the_model(seqkit, tmp_path, monkeypatch):
    monkeypatch.setattr(approximation, "_BLOCK", 100)
    seqkit("lm", "train-trf", *QUICK, "text", "one.mdl")
    seqkit("lm", "train-trf", *QUICK, "--seed=1", "text", "other.mdl")
    monkeypatch.setenv("SEQKIT_THREADS", "3")
    seqkit("lm", "classes", QUICK[-1], "text", "classes")
    seqkit("lm", "train-trf", *QUICK[:-1], "--classes=classes", "text", "three.mdl")
    one, other, three = ((tmp_path / f"{name}.mdl").read_bytes() for name in ("one", "other", "three"))
    assert other != one == three


@pytest.mark.parametrize(("change", "resumes"), [((), True), (("--l2=0.5",), False)])
def test_an_interrupted_run_goes_on_to_the_same_model(seqkit, tmp_path, monkeypatch, change, resumes):
    seqkit("lm", "train-trf", *QUICK, *change, "text", "whole.mdl")
    iterate = approximation.Approximation.iterate

    def interrupted(search, iteration, spread):
        if iteration == 25:
            raise KeyboardInterrupt
        return iterate(search, iteration, spread)

    with monkeypatch.context() as patch:
        patch.setattr(checkpoints, "SECONDS", 0)
        patch.setattr(approximation.Approximation, "iterate", interrupted)
        seqkit("lm", "train-trf", *QUICK, "text", "parts.mdl", status=130)
    messages = seqkit("lm", "train-trf", *QUICK, *change, "text", "parts.mdl").err

    assert ("checkpoint at iteration 20" in messages) == resumes
    assert (tmp_path / "parts.mdl").read_bytes() == (tmp_path / "whole.mdl").read_bytes()
    assert sorted(os.listdir()) == ["parts.mdl", "text", "whole.mdl"]


@pytest.mark.parametrize("features", ["w", "c", "cpw", "W, wsh,csh"])
@pytest.mark.parametrize("content", ["yes\nno no\nyes\n<s> </s>\n", "a b c " * 9])
def test_odd_texts_and_feature_sets(seqkit, tmp_path, features, content):
    (tmp_path / "text").write_text(content)
    seqkit("lm", "train-trf", *QUICK, "--max-words=7", f"--features={features}", "text", "trf.mdl")
    assert -120 < float(seqkit("lm", "score", "trf.mdl", "text").out.split()[1]) < 0


def test_long_sentences_are_cut_evenly(seqkit, tmp_path):
    (tmp_path / "text").write_text("a b " * 5)
    assert "cut 1 sentences" in seqkit("lm", "train-trf", *QUICK, "--max-words=4", "text", "trf.mdl").err
    assert read_trf("trf.mdl").shares == pytest.approx([0, 0, 2 / 3, 1 / 3])


@pytest.mark.parametrize(
    ("args", "status", "message"),
    [
        (["train-trf", "--features=w+x", "text", "m"], 1, "choose among w, c, ws"),
        (["train-trf", "--features=wsh", "--max-words=3", "text", "m"], 1, "too short for any of these"),
        (["train-trf", "--l2=0", "text", "m"], 1, "--l2 is 0"),
        (["train-trf", "--learning-rate=0", "text", "m"], 1, "--learning-rate is 0"),
        (["train-trf", "--min-count=999", "text", "m"], 1, "lower --min-count"),
        (["train-trf", "--plot=x.gif", "text", "m"], 1, ".png or .svg"),
        (["train-trf", "--classes=c", "--num-classes=3", "text", "m"], 2, "either --classes or --num-classes"),
        (["train-trf", "text", "more"], 1, "Name the output last"),
        (["classes", "text", "more"], 1, "Name the output last"),
        (["normalize", "text", "m"], 1, "not a seqkit model"),
    ],
)
def test_mistakes(seqkit, tmp_path, args, status, message):
    (tmp_path / "more").write_text("the cat sees\n")
    assert message in seqkit("lm", *args, status=status).err
    assert sorted(os.listdir()) == ["more", "text"]
