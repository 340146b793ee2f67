"""What the decoder's phones are made of: the tied states of our models, or the tokens of a CTC model."""

from typing import NamedTuple, Protocol

import numpy as np

from seqkit.acoustic.model import Hmms
from seqkit.acoustic.topology import STATES, Triphones, pdfs_of
from seqkit.search.transcripts import PAUSE_PROBABILITY

# Three states from left to right, entered at the first. Weights are log probabilities, and -inf closes a way.
HMM = np.dtype(
    [
        ("pdf", np.uint32, STATES),  # the column of the log-likelihoods that each state reads
        ("stay", np.float32, STATES),
        ("advance", np.float32, STATES - 1),
        ("leave", np.float32, STATES),
    ]
)


class Units(Protocol):
    @property
    def columns(self) -> int:
        """The width of the log-likelihoods."""

    @property
    def left_context(self) -> np.ndarray:
        """(phones,) for each, a phone that has the same effect as a left neighbour."""

    @property
    def pause_weights(self) -> tuple[float, float]:
        """Log probabilities of pausing between two words, and of not pausing."""

    def codes(self, triphones: Triphones) -> np.ndarray:
        """(triphones,) int64, equal where the HMMs are."""

    def hmms(self, codes: np.ndarray) -> np.ndarray:
        """The HMM record of each code."""


class TiedStates(NamedTuple):
    model: Hmms

    @property
    def columns(self) -> int:
        return len(self.model.stay)

    @property
    def left_context(self) -> np.ndarray:
        return self.model.context

    @property
    def pause_weights(self) -> tuple[float, float]:
        return float(np.log(PAUSE_PROBABILITY)), float(np.log1p(-PAUSE_PROBABILITY))

    def codes(self, triphones: Triphones) -> np.ndarray:
        return np.ravel_multi_index(tuple(pdfs_of(self.model.tree, triphones).T), (self.columns,) * STATES)

    def hmms(self, codes: np.ndarray) -> np.ndarray:
        pdfs = np.stack(np.unravel_index(codes, (self.columns,) * STATES), axis=1)
        hmms = np.empty(len(codes), HMM)
        hmms["pdf"], hmms["stay"], hmms["advance"] = pdfs, self.model.stay[pdfs], self.model.leave[pdfs[:, :-1]]
        hmms["leave"] = np.where(np.arange(STATES) == STATES - 1, self.model.leave[pdfs], -np.inf)
        return hmms
