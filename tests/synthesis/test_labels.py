import fnmatch

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from seqkit.errors import InputError, UtteranceError
from seqkit.io.hts import Question, label_files, read_labels, read_questions
from seqkit.io.models import read_model, write_model
from seqkit.synthesis.text.labels import Asker, new_asker

NAMES = ["x^x-pau+a=x@x_x", "x^pau-a+pau=x@1_12", "pau^a-pau+x=x@3_x"]


def saved(path, text):
    path.write_bytes(text.encode())
    return path


def test_merlins_questions_get_merlins_answers(shared):
    folder = shared / "reference/formats/hts"
    phones, states = (read_labels(folder / f"arctic_a0001_{level}.lab") for level in ("phone", "state"))
    expected = np.fromfile(folder / "arctic_a0001_answers.f32", "<f4").reshape(37, 416)

    found = new_asker(folder / "questions-radio_dnn_416.hed", phones.names).contexts(phones.names)

    np.testing.assert_array_equal(found[:, 1:], expected + (np.arange(416) >= 373))
    np.testing.assert_allclose(phones.times[1], [0.205, 0.340])
    assert len(states.names) == len(states.times) == 37


@given(st.lists(st.text("ab+", min_size=1, max_size=5), min_size=1), st.lists(st.text("ab+?*", max_size=3), min_size=2))
def test_wildcards_match_as_in_the_shell(names, parts):
    pattern = "*".join(parts[:2])
    asker = Asker(sorted(set(names)), [Question("q", [pattern], False)], [1])
    assert asker.contexts(names)[:, 1].tolist() == [fnmatch.fnmatchcase(name, pattern) for name in names]


def test_an_asker_survives_its_file(tmp_path):
    text = '\ufeff# mine\r\nQS "L-a" {*^a-*, "*^b-*"}\r\n\r\nQS LL-x {x^}\r\nCQS "place"\t{@(\\d+)_}'
    info, arrays = new_asker(saved(tmp_path / "q.hed", text), NAMES).pack()
    write_model(tmp_path / "voice.mdl", "voice", 1, {"labels": info}, arrays)

    asker = Asker.unpack(read_model(tmp_path / "voice.mdl"))

    assert asker.phones == ["pau", "a"]
    rows = asker.contexts(NAMES)
    assert rows.tolist() == [[0, 0, 1, 0], [1, 0, 1, 2], [0, 1, 0, 4]]
    (feature, members), names = asker.questions()
    at = names.index("place <= 2")
    assert members[at, rows[:, feature[at]]].tolist() == [False, True, False]
    with pytest.raises(UtteranceError, match="no phone zh"):
        asker.contexts(["a^a-zh+a=a"])
    with pytest.raises(InputError, match="same format"):
        new_asker(tmp_path / "q.hed", ["a", "b"])


def test_the_states_of_a_repeated_label_are_two_phones(tmp_path):
    lines = [f"  {n * 50000} {n * 50000 + 50000} a[{2 + n % 2}] -61.5" for n in range(4)]
    names, times = read_labels(saved(tmp_path / "x.lab", "\r\n".join(lines)))
    assert (names, times.tolist()) == (["a", "a"], [[0, 0.01], [0.01, 0.02]])
    assert read_labels(saved(tmp_path / "y.lab", "a\n\nb\n")) == (["a", "b"], None)
    assert list(label_files(tmp_path)) == ["x", "y"]


@pytest.mark.parametrize(
    ("read", "text", "finding"),
    [
        (read_labels, "", "no labels"),
        (read_labels, "a plain transcript", ":1: every line"),
        (read_labels, "0 5 a\nb", ":2: every line"),
        (read_labels, "5 0 a", ":1: the times run backwards"),
        (read_questions, "# none", "no questions"),
        (read_questions, 'QS "a" {}', ":1: this is no question"),
        (read_questions, 'QS "a" {*a*}\nCQS "b" {@x_}', ":2: a CQS needs"),
    ],
)
def test_a_bad_file_is_named_with_its_line(tmp_path, read, text, finding):
    with pytest.raises(InputError, match=finding):
        read(saved(tmp_path / "bad", text))
