import functools
import json
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from seqkit.demo.speech import Speaker, say
from seqkit.errors import UtteranceError
from seqkit.io.audio import Wave, write_wav
from seqkit.io.tables import write_table
from seqkit.scoring.distortion import mel_cepstral_distortion, pitch_errors, warp
from seqkit.synthesis.parameters import BANDS, Parameters

UNIT = 10 * math.sqrt(2) / math.log(10)  # dB for a distance of 1


def test_distortion_is_the_rms_difference_of_the_spectra_in_db():
    ref, hyp = np.random.default_rng(0).normal(size=(2, 3, 6))
    cosines = np.cos(np.outer(np.arange(1, 6), np.linspace(0, 2 * np.pi, 64, endpoint=False)))
    difference = 20 / math.log(10) * (ref - hyp)[:, 1:] @ cosines
    np.testing.assert_allclose(mel_cepstral_distortion(ref, hyp), np.sqrt(np.mean(difference**2, axis=1)))


@given(st.integers(1, 5), st.integers(1, 5), st.integers(0, 99))
def test_warping_finds_the_cheapest_of_all_paths(rows, columns, seed):
    rng = np.random.default_rng(seed)
    ref, hyp = rng.normal(size=(rows, 3)), rng.normal(size=(columns, 3))

    @functools.cache
    def costs(i, j):
        if min(i, j) < 0:
            return [0.0] if i == j else []
        own = UNIT * np.linalg.norm(ref[i, 1:] - hyp[j, 1:])
        return [own + cost for cost in costs(i - 1, j) + costs(i, j - 1) + costs(i - 1, j - 1)]

    i, j = warp(ref, hyp)

    assert (i[0], j[0], i[-1], j[-1]) == (0, 0, rows - 1, columns - 1)
    assert set(zip(np.diff(i), np.diff(j), strict=True)) <= {(0, 1), (1, 0), (1, 1)}
    assert mel_cepstral_distortion(ref[i], hyp[j]).sum() == pytest.approx(min(costs(rows - 1, columns - 1)), rel=1e-5)


def test_too_long_a_pair_is_refused():
    with pytest.raises(UtteranceError, match="--no-dtw"):
        warp(np.zeros((30_000, 2)), np.zeros((30_000, 2)))


def test_pitch_errors_by_hand():
    found = pitch_errors(np.array([0, 0, 100, 100, 200.0]), np.array([0, 90, 0, 100, 400.0]))
    expected = {"rmse_hz": 200 / 2**0.5, "rmse_cents": 1200 / 2**0.5, "correlation": 1, "gross_error": 50}
    assert found == pytest.approx(expected | {"voicing_error": 40})
    assert list(pitch_errors(np.zeros(2), np.ones(2)).values()) == [None, None, None, None, 100]


def table(path, **entries):
    """Each entry is rows of c0, c1 and F0."""
    with write_table(path) as out:
        for key, rows in entries.items():
            rows = np.array(rows, np.float32)
            bap = np.zeros((len(rows), BANDS))
            out[key] = Parameters(rows[:, :2], np.log(rows[:, 2].clip(1)), rows[:, 2] > 0, bap, 16000, 80).matrix()
    return path


def test_the_commands_warp_and_leave_out_silence(seqkit, tmp_path):
    ref = table(tmp_path / "ref.ark", a=[(0, -2, 0), (8, 0, 100), (8, 2, 200)], b=[(8, 0, 0)])
    hyp = table(tmp_path / "hyp.ark", a=[(0, -2.5, 0), (7, 0.1, 110), *[(7, 2.1, 210)] * 4])

    def figures(*args):
        return json.loads(seqkit("score", *args, ref, hyp, "--json").out)

    assert figures("mcd") == pytest.approx({"mcd": 0.1 * UNIT, "frames": 5, "utterances": 1}, rel=1e-4)
    assert figures("mcd", "--keep-silence")["mcd"] == pytest.approx(UNIT / 6, rel=1e-4)
    assert figures("pitch")["rmse_hz"] == pytest.approx(10, rel=1e-4)
    assert "such as 'b', have no hypothesis" in seqkit("score", "pitch", ref, hyp).err
    assert "6 frames and its reference 3" in seqkit("score", "mcd", ref, hyp, "--no-dtw", status=1).err
    other = table(tmp_path / "other.ark", c=[(0, 0, 0)])
    assert "no key is in both" in seqkit("score", "mcd", ref, other, status=1).err


def test_audio_is_analysed_as_its_partner_was(seqkit, tmp_path):
    for name, speaker, rate in (("low", Speaker(100), 22050), ("high", Speaker(200, tempo=0.7), 16000)):
        write_wav(tmp_path / f"{name}.wav", Wave(say(["NINE"], speaker, rate=rate).samples, rate))
    low, high, stored = tmp_path / "low.wav", tmp_path / "high.wav", tmp_path / "low.ark"
    seqkit("vocoder", "analyze", "--order=20", "--frame-shift=10", low, stored)

    assert json.loads(seqkit("score", "mcd", stored, low, "--no-dtw", "--json").out)["mcd"] == 0
    assert json.loads(seqkit("score", "pitch", low, high, "--json").out)["rmse_cents"] == pytest.approx(1200, abs=100)
    seqkit("vocoder", "analyze", low, tmp_path / "other.ark")
    assert "--order" in seqkit("score", "mcd", stored, tmp_path / "other.ark", status=1).err
