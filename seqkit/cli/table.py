"""`seqkit table`: copy, inspect and subset tables."""

import re
from typing import Annotated, Literal

import typer

from seqkit.cli.common import Json, MaxSkipped, group, report
from seqkit.errors import MAX_SKIPPED

app = group("Copy, inspect and subset Kaldi archives.")

Table = Annotated[str, typer.Argument(metavar="TABLE", help="Input, e.g. scp:feats.scp, x.ark or a folder.")]
Out = Annotated[str, typer.Argument(metavar="OUT", help="Output, e.g. ark,scp:x.ark,x.scp, x.npz or ark,t:-.")]
Kind = Annotated[
    Literal["matrix", "vector", "integers", "posterior", "tokens", "audio"] | None,
    typer.Option(help="What the entries must be. It settles how text such as `1 2 3` is read."),
]


@app.command()
def copy(
    table: Table,
    out: Out,
    compress: Annotated[bool, typer.Option(help="Store matrices in Kaldi's or HTK's lossy compressed form.")] = False,
    compression_method: Annotated[int, typer.Option(min=1, max=7, help="Kaldi's method, with --compress.")] = 1,
    htk_kind: Annotated[
        str | None, typer.Option(metavar="KIND", help="OUT is a folder of HTK files of this kind, e.g. USER.")
    ] = None,
    htk_period: Annotated[
        float | None,
        typer.Option(min=0.001, max=1000, help="HTK files' frame shift, in ms. [default: an HTK input's, or 10]"),
    ] = None,
    htk_checksum: Annotated[bool, typer.Option(help="End each HTK file with a checksum, as _K does.")] = False,
    write_num_frames: Annotated[str | None, typer.Option(metavar="TABLE", help="Write each matrix's rows.")] = None,
    kind: Kind = None,
    max_skipped: MaxSkipped = MAX_SKIPPED,
) -> None:
    """Copy a table of any kind into another form.

    Example: seqkit table copy scp:data/train/feats.scp ark,t:-
    """
    from seqkit.io.copying import copy_table
    from seqkit.io.table_writer import write_table

    if htk_kind:
        from seqkit.io.htk_folder import write_htk_folder

        if out == "-" or re.match(r"(ark|scp)[\w,]*:", out):
            raise typer.BadParameter("with --htk-kind, OUT is a folder")
        kind, htk_kind = "matrix", htk_kind + "_C" * compress + "_K" * htk_checksum
        writer = write_htk_folder(out, htk_kind, htk_period and htk_period / 1000)
    elif htk_period or htk_checksum:
        raise typer.BadParameter("to write HTK files, name their kind too, for example --htk-kind USER")
    else:
        writer = write_table(out, compress=compression_method if compress else 0)
    copy_table(table, writer, kind=kind, num_frames=write_num_frames, max_skipped=max_skipped)


@app.command()
def subset(
    table: Table,
    out: Out,
    include: Annotated[str | None, typer.Option(metavar="FILE", help="Keep the keys that begin its lines.")] = None,
    exclude: Annotated[str | None, typer.Option(metavar="FILE", help="Drop the keys that begin its lines.")] = None,
    first: Annotated[int | None, typer.Option("--first", "--n", min=1, help="Stop after this many entries.")] = None,
    kind: Kind = None,
    max_skipped: MaxSkipped = MAX_SKIPPED,
) -> None:
    """Copy some entries, in the table's order. Compressed matrices stay as they are.

    Example: seqkit table subset --include data/dev/utt2spk all.ark dev.ark
    """
    if include is None and exclude is None and first is None:
        raise typer.BadParameter("choose entries with --include, --exclude or --first")
    from seqkit.io.copying import read_keys, subset_table

    wanted = None if include is None else read_keys(include, needed=True)
    unwanted = read_keys(exclude) if exclude else ()
    subset_table(table, out, include=wanted, exclude=unwanted, first=first, kind=kind, max_skipped=max_skipped)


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
