"""From the recordings of a table or data directory to their features: the sample rate, long files, and the pool."""

import functools
import os
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain, count
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

import numpy as np

from seqkit.errors import InputError, Tally, UtteranceError
from seqkit.features.mel import compute_features
from seqkit.features.options import MelOptions
from seqkit.io.audio import Recording, Wave
from seqkit.io.entries import TableEntry, checked, table_entries
from seqkit.io.specifiers import parse_source
from seqkit.native.threads import ordered_map

if TYPE_CHECKING:
    from seqkit.corpus.segments import AudioEntry

Audio: TypeAlias = "TableEntry | AudioEntry"

HIGHEST_RATE = 16000  # Hz, for a corpus whose rate is ours to choose
_BLOCK = 60  # seconds of a long recording that are in memory at once
_BATCH = 120  # seconds of audio in one item of the pool


class Extraction(NamedTuple):
    options: MelOptions  # with no sample_frequency, each recording keeps its own rate
    channel: int | None = None
    allow_upsample: bool = False


class Outcome(NamedTuple):
    key: str
    where: str
    rate: int  # of the recording; 0 if it could not be read
    frames: np.ndarray | None
    problem: str = ""


class RateTooLow(InputError):
    """A recording lacks part of the band that the features cover."""


def audio_of(spec: str, max_skipped: float) -> Iterable[Audio]:
    """The utterances of a table of audio, or of a data directory with its segments."""
    if os.path.exists(os.path.join(spec, "segments")):
        from seqkit.corpus.datadir import read_data_dir

        return read_data_dir(spec, max_skipped=max_skipped).audio_entries()
    return table_entries(parse_source(spec, "audio"), "audio")


def extract(entries: Iterable[Audio], job: Extraction, tally: Tally) -> Iterator[tuple[str, np.ndarray]]:
    """The key and features of each usable entry, in order. The others go to `tally.skip`."""
    return usable(ordered_map(functools.partial(extract_batch, job), batches(entries)), job, tally)


def batches(entries: Iterable[Audio]) -> Iterator[list[Audio]]:
    """Short utterances share an item, since handing one over costs as much as analysing a second of audio."""
    batch, seconds = [], 0.0
    for entry in entries:
        batch.append(entry)
        seconds += rough_seconds(entry)
        if seconds >= _BATCH or len(batch) == 256:
            yield batch
            batch, seconds = [], 0.0
    if batch:
        yield batch


def rough_seconds(entry: Audio) -> float:
    """A guess at the duration that opens no file."""
    if isinstance(entry, TableEntry):
        value = getattr(entry.fetch, "args", [None])[0]  # a path, where the entry has one
    elif entry.segment is None:
        value = entry.value
    else:
        return _BATCH if entry.segment.end is None else entry.segment.end - entry.segment.start
    try:
        return os.path.getsize(value) / 32000 if isinstance(value, str) else _BATCH
    except (OSError, ValueError):  # a command, or a part of an archive
        return _BATCH


def extract_batch(job: Extraction, entries: list[Audio]) -> list[Outcome]:
    outcomes = []
    for entry in entries:
        rate = 0
        try:
            blocks = _blocks(entry, job.channel)
            first = next(blocks)
            rate, frames = first.rate, None
            options = job.options if job.options.sample_frequency else at_rate(job.options, rate)
            target = options.sample_frequency or rate
            if rate >= target or job.allow_upsample:
                samples: Iterable[np.ndarray] = (block.samples for block in chain([first], blocks))
                samples = samples if rate == target else _resampled(samples, rate, target)
                frames = compute_features(samples, options, entry.key)
            outcomes.append(Outcome(entry.key, entry.where, rate, frames))
        except UtteranceError as error:
            outcomes.append(Outcome(entry.key, entry.where, rate, None, str(error)))
    return outcomes


def usable(results: Iterable[list[Outcome]], job: Extraction, tally: Tally) -> Iterator[tuple[str, np.ndarray]]:
    """Skip what failed, and stop at a sample rate that would make the features unlike the others."""
    target, first = job.options.sample_frequency, None
    for outcome in chain.from_iterable(results):
        key, where, rate, frames, problem = outcome
        if problem:
            tally.skip(key, problem)
            continue
        if frames is None:
            raise RateTooLow(
                f"{where}: '{key}' is {rate} Hz, so it lacks the upper band of features at {target} Hz. Work at "
                f"--sample-frequency {rate} from training on, or accept worse results with --allow-upsample."
            )
        first = first or outcome
        if not target and rate != first.rate:
            raise InputError(
                f"{where}: '{key}' is {rate} Hz, but '{first.key}' is {first.rate} Hz. Features at different rates "
                f"cannot share a model. Pass --sample-frequency {min(rate, first.rate)} to resample them all."
            )
        yield key, frames


@functools.lru_cache(maxsize=16)
def at_rate(options: MelOptions, rate: int) -> MelOptions:
    return replace(options, sample_frequency=rate)


def corpus_rate(entries: Iterable[Audio]) -> int:
    """The lowest sample rate among the recordings, and at most `HIGHEST_RATE`."""

    def rate(entry: Audio) -> int:
        try:
            if isinstance(entry, TableEntry):
                return entry.load(lambda item: checked(item, "audio").info()).rate
            return entry.info().rate
        except UtteranceError:
            return HIGHEST_RATE

    distinct = {getattr(entry, "value", entry.key): entry for entry in entries}  # segments share their recording
    return min([HIGHEST_RATE, *ordered_map(rate, distinct.values())])


def _blocks(entry: Audio, channel: int | None) -> Iterator[Wave]:
    """The entry's audio, a block at a time where its container allows that."""
    if not isinstance(entry, TableEntry):
        if entry.segment is not None:
            yield entry.read(channel)
            return
        entry = TableEntry(entry.key, entry.where, functools.partial(Recording.at, entry.value))
    recording = entry.load(lambda item: checked(item, "audio"))
    if recording.data is None:
        exact = not recording.name.lower().endswith((".gz", ".mp3", ".ogg", ".opus")) and os.path.isfile(recording.name)
    else:
        exact = recording.data.startswith(b"RIFF")
    opened = TableEntry(entry.key, entry.where, lambda: recording, entry.permissive)
    for start in count(0, _BLOCK):
        block = opened.load(
            functools.partial(Recording.read, channel=channel, start=start, end=start + _BLOCK if exact else None)
        )
        yield block
        if not exact or len(block.samples) < _BLOCK * block.rate:
            return


def _resampled(blocks: Iterable[np.ndarray], rate: int, target: int) -> Iterator[np.ndarray]:
    import soxr

    stream = soxr.ResampleStream(rate, target, 1)
    for block in blocks:
        yield stream.resample_chunk(block)
    yield stream.resample_chunk(np.empty(0, np.float32), last=True)
