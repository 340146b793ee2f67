"""SPTK's RAPT. It holds the GIL and keeps its state in globals, so each thread of the pool has a process to run it."""

import pickle
import subprocess
import sys
import threading
import weakref
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from seqkit.errors import InputError
from seqkit.features.bindings import binding

_own = threading.local()


def rapt(audio: np.ndarray, rate: int, hop: int, min_f0: float, max_f0: float) -> np.ndarray:
    """F0 in Hz every `hop` samples of float32 audio, or 0 where there is no voicing."""
    if threading.current_thread() is threading.main_thread():
        return binding("pysptk").rapt(audio, rate, hop, min_f0, max_f0)
    if not hasattr(_own, "tracker"):
        _own.tracker = _Tracker()
    return _own.tracker.ask(audio, rate, hop, min_f0, max_f0)


class _Tracker:
    """A process that ends with its thread, or when the system closes our end of its input."""

    def __init__(self) -> None:
        root = str(Path(__file__).parents[2])
        program = f"import sys; sys.path.insert(0, {root!r}); import {__name__} as rapt; rapt.serve()"
        pipe = subprocess.PIPE
        # In a group of its own, Ctrl-C reaches only us.
        self._process: Any = subprocess.Popen(
            [sys.executable, "-Pc", program], stdin=pipe, stdout=pipe, process_group=0
        )
        weakref.finalize(self, self._process.communicate)

    def ask(self, *arguments: Any) -> np.ndarray:
        try:
            pickle.dump(arguments, self._process.stdin)
            self._process.stdin.flush()
            answer = pickle.load(self._process.stdout)
        except (BrokenPipeError, EOFError):
            raise InputError("SPTK's RAPT stopped; choose another --tracker") from None
        if isinstance(answer, Exception):
            raise answer
        return answer


def serve() -> None:
    """Answer each request on standard input with an F0 track, or with the error that it raised."""
    with suppress(EOFError, BrokenPipeError, pickle.UnpicklingError):
        while True:
            arguments = pickle.load(sys.stdin.buffer)
            try:
                answer: object = rapt(*arguments)
            except Exception as error:
                answer = error
            pickle.dump(answer, sys.stdout.buffer)
            sys.stdout.buffer.flush()
