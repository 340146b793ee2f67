"""Opening a data directory for one step of training or one estimate, and choosing the model's input."""

import dataclasses
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from seqkit.acoustic.adaptation import open_transforms
from seqkit.acoustic.model import AcousticModel
from seqkit.corpus.lexicon import Lexicon
from seqkit.errors import Tally
from seqkit.frontend.chain import FeatureSource
from seqkit.io.files import AnyPath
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
    """Have the next pass read the model's input, under the fMLLR matrices that `table` has for each speaker."""
    if (transform_of := open_transforms(model, table)) is None:
        passes.use_once(model.front_end)
        return
    speakers, dim = passes.features.speakers, model.front_end.dim
    transforms = np.zeros((len(speakers), dim, dim + 1), np.float32)
    for speaker in np.unique(passes.features.speaker):
        transforms[speaker] = transform_of(speakers[speaker])
    passes.use(model.front_end, transforms)
