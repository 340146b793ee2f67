"""Recurrent models as they are used: with random weights, and without PyTorch."""

import itertools
import math
import subprocess
import sys
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from seqkit.errors import InputError
from seqkit.io.models import read_model, write_model
from seqkit.lm.interpolation import Interpolation, tune_weights
from seqkit.lm.kinds import read_language_model
from seqkit.lm.kneser_ney import KneserNeyOptions, train_ngram
from seqkit.lm.ngram import write_ngram
from seqkit.lm.rnn import model as rnn
from seqkit.lm.rnn.batches import LONGEST, Batches
from seqkit.lm.rnn.design import Design
from seqkit.lm.sampling import sample

WORDS = ["<unk>", "x", "y", "</s>", *"abcdef"]


def random_model(layers=2, seed=0):
    """Its symbols fall into three groups: the rare words and </s>, then a to d, then e and f."""
    design, rng = Design(8, 5, layers, head=2), np.random.default_rng(seed)
    weights = {name: rng.standard_normal(shape, np.float32) for name, shape in design.shapes().items()}
    weights["bias"][3] += 1  # short sentences
    return rnn.RnnModel(WORDS, np.array([1, 1, 2]), design, weights)


MODEL = random_model()


def next_words(history):
    """The probability of each of WORDS under MODEL, by the textbook's formulas."""
    w = {name: weight.astype(float) for name, weight in MODEL.weights.items()}
    outputs, memories = np.zeros((2, 2, 5))
    for word in ["</s>", *history]:
        x = w["table"][max(WORDS.index(word) if word in WORDS else 0, 2)]
        for n in range(2):
            i, f, g, o = np.split(w[f"{n}.input"] @ x + w[f"{n}.recurrent"] @ outputs[n] + w[f"{n}.bias"], 4)
            memories[n] = memories[n] / (1 + np.exp(-f)) + np.tanh(g) / (1 + np.exp(-i))
            x = outputs[n] = np.tanh(memories[n]) / (1 + np.exp(-o))
    head, middle, tail = (odds / odds.sum() for odds in np.split(np.exp(w["table"] @ x + w["bias"]), [4, 8]))
    return dict(
        zip(WORDS, [*head[2] * np.array([0.25, 0.25, 0.5]), head[3], *head[0] * middle, *head[1] * tail], strict=True)
    )


def tokens_of(sentences, words=WORDS):
    return np.array([words.index(w) if w in words else -1 for s in sentences for w in [*s, "</s>"]], np.int32)


@pytest.fixture
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "text").write_text("a b\nb a z\na\nz z a\n")
    rnn.write_rnn("rnn.mdl", MODEL)
    write_ngram("lm.arpa", train_ngram(["text"], KneserNeyOptions(order=2)))
    return tmp_path


@given(st.lists(st.lists(st.sampled_from(["a", "b", "e", "f", "y", "<unk>", "new"]), max_size=5), max_size=8))
def test_sentences_that_share_prefixes_score_as_each_does_alone(sentences):
    expected = []
    for sentence in sentences:
        for n, word in enumerate([*sentence, "</s>"]):
            expected.append(math.log10(next_words(sentence[:n])[word.replace("new", "<unk>")]))
    assert MODEL.logprobs(tokens_of(sentences)) == pytest.approx(expected, abs=1e-4)


def test_the_sizes_of_batches_do_not_matter(monkeypatch):
    tokens = tokens_of(itertools.product("abex", repeat=4))
    whole = MODEL.logprobs(tokens)
    monkeypatch.setattr(rnn, "_SENTENCES", 200)
    monkeypatch.setattr(rnn, "_LOGITS", 1)
    assert MODEL.logprobs(tokens) == pytest.approx(whole, abs=1e-5)


def test_a_shared_prefix_is_read_once(monkeypatch):
    read, step = [], rnn.RnnModel._step
    monkeypatch.setattr(rnn.RnnModel, "_step", lambda *given: read.append(len(given[3])) or step(*given))
    MODEL.logprobs(tokens_of(["abc", "abd", "abc", "ab"]))
    assert sum(read) == len(["", "a", "ab", "abc", "abd"])


class Parrot:
    """A model of whole sentences, which all but always says "a"."""

    whole_sentences, eos, unknown, vocabulary = True, MODEL.eos, 0, MODEL.vocabulary

    def logprobs(self, tokens):
        ends = np.flatnonzero(tokens == self.eos)
        logprobs = np.zeros(len(tokens))
        logprobs[ends] = np.where((np.diff(ends, prepend=-1) == 2) & (tokens[ends - 1] == WORDS.index("a")), 0, -99)
        return logprobs

    def sample(self, *, seed, max_words):
        return itertools.repeat(["a"])


@pytest.mark.parametrize("partner", [None, "lm.arpa", "parrot"])
def test_sentences_are_drawn_as_often_as_they_are_scored(partner, files):
    other = Parrot() if partner == "parrot" else partner and read_language_model(partner)
    model, count = Interpolation([MODEL, other], [0.7, 0.3]) if other else MODEL, 20_000
    drawn = Counter(map(tuple, itertools.islice(sample(model, max_words=3), count)))
    assert max(map(len, drawn)) == 3
    words = [word for word in model.words if word not in ("<s>", "</s>")]
    for sentence in (sentence for length in range(3) for sentence in itertools.product(words, repeat=length)):
        expected = count * 10 ** model.logprobs(tokens_of([sentence], model.words)).sum()
        assert abs(drawn[sentence] - expected) < 4 * expected**0.5 + 2, sentence


