"""`seqkit data`: importing, checking, cutting and joining data directories."""

import os
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from seqkit.cli.arguments import NewFolder
from seqkit.cli.common import Json, MaxSkipped, Seed, group, report
from seqkit.cli.data_demo import demo
from seqkit.cli.data_features import features
from seqkit.cli.data_prepare import prepare
from seqkit.errors import MAX_SKIPPED, InputError, log

if TYPE_CHECKING:
    from seqkit.corpus.datadir import DataDir

app = group("Import, check, cut and join data directories, and compute their features.")

Data = Annotated[str, typer.Argument(metavar="DATA", help="A data directory.")]


@app.command("import")
def import_(
    source: Annotated[str, typer.Argument(metavar="INPUT", help="A folder with audio in or below it.")],
    dest: NewFolder,
    text: Annotated[str | None, typer.Option(metavar="FILE", help="Transcripts: a name, then words, a line.")] = None,
    speakers: Annotated[
        Literal["auto", "folder", "prefix", "one", "file"],
        typer.Option(help="A speaker for each folder, each name up to its first - or _, all files, or each file."),
    ] = "auto",
    strip_punctuation: Annotated[bool, typer.Option(help="Remove punctuation from the ends of words.")] = False,
    sample_frequency: Annotated[int, typer.Option(min=1000, max=10**6, help="Of Sphinx's .raw audio, in Hz.")] = 16000,
    max_skipped: MaxSkipped = MAX_SKIPPED,
) -> None:
    """Make a data directory from audio and transcripts.

    It finds a .lab or .txt file named like each recording, LibriSpeech's *.trans.txt, or festvox's
    etc/txt.done.data. From CMU Sphinx's layout (etc/*.fileids) it makes a whole corpus: OUT/train, OUT/test,
    OUT/lexicon.txt and OUT/lm.arpa.

    Example: seqkit data import LibriSpeech/train-clean-5 corpus/train
    """
    from seqkit.corpus import importing, sphinx

    if sphinx.is_sphinx(source):
        if text or strip_punctuation or speakers != "auto":
            raise typer.BadParameter("--text, --speakers and --strip-punctuation do not apply to Sphinx's layout")
        for part, data in sphinx.import_sphinx(
            source, dest, raw_rate=sample_frequency, max_skipped=max_skipped
        ).items():
            _tell(data, os.path.join(dest, part))
        return
    if text is None and os.path.isfile(os.path.join(source, "text")):
        text = os.path.join(source, "text")
    if text and os.path.realpath(text) == os.path.realpath(os.path.join(dest, "text")):
        raise InputError(f"this would replace the transcripts in {text}; choose another OUT")
    data = importing.read_tree(
        source, text=text, speakers=speakers, strip_punctuation=strip_punctuation, max_skipped=max_skipped
    )
    if not data.text and os.path.exists(os.path.join(dest, "text")):
        raise InputError(f"{dest} has transcripts and {source} has none; choose another OUT, or remove its `text`")
    data.write(dest)
    _tell(data, dest)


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
    from seqkit.corpus import validation
    from seqkit.frontend.store import read_features

    def read_lm_words(path: str) -> list[str]:
        from seqkit.lm.ngram import read_ngram

        return read_ngram(path).words

    found = validation.validate(
        folder,
        lexicon=lexicon,
        quick=quick,
        max_skipped=max_skipped,
        check_features=read_features,
        read_lm_words=read_lm_words,
    )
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
    dest: NewFolder,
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
    if sum(option is not None for option in (shortest, first, random, speakers, utt_list, spk_list)) != 1:
        raise typer.BadParameter("give one of --shortest, --first, --random, --speakers, --utt-list and --spk-list")
    from seqkit.corpus import selection
    from seqkit.corpus.datadir import read_data_dir

    data = read_data_dir(source, max_skipped=max_skipped)
    by_speaker = data.utterances_by_speaker()
    if shortest:
        keys = selection.shortest(_lengths(data), shortest)
    elif first:
        keys = data.keys[:first]
    elif random:
        keys = selection.at_random(data.keys, random, seed)
    elif speakers:
        keys = [key for name in selection.at_random(by_speaker, speakers, seed) for key in by_speaker[name]]
    elif spk_list is not None:
        keys = [key for name in selection.listed(spk_list, by_speaker, max_skipped) for key in by_speaker[name]]
    else:
        keys = selection.listed(str(utt_list), data.keys, max_skipped)
    _save({dest: data.subset(keys)}, [data])


