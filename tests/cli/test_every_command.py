"""Whatever the command, a slip with its files ends in a message, and loses nothing."""

import gzip
import os
import shutil
from contextlib import chdir
from pathlib import Path

import numpy as np
import pytest
import soundfile

from seqkit.cli.main import COMMANDS, main
from seqkit.cli.running import PASSING_ON
from seqkit.cli.tree import verbs
from seqkit.io.audio import Wave, read_audio, write_wav
from seqkit.io.ctm import read_ctm
from seqkit.io.tables import read_matrices
from tests.cli.every_command import LINES, write_sources

PACKED = Path("données (copy 2)")
MAY_BE_EMPTY = {"mfcc.conf", "utt2spk", "words"}
TAKE_ANYTHING = ("info", "table info")


def places(line, mark):
    return [place for place, word in enumerate(line.split()) if word[0] == mark]


def arguments(line, changes):
    """Outputs go to `new`, so that they leave the files of the first run alone."""
    words = [word.lstrip("<").replace(">", "new/") for word in line.split()]
    return [changes.get(place, word) for place, word in enumerate(words)]


def packed(name):
    """A gzipped copy of a file, under an awkward path."""
    if not os.path.isfile(name) or "/" in name:
        return name
    (copy := PACKED / f"{name}.gz").write_bytes(gzip.compress(Path(name).read_bytes(), 1))
    return str(copy)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """What all the lines write. That they do so from gzipped inputs is the first test."""
    with chdir(folder := tmp_path_factory.mktemp("commands")):
        write_sources()
        PACKED.mkdir()
        for line in LINES:
            assert main([packed(w[1:]) if w[0] == "<" else w.lstrip(">") for w in line.split()]) == 0, line
    return folder


@pytest.fixture
def refusal(folder, seqkit, monkeypatch):
    """Runs a line with some arguments changed. It must fail, and write no file."""
    monkeypatch.chdir(folder)
    shutil.rmtree("new", ignore_errors=True)

    def run(line, changes):
        message = seqkit(*arguments(line, changes), status=1).err
        assert not [path for path in Path("new").rglob("*") if path.is_file()], changes
        return message

    return run


def test_no_command_is_left_out():
    names = [name for name, _ in verbs(COMMANDS) if name not in PASSING_ON]
    assert [name for name in names if not any(line.startswith(f"{name} ") for line in LINES)] == []


@pytest.mark.parametrize("line", [line for line in LINES if not line.startswith(TAKE_ANYTHING)])
def test_a_slip_is_refused(refusal, line):
    words, inputs, outputs = line.split(), places(line, "<"), places(line, ">")
    Path("empty").touch()
    for place in inputs:
        wrong = "short.wav" if words[place].endswith(".mdl") else "g2p.mdl"
        refusal(line, {place: "empty" if place % 2 and words[place][1:] not in MAY_BE_EMPTY else wrong})
    if outputs:
        refusal(line, {outputs[-1]: f"empty/{words[outputs[-1]][1:]}"})
    if outputs and os.path.isdir(words[outputs[-1]][1:]):
        assert "is no folder" in refusal(line, {outputs[-1]: "-"})
    elif files := [words[place][1:] for place in inputs if outputs and os.path.isfile(words[place][1:])]:
        before = Path(files[-1]).read_bytes()
        refusal(line, {outputs[0]: files[-1]})
        assert Path(files[-1]).read_bytes() == before


@pytest.mark.parametrize(
    "command",
    [
        "feats mfcc --dither=0",
        "feats plp --dither=0",
        "feats pitch --delta-pitch-noise-stddev=0",
        "feats straight",
        "vocoder analyze",
    ],
)
def test_audio_in_any_form(folder, seqkit, tmp_path, monkeypatch, command):
    speech = read_audio(str(folder / "short.wav")).samples / 32768
    forms = {
        "plain": (speech, "PCM_16"),
        "stereo": (np.c_[speech, speech[::-1]], "PCM_16"),
        "deep": (speech, "PCM_24"),
        "float": (speech, "FLOAT"),
        "silence": (0 * speech, "PCM_16"),
        "empty": (speech[:0], "PCM_16"),
    }
    monkeypatch.chdir(tmp_path)
    for name, (samples, subtype) in forms.items():
        soundfile.write(f"{name}.wav", samples, 16000, subtype)

    assert "skipped 'empty'" in seqkit(*command.split(), ".", "out.ark").err

    found = dict(read_matrices("out.ark"))  # which refuses NaN
    assert found["silence"].shape == found["plain"].shape
    assert all(np.array_equal(found[name], found["plain"]) for name in ("stereo", "deep", "float"))


def test_speech_goes_to_a_device_or_through_gzip(folder, seqkit, tmp_path):
    for out in (os.devnull, tmp_path / "b.wav.gz"):
        seqkit("vocoder", "synthesize", folder / "vocoded.ark", out)
    assert gzip.decompress(out.read_bytes()) == (folder / "b.wav").read_bytes()


def test_a_gzipped_recording_keeps_its_key(folder):
    assert list(dict(read_matrices(folder / "a.ark"))) == ["a"]


def test_alignments_of_segments_have_the_times_of_their_recording(folder, seqkit, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    speech, said = read_audio(str(folder / "a.wav")).samples, (folder / "say.txt").read_text()
    write_wav("call.wav", Wave(np.r_[np.zeros(32000, np.float32), speech], 16000))
    Path("wav.scp").write_text("call call.wav\n")
    Path("segments").write_text(f"u call 2.0 {2 + len(speech) / 16000}\n")
    Path("text").write_text(f"u {said}")
    for option in ("--use-segments", "--no-use-segments"):
        seqkit(
            "hmm",
            "align",
            option,
            f"--word-ctm=ctm{option}",
            folder / "mono.mdl",
            folder / "lexicon.txt",
            ".",
            "ali.ark",
        )

    moved = [("call", word, pytest.approx(start + 2)) for _, _, (word, start, _) in read_ctm("ctm--no-use-segments")]
    assert [(key, word, start) for key, _, (word, start, _) in read_ctm("ctm--use-segments")] == moved
    assert [word for _, word, _ in moved] == said.split()


def test_a_pipe_is_not_read_twice(refusal):
    """The second reading would find no lattices, and the system would seem to get every word wrong."""
    reader, writer = os.pipe()
    with open(reader), open(writer, "wb") as pipe:
        pipe.write(Path("pruned").read_bytes())
        pipe.close()
        assert "only once" in refusal("hmm combine <text <mono.mdl <pruned >both.mdl", {4: f"/dev/fd/{reader}"})


def test_an_empty_table_is_named(refusal):
    for name in ("nothing.ark", "nothing.scp"):
        Path(name).touch()
        assert f"{name} is empty" in refusal("feats deltas <a.ark >deltas.ark", {2: name})


def test_utterances_without_a_speaker_are_pointed_out(folder, seqkit):
    files = (folder / name for name in ("corpus/dev/utt2spk", "text", "hyp"))
    assert "4 utterances, such as 'train01-001', have no speaker" in seqkit("score", "wer", "--utt2spk", *files).err
