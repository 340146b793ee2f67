"""`seqkit feats`: compute and process tables of features."""

import re
from collections.abc import Callable, Container, Iterator
from contextlib import contextmanager, nullcontext
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from seqkit import defaults
from seqkit.cli.arguments import Audio, Feats, parse_columns
from seqkit.cli.common import AllowUpsample, Channel, MaxSkipped, group, keep_inputs, progress
from seqkit.cli.feature_options import VtlnMap, build, check_warp_map, with_options
from seqkit.errors import MAX_SKIPPED, InputError, Tally, UtteranceError
from seqkit.features.options import KINDS, MelOptions

if TYPE_CHECKING:
    from numpy import ndarray

app = group("Compute and process features.")

Change = Callable[[str, "ndarray"], "ndarray"]  # from a key and its matrix to another
Out = Annotated[str, typer.Argument(metavar="OUT", help="Output, e.g. ark:out.ark or ark,t:-.")]
Utt2Spk = Annotated[str | None, typer.Option("--utt2spk", metavar="TABLE", help="Go by speaker, e.g. ark:utt2spk.")]


def _analysis(name: str, summary: str, forms: dict[str, str] | None = None) -> None:
    """Declare the command for the kind `name`, or for the kinds that its --kind chooses between."""
    kinds = [KINDS[kind] for kind in (forms.values() if forms else [name])]

    def command(
        audio: Audio,
        output: Out,
        kind: Annotated[str, typer.Option("--kind", metavar="KIND", help=f"One of {', '.join(forms or ())}.")] = "mfcc",
        channel: Channel = None,
        allow_upsample: AllowUpsample = False,
        vtln_map: VtlnMap = None,
        utt2spk: Utt2Spk = None,
        htk_config: Annotated[str | None, typer.Option(metavar="FILE", help="Give HCopy's values for FILE.")] = None,
        subtract_mean: Annotated[bool, typer.Option(help="Subtract each utterance's mean.")] = False,
        min_duration: Annotated[float, typer.Option(min=0, help="Skip utterances of fewer seconds.")] = 0.0,
        write_utt2dur: Annotated[
            str | None, typer.Option("--write-utt2dur", metavar="TABLE", help="Write each one's seconds.")
        ] = None,
        max_skipped: MaxSkipped = MAX_SKIPPED,
        *,
        given: dict[str, Any],
    ) -> None:
        if forms and kind not in forms:
            raise typer.BadParameter(f"--kind is '{kind}'; choose one of {', '.join(forms)}")
        if utt2spk and not vtln_map:
            raise typer.BadParameter("--utt2spk needs --vtln-map")
        from seqkit.frontend.extraction import Extraction, audio_of, extract_timed
        from seqkit.io.table_writer import write_table

        hcopy = None
        if htk_config:
            from seqkit.features.hcopy import read_hcopy_config

            hcopy = read_hcopy_config(htk_config, name, given)
        options = hcopy.options if hcopy else build(forms[kind] if forms else name, given)
        check_warp_map(vtln_map, options, given)
        job = Extraction(options, channel, allow_upsample)
        if vtln_map:
            from seqkit.frontend.speakers import read_warp_map

            job = job._replace(warps=read_warp_map(vtln_map, utt2spk))
        lengths: Any = write_table(write_utt2dur, text=True) if write_utt2dur else nullcontext({})
        with lengths as utt2dur, write_table(output) as out, Tally(max_skipped) as tally:
            for key, frames, seconds in progress(extract_timed(audio_of(audio, max_skipped), job, tally), "Features"):
                if seconds < min_duration:
                    tally.skip(key, f"it lasts {seconds:g} s, less than --min-duration")
                    continue
                frames = hcopy.finish(frames) if hcopy else frames
                if subtract_mean:
                    frames -= frames.mean(axis=0, dtype="f8").astype("f4")
                out[key], utt2dur[key] = frames, f"{seconds:.7g}"
                tally.done += 1

    omitted = ["htk_config"] if forms else ["kind"]
    if not issubclass(kinds[0], MelOptions):
        omitted += ["vtln_map", "utt2spk", "htk_config"]
    command.__doc__ = f"{summary}\n\nExample: seqkit feats {name} scp:data/train/wav.scp ark:{name}.ark"
    app.command(name)(with_options(*kinds, omitted=omitted)(command))


