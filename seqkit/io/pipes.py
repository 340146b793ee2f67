"""Shell commands as inputs (`gunzip -c x.gz |`) and outputs (`| gzip -c >x.gz`). Nothing else here runs one.

Pass these functions only what the user wrote as a specifier or an scp value, never a path that we found or built.
"""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import IO

from seqkit.errors import InputError

# Under plain sh, a pipeline whose first command dies ends well, with part of the data.
_SHELL = ["bash", "-o", "pipefail", "-c", "--"]
_BROKEN_PIPE = (141, -13)  # a later command stopped reading, as `head` does


def command_output(value: str) -> bytes:
    """All that `command |` prints. Its messages are shown only if it fails."""
    import subprocess

    done = subprocess.run([*_SHELL, value[:-1]], stdin=subprocess.DEVNULL, capture_output=True)
    _check(value, done.returncode, " ".join(done.stderr.decode(errors="replace").split())[-500:])
    return done.stdout


@contextmanager
def read_pipe(value: str) -> Iterator[IO[bytes]]:
    """What `command |` prints, as a stream. Read it to its end; leaving the block then checks the exit status."""
    import subprocess

    with subprocess.Popen([*_SHELL, value[:-1]], stdout=subprocess.PIPE) as process:
        assert process.stdout
        try:
            yield process.stdout
        except BaseException as error:
            process.stdout.close()
            if isinstance(error, InputError):
                with suppress(subprocess.TimeoutExpired):
                    _check(value, process.wait(1))  # the command's failure explains the bad data
            process.terminate()
            raise
    _check(value, process.returncode)


@contextmanager
def write_pipe(value: str) -> Iterator[IO[bytes]]:
    """A stream into `| command`. Leaving the block waits for the command and checks its exit status."""
    import subprocess

    process = subprocess.Popen([*_SHELL, value[1:]], stdin=subprocess.PIPE)
    assert process.stdin
    try:
        yield process.stdin
        process.stdin.flush()
    except BrokenPipeError:
        _check(value, process.wait())
        raise InputError(f"the command `{value}` stopped reading before the end of the table") from None
    finally:
        with suppress(BrokenPipeError):
            process.stdin.close()
        process.wait()
    _check(value, process.returncode)


def _check(value: str, status: int, message: str = "") -> None:
    if status and status not in _BROKEN_PIPE:
        how = f"failed with exit status {status}" if status > 0 else f"was killed by signal {-status}"
        raise InputError(f"the command `{value}` {how}{': ' if message else ''}{message}") from None
