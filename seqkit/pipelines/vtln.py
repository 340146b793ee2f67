"""Making a data directory whose features are normalised for each speaker's vocal tract length."""

import os

from seqkit.corpus.datadir import read_data_dir
from seqkit.errors import MAX_SKIPPED, InputError, log
from seqkit.features.options import MelOptions, Options
from seqkit.features.streams import check_options
from seqkit.frontend.extraction import at_rate, corpus_rate
from seqkit.frontend.store import has_features, read_features
from seqkit.frontend.warped_source import WarpedSource
from seqkit.frontend.warping import Voices
from seqkit.io.files import AnyPath
from seqkit.io.text import write_lines
from seqkit.pipelines.features import make_features
from seqkit.pipelines.shards import Shards
from seqkit.transforms.vtln import WARPS


def read_warped_source(path: AnyPath) -> WarpedSource:
    """How the features of a warped data directory, or of a model that was trained on one, are made."""
    if os.path.isdir(path):
        source = read_features(read_data_dir(path, max_skipped=1)).source if has_features(path) else None
    else:
        from seqkit.acoustic.model import read_acoustic_model

        source = read_acoustic_model(path).front_end.source
    if not isinstance(source, WarpedSource):
        raise InputError(f"{path} has no warped features; give an OUT of `seqkit transform vtln`, or a model of one")
    return source


def make_warped_features(
    source: AnyPath,
    target: AnyPath,
    wanted: Options | WarpedSource,
    *,
    channel: int | None = None,
    allow_upsample: bool = False,
    shards: Shards | None = None,
    max_skipped: float = MAX_SKIPPED,
) -> dict[str, float]:
    """`make_features` under each speaker's warp. The warps are returned, and written to `target`/spk2warp.

    Given mere options, it first learns from these speakers what normalised speech is like.
    """
    data = read_data_dir(source, max_skipped=max_skipped)
    voices = Voices(entries := data.audio_entries(), data.speaker, channel, allow_upsample)
    if not isinstance(wanted, WarpedSource):
        if not any(isinstance(stream, MelOptions) for stream in wanted.streams):
            raise InputError(f"{wanted.kind} features have no filterbank to warp; choose another --kind")
        options = at_rate(wanted, rate := wanted.sample_frequency or corpus_rate(entries))
        check_options(options, (WARPS[0], WARPS[-1]))
        wanted = WarpedSource(options.dim, options, vtln=voices.train(rate))
    assert wanted.options
    warps = voices.warps(wanted.vtln)
    make_features(
        source,
        target,
        wanted.options,
        channel=channel,
        allow_upsample=allow_upsample,
        warps=voices.by_utterance(warps),
        recorded=wanted,
        shards=shards,
        max_skipped=max_skipped,
    )
    write_lines(os.path.join(target, "spk2warp"), (f"{name} {warp:.2f}" for name, warp in warps.items()))
    log.info("warps from %.2f to %.2f, for %d speakers", min(warps.values()), max(warps.values()), len(warps))
    return warps
