"""Every expected value comes from the model expanded to all its histories."""

import itertools
from collections import Counter

import numpy as np
import pytest

from seqkit.errors import InputError
from seqkit.lm.ngram import read_ngram
from seqkit.markov.chains import Chain
from seqkit.mers.chains import ChainProblem, flows
from seqkit.mers.ngrams import NgramProblem
from seqkit.mers.problem import Options
from seqkit.mers.sentences import sample_of_length

WORDS = ["a", "b", "c", "d", "e"]
TOKENS = [*WORDS, "</s>"]
HISTORIES = [("<s>",), *itertools.product(["<s>", *WORDS], WORDS)]


def write_random_arpa(path, seed, order=3):
    """Random n-grams, so that many lack their prefix or suffix. Probabilities sum to one."""
    rng, listed = np.random.default_rng(seed), {("<s>",): [1e-99, 1]}
    listed |= {(word,): [p, 1] for word, p in zip(TOKENS, rng.dirichlet(np.full(6, 3)), strict=True)}
    for history in [("<s>",), *zip(WORDS), *HISTORIES[1:]]:
        words = [word for word in TOKENS if rng.random() < 0.4][:5]
        if words and len(history) < order:
            listed.setdefault(history, [probability(listed, history[:-1], history[-1]), 1])
            shares = rng.dirichlet(np.ones(len(words) + 1))
            listed[history][1] = shares[-1] / (1 - sum(probability(listed, history[1:], word) for word in words))
            listed |= {(*history, word): [p, 1] for word, p in zip(words, shares, strict=False)}
    text = "\\data\\\n" + "".join(f"ngram {n}={sum(len(g) == n for g in listed)}\n" for n in range(1, order + 1))
    for n in range(1, order + 1):
        text += f"\n\\{n}-grams:\n"
        for ngram, (p, backoff) in listed.items():
            if len(ngram) == n:
                text += f"{np.log10(p):.8f}\t{' '.join(ngram)}" + (
                    f"\t{np.log10(backoff):.8f}\n" if n < order else "\n"
                )
    path.write_text(text + "\n\\end\\\n")
    return path


def probability(listed, history, word):
    if (*history, word) in listed:
        return listed[(*history, word)][0]
    return listed.get(history, [1, 1])[1] * probability(listed, history[1:], word)


def expanded(path):
    """(histories, tokens) probabilities, straight from the file's text."""
    rows = [line.split("\t") for line in path.read_text().splitlines() if "\t" in line]
    logs = {tuple(row[1].split()): [float(row[0]), float([*row, 0][2])] for row in rows}

    def logprob(history, word):
        if (*history, word) in logs:
            return logs[(*history, word)][0]
        return logs.get(history, [0, 0])[1] + logprob(history[1:], word)

    return 10 ** np.array([[logprob(history, word) for word in TOKENS] for history in HISTORIES])


def as_chain(table, mode="stationary"):
    """In sentence mode, one more state and arc come last."""
    end = len(HISTORIES) if mode == "sentence" else 0
    target = [end if word == "</s>" else HISTORIES.index((h[-1], word)) for h in HISTORIES for word in TOKENS]
    source, shares = np.arange(len(HISTORIES)).repeat(6), table / table.sum(axis=1, keepdims=True)
    if not end:
        return Chain(len(HISTORIES), source, np.array(target), shares.ravel())
    return Chain(end + 1, np.append(source, end), np.append(target, end), np.append(shares, 1))


@pytest.mark.parametrize("mode", ["sentence", "stationary"])
@pytest.mark.parametrize(
    ("seed", "order", "method", "alpha"),
    [
        (0, 3, "mers", 1.3),
        (1, 3, "mers", 0.97),
        (2, 3, "mers", 40),
        (3, 3, "temperature", 2),
        (4, 2, "mers", 2),
        (5, 1, "mers", 2),
    ],
)
def test_equals_the_dense_solution(tmp_path, mode, seed, order, method, alpha):
    source = write_random_arpa(tmp_path / "in.arpa", seed, order)
    problem = NgramProblem(read_ngram(source), Options(mode=mode))
    result = problem.simplify(method, alpha)
    problem.write(tmp_path / "out.arpa", result.model)

    given, new = expanded(source), expanded(tmp_path / "out.arpa")
    dense = ChainProblem(as_chain(given, mode)).simplify(method, alpha).model[: given.size].reshape(given.shape)
    assert new.sum(axis=1) == pytest.approx(1, abs=2e-5)
    assert new == pytest.approx(dense, rel=1e-4, abs=1e-12)
    taken = flows(as_chain(dense)).reshape(given.shape)
    per = taken[:, -1].sum() if mode == "sentence" else 1
    rates = -np.sum(taken * np.log(dense)) / per, np.sum(taken * np.log(dense / given)) / per
    assert result[1:3] == pytest.approx(rates, abs=1e-5)


