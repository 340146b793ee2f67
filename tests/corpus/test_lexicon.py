import math
import unicodedata

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from seqkit.corpus.lexicon import read_lexicon
from seqkit.errors import InputError

PLAIN = "A AH\nA EY\nCAT K AE T\n"
ENTRIES = {"<UNK>": [["SPN"]], "A": [["AH"], ["EY"]], "CAT": [["K", "AE", "T"]]}


@pytest.fixture
def read(tmp_path):
    def read(content, name="lexicon.txt"):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_lexicon(tmp_path / name)

    return read


def entries(lexicon):
    return {word: lexicon.pronunciations(index) for index, word in enumerate(lexicon.words)}


def test_the_arrays(read):
    lexicon = read(PLAIN)
    assert lexicon.words == ["<UNK>", "A", "CAT"]
    assert lexicon.phones == ["SIL", "AE", "AH", "EY", "K", "SPN", "T"]
    assert (lexicon.noises, lexicon.unknown) == (["SIL", "SPN"], 0)
    arrays = lexicon.first_pron, lexicon.first_phone, lexicon.pron_phones
    assert [array.tolist() for array in arrays] == [[0, 1, 3, 4], [0, 1, 2, 3, 6], [5, 2, 3, 4, 1, 6]]
    assert all(array.dtype == np.int32 for array in arrays)
    assert lexicon.pron_logprob.dtype == np.float32 and lexicon.pron_logprob.tolist() == [0] * 4


@pytest.mark.parametrize(
    "content",
    [
        "\ufeffA AH\r\n\r\nA EY\r\nCAT K AE T",
        "A\tAH\nCAT\tK AE T\nA(2)\tEY\n",
        ";;; a comment\tof sorts\nA  AH # the article\nA(1)  EY\nCAT  K AE T #animal\n",
        "# my lexicon, version 1.0\n## by me\n#draft\n#of a kind\n" + PLAIN,
        PLAIN + PLAIN,
        "<s> SIL\n</s>\n" + PLAIN,
        "A\u00a0AH\nA EY\nCAT\u3000K AE T\n",
        "A 1 AH\nA 1 EY\nCAT 1 K AE T\n",
        "A 1.0\tAH\nA 1.0\tEY\nCAT 1.0\tK AE T\n",
        "A\t1\t0.2\t1.0\t1.1\tAH\nA\t1.0\t0.2\t1\t1\tEY\nCAT\tK AE T\n",
    ],
)
def test_dialects_read_alike(read, content):
    assert entries(read(content)) == ENTRIES


def test_probabilities(read):
    lexicon = read("CAT 1 K AE T\nA 0.25 AH\nA 5e-1 EY\n")
    assert lexicon.pron_logprob.tolist() == pytest.approx([0, math.log(0.25), math.log(0.5), 0])


def test_odd_words_and_phones_stay_intact(read):
    listed = {"'EM": "AH M", '"QUOTE': "k\u02b7 o\u0303", "#": "AH M", "#TAG": "M", "(2)": "1 M", "deux": "2", "x": "M"}
    lexicon = read("".join(f"{word} {phones}\n" for word, phones in listed.items()))
    assert entries(lexicon) == {"<UNK>": [["SPN"]]} | {word: [phones.split()] for word, phones in listed.items()}


def test_every_bad_line_is_listed(read):
    with pytest.raises(InputError) as caught:
        read("A AH\nB\n<eps> SIL\n#0 #0\nC S IY #1\nD 7.5 D IY\nE 0,5 IY\nNEW YORK\tN UW\nF # to do\n")
    lines = str(caught.value).splitlines()
    assert [line.split(":")[1] for line in lines] == list("23456789")
    assert "no phones" in lines[0] and "space" in lines[6]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"\xd6\xfd\xb2\x7e\x06\0\0\0vector", "compiled FST"),
        ("<eps> 0\nA 1\nB 2\n", "table of symbols"),
        (";;; nothing\n", "holds no words"),
        (b"A AH\nD\xc9J\xc0 D EY\n", ":2: .*iconv"),
    ],
)
def test_what_is_no_lexicon(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content)


