"""Labels: the context of each phone of an utterance, and perhaps its time. In a table, a matrix with a row a phone."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from seqkit.errors import InputError, Tally
from seqkit.io import hts
from seqkit.io.files import AnyPath
from seqkit.io.tables import read_matrices
from seqkit.synthesis.language import Language, shape_of
from seqkit.synthesis.text.labels import Asker

MAX_SECONDS = 3600  # of an utterance with times


class Labels(NamedTuple):
    contexts: np.ndarray  # (phones, features) int32. The first feature is the phone
    ends: np.ndarray | None = None  # (phones,) seconds

    @property
    def seconds(self) -> np.ndarray | None:
        """(phones,) the length of each."""
        return None if self.ends is None else np.diff(self.ends, prepend=0)

    def matrix(self) -> np.ndarray:
        """The contexts, and then a column of ends, which is all zeros if there are none."""
        ends = np.zeros(len(self.contexts)) if self.ends is None else self.ends
        return np.hstack([self.contexts, ends[:, None]], dtype=np.float32)


def read_labels(spec: AnyPath, language: Language, *, timed: bool = False) -> Iterator[tuple[str, Labels]]:
    """The entries of a table from `seqkit voice labels`, checked to fit the language and, if `timed`, to have times."""
    features, values = shape_of(language)
    for key, matrix in read_matrices(spec):
        contexts = matrix[:, :-1]
        fits = len(matrix) and contexts.shape[1] == features and contexts[:, 0].max() < len(language.phones)
        if not (fits and (contexts == contexts.clip(0, values - 1) // 1).all()):
            raise InputError(
                f"{spec}: '{key}' holds no labels of this voice's language; check the arguments' order, and make the "
                "labels with `seqkit voice labels --language`"
            )
        ends = matrix[:, -1].astype(np.float64)
        if timed and not ends.any():
            raise InputError(f"{spec}: '{key}' has no times; label recordings, not text alone")
        yield key, checked(Labels(contexts.astype(np.int32), ends if ends.any() else None), f"{spec}: '{key}'")


def checked(labels: Labels, where: str) -> Labels:
    if (seconds := labels.seconds) is not None and (seconds.min() < 0 or seconds.sum() > MAX_SECONDS):
        raise InputError(f"{where}: its times must not run backwards, nor past {MAX_SECONDS} s")
    return labels


def read_hts(source: AnyPath) -> Iterator[tuple[str, hts.Labels]]:
    """The HTS label files of a folder, or one such file."""
    return ((key, hts.read_labels(path)) for key, path in hts.label_files(source).items())


def from_hts(asker: Asker, files: Iterable[tuple[str, hts.Labels]], tally: Tally) -> Iterator[tuple[str, Labels]]:
    for key, (names, times) in files:
        with tally.utterance(key):
            yield key, checked(Labels(asker.contexts(names), None if times is None else times[:, 1]), f"'{key}'")
