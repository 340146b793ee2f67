"""The choices in training, and the limits on sizes. This imports no numpy, so that the commands' help can use it."""

from typing import Literal, NamedTuple, get_args

Kind = Literal["cssr", "rcs", "chain", "vlmm", "ctw"]
KINDS: tuple[Kind, ...] = get_args(Kind)
TREES = ("vlmm", "ctw")  # the other kinds are machines

MAX_LENGTH = 64  # symbols in a history
MAX_HISTORIES = 50_000_000  # of all lengths together
MAX_SIGNIFICANCE = 0.25  # which keeps every critical chi-squared above its mean
MAX_BINS = 65_536
MAX_SAMPLE = 100_000_000  # symbols in one drawn sequence


class Options(NamedTuple):
    kind: Kind = "cssr"
    max_length: int | None = None  # L; by default it follows from the amount of data
    significance: float = 0.001  # cssr and rcs: the chance of any false split
    resolution: float = 0.1  # rcs: differences in total variation below this do not count
    min_prob: float = 0.0  # cssr and rcs: histories with a rarer step are taken for noise
    max_states: int = 10_000  # cssr and rcs
    cutoff: float | None = None  # vlmm: the nats that a context must gain; by default (symbols - 1) / 2 ln N


DEFAULTS = Options()
USED_BY: dict[str, tuple[Kind, ...]] = {
    "significance": ("cssr", "rcs"),
    "resolution": ("rcs",),
    "min_prob": ("cssr", "rcs"),
    "max_states": ("cssr", "rcs"),
    "cutoff": ("vlmm",),
}
