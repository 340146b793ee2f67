import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from seqkit.native import kernel
from seqkit.tube import likelihood, model, spectra
from seqkit.tube.fitting import fit_unvoiced, fit_voiced, refine
from seqkit.tube.modulation import fit_phasors, fit_shared, phasor_covariance
from tests.tube.signals import (
    DELAY,
    TRACT,
    breath,
    envelope_gap,
    frames_of,
    glottis,
    harmonics,
    spectral_snr,
    usual,
    voice,
)


def glottis_alone(w0, count):
    """G at the harmonics of w0, for r = 0.95, theta = 0.08 and rho = 0.3."""
    p = np.zeros((1, model.SIZE))
    p[0, model.PITCH], p[0, model.FORMANT : model.VOICE] = w0, np.log([0.08, -np.log(0.95), -np.log(0.3)])
    return model.amplitudes(p, np.array([count]))[0] / (0.7 * (1 - np.exp(-1j * w0 * np.arange(1, count + 1))))


def test_known_values_of_the_glottis():
    assert abs(glottis(0.0, 0.95, 0.08, 0.3)) == pytest.approx(166.5631, abs=1e-4)
    assert abs(glottis_alone(1e-3, 1)[0]) == pytest.approx(166.5631, rel=2e-4)
    assert abs(glottis_alone(0.08, 1)[0]) == pytest.approx(174.2906, rel=5e-5)
    assert np.angle(glottis_alone(0.08, 1)[0]) == pytest.approx(1.14706, abs=5e-5)


def test_the_flow_peaks_before_the_closure_and_falls_fastest_at_it():
    flow = np.fft.fftshift(np.fft.irfft([166.5631, *glottis_alone(np.pi / 192, 192)]))

    assert (flow.argmax() - 192, np.diff(flow).argmin() + 1 - 192) == (-11, 1)


@given(st.floats(40, 1000), st.integers(0, 1000))
def test_amplitudes_follow_the_formulas(f0, seed):
    p = usual(f0) + 0.2 * np.random.default_rng(seed).normal(size=model.SIZE) * (np.arange(model.SIZE) != model.PITCH)
    count = int(7600 / f0)

    np.testing.assert_allclose(model.amplitudes(p[None], np.array([count]))[0], harmonics(p, count), rtol=2e-3)


@pytest.mark.parametrize(("f0", "size"), [(70, 832), (110, 512), (173, 384), (390, 384)])
def test_the_mean_is_the_spectrum_of_the_windowed_voice(f0, size):
    frames = frames_of(samples := voice(f0, spectra.times(size))[None])

    assert spectral_snr(samples, frames, refine(frames, usual(f0)[None], usual(f0)[None], 0).means) > 55


@kernel
def _differentiate(band, spectrum, noise, p, prior, count, work):
    likelihood.cost(band, spectrum, noise, p, prior, work)
    likelihood.differentiate(band, p, prior, count, work)


def test_gradient_and_fisher_matrix_match_central_differences():
    f0, size = 130.0, 512
    clean = voice(f0, spectra.times(size))
    frames = frames_of(clean + breath((1, size), 0.3 * clean.std()))
    band, prior, p = frames.band, model.prior_means(np.array([f0])), usual(f0 * 1.003) + 0.03 * (np.arange(33) > 1)
    p[model.BREATH] = np.log(0.2 * clean.std())
    steps = np.array([3e-3, 1e-5, 5e-4, 2e-2, 2e-2, 2e-2] + [3e-3] * 27)
    many = frames._replace(spectra=frames.spectra.repeat(33, axis=0))
    up, down = (refine(many, p + sign * np.diag(steps), prior.repeat(33, axis=0), 0) for sign in (1, -1))
    here, work = refine(frames, p[None], prior, 0), likelihood.work_for(band)
    work.mean[:] = here.means[0]
    model._amplitudes(p[None], here.counts, work.harmonics, np.zeros((1, here.counts[0]), np.complex64))

    _differentiate(band, frames.spectra[0], frames.noise, p, prior[0], here.counts[0], work)

    np.testing.assert_allclose(
        work.equations[:, 33], (up.costs - down.costs) / (2 * steps), rtol=1e-2, atol=0.1
    )  # costs are float32
    jacobian = (up.means - down.means) / (2 * steps[:, None, None]) * np.sqrt(band.used / here.breath)
    slopes = np.log(up.breath / down.breath) / (2 * steps[:, None]) * band.used
    fisher = 18 / 35 * (2 * np.einsum("ick,jck->ij", jacobian, jacobian) + slopes @ slopes.T) + np.diag(
        model.PRECISIONS
    )
    scale = np.sqrt(np.outer(np.diag(fisher), np.diag(fisher)))
    assert np.abs(np.triu(work.equations[:, :33] - fisher) / scale).max() < 0.05  # overlap is left out


