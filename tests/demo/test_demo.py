from itertools import pairwise

import numpy as np
import pytest

from seqkit.corpus.datadir import read_data_dir
from seqkit.corpus.lexicon import read_lexicon
from seqkit.corpus.validation import validate
from seqkit.demo import Speaker, language, make_corpus, say
from seqkit.errors import InputError


def middle(utterance, label, seconds):
    span = next(span for span in utterance.phones if span.label == label)
    first = round((span.start + span.end - seconds) / 2 * utterance.rate)
    return utterance.samples[first : first + round(seconds * utterance.rate)].astype(float), span


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize("rate", [8000, 11025, 16000, 22050, 44100, 48000])
@pytest.mark.parametrize("speaker", [Speaker(100, 18, 0.5), Speaker(220, 15, 0.5)])
def test_the_sound_has_the_stated_pitch_and_times(rate, speaker):
    utterance = say(["BOX"], speaker, rate=rate)
    assert len(utterance.samples) == pytest.approx(utterance.phones[-1].end * rate, abs=2)
    assert utterance.phones == say(["BOX"], speaker).phones
    vowel, span = middle(utterance, "AA", 0.05)
    lags = np.arange(rate // 300, rate // 70)
    measured = rate / lags[np.argmax([vowel[lag:] @ vowel[:-lag] for lag in lags])]
    assert measured == pytest.approx(utterance.f0[round(500 * (span.start + span.end))], rel=0.03)
    assert 500 < vowel.std() < 8000
    assert middle(utterance, "SIL", 0.1)[0].std() == pytest.approx(10, rel=0.15)
    hiss = middle(utterance, "S", 0.05)[1]
    assert not utterance.f0[round(1000 * hiss.start) : round(1000 * hiss.end)].any()


@pytest.mark.parametrize("rate", [8000, 16000, 48000])
def test_no_word_clicks_or_clips(rate):
    samples = say(list(language.PRONUNCIATIONS), Speaker(220, 15, 1.15, 1.3), rate=rate).samples
    assert abs(samples.astype(int)).max() < 16000


@pytest.mark.parametrize("length", [15, 18])
@pytest.mark.parametrize(("word", "vowel", "formants"), [("BOX", "AA", [730, 1100]), ("SHEEP", "IY", [280, 2250])])
def test_linear_prediction_finds_the_formants(length, word, vowel, formants):
    samples, _ = middle(say([word], Speaker(90, length, 0.5), rate=8000, noise=0), vowel, 0.1)
    samples = np.diff(samples) * np.hanning(len(samples) - 1)
    past = np.lib.stride_tricks.sliding_window_view(samples, 11)
    poles = np.roots([1, *-np.linalg.lstsq(past[:, -2::-1], past[:, -1])[0]])
    found = np.sort(np.angle(poles[(poles.imag > 0) & (abs(poles) > 0.9)])) * 8000 / (2 * np.pi)
    assert found[:2] == pytest.approx(np.array(formants) * 17.5 / length, rel=0.1)


def test_the_corpus_agrees_with_itself(tmp_path):
    made = make_corpus(tmp_path / "first", speakers=5, utterances=12)
    folder = (tmp_path / "first").rename(tmp_path / "moved")
    report = validate(folder)
    assert not report.errors and not report.warnings
    assert {name: size["speakers"] for name, size in report.parts.items()} == {"train": 5, "dev": 2, "test": 2}
    lexicon, data = read_lexicon(folder / "lexicon.txt"), read_data_dir(folder / "train")
    ctm = [line.split() for line in (folder / "phones.ctm").read_text().splitlines()]
    for entry in data.audio_entries():
        samples, _, words, phones, _ = made[entry.key]
        assert np.array_equal(entry.read().samples, samples) and abs(samples.astype(int)).max() < 32767
        assert [word.label for word in words] == data.text[entry.key]
        assert all(one.end == other.start for one, other in pairwise(phones))
        assert [(row[4], float(row[2])) for row in ctm if row[0] == entry.key] == [phone[:2] for phone in phones]
        for word in words:
            inside = [phone.label for phone in phones if word.start <= phone.start < word.end]
            assert inside in lexicon.pronunciations(lexicon.find(word.label))


def test_the_language_model_sums_to_one_and_fits_the_grammar():
    rows = [line.split("\t") for line in language.arpa_lines() if "\t" in line]
    prob = {row[1]: 10 ** float(row[0]) for row in rows}
    backoff = {row[1]: 10 ** float(row[2]) for row in rows if len(row) == 3}
    for word in backoff:
        total = sum(prob.get(f"{word} {then}", backoff[word] * prob[then]) for then in [*backoff, "</s>"])
        assert total == pytest.approx(1, abs=1e-5)
    rng = np.random.default_rng(0)
    sentences = [["<s>", *language.sentence(rng), "</s>"] for _ in range(1000)]
    assert all(" ".join(pair) in prob for words in sentences for pair in pairwise(words))
    assert np.mean([words[1] == "PLEASE" for words in sentences]) == pytest.approx(prob["<s> PLEASE"], abs=0.04)


def test_only_the_seed_changes_the_corpus(tmp_path, monkeypatch):
    for name, seed, threads in [("a", 0, "1"), ("b", 1, "1"), ("b", 0, "2"), ("c", 1, "2")]:
        monkeypatch.setenv("SEQKIT_THREADS", threads)
        make_corpus(tmp_path / name, speakers=1, utterances=3, seed=seed)
    assert contents(tmp_path / "a") == contents(tmp_path / "b") != contents(tmp_path / "c")


@pytest.mark.parametrize("name", ["lexicon.txt", "words.ctm"])
def test_another_corpus_is_not_written_over(tmp_path, name):
    (tmp_path / name).write_text("mine")
    with pytest.raises(InputError, match="did not make"):
        make_corpus(tmp_path)
    with pytest.raises(InputError, match="48000"):
        make_corpus(tmp_path / "new", rate=100)
    assert list(contents(tmp_path).values()) == [b"mine"]


def test_the_command(seqkit, tmp_path):
    seqkit("data", "demo", "--speakers=1", "--utterances=2", "--sample-frequency=8000", tmp_path)
    assert [entry.read().rate for entry in read_data_dir(tmp_path / "test").audio_entries()] == [8000, 8000]
