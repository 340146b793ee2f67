"""Grouping small pieces of work, since handing one to a thread or a job has a cost of its own."""

from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

T = TypeVar("T")


def batched(items: Iterable[T], size: Callable[[T], float], enough: float) -> Iterator[list[T]]:
    """The items in order, in lists that each end as soon as their sizes add up to `enough`."""
    batch, total = [], 0.0
    for item in items:
        batch.append(item)
        if (total := total + size(item)) >= enough:
            yield batch
            batch, total = [], 0.0
    if batch:
        yield batch
