"""A model for each class, and the classification of whole sequences by their likelihoods."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from seqkit.errors import InputError
from seqkit.io.files import AnyPath
from seqkit.native.threads import ordered_map
from seqkit.series.base import SeriesModel
from seqkit.series.sequences import as_sequences


@dataclass(eq=False)
class SeriesClassifier:
    """All classes are taken to be equally likely beforehand."""

    models: dict[str, SeriesModel]

    @classmethod
    def fit(
        cls,
        design: SeriesModel,
        values: ArrayLike,
        lengths: ArrayLike,
        labels: Sequence[object],
        *,
        path: ArrayLike | None = None,
    ) -> "SeriesClassifier":
        """Train a model with the options of `design` for each class. `labels` has the class of each sequence."""
        data, names = as_sequences(values, lengths, path), np.array([str(label) for label in labels])
        if len(names) != len(data.lengths):
            raise InputError(f"there are {len(names)} labels for {len(data.lengths)} sequences")

        def train(name: str) -> tuple[str, SeriesModel]:
            try:
                return name, design.untrained().fit_sequences(data.where(names == name))
            except InputError as error:
                raise InputError(f"class '{name}': {error}") from None

        return cls(dict(ordered_map(train, sorted(set(names.tolist())))))

    @property
    def classes(self) -> list[str]:
        return list(self.models)

    def score_classes(self, values: ArrayLike, lengths: ArrayLike | None = None) -> np.ndarray:
        """(sequences, classes) log-likelihoods."""
        scores = ordered_map(lambda model: model.score_sequences(values, lengths), self.models.values())
        return np.column_stack(list(scores))

    def predict(self, values: ArrayLike, lengths: ArrayLike | None = None) -> list[str]:
        """The likeliest class of each sequence."""
        return [self.classes[best] for best in self.score_classes(values, lengths).argmax(axis=1)]

    def predict_proba(self, values: ArrayLike, lengths: ArrayLike | None = None) -> np.ndarray:
        """(sequences, classes) posterior probabilities."""
        scores = self.score_classes(values, lengths)
        return np.exp(scores - np.logaddexp.reduce(scores, axis=1, keepdims=True))

    def save(self, path: AnyPath) -> None:
        from seqkit.series.files import save

        save(path, self)
