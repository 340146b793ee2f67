"""What a table argument means: a Kaldi specifier such as `ark,t:-`, or a plain path."""

import os
import re
from typing import Literal, NamedTuple

from seqkit.errors import InputError
from seqkit.io.audio import EXTENSIONS
from seqkit.io.files import AnyPath

# Promises of order (s, cs) and of single use (o) let Kaldi forget entries. We look keys up on disk, and need none.
_READ_OPTIONS = {"b", "t", "p", "np", "s", "ns", "cs", "ncs", "o", "no", "bg"}
_WRITE_OPTIONS = {"b", "t", "p", "f", "nf"}
_PREFIX = re.compile(r"((?:\w+ *, *)*(?:ark|scp)(?: *, *\w+)*):(.*)", re.DOTALL)


class Source(NamedTuple):
    form: Literal["ark", "scp", "npz", "audio", "folder"]
    path: str
    command: bool = False  # whether `path` is a command, with its closing |
    permissive: bool = False


class Target(NamedTuple):
    form: Literal["ark", "scp", "npz", "mlf"]  # scp: each entry goes to the file that an existing script names for it
    path: str
    script: str | None = None  # the scp file to write beside an archive
    command: bool = False  # whether a `path` or `script` that begins with | is a command
    text: bool = False
    flush: bool = False
    permissive: bool = False


def parse_source(spec: AnyPath, kind: str | None = None) -> Source:
    """`kind` is the kind of object wanted, if any. It chooses among the tables of a data directory."""
    path = os.fspath(spec)
    if parts := _split(path, _READ_OPTIONS):
        forms, options, rest = parts
        if len(forms) > 1:
            raise InputError(f"'{path}' names two forms, but a table is read from one: use ark:FILE or scp:FILE")
        return Source("ark" if forms == ["ark"] else "scp", rest, rest.endswith("|"), "p" in options)
    if os.path.isdir(path):
        return _folder(path, kind)
    if path.rstrip().endswith("|") and not os.path.exists(path):
        raise InputError(f"'{path}' is not a file. To run it as a command, write 'ark:{path}' or 'scp:{path}'")
    name = path.lower()
    if name.endswith((".scp", ".scp.gz")):
        return Source("scp", path)
    return Source("npz" if name.endswith(".npz") else "audio" if name.endswith(EXTENSIONS) else "ark", path)


def _folder(path: str, kind: str | None) -> Source:
    feats, wav = os.path.join(path, "feats.scp"), os.path.join(path, "wav.scp")
    if kind == "tokens":
        return Source("ark", os.path.join(path, "text"))
    if kind != "audio" and os.path.exists(feats):
        return Source("scp", feats)
    if not os.path.exists(wav):
        return Source("folder", path)
    if kind not in (None, "audio"):
        raise InputError(f"{path} has no feats.scp; compute its features with `seqkit data features`")
    if os.path.exists(os.path.join(path, "segments")):
        raise InputError(
            f"{path} has a `segments` file, so its wav.scp holds whole recordings and not its utterances. "
            f"Use `seqkit data features` for the utterances, or scp:{wav} for the recordings"
        )
    return Source("scp", wav)


def parse_target(spec: AnyPath) -> Target:
    path = os.fspath(spec)
    if parts := _split(path, _WRITE_OPTIONS):
        forms, options, rest = parts
        index = None
        if len(forms) > 1:
            rest, _, index = (part.strip() for part in rest.partition(","))
            if forms != ["ark", "scp"] or not rest or not index:
                raise InputError(f"'{path}': to write an archive and its index, use ark,scp:X.ark,X.scp, in that order")
        if rest.endswith("|"):
            raise InputError(f"'{path}' is an input; a command that takes output is written 'ark:| COMMAND'")
        form: Literal["ark", "scp"] = "ark" if forms[0] == "ark" else "scp"
        return Target(form, rest, index, True, "t" in options, "f" in options, "p" in options)
    name = path.lower()
    if not path or path.endswith(os.sep) or os.path.isdir(path) or name.endswith(EXTENSIONS):
        raise InputError(
            f"'{path}' is no name for a table; write to X.ark, X.scp, X.npz, X.txt, X.mlf or -. "
            "For a folder of HTK files, use `seqkit table copy --htk-kind` (see docs/tables.md)"
        )
    if name.endswith((".htk", ".mfc")):
        raise InputError(f"'{path}' would be no HTK file; give a folder to `seqkit table copy --htk-kind`")
    if path.startswith("|"):
        raise InputError(f"to write into a command, use 'ark:{path}'")
    if name.endswith(".scp"):
        return Target("ark", os.path.abspath(path[:-4] + ".ark"), path)
    if name.endswith((".mlf", ".mlf.gz")):
        return Target("mlf", path, text=True)
    return Target("npz" if name.endswith(".npz") else "ark", path, text=name.endswith((".txt", ".txt.gz")))


def is_specifier(spec: AnyPath) -> bool:
    return bool(_PREFIX.fullmatch(os.fspath(spec)))


def target_file(spec: AnyPath) -> str:
    """The file that a plain path or a specifier writes, or `-` for standard output and commands."""
    if not is_specifier(spec):
        return os.fspath(spec)
    path = parse_target(spec).path
    return "-" if path.startswith("|") else path


def _split(spec: str, known: set[str]) -> tuple[list[str], set[str], str] | None:
    """The forms, the options and the rest of a Kaldi specifier. None for a plain path."""
    if not (match := _PREFIX.fullmatch(spec)):
        return None
    words, rest = match[1].replace(" ", "").split(","), match[2].strip()
    options = set(words) - {"ark", "scp"}
    if unknown := sorted(options - known):
        raise InputError(f"'{spec}': '{unknown[0]}' is not an option here; there are {', '.join(sorted(known))}")
    if not rest:
        raise InputError(f"'{spec}' names no file; put a path after the colon, or - for the standard stream")
    return [word for word in words if word not in options], options, rest
