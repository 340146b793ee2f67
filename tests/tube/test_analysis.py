import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from seqkit.demo.speech import Speaker, say
from seqkit.errors import InputError, UtteranceError
from seqkit.features.options import MfccOptions, PitchOptions
from seqkit.features.streams import compute_features
from seqkit.io.audio import Wave, read_audio, resample
from seqkit.scoring.distortion import pitch_errors
from seqkit.tube import analysis
from seqkit.tube.analysis import analyze
from seqkit.tube.closures import find_closures
from seqkit.tube.options import Request, TubeOptions
from seqkit.tube.parameters import COLUMNS, ROW, Parameters
from seqkit.tube.waveform import synthesize
from tests.tube.signals import DELAY, TRACT, breath, envelope_gap, snr, voice

PARTS = ("voiced", "breath", "enhanced")
INSIDE = slice(600, -600)


def vowel(f0, samples=6400):
    clean = voice(f0, np.arange(samples))
    return clean, (clean + breath((samples,), 0.05 * clean.std())).astype(np.float32)


def sentence(pitch):
    return say(["TWO", "SEVEN", "NINE"], Speaker(pitch), seed=3)


@pytest.fixture(scope="module")
def held():
    clean, samples = vowel(120)
    return clean, analyze(Wave(samples, 16000)).parameters


