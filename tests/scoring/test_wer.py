import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from seqkit.errors import InputError
from seqkit.scoring.transcripts import Text, number_tokens
from seqkit.scoring.wer import Errors, word_errors


def score(ref, hyp, **options):
    return word_errors({"u": ref.split()}, {"u": hyp.split()}, **options)


def test_a_worked_example():
    result = score("the cat sat on the mat today", "oh the cat sit on mat today")
    assert (result.substitutions, result.deletions, result.insertions, result.words) == (1, 1, 1, 7)
    assert (result.errors, result.wer) == (3, pytest.approx(300 / 7))
    ((key, pairs),) = result.aligned()
    assert (key, [(r, h) for r, h in pairs if r != h]) == ("u", [(None, "oh"), ("sat", "sit"), ("the", None)])


def test_empty_and_missing_utterances(caplog):
    ref, hyp = {"a": [], "b": ["x"], "c": ["x", "y"], "d": ["x"]}, {"d": ["x"], "a": ["z"], "b": [], "e": ["x"]}
    result = word_errors(ref, hyp)
    assert result.counts.tolist() == [[0, 0, 0, 1], [0, 0, 1, 0], [0, 0, 2, 0], [1, 0, 0, 0]]
    assert (result.missing, result.extra) == (1, 1)
    assert "deletions: c" in caplog.text and "lacks them: e" in caplog.text
    assert word_errors(ref, hyp, mode="present").keys == ["a", "b", "d"]
    with pytest.raises(InputError, match="lacks 1 of the 4"):
        word_errors(ref, hyp, mode="strict")
    with pytest.raises(InputError, match=r"'a'.*'A'"):
        word_errors(ref, {"A": []})
    assert (score("", "").wer, score("", "x y").wer) == (0, 200)


@pytest.mark.parametrize(
    ("ref", "hyp", "errors", "exactly"),
    [
        ("<s> a b </s>", "a b", 0, 2),
        ("caf\u00e9 don’t", "cafe\u0301 don't", 0, 2),
        ("Then I left", "THEN I <unk> LEFT", 1, 3),
        ("the Polish man", "the polish man", 1, 1),
        ("tʰ a", "th a", 1, 1),
    ],
)
def test_spellings_of_one_word(ref, hyp, errors, exactly):
    assert (score(ref, hyp).errors, score(ref, hyp, exact=True).errors) == (errors, exactly)


def test_case_and_characters():
    assert score("die Straße", "Die strasse", ignore_case=True).errors == 0
    result = score("今天 天气 e\u0301", "今天天汽 \u00e9", characters=True)
    assert (result.errors, result.words) == (1, 5)


@given(st.lists(st.text("ab \t\u00a0\u2028\x1cé\u200d", max_size=30), max_size=8), st.sampled_from(["\n", "\r\n\n"]))
def test_tokens_are_those_of_split(lines, newline):
    content = newline.join(f"k{n} {line}" for n, line in enumerate(lines))
    (side,), keys, names = number_tokens([Text("x", content.encode())])
    assert keys.spell(side.keys) == [f"k{n}" for n in range(len(lines))]
    assert [names.spell(side.words.row(n)) for n in range(len(lines))] == [line.split() for line in lines]


def test_a_vocabulary_that_outgrows_its_table():
    ref = {f"utterance{n}": [f"a-long-word-{n}", "x"] for n in range(20_000)}
    result = word_errors(ref, {key: words[:1] for key, words in reversed(ref.items())})
    assert (result.errors, result.deletions, result.keys) == (20_000, 20_000, list(ref))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"a x\n\nb y\na z\n", "ref:4: .*'a'.* line 1"),
        (b"a x\nb caf\xe9\n", "ref:2: .*iconv"),
        ("a x\n".encode("utf-16-le"), "iconv"),
        (b"a x\rb y\r", "carriage return"),
        (b"\n", "no utterances"),
    ],
)
def test_bad_text(content, message):
    with pytest.raises(InputError, match=message):
        word_errors(Text("ref", content), {"a": []})


def test_the_interval_equals_plain_resampling():
    rng = np.random.default_rng(1)
    words = rng.integers(1, 20, 200)
    wrong = rng.binomial(words, rng.beta(1, 4, 200))
    errors = Errors(np.column_stack([words - wrong, wrong, 0 * words, 0 * words]))
    draws = rng.integers(0, 200, (20_000, 200))
    expected = np.percentile(100 * wrong[draws].sum(1) / words[draws].sum(1), [2.5, 97.5])
    assert errors.interval() == pytest.approx(expected, abs=0.15)
    assert errors.interval() == errors.interval() != errors.interval(seed=1)
