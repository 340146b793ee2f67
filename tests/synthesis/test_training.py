"""Training and generation on parameters that are drawn from a known voice, so that the truth is at hand."""

import dataclasses

import numpy as np
import pytest
from scipy.stats import norm

from seqkit.errors import InputError, Tally
from seqkit.io.models import read_model, write_model
from seqkit.synthesis import corpus, generation, mge, occupancy, streams, training
from seqkit.synthesis.clustering import Clustering
from seqkit.synthesis.generation import Controls
from seqkit.synthesis.labels import Labels
from seqkit.synthesis.parameters import Parameters
from seqkit.synthesis.text.contexts import contexts
from seqkit.synthesis.text.reader import new_reader
from seqkit.synthesis.voice import read_voice, write_voice

READER = new_reader(["a i s t"], letters=True)
SIL, A, I, S, T = range(5)  # noqa: E741
SPECTRA = np.random.default_rng(0).normal(0, 1, (5, 5, 4))  # phone, state, dimension


def utterance(rng):
    """An A is twice as long before a T, an I is a fifth higher than an A, and the labels' times are up to 20 ms off."""
    rows = contexts(READER, READER.read(" ".join(rng.choice(list("st")) + rng.choice(list("ai")) for _ in range(5))))
    phone = rows[:, 0]
    frames = rng.integers(2, 5, (len(rows), 5)) + 3 * ((phone == A) & (np.roll(phone, -1) == T))[:, None]
    each = phone.repeat(frames.sum(axis=1))
    mcep = SPECTRA[phone].reshape(-1, 4).repeat(frames.ravel(), axis=0) + rng.normal(0, 0.3, (len(each), 4))
    log_f0 = np.log(np.where(each == I, 150, 100)) + rng.normal(0, 0.01, len(each))
    parameters = Parameters(mcep, log_f0, np.isin(each, (A, I)), rng.uniform(-20, 0, (len(each), 5)), 16000, 80)
    ends = frames.sum(axis=1).cumsum() + rng.integers(-4, 5, len(rows))
    return Labels(rows, ends * 0.005), Parameters.of(parameters.matrix()), frames.ravel()


def joined(utterances):
    labels = {str(n): one[0] for n, one in enumerate(utterances)}
    return corpus.make_corpus(labels, ((str(n), one[1]) for n, one in enumerate(utterances)), Tally())


@pytest.fixture(scope="module")
def data():
    rng = np.random.default_rng(1)
    return joined([utterance(rng) for _ in range(40)])


@pytest.fixture(scope="module")
def voice(data):
    monophones = training.reestimate(training.initialise(READER, data), data, 4)
    return training.cluster(monophones, data, Clustering(1, 1.0))


def spoken(voice, text, **controls):
    rows = contexts(READER, READER.read(text))
    return generation.generate(voice, rows, generation.state_durations(voice, rows), Controls(**controls))


def test_weights_give_the_multi_space_log_likelihood():
    rng = np.random.default_rng(0)
    mean, log_variance, presence = rng.normal(size=(4, 3)), rng.normal(size=(4, 3)), rng.random((4, 3))
    values, present = rng.normal(size=(6, 1, 3)), rng.random((6, 1, 3)) < 0.5
    density = norm.logpdf(values, mean, np.exp(log_variance / 2))

    plain = streams.terms(values[:, 0]) @ streams.Gaussians(mean, log_variance).weights().T
    multi = streams.terms(values[:, 0], present[:, 0]) @ streams.Gaussians(mean, log_variance, presence).weights().T

    np.testing.assert_allclose(plain, density.sum(axis=2), rtol=1e-5)
    expected = np.where(present, np.log(presence) + density, np.log(1 - presence)).sum(axis=2)
    np.testing.assert_allclose(multi, expected, rtol=1e-5)


@pytest.mark.parametrize("geometric", [False, True])
def test_each_iteration_raises_the_likelihood(data, geometric):
    voices = [training.initialise(READER, data[:15], geometric)]
    for _ in range(2):
        voices.append(training.reestimate(voices[-1], data[:15], num_iters=1))

    assert (np.diff([occupancy.gather(voice, data[:15]).loglike for voice in voices]) > 0).all()


def test_the_true_states_are_found_from_rough_labels(voice):
    *labelled, frames = utterance(np.random.default_rng(99))

    found = occupancy.best_durations(voice, *joined([labelled]))

    assert np.mean(found.cumsum() == frames.cumsum()) > 0.9


