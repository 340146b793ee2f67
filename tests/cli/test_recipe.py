import os
import sys

import pytest

from tests.recipes.running import ROOT, run


def test_it_lists_the_recipes(seqkit):
    listed = [line.split()[0] for line in seqkit("recipe").out.splitlines()]
    assert {*listed, "stages.sh"} == set(os.listdir(ROOT / "recipes"))
    assert "choose from: demo.sh, asr.sh" in seqkit("recipe", "../asr.sh", status=2).err


def test_copies_run_and_edits_are_kept(seqkit, tmp_path):
    seqkit("recipe", "--copy", tmp_path)
    assert run(tmp_path / "asr.sh", "--help").stdout.startswith("usage: asr.sh")
    seqkit("recipe", "--copy", tmp_path)

    (tmp_path / "stages.sh").write_text("mine")
    assert "stages.sh exists and differs" in seqkit("recipe", "--copy", tmp_path, status=1).err
    assert (tmp_path / "stages.sh").read_text() == "mine"


@pytest.mark.process
def test_a_recipe_gets_its_arguments_and_this_seqkit(tmp_path):
    command = [sys.executable, "-m", "seqkit", "recipe", "asr.sh"]
    assert run(*command, "--help").stdout.startswith("usage: asr.sh")
    for name in ("train", "test", "lexicon.txt"):
        (tmp_path / "a corpus" / name).mkdir(parents=True)

    failed = run(*command, "--last", "mono", "a corpus", "work", status=1, cwd=tmp_path, SEQKIT="false")

    assert "seqkit data features: error" in failed.stderr
