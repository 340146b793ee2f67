"""The features of a table of recordings, written as another table."""

from collections.abc import Callable
from contextlib import ExitStack

import numpy as np

from seqkit.errors import MAX_SKIPPED, Progress, Tally
from seqkit.frontend.extraction import Extraction, audio_of, extract_timed
from seqkit.io.table_writer import write_table


def write_extracted(
    audio: str,
    out: str,
    job: Extraction,
    *,
    finish: Callable[[np.ndarray], np.ndarray] | None = None,
    subtract_mean: bool = False,
    min_duration: float = 0.0,
    utt2dur: str | None = None,
    max_skipped: float = MAX_SKIPPED,
    progress: Progress = iter,
) -> None:
    """Write a matrix for each recording of at least `min_duration` seconds, and its seconds to the table `utt2dur`.

    `finish` changes each matrix before its mean is taken, as an HCopy configuration may.
    """
    with ExitStack() as stack:
        durations = stack.enter_context(write_table(utt2dur, text=True)) if utt2dur else None
        table, tally = stack.enter_context(write_table(out)), stack.enter_context(Tally(max_skipped))
        for key, frames, seconds in progress(extract_timed(audio_of(audio, max_skipped), job, tally)):
            if seconds < min_duration:
                tally.skip(key, f"it lasts {seconds:g} s, less than --min-duration")
                continue
            frames = finish(frames) if finish else frames
            if subtract_mean:
                frames -= frames.mean(axis=0, dtype=np.float64).astype(np.float32)
            table[key] = frames
            if durations is not None:
                durations[key] = f"{seconds:.7g}"
            tally.done += 1
