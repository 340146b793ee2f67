import itertools

import numpy as np
import pytest

from seqkit.errors import InputError
from seqkit.search import ctc, decoder, lattice
from seqkit.search.decoder import Decoder, SearchOptions
from seqkit.search.lattice import Weights
from seqkit.search.network import build_network, empty_cache
from seqkit.search.units import TiedStates
from tests.search import toys

WIDE = SearchOptions(beam=1e4, lattice_beam=2.0, max_active=10**6)


def toy_recogniser(seed, folder):
    rng = np.random.default_rng(seed)
    lexicon, (lm, logprob) = toys.random_lexicon(rng, folder), toys.random_lm(rng, folder, order=1 + seed % 4)
    hmms = toys.random_hmms(rng, len(lexicon.phones), leaves=rng.choice([0, 25, 80]))
    return rng, lexicon, lm, logprob, hmms, build_network(TiedStates(hmms), lexicon, lm)


def path_totals(found, weights, words):
    """The best total and LM score of each word string in a lattice, by walking every path."""
    best = {}

    def walk(node, said, total, lm):
        if node == len(found.time) - 1:
            best[said] = max(best.get(said, (-np.inf, 0)), (total, lm))
        for arc in np.flatnonzero(found.source == node):
            word = tuple(lattice.spell(found.word[arc : arc + 1], words))
            language = found.lm[arc] + found.lexical[arc] - weights.word_penalty * len(word)
            walk(
                found.target[arc],
                said + word,
                total + found.acoustic[arc] + weights.lm_weight * language,
                lm + found.lm[arc],
            )

    walk(0, (), 0.0, 0.0)
    return best


