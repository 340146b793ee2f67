import json
import os
import struct
import subprocess

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from seqkit.errors import InputError
from seqkit.io.models import write_model
from seqkit.io.tables import Posterior, load_matrix, open_lookup, read_matrices, read_table, read_tokens, write_table

M = np.random.default_rng(0).normal(size=(12, 3)).astype(np.float32)


@pytest.fixture(autouse=True)
def _here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write(spec, table, **options):
    with write_table(spec, **options) as out:
        for key, item in table.items():
            out[key] = item


@pytest.mark.parametrize(
    ("source", "options", "form", "expected"),
    [(f"{name}.ark", [], "ark", f"{name}.ark") for name in ("mfcc", "cmvn", "vad", "ints", "post")]
    + [(f"{name}.ark", [], "ark,t", f"{name}.txt") for name in ("mfcc", "vad", "post")]
    + [(f"{name}.txt", [], "ark", f"{name}.ark") for name in ("vad", "ints", "post")]
    + [("mfcc.ark", ["--compress=true", f"--compression-method={m}"], "ark", f"mfcc-compressed{m}.ark") for m in "235"]
    + [("ranges.scp", [], "ark", "ranges.ark")],
)
def test_copies_equal_kaldis_byte_for_byte(seqkit, shared, tmp_path, source, options, form, expected):
    seqkit("table", "copy", *options, shared / "reference/kaldi" / source, f"{form}:out")
    assert (tmp_path / "out").read_bytes() == (shared / "reference/kaldi" / expected).read_bytes()


@pytest.mark.parametrize("method", "235")
def test_expansion_equals_kaldis(shared, method):
    stem = shared / f"reference/kaldi/mfcc-compressed{method}"
    assert_allclose(open_lookup(f"{stem}.ark")["slt"], open_lookup(f"{stem}-expanded.ark")["slt"], atol=2e-5)


def test_pipes_to_and_from_kaldi(seqkit, kaldi, shared, monkeypatch):
    monkeypatch.setenv("PATH", kaldi["PATH"])
    write("ark:| copy-feats ark:- ark,t:x", {"a": M, "empty": M[:0], "b": M})
    back = dict(read_matrices("ark:copy-feats --compress=true ark:x ark:- |"))
    assert back["empty"].shape == (0, 0)
    assert_allclose(back["b"], M, atol=0.03)
    seqkit("table", "copy", shared / "reference/kaldi/wav.scp", "w.scp")
    subprocess.run("wav-copy scp:w.scp ark:- | cmp - w.ark", shell=True, check=True)
    assert_array_equal(open_lookup("w.scp")["slt"].samples, open_lookup("w.ark")["slt"].samples)


def test_kaldiio_both_ways():
    kaldiio = pytest.importorskip("kaldiio")
    table = {"m": M, "d": M.astype(float), "v": M[0], "i": np.arange(4, dtype=np.int32)}
    write("ours.scp", table)
    kaldiio.save_ark("theirs.ark", table)
    for key, array in table.items():
        assert_array_equal(kaldiio.load_scp("ours.scp")[key], array, strict=True)
        assert_array_equal(open_lookup("theirs.ark")[key], array, strict=True)


@pytest.mark.parametrize("name", ["x.ark", "x.scp", "é x.npz", "x.txt", "x.ark.gz"])
def test_plain_paths(name):
    write(name, {"b": M, "a": M[:1]})
    assert [key for key, _ in read_matrices(name)] == ["b", "a"]
    assert_allclose(open_lookup(name)["a"], M[:1], rtol=1e-6)


@given(st.lists(st.lists(st.tuples(st.integers(0, 99), st.sampled_from([0.25, 1.0])), max_size=3), max_size=5))
def test_posteriors_round_trip(frames):
    for name in ("p.ark", "p.txt"):
        write(name, {"a": Posterior(frames), "b": Posterior(frames)})
        assert dict(read_table(name, "posterior")) == {"a": frames, "b": frames}


def test_text_as_users_save_it(tmp_path):
    (tmp_path / "text").write_bytes("\ufeffa [noise] é\r\n\r\nb\r\nc\u00a0007\u30002".encode())
    assert dict(read_tokens("text")) == {"a": ["[noise]", "é"], "b": [], "c": ["007", "2"]}


