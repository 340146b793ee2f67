import numpy as np
import pytest

from seqkit.mers.kinds import open_problem
from seqkit.mers.problem import Options
from seqkit.mers.voices import _entropy_rate
from seqkit.synthesis import training
from seqkit.synthesis.trajectories import trajectory
from seqkit.synthesis.voice import read_voice, write_voice
from tests.synthesis.test_training import READER, joined, spoken, utterance


def test_samples_move_towards_the_likeliest_trajectory(tmp_path):
    data = joined([utterance(np.random.default_rng(seed)) for seed in range(6)])
    write_voice(tmp_path / "in.mdl", voice := training.initialise(READER, data))
    problem = open_problem(tmp_path / "in.mdl", Options(duration_alpha=2))
    problem.write(tmp_path / "out.mdl", problem.simplify("mers", 9).model)
    new = read_voice(tmp_path / "out.mdl")

    likeliest, sample = (spoken(voice, "sati", temperature=temperature).mcep for temperature in (0, 1))
    assert spoken(new, "sati").mcep == pytest.approx(likeliest, abs=1e-4)
    assert spoken(new, "sati", temperature=1).mcep == pytest.approx(likeliest + (sample - likeliest) / 3, abs=1e-4)
    change = new.streams["duration"].table - voice.streams["duration"].table
    assert not change[:, 0].any() and change[:, 1] == pytest.approx(-np.log(2), abs=1e-5)


def test_entropy_rate_is_that_of_a_long_trajectory():
    variance = np.array([[2.0, 0.3, 0.1]])
    factor = trajectory(np.zeros((200, 3)), np.tile(1 / variance, (200, 1))).factor
    assert _entropy_rate(np.log(variance)) == pytest.approx(np.log(2 * np.pi * np.e * factor[100, 0, 0] ** 2) / 2)
