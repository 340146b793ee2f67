"""Computing the features of a whole data directory."""

import os
from collections.abc import Iterator, Mapping

import numpy as np

from seqkit.corpus.datadir import DataDir, anchored, is_data_dir, read_data_dir
from seqkit.errors import MAX_SKIPPED, InputError, Tally, log
from seqkit.features.options import Options
from seqkit.features.streams import check_options
from seqkit.frontend import extraction
from seqkit.frontend.extraction import Audio, Extraction, Outcome, RateTooLow, at_rate, corpus_rate
from seqkit.frontend.source import FeatureSource
from seqkit.frontend.store import is_copy, write_features
from seqkit.frontend.warped_source import MappedSource
from seqkit.io.files import AnyPath
from seqkit.pipelines.shards import Shards, task


def make_features(
    source: AnyPath,
    target: AnyPath,
    options: Options,
    *,
    channel: int | None = None,
    allow_upsample: bool = False,
    warps: Mapping[str, float] | None = None,
    recorded: FeatureSource | None = None,  # if there is more to say of the features than their options
    shards: Shards | None = None,
    max_skipped: float = MAX_SKIPPED,
) -> Options:
    """Make `target` a data directory with the utterances of `source`, their features and CMVN statistics.

    With no `options.sample_frequency` the rate is the corpus's lowest, at most 16 kHz. Returns the options with it.
    `warps` has a vocal tract length factor for each speaker, or for each utterance.
    """
    data = read_data_dir(source, max_skipped=max_skipped)
    in_place = os.path.exists(target) and os.path.samefile(source, target)
    if not in_place:
        check_target(data, target)

    by_key = None
    if warps is not None:
        names = {key: key if key in warps else data.speaker[key] for key in data.keys}
        by_key = {key: float(warps[name]) for key, name in names.items() if name in warps}

    kind = FeatureSource if warps is None else MappedSource

    def run(job: Extraction) -> Options:
        job = job._replace(warps=by_key)
        check_options(job.options)  # options that do not fit stop here, before any job starts
        matrices = _matrices(data, job, shards or Shards(), Tally(max_skipped))
        write_features(target, data, recorded or kind.of(job.options), matrices, in_place=in_place)
        return job.options

    if options.sample_frequency:
        return run(Extraction(options, channel, allow_upsample))
    # Most corpora have one rate, and reading every header would run each command of wav.scp twice.
    entries = data.audio_entries()
    try:
        return run(Extraction(at_rate(options, corpus_rate(entries[:1])), channel))
    except RateTooLow:
        rate = corpus_rate(entries)
        log.info("%s has several sample rates; starting again at the lowest, %d Hz", source, rate)
        return run(Extraction(at_rate(options, rate), channel))


def check_target(data: DataDir, target: AnyPath) -> None:
    """Two inputs in a row look just like an input and its output."""
    foreign = is_data_dir(target) and not is_copy(target)
    if foreign and _audio(read_data_dir(target, max_skipped=1)) - _audio(data):
        raise InputError(
            f"{target} lists other audio than {data.folder}, and its tables would be lost. Each DATA needs an OUT "
            "after it; remove that folder if it is meant."
        )


def _audio(data: DataDir) -> set[tuple[str, str]]:
    return {
        (key, anchored(data.recordings[data.recording_of(key)].value) if data.recordings else "") for key in data.keys
    }


def _matrices(data: DataDir, job: Extraction, shards: Shards, tally: Tally) -> Iterator[tuple[str, np.ndarray]]:
    batches = list(extraction.batches(data.audio_entries()))
    weights = [sum(map(extraction.rough_seconds, batch)) for batch in batches] if shards.remote else None
    with tally:
        for item in extraction.usable(shards.map(_extract, job, batches, weights), job, tally):
            tally.done += 1
            yield item


@task
def _extract(job: Extraction, entries: list[Audio]) -> list[Outcome]:
    return extraction.extract_batch(job, entries)
