"""Examples from a spreadsheet, or from a table of vectors or matrices and a table of labels."""

import logging
import os
import re
from collections.abc import Iterator, Mapping
from itertools import compress
from typing import Any, NamedTuple

import numpy as np

from seqkit.classifiers.machines import Examples
from seqkit.errors import InputError, Tally, UtteranceError
from seqkit.io.spreadsheet import Sheet, read_sheet
from seqkit.io.tables import read_table, read_tokens

log = logging.getLogger(__name__)

LABEL_TITLES = ("label", "class")
_TABLE = re.compile(r"^[\w, ]*\b(ark|scp)\b[\w, ]*:|\.(ark|scp|npz)(\.gz)?$", re.IGNORECASE)


class Columns(NamedTuple):
    """Which columns of a spreadsheet hold what, as the user names or numbers them."""

    features: str | None = None
    label: str | None = None
    group: str | None = None
    header: bool | None = None


class Labelled(NamedTuple):
    values: np.ndarray  # (examples, dim)
    labels: list[str]
    groups: list[str] | None


def is_table(spec: str) -> bool:
    """Whether `spec` names a Kaldi table or a data directory, and so no spreadsheet."""
    return bool(_TABLE.search(spec)) or os.path.isdir(spec)


def as_examples(known: Labelled, negatives: Labelled | None = None) -> Examples:
    """Number the classes: whole numbers in their order, and then the other labels in theirs."""
    classes = sorted(set(known.labels), key=lambda name: (len(name) if name.isdecimal() else np.inf, name))
    index, count = {name: number for number, name in enumerate(classes)}, len(known.labels)
    values, labels, groups = known
    if negatives:
        if negatives.values.shape[1] != values.shape[1]:
            raise InputError(f"the negatives have {negatives.values.shape[1]} dimensions, and not {values.shape[1]}")
        if unknown := sorted(set(negatives.labels) - index.keys()):
            log.warning("left out the negatives of classes that have no examples: %s", ", ".join(unknown[:10]))
        kept = [label in index for label in negatives.labels]
        values, labels = np.concatenate([values, negatives.values[kept]]), [*labels, *compress(negatives.labels, kept)]
        groups = [*groups, *compress(negatives.groups, kept)] if groups and negatives.groups else None
    numbers, negative = np.array([index[label] for label in labels]), np.arange(len(labels)) >= count
    return Examples(values, numbers, classes, negative, np.array(groups) if groups else None)


def read_training_sheet(path: str, columns: Columns) -> tuple[Labelled, dict[str, Any]]:
    """The examples, and their layout, by which `read_test_sheet` finds the same columns."""
    sheet = _open(path, columns)
    label, group = (sheet.column(wanted) if wanted else None for wanted in (columns.label, columns.group))
    if label is None and (label := sheet.first_named(LABEL_TITLES)) is None:
        raise InputError(f"say which column of {sheet.name} has the classes, by name or number: --label-column")
    if columns.features:
        features = sheet.select(columns.features)
    else:  # a column without a heading holds the row numbers of R or pandas
        features = [c for c in range(sheet.width) if c not in (label, group) and (not sheet.header or sheet.header[c])]
    if label in features or not features:
        raise InputError(f"{sheet.name}: the features must be other columns than the label's; see --columns")
    groups = None if group is None else sheet.labels(group)
    return Labelled(sheet.numbers(features), sheet.labels(label), groups), layout_of(sheet, features)


def layout_of(sheet: Sheet, features: list[int]) -> dict[str, Any]:
    names = [sheet.header[column] for column in features] if sheet.header else None
    return {"width": sheet.width, "numbers": [column + 1 for column in features], "names": names}


def recorded_columns(sheet: Sheet, layout: Any, label: int | None) -> list[int] | None:
    """The columns that `layout_of` noted in the training data, if they can be told in this sheet."""
    if sheet.header and layout.get("names"):
        found = []
        for name in layout["names"]:
            if (column := sheet.named(name)) is None:
                raise InputError(f"{sheet.name} has no column '{name}', as the training data had; give --columns")
            found.append(column)
        return found
    if sheet.width == layout.get("width") and label not in [number - 1 for number in layout["numbers"]]:
        return sheet.select(",".join(map(str, layout["numbers"])))
    return None


