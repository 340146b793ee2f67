import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from seqkit.demo.language import PRONUNCIATIONS
from seqkit.demo.speech import say
from seqkit.errors import InputError, UtteranceError
from seqkit.features import streams
from seqkit.features.framing import count_frames, plan_framing
from seqkit.features.options import KINDS, MfccOptions, PitchOptions, changed, options_of, paste
from seqkit.features.streams import compute_features, compute_warped

EVERYTHING = "+".join(KINDS)


def options(kind, rate=16000, **given):
    return options_of(kind, {"sample_frequency": rate, **given})


@pytest.fixture(scope="module")
def speech():
    return say(sorted(PRONUNCIATIONS)[:4]).samples


def test_pasted_streams_are_the_single_ones_with_one_energy(speech):
    parts = [options("mfcc"), options("straight", use_energy=False), options("pitch"), options("plp", use_energy=False)]
    pasted = compute_features(speech, options("mfcc+straight+pitch+plp"), "key")
    assert np.array_equal(pasted, np.hstack([compute_features(speech, part, "key") for part in parts]))
    assert np.linalg.matrix_rank(np.cov(pasted.T)) == 42


def test_many_warps_at_once_equal_each_alone(speech):
    whole, warps = options(EVERYTHING), [0.8, 1, 1.14]
    for warp, frames in zip(warps, compute_warped(speech, whole, warps), strict=True):
        assert np.array_equal(frames, compute_features(speech, changed(whole, vtln_warp=warp)))


def test_stretches_leave_no_seams(speech, monkeypatch):
    chosen = options("mfcc+straight+pitch", snip_edges=False)
    audio = np.tile(speech, 2)
    whole = compute_features(audio, chosen)
    monkeypatch.setattr(streams, "_STRETCH", 1)
    parts = compute_features(audio, chosen)
    assert np.array_equal(parts[:, :13], whole[:, :13])
    assert np.mean(np.abs(parts - whole).max(axis=1) > 0.1) < 0.03  # what counts as quiet follows the stretch
    for size in (997, 24_000):
        assert np.array_equal(compute_features(np.split(audio, range(0, len(audio), size)), chosen), parts)


@pytest.mark.parametrize("rate", [8000, 16000, 48000])
def test_silence_clipping_and_tones_are_finite(rate):
    time = np.arange(rate // 4) / rate
    tones = [32767 * np.cos(2 * np.pi * hertz * time) for hertz in (0, 100, 440, 1000, rate / 4, rate / 2)]
    for audio in (0 * time, 1e-20 * tones[2], 32767.0 * (time == 0.1), *tones, (99 * tones[1]).clip(-32768, 32767)):
        for settings in ({}, {"compress_factor": 1, "lpc_order": 60, "use_energy": False, "use_power": False}):
            assert np.isfinite(compute_features(audio, options(EVERYTHING, rate, **settings))).all()


@given(
    rate=st.sampled_from([4000, 8000, 11025, 44100]),
    length=st.floats(20, 90),
    shift=st.floats(1, 300),
    min_f0=st.floats(40, 660),
    samples=st.integers(1, 6000),
    snip=st.booleans(),
)
def test_any_framing_gives_every_stream_the_same_frames(rate, length, shift, min_f0, samples, snip):
    chosen = options(
        EVERYTHING, rate, frame_length=length, frame_shift=shift, snip_edges=snip, min_f0=min_f0, max_f0=1000,
        num_mel_bins=4, num_ceps=4, lpc_order=3,
    )  # fmt: skip
    audio = 1000 * np.sin(np.arange(samples) * 2 * np.pi * 1.02 * min_f0 / rate)
    if frames := count_frames(plan_framing(chosen.streams[0]), samples):
        assert compute_features(audio, chosen).shape == (frames, chosen.dim)
    else:
        with pytest.raises(UtteranceError, match="shorter than one frame"):
            compute_features(audio, chosen)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("bad", [np.nan, np.inf, 1e30])
def test_absurd_samples_are_reported(speech, kind, bad):
    with pytest.raises(UtteranceError, match="NaN, infinity"):
        compute_features(np.r_[speech[:500], bad, speech[:500]], options(kind))


@pytest.mark.parametrize(
    ("kind", "settings", "named"),
    [
        ("mfcc+", {}, "choose one of"),
        ("mfcc+mfcc", {}, "different ones"),
        ("pitch+straight", {"window_type": "hamming"}, "--window-type is not an option"),
        ("plp", {"num_ceps": 20}, "--lpc-order=19"),
        ("pitch", {"min_f0": 400}, "--max-f0"),
        ("pitch", {"tracker": "yin"}, "nccf"),
        ("straight", {"sample_frequency": 2000}, "4000 Hz"),
    ],
)
def test_options_that_do_not_fit_are_named(speech, kind, settings, named):
    with pytest.raises(InputError, match=named):
        compute_features(speech, options(kind, **settings))


def test_streams_on_different_frames_cannot_be_pasted():
    with pytest.raises(InputError, match="--frame-shift"):
        paste(MfccOptions(), PitchOptions(frame_shift=5))
