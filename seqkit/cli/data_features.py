"""`seqkit data features`, which `data` registers."""

import os
from pathlib import Path
from typing import Annotated, Any

import typer

from seqkit.cli.common import AllowUpsample, Channel, MaxSkipped
from seqkit.cli.feature_options import VtlnMap, build, check_warp_map, with_options
from seqkit.cli.sharding import Cmd, Jobs
from seqkit.errors import MAX_SKIPPED
from seqkit.features.options import KINDS
from seqkit.io.guard import check_folder

_KINDS = f"One of {', '.join(KINDS)}; or several side by side, such as mfcc+pitch."


@with_options(*KINDS.values())
def features(
    folders: Annotated[list[str], typer.Argument(metavar="DATA OUT", help="One or more pairs; OUT may be DATA.")],
    kind: Annotated[str, typer.Option("--kind", metavar="KIND", help=_KINDS)] = "mfcc",
    channel: Channel = None,
    allow_upsample: AllowUpsample = False,
    vtln_map: VtlnMap = None,
    jobs: Jobs = 1,
    cmd: Cmd = None,
    max_skipped: MaxSkipped = MAX_SKIPPED,
    *,
    given: dict[str, Any],
) -> None:
    """Make each OUT a data directory with the utterances of its DATA, their features and speakers' CMVN statistics.

    Without --sample-frequency, all get the lowest rate of the first DATA, at most 16000 Hz. Cepstra keep c0
    unless --use-energy is given, as in Kaldi's recipes.

    Example: seqkit data features corpus/train work/train corpus/test work/test
    """
    if len(folders) % 2:
        raise typer.BadParameter("each DATA needs an OUT; name a folder twice to put the features into it")
    places = [os.path.realpath(folder) for folder in folders]
    for i in range(1, len(places), 2):
        check_folder(folders[i])
        if places[i] in places[: i - 1] + places[i + 1 :]:
            raise typer.BadParameter(f"{folders[i]} is an OUT, so no other pair can have it too")
    options = build(kind, given, for_models=True)
    check_warp_map(vtln_map, options, given)
    from seqkit.pipelines.features import make_features
    from seqkit.pipelines.shards import Shards

    warps = None
    if vtln_map:
        from seqkit.frontend.speakers import read_warp_map

        warps = read_warp_map(vtln_map)
    for source, target in zip(folders[::2], folders[1::2], strict=True):
        options = make_features(
            source,
            target,
            options,
            channel=channel,
            allow_upsample=allow_upsample,
            warps=warps,
            shards=Shards(jobs, cmd, Path(target)),
            max_skipped=max_skipped,
        )
