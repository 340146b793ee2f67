"""What the commands do can be done from Python, with the defaults alone."""

import numpy as np

from seqkit.frontend.rewriting import Rewriter
from seqkit.io.copying import subset_table
from seqkit.io.tables import read_matrices
from seqkit.pipelines.describing import describe
from seqkit.scoring.scorer import Scorer


def test_tables(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "in.ark").write_text("a [\n 1 2\n 3 4 ]\nb [\n 5 6 ]\n")

    Rewriter("in.ark", "spliced.ark").splice(1, 0)
    subset_table("spliced.ark", "first.ark", first=1)

    ((key, matrix),) = read_matrices("first.ark")
    assert key == "a"
    np.testing.assert_array_equal(matrix, [[1, 2, 1, 2], [1, 2, 3, 4]])
    assert describe("spliced.ark")["entries"] == 2


def test_scoring(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "ref").write_text("a one two three four\n")
    (tmp_path / "hyp").write_text("a one too three four\n")

    results, speakers = Scorer().score("ref", "hyp", "ref")

    assert ([result.wer for result in results], speakers) == ([25, 0], None)
