from xml.etree import ElementTree

import matplotlib
import numpy as np
import pytest

from seqkit.io.audio import Wave, write_wav
from seqkit.io.htk import write_htk
from seqkit.plots.scene import read_scene
from seqkit.plots.sound import COLUMNS, RANGE

RATE = 4000


def two_tones(seconds):
    """500 Hz, and from the middle on 1500 Hz."""
    time = np.arange(int(seconds * RATE)) / RATE
    return Wave(8000 * np.sin(2 * np.pi * np.where(time < seconds / 2, 500, 1500) * time), RATE)


def peaks(sound, *shares):
    columns = [int(share * COLUMNS) for share in shares]
    return sound.level[:, columns].argmax(axis=0) * sound.top / (len(sound.level) - 1)


def texts(path):
    return [node.text for node in ElementTree.parse(path).iter("{http://www.w3.org/2000/svg}text")]


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_wav("a.wav", two_tones(2))


@pytest.mark.parametrize("seconds", [0.8, 600])
def test_the_spectrogram_has_tones_in_their_places(seconds):
    write_wav("b.wav", two_tones(seconds))
    np.testing.assert_allclose(peaks(read_scene("b.wav").subject, 0.48, 0.52), [500, 1500], atol=40)
    part = read_scene("b.wav", start=0.4 * seconds, end=9999)
    np.testing.assert_allclose(peaks(part.subject, 0.14, 0.19), [500, 1500], atol=40)
    assert part.end == seconds


def test_a_segment_takes_times_from_its_recording(tmp_path):
    (tmp_path / "wav.scp").write_text("a a.wav\n")
    (tmp_path / "segments").write_text("one a 0 0.5\ntwo a 1.25 2\n")
    (tmp_path / "x.ctm").write_text(";; times of the recording\na A 1.5 0.25 HELLO 0.9\n")
    scene = read_scene(".", key="two", ctms=["x.ctm"])
    assert (scene.end, scene.tiers) == (0.75, [("x", [("HELLO", 0.25, 0.5)], False)])
    np.testing.assert_allclose(peaks(scene.subject, 0.1), 1500, atol=40)


@pytest.mark.filterwarnings("error")
def test_labels_stay_text_and_reruns_are_equal(seqkit, tmp_path):
    labels = ["$x^$", r"$\bad$", "<b>&", "ʃə̃ː", "日本語", "a\1b"]
    lines = [f"a 1 {0.3 * i} 0.3 {label}\r\n" for i, label in enumerate(labels)]
    (tmp_path / "$t_$.ctm").write_text("".join(lines), "utf-8-sig")
    for name in ("a.svg", "a.png"):
        assert len(seqkit("plot", "--ctm", "$t_$.ctm", "a.wav", name).err.splitlines()) <= name.endswith("png")
        first = (tmp_path / name).read_bytes()
        with matplotlib.rc_context({"text.usetex": True, "figure.facecolor": "red"}):
            seqkit("plot", "--ctm", "$t_$.ctm", "a.wav", name)
        assert (tmp_path / name).read_bytes() == first
    assert {*labels[:-1], "a\ufffdb", "$t_$"} <= set(texts("a.svg"))


def test_features_pitch_and_a_crowded_tier(seqkit, tmp_path):
    write_htk("a.htk", np.c_[np.arange(50_000), np.ones(50_000)], frame_shift=0.02)
    np.savez("pitch.npz", a=[[0.9, 120], [0.1, 130], [0.2, 125]])
    (tmp_path / "x.ctm").write_text("".join(f"a 1 {i / 10} 0.1 W\n" for i in range(9000)))
    scene = read_scene("a.htk", pitch="pitch.npz")
    assert scene.end == 1000
    np.testing.assert_array_equal(scene.pitch.f0, [120, np.nan, np.nan])
    seqkit("plot", "--pitch=pitch.npz", "--ctm=x.ctm", "a.htk", "a.svg")
    assert {"F0 (Hz)", "9000 labels; --start and --end show a part"} <= set(texts("a.svg"))


@pytest.mark.parametrize("samples", [8, 4000])
def test_silence_is_white(seqkit, samples):
    write_wav("b.wav", Wave(np.zeros(samples), RATE))
    seqkit("plot", "b.wav", "b.png")
    assert read_scene("b.wav").subject.level.max() == -RANGE


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--key=b a.wav x.png", "keys such as 'a'"),
        ("--start=2 a.wav x.png", "lasts 2.000 s"),
        ("--start=1 --end=0.5 a.wav x.png", "before --end"),
        ("--ctm=other.ctm a.wav x.png", "keys such as 'b'"),
        ("--ctm=bad.ctm a.wav x.png", "bad.ctm:1: a CTM line"),
        ("--pitch=wide.npz a.wav x.png", "no pitch track"),
        ("a.wav x.jpg", ".png or .svg"),
        ("bad.ctm x.png", "a matrix is needed"),
    ],
)
def test_mistakes(seqkit, tmp_path, arguments, message):
    (tmp_path / "other.ctm").write_text("b 1 0 1 X\n")
    (tmp_path / "bad.ctm").write_text("a 1 0,5 1 X\n")
    np.savez("wide.npz", a=np.ones((9, 13)))
    assert message in seqkit("plot", *arguments.split(), status=1).err
    assert not list(tmp_path.glob("*x.*"))


def test_pitch_in_both_of_our_forms(seqkit):
    time = np.arange(16000) / 16000
    write_wav("b.wav", Wave(8000 * (150 * time % 1 - 0.5) * (time < 0.5), 16000))
    for flag, expected in (("--no-normalize", 150), ("--normalize", 1)):
        seqkit("feats", "pitch", flag, "b.wav", "pitch.ark")
        f0 = read_scene("b.wav", pitch="pitch.ark").pitch.f0
        np.testing.assert_allclose(f0[5:40], expected, rtol=0.03)
        assert np.isnan(f0[60:]).all()
