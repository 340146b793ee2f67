"""What every model of a series can do. The names are hmmlearn's."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, ClassVar, Self, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from seqkit.errors import InputError
from seqkit.io.files import AnyPath
from seqkit.native.threads import ordered_map
from seqkit.series.options import LENGTH, MAX_LENGTH, Options
from seqkit.series.sequences import Sequences, as_sequences

T = TypeVar("T")
Shapes = dict[str, tuple[int | None, ...]]


class SeriesModel(Options):
    """A kind derives from its options and from this class, and writes `shapes`, `sample` and the private methods.

    Its parameters are float64 arrays, held as attributes. `values` is (samples,) or (samples, dim), and `lengths`
    parts it into sequences. Log-likelihoods are natural logs, in the units of the data.
    """

    kind: ClassVar[str]
    follows_paths: ClassVar[bool] = False  # whether training can start from given states
    quick_to_score: ClassVar[bool] = False  # whether scoring all the training data costs next to nothing
    restarts: int = 1
    restart: int = 0  # which of them this is
    dim: int = 0  # until it is trained
    history: list[float]  # the objective at each iteration of training
    notes: dict[str, Any]  # where its data came from: columns, a sample rate

    def __post_init__(self) -> None:
        super().__post_init__()
        self.history, self.notes = [], {}

    @property
    def context(self) -> int:
        """The samples at the start of each sequence that are taken as given, and not scored."""
        return 0

    @property
    def shortest(self) -> int:
        """The fewest samples in a sequence that can be trained on or scored."""
        return self.context + 1

    def untrained(self) -> Self:
        """A new model with the same options and notes."""
        model = type(self)(**self.options)
        model.notes = self.notes
        return model

    def fit(
        self,
        values: ArrayLike,
        lengths: ArrayLike | None = None,
        *,
        path: ArrayLike | None = None,
        warm_start: bool = False,
    ) -> Self:
        """Train: afresh, from the states in `path`, (samples,), or under `warm_start` from the present parameters."""
        if warm_start:
            self._improve(self._checked(values, lengths))
            return self
        return self.fit_sequences(as_sequences(values, lengths, path))

    def fit_sequences(self, data: Sequences) -> Self:
        """`fit` afresh, on data that is already checked."""
        self._long_enough(data)
        if data.path is not None and not self.follows_paths:
            raise InputError(f"a model of kind {self.kind} cannot start from given states")

        def train(restart: int) -> tuple[float, Self]:
            model = self.untrained()
            model.dim, model.restart = data.values.shape[1], restart
            model._start(data, np.random.default_rng([self.seed, restart]))
            return model._improve(data), model

        trained: Iterator[tuple[float, SeriesModel]] = map_all(train, range(self.restarts))
        self.__dict__ = vars(max(trained, key=lambda pair: pair[0])[1])
        return self

    def score(self, values: ArrayLike, lengths: ArrayLike | None = None) -> float:
        """The log-likelihood of all the sequences."""
        return float(self.score_sequences(values, lengths).sum())

    def score_sequences(self, values: ArrayLike, lengths: ArrayLike | None = None) -> np.ndarray:
        """(sequences,) the log-likelihood of each, given its first `context` samples."""
        if np.isnan(scores := self._score(self._checked(values, lengths))).any():
            raise InputError("the likelihood overflows; is the data on the scale of the model's training data?")
        return scores

    def predict(self, values: ArrayLike, lengths: ArrayLike | None = None) -> np.ndarray:
        """(samples,) the likeliest path of states."""
        return self._predict(self._checked(values, lengths))

    def predict_proba(self, values: ArrayLike, lengths: ArrayLike | None = None) -> np.ndarray:
        """(samples, states) the probability of each state, given the whole sequence."""
        return self._posteriors(self._checked(values, lengths))

    def sample(self, length: int | None = None, *, seed: int = 0) -> tuple[np.ndarray, np.ndarray]:
        """One new sequence, (length, dim), and its states. Without `length`, a model that can end chooses it."""
        raise NotImplementedError

    def save(self, path: AnyPath) -> None:
        from seqkit.series.files import save

        save(path, self)

    def shapes(self) -> Shapes:
        """The name and shape of each parameter. None stands for any length."""
        raise NotImplementedError

    def check(self) -> None:
        """Raise `InputError` unless the parameters are usable. A kind adds the ranges of its own."""
        if not self.dim:
            raise InputError("the model is not trained; call `fit` first")
        for name, shape in self.shapes().items():
            array = np.array(getattr(self, name, np.nan), np.float64, order="C")
            if array.ndim != len(shape) or any(n not in (None, m) for n, m in zip(shape, array.shape, strict=True)):
                raise InputError(f"'{name}' must have the shape {shape}, and not {array.shape}")
            if not (np.abs(array) < 1e300).all():  # sums of larger numbers would overflow
                raise InputError(f"'{name}' holds NaN or infinity")
            setattr(self, name, array)

    def _start(self, data: Sequences, rng: np.random.Generator) -> None:
        """Give every parameter its first value."""
        raise NotImplementedError

    def _improve(self, data: Sequences) -> float:
        """Train from the present parameters. Returns the objective by which restarts are compared: higher is better."""
        raise NotImplementedError

    def _score(self, data: Sequences) -> np.ndarray:
        raise NotImplementedError

    def _predict(self, data: Sequences) -> np.ndarray:
        return self._posteriors(data).argmax(axis=1)

    def _posteriors(self, data: Sequences) -> np.ndarray:
        raise InputError(f"a model of kind {self.kind} has no discrete hidden states")

    def _checked(self, values: ArrayLike, lengths: ArrayLike | None) -> Sequences:
        self.check()
        data = as_sequences(values, lengths)
        if data.values.shape[1] != self.dim:
            raise InputError(f"the data has {data.values.shape[1]} dimensions, but the model has {self.dim}")
        return self._long_enough(data)

    def _long_enough(self, data: Sequences) -> Sequences:
        if (least := data.lengths.min()) < self.shortest:
            number = data.lengths.argmin()
            raise InputError(f"sequence {number} has {least} samples, but this model needs {self.shortest} or more")
        return data


def check_probabilities(model: SeriesModel, *names: str) -> None:
    """Each row of these parameters must be a distribution."""
    for name in names:
        table = getattr(model, name)
        if (table < 0).any() or (np.abs(table.sum(axis=-1) - 1) > 1e-6).any():
            raise InputError(f"'{name}' must hold probabilities that add up to one")


def sample_length(length: int | None) -> int:
    """For a model that does not end by itself."""
    if length is not None and not 1 <= length <= MAX_LENGTH:
        raise InputError(f"the length is {length}, but it must be from 1 to {MAX_LENGTH}")
    return length or LENGTH


def checked_path(path: ArrayLike, states: int, length: int | None = None) -> np.ndarray:
    """A user's path through so many `states`, (samples,) int64. `length` is what they asked for beside it."""
    found = np.asarray(path)
    if found.ndim != 1 or not len(found) or not np.isin(found, np.arange(states)).all():
        raise InputError(f"a path must be a list of states, which are the whole numbers 0 to {states - 1}")
    if length not in (None, len(found)):
        raise InputError(f"the path has {len(found)} states, so the length cannot be {length}")
    return found.astype(np.int64)


def map_all(function: Callable[[Any], T], items: Sequence) -> Iterator[T]:
    """`ordered_map`, which would cost a single item more than many a whole fit takes."""
    return ordered_map(function, items) if len(items) > 1 else map(function, items)
