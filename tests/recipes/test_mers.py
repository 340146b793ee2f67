import pytest

from tests.recipes.running import ODD, ROOT, run

pytestmark = pytest.mark.process


def test_text_locks_on_to_its_likeliest_line(tmp_path):
    text, work = tmp_path / "text", tmp_path / ODD
    text.write_text(("a good day\n" * 9 + "a bad week\n") * 3)
    run(ROOT / "egs/mers/run.sh", "--parts", "text", "--text", text, work)
    rows = [line.split("\t") for line in (work / "text/scores.tsv").read_text().splitlines()[1:]]
    assert [float(row[1]) for row in rows] == sorted((float(row[1]) for row in rows), reverse=True)
    assert float(rows[-1][2]) == pytest.approx(0.152 / 11, abs=0.002)  # -log2 0.9 in a line of 11 characters
    assert (work / "text/3.txt").read_text().count("bad") < (work / "text/1.txt").read_text().count("bad") / 10
