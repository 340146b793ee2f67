"""Lattices of tiny random recognisers, against a list of all their paths."""

import itertools
import math
from typing import NamedTuple

import numpy as np
import pytest

from seqkit.acoustic.model import Hmms
from seqkit.acoustic.topology import PLACES, STATES
from seqkit.corpus.lexicon import read_lexicon
from seqkit.discriminative import objectives
from seqkit.discriminative.accuracy import TimedPhones, compare
from seqkit.discriminative.building import Utterances, build_lattice
from seqkit.discriminative.competitors import Words, covers_noise
from seqkit.discriminative.state_lattice import StateLattice
from seqkit.discriminative.unigram import Unigram, count_unigram
from seqkit.markov.mixtures import Mixtures, log_likelihoods, scorer
from seqkit.markov.statistics import Occupancy, accumulate, entry_log_likelihoods, moments
from seqkit.search import aligner
from seqkit.search.decoder import Decoder, SearchOptions
from seqkit.search.lattice import NO_WORD, Lattice, Weights
from seqkit.search.transcripts import spell
from tests.search import toys

SCALE, DIM = 0.3, 2
SEEDS = range(6)


class Case(NamedTuple):
    hmms: Hmms
    is_noise: np.ndarray
    mixtures: Mixtures
    unigram: Unigram
    frames: np.ndarray
    said: Utterances
    spellings: list[set[tuple[int, ...]]]  # of each word of the transcripts
    decoded: list[Lattice]
    lattice: StateLattice

    def loglikes(self, mixtures=None):
        """Of the lattice's cells, in float64 and without kernels."""
        mixtures = mixtures or self.mixtures
        distance = (self.frames[:, None] - mixtures.mean.astype(float)) ** 2 / mixtures.variance
        density = mixtures.weight * np.exp(-0.5 * (distance + np.log(2 * np.pi * mixtures.variance)).sum(axis=2))
        return np.log(np.add.reduceat(density, mixtures.first[:-1], axis=1))[self.lattice.frame, self.lattice.pdf]


def make_case(seed, folder):
    """Two utterances of noise, which share a lattice. Odd seeds have triphones, and even ones monophones."""
    rng = np.random.default_rng(seed)
    lexicon = toys.random_lexicon(rng, folder)
    hmms = toys.random_hmms(rng, len(lexicon.phones), 40 * (seed % 2))
    is_noise, pdfs = np.isin(lexicon.phones, lexicon.noises), len(hmms.stay)
    parts = np.tile([0.3, 0.7], pdfs), rng.normal(size=(2 * pdfs, DIM)), rng.uniform(0.5, 2, (2 * pdfs, DIM))
    mixtures = Mixtures(np.arange(0, 2 * pdfs + 1, 2, dtype=np.int32), *(part.astype(np.float32) for part in parts))
    sentences = [rng.choice(toys.WORDS, 2).tolist(), rng.choice(toys.WORDS, 1).tolist()]
    text = spell(lexicon, [np.array([lexicon.find(word) for word in words]) for words in [*sentences, toys.WORDS]])
    unigram, text = count_unigram(text), text.part(0, 2)

    first_frame = np.array([0, 26, 41])
    frames, model = rng.normal(size=(41, DIM)).astype(np.float32), scorer(mixtures)
    labels = aligner.align(hmms, model, frames, first_frame, text, aligner.Beams(1e6)).labels
    said = Utterances(first_frame, text, labels, log_likelihoods(model, frames))
    decoder = Decoder(unigram.network(hmms), Weights(1 / SCALE), SearchOptions(100, 1.5), 1 / SCALE)
    decoded = [decoder.decode([part]).lattice for part in np.split(said.loglikes, first_frame[1:-1])]
    spellings = [
        {tuple(phones) for phones, _ in toys.pronunciations(lexicon, word)} for word in itertools.chain(*sentences)
    ]
    lattice = build_lattice(hmms, is_noise, unigram, said, decoded)
    return Case(hmms, is_noise, mixtures, unigram, frames, said, spellings, decoded, lattice)


@pytest.fixture(scope="module", params=SEEDS)
def case(request, tmp_path_factory):
    return make_case(request.param, tmp_path_factory.mktemp("case"))


def paths(words, node=0):
    if node == len(words.time) - 1:
        return [()]
    return [(arc, *rest) for arc in np.flatnonzero(words.source == node) for rest in paths(words, words.target[arc])]


def timed_words(words, path, start=0):
    spans = ((words.word[arc], *(words.time[[words.source[arc], words.target[arc]]] + start)) for arc in path)
    return tuple((int(word), int(a), int(b)) for word, a, b in spans if b > a)


def cells(lattice, path):
    runs = [run for arc in path for run in range(*lattice.first_run[arc : arc + 2])]
    return [cell for run in runs for cell in range(lattice.start[run], lattice.stop[run])]


