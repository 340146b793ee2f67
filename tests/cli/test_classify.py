import json
from pathlib import Path

import numpy as np
import pytest

from seqkit.io.tables import read_table, write_table

CENTRES = {"i": (300, 2300), "a": (750, 1200), "u": (320, 800)}
ROWS = [(v, f"s{n % 4}", f1 + 7 * n, f2 - 11 * n) for n in range(12) for v, (f1, f2) in CENTRES.items()]


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("vowels.csv").write_text("vowel,speaker,F1,F2\n" + "".join(",".join(map(str, row)) + "\n" for row in ROWS))
    with write_table("vowels.ark") as table:
        for n, row in enumerate(ROWS):
            table[f"u{n}"] = np.array(row[2:], np.float32)
    Path("labels").write_text("".join(f"u{n} {row[0]}\n" for n, row in enumerate(ROWS)))


@pytest.fixture
def trained(seqkit):
    seqkit("classify", "train", "--label-column", "vowel", "--group-column", 2, "--folds", 2, "vowels.csv", "v.mdl")


@pytest.mark.parametrize(
    "new", ["F2;note;F1\n800,5;x;330\n2250;y;310\n", "330 800.5\n310 2250\n", "?,x,330,800\n?,y,310,2250\n"]
)
def test_new_rows_are_matched_to_the_training_columns(seqkit, trained, new):
    Path("new.csv").write_text(new)
    assert seqkit("classify", "predict", "--posteriors", "p.csv", "v.mdl", "new.csv").out == "u\ni\n"
    posteriors = np.genfromtxt("p.csv", delimiter=",", names=True)
    assert posteriors["u"][0] > 0.7 < posteriors["i"][1]


def test_true_labels_give_an_error_rate(seqkit, trained):
    Path("test.csv").write_text("vowel,F1,F2\ni,300,2300\ni,750,1200\ne,500,1800\nu,320,800\n")
    result = seqkit("classify", "predict", "--json", "--label-column", "vowel", "v.mdl", "test.csv")
    assert json.loads(result.out) == {"examples": 4, "wrong": 2, "error": 50}
    assert "lacks the classes e" in result.err


def test_tables_of_vectors_and_of_matrices(seqkit):
    seqkit("classify", "train", "--method", "rvm", "--labels", "labels", "vowels.ark", "v.mdl")
    assert seqkit("classify", "predict", "v.mdl", "vowels.ark").out == Path("labels").read_text()
    with write_table("frames.ark") as table:
        table["x"], table["y"] = np.array([CENTRES["a"], CENTRES["u"]], np.float32), np.full((1, 2), 750, np.float32)
    Path("truth").write_text("x a i\ny a\n")
    result = seqkit("classify", "predict", "--labels", "truth", "--posteriors", "p.ark", "v.mdl", "frames.ark", "-")
    assert result.out.startswith("x a u\n")
    assert "of 3)" in result.err
    assert dict(read_table("p.ark"))["x"].sum(axis=1) == pytest.approx([1, 1])


@pytest.mark.parametrize(
    ("line", "status", "message"),
    [
        ("train vowels.csv o", 1, "--label-column"),
        ("train --label-column vowel vowels.csv o", 1, "vowels.csv:2: column 2 (speaker) has 's0'"),
        ("train --label-column 1 --columns 1-4 vowels.csv o", 1, "other columns than the label's"),
        ("train --label-column F1 --columns F2 vowels.csv o", 1, "Are these the labels?"),
        ("train --labels labels vowels.csv o", 2, "read as CSV"),
        ("train vowels.ark o", 2, "needs --labels"),
        ("train --labels labels --cost nan vowels.ark o", 1, "--cost"),
        ("train --labels labels --kernel poly --degree 9 --no-standardise vowels.ark o", 1, "too large"),
        ("train --labels labels --groups vowels.csv vowels.ark o", 1, "as in utt2spk"),
        ("train --labels labels ark:vowels.ark vowels.ark", 1, "overwritten"),
        ("predict v.mdl labels o", 1, "no column 'F1'"),
        ("predict --columns F1 v.mdl vowels.csv o", 1, "1 dimensions"),
    ],
)
def test_mistakes_get_messages(seqkit, trained, line, status, message):
    assert message in seqkit("classify", *line.split(), status=status).err
    assert not Path("o").exists()


def test_deterdings_vowels(seqkit, shared):
    train, test = (shared / "data" / "classics" / f"deterding-{part}.txt" for part in ("train", "test"))
    options = ["--columns", "4-13", "--label-column", 1]
    seqkit("classify", "train", *options, "--group-column", 2, "--no-standardise", "--gamma", 0.5, train, "d.mdl")
    assert json.loads(seqkit("classify", "predict", "--json", *options, "d.mdl", test).out)["error"] < 43.7  # 1-NN's
