"""The files through which jobs and their caller talk, on a file system that may be shared and slow."""

import os
import re
import shutil
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from seqkit.errors import InputError
from seqkit.native.locks import lock

NFS_DELAY = 75.0  # seconds; by default, an NFS client trusts what it knows of a folder for up to 60
_PREFIX = ".seqkit-jobs-"


def listing(folder: Path) -> set[str]:
    """The names in a folder. Opening it makes an NFS client ask the server, where a `stat` would ask its cache."""
    return set(os.listdir(folder))


def await_file(path: Path) -> bool:
    """Whether a file that another machine has written appears within `NFS_DELAY`."""
    deadline, pause = time.monotonic() + NFS_DELAY, 0.02
    while not path.exists():
        if time.monotonic() > deadline:
            return False
        time.sleep(pause)
        pause = min(2 * pause, 2.0)
        listing(path.parent)
    return True


def log_tail(path: str | Path, lines: int = 10) -> str:
    """The last lines of a log, indented. Empty if there is no such file."""
    if not os.path.isfile(path):
        return ""
    with open(path, "rb") as file:
        file.seek(max(0, file.seek(0, os.SEEK_END) - 4096))
        return "\n".join(f"    {line.decode(errors='replace')}" for line in file.read().splitlines()[-lines:])


@contextmanager
def scratch_folder(parent: Path) -> Iterator[Path]:
    """A new hidden folder in `parent`, by its absolute path, which is removed when the block ends.

    After an `InputError`, which may name them, its `.log` files stay. The next such folder in `parent` clears them
    away, and all that killed processes left.
    """
    parent.mkdir(parents=True, exist_ok=True)
    folder = Path(tempfile.mkdtemp(prefix=_PREFIX, dir=parent.absolute()))
    spared: list[Path] = []
    try:
        with open(folder / "owner", "wb") as owner:
            lock(owner.fileno(), wait=True)
            os.write(owner.fileno(), b"locked\n")
            if not _abandoned(folder):  # or else this file system has no locks, and every folder would seem so
                for other in filter(_abandoned, folder.parent.glob(f"{_PREFIX}*")):
                    shutil.rmtree(other, ignore_errors=True)
            yield folder
    except InputError:
        spared = list(folder.glob("*.log"))
        raise
    finally:
        if spared:
            for path in set(folder.iterdir()) - {*spared, folder / "owner"}:
                with suppress(OSError):
                    path.unlink()
        else:
            shutil.rmtree(folder, ignore_errors=True)


def _abandoned(folder: Path) -> bool:
    with suppress(OSError):
        if folder.is_symlink() or folder.stat().st_uid != os.getuid():
            return False
        with suppress(FileNotFoundError), open(folder / "owner", "r+b") as owner:
            if owner.read(1):
                return lock(owner.fileno(), wait=False)
        return time.time() - folder.stat().st_mtime > 3600  # half made or half removed, and not just now
    return False


@contextmanager
def plain_alias(folder: Path) -> Iterator[str]:
    """A path to a `scratch_folder` that means nothing special to a shell or a queue: its own, or a passing symlink.

    Kaldi's run.pl and slurm.pl paste a log's path into shell lines unquoted, and replace every JOB in it. The link goes
    where the nodes will see it too: in the working directory, or else at home.
    """
    if _is_plain(str(folder)):
        yield str(folder)
        return
    for place in filter(_is_plain, (os.getcwd(), os.path.expanduser("~"), ".")):
        link = Path(place, f"{folder.name}.link")
        try:
            link.symlink_to(folder)
        except OSError:
            continue
        try:
            for other in Path(place).glob(f"{_PREFIX}*.link"):  # those of killed processes dangle by now
                with suppress(OSError):
                    if other.is_symlink() and other.readlink().parent == folder.parent and not other.exists():
                        other.unlink()
            yield str(link)
        finally:
            link.unlink(missing_ok=True)
        return
    raise InputError(
        f"a queue cannot be given the path {folder.parent}, and no link to it can be made here or in your home "
        "folder; run from a folder that you may write to, or use a path of letters, digits and ._- without 'JOB'"
    )


def _is_plain(path: str) -> bool:
    return bool(re.fullmatch(r"[\w./-]+", path, re.ASCII)) and "JOB" not in path
