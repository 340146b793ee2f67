"""Which raw features a model reads, or a data directory holds."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any

from seqkit.errors import InputError
from seqkit.features.options import KINDS, Options, flag, paste

if TYPE_CHECKING:
    import numpy as np

EXTERNAL = "external"


@dataclass(frozen=True)
class FeatureSource:
    """How raw features are made: by our `options`, or, where there are none, by some other program."""

    dim: int
    options: Options | None = None

    @classmethod
    def of(cls, options: Options) -> "FeatureSource":
        return cls(options.dim, options)

    @property
    def kind(self) -> str:
        return self.options.kind if self.options else EXTERNAL

    @property
    def frame_shift(self) -> float:
        """In seconds, after rounding to whole samples. External features are taken to have Kaldi's 10 ms."""
        if self.options is None:
            return 0.01
        from seqkit.features.framing import plan_framing

        first = self.options.streams[0]
        return (
            plan_framing(first).shift / first.sample_frequency if first.sample_frequency else first.frame_shift / 1000
        )

    def difference(self, wanted: "FeatureSource") -> str | None:
        """Why these features cannot stand for the `wanted` ones, or None if they can."""
        if wanted.arrays():
            return "they lack the tandem stream; `seqkit feats tandem --append` adds it"
        if wanted.options:
            if not self.options:
                return (
                    f"they were made by another program, so they may not be the {wanted.kind} features that are needed"
                )
            if self.kind != wanted.kind:
                return f"they have --kind={self.kind}, but --kind={wanted.kind} is needed"
            for ours, theirs in zip(
                map(asdict, self.options.streams), map(asdict, wanted.options.streams), strict=True
            ):
                if names := [name for name in ours if ours[name] != theirs[name] and name != "seed"]:
                    found, needed = (" ".join(_spell(name, side[name]) for name in names) for side in (ours, theirs))
                    return f"they have {found}, but {needed} is needed"
        return None if self.dim == wanted.dim else f"they have {self.dim} dimensions, but {wanted.dim} are needed"

    def store(self) -> dict[str, Any]:
        """As JSON. Pasted features have a list of options, one for each stream."""
        info: dict[str, Any] = {"kind": self.kind, "dim": self.dim}
        if self.options:
            streams = [asdict(stream) for stream in self.options.streams]
            info["options"] = streams if len(streams) > 1 else streams[0]
        return info

    def arrays(self) -> dict[str, "np.ndarray"]:
        """What is too large for `store`."""
        return {}

    @classmethod
    def restore(cls, info: Mapping[str, Any]) -> "FeatureSource":
        """The inverse of `store`. Raises ValueError, KeyError or TypeError on nonsense."""
        try:
            options = None if info["kind"] == EXTERNAL else _options(str(info["kind"]).split("+"), info["options"])
        except InputError as error:
            raise ValueError(error) from None
        dim = info["dim"]
        if type(dim) is not int or dim < 1 or (options and (options.dim != dim or not options.sample_frequency)):
            raise ValueError("the features' dimension or sample rate is wrong")
        return cls(dim, options)


def _options(kinds: list[str], stored: Any) -> Options:
    streams = zip(kinds, stored if len(kinds) > 1 else [stored], strict=True)
    return paste(*(KINDS[kind](**values) for kind, values in streams))


def _spell(name: str, value: object) -> str:
    return f"{flag(name)}={str(value).lower()}"
