"""What can go wrong with a user's input, and the count of utterances that were left out."""

import logging
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager
from itertools import islice
from typing import Any

log = logging.getLogger("seqkit")

MAX_SKIPPED = 0.2

Progress = Callable[[Iterable[Any]], Iterable[Any]]  # hands the items of a run on, and may show how far it is


class InputError(Exception):
    """Going on would give a wrong result. The message says where, what was found and what to do."""


class UtteranceError(InputError):
    """One utterance is unusable, and the others may be fine. The caller adds its key."""


class Tally:
    """Counts the utterances that a run used and skipped, and fails the run that skips too many.

    Leave the `with` block before the output is closed, so that a failed run writes nothing:

        with open_output(path) as out, Tally() as tally:
            for key, item in items:
                with tally.utterance(key):
                    ...
    """

    def __init__(self, max_skipped: float = MAX_SKIPPED) -> None:
        self.max_skipped = max_skipped
        self.done = 0
        self.skipped = 0
        self.keys: set[str] = set()  # of those skipped

    def skip(self, key: str, reason: object) -> None:
        self.skipped += 1
        self.keys.add(key)
        log.warning("skipped '%s': %s", key, reason)

    @contextmanager
    def utterance(self, key: str) -> Iterator[None]:
        """Count the block as done, or as skipped if it raises `UtteranceError`."""
        try:
            yield
        except UtteranceError as error:
            self.skip(key, error)
        else:
            self.done += 1

    def check(self) -> None:
        """Raise `InputError` if nothing was usable or too much was skipped."""
        total = self.done + self.skipped
        if not total:
            raise InputError("the input holds no utterances; check its path, and the command that wrote it")
        if not self.done:
            raise InputError(f"none of the {total} utterances was usable; the warnings above say why")
        if self.skipped > self.max_skipped * total:
            raise InputError(
                f"{self.skipped} of {total} utterances were skipped, more than --max-skipped={self.max_skipped:g} "
                "allows. Mend what the warnings above name, or raise that share."
            )

    def __enter__(self) -> "Tally":
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        if kind is None:
            self.check()
            log.info("%d utterance%s done, %d skipped", self.done, "" if self.done == 1 else "s", self.skipped)


def some(names: Collection[str], limit: int = 10) -> str:
    """The first few names, for a message."""
    return ", ".join(islice(names, limit)) + (f" and {len(names) - limit} more" if len(names) > limit else "")
