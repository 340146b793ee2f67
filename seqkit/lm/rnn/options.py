"""The options of training a recurrent language model. The command takes its defaults from here, without numpy."""

from typing import NamedTuple

MAX_LAYERS = 8


class RnnOptions(NamedTuple):
    """Those that are None follow from the amount of text."""

    width: int | None = None
    layers: int = 1
    epochs: int | None = None
    dropout: float | None = None
    learning_rate: float = 0.015
    min_count: int = 2
    max_vocab: int = 100_000
    seed: int = 0
    device: str = "auto"
    precision: str = "auto"
