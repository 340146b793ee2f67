import json
from types import SimpleNamespace

import numpy as np
import pytest

from seqkit.cli.main import main
from seqkit.io.audio import read_audio
from seqkit.io.tables import read_matrices
from seqkit.synthesis.analysis import analyze
from seqkit.synthesis.labels import read_labels
from seqkit.synthesis.language import read_language
from tests.synthesis.speaker import PITCH, write_festvox


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    """A corpus, its labels and parameters, and the voice of `train`."""
    at = tmp_path_factory.mktemp("voice")
    names = ("corpus", "labels.ark", "language.mdl", "aligner.mdl", "parameters.ark", "voice.mdl")
    found = SimpleNamespace(**{name.partition(".")[0]: at / name for name in names}, truth=write_festvox(at / "corpus"))
    reading = ["--lexicon", found.corpus / "lexicon.txt", "--english"]
    written = ["--write-language", found.language, "--write-aligner", found.aligner]
    for command in (
        ["voice", "labels", *reading, *written, found.corpus, found.labels],
        ["vocoder", "analyze", "--order", "15", found.corpus / "wav", found.parameters],
        ["voice", "train", *reading, "--trees", "2", "--parameters", found.parameters, found.corpus, found.voice],
    ):
        assert main(list(map(str, command))) == 0
    return found


def test_labels_have_the_phones_and_times_that_were_spoken(built):
    language, errors = read_language(built.language), []
    for key, (contexts, ends) in read_labels(built.labels, language):
        found = {end: language.phones[phone] for phone, end in zip(contexts[:, 0], ends, strict=True) if phone}
        true = [span for span in built.truth[key].phones if span.label != "SIL"]
        errors += [abs(end - span.end) for end, span in zip(found, true, strict=True)]

    assert np.median(errors) < 0.02


def test_the_pieces_make_the_voice_of_train_on_any_number_of_threads(built, seqkit, tmp_path):
    def step(*verb, start=tmp_path / "voice.mdl"):
        seqkit("voice", *verb, "--num-threads", 1, start, built.labels, built.parameters, tmp_path / "voice.mdl")

    step("init", start=built.language)
    step("reestimate")
    step("cluster", "--trees", 1, "--mdl-factor", 1)
    step("reestimate")
    step("cluster", "--trees", 2)
    step("mge")

    assert (tmp_path / "voice.mdl").read_bytes() == built.voice.read_bytes()


def test_say_speaks_each_key_in_the_speaker_s_voice(built, seqkit, tmp_path):
    (tmp_path / "text").write_bytes("\ufeffb Call 4 9.\r\n\r\na Move the big red ball away! Phone zero.".encode())

    seqkit("voice", "say", built.voice, tmp_path / "text", tmp_path / "out")

    long, short = (read_audio(str(path)) for path in sorted((tmp_path / "out").iterdir()))
    assert 0.9 < len(short.samples) / short.rate < 2 < len(long.samples) / long.rate < 5
    f0 = analyze(long).f0
    assert np.median(f0[f0 > 0]) == pytest.approx(PITCH, rel=0.15)


def test_the_aligner_finds_what_the_voice_said(built, seqkit, tmp_path):
    (tmp_path / "text").write_text("x Send my green sheep left.\n")
    seqkit("voice", "say", built.voice, tmp_path / "text", tmp_path)
    reading = ["voice", "labels", "--language", built.voice]
    seqkit(*reading, "--aligner", built.aligner, tmp_path, tmp_path / "heard.ark")

    scores = seqkit("voice", "generate", "--json", built.voice, tmp_path / "heard.ark", tmp_path / "p.ark").out

    assert json.loads(scores)["phones"] == 17
    assert json.loads(scores)["duration_error_ms"] < 25


def test_kept_times_give_the_recordings_frames(built, seqkit, tmp_path):
    seqkit("voice", "generate", "--keep-times", built.voice, built.labels, tmp_path / "p.ark")

    natural = dict(read_matrices(built.parameters))
    assert all(abs(len(matrix) - len(natural[key])) <= 2 for key, matrix in read_matrices(tmp_path / "p.ark"))


