"""`seqkit score`: comparing results with references."""

import os
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from seqkit import defaults
from seqkit.cli.common import Json, MaxSkipped, Seed, bundled, group, report
from seqkit.cli.score_boundaries import boundaries
from seqkit.cli.score_rover import rover
from seqkit.cli.score_voice import mcd, pitch
from seqkit.errors import MAX_SKIPPED
from seqkit.io.guard import check_outputs

if TYPE_CHECKING:
    from seqkit.scoring.scorer import Scorer
    from seqkit.scoring.wer import WordErrors

app = group("Compare results with references.")

Form = Literal["text", "trn", "stm", "ctm"]
Ref = Annotated[str, typer.Argument(metavar="REF", help="Kaldi's `text`, a data directory, an MLF, trn, STM or CTM.")]
Replications = Annotated[int, typer.Option(min=100, max=10**6, help="Bootstrap samples to draw.")]
BySpeaker = Annotated[
    bool, typer.Option("--by-speaker", help="Speakers are those of REF, or else the keys up to the first - or _.")
]


def _scorer(
    cer: Annotated[bool, typer.Option("--cer", help="Count characters, spaces aside, in place of words.")] = False,
    ignore_case: Annotated[bool, typer.Option("--ignore-case", help="Never count case as an error.")] = False,
    exact: Annotated[bool, typer.Option("--exact", help="Compare words byte for byte, as Kaldi does.")] = False,
    optional: Annotated[bool, typer.Option("--optional-words", "-D", help="A (word) may be left out.")] = False,
    fragments: Annotated[bool, typer.Option("--fragments", "-F", help="Let fi- and -sh match fish.")] = False,
    costs: Annotated[
        Literal["kaldi", "sclite"] | None,
        typer.Option(help="Whose costs of edits align the words. [default: sclite for NIST's REF]"),
    ] = None,
    ref_format: Annotated[
        Form | None, typer.Option(help="The format of REF. [default: by its name or content]")
    ] = None,
    hyp_format: Annotated[
        Form | None, typer.Option(help="The format of HYP. [default: by its name or content]")
    ] = None,
    max_skipped: MaxSkipped = MAX_SKIPPED,
) -> "Scorer":
    from seqkit.scoring.scorer import Scorer

    return Scorer(cer, ignore_case, exact, optional, fragments, costs, ref_format, hyp_format, max_skipped)


@app.command()
@bundled("scorer", _scorer)
def wer(
    ref: Ref,
    hyp: Annotated[str, typer.Argument(metavar="HYP", help="Hypotheses: Kaldi's `text`, an MLF, trn or CTM.")],
    scorer: "Scorer",
    utt2spk: Annotated[str | None, typer.Option(metavar="FILE", help="Add a table by speaker.")] = None,
    by_speaker: BySpeaker = False,
    aligned: Annotated[str | None, typer.Option(metavar="FILE", help="Write the aligned words to FILE, or -.")] = None,
    bootstrap: Annotated[bool, typer.Option("--bootstrap", help="Add a 95 % interval.")] = False,
    replications: Replications = defaults.REPLICATIONS,
    seed: Seed = 0,
    mode: Annotated[
        Literal["all", "present", "strict"],
        typer.Option(help="A missing hypothesis counts as deletions (all), is left out (present) or stops (strict)."),
    ] = "all",
    as_json: Json = False,
    text: Annotated[bool, typer.Option("--text", hidden=True)] = False,  # Kaldi's scripts pass it
) -> None:
    """Count word errors. A data directory or an STM file as REF also gives the table by speaker.

    Example: seqkit score wer data/test exp/tri/test.hyp --bootstrap --aligned exp/tri/test.aligned
    """
    from seqkit.io.text import write_lines
    from seqkit.scoring import reports

    if aligned == "-" and as_json:
        raise typer.BadParameter("with --json, give --aligned a file")
    check_outputs(aligned)
    (result,), named = scorer.score(ref, hyp, mode=mode)
    speaker, cer = _speakers(utt2spk, ref, named, result if by_speaker else None), scorer.characters
    figures: dict[str, Any] = reports.figures(result, cer) | {"missing": result.missing, "extra": result.extra}
    lines = reports.summary(result, cer)
    if bootstrap:
        low, high = figures["interval"] = result.interval(replications=replications, seed=seed)
        lines.append(f"95% interval [ {low:.2f}, {high:.2f} ]")
    if speaker is not None:
        speakers = result.by_speaker(speaker)
        figures["speakers"] = {name: reports.figures(errors, cer) for name, errors in speakers.items()}
        lines += ["", *reports.speaker_table(speakers, cer)]
    if aligned:
        write_lines(aligned, reports.alignment_lines(result))
    report(figures, as_json, "\n".join(lines))


@app.command()
@bundled("scorer", _scorer)
def compare(
    ref: Ref,
    first: Annotated[str, typer.Argument(metavar="HYP1", help="One system's hypotheses.")],
    second: Annotated[str, typer.Argument(metavar="HYP2", help="The other's.")],
    scorer: "Scorer",
    utt2spk: Annotated[str | None, typer.Option(metavar="FILE", help="Test over these speakers.")] = None,
    by_speaker: BySpeaker = False,
    replications: Replications = defaults.REPLICATIONS,
    seed: Seed = 0,
    as_json: Json = False,
) -> None:
    """Say whether two systems' error rates differ significantly, over utterances or over speakers.

    Example: seqkit score compare data/test exp/sat/test.hyp exp/mmi/test.hyp
    """
    from seqkit.scoring import reports, significance

    (one, other), named = scorer.score(ref, first, second)
    speaker = _speakers(utt2spk, ref, named, one) if utt2spk or by_speaker else None
    found = significance.compare(one, other, speaker=speaker, replications=replications, seed=seed)
    unit, cer = "utterances" if speaker is None else "speakers", scorer.characters
    lines = [f"{reports.summary(result, cer)[0]} {name}" for result, name in ((one, first), (other, second))]
    report(found._asdict() | {"unit": unit}, as_json, "\n".join([*lines, *found.verdict(first, second, unit)]))


app.command()(rover)
app.command()(boundaries)
app.command()(mcd)
app.command()(pitch)


def _speakers(
    utt2spk: str | None, ref: str, named: dict[str, str] | None, keyed: "WordErrors | None"
) -> dict[str, str] | None:
    """From the file, the data directory or the STM, or failing those from the keys of `keyed`."""
    from seqkit.scoring.scorer import speakers_in

    if utt2spk or os.path.isdir(ref):
        from seqkit.corpus.datadir import read_speakers

        named = read_speakers((utt2spk or ref).removeprefix("ark:"))
    return speakers_in(keyed.keys) if named is None and keyed else named
