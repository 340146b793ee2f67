import numpy as np
import pytest
import soxr

from seqkit.corpus.datadir import read_data_dir
from seqkit.features.streams import compute_warped
from seqkit.frontend.warping import Voices, cepstra_at
from seqkit.transforms.vtln import WARPS, WarpModel, best_warp, voice_of


@pytest.fixture(scope="module")
def an4(shared):
    """A model of the training speakers, and the test speakers."""
    train, test = (read_data_dir(shared / "data/an4" / part) for part in ("train", "test"))
    return Voices(train.audio_entries(), train.speaker).train(16000), Voices(test.audio_entries(), test.speaker)


def warp_of(model, samples):
    cepstra = compute_warped(samples.astype(np.float32), cepstra_at(16000), WARPS)
    return best_warp(model.scorer, voice_of(cepstra))


def test_new_women_get_lower_warps_than_all_new_men(an4):
    model, voices = an4
    warps = voices.warps(model)
    women, men = ([warp for name, warp in warps.items() if name[0] == sex] for sex in "fm")
    assert len(women) >= 3 and max(women) < min(men)


def test_a_known_scaling_of_the_spectrum_is_recovered(an4):
    model, voices = an4
    errors = []
    for entries in voices.entries.values():
        samples = np.concatenate([entry.read(None).samples for entry in entries])
        own = warp_of(model, samples)
        for factor in (0.92, 0.96, 1.05, 1.1):  # slower audio has all its frequencies divided by the factor
            errors.append(abs(warp_of(model, soxr.resample(samples, 16000, 16000 * factor)) - factor * own))
    # Each error is that of two estimates, both rounded to a hundredth.
    assert np.quantile(errors, 0.9) < 0.02 and max(errors) < 0.03


def test_digital_silence_and_a_single_frame_are_not_warped(an4):
    assert warp_of(an4[0], np.zeros(16000)) == 1
    assert warp_of(an4[0], np.random.default_rng(0).normal(0, 100, 400)) == 1


@pytest.mark.parametrize("gaussians", [[], [1.0] * 26, [1.0] * 26 + [0.0], [1.0] * 26 + [float("nan")], ["x"]])
def test_a_damaged_model_is_refused(gaussians):
    with pytest.raises(ValueError):
        WarpModel.restore({"rate": 16000, "gaussians": gaussians})
