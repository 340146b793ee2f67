import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from seqkit.causal.bins import quantise, read_numbers
from seqkit.causal.inputs import read_column
from seqkit.causal.text import read_symbols
from seqkit.errors import InputError


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    def save(content):
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    path = tmp_path_factory.mktemp("symbols") / "data.txt"
    return save


def spelled(data):
    return [data.alphabet.names(ids) for ids in np.split(data.ids, data.bounds[1:-1])]


pieces = st.sampled_from(["0", "1", "é", "語", "😀", "<s>", "a-long-symbol", " ", " ", "\t", "\xa0", "\n", "\r\n"])


@given(st.lists(pieces, max_size=30).map("".join).filter(str.strip), st.sampled_from(["", "\ufeff"]))
def test_each_line_is_words_or_else_characters(saved, text, mark):
    lines = [line.split() for line in text.split("\n") if line.strip()]
    data = read_symbols(saved(mark + text))
    lines = [words if len(words) > 1 else list(words[0]) for words in lines]
    assert spelled(data) == (lines if max(map(len, lines)) > 1 else [[symbol for (symbol,) in lines]])
    assert list(data.alphabet.symbols) == sorted(data.alphabet.symbols)


@pytest.mark.parametrize("space", ["", " "])
def test_many_symbols(saved, space):
    symbols = [chr(0x4E00 + i) for i in range(5000)]
    assert spelled(read_symbols(saved(space.join(symbols)))) == [symbols]


@pytest.mark.parametrize(
    ("text", "warning"),
    [
        ("0.5 1.25 -3\n", "--bins"),
        ("volts\n0.5\n1.25\n", "--bins"),
        ("sun\nrain\n" * 30, "--column 1"),
        ("a,b,a\n", "commas"),
        ("86\n141\n" * 30, "column"),
        ("a cat\nno\n", "have no white space"),
    ],
)
def test_likely_mistakes_are_pointed_out(saved, caplog, text, warning):
    read_symbols(saved(text))
    assert warning in caplog.text


@pytest.mark.parametrize(("content", "message"), [(b" \n\n", "no symbols"), (b"ab\nc\xe9\n", r":2: this is not UTF-8")])
def test_bad_files(saved, content, message):
    with pytest.raises(InputError, match=message):
        read_symbols(saved(content))


@pytest.mark.parametrize("text", ["4 -1e0 2.5 9", "4\n-1\n\n2.5\n+9\n", '\ufeff"volts"\r\n4\r\n-1\r\n2.5\r\n9'])
def test_numbers_in_a_row_or_a_column(saved, text):
    data = read_numbers(saved(text), 2)
    assert (spelled(data), data.alphabet.edges) == ([["4", "-1", "-1", "4"]], (3.25,))


@pytest.mark.parametrize(
    ("text", "column"),
    [
        ("day,sky\n1,sun\n2,light rain\n3,\n4,sun\n", "Sky"),
        ("day;sky\r\n1;sun\r\n2;light rain\r\n3;\r\n4;sun", "2"),
        ("1,sun\n2,light rain\n3,\n4,sun\n", "2"),
        ("1,sun\n2,light rain\n3,NA\n4,sun\n", "2"),
    ],
)
def test_a_column_of_symbols(saved, text, column):
    assert spelled(read_column(saved(text), column)) == [["sun", "light_rain"], ["sun"]]


@pytest.mark.parametrize("column", ["volts", "2"])
def test_a_column_of_numbers(saved, column):
    data = read_column(saved("t;volts\n0;4\n1;-1\n2;NA\n3;2,5\n4;9\n"), column, 2)
    assert (spelled(data), data.alphabet.edges) == ([["4", "-1"], ["-1", "4"]], (3.25,))


def test_a_table_is_not_read_letter_by_letter(saved):
    with pytest.raises(InputError, match="--column"):
        read_symbols(saved("day,sky\n" + "1,sun\n" * 20))


@pytest.mark.parametrize("word", ["nan", "-inf", "1,5", "x", "1e999"])
def test_what_is_no_number_is_named(saved, word):
    with pytest.raises(InputError, match=f":2: '{word}' is not a finite number"):
        read_numbers(saved(f"1 2\n3 {word}\n"), 2)


@pytest.mark.parametrize("offset", [0, 1e6])
def test_bins_are_equally_full_and_their_names_lie_inside(offset):
    data = quantise([offset + np.random.default_rng(0).normal(size=1000)], 8)
    assert np.bincount(data.ids).tolist() == [125] * 8
    assert quantise([np.array(data.alphabet.symbols, float)], data.alphabet).ids.tolist() == list(range(8))


def test_ties_leave_no_bin_empty(caplog):
    assert np.bincount(quantise([[0] * 90 + [1] * 5 + [2] * 5], 3).ids).tolist() == [90, 5, 5]
    assert quantise([[7.0, 7.0]], 4).alphabet.symbols == ("7",)
    assert "only 1 of the 4 bins" in caplog.text
