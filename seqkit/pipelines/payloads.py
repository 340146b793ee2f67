"""The values that travel to and from jobs, stored as model files. Unlike a pickle, such a file cannot run code.

A value is None, a bool, number, str, bytes, Path or numpy array, or else a list, tuple or dict of values, or a
NamedTuple, frozen dataclass or Enum that seqkit defines. Arrays come back C-contiguous, and as writable as they were.
"""

import dataclasses
import importlib
import math
from enum import Enum
from pathlib import Path
from typing import Any

import numpy as np

from seqkit.io.models import read_model, write_model

KIND, VERSION = "job-payload", 1
# Each mapped file holds a descriptor open, so a caller that keeps many small results must get copies.
MAPPED_BYTES = 1 << 24
_CACHE_LINE = 64  # copies start on one, as the arrays of `lanes.zeros` do for speed


def write_payload(path: Path, value: Any) -> None:
    packer = _Packer()
    write_model(path, KIND, VERSION, {"value": packer.pack(value)}, packer.arrays)


def read_payload(path: Path) -> Any:
    file = read_model(path, KIND, VERSION)
    with file.parsing():
        return _Unpacker(file.arrays).unpack(file.info["value"])


def name_of(definition: Any) -> str:
    """The name by which `look_up` finds a class or function in another process."""
    name = f"{definition.__module__}:{definition.__qualname__}"
    if look_up(name) is not definition:
        raise TypeError(f"{name} cannot go to a job: it is not defined at the top level of a module of seqkit")
    return name


def look_up(name: str) -> Any:
    """What a module of seqkit itself defines under `module:name`, or else None."""
    module, _, attribute = name.partition(":")
    if not module.startswith("seqkit.") or "__" in module:  # importing __main__ would run it
        return None
    try:
        found = getattr(importlib.import_module(module), attribute, None)
    except ModuleNotFoundError:
        return None
    return found if getattr(found, "__module__", None) == module else None


def _fields(kind: Any) -> list[str] | None:
    """The attributes from which the class builds an instance again, or None if it is not a plain record."""
    if not isinstance(kind, type):
        return None
    if issubclass(kind, Enum):
        return ["value"]
    if dataclasses.is_dataclass(kind) and vars(kind).get("__dataclass_params__", None):
        frozen = vars(kind)["__dataclass_params__"].frozen
        return [field.name for field in dataclasses.fields(kind) if field.init] if frozen else None
    return getattr(kind, "_fields", None) if issubclass(kind, tuple) else None


class _Packer:
    """Turns a value into JSON, in which all but None, bools, numbers and strings are `[tag, contents...]`."""

    def __init__(self) -> None:
        self.arrays: dict[str, np.ndarray] = {}
        self._seen: dict[int, tuple[str, np.ndarray]] = {}  # holding on to an array keeps its id from being reused

    def pack(self, value: Any) -> Any:
        kind = type(value)
        if value is None or kind in (bool, int, float, str):
            return value
        if kind in (list, tuple):
            return [kind.__name__, *map(self.pack, value)]
        if kind is dict:
            return ["dict", *([self.pack(key), self.pack(item)] for key, item in value.items())]
        if isinstance(value, Path):
            return ["path", str(value)]
        if isinstance(value, np.ndarray):
            return ["array", self._store(value), _describe(value.dtype), value.shape, value.flags.writeable]
        if isinstance(value, np.generic):
            return ["scalar", self.pack(np.asarray(value))]
        if kind is bytes:
            return ["bytes", self.pack(np.frombuffer(value, np.uint8))]
        if (fields := _fields(kind)) is None:
            raise TypeError(f"a {kind.__qualname__} cannot go to or from a job; see seqkit.pipelines.payloads")
        return ["record", name_of(kind), {field: self.pack(getattr(value, field)) for field in fields}]

    def _store(self, array: np.ndarray) -> str:
        if array.dtype.hasobject:
            raise TypeError("an array of Python objects cannot go to or from a job")
        name, _ = self._seen.setdefault(id(array), (str(len(self._seen)), array))
        if name not in self.arrays:
            # safetensors knows few types, but it aligns words of each size, and so whatever is made of such words.
            self.arrays[name] = np.asarray(array).ravel().view(f"u{math.gcd(array.itemsize, 8)}")
        return name


class _Unpacker:
    def __init__(self, stored: dict[str, np.ndarray]) -> None:
        self._stored = stored
        self._arrays: dict[str, np.ndarray] = {}

    def unpack(self, packed: Any) -> Any:
        if not isinstance(packed, list):
            return packed
        match packed:
            case ["list", *items]:
                return [self.unpack(item) for item in items]
            case ["tuple", *items]:
                return tuple(map(self.unpack, items))
            case ["dict", *pairs]:
                return {self.unpack(key): self.unpack(item) for key, item in pairs}
            case ["path", text]:
                return Path(text)
            case ["array", name, dtype, shape, writable]:
                if name not in self._arrays:
                    self._arrays[name] = _restore(self._stored[name].view(_dtype(dtype)).reshape(shape), writable)
                return self._arrays[name]
            case ["scalar", array]:
                return self.unpack(array)[()]
            case ["bytes", array]:
                return self.unpack(array).tobytes()
            case ["record", name, fields]:
                if _fields(kind := look_up(name)) is None:
                    raise TypeError(f"{name} is not a record that seqkit defines")
                return kind(**{field: self.unpack(item) for field, item in fields.items()})
        raise ValueError("it holds a value of an unknown kind")


def _restore(mapped: np.ndarray, writable: bool) -> np.ndarray:
    if not writable and mapped.nbytes >= MAPPED_BYTES and mapped.flags.aligned:
        return mapped
    spare = np.empty(mapped.nbytes + _CACHE_LINE, np.uint8)
    array = np.ndarray(mapped.shape, mapped.dtype, spare, -spare.ctypes.data % _CACHE_LINE)
    array[...] = mapped
    array.flags.writeable = writable
    return array


def _describe(dtype: np.dtype) -> Any:
    """A dtype as JSON. numpy's own `descr` forgets whether a structure is aligned, and kernels compile by that too."""
    if dtype.subdtype:
        return [_describe(dtype.base), dtype.shape]
    if dtype.fields is None:
        return dtype.str
    fields = [dtype.fields[name] for name in dtype.names or ()]
    return {
        "names": dtype.names,
        "formats": [_describe(field[0]) for field in fields],
        "offsets": [field[1] for field in fields],
        "titles": [field[2] if len(field) > 2 else None for field in fields],
        "itemsize": dtype.itemsize,
        "aligned": dtype.isalignedstruct,
    }


def _dtype(description: Any) -> np.dtype:
    if isinstance(description, list):
        return np.dtype((_dtype(description[0]), tuple(description[1])))
    if isinstance(description, dict):
        description = description | {"formats": [_dtype(item) for item in description["formats"]]}
    return np.dtype(description)
