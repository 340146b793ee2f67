import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from seqkit.errors import InputError
from seqkit.io.audio import Wave, write_wav
from seqkit.io.mlf import HEADER, Label, mlf_entry, parse_mlf, read_mlf
from seqkit.io.tables import open_lookup, read_tokens

WORDS = st.text("aé語'\"\\.1-/#", min_size=1, max_size=4) | st.sampled_from(["///", HEADER, '"a.lab"', "1e3", "\\042"])


def parsed(text):
    return {key: labels for _, key, labels in parse_mlf(enumerate(text.strip().split("\n"), 1), "x.mlf")}


@pytest.mark.parametrize(
    ("name", "count", "start"),
    [("words", 245, "DIAL ONE"), ("aligned", 1526, "sil d ay ah l sp"), ("wintri", 1526, "sil d+ay d-ay+ah")],
)
def test_voxforge(shared, name, count, start):
    table = dict(read_tokens(shared / f"reference/formats/mlf/{name}.mlf"))
    assert (len(table), sum(map(len, table.values()))) == (40, count)
    assert " ".join(table["sample1"]).startswith(start)


def test_states_models_and_words(shared):
    path = shared / "reference/formats/mlf/an4_states.mlf"
    labels = read_mlf(path)["cen1-mgah-b"]
    assert (len(labels), labels[0].start, labels[-1].end) == (28, 0, 2.48)
    assert [(names[2], start) for names, start, _ in labels if names[2:]][1:4] == [
        ("H", 0.86),
        ("O", 1.46),
        ("Y", 1.94),
    ]
    assert open_lookup(path)["cen1-mgah-b"] == ["</s>", "H", "O", "Y", "</s>"]


@pytest.mark.parametrize(
    ("line", "label"),
    [
        *((line, Label(('"QUOTE',))) for line in ("'\"QUOTE'", r'"\"QUOTE"', r"\"QUOTE", r"\042QUOTE", '"QUOTE')),
        *((line, Label(("'EM",))) for line in ("'EM", r"\'EM", '"\'EM"')),
        ("'TWASN'T", Label(("'TWASN'T",))),
        (r"caf\303\251", Label(("café",))),
        ("7", Label(("7",))),
        ("0 100000 7 -3.5", Label(("7",), 0, 0.01)),
        ("100000 a", Label(("a",), 0.01)),
        ("0\t100000  s -1e3 SEVEN", Label(("s", "SEVEN"), 0, 0.01)),
        ("0 100000 s -1 7", Label(("s", "7"), 0, 0.01)),
        ("first\n///\nsecond", Label(("first",))),
    ],
)
def test_lines(line, label):
    assert parsed(f'{HEADER}\n"/data/a.b.rec"\n{line}\n.') == {"a.b": [label]}


@given(st.text("aé\"'\\.", min_size=1), st.lists(st.lists(WORDS, min_size=1, max_size=3).map(tuple)), st.booleans())
def test_round_trip(key, lines, timed):
    labels = [Label(names, *(i / 100, (i + 1) / 100)[: 2 * timed]) for i, names in enumerate(lines)]
    assert parsed(mlf_entry(key, labels)) == {key: labels}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('"*/a.lab"\nA', ":1: .* cut off"),
        ('"*/a.lab"\nA\n"*/b.lab"\nB\n.', ":3: .* no end"),
        ('"x/a.lab"\n.\n"y/a.lab"\n.', ":3: .* also at x.mlf:1"),
        ('"*" -> "labels"', "HLEd"),
        ('"*/one_*.lab"\nONE\n.', "one utterance"),
        ('"*/a.lab"\ncaf\\351\n.', ":2: .* not UTF-8"),
    ],
)
def test_faults(text, message):
    with pytest.raises(InputError, match=message):
        parsed(text)


@pytest.mark.parametrize("windows", [False, True])
def test_commands_take_an_mlf_for_text(seqkit, tmp_path, windows):
    text, mlf = tmp_path / "text", tmp_path / "words.mlf"
    text.write_text("a 'EM 2 . é\nb \"QUOTE\nc\n", "utf-8")
    seqkit("table", "copy", text, mlf)
    if windows:
        mlf.write_bytes(b"\xef\xbb\xbf" + mlf.read_bytes().replace(b"\n", b"\r\n\r\n").strip())
    for key in "abc":
        write_wav(tmp_path / f"wav/{key}.wav", Wave(np.zeros(800), 8000))

    figures = json.loads(seqkit("score", "wer", "--json", "--exact", mlf, text).out)
    seqkit("table", "copy", mlf, tmp_path / "back.txt")
    seqkit("data", "import", "--text", mlf, tmp_path / "wav", tmp_path / "data")

    assert (figures["words"], figures["errors"]) == (5, 0)
    assert dict(read_tokens(tmp_path / "back.txt")) == dict(read_tokens(text))
    assert (tmp_path / "data/text").read_bytes() == text.read_bytes()
