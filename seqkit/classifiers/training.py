"""Training with cross-validation, which chooses the settings and fits the sigmoids."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from seqkit import defaults
from seqkit.classifiers.logistic import fit_sigmoid
from seqkit.classifiers.machines import Examples, Settings, opponents, sides, train_machines
from seqkit.classifiers.model import Classifier
from seqkit.errors import InputError
from seqkit.native.threads import single_threaded_blas

log = logging.getLogger(__name__)

MAX_CLASSES, MAX_PAIRED_CLASSES = 1000, 100


class _Trial(NamedTuple):
    settings: Settings
    error: float  # per cent of the held-out examples
    sigmoids: np.ndarray


def train(
    examples: Examples, choices: Sequence[Settings] = (Settings(),), *, folds: int = defaults.FOLDS, seed: int = 0
) -> Classifier:
    """Train with whichever of `choices` makes the fewest errors in cross-validation, the first in a tie."""
    _check(examples, choices)
    if len(examples.classes) == 2 and not examples.negative.any():  # two machines would mirror each other
        choices = [replace(settings, paired=True) for settings in choices]
    settings, best = choices[0], None
    if len(choices) > 1 or settings.method == "svm":
        fold = deal_folds(examples, folds, seed)
        best = min((_cross_validate(examples, choice, fold, seed) for choice in choices), key=lambda trial: trial.error)
        settings = best.settings
    model = train_machines(examples, settings, seed)
    largest = max(len(side) for pair in opponents(len(model.classes), model.paired) for side in sides(examples, *pair))
    if settings.sample is None and largest > settings.side:
        log.info("each machine saw at most %d examples a side; see --sample and --landmarks", settings.side)
    notes = {
        "method": settings.method,
        "examples": len(examples.labels),
        "vectors": len(model.vectors),
        "vectors_per_machine": int(np.count_nonzero(model.weights)) / len(model.bias),
        "gamma": settings.kernel.gamma or 1 / len(model.mean),
    }
    notes |= {"cost": settings.cost} if settings.method == "svm" else {}
    notes |= {"held_out_error": best.error} if best else {}
    return replace(model, notes=notes, sigmoids=best.sigmoids if best and settings.method == "svm" else model.sigmoids)


def deal_folds(examples: Examples, folds: int, seed: int) -> np.ndarray:
    """The fold of each example: whole groups at random or, with no groups, an even share of each class."""
    rng = np.random.default_rng(seed)
    if examples.groups is None:
        order = np.lexsort((rng.random(len(examples.labels)), examples.labels))
        return np.argsort(order) % folds
    names, group = np.unique(examples.groups, return_inverse=True)
    if len(names) < 2:
        raise InputError(f"all examples are of the group '{names[0]}', so none can be held out; give no groups")
    return rng.permutation(len(names))[group] % folds


def _check(examples: Examples, choices: Sequence[Settings]) -> None:
    classes, paired = examples.classes, any(settings.paired for settings in choices)
    if len(classes) < 2:
        raise InputError(f"a classifier needs two classes or more, but all labels are '{''.join(classes)}'")
    limit = MAX_PAIRED_CLASSES if paired else MAX_CLASSES
    if len(classes) > limit or len(classes) == len(examples.labels) > 10:
        raise InputError(
            f"there are {len(classes)} classes, such as '{classes[0]}' and '{classes[-1]}', for {len(examples.labels)} "
            f"examples. Are these the labels? Classes need several examples, and this scheme takes {limit} at most."
        )
    if paired and examples.negative.any():
        raise InputError("negative examples need --scheme one-against-all")
    if not np.isfinite(examples.values).all():
        raise InputError("the examples hold NaN or infinity")


def _cross_validate(examples: Examples, settings: Settings, fold: np.ndarray, seed: int) -> _Trial:
    pairs = opponents(len(examples.classes), settings.paired)
    decisions, trained = np.empty((len(fold), len(pairs))), np.empty((len(fold), len(pairs)), bool)
    for number in np.unique(fold):
        held, rest = fold == number, examples.subset(fold != number)
        model = train_machines(rest, settings, seed)
        decisions[held] = model.decide(examples.values[held])
        trained[held] = [all(map(len, sides(rest, *pair))) for pair in pairs]
    with single_threaded_blas():
        if settings.method == "svm":
            for machine, pair in enumerate(pairs):
                yes, no = (rows[trained[rows, machine]] for rows in sides(examples, *pair))
                positive = np.arange(len(yes) + len(no)) < len(yes)
                model.sigmoids[:, machine] = fit_sigmoid(decisions[np.concatenate([yes, no]), machine], positive)
        wrong = model.log_posteriors(decisions).argmax(axis=1) != examples.labels
    error = 100 * float(wrong[~examples.negative].mean())
    cost = f"--cost {settings.cost:g} " if settings.method == "svm" else ""
    log.info("%s--gamma %g: %.2f %% wrong when held out", cost, settings.kernel.gamma or 1 / len(model.mean), error)
    return _Trial(settings, error, model.sigmoids)
