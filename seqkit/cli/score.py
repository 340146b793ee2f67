"""`seqkit score`: comparing results with references."""

from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from seqkit.cli.common import Json, MaxSkipped, Seed, group, report
from seqkit.cli.score_boundaries import boundaries
from seqkit.cli.score_voice import mcd, pitch
from seqkit.errors import MAX_SKIPPED, InputError

if TYPE_CHECKING:
    from seqkit.scoring.transcripts import Text

app = group("Compare results with references.")


@app.command()
def wer(
    ref: Annotated[str, typer.Argument(metavar="REF", help="References: a `text` file, an MLF or a data directory.")],
    hyp: Annotated[str, typer.Argument(metavar="HYP", help="Hypotheses: on each line a key, then words.")],
    utt2spk: Annotated[str | None, typer.Option(metavar="FILE", help="Add a table by speaker.")] = None,
    aligned: Annotated[str | None, typer.Option(metavar="FILE", help="Write the aligned words to FILE, or -.")] = None,
    bootstrap: Annotated[bool, typer.Option("--bootstrap", help="Add a 95 % interval.")] = False,
    replications: Annotated[int, typer.Option(min=100, max=10**6, help="Samples for the interval.")] = 10_000,
    seed: Seed = 0,
    cer: Annotated[bool, typer.Option("--cer", help="Count characters, spaces aside, in place of words.")] = False,
    ignore_case: Annotated[bool, typer.Option("--ignore-case", help="Never count case as an error.")] = False,
    exact: Annotated[bool, typer.Option("--exact", help="Compare words byte for byte, as Kaldi does.")] = False,
    mode: Annotated[
        Literal["all", "present", "strict"],
        typer.Option(help="A missing hypothesis counts as deletions (all), is left out (present) or stops (strict)."),
    ] = "all",
    max_skipped: MaxSkipped = MAX_SKIPPED,
    as_json: Json = False,
    text: Annotated[bool, typer.Option("--text", hidden=True)] = False,  # Kaldi's scripts pass it
) -> None:
    """Count word errors. A data directory as REF also gives the table by speaker.

    Example: seqkit score wer data/test exp/tri/test.hyp --bootstrap --aligned exp/tri/test.aligned
    """
    import os

    from seqkit.io.text import write_lines
    from seqkit.scoring import reports
    from seqkit.scoring.wer import word_errors

    if aligned == "-" and as_json:
        raise typer.BadParameter("with --json, give --aligned a file")
    if aligned and os.path.isfile(aligned) and any(_same_file(aligned, path) for path in (ref, hyp)):
        raise InputError(f"--aligned would replace the input {aligned}; give it another name")
    speaker = _read_speakers(utt2spk or ref) if utt2spk or os.path.isdir(ref) else None
    result = word_errors(
        _read_text(ref), _read_text(hyp), mode=mode, characters=cer, ignore_case=ignore_case, exact=exact
    )
    if result.extra > max_skipped * (result.extra + result.utterances):
        raise InputError(
            f"{result.extra} hypotheses have no reference, more than --max-skipped={max_skipped:g} allows. "
            "To score only a part of them, pass --max-skipped=1."
        )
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


app.command()(boundaries)
app.command()(mcd)
app.command()(pitch)


def _path(spec: str) -> str:
    import os

    return os.path.join(spec, "text") if os.path.isdir(spec) else spec


def _same_file(path: str, spec: str) -> bool:
    import os

    from seqkit.io.specifiers import parse_source

    return os.path.realpath(path) == os.path.realpath(parse_source(_path(spec)).path)


def _read_text(spec: str) -> "Text":
    from seqkit.io.specifiers import parse_source
    from seqkit.scoring.transcripts import Text

    source = parse_source(_path(spec), "tokens")
    if source.form != "ark":
        raise InputError(f"{spec} is not a file of transcripts, with a key and its words on each line")
    if source.command:
        from seqkit.io.pipes import read_pipe

        with read_pipe(source.path) as stream:
            return Text.parse(f"`{source.path}`", stream.read())
    from seqkit.io.files import display_name, open_input

    with open_input(source.path) as file:
        return Text.parse(display_name(source.path), file.read())


def _read_speakers(spec: str) -> dict[str, str] | None:
    from seqkit.corpus.datadir import scan_speakers
    from seqkit.corpus.findings import Findings

    findings = Findings()
    speaker, _ = scan_speakers(spec.removeprefix("ark:"), findings)
    findings.check()
    return speaker