def read_test_sheet(path: str, columns: Columns, dim: int, layout: Any) -> tuple[np.ndarray, list[str] | None]:
    """The examples and, if a column is given for them, their labels. `layout` is None for a model of a table."""
    layout = layout or {}
    sheet = _open(path, columns, *layout.get("names") or ())
    label = sheet.column(columns.label) if columns.label else None
    others = [column for column in range(sheet.width) if column != label]
    if columns.features:
        features = sheet.select(columns.features)
    elif recorded := recorded_columns(sheet, layout, label):
        features = recorded
    elif len(others) == dim:
        features = others
    else:
        raise InputError(f"say which {dim} of the {sheet.width} columns of {sheet.name} are the features: --columns")
    return sheet.numbers(features), None if label is None else sheet.labels(label)


def _open(path: str, columns: Columns, *titles: str) -> Sheet:
    named = ",".join(filter(None, [columns.features, columns.label, columns.group])).split(",")
    return read_sheet(path, columns.header, [*filter(None, named), *filter(None, titles), *LABEL_TITLES])


def table_rows(spec: str, labels: str | None, tally: Tally) -> Iterator[tuple[str, np.ndarray, list[str]]]:
    """Each entry's key, its vector or matrix, and a label for each row (none without `labels`).

    The table `labels` has one label for the whole entry, or one for each row.
    """
    known, dim = read_labels(labels) if labels else None, 0
    for key, item in read_table(spec, tally=tally):
        if not isinstance(item, np.ndarray) or item.ndim > 2:
            raise InputError(f"{spec}: '{key}' is not a vector or a matrix")
        if not np.isfinite(item).all():
            raise InputError(f"{spec}: '{key}' holds NaN or infinity")
        with tally.utterance(key):
            if not item.size:
                raise UtteranceError("it is empty")
            rows, width = np.atleast_2d(item).shape
            if width != (dim := dim or width):
                raise InputError(f"{spec}: '{key}' has {width} dimensions, but the entries before it have {dim}")
            if known is not None and key not in known:
                raise UtteranceError(f"it is not in {labels}")
            if known is not None and len(known[key]) not in (1, rows):
                raise UtteranceError(f"it has {rows} rows, but {len(known[key])} labels in {labels}")
            yield key, item, [] if known is None else known[key] * (rows // len(known[key]))
    tally.check()


def read_training_table(spec: str, labels: str, groups: str | None, tally: Tally) -> Labelled:
    """Without `groups`, a table such as utt2spk, the rows of one matrix are a group if there are enough matrices."""
    entries = list(table_rows(spec, labels, tally))
    names = {key: key for key, _, _ in entries}
    if groups:
        found = read_labels(groups)
        if missing := [key for key in names if len(found.get(key, ())) != 1]:
            raise InputError(f"{groups} needs a line with the key '{missing[0]}' and its one group, as in utt2spk")
        names = {key: found[key][0] for key in names}
    # One matrix may be all that there is of its class, which could then not be learnt while it is held out.
    grouped = groups or len(entries) >= 10 * len({label for _, _, own in entries for label in own})
    return Labelled(
        np.vstack([item for _, item, _ in entries]),
        [label for _, _, own in entries for label in own],
        [names[key] for key, _, own in entries for _ in own] if grouped else None,
    )


def read_labels(spec: str) -> Mapping[str, list[str]]:
    """Words, or integers such as `hmm align --targets` writes."""
    if not _TABLE.search(spec):
        return dict(read_tokens(spec))
    table = dict(read_table(spec))
    if any(not isinstance(item, list) and getattr(item, "dtype", None) != np.int32 for item in table.values()):
        raise InputError(f"{spec} holds neither words nor integers; labels belong there")
    return {key: item if isinstance(item, list) else list(map(str, item.tolist())) for key, item in table.items()}
