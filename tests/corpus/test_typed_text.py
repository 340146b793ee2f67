import pytest
from hypothesis import given
from hypothesis import strategies as st

from seqkit.corpus.phone_marks import attach_marks, letters_of, shared_phones
from seqkit.pipelines.aligning.vocabulary import Spelling, Vocabulary

ENGLISH = """\
i AY\nno N OW\nno. N AH M B ER\nmr. M IH S T ER\nwell W EH L\nknown N OW N\nemail IY M EY L\nx-ray EH K S R EY
its IH T S\nit's IH T S\n'em AH M\nem EH M\ndogs D AO G Z\ndogs' D AO G Z\nsee S IY\nlaughs L AE F S\n[cough] NSN
Polish P OW L IH SH\npolish P AA L IH SH\n& AE N D\nl' L\nhomme AO M\n你好 N IY\n你 N IY\n好吗 M AA\n吗 M AA\n"""
HAWAIIAN = "ʻai ʔ a i\nai a i\nhaʻa h a ʔ a\nau a u\nkai k a i\n"


def read(tmp_path, lexicon, text, **options):
    """Each word as `label=spelling+spelling`."""
    (tmp_path / "lexicon").write_text(lexicon or "", "utf-8")
    vocabulary = Vocabulary(Spelling(lexicon and str(tmp_path / "lexicon"), **options))
    labels, entry, word = vocabulary.read(text)
    return " ".join(f"{x}={'+'.join(vocabulary.names[e] for e in entry[word == i])}" for i, x in enumerate(labels))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("“Well, I see.”", "Well=well I=i see=see"),
        ("No. Mr. X-ray!", "No=no Mr.=mr. X-ray=x-ray"),
        ("It’s ‘em, the dogs’.", "It’s=it's ‘em='em the=the dogs’=dogs'"),
        ("‘I see,’ 'em' 'unheard'", "I=i see=see em=em unheard=unheard"),
        ("well-known e-mail well‑zorp", "well-known=well+known e-mail=email well‑zorp=well+zorp"),
        ("I—see--no…well/known,I - *", "I=i see=see no=no well=well known=known I=i"),
        (
            "I [laughs  loudly]. <unk> {x} ((?)) [COUGH]",
            "I=i [laughs loudly]=<UNK> <unk>=<UNK> {x}=<UNK> ((?))=<UNK> [COUGH]=[cough]",
        ),
        ("<s> (laughs) (I see) </s>", "(laughs)=(laughs) I=i see=see"),
        ("Polish polish POLISH", "Polish=Polish polish=polish POLISH=polish"),
        ("3.5, 1,000 & $4 %", "3.5=3.5 1,000=1,000 &=& 4=4 %=%"),
        ("l'homme I\u00a0see\u200bno we\u00adll\u200e", "l'homme=l'+homme I=i see=see no=no we\u00adll=well"),
        ("Ann: I see\nAnn: no\nWell: no", "I=i see=see no=no Well=well no=no"),
        ("你好，你们好吗？", "你好=你好 你=你 们=们 好吗=好吗"),
    ],
)
def test_typed_text(tmp_path, text, expected):
    assert read(tmp_path, ENGLISH, text) == expected


@pytest.mark.parametrize("mark", ["ʻ", "'", "’", "?", ":"])
def test_a_mark_that_the_lexicon_sounds_is_a_letter(tmp_path, mark):
    lexicon = HAWAIIAN.replace("ʻ", mark if mark in "?:" else "'")
    key = mark if mark in "?:" else "'"
    found = read(tmp_path, lexicon, f"“{mark}Ai, {mark}au kai{mark}.”")
    assert found == f"{mark}Ai={key}ai {mark}au={key}au kai{mark}=kai{key}"


def test_without_a_lexicon_apostrophes_are_letters_but_for_curly_quotes(tmp_path):
    found = read(tmp_path, None, "'Ai ‘kai au’ ta:l, !xo", also_letters="!")
    assert found == "'Ai='ai kai=kai au=au ta=ta l=l !xo=!xo"


@given(st.text(st.sampled_from("aI'’-—.,:[]()<>*& \n\u00ad\u0301你7"), max_size=30))
def test_any_text_gives_labels_that_stand_in_it_in_order(tmp_path_factory, text):
    path = tmp_path_factory.getbasetemp() / "typed.dict"
    path.write_text(ENGLISH, "utf-8")
    for lexicon in (str(path), None):
        labels, _, word = Vocabulary(Spelling(lexicon)).read(text)
        assert sorted(set(word)) == list(range(len(labels)))
        rest = iter("".join(text.split()))
        assert all(label and all(c in rest for c in label.replace(" ", "")) for label in labels)


def test_phones_lose_tone_and_stress_and_nothing_else():
    bases = {
        "AH0": "AH",
        "ˈaː": "aː",
        "a˨˩˦": "a",
        "ma35": "ma",
        "a_T2": "a",
        '"E': "E",
        "ǎ": "a",
        "ǘ": "ü",
        "i⁵⁵": "i",
    }
    same = ["č", "ś", "ã", "ü", "2", "9", "@", "t'", "t_h", "ˈ"]
    assert shared_phones([*bases, *same]) == bases | {phone: phone for phone in same}
    numbered = [f"p{i}" for i in range(40)]
    assert list(shared_phones(numbered).values()) == numbered
    assert attach_marks(["ˈ", "m", "a", "˥˩"]) == ["ˈm", "a˥˩"]


def test_letters_are_grapheme_clusters():
    assert letters_of("E\u0323\u0301kọ̀") == ["ẹ́", "k", "ọ̀"]
    assert letters_of("किताब") == ["कि", "ता", "ब"]
    assert letters_of("ma35a7") == ["m", "a35", "a", "7"]
