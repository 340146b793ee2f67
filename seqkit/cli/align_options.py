"""The options that `seqkit align` and `seqkit data prepare` share."""

from typing import TYPE_CHECKING, Annotated, Literal

import typer

from seqkit.cli.common import MaxSkipped
from seqkit.errors import MAX_SKIPPED

if TYPE_CHECKING:
    from seqkit.pipelines.aligning.run import Reading
    from seqkit.pipelines.aligning.vocabulary import Spelling


def spelling_options(
    letters: Annotated[bool, typer.Option("--letters", help="In place of LEXICON: use each word's letters.")] = False,
    extra_lexicon: Annotated[
        list[str] | None, typer.Option(metavar="FILE", help="Words to add or replace; may be repeated.")
    ] = None,
    guesses: Annotated[
        str | None, typer.Option(metavar="FILE", help="Keep guessed words here. [default: OUT/guessed.dict]")
    ] = None,
    g2p: Annotated[
        str | None,
        typer.Option("--g2p", metavar="MODEL", help="Guess unknown words with this. [default: one trained on LEXICON]"),
    ] = None,
    also_letters: Annotated[str, typer.Option(metavar="MARKS", help="Marks that are never punctuation.")] = "",
) -> "Spelling":
    """Its lexicon is empty until `split_lexicon` takes that from the arguments."""
    from seqkit.pipelines.aligning.vocabulary import Spelling

    return Spelling(None if letters else "", extra_lexicon or (), guesses, g2p, also_letters)


def split_lexicon(spelling: "Spelling", paths: list[str], usage: str) -> tuple["Spelling", list[str]]:
    """`spelling` with its lexicon, and the other arguments."""
    from dataclasses import replace

    names = [name for name in usage.split() if name != "LEXICON" or spelling.lexicon is not None]
    if len(paths) != len(names):
        raise typer.BadParameter(f"give {' '.join(names)}; there are {len(paths)} arguments")
    given = dict(zip(names, paths, strict=True))
    return replace(spelling, lexicon=given.pop("LEXICON", None)), list(given.values())


def reading_options(
    tiers: Annotated[
        list[str] | None,
        typer.Option(metavar="NAMES", help="The tiers to align, parted by commas. [default: all that hold speech]"),
    ] = None,
    speakers: Annotated[
        Literal["folder", "prefix", "file"],
        typer.Option(help="A speaker for each folder, each name up to its first - or _, or each file."),
    ] = "folder",
    channel: Annotated[
        int | None, typer.Option(min=0, help="Of the audio, from 0. [default: the one that fits each speaker]")
    ] = None,
    max_skipped: MaxSkipped = MAX_SKIPPED,
) -> "Reading":
    from seqkit.pipelines.aligning.run import Reading

    names = [name.strip() for listed in tiers or () for name in listed.split(",")]
    return Reading(names, speakers, channel, max_skipped=max_skipped)
