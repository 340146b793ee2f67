"""A field small enough to enumerate, scored by a dictionary: four words in two classes, and up to six in a sentence."""

import functools
import itertools
import math
from collections import Counter

import numpy as np
import pytest

from seqkit.lm.trf.features import extract
from seqkit.lm.trf.templates import COLUMNS, EDGE, TYPES, WORD, lay_out, templates_of, values_of
from seqkit.native.kernels import mode

CLASSES = np.array([0, 1, 1, 1], np.uint16)
SHARES = np.array([0.1, 0.15, 0.25, 0.25, 0.15, 0.1])
SENTENCES = [words for length in range(1, 7) for words in itertools.product(range(4), repeat=length)]
LENGTHS = np.array([len(words) for words in SENTENCES])
LOG_Z = np.array([1.723650, 3.626542, 4.871731, 6.627158, 8.363954, 9.981124])  # from an independent program
TEMPLATES = templates_of(TYPES)

long_run = pytest.mark.skipif(mode() == "checked", reason="slow with bounds checks; shorter tests run its kernels")


def fired(words, classes=CLASSES, templates=TEMPLATES):
    """Each firing as (template, values), with the marks <s> and </s> among the values."""
    read = {"w": list(words), "c": [int(classes[word]) for word in words]}
    for template in templates:
        span = len(template)
        for start in range(len(words) - span + 1):
            yield template, tuple(read[kind][start + i] for i, kind in enumerate(template) if kind != "-")
        if template in ("ww", "www", "wwww", "cc", "ccc", "cccc") and len(words) >= span - 1:
            yield template, ("<s>", *read[template[0]][: span - 1])
            yield template, (*read[template[0]][1 - span :], "</s>")


def weight_of(template, values):
    ids = [value for value in values if not isinstance(value, str)]
    marks = 0.5 * ("<s>" in values) + 0.25 * ("</s>" in values)
    return 0.3 * math.sin(1 + len(template) + sum((j + 2) * (a + 1) for j, a in enumerate(ids)) + marks)


def names_of(features):
    """The features in their order, in the form of `fired`."""
    return [
        (template, tuple(("</s>" if j else "<s>") if value == EDGE else value for j, value in enumerate(row)))
        for template, keys in features.keys.items()
        for row in values_of(keys)[:, len(template.replace("-", "")) - 1 :: -1].tolist()
    ]


def grid_of(sentences, classes=CLASSES, room=None):
    words = np.array([word for sentence in sentences for word in sentence], int)
    return lay_out(words, np.array([len(sentence) for sentence in sentences]), classes, room)


def numbers_of(grid):
    """The place in `SENTENCES` of each sentence of a grid."""
    numbers = np.zeros(len(grid.starts), int)
    for i in range(6):
        numbers = np.where(i < grid.lengths, 4 * numbers + 1 + grid.cells[(grid.starts + i) * COLUMNS + WORD], numbers)
    return numbers - 1


@functools.cache
def field():
    """The features of all sentences, and their float32 weights."""
    features = extract(TEMPLATES, grid_of(SENTENCES))[0]
    return features, np.array([weight_of(*name) for name in names_of(features)], np.float32)


@functools.cache
def counts():
    """How often each feature of `field` fires in each sentence, (sentences, features)."""
    numbers = {name: number for number, name in enumerate(names_of(field()[0]))}
    table = np.zeros((len(SENTENCES), len(numbers)))
    for row, words in zip(table, SENTENCES, strict=True):
        found = Counter(map(numbers.__getitem__, fired(words)))
        row[list(found)] = list(found.values())
    return table


def log_normalisers(scores):
    return np.log(np.bincount(LENGTHS - 1, np.exp(scores)))


def probabilities(scores, shares=SHARES):
    return shares[LENGTHS - 1] * np.exp(scores - log_normalisers(scores)[LENGTHS - 1])


@functools.cache
def truth():
    """p(l, x) of each of `SENTENCES`."""
    return probabilities(counts() @ field()[1])
