import itertools
import math
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from seqkit.errors import InputError
from seqkit.lm.class_file import classes_of, read_classes
from seqkit.lm.classes import cluster
from seqkit.lm.common_words import CommonText


def text_of(sentences):
    words, tokens = np.unique(np.concatenate(sentences), return_inverse=True)
    return CommonText(list(map(str, words)), tokens.astype(np.int32), np.array(list(map(len, sentences))), -1, [])


def objective(text, classes):
    sentences = [part.tolist() for part in np.split(classes[text.tokens], np.cumsum(text.lengths))]
    pairs = Counter(pair for sentence in sentences for pair in itertools.pairwise(sentence))
    singles = Counter(itertools.chain(*sentences))
    return sum(n * math.log(n) for n in pairs.values()) - 2 * sum(n * math.log(n) for n in singles.values())


@given(st.lists(st.lists(st.integers(0, 7), min_size=1, max_size=12), min_size=1, max_size=6), st.integers(1, 4))
def test_gains_add_up_and_no_move_is_left(sentences, wanted):
    text = text_of(sentences)
    classes, objectives = cluster(text, wanted, 100)

    assert set(classes) == set(range(min(wanted, len(text.words))))
    assert objectives == sorted(objectives)
    assert objectives[-1] == pytest.approx(objective(text, classes), abs=1e-6)
    for word, other in itertools.product(range(len(classes)), set(classes)):
        if np.count_nonzero(classes == classes[word]) > 1:
            moved = np.where(np.arange(len(classes)) == word, other, classes)
            assert objective(text, moved) < objectives[-1] + 1e-6


def test_planted_classes_are_recovered():
    cycles = 4 * (np.arange(12) % 3) + np.random.default_rng(0).integers(4, size=(200, 12))
    classes = cluster(text_of(list(cycles)), 3, 100).classes.reshape(3, 4)
    assert (classes == classes[:, :1]).all()
    assert sorted(classes[:, 0]) == [0, 1, 2]


@pytest.mark.parametrize(
    "content",
    [
        "cat\t7\ndog\t7\nran\t2\n",
        "\ufeffCAT noun\r\n\r\n DOG   noun \r\nRAN verb\r\nRAN verb",
        "010\tcat\t31\n010\tdog\t12\n11\tran\t9\n",
        "CLASS-1 0.75 cat\nCLASS-1 2.5e-1 dog\nCLASS-2 1 ran\n",
    ],
    ids=["ours", "typed", "Brown", "SRILM"],
)
def test_forms_of_class_files(tmp_path, content):
    (tmp_path / "classes").write_bytes(content.encode())
    classes = classes_of(text_of([["cat", "dog", "ran", "sat"]]), read_classes(tmp_path / "classes"))
    assert classes.tolist() == [0, 0, 1, 2]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "holds no classes"),
        ("cat 1\nthe dog ran\n", "classes:2: 'the dog ran' is not a word and its class"),
        ("cat 1\ncat 2\n", "classes:2: 'cat' already has another class"),
        ("1 cat\n1 dog\n", "already has another class"),
        ("chat 1\nchien 1\n", "2 of the text's 2 words have no class"),
    ],
)
def test_wrong_class_files(tmp_path, content, message):
    (tmp_path / "classes").write_text(content)
    with pytest.raises(InputError, match=message):
        classes_of(text_of([["cat", "dog"]]), read_classes(tmp_path / "classes"))
