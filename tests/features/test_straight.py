import numpy as np
import pytest

from seqkit.demo.language import PRONUNCIATIONS
from seqkit.demo.speech import Speaker, say
from seqkit.features.filterbank import mel_filters
from seqkit.features.options import options_of
from seqkit.features.streams import compute_features

WORDS = sorted(PRONUNCIATIONS)[:2]


def features(kind, audio, rate=16000, **given):
    return compute_features(audio, options_of(kind, {"sample_frequency": rate, **given}))


@pytest.mark.filterwarnings("ignore:pkg_resources")
@pytest.mark.parametrize(("rate", "pitch"), [(8000, 80), (16000, 120), (22050, 300), (48000, 200)])
def test_spectra_are_worlds(rate, pitch):
    pyworld = pytest.importorskip("pyworld")
    audio = say(WORDS, Speaker(pitch), rate=rate).samples.astype(np.float64)
    ours = features("straight-spectrum", audio, rate, unvoiced_f0=500)
    f0 = features("pitch", audio, rate, normalize=False)[:, 1]
    times = (int(rate * 0.025) // 2 + rate // 100 * np.arange(len(f0))) / rate
    theirs = pyworld.cheaptrick(audio, f0.astype(np.float64), times, rate, fft_size=2 * ours.shape[1] - 2)
    assert 0.2 < np.mean(f0 > 0) < 0.9
    np.testing.assert_allclose(ours, np.log(theirs), rtol=0, atol=5e-3)


@pytest.mark.parametrize("period", [50, 100, 203])
def test_a_pulse_train_gives_its_filter_without_harmonics(period):
    pulses = 1e4 * (np.arange(8000) % period == 0)
    spectra = features("straight-spectrum", np.convolve(pulses, [1, 0.5]))[5:-5, 40:-40]
    response = 1e8 / period * np.abs(np.fft.rfft([1, 0.5], 1024)[40:-40]) ** 2
    assert np.abs(spectra - np.log(response)).max() < 0.1


def test_mfccs_come_from_the_spectra_through_the_common_filterbank():
    audio, given = say(WORDS).samples, {"use_energy": False, "cepstral_lifter": 0, "vtln_warp": 0.9}
    power = np.exp(features("straight-spectrum", audio, preemphasis_coefficient=0.97).astype(np.float64))
    filters, _ = mel_filters(options_of("mfcc", {"sample_frequency": 16000, **given}), 1024)
    cosines = np.cos(np.outer(np.arange(23) + 0.5, np.arange(13)) * np.pi / 23)
    expected = np.log(power[:, :-1] @ filters.T) @ (cosines / np.linalg.norm(cosines, axis=0))
    np.testing.assert_allclose(features("straight", audio, **given), expected, atol=1e-4)


@pytest.mark.parametrize(("kind", "plain"), [("straight", "mfcc"), ("straight-plp", "plp")])
def test_cepstra_follow_the_plain_ones_frame_for_frame(kind, plain):
    audio = say(WORDS).samples
    ours, theirs = features(kind, audio), features(plain, audio)
    assert np.array_equal(ours[:, 0], theirs[:, 0])
    distances = [np.abs(np.roll(ours, lag, axis=0) - theirs)[:, 1:].mean() for lag in (-1, 0, 1)]
    assert distances[1] < 0.8 * min(distances[0], distances[2])
