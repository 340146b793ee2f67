"""All that a model file may hold for decoding: Gaussians, perhaps a network, and perhaps further systems that vote.

The first system's Gaussians lie where `read_acoustic_model` looks, so any such file can also align and adapt.
"""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from seqkit.acoustic.hybrid import Hybrid
from seqkit.acoustic.model import KIND, VERSION, AcousticModel, restore_acoustic_model, store_acoustic_model
from seqkit.errors import InputError
from seqkit.io.files import AnyPath
from seqkit.io.models import ModelFile, prefixed, read_model, within, write_model


class System(NamedTuple):
    model: AcousticModel
    hybrid: Hybrid | None = None
    weights: tuple[float, float] | None = None  # the LM weight and word penalty, where `hmm combine` has tuned them


def write_systems(path: AnyPath, systems: Sequence[System]) -> None:
    (info, arrays), *others = map(_store, systems)
    if others:
        info["others"] = {str(number): other for number, (other, _) in enumerate(others, 1)}
    for number, (_, named) in enumerate(others, 1):
        arrays |= prefixed(f"others.{number}", named)
    write_model(path, KIND, VERSION, info, arrays)


def read_systems(path: AnyPath, gmm_weight: float | None = None) -> list[System]:
    """One system, unless the file is a combination. A `gmm_weight` replaces that of each hybrid."""
    file = read_model(path, KIND, VERSION)
    with file.parsing():
        others = [
            file._replace(info=info, arrays=within(f"others.{number}", file.arrays))
            for number, info in file.info.get("others", {}).items()
        ]
    systems = [_restore(part) for part in (file, *others)]
    if others and not all(system.weights for system in systems):
        raise file.damaged("one of its systems has no weights")
    if gmm_weight is None:
        return systems
    if not any(system.hybrid for system in systems):
        raise InputError(f"{file.name} has no network, so --gmm-weight does not apply; see `seqkit hmm train-net`")
    return [each._replace(hybrid=each.hybrid and each.hybrid._replace(gmm_weight=gmm_weight)) for each in systems]


def _store(system: System) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
    info, arrays = store_acoustic_model(system.model)
    if system.hybrid:
        info["hybrid"], named = system.hybrid.store()
        arrays |= prefixed("hybrid", named)
    if system.weights:
        info["weights"] = {"lm_weight": system.weights[0], "word_penalty": system.weights[1]}
    return info, arrays


def _restore(file: ModelFile) -> System:
    model, hybrid, weights = restore_acoustic_model(file), None, None
    with file.parsing():
        if "hybrid" in file.info:
            hybrid = Hybrid.restore(file.info["hybrid"], within("hybrid", file.arrays), model)
        if "weights" in file.info:
            weights = (float(file.info["weights"]["lm_weight"]), float(file.info["weights"]["word_penalty"]))
            if not all(map(math.isfinite, weights)) or weights[0] < 0:
                raise ValueError("its weights are out of range")
    return System(model, hybrid, weights)
