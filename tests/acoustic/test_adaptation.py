import dataclasses

import numpy as np
import pytest

from seqkit.acoustic import adaptation
from seqkit.acoustic.model import flat_start
from seqkit.frontend.chain import FrontEnd
from seqkit.frontend.source import FeatureSource
from seqkit.markov.mixtures import Mixtures, scorer
from seqkit.markov.statistics import Occupancy, accumulate

DIM, PDFS, FRAMES = 4, 12, 60_000


@pytest.fixture
def world():
    """A model with two Gaussians a pdf, frames drawn from it, and their alignment."""
    rng = np.random.default_rng(0)
    mean, variance = rng.normal(0, 4, (2 * PDFS, DIM)), np.exp(rng.uniform(-1.5, 1, (2 * PDFS, DIM)))
    first, weight = np.arange(0, 2 * PDFS + 1, 2, dtype=np.int32), np.full(2 * PDFS, 0.5, np.float32)
    flat = flat_start(FrontEnd(FeatureSource(DIM), deltas=0), list("sabc"), ["s"], np.zeros(DIM), np.ones(DIM))
    model = dataclasses.replace(flat, mixtures=Mixtures(first, weight, mean.astype("f4"), variance.astype("f4")))
    drawn = rng.integers(2 * PDFS, size=FRAMES)
    occupancy = Occupancy(np.arange(FRAMES, dtype=np.int32), (drawn // 2).astype(np.int32), np.ones(FRAMES, "f4"))
    return model, rng.normal(mean[drawn], np.sqrt(variance[drawn])).astype("f4"), occupancy


def near_identity(seed):
    return np.eye(DIM, DIM + 1) + np.random.default_rng(seed).normal(0, 0.15, (DIM, DIM + 1))


def affine(frames, matrix):
    return (frames @ matrix[:, :-1].T + matrix[:, -1]).astype("f4")


def test_fmllr_recovers_a_known_transform(world):
    model, clean, occupancy = world
    truth, adapter, found = near_identity(1), adaptation.adapter(model), np.eye(DIM, DIM + 1)
    heard = np.linalg.solve(truth[:, :-1], (clean - truth[:, -1]).T).T.astype("f4")
    for _ in range(4):
        found = adapter.transform(adapter.statistics(heard, affine(heard, found), occupancy))
    np.testing.assert_allclose(found, truth, atol=0.02)


def test_fmllr_without_frames_is_the_identity(world):
    model, frames, occupancy = world
    adapter = adaptation.adapter(model)
    found = adapter.transform(adapter.statistics(frames, frames, occupancy.where(slice(0))))
    np.testing.assert_allclose(found, np.eye(DIM, DIM + 1), atol=1e-3)


def test_mllr_recovers_known_transforms_of_speech_and_of_noise(world):
    model, frames, occupancy = world
    truth, noise = model.mixtures.mean, model.noise_pdfs[model.mixtures.pdf]
    moved = np.where(noise[:, None], affine(truth, near_identity(2)), affine(truth, near_identity(3)))
    model = dataclasses.replace(model, mixtures=model.mixtures._replace(mean=moved))
    assert abs(moved - truth).max() > 1
    for _ in range(4):
        stats = accumulate(scorer(model.mixtures), frames, occupancy)[0]
        model = dataclasses.replace(model, mixtures=adaptation.mllr(model, stats))
    np.testing.assert_allclose(model.mixtures.mean, truth, atol=0.06)


def test_mllt_undoes_a_known_rotation(world):
    model, clean, occupancy = world
    rotation = np.linalg.qr(near_identity(4)[:, :-1])[0]
    model = adaptation.rotated(model, rotation)
    for _ in range(15):
        frames, gaussians = (clean @ model.front_end.projection.T).astype("f4"), model.mixtures
        count, sums, squares = np.split(accumulate(scorer(gaussians), frames, occupancy)[0], [1, 1 + DIM], axis=1)
        gaussians = gaussians._replace(variance=(squares / count - (sums / count) ** 2).astype("f4"))
        stats = accumulate(scorer(gaussians), frames, occupancy)[0]
        scatter = adaptation.precision_scatter(scorer(gaussians), 1 / gaussians.variance, frames, occupancy)
        model = dataclasses.replace(model, mixtures=gaussians)
        model = adaptation.rotated(model, adaptation.mllt(gaussians, stats, scatter))

    def off_diagonal(matrix):
        return abs(matrix / np.diag(matrix)[:, None] - np.eye(DIM)).max()

    assert off_diagonal(rotation) > 0.1
    assert off_diagonal(model.front_end.projection) < 0.02
