"""Telling files by their first bytes, so that one in the wrong place is called by its name."""

import re

AUDIO = re.compile(rb"(RIFF|RIFX|RF64)....WAVE|NIST_1A\n|fLaC[\0\x80]|OggS\0|FORM....AIF|ID3[\2-\4]", re.DOTALL)
MODEL = re.compile(rb".....\0\0\0\{", re.DOTALL)  # safetensors: the length of a JSON header, and its start
LATTICES = re.compile(rb"\x89SQKLAT")
# Text formats may have a preamble, so these two are for searching a file's first pages.
ARPA = re.compile(rb"\\data\\\s+ngram ")
TEXT_LATTICES = re.compile(
    rb"(?m)^(N|NODES)=\d+\s+(L|LINKS)=\d|\A\S+\s*\n\d+\s+\d+[ \t]+[^\n]*\d,-?\d"
)  # HTK's; Kaldi's

_NAMES = {
    MODEL: "a model file",
    AUDIO: "audio",
    LATTICES: "an archive of lattices",
    re.compile(rb"\xd6\xfd\xb2\x7e"): "an OpenFst graph",
    re.compile(rb"\0B<TransitionModel>"): "a Kaldi model",
    re.compile(rb"[!-~]+ \0B"): "a binary archive",
}


def misplaced(start: bytes, wanted: str) -> str | None:
    """What to say of a file that begins so, where `wanted` belongs. None if it is no binary file that we know."""
    found = next((name for signature, name in _NAMES.items() if signature.match(start)), None)
    return found and f"this is {found}, where {wanted} is needed; check the order of the arguments"
