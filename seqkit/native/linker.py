"""Loads compiled kernels into this process with llvmlite alone. Importing numba would cost a second."""

import ctypes
import functools
import importlib.machinery
import importlib.util
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import llvmlite
import llvmlite.binding as llvm

_NUMBA = Path(str(importlib.util.find_spec("numba").origin)).parent  # type: ignore[union-attr]
_ENTRY = ctypes.CFUNCTYPE(ctypes.c_int64, ctypes.POINTER(ctypes.c_double), ctypes.c_char_p)


@functools.cache
def _cpu() -> dict[str, str]:
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    return {"cpu": llvm.get_host_cpu_name(), "features": llvm.get_host_cpu_features().flatten()}


def toolchain() -> tuple:
    """The processor and the compilers. Code made under one of these is never loaded under another."""
    return llvm.get_process_triple(), _cpu(), llvmlite.__version__, (_NUMBA / "_version.py").read_bytes()


def target_machine() -> Any:
    cpu = _cpu()
    return llvm.Target.from_default_triple().create_target_machine(opt=3, jit=True, **cpu)


@functools.cache
def _engine() -> Any:
    """A linker that knows numba's two small C runtimes, loaded without the package around them."""
    machine = target_machine()
    for package, name, prefix in (("numba", "_helperlib", "numba_"), ("numba.core.runtime", "_nrt_python", "NRT_")):
        runtime: Any = sys.modules.get(f"{package}.{name}")
        if runtime is None:
            spec = importlib.machinery.PathFinder.find_spec(name, [str(_NUMBA.joinpath(*package.split(".")[1:]))])
            assert spec is not None
            runtime = importlib.util.module_from_spec(spec)
        for symbol, address in runtime.c_helpers.items():
            llvm.add_symbol(symbol if symbol.startswith("_") else prefix + symbol, address)
    return llvm.create_mcjit_compiler(llvm.parse_assembly(""), machine)


def load(code: bytes, name: str) -> Callable[[bytes], float]:
    """Link an object file from `compiler.machine_code`. The result takes the packed arguments."""
    engine = _engine()
    engine.add_object_file(llvm.ObjectFileRef.from_data(code))
    engine.finalize_object()
    function = _ENTRY(engine.get_function_address(name))

    def call(words: bytes) -> float:
        result = ctypes.c_double()
        if not function(result, words):
            raise MemoryError(f"kernel {name} stopped; SEQKIT_KERNELS=checked shows why, if memory did not run out")
        return result.value

    return call
