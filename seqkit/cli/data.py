"""`seqkit data`: importing, checking, cutting and joining data directories."""

import os
from collections.abc import Mapping
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from seqkit.cli.arguments import NewFolder
from seqkit.cli.common import Json, MaxSkipped, Seed, group, only_given, report
from seqkit.cli.data_demo import demo
from seqkit.cli.data_features import features
from seqkit.cli.data_prepare import prepare
from seqkit.errors import MAX_SKIPPED, InputError, log
from seqkit.io.guard import check_folder

if TYPE_CHECKING:
    from seqkit.corpus.datadir import DataDir

app = group("Import, check, cut and join data directories, and compute their features.")

Data = Annotated[str, typer.Argument(metavar="DATA", help="A data directory.")]


@app.command("import")
def import_(
    source: Annotated[str, typer.Argument(metavar="INPUT", help="A folder with audio in or below it.")],
    out: NewFolder,
    text: Annotated[str | None, typer.Option(metavar="FILE", help="Transcripts: a name, then words, a line.")] = None,
    speakers: Annotated[
        Literal["auto", "folder", "prefix", "one", "file"],
        typer.Option(help="A speaker for each folder, each name up to its first - or _, all files, or each file."),
    ] = "auto",
    strip_punctuation: Annotated[bool, typer.Option(help="Remove punctuation from the ends of words.")] = False,
    sample_frequency: Annotated[
        int, typer.Option(min=1000, max=10**6, help="The rate of Sphinx's .raw audio, in Hz.")
    ] = 16000,
    max_skipped: MaxSkipped = MAX_SKIPPED,
) -> None:
    """Make a data directory from audio and transcripts.

    It finds a .lab or .txt file named like each recording, LibriSpeech's *.trans.txt, or festvox's
    etc/txt.done.data. From CMU Sphinx's layout (etc/*.fileids) it makes a whole corpus: OUT/train, OUT/test,
    OUT/lexicon.txt and OUT/lm.arpa.

    Example: seqkit data import LibriSpeech/train-clean-5 corpus/train
    """
    from seqkit.corpus import importing, sphinx

    check_folder(out)
    if not sphinx.is_sphinx(source):
        data = importing.import_tree(
            source, out, text=text, speakers=speakers, strip_punctuation=strip_punctuation, max_skipped=max_skipped
        )
        _tell({out: data})
    elif text or strip_punctuation or speakers != "auto":
        raise typer.BadParameter("--text, --speakers and --strip-punctuation do not apply to Sphinx's layout")
    else:
        parts = sphinx.import_sphinx(source, out, raw_rate=sample_frequency, max_skipped=max_skipped)
        _tell({os.path.join(out, part): data for part, data in parts.items()})


@app.command()
def validate(
    folder: Annotated[str, typer.Argument(metavar="FOLDER", help="A data directory, or a corpus that has several.")],
    lexicon: Annotated[
        str | None, typer.Option(metavar="FILE", help="The lexicon to check against. [default: a corpus's lexicon.txt]")
    ] = None,
    quick: Annotated[bool, typer.Option("--quick", help="Read only the headers of the audio.")] = False,
    max_skipped: MaxSkipped = MAX_SKIPPED,
    as_json: Json = False,
) -> None:
    """List every problem of a data directory or a corpus. Errors give exit status 1, and warnings do not.

    Example: seqkit data validate corpus
    """
    from seqkit.pipelines import validation

    found = validation.validate(folder, lexicon=lexicon, quick=quick, max_skipped=max_skipped)
    lines = [f"error: {error}" for error in found.errors] + [f"warning: {warning}" for warning in found.warnings]
    for name, size in found.parts.items():
        counts = ", ".join(_count(size[f"{noun}s"], noun) for noun in ("utterance", "speaker", "word"))
        lines.append(f"{name}: {counts}, {size['seconds'] / 60:.1f} minutes")
    lines.append(f"{_count(len(found.errors), 'error')}, {_count(len(found.warnings), 'warning')}")
    report(found._asdict(), as_json, "\n".join(lines))
    if found.errors:
        raise InputError(f"{folder} cannot be used as it is; the report lists what to mend")


@app.command()
def subset(
    source: Data,
    out: NewFolder,
    shortest: Annotated[int | None, typer.Option(min=1, metavar="N", help="Keep the N shortest utterances.")] = None,
    first: Annotated[int | None, typer.Option(min=1, metavar="N", help="Keep the first N, by key.")] = None,
    random: Annotated[int | None, typer.Option(min=1, metavar="N", help="Keep N at random.")] = None,
    speakers: Annotated[int | None, typer.Option(min=1, metavar="N", help="Keep N speakers at random.")] = None,
    utt_list: Annotated[str | None, typer.Option(metavar="FILE", help="Keep the keys that start its lines.")] = None,
    spk_list: Annotated[str | None, typer.Option(metavar="FILE", help="Keep the speakers that it lists.")] = None,
    seed: Seed = 0,
    max_skipped: MaxSkipped = MAX_SKIPPED,
) -> None:
    """Keep some of the utterances, with their features. Where there are no more than N, all are kept.

    Example: seqkit data subset --shortest 500 data/train data/train_short
    """
    check_folder(out)
    how = only_given(
        shortest=shortest, first=first, random=random, speakers=speakers, utt_list=utt_list, spk_list=spk_list
    )
    if len(how) != 1:
        raise typer.BadParameter("give one of --shortest, --first, --random, --speakers, --utt-list and --spk-list")
    from seqkit.pipelines import data_dirs

    _tell(data_dirs.subset(source, out, **how, seed=seed, max_skipped=max_skipped))


@app.command()
def split(
    source: Data,
    out: NewFolder,
    parts: Annotated[int | None, typer.Option(min=1, metavar="N", help="Write OUT/1 to OUT/N.")] = None,
    per_utt: Annotated[bool, typer.Option("--per-utt", help="Deal or hold out utterances, not speakers.")] = False,
    hold_out: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="Put N random speakers in OUT/dev, the rest in OUT/train.")
    ] = None,
    seed: Seed = 0,
    max_skipped: MaxSkipped = MAX_SKIPPED,
) -> None:
    """Split into parts of about equal duration, or hold out speakers. Features go along.

    Example: seqkit data split --parts 8 data/train data/train_split8
    """
    from seqkit.pipelines import data_dirs

    check_folder(out)
    if parts and not hold_out:
        _tell(data_dirs.split(source, out, parts, per_utt=per_utt, max_skipped=max_skipped))
    elif hold_out and not parts:
        _tell(data_dirs.hold_out(source, out, hold_out, per_utt=per_utt, seed=seed, max_skipped=max_skipped))
    else:
        raise typer.BadParameter("give one of --parts and --hold-out")


@app.command()
def combine(
    sources: Annotated[list[str], typer.Argument(metavar="DATA...", help="Data directories with different keys.")],
    out: NewFolder,
    max_skipped: MaxSkipped = MAX_SKIPPED,
) -> None:
    """Join data directories, with their features if all have the same kind.

    Example: seqkit data combine data/read data/conversation data/train
    """
    from seqkit.pipelines import data_dirs

    check_folder(out)
    _tell(data_dirs.combine(sources, out, max_skipped=max_skipped))


app.command()(features)
app.command()(prepare)
app.command()(demo)


def _tell(written: Mapping[str, "DataDir"]) -> None:
    for folder, data in written.items():
        speakers = len(set(data.speaker.values()))
        log.info("wrote %s of %s to %s", _count(len(data.keys), "utterance"), _count(speakers, "speaker"), folder)


def _count(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"
