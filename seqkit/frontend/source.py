"""Which raw features a model reads, or a data directory holds."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any

from seqkit.errors import InputError
from seqkit.features.options import KINDS, MelOptions, flag

EXTERNAL = "external"


@dataclass(frozen=True)
class FeatureSource:
    """How raw features are made: by our `options`, or, where there are none, by some other program."""

    dim: int
    options: MelOptions | None = None

    @classmethod
    def of(cls, options: MelOptions) -> "FeatureSource":
        return cls(options.dim, options)

    @property
    def kind(self) -> str:
        return self.options.kind if self.options else EXTERNAL

    @property
    def frame_shift(self) -> float:
        """In seconds, after rounding to whole samples. External features are taken to have Kaldi's 10 ms."""
        if self.options is None or self.options.sample_frequency is None:
            return self.options.frame_shift / 1000 if self.options else 0.01
        from seqkit.features.framing import plan_framing

        return plan_framing(self.options).shift / self.options.sample_frequency

    def difference(self, wanted: "FeatureSource") -> str | None:
        """Why these features cannot stand for the `wanted` ones, or None if they can."""
        if wanted.options:
            if not self.options:
                return (
                    f"they were made by another program, so they may not be the {wanted.kind} features that are needed"
                )
            if self.kind != wanted.kind:
                return f"they have --kind={self.kind}, but --kind={wanted.kind} is needed"
            ours, theirs = asdict(self.options), asdict(wanted.options)
            if names := [name for name in ours if ours[name] != theirs[name] and name != "seed"]:
                found, needed = (" ".join(_spell(name, side[name]) for name in names) for side in (ours, theirs))
                return f"they have {found}, but {needed} is needed"
        return None if self.dim == wanted.dim else f"they have {self.dim} dimensions, but {wanted.dim} are needed"

    def store(self) -> dict[str, Any]:
        return {"kind": self.kind, "dim": self.dim} | ({"options": asdict(self.options)} if self.options else {})

    @classmethod
    def restore(cls, info: Mapping[str, Any]) -> "FeatureSource":
        """The inverse of `store`. Raises ValueError, KeyError or TypeError on nonsense."""
        try:
            options = None if info["kind"] == EXTERNAL else KINDS[info["kind"]](**info["options"])
        except InputError as error:
            raise ValueError(error) from None
        dim = info["dim"]
        if type(dim) is not int or dim < 1 or (options and (options.dim != dim or not options.sample_frequency)):
            raise ValueError("the features' dimension or sample rate is wrong")
        return cls(dim, options)


def _spell(name: str, value: object) -> str:
    return f"{flag(name)}={str(value).lower()}"