def test_trees_learn_what_matters_and_stop(voice):
    lengths = [generation.state_durations(voice, contexts(READER, READER.read(text)))[2] for text in ("sasi", "sati")]

    assert np.sum(lengths, axis=1) == pytest.approx([15, 30], abs=1.5)
    assert voice.streams["duration"].tree.leaves <= 5
    assert voice.streams["aperiodicity"].tree.leaves <= 7  # it is noise, and five roots are the least


def test_generated_speech_has_each_phone_s_voicing_and_pitch(voice):
    found = spoken(voice, "sa si", global_variance=0)

    runs = np.split(found.f0, np.flatnonzero(np.diff(found.voiced)) + 1)
    assert [run.mean() for run in runs] == pytest.approx([0, 100, 0, 150, 0], abs=2)


def test_controls(voice):
    plain = spoken(voice, "sa si ta")

    assert len(spoken(voice, "sa si ta", rate=2).f0) == pytest.approx(len(plain.f0) / 2, abs=1)
    np.testing.assert_allclose(spoken(voice, "sa si ta", pitch=-12).f0, plain.f0 / 2, rtol=1e-5)
    assert np.ptp(spoken(voice, "sa si ta", pitch_range=0).f0[plain.voiced]) < 1e-3
    assert spoken(voice, "sa si ta", postfilter=0.5).mcep[:, 2:] == pytest.approx(1.5 * plain.mcep[:, 2:])
    first, again, other = (spoken(voice, "sa si ta", temperature=1, seed=seed).mcep for seed in (1, 1, 2))
    assert (first == again).all()
    assert 0.05 < (first - other).std() < 0.6


def test_global_variance_restores_the_variance_that_averaging_loses(voice, data):
    def variance(weight):
        made = [
            generation.generate(voice, rows, generation.state_durations(voice, rows), Controls(global_variance=weight))
            for rows, _, _ in data
        ]
        return np.mean([one.mcep[15:-15].var(axis=0) for one in made], axis=0)

    natural = np.mean([stretch.parameters.mcep[15:-15].var(axis=0) for stretch in data], axis=0)
    assert (variance(0) < 0.95 * natural).all()
    np.testing.assert_allclose(variance(1), natural, rtol=0.04)


def test_mge_lowers_the_error_on_new_utterances(voice, data):
    rng = np.random.default_rng(5)
    new = [utterance(rng) for _ in range(10)]

    def error(voice):
        plain = Controls(global_variance=0)
        return sum(
            ((generation.generate(voice, labels.contexts, frames, plain).mcep - natural.mcep) ** 2).sum()
            for labels, natural, frames in new
        )

    assert error(mge.train_mge(voice, data, 2)) < error(voice)


def test_long_utterances_are_cut_and_long_waits_shortened():
    frames = np.tile([30, 2, 48], 40)  # the second phone is too short for its states
    frames[60] = 5000
    matrix = np.tile(utterance(np.random.default_rng(0))[1].matrix()[:1], (frames.sum(), 1))
    labels = Labels(np.arange(120)[:, None], frames.cumsum() * 0.005)

    stretches = joined([(labels, Parameters.of(matrix))])

    assert np.concatenate([stretch.contexts[:, 0] for stretch in stretches]).tolist() == list(range(120))
    assert all(len(parameters.mcep) == bounds[-1] <= corpus.MAX_FRAMES for _, bounds, parameters in stretches)
    lengths = np.concatenate([np.diff(stretch.bounds) for stretch in stretches])
    assert lengths.tolist() == [*[30, 5, 45] * 20, corpus.MAX_PHONE_FRAMES, 5, 45, *[30, 5, 45] * 19]


def test_a_voice_comes_back_from_its_file(voice, tmp_path):
    write_voice(tmp_path / "voice.mdl", dataclasses.replace(voice, geometric=True))

    found = read_voice(tmp_path / "voice.mdl")

    assert found.geometric
    np.testing.assert_array_equal(spoken(found, "ti sa").matrix(), spoken(voice, "ti sa").matrix())


@pytest.mark.parametrize(
    ("name", "value"),
    [("pitch.child", 0), ("questions.feature", 999), ("spectrum.table", np.nan), ("duration.table", -1)],
)
def test_a_voice_with_impossible_numbers_is_refused(voice, tmp_path, name, value):
    write_voice(tmp_path / "voice.mdl", voice)
    file = read_model(tmp_path / "voice.mdl")
    arrays = file.arrays | {name: np.full_like(file.arrays[name], value)}
    write_model(tmp_path / "bad.mdl", file.kind, file.version, file.info, arrays)

    with pytest.raises(InputError, match=r"bad\.mdl is damaged"):
        read_voice(tmp_path / "bad.mdl")
