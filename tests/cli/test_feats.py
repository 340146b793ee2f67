import subprocess

import numpy as np
import pytest

from seqkit.io.tables import read_matrices, save_matrix, write_table


@pytest.fixture(autouse=True)
def tables(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rng = np.random.default_rng(0)
    shapes = {
        "a.ark": {"u1": (70, 5), "u2": (3, 5), "u3": (20, 5)},
        "b.ark": {"u1": (71, 2), "u2": (3, 2), "u3": (19, 2)},
        "trans.ark": {"s": (4, 6), "t": (4, 6)},
        "gap.ark": {"u1": (9, 2), "u2": (0, 0), "u3": (9, 2)},
    }
    for name, table in shapes.items():
        with write_table(name) as out:
            for key, shape in table.items():
                out[key] = rng.normal(1, 3, shape).astype(np.float32)
    save_matrix("final.mat", rng.normal(size=(3, 5)).astype(np.float32))
    (tmp_path / "utt2spk").write_text("u1 s\nu2 s\nu3 t\n")
    (tmp_path / "spk2utt").write_text("s u1 u2\nt u3\n")


STATS = "compute-cmvn-stats --spk2utt=ark:spk2utt ark:a.ark"
APPLY = "--utt2spk=ark:utt2spk --norm-vars=true"


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        ("deltas {}", "add-deltas ark:a.ark"),
        ("deltas {}", "add-deltas --delta-order=3 --delta-window=1 --truncate=4 ark:a.ark"),
        ("splice {}", "splice-feats --left-context=5 --right-context=0 ark:a.ark"),
        ("paste {}", "paste-feats --length-tolerance=1 ark:a.ark ark:b.ark ark:a.ark"),
        ("select {}", "select-feats 4,0-2 ark:a.ark"),
        ("transform {}", "transform-feats final.mat ark:a.ark"),
        ("transform {}", "transform-feats --utt2spk=ark:utt2spk ark:trans.ark ark:a.ark"),
        ("cmvn {} --write-stats", STATS),
        (f"cmvn {APPLY} a.ark", f"apply-cmvn {APPLY} ark:k.cmvn ark:a.ark"),
        (
            f"cmvn {APPLY} --reverse --skip-dims=1:3 --stats ark:k.cmvn a.ark",
            f"apply-cmvn {APPLY} --reverse=true --skip-dims=1:3 ark:k.cmvn ark:a.ark",
        ),
        ("cmvn --stats global.cmvn a.ark", "apply-cmvn global.cmvn ark:a.ark"),
    ],
)
def test_commands_match_kaldis(seqkit, kaldi, ours, theirs):
    before = f"{STATS} ark:k.cmvn && compute-cmvn-stats ark:a.ark global.cmvn && " if ".cmvn" in theirs else ""
    subprocess.run(f"{before}{theirs} ark:k.ark", shell=True, env=kaldi, check=True)
    seqkit("feats", *ours.format(theirs.partition(" ")[2]).split(), "ark:s.ark")
    found, expected = dict(read_matrices("s.ark")), dict(read_matrices("k.ark"))
    assert list(found) == list(expected)
    for key in expected:
        np.testing.assert_allclose(found[key], expected[key], rtol=1e-5, atol=1e-5)


def test_select_runs_backwards_too(seqkit):
    seqkit("feats", "select", "3-1,0", "a.ark", "s.ark")
    assert np.array_equal(dict(read_matrices("s.ark"))["u1"], dict(read_matrices("a.ark"))["u1"][:, [3, 2, 1, 0]])


def test_an_empty_matrix_is_skipped_and_breaks_no_statistics(seqkit):
    outcome = seqkit("feats", "cmvn", "--max-skipped=0.5", "--utt2spk=utt2spk", "gap.ark", "s.ark")
    assert "skipped 'u2'" in outcome.err
    assert [abs(frames.mean(axis=0)).max() < 1e-6 for _, frames in read_matrices("s.ark")] == [True, True]


@pytest.mark.parametrize(
    ("command", "status", "message"),
    [
        ("paste a.ark b.ark", 1, "70 and 71 frames; --length-tolerance=1"),
        ("paste a.ark trans.ark", 1, "'u1' is not in trans.ark, which has keys such as 's'"),
        ("transform final.mat b.ark", 1, "b.ark: 'u1': the transform is 3 x 5"),
        ("cmvn --stats final.mat a.ark", 1, "need 2 x 6"),
        ("cmvn --utt2spk spk2utt a.ark", 1, "is this a spk2utt file"),
        ("select 5 a.ark", 1, "no column 5"),
        ("select 1:3 a.ark", 2, "no list of columns"),
        ("mfcc a.ark", 1, "where audio is needed"),
    ],
)
def test_mistakes_are_named_and_nothing_is_written(seqkit, tmp_path, command, status, message):
    assert message in seqkit("feats", *command.split(), "s.ark", status=status).err
    assert not (tmp_path / "s.ark").exists()
