import pytest
from hypothesis import given
from hypothesis import strategies as st

from seqkit.errors import InputError
from seqkit.io import sentences
from seqkit.io.sentences import read_sentences
from seqkit.io.vocabulary import Vocabulary


def read(folder, data, **options):
    """Each line's number and tokens."""
    (folder / "text").write_bytes(data)
    vocabulary = Vocabulary(["</s>"])
    blocks = list(read_sentences(folder / "text", vocabulary, add=True, **options))
    words = vocabulary.words()
    assert len(set(words)) == len(words)
    return [
        (number, [words[token] for token in block.tokens[start:stop]])
        for block in blocks
        for number, start, stop in zip(block.numbers, [0, *block.ends], block.ends, strict=False)
    ]


@given(st.lists(st.text("aaaaaaabé語\x01  \t\xa0\u3000\u2028\x0c\x1f\x85", max_size=60)), st.sampled_from([3, 1000]))
def test_words_are_those_of_split(tmp_path_factory, lines, block):
    lines = ["first", *lines]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sentences, "_BLOCK", block)
        found = read(tmp_path_factory.mktemp("text"), "\r\n".join(lines).encode("utf-8-sig"))
    assert found == [(number, [*line.split(), "</s>"]) for number, line in enumerate(lines, 1) if line.split()]


def test_the_vocabulary_grows(tmp_path):
    words = [f"{'prefix' * (n % 4)}{n}" for n in range(20_000)] * 2
    assert read(tmp_path, " ".join(words).encode()) == [(1, [*words, "</s>"])]


def test_sentence_marks_are_not_doubled(tmp_path):
    found = read(tmp_path, b"<s> a </s>\n<s> a </s> <s> b\n<s> </s>\n<s>a\n")
    assert [" ".join(tokens) for _, tokens in found] == ["a </s>", "a </s> b </s>", "</s>", "<s>a </s>"]


def test_keys(tmp_path):
    assert read(tmp_path, b"one a b\n\n two\n", keyed=True) == [(1, ["a", "b", "</s>"]), (3, ["</s>"])]
    keyed = b"".join(b"spk-%d a b\n" % n for n in range(5))
    with pytest.raises(InputError, match="--keys"):
        read(tmp_path, keyed, keyed=None)
    assert read(tmp_path, keyed, keyed=False)[0] == (1, ["spk-0", "a", "b", "</s>"])
    assert len(read(tmp_path, b"1 a\n2 b\n3 c\n4 d\n5 e\n", keyed=None)) == 5


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"a\n" * 200_000 + b"caf\xe9\n", "text:200001: .*iconv"),
        ("a b".encode("utf-16-le"), "iconv"),
        (b"a\rb\r", "carriage return"),
        (b" \n\n", "no text"),
        (b"a " * 2**21, "longer than 1 MB"),
    ],
    ids=range(5),
)
def test_bad_text_is_explained(data, message, tmp_path):
    with pytest.raises(InputError, match=message):
        read(tmp_path, data, longest_line=1 << 20)
