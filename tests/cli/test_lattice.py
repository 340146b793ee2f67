import json
import subprocess

import pytest

SLF = """VERSION=1.0
UTTERANCE=data/u1.mfc
base=10 lmscale=10 wdpenalty=0
NODES=4 LINKS=4
I=0 t=0.00 W=!NULL
I=1 t=0.50 W=\\'EM
I=2 t=0.50 W=caf\\303\\251
I=3 t=0.90 W=</s>
J=0 S=0 E=1 a=-10 l=-2
J=1 S=0 E=2 a=-23 l=-1
J=2 S=1 E=3
J=3 S=2 E=3
"""


@pytest.fixture(autouse=True)
def _in_tmp(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def table(text):
    return {line.split()[0]: line.split()[1:] for line in text.splitlines()}


@pytest.mark.parametrize("text", [SLF, "\ufeff\n" + SLF.replace("\n", "\r\n").strip()])
def test_htk_words_on_nodes(seqkit, tmp_path, text):
    (tmp_path / "x").write_bytes(text.encode())
    assert table(seqkit("lattice", "best", "x").out) == {"u1": ["'EM"]}
    assert table(seqkit("lattice", "best", "--lm-weight=14", "x").out) == {"u1": ["café"]}
    assert seqkit("lattice", "ctm", "x").out == f"u1 1 0.000 0.500 'EM {1 / (1 + 10**-0.3):.3f}\n"


def test_tuned_weights_are_a_config_file(seqkit, tmp_path):
    (tmp_path / "x").write_text(SLF + SLF.replace("u1", "u2"))
    (tmp_path / "ref").write_text("u1 café\nu2 café\n")
    expected = {"u1": ["café"], "u2": ["café"]}
    for mode in ("--mbr", "--no-mbr"):
        assert table(seqkit("lattice", "best", mode, "--tune=ref", "--write-config=conf", "x").out) == expected
        assert table(seqkit("lattice", "best", "--config=conf", "x").out) == expected


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "holds no utterances"),
        (b"u \n\n", "is empty"),
        (b"u \n0 1 5 1,1,\n1 2 5 1,1,\n2 1 5 1,1,\n2 1,1,\n\n", "cycle"),
        (b"u \n0 1 5 1,1,\n2 3 5 1,1,\n3\n\n", "no path"),
        (b"u \n0 1 5 1,1,\n0 2 5 1,1,\n1\n", "cut off"),
        (b"u \n0 1 5 nan,1,\n1\n\n", "NaN"),
        (b"u \xd6\xfd\xb2\x7e\x06\0\0\0vector", "lattice-copy"),
        (SLF.encode()[:-12], "cut off"),
        (2 * SLF.encode(), "keep one"),
    ],
)
def test_bad_lattices_are_named_and_nothing_is_written(seqkit, tmp_path, content, message):
    (tmp_path / "x").write_bytes(content)
    assert message in seqkit("lattice", "copy", "x", "out", status=1).err
    assert not (tmp_path / "out").exists()


def test_other_tools_slf(seqkit, shared):
    folder = shared / "reference/formats/slf"
    for name in ("hoy_words_on_links.slf", "hoy_kaldi.lat.txt"):
        rows = [
            row.split("\t")
            for row in seqkit("lattice", "nbest", "--n=99", "--lm-weight=1", folder / name).out.splitlines()
        ]
        assert rows[0] == ["utterance", "rank", "acoustic", "lm", "lexical", "words"]
        assert (len(rows), rows[1][-1], sum(map(float, rows[1][2:5]))) == (11, "H O Y", -250)
        assert table(seqkit("lattice", "best", "--lm-weight=10", folder / name).out) == {"hoy": ["EIGHT", "OH", "ONE"]}
    ctm = seqkit("lattice", "ctm", "--no-mbr", folder / "hoy_words_on_nodes.slf").out.splitlines()
    assert 1.9 <= float(ctm[-1].split()[2]) <= 1.95  # PocketSphinx's times are those at which words begin


def test_nbest_equals_kaldis(seqkit, shared):
    folder = shared / "reference/kaldi"
    words, graph = (table((folder / f"nbest-{name}.txt").read_text()) for name in ("words", "graph-cost"))
    rows = seqkit("lattice", "nbest", "--n=5", "--lm-weight=10", folder / "lattices.txt").out.splitlines()[1:]
    found = {(key, string): -float(lm) for key, _, _, lm, _, string in (row.split("\t") for row in rows)}
    expected = {(key.rpartition("-")[0], " ".join(words[key])): float(graph[key][0]) for key in words}
    assert found == pytest.approx(expected, abs=1e-3)


