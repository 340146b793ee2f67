"""Model files that are wrong beneath their checksums: one array or one field of `info` is changed at a time."""

import copy

import numpy as np

MISSING = object()


def changes(model, rng):
    """Every change, as its description, the file's `info` and its arrays."""
    for name, array in model.arrays.items():
        for how, changed in _array_changes(array, rng):
            arrays = model.arrays | {name: changed}
            yield f"{name}: {how}", model.info, {key: kept for key, kept in arrays.items() if kept is not MISSING}
    for path, value in _fields(model.info, ()):
        for changed in _field_changes(value):
            how = "missing" if changed is MISSING else f"{changed!r:.30}"
            yield f"{'/'.join(map(str, path))}: {how}", _with(model.info, path, changed), model.arrays


def _array_changes(array, rng):
    yield "missing", MISSING
    yield "another type", array.astype(np.int8 if array.dtype.kind == "f" else np.float32)
    yield "another axis", array[None]
    for axis, length in enumerate(array.shape):
        yield f"axis {axis} empty", array.take([], axis) if length else array
        if length:
            yield f"axis {axis} shorter", array.take(range(length - 1), axis)
            yield f"axis {axis} longer", array.take([*range(length), 0], axis)
    if not array.size:
        return
    yield "zeros", np.zeros_like(array)
    yield "shuffled", rng.permutation(array.ravel()).reshape(array.shape)
    if array.dtype.kind == "f":
        largest = float(np.finfo(array.dtype).max)
        values, places = [np.nan, np.inf, -1.0, largest**0.75, largest / 2], [rng.integers(array.size)]
    else:
        largest = 1 if array.dtype == bool else np.iinfo(array.dtype).max
        values = [0, -1, -2, largest, min(int(array.max()) + 1, largest)]
        places = [0, rng.integers(array.size), array.size - 1]
    for place in dict.fromkeys(places):
        for value in dict.fromkeys(values):
            changed = array.copy()
            changed.flat[place] = np.array(value).astype(array.dtype)
            yield f"[{place}] = {value}", changed


def _fields(value, path):
    """Every value within `info`. Of a long list or mapping, the first and the last."""
    if path:
        yield path, value
    keys = list(value) if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else []
    for key in keys if len(keys) <= (30 if isinstance(value, dict) else 2) else [keys[0], keys[-1]]:
        yield from _fields(value[key], (*path, key))


def _field_changes(value):
    if isinstance(value, bool):
        return [not value]
    if isinstance(value, int):
        return [None, 0, -1, value + 1, 10**10, np.inf]
    if isinstance(value, float):
        return [None, 0.0, -1.0, 1e300, np.nan]
    if isinstance(value, str):
        return [7, "", "a b\n"]
    if isinstance(value, list):
        return [None, [], value[:-1], value + value[-1:]]
    return [MISSING, 7, {}]


def _with(info, path, value):
    holder = info = copy.deepcopy(info)
    for key in path[:-1]:
        holder = holder[key]
    if value is MISSING:
        del holder[path[-1]]
    else:
        holder[path[-1]] = value
    return info
