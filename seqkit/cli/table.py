"""`seqkit table`: copy, inspect and subset tables."""

import re
from collections.abc import Iterable
from contextlib import closing, nullcontext
from typing import Annotated, Any, Literal

import typer

from seqkit.cli.common import Json, MaxSkipped, group, report
from seqkit.errors import MAX_SKIPPED, InputError, Tally

app = group("Copy, inspect and subset Kaldi archives.")

Table = Annotated[str, typer.Argument(metavar="TABLE", help="Input, e.g. scp:feats.scp, x.ark or a folder.")]
Output = Annotated[str, typer.Argument(metavar="OUT", help="Output, e.g. ark,scp:x.ark,x.scp, x.npz or ark,t:-.")]
Kind = Annotated[
    Literal["matrix", "vector", "integers", "posterior", "tokens", "audio"] | None,
    typer.Option(help="What the entries must be. It settles how text such as `1 2 3` is read."),
]


@app.command()
def copy(
    table: Table,
    output: Output,
    compress: Annotated[bool, typer.Option(help="Store matrices in Kaldi's or HTK's lossy compressed form.")] = False,
    compression_method: Annotated[int, typer.Option(min=1, max=7, help="Kaldi's method, with --compress.")] = 1,
    htk_kind: Annotated[
        str | None, typer.Option(metavar="KIND", help="OUT is a folder of HTK files of this kind, e.g. USER.")
    ] = None,
    htk_period: Annotated[
        float | None,
        typer.Option(min=0.001, max=1000, help="Their frame shift, in ms. [default: an HTK input's, or 10]"),
    ] = None,
    htk_checksum: Annotated[bool, typer.Option(help="End each with a checksum, as _K does.")] = False,
    write_num_frames: Annotated[str | None, typer.Option(metavar="TABLE", help="Write each matrix's rows.")] = None,
    kind: Kind = None,
    max_skipped: MaxSkipped = MAX_SKIPPED,
) -> None:
    """Copy a table of any kind into another form.

    Example: seqkit table copy scp:data/train/feats.scp ark,t:-
    """
    from seqkit.io.entries import table_entries
    from seqkit.io.specifiers import parse_source
    from seqkit.io.table_writer import write_table

    if htk_kind:
        from seqkit.io.htk_folder import write_htk_folder

        if output == "-" or re.match(r"(ark|scp)[\w,]*:", output):
            raise typer.BadParameter("with --htk-kind, OUT is a folder")
        kind, htk_kind = "matrix", htk_kind + "_C" * compress + "_K" * htk_checksum
        writer = write_htk_folder(output, htk_kind, htk_period and htk_period / 1000)
    elif htk_period or htk_checksum:
        raise typer.BadParameter("to write HTK files, name their kind too, for example --htk-kind USER")
    else:
        writer = write_table(output, compress=compression_method if compress else 0)
    kind = "matrix" if write_num_frames else kind
    with write_table(write_num_frames, text=True) if write_num_frames else nullcontext() as frames:
        entries = table_entries(parse_source(table, kind), kind)
        _write(entries, writer, kind, Tally(max_skipped), expand=True, frames=frames)


@app.command()
def subset(
    table: Table,
    output: Output,
    include: Annotated[str | None, typer.Option(metavar="FILE", help="Keep the keys that begin its lines.")] = None,
    exclude: Annotated[str | None, typer.Option(metavar="FILE", help="Drop the keys that begin its lines.")] = None,
    first: Annotated[int | None, typer.Option("--first", "--n", min=1, help="Stop after this many entries.")] = None,
    kind: Kind = None,
    max_skipped: MaxSkipped = MAX_SKIPPED,
) -> None:
    """Copy some entries, in the table's order. Compressed matrices stay as they are.

    Example: seqkit table subset --include data/dev/utt2spk all.ark dev.ark
    """
    from seqkit.io.entries import chosen_entries
    from seqkit.io.mlf import keyed_words
    from seqkit.io.table_writer import write_table
    from seqkit.io.text import read_lines

    def keys(path: str) -> list[str]:
        return [key for _, key, _ in keyed_words(read_lines(path), path)]

    if include is None and exclude is None and first is None:
        raise typer.BadParameter("choose entries with --include, --exclude or --first")
    wanted = None if include is None else keys(include)
    if wanted == []:
        raise InputError(f"{include} lists no keys")
    tally = Tally(max_skipped)
    with closing(chosen_entries(table, kind, wanted, keys(exclude) if exclude else (), first, tally)) as entries:
        _write(entries, write_table(output), kind, tally, expand=False)


@app.command()
def info(
    table: Table,
    each: Annotated[bool, typer.Option("--each", help="Print each key with its length and columns.")] = False,
    kind: Kind = None,
    as_json: Json = False,
) -> None:
    """Check every entry and sum them up. A length counts frames, elements, words or samples.

    Example: seqkit table info scp:data/train/feats.scp
    """
    from seqkit.io.summaries import measure_table, summarise

    measures = measure_table(table, kind)
    if each:
        lines = (f"{key} {found['length']} {found.get('columns', '')}".rstrip() for key, found in measures.items())
        report(measures, as_json, "\n".join(lines))
    else:
        report(summarise(measures), as_json)


def _write(entries: Iterable[Any], writer: Any, kind: Any, tally: Tally, *, expand: bool, frames: Any = None) -> None:
    from seqkit.io.audio import Recording, Wave
    from seqkit.io.compression import Compressed
    from seqkit.io.entries import checked
    from seqkit.io.htk import HtkMatrix

    def prepared(item: Any) -> Any:
        found = checked(item, kind)
        item = item if isinstance(item, HtkMatrix) else found  # its frame shift may be needed
        if isinstance(item, Recording):
            return Wave(*item.decode())  # with all its channels
        return item.expand() if expand and isinstance(item, Compressed) else item

    with writer as out, tally:
        for entry in entries:
            with tally.utterance(entry.key):
                out[entry.key] = item = entry.load(prepared)
                if frames is not None:
                    frames[entry.key] = str(len(item))