@pytest.mark.parametrize(("f0", "sign", "rate"), [(70, 1, 16000), (110, -1, 22050), (210, -1, 8000), (400, 1, 48000)])
def test_a_held_vowel_gives_its_polarity_closures_and_voice(f0, sign, rate):
    clean, samples = (resample(Wave(sign * x.astype(np.float32), 16000), rate).samples for x in vowel(f0))

    found, parts = analyze(Wave(samples, rate), request=Request(parts=("voiced", "breath")))

    assert set(found.frames["polarity"]) == {sign}
    np.testing.assert_allclose(found.f0[2:-2], f0, rtol=2e-3)
    cycles = (find_closures(found)[2:-2] - DELAY / 16000) * f0
    assert len(cycles) > 0.3 * f0
    np.testing.assert_allclose(cycles, round(cycles[0]) + np.arange(len(cycles)), atol=1e-4 * f0)
    assert snr(clean[rate // 25 : -rate // 25], parts["voiced"][rate // 25 : -rate // 25]) > 22
    np.testing.assert_allclose(parts["voiced"] + parts["breath"], samples, atol=0.01)


def test_a_phase_lead_is_found_with_the_polarity_and_put_back():
    s = 1j * np.fft.rfftfreq(6400, 1 / 16000) / 90
    heard = -np.fft.irfft(np.fft.rfft(vowel(90)[1]) * ((s - 1) / (s + 1)) ** 2)

    found, parts = analyze(Wave(heard, 16000), request=Request(parts=("voiced",)))

    assert (found.frames["polarity"][0], found.frames["lead"][0]) == (-1, 90)
    for copy in (parts["voiced"], synthesize(found, breath_scale=0, keep_phase=True).samples):
        assert snr(heard[600:5800], copy[600:5800]) > 23


def test_a_whisper_has_the_tract_of_the_voice(held):
    whispered = analyze(Wave(breath((6400,), 300), 16000)).parameters

    assert not whispered.voiced.any()
    for found in (whispered, held[1]):
        assert envelope_gap(found.frames["cepstrum"].mean(axis=0), TRACT) < 0.7


@pytest.mark.parametrize("pitch", [70, 120, 350])
def test_pitch_of_the_formant_synthesiser(pitch):
    speech = sentence(pitch)

    found = analyze(Wave(speech.samples, 16000)).parameters

    errors = pitch_errors(speech.f0[(1000 * found.times).astype(int)], found.f0)
    assert (errors["gross_error"], errors["rmse_cents"] < 20, errors["voicing_error"] < 6) == (0, True, True)


def test_enhancement_finds_the_noise_and_removes_it():
    clean = sentence(180).samples.astype(np.float32)
    noise = np.random.default_rng(0).normal(0, clean.std(), len(clean))
    request = Request(parts=("enhanced",))

    assert snr(clean, analyze(Wave(clean + noise, 16000), request=request).parts["enhanced"]) > 9
    assert analyze(Wave(noise, 16000), request=request).parts["enhanced"].std() < 0.15 * noise.std()


HOSTILE = {
    "silence": np.zeros(3000),
    "constant": np.full(3000, 32767.0),
    "noise": np.random.default_rng(0).normal(0, 9000, 3000),
    "clipped": 32767 * np.sign(np.sin(np.arange(3000) / 20)),
    "tone": 30000 * np.sin(np.arange(3000) / 12),
    "click": np.eye(1, 3000, 1500)[0] * 32767,
    "faint": 1e-6 * np.sin(np.arange(3000) / 12),
    "huge": 2.0**39 * np.sign(np.sin(np.arange(3000) / 20)),
    "one frame": 1000 * np.sin(np.arange(400) / 12),
}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("modulation", ["none", "shared", "phasors"])
@pytest.mark.parametrize("name", HOSTILE)
def test_any_sound_gives_finite_output(name, modulation):
    found, parts = analyze(Wave(HOSTILE[name], 16000), request=Request(modulation=modulation, parts=PARTS))

    stored = Parameters.of(found.matrix())
    for values in (found.matrix(), find_closures(found), synthesize(stored, keep_phase=True).samples, *parts.values()):
        assert np.isfinite(values).all()
    assert {len(part) for part in parts.values()} == {len(HOSTILE[name])}
    assert name not in ("silence", "constant", "noise", "click") or not found.voiced.any()


@pytest.mark.parametrize(
    ("samples", "rate"), [(np.zeros(399), 16000), (np.full(800, np.nan), 16000), (np.ones(900), 3000)]
)
def test_unusable_audio_is_refused(samples, rate):
    with pytest.raises(UtteranceError):
        analyze(Wave(samples, rate))


@settings(max_examples=15)
@given(st.sampled_from([4000, 11025, 16000, 44100]), st.floats(0.04, 0.1), st.floats(1, 40), st.booleans())
def test_the_frames_are_those_of_the_features(rate, seconds, shift, snip_edges):
    samples = (1000 * np.sin(np.arange(int(seconds * rate)) * 1000 / rate)).astype(np.float32)
    framing = {"sample_frequency": rate, "frame_shift": shift, "snip_edges": snip_edges}

    found, parts = analyze(Wave(samples, rate), TubeOptions(**framing), Request(parts=("breath",)))

    assert found.matrix().shape == (len(compute_features(samples, MfccOptions(**framing))), COLUMNS)
    assert len(parts["breath"]) == len(samples)
    assert synthesize(Parameters.of(found.matrix())).rate == rate


def test_stretches_join_without_a_seam_on_any_number_of_threads(monkeypatch):
    wave, request = Wave(sentence(140).samples, 16000), Request(parts=PARTS)
    whole = analyze(wave, request=request)
    monkeypatch.setattr(analysis, "_STRETCH", 0.4)

    results = []
    for threads in "13":
        monkeypatch.setenv("SEQKIT_THREADS", threads)
        results.append(analyze(wave, request=request))

    np.testing.assert_array_equal(results[0].parameters.matrix(), results[1].parameters.matrix())
    np.testing.assert_allclose(results[0].parameters.f0, whole.parameters.f0, rtol=1e-3)
    assert min(snr(whole.parts[name], results[1].parts[name] + 1e-3) for name in PARTS) > 30


def test_closures_ignore_a_frame_that_is_half_a_period_off():
    frames = np.zeros(20, ROW)
    frames["voicing"], frames["f0"], frames["evidence"], frames["timing"] = 1, 100, 30, (16000, 160, 200)
    frames["delay"] = np.where(np.arange(20) == 9, -3, 2)

    np.testing.assert_allclose(find_closures(Parameters(frames)), 0.0045 + np.arange(21) / 100, atol=1e-6)


def test_synthesis_copies_the_waveform_when_it_keeps_the_phase(held):
    copy = synthesize(held[1], breath_scale=0, keep_phase=True).samples

    assert snr(held[0][600:5800], copy[600:5800]) > 28


@pytest.mark.parametrize("scale", [0.6, 1, 2])
def test_synthesis_changes_the_pitch_and_keeps_the_power(held, scale):
    samples = synthesize(held[1], pitch_scale=scale).samples

    f0 = compute_features(samples, PitchOptions(sample_frequency=16000, normalize=False))[3:-3, 1]
    np.testing.assert_allclose(f0, 120 * scale, rtol=0.01)
    assert samples[INSIDE].std() == pytest.approx(held[0].std(), rel=0.05)


def test_the_breath_scales(held):
    without, usual, tripled = (synthesize(held[1], breath_scale=scale).samples[INSIDE] for scale in (0, 1, 3))

    assert (usual - without).std() == pytest.approx(0.05 * held[0].std(), rel=0.15)
    assert snr(tripled - without, 3 * (usual - without) + 1e-3) > 60


@pytest.mark.parametrize(("column", "value"), [(1, 5.0), (1, 1e9), (6, -1), (12, 99), (45, 10), (46, 0), (47, 1e9)])
def test_impossible_parameters_are_refused(held, column, value):
    matrix = held[1].matrix().copy()
    matrix[:, column] = value

    with pytest.raises(InputError):
        Parameters.of(matrix)


@pytest.mark.filterwarnings("error")
@given(st.integers(0, COLUMNS - 4), st.sampled_from([-3e38, -1.0, 0.0, 1e-30, 49.0, 2000.0, 3e38]), st.booleans())
def test_edited_parameters_give_speech_or_a_message(held, column, value, keep_phase):
    matrix = held[1].matrix()[:6].copy()
    matrix[2:4, column] = value

    try:
        assert np.abs(synthesize(Parameters.of(matrix), keep_phase=keep_phase).samples).max() < 32768
    except InputError as error:
        assert "F0" in str(error) or "gains" in str(error)


@pytest.mark.parametrize("sign", [1, -1])
def test_closures_of_real_speech_match_the_electroglottograph(shared, sign):
    path = shared / "data/classics/egg/slt_arctic_a0008.flac"
    (samples, rate), known = read_audio(str(path), channel=0), np.loadtxt(path.with_suffix(".gci"))

    found = find_closures(analyze(Wave(sign * samples, rate)).parameters)

    late = found[np.abs(found[:, None] - known).argmin(axis=0)] - known
    assert np.mean(np.abs(late - 0.0008) < 0.0005) > 0.93
