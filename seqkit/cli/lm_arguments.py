"""The arguments, options and checks that the commands for language models have in common."""

import re
from typing import Annotated

import typer

from seqkit.errors import InputError

Text = Annotated[str, typer.Argument(metavar="TEXT", help="One sentence a line.")]
Texts = Annotated[list[str], typer.Argument(metavar="TEXT...", help="Texts with one sentence a line.")]
Keys = Annotated[
    bool | None, typer.Option("--keys/--no-keys", help="Each line of text begins with a key, as in Kaldi's `text`.")
]
Vocab = Annotated[
    str | None, typer.Option(metavar="FILE", help="A word list or lexicon. Other words become the unknown word.")
]
Mix = Annotated[str | None, typer.Option(metavar="W,W", help="The models' shares. [default: equal]")]


def check_training(texts: list[str], out: str) -> None:
    """Refuse a model in the place of a text, and an output that would replace a text, as after `lm train *.txt`."""
    if not re.search(r"\.(bin|mdl|safetensors|(arpa|lm)(\.gz)?)$", out) and _holds_model(out) is False:
        raise InputError(f"{out} exists and is no language model. Name the output last, or remove that file.")
    refuse_models(texts)


def refuse_models(texts: list[str]) -> None:
    if path := next(filter(_holds_model, texts), None):
        raise InputError(f"{path} is a language model, but text belongs there; check the arguments against --help")


def _holds_model(path: str) -> bool | None:
    """Whether a file is a model. None if it is empty or absent, or is a stream, which can be read only once."""
    from seqkit.io.files import first_bytes
    from seqkit.io.models import is_model
    from seqkit.io.signatures import ARPA

    start = b"" if path.startswith("/dev/") else first_bytes(path, 1 << 16)
    return bool(is_model(start) or ARPA.search(start)) if start else None
