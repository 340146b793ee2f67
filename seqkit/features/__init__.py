"""From samples to feature matrices (`streams`), and from those to others (`cmvn`, `matrices`). Rows are frames."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from seqkit.features.matrices import apply_transform

__all__ = ["apply_transform"]


def __getattr__(name: str) -> Any:
    # Commands declare their options from `options`, and their help must not load numpy.
    if name not in __all__:
        raise AttributeError(name)
    from seqkit.features import matrices

    return getattr(matrices, name)