@pytest.mark.parametrize("options", [[], ["--global-variance=2", "--temperature=2", "--postfilter=1", "--rate=4"]])
def test_prose_becomes_one_file_that_never_clips(built, seqkit, tmp_path, options):
    (tmp_path / "prose").write_text("Push the box\n\n\n12 % ☃ Привет, " + "ship " * 150)

    done = seqkit("voice", "say", *options, built.voice, tmp_path / "prose", tmp_path / "x.wav")

    samples, rate = read_audio(str(tmp_path / "x.wav"))
    assert len(samples) > (7 if options else 28) * rate
    assert 1000 < np.abs(samples).max() < 32767
    assert "Привет" in done.err


@pytest.mark.parametrize(
    ("text", "out", "message"),
    [
        ("", "x.wav", "nothing in it"),
        ("\n \n", "folder", "no utterances"),
        ("?! 你好", "x.wav", "你好"),
        ("a\nb ...", "folder", "skipped 'a'"),
        ("a one\na two", "folder", "'a'"),
    ],
)
def test_text_without_speech_gets_a_message_and_no_file(built, seqkit, tmp_path, text, out, message):
    (tmp_path / "text").write_text(text)

    assert message in seqkit("voice", "say", built.voice, tmp_path / "text", tmp_path / out, status=1).err
    assert not list(tmp_path.rglob("*.wav"))


def test_a_voice_from_hts_labels(built, seqkit, tmp_path):
    (tmp_path / "labels").mkdir()
    for key, said in built.truth.items():
        names = ["x", *(span.label.lower() for span in said.phones), "x"]
        lines = [
            f"{span.start * 1e7:.0f} {span.end * 1e7:.0f} {names[n]}-{names[n + 1]}+{names[n + 2]}/A:{n}\n"
            for n, span in enumerate(said.phones)
        ]
        (tmp_path / "labels" / f"{key}.lab").write_text("".join(lines))
    (tmp_path / "q.hed").write_text('QS "R-sil" {*+sil/*}\nQS "C-hiss" {*-s+*,*-sh+*}\nCQS "place" {/A:(\\d+)}\n')
    given = ["--labels", tmp_path / "labels", "--questions", tmp_path / "q.hed", "--parameters", built.parameters]
    seqkit("voice", "train", *given, "--hmm", "--trees", 1, "--mge-epochs", 0, built.corpus, tmp_path / "hts.mdl")

    seqkit("voice", "say", tmp_path / "hts.mdl", tmp_path / "labels" / "a00.lab", tmp_path / "x.wav")

    assert len(read_audio(str(tmp_path / "x.wav")).samples) == pytest.approx(len(built.truth["a00"].samples), rel=0.3)


def test_inputs_that_do_not_fit_are_named(built, seqkit, tmp_path):
    out, untimed, other = tmp_path / "out.mdl", tmp_path / "untimed.ark", tmp_path / "other.ark"
    (tmp_path / "text").write_text("a00 Call one.\n")
    seqkit("voice", "labels", "--language", built.language, tmp_path / "text", untimed)
    seqkit("vocoder", "analyze", "--order", 9, built.corpus / "wav" / "a00.wav", other)

    def refusal(*arguments, status=1):
        return seqkit("voice", *arguments, status=status).err

    assert "has no times" in refusal("mge", built.voice, untimed, built.parameters, out)
    assert "holds no labels" in refusal("mge", built.voice, built.parameters, built.labels, out)
    assert "no vocoder parameters" in refusal("mge", built.voice, built.labels, other, out)
    assert "order 9" in refusal("mge", "--max-skipped", 1, built.voice, built.labels, other, out)
    assert "a language or a voice" in refusal("init", built.aligner, built.labels, built.parameters, out)
    assert "overwritten" in refusal("generate", built.voice, untimed, f"ark:{untimed}")
    assert "--rate" in refusal("say", "--rate", "nan", built.voice, tmp_path / "text", out, status=2)
    assert not out.exists()
