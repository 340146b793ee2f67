"""ROVER (Fiscus, 1997): align the words of several recognisers into slots, and let them vote in each."""

import logging
import math
from collections.abc import Hashable, Iterator, Mapping, Sequence
from itertools import chain
from typing import Any, Literal, NamedTuple, TypeVar

import numpy as np

from seqkit import defaults
from seqkit.errors import InputError
from seqkit.io.ctm import TimedWord, ctm_lines, in_spoken_order, read_channels
from seqkit.io.files import AnyPath, display_name
from seqkit.io.text import write_lines
from seqkit.ragged import offsets
from seqkit.scoring.edit import SCLITE, Ragged, align
from seqkit.scoring.forms import Channel, renamed_channels
from seqkit.scoring.networks import CLOSE, NO_WORD, OPEN, OR

log = logging.getLogger(__name__)
K = TypeVar("K", bound=Hashable)

Method = Literal["count", "maxconf", "avgconf", "meanconf"]
Gap = tuple[float, float]  # its start and end, in seconds

PAUSE = 1.0  # seconds; the systems are aligned in pieces between longer pauses

_COSTS = SCLITE._replace(vacancy=1)
_SILENT = -1  # in a slot, a vote for no word. Arrays over the words have a last entry for it


class Voting(NamedTuple):
    """A word's score is alpha * its share of the votes + (1 - alpha) * its confidence, or under "count" the share.

    The confidence is the highest that it was given (maxconf), their mean (meanconf, NIST's meth1), or its share of
    all the confidence in the slot (which NIST calls avgconf).
    """

    method: Method = "count"
    alpha: float = defaults.ROVER_ALPHA
    null_confidence: float = defaults.ROVER_NULL_CONFIDENCE  # of a vote for no word


class _Slots(NamedTuple):
    """The aligned words of all pieces."""

    votes: np.ndarray  # (slots, systems) each a word's index, or _SILENT; the earliest wins a tie
    first: np.ndarray  # (pieces + 1,) each piece's first slot


def rover(
    systems: Sequence[Mapping[K, Sequence[tuple[Any, ...]]]], voting: Voting = Voting(), *, ignore_case: bool = True
) -> dict[K, list[TimedWord]]:
    """Combine systems, the best first. Each maps a key to its (word, start, end) or (word, start, end, confidence)."""
    combined: dict[K, list[TimedWord]] = {key: [] for system in systems for key in system}
    pieces = [(key, piece) for key in combined for piece in _pieces([_in_order(s.get(key, ())) for s in systems])]
    if not pieces:
        return combined
    heard = [piece[system] for system in range(len(systems)) for _, piece in pieces]
    words, bounds = list(chain.from_iterable(heard)), offsets(list(map(len, heard)))
    forms = _forms([word.label for word in words], ignore_case)
    slots = _Slots(np.arange(bounds[len(pieces)])[:, None], bounds[: len(pieces) + 1])
    for system in range(1, len(systems)):
        slots = _merged(slots, forms, bounds[system * len(pieces) :][: len(pieces) + 1])
    winners = _vote(slots.votes, words, forms, voting)
    for (key, _), start, stop in zip(pieces, slots.first, slots.first[1:], strict=False):
        combined[key] += filter(None, winners[start:stop])
    return combined


def read_ctms(paths: Sequence[AnyPath]) -> list[dict[Channel, list[TimedWord]]]:
    """The words of each CTM file, by recording and channel as the earliest file names them."""
    systems: list[dict[Channel, list[TimedWord]]] = []
    known: dict[Channel, None] = {}
    for path in paths:
        system = renamed_channels(read_channels(path), list(known))
        if not system:
            raise InputError(f"{display_name(path)} holds no words; check its path, and the command that wrote it")
        if known and not system.keys() & known.keys():
            raise InputError(
                f"{display_name(path)} shares no recording with the files before it: it has "
                f"'{' '.join(next(iter(system)))}', and they have '{' '.join(next(iter(known)))}'"
            )
        systems.append(system)
        known |= dict.fromkeys(system)
    for path, system in zip(paths, systems, strict=True):
        if silent := [key for key, channel in known if (key, channel) not in system]:
            finding = f"{display_name(path)} has no words for {len(silent)} of the {len(known)} recordings"
            log.warning("%s, and votes for silence there: %s", finding, ", ".join(silent[:10]))
    return systems


def write_combined(out: AnyPath, combined: Mapping[Channel, list[TimedWord]], *, text: bool = False) -> None:
    """Write what `rover` made of `read_ctms`, as CTM or as Kaldi's `text`."""
    if not text:
        write_lines(out, (line for (key, side), words in combined.items() for line in ctm_lines(key, words, side)))
    elif len({key for key, _ in combined}) < len(combined):
        raise InputError("a recording has several channels, which Kaldi's `text` cannot tell apart; drop --text")
    else:
        write_lines(out, (" ".join([key, *(word.label for word in words)]) for (key, _), words in combined.items()))


def _forms(labels: list[str], ignore_case: bool) -> np.ndarray:
    """A number for each label, the same for equal ones, and then NO_WORD."""
    forms: dict[str, int] = {}
    number = {
        label: forms.setdefault(label.casefold() if ignore_case else label, len(forms))
        for label in dict.fromkeys(labels)
    }
    return np.array([*map(number.__getitem__, labels), NO_WORD], np.int32)


