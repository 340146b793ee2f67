"""The demonstrations that need a known truth: pitch from 70 to 400 Hz, a whisper, and modulation within a frame.

Usage: python synthetic.py IMAGE
"""

import sys

import numpy as np
from scipy.signal import freqz, lfilter
from speech import RATE, snr

from seqkit.demo.language import PRONUNCIATIONS
from seqkit.demo.speech import Speaker, say
from seqkit.features.options import MfccOptions
from seqkit.features.streams import compute_features
from seqkit.io.audio import Wave
from seqkit.plots.curves import draw_spectra
from seqkit.scoring.distortion import pitch_errors
from seqkit.tube import model, spectra
from seqkit.tube.analysis import analyze
from seqkit.tube.fitting import Frames, fit_voiced
from seqkit.tube.modulation import fit_phasors, fit_shared

random = np.random.default_rng(0)


def pitch_range():
    """Sentences of the demo's formant synthesiser, which shares nothing with the model."""
    print("\n| Speaker's pitch, Hz | Gross errors, % | Voicing errors, % | RMS error, cents |\n|---|---|---|---|")
    for pitch in (70, 90, 130, 200, 300, 400):
        speech = say(random.choice(sorted(PRONUNCIATIONS), 12), Speaker(pitch, 17.5 if pitch < 150 else 14), seed=1)
        found = analyze(Wave(speech.samples, RATE)).parameters
        errors = pitch_errors(speech.f0[(1000 * found.times).astype(int)], found.f0)
        print("| {} | {gross_error:.2f} | {voicing_error:.1f} | {rmse_cents:.0f} |".format(pitch, **errors))


def whisper(image):
    """One tract of formants, with Rosenberg's pulses and a little breath, and with noise alone."""
    formants = np.array([600, 1200, 2500, 3500, 4500, 5500, 6500, 7500])
    poles = np.exp((2j * formants - (100 + formants / 20)) * np.pi / RATE)
    tract, hertz = np.poly([*poles, *poles.conj()]).real, np.linspace(100, 7000, 200)
    opening = np.minimum(np.arange(4 * RATE + 1) * 120 / (4 * RATE) % 1 / 0.6, 1)
    pulses = np.diff(opening**2 * (1 - opening)).reshape(-1, 4).mean(axis=1)
    sources = {"voiced": pulses / pulses.std() + random.normal(0, 0.03, RATE), "whispered": random.normal(0, 1, RATE)}
    fitted, mel = {}, {}
    for name, source in sources.items():
        samples = lfilter(1, tract, 300 * source).astype(np.float32)
        fitted[name] = model.log_tract(analyze(Wave(samples, RATE)).parameters.frames["cepstrum"].mean(axis=0), hertz)
        cepstra = compute_features(samples, MfccOptions(sample_frequency=RATE, cepstral_lifter=0)).mean(axis=0)
        mel[name] = np.cos(np.pi * np.outer(np.arange(23) + 0.5, np.arange(1, 13)) / 23) @ cepstra[1:] / np.sqrt(46)
    print("\n| Envelope | Voiced against whispered, dB RMS |\n|---|---|")
    for name, logs in (("the tube's vocal tract", fitted), ("13 MFCCs", mel)):
        print(f"| {name} | {20 / np.log(10) * np.std(logs['voiced'] - logs['whispered']):.1f} |")
    curves = {"the tract": np.log(np.abs(freqz(1, tract, hertz, fs=RATE)[1]))} | fitted
    draw_spectra(hertz, {name: np.exp(2 * (curve - curve.mean())) for name, curve in curves.items()}, image)


def modulation():
    """Frames of the model at 150 Hz, with breath 30 dB down. Pitch and amplitude rise across 512 samples."""
    print("\n| Rise of F0 and amplitude | Frame | PAT2, dB | Random phasors | Shared |\n|---|---|---|---|---|")
    f0 = np.full(50, 150.0)
    truth = model.prior_means(f0)
    truth[:, model.PHASE], truth[:, model.CEPSTRUM :][:, :4] = 20 * truth[:, model.PITCH], (0.5, -0.4, 0.3, -0.2)
    alpha = model.amplitudes(truth, model.count_harmonics(f0))
    for size in (512, int(spectra.frame_sizes(f0)[0])):
        band, t = spectra.plan_band(size), spectra.times(size)
        tract = np.exp(model.log_tract(truth[0, model.CEPSTRUM :], np.fft.rfftfreq(size, 1 / RATE)))
        for glide, swell in ((0, 0), (0.02, 0.12), (0.05, 0.3)):
            voice = model.harmonic_sum(alpha, np.outer(model.radians(f0), t + glide * t**2 / 1024)) * (
                1 + swell * t / 512
            )
            breath = np.fft.irfft(np.fft.rfft(random.normal(size=voice.shape)) * tract)
            heard = spectra.to_spectra(voice + breath * (voice.std() / breath.std() / 10**1.5), band)
            frames = Frames(band, heard, np.full(len(band.used), 1e-6, np.float32))
            steady = fit_voiced(frames, f0)
            fit, _, jitter = fit_phasors(frames, steady)
            by_phasors = fit.means + (jitter / (jitter + fit.breath))[:, None] * (heard - fit.means)
            known = spectra.to_spectra(voice, band) * band.used
            found = (steady.means, by_phasors, fit_shared(frames, steady).fit.means)
            print(f"| {glide:.0%}, {swell:.0%} | {size} |", *(f"{snr(known, x * band.used):.1f} |" for x in found))


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    pitch_range()
    whisper(sys.argv[1])
    modulation()
