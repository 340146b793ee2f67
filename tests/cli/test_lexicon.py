import pytest

from seqkit.corpus.lexicon import read_lexicon

LEXICON = "<UNK> SPN\n!SIL SIL\nCAT K AE T\nTAB T AE B\nTAX T AE K S\nBAT B AE T\nCAB K AE B\nCAB(2) K AA B\n"


@pytest.fixture(autouse=True)
def trained(seqkit, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "lexicon.txt").write_text(LEXICON)
    assert "from 6 pronunciations" in seqkit("lexicon", "train-g2p", "lexicon.txt", "g2p.mdl").err


def test_the_missing_words_of_a_transcript_become_a_lexicon(seqkit, tmp_path):
    (tmp_path / "text").write_bytes("\ufeffu1 cat Bax [noise] 42\r\nu2 Bax tat9\r\n".encode())
    result = seqkit("lexicon", "guess", "--keys", "--lexicon", "lexicon.txt", "g2p.mdl", "text")
    assert result.out == "Bax\tB AE K S\ntat9\tT AE T\n"
    assert "no guess for '42'" in result.err
    assert "passed over in 'tat9'" in result.err


def test_several_guesses_with_probabilities_read_back(seqkit, tmp_path):
    (tmp_path / "words").write_text("bab\n")
    seqkit("lexicon", "guess", "--count", 5, "--probabilities", "g2p.mdl", "words", "new.txt")
    lexicon = read_lexicon("new.txt")
    assert lexicon.pronunciations(lexicon.find("bab")) == [["B", "AE", "B"], ["B", "AA", "B"]]
    assert lexicon.pron_logprob[-2] == 0 > lexicon.pron_logprob[-1]


def test_mistakes_get_messages_and_leave_files_alone(seqkit, tmp_path):
    (tmp_path / "words").write_text("кот\n", encoding="utf-8")
    (tmp_path / "noises.txt").write_text("<UNK> SPN\n")
    assert "for this script" in seqkit("lexicon", "guess", "g2p.mdl", "words", "new.txt", status=1).err
    assert "not a seqkit model" in seqkit("lexicon", "guess", "lexicon.txt", "words", status=1).err
    assert "no word to learn" in seqkit("lexicon", "train-g2p", "noises.txt", "new.txt", status=1).err
    assert "overwritten" in seqkit("lexicon", "train-g2p", "lexicon.txt", "./lexicon.txt", status=1).err
    assert (tmp_path / "lexicon.txt").read_text() == LEXICON
    assert not (tmp_path / "new.txt").exists()
