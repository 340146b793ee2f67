"""What a picture shows of one utterance, gathered from files."""

import os
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from seqkit.corpus.datadir import is_data_dir, read_data_dir
from seqkit.corpus.segments import Segment, can_seek
from seqkit.errors import InputError, log
from seqkit.io.audio import Recording
from seqkit.io.ctm import Span, read_ctm
from seqkit.io.entries import checked, table_entries
from seqkit.io.files import AnyPath, display_name
from seqkit.io.htk import TICKS, HtkMatrix
from seqkit.io.objects import kind_of
from seqkit.io.specifiers import parse_source
from seqkit.io.textgrid import Tier, read_textgrid
from seqkit.plots.sound import Sound, excerpts, measure_sound

_VOICED, _VOICED_NORMALISED = 0.5, -0.2  # one correlation, in both forms
_HALF_WINDOW = 0.0125  # seconds from the start of a frame of pitch to its middle


class Frames(NamedTuple):
    matrix: np.ndarray  # (frames, columns)
    shift: float  # seconds


class Pitch(NamedTuple):
    time: np.ndarray  # (frames,) seconds
    f0: np.ndarray  # (frames,) NaN where there is no voicing
    unit: str


class Scene(NamedTuple):
    title: str
    start: float  # seconds into the utterance
    end: float
    subject: Sound | Frames  # a `Sound` covers just start to end, and `Frames` the whole utterance
    pitch: Pitch | None = None
    tiers: Sequence[Tier] = ()


def read_scene(
    source: AnyPath,
    *,
    key: str | None = None,
    ctms: Sequence[AnyPath] = (),
    textgrid: AnyPath | None = None,
    pitch: AnyPath | None = None,
    start: float = 0.0,
    end: float | None = None,
    frame_shift: float | None = None,
    channel: int | None = None,
) -> Scene:
    """One utterance of audio, a data directory or a table of matrices: `key`, or the first. Times are in seconds."""
    key, item, segment, seekable = _utterance(os.fspath(source), key)
    if isinstance(item, Recording):
        info = item.info()
        length = segment.seconds(info) if segment else info.samples / info.rate
    else:
        header = item.header if isinstance(item, HtkMatrix) else None
        frame_shift = frame_shift or (header.period / TICKS if header else 0.01)
        length = len(item) * frame_shift
    if not length:
        raise InputError(f"'{key}' is empty, so there is nothing to draw")
    if not 0 <= start <= (stop := length if end is None else min(end, length)) - 0.001:
        raise InputError(f"'{key}' lasts {length:.3f} s; --start must lie within it, and 1 ms or more before --end")
    subject: Sound | Frames
    if isinstance(item, Recording):
        offset = segment.start if segment else 0.0
        channel = segment.channel if segment and segment.channel is not None else channel
        subject = measure_sound(excerpts(item, offset + start, offset + stop, channel, seekable))
    else:
        subject = Frames(np.asarray(item), frame_shift or 0.01)
    tiers = [tier for path in ctms for tier in _tiers(path, key, segment)]
    if textgrid:  # its times are those of the whole recording
        since = segment.start if segment else 0.0
        for name, spans, _ in read_textgrid(textgrid).tiers:
            tiers.append(Tier(name, [Span(label, a - since, b - since) for label, a, b in spans if label.strip()]))
    return Scene(key, start, stop, subject, _pitch(pitch, key, frame_shift or 0.01) if pitch else None, tiers)


def _utterance(source: str, key: str | None) -> tuple[str, Any, Segment | None, bool]:
    """The key, its recording or matrix, the part of the recording, and whether parts can be read on their own."""
    if is_data_dir(source) and (data := read_data_dir(source, max_skipped=1)).recordings:
        entry = choose_entry(data.audio_entries(), key, source)
        return entry.key, Recording.at(entry.value), entry.segment, can_seek(entry.value)
    entry = choose_entry(table_entries(parse_source(source)), key, source)
    item = entry.load(_drawable)
    return entry.key, item, None, isinstance(item, Recording) and item.data is None and can_seek(item.name)


def _drawable(item: Any) -> Any:
    found = item if kind_of(item) == "audio" else checked(item, "matrix", np.float32)
    return item if isinstance(item, HtkMatrix) else found


def choose_entry(entries: Iterable[Any], key: str | None, name: AnyPath) -> Any:
    entries, first = iter(entries), None
    for entry in entries:
        first = first or entry.key
        if key in (None, entry.key):
            if key is None and next(entries, None):
                log.info("drawing '%s', the first in %s; --key chooses another", first, name)
            return entry
    raise _absent(key, name, first)


def _absent(key: str | None, name: AnyPath, other: str | None) -> InputError:
    name = display_name(name)
    return InputError(f"'{key}' is not in {name}, which has keys such as '{other}'" if other else f"{name} is empty")


def _tiers(path: AnyPath, key: str, segment: Segment | None) -> list[Tier]:
    """One for each channel. The file may give times in the utterance, or in its whole recording."""
    own: dict[str, list[Span]] = {}
    whole: dict[str, list[Span]] = {}
    other = None
    for name, channel, span in read_ctm(path):
        other = other or name
        if name == key:
            own.setdefault(channel, []).append(span)
        elif segment and name == segment.recording:
            whole.setdefault(channel, []).append(Span(span.label, span.start - segment.start, span.end - segment.start))
    if not (channels := own or whole):
        raise _absent(key, path, other)
    title = os.path.basename(display_name(path)).removesuffix(".gz").removesuffix(".ctm")
    return [Tier(f"{title} {channel}" if len(channels) > 1 else title, spans) for channel, spans in channels.items()]


def _pitch(table: AnyPath, key: str, shift: float) -> Pitch:
    entry = choose_entry(table_entries(parse_source(table, "matrix"), "matrix"), key, table)
    matrix = entry.load(lambda item: checked(item, "matrix", np.float32))
    time = np.arange(len(matrix)) * shift + _HALF_WINDOW
    if matrix.shape[1] == 3 and np.abs(matrix[:, 1]).max() < 20:  # normalised: voicing falls as it gets surer
        return Pitch(time, np.where(matrix[:, 0] < _VOICED_NORMALISED, np.exp(matrix[:, 1] / 2), np.nan), "relative F0")
    if matrix.shape[1] not in (1, 2) or matrix[:, -1].min() < 0:
        raise InputError(f"{table}: '{key}' is no pitch track; make one with `seqkit feats pitch`")
    f0 = matrix[:, -1]
    voiced = matrix[:, 0] >= _VOICED if f0.all() else f0 > 0  # Kaldi's tracker gives every frame an F0
    return Pitch(time, np.where(voiced, f0, np.nan), "F0 (Hz)")
