import numpy as np
import pytest

from seqkit.acoustic.topology import UNALIGNED, segments
from seqkit.markov.mixtures import log_likelihoods, scorer, single_gaussians
from seqkit.search.aligner import Beams, align, align_evenly, expect
from seqkit.search.transcripts import spell
from tests.search import toys

WIDE = Beams(np.inf, 0)


def toy_problem(seed, folder, lengths):
    rng = np.random.default_rng(seed)
    lexicon = toys.random_lexicon(rng, folder)
    hmms = toys.random_hmms(rng, len(lexicon.phones), leaves=rng.choice([0, 60]))
    model = scorer(single_gaussians(3 * rng.normal(size=(len(hmms.stay), 2)), np.ones((len(hmms.stay), 2))))
    texts = [rng.choice(toys.WORDS, count).tolist() for count in range(len(lengths))]
    transcripts = spell(lexicon, list(lexicon.encode(dict(enumerate(texts))).values()))
    return lexicon, texts, (hmms, model, rng.normal(size=(sum(lengths), 2)), np.cumsum([0, *lengths]), transcripts)


@pytest.mark.parametrize("seed", range(12))
def test_alignment_and_expectation_equal_trying_every_pronunciation_and_pause(seed, tmp_path):
    lexicon, texts, problem = toy_problem(seed, tmp_path, [5, 16, 28, 39])
    hmms, model, frames, first, _ = problem

    best, total = align(*problem, WIDE), expect(*problem, WIDE)

    for i, words in enumerate(texts):
        loglikes = log_likelihoods(model, frames[first[i] : first[i + 1]]).astype(float)
        ways = list(toys.phone_strings(lexicon, words, len(loglikes) // 3))
        scores = [toys.chain_score(hmms, units, loglikes) + 10 * logprob for units, logprob in ways]
        sums = [toys.chain_score(hmms, units, loglikes, np.logaddexp) + 10 * logprob for units, logprob in ways]
        found = segments(best.labels[first[i] : first[i + 1]]).triphones
        chosen = [
            score
            for (units, _), score in zip(ways, scores, strict=True)
            if units == list(zip(found.phone, found.place, strict=True))
        ]
        assert best.loglike[i] == pytest.approx(max(scores), abs=1e-4) == max(chosen)
        assert total.loglike[i] == pytest.approx(np.logaddexp.reduce(sums), abs=1e-4)
    np.testing.assert_allclose(np.bincount(total.occupancy.frame, total.occupancy.weight), 1, atol=1e-4)
    assert total.visits[0] == pytest.approx(total.visits[2], abs=1e-4)  # whoever enters a pause leaves it


def test_an_utterance_too_short_for_its_words_is_left_unaligned(tmp_path):
    _, _, problem = toy_problem(0, tmp_path, [2, 30, 5, 60])

    for result in (align(*problem, Beams()), align_evenly(problem[4], problem[3])):
        assert np.isfinite(result.loglike).tolist() == [False, True, False, True]
        assert (result.labels == UNALIGNED).tolist() == np.repeat([True, False, True, False], [2, 30, 5, 60]).tolist()


def test_the_retry_beam_finds_what_the_first_one_loses(tmp_path):
    _, _, problem = toy_problem(1, tmp_path, [9, 40, 40, 40])

    assert np.isinf(align(*problem, Beams(1e-3, 0)).loglike).any()
    assert np.isfinite(align(*problem, Beams(1e-3, 1e3)).loglike).all()
    assert np.isfinite(expect(*problem, Beams(1e-3, 1e3)).loglike).all()


def test_an_even_alignment_gives_each_state_the_same_time(tmp_path):
    lexicon, (_, (word,)), problem = toy_problem(2, tmp_path, [6, 200])

    found = segments(align_evenly(problem[4], problem[3]).labels[6:])

    assert found.triphones.phone.tolist() == [0, *min((p for p, _ in toys.pronunciations(lexicon, word)), key=len), 0]
    assert np.ptp(found.duration) <= 1