def test_beside_kaldis_programs(seqkit, shared, kaldi, tmp_path):
    def run(line):
        return subprocess.run(line, shell=True, env=kaldi, capture_output=True, text=True, check=True).stdout

    def lists(path):
        return [row.split("\t")[-1] for row in seqkit("lattice", "nbest", "--n=999", path).out.splitlines()]

    (tmp_path / "in").write_bytes((shared / "reference/kaldi/lattices.txt").read_bytes())
    seqkit("lattice", "copy", "in", "ours.lat")
    seqkit("lattice", "copy", "ours.lat", "ark,t:back")
    ctm = "lattice-to-ctm-conf --inv-acoustic-scale=15 --confidence-digits=3 ark:{} -"
    assert run(ctm.format("back")) == run(ctm.format("in"))
    ours = [line.split() for line in seqkit("lattice", "ctm", "ours.lat").out.splitlines()]
    theirs = [line.split() for line in run(ctm.format("in")).splitlines()]
    assert [float(row[5]) for row in ours] == pytest.approx([float(row[5]) for row in theirs], abs=0.005)

    run("lattice-copy --write-compact=false ark:in ark,t:plain")
    assert sorted(lists("plain")) == sorted(lists("in"))
    run(f"lattice-prune --acoustic-scale={1 / 15} --beam=2 ark:in ark,t:theirs")
    seqkit("lattice", "prune", "--beam=2", "in", "pruned")
    assert sorted(lists("pruned")) == sorted(lists("theirs"))

    (tmp_path / "ref").write_text(run("lattice-best-path --acoustic-scale=0.001 ark:in ark,t:-"))
    assert json.loads(seqkit("lattice", "oracle", "--json", "in", "ref").out)["errors"] == 0


def test_rescoring_needs_the_old_lm_and_shared_words(seqkit, tmp_path):
    arpa = "\\data\\\nngram 1=4\n\\1-grams:\n-99 <s>\n-1 </s>\n{} a\n{} b\n\\end\\\n"
    (tmp_path / "old").write_text(arpa.format(-1, -2))
    (tmp_path / "new").write_text(arpa.format(-2, -1))
    (tmp_path / "words").write_text("<eps> 0\nA 1\nB 2\n")
    (tmp_path / "x").write_text("u \n0 1 1 5,0,1\n0 1 2 9,0,1\n1\n\n")
    assert "--old-lm" in seqkit("lattice", "rescore", "--words=words", "new", "x", "y", status=1).err
    assert "--words" in seqkit("lattice", "rescore", "--old-lm=old", "new", "x", "y", status=1).err
    seqkit("lattice", "rescore", "--old-lm=old", "--words=words", "new", "x", "y")
    rows = [row.split("\t") for row in seqkit("lattice", "nbest", "y").out.splitlines()[1:]]
    totals = {row[5]: float(row[3]) + float(row[4]) for row in rows}
    assert totals == pytest.approx({"A": -5 - 2.3026, "B": -9 + 2.3026}, abs=1e-3)


@pytest.mark.parametrize("option", ["--acoustic-scale=0.07", "--inv-acoustic-scale=14"])
def test_kaldis_names_for_the_weights(seqkit, tmp_path, option):
    (tmp_path / "x").write_text(SLF)
    assert table(seqkit("lattice", "best", option, "--word-ins-penalty=0.5", "x").out) == {"u1": ["café"]}


def test_ctm_times_within_recordings(seqkit, tmp_path):
    (tmp_path / "x").write_text("".join(SLF.replace("u1", key) for key in ("u1", "u2", "u3")))
    (tmp_path / "segments").write_text("u1 call 10.25 12\nu2 other 1 2 1\nu3 call 2 3\n")

    def lines():
        return [line.split()[:4] for line in seqkit("lattice", "ctm", "--segments=segments", "x").out.splitlines()]

    assert lines() == [
        ["call", "1", "2.000", "0.500"],
        ["call", "1", "10.250", "0.500"],
        ["other", "2", "1.000", "0.500"],
    ]
    (tmp_path / "reco2file_and_channel").write_text("call sw1 B\nother sw1 A\n")
    assert [line[:3] for line in lines()] == [["sw1", "A", "1.000"], ["sw1", "B", "2.000"], ["sw1", "B", "10.250"]]
    (tmp_path / "segments").write_text("u1 call 10.25 12\n")
    assert "'u2' is not in segments" in seqkit("lattice", "ctm", "--segments=segments", "x", status=1).err
