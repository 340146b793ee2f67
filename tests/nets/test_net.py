"""Running a network with numpy."""

import numpy as np
import pytest
from scipy.fft import dct
from scipy.special import log_softmax

from seqkit.nets import net as running
from seqkit.nets.design import FORMS, Design, windows
from seqkit.nets.net import Net, shapes
from seqkit.nets.tandem import correlated


def random_net(form, blocks=3):
    rng, design = np.random.default_rng(0), Design(form, dim=3, width=8, blocks=blocks, classes=6, coarse_classes=3)
    weights = {name: rng.normal(size=shape).astype(np.float32) / 3 for name, shape in shapes(design).items()}
    return Net(design, weights, np.array([0, 0, 1, 2, 2, 2], np.int32))


def noise(frames):
    return np.random.default_rng(1).normal(size=(frames, 3)).astype(np.float32)


def posteriors(net, frames):
    return np.concatenate(list(net.log_posteriors(frames, 7)))


@pytest.mark.parametrize("count", [1, 2, 20])
def test_a_plain_network_follows_its_formula_frame_by_frame(count):
    net, raw = random_net("plain"), noise(count)
    frames = (raw - net.weights["mean"]) * net.weights["scale"]

    def layer(name, x):
        return net.weights[f"{name}.weight"].astype(float) @ x + net.weights[f"{name}.bias"]

    def standard(t):
        return (x[t] - x[t].mean()) / np.sqrt(x[t].var() + 1e-5) if 0 <= t < count else np.zeros(8)

    x = [layer("input", frames[np.clip(range(t - 3, t + 4), 0, count - 1)].ravel()) for t in range(count)]
    for block, gap in enumerate([3, 3, 6]):
        seen = [np.concatenate([standard(t - gap), standard(t), standard(t + gap)]) for t in range(count)]
        x = [x[t] + layer(f"{block}.back", layer(f"{block}.hidden", seen[t]).clip(0)) for t in range(count)]

    expected = [log_softmax(layer("output", standard(t))) for t in range(count)]
    np.testing.assert_allclose(posteriors(net, raw), expected, atol=1e-4)


def test_lcrc_reads_the_cosine_transform_of_each_windowed_half():
    frames, hamming = noise(80), np.hamming(51)[:26, None]
    (found,) = windows(random_net("lcrc").design, frames, np.array([40]))

    for half, course in ((found[:11], frames[15:41]), (found[11:], frames[65:39:-1])):
        ratio = half / dct(course * hamming, axis=0)[:11]  # each cosine has a scale of its own
        np.testing.assert_allclose(ratio, ratio[:, :1].repeat(3, axis=1), rtol=1e-3)


@pytest.mark.parametrize("form", FORMS)
def test_an_output_depends_on_just_its_context(form):
    net, frames = random_net(form, blocks=5), noise(101)
    changed = frames.copy()
    changed[50] += 50

    moved = np.flatnonzero((net.bottleneck(changed) != net.bottleneck(frames)).any(axis=1))
    assert (50 - moved[0], moved[-1] - 50) == (net.design.context,) * 2


@pytest.mark.parametrize("form", FORMS)
def test_a_long_recording_shows_no_seams(form, monkeypatch):
    net, frames = random_net(form, blocks=5), noise(150)
    whole = posteriors(net, frames)
    monkeypatch.setattr(running, "_SPAN", 16)

    np.testing.assert_allclose(posteriors(net, frames), whole, atol=1e-4)


def test_coarse_posteriors_are_sums():
    net, frames = random_net("plain"), noise(30)
    expected = np.add.reduceat(np.exp(posteriors(net, frames)), [0, 2, 3], axis=1)

    np.testing.assert_allclose(np.exp(correlated(net, "posteriors", frames)), expected, atol=1e-5)


@pytest.mark.parametrize(
    ("sizes", "arrays"),
    [
        ({"form": "deep"}, {}),
        ({"blocks": 10**9}, {}),
        ({"width": 9}, {}),
        ({"coarse_classes": 10**9}, {}),
        ({}, {"coarse": np.full(6, 3, np.int32)}),
        ({}, {"scale": np.full(3, np.nan, np.float32)}),
    ],
)
def test_nonsense_is_refused(sizes, arrays):
    info, stored = random_net("plain").store()
    with pytest.raises(ValueError, match="network's"):
        Net.restore(info | sizes, stored | arrays)
