import itertools

import numpy as np
import pytest

from seqkit.lm.trf.annealing import Annealer
from seqkit.lm.trf.features import extract
from seqkit.lm.trf.sampler import DRAWS, TO_ACCEPT, build_field, growth_odds, run_chain, scratch_for
from seqkit.lm.trf.templates import COLUMNS, WORD
from tests.lm.trf import tiny

BATCH = 10_000
ODDS = growth_odds(tiny.SHARES, tiny.LOG_Z)


def batches(field, odds, classes, *, accept_classes=False):
    """An endless chain, as grids of `BATCH` sentences."""
    longest, rng, scratch = len(odds) + 1, np.random.default_rng(0), scratch_for(field)
    grid = tiny.grid_of([(0,)] * BATCH, classes, room=longest)
    while True:
        random = rng.random((BATCH, longest + 1, DRAWS))
        if accept_classes:
            random[:, :longest, TO_ACCEPT] = 0
        run_chain(field, odds, grid, random, scratch, np.zeros(2, np.int64))
        yield grid


def errors(steps, odds=ODDS, **faults):
    """How far a chain on the tiny field is from the truth: in total variation, and in the worst length's share."""
    grids = batches(build_field(*tiny.field(), tiny.CLASSES), odds, tiny.CLASSES, **faults)
    numbers = np.concatenate([tiny.numbers_of(grid) for grid in itertools.islice(grids, steps // BATCH)])
    shares = np.bincount(numbers, minlength=len(tiny.SENTENCES)) / steps
    return np.abs(shares - tiny.truth()).sum() / 2, np.abs(np.bincount(tiny.LENGTHS - 1, shares) - tiny.SHARES).max()


@tiny.long_run
def test_a_million_steps_agree_with_enumeration():
    variation, length_error = errors(1_000_000)
    assert variation < 0.02  # independent draws give 0.014
    assert length_error < 0.005


@pytest.mark.parametrize(
    ("faults", "right"),
    [({}, True), ({"odds": np.diff(np.log(tiny.SHARES) - tiny.LOG_Z)}, False), ({"accept_classes": True}, False)],
    ids=["sound", "no ratio of the jumps' proposals", "classes always accepted"],
)
def test_broken_samplers_are_found_out(faults, right):
    variation, length_error = errors(60_000, **faults)  # so the bounds are four times those for a million
    assert (variation < 0.08, length_error < 0.02) == (right, right)


def test_many_classes_large_ones_and_unseen_features():
    rng = np.random.default_rng(1)
    classes = np.repeat(np.arange(19), [33, 16, *[1] * 17]).astype(np.uint16)  # more than a lane of each
    pairs = list(itertools.product(range(len(classes)), repeat=2))
    features = extract(tiny.TEMPLATES, tiny.grid_of([pairs[i] for i in rng.choice(len(pairs), 300)], classes))[0]
    weights = rng.normal(scale=0.4, size=features.count).astype(np.float32)
    truth = np.exp(features.scores(weights, tiny.grid_of(pairs, classes))).reshape(len(classes), -1)

    grids = batches(build_field(features, weights, classes), np.array([50.0]), classes)  # always two words
    drawn = np.hstack([g.cells[WORD::COLUMNS][[g.starts, g.starts + 1]] for g in itertools.islice(grids, 5)])

    for words, marginal in zip(drawn, (truth.sum(axis=1), truth.sum(axis=0)), strict=True):
        assert np.abs(np.bincount(words) / len(words) - marginal / truth.sum()).sum() / 2 < 0.04


def test_annealing_finds_the_normalisers():
    annealer, random = Annealer(*tiny.field(), tiny.CLASSES), np.random.default_rng(0)
    log_weights = [[annealer.run(length, 200, random)[1] for _ in range(100)] for length in range(1, 7)]
    assert np.log(np.exp(log_weights).mean(axis=1)) == pytest.approx(tiny.LOG_Z, abs=0.1)
