import json

import numpy as np
import pytest

from seqkit.io.audio import Wave, read_audio, write_wav
from seqkit.io.tables import read_table, write_table
from seqkit.series import load


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    """A series that switches between two levels, and an archive and a CSV file of two classes."""
    monkeypatch.chdir(tmp_path)
    rng = np.random.default_rng(0)
    np.savetxt("levels.txt", 1e6 + 10 * np.repeat([0, 1] * 5, 20) + rng.normal(size=200))
    takes = {f"{name}{n}": level + rng.normal(size=(30, 2)) for name, level in (("lo", 0), ("hi", 3)) for n in range(3)}
    with write_table("takes.ark") as table:
        for key, take in takes.items():
            table[key] = take
    (tmp_path / "labels").write_text("".join(f"{key} {key[:2]}\n" for key in takes))
    rows = [f"{key},{t},{x},{y},{key[:2]}\n" for key, take in takes.items() for t, (x, y) in enumerate(take)]
    (tmp_path / "takes.csv").write_text("take,frame,x,y,height\n" + "".join(rows))


@pytest.mark.parametrize("kind", ["hmm", "hsmm", "ar", "ar-hmm", "kde-mm", "kde-hmm"])
def test_each_kind_trains_scores_and_samples_as_in_python(seqkit, kind):
    seqkit("series", "train", "--kind", kind, "levels.txt", "model")
    figures, model = json.loads(seqkit("series", "score", "--json", "model", "levels.txt").out), load("model")
    assert figures["samples"] == 200 - model.context
    assert figures["nats_per_sample"] == pytest.approx(model.score(np.loadtxt("levels.txt")) / figures["samples"])
    drawn = seqkit("series", "sample", "--length=5", "--seed=2", "model").out.split()
    assert list(map(float, drawn)) == pytest.approx(model.sample(5, seed=2)[0][:, 0], abs=1e-4)
    assert json.loads(seqkit("info", "--json", "model").out)["info"]["model"] == kind


def test_states_line_up_with_the_rows_and_can_be_followed(seqkit, tmp_path):
    lines = (tmp_path / "levels.txt").read_text().split()
    (tmp_path / "holed.txt").write_text("\n".join(["level", *lines[:50], "NA", *lines[51:]]))
    (tmp_path / "start.txt").write_text("\n".join(path := list(np.repeat(["1", "0"] * 5, 20))))
    seqkit("series", "train", "--states=2", "--states-from=start.txt", "holed.txt", "model")
    found = seqkit("series", "states", "--posteriors=shares.csv", "model", "holed.txt").out.split()
    assert found == [*path[:50], "NA", *path[51:]]
    assert np.genfromtxt("shares.csv", delimiter=",")[0] == pytest.approx([0, 1], abs=1e-6)
    seqkit("series", "sample", "--states-from=start.txt", "--write-states=taken.txt", "model", "new.txt")
    assert np.loadtxt("new.txt") == pytest.approx(np.loadtxt("levels.txt"), abs=7)
    assert (tmp_path / "taken.txt").read_text().split() == path
    seqkit("series", "sample", "--count=2", "--length=9", "--mean-only", "--write-states=two.csv", "model", "one.txt")
    assert (
        seqkit("series", "sample", "--states-from=two.csv", "--mean-only", "model").out
        == (tmp_path / "one.txt").read_text()
    )