_analysis("mfcc", "Compute mel-frequency cepstra, one matrix per utterance.")
_analysis("fbank", "Compute log mel filterbank energies, one matrix per utterance.")
_analysis("plp", "Compute cepstra by perceptual linear prediction.")
_analysis("pitch", "Compute voicing and F0, by default in the form for a recogniser.")
_analysis(
    "straight",
    "Compute a pitch-adaptive smoothed spectrum, or its MFCCs or PLPs.",
    {"mfcc": "straight", "plp": "straight-plp", "spectrum": "straight-spectrum"},
)


@app.command()
def tandem(
    model: Annotated[str, typer.Argument(metavar="MODEL", help="From `seqkit hmm train-net --no-adapt`.")],
    input: Annotated[str, typer.Argument(metavar="INPUT", help="A data directory, audio, or a table of raw features.")],
    output: Out,
    kind: Annotated[
        Literal["bottleneck", "posteriors"],
        typer.Option(help="The last hidden layer, or phone states' log posteriors."),
    ] = "bottleneck",
    dim: Annotated[
        int | None, typer.Option(min=1, help=f"Principal components kept. [default: {defaults.TANDEM_DIM}]")
    ] = None,
    append: Annotated[
        bool, typer.Option(help="Make OUT a data directory with INPUT's features and the stream, to train models on.")
    ] = False,
    channel: Channel = None,
    allow_upsample: AllowUpsample = False,
    max_skipped: MaxSkipped = MAX_SKIPPED,
) -> None:
    """Turn a network's output into decorrelated features. A model trained on those of --append records the network.

    Example: seqkit feats tandem --append exp/net/final.mdl exp/train exp/train_tandem
    """
    keep_inputs([model], [output])
    from seqkit.pipelines.tandem import read_tandem, write_stream

    source = read_tandem(model, kind, dim)
    write_stream(
        source, input, output, Tally(max_skipped), append=append, channel=channel, allow_upsample=allow_upsample
    )


