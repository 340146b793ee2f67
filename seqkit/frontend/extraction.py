"""From the recordings of a table or data directory to their features: the sample rate, long files, and the pool."""

import functools
import os
import threading
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, count, islice, takewhile
from typing import NamedTuple, TypeAlias

import numpy as np

from seqkit.corpus.segments import AudioEntry, can_seek
from seqkit.errors import InputError, Tally, UtteranceError
from seqkit.features.options import Options, changed
from seqkit.features.streams import compute_features, compute_together, compute_warped, is_framewise
from seqkit.io.audio import Recording, Wave
from seqkit.io.entries import TableEntry, checked, table_entries
from seqkit.io.specifiers import parse_source
from seqkit.jobs.batches import batched
from seqkit.native.threads import ordered_map

Audio: TypeAlias = TableEntry | AudioEntry

HIGHEST_RATE = 16000  # Hz, for a corpus whose rate is ours to choose
_BLOCK = 60  # seconds of a long recording that are in memory at once
BATCH = 120  # seconds of audio in one item of the pool
_MANY = 20  # utterances in an item, from which Python's work for each outweighs its analysis
_READING = threading.Lock()


class Extraction(NamedTuple):
    options: Options  # with no sample_frequency, each recording keeps its own rate
    channel: int | None = None
    allow_upsample: bool = False
    warps: dict[str, float] | None = None  # by utterance, in place of `vtln_warp`; those it lacks are skipped


class Outcome(NamedTuple):
    key: str
    where: str
    rate: int  # of the recording; 0 if it could not be read
    frames: np.ndarray | None
    problem: str = ""
    seconds: float = 0.0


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
    return ((key, frames) for key, frames, _ in extract_timed(entries, job, tally))


def extract_timed(entries: Iterable[Audio], job: Extraction, tally: Tally) -> Iterator[tuple[str, np.ndarray, float]]:
    """`extract`, with the seconds of audio that each had."""
    return _checked(ordered_map(functools.partial(extract_batch, job), batches(entries)), job, tally)


def batches(entries: Iterable[Audio]) -> Iterator[list[Audio]]:
    """Short utterances share an item, since handing one over costs as much as analysing a second of audio."""
    return batched(entries, lambda entry: max(rough_seconds(entry), BATCH / 256), BATCH)


def rough_seconds(entry: Audio) -> float:
    """A guess at the duration that opens no file."""
    if not isinstance(entry, TableEntry) and entry.segment is not None:
        return BATCH if entry.segment.end is None else entry.segment.end - entry.segment.start
    try:
        return os.path.getsize(path_of(entry)) / 32000
    except (OSError, ValueError):  # a command, or a part of an archive
        return BATCH


def path_of(entry: Audio) -> str:
    """The path of its recording, where it has one."""
    value = getattr(entry.fetch, "args", [None])[0] if isinstance(entry, TableEntry) else entry.value
    return value if isinstance(value, str) else ""


def extract_batch(job: Extraction, entries: list[Audio]) -> list[Outcome]:
    many = len(entries) >= _MANY and job.warps is None and is_framewise(job.options)
    done = _clip_outcomes(job, entries[:-1]) if many else []  # the last one may be of any length
    return done + [_outcome(job, entry) for entry in entries[len(done) :]]


def _clip_outcomes(job: Extraction, entries: list[Audio]) -> list[Outcome]:
    """Of the leading entries that are WAV files and need no resampling, analysed at once.

    Threads that both take many small steps pass the GIL to and fro, which costs more than the steps. So one reads
    while the other analyses.
    """
    clips, rate = [], job.options.sample_frequency
    try:
        with _READING:
            for entry in takewhile(lambda entry: path_of(entry).lower().endswith(".wav"), entries):
                wave = entry.read(job.channel)
                if wave.rate != (rate := rate or wave.rate):
                    break
                clips.append(wave.samples)
        features = compute_together(clips, at_rate(job.options, rate)) if clips else []
    except UtteranceError:  # one at a time, they tell whose fault it is
        return []
    return [
        Outcome(entry.key, entry.where, rate or 0, frames, seconds=len(clip) / (rate or 1))
        for entry, clip, frames in zip(entries, clips, takewhile(len, features), strict=False)
    ]


