"""`seqkit series` with the two kinds whose state glides: intermediate and gpdm."""

import json

import numpy as np
import pytest

from seqkit.io.tables import read_matrices, write_table
from tests.series.takes import takes

KINDS = {"intermediate": ["--states", 5, "--num-iters", 5], "gpdm": ["--inducing", 12, "--num-iters", 30]}
each_kind = pytest.mark.parametrize("kind", KINDS)


def write_takes(path, seed):
    """Three takes of the gesture and three of its reverse, with two columns that stay the same."""
    values, lengths = takes(6, seed)
    values = np.column_stack([values, np.tile([8000, 80], (len(values), 1))])
    with write_table(path) as table:
        for number, take in enumerate(np.split(values, np.cumsum(lengths)[:-1])):
            table[f"take{number}"] = take[::-1] if number % 2 else take
    path.with_suffix(".labels").write_text("".join(f"take{n} {('up', 'down')[n % 2]}\n" for n in range(6)))
    return lengths


@each_kind
def test_classes_are_trained_told_apart_drawn_and_decoded(seqkit, tmp_path, monkeypatch, kind):
    monkeypatch.chdir(tmp_path)
    write_takes(tmp_path / "train.ark", 0)
    lengths = write_takes(tmp_path / "test.ark", 1)

    seqkit("series", "train", "--kind", kind, *KINDS[kind], "--labels", "train.labels", "train.ark", "m")
    scored = seqkit("series", "score", "--json", "--labels", "test.labels", "m", "test.ark")
    seqkit("series", "sample", "--label", "up", "--count", 3, "--output-noise", "m", "new.ark")
    seqkit("series", "states", "m", "test.ark", "ark,t:states.txt")

    assert json.loads(scored.out)["wrong"] == 0
    assert [(take[:, 3:] == [8000, 80]).all() for _, take in read_matrices("new.ark")] == [True] * 3
    numbers = [word for word in (tmp_path / "states.txt").read_text().split() if word[0] not in "t[]"]
    assert len(numbers) == lengths.sum() * (3 if kind == "gpdm" else 1)
