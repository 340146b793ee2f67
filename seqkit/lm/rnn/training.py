"""Training a recurrent language model: its sizes, the held-out text, and the schedule."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from seqkit.errors import InputError
from seqkit.io.files import AnyPath
from seqkit.io.models import prefixed, within
from seqkit.io.sentences import read_sentences
from seqkit.lm.checkpoints import Checkpoints, digest_of
from seqkit.lm.corpus import END, UNKNOWN, Corpus, read_corpus
from seqkit.lm.rnn.batches import Batches
from seqkit.lm.rnn.design import Design
from seqkit.lm.rnn.model import RnnModel, is_sound, write_rnn
from seqkit.lm.rnn.options import RnnOptions
from seqkit.native.threads import ordered_map
from seqkit.nets.net import require_torch

log = logging.getLogger(__name__)

_HELD_SHARE, _HELD_TOKENS = 0.02, 50_000  # the share of sentences that is held out, and the most
_PART, _PARTS = (64, 1024), (2, 8)  # the fewest and most tokens in a part, and parts in a batch
_STEPS = (500, 10_000)  # parts shrink to give this many steps, and batches grow to keep to that many
_LONG_EPOCH = 2000  # steps, beyond which progress is reported within an epoch


class Epoch(NamedTuple):
    number: int
    training_perplexity: float  # during the epoch, with dropout, and with all rare words as one
    dev_perplexity: float | None  # after it, without the words outside the vocabulary


class Trained(NamedTuple):
    model: RnnModel
    epochs: list[Epoch]
    best: Epoch  # the one that gave the model


def train_rnn(
    texts: Sequence[AnyPath],
    output: AnyPath | None = None,
    options: RnnOptions = RnnOptions(),
    *,
    dev: AnyPath | None = None,
    words: Sequence[str] | None = None,
    keyed: bool | None = None,
) -> Trained:
    """The model after the epoch that suits `dev` best, or else some held-out sentences.

    `words` is a fixed vocabulary. A run that was interrupted goes on from its checkpoint beside `output`.
    """
    require_torch()
    corpus = read_corpus(texts, words, keyed)
    options = sized(options, len(corpus.tokens))
    model, tokens = _untrained(corpus, options)
    if dev is None:
        tokens, held = _held_out(tokens, model.eos, options.seed)
    else:
        held = [block.tokens for block in read_sentences(dev, model.vocabulary, keyed=keyed)]
    checkpoints = Checkpoints(output, digest_of((options, model.words), tokens, *held))
    trained = _train(model, tokens, held, options, checkpoints)
    if trained.best.number < len(trained.epochs):
        log.info("kept epoch %d, the best; more --dropout or fewer --epochs may do better", trained.best.number)
    if output is not None:
        write_rnn(output, trained.model, {"tokens": len(tokens), **options._asdict(), "epoch": trained.best._asdict()})
    checkpoints.remove()
    return trained


def sized(options: RnnOptions, tokens: int) -> RnnOptions:
    """Fill in what follows from the amount of text: more of it bears a larger network, and needs less repeating."""
    millions = tokens / 1e6
    return options._replace(
        width=options.width or 64 * int(np.clip(round(4 * millions**0.25), 1, 16)),
        epochs=options.epochs or int(np.clip(round(10 * millions**-0.3), 2, 20)),
        dropout=round(min(0.3 * millions**-0.3, 0.5), 2) if options.dropout is None else options.dropout,
    )


def _untrained(corpus: Corpus, options: RnnOptions) -> tuple[RnnModel, np.ndarray]:
    """A model with random weights that predicts about as a unigram does, and the text in its ids."""
    common = min(corpus.common(options.min_count), END + 1 + options.max_vocab)
    order = np.r_[UNKNOWN, common : len(corpus.words), END:common]
    counts, rare = corpus.frequencies[order].clip(1), len(order) - common + 1
    design, rng = Design(common, options.width or 0, options.layers), np.random.default_rng(options.seed)
    weights = {
        name: rng.standard_normal(shape, np.float32) * (len(shape) > 1) / design.width**0.5
        for name, shape in design.shapes().items()
    }
    bounds, masses = design.bounds, np.r_[np.zeros(design.gates), counts[:rare].sum(), counts[rare:]]
    masses[: design.gates] = np.add.reduceat(masses, bounds[:-1])[1:]
    weights["bias"] = np.log(masses / masses.mean()).astype(np.float32)
    model = RnnModel([corpus.words[word] for word in order.tolist()], counts[:rare], design, weights)
    return model, np.argsort(order).astype(np.int32)[corpus.tokens]


def _held_out(tokens: np.ndarray, eos: int, seed: int) -> tuple[np.ndarray, list[np.ndarray]]:
    """The text without some random sentences, and those. A very small text can spare none."""
    lengths = np.diff(np.flatnonzero(tokens == eos), prepend=-1)
    count = int(len(lengths) * min(_HELD_SHARE, _HELD_TOKENS / len(tokens)))
    held = np.repeat(np.random.default_rng(seed).permutation(len(lengths)) < count, lengths)
    return tokens[~held], [tokens[held]] if count else []


def _perplexity(model: RnnModel, blocks: list[np.ndarray]) -> float | None:
    if not blocks:
        return None
    logprobs = np.concatenate(list(ordered_map(lambda tokens: model.logprobs(tokens)[tokens >= 0], blocks)))
    return float(10 ** -logprobs.mean())


def _batches(is_end: np.ndarray, epochs: int) -> Batches:
    seen = epochs * len(is_end)
    part = int(np.clip(seen / (_STEPS[0] * _PARTS[0]), *_PART))
    return Batches(is_end, part, 2 * int(np.clip(seen / (_STEPS[1] * part), *_PARTS) // 2))


@dataclass
class _Progress:
    """All that is needed to go on after a step."""

    state: dict[str, np.ndarray]  # of the `Trainer`
    best: Mapping[str, np.ndarray]  # the weights after the best epoch so far
    step: int = 0
    totals: np.ndarray = field(default_factory=lambda: np.zeros(2))  # the loss and the tokens of this epoch so far
    epochs: list[Epoch] = field(default_factory=list)

    @classmethod
    def resumed(cls, checkpoints: Checkpoints, weights: Mapping[str, np.ndarray]) -> "_Progress":
        """That of an earlier run, or else the start from `weights`."""
        if (saved := checkpoints.load()) is None:
            return cls({name: np.stack([weight, 0 * weight, 0 * weight]) for name, weight in weights.items()}, weights)
        log.info("going on after step %d of an earlier run", saved.info["step"])
        best = {name: weight.copy() for name, weight in within("best", saved.arrays).items()}
        epochs = [Epoch(*epoch) for epoch in saved.info["epochs"]]
        return cls(within("state", saved.arrays), best, saved.info["step"], np.array(saved.info["totals"]), epochs)

    def save(self, checkpoints: Checkpoints) -> None:
        info = {"step": self.step, "totals": self.totals.tolist(), "epochs": self.epochs}
        checkpoints.save(info, prefixed("state", self.state) | prefixed("best", self.best))

    @property
    def best_epoch(self) -> Epoch:
        """Without held-out text, the last."""
        return min(reversed(self.epochs), key=lambda epoch: epoch.dev_perplexity or 0)

    def end_epoch(self, model: RnnModel, held: list[np.ndarray]) -> Epoch:
        loss, self.totals = self.totals[0] / self.totals[1], np.zeros(2)
        if not (loss < 50 and is_sound(model.weights)):
            raise InputError(f"training diverged in epoch {len(self.epochs) + 1}; lower --learning-rate")
        self.epochs.append(epoch := Epoch(len(self.epochs) + 1, float(np.exp(loss)), _perplexity(model, held)))
        if self.best_epoch is epoch:
            self.best = model.weights
        return epoch


def _train(
    model: RnnModel, tokens: np.ndarray, held: list[np.ndarray], options: RnnOptions, checkpoints: Checkpoints
) -> Trained:
    from seqkit.lm.rnn.trainer import Trainer
    from seqkit.nets.optimiser import scheduled
    from seqkit.nets.training import hardware, workers

    assert options.epochs and options.dropout is not None
    on, batches = hardware(options.device, options.precision), _batches(tokens == model.eos, options.epochs)
    size, precision = sum(weight.size for weight in model.weights.values()), str(on.dtype).removeprefix("torch.")
    log.info("%d tokens, and %d weights on %s in %s", len(tokens), size, on.device, precision)
    now, steps = _Progress.resumed(checkpoints, model.weights), options.epochs * len(batches)
    with workers() as pool:
        trainer = Trainer(model.design, now.state, model.rows.astype(np.int32)[tokens], options.dropout, on, pool)
        for done in range(len(now.epochs), options.epochs):
            shuffled = batches.shuffled(np.random.default_rng([options.seed, done]))
            for batch in shuffled[now.step - done * len(batches) :]:
                now.step += 1
                rate = options.learning_rate * scheduled(now.step, steps)
                now.totals += trainer.step(batch, rate, now.step, options.seed)
                if checkpoints.due:
                    now.state = trainer.state()
                    now.save(checkpoints)
                    if len(batches) > _LONG_EPOCH:
                        log.info("step %d of %d", now.step, steps)
            number, on_training, on_dev = now.end_epoch(model.with_weights(trainer.weights()), held)
            ending = f", and {on_dev:.1f} on held-out text" if held else ""
            log.info("epoch %d of %d: perplexity %.1f%s", number, options.epochs, on_training, ending)
    return Trained(model.with_weights(now.best), now.epochs, now.best_epoch)