def _outcome(job: Extraction, entry: Audio) -> Outcome:
    key, rate, frames, heard = entry.key, 0, None, 0

    def counted(blocks: Iterable[np.ndarray]) -> Iterator[np.ndarray]:
        nonlocal heard
        for block in blocks:
            heard += len(block)
            yield block

    try:
        if job.warps is not None and key not in job.warps:
            raise UtteranceError("--vtln-map has no factor for it, or for its speaker")
        rate, options, samples = samples_of(job, entry)
        if samples is not None and job.warps is not None:
            frames = compute_warped(counted(samples), options, [job.warps[key]], key)[0]
        elif samples is not None:
            frames = compute_features(counted(samples), options, key)
    except UtteranceError as error:
        return Outcome(key, entry.where, rate, None, str(error))
    return Outcome(key, entry.where, rate, frames, seconds=heard / (options.sample_frequency or rate))


def extract_warped(job: Extraction, entry: Audio, warps: Sequence[float], blocks: int | None = None) -> np.ndarray:
    """One utterance under each warp factor, (warps, frames, dim). Its audio is read and analysed only once.

    Any thread may call it. Raises `UtteranceError` if the utterance is unusable.
    """
    rate, options, samples = samples_of(job, entry)
    if samples is None:
        raise too_low(entry.where, entry.key, rate, options.sample_frequency)
    return compute_warped(islice(samples, blocks), options, warps, entry.key)  # `blocks` of a long recording


def samples_of(job: Extraction, entry: Audio) -> tuple[int, Options, Iterable[np.ndarray] | None]:
    """The recording's rate, options that have a rate, and blocks of audio at that: None if its own is too low."""
    blocks = _blocks(entry, job.channel)
    first = next(blocks)
    rate, target = first.rate, job.options.sample_frequency or first.rate
    options = job.options if job.options.sample_frequency else at_rate(job.options, rate)
    if rate < target and not job.allow_upsample:
        return rate, options, None
    samples = (block.samples for block in chain([first], blocks))
    return rate, options, samples if rate == target else resampled(samples, rate, target)


def too_low(where: str, key: str, rate: int, target: int | None) -> RateTooLow:
    return RateTooLow(
        f"{where}: '{key}' is {rate} Hz, so it lacks the upper band of features at {target} Hz. Work at "
        f"--sample-frequency {rate} from training on, or accept worse results with --allow-upsample."
    )


def usable(results: Iterable[list[Outcome]], job: Extraction, tally: Tally) -> Iterator[tuple[str, np.ndarray]]:
    """Skip what failed, and stop at a sample rate that would make the features unlike the others."""
    return ((key, frames) for key, frames, _ in _checked(results, job, tally))


def _checked(
    results: Iterable[list[Outcome]], job: Extraction, tally: Tally
) -> Iterator[tuple[str, np.ndarray, float]]:
    target, first = job.options.sample_frequency, None
    for outcome in chain.from_iterable(results):
        key, where, rate, frames, problem, seconds = outcome
        if problem:
            tally.skip(key, problem)
            continue
        if frames is None:
            raise too_low(where, key, rate, target)
        first = first or outcome
        if not target and rate != first.rate:
            raise InputError(
                f"{where}: '{key}' is {rate} Hz, but '{first.key}' is {first.rate} Hz. Features at different rates "
                f"cannot share a model. Pass --sample-frequency {min(rate, first.rate)} to resample them all."
            )
        yield key, frames, seconds


@functools.lru_cache(maxsize=16)
def at_rate(options: Options, rate: int) -> Options:
    return changed(options, sample_frequency=rate)


def corpus_rate(entries: Iterable[Audio]) -> int:
    """The lowest sample rate among the recordings, and at most `HIGHEST_RATE`."""

    def rate(entry: Audio) -> int:
        try:
            if isinstance(entry, TableEntry):
                return entry.load(lambda item: checked(item, "audio").rate())
            return entry.rate()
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
        exact = can_seek(recording.name) and os.path.isfile(recording.name)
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


def resampled(blocks: Iterable[np.ndarray], rate: int, target: int) -> Iterator[np.ndarray]:
    import soxr

    stream = soxr.ResampleStream(rate, target, 1)
    for block in blocks:
        yield stream.resample_chunk(block)
    yield stream.resample_chunk(np.empty(0, np.float32), last=True)