def phones_of(unigram, word):
    return tuple(unigram.phone[unigram.first_phone[word] : unigram.first_phone[word + 1]].tolist())


def units_of(unigram, word):
    if word == NO_WORD:
        return [(0, 4)]
    phones = phones_of(unigram, word)
    return list(zip(phones, [3] if len(phones) == 1 else [0, *[1] * (len(phones) - 2), 2], strict=True))


def test_the_lattice_has_the_decoders_paths_and_the_aligned_one_once_each(case):
    words = case.lattice.words
    found = [timed_words(words, path) for path in paths(words)]
    first, second = (
        {timed_words(lattice, path, start) for path in paths(lattice)}
        for lattice, start in zip(case.decoded, case.said.first_frame, strict=False)
    )
    unit, state = np.divmod(case.said.labels, STATES)
    opens = np.isin(unit % PLACES, (0, 3, 4)) & (state == 0) & (np.diff(state, prepend=2) != 0)

    assert len(set(found)) == len(found) > 1
    assert {a + b for a in first for b in second} <= set(found)
    correct = [path for path, arcs in zip(found, paths(words), strict=True) if case.lattice.correct[[*arcs]].all()]
    assert np.flatnonzero(opens).tolist() in [[start for _, start, _ in path] for path in correct]
    for path in correct:
        spoken = [phones_of(case.unigram, word) for word, _, _ in path if word != NO_WORD]
        assert all(phones in allowed for phones, allowed in zip(spoken, case.spellings, strict=True))


