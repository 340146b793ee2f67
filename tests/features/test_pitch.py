import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from importlib.util import find_spec

import numpy as np
import pytest

from seqkit.demo.language import PRONUNCIATIONS
from seqkit.demo.speech import Speaker, say
from seqkit.errors import InputError
from seqkit.features.options import PitchOptions
from seqkit.features.pitch import normalized
from seqkit.features.rapt import rapt
from seqkit.features.streams import compute_features
from seqkit.io.audio import read_audio
from seqkit.io.tables import read_matrices, write_table
from seqkit.native.threads import ordered_map

TRACKERS = ["nccf"] + [
    pytest.param(name, marks=pytest.mark.skipif(not find_spec(module), reason=f"needs {module}"))
    for name, module in (("dio", "pyworld"), ("harvest", "pyworld"), ("rapt", "pysptk"))
]


def tracked(audio, rate=16000, **options):
    return compute_features(audio, PitchOptions(sample_frequency=rate, normalize=False, **options))


def voice(f0, rate=16000):
    """Eight harmonics of a contour that is given for each sample."""
    return sum(3000 / k * np.sin(2 * np.pi * k * np.cumsum(f0) / rate) for k in range(1, 9))


@pytest.mark.parametrize("rate", [8000, 16000, 22050, 48000])
@pytest.mark.parametrize("tracker", TRACKERS)
def test_the_synthesisers_f0_is_found(tracker, rate):
    found, true = [], []
    for seed, pitch in enumerate([85, 240] if tracker == "harvest" else [80, 105, 130, 170, 220, 300]):
        words = np.random.default_rng(seed).choice(sorted(PRONUNCIATIONS), 3).tolist()
        utterance = say(words, Speaker(pitch, 19 - pitch / 60), rate=rate, seed=seed)
        found.append(tracked(utterance.samples, rate, tracker=tracker)[:, 1])
        true.append(utterance.f0[(12.5 + np.arange(len(found[-1])) * (rate // 100) * 1000 / rate).astype(int)])
    found, true = np.concatenate(found), np.concatenate(true)
    both = (found > 0) & (true > 0)
    errors = np.abs(found[both] / true[both] - 1)
    assert np.mean(errors > 0.2) < 0.02
    assert np.median(errors) < 0.01
    assert both.sum() > 0.9 * np.sum(true > 0)
    assert np.mean(found[true == 0] > 0) < (0.5 if tracker == "harvest" else 0.1)


@pytest.mark.parametrize("snip", [True, False])
@pytest.mark.parametrize("tracker", TRACKERS)
def test_f0_belongs_to_the_frames_centre(tracker, snip):
    contour = 150 * 2 ** (0.3 * np.sin(2 * np.pi * 2 * np.arange(24000) / 16000))
    f0 = tracked(voice(contour), tracker=tracker, snip_edges=snip)[:, 1]
    centres = (200 if snip else 80) + 160 * np.arange(len(f0))
    late = min(range(-240, 241, 8), key=lambda n: np.abs(f0[9:-9] - contour[centres[9:-9] + n]).mean())
    assert abs(late) <= 32  # 2 ms


def test_real_speech_agrees_with_kaldis_tracker(shared):
    for key, theirs in read_matrices(shared / "reference/kaldi/pitch.ark"):
        ours = tracked(read_audio(str(shared / f"reference/kaldi/{key}.wav")).samples)
        clear = (theirs[: len(ours), 0] > 0.9) & (ours[: len(theirs), 1] > 0)
        assert clear.sum() > 30
        assert np.mean(np.abs(ours[: len(clear), 1][clear] / theirs[: len(clear), 1][clear] - 1) > 0.2) < 0.02


def test_voicing_is_the_periodic_share_of_the_power():
    tone, rng = 1000 * np.sin(2 * np.pi * 203 * np.arange(32000) / 16000), np.random.default_rng(0)
    spectrum = np.fft.rfft(rng.normal(size=32000)) * (np.abs(np.fft.rfftfreq(32000, 1 / 16000) - 400) < 250)
    noise = np.fft.irfft(spectrum)
    assert np.median(tracked(tone + noise * tone.std() / noise.std() / 2)[:, 0]) == pytest.approx(0.8, abs=0.04)
    assert not tracked(rng.normal(0, 1000, 16000))[:, 1].any()


def test_level_offset_and_a_knock_do_not_change_f0():
    audio = voice(np.linspace(100, 200, 16000)) / 100
    expected = tracked(audio)[:70, 1]
    assert expected.all()
    knocked = np.r_[audio[:-640], np.random.default_rng(0).normal(0, 20000, 640)]
    for other in (audio * 300, audio + 9000, knocked):
        np.testing.assert_allclose(tracked(other)[:70, 1], expected, rtol=1e-3)


@pytest.mark.parametrize("tracker", TRACKERS)
def test_faint_speech_is_tracked(tracker):
    f0 = tracked(voice(np.full(8000, 130.0)) / 300, tracker=tracker)[5:-5, 1]
    np.testing.assert_allclose(f0, 130, rtol=0.01)


def test_the_normalised_form_is_kaldis(kaldi, tmp_path):
    rng = np.random.default_rng(0)
    voicing, f0 = rng.random(400), 150 * np.exp(np.cumsum(rng.normal(0, 0.02, 400)))
    f0[99:121] = np.geomspace(f0[99], f0[120], 22)
    with write_table(tmp_path / "raw.ark") as out:
        out["a"] = raw = np.stack([voicing, f0], axis=1, dtype=np.float32)
    line = "process-kaldi-pitch-feats --delta-pitch-noise-stddev=0 ark:raw.ark ark:k.ark"
    subprocess.run(line.split(), env=kaldi, cwd=tmp_path, check=True)
    ((_, theirs),) = read_matrices(tmp_path / "k.ark")
    raw[100:120, 1] = 0
    np.testing.assert_allclose(normalized(raw, PitchOptions(delta_pitch_noise_stddev=0), rng), theirs, atol=1e-4)


@pytest.mark.parametrize("tracker", TRACKERS)
def test_tracks_do_not_depend_on_threads_or_on_earlier_calls(tracker):
    rng = np.random.default_rng(0)
    clips = [voice(np.linspace(90, 250, n)) + rng.normal(0, 900, n) for n in (400, 3001, 5002, 4003, 777)]
    alone = [tracked(clip, tracker=tracker) for clip in clips]
    with ThreadPoolExecutor(3) as pool:
        together = list(pool.map(lambda clip: tracked(clip, tracker=tracker), clips[::-1]))[::-1]
    assert all(map(np.array_equal, alone, together))


@pytest.mark.parametrize("tracker", TRACKERS)
def test_every_tracker_survives_silence_tones_and_extreme_ranges(tracker):
    tone = 32767 * np.sin(np.arange(2000) * np.pi / 4)
    for low, high in ((40, 60), (40, 1000), (666, 1000)):
        for audio in (np.zeros(400), tone, np.sign(tone) * 32767):
            assert np.isfinite(tracked(audio, tracker=tracker, min_f0=low, max_f0=high)).all()


def test_a_missing_binding_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "pyworld", None)
    with pytest.raises(InputError, match=r"pyworld cannot be loaded.*pip install pyworld"):
        tracked(np.zeros(800), tracker="dio")


@pytest.mark.process
def test_rapt_gives_the_same_track_from_the_pool(monkeypatch):
    pytest.importorskip("pysptk")
    monkeypatch.setenv("SEQKIT_THREADS", "2")
    tones = [(9000 * np.sin(np.arange(8000) * step)).astype(np.float32) for step in (0.1, 0.15, 0.2)]
    expected = [rapt(tone, 8000, 80, 60, 500) for tone in tones]
    np.testing.assert_array_equal(list(ordered_map(lambda tone: rapt(tone, 8000, 80, 60, 500), tones)), expected)
    with pytest.raises(ValueError, match="frequenc"):
        list(ordered_map(lambda tone: rapt(tone, 8000, 80, 500, 60), tones))
