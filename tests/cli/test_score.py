import json
import re
import subprocess

import numpy as np
import pytest


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "data").mkdir()
    (tmp_path / "data/text").write_text("u1 one two three\nu2 four five\nu3 six\n")
    (tmp_path / "data/utt2spk").write_text("u1 ann\nu2 bo\nu3 ann\n")
    (tmp_path / "hyp").write_bytes(b"\xef\xbb\xbfu3 six\r\nu1 one too three oh\r\nu2 five")


@pytest.fixture
def random_pairs(tmp_path):
    """So few words that equally cheap alignments abound."""
    rng = np.random.default_rng(0)
    sides = [[" ".join(rng.choice(["a", "b", "cc", "d"], rng.integers(1, 25))) for _ in range(500)] for _ in range(2)]
    for name, lines in zip(["ref", "hyp"], sides, strict=True):
        (tmp_path / name).write_text("".join(f"u{n:03} {line}\n" for n, line in enumerate(lines)))
    return sides


def test_the_report(seqkit):
    assert seqkit("score", "wer", "data", "hyp", "--aligned", "-").out.splitlines() == [
        "u1 ref one two three ***",
        "u1 hyp one too three oh",
        "u1 op  C   S   C     I",
        "u1 #csid 2 1 1 0",
        "u2 ref four five",
        "u2 hyp ***  five",
        "u2 op  D    C",
        "u2 #csid 1 0 0 1",
        "u3 ref six",
        "u3 hyp six",
        "u3 op  C",
        "u3 #csid 1 0 0 0",
        "%WER 50.00 [ 3 / 6, 1 ins, 1 del, 1 sub ]",
        "%SER 66.67 [ 2 / 3 ]",
        "Scored 3 sentences, 0 not present in hyp.",
        "",
        "speaker  utterances  words  sub  del  ins   %WER",
        "ann               2      4    1    0    1  50.00",
        "bo                1      2    0    1    0  50.00",
    ]


def test_json_and_kaldis_arguments(seqkit):
    options = "--text", "--mode=present", "--utt2spk=ark:data/utt2spk", "--bootstrap", "--json"
    figures = json.loads(seqkit("score", "wer", *options, "ark:data/text", "ark,p:cat hyp |").out)
    assert (figures["wer"], figures["speakers"]["bo"]["deletions"]) == (50, 1)
    assert figures["interval"][0] <= 50 <= figures["interval"][1]


def test_what_stops_it(seqkit, tmp_path):
    assert "exit status 1" in seqkit("score", "wer", "data", "ark:cat hyp; false |", status=1).err
    assert "No such file" in seqkit("score", "wer", "data", "gone", status=1).err
    assert "No such file" in seqkit("score", "wer", "data", "hyp", "--utt2spk", "gone", status=1).err
    assert "overwritten" in seqkit("score", "wer", "data", "hyp", "--aligned", "./hyp", status=1).err
    (tmp_path / "few").write_text("u3 six\n")
    assert "2 hypotheses have no reference" in seqkit("score", "wer", "few", "hyp", status=1).err
    assert "%WER 0.00" in seqkit("score", "wer", "few", "hyp", "--max-skipped=1").out


@pytest.mark.parametrize("mode", ["all", "present"])
def test_the_output_is_kaldis(seqkit, kaldi, random_pairs, tmp_path, mode):
    (tmp_path / "hyp").write_text((tmp_path / "hyp").read_text().split("\n", 3)[3])
    arguments = f"--mode={mode}", "ark:ref", "ark:hyp"
    theirs = subprocess.run(["compute-wer", *arguments], env=kaldi, capture_output=True, text=True, check=True)
    assert seqkit("score", "wer", *arguments).out == theirs.stdout


def test_the_interval_is_near_kaldis(seqkit, kaldi, random_pairs):
    theirs = subprocess.run(["compute-wer-bootci", "ark:ref", "ark:hyp"], env=kaldi, capture_output=True, text=True)
    expected = [float(end) for end in re.search(r"\[ *([\d.]+), *([\d.]+) *\]", theirs.stdout).groups()]
    ours = json.loads(seqkit("score", "wer", "ref", "hyp", "--bootstrap", "--json").out)
    assert ours["interval"] == pytest.approx(expected, abs=0.3)


def test_rates_equal_jiwers(seqkit, random_pairs):
    jiwer = pytest.importorskip("jiwer")
    joined = [[line.replace(" ", "") for line in side] for side in random_pairs]
    words, characters = (json.loads(seqkit("score", "wer", "ref", "hyp", "--json", *o).out) for o in ([], ["--cer"]))
    assert words["wer"] == pytest.approx(100 * jiwer.wer(*random_pairs))
    assert characters["cer"] == pytest.approx(100 * jiwer.cer(*joined))
