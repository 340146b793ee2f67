"""Noticing that recordings were replaced under their old names, without reading a corpus again."""

import hashlib
import os
from collections.abc import Iterable

from seqkit.io.audio import EXTENSIONS
from seqkit.io.scp import locate, read_scp

_SAMPLE = 4096  # bytes


def audio_files(folder: str) -> list[str]:
    """The files that a data directory's wav.scp names. In a command, they are known by their extensions."""
    listing, paths = os.path.join(folder, "wav.scp"), []
    for _, entry in sorted(read_scp(listing).items()) if os.path.exists(listing) else ():
        source = locate(entry.value).source
        if source.endswith("|"):
            words = (word.strip("'\"<") for word in source.replace("|", " ").split())
            paths += [word for word in words if word.lower().endswith(EXTENSIONS) and os.path.isabs(word)]
        else:
            paths.append(source)
    return paths


def sampled_digest(paths: Iterable[str]) -> str | None:
    """Of each file's size and some bytes from its middle. None unless all are at hand."""
    digest = hashlib.sha256()
    for path in paths:
        if not os.path.isfile(path):
            return None
        try:
            with open(path, "rb", buffering=0) as file:
                size = file.seek(0, os.SEEK_END)
                digest.update(b"%d " % size + os.pread(file.fileno(), _SAMPLE, size // 2))
        except OSError:
            return None
    return digest.hexdigest()


def replaced_file(folder: str, digest: str | None, since: float) -> str | None:
    """If the audio files no longer have this digest, the one that changed last. A copy has the same."""
    if digest is None:
        return None
    paths = audio_files(folder)
    try:
        changed, path = max((os.stat(path).st_ctime, path) for path in paths)
    except (OSError, ValueError):  # features may travel without their audio
        return None
    return path if changed >= since and sampled_digest(paths) not in (digest, None) else None
