"""Everything about a kernel that shapes its machine code, as text. The cache is keyed by it, so cannot go stale."""

from collections.abc import Iterator
from enum import EnumType
from types import CodeType, ModuleType
from typing import Any

import numpy as np

from seqkit.native.kernels import kernel


def fingerprint(root: kernel) -> str:
    """Describe the bytecode of `root` and of all the kernels and constants that it reaches, in any module."""
    return "\n".join(_describe(root, (), set()))


def _describe(value: Any, names: tuple[str, ...], seen: set[object]) -> Iterator[str]:
    """`names` are those in the code that refers to `value`: the only attributes it can take from a module."""
    if isinstance(value, kernel):
        function: Any = value.function
        yield f"{function.__module__}.{function.__qualname__}"
        if value not in seen:
            seen.add(value)
            codes = list(_nested(function.__code__))
            names = tuple(name for code in codes for name in code.co_names)
            for code in codes:
                constants = [constant for constant in code.co_consts if not isinstance(constant, CodeType)]
                yield repr((code.co_code, code.co_argcount, code.co_varnames, code.co_names, constants))
            enclosed = tuple(cell.cell_contents for cell in function.__closure__ or ())
            yield from _describe((function.__defaults__, enclosed), names, seen)
            yield from _members(function.__globals__, names, seen)
    elif isinstance(value, ModuleType):
        yield value.__name__
        if value is not np and (value, names) not in seen:  # numpy's version names the cache folder
            seen.add((value, names))
            yield from _members(vars(value), names, seen)
    elif isinstance(value, tuple):
        yield repr((len(value), getattr(value, "_fields", None)))
        for item in value:
            yield from _describe(item, names, seen)
    elif isinstance(value, np.ndarray):
        yield repr((value.dtype, value.shape, value.tobytes()))
    elif isinstance(value, EnumType):
        yield repr(value.__members__)
    elif callable(value):  # a library function, or a NamedTuple class
        yield repr((getattr(value, "__name__", None), getattr(value, "_fields", None)))
    else:
        yield repr(value)


def _members(scope: dict[str, Any], names: tuple[str, ...], seen: set[object]) -> Iterator[str]:
    for name in names:
        if name in scope:
            yield from _describe(scope[name], names, seen)


def _nested(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _nested(constant)
