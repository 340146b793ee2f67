import json
import os
import subprocess
import sys

import numpy as np
import pytest

from tests.lm.oracles import assert_sums_to_one, parse_arpa, random_sentences


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch, seqkit):
    monkeypatch.chdir(tmp_path)
    for seed, name in enumerate("ab"):
        (tmp_path / f"{name}.txt").write_text("".join(" ".join(words) + "\n" for words in random_sentences(seed, 40)))
        seqkit("lm", "train", f"{name}.txt", f"{name}.arpa")
    return tmp_path


def test_several_texts_and_keyed_text_train_the_same_model(seqkit, folder):
    lines = ((folder / "a.txt").read_text() + (folder / "b.txt").read_text()).splitlines()
    (folder / "text").write_text("".join(f"utt{n} <s> {line} </s>\r\n" for n, line in enumerate(lines)))
    assert seqkit("lm", "train", "a.txt", "b.txt", "-").out == seqkit("lm", "train", "--keys", "text", "-").out
    assert "--keys" in seqkit("lm", "train", "text", "-", status=1).err
    assert seqkit("lm", "score", "--keys", "a.arpa", "text").out.startswith("utt0\t-")


def test_every_form_holds_the_same_model(seqkit, folder):
    seqkit("lm", "copy", "a.arpa", "a.bin")
    seqkit("lm", "copy", "a.bin", "a.arpa.gz")
    seqkit("lm", "copy", "--binary", "a.arpa.gz", "model")
    seqkit("lm", "train", "a.txt", "direct.bin")
    assert (folder / "model").read_bytes() == (folder / "a.bin").read_bytes()
    for name in ("model", "direct.bin"):
        assert seqkit("lm", "copy", name, "-").out == (folder / "a.arpa").read_text()


def test_scores_add_up_to_the_perplexity(seqkit, folder):
    (folder / "test.txt").write_text("a b\n\nnew a\n")
    rows = np.loadtxt(seqkit("lm", "score", "a.arpa", "test.txt").out.splitlines())
    figures = json.loads(seqkit("lm", "perplexity", "--json", "a.arpa", "test.txt").out)
    assert rows[:, [0, 2]].tolist() == [[1, 0], [3, 1]]
    assert (figures["sentences"], figures["words"], figures["oov"]) == (2, 4, 1)
    assert figures["perplexity"] == pytest.approx(10 ** (-rows[:, 1].sum() / 6), rel=1e-5)


def test_mix_then_prune(seqkit, folder):
    weights = seqkit("lm", "mix", "--tune=b.txt", "a.arpa", "b.arpa", "tuned.arpa").err.split("tuned ")[1].split()[0]
    assert float(weights.split(",")[1]) > 0.9
    seqkit("lm", "mix", weights, "a.arpa", "b.arpa", "mixed.bin")
    seqkit("lm", "prune", "--size=50", "mixed.bin", "small.arpa")
    entries = parse_arpa(folder / "small.arpa")
    assert len(entries) == 50
    assert_sums_to_one(entries)


def test_samples_depend_on_the_seed_alone(seqkit):
    first, again, other = (seqkit("lm", "sample", "-n30", "--max-words=3", f"--seed={s}", "a.arpa").out for s in "112")
    assert first == again != other
    assert first.count("\n") == 30
    assert max(len(line.split()) for line in first.splitlines()) == 3


@pytest.mark.parametrize(
    ("line", "status", "message"),
    [
        ("train a.txt b.txt", 1, "no language model"),
        ("train a.arpa out", 1, "is a language model"),
        ("train --prune=1,0 a.txt out", 1, "--prune"),
        ("train --prune=x a.txt out", 2, "--prune"),
        ("train --order=99 a.txt out", 1, "order"),
        ("train --memory=1M a.txt out", 1, "256M"),
        ("train --memory=lots a.txt out", 2, "500M"),
        ("train --temp-dir=absent a.txt out", 1, "--temp-dir"),
        ("train a.txt absent out", 1, "absent"),
        ("mix a.arpa b.arpa out", 2, "--tune"),
        ("mix --weights=1 a.arpa out", 2, "two or more"),
        ("mix --weights=0.5,0.9 a.arpa b.arpa out", 1, "sum to 1"),
        ("mix --weights=nan,1 a.arpa b.arpa out", 1, "sum to 1"),
        ("prune a.arpa out", 2, "--threshold"),
        ("prune --size=2 a.arpa out", 1, "unigrams"),
        ("score a.txt a.arpa out", 1, "is a language model"),
        ("score a.txt b.txt out", 1, "not a language model"),
        ("score a.arpa a.txt b.arpa", 1, "is a language model"),
    ],
)
def test_mistakes_are_explained_and_write_nothing(line, status, message, seqkit, folder):
    before = {path: path.read_bytes() for path in folder.iterdir()}
    assert message in seqkit("lm", *line.split(), status=status).err
    assert {path: path.read_bytes() for path in folder.iterdir()} == before


@pytest.mark.process
def test_pipes_in_the_c_locale():
    def run(*args, data):
        command, environment = [sys.executable, "-m", "seqkit", "lm", *args], os.environ | {"LC_ALL": "C"}
        return subprocess.run(command, input=data, capture_output=True, check=True, env=environment).stdout

    binary = run("copy", "--binary", "-", "-", data=run("train", "-", "-", data="été\n".encode()))
    assert "été" in run("sample", "-", data=binary).decode().split()


@pytest.mark.process
@pytest.mark.skipif(sys.platform != "linux", reason="reads the peak from /proc")
def test_the_memory_limit_is_kept(folder, seqkit):
    """Unlimited, this text takes about 400 MB."""
    words = (30_000 ** np.random.default_rng(0).random((150_000, 20))).astype(int)
    np.savetxt(folder / "large.txt", words, "%d")
    program = (
        "import sys; from seqkit.cli.main import main; main(sys.argv[1:]); print(open('/proc/self/status').read())"
    )
    command = [sys.executable, "-c", program, "lm", "train", "--order=5", "--memory=256M", "large.txt", os.devnull]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "wrote" in done.stderr
    assert int(done.stdout.split("VmHWM:")[1].split()[0]) < 256 << 10
