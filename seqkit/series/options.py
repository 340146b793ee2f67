"""The options of each kind of model, declared once for Python, the command line and the model file. No numpy here."""

from dataclasses import dataclass, field, fields
from numbers import Integral, Real
from typing import Any, NamedTuple, TypeVar

from seqkit.errors import InputError

T = TypeVar("T")

MAX_STATES = 1000
MAX_GAP = 1.5  # in usual steps of a time column
LENGTH, MAX_LENGTH = 1000, 10_000_000  # of a sample


class Rule(NamedTuple):
    help: str
    low: float
    high: float
    choices: tuple[str, ...]


def option(default: T, help: str, low: float = 0, high: float = 1e9, *, choices: tuple[str, ...] = ()) -> T:
    """A field that is also an option of `seqkit series train`. It has the type of its default."""
    return field(default=default, metadata={"rule": Rule(help, low, high, choices)})


@dataclass(kw_only=True, eq=False)
class Options:
    seed: int = option(0, "Seed of the random numbers.", high=2**63)

    def __post_init__(self) -> None:
        for declared in fields(self):
            value, rule = getattr(self, declared.name), declared.metadata["rule"]
            kind: Any = type(declared.default)
            if kind is str or kind is bool:
                choices = rule.choices or (False, True)
                fits, wanted = value in choices, " or ".join(map(str, choices))
            else:
                fits = isinstance(value, Integral if kind is int else Real) and rule.low <= value <= rule.high
                wanted = f"a {'whole ' * (kind is int)}number from {rule.low:g} to {rule.high:g}"
            if not fits:
                raise InputError(f"{flag(declared.name)} is {value!r}, but it must be {wanted}")
            setattr(self, declared.name, kind(value))

    @property
    def options(self) -> dict[str, Any]:
        return {declared.name: getattr(self, declared.name) for declared in fields(self)}


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")


@dataclass(kw_only=True, eq=False)
class ChainOptions(Options):
    states: int = option(4, "Hidden states.", 1, MAX_STATES)
    topology: str = option("ergodic", "Which states may follow each other.", choices=("ergodic", "left-to-right"))
    num_iters: int = option(100, "Most iterations of training.")
    tolerance: float = option(1e-5, "Stop at an iteration that gains less, in nats a sample.")
    restarts: int = option(1, "Train from so many starts, and keep the best.", 1, 1000)
    pseudo_count: float = option(0.1, "Added to each table of counts, so that nothing unseen is impossible.")


@dataclass(kw_only=True, eq=False)
class GaussianOptions(Options):
    covariance_type: str = option("diag", "Of each Gaussian.", choices=("diag", "full"))
    variance_floor: float = option(1e-6, "The least variance, as a share of a single state's.", 1e-12, 1)


@dataclass(kw_only=True, eq=False)
class HmmOptions(ChainOptions, GaussianOptions):
    emission: str = option("gaussian", "Real numbers, or symbols.", choices=("gaussian", "discrete"))
    gaussians: int = option(1, "In each state's mixture.", 1, 1000)


@dataclass(kw_only=True, eq=False)
class HsmmOptions(HmmOptions):
    max_duration: int = option(0, "The longest visit to a state, in samples; 0 to choose from the data.", 0, 10_000)


@dataclass(kw_only=True, eq=False)
class PastOptions(Options):
    order: int = option(2, "Earlier samples on which each one depends.", 0, 1000)


@dataclass(kw_only=True, eq=False)
class ArOptions(PastOptions, GaussianOptions):
    covariance_type: str = option("full", "Of each Gaussian.", choices=("diag", "full"))


@dataclass(kw_only=True, eq=False)
class ArHmmOptions(ArOptions, ChainOptions):
    pass


@dataclass(kw_only=True, eq=False)
class KdeOptions(PastOptions):
    num_iters: int = option(30, "Most iterations of training.")
    tolerance: float = option(1e-5, "Stop at an iteration that gains less, in nats a sample.")
    exemplars: int = option(10_000, "Most training samples that the model keeps.", 2, 1_000_000)
    dither: float = option(1.0, "Noise added to quantised training data, in steps of its grid.", 0, 100)
    leave_out: int = option(0, "Neighbours on each side that are left out with a training sample.")


@dataclass(kw_only=True, eq=False)
class KdeHmmOptions(KdeOptions, ChainOptions):
    pass
