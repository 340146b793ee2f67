"""Classifying a spreadsheet or a table, and writing what comes out."""

import logging
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from typing import NamedTuple, TypeVar

import numpy as np

from seqkit.classifiers.inputs import Columns, read_test_sheet, table_rows
from seqkit.classifiers.model import Classifier
from seqkit.errors import Tally
from seqkit.io.files import open_output
from seqkit.io.spreadsheet import write_sheet
from seqkit.io.tables import write_table
from seqkit.io.text import write_lines
from seqkit.jobs.batches import batched

log = logging.getLogger(__name__)
Entry = TypeVar("Entry")

_BATCH = 4096  # rows


class Outputs(NamedTuple):
    labels: str | None = "-"
    posteriors: str | None = None
    decisions: str | None = None


class Errors(NamedTuple):
    examples: int  # that had a label to compare with
    wrong: int


def classify_sheet(model: Classifier, path: str, columns: Columns, outputs: Outputs) -> Errors:
    """Write a label on a line for each row, and the numbers as CSV."""
    values, truth = read_test_sheet(path, columns, len(model.mean), model.notes.get("columns"))
    posteriors = model.posteriors(decisions := model.decide(values))
    labels = [model.classes[best] for best in posteriors.argmax(axis=1)]
    if outputs.posteriors:
        write_sheet(outputs.posteriors, model.classes, posteriors)
    if outputs.decisions:
        write_sheet(outputs.decisions, model.machines, decisions)
    if outputs.labels:
        write_lines(outputs.labels, labels)
    warn_of_strangers(model.classes, set(truth or ()))
    return Errors(len(truth or ()), sum(map(str.__ne__, labels, truth or ())))


def classify_table(model: Classifier, spec: str, truths: str | None, outputs: Outputs, tally: Tally) -> Errors:
    """Write each key with the labels of its rows, and the numbers as tables."""
    examples, wrong, seen = 0, 0, set[str]()
    with ExitStack() as stack:
        text = stack.enter_context(open_output(outputs.labels)) if outputs.labels else None
        tables = [stack.enter_context(write_table(name)) if name else None for name in outputs[1:]]
        entries = (
            ((key, item.ndim, truth), np.atleast_2d(item)) for key, item, truth in table_rows(spec, truths, tally)
        )
        for (key, ndim, truth), decisions in decide_each(model, entries):
            posteriors = model.posteriors(decisions)
            labels = [model.classes[best] for best in posteriors.argmax(axis=1)]
            if text:
                text.write(f"{key} {' '.join(labels)}\n".encode())
            for table, values in zip(tables, (posteriors, decisions), strict=True):
                if table is not None:
                    table[key] = (values if ndim == 2 else values[0]).astype(np.float32)
            examples, wrong = examples + len(truth), wrong + sum(map(str.__ne__, labels, truth))
            seen.update(truth)
    warn_of_strangers(model.classes, seen)
    return Errors(examples, wrong)


def decide_each(model: Classifier, entries: Iterable[tuple[Entry, np.ndarray]]) -> Iterator[tuple[Entry, np.ndarray]]:
    """The decision values for each of many small matrices, which are worked out several at a time."""
    for batch in batched(entries, lambda entry: len(entry[1]), _BATCH):
        names, matrices = zip(*batch, strict=True)
        parts = np.split(model.decide(np.concatenate(matrices)), np.cumsum(list(map(len, matrices)))[:-1])
        yield from zip(names, parts, strict=True)


def warn_of_strangers(classes: list[str], labels: set[str]) -> None:
    if strangers := sorted(labels.difference(classes)):
        log.warning("the model lacks the classes %s, whose examples count as wrong", ", ".join(strangers[:10]))
