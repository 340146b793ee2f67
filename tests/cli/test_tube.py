import numpy as np
import pytest

from seqkit.demo.speech import Speaker, say
from seqkit.io import wave_output
from seqkit.io.audio import Wave, read_audio, write_wav
from seqkit.io.tables import read_matrices, read_table


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for key, pitch, rate in (("low", 85, 16000), ("high", 240, 22050)):
        write_wav(f"wav/{key}.wav", Wave(say(["NINE"], Speaker(pitch), rate=rate).samples, rate))
    return tmp_path


def test_analysis_writes_all_its_outputs(seqkit, folder, monkeypatch):
    monkeypatch.setattr(wave_output, "_HELD", 100)  # as for a long recording
    outputs = ["--closures", "closures.txt", "--voiced", "voiced", "--breath", "breath", "--enhanced", "clean.ark"]

    seqkit("tube", "analyze", *outputs, "wav", "params.ark")

    closures = {key: np.array(times, float) for key, times in read_table("closures.txt", "tokens")}
    for key, pitch in (("low", 85), ("high", 240)):
        assert 1 / np.median(np.diff(closures[key])) == pytest.approx(pitch, rel=0.1)
        whole, voiced, breath = (read_audio(f"{name}/{key}.wav") for name in ("wav", "voiced", "breath"))
        assert np.abs(voiced.samples + breath.samples - whole.samples).max() <= 1
        assert breath.samples.std() < 0.5 * whole.samples.std()
        assert dict(read_table("clean.ark", "audio"))[key].rate == voiced.rate == whole.rate


def test_the_cepstra_paste_with_other_features(seqkit, folder):
    framing = ["--sample-frequency=16000", "--snip-edges=false"]
    seqkit("tube", "analyze", *framing, "--cepstra", "tube.ark", "wav", "params.ark")
    seqkit("feats", "mfcc", *framing, "wav", "mfcc.ark")

    seqkit("feats", "paste", "--length-tolerance=0", "mfcc.ark", "tube.ark", "both.ark")

    for (_, both), (_, parameters) in zip(read_matrices("both.ark"), read_matrices("params.ark"), strict=True):
        np.testing.assert_array_equal(both[:, 13:], parameters[:, 10:36])


def test_synthesis_at_another_pitch(seqkit, folder):
    seqkit("tube", "analyze", "--modulation", "shared", "wav", "params.ark")

    seqkit("tube", "synthesize", "--pitch-scale", "1.5", "params.ark", "higher")

    seqkit("tube", "analyze", "higher", "again.ark")
    for (_, before), (_, after) in zip(read_matrices("params.ark"), read_matrices("again.ark"), strict=True):
        assert np.median(after[before[:, 0] > 0, 1] / before[before[:, 0] > 0, 1]) == pytest.approx(1.5, rel=0.01)


def test_a_short_clip_is_skipped_and_a_failed_run_writes_nothing(seqkit, folder):
    write_wav("wav/short.wav", Wave(np.zeros(100), 16000))
    command = ["tube", "analyze", "--closures", "closures.txt", "--voiced", "voiced", "wav", "params.ark"]

    assert "skipped 'short'" in seqkit(*command, status=1).err
    assert {path.parent.name for path in folder.rglob("*") if path.is_file()} == {"wav"}
    assert "2 utterances done, 1 skipped" in seqkit(*command, "--max-skipped=0.5").err


@pytest.mark.parametrize(
    ("args", "status", "message"),
    [
        ("analyze --voiced wav wav p.ark", 1, "named twice"),
        ("analyze --enhanced wav wav/low.wav p.ark", 1, "would be lost"),
        ("analyze --enhanced wav/low.wav wav p.ark", 1, "would be lost"),
        ("analyze --closures - wav ark:-", 2, "standard output"),
        ("analyze --frame-shift 100 wav p.ark", 2, "--frame-shift"),
        ("analyze --sample-frequency 22050 wav p.ark", 1, "--allow-upsample"),
        ("synthesize wav/low.wav out", 1, "is a recording"),
        ("synthesize --keep-phase --pitch-scale 2 p.ark out", 2, "not both"),
    ],
)
def test_mistakes_get_a_message(seqkit, folder, args, status, message):
    assert message in seqkit("tube", *args.split(), status=status).err


def test_the_plot_shows_the_chosen_frame(seqkit, folder):
    seqkit("tube", "analyze", "wav", "params.ark")

    seqkit("tube", "plot", "--key", "low", "--time", "0.3", "wav", "params.ark", "fit.svg")

    assert "low at 0.30" in (folder / "fit.svg").read_text()
    assert "--time" in seqkit("tube", "plot", "--time", "99", "wav", "params.ark", "late.png", status=1).err
