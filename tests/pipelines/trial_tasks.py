"""Tasks for test_shards.py. A job runs only seqkit's own tasks, so the tests graft this on as `seqkit.trial_tasks`."""

import enum
import logging
import os
import time
from dataclasses import dataclass, field
from typing import NamedTuple

from seqkit.errors import InputError, UtteranceError
from seqkit.native import threads
from seqkit.pipelines.shards import task

log = logging.getLogger(__name__)


class Pair(NamedTuple):
    left: object
    right: object


class Colour(enum.StrEnum):
    RED = "red"


@dataclass(frozen=True)
class Options:
    size: int
    twice: int = field(init=False)

    def __post_init__(self):
        object.__setattr__(self, "twice", 2 * self.size)


@dataclass
class Mutable:
    size: int


@task
def pair(shared, item):
    return Pair(shared, item)


@task
def surroundings(shared, item):
    return os.getpid(), threads.count(), os.getcwd()


@task
def act(shared, item):
    log.warning("about %s", item)
    if item == "slow":
        time.sleep(0.2)
    if item == "bad input":
        raise InputError("text:3: a bad line")
    if item == "bad utterance":
        raise UtteranceError("too short")
    if item == "crash":
        raise ZeroDivisionError("a fault of ours")
    return item


@task
def linger(folder, item):
    (folder / f"pid.{item}.new").write_text(str(os.getpid()))
    (folder / f"pid.{item}.new").rename(folder / f"pid.{item}")
    time.sleep(60)


def unmarked(shared, item):
    return item
