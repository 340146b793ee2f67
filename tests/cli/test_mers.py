import json
import os

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from seqkit import series
from seqkit.causal import storage
from seqkit.errors import InputError
from seqkit.io.models import write_model
from seqkit.mers.kinds import open_problem
from seqkit.mers.sheets import read_numbers
from tests.mers.test_ngrams import write_random_arpa

T2 = "0.9 0.1\n0.4 0.6\n"
T2_SQUARED = np.array([[0.995663, 0.004337], [0.557483, 0.442517]])
MARKET = "%%MatrixMarket matrix coordinate real general\n"


@pytest.fixture
def mers(seqkit, tmp_path, monkeypatch):
    """Run a line in an empty folder, where `text` is the file `in`. Gives the figures, or the message of a failure."""
    monkeypatch.chdir(tmp_path)

    def run(line, text=None, status=0):
        if text is not None:
            (tmp_path / "in").write_bytes(text.encode())
        outcome = seqkit("mers", *line.split(), "--json", status=status)
        return outcome.err if status else json.loads(outcome.out)

    return run


@pytest.mark.parametrize(
    "text",
    [
        T2,
        "\ufeff# a comment\r\n.9\t.1\r\n\r\n4e-1\t.6",
        "0,9;0,1\n0,4;0,6\n",
        ",dry,wet\ndry,0.9,0.1\nwet,0.4,0.6\n",
        ",0,1\n0,0.9,0.1\n1,0.4,0.6\n",
        "dry 0.9 0.1\nwet 0.4 0.6\n",
        "[ 0.9 0.1\n  0.4 0.6 ]\n",
        " [\n  0.9 0.1 \n  0.4 0.6 ]\n",
        "[[0.9, 0.1], [0.4, 0.6]]",
        "[[0.9, 0.1],\n [0.4, 0.6]]\n",
    ],
)
def test_a_matrix_as_people_save_it(mers, tmp_path, text):
    figures = mers("simplify --alpha 2 in out", text)
    found = [figures[name] for name in ("entropy_rate_before", "entropy_rate_after", "divergence")]
    assert found == pytest.approx([0.569387, 0.047615, 0.125060], abs=1e-6)
    before, after = read_numbers(tmp_path / "in"), read_numbers(tmp_path / "out")
    assert after.values == pytest.approx(T2_SQUARED, abs=1e-6)
    assert after[3:] == before[3:]  # headings, row names and brackets


def test_a_sparse_matrix_and_a_divergence(mers):
    from scipy.io import mmread

    figures = mers("simplify --divergence 0.12506 in out.mtx", MARKET + "2 2 4\n2 2 .6\n1 2 .1\n2 1 .4\n1 1 .9")
    assert (figures["alpha"], figures["divergence"]) == pytest.approx((2, 0.12506), abs=1e-4)
    assert mmread("out.mtx").toarray() == pytest.approx(T2_SQUARED, abs=1e-5)


def test_from_a_pipe_to_standard_output(seqkit):
    reader, writer = os.pipe()
    os.write(writer, T2.encode())
    os.close(writer)
    outcome = seqkit("mers", "simplify", "--alpha", 2, f"/dev/fd/{reader}", "-")
    os.close(reader)
    assert np.loadtxt(outcome.out.splitlines()) == pytest.approx(T2_SQUARED, abs=1e-6)
    assert "divergence" in outcome.err


def test_a_spectrum(mers):
    angle = np.linspace(0, np.pi, 65)
    rows = "".join(f"{w},{1 / (1.25 - np.cos(w))}\n" for w in angle)
    figures = mers("simplify --alpha 2 --keep-variance in out.csv", "frequency,power\n" + rows)
    assert (figures["divergence"], figures["variance_after"]) == pytest.approx((0.078909, 4 / 3), abs=1e-6)
    expected = np.c_[angle, 0.693 / (1 + 0.693**2 - 2 * 0.693 * np.cos(angle))]
    assert np.loadtxt("out.csv", delimiter=",", skiprows=1) == pytest.approx(expected, rel=1e-5)
    assert mers("simplify --alpha 2 in out", "4\n0\n1\n")["divergence"] == pytest.approx(0.139326, abs=1e-6)
    assert np.loadtxt("out").tolist() == [2, 0, 0.5]


