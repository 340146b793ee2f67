import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from seqkit.lm.interpolation import Interpolation
from seqkit.lm.kinds import read_language_model
from seqkit.scoring.wer import word_errors

LISTS = "u1\t1\t-1.0\ta c\nu1\t2\t-1.2\ta b\nu1\t3\t-3\t\nu2\t1\t-2\tb zz\nu2\t2\t-2.1\t<s> b </s>\n"


def arpa(**probabilities):
    lines = [f"{np.log10(p)}\t{ {'end': '</s>', 'unk': '<unk>'}.get(w, w) }" for w, p in probabilities.items()]
    return "\n".join(["\\data\\", f"ngram 1={len(lines) + 1}", "", "\\1-grams:", "-99\t<s>", *lines, "", "\\end\\\n"])


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("lists").write_text(LISTS)
    Path("ref").write_text("u1 a b\nu2 b\n")
    Path("one.arpa").write_text(arpa(a=0.3, b=0.4, c=0.05, end=0.2, unk=0.05))
    Path("two.arpa").write_text(arpa(a=0.5, b=0.1, end=0.3, unk=0.1))


def table(text):
    header, *rows = (line.split("\t") for line in text.splitlines())
    return {name: [row[column] for row in rows] for column, name in enumerate(header)}


def numbers(cells):
    return np.array(cells, float)


def test_the_pipeline(seqkit):
    seqkit("nbest", "import", "lists", "nbest")
    assert Path("nbest").read_text() == "utterance\trank\tscore\twords\n" + LISTS
    seqkit("nbest", "score", "--lm", "one.arpa", "nbest", "scored.gz")
    twice = table(seqkit("nbest", "score", "--lm", "one.arpa", "scored.gz").out)
    assert list(twice) == ["utterance", "rank", "score", "lm", "lm_oov", "lm2", "lm2_oov", "words"]
    expected = np.log(0.2 * np.array([0.3 * 0.05, 0.3 * 0.4, 1, 0.4 * 0.05, 0.4]))
    assert numbers(twice["lm"]) == pytest.approx(expected, abs=1e-4)
    assert twice["lm_oov"] == list("00010")
    tuned = json.loads(seqkit("nbest", "tune", "--json", "scored.gz", "ref", "weights").out)
    assert (tuned["first_best_errors"], tuned["errors"], tuned["words"]) == (2, 0, 3)
    assert seqkit("nbest", "best", "--weights", "weights", "scored.gz").out == "u1 a b\nu2 <s> b </s>\n"
    assert seqkit("nbest", "best", "scored.gz").out == "u1 a c\nu2 b zz\n"
    assert seqkit("nbest", "best", "--weights=score=1,words=-2", "nbest").out == "u1\nu2 <s> b </s>\n"
    oracle = json.loads(seqkit("nbest", "oracle", "--json", "nbest", "ref", "closest").out)
    assert (oracle["errors"], oracle["first_best_errors"], Path("closest").read_text()[:7]) == (0, 2, "u1 a b\n")


def test_models_are_interpolated_word_by_word(seqkit):
    Path("lists").write_text(LISTS.replace("a c", "A c"))
    found = table(seqkit("nbest", "score", "--lm=one.arpa", "--lm=two.arpa", "--mix=.75,.25", "--name=m", "lists").out)
    a, b, c, end, unknown = np.array([[0.3, 0.5], [0.4, 0.1], [0.05, 0], [0.2, 0.3], [0.05, 0.1]]) @ [0.75, 0.25]
    assert numbers(found["m"]) == pytest.approx(np.log(end * np.array([a * c, a * b, 1, b * unknown, b])), abs=1e-4)


def test_a_model_of_whole_sentences_is_interpolated_by_sentences():
    one, two = map(read_language_model, ("one.arpa", "two.arpa"))
    two.whole_sentences = True
    mixed = Interpolation([one, two], [0.5, 0.5])
    tokens = np.array([mixed.words.index(word) for word in ("a", "b", "</s>", "</s>")])
    expected = [(0.3 * 0.4 * 0.2 + 0.5 * 0.1 * 0.3) / 2, 0.25]
    assert 10 ** np.add.reduceat(mixed.logprobs(tokens), [0, 3]) == pytest.approx(expected)