def test_sentences_get_their_probability_to_the_power(tmp_path):
    model = read_ngram(write_random_arpa(tmp_path / "in.arpa", 0))
    problem = NgramProblem(model)
    new = problem.build(problem.simplify("mers", 1.7).model)
    offsets = [new.score(words) - 1.7 * model.score(words) for words in ("", "a", "ebb", "cadaec")]
    assert np.ptp(offsets) < 1e-5


@pytest.mark.parametrize(("order", "clean_order"), [(3, 2), (2, 3), (3, 3)])
def test_divergence_of_a_reference_with_other_ngrams(tmp_path, order, clean_order):
    paths = (
        write_random_arpa(tmp_path / "in.arpa", 0, order),
        write_random_arpa(tmp_path / "clean.arpa", 1, clean_order),
    )
    problem, clean = (NgramProblem(read_ngram(path), Options(mode="stationary")) for path in paths)
    logs = problem.simplify("mers", 1.5).model
    problem.write(tmp_path / "out.arpa", logs)
    ratio = np.log(expanded(paths[1]) / expanded(tmp_path / "out.arpa"))
    assert problem.judge(clean)(logs) == pytest.approx(flows(as_chain(expanded(paths[1]))) @ ratio.ravel(), abs=1e-5)


def test_what_does_not_sum_to_one_is_refused(tmp_path):
    problem = NgramProblem(read_ngram(write_random_arpa(tmp_path / "in.arpa", 0)))
    logs = problem.unchanged().model
    logs.logprob[problem.model.trie.word == problem.model.eos] += 0.01  # as rounding a log near 10,000 can
    with pytest.raises(InputError, match="seven digits"):
        problem.write(tmp_path / "out.arpa", logs)
    problem = NgramProblem(read_ngram(tmp_path / "in.arpa"))
    with pytest.raises(InputError, match="never end"):
        problem.simplify("mers", 0.3)


@pytest.mark.parametrize("length", [1, 3])
def test_sentences_of_a_length_are_drawn_in_proportion(tmp_path, length):
    model = read_ngram(write_random_arpa(tmp_path / "in.arpa", 2))
    sentences, draws = list(itertools.product(WORDS, repeat=length)), 20_000
    chance = 10 ** np.array([model.score(words) for words in sentences])
    expected = draws * chance / chance.sum()
    counts = Counter(map(tuple, sample_of_length(model, length, draws)))
    assert sum(counts[words] for words in sentences) == draws
    assert (np.abs([counts[words] for words in sentences] - expected) < 4 * np.sqrt(expected) + 2).all()
    assert list(sample_of_length(model, length, 9))[:4] == list(sample_of_length(model, length, 4))


def test_a_real_model_in_kenlm(shared, tmp_path):
    kenlm = pytest.importorskip("kenlm")
    source = shared / "data/librispeech/lm.arpa.gz"
    problem = NgramProblem(given := read_ngram(source))
    result = problem.simplify("mers", 1.2)
    assert result.details["words_per_sentence"] == pytest.approx(2.10, abs=0.005)
    problem.write(tmp_path / "out.arpa", result.model)
    assert read_ngram(tmp_path / "out.arpa").counts == given.counts

    model, state, after = kenlm.Model(str(tmp_path / "out.arpa")), kenlm.State(), kenlm.State()
    model.BeginSentenceWrite(state)
    for word in ["ONE", "OF", "THE", "KNIT"]:
        total = sum(10 ** model.BaseScore(state, other, after) for other in given.words if other != "<s>")
        assert total == pytest.approx(1, abs=1e-5)
        model.BaseScore(state, word, after)
        state, after = after, state
