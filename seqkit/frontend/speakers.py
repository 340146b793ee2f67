"""Finding the matrix or warp that goes with an utterance: its own, its speaker's, or one for all."""

import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from functools import lru_cache
from typing import Any

import numpy as np

from seqkit.errors import InputError, Tally, UtteranceError, log
from seqkit.features.cmvn import cmvn_stats
from seqkit.features.options import MfccOptions
from seqkit.io.files import first_bytes
from seqkit.io.specifiers import is_specifier, parse_source
from seqkit.io.tables import load_matrix, open_lookup, read_matrices, read_tokens, save_matrix, write_table

Lookup = Callable[[str], np.ndarray]

_EVERYONE = "global"


class Partner:
    """A table that is joined with another by key. An utterance that it lacks is unusable."""

    def __init__(self, name: str, table: Mapping[str, Any]) -> None:
        self.name, self.table = name, table

    def __getitem__(self, key: str) -> Any:
        if key not in self.table:
            example = f"has keys such as '{next(iter(self.table))}'" if self.table else "is empty"
            raise UtteranceError(f"'{key}' is not in {self.name}, which {example}")
        return self.table[key]


class Speakers:
    """`speakers[key]`, from either of Kaldi's two tables. With neither, each utterance is its own speaker.

    If `pooled`, all have the same one.
    """

    def __init__(self, utt2spk: str | None = None, spk2utt: str | None = None, *, pooled: bool = False) -> None:
        self.pooled = pooled
        name = utt2spk or spk2utt
        table: dict[str, str] = {}
        for first, rest in read_tokens(name) if name else ():
            if utt2spk and len(rest) != 1:
                raise InputError(f"{name}: '{first}' needs one speaker, and has {len(rest)}; is this a spk2utt file?")
            for key, speaker in [(first, rest[0])] if utt2spk else [(key, first) for key in rest]:
                if table.setdefault(key, speaker) != speaker:
                    raise InputError(f"{name}: '{key}' belongs to both '{table[key]}' and '{speaker}'; remove one")
        self.table = table
        self._partner = Partner(name, table) if name else None

    def __getitem__(self, key: str) -> str:
        return self._partner[key] if self._partner else _EVERYONE if self.pooled else key


def read_warp_map(spec: str, utt2spk: str | None = None) -> dict[str, float]:
    """The factors in a text table, by its own keys or, through `utt2spk`, by utterance."""
    warps = {}
    for key, words in read_tokens(spec):
        try:
            (warps[key],) = map(float, words)
            MfccOptions(vtln_warp=warps[key])
        except (ValueError, InputError):
            raise InputError(f"{spec}: '{key}' has '{' '.join(words)}', and needs one factor, such as 0.95") from None
    if not utt2spk:
        return warps
    return {key: warps[speaker] for key, speaker in Speakers(utt2spk).table.items() if speaker in warps}


def matrix_lookup(spec: str, speakers: Speakers) -> Lookup:
    """From an utterance's key to its float64 matrix, in a table by speaker or in a file of one matrix."""
    if _is_one_matrix(spec):
        matrix = load_matrix(spec, dtype=np.float64)
        return lambda _: matrix
    by_speaker = lru_cache(maxsize=256)(Partner(spec, open_lookup(spec, "matrix", dtype=np.float64)).__getitem__)
    return lambda key: by_speaker(speakers[key])


def _is_one_matrix(spec: str) -> bool:
    if not os.path.isfile(spec):  # as in Kaldi, all that is no specifier: `x.ark:12`, or a command
        return not is_specifier(spec)
    return first_bytes(spec).removeprefix(b"\xef\xbb\xbf").lstrip().startswith((b"\0B", b"["))


def _is_plain_archive(spec: str) -> bool:
    form, path, _, permissive = parse_source(spec, "matrix")
    return form == "ark" and not permissive and os.path.isfile(path) and not path.startswith("/dev/")


@contextmanager
def computed_stats(
    feats: str, speakers: Speakers, output: str | None, max_skipped: float, *, keep: bool
) -> Iterator[tuple[str, Lookup, set[str]]]:
    """The CMVN statistics of a table, which go to `output` if the block succeeds.

    It gives where to read the features again, their statistics, and the keys that it skipped. With `keep`, all but a
    plain archive are copied for that, since a pipe cannot be read twice.
    """
    import tempfile

    stats: dict[str, np.ndarray] = {}
    with ExitStack() as stack:
        one_matrix = speakers.pooled and output and not is_specifier(output)  # as in Kaldi
        out = stack.enter_context(write_table(output)) if output and not one_matrix else None
        copied = keep and not _is_plain_archive(feats)
        copy = os.path.join(stack.enter_context(tempfile.TemporaryDirectory()), "feats.ark") if copied else os.devnull
        tally = Tally(max_skipped)
        with write_table(copy) as kept:
            for key, frames in read_matrices(feats, tally=tally):
                with tally.utterance(key):
                    if not frames.size:
                        raise UtteranceError("its matrix is empty")
                    speaker = speakers[key]
                    try:
                        stats[speaker] = cmvn_stats(frames, stats.get(speaker))
                    except InputError as error:
                        raise InputError(f"{feats}: '{key}': {error}") from None
                    if copied:
                        kept[key] = frames
        tally.check()
        log.info("statistics of %d utterances in %d groups, %d skipped", tally.done, len(stats), tally.skipped)
        if out is not None:
            for speaker in sorted(stats):
                out[speaker] = stats[speaker]
        yield copy if copied else feats, lambda key: stats[speakers[key]], tally.keys
        if one_matrix:
            save_matrix(str(output), stats[_EVERYONE])
