"""`seqkit feats`: compute and process tables of features."""

from typing import Annotated, Any, Literal

import typer

from seqkit import defaults
from seqkit.cli import feats_rewriting
from seqkit.cli.arguments import Audio, NewTable, Utt2Spk
from seqkit.cli.common import AllowUpsample, Channel, MaxSkipped, bar, group
from seqkit.cli.feature_options import VtlnMap, build, check_warp_map, with_options
from seqkit.errors import MAX_SKIPPED, Tally
from seqkit.features.options import KINDS, MelOptions
from seqkit.io.guard import check_outputs

app = group("Compute and process features.")


def _analysis(name: str, summary: str, forms: dict[str, str] | None = None) -> None:
    """Declare the command for the kind `name`, or for the kinds that its --kind chooses between."""
    kinds = [KINDS[kind] for kind in (forms.values() if forms else [name])]

    def command(
        audio: Audio,
        out: NewTable,
        kind: Annotated[str, typer.Option("--kind", metavar="KIND", help=f"One of {', '.join(forms or ())}.")] = "mfcc",
        channel: Channel = None,
        allow_upsample: AllowUpsample = False,
        vtln_map: VtlnMap = None,
        utt2spk: Utt2Spk = None,
        htk_config: Annotated[str | None, typer.Option(metavar="FILE", help="Give HCopy's values for FILE.")] = None,
        subtract_mean: Annotated[bool, typer.Option(help="Subtract each utterance's mean.")] = False,
        min_duration: Annotated[float, typer.Option(min=0, help="Skip utterances of fewer seconds.")] = 0.0,
        write_utt2dur: Annotated[
            str | None, typer.Option("--write-utt2dur", metavar="TABLE", help="Write each utterance's seconds.")
        ] = None,
        max_skipped: MaxSkipped = MAX_SKIPPED,
        *,
        given: dict[str, Any],
    ) -> None:
        if forms and kind not in forms:
            raise typer.BadParameter(f"--kind is '{kind}'; choose one of {', '.join(forms)}")
        if utt2spk and not vtln_map:
            raise typer.BadParameter("--utt2spk needs --vtln-map")
        from seqkit.frontend.extracted_table import write_extracted
        from seqkit.frontend.extraction import Extraction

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
        write_extracted(
            audio,
            out,
            job,
            finish=hcopy.finish if hcopy else None,
            subtract_mean=subtract_mean,
            min_duration=min_duration,
            utt2dur=write_utt2dur,
            max_skipped=max_skipped,
            progress=bar("Features"),
        )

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
    out: NewTable,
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
    check_outputs(out)
    from seqkit.pipelines.tandem import read_tandem, write_stream

    source = read_tandem(model, kind, dim)
    write_stream(source, input, out, Tally(max_skipped), append=append, channel=channel, allow_upsample=allow_upsample)


app.command()(feats_rewriting.cmvn)
app.command()(feats_rewriting.deltas)
app.command()(feats_rewriting.splice)
app.command()(feats_rewriting.paste)
app.command()(feats_rewriting.select)
app.command()(feats_rewriting.transform)
