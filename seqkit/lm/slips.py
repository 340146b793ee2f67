"""Catching texts and models that were named in each other's place."""

import re

from seqkit.errors import InputError
from seqkit.io.files import first_bytes
from seqkit.io.models import is_model
from seqkit.io.signatures import ARPA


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
    start = b"" if path.startswith("/dev/") else first_bytes(path, 1 << 16)
    return bool(is_model(start) or ARPA.search(start)) if start else None
