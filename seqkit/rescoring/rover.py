"""ROVER (Fiscus, 1997): align the words of several recognisers into slots, and let them vote in each."""

import logging
import math
from collections.abc import Hashable, Iterator, Mapping, Sequence
from typing import Any, Literal, NamedTuple, TypeVar

from seqkit import defaults
from seqkit.errors import InputError
from seqkit.io.ctm import TimedWord, ctm_lines, in_spoken_order, read_channels
from seqkit.io.files import AnyPath, display_name
from seqkit.io.text import write_lines
from seqkit.scoring.edit import SCLITE, Ragged, align
from seqkit.scoring.forms import Channel, renamed_channels
from seqkit.scoring.networks import CLOSE, NO_WORD, OPEN, OR

log = logging.getLogger(__name__)
K = TypeVar("K", bound=Hashable)

Method = Literal["count", "maxconf", "avgconf", "meanconf"]
Slot = list[TimedWord | None]  # one entry for each system, None where it has no word; the earliest wins a tie
Gap = tuple[float, float]  # its start and end, in seconds

PAUSE = 1.0  # seconds; the systems are aligned in pieces between longer pauses

_COSTS = SCLITE._replace(vacancy=1)


class Voting(NamedTuple):
    """A word's score is alpha * its share of the votes + (1 - alpha) * its confidence, or under "count" the share.

    The confidence is the highest that it was given (maxconf), their mean (meanconf, NIST's meth1), or its share of
    all the confidence in the slot (which NIST calls avgconf).
    """

    method: Method = "count"
    alpha: float = defaults.ROVER_ALPHA
    null_confidence: float = defaults.ROVER_NULL_CONFIDENCE  # of a vote for no word


def rover(
    systems: Sequence[Mapping[K, Sequence[tuple[Any, ...]]]], voting: Voting = Voting(), *, ignore_case: bool = True
) -> dict[K, list[TimedWord]]:
    """Combine systems, the best first. Each maps a key to its (word, start, end) or (word, start, end, confidence)."""
    aligned = align_systems(systems, ignore_case=ignore_case)
    return {key: vote(slots, voting) for key, slots in aligned.items()}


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


def align_systems(
    systems: Sequence[Mapping[K, Sequence[tuple[Any, ...]]]], *, ignore_case: bool = True
) -> dict[K, list[Slot]]:
    """The slots of each key, in which equal words are spelled alike. A system that lacks a key heard nothing there."""
    keys = dict.fromkeys(key for system in systems for key in system)
    pieces = [(key, piece) for key in keys for piece in _pieces([_in_order(system.get(key, ())) for system in systems])]
    networks: list[list[Slot]] = [[[word] for word in piece[0]] for _, piece in pieces]
    forms: dict[str, int] = {}
    labels = dict.fromkeys(word[0] for system in systems for words in system.values() for word in words)
    number = {label: forms.setdefault(label.casefold() if ignore_case else label, len(forms)) for label in labels}
    for system in range(1, len(systems)):
        networks = _merged(networks, [piece[system] for _, piece in pieces], system, number)
    aligned: dict[K, list[Slot]] = {key: [] for key in keys}
    for (key, _), slots in zip(pieces, networks, strict=True):
        aligned[key] += slots if len(forms) == len(labels) else [_spelled_alike(slot, number) for slot in slots]
    return aligned


def vote(slots: Sequence[Slot], voting: Voting = Voting()) -> list[TimedWord]:
    """The winners that are words, each with the mean times and confidence of its votes."""
    winners = []
    for slot in slots:
        votes: dict[str | None, list[Any]] = {}
        for word in slot:
            votes.setdefault(word and word.label, []).append(word)
        words = max(votes.values(), key=len) if voting.method == "count" else _surest(list(votes.values()), voting)
        if words[0]:
            (label, *_), starts, ends, confidences = zip(*words, strict=True)
            confidence = None if None in confidences else sum(confidences) / len(words)
            winners.append(TimedWord(label, sum(starts) / len(words), sum(ends) / len(words), confidence))
    return winners


def _surest(candidates: list[Slot], voting: Voting) -> list[Any]:
    """The votes of the candidate whose share and confidence together score highest."""
    voters = sum(map(len, candidates))
    shares = [len(votes) / voters for votes in candidates]
    given = [[_confidence(word) if word else voting.null_confidence for word in votes] for votes in candidates]
    if voting.method == "maxconf":
        confidences = list(map(max, given))
    else:
        total = sum(map(sum, given)) or 1.0
        confidences = [sum(values) / (total if voting.method == "avgconf" else len(values)) for values in given]
    scores = [voting.alpha * a + (1 - voting.alpha) * b for a, b in zip(shares, confidences, strict=True)]
    return candidates[scores.index(max(scores))]


def _confidence(word: TimedWord) -> float:
    if word.confidence is None or not 0 <= word.confidence <= 1.01:  # lattice posteriors may round to just over 1
        found = "none" if word.confidence is None else f"{word.confidence:g}"
        raise InputError(
            f"voting by confidence needs one from 0 to 1 for each word, but '{word.label}' at {word.start:g} s has "
            f"{found}; vote by count instead"
        )
    return word.confidence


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


def _merged(
    networks: list[list[Slot]], heard: list[list[TimedWord]], earlier: int, number: Mapping[str, int]
) -> list[list[Slot]]:
    """Add one more system's words to the slots that `earlier` systems have filled."""
    refs = Ragged.of([_marked(slots, number) for slots in networks])
    hyps = Ragged.of([[number[word.label] for word in words] for words in heard])
    alignments, merged = align(refs, hyps, _COSTS, locate=True), []
    for index, (slots, words) in enumerate(zip(networks, heard, strict=True)):
        old, new, grown = iter(slots), iter(words), list[Slot]()
        for slot, word in alignments.located(index):
            grown.append([next(new), *[None] * earlier] if slot < 0 else [*next(old), None if word < 0 else next(new)])
        merged.append(grown)
    return merged


def _marked(slots: list[Slot], number: Mapping[str, int]) -> list[int]:
    """The slots as the aligner takes them, with marks around the alternatives."""
    items = []
    for slot in slots:
        words = [number[word.label] if word else NO_WORD for word in slot]
        if words.count(words[0]) == len(words):
            items.append(words[0])
        else:
            first, *others = dict.fromkeys(words)
            items += [OPEN, first, *(item for other in others for item in (OR, other)), CLOSE]
    return items


def _spelled_alike(slot: Slot, number: Mapping[str, int]) -> Slot:
    spelling: dict[int, str] = {}
    return [word and word._replace(label=spelling.setdefault(number[word.label], word.label)) for word in slot]
