"""System combination: choosing on held-out lattices which systems should vote, and decoding with them."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from itertools import combinations
from typing import NamedTuple

from seqkit.acoustic.model import AcousticModel
from seqkit.acoustic.systems import System, read_systems
from seqkit.corpus.lexicon import Lexicon
from seqkit.errors import InputError, Tally, UtteranceError
from seqkit.frontend.inputs import widened
from seqkit.frontend.tandem_source import without_tandem
from seqkit.io.files import AnyPath
from seqkit.lm.ngram import NgramModel
from seqkit.pipelines.decoding import Hypothesis, Recogniser, open_speech
from seqkit.pipelines.shards import Shards
from seqkit.pipelines.streams import Stream
from seqkit.rescoring.rover import Voting, rover
from seqkit.search.decoder import SearchOptions
from seqkit.search.lattice import Weights
from seqkit.search.lattice_table import Entry, read_lattices
from seqkit.search.lattice_tasks import map_entries, timed_words

Words = list[tuple[str, float, float, float]]  # each with its start, end and confidence

VOTING = Voting("maxconf", alpha=0.5, null_confidence=1.0)  # a word that only one system hears is seldom right
_FINALISTS = 5  # only the best few systems are tried together, since every further trial fits the held-out set's noise


class Candidate(NamedTuple):
    name: str
    system: System
    lattices: AnyPath  # its own, of the held-out speech


def read_candidate(model: str, lattices: AnyPath) -> Candidate:
    system, *others = read_systems(model)
    if others:
        raise InputError(f"{model} is a combination already; give its systems one by one")
    return Candidate(model, system, lattices)


class Trial(NamedTuple):
    members: tuple[int, ...]  # of the candidates, the best first
    wer: float
    words: dict[str, list[str]]


def choose(
    candidates: Sequence[Candidate], references: Mapping[str, Sequence[str]], most: int, max_skipped: float
) -> tuple[list[System], Trial, list[Trial]]:
    """Tune each system, and try it alone and in groups of up to `most`.

    Returns the systems of the trial with the fewest errors, with their weights; that trial; and all the trials.
    """
    from seqkit.scoring.wer import word_errors

    _check_features(candidates)
    weights, heard = zip(*(_tuned(each.lattices, references, max_skipped) for each in candidates), strict=True)
    keys = sorted(set().union(*heard))  # what one system lacks of these counts against it
    said = {key: references[key] for key in keys}

    def trial(*members: int) -> Trial:
        words = {key: vote([heard[member].get(key, []) for member in members]) for key in keys}
        return Trial(members, word_errors(said, words).wer, words)

    trials = sorted(map(trial, range(len(candidates))), key=lambda each: each.wer)
    finalists = [each.members[0] for each in trials[:_FINALISTS]]
    trials += [trial(*group) for size in range(2, most + 1) for group in combinations(finalists, size)]
    best = min(trials, key=lambda each: each.wer)  # the first of equals, and so the smallest
    return [candidates[i].system._replace(weights=weights[i]) for i in best.members], best, trials


def vote(systems: Sequence[Words]) -> list[str]:
    """ROVER for one utterance."""
    return [word.label for word in rover([{0: words} for words in systems], VOTING, ignore_case=False)[0]]


def _check_features(candidates: Sequence[Candidate]) -> None:
    first, *others = (without_tandem(each.system.model.front_end.source) for each in candidates)
    for candidate, source in zip(candidates[1:], others, strict=True):
        if difference := source.difference(first) or first.difference(source):
            raise InputError(
                f"{candidate.name} and {candidates[0].name} read different features ({difference}). Train them on one "
                "data directory of pasted features, each with its own --columns, or use `seqkit score rover`"
            )


def _tuned(
    lattices: AnyPath, references: Mapping[str, Sequence[str]], max_skipped: float
) -> tuple[Weights, dict[str, Words]]:
    from seqkit.search.tuning import Tuner

    tuner, tally = Tuner(references), Tally(max_skipped)
    sweeps = dict(map_entries(tuner.sweep, read_lattices(lattices, tally=tally), tally))
    tally.check()
    weights, _ = tuner.choose(sweeps)
    entries = (each._replace(weights=weights) for each in read_lattices(lattices, tally=Tally()) if each.key in sweeps)
    return weights, dict(map_entries(partial(timed_words, mbr=True), entries, Tally()))


class Committee(Recogniser):
    """Systems that each decode the speech, and then vote on their minimum Bayes risk words.

    The lattices are those of the first, and it alone takes any further streams.
    """

    def __init__(
        self, systems: Sequence[System], lexicon: Lexicon, lm: NgramModel, options: SearchOptions = SearchOptions()
    ) -> None:
        model, hybrid, weights = systems[0]
        super().__init__(model, lexicon, lm, Weights(*weights or ()), options, hybrid=hybrid)
        self._systems, self._language, self._options = systems, (lexicon, lm), options

    def decode(
        self,
        source: AnyPath,
        tally: Tally | None = None,
        shards: Shards = Shards(),
        beside: AnyPath | None = None,
        *,
        channel: int | None = None,
        allow_upsample: bool = False,
        streams: tuple[Stream, ...] = (),
    ) -> Iterator[Hypothesis]:
        first, *others = self._systems
        plain = without_tandem(first.model.front_end.source)
        with open_speech(source, plain, tally, shards, beside, channel, allow_upsample) as (speech, folder):
            heard = []
            for model, hybrid, weights in others:  # one at a time, so that memory holds few networks and no lattices
                other = Recogniser(model, *self._language, Weights(*weights or ()), self._options, hybrid=hybrid)
                with widened(speech, model.front_end.source, folder) as features:
                    found = other.decode_features(features, folder, shards)
                    heard.append({each.key: _confident(other, each, model) for each in found})
            with widened(speech, first.model.front_end.source, folder) as features:
                for each in self.decode_features(features, folder, shards, streams):
                    own = _confident(self, each, first.model)
                    yield each._replace(words=vote([own, *(words[each.key] for words in heard)]))


def _confident(recogniser: Recogniser, found: Hypothesis, model: AcousticModel) -> Words:
    entry = Entry(found.key, found.lattice, recogniser.words, model.front_end.frame_shift, recogniser.weights)
    try:
        return timed_words(entry, mbr=True)
    except UtteranceError as error:
        raise InputError(f"'{found.key}': {error}; decode with a lower --lattice-beam") from None


def recogniser_for(
    systems: Sequence[System], lexicon: Lexicon, lm: NgramModel, weights: Mapping[str, float], options: SearchOptions
) -> Recogniser:
    """For whatever a model file holds. `weights` are fields of `Weights` that replace the default or tuned ones."""
    chosen = [each._replace(weights=Weights(*each.weights or ())._replace(**weights)) for each in systems]
    if systems[0].weights:
        return Committee(chosen, lexicon, lm, options)
    return Recogniser(systems[0].model, lexicon, lm, Weights(**weights), options, hybrid=systems[0].hybrid)
