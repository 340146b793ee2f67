"""The problems found in a corpus, gathered so that the user hears of them all at once."""

from collections.abc import Iterator
from contextlib import contextmanager

from seqkit.errors import InputError


class Findings:
    def __init__(self) -> None:
        self.errors: list[str] = []  # these stop a command
        self.warnings: list[str] = []
        self.skipped: dict[str, str] = {}  # the utterances that cannot be used, each with the reason

    @contextmanager
    def noting(self) -> Iterator[None]:
        """Record the error that ends the block, and go on after it."""
        try:
            yield
        except InputError as error:
            self.errors.append(str(error))
        except OSError as error:
            self.errors.append(f"{error.filename}: {error.strerror}" if error.filename else str(error))

    def check(self) -> None:
        """Raise the errors as one."""
        if self.errors:
            more = [f"and {len(self.errors) - 20} more problems"] if len(self.errors) > 20 else []
            raise InputError("\n".join(self.errors[:20] + more))