def test_minimum_bayes_risk_by_enumeration(seqkit):
    rng = np.random.default_rng(0)
    lists = [[(rng.normal(), list(rng.choice(list("abc"), rng.integers(5)))) for _ in range(n)] for n in (1, 6, 9, 7)]
    rows = [f"u{u}\t{r}\t{x}\t{' '.join(w)}\n" for u, hyps in enumerate(lists) for r, (x, w) in enumerate(hyps, 1)]
    Path("lists").write_text("".join(rows))

    def risk(words, hyps):
        return sum(np.exp(x / 2) * word_errors({"u": other}, {"u": words}).errors for x, other in hyps)

    chosen = seqkit("nbest", "best", "--mbr", "--scale=0.25", "--weights=score=2", "lists").out
    expected = [min((words for _, words in hyps), key=lambda words: risk(words, hyps)) for hyps in lists]
    assert [line.split()[1:] for line in chosen.splitlines()] == expected
    assert chosen != seqkit("nbest", "best", "--weights=score=2", "lists").out


def test_tuning_keeps_an_order_that_the_columns_do_not_explain(seqkit):
    Path("lists").write_text("u1\t1\t1\ta b\nu1\t2\t2\ta c\nu2\t1\t2\tb\nu2\t2\t0\tc\n")
    assert "keep that order" in seqkit("nbest", "tune", "lists", "ref", "weights").err
    assert seqkit("nbest", "best", "--weights=weights", "lists").out == "u1 a b\nu2 b\n"


def test_import_gathers_rows_that_lie_apart(seqkit):
    Path("apart").write_text("".join(np.array(LISTS.splitlines(keepends=True))[[2, 4, 0, 3, 1]]))
    assert "nbest import" in seqkit("nbest", "best", "apart", status=1).err
    assert seqkit("nbest", "import", "apart").out.partition("\n")[2] == LISTS
    Path("twice").write_text(LISTS * 2)
    assert "rank 1 twice" in seqkit("nbest", "import", "twice", status=1).err


def test_import_from_htk(seqkit):
    entry = '"*/u1.rec"\n0 10 !ENTER -1.5\n10 20 \\\'EM -10\n20 30 B -2.25\n///\n0 30 C -20.0\n///\n.\n'
    Path("x.mlf").write_text(f"#!MLF!#\n{entry}")
    assert seqkit("nbest", "import", "x.mlf").out.splitlines()[1:] == [
        "u1\t1\t-13.75\t'EM B",
        "u1\t2\t-20\tC",
        "u1\t3\t0\t",
    ]


def test_import_from_kaldi(seqkit):
    Path("in").mkdir()
    written = {"words": "a-b-1 1 2 \na-b-10 \na-b-2 2\n", "ac_cost": "a-b-2 20\na-b-10 30.5\na-b-1 10\n"}
    for name, text in (
        written | {"lm_cost": "a-b-1 1\na-b-10 3\na-b-2 2\n", "words.txt": "<eps> 0\nx 1\ny 2\n"}
    ).items():
        Path("in", name).write_text(text)
    expected = "utterance\trank\tacoustic\tlm\twords\na-b\t1\t-10\t-1\tx y\na-b\t2\t-20\t-2\ty\na-b\t10\t-30.5\t-3\t\n"
    assert seqkit("nbest", "import", "in").out == seqkit("nbest", "import", "ark,t:in/words").out == expected
    Path("short").write_text("a-b-1 1\n")
    assert "no cost for 'a-b-10'" in seqkit("nbest", "import", "--graph-cost=short", "in/words", status=1).err
    Path("lattices").write_text("a-1 \n0\t1\t2\t1,10,1_1\n1\t2\t1\t0.5,2,1\n2\t1,0,\n\n")
    assert seqkit("nbest", "import", "--words=in/words.txt", "lattices").out.endswith("\na\t1\t-12\t-2.5\ty x\n")


