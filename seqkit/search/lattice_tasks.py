"""What the lattice commands do with one stored lattice, and the loop that runs them over a table."""

import functools
import logging
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from seqkit.errors import InputError, Tally, UtteranceError
from seqkit.jobs.batches import batched
from seqkit.native.threads import ordered_map
from seqkit.search.lattice import NO_WORD, Weights, best_path, spell
from seqkit.search.lattice_table import Entry

if TYPE_CHECKING:
    from seqkit.lm.ngram import NgramModel

log = logging.getLogger(__name__)
R = TypeVar("R")

NBEST_COLUMNS = ("acoustic", "lm", "lexical")
_BATCH_ARCS = 20_000  # so that handing work to a thread costs little beside the work


def map_entries(function: Callable[[Entry], R], entries: Iterable[Entry], tally: Tally) -> Iterator[tuple[str, R]]:
    """Each key with its result, in order, from the thread pool. A lattice that raises `UtteranceError` is skipped."""

    def attempt(entry: Entry) -> R | UtteranceError:
        try:
            return function(entry)
        except UtteranceError as error:
            return error

    batches = batched(entries, lambda entry: len(entry.lattice.word) + 100, _BATCH_ARCS)
    for results in ordered_map(lambda batch: [(entry.key, attempt(entry)) for entry in batch], batches):
        for key, result in results:
            if isinstance(result, UtteranceError):
                tally.skip(key, result)
            else:
                tally.done += 1
                yield key, result


def summarise(entries: Iterable[Entry]) -> dict[str, Any]:
    """The size of a table of lattices, and the weights that it stores."""
    count, nodes, arcs, seconds, words, weights = 0, 0, 0, 0.0, set[str](), set[Weights]()
    for entry in entries:
        count, nodes, arcs = count + 1, nodes + len(entry.lattice.time), arcs + len(entry.lattice.word)
        seconds += int(entry.lattice.time.max(initial=0)) * entry.frame_shift
        words.update(entry.words)
        weights.add(entry.weights)
    figures = {"entries": count, "nodes": nodes, "arcs": arcs, "seconds": seconds, "distinct_words": len(words)}
    return figures | (weights.pop()._asdict() if len(weights) == 1 else {})


def best_words(entry: Entry, mbr: bool = False) -> list[str]:
    if not mbr:
        return spell(entry.lattice.word[best_path(entry.lattice, entry.weights)], entry.words)
    from seqkit.search.mbr import decode_words

    return spell(decode_words(entry.lattice, entry.weights).word, entry.words)


def timed_words(entry: Entry, mbr: bool) -> list[tuple[str, float, float, float]]:
    """Each word with its start and end in seconds, and its confidence."""
    from seqkit.search.mbr import decode_words

    if not entry.lattice.time.any():
        raise UtteranceError("its lattice has no times")
    found = decode_words(entry.lattice, entry.weights, mbr=mbr)
    start, end = (found.start * entry.frame_shift).tolist(), (found.end * entry.frame_shift).tolist()
    return list(zip(spell(found.word, entry.words), start, end, found.confidence.tolist(), strict=True))


def nbest_list(entry: Entry, count: int) -> tuple[list[list[float]], list[str]]:
    """The `NBEST_COLUMNS` of the best distinct word strings, and the strings."""
    from seqkit.search.nbest import nbest_paths

    lattice = entry.lattice
    paths = nbest_paths(lattice, entry.weights, count)
    ids = lattice.word[paths.arcs]
    spoken = ids != NO_WORD
    words = np.array(entry.words, object)[ids[spoken]].tolist()
    ends = np.cumsum(spoken)[paths.first[1:] - 1].tolist()
    strings = [" ".join(words[start:end]) for start, end in zip([0, *ends], ends, strict=False)]
    return [(paths.sums(getattr(lattice, name)) + 0.0).tolist() for name in NBEST_COLUMNS], strings


def reference_of(entry: Entry, references: Mapping[str, Sequence[str]]) -> Sequence[str]:
    if entry.key not in references:
        raise UtteranceError(f"it has no reference; those have keys such as '{next(iter(references), '')}'")
    return references[entry.key]


def oracle_words(entry: Entry, reference: Sequence[str]) -> list[str]:
    from seqkit.corpus.lexicon import Spellings
    from seqkit.corpus.lexicon_text import SENTENCE_MARKS
    from seqkit.search.oracle import oracle_path

    find = Spellings(entry.words).find
    ids = [-2 if (found := find(word)) is None else found for word in reference if word not in SENTENCE_MARKS]
    return spell(entry.lattice.word[oracle_path(entry.lattice, entry.weights, np.array(ids))], entry.words)


class Rescorer:
    """Gives lattices the scores of `model`, after taking those of `old` out of merged graph scores."""

    def __init__(self, model: "NgramModel", old: "NgramModel | None" = None) -> None:
        from seqkit.corpus.lexicon import Spellings

        self.model, self.old = model, old
        self._find = {lm: functools.cache(Spellings(lm.words, lm.index).find) for lm in (model, old) if lm}
        self._seen: set[str] = set()

    def __call__(self, entry: Entry) -> Entry:
        from seqkit.search.expansion import rescore, separate_lm

        lattice = entry.lattice
        self._seen.update(entry.words)
        if self.old:
            lattice = separate_lm(lattice, self._ids(entry.words, self.old), self.old)
        elif entry.merged:
            raise InputError(
                f"the lattice of '{entry.key}' comes from Kaldi, which merges LM, transition and pronunciation costs; "
                "pass --old-lm with the ARPA model that it was decoded with"
            )
        return entry._replace(lattice=rescore(lattice, self._ids(entry.words, self.model), self.model), merged=False)

    def _ids(self, words: Sequence[str], model: "NgramModel") -> list[int]:
        return [-1 if found is None else found for found in map(self._find[model], words)]

    def check_words(self) -> None:
        """Report the words so far that the models lack, and raise `InputError` if that is most of them."""
        for model, find in self._find.items():
            if missing := sorted(word for word in self._seen if find(word) is None):
                name = "the language model" if model is self.model else "--old-lm"
                finding = f"{name} lacks {len(missing)} of the lattices' {len(self._seen)} words"
                finding += f" ({', '.join(missing[:5])})"
                if len(missing) > 0.5 * len(self._seen):
                    raise InputError(f"{finding}. Is it for their language and spelling? Kaldi's numbers need --words")
                log.warning("%s, which are scored as unknown", finding)