@pytest.mark.parametrize("method", [0, 2, 3])
def test_every_cut_is_refused(tmp_path, method):
    write("x.ark", {"a": M}, compress=method)
    data = (tmp_path / "x.ark").read_bytes()
    for end in range(1, len(data)):
        (tmp_path / "cut").write_bytes(data[:end])
        with pytest.raises(InputError):
            list(read_matrices("cut"))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"a \0BFM " + struct.pack("<bibi", 4, 2**31 - 1, 4, 2**31 - 1), "cut off or damaged"),
        (b"a [\n 1 2\n 3 nan ]\n", "'a': frame 1, column 1"),
        (b"a [\n 1 2\n 3 ]\n", "cannot be read"),
        (b"a [ 1 ]\na [ 2 ]\n", "x:2: the key 'a' is also at x:1"),
        (b"a x.ark:2\n", "write scp:"),
    ],
)
def test_bad_archives(tmp_path, content, message):
    (tmp_path / "x").write_bytes(content)
    with pytest.raises(InputError, match=message):
        list(read_matrices("x"))


def test_ranges_and_permissive_scp(tmp_path):
    write("x.ark", {"a": M})
    assert_array_equal(load_matrix("x.ark:2[2:13,1:1]"), M[2:, 1:2])
    (tmp_path / "s").write_text("a x.ark:2\nb gone.ark:2\nc x.ark:2[0:14]\n")
    assert list(dict(read_matrices("scp,p:s"))) == ["a"]
    with pytest.raises(InputError, match="s:2: 'b'"):
        list(read_matrices("scp:s"))


def test_failures_keep_the_earlier_output(seqkit):
    write("out.scp", {"old": M})
    write("x.ark", {"a": M})
    assert "status 3" in seqkit("table", "copy", "ark:(cat x.ark; exit 3) | cat |", "out.scp", status=1).err
    assert list(dict(read_matrices("out.scp"))) == ["old"]
    assert "does not belong" in seqkit("table", "copy", "out.ark", "x.scp", status=1).err
    seqkit("table", "copy", "touch ran |", "y.ark", status=1)
    assert sorted(os.listdir()) == ["out.ark", "out.scp", "x.ark"]


def test_a_stop_between_the_renames_leaves_no_stale_index(monkeypatch):
    write("ark,scp:x.ark,x.scp", {"old": M})
    replace = os.replace
    monkeypatch.setattr(os, "replace", lambda a, b: replace(a, b) if b.endswith(".ark") else 1 / 0)
    with pytest.raises(ZeroDivisionError):
        write("ark,scp:x.ark,x.scp", {"newer": M})
    assert os.listdir() == ["x.ark"]


def test_a_failed_writer_fails_its_reader():
    with pytest.raises(KeyError), write_table("ark:| cat >x") as out:
        out["a"] = M
        raise KeyError
    with pytest.raises(InputError, match="failed part of the way"):
        list(read_table("x"))


def test_subset_and_info(seqkit, tmp_path):
    write("x.ark", dict.fromkeys("abc", M), compress=1)
    (tmp_path / "keys").write_text("c spk\nb spk\n")
    seqkit("table", "subset", "--include", "keys", "--n=1", "ark:cat x.ark |", "y.ark")
    assert seqkit("table", "info", "--each", "y.ark").out == "b 12 3\n"
    figures = json.loads(seqkit("info", "--json", "y.ark").out)
    assert (figures["type"], figures["total_length"]) == ("compressed (CM)", 12)
    write_model("m", "toy", 2, {"sizes": {"states": 7}}, {"means": M})
    assert "    states  7\narrays\n  means  float32 (12, 3)" in seqkit("info", "m").out
    (tmp_path / "wav.scp").write_text("a a.wav\nb b.wav\n")
    assert json.loads(seqkit("info", "--json", ".").out)["utterances"] == 2


def test_a_text_matrix_with_bare_carriage_returns_is_told_so(seqkit, tmp_path):
    (tmp_path / "x.txt").write_bytes(b"a [\r 1 2 ]\rb [\r 3 4 ]\r")
    assert "carriage return" in seqkit("table", "info", tmp_path / "x.txt", status=1).err
