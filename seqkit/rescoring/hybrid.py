"""The columns that hypotheses get from their segments."""

import logging
import os
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

import numpy as np

from seqkit.classifiers.model import Classifier
from seqkit.classifiers.prediction import decide_each
from seqkit.errors import InputError
from seqkit.io.files import AnyPath
from seqkit.io.nbest import Nbest
from seqkit.io.tables import open_lookup
from seqkit.io.text import read_lines
from seqkit.rescoring.segment_store import PATHS, PATHS_HEADER, VECTORS

log = logging.getLogger(__name__)


class _Path(NamedTuple):
    key: str
    words: str
    loglike: float
    phones: list[str]
    rows: list[int]


class SegmentScorer:
    """A hypothesis's summed log posteriors, its number of segments, and the log-likelihood of its alignment.

    A phone that the classifier lacks counts as one class in as many as it has. A hypothesis that could not be aligned
    gets the lowest scores of its list.
    """

    name = "classifier"
    suffixes: Sequence[str] = "", "_segments", "_aligned"

    def __init__(self, model: Classifier, folder: AnyPath) -> None:
        self._folder, self._scores = folder, dict[tuple[str, str], tuple[float, ...]]()
        self._unaligned, self._strangers = 0, set[str]()
        index, chance = {name: column for column, name in enumerate(model.classes)}, -np.log(len(model.classes))
        for paths, decisions in decide_each(model, _read_segments(folder, len(model.mean))):
            table = np.pad(model.log_posteriors(decisions), ((0, 0), (0, 1)), constant_values=chance)
            scores = {}
            for path in filter(lambda path: path.rows, paths):
                total = table[path.rows, [index.get(phone, -1) for phone in path.phones]].sum()
                scores[path.words] = total, len(path.rows), path.loglike
                self._strangers.update(set(path.phones) - index.keys())
            # For those with no alignment: the lowest total with its number of segments, and the lowest log-likelihood.
            worst = (*min(scores.values())[:2], min(own[2] for own in scores.values())) if scores else (0, 0, 0)
            self._scores.update({(path.key, path.words): scores.get(path.words, worst) for path in paths})
            self._unaligned += len(paths) - len(scores)
        if len(self._strangers) >= len(index):
            raise InputError(f"the classifier lacks most phones of {folder}; train it on those of `nbest examples`")

    def __call__(self, lists: Nbest) -> Sequence[np.ndarray]:
        rows = list(zip(np.take(lists.keys, lists.owner).tolist(), lists.strings(), strict=True))
        if missing := next((row for row in rows if row not in self._scores), None):
            raise InputError(
                f"{self._folder} lacks the hypothesis '{missing[1]}' of '{missing[0]}'; "
                "run `seqkit nbest segments` on these lists"
            )
        total, count, loglike = np.array([self._scores[row] for row in rows]).T
        return total, count.astype(int), loglike

    def finish(self) -> None:
        if self._unaligned:
            log.warning("%d hypotheses had no alignment, and got the lowest scores of their lists", self._unaligned)
        if self._strangers:
            log.warning(
                "the classifier lacks the phones %s, and scored them as chance", " ".join(sorted(self._strangers))
            )


def _read_segments(folder: AnyPath, dim: int) -> Iterator[tuple[list[_Path], np.ndarray]]:
    """Each utterance's paths, and the vectors that they share."""
    name = os.path.join(folder, PATHS)
    if not os.path.isfile(name) or next(lines := read_lines(name), (0, ""))[1] != PATHS_HEADER:
        raise InputError(f"{folder} has no {PATHS} from `seqkit nbest segments`; give that command's folder")
    table = open_lookup(os.path.join(folder, VECTORS), "matrix")
    for key, group in groupby((_parse(line, f"{name}:{number}") for number, line in lines), lambda path: path.key):
        paths, vectors = list(group), table.get(key)
        if vectors is None or not vectors.size:
            vectors = np.empty((0, dim))
        if vectors.shape[1] != dim:
            raise InputError(
                f"the segments in {folder} have {vectors.shape[1]} dimensions, but the classifier has {dim}; "
                "give `nbest examples` and `nbest segments` the same acoustic model"
            )
        if any(not 0 <= row < len(vectors) for path in paths for row in path.rows):
            raise InputError(f"{name} and {VECTORS} disagree about '{key}'; run `seqkit nbest segments` again")
        yield paths, vectors


def _parse(line: str, where: str) -> _Path:
    try:
        key, words, loglike, phones, rows = (line + "\t\t").split("\t")[:5]
        path = _Path(key, words, float(loglike), phones.split(), list(map(int, rows.split())))
        if len(path.phones) == len(path.rows):
            return path
    except ValueError:
        pass
    raise InputError(f"{where} is damaged; run `seqkit nbest segments` again")