def _vote(votes: np.ndarray, words: list[TimedWord], forms: np.ndarray, voting: Voting) -> list[TimedWord | None]:
    """Each slot's winner, spelled as in its first vote and with the mean times and confidence of all of them."""
    values = np.zeros((3, len(words) + 1))
    for field, row in enumerate(values, 1):
        row[:-1] = [word[field] for word in words]  # a missing confidence becomes NaN
    values[2, _SILENT] = voting.null_confidence
    said, given = forms[votes], values[2, votes]
    if voting.method != "count":
        _check_confidences(words, values[2, :-1])
    scores = [_score(said == candidate[:, None], given, voting) for candidate in said.T]
    winners = votes[np.arange(len(votes)), np.argmax(scores, axis=0)]
    agree = said == forms[winners, None]
    means = (np.where(agree, values[:, votes], 0).sum(axis=2) / agree.sum(axis=1)).tolist()
    return [
        None if word == _SILENT else TimedWord(words[word].label, start, end, None if math.isnan(sure) else sure)
        for word, start, end, sure in zip(winners.tolist(), *means, strict=True)
    ]


def _score(agree: np.ndarray, given: np.ndarray, voting: Voting) -> np.ndarray:
    """Of one candidate in each slot, from the votes that `agree` with it and all confidences, both (slots, systems)."""
    share, own = agree.mean(axis=1), np.where(agree, given, 0)
    if voting.method == "count":
        return share
    if voting.method == "maxconf":
        confidence = own.max(axis=1)
    else:
        total = (given if voting.method == "avgconf" else agree).sum(axis=1)
        confidence = own.sum(axis=1) / np.where(total, total, 1)
    return voting.alpha * share + (1 - voting.alpha) * confidence


def _check_confidences(words: list[TimedWord], confidences: np.ndarray) -> None:
    usable = (confidences >= 0) & (confidences <= 1.01)  # lattice posteriors may round to just over 1
    if not usable.all():
        word = words[usable.argmin()]
        found = "none" if word.confidence is None else f"{word.confidence:g}"
        raise InputError(
            f"voting by confidence needs one from 0 to 1 for each word, but '{word.label}' at {word.start:g} s has "
            f"{found}; vote by count instead"
        )


def _in_order(words: Sequence[tuple[Any, ...]]) -> list[TimedWord]:
    return in_spoken_order([word if isinstance(word, TimedWord) else TimedWord(*word) for word in words])


def _pieces(systems: list[list[TimedWord]]) -> Iterator[list[list[TimedWord]]]:
    """Cut wherever the first system makes a long pause, and at some moment in it every other is between words."""
    done, gaps = [0] * len(systems), [_gaps(words) for words in systems]
    for index, (start, end) in enumerate(gaps[0]):
        if end <= start + PAUSE:
            continue
        cuts = [index + 1]
        for words, between, first in zip(systems[1:], gaps[1:], done[1:], strict=True):
            cut, start, end = _cut_within(words, between, first, start, end)
            cuts.append(cut)
        if start < end:
            yield [words[first:cut] for words, first, cut in zip(systems, done, cuts, strict=True)]
            done = cuts
    if any(rest := [words[first:] for words, first in zip(systems, done, strict=True)]):
        yield rest


def _gaps(words: list[TimedWord]) -> list[Gap]:
    """The gap after each word."""
    return list(zip([word.end for word in words], [*(word.start for word in words[1:]), math.inf], strict=False))


def _cut_within(
    words: list[TimedWord], gaps: list[Gap], first: int, start: float, end: float
) -> tuple[int, float, float]:
    """The earliest cut after word `first` in a gap that meets this stretch, and what the two share; empty if none."""
    for index in range(first, len(words)):
        opens, closes = gaps[index]
        if (start < closes and max(start, opens) < min(end, closes)) or words[index].start > end:
            return index + 1, max(start, opens), min(end, closes)
    return first, start, end if first == len(words) else start


def _merged(slots: _Slots, forms: np.ndarray, bounds: np.ndarray) -> _Slots:
    """Add one more system, whose words in piece i are bounds[i]:bounds[i + 1]."""
    refs, hyps = _marked(forms[slots.votes], slots.first), Ragged(forms, bounds[:-1], bounds[1:])
    steps, _, where = align(refs, hyps, _COSTS, locate=True)
    sizes = steps.stop - steps.start
    first = offsets(sizes)
    old, new = where[np.arange(first[-1]) + np.repeat(steps.start - first[:-1], sizes)].T >= 0
    votes = np.full((first[-1], slots.votes.shape[1] + 1), _SILENT)
    votes[old, :-1] = slots.votes
    votes[new, np.where(old[new], -1, 0)] = np.arange(bounds[0], bounds[-1])  # a word that opens a slot leads it
    return _Slots(votes, first)


def _marked(said: np.ndarray, first: np.ndarray) -> Ragged:
    """Each piece as the aligner takes it, with marks around the different forms of a slot."""
    items = np.full((len(said), 2 * said.shape[1] + 1), OR, np.int32)
    items[:, 0], items[:, 1::2], items[:, -1] = OPEN, said, CLOSE
    fresh = np.column_stack([(said[:, :n] != said[:, n, None]).all(axis=1) for n in range(said.shape[1])])
    several = fresh[:, 1:].any(axis=1)
    used = np.column_stack([several, fresh.repeat(2, axis=1)[:, 1:], several])
    bounds = offsets(used.sum(axis=1))[first]
    return Ragged(items[used], bounds[:-1], bounds[1:])
