"""The whole ladder, on a corpus that has no dev/."""

import re
import shlex
import shutil

import pytest

from seqkit.cli.main import main
from seqkit.io.tables import read_tokens
from seqkit.scoring.wer import word_errors
from tests.recipes.running import ASR, asr, environment, run

pytestmark = pytest.mark.process
pytest.importorskip("torch", reason="needs the `neural` extra")
OPTIONS = ("--last", "best", "--decode", "best", "--epochs", "2")


@pytest.fixture(scope="module")
def work(small, tmp_path_factory):
    """A finished run. Beside it, `commands` lists what it ran."""
    folder = tmp_path_factory.mktemp("best")
    recorder = folder / "seqkit"
    recorder.write_text(f'#!/bin/sh\necho "$@" >>"${{0%/*}}/commands"\nexec {environment()["SEQKIT"]} "$@"\n')
    recorder.chmod(0o755)
    asr(*OPTIONS, small, folder / "work", SEQKIT=str(recorder))
    return folder / "work"


def commands(text, *wanted):
    """Those for seqkit's groups `wanted`, each as a set of words."""
    found = re.findall(rf"^(?:.* -m seqkit )?((?:{'|'.join(wanted)}) .*)", text.replace("\\\n", ""), re.MULTILINE)
    return {frozenset(shlex.split(line.replace("=", " "))) for line in found}


def test_best_is_chosen_on_speech_that_nothing_was_trained_on(small, work):
    held, kept = (dict(read_tokens(work / "data" / part / "text")) for part in ("split/dev", "tandem"))
    assert len(held) == 4
    assert sorted([*held, *kept]) == sorted(dict(read_tokens(small / "train" / "text")))
    assert dict(read_tokens(work / "best" / "dev.hyp")).keys() == held.keys()
    read = set().union(*commands((work.parent / "commands").read_text(), "hmm", "feats"))
    assert not [word for word in read if re.search("data/train|/test", word)]
    assert asr(*OPTIONS, small, work) == []


def test_best_decodes_new_audio_by_one_command(small, work, tmp_path):
    paths = (work / "best" / "final.mdl", small / "lexicon.txt", small / "lm.arpa", small / "test", tmp_path / "hyp")
    assert main(["decode", *map(str, paths)]) == 0

    assert (tmp_path / "hyp").read_text() == (work / "best" / "test.hyp").read_text()
    assert word_errors(dict(read_tokens(small / "test" / "text")), dict(read_tokens(tmp_path / "hyp"))).wer < 20


@pytest.mark.skipif(not shutil.which("make"), reason="needs make")
def test_make_would_run_the_same_commands(small, work):
    settings = (f"CORPUS={small}", f"WORK={work}", "LAST=best", "DECODE=best", "EPOCHS=2", "TANDEM_FORM=plain")
    planned = run("make", "-f", ASR.with_name("Makefile"), "--dry-run", "--always-make", *settings).stdout
    groups = ("hmm", "feats", "decode")

    assert commands(planned, *groups) == commands((work.parent / "commands").read_text(), *groups)
    assert len(commands(planned, "hmm")) == 12