@pytest.mark.parametrize(
    ("options", "text", "status", "message"),
    [
        ("", T2, 2, "either --alpha or --divergence"),
        ("--alpha 2 --divergence 0.1", T2, 2, "either"),
        ("--method threshold --alpha 2", T2, 2, "either --threshold"),
        ("--alpha 2 --keep-variance", T2, 1, "--keep-variance does not apply"),
        ("--method threshold --threshold 0.1", "1\n2\n3\n", 1, "not defined for a power spectrum"),
        ("--alpha 2", "0.9 0.4\n0.1 0.6\n", 1, "in:1: this row sums to 1.3, and not to 1; the columns do"),
        ("--alpha 2", "0.9 0.1\n1.4 -0.4\n", 1, "in:2: -0.4 is no probability"),
        ("--alpha 2", "0.9 0.1\n0.4 0.6\nnan 1\n", 1, "in:3: column 1 has 'nan'"),
        ("--alpha 2", "0.9 0.1\n0.4 0.6\n0.5 0.5\n", 1, "frequency does not rise"),
        ("--alpha 2", "0.5 0.2 0.3\n0.1 0.1 0.8\n", 1, "2 rows of 3"),
        ("--alpha 2", ",dry,wet\nwet,0.4,0.6\ndry,0.9,0.1\n", 1, "different orders"),
        ("--alpha 2", "3\n-20\n", 1, "decibels"),
        ("--alpha 2", MARKET + "2 2 2\n1 1 1\n3 1 1\n", 1, "Matrix Market"),
        ("--alpha 2", MARKET + "2 2 3\n1 1 0.\0\0\0", 1, "binary data"),
        ("--alpha 2", MARKET + "9999999999 9999999999 9999999999\n", 1, "Matrix Market"),
    ],
)
def test_refusals(mers, tmp_path, options, text, status, message):
    assert message in mers(f"simplify {options} in out", text, status)
    assert not (tmp_path / "out").exists()


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.lists(st.sampled_from(["0", "1", ".5", "1e308", "1e-320", "-1", "x", "[", ""]), max_size=3)))
def test_any_text_gives_finite_rates_or_a_message(tmp_path, rows):
    (tmp_path / "in").write_text("\n".join(map(" ".join, rows)))
    try:
        result = open_problem(tmp_path / "in").simplify("mers", 1000)
    except InputError:
        return
    assert np.isfinite(result[1:3]).all()


def test_chains_of_different_orders_on_a_curve(mers, seqkit, tmp_path):
    rng = np.random.default_rng(0)
    for name, order, chances in (("noisy", 2, [0.6, 0.3, 0.1]), ("clean", 1, [0.7, 0.3, 0])):
        (tmp_path / "text").write_text("".join(rng.choice(list("abc"), 20_000, p=chances)))
        seqkit("causal", "train", "--kind", "chain", "--max-length", order, "text", name)
    points = mers("curve --alphas 1,2 --thresholds 0.2,0.5 --reference clean --plot curve.svg noisy")["points"]
    assert [point["method"] for point in points] == ["mers"] * 2 + ["temperature"] * 2 + ["threshold"] * 2
    closed_form = [np.dot([0.7, 0.3], np.log2(np.divide([0.7, 0.3], q))) for q in ([0.6, 0.3], [36 / 46, 9 / 46])]
    assert [point["reference_divergence"] for point in points[:2]] == pytest.approx(closed_form, abs=0.02)
    assert points[-1]["reference_divergence"] is None and "temperature" in (tmp_path / "curve.svg").read_text()
    assert mers("curve --alphas 2 --reference noisy clean")["points"][0]["reference_divergence"] is None

    figures = mers("simplify --alpha 2 noisy out")
    assert storage.load("out").entropy_rate == pytest.approx(figures["entropy_rate_after"])
    assert "cannot be the reference" in mers("curve --reference in noisy", T2, 1)


@pytest.mark.parametrize("kind", ["ar", "hmm", "hsmm", "ar-hmm", "intermediate"])
def test_series_models_stay_of_their_kind(mers, kind):
    """One for each class. Simplifying twice by 2 narrows the Gaussians as simplifying once by 4 does."""
    values = np.tile(np.linspace(0, 3, 30), 4) + np.random.default_rng(0).normal(0, 0.3, 120)
    design = series.kinds.model_class(kind)(**({} if kind == "ar" else {"states": 2, "num_iters": 2}))
    series.SeriesClassifier.fit(design, values, [30] * 4, "aabb").save("in")
    first, second = mers("simplify --alpha 2 in out"), mers("simplify --alpha 2 out twice")
    assert first["entropy_rate_after"] == pytest.approx(second["entropy_rate_before"])
    assert first["divergence"] > 0.1393 and ("approximation" in first) == (kind != "ar")
    given, new = (series.load(name).models["b"] for name in ("in", "twice"))
    spread = next(name for name in given.shapes() if "variance" in name)
    assert new.kind == kind and getattr(new, spread) == pytest.approx(getattr(given, spread) / 4)


def test_other_models_are_refused_by_name(mers):
    series.KDEMM(num_iters=0).fit(np.random.default_rng(0).normal(size=50)).save("in")
    assert "'kde-mm', which cannot be simplified" in mers("simplify --alpha 2 in out", status=1)
    write_model("in", "classifier", 1, {}, {})
    assert "'classifier', which cannot be simplified" in mers("simplify --alpha 2 in out", status=1)


def test_sentences_of_one_length_from_a_simplified_model(mers, seqkit, tmp_path):
    write_random_arpa(tmp_path / "in", 0)
    figures = mers("simplify --divergence 1 in out.bin")
    assert figures["divergence"] == pytest.approx(1, abs=1e-5) and figures["unit"] == "bits a sentence"
    assert figures["words_per_sentence_after"] < figures["words_per_sentence_before"]
    lines = seqkit("lm", "sample", "--length", 12, "--count", 5, "out.bin").out.splitlines()
    assert [len(line.split()) for line in lines] == [12] * 5


def test_the_class_that_cannot_be_simplified_is_named(mers):
    values = np.random.default_rng(0).normal(size=120) + np.append(np.zeros(60), 1.2 ** np.arange(60))
    series.SeriesClassifier.fit(series.AR(order=1), values, [60, 60], ["calm", "wild"]).save("in")
    assert "class 'wild': the AR model is unstable" in mers("simplify --alpha 2 in out", status=1)