def test_kaldi_folders(tmp_path):
    (tmp_path / "L.fst").touch()
    with pytest.raises(InputError, match=r"lang folder.*lexicon\.txt"):
        read_lexicon(tmp_path)
    (tmp_path / "lexicon.txt").write_text("<unk> oov\na ah\numm hes\n")
    (tmp_path / "silence_phones.txt").write_text("pau\noov hes\n")
    (tmp_path / "optional_silence.txt").write_text("pau\n")
    lexicon = read_lexicon(tmp_path)
    assert (lexicon.phones, lexicon.noises) == (["pau", "ah", "hes", "oov"], ["pau", "hes", "oov"])
    assert lexicon.words[lexicon.unknown] == "<unk>"


def test_phones_that_only_markers_use_are_noises(read):
    lexicon = read("!SIL sil\n[laughter] lau\n[um] ah m\nam ah m\n")
    assert (lexicon.phones[0], lexicon.noises) == ("sil", ["sil", "SPN", "lau"])


def test_find(read):
    lexicon = read("CAFÉ K\nDON'T D\nPolish P\npolish P\nÉté E\nété E\n")
    decomposed = unicodedata.normalize("NFD", "café été").split()
    asked = [*decomposed, "don’t", "Polish", "polish", "POLISH", "cafe"]
    found = [None if (index := lexicon.find(word)) is None else lexicon.words[index] for word in asked]
    assert found == ["CAFÉ", "été", "DON'T", "Polish", "polish", None, None]


def test_encode(read, caplog):
    lexicon = read(PLAIN)
    encoded = lexicon.encode({"u": ["<s>", "a", "DOG", "CAT", "DOG", "</s>"], "v": []})
    assert {key: ids.tolist() for key, ids in encoded.items()} == {"u": [1, 0, 2, 0], "v": []}
    assert encoded["v"].dtype == np.int32
    assert len(caplog.records) == 1 and "2 of 4" in caplog.text and "DOG (2)" in caplog.text
    with pytest.raises(InputError, match="language"):
        lexicon.encode({"u": ["le", "chat"]})


def test_for_phones(read):
    lexicon, phones = read(PLAIN), ["sil", "T", "K", "EY", "SPN", "AH", "AE", "ZH"]
    assert entries(lexicon.for_phones(phones)) == ENTRIES
    assert lexicon.for_phones(phones).noises == ["sil", "SPN"]
    assert entries(lexicon.for_phones([p for p in phones if p != "SPN"]))["<UNK>"] == [["sil"]]
    with pytest.raises(InputError, match=r":2: 'A' has EY\n.*:3: 'CAT' has K T\n"):
        lexicon.for_phones(["SIL", "AE", "AH"])


@given(
    st.lists(st.tuples(st.text("aBé'語", min_size=1, max_size=2), st.text("pqr", min_size=1, max_size=2)), min_size=1)
)
def test_any_lexicon_reads_back(tmp_path_factory, lines):
    path = tmp_path_factory.mktemp("lexicon") / "lexicon.txt"
    path.write_bytes("".join(f"{word} {' '.join(phones)}\n" for word, phones in lines).encode())
    expected = {"<UNK>": [["SPN"]]}
    for word, phones in dict.fromkeys(lines):
        expected.setdefault(word, []).append(list(phones))
    lexicon = read_lexicon(path)
    assert entries(lexicon) == expected
    assert lexicon.words == sorted(expected, key=str.encode)


def test_sphinx_dictionary_equals_its_kaldi_form(shared):
    an4 = shared / "data/an4"
    assert entries(read_lexicon(an4 / "etc/an4.dic")) == entries(read_lexicon(an4 / "lexicon.txt"))
