"""A slip on the command line costs no file, and a file in the wrong place is called by its name."""

import os
from pathlib import Path

import numpy as np
import pytest

from seqkit.io.audio import Wave, write_wav
from seqkit.io.models import write_model
from seqkit.io.tables import read_matrices, write_table

SLF = "UTTERANCE=u\nN=2 L=1\nI=0 t=0\nI=1 t=1\nJ=0 S=0 E=1 W=A a=-1\n"


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    """Gives the function that reads all the files."""
    monkeypatch.chdir(tmp_path)
    with write_table("x.scp") as out:
        out["a"], out["b"] = np.eye(3, dtype="f4"), np.ones((3, 3), "f4")
    write_wav("a.wav", Wave(np.zeros(800, np.float32), 16000))
    write_model("m.mdl", "toy", 1, {}, {})
    Path("u.slf").write_text(SLF)
    Path("text").write_text("u A\n")
    Path("conf").write_text("--delta-order=1\n")
    Path("link").symlink_to("x.ark")
    return lambda: {path.name: path.read_bytes() for path in tmp_path.iterdir()}


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("feats deltas x.ark ./x.ark", "another name"),
        ("feats deltas ark:link ark,t:x.ark", "another name"),
        ("feats deltas scp:x.scp ark:x.ark", "input too"),
        ("table subset --first=1 x.ark x.scp", "input too"),
        ("table subset --first=1 scp:x.scp ark,scp:y.ark,x.scp", "another name"),
        ("feats cmvn --write-stats=x.ark x.ark", "another name"),
        ("transform pca --dim=1 x.ark x.ark", "another name"),
        ("lattice best --tune text u.slf text", "another name"),
        ("lattice oracle u.slf . text", "input too"),
        ("lattice best --tune text --write-config new u.slf ./new", "named twice"),
        ("transform pca --dim=1 x.ark text/a/b", "text is a file and not a folder"),
        ("feats deltas --config conf x.ark conf", "another name"),
        ("lattice ctm u.slf a.wav", "is a recording"),
        ("lattice ctm u.slf ark,t:-", "plain file"),
        ("lattice nbest u.slf |gzip", "plain file"),
        ("transform pca --dim=1 x.ark new/", "is a folder"),
        ("table copy m.mdl y.ark", "this is a model file, where a table"),
        ("lattice best x.ark", "this is a binary archive"),
        ("lm perplexity a.wav text", "this is audio"),
    ],
)
def test_a_slip_changes_no_file(seqkit, files, line, message):
    before = files()
    assert message in seqkit(*line.split(), status=1).err
    assert files() == before


def test_an_earlier_output_is_replaced(seqkit):
    for order in (1, 2):
        seqkit("feats", "deltas", f"--delta-order={order}", "x.scp", "y.scp")
    assert dict(read_matrices("y.scp"))["a"].shape == (3, 9)


def test_a_standard_stream_serves_once(seqkit, monkeypatch):
    with open("text") as stdin:
        monkeypatch.setattr("sys.stdin", stdin)
        assert "only once" in seqkit("score", "wer", "-", "-", status=1).err
    assert "only one output" in seqkit("table", "copy", "--write-num-frames=-", "x.ark", "ark,t:-", status=1).err


def test_a_choice_is_no_file(seqkit):
    seqkit("lattice", "copy", "--format", "slf", "u.slf", "slf")
    assert "W=A" in Path("slf").read_text()


def test_an_archive_that_is_written_alone_renews_its_index(seqkit):
    """Entries of one size would leave the old offsets readable, and wrong."""
    Path("z.txt").write_text("b [\n 1 1 1\n 1 1 1\n 1 1 2 ]\nc [\n 5 5 5\n 5 5 5\n 5 5 5 ]\n")
    seqkit("table", "copy", "z.txt", "ark:x.ark")
    assert {key: matrix.sum() for key, matrix in read_matrices("x.scp")} == {"b": 10, "c": 45}


def test_a_script_that_also_names_other_files_is_left_alone(seqkit):
    Path("x.scp").write_text(script := f"a {os.path.abspath('x.ark')}:2\nb a.wav\n")
    seqkit("table", "copy", "text", "ark:x.ark")
    assert Path("x.scp").read_text() == script