@app.command()
def split(
    source: Data,
    dest: NewFolder,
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
    if (parts is None) == (hold_out is None):
        raise typer.BadParameter("give one of --parts and --hold-out")
    from seqkit.corpus import selection
    from seqkit.corpus.datadir import is_data_dir, read_data_dir

    data = read_data_dir(source, max_skipped=max_skipped)
    if parts is None:
        pieces = dict(
            zip(("train", "dev"), selection.hold_out(data, hold_out or 0, seed, per_utt=per_utt), strict=True)
        )
    elif is_data_dir(stale := os.path.join(dest, str(parts + 1))):
        raise InputError(f"{stale} is left from a split into more parts, and would repeat utterances; remove those")
    else:
        dealt = selection.balanced(data, _lengths(data), parts, per_utt=per_utt)
        pieces = {str(number): piece for number, piece in enumerate(dealt, 1)}
    _save({os.path.join(dest, name): piece for name, piece in pieces.items()}, [data])


@app.command()
def combine(
    sources: Annotated[list[str], typer.Argument(metavar="DATA...", help="Data directories with different keys.")],
    dest: NewFolder,
    max_skipped: MaxSkipped = MAX_SKIPPED,
) -> None:
    """Join data directories, with their features if all have the same kind.

    Example: seqkit data combine data/read data/conversation data/train
    """
    from seqkit.corpus import selection
    from seqkit.corpus.datadir import is_data_dir, read_data_dir

    inputs = [read_data_dir(source, max_skipped=max_skipped) for source in sources]
    joined = selection.combine(inputs)
    # Kaldi's script takes OUT first, and a forgotten OUT looks the same: the last input would be lost.
    if is_data_dir(dest) and set(joined.keys).isdisjoint(read_data_dir(dest, max_skipped=1).keys):
        raise InputError(
            f"{dest} holds other utterances, which would be lost. OUT comes last; remove it if it is meant"
        )
    _save({dest: joined}, inputs)


app.command()(features)
app.command()(prepare)
app.command()(demo)


def _lengths(data: "DataDir") -> Mapping[str, float]:
    """Frames where the directory has features, which is quick and needs no audio, and else seconds."""
    from seqkit.corpus.selection import durations
    from seqkit.frontend.store import has_features, read_features
    from seqkit.io.tables import load_matrix

    if not has_features(data.folder):
        return durations(data)
    stored = read_features(data)
    frames = stored.frames or {key: len(load_matrix(value)) for key, value in stored.values.items()}
    return {key: frames[key] for key in data.keys if frames.get(key)}


def _save(outputs: Mapping[str, "DataDir"], sources: Sequence["DataDir"]) -> None:
    from seqkit.corpus.datadir import is_data_dir, scan_data_dir, write_tables
    from seqkit.corpus.findings import Findings
    from seqkit.corpus.labels import label_tables
    from seqkit.frontend.store import write_with_features

    for folder in filter(os.path.exists, outputs):
        if any(os.path.samefile(folder, source.folder) for source in sources):
            raise InputError(f"{folder} is an input, and would lose utterances; choose another OUT")
        keys = set(sources[0].keys)
        if len(sources) == 1 and is_data_dir(folder) and keys < set(scan_data_dir(folder, Findings()).keys):
            raise InputError(f"{folder} has all of DATA and more, which would be lost. OUT comes last; or remove it")
    labels = {folder: label_tables(data, sources, folder) for folder, data in outputs.items()}
    write_with_features(outputs, sources)
    for folder, data in outputs.items():
        write_tables(folder, labels[folder])
        _tell(data, folder)


def _tell(data: "DataDir", folder: str) -> None:
    speakers = len(set(data.speaker.values()))
    log.info("wrote %s of %s to %s", _count(len(data.keys), "utterance"), _count(speakers, "speaker"), folder)


def _count(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"
