"""Choosing, dealing out and joining the utterances of data directories."""

import hashlib
import heapq
import logging
from collections.abc import Collection, Iterable, Mapping, Sequence

from seqkit.corpus.datadir import DataDir, anchored
from seqkit.corpus.segments import AudioEntry, Segment
from seqkit.errors import MAX_SKIPPED, InputError, Tally, some
from seqkit.io.scp import Entry, duplicate
from seqkit.io.text import read_lines
from seqkit.native import threads

log = logging.getLogger(__name__)


def durations(data: DataDir) -> dict[str, float]:
    """Seconds of each utterance, from `segments` or else from the header of its audio."""

    def seconds(entry: AudioEntry) -> float:
        start, end = (entry.segment.start, entry.segment.end) if entry.segment else (0.0, None)
        if end is None:
            info = entry.info()
            end = info.samples / info.rate
        return max(end - start, 0.0)

    return dict(zip(data.keys, threads.ordered_map(seconds, data.audio_entries()), strict=True))


def shortest(lengths: Mapping[str, float], count: int) -> list[str]:
    return sorted(lengths, key=lambda key: (lengths[key], key))[:count]


def at_random(names: Iterable[str], count: int, seed: int) -> list[str]:
    """A random choice that no release of a library can change. A larger one holds every smaller one."""
    return sorted(names, key=lambda name: hashlib.sha256(f"{seed} {name}".encode()).digest())[:count]


def listed(where: str, present: Collection[str], max_skipped: float = MAX_SKIPPED) -> list[str]:
    """The keys or speakers that start the lines of the file `where`. Those that are not `present` are skipped."""
    wanted = {line.split()[0] for _, line in read_lines(where)}
    found = wanted.intersection(present)
    if not found:
        theirs = f"has '{min(wanted)}'" if wanted else "is empty"
        raise InputError(f"no name matches: {where} {theirs}, and the data directory has '{min(present)}'")
    tally = Tally(max_skipped)
    tally.done = len(found)
    for name in sorted(wanted - found):
        tally.skip(name, f"it is in {where}, but not in the data directory")
    tally.check()
    return sorted(found)


def balanced(data: DataDir, lengths: Mapping[str, float], count: int, *, per_utt: bool = False) -> list[DataDir]:
    """`count` parts of about equal length. Speakers stay whole, unless `per_utt`."""
    groups = [[key] for key in data.keys] if per_utt else list(data.utterances_by_speaker().values())
    if len(groups) < count:
        kind, remedy = ("utterances", "") if per_utt else ("speakers", ", or pass --per-utt")
        raise InputError(f"{data.folder} has {len(groups)} {kind}, too few for {count} parts; ask for fewer{remedy}")
    # The longest group that is left goes to the part that has least so far.
    parts: list[list[str]] = [[] for _ in range(count)]
    loads = [(0.0, 0, index) for index in range(count)]
    for length, keys in sorted(((sum(lengths.get(key, 0) for key in keys), keys) for keys in groups), reverse=True):
        load, _, index = loads[0]
        parts[index] += keys
        heapq.heapreplace(loads, (load + length, len(parts[index]), index))
    return [data.subset(keys) for keys in parts]


def hold_out(data: DataDir, count: int, seed: int, *, per_utt: bool = False) -> tuple[DataDir, DataDir]:
    """The utterances of all but `count` random speakers, and those of these. With `per_utt`, it counts utterances."""
    group = {key: key if per_utt else data.speaker[key] for key in data.keys}
    names, kind = set(group.values()), "utterances" if per_utt else "speakers"
    if count >= len(names):
        raise InputError(f"{data.folder} has {len(names)} {kind}; hold out fewer, so that some are left to train on")
    held = set(at_random(names, count, seed))
    keys = {key for key in data.keys if group[key] in held}
    return data.subset(set(data.keys) - keys), data.subset(keys)


def combine(sources: Sequence[DataDir]) -> DataDir:
    """All the utterances of several directories. Equal speaker names mean one speaker, and equal keys are an error."""
    if len({bool(data.recordings) for data in sources}) > 1:
        lacking = some([data.folder for data in sources if not data.recordings])
        raise InputError(f"there is no wav.scp in {lacking}; directories with and without audio cannot be joined")
    home: dict[str, str] = {}
    recordings: dict[str, Entry] = {}
    speaker: dict[str, str] = {}
    text: dict[str, list[str]] = {}
    segments: dict[str, Segment] = {}
    for data in (data.subset(data.keys) for data in sources):
        if repeated := home.keys() & data.keys:
            raise duplicate(min(repeated), home[min(repeated)], data.folder)
        home |= dict.fromkeys(data.keys, data.folder)
        for name, entry in data.recordings.items():
            first = recordings.setdefault(name, entry)
            if first != entry and anchored(first.value) != anchored(entry.value):
                raise duplicate(name, first.where, entry.where)
        speaker |= data.speaker
        text |= data.text or {}
        segments |= data.segments or {key: Segment(key, 0.0, None) for key in data.keys}
    if text and (lacking := some([data.folder for data in sources if not data.text])):
        log.warning("there are no transcripts in %s, so training would skip those utterances", lacking)
    cut = any(data.segments for data in sources)
    return DataDir(sorted(home), speaker, text or None, recordings, segments if cut else None)