@pytest.mark.parametrize("seed", range(24))
def test_a_wide_beam_equals_exhaustive_search(seed, tmp_path):
    rng, lexicon, lm, logprob, hmms, network = toy_recogniser(seed, tmp_path)
    weights = Weights(rng.uniform(0.3, 2), rng.uniform(-3, 0.5))
    loglikes = 4 * rng.normal(size=(rng.integers(12, 18), len(hmms.stay))).astype(np.float32)
    exhaustive = {}
    for words in toys.sentences(len(loglikes) // 3):
        for units, lexical in toys.phone_strings(lexicon, words, len(loglikes) // 3):
            language = logprob(words) + lexical - weights.word_penalty * len(words)
            total = toys.chain_score(hmms, units, loglikes) + weights.lm_weight * language
            exhaustive[words] = max(total, exhaustive.get(words, -np.inf))

    found = Decoder(network, weights, WIDE, scale=4).decode([loglikes])

    best = tuple(lattice.spell(found.lattice.word[lattice.best_path(found.lattice, weights)], lm.words))
    paths = path_totals(found.lattice, weights, lm.words)
    assert found.complete
    assert found.score == pytest.approx(max(exhaustive.values()), abs=1e-3)
    assert found.score == pytest.approx(exhaustive[best], abs=1e-3) == paths[best][0]
    assert found.lattice.time[[0, -1]].tolist() == [0, len(loglikes)]
    for words, (total, lm_score) in paths.items():  # the other paths are real too, though perhaps not at their best
        assert total <= exhaustive[words] + 1e-3
        assert lm_score == pytest.approx(logprob(words), abs=1e-4)


@pytest.mark.parametrize("seed", [1, 2, 3])
def test_neither_blocks_nor_full_buffers_change_the_lattice(seed, tmp_path, monkeypatch):
    rng, _, _, _, hmms, network = toy_recogniser(seed, tmp_path)
    loglikes = 3 * rng.normal(size=(3000, len(hmms.stay))).astype(np.float32)
    options = SearchOptions(beam=2, lattice_beam=0.5, max_active=40, min_active=5)
    expected = Decoder(network, Weights(1.5), options).decode([loglikes])

    monkeypatch.setattr(decoder, "_CACHED_NODES", 16)
    monkeypatch.setattr(decoder, "_TRACES", 16)
    cramped = Decoder(network, Weights(1.5), options)
    cramped._cache = empty_cache(16)
    cramped._tokens = cramped._tokens._replace(
        **{n: getattr(cramped._tokens, n)[:2] for n in ("active", "exits", "traces")}
    )
    cramped.decode([loglikes[:70]])
    found = cramped.decode(np.array_split(loglikes, 37))

    assert len(cramped._tokens.traces) < 20 * len(found.lattice.source)
    assert found.score == expected.score
    np.testing.assert_equal(found.lattice, expected.lattice)


@pytest.mark.parametrize("lm_weight", [12, 30])
def test_the_lattice_beam_has_the_units_of_pruning(lm_weight, tmp_path):
    rng, _, _, _, hmms, network = toy_recogniser(1, tmp_path)
    loglikes, weights = 3 * rng.normal(size=(200, len(hmms.stay))), Weights(lm_weight)

    found = Decoder(network, weights, SearchOptions(lattice_beam=2)).decode([loglikes]).lattice

    just_outside, just_inside = (len(lattice.prune(found, weights, beam).word) for beam in (2.01, 1.8))
    assert just_inside < just_outside == len(found.word)


def test_two_frames_hold_no_word(tmp_path):
    _, _, _, _, hmms, network = toy_recogniser(0, tmp_path)

    found = Decoder(network, Weights(), SearchOptions()).decode([np.zeros((2, len(hmms.stay)))])

    assert not found.complete
    assert found.lattice.word.tolist() == [lattice.NO_WORD]


def test_the_wrong_number_of_columns_is_refused(tmp_path):
    network = toy_recogniser(0, tmp_path)[-1]

    with pytest.raises(InputError, match=f"{network.columns} columns"):
        Decoder(network, Weights(), SearchOptions()).decode([np.zeros((9, network.columns - 1))])


def test_a_lexicon_and_lm_with_no_words_in_common_are_refused(tmp_path):
    _, _, lm, _, hmms, _ = toy_recogniser(0, tmp_path)
    (tmp_path / "other.txt").write_text("yksi A\nkaksi B\n")

    with pytest.raises(InputError, match=r"only 0 in common.*kaksi"):
        build_network(TiedStates(hmms), toys.read_lexicon(tmp_path / "other.txt"), lm)


@pytest.mark.parametrize("seed", range(16))
def test_ctc_equals_trying_every_labelling(seed, tmp_path):
    rng = np.random.default_rng(seed)
    tokens = ["A", "<blank>", "B"] + ["|"] * (seed % 2)
    lexicon, (lm, logprob) = toys.random_lexicon(rng, tmp_path, ("A", "B")), toys.random_lm(rng, tmp_path, order=3)
    loglikes, weights = ctc.log_posteriors(3 * rng.normal(size=(7, len(tokens)))), Weights(0.5, -1.0)
    acoustic = {}
    for labels in itertools.product(range(len(tokens)), repeat=len(loglikes)):
        text = "".join(tokens[label] for label, _ in itertools.groupby(labels) if label != 1)
        if labels[0] == 1:  # a pause begins with a blank, and may hold one more separator
            text = text.removeprefix("|")
        text = text.replace("||", "|")
        acoustic[text] = max(acoustic.get(text, -np.inf), loglikes[range(len(labels)), labels].sum())
    totals = []

    def extend(words, text, lexical):
        if text in acoustic:
            totals.append(
                acoustic[text] + weights.lm_weight * (logprob(words) + lexical - weights.word_penalty * len(words))
            )
        for word in toys.WORDS if len(text) < len(loglikes) else ():
            for phones, share in toys.pronunciations(lexicon, word):
                extend(
                    (*words, word),
                    text + "".join(lexicon.phones[p] for p in phones) + "|" * (seed % 2),
                    lexical + share,
                )

    extend((), "", 0.0)

    found = Decoder(build_network(*ctc.for_tokens(lexicon, tokens), lm), weights, WIDE, scale=1).decode([loglikes])

    assert found.score == pytest.approx(max(totals), abs=1e-3)


@pytest.mark.parametrize("text", ["<pad>\n|\nÉ\n", "É 2\r\n<pad> 0\r\n| 1\r\n", '{"|": 1, "<pad>": 0,\n "\\u00c9": 2}'])
def test_token_lists_in_each_form(text, tmp_path):
    (tmp_path / "tokens").write_text(text, encoding="utf-8")

    assert ctc.read_ctc_tokens(tmp_path / "tokens") == ["<pad>", "|", "É"]


@pytest.mark.parametrize("text", ["a 0\nb 2\n", "a\na\n", '{"a": "b"}', "a 0\nb\n", ""])
def test_broken_token_lists_are_refused(text, tmp_path):
    (tmp_path / "tokens").write_text(text)

    with pytest.raises(InputError, match="not a list of CTC tokens"):
        ctc.read_ctc_tokens(tmp_path / "tokens")
