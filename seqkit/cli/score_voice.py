"""`seqkit score mcd` and `score pitch`, which `score` registers."""

from typing import Annotated

import typer

from seqkit.cli.common import Json, MaxSkipped, report
from seqkit.errors import MAX_SKIPPED, Tally

Ref = Annotated[str, typer.Argument(metavar="REF", help="Natural speech: audio, or a table of vocoder parameters.")]
Hyp = Annotated[str, typer.Argument(metavar="HYP", help="Synthetic speech in either form, with some of REF's keys.")]
Dtw = Annotated[bool, typer.Option(help="Pair the frames by dynamic time warping; otherwise by their times.")]


def mcd(
    ref: Ref,
    hyp: Hyp,
    dtw: Dtw = True,
    keep_silence: Annotated[
        bool, typer.Option("--keep-silence", help="Also count frames of REF that are 40 dB under its loudest.")
    ] = False,
    max_skipped: MaxSkipped = MAX_SKIPPED,
    as_json: Json = False,
) -> None:
    """Measure mel-cepstral distortion, in dB and without c0.

    Example: seqkit score mcd corpus/wav spoken
    """
    from seqkit.synthesis.comparison import distortion_figures, paired

    figures = distortion_figures(paired(ref, hyp, Tally(max_skipped), dtw=dtw), keep_silence=keep_silence)
    report(figures, as_json, "MCD {mcd:.3f} dB [ {frames} frames of {utterances} utterances ]".format(**figures))


def pitch(ref: Ref, hyp: Hyp, dtw: Dtw = True, max_skipped: MaxSkipped = MAX_SKIPPED, as_json: Json = False) -> None:
    """Measure errors of F0 where both are voiced, and the percentages of gross errors and of voicing errors.

    Example: seqkit score pitch corpus/wav spoken
    """
    from seqkit.synthesis.comparison import paired, pitch_figures

    figures = pitch_figures(paired(ref, hyp, Tally(max_skipped), dtw=dtw))
    shown = {name: "undefined" if value is None else value for name, value in figures.items()}
    report(figures if as_json else shown, as_json)
