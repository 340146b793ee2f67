"""One kernel that uses all that the loader relies on: tuples, read-only arrays, allocation, libm and vectors."""

import math
import struct

import numpy as np

from seqkit.native import compiler, lanes, linker
from seqkit.native.kernels import _flatten, kernel


@kernel
def _probe(pair: tuple[np.ndarray, float], count: int) -> float:
    values, scale = pair
    scratch = np.zeros(count, np.float32)
    lanes.store(scratch, 0, lanes.load(values, 0) * scale)
    return math.log(scratch.sum())


def run() -> None:
    """Raise, or crash, unless compiled code can be loaded and gives the right answer."""
    values = np.ones(lanes.WIDTH, np.float32)
    values.flags.writeable = False
    args, words = ((values, 0.5), 100), list[int]()
    _flatten(args, words)
    entry = linker.load(compiler.machine_code(_probe.dispatcher, args, "probe"), "probe")
    if not math.isclose(entry(struct.pack(f"{len(words)}q", *words)), math.log(lanes.WIDTH / 2), rel_tol=1e-6):
        raise RuntimeError("the probe kernel gave a wrong answer")
