"""Training recurrent models with PyTorch."""

import json

import numpy as np
import pytest

from seqkit.lm import checkpoints
from seqkit.lm.kinds import read_language_model
from seqkit.lm.rnn.batches import Part
from seqkit.lm.scoring import perplexity
from tests.lm.test_rnn import MODEL, tokens_of

pytest.importorskip("torch", reason="needs the `neural` extra")
from seqkit.lm.rnn.trainer import Trainer
from seqkit.nets.training import hardware

TRAIN = ("lm", "train-rnn", "--width=16", "--device=cpu")


def write_echoes(path, count, seed):
    """The last word repeats the first, beyond the reach of a trigram. Two of its five tokens are one of four."""
    pairs = np.random.default_rng(seed).integers(4, size=(count, 2))
    path.write_text("".join(f"{'abcd'[first]} {'efgh'[second]} and {'ABCD'[first]}\n" for first, second in pairs))


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_echoes(tmp_path / "text", 300, seed=0)
    write_echoes(tmp_path / "dev", 100, seed=1)


def test_the_gradients_are_those_of_the_scores_in_numpy():
    tokens = tokens_of(["abe", "", "fxa", "d"])
    state = {name: np.stack([weight] * 3) for name, weight in MODEL.weights.items()}
    trainer = Trainer(MODEL.design, state, MODEL.rows[tokens], 0.0, hardware("cpu", "float32"), None)
    rng = np.random.default_rng(0)
    parts = [trainer._gradients(Part(*np.array(part)), rng) for part in ([[0, 4], [4, 1]], [[5, 9], [4, 2]])]

    def loss(weights):
        return -np.log(10) * MODEL.with_weights(MODEL.weights | weights).logprobs(tokens).sum()

    assert sum(part.loss for part in parts) == pytest.approx(loss({}) + np.log(0.25), abs=1e-4)  # x's share
    for name, weight in MODEL.weights.items():
        nudge = 1e-3 * rng.standard_normal(weight.shape, np.float32)
        change = (loss({name: weight + nudge}) - loss({name: weight - nudge})) / 2
        assert (trainer._summed(name, parts).numpy() * nudge).sum() == pytest.approx(change, rel=0.01, abs=2e-5), name


@pytest.mark.parametrize("precision", ["float32", "bfloat16"])
def test_it_learns_what_a_trigram_cannot(precision, seqkit):
    options = ["--epochs=5", "--dropout=0", "--learning-rate=0.05", f"--precision={precision}", "--dev=dev", "--json"]
    figures = json.loads(seqkit(*TRAIN, *options, "text", "rnn.mdl").out)
    found = perplexity(read_language_model("rnn.mdl"), "dev").perplexity
    assert found == pytest.approx(4 ** (2 / 5), rel=0.05)  # a trigram's is 4 ** (3 / 5)
    assert found == pytest.approx(min(epoch["dev_perplexity"] for epoch in figures["epochs"]))


def test_the_best_epoch_is_kept(seqkit, tmp_path):
    (tmp_path / "dev").write_text("A A A A\n")  # it gets less likely as the text is learnt
    done = seqkit(*TRAIN, "--epochs=3", "--dev=dev", "--json", "text", "rnn.mdl")
    assert "kept epoch 1" in done.err
    first = json.loads(done.out)["epochs"][0]["dev_perplexity"]
    assert perplexity(read_language_model("rnn.mdl"), "dev").perplexity == pytest.approx(first)


@pytest.mark.parametrize("fatal", [13, 15])  # just after an epoch of 12 steps, and within one
def test_an_interrupted_run_goes_on_to_the_same_model_on_any_threads(fatal, seqkit, tmp_path, monkeypatch):
    command, step = [*TRAIN, "--epochs=2", "--dev=dev", "text"], Trainer.step
    seqkit(*command, "--num-threads=1", "whole.mdl")

    def failing(self, batch, rate, number, seed):
        if number == fatal:
            raise MemoryError
        return step(self, batch, rate, number, seed)

    with monkeypatch.context() as patch:
        patch.setattr(checkpoints, "SECONDS", 0)
        patch.setattr(Trainer, "step", failing)
        seqkit(*command, "--seed=1", "broken.mdl", status=1)
        assert "going on" not in seqkit(*command, "broken.mdl", status=1).err
    assert f"going on after step {fatal - 1}" in seqkit(*command, "--num-threads=2", "broken.mdl").err
    assert (tmp_path / "broken.mdl").read_bytes() == (tmp_path / "whole.mdl").read_bytes()
    assert not list(tmp_path.glob(".*"))


@pytest.mark.parametrize("text", ["a", "<unk> <UNK>", "a b " * 300, "a\n<s> </s>\nb b b c c"])
def test_odd_texts_give_a_model_that_sums_to_one(text, seqkit, tmp_path):
    (tmp_path / "odd").write_text(text)
    (tmp_path / "words").write_text("a\nb\nc\nunseen\n")
    seqkit(*TRAIN, "--epochs=1", "--vocab=words", "--max-vocab=1", "odd", "rnn.mdl")
    model = read_language_model("rnn.mdl")
    assert set(model.words) == {"<unk>", "</s>", "a", "b", "c", "unseen"}
    firsts = [model.logprobs(np.array([word, model.eos]))[0] for word in range(len(model.words))]
    assert (10 ** np.array(firsts)).sum() == pytest.approx(1, abs=1e-5)


def test_slips_are_refused(seqkit, tmp_path):
    assert "is no language model" in seqkit(*TRAIN, "text", "dev", status=1).err
    assert "no ARPA form" in seqkit(*TRAIN, "text", "lm.arpa", status=2).err
    assert "is a folder" in seqkit(*TRAIN, "text", tmp_path, status=1).err
