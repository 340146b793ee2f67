"""Whatever befalls a run, the files that it leaves are whole, and the next run ends as an unbroken one does."""

import os
import random
import shlex
import signal
import subprocess
import sys
import time
from contextlib import suppress

import pytest

from tests.recipes.running import ASR, asr, assert_same, differences, environment, products, run, stages_in

pytestmark = pytest.mark.process


def start(corpus, work, **settings):
    command = [ASR, "--last", "tri", corpus, work]
    streams = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE}
    return subprocess.Popen(command, **streams, text=True, env=environment(**settings), process_group=0)


def test_killed_at_random_moments(small, reference, tmp_path):
    # With a checkpoint at every iteration, as on a corpus of real size.
    program = "from seqkit.pipelines import workspace as w; w.CHECKPOINT_SECONDS = 0; import seqkit.__main__"
    eager, rng, expected = shlex.join([sys.executable, "-c", program]), random.Random(0), products(reference)
    for kill in [os.killpg] * 9 + [os.kill] * 2:  # the shell alone leaves its stage running
        with start(small, tmp_path, SEQKIT=eager) as recipe:
            recipe.stderr.readline()  # a stage begins
            time.sleep(rng.uniform(0, 0.5))
            with suppress(ProcessLookupError, PermissionError):
                kill(recipe.pid, signal.SIGKILL)
            assert recipe.wait() in (0, -signal.SIGKILL)
        assert not differences(products(tmp_path), expected)

    asr("--last", "tri", small, tmp_path)

    assert_same(tmp_path, reference)


def test_a_stage_that_outlives_its_recipe_counts(small, reference, tmp_path):
    with start(small, tmp_path) as recipe:
        next(line for line in recipe.stderr if "train-mono: iteration" in line)
        recipe.kill()
        recipe.stderr.read()  # until the stage ends

    assert "train_mono" not in asr("--last", "tri", small, tmp_path)
    assert_same(tmp_path, reference)


def test_training_goes_on_from_its_checkpoint(small, reference, tmp_path):
    program = """
import os
from seqkit.pipelines import workspace
workspace.CHECKPOINT_SECONDS, save = 0, workspace.Workspace.save
workspace.Workspace.save = lambda self, state: os._exit(9) if state.iteration == 14 else save(self, state)
import seqkit.__main__
"""
    dying = shlex.join([sys.executable, "-c", program])
    runs = [run(ASR, "--last", "tri", small, tmp_path, status=status, SEQKIT=dying) for status in (1, 1)]
    assert "going on after iteration 13" in runs[1].stderr

    assert asr("--last", "tri", small, tmp_path) == ["train_mono", "decode_mono", "train_tri", "decode_tri"]
    assert_same(tmp_path, reference)


def test_no_room(small, reference, tmp_path):
    """A limit on the size of files fails a write partway, as a full disk does, and needs no privileges."""
    for stage, lost in (("features", "data/train/feats.ark"), ("train_tri", "tri/final.mdl")):
        (tmp_path / lost).unlink(missing_ok=True)
        cramped = run("bash", "-c", 'ulimit -f 16; exec "$@"', "-", ASR, "--last", "tri", small, tmp_path, status=1)
        assert f"{stage} failed" in cramped.stderr
        assert "File too large" in cramped.stderr
        assert "Traceback" not in cramped.stderr
        assert not differences(products(tmp_path), products(reference))

        asr("--last", "tri", small, tmp_path)
        assert_same(tmp_path, reference)


def test_two_runs_at_once(small, reference, tmp_path):
    with start(small, tmp_path) as first, start(small, tmp_path) as second:
        messages = first.communicate()[1] + second.communicate()[1]

    assert first.returncode == second.returncode == 0
    assert stages_in(messages) == ["features", "train_mono", "decode_mono", "train_tri", "decode_tri"]
    assert_same(tmp_path, reference)
