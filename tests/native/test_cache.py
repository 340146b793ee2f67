import errno
import os
import subprocess
import sys
from types import ModuleType

import pytest

from seqkit.native import cache, compiler, kernels, linker
from seqkit.native.fingerprint import fingerprint

HELPER = """
import enum
import numpy as np
from seqkit.native import kernel
SCALE = 2
TABLE = np.array([10, 20])
class Kind(enum.IntEnum):
    ONE = 1
@kernel
def scaled(x):
    return x * SCALE + TABLE[1] + Kind.ONE.value
"""
CALLER = "from seqkit.native import kernel\n@kernel\ndef outer(x):\n    return helper.scaled(x) + 100\n"


def load(helper_source=HELPER):
    """The kernel `outer` as a new process would have it. outer(3) is 127."""
    helper, caller = ModuleType("helper"), ModuleType("caller")
    exec(helper_source, vars(helper))
    caller.helper = helper
    exec(CALLER, vars(caller))
    return caller.outer


@pytest.fixture
def compiled(tmp_path, monkeypatch):
    """An empty cache whose self-test passes. Lists what is compiled into it."""
    names, machine_code = [], compiler.machine_code
    monkeypatch.setenv("SEQKIT_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(kernels, "mode", lambda: "cached")
    monkeypatch.setattr(cache, "folder", cache.folder.__wrapped__)
    monkeypatch.setattr(cache, "usable", cache.usable.__wrapped__)
    monkeypatch.setattr(cache, "_self_test", lambda: b"passed")
    monkeypatch.setattr(compiler, "machine_code", lambda *args: names.append(args[2]) or machine_code(*args))
    return names


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("SCALE = 2", "SCALE = 3", 130),
        ("x * SCALE", "x - SCALE", 122),
        ("20]", "21]", 128),
        ("ONE = 1", "ONE = 5", 131),
    ],
)
def test_a_change_in_another_module_recompiles(compiled, old, new, expected):
    assert load()(3) == 127
    assert load(HELPER.replace(old, new))(3) == expected
    assert len(compiled) == 2


def test_moved_lines_and_comments_do_not_recompile():
    assert fingerprint(load("# a comment\n\n" + HELPER)) == fingerprint(load())


@pytest.mark.parametrize("damage", [lambda b: b"", lambda b: b[:-9], lambda b: b[:99] + bytes([b[99] ^ 1]) + b[100:]])
def test_a_damaged_file_is_made_again(compiled, damage):
    load()(3)
    for path in cache.folder().iterdir():
        path.write_bytes(damage(path.read_bytes().ljust(100)))
    assert load()(3) == load()(3) == 127
    assert len(compiled) == 2


def test_each_processor_has_its_own_folder(compiled, monkeypatch):
    cpu, folders = linker.processor(), {cache.folder()}
    for change in ({"cpu": "another"}, {"features": "-avx2"}):
        monkeypatch.setattr(linker, "processor", lambda change=change: cpu | change)
        folders.add(cache.folder())
    assert len(folders) == 3


def test_a_read_only_cache_serves_what_it_has_and_compiles_the_rest(compiled, monkeypatch):
    def refuse(*_):  # file modes would not stop root
        raise OSError(errno.EROFS, "Read-only file system")

    load()(3)
    monkeypatch.setattr(cache, "open", refuse, raising=False)
    assert (load()(3), len(compiled)) == (127, 1)
    assert (load()(0.5), len(compiled)) == (122, 2)


def test_a_cache_that_cannot_be_made_costs_only_time(compiled, tmp_path, caplog):
    (tmp_path / "cache").touch()
    assert load()(3) == 127
    assert "set SEQKIT_CACHE" in caplog.text


def test_a_failed_self_test_falls_back_on_numba(compiled, monkeypatch, caplog):
    monkeypatch.setattr(cache, "_self_test", lambda: b"failed")
    assert load()(3) == 127
    assert not compiled
    assert "failed its self-test" in caplog.text


@pytest.mark.process
def test_many_processes_compile_once_and_later_ones_never_import_numba(tmp_path):
    (tmp_path / "helper.py").write_text(HELPER)
    (tmp_path / "main.py").write_text(
        f"import logging, sys, helper\nlogging.basicConfig(level='INFO')\n{CALLER}"
        "print(outer(3), 'numba' in sys.modules)"
    )
    environment = os.environ | {"SEQKIT_CACHE": str(tmp_path / "cache"), "SEQKIT_KERNELS": "cached"}
    options = {"env": environment, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}

    def run(count):
        processes = [subprocess.Popen([sys.executable, tmp_path / "main.py"], **options) for _ in range(count)]
        return sorted(process.communicate() for process in processes)

    first = run(4)
    assert [out for out, _ in first] == ["127.0 False\n"] * 3 + ["127.0 True\n"]
    assert max(err.count("compiling") for _, err in first) == 1
    assert run(1) == [("127.0 False\n", "")]