@pytest.mark.parametrize("f0", [70, 85, 100, 150, 220, 300, 400])
def test_known_parameters_are_recovered(f0):
    clean = voice(f0, spectra.times(spectra.frame_sizes(np.array([f0]))[0]))
    frames = frames_of(clean + breath((50, len(clean)), 0.1 * clean.std()))

    fit = fit_voiced(frames, np.full(50, f0 * 0.998))

    w0, period = fit.vectors[:, model.PITCH], 16000 / f0
    assert np.quantile(np.abs(model.hertz(w0) / f0 - 1), 0.9) < 1e-3
    assert (
        np.quantile(np.abs((fit.vectors[:, model.PHASE] / w0 - DELAY + period / 2) % period - period / 2), 0.9) < 0.15
    )
    assert spectral_snr(clean, frames, fit.means) > 26
    assert np.median(envelope_gap(fit.vectors[:, model.CEPSTRUM :], TRACT)) < 1.3
    assert (fit_unvoiced(frames).costs - fit.costs).min() > 100


def test_breath_alone_has_the_same_tract_and_little_evidence_of_voice():
    frames = frames_of(breath((300, 384), 100))

    fit = fit_unvoiced(frames)

    assert envelope_gap(fit.vectors[:, model.CEPSTRUM :].mean(axis=0), TRACT) < 0.5
    assert np.mean(fit.costs - fit_voiced(frames, np.linspace(140, 400, 300)).costs > 15) < 0.01


def test_frames_that_do_not_fit_their_band_are_refused():
    frames = frames_of(breath((2, 384), 100))

    with pytest.raises(ValueError, match="band"):
        fit_voiced(frames._replace(band=spectra.plan_band(512)), np.full(2, 100.0))
    with pytest.raises(ValueError, match="one vector"):
        fit_voiced(frames, np.full(3, 100.0))


def test_known_covariances_of_random_phasors():
    alpha = np.array([[1, 0.5j, -0.3 + 0.1j]])

    found = phasor_covariance(alpha, np.array([0.3]), 0.2, 0.02, 0.2, np.array([0, 0]), np.array([0, 5]))

    np.testing.assert_allclose(found[0], [1.14128728, -0.01142143], atol=1e-6)


def test_modulation_is_fitted_better_by_both_forms_of_pat3():
    t = spectra.times(512).astype(float)
    clean = voice(150, t + 0.05 * t**2 / 1024) * (1 + 0.3 * t / 512)
    frames = frames_of(clean + breath((20, 512), clean.std() / 10**1.5))
    steady = fit_voiced(frames, np.full(20, 150.0))

    shared, (fit, _, jitter) = fit_shared(frames, steady), fit_phasors(frames, steady)

    before = spectral_snr(clean, frames, steady.means)
    assert spectral_snr(clean, frames, shared.fit.means) > before + 8
    assert np.median(shared.weights[:, 0]) == pytest.approx(0.3, abs=0.03)
    by_phasors = fit.means + (jitter / (jitter + fit.breath))[:, None] * (frames.spectra - fit.means)
    assert spectral_snr(clean, frames, by_phasors) > before + 1
    assert (fit.breath < steady.breath).mean() > 0.9
