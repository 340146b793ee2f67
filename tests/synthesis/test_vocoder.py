import numpy as np
import pytest

from seqkit.demo.speech import Speaker, say
from seqkit.errors import InputError, UtteranceError
from seqkit.features.bindings import binding
from seqkit.io.audio import Wave, read_audio, write_wav
from seqkit.io.tables import read_table, write_table
from seqkit.synthesis import melcepstrum
from seqkit.synthesis.analysis import AnalysisOptions, analyze
from seqkit.synthesis.aperiodicity import band_aperiodicity
from seqkit.synthesis.mlsa import mlsa_filter
from seqkit.synthesis.parameters import BANDS, Parameters, read_parameters
from seqkit.synthesis.waveform import synthesize

METHODS = ["world", "mlsa"]


def speech(pitch=120, rate=16000):
    utterance = say(["ONE", "SEVEN", "NINE"], Speaker(pitch), rate=rate)
    return Wave(utterance.samples.astype(np.float32), rate)


def random_mcep(frames, order=24, seed=0):
    mcep = np.random.default_rng(seed).normal(size=(frames, order + 1)) / (1 + np.arange(order + 1))
    return mcep.astype(np.float32)


def steady(mcep, f0, bap=-60.0, frames=200, rate=16000):
    log_f0, bands = np.full(frames, np.log(f0 or 100), np.float32), np.full((frames, BANDS), bap, np.float32)
    return Parameters(np.tile(mcep, (frames, 1)), log_f0, np.full(frames, f0 > 0), bands, rate, rate // 200)


@pytest.mark.parametrize(("order", "alpha", "size"), [(24, 0.31, 512), (39, 0.41, 1024), (59, 0.55, 2048)])
def test_conversions_equal_sptks(order, alpha, size):
    sptk = binding("pysptk")
    log_power = np.cumsum(np.random.default_rng(0).normal(0, 0.3, (4, size // 2 + 1)), axis=1)

    mcep = melcepstrum.from_log_power(log_power, order, alpha)

    np.testing.assert_allclose(mcep, sptk.sp2mc(np.exp(log_power), order, alpha), atol=1e-5)
    back = 2 * melcepstrum.log_amplitude(mcep, alpha, size // 2 + 1)
    np.testing.assert_allclose(back, np.log(sptk.mc2sp(mcep, alpha, size)), atol=1e-5)
    phase = sptk.mgc2sp(mcep[0], alpha, 0.0, size).imag
    np.testing.assert_allclose(melcepstrum.phase(mcep[:1], alpha, size // 2 + 1)[0], phase, atol=1e-5)


def test_alpha_is_sptks():
    for rate in (8000, 16000, 48000):
        assert melcepstrum.alpha_for(rate) == pytest.approx(binding("pysptk").util.mcepalpha(rate), abs=0.006)


def test_the_postfilter_keeps_the_energy_of_the_impulse_response():
    sptk, mcep = binding("pysptk"), random_mcep(3)

    sharp = melcepstrum.postfilter(mcep, 16000, 0.4)

    energy = [np.square(sptk.c2ir(sptk.freqt(m.astype("f8"), 1023, -0.41), 1024)).sum(axis=1) for m in (mcep, sharp)]
    np.testing.assert_allclose(energy[1], energy[0], rtol=1e-3)
    np.testing.assert_allclose(np.exp(melcepstrum.log_energy(mcep, 16000)), energy[0], rtol=1e-3)
    np.testing.assert_allclose(sharp[:, 1:], mcep[:, 1:] * ([1] + [1.4] * 23), rtol=1e-6)


def test_mlsa_equals_sptks_filter():
    sptk, mcep = binding("pysptk"), random_mcep(1)
    noise = np.random.default_rng(1).normal(size=800)
    b, delay = sptk.mc2b(mcep[0].astype("f8"), 0.41), sptk.mlsadf_delay(24, 5)
    expected = np.array([sptk.mlsadf(x * np.exp(b[0]), b, 0.41, 5, delay) for x in noise])

    found = mlsa_filter(noise, np.tile(mcep, (10, 1)), 0.41, 80)

    np.testing.assert_allclose(found, expected, atol=2e-3 * expected.std())


def test_mlsa_stays_right_where_one_pass_would_be_unstable():
    mcep = np.array([[0, 0, 0, 12]], np.float32)
    response = mlsa_filter(np.eye(1, 1024)[0], mcep, 0.41, 1024)
    expected = melcepstrum.log_amplitude(mcep, 0.41, 513)[0]
    loud = expected > 5
    np.testing.assert_allclose(np.log(np.abs(np.fft.rfft(response)))[loud], expected[loud], atol=0.02)


@pytest.mark.parametrize("share", [-25, -15, -6])
@pytest.mark.parametrize("period", [64, 160])
def test_aperiodicity_is_the_share_of_noise(share, period):
    noise = np.random.default_rng(0).normal(0, 10 ** (share / 20), 16000)
    pulses = (np.arange(16000) % period == 0) * np.sqrt(period * (1 - 10 ** (share / 10)))
    centres = np.arange(800, 15000, 80)

    bap = band_aperiodicity(
        (1000 * (pulses + noise)).astype("f4"), 16000, centres, np.full(len(centres), 16000 / period)
    )

    np.testing.assert_allclose(np.median(bap, axis=0), share, atol=2)


def harmonics(samples, f0):
    """The level of each under 7 kHz in dB, from half a second at 16 kHz."""
    return 20 * np.log10(np.abs(np.fft.rfft(samples[4000:12000] * np.hanning(8000)))[f0 : 3500 : f0 // 2])


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("f0", [100, 250])
def test_a_vowel_has_the_harmonics_of_worlds(method, f0):
    mcep = random_mcep(1) + np.eye(1, 25, dtype="f4") * 5
    spectrum = np.exp(2 * melcepstrum.log_amplitude(np.tile(mcep, (200, 1)), 0.41, 513)).astype("f8")
    expected = binding("pyworld").synthesize(np.full(200, f0, "f8"), spectrum, np.full_like(spectrum, 1e-3), 16000)

    found = synthesize(steady(mcep, f0), method).samples

    np.testing.assert_allclose(harmonics(found, f0), harmonics(expected, f0), atol=0.5)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("f0", [90, 226])
def test_pulses_between_samples_give_harmonics_on_the_filters_curve(method, f0):
    mcep = random_mcep(1) + np.eye(1, 25, dtype="f4") * 5
    # A pulse train of unit power has lines of height sqrt(f0 / rate), and the window sums to 4000.
    lines = melcepstrum.log_amplitude(mcep, 0.41, 4001)[0] + np.log(4000 * np.sqrt(f0 / 16000))
    found = harmonics(synthesize(steady(mcep, f0), method).samples, f0)
    np.testing.assert_allclose(found, 20 / np.log(10) * lines[f0 : 3500 : f0 // 2], atol=0.3)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(("f0", "bap"), [(0, 0), (100, -60), (200, -3)])
def test_the_power_is_that_of_the_filter_however_it_is_excited(method, f0, bap):
    samples = synthesize(steady(np.array([[np.log(100), 0, 0]], "f4"), f0, bap), method).samples
    assert samples.std() == pytest.approx(100, rel=0.04)


@pytest.mark.parametrize(("rate", "pitch"), [(8000, 75), (16000, 110), (22050, 330), (48000, 210)])
@pytest.mark.parametrize("method", METHODS)
def test_speech_survives_the_round_trip(method, rate, pitch):
    wave = speech(pitch, rate)
    first = analyze(wave)

    spoken = synthesize(first, method)

    second = analyze(spoken)
    assert abs(len(spoken.samples) - len(wave.samples)) <= first.shift / 2
    assert np.median(first.f0[first.voiced]) == pytest.approx(pitch, rel=0.15)
    assert np.mean(first.voiced != second.voiced) < 0.05
    assert np.median(np.abs(first.log_f0 - second.log_f0)[first.voiced]) < 0.02
    spectra = [melcepstrum.log_amplitude(p.mcep, 0.0, 129) * 8.686 for p in (first, second)]
    assert np.median(np.abs(spectra[0] - spectra[1])[first.voiced]) < 2  # dB


def test_a_stretch_an_octave_below_the_speaker_is_not_believed():
    f0 = np.repeat([200, 200, 200, 100, 200, 200, 200, 200], 2000)
    samples = sum(1000 / k * np.sin(2 * np.pi * k * np.cumsum(f0) / 16000) for k in range(1, 9))
    found = analyze(Wave(samples, 16000)).f0
    assert found[found > 0].min() > 120


def test_a_long_recording_has_no_seams():
    samples = sum(1000 / k * np.sin(2 * np.pi * k * np.arange(16 * 8000) / 40) for k in range(1, 20))
    found = analyze(Wave(samples, 8000)).matrix()
    assert len(found) == 3200
    np.testing.assert_allclose(found[20:-20], np.tile(found[20], (3160, 1)), atol=0.05)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("rate", [4000, 8000, 44100])
def test_silence_tones_and_clicks_give_finite_speech_that_does_not_clip(method, rate):
    tone = 32767 * np.sin(np.arange(rate // 5) * 2 * np.pi * 400 / rate)
    for samples in (
        np.zeros(rate // 5),
        np.ones(rate // 200),
        tone,
        32767 * np.sign(tone),
        32767 * np.eye(1, 999, 9)[0],
    ):
        parameters = analyze(Wave(samples, rate))
        assert np.isfinite(parameters.matrix()).all()
        assert np.abs(synthesize(parameters, method).samples).max() < 32767


@pytest.mark.parametrize("method", METHODS)
def test_wild_parameters_are_tamed_or_refused(method):
    for log_f0 in (-1e30, 1e30):
        loud = steady(np.array([[20, 1]], "f4"), 100, 1e30, frames=9)._replace(log_f0=np.full(9, log_f0, "f4"))
        assert 30000 < np.abs(synthesize(loud, method).samples).max() < 32767
    with pytest.raises(UtteranceError, match="far beyond"):
        synthesize(steady(np.array([[90, 90]], "f4"), 100, frames=9), method)


def test_bad_options_and_audio_are_refused():
    with pytest.raises(UtteranceError, match="NaN"):
        analyze(Wave(np.full(800, np.nan), 16000))
    with pytest.raises(InputError, match="4000 to"):
        analyze(Wave(np.zeros(800), 2000))
    with pytest.raises(InputError, match="--order"):
        AnalysisOptions(order=0)


def test_the_commands_carry_the_rate_and_skip_what_is_empty(seqkit, tmp_path, monkeypatch):
    wave = speech(rate=22050)
    for key, samples in (("a", wave.samples), ("bé", wave.samples[:9000]), ("c", wave.samples[:9])):
        write_wav(tmp_path / "in" / f"{key}.wav", Wave(samples, 22050))

    outcome = seqkit("vocoder", "analyze", "--max-skipped=0.5", "--order=24", tmp_path / "in", tmp_path / "p.ark")

    assert "skipped 'c'" in outcome.err
    stored = dict(read_parameters(tmp_path / "p.ark"))
    assert [(p.rate, p.shift, p.order) for p in stored.values()] == [(22050, 110, 24)] * 2
    for threads in "12":
        monkeypatch.setenv("SEQKIT_THREADS", threads)
        seqkit("vocoder", "synthesize", tmp_path / "p.ark", tmp_path / threads)
    seqkit("vocoder", "synthesize", tmp_path / "p.ark", f"ark:{tmp_path}/waves.ark")
    for key, in_table in read_table(tmp_path / "waves.ark"):
        for threads in "12":
            found = read_audio(str(tmp_path / threads / f"{key}.wav"))
            assert found.rate == 22050
            np.testing.assert_array_equal(found.samples, in_table.samples)
    assert "name a folder" in seqkit("vocoder", "synthesize", tmp_path / "p.ark", tmp_path / "x.wav", status=1).err
    assert not (tmp_path / "x.wav").exists()


def test_the_commands_refuse_mixed_rates_and_other_matrices(seqkit, tmp_path):
    for rate in (8000, 16000):
        write_wav(tmp_path / "in" / f"r{rate}.wav", Wave(np.zeros(800), rate))
    analyse = ("vocoder", "analyze", tmp_path / "in", tmp_path / "p.ark")
    assert "--sample-frequency 8000" in seqkit(*analyse, status=1).err
    assert "--allow-upsample" in seqkit(*analyse, "--sample-frequency=16000", status=1).err
    seqkit(*analyse, "--sample-frequency=8000")
    assert "vocoder analyze" in seqkit("vocoder", "synthesize", tmp_path / "in/r8000.wav", tmp_path, status=1).err

    for key, matrix, finding in (
        ("mfcc", np.ones((5, 13), "f4"), "not vocoder parameters"),
        ("sub/key", steady(random_mcep(1), 100, frames=5).matrix(), "cannot name a file"),
    ):
        with write_table(tmp_path / "bad.ark") as out:
            out[key] = matrix
        assert finding in seqkit("vocoder", "synthesize", tmp_path / "bad.ark", tmp_path / "out", status=1).err
