"""Opening a data directory for one step of training or one estimate, and choosing the model's input."""

import dataclasses
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from seqkit.acoustic.model import AcousticModel
from seqkit.corpus.lexicon import Lexicon
from seqkit.errors import InputError, Tally
from seqkit.frontend.chain import FeatureSource
from seqkit.io.files import AnyPath
from seqkit.io.tables import open_lookup
from seqkit.pipelines.passes import Passes
from seqkit.pipelines.scratch import scratch_for
from seqkit.pipelines.shards import Shards
from seqkit.pipelines.utterances import open_aligned, open_transcribed


@contextmanager
def transcribed_passes(
    data: AnyPath,
    lexicon: Lexicon,
    model: AcousticModel | None,
    tally: Tally,
    output: AnyPath | None,
    shards: Shards = Shards(),
) -> Iterator[Passes]:
    """Passes that can align, with their temporary files beside `output`."""
    source: FeatureSource | None = model.front_end.source if model else None
    lexicon = lexicon.for_phones(model.phones) if model else lexicon
    with (
        scratch_for(output) as folder,
        open_transcribed(data, lexicon, source, tally, folder) as (features, transcripts),
    ):
        yield Passes(features, transcripts, folder, dataclasses.replace(shards, folder=folder))


@contextmanager
def aligned_passes(
    data: AnyPath, alignments: str, model: AcousticModel, tally: Tally, output: AnyPath | None
) -> Iterator[Passes]:
    """Passes under a stored alignment, with their temporary files beside `output`."""
    with scratch_for(output) as folder, open_aligned(data, alignments, model, tally, folder) as passes:
        yield passes


def use_input(passes: Passes, model: AcousticModel, table: str | None) -> None:
    """Have `passes` read the model's input, under the fMLLR matrices that `table` has for each speaker."""
    if table is None:
        if model.unadapted:
            raise InputError("this model expects adapted features; pass --transforms, from `seqkit transform fmllr`")
        passes.use(model.front_end)
        return
    found, speakers, dim = open_lookup(table, "matrix"), passes.features.speakers, model.front_end.dim
    transforms = np.zeros((len(speakers), dim, dim + 1), np.float32)
    for speaker in np.unique(passes.features.speaker):
        if (matrix := found.get(speakers[speaker])) is None or matrix.shape != transforms.shape[1:]:
            raise InputError(
                f"{table} has no {dim} x {dim + 1} matrix for speaker '{speakers[speaker]}'; "
                "make it with `seqkit transform fmllr` on this data and model"
            )
        transforms[speaker] = matrix
    passes.use(model.front_end, transforms)