@app.command()
def cmvn(
    feats: Feats,
    output: Annotated[str | None, typer.Argument(metavar="OUT", help="The normalised features.")] = None,
    stats: Annotated[str | None, typer.Option(metavar="TABLE", help="Apply these: a table, or one matrix.")] = None,
    write_stats: Annotated[str | None, typer.Option(metavar="TABLE", help="Write the statistics of FEATS.")] = None,
    utt2spk: Utt2Spk = None,
    spk2utt: Annotated[str | None, typer.Option("--spk2utt", metavar="TABLE", help="The same, by lists.")] = None,
    pooled: Annotated[bool, typer.Option("--global", help="Pool all frames; the statistics are one matrix.")] = False,
    norm_means: Annotated[bool, typer.Option(help="Subtract the mean.")] = True,
    norm_vars: Annotated[bool, typer.Option(help="Divide by the standard deviation.")] = False,
    reverse: Annotated[bool, typer.Option(help="Undo the normalisation that --stats describes.")] = False,
    skip_dims: Annotated[str, typer.Option(metavar="I:J...", help="Columns to leave as they are, from 0.")] = "",
    max_skipped: MaxSkipped = MAX_SKIPPED,
) -> None:
    """Normalise each utterance or speaker, by --stats or else by statistics computed from FEATS.

    Example: seqkit feats cmvn --utt2spk ark:utt2spk --write-stats ark:cmvn.ark scp:feats.scp ark:normalised.ark
    """
    for wrong, message in (
        (not (output or write_stats), "give OUT, --write-stats or both"),
        (stats and write_stats, "give --stats or --write-stats, not both"),
        (utt2spk and spk2utt, "give --utt2spk or --spk2utt, not both"),
        (pooled and (utt2spk or spk2utt or stats), "--global goes with neither speakers nor --stats"),
        (norm_vars and not norm_means, "--norm-vars needs --norm-means"),
        (reverse and not stats, "--reverse needs --stats"),
        (not re.fullmatch(r"([0-9]{1,9}(:[0-9]{1,9})*)?", skip_dims), "--skip-dims takes numbers, such as 13:14:15"),
    ):
        if wrong:
            raise typer.BadParameter(message)
    from seqkit.features.cmvn import apply_cmvn
    from seqkit.frontend.speakers import Speakers, computed_stats, matrix_lookup

    speakers = Speakers(utt2spk, spk2utt, pooled=pooled)
    skip = [int(column) for column in skip_dims.split(":") if column]

    def normalise(source: str, lookup: Callable[[str], "ndarray"], skipped: Container[str] = ()) -> None:
        def change(key: str, frames: "ndarray") -> "ndarray":
            return apply_cmvn(frames, lookup(key), norm_vars=norm_vars, reverse=reverse, skip=skip)

        _rewrite(source, str(output), change if norm_means else lambda _, frames: frames, max_skipped, skipped=skipped)

    if stats:
        normalise(feats, matrix_lookup(stats, speakers))
    else:
        with computed_stats(feats, speakers, write_stats, max_skipped, keep=bool(output)) as computed:
            if output:
                normalise(*computed)


@app.command()
def deltas(
    feats: Feats,
    output: Out,
    delta_order: Annotated[int, typer.Option(min=0, max=10, help="1 adds slopes, 2 also their slopes.")] = 2,
    delta_window: Annotated[int, typer.Option(min=1, max=100, help="Frames on each side of a slope.")] = 2,
    truncate: Annotated[int, typer.Option(min=0, help="First keep only this many columns; 0 keeps all.")] = 0,
    max_skipped: MaxSkipped = MAX_SKIPPED,
) -> None:
    """Append time derivatives.

    Example: seqkit feats deltas ark:mfcc.ark ark:deltas.ark
    """
    from seqkit.features.matrices import add_deltas

    def change(_: str, frames: "ndarray") -> "ndarray":
        if truncate > frames.shape[1]:
            raise InputError(f"it has only {frames.shape[1]} columns; lower --truncate")
        return add_deltas(frames[:, : truncate or None], delta_order, delta_window)

    _rewrite(feats, output, change, max_skipped)


@app.command()
def splice(
    feats: Feats,
    output: Out,
    left_context: Annotated[int, typer.Option(min=0, max=1000, help="Earlier frames.")] = 4,
    right_context: Annotated[int, typer.Option(min=0, max=1000, help="Later frames.")] = 4,
    max_skipped: MaxSkipped = MAX_SKIPPED,
) -> None:
    """Join each frame with its neighbours.

    Example: seqkit feats splice --left-context 3 --right-context 3 ark:mfcc.ark ark:spliced.ark
    """
    from seqkit.features import matrices

    def change(_: str, frames: "ndarray") -> "ndarray":
        return matrices.splice(frames, left_context, right_context)

    _rewrite(feats, output, change, max_skipped, moves=True)


