"""Word and character error rates."""

import logging
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Literal

import numpy as np

from seqkit import defaults
from seqkit.errors import InputError, some
from seqkit.scoring.edit import PASSED, Alignments, Costs, Ragged, align
from seqkit.scoring.spelling import Rules, fragment_pairs, in_brackets
from seqkit.scoring.transcripts import Spellings, Text, Transcripts, number_tokens

log = logging.getLogger(__name__)

Mode = Literal["all", "present", "strict"]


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
        return int(np.count_nonzero(self.each_errors))

    @property
    def each_errors(self) -> np.ndarray:
        return self.counts[:, 1] + self.counts[:, 2] + self.counts[:, 3]

    @property
    def each_words(self) -> np.ndarray:
        return self.counts[:, 0] + self.counts[:, 1] + self.counts[:, 2]

    def interval(self, *, replications: int = defaults.REPLICATIONS, seed: int = 0) -> tuple[float, float]:
        """The 95 % percentile bootstrap interval of `wer`, from resampling utterances (Bisani and Ney, 2004)."""
        pairs = np.column_stack([self.each_errors, self.each_words])
        errors, words = resampled_sums(pairs, replications, np.random.default_rng(seed)).T
        low, high = np.percentile(100 * errors / np.maximum(words, 1), [2.5, 97.5])
        return float(low), float(high)


def resampled_sums(rows: np.ndarray, replications: int, rng: "np.random.Generator") -> np.ndarray:
    """The column sums of bootstrap samples of the rows, (replications, columns)."""
    # Many rows are alike, so it is enough to draw how many there are of each kind.
    kinds, sizes = np.unique(rows, axis=0, return_counts=True)
    batches = [min(500, replications - done) for done in range(0, replications, 500)]
    return np.vstack([rng.multinomial(len(rows), sizes / len(rows), n) @ kinds for n in batches])


@dataclass(frozen=True, eq=False)
class WordErrors(Errors):
    """Error counts, and the alignments behind them, in the order of the references."""

    missing: int  # references with no hypothesis
    extra: int  # hypotheses with no reference
    _keys: tuple[np.ndarray, Spellings]
    _words: tuple[Ragged, Ragged, Spellings]
    _align: Callable[..., Alignments]

    @cached_property
    def keys(self) -> list[str]:
        numbers, vocabulary = self._keys
        return vocabulary.spell(numbers)

    def by_speaker(self, speaker: Mapping[str, str]) -> dict[str, Errors]:
        """The counts of each speaker, sorted by name. An utterance with no speaker is its own."""
        if unknown := [key for key in self.keys if key not in speaker]:
            log.warning("%d utterances, such as '%s', have no speaker, so each is its own", len(unknown), unknown[0])
        rows: dict[str, list[int]] = {}
        for row, key in enumerate(self.keys):
            rows.setdefault(speaker.get(key, key), []).append(row)
        return {name: Errors(self.counts[rows[name]]) for name in sorted(rows)}

    def aligned(self) -> Iterator[tuple[str, list[tuple[str | None, str | None]]]]:
        """Each key with its pairs of reference and hypothesis words, as compared. None marks a gap."""
        return ((key, [(ref, hyp) for _, ref, hyp in steps]) for key, steps in self.steps())

    def steps(self) -> Iterator[tuple[str, list[tuple[int, str | None, str | None]]]]:
        """As `aligned`, with the kind of each step first."""
        refs, hyps, vocabulary = self._words
        alignments = self._align(locate=True)

        def word(side: Ragged, item: int) -> str | None:
            return None if item < 0 else vocabulary.tokens[side.items[item]]

        for row, key in enumerate(self.keys):
            steps = zip(alignments.steps.row(row).tolist(), alignments.located(row), strict=True)
            yield key, [(kind, word(refs, i), word(hyps, j)) for kind, (i, j) in steps if kind != PASSED]


def word_errors(
    ref: Mapping[str, Sequence[str]] | Text,
    hyp: Mapping[str, Sequence[str]] | Text,
    *,
    mode: Mode = "all",
    characters: bool = False,
    ignore_case: bool = False,
    exact: bool = False,
    optional: bool = False,
    fragments: bool = False,
    costs: Costs = Costs(),
) -> WordErrors:
    """Align the words of each hypothesis with those of the reference that has its key.

    A missing hypothesis counts as empty (`mode` "all"), is left out ("present"), or raises `InputError` ("strict").
    Unless `exact`, sentence marks are dropped, Unicode forms and apostrophes are made alike, and so is case where
    only one side is written in capitals. With `characters`, the units are code points, and spaces do not count.
    With `optional` a word in brackets is correct if left out, and with `fragments` `fi-` and `-sh` match `fish`.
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
    marked = texts[0].marked or texts[1].marked
    if marked and not optional and "(" in names.text and any(map(in_brackets, names.tokens)):
        log.info("words in brackets count as written, as in sclite; with --optional-words they may be left out")
    rules = Rules(characters, ignore_case, exact, marked, optional)
    sides, vocabulary = rules.fitted(sides, names).applied(sides, names)
    alike = list(fragment_pairs(vocabulary.tokens)) if fragments else []
    aligner = partial(align, sides[0], sides[1], costs, alike=alike)
    paired = int(found.sum())
    return WordErrors(
        aligner().counts,
        missing=len(refs.keys) - paired,
        extra=len(hyps.keys) - paired,
        _keys=(refs.keys[kept], key_names),
        _words=(sides[0], sides[1], vocabulary),
        _align=aligner,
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

    def listed(keys: np.ndarray) -> str:
        return some(names.spell(keys))

    if len(missing) == len(partner):
        raise InputError(
            f"no key is in both files: {ref} has '{listed(missing[:1])}', and {hyp} has '{listed(extra[:1])}'. "
            "Are they for the same data, with the key first on each line?"
        )
    if len(missing):
        problem = f"{hyp} lacks {len(missing)} of the {len(partner)} utterances"
        if mode == "strict":
            raise InputError(f"{problem}: {listed(missing)}. With --mode=all their words count as deletions.")
        outcome = "whose words count as deletions" if mode == "all" else "which are left out"
        log.warning("%s, %s: %s", problem, outcome, listed(missing))
    if len(extra):
        log.warning("skipped %d of the utterances in %s, as %s lacks them: %s", len(extra), hyp, ref, listed(extra))
    return partner