def test_kaldis_own_lists_equal_those_of_its_lattices(seqkit, shared):
    folder = shared / "reference/kaldi"
    imported = table(seqkit("nbest", "import", folder / "nbest-words.txt").out)
    options = "--n=5", "--lm-weight=10", f"--words={folder}/words.txt"
    listed = table(seqkit("lattice", "nbest", *options, folder / "lattices.txt").out)
    assert sorted(imported["words"]) == sorted(listed["words"])
    for column in ("acoustic", "lm"):
        assert sorted(numbers(imported[column])) == pytest.approx(sorted(numbers(listed[column])), rel=1e-5)


def test_librispeech_lists(seqkit, shared):
    lists, ref = (shared / f"data/librispeech-nbest/dev-other.{name}" for name in ("nbest.tsv.gz", "ref.txt"))
    oracle = json.loads(seqkit("nbest", "oracle", "--json", lists, ref).out)
    assert (oracle["first_best_errors"], oracle["errors"]) == (8541, 6632)
    seqkit("lm", "train", "--order=4", shared / "data/librispeech/lm_text.txt", "lm.bin")
    seqkit("nbest", "score", "--lm=lm.bin", lists, "scored")
    for weights, errors in (("score=1,lm=0.2", 8354), ("score=1,lm=0.3,words=-0.5", 8331)):  # from KenLM
        seqkit("nbest", "best", "--weights", weights, "scored", "hyp")
        assert json.loads(seqkit("score", "wer", "--json", ref, "hyp").out)["errors"] == pytest.approx(errors, abs=2)
    assert json.loads(seqkit("nbest", "tune", "--json", "scored", ref, "weights").out)["wer"] <= 16.40


@pytest.mark.parametrize(
    ("line", "status", "message"),
    [
        ("score lists out", 2, "give a model"),
        ("score --lm one.arpa lists lists", 1, "overwritten"),
        ("score --lm one.arpa --name score lists out", 1, "already have a column"),
        ("score --lm one.arpa --lm two.arpa --mix 1,1 lists out", 1, "sum to 1"),
        ("best --weights lm=1 lists out", 1, "no column 'lm'"),
        ("best --weights ref lists out", 1, "ref:1: expected a column's name"),
        ("best --weights score=nan lists out", 1, "expected a column's name"),
        ("best --mbr lists out", 2, "needs --weights"),
        ("tune lists other out", 1, "Are they for the same data"),
        ("tune lists half out", 1, "1 of 2 utterances were skipped"),
        ("oracle lists half out", 1, "1 of 2 utterances were skipped"),
        ("import ref out", 1, "begin with the header"),
    ],
)
def test_what_stops_it(seqkit, line, status, message):
    Path("other").write_text("v a\n")
    Path("half").write_text("u1 a\n")
    assert message in seqkit("nbest", *line.split(), status=status).err
    assert not Path("out").exists()


@pytest.mark.process
def test_in_a_pipe():
    steps = ["import - ", "score --lm one.arpa - -", "best --weights score=1,lm=1,lm_oov=0,words=2 -"]
    line = " | ".join(f'"$0" -m seqkit nbest {step}' for step in steps)
    done = subprocess.run(["sh", "-c", line, sys.executable], input=LISTS, capture_output=True, text=True)
    assert done.stdout == "u1 a b\nu2 <s> b </s>\n"


@pytest.mark.process
def test_the_recipe():
    command = [sys.executable, "-m", "seqkit", "recipe", "rescore.sh", "--lm=one.arpa", "lists", "ref", "lists"]
    first, second = (subprocess.run([*command, "my work"], capture_output=True, text=True) for _ in range(2))
    assert Path("my work/test.hyp").read_text() == "u1 a b\nu2 <s> b </s>\n", first.stderr
    results = table(Path("my work/results.tsv").read_text())
    rates = {stage: wer for stage, wer in zip(results["stage"], results["wer"], strict=True) if wer}
    assert (rates, second.returncode, second.stderr) == ({"first_dev": "66.67", "best_dev": "0.00"}, 0, "")


def test_an_empty_lattice_among_linear_ones_is_named(seqkit, tmp_path):
    (tmp_path / "nbest.txt").write_text("u-1 \n0 1 a 1,2,1_1\n1\n\nu-2 \n\n")
    assert "nbest.txt: 'u-2': its lattice is empty" in seqkit("nbest", "import", tmp_path / "nbest.txt", status=1).err
