import json
import re
from pathlib import Path

import numpy as np
import pytest

from seqkit.causal.options import KINDS
from seqkit.io.models import read_model, write_model

EVEN = Path(__file__).parents[2] / "egs" / "causal-states" / "even.txt"


@pytest.fixture
def even(seqkit, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    seqkit("causal", "sample", "--length", 10_000, "--count", 3, EVEN, "even.txt")
    return "even.txt"


def test_the_even_process_from_text_to_samples(seqkit, even):
    seqkit("causal", "train", even, "m")
    info = json.loads(seqkit("info", "--json", "m").out)
    assert (info["states"], info["entropy_rate"]) == (2, pytest.approx(2 / 3, abs=0.01))
    scored = json.loads(seqkit("causal", "score", "--json", "m", even).out)
    assert (scored["symbols"], scored["bits_per_symbol"]) == (30_000, pytest.approx(2 / 3, abs=0.01))
    drawn = seqkit("causal", "sample", "m").out
    assert re.fullmatch(r"1?(0|11)*1?\n", drawn) and len(drawn) == 1001
    assert drawn == seqkit("causal", "sample", "m").out != seqkit("causal", "sample", "--seed", 1, "m").out
    assert seqkit("causal", "learnable", "m").out.startswith("inconclusive")
    assert json.loads(seqkit("causal", "learnable", "--json", "--noise", 0.01, "m").out)["verdict"] == "infinite"


def test_sweep(seqkit, even):
    options = ["--max-length", 4, "--kind", "cssr,rcs", "--resolution", 0.05, "--resolution", 0.9]
    rows = json.loads(seqkit("causal", "sweep", "--json", *options, even).out)["rows"]
    assert [row["states"] for row in rows] == [2, 3, 2, 2, 2, 3, 2, 2, 1, 1, 1, 1]
    assert "more than 2 states" in seqkit("causal", "sweep", "--max-states", 2, "--dev", even, even).out


def test_real_numbers_keep_their_bins(seqkit, tmp_path):
    values, model, drawn = tmp_path / "values.txt", tmp_path / "m", tmp_path / "drawn.txt"
    np.savetxt(values, np.arange(3000) % 3 + np.random.default_rng(0).uniform(0, 0.5, 3000))
    seqkit("causal", "train", "--bins", 3, values, model)
    seqkit("causal", "sample", model, drawn)
    assert sorted(np.loadtxt(drawn)[:3]) == pytest.approx([0.25, 1.25, 2.25], abs=0.03)
    assert json.loads(seqkit("causal", "score", "--json", model, drawn).out)["bits_per_symbol"] < 0.01


@pytest.mark.parametrize("kind", ["chain", "vlmm"])
def test_symbols_stay_text_in_a_drawing(seqkit, tmp_path, kind):
    (tmp_path / "s").write_text('"];x[a=" \\N &lt; end\\ \x07 ' * 100)
    seqkit("causal", "train", "--kind", kind, "--max-length", 1, tmp_path / "s", tmp_path / "m")
    lines = seqkit("causal", "draw", tmp_path / "m").out.splitlines()[3:-1]
    labels = [re.fullmatch(r'  \d+(?: -> \d+)? \[label="((?:[^"\\]|\\["\\n])*)"\];', line)[1] for line in lines]
    assert {r"\"];x[a=\" | 1", r"\\N | 1", "&amp;lt; | 1", r"end\\ | 1", "U+0007 | 1"} <= set(labels)


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        ("train even.txt even.txt", 1, "would be overwritten"),
        ("train --kind chain --resolution 0.1 even.txt new", 2, "only for --kind rcs"),
        ("train --significance 0 even.txt new", 1, "--significance must"),
        ("train --max-length 1 single.txt new", 1, "a single symbol"),
        ("train m new", 1, "this is a model file"),
        ("score even.txt m", 1, "not a seqkit model"),
        ("score m other.txt", 1, "such as 'x', are not in the model's alphabet"),
        ("sample even.txt new", 1, "is no arc of a process"),
        ("sweep --kind hmm even.txt", 1, "no kind 'hmm'"),
        ("learnable m", 1, "is a context tree"),
    ],
)
def test_mistakes(seqkit, even, arguments, status, message):
    Path("single.txt").write_text("0\n")
    Path("other.txt").write_text("0xx\n")
    seqkit("causal", "train", "--kind", "vlmm", even, "m")
    assert message in seqkit("causal", *arguments.split(), status=status).err
    assert not Path("new").exists()


@pytest.mark.parametrize("kind", KINDS[2:])
def test_every_array_of_a_model_is_checked(seqkit, even, kind):
    seqkit("causal", "train", "--kind", kind, "--max-length", 2, even, "m")
    model = read_model("m")
    for name, array in model.arrays.items():
        for wrong in (array[:-1], np.full_like(array, -1)):
            write_model("bad", model.kind, model.version, model.info, model.arrays | {name: wrong})
            assert "is damaged" in seqkit("causal", "sample", "bad", status=1).err


def test_a_discrete_hmm_can_be_tested(seqkit, tmp_path):
    from seqkit.series.hmm import HMM

    hmm = HMM(states=2, emission="discrete")
    hmm.fit((np.arange(400) // 10 % 2) ^ (np.arange(400) % 23 == 5)).save(tmp_path / "m")
    assert seqkit("causal", "learnable", tmp_path / "m").out.startswith("infinite")


@pytest.mark.parametrize(("column", "options"), [("sky", []), ("3", ["--bins", "2"])])
def test_a_column_of_a_spreadsheet(seqkit, even, column, options):
    """Sun and rain take turns, so there is nothing to be surprised by."""
    Path("days.csv").write_text("day,sky,mm\n" + "".join(f"{i},{['sun,0.0', 'rain,4.5'][i % 2]}\n" for i in range(400)))
    seqkit("causal", "train", "--max-length", 1, "--column", column, *options, "days.csv", "m")
    figures = json.loads(seqkit("causal", "score", "--json", "--column", column, "m", "days.csv").out)
    assert figures["symbols"] == 400
    assert figures["bits_per_symbol"] < 0.05


def test_a_discrete_hmm_keeps_its_words(seqkit, tmp_path):
    (tmp_path / "sky").write_text("sun\nsun\nrain\n" * 30)
    seqkit("series", "train", "--emission", "discrete", "--states", 2, tmp_path / "sky", tmp_path / "m")
    assert set(seqkit("causal", "sample", tmp_path / "m").out.split()) == {"sun", "rain"}


def test_an_hmm_too_large_to_spell_out_is_refused(seqkit, tmp_path):
    from seqkit.series.hmm import HMM

    HMM(states=100, emission="discrete", num_iters=0).fit(np.arange(1001), path=np.arange(1001) % 100).save(
        tmp_path / "m"
    )
    assert "seqkit series sample" in seqkit("causal", "sample", tmp_path / "m", status=1).err
