"""Scoring files of transcripts by the rules that their forms call for."""

import os
import re
from collections.abc import Iterable
from typing import Literal, NamedTuple

from seqkit.errors import MAX_SKIPPED, InputError
from seqkit.io.nist import Form
from seqkit.scoring.edit import SCLITE, Costs
from seqkit.scoring.forms import Source, pair_up
from seqkit.scoring.wer import Mode, WordErrors, word_errors


class Scorer(NamedTuple):
    """References in NIST's forms get sclite's costs and ignore case, unless these say otherwise."""

    characters: bool = False  # count them in place of words
    ignore_case: bool = False
    exact: bool = False  # compare byte for byte
    optional: bool = False  # a (word) may be left out
    fragments: bool = False  # fi- and -sh match fish
    costs: Literal["kaldi", "sclite"] | None = None
    ref_format: Form | None = None
    hyp_format: Form | None = None
    max_skipped: float = MAX_SKIPPED  # the share of hypotheses that may lack a reference

    def score(self, ref: str, *hyps: str, mode: Mode = "all") -> tuple[list[WordErrors], dict[str, str] | None]:
        """The errors of each file of hypotheses, and each key's speaker if `ref` is an STM file."""
        reference = Source.read(text_of(ref), self.ref_format)
        pairs = [pair_up(reference, Source.read(text_of(hyp), self.hyp_format)) for hyp in hyps]
        nist = reference.form != "text"
        results = [
            word_errors(
                pair.ref,
                pair.hyp,
                mode=mode,
                costs=SCLITE if self.costs == "sclite" or (nist and not self.costs) else Costs(),
                characters=self.characters,
                ignore_case=self.ignore_case or (nist and not self.exact),
                exact=self.exact,
                optional=self.optional,
                fragments=self.fragments,
            )
            for pair in pairs
        ]
        for result in results:
            if result.extra > self.max_skipped * (result.extra + result.utterances):
                raise InputError(
                    f"{result.extra} hypotheses have no reference, more than --max-skipped={self.max_skipped:g} "
                    "allows. To score only a part of them, pass --max-skipped=1."
                )
        return results, pairs[0].speakers


def text_of(spec: str) -> str:
    """A data directory stands for its transcripts."""
    return os.path.join(spec, "text") if os.path.isdir(spec) else spec


def speakers_in(keys: Iterable[str]) -> dict[str, str]:
    """Each key's speaker, taken to be the key up to its first - or _."""
    return {key: re.split(r"(?<=.)[-_]", key, maxsplit=1)[0] for key in keys}