@app.command()
def paste(
    feats: Annotated[list[str], typer.Argument(metavar="FEATS...", help="Two or more tables, in any key order.")],
    output: Out,
    length_tolerance: Annotated[int, typer.Option(min=0, help="Frames that may be cut off a longer stream.")] = 0,
    max_skipped: MaxSkipped = MAX_SKIPPED,
) -> None:
    """Put streams side by side, frame for frame.

    Example: seqkit feats paste --length-tolerance 2 ark:mfcc.ark ark:pitch.ark ark:both.ark
    """
    if len(feats) < 2:
        raise typer.BadParameter("give two or more inputs, and then the output")
    from seqkit.features import matrices
    from seqkit.frontend.speakers import Partner
    from seqkit.io.tables import open_lookup

    others = [Partner(spec, open_lookup(spec, "matrix", dtype="f4")) for spec in feats[1:]]
    unseen = {key for other in others for key in other.table}

    def change(key: str, frames: "ndarray") -> "ndarray":
        unseen.discard(key)
        return matrices.paste([frames, *(other[key] for other in others)], length_tolerance)

    with _rewriting(feats[0], output, change, max_skipped, moves=True) as tally:
        for key in sorted(unseen - tally.keys):
            tally.skip(key, f"it is not in {feats[0]}")


@app.command()
def select(
    columns: Annotated[str, typer.Argument(metavar="COLUMNS", help="From 0, ends included, e.g. 0,24-22,3-12.")],
    feats: Feats,
    output: Out,
    max_skipped: MaxSkipped = MAX_SKIPPED,
) -> None:
    """Keep some columns, in the order given.

    Example: seqkit feats select 1-12 ark:mfcc.ark ark:no-energy.ark
    """
    chosen = parse_columns(columns, "; it comes first")

    def change(_: str, frames: "ndarray") -> "ndarray":
        if max(chosen) >= frames.shape[1]:
            raise InputError(f"it has no column {max(chosen)}: there are {frames.shape[1]}, counted from 0")
        return frames.take(chosen, axis=1)

    _rewrite(feats, output, change, max_skipped, moves=True)


@app.command()
def transform(
    matrix: Annotated[str, typer.Argument(metavar="MATRIX", help="A matrix, a table of them, or a kernel PCA.")],
    feats: Feats,
    output: Out,
    utt2spk: Utt2Spk = None,
    max_skipped: MaxSkipped = MAX_SKIPPED,
) -> None:
    """Multiply each frame by a matrix. One with a column more than the features has an offset there.

    Example: seqkit feats transform --utt2spk ark:utt2spk ark:fmllr.ark ark:lda.ark ark:adapted.ark
    """
    from seqkit.features.matrices import apply_transform
    from seqkit.frontend.speakers import Speakers, matrix_lookup
    from seqkit.transforms.kernel_pca import is_kernel_pca, read_kernel_pca

    if is_kernel_pca(matrix):
        mapping, projection = read_kernel_pca(matrix)
        _rewrite(feats, output, lambda _, frames: mapping.project(frames, projection), max_skipped)
        return
    lookup = matrix_lookup(matrix, Speakers(utt2spk))
    _rewrite(feats, output, lambda key, frames: apply_transform(frames, lookup(key)), max_skipped)


def _rewrite(feats: str, output: str, change: Change, max_skipped: float, **options: Any) -> None:
    with _rewriting(feats, output, change, max_skipped, **options):
        pass


@contextmanager
def _rewriting(
    feats: str, output: str, change: Change, max_skipped: float, *, moves: bool = False, skipped: Container[str] = ()
) -> Iterator[Tally]:
    """Write `change` of each matrix but those already `skipped`. One that only `moves` numbers cannot overflow.

    The block runs after the last one, before the output takes its name.
    """
    import numpy as np

    from seqkit.io.tables import read_matrices, write_table

    with write_table(output) as out, Tally(max_skipped) as tally:
        for key, frames in progress(read_matrices(feats, tally=tally), "Features"):
            if key in skipped:
                continue
            try:
                if not frames.size:
                    raise UtteranceError("its matrix is empty")
                result = change(key, frames)
                if not (moves or np.isfinite(result).all()):
                    raise InputError("the result is too large for float32; check the scale of the inputs")
            except UtteranceError as error:
                tally.skip(key, error)
            except InputError as error:
                raise InputError(f"{feats}: '{key}': {error}") from None
            else:
                out[key] = result
                tally.done += 1
        yield tally
