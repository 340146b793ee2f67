"""Models of time series, with the interface of `base.SeriesModel`. Each is imported only when it is asked for:

from seqkit.series import HMM, KDEHMM, SeriesClassifier, load
"""

import importlib
from typing import Any

from seqkit.series.kinds import KINDS

_HOMES = {kind.name: kind.module for kind in KINDS.values()} | {"SeriesClassifier": "classes", "load": "files"}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module '{__name__}' has no attribute '{name}'")
    return getattr(importlib.import_module(f"{__name__}.{_HOMES[name]}"), name)
