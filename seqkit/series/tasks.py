"""What the commands do with the data that they have read."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from seqkit.classifiers.prediction import warn_of_strangers
from seqkit.errors import InputError
from seqkit.series.base import SeriesModel
from seqkit.series.classes import SeriesClassifier
from seqkit.series.data import Data, Reading
from seqkit.series.files import members
from seqkit.series.options import MAX_LENGTH

Model = SeriesModel | SeriesClassifier


class Scores(NamedTuple):
    """For each key of the data."""

    keys: list[str]
    samples: np.ndarray  # (keys,) that were scored
    loglikes: np.ndarray  # (keys, classes), with one column for a single model
    predicted: list[str] | None
    labels: list[str] | None
    used: np.ndarray  # (keys,) the column of the true class where that is known, and else of the likeliest

    def figures(self) -> dict[str, Any]:
        total, samples = float(self.loglikes[np.arange(len(self.used)), self.used].sum()), int(self.samples.sum())
        figures = {"sequences": len(self.keys), "samples": samples, "log_likelihood": total}
        figures["nats_per_sample"] = total / samples
        if self.predicted and self.labels:
            wrong = sum(map(str.__ne__, self.predicted, self.labels))
            figures |= {"wrong": wrong, "error": 100 * wrong / len(self.keys)}
        return figures


def reading_for(model: Model, reading: Reading) -> Reading:
    """`reading` with what this model, trained or not, asks of its data."""
    first, shortest = members(model)[0], max(member.shortest for member in members(model))
    discrete = getattr(first, "discrete", False)
    return reading._replace(shortest=shortest, discrete=discrete, notes=first.notes if first.dim else None)


def change_options(model: SeriesModel, changes: Mapping[str, Any]) -> None:
    """Give a trained model other options, which are checked as a new one's are."""
    vars(model).update(type(model)(**model.options | dict(changes)).options)


def train(design: SeriesModel, data: Data) -> Model:
    """A model with the options of `design`, or one for each class if the data has labels."""
    design.notes, (values, lengths, path, _) = data.notes, data.sequences
    if data.labels is None:
        return design.fit_sequences(data.sequences)
    return SeriesClassifier.fit(design, values, lengths, data.labels, path=path)


def summary(model: Model, data: Data) -> dict[str, Any]:
    first, (samples, dim) = members(model)[0], data.sequences.values.shape
    figures = {"kind": first.kind, "sequences": len(data.keys), "samples": samples, "dimensions": dim}
    if isinstance(model, SeriesClassifier):
        figures["classes"] = len(model.classes)
    elif model.quick_to_score:
        figures["nats_per_sample"] = score(model, data).figures()["nats_per_sample"]
    if iterations := max(len(member.history) for member in members(model)):
        figures["iterations"] = iterations
    return figures


def score(model: Model, data: Data) -> Scores:
    (values, lengths, *_), units = data.sequences, data.units
    keys, samples = [data.keys[unit] for unit in units], np.add.reduceat(lengths - members(model)[0].context, units)
    if isinstance(model, SeriesModel):
        loglikes = np.add.reduceat(model.score_sequences(values, lengths), units)[:, None]
        return Scores(keys, samples, loglikes, None, None, np.zeros(len(keys), int))
    loglikes = np.add.reduceat(model.score_classes(values, lengths), units)
    used, labels = loglikes.argmax(axis=1), data.labels and [data.labels[unit] for unit in units]
    predicted = [model.classes[best] for best in used]
    if labels:
        warn_of_strangers(model.classes, set(labels))
        numbers = {name: number for number, name in enumerate(model.classes)}
        used = np.array([numbers.get(label, best) for label, best in zip(labels, used, strict=True)])
    return Scores(keys, samples, loglikes, predicted, labels, used)


def decode(model: Model, data: Data, method: str) -> list[np.ndarray]:
    """`predict` or `predict_proba` for each sequence, under the model of its true class or else its likeliest."""
    owner = np.zeros(len(data.keys), int)
    if isinstance(model, SeriesClassifier):
        owner = np.repeat(score(model, data).used, np.diff(data.units, append=len(owner)))
    found: dict[int, np.ndarray] = {}
    for number in np.unique(owner):
        own = data.sequences.where(owner == number)
        rows = getattr(members(model)[number], method)(own.values, own.lengths)
        found |= zip(np.flatnonzero(owner == number).tolist(), own.split(rows), strict=True)
    return [found[number] for number in range(len(owner))]


def choose_class(model: Model, label: str | None) -> SeriesModel:
    if isinstance(model, SeriesModel):
        if label is not None:
            raise InputError("the model was trained without labels, so it has no --label")
        return model
    if label not in model.models:
        raise InputError(f"choose one of the model's classes with --label: {', '.join(model.classes[:20])}")
    return model.models[label]


def draw(
    model: SeriesModel, length: int | None, count: int, seed: int, paths: Data | None, choices: dict[str, Any]
) -> tuple[dict[str, np.ndarray], dict[str, np.ndarray]]:
    """The values and the states of `count` sequences by key, or of so many along each of `paths`."""
    plans = {f"sample-{number + 1}": choices for number in range(count)}
    if paths:
        plans = {
            key + f"-{number + 1}" * (count > 1): choices | {"path": path[:, 0]}
            for key, path in zip(paths.keys, paths.sequences.split(), strict=True)
            for number in range(count)
        }
    too_many = InputError(f"that would be more than {MAX_LENGTH} samples in all; lower --count or --length")
    if len(plans) * (length or 1) > MAX_LENGTH:
        raise too_many
    values, states, total = {}, {}, 0
    for number, (key, own) in enumerate(plans.items()):
        # The first has the seed itself, as in Python, and no other shares its numbers with any of another seed.
        values[key], states[key] = model.sample(length, seed=seed + (number << 64), **own)
        if (total := total + len(values[key])) > MAX_LENGTH:  # where the model or the paths choose the lengths
            raise too_many
    return values, states
