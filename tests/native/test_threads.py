import itertools
import os
import threading

import pytest

from seqkit.errors import InputError
from seqkit.native import threads


@pytest.fixture(autouse=True)
def _three_threads(monkeypatch):
    monkeypatch.setenv("SEQKIT_THREADS", "3")


def test_results_keep_their_order_though_the_first_ends_last():
    third_done = threading.Event()

    def work(item):
        if item == 2:
            third_done.set()
        assert item or third_done.wait(30)
        return -item

    assert list(threads.ordered_map(work, range(20))) == [-item for item in range(20)]


def test_an_error_is_raised_at_its_item_and_the_pool_ends():
    before = set(threading.enumerate())
    results = threads.ordered_map(lambda item: 6 // item, [3, 2, 0, 1])
    assert [next(results), next(results)] == [2, 3]
    with pytest.raises(ZeroDivisionError):
        next(results)
    assert set(threading.enumerate()) <= before


def test_few_items_are_taken_ahead():
    source = itertools.count()
    results = threads.ordered_map(str, source)
    assert list(itertools.islice(results, 10)) == list("0123456789")
    results.close()
    assert next(source) <= 10 + 2 * 3


def test_a_map_inside_a_map_starts_no_more_threads():
    def outer(_):
        return set(threads.ordered_map(lambda _: threading.get_ident(), range(5))) == {threading.get_ident()}

    assert all(threads.ordered_map(outer, range(4)))


def test_the_count_follows_the_user_then_the_scheduler_then_the_machine(monkeypatch):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(8), raising=False)
    monkeypatch.setenv("SLURM_CPUS_PER_TASK", "4")
    assert threads.count() == 3
    monkeypatch.delenv("SEQKIT_THREADS")
    assert threads.count() == 4
    monkeypatch.setenv("SLURM_CPUS_PER_TASK", "64")
    assert threads.count() == 8
    monkeypatch.setenv("SEQKIT_THREADS", "0")
    with pytest.raises(InputError, match="1 or more"):
        threads.count()
