"""Loads compiled kernels into this process, with the LLVM inside llvmlite.

Importing numba would cost a second, and `llvmlite.binding` a seventh of a short command. So the few functions that
loading takes are called straight from llvmlite's library.
"""

import ctypes
import functools
import importlib.machinery
import importlib.util
import sys
from collections.abc import Callable
from ctypes import byref, c_char_p, c_size_t, c_void_p
from pathlib import Path
from typing import Any

import llvmlite
from llvmlite.utils import get_library_name

_NUMBA = Path(str(importlib.util.find_spec("numba").origin)).parent  # type: ignore[union-attr]
_LIBRARY = ctypes.CDLL(str(Path(llvmlite.__file__).with_name("binding") / get_library_name()))
_ENTRY = ctypes.CFUNCTYPE(ctypes.c_int64, ctypes.POINTER(ctypes.c_double), c_char_p)


def _llvm(name: str, *args: Any) -> c_void_p:
    """Call one of the library's functions. Those whose result we use all return a pointer."""
    function = _LIBRARY[f"LLVMPY_{name}"]
    function.restype = c_void_p
    return c_void_p(function(*args))


def _text(name: str) -> str:
    answer = c_char_p()
    _llvm(name, byref(answer))
    return (answer.value or b"").decode()


@functools.cache
def processor() -> dict[str, str]:
    return {"cpu": _text("GetHostCPUName"), "features": ",".join(sorted(_text("GetHostCPUFeatures").split(",")))}


def toolchain() -> tuple:
    """The processor and the compilers. Code made under one of these is never loaded under another."""
    return _text("GetProcessTriple"), processor(), llvmlite.__version__, (_NUMBA / "_version.py").read_bytes()


@functools.cache
def _engine() -> c_void_p:
    """A linker that knows numba's two small C runtimes, loaded without the package around them."""
    for package, name, prefix in (("numba", "_helperlib", "numba_"), ("numba.core.runtime", "_nrt_python", "NRT_")):
        runtime: Any = sys.modules.get(f"{package}.{name}")
        if runtime is None:
            spec = importlib.machinery.PathFinder.find_spec(name, [str(_NUMBA.joinpath(*package.split(".")[1:]))])
            assert spec is not None
            runtime = importlib.util.module_from_spec(spec)
        for symbol, address in runtime.c_helpers.items():
            _llvm("AddSymbol", (symbol if symbol.startswith("_") else prefix + symbol).encode(), c_void_p(address))
    _llvm("InitializeNativeTarget")
    _llvm("InitializeNativeAsmPrinter")
    triple, error = _text("GetDefaultTargetTriple").encode(), byref(c_char_p())
    target = _llvm("GetTargetFromTriple", triple, error)
    # It generates no code, so it takes the defaults: any CPU and features, no optimisation, and the usual models.
    machine = _llvm("CreateTargetMachine", target, triple, b"", b"", 0, b"default", b"jitdefault", False, True, b"")
    empty = _llvm("ParseAssembly", _llvm("GetGlobalContext"), b"", error)
    own_memory_manager = triple.startswith((b"aarch64", b"arm64"))  # llvmlite's choice too
    return _llvm("CreateMCJITCompiler", empty, machine, own_memory_manager, error)


def load(code: bytes, name: str) -> Callable[[bytes], float]:
    """Link an object file from `compiler.machine_code`. The result takes the packed arguments."""
    engine = _engine()
    _llvm("MCJITAddObjectFile", engine, _llvm("CreateObjectFile", code, c_size_t(len(code))))
    _llvm("FinalizeObject", engine)
    function = ctypes.cast(_llvm("GetFunctionAddress", engine, name.encode()), _ENTRY)

    def call(words: bytes) -> float:
        result = ctypes.c_double()
        if not function(result, words):
            raise MemoryError(f"kernel {name} stopped; SEQKIT_KERNELS=checked shows why, if memory did not run out")
        return result.value

    return call