def test_each_path_has_the_states_of_its_triphones_at_their_best_times(case):
    lattice, hmms, loglikes = case.lattice, case.hmms, case.said.loglikes.astype(float)
    acoustic = lattice.arc_sums(loglikes[lattice.frame, lattice.pdf]) + lattice.words.acoustic
    every = paths(lattice.words)
    for path in every[:: len(every) // 20 + 1]:
        spans, pdfs = timed_words(lattice.words, path), []
        for start, stop in itertools.pairwise(case.said.first_frame):
            units = [unit for word, a, _ in spans if start <= a < stop for unit in units_of(case.unigram, word)]
            pdfs += toys.pdfs_along(hmms, units)
        assert lattice.frame[cells(lattice, path)].tolist() == list(range(len(loglikes)))
        for arc, (word, start, stop) in zip(path, spans, strict=True):
            states = STATES * len(units_of(case.unigram, word))
            own, pdfs = pdfs[:states], pdfs[states:]
            assert lattice.pdf[lattice.start[slice(*lattice.first_run[arc : arc + 2])]].tolist() == own
            score = np.where(np.arange(len(own)) == 0, loglikes[start, own], -np.inf)
            for row in loglikes[start + 1 : stop]:
                score = (
                    np.maximum(score + hmms.stay[own], np.append(-np.inf, (score + hmms.leave[own])[:-1])) + row[own]
                )
            assert acoustic[arc] == pytest.approx(score[-1] + hmms.leave[own[-1]], abs=1e-4)


def enumerated(case):
    """For each path: its log weight, the cells that it passes, whether it is right, its errors and its accuracy."""
    lattice, loglikes, words = case.lattice, case.loglikes(), case.lattice.words
    every = [list(path) for path in paths(words)]
    passes = np.zeros((len(every), len(loglikes)))
    for row, path in zip(passes, every, strict=True):
        row[cells(lattice, path)] = 1

    def along(values):
        return np.array([values[path].sum(dtype=float) for path in every])

    spoken = words.word != NO_WORD
    language = along(spoken * (case.unigram.logprob[words.word] + math.log(0.5)))
    scores = SCALE * (passes @ loglikes + along(words.acoustic)) + language
    return scores, passes, along(~lattice.correct) == 0, along(lattice.errors), along(lattice.accuracy)


@pytest.mark.parametrize("boost", [0, 0.1])
def test_mmi_equals_enumeration(case, boost):
    scores, passes, right, errors, _ = enumerated(case)
    numerator, denominator = np.exp(scores) * right, np.exp(scores + boost * errors)

    objective, occupancy = objectives.mmi(case.lattice, case.loglikes(), SCALE, boost)

    assert objective == pytest.approx(math.log(numerator.sum() / denominator.sum()), abs=1e-5)
    expected = (numerator / numerator.sum() - denominator / denominator.sum()) @ passes
    np.testing.assert_allclose(occupancy, expected, atol=1e-5)
    assert objective < 0


def test_mpe_equals_enumeration(case):
    scores, passes, _, _, accuracy = enumerated(case)
    posterior = np.exp(scores) / np.exp(scores).sum()

    objective, occupancy = objectives.mpe(case.lattice, case.loglikes(), SCALE)

    assert objective == pytest.approx(posterior @ accuracy, abs=1e-5)
    np.testing.assert_allclose(occupancy, (posterior * (accuracy - posterior @ accuracy)) @ passes, atol=1e-5)


@pytest.mark.parametrize("criterion", [lambda *given: objectives.mmi(*given, 0.1), objectives.mpe], ids=["mmi", "mpe"])
def test_the_statistics_give_the_finite_differences_of_means_variances_and_weights(case, criterion):
    lattice, mixtures, model = case.lattice, case.mixtures, scorer(case.mixtures)
    _, occupancy = criterion(lattice, entry_log_likelihoods(model, case.frames, lattice.frame, lattice.pdf), SCALE)
    entries = Occupancy(lattice.frame, lattice.pdf, occupancy.astype(np.float32))
    count, sums, squares = moments(SCALE * accumulate(model, case.frames, entries)[0])
    mean, variance = mixtures.mean, mixtures.variance
    scatter = squares - 2 * sums * mean + count[:, None] * mean**2
    gradients = {
        "weight": count / mixtures.weight,
        "mean": (sums - count[:, None] * mean) / variance,
        "variance": (scatter / variance - count[:, None]) / (2 * variance),
    }

    rng = np.random.default_rng(0)
    for name, gradient in gradients.items():
        for step in 1e-5 * rng.normal(size=(3, *gradient.shape)):
            moved = (mixtures._replace(**{name: getattr(mixtures, name) + sign * step}) for sign in (1, -1))
            ahead, behind = (criterion(lattice, case.loglikes(other), SCALE)[0] for other in moved)
            assert (ahead - behind) / 2 == pytest.approx((gradient * step).sum(), rel=1e-3, abs=1e-10)
            assert ahead != behind


def test_arcs_add_up_the_errors_and_accuracy_of_their_phones(case):
    lattice, (spoken, state) = case.lattice, np.divmod(case.said.labels, STATES)
    spoken //= PLACES
    segment = np.cumsum((state == 0) & (np.diff(state, prepend=2) != 0))
    for arc, word in enumerate(lattice.words.word):
        errors = accuracy = 0
        for i, phone in enumerate(() if word == NO_WORD else phones_of(case.unigram, word)):
            run = lattice.first_run[arc] + STATES * i
            span = slice(lattice.frame[lattice.start[run]], lattice.frame[lattice.stop[run + STATES - 1] - 1] + 1)
            errors += (spoken[span] != phone).sum()
            touched = {
                (z, said) for z, said in zip(segment[span], spoken[span], strict=True) if not case.is_noise[said]
            }
            shares = [(1 + (said == phone)) * (segment[span] == z).sum() / (segment == z).sum() for z, said in touched]
            accuracy += max(shares, default=0) - 1
        assert lattice.errors[arc] == (0 if lattice.correct[arc] else errors)
        assert lattice.accuracy[arc] == pytest.approx(accuracy, abs=1e-5)


def test_unknown_words_are_covered_by_the_arcs_through_their_middle():
    unigram = Unigram(np.arange(3), np.array([1, 2]), np.zeros(2))  # word 0 is speech, and word 1 is unknown
    reference = Words(np.array([0, 10, 20]), np.array([0, 1]), np.array([1, 2]), np.array([0, 1]))
    arcs = [(0, 1, 0), (0, 1, 1), (0, 2, 0), (0, 3, 0), (1, 2, NO_WORD), (2, 3, NO_WORD)]
    lattice = Lattice(np.array([0, 10, 13, 20]), *np.transpose(arcs), *np.zeros((3, 6)))

    found = covers_noise(lattice, reference, unigram, np.array([True, False, True]))

    assert found.tolist() == [False, False, False, True, False, True]


def test_phone_accuracy_by_hand():
    reference = TimedPhones([1, 2, 0], [0, 10, 20], [10, 20, 30])
    found = [(1, 0, 10), (3, 0, 10), (2, 2, 18), (1, 22, 28), (0, 0, 30)]  # right, wrong, early, inserted, silent

    errors, accuracy = compare(TimedPhones(*zip(*found, strict=True)), reference, np.arange(4) == 0)

    assert errors.tolist() == [0, 10, 8, 6, 0]
    assert accuracy.tolist() == pytest.approx([1, 0, 0.6, -1, 0])


def test_homophones_pool_their_counts_and_variants_share_one(tmp_path):
    (tmp_path / "lexiconp.txt").write_text("too 1.0 T U\ntwo 1.0 T U\nto 1.0 T U\nto 0.25 T A\n")
    lexicon = read_lexicon(tmp_path / "lexiconp.txt")

    unigram = count_unigram(spell(lexicon, list(lexicon.encode({0: ["too", "two"], 1: ["to"]}).values())))

    found = {
        " ".join(lexicon.phones[p] for p in phones_of(unigram, w)): p for w, p in enumerate(np.exp(unigram.logprob))
    }
    assert found == pytest.approx({"T U": 2.8 / 5, "T A": 0.2 / 5})
