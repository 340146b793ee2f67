"""The thread pool. Kernels and numpy release the GIL, so threads use every core and share one copy of the model."""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, nullcontext
from itertools import chain, islice
from typing import TypeVar

from seqkit.errors import InputError

T = TypeVar("T")
R = TypeVar("R")

_worker = threading.local()


def count() -> int:
    """Threads to use: SEQKIT_THREADS (which --num-threads sets), or else the cores that this process was given."""
    if chosen := os.environ.get("SEQKIT_THREADS"):
        if not chosen.isdecimal() or int(chosen) < 1:
            raise InputError(f"SEQKIT_THREADS is '{chosen}'; set it to a number of threads, 1 or more")
        return int(chosen)
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    # A scheduler may promise cores without binding the job to them.
    for variable in ("SLURM_CPUS_PER_TASK", "SLURM_CPUS_ON_NODE", "NSLOTS"):
        if (granted := os.environ.get(variable, "")).isdecimal():
            return max(1, min(cores, int(granted)))
    return cores


def ordered_map(function: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
    """`map` on the pool. Results come in order, and only a few items are taken ahead, so memory stays bounded."""
    items = iter(items)
    first = list(islice(items, 2))
    threads = 1 if len(first) < 2 or hasattr(_worker, "busy") else count()
    with single_threaded_blas():
        if threads == 1:
            yield from map(function, chain(first, items))
            return
        from concurrent.futures import Future, ThreadPoolExecutor

        pool = ThreadPoolExecutor(threads, initializer=setattr, initargs=(_worker, "busy", True))
        pending: deque[Future[R]] = deque()
        try:
            for item in chain(first, items):
                pending.append(pool.submit(function, item))
                if len(pending) > 2 * threads:
                    yield pending.popleft().result()
            while pending:
                yield pending.popleft().result()
        finally:
            pool.shutdown(cancel_futures=True)


def single_threaded_blas() -> AbstractContextManager:
    """Hold BLAS to one thread: its own would fight ours for the cores, and change the order of sums."""
    if os.environ.get("OPENBLAS_NUM_THREADS") == "1" or hasattr(_worker, "busy"):  # the command line sets it
        return nullcontext()
    from threadpoolctl import threadpool_limits

    return threadpool_limits(1, user_api="blas")
