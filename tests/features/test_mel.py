import subprocess

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from seqkit.errors import InputError, UtteranceError
from seqkit.features.filterbank import mel_filters
from seqkit.features.options import FbankOptions, MfccOptions, PlpOptions
from seqkit.features.streams import compute_features
from seqkit.io.audio import Wave, write_wav
from seqkit.io.tables import read_matrices


def noise(samples, seed=0):
    return np.round(np.random.default_rng(seed).normal(50, 2000, samples)).astype(np.float32)


@pytest.mark.parametrize(
    ("name", "command"),
    [
        ("mfcc", "mfcc"),
        ("mfcc-hires", "mfcc --use-energy=false --snip-edges=false --num-mel-bins=40 --num-ceps=40 --high-freq=-400"),
        ("mfcc-warp0.9", "mfcc --vtln-warp=0.9"),
        ("fbank", "fbank --num-mel-bins=40"),
        ("plp", "plp"),
    ],
)
def test_features_match_kaldis_reference_files(seqkit, shared, tmp_path, name, command):
    folder = shared / "reference/kaldi"
    seqkit("feats", *command.split(), f"scp:{folder}/wav.scp", tmp_path / "out.ark")
    ours, theirs = dict(read_matrices(tmp_path / "out.ark")), dict(read_matrices(folder / f"{name}.ark"))
    assert list(ours) == list(theirs)
    for key in theirs:
        np.testing.assert_allclose(ours[key], theirs[key], rtol=0, atol=2e-3)


