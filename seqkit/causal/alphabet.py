"""The symbols that a model knows, and sequences of them as numbers."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from seqkit.errors import InputError
from seqkit.ragged import offsets


@dataclass(frozen=True)
class Alphabet:
    symbols: tuple[str, ...]  # a symbol's id is its place here
    spaced: bool = True  # whether text has a space between symbols
    edges: tuple[float, ...] | None = None  # for binned numbers: where each bin but the first begins

    def __post_init__(self) -> None:
        if not self.symbols or len(set(self.symbols)) < len(self) or not all(isinstance(s, str) for s in self.symbols):
            raise ValueError("the symbols must be distinct strings")
        if self.edges is not None and (len(self.edges) != len(self) - 1 or not np.all(np.diff(self.edges) > 0)):
            raise ValueError("the edges do not fit the bins")

    @classmethod
    def of(cls, symbols: Sequence[str]) -> "Alphabet":
        """Spaced only if it has to be."""
        return cls(tuple(symbols), spaced=any(len(symbol) > 1 for symbol in symbols))

    def __len__(self) -> int:
        return len(self.symbols)

    def names(self, ids: np.ndarray) -> list[str]:
        return np.array(self.symbols, object)[ids].tolist()

    def spell(self, ids: np.ndarray) -> str:
        """One line of text."""
        return (" " if self.spaced else "").join(self.names(ids))

    def describe(self) -> dict[str, Any]:
        """As a model file holds it."""
        return {"symbols": self.symbols, "spaced": self.spaced} | ({} if self.edges is None else {"edges": self.edges})

    @classmethod
    def from_description(cls, info: dict[str, Any]) -> "Alphabet":
        edges = tuple(map(float, info["edges"])) if "edges" in info else None
        return cls(tuple(info["symbols"]), bool(info["spaced"]), edges)


class Sequences(NamedTuple):
    alphabet: Alphabet
    ids: np.ndarray  # (symbols,) int32: all sequences, end to end
    bounds: np.ndarray  # (sequences + 1,) int64: sequence i is ids[bounds[i]:bounds[i + 1]]

    @classmethod
    def of(cls, sequences: Iterable[Sequence[Any] | np.ndarray]) -> "Sequences":
        """From a list of sequences. Each is a string of characters, or a list or array of words or whole numbers."""
        if isinstance(sequences, str):
            sequences = [sequences]
        parts = [np.array(list(part)) if isinstance(part, str) else np.asarray(part) for part in sequences]
        if any(part.ndim != 1 for part in parts):
            raise InputError("give a list of sequences, such as [symbols] for a single one")
        parts = [part for part in parts if len(part)]
        if not parts:
            raise InputError("there are no symbols")
        if any(part.dtype.kind == "f" for part in parts):
            raise InputError("real numbers are no symbols; put them into bins with `seqkit.causal.bins.quantise`")
        values, ids = np.unique(np.concatenate(parts), return_inverse=True)
        alphabet = Alphabet.of([str(value) for value in values.tolist()])
        return cls(alphabet, ids.astype(np.int32), offsets([len(part) for part in parts]))

    def check(self, symbols: int) -> None:
        """Refuse arrays that would lead a kernel astray. Ids must be below `symbols`."""
        ids, bounds = self.ids, self.bounds
        if ids.dtype != np.int32 or ids.ndim != 1 or not len(ids) or ids.view(np.uint32).max() >= symbols:
            raise ValueError("the ids must be an int32 vector of places in the alphabet")
        if bounds[0] != 0 or bounds[-1] != len(ids) or np.diff(bounds).min() < 0:
            raise ValueError("the bounds must rise from 0 to the number of ids")

    def within(self, alphabet: Alphabet) -> "Sequences":
        """The same sequences under a model's alphabet. A symbol that it lacks gets the id `len(alphabet)`."""
        self.check(len(self.alphabet) + 1)
        if alphabet.symbols == self.alphabet.symbols:
            return self
        known = {symbol: number for number, symbol in enumerate(alphabet.symbols)}
        new_id = np.array([known.get(symbol, len(alphabet)) for symbol in self.alphabet.symbols], np.int32)
        return Sequences(alphabet, new_id[self.ids], self.bounds)
