import json

import pytest

KALDI = "u \n0 1 5 1.5,2,1_1_1\n0 1 6 1,3,1_1_1\n1 2 7 1,1,1_1\n2\n\n"
ARPA = "a preamble\n\\data\\\nngram 1=3\n\n\\1-grams:\n-99 <s>\n-0.3 </s>\n-0.3 A\n\n\\end\\\n"


@pytest.mark.parametrize("name", ["lat.txt", "ours.lat.gz", "htk.slf"])
def test_lattices_in_every_format(seqkit, tmp_path, name):
    (tmp_path / "in").write_text(KALDI)
    seqkit("lattice", "copy", tmp_path / "in", tmp_path / name)
    found = json.loads(seqkit("info", "--json", tmp_path / name).out)
    assert (found["kind"], found["entries"], found["nodes"], found["arcs"]) == ("lattices", 1, 3, 3)
    assert (found["seconds"], found["distinct_words"]) == (pytest.approx(0.05), 3)


def test_arpa(seqkit, tmp_path):
    (tmp_path / "lm").write_text(ARPA)
    found = json.loads(seqkit("info", "--json", tmp_path / "lm").out)
    assert found == {"kind": "ARPA language model", "order": 1, "ngrams": [3], "unknown_word": None}


def test_a_table_is_not_taken_for_those(seqkit, tmp_path):
    (tmp_path / "x").write_text("a\n1 2 3\n")
    assert json.loads(seqkit("info", "--json", tmp_path / "x").out)["kind"] == "integers"
