"""Word and character error rates."""

import logging
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from seqkit.errors import InputError
from seqkit.scoring.edit import DELETION, INSERTION, Alignments, Costs, Ragged, align
from seqkit.scoring.transcripts import Spellings, Text, Transcripts, number_tokens, respell

log = logging.getLogger(__name__)

Mode = Literal["all", "present", "strict"]

_APOSTROPHES = str.maketrans("’‘ʼ´", "''''")
_SENTENCE_MARKS = ("<s>", "</s>")


@dataclass(frozen=True, eq=False)
class Errors:
    """The error counts of a set of utterances."""

    counts: np.ndarray  # (utterances, 4) correct words, substitutions, deletions and insertions

    @cached_property
    def _totals(self) -> list[int]:
        return np.einsum("uk->k", self.counts).tolist()

    @property
    def substitutions(self) -> int:
        return self._totals[1]

    @property
    def deletions(self) -> int:
        return self._totals[2]

    @property
    def insertions(self) -> int:
        return self._totals[3]

    @property
    def words(self) -> int:
        """Words in the references."""
        return sum(self._totals[:3])

    @property
    def errors(self) -> int:
        return sum(self._totals[1:])

    @property
    def wer(self) -> float:
        """Errors for every hundred reference words. With no such words, each insertion counts as 100."""
        return 100 * self.errors / max(self.words, 1)

    @property
    def utterances(self) -> int:
        return len(self.counts)

    @property
    def wrong_utterances(self) -> int:
        return int(np.count_nonzero(self.counts[:, 1] + self.counts[:, 2] + self.counts[:, 3]))

    def interval(self, *, replications: int = 10_000, seed: int = 0) -> tuple[float, float]:
        """The 95 % percentile bootstrap interval of `wer`, from resampling utterances (Bisani and Ney, 2004)."""
        # Utterances with equal length and errors are alike, so it is enough to draw how many there are of each kind.
        pairs = np.column_stack([self.counts[:, 1:].sum(1), self.counts[:, :3].sum(1)])
        kinds, sizes = np.unique(pairs, axis=0, return_counts=True)
        rng = np.random.default_rng(seed)
        batches = [min(500, replications - done) for done in range(0, replications, 500)]
        errors, words = np.vstack([rng.multinomial(len(pairs), sizes / len(pairs), n) @ kinds for n in batches]).T
        low, high = np.percentile(100 * errors / np.maximum(words, 1), [2.5, 97.5])
        return float(low), float(high)


@dataclass(frozen=True, eq=False)
class WordErrors(Errors):
    """Error counts, and the alignments behind them, in the order of the references."""

    missing: int  # references with no hypothesis
    extra: int  # hypotheses with no reference
    _keys: tuple[np.ndarray, Spellings]
    _words: tuple[Ragged, Ragged, Spellings]
    _alignments: Alignments

    @cached_property
    def keys(self) -> list[str]:
        numbers, vocabulary = self._keys
        return vocabulary.spell(numbers)

    def by_speaker(self, speaker: Mapping[str, str]) -> dict[str, Errors]:
        """The counts of each speaker, sorted by name. An utterance with no speaker is its own."""
        rows: dict[str, list[int]] = {}
        for row, key in enumerate(self.keys):
            rows.setdefault(speaker.get(key, key), []).append(row)
        return {name: Errors(self.counts[rows[name]]) for name in sorted(rows)}

    def aligned(self) -> Iterator[tuple[str, list[tuple[str | None, str | None]]]]:
        """Each key with its pairs of reference and hypothesis words, as compared. None marks a gap."""
        refs, hyps, vocabulary = self._words
        for row, key in enumerate(self.keys):
            ref, hyp = iter(vocabulary.spell(refs.row(row))), iter(vocabulary.spell(hyps.row(row)))
            steps = self._alignments.steps.row(row).tolist()
            yield key, [(None if s == INSERTION else next(ref), None if s == DELETION else next(hyp)) for s in steps]


