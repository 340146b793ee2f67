import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from seqkit.errors import InputError
from seqkit.io import nbest
from seqkit.io.nbest import Nbest, read_nbest
from seqkit.io.nbest_layout import Layout

PLAIN = "utterance\trank\tam\twords\nu1\t1\t-1.5\ta b\nu1\t2\t-2e1\t\nu2\t1\t3\té\n"
ROWS = [("u1", 1, -1.5, "a b"), ("u1", 2, -20, ""), ("u2", 1, 3, "é")]


def rows_of(blocks):
    return [
        (lists.keys[owner], rank, *scores, string)
        for lists in blocks
        for owner, rank, scores, string in zip(lists.owner, lists.ranks, lists.scores, lists.strings(), strict=True)
    ]


@pytest.mark.parametrize(
    "text",
    [
        PLAIN,
        "\ufeff\n" + PLAIN.replace("\n", "\r\n\r\n").rstrip(),
        PLAIN.replace("\t\n", "\n").replace("a b", " a\u00a0 b "),
        PLAIN.replace("\n", "\t\n") + "\t\t\t\n",
        PLAIN.replace("\t", " \t "),
        PLAIN.replace("\t", ","),
        PLAIN.replace("\t", ";"),
        PLAIN.partition("\n")[2],
        PLAIN.replace("u2", "utterance\trank\tam\twords\nu2"),
        '"utterance"\t"rank"\t"am"\t"words"\n"u1"\t1\t-1.5\t"a b"\n"u1"\t2\t-20\t""\n"u2"\t1.0\t3\t"é"\n',
        "Text\tID\tRank\tam\na b\tu1\t1\t-1.5\n\tu1\t2\t-20\né\tu2\t1\t+3\n",
    ],
)
@pytest.mark.parametrize("block", [1, 1 << 20])
def test_files_as_they_are_saved(tmp_path, monkeypatch, text, block):
    monkeypatch.setattr(nbest, "_BLOCK", block)
    (tmp_path / "x").write_bytes(text.encode())
    blocks = list(read_nbest(tmp_path / "x"))
    assert rows_of(blocks) == ROWS
    written = blocks[0].layout.heading(["new"]).encode() + b"".join(b.text([b.ranks * 7]) for b in blocks)
    (tmp_path / "y").write_bytes(written)
    again = list(read_nbest(tmp_path / "y"))
    assert [row[-1] for row in rows_of(again)] == ["a b", "", "é"]
    assert np.vstack([b.scores for b in again])[:, again[0].layout.columns.index("new")].tolist() == [7, 14, 7]


@pytest.mark.parametrize(
    ("row", "message"),
    [
        (b"u3\t1\tnan\ta", "x:5: 'am' is 'nan'"),
        (b"u3\t1\t-inf\ta", "x:5: 'am' is '-inf'"),
        (b"u3\t1\t1,5\ta", "x:5: 'am' is '1,5'"),
        (b"\nu3\t1\t\ta", "x:6: 'am' is ''"),
        (b"u3\t1.5\t1\ta", "x:5: the rank is '1.5'"),
        (b"u 3\t1\t1\ta", "x:5: .*a key is one word"),
        (b"u3\t1\t1\ta\t2", "x:5: found 5 cells"),
        (b"u3 1 1 a", "x:5: found 1 cells"),
        (b"u3\t1\t1\tcaf\xe9", "x:5: .*iconv"),
        (b"u3\t1\t1\ta\rb", "x:5: .*carriage return"),
        (b"u1\t3\t1\ta", "'u1' are not together"),
        (b"u2\t1\t1\ta", "'u2' has rank 1 twice"),
    ],
)
@pytest.mark.parametrize("block", [1, 1 << 20])
def test_bad_rows(tmp_path, monkeypatch, row, message, block):
    monkeypatch.setattr(nbest, "_BLOCK", block)
    (tmp_path / "x").write_bytes(PLAIN.encode() + row)
    with pytest.raises(InputError, match=message):
        list(read_nbest(tmp_path / "x"))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no hypotheses"),
        ("utterance\trank\twords\n", "no hypotheses"),
        ("u1-1 a b\n", "nbest import"),
        ("utterance\trank\ta\ta\twords\n", "two columns are called 'a'"),
    ],
)
def test_bad_headers(tmp_path, text, message):
    (tmp_path / "x").write_text(text)
    with pytest.raises(InputError, match=message):
        list(read_nbest(tmp_path / "x"))


@given(st.lists(st.tuples(st.floats(-1e9, 1e9), st.text("ab é", max_size=20)), min_size=1, max_size=8))
def test_numbers_and_words_are_pythons(rows):
    lists = Nbest.parse(Layout.of(["x"]), "".join(f"u\t1\t{x!r}\t{words}\n" for x, words in rows).encode())
    values = np.array([x for x, _ in rows])
    assert lists.scores[:, 0] == pytest.approx(values, rel=1e-13, abs=1e-290)
    ids, ends, vocabulary = lists.words
    spelled = [[vocabulary.words()[word] for word in ids[ends[r] : ends[r + 1]]] for r in range(len(rows))]
    assert spelled == [words.split() for _, words in rows]
    cells = [line.split("\t") for line in lists.text([values]).decode().split("\n")[:-1]]
    assert [row[2] for row in cells] == [repr(x) for x, _ in rows]
    assert [float(row[3]) for row in cells] == pytest.approx(values, abs=5.1e-5)


def test_more_words_than_the_table_first_holds():
    lists = Nbest.parse(Layout.of([]), "".join(f"u\t{n}\tword-{n} x\n" for n in range(5000)).encode())
    assert np.array(lists.words.vocabulary.words())[lists.words.ids].tolist() == " ".join(lists.strings()).split()