def test_tuning_finds_the_shares_that_made_a_text(files):
    models = [MODEL, read_language_model("lm.arpa")]
    sentences = itertools.islice(sample(Interpolation(models, [0.25, 0.75])), 3000)
    (files / "dev").write_text("".join(f"<s> {' '.join(sentence)}\n" for sentence in sentences))
    assert tune_weights(models, "dev") == pytest.approx([0.25, 0.75], abs=0.03)


def test_the_commands_agree_on_an_interpolation(seqkit, files):
    ngram = read_language_model("lm.arpa")
    of_ngram = 10 ** ngram.logprobs(tokens_of([["a", "z"]], ngram.words))
    of_rnn = np.array([next_words([])["a"], 0, next_words(["a", "z"])["</s>"]])  # z is the n-gram's alone
    expected = np.log10(0.6 * of_rnn + 0.4 * of_ngram).sum()
    (files / "line").write_text("a z\n")
    (files / "lists").write_text("u\t1\t0\t<s> a z </s>\n")
    both = ["--mix=0.6,0.4", "--lm=lm.arpa", "rnn.mdl"]
    assert float(seqkit("lm", "score", *both, "line").out.split()[1]) == pytest.approx(expected, abs=1e-4)
    assert f"{10 ** (-expected / 3):.4f}"[:4] in seqkit("lm", "perplexity", *both, "line").out
    scored = seqkit("nbest", "score", "--lm=rnn.mdl", *both[:2], "lists").out.splitlines()[1].split("\t")
    assert float(scored[3]) == pytest.approx(expected * math.log(10), abs=1e-3)
    alone = seqkit("nbest", "score", "--lm=rnn.mdl", "lists").out.splitlines()[1].split("\t")
    assert float(alone[4]) == 1  # z, but not <s>
    assert (
        seqkit("lm", "sample", *both).out
        == seqkit("lm", "sample", *both).out
        != seqkit("lm", "sample", "--seed=1", *both).out
    )
    assert "mix" in seqkit("lm", "perplexity", "--tune=text", *both[1:], "line").out
    assert "needs a second model" in seqkit("lm", "perplexity", "--tune=text", "rnn.mdl", "line", status=2).err
    assert "give 2 weights" in seqkit("lm", "sample", "--mix=1", *both[1:], status=1).err


@pytest.mark.parametrize(
    "command",
    [
        "lm copy rnn.mdl out",
        "lm prune --size=9 rnn.mdl out",
        "lm mix --tune=text lm.arpa rnn.mdl out",
        "lattice rescore rnn.mdl text out",
    ],
)
def test_what_needs_an_ngram_model_says_so(command, seqkit, files):
    error = seqkit(*command.split(), status=1).err
    assert "rnn.mdl is a recurrent language model" in error
    assert "nbest score" in error


@pytest.mark.parametrize(
    ("design", "arrays"),
    [
        ({"layers": 10**9}, {}),
        ({"head": 0}, {}),
        ({"width": 5.0}, {}),
        ({"symbols": 7}, {}),
        ({"depth": 1}, {}),
        ({}, {"rare_counts": np.array([1, 0, 1])}),
        ({}, {"bias": np.full(10, np.nan, np.float32)}),
        ({}, {"spellings": np.frombuffer("\n".join([*WORDS[::-1], ""]).encode(), np.uint8)}),
    ],
)
def test_a_model_that_makes_no_sense_is_refused(design, arrays, files):
    stored = read_model("rnn.mdl")
    write_model("bad.mdl", rnn.KIND, rnn.VERSION, {"design": stored.info["design"] | design}, stored.arrays | arrays)
    with pytest.raises(InputError, match="damaged"):
        read_language_model("bad.mdl")


@pytest.mark.process
def test_only_training_needs_pytorch(files):
    program = """if True:
        import sys
        sys.modules["torch"] = None
        from seqkit.cli.main import main
        print([main(line.split()) for line in ("lm score rnn.mdl text", "lm sample rnn.mdl", "lm train-rnn text new")])
    """
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True)
    assert done.stdout.endswith("[0, 0, 1]\n")
    assert "pip install 'seqkit[neural]'" in done.stderr


@given(st.lists(st.integers(1, 20) | st.integers(LONGEST - 1, 3 * LONGEST), min_size=1), st.integers(1, 300))
def test_an_epoch_predicts_every_token_once(lengths, size):
    batches = Batches(np.isin(np.arange(1, sum(lengths) + 1), np.cumsum(lengths)), size, 2)
    epoch = batches.shuffled(np.random.default_rng(0))
    assert len(epoch) == len(batches)
    assert all(1 <= len(batch) <= 2 for batch in epoch)
    grids = [part.places() for batch in epoch for part in batch]
    assert sorted(np.concatenate([places[real] for places, real in grids])) == list(range(sum(lengths)))
    assert all(real.size <= size or real.shape[1] == 1 for _, real in grids)