def word_errors(
    ref: Mapping[str, Sequence[str]] | Text,
    hyp: Mapping[str, Sequence[str]] | Text,
    *,
    mode: Mode = "all",
    characters: bool = False,
    ignore_case: bool = False,
    exact: bool = False,
    costs: Costs = Costs(),
) -> WordErrors:
    """Align the words of each hypothesis with those of the reference that has its key.

    A missing hypothesis counts as empty (`mode` "all"), is left out ("present"), or raises `InputError` ("strict").
    Unless `exact`, sentence marks are dropped, Unicode forms and apostrophes are made alike, and so is case where
    only one side is written in capitals. With `characters`, the units are code points, and spaces do not count.
    """
    texts = [t if isinstance(t, Text) else Text.of(name, t) for name, t in (("REF", ref), ("HYP", hyp))]
    (refs, hyps), key_names, names = number_tokens(texts)
    partner = _partners(texts, refs, hyps, key_names, mode)
    found = partner >= 0
    kept = found if mode == "present" else slice(None)
    sides = [
        Ragged(refs.words.items, refs.words.start[kept], refs.words.stop[kept]),
        Ragged(hyps.words.items, (hyps.words.start[partner] * found)[kept], (hyps.words.stop[partner] * found)[kept]),
    ]
    if not (exact or ignore_case) and {_in_capitals(side, names) for side in sides} == {True, False}:
        log.info("only one side is written in capitals, so case is ignored (--exact counts it)")
        ignore_case = True

    def plain(text: str) -> str:
        text = text.casefold() if ignore_case else text
        return text if exact or text.isascii() else unicodedata.normalize("NFC", text).translate(_APOSTROPHES)

    def units(word: str) -> Sequence[str]:
        return () if word in _SENTENCE_MARKS and not exact else plain(word) if characters else (plain(word),)

    vocabulary = names
    if characters or plain(names.text) != names.text or any(mark in names.text for mark in _SENTENCE_MARKS):
        sides, vocabulary = respell(sides, names, units)
    alignments = align(sides[0], sides[1], costs)
    paired = int(found.sum())
    return WordErrors(
        alignments.counts,
        missing=len(refs.keys) - paired,
        extra=len(hyps.keys) - paired,
        _keys=(refs.keys[kept], key_names),
        _words=(sides[0], sides[1], vocabulary),
        _alignments=alignments,
    )


def _partners(texts: list[Text], refs: Transcripts, hyps: Transcripts, names: Spellings, mode: Mode) -> np.ndarray:
    """For each reference, the row of its hypothesis or -1. Reports the keys that only one side has."""
    ref, hyp = (text.name for text in texts)
    for name, side in ((ref, refs), (hyp, hyps)):
        if not len(side.keys):
            raise InputError(f"{name} holds no utterances; check its path, and the command that wrote it")
    row = np.full(max(refs.keys.max(), hyps.keys.max()) + 1, -1)
    row[hyps.keys] = np.arange(len(hyps.keys))
    partner = row[refs.keys]
    row[refs.keys] = -1
    missing, extra = refs.keys[partner < 0], hyps.keys[row[hyps.keys] >= 0]

    def some(keys: np.ndarray) -> str:
        return ", ".join(names.spell(keys[:10])) + (f" and {len(keys) - 10} more" if len(keys) > 10 else "")

    if len(missing) == len(partner):
        raise InputError(
            f"no key is in both files: {ref} has '{some(missing[:1])}', and {hyp} has '{some(extra[:1])}'. "
            "Are they for the same data, with the key first on each line?"
        )
    if len(missing):
        problem = f"{hyp} lacks {len(missing)} of the {len(partner)} utterances"
        if mode == "strict":
            raise InputError(f"{problem}: {some(missing)}. With --mode=all their words count as deletions.")
        outcome = "whose words count as deletions" if mode == "all" else "which are left out"
        log.warning("%s, %s: %s", problem, outcome, some(missing))
    if len(extra):
        log.warning("skipped %d of the utterances in %s, as %s lacks them: %s", len(extra), hyp, ref, some(extra))
    return partner


def _in_capitals(side: Ragged, vocabulary: Spellings) -> bool | None:
    """Whether words from all over this side are in capitals; None if they are mixed, or their script has none."""
    rows = range(0, len(side.start), len(side.start) // 30 + 1)
    words = [word for row in rows for word in vocabulary.spell(side.row(row)[:100]) if word[0] not in "<["]
    upper, lower = sum(map(str.isupper, words)), sum(word != word.upper() for word in words)
    return True if upper > 20 * lower else False if lower > upper else None
