"""Training a network with PyTorch."""

import numpy as np
import pytest

from seqkit.errors import InputError
from seqkit.nets.design import FORMS, STRIDE, Design
from seqkit.nets.examples import PIECE, UNLABELLED, Examples

torch = pytest.importorskip("torch", reason="needs the `neural` extra")
from seqkit.nets import optimiser, training  # noqa: E402

CPU = training.hardware("cpu", "float32")


def echoes(frames, seed=0):
    """Runs of four sounds, each frame labelled with the sound of nine frames before: no one frame tells it."""
    rng = np.random.default_rng(seed)
    sound = rng.integers(4, size=frames // 12).repeat(12)
    noisy = np.eye(4)[sound] + 0.2 * rng.normal(size=(len(sound), 4))
    return Examples([(5 + 3 * noisy).astype(np.float32)], [np.roll(sound, 9)], np.array([0, 0, 1, 2], np.int32))


def run(examples, epochs, form="plain", on=CPU, start=None):
    start = start or training.untrained(Design(form, 4, 12, 3, 4, 3), examples, seed=0)
    return list(training.train(start, examples, epochs, 0.02, 0, on))


@pytest.mark.parametrize(("form", "precision"), [*((form, "float32") for form in FORMS), ("plain", "bfloat16")])
def test_what_torch_learns_from_context_numpy_knows(form, precision):
    examples, test = echoes(12_000), echoes(1200, seed=1)
    examples.labels[0][:2000] = UNLABELLED
    epochs = run(examples, 3, form, training.hardware("cpu", precision))

    guesses = np.concatenate(list(epochs[-1].net.log_posteriors(test.frames[0]))).argmax(axis=1)
    assert (guesses == test.labels[0]).mean() > 0.85
    assert epochs[-1].loss < epochs[0].loss < np.log(4)


def test_threads_and_interruptions_change_nothing(monkeypatch):
    monkeypatch.setattr(training, "_PART", 1)
    monkeypatch.setenv("SEQKIT_THREADS", "1")
    first, last = run(echoes(1200), 2)
    monkeypatch.setenv("SEQKIT_THREADS", "3")
    (again,) = run(echoes(1200), 2, start=first)

    assert again.loss == last.loss
    for name, weight in last.net.weights.items():
        np.testing.assert_array_equal(again.net.weights[name], weight)


def test_an_epoch_covers_the_corpus_and_labels_stay_with_their_frames(monkeypatch):
    for name in ("_MIXING", "_OFFSET", "_MASKED"):
        monkeypatch.setattr(f"seqkit.nets.examples.{name}", 0)
    times, rng = [np.arange(1440), np.arange(1440, 1450)], np.random.default_rng(0)
    examples = Examples([part[:, None].astype(np.float32) for part in times], times, np.zeros(1450, np.int32))

    x, labels = examples.batch(Design("plain", 1, 4, 1, 1450, 1), examples.pieces(rng), 0, 1, rng)

    np.testing.assert_array_equal(x[:, :, 3], labels)
    assert labels.shape == (1440 // (PIECE * STRIDE) + 1, PIECE)
    assert np.histogram(labels, np.arange(0, 1489, 48))[0].all()


def test_cross_entropy_and_its_gradient_are_autograds():
    logits, labels = torch.randn(9, 5, generator=torch.manual_seed(0), requires_grad=True), torch.arange(9) % 5
    expected = torch.nn.functional.cross_entropy(logits, labels, reduction="sum")

    error, loss = training.cross_entropy(logits, labels)

    assert loss == pytest.approx(expected.item())
    torch.testing.assert_close(error, torch.autograd.grad(expected, logits)[0])


@pytest.mark.parametrize("shape", [(6, 20), (20, 6)])
def test_orthogonalising_keeps_the_singular_vectors(shape):
    matrix = np.random.default_rng(0).normal(size=shape) * np.logspace(0, 1, shape[1])
    left, _, right = np.linalg.svd(matrix, full_matrices=False)

    found = left.T @ optimiser.orthogonalised(torch.tensor(matrix), torch.float64).numpy() @ right.T

    np.testing.assert_allclose(found, np.diag(found.diagonal()), atol=1e-9)
    np.testing.assert_allclose(found.diagonal(), 1, atol=0.35)


@pytest.mark.parametrize("device", ["abacus", "cuda:99", "meta"])
def test_a_device_that_is_not_there(device):
    with pytest.raises(InputError, match=f"--device={device}"):
        training.hardware(device)


def test_a_processor_without_bfloat16_does_not_emulate_it(monkeypatch):
    monkeypatch.setattr(torch.cpu, "_is_avx512_bf16_supported", lambda: False)
    assert training.hardware("cpu").dtype == torch.float32
