import itertools
import random
import unicodedata
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from seqkit import g2p
from seqkit.errors import InputError
from seqkit.g2p import model as guessing
from seqkit.io.models import read_model, write_model

SYLLABLES = {"ba": "B A", "ce": "S E", "ca": "K A", "sho": "SH O", "xi": "K S I", "he": "E", "so": "S O", "bi": "B I"}


def language(syllables, count=50, seed=0):
    rng = random.Random(seed)
    drawn = (rng.choices(list(syllables), k=rng.randint(2, 4)) for _ in range(count))
    return [("".join(parts), tuple(" ".join(map(syllables.get, parts)).split())) for parts in drawn]


def best(model, words):
    return [guesses[0].phones if guesses else None for guesses in model.guess(words)]


@pytest.fixture(scope="module")
def model():
    return g2p.train(language(SYLLABLES))


@pytest.mark.parametrize(
    "syllables",
    [
        SYLLABLES,
        {"中": "ʈʂ o ŋ", "国": "k w o", "天": "tʰ j ɛ n", "啊": "a", "人": "ɻ ə n"},
        {"кя": "kʲ a", "ка": "k a", "що": "ʃ tʃ o", "ль": "lʲ"},
        {"कि": "k i", "क": "k a", "मा": "m aː", "म्ल": "m l a"},
        {"sa": "s a", "Sa": "sˤ a", "ti": "t i", "Ti": "tˤ i", "aA": "aː"},  # capitals are other letters
    ],
)
def test_fifty_words_teach_a_regular_spelling(syllables):
    words, phones = zip(*language(syllables, seed=1), strict=True)
    assert best(g2p.train(language(syllables)), words) == list(phones)


def test_hangul_syllables_that_were_never_seen_are_read_by_their_letters():
    model = g2p.train(language({"가": "k a", "나": "n a", "노": "n o", "미": "m i"}))
    assert best(model, ["고마"]) == [("k", "o", "m", "a")]


def test_case_accents_and_unicode_form_fall_back_to_known_letters(model):
    words = ["BACE", "bácè", unicodedata.normalize("NFD", "bácè"), "ｂａｃｅ", "ba-ce7"]
    assert set(best(model, words)) == {("B", "A", "S", "E")}
    assert model.unreadable("Bá中7") == ["中", "7"]
    assert model.guess(["", "中", "h", "ba" * 51]) == [[], [], [], []]


def test_guesses_are_the_sums_over_all_graphone_strings(monkeypatch):
    monkeypatch.setattr(guessing, "BEAM", 99)
    model = g2p.train(language(SYLLABLES | {"be": "B I", "co": "S U", "e": "E"}), order=3)
    totals = Counter()
    options = [[str(i) for i, (own, _) in enumerate(model.graphones) if own == letter] for letter in "ceco"]
    for path in itertools.product(*options):
        phones = tuple(phone for name in path for phone in model.graphones[int(name)][1])
        totals[phones] += 10 ** ((model.forward.score(path) + model.backward.score(path[::-1])) / 2)

    found = dict(model.guess(["ceco"], count=50)[0])

    assert len(totals) > 4
    assert found == pytest.approx({phones: total / totals.total() for phones, total in totals.items()}, rel=1e-4)
    assert list(found.values()) == sorted(found.values(), reverse=True)


def test_a_word_gets_one_primary_stress_even_beyond_the_reach_of_the_ngrams():
    rng, entries = random.Random(0), []
    for word, phones in language({"ba": "B A0", "di": "D I0", "ko": "K O0"}, 200):
        at = rng.randrange(1, len(phones), 2)
        entries.append((word, (*phones[:at], phones[at][0] + "1", *phones[at + 1 :])))
    guesses = best(g2p.train(entries, order=2), [word for word, _ in entries])
    assert {"".join(phones).count("1") for phones in guesses} == {1}


@given(st.lists(st.tuples(st.text(max_size=6), st.lists(st.sampled_from("abc"), max_size=9)), max_size=5), st.text())
def test_any_lexicon_gives_a_model_or_a_message(entries, word):
    try:
        model = g2p.train(entries, order=3)
    except InputError:
        assert not any(0 < len(phones) <= 8 and word.isalpha() for word, phones in entries)
        return
    for guesses in model.guess([word, *(word for word, _ in entries)], count=3):
        assert all(set(phones) <= set("abc") and phones and 0 < p <= 1 for phones, p in guesses)


def test_a_model_is_the_same_alone_and_inside_another_file(model, tmp_path):
    g2p.write_g2p(tmp_path / "g2p.mdl", model)
    info, arrays = model.pack("g2p.")
    write_model(tmp_path / "voice.mdl", "voice", 1, {"g2p": info}, arrays | {"word": np.zeros(1)})
    file, words = read_model(tmp_path / "voice.mdl"), ["shoxica", "cesc"]
    for copy in (g2p.read_g2p(tmp_path / "g2p.mdl"), g2p.G2pModel.unpack(file, file.info["g2p"], "g2p.")):
        assert copy.guess(words, 3) == model.guess(words, 3)


@pytest.mark.parametrize("change", [{"graphones": [["a", "A"]]}, {"stress": [0]}, {"graphones": 3}])
def test_a_file_whose_parts_do_not_fit_is_refused(model, tmp_path, change):
    info, arrays = model.pack()
    write_model(tmp_path / "bad.mdl", "g2p", 1, info | change, arrays)
    with pytest.raises(InputError, match="damaged"):
        g2p.read_g2p(tmp_path / "bad.mdl")


def test_size_limits_the_ngrams():
    assert g2p.train(language(SYLLABLES), size=100).pack()[0]["ngrams"] <= 100
