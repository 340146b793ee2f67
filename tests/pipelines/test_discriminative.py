"""MMI and MPE training on the synthetic corpus, through the command line."""

import itertools
import re
import shutil
from pathlib import Path

import numpy as np
import pytest

from seqkit.acoustic.model import read_acoustic_model
from seqkit.io.tables import read_tokens
from seqkit.pipelines import discriminative, rivals
from seqkit.scoring.wer import word_errors

ALL = "--all-parameters"
pytestmark = pytest.mark.usefixtures("beside_trained")


@pytest.fixture(scope="module")
def trained(on_demo_corpus):
    """A corpus, two models that are too small to be sure of it, and the adapted one after MMI."""
    return on_demo_corpus(
        "data features train train",
        "hmm train-mono --num-iters 8 --gaussians 100 train lexicon.txt mono.mdl",
        "hmm train-sat --num-iters 8 --gaussians 100 train lexicon.txt mono.mdl sat.mdl",
        "hmm train-mmi --num-iters 2 train lexicon.txt sat.mdl mmi.mdl",
        speakers=4,
        utterances=10,
    )


def mmi_again(seqkit, *options, data="train", status=0):
    return seqkit("hmm", "train-mmi", "--num-iters", 2, *options, data, "lexicon.txt", "sat.mdl", "new", status=status)


def with_transcripts(edit):
    shutil.copytree("train", "edited", ignore=shutil.ignore_patterns("*.wav"))
    lines = (" ".join([key, *edit(i, words)]) for i, (key, words) in enumerate(read_tokens("train/text")))
    Path("edited/text").write_text("".join(f"{line}\n" for line in lines))
    return "edited"


@pytest.mark.parametrize("previous", ["mono.mdl", "sat.mdl"])
@pytest.mark.parametrize(
    "command", [("train-mmi",), ("train-mmi", "--boost", 0, ALL), ("train-mpe",), ("train-mpe", ALL)], ids=str
)
def test_the_objective_rises_in_every_iteration(seqkit, command, previous):
    said = seqkit("hmm", *command, "--num-iters", 4, "--acoustic-scale", 0.02, "train", "lexicon.txt", previous, "new")

    history = [float(figure) for figure in re.findall(r"of 4: [A-Za-z ]+ (-?[0-9][-0-9.e]*)", said.err)]
    assert len(history) == 4
    assert (np.diff(history) > 0).all()
    assert history[-1] <= (1 if command[0] == "train-mpe" else 0)
    assert not list(Path().glob(".*"))


def test_the_new_model_adapts_to_new_speakers_and_recognises_them(seqkit):
    seqkit("decode", "mmi.mdl", "lexicon.txt", "lm.arpa", "test", "hyp")

    old, new = map(read_acoustic_model, ("sat.mdl", "mmi.mdl"))
    assert np.array_equal(new.unadapted.mean, old.unadapted.mean)
    assert not np.array_equal(new.mixtures.mean, old.mixtures.mean)
    assert word_errors(dict(read_tokens("test/text")), dict(read_tokens("hyp"))).wer < 10


@pytest.mark.parametrize(
    "spread", [("--num-threads", 1), ("--num-threads", 3), pytest.param(("--jobs", 2), marks=pytest.mark.process)]
)
def test_threads_and_jobs_give_the_same_model(seqkit, spread):
    mmi_again(seqkit, *spread)

    assert Path("new").read_bytes() == Path("mmi.mdl").read_bytes()


@pytest.mark.parametrize(
    ("module", "step", "stop", "done"), [(rivals, "build_lattice", 3, 0), (discriminative, "extended_baum_welch", 1, 1)]
)
def test_an_interrupted_stage_keeps_its_lattices_and_goes_on(seqkit, monkeypatch, module, step, stop, done):
    real, calls = getattr(module, step), itertools.count()

    def failing(*args):
        if next(calls) == stop:
            raise OSError(28, "No space left on device")
        return real(*args)

    monkeypatch.setattr(module, step, failing)
    mmi_again(seqkit, "--num-threads", 1, status=1)
    kept = {path.name for path in Path().glob(".new.work/*/*.lattices")}
    written, write = set(), rivals.write_payload
    monkeypatch.setattr(rivals, "write_payload", lambda path, value: (written.add(path.name), write(path, value)))

    assert f"going on after iteration {done}" in mmi_again(seqkit).err
    assert kept
    assert not kept & written
    assert Path("new").read_bytes() == Path("mmi.mdl").read_bytes()
    assert not list(Path().glob(".*"))


def test_odd_transcripts_are_used_and_those_that_cannot_fit_are_skipped(seqkit):
    def edit(i, words):
        return {0: words * 99, 2: [], 3: ["unheard-of", *words[1:]], 7: words * 99, 8: words[::-1]}.get(i, words)

    said = mmi_again(seqkit, data=with_transcripts(edit)).err

    keys = [key for key, _ in read_tokens("train/text")]
    assert keys[0] in said
    assert keys[7] in said
    read_acoustic_model("new")  # which checks every number


def test_a_search_that_finds_next_to_nothing_still_gives_a_sound_model(seqkit):
    mmi_again(seqkit, "--search-beam", 0.01, "--max-active", 1, "--lattice-beam", 0, "--tau", 0, ALL)

    read_acoustic_model("new")


def test_transcripts_without_words_are_refused(seqkit):
    assert "no words to tell apart" in mmi_again(seqkit, data=with_transcripts(lambda *_: []), status=1).err
