"""`seqkit score`: comparing results with references."""

import os
from typing import TYPE_CHECKING, Annotated, Any, Literal, NamedTuple

import typer

from seqkit import defaults
from seqkit.cli.common import Json, MaxSkipped, Seed, bundled, group, keep_inputs, one_stdin, report
from seqkit.cli.score_boundaries import boundaries
from seqkit.cli.score_voice import mcd, pitch
from seqkit.errors import MAX_SKIPPED, InputError

if TYPE_CHECKING:
    from seqkit.scoring.forms import Source
    from seqkit.scoring.wer import Mode, WordErrors

app = group("Compare results with references.")

Form = Literal["text", "trn", "stm", "ctm"]
Ref = Annotated[str, typer.Argument(metavar="REF", help="Kaldi's `text`, a data directory, an MLF, trn, STM or CTM.")]
Replications = Annotated[int, typer.Option(min=100, max=10**6, help="Samples to draw.")]
BySpeaker = Annotated[
    bool, typer.Option("--by-speaker", help="Speakers are those of REF, or else the keys up to the first - or _.")
]


class _Scorer(NamedTuple):
    forms: tuple[Form | None, Form | None]
    costs: str | None
    rules: dict[str, bool]
    max_skipped: float

    def read(self, ref: str, *hyps: str) -> "list[Source]":
        from seqkit.scoring.forms import Source

        one_stdin(ref, *hyps)
        return [Source.read(_path(ref), self.forms[0]), *(Source.read(_path(hyp), self.forms[1]) for hyp in hyps)]

    def score(self, ref: "Source", hyp: "Source", mode: "Mode" = "all") -> "tuple[WordErrors, dict[str, str] | None]":
        """The errors, and the speakers if REF names them. References in NIST's forms get sclite's rules."""
        from seqkit.scoring.edit import SCLITE, Costs
        from seqkit.scoring.forms import pair_up
        from seqkit.scoring.wer import word_errors

        pair, nist = pair_up(ref, hyp), ref.form != "text"
        costs = SCLITE if self.costs == "sclite" or (nist and not self.costs) else Costs()
        rules = self.rules | {"ignore_case": self.rules["ignore_case"] or (nist and not self.rules["exact"])}
        result = word_errors(pair.ref, pair.hyp, mode=mode, costs=costs, **rules)
        if result.extra > self.max_skipped * (result.extra + result.utterances):
            raise InputError(
                f"{result.extra} hypotheses have no reference, more than --max-skipped={self.max_skipped:g} allows. "
                "To score only a part of them, pass --max-skipped=1."
            )
        return result, pair.speakers


def _scorer(
    cer: Annotated[bool, typer.Option("--cer", help="Count characters, spaces aside, in place of words.")] = False,
    ignore_case: Annotated[bool, typer.Option("--ignore-case", help="Never count case as an error.")] = False,
    exact: Annotated[bool, typer.Option("--exact", help="Compare words byte for byte, as Kaldi does.")] = False,
    optional: Annotated[bool, typer.Option("--optional-words", "-D", help="A (word) may be left out.")] = False,
    fragments: Annotated[bool, typer.Option("--fragments", "-F", help="Let fi- and -sh match fish.")] = False,
    costs: Annotated[
        Literal["kaldi", "sclite"] | None, typer.Option(help="Align as this does. [default: sclite for NIST's REF]")
    ] = None,
    ref_format: Annotated[Form | None, typer.Option(help="Of REF. [default: by its name or content]")] = None,
    hyp_format: Annotated[Form | None, typer.Option(help="Of HYP. [default: by its name or content]")] = None,
    max_skipped: MaxSkipped = MAX_SKIPPED,
) -> _Scorer:
    rules = {"characters": cer, "ignore_case": ignore_case, "exact": exact, "optional": optional}
    return _Scorer((ref_format, hyp_format), costs, rules | {"fragments": fragments}, max_skipped)