def test_an_archive_and_a_csv_file_give_the_same_classifier(seqkit):
    seqkit("series", "train", "--states=2", "--labels=labels", "takes.ark", "one")
    seqkit("series", "train", "--states=2", "--sequence-column=take", "--label-column=height", "takes.csv", "other")
    figures = json.loads(seqkit("series", "score", "--json", "--labels=labels", "one", "takes.ark").out)
    assert (figures["sequences"], figures["wrong"], figures["predicted"]["hi1"]) == (6, 0, "hi")
    assert json.loads(seqkit("series", "score", "--json", "other", "takes.csv").out) == figures
    assert seqkit("series", "score", "--scores=all.csv", "one", "takes.ark").out.startswith("lo0 lo\nlo1 lo\n")
    assert np.genfromtxt("all.csv", delimiter=",")[1:, 2:].max(axis=1).sum() == pytest.approx(figures["log_likelihood"])

    seqkit("series", "states", "one", "takes.ark", "states.ark")
    assert [len(states) for _, states in read_table("states.ark")] == [30] * 6
    assert "hi, lo" in seqkit("series", "sample", "one", status=1).err
    for out in ("new.csv", "new.ark", "new.txt"):
        seqkit("series", "sample", "--label=hi", "--count=2", "--length=20", "other", out)
        assert [line.split()[1] for line in seqkit("series", "score", "other", out).out.splitlines()] == ["hi", "hi"]


def test_words_come_back_as_words_and_each_class_knows_them_all(seqkit, tmp_path):
    (tmp_path / "text").write_text("a1 x y x y x y\na2 y x y x\nb1 z z z x z\n")
    (tmp_path / "classes").write_text("a1 a\na2 a\nb1 b\n")
    seqkit("series", "train", "--emission=discrete", "--states=2", "--labels=classes", "ark:text", "model")
    assert seqkit("series", "score", "model", "ark:text").out == "a1 a\na2 a\nb1 b\n"
    assert set(seqkit("series", "sample", "--label=a", "--mean-only", "model").out.split()) == {"x", "y"}


def test_audio_in_and_out(seqkit):
    tone = 3000 * np.sin(0.3 * np.arange(900))
    write_wav("tone.wav", Wave(tone[:800], 8000))
    write_wav("dull.wav", Wave(tone, 4000))
    seqkit("series", "train", "--kind=ar", "--order=8", "tone.wav", "model")
    seqkit("series", "sample", "--mean-only", "--length=100", "model", "more.wav")
    assert read_audio("more.wav").rate == 8000
    assert read_audio("more.wav").samples == pytest.approx(tone[800:], abs=3)
    assert "4000 Hz" in seqkit("series", "score", "model", "dull.wav", status=1).err


@pytest.mark.parametrize(
    ("line", "status", "message"),
    [
        ("train --kind ar --states 3 levels.txt new", 2, "--states is not for a model of kind ar"),
        ("train --order -1 --kind ar levels.txt new", 1, "--order is -1"),
        ("train levels.txt levels.txt", 1, "would be overwritten"),
        ("train takes.csv new", 1, "takes.csv:2: column 1 (take)"),
        ("train --columns 1 takes.ark new", 1, "for a text or CSV file"),
        ("train --labels labels levels.txt new", 1, "read as text"),
        ("train --kind ar --order 40 takes.ark new", 1, "needs 41"),
        ("train model new", 1, "model file"),
        ("score model takes.ark", 1, "2 dimensions"),
        ("score levels.txt model", 1, "not a seqkit model"),
        ("score --particles 9 model levels.txt", 2, "--particles is not for"),
        ("sample --states-from levels.txt model", 2, "--states-from is not for"),
        ("sample model new.wav", 1, "trained on audio"),
    ],
)
def test_mistakes_are_named_and_leave_nothing(seqkit, tmp_path, line, status, message):
    seqkit("series", "train", "--kind=ar", "levels.txt", "model")
    assert message in seqkit("series", *line.split(), status=status).err
    assert not list(tmp_path.glob("*new*"))


def test_samples_are_limited_also_where_the_model_chooses_their_length(seqkit, monkeypatch):
    monkeypatch.setattr("seqkit.series.tasks.MAX_LENGTH", 2500)
    seqkit("series", "train", "--kind", "ar", "levels.txt", "model")
    assert "lower --count" in seqkit("series", "sample", "--count", 3, "model", status=1).err


@pytest.mark.parametrize("kind", ["hmm", "kde-mm", "kde-hmm"])
def test_no_more_iterations_are_reported_than_were_allowed(seqkit, kind):
    trained = seqkit("series", "train", "--json", "--kind", kind, "--num-iters", 2, "levels.txt", "model")
    assert json.loads(trained.out)["iterations"] == 2