@pytest.mark.parametrize(
    ("rate", "command"),
    [
        (8000, "mfcc --window-type=hamming --htk-compat=true --use-energy=false"),
        (16000, "mfcc --window-type=hanning --htk-compat=true --raw-energy=false --cepstral-lifter=0"),
        (22050, "mfcc --window-type=blackman --blackman-coeff=0.4 --snip-edges=false --vtln-warp=1.15"),
        (44100, "mfcc --window-type=sine --remove-dc-offset=false --energy-floor=4.4e9 --low-freq=300"),
        (16000, "mfcc --round-to-power-of-two=false --frame-length=21 --frame-shift=33 --snip-edges=false"),
        (48000, "fbank --use-energy=true --window-type=rectangular --preemphasis-coefficient=0 --num-mel-bins=80"),
        (16000, "fbank --use-energy=true --htk-compat=true --use-power=false --round-to-power-of-two=false"),
        (11025, "fbank --use-log-fbank=false --frame-length=32.1 --frame-shift=2.7 --high-freq=4000"),
        (16000, "fbank --vtln-warp=0.8 --vtln-low=200 --vtln-high=6000 --subtract-mean=true"),
        (8000, "plp --use-energy=false --lpc-order=16 --num-ceps=9 --cepstral-scale=10 --vtln-warp=1.1"),
        (16000, "plp --use-energy=false --htk-compat=true --compress-factor=0.5 --cepstral-lifter=0"),
        (22050, "plp --htk-compat=true --cepstral-scale=3 --num-mel-bins=30 --raw-energy=false"),
    ],
)
def test_options_mean_what_they_do_in_kaldi(seqkit, kaldi, tmp_path, rate, command):
    kind, *options = command.split()
    write_wav(tmp_path / "a.wav", Wave(noise(rate // 2 + 17), rate))
    (tmp_path / "wav.scp").write_text(f"a {tmp_path}/a.wav\n")
    options += [f"--sample-frequency={rate}", "--dither=0", f"scp:{tmp_path}/wav.scp"]
    subprocess.run([f"compute-{kind}-feats", *options, f"ark:{tmp_path}/k.ark"], env=kaldi, check=True)
    seqkit("feats", kind, *options, tmp_path / "s.ark")
    ((_, ours),), ((_, theirs),) = read_matrices(tmp_path / "s.ark"), read_matrices(tmp_path / "k.ark")
    np.testing.assert_allclose(ours, theirs, rtol=1e-4, atol=1e-3)


def test_plp_of_faint_audio_has_kaldis_c0(kaldi, tmp_path):
    audio = np.round(noise(8000) * np.geomspace(3e-4, 1, 8000))
    write_wav(tmp_path / "a.wav", Wave(audio, 16000))
    options = [
        "--dither=0",
        "--use-energy=false",
        "--high-freq=400",
        "--num-mel-bins=8",
        "--lpc-order=4",
        "--num-ceps=5",
    ]
    subprocess.run(
        ["compute-plp-feats", *options, "scp:echo a a.wav|", "ark:k.ark"], env=kaldi, cwd=tmp_path, check=True
    )
    ((_, theirs),) = read_matrices(tmp_path / "k.ark")
    ours = PlpOptions(sample_frequency=16000, use_energy=False, high_freq=400, num_mel_bins=8, lpc_order=4, num_ceps=5)
    assert theirs[:, 0].min() < 1e-30 < 1 < theirs[:, 0].max()
    np.testing.assert_allclose(compute_features(audio, ours), theirs, atol=1e-3)


@given(half=st.integers(20, 300), shift=st.integers(1, 700), samples=st.integers(1, 3000), pad=st.booleans())
def test_filterbanks_of_mirrored_frames_equal_numpys_fft(half, shift, samples, pad):
    length, audio = 2 * half, noise(samples)
    options = FbankOptions(
        sample_frequency=1000, frame_length=length, frame_shift=shift, snip_edges=False, round_to_power_of_two=pad,
        window_type="hamming", preemphasis_coefficient=0, remove_dc_offset=False, num_mel_bins=4, use_log_fbank=False,
    )  # fmt: skip
    starts = np.arange((samples + shift // 2) // shift) * shift + shift // 2 - half
    if not len(starts):
        with pytest.raises(UtteranceError, match="shorter than one frame"):
            compute_features(audio, options)
        return
    frames = np.pad(audio, 1000, "symmetric")[1000 + starts[:, None] + np.arange(length)] * np.hamming(length)
    size = 2 ** int(np.ceil(np.log2(length))) if pad else length
    expected = np.abs(np.fft.rfft(frames, size)[:, :-1]) ** 2 @ mel_filters(options, size)[0].T
    rounding = 1e-6 * np.abs(frames).sum(axis=1).max()  # of an amplitude: it follows the frame, however weak the bin
    np.testing.assert_allclose(np.sqrt(compute_features(audio, options)), np.sqrt(expected), rtol=1e-5, atol=rounding)


@given(cuts=st.lists(st.integers(0, 5000), max_size=8), snip=st.booleans(), shift=st.sampled_from([3, 10, 70]))
def test_blocks_give_the_same_bits_as_the_whole(cuts, snip, shift):
    options, audio = MfccOptions(sample_frequency=16000, snip_edges=snip, frame_shift=shift, dither=1), noise(5000)
    assert np.array_equal(compute_features(np.split(audio, sorted(cuts)), options), compute_features(audio, options))


def test_dither_has_its_size_and_follows_seed_and_key():
    def energy(seed, key):
        return compute_features(np.zeros(16000), MfccOptions(sample_frequency=16000, dither=3, seed=seed), key)[:, 0]

    assert np.exp(energy(0, "a")).mean() == pytest.approx(9 * 399, rel=0.05)
    assert np.array_equal(energy(0, "a"), energy(0, "a"))
    assert not np.array_equal(energy(0, "a"), energy(0, "b"))
    assert not np.array_equal(energy(0, "a"), energy(1, "a"))


@pytest.mark.parametrize(
    ("options", "named"),
    [
        ({"num_ceps": 30}, "--num-mel-bins"),
        ({"num_mel_bins": 400}, "--num-mel-bins"),
        ({"high_freq": 9000}, "--high-freq"),
        ({"frame_length": 0.025}, "in ms"),
        ({"frame_shift": float("nan")}, "--frame-shift"),
        ({"vtln_warp": 0.9, "vtln_low": 10}, "--vtln-low"),
        ({"window_type": "kaiser"}, "povey"),
    ],
)
def test_options_that_do_not_fit_are_named(options, named):
    with pytest.raises(InputError, match=named):
        compute_features(noise(1000), MfccOptions(sample_frequency=16000, **options))
