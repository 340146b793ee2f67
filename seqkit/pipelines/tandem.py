"""Tandem features: choosing a network's stream, writing it, and moving a model over to it."""

import dataclasses
import os

from seqkit import defaults
from seqkit.acoustic.model import AcousticModel
from seqkit.acoustic.systems import read_systems
from seqkit.corpus.datadir import is_data_dir, read_data_dir
from seqkit.errors import InputError, Tally
from seqkit.frontend.inputs import open_features, tandem_matrices
from seqkit.frontend.store import has_features, read_features, write_features
from seqkit.frontend.tandem_source import TandemSource
from seqkit.io.files import AnyPath
from seqkit.io.tables import write_table
from seqkit.nets.tandem import Tandem
from seqkit.pipelines.features import check_target
from seqkit.pipelines.projections import Input


def read_tandem(path: AnyPath, stream: str = "bottleneck", dim: int | None = None) -> TandemSource:
    """The features that a model from `train_net` reads, and the `dim` principal components of its `stream`."""
    model, hybrid, _ = read_systems(path)[0]
    if hybrid is None:
        raise InputError(f"{path} has no network; give a model from `seqkit hmm train-net --no-adapt`")
    if hybrid.adapted:
        raise InputError(
            f"the network in {path} reads fMLLR features, which take a decoding to find. For tandem features, train "
            "one with `seqkit hmm train-net --no-adapt`"
        )
    projection = hybrid.decorrelations[stream]
    if (dim or 1) > len(projection):
        raise InputError(
            f"--dim is {dim or defaults.TANDEM_DIM}, but this stream varies in only {len(projection)} directions"
        )
    return TandemSource.beside(
        model.front_end.source, Tandem(hybrid.net, stream, projection[: dim or defaults.TANDEM_DIM])
    )


def write_stream(
    source: TandemSource,
    input: AnyPath,
    output: AnyPath,
    tally: Tally,
    *,
    append: bool = False,
    channel: int | None = None,
    allow_upsample: bool = False,
) -> None:
    """Write the stream as a table or, with `append`, make `output` a data directory with all of `source`'s columns."""
    if append:
        if not is_data_dir(input):
            raise InputError(f"--append needs a data directory, and {input} is none; `seqkit data import` makes one")
        if os.path.exists(output) and os.path.samefile(input, output):
            raise InputError(f"{output} would lose the features that the network reads; choose another OUT")
        check_target(data := read_data_dir(input, max_skipped=tally.max_skipped), output)
    with open_features(input, source.base, tally, channel=channel, allow_upsample=allow_upsample) as features:
        with tally:  # nothing more can be skipped
            tally.done += len(features.keys)
        matrices = tandem_matrices(features, source)
        if append:
            write_features(output, data, source, matrices, in_place=False)
            return
        with write_table(output) as table:
            for key, matrix in matrices:
                table[key] = matrix[:, source.base.dim :]


def moved_to(data: AnyPath, model: AcousticModel, input: Input) -> tuple[AcousticModel, Input]:
    """Where `data` has a tandem stream beside the model's features: the same model, reading just its own columns of
    them, and an `input` that has the next model read them all. Otherwise both as they are."""
    front_end = model.front_end
    source = read_features(read_data_dir(data, max_skipped=1)).source if has_features(data) else None
    if not isinstance(source, TandemSource) or source.base.difference(front_end.source):
        return model, input
    columns = front_end.columns or tuple(range(source.base.dim))
    model = dataclasses.replace(model, front_end=dataclasses.replace(front_end, source=source, columns=columns))
    return model, input._replace(columns=input.columns or (*columns, *range(source.base.dim, source.dim)))
