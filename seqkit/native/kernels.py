"""The `kernel` decorator: numba compiles a function once, and later processes run it without importing numba."""

import functools
import logging
import os
import struct
import threading
from collections.abc import Callable, Hashable
from typing import Any, Generic, ParamSpec, TypeVar

import numpy as np

from seqkit.errors import InputError

log = logging.getLogger(__name__)
P = ParamSpec("P")
R = TypeVar("R")

MODES = ("cached", "numba", "checked")
_OBJECT_HEADER = object.__basicsize__
_NUMBERS = {int, float, bool}
_WORD, _DOUBLE = struct.Struct("q"), struct.Struct("d")
_PREPARING = threading.RLock()  # neither LLVM's linker nor numba's compiler is thread-safe


@functools.cache
def mode() -> str:
    """How kernels run: from `cached` machine code, under plain `numba`, or `checked` (numba with bounds checks)."""
    chosen = os.environ.get("SEQKIT_KERNELS") or "cached"
    if chosen not in MODES:
        raise InputError(f"SEQKIT_KERNELS is '{chosen}'; set it to one of {', '.join(MODES)}")
    return chosen


class kernel(Generic[P, R]):
    """Compile a function of plain loops. It releases the GIL, and other kernels may call it.

    Called from Python, its arguments are positional: C-contiguous arrays, numbers (which arrive as int64, float64 or
    bool) and tuples or NamedTuples of these. Results go into arrays that the caller passes. It may also return one
    number, which comes back as a float, and it reports failure by that number, never by `raise`.
    """

    def __init__(self, function: Callable[P, R]) -> None:
        functools.update_wrapper(self, function)
        self.function = function
        self._entries: dict[Hashable, Callable[[bytes], float] | None] = {}

    def __call__(self, *args: P.args, **kwargs: P.kwargs) -> R:
        if kwargs:
            raise TypeError("kernels take positional arguments only")
        words: list[int] = []
        signature = _flatten(args, words)
        if (entry := self._entries.get(signature)) is None:
            with _PREPARING:
                if signature not in self._entries:
                    self._entries[signature] = self._prepare(signature, args)
                entry = self._entries[signature]
        result: Any = entry(struct.pack(f"{len(words)}q", *words)) if entry else float(self._plain(*_widen(args)) or 0)
        return result

    def _prepare(self, signature: Hashable, args: tuple) -> Callable[[bytes], float] | None:
        """The machine code for these argument types, or None where numba itself has to run the kernel."""
        from seqkit.native import cache

        if mode() == "cached" and cache.usable():
            return cache.entry(self, signature, _widen(args))
        if not hasattr(self, "_plain"):
            from seqkit.native import compiler

            self._plain = compiler.jit(self.function, checked=mode() == "checked", for_python=True)
        return None

    @functools.cached_property
    def dispatcher(self) -> Any:
        """numba's compiler of this function, for the cache and for other kernels."""
        from seqkit.native import compiler

        return compiler.jit(self.function, checked=mode() == "checked")

    @property
    def _numba_type_(self) -> Any:
        """numba reads this attribute, which lets one kernel call another."""
        return self.dispatcher._numba_type_


def _flatten(values: tuple, words: list[int]) -> Hashable:
    """Append `values` as the 64-bit words that `compiler.unpack` reads, and return their types."""
    kinds: list[Hashable] = []
    for value in values:
        if isinstance(value, np.ndarray):
            flags = value.flags
            if not flags.c_contiguous:
                raise TypeError("kernel arrays must be C-contiguous")
            words.append(id(value) + _OBJECT_HEADER)  # compiled code reads numpy's struct far faster than Python can
            kinds.append((value.dtype, value.ndim, flags.writeable))
        elif isinstance(value, tuple):
            kinds.append(_flatten(value, words))
        else:
            number = value if type(value) in _NUMBERS else _widen(value)
            words.append(_WORD.unpack(_DOUBLE.pack(number))[0] if isinstance(number, float) else number)
            kinds.append(type(number).__name__)
    return getattr(values, "_fields", None), tuple(kinds)


def _widen(value: Any) -> Any:
    """`value` with numpy's scalars turned into Python's, so that one compilation serves them all."""
    if isinstance(value, tuple):
        return getattr(type(value), "_make", tuple)(map(_widen, value))
    if isinstance(value, np.generic):
        value = value.item()
    if not isinstance(value, np.ndarray | int | float):
        raise TypeError(f"a kernel cannot take a {type(value).__name__}")
    return np.asarray(value) if isinstance(value, np.ndarray) else value