@app.command()
@bundled("scorer", _scorer)
def wer(
    ref: Ref,
    hyp: Annotated[str, typer.Argument(metavar="HYP", help="Hypotheses: Kaldi's `text`, an MLF, trn or CTM.")],
    scorer: _Scorer,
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
    keep_inputs([_path(ref), _path(hyp), utt2spk], [aligned])
    reference, system = scorer.read(ref, hyp)
    result, named = scorer.score(reference, system, mode)
    speaker, cer = _speakers(utt2spk, ref, named, result if by_speaker else None), scorer.rules["characters"]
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
    scorer: _Scorer,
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

    reference, *systems = scorer.read(ref, first, second)
    (one, named), (other, _) = (scorer.score(reference, system) for system in systems)
    speaker = _speakers(utt2spk, ref, named, one) if utt2spk or by_speaker else None
    found = significance.compare(one, other, speaker=speaker, replications=replications, seed=seed)
    unit, cer = "utterances" if speaker is None else "speakers", scorer.rules["characters"]
    lines = [f"{reports.summary(result, cer)[0]} {name}" for result, name in ((one, first), (other, second))]
    report(found._asdict() | {"unit": unit}, as_json, "\n".join([*lines, *found.verdict(first, second, unit)]))


@app.command()
def rover(
    systems: Annotated[list[str], typer.Argument(metavar="CTM...", help="Two or more systems, the best first.")],
    out: Annotated[str, typer.Argument(metavar="OUT", help="The combined CTM, or -.")],
    method: Annotated[
        Literal["count", "maxconf", "avgconf", "meanconf"],
        typer.Option("--method", "-m", help="Votes alone, or with the highest, summed or mean confidence."),
    ] = "count",
    alpha: Annotated[
        float | None, typer.Option("--alpha", "-a", min=0, max=1, help="Weight of the votes. [default: 0.5]")
    ] = None,
    null_confidence: Annotated[
        float | None, typer.Option("--null-confidence", "-c", min=0, max=1, help="Of no word. [default: 0.7]")
    ] = None,
    exact: Annotated[bool, typer.Option("--exact", help="Words that differ in case are different words.")] = False,
    text: Annotated[bool, typer.Option("--text", help="Write Kaldi's `text` in place of a CTM.")] = False,
) -> None:
    """Combine recognisers: align their words, and let them vote on each.

    Example: seqkit score rover --method maxconf sat.ctm mmi.ctm tandem.ctm combined.ctm
    """
    from seqkit.io.ctm import ctm_lines
    from seqkit.io.text import write_lines
    from seqkit.rescoring.rover import Voting, read_systems, rover

    given = {name: x for name, x in (("alpha", alpha), ("null_confidence", null_confidence)) if x is not None}
    if len(systems) < 2:
        raise typer.BadParameter("give two or more CTM files, and then OUT")
    if method == "count" and given.get("alpha", 1) != 1:
        raise typer.BadParameter("--alpha weighs votes against confidences, so choose a --method that uses them")
    if any(value != value for value in given.values()):
        raise typer.BadParameter("--alpha and --null-confidence must be numbers")
    keep_inputs(systems, [out])
    combined = rover(read_systems(systems), Voting(method, **given), ignore_case=not exact)
    if not text:
        write_lines(out, (line for (key, side), words in combined.items() for line in ctm_lines(key, words, side)))
    elif len({key for key, _ in combined}) < len(combined):
        raise InputError("a recording has several channels, which Kaldi's `text` cannot tell apart; drop --text")
    else:
        write_lines(out, (" ".join([key, *(word.label for word in words)]) for (key, _), words in combined.items()))


app.command()(boundaries)
app.command()(mcd)
app.command()(pitch)


def _path(spec: str) -> str:
    return os.path.join(spec, "text") if os.path.isdir(spec) else spec


def _speakers(
    utt2spk: str | None, ref: str, named: dict[str, str] | None, keyed: "WordErrors | None"
) -> dict[str, str] | None:
    """From the file, the data directory or the STM, or failing those from the keys of `keyed`."""
    import re

    speaker = _read_speakers(utt2spk or ref) if utt2spk or os.path.isdir(ref) else named
    if speaker is None and keyed:
        return {key: re.split(r"(?<=.)[-_]", key, maxsplit=1)[0] for key in keyed.keys}
    return speaker


def _read_speakers(spec: str) -> dict[str, str] | None:
    from seqkit.corpus.datadir import scan_speakers
    from seqkit.corpus.findings import Findings

    findings = Findings()
    speaker, _ = scan_speakers(spec.removeprefix("ark:"), findings)
    findings.check()
    return speaker
