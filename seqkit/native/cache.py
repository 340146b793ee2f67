"""Machine code on disk: one folder for each CPU and set of library versions, one file for each kernel and signature."""

import functools
import hashlib
import logging
import os
import sys
import zlib
from collections.abc import Callable, Hashable
from pathlib import Path

import numpy as np

from seqkit.native import linker
from seqkit.native.fingerprint import fingerprint
from seqkit.native.kernels import kernel
from seqkit.native.locks import lock

log = logging.getLogger(__name__)


@functools.cache
def folder() -> Path:
    home = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    root = Path(os.environ.get("SEQKIT_CACHE") or Path(home, "seqkit"))
    generators = [Path(__file__).with_name(name).read_bytes() for name in ("compiler.py", "lanes_ir.py", "linker.py")]
    return root / _digest(sys.version, np.__version__, linker.toolchain(), generators)


@functools.cache
def usable() -> bool:
    """Whether the loader works here. It is tried once for each folder, in a process that may safely crash."""
    try:
        verdict = _remember("self-test", _self_test)
    except OSError as error:
        log.warning("cannot keep compiled code in %s (%s); set SEQKIT_CACHE to start faster", folder(), error.strerror)
        return False
    if verdict != b"passed":
        log.warning("the kernel loader failed its self-test on this machine, so commands start slowly")
    return verdict == b"passed"


def entry(function: kernel, signature: Hashable, args: tuple) -> Callable[[bytes], float]:
    """Load `function` for arguments of the types of `args`, compiling it first if no process has yet."""
    name = f"{function.function.__name__}_{_digest(fingerprint(function), signature)}"

    @functools.cache
    def compile_it() -> bytes:
        from seqkit.native import compiler

        _announce()
        return compiler.machine_code(function.dispatcher, args, name)

    try:
        code = _remember(name, compile_it)
    except OSError:  # a full or read-only cache costs time, and no more
        code = compile_it()
    return linker.load(code, name)


def _remember(name: str, make: Callable[[], bytes]) -> bytes:
    """What `make` returned when it was first called for `name`, by any process. The others wait for that one."""
    path = folder() / name
    if (known := _read(path)) is not None:
        return known
    path.parent.mkdir(parents=True, exist_ok=True)
    with open(path, "ab") as file:
        lock(file.fileno(), wait=True)
        if (known := _read(path)) is None:
            known = make()
            file.truncate(0)
            file.write(_checksum(known) + known)
    return known


def _read(path: Path) -> bytes | None:
    """The file's content, unless it is absent, half written or damaged."""
    try:
        data = path.read_bytes()
    except FileNotFoundError:
        return None
    return data[4:] if data[4:] and data[:4] == _checksum(data[4:]) else None


def _self_test() -> bytes:
    import signal
    import subprocess

    _announce()
    package_root = str(Path(__file__).parents[2])
    program = f"import sys; sys.path.insert(0, {package_root!r}); import seqkit.native.selftest as t; t.run()"
    status = subprocess.run([sys.executable, "-c", program], stdin=subprocess.DEVNULL, capture_output=True).returncode
    if -status in (signal.SIGINT, signal.SIGTERM, signal.SIGKILL, signal.SIGHUP):  # says nothing about the loader
        raise InterruptedError(0, "the self-test was interrupted")
    return b"failed" if status else b"passed"


@functools.cache
def _announce() -> None:
    log.info("compiling for this processor; only a first run has to")


def _checksum(data: bytes) -> bytes:
    return zlib.crc32(data).to_bytes(4, "little")


def _digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:24]
