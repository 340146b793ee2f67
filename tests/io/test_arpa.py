import gzip
import io

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from seqkit.errors import InputError
from seqkit.io import arpa
from seqkit.io.arpa import load_arpa, weights
from seqkit.io.arpa_writer import write_arpa
from seqkit.io.vocabulary import Vocabulary

CLEAN = b"""\\data\\
ngram 1=3
ngram 2=2

\\1-grams:
-99\t<s>\t-0.5
-1\t</s>
-0.25\t\\a\t0.125

\\2-grams:
-0.75\t<s> \\a
-2\t\\a </s>

\\end\\
"""
words = st.text(st.characters(codec="utf-8", exclude_characters="\0 \t\r\n"), min_size=1, max_size=30)


def load(data):
    result = load_arpa(io.BytesIO(data), "lm")
    return result.words, [(rows[:, :-2].tolist(), weights(rows).tolist()) for rows in result.ngrams]


@pytest.fixture(params=[5, 1 << 20], ids=["small blocks", "one block"])
def _blocks(request, monkeypatch):
    monkeypatch.setattr(arpa, "_BLOCK", request.param)


@pytest.mark.usefixtures("_blocks")
@pytest.mark.parametrize(
    "data",
    [
        CLEAN,
        CLEAN.replace(b"\n", b"\r\n"),
        b"\xef\xbb\xbf" + CLEAN.rstrip(),
        CLEAN.replace(b"\n", b" \n\n  ").replace(b"\t", b" \t "),
        CLEAN.replace(b"\n\n", b"\n").replace(b"=", b" =   "),
        b"Caf\xe9's model. It starts with \\data\\\nngram 1=nr\n\\1-grams:\n" + CLEAN + b"notes",
        CLEAN.replace(b"-99", b"-Inf").replace(b"-0.25", b"-2.5E-01").replace(b"0.125", b"+.125"),
    ],
)
def test_files_as_they_come(data):
    assert load(data) == (
        ["<s>", "</s>", "\\a"],
        [([[0], [1], [2]], [[-99, -0.5], [-1, 0], [-0.25, 0.125]]), ([[0, 2], [2, 1]], [[-0.75, 0], [-2, 0]])],
    )


@pytest.mark.usefixtures("_blocks")
@pytest.mark.parametrize(
    ("data", "message"),
    [
        (CLEAN.replace(b"2=2", b"2=3"), "counts 3 2-grams, but 2 are listed"),
        (CLEAN.replace(b"1=3", b"1=2"), "counts 2 1-grams, but 3 are listed"),
        (CLEAN.replace(b"1=3", b"1=2000000000"), "counts 2000000000 1-grams"),
        (CLEAN.replace(b"1=3", b"1=99999999999"), "may have"),
        (CLEAN.replace(b"ngram 2=2\n", b""), "call for '\\\\end"),
        (CLEAN.replace(b"ngram 2", b"ngram 3"), "lm:3: "),
        (CLEAN[:-12], "cut off|lm:12"),
        (CLEAN[:-6], "cut off"),
        (CLEAN.replace(b"-2\t\\a", b"-2\tb"), "lm:12: .* not among the 1-grams"),
        (CLEAN.replace(b"-0.75", b"-0,75"), "lm:11: .* not a 2-gram"),
        (CLEAN.replace(b"-0.75", b"nan"), "lm:11: "),
        (CLEAN.replace(b"-0.75", b"0.75"), "lm:11: .* log10"),
        (CLEAN.replace(b"\\a", b"\xe9"), "lm:8: .*iconv"),
        (CLEAN.decode().encode("utf-16"), "iconv"),
        (CLEAN.replace(b"\n", b"\r"), "carriage return"),
        (b"iARPA\n" + CLEAN, "compile-lm"),
        (b"\xd6\xfd\xb2\x7e\x06\0\0\0vector", "G.fst"),
        (b"mmap lm http", "KenLM binary"),
        (b"just some text\n", "not a language model"),
        (b"", "not a language model"),
    ],
)
def test_bad_files_are_explained(data, message):
    with pytest.raises(InputError, match=message):
        load(data)


@given(st.integers(0, len(CLEAN)), st.integers(0, 4), st.binary(max_size=4) | st.sampled_from([b"\n", b"e", b"\\"]))
def test_damage_gives_a_message_or_finite_numbers(at, cut, inserted):
    try:
        _, orders = load(CLEAN[:at] + inserted + CLEAN[at + cut :])
    except InputError as error:
        assert str(error).startswith("lm")
    else:
        assert all(np.isfinite(numbers).all() for _, numbers in orders)


@given(st.floats(-999, 0), st.sampled_from(["r", ".3f", ".25f", "e", ".12E", "g"]))
def test_numbers_read_as_python_reads_them(number, style):
    text = repr(number) if style == "r" else format(number, style)
    read = load(CLEAN.replace(b"-0.75", text.encode()))[1][1][1][0][0]
    assert read == pytest.approx(float(text), rel=1e-7, abs=1e-30)


@given(st.lists(words, min_size=1, max_size=20, unique=True), st.integers(0, 99))
def test_what_is_written_reads_back(tmp_path_factory, words, seed):
    """Only ASCII spaces and tabs part words, so these hold every other kind."""
    rng, path = np.random.default_rng(seed), tmp_path_factory.mktemp("arpa") / "lm.gz"
    words = [*words, "no\xa0break\u2028\x0c\x85" + "long" * seed]
    ngrams = [rng.integers(len(words), size=(size, n + 2), dtype=np.int32) for n, size in ((1, len(words)), (2, 9))]
    ngrams[0][:, 0] = range(len(words))
    for rows in ngrams:
        weights(rows)[:] = -(10 ** rng.uniform(-8, 3.5, (len(rows), 2)))
    write_arpa(path, Vocabulary(words), [len(words), 9, 0], ngrams)
    read = load_arpa(io.BytesIO(gzip.decompress(path.read_bytes())), "lm")
    assert read.words == words
    for rows, back in zip(ngrams, read.ngrams, strict=False):
        np.testing.assert_array_equal(back[:, :-2], rows[:, :-2])
        np.testing.assert_allclose(weights(back), weights(rows), atol=6e-7, rtol=2e-7)
