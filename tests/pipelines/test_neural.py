"""Hybrid and tandem systems and their combination on the synthetic corpus, through the command line."""

import json
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest

from seqkit.acoustic.hybrid import SCALE
from seqkit.acoustic.systems import read_systems, write_systems
from seqkit.io.models import read_model, write_model
from seqkit.io.tables import read_matrices, read_tokens, write_table
from seqkit.pipelines import workspace
from seqkit.scoring.wer import word_errors

pytest.importorskip("torch", reason="needs the `neural` extra")

SMALL = "--width 24 --blocks 1 --epochs 3 --learning-rate 0.02"
WORDS = ("lexicon.txt", "lm.arpa")


@pytest.fixture(scope="module")
def trained(on_demo_corpus):
    return on_demo_corpus(
        "data features train train dev dev",
        "hmm train-mono --num-iters 12 train lexicon.txt mono.mdl",
        "hmm train-sat --num-iters 4 train lexicon.txt mono.mdl sat.mdl",
        f"hmm train-net {SMALL} train lexicon.txt sat.mdl hybrid.mdl",
        f"hmm train-net {SMALL} --no-adapt --kind lcrc train lexicon.txt sat.mdl net.mdl",
        "feats tandem --append --dim 10 net.mdl train wide",
        "hmm train-lda --num-iters 4 --splice 1 --dim 24 wide lexicon.txt sat.mdl tandem.mdl",
        speakers=6,
        utterances=10,
    )


@pytest.fixture(autouse=True)
def here(beside_trained, monkeypatch):
    """PyTorch is there only on request."""
    with monkeypatch.context() as patch:
        patch.setitem(sys.modules, "torch", None)
        yield patch


@pytest.fixture
def with_torch(here):
    here.undo()


def wer(hypotheses, part="test"):
    return word_errors(dict(read_tokens(f"{part}/text")), dict(read_tokens(hypotheses))).wer


def same(first, second):
    return Path(first).read_bytes() == Path(second).read_bytes()


@pytest.mark.parametrize("name", ["hybrid --gmm-weight 0", "hybrid", "net", "tandem"])
def test_each_model_recognises_the_audio_of_new_speakers(seqkit, name):
    model, *options = name.split()
    seqkit("decode", *options, f"{model}.mdl", *WORDS, "test", "hyp")
    assert wer("hyp") < 25


def test_a_hybrid_is_its_gaussians_at_full_weight_and_for_other_commands(seqkit):
    for name, options in (("hybrid", ["--gmm-weight", 1]), ("sat", [])):
        seqkit("decode", *options, "--lattices", f"{name}.lat", f"{name}.mdl", *WORDS, "dev", "hyp")
        seqkit("hmm", "align", f"{name}.mdl", "lexicon.txt", "dev", f"{name}.ark")
    assert same("hybrid.lat", "sat.lat")
    assert same("hybrid.ark", "sat.ark")


def test_a_hybrid_searches_posteriors_over_the_priors_of_its_alignment(seqkit):
    seqkit("hmm", "align", "--priors", "priors", "sat.mdl", "lexicon.txt", "train", "ali.ark")
    seqkit("feats", "cmvn", "--utt2spk", "dev/utt2spk", "dev/feats.scp", "normalised.ark")
    net, priors = read_systems("net.mdl")[0].hybrid.net, np.array(Path("priors").read_text().split()[1:-1], float)
    with write_table("scores.ark") as table:
        for key, frames in read_matrices("normalised.ark"):
            table[key] = (SCALE * (next(net.log_posteriors(frames, 10_000)) - np.log(priors))).astype(np.float32)

    scores = []
    for arguments in (
        ["net.mdl", *WORDS, "dev"],
        ["--loglikes", "sat.mdl", *WORDS, "scores.ark"],
        ["--stream", "net.mdl", "--stream-weight", 1, "sat.mdl", *WORDS, "dev"],
    ):
        seqkit("decode", "--lattices", "lat", *arguments, "hyp")
        rows = seqkit("lattice", "nbest", "-n", 1, "lat").out.splitlines()[1:]
        scores.append([float(row.split("\t")[2]) for row in rows])
    np.testing.assert_allclose(scores[1:], [scores[0]] * 2, atol=0.05)


def test_a_tandem_model_makes_from_audio_the_features_that_it_was_trained_on(seqkit):
    seqkit("feats", "tandem", "--append", "--dim", 10, "net.mdl", "test", "stored")
    seqkit("feats", "tandem", "--dim", 10, "net.mdl", "test", "stream.ark")
    seqkit("data", "subset", "--first", 1000, "stored", "copy")
    shutil.rmtree("stored")
    for source in ("test", "copy"):
        seqkit("decode", "--lattices", f"{source}.lat", "tandem.mdl", *WORDS, source, "hyp")

    assert same("test.lat", "copy.lat")
    assert np.abs(read_systems("tandem.mdl")[0].model.front_end.projection[:, 13:23]).max() > 0.01
    for (_, stream), (_, both) in zip(read_matrices("stream.ark"), read_matrices("copy/feats.scp"), strict=True):
        np.testing.assert_array_equal(both[:, 13:], stream)


@pytest.mark.parametrize("stream", ["bottleneck", "posteriors"])
def test_streams_are_white_on_the_training_data(seqkit, stream):
    seqkit("feats", "tandem", "--kind", stream, "--dim", 8, "net.mdl", "train", "out.ark")
    frames = np.concatenate([matrix for _, matrix in read_matrices("out.ark")])
    np.testing.assert_allclose(frames.T @ frames / len(frames), np.eye(8), atol=0.1)


def test_an_interrupted_training_goes_on_to_the_same_model(seqkit, with_torch, monkeypatch):
    command, save = f"hmm train-net {SMALL} train lexicon.txt sat.mdl again.mdl".split(), workspace.Workspace.save

    def save_and_stop(space, checkpoint):
        save(space, checkpoint)
        if checkpoint.iteration == 2:
            raise KeyboardInterrupt

    monkeypatch.setattr(workspace, "CHECKPOINT_SECONDS", 0)
    monkeypatch.setattr(workspace.Workspace, "save", save_and_stop)
    seqkit(*command, status=130)

    assert "going on after epoch 2" in seqkit(*command).err
    assert same("again.mdl", "hybrid.mdl")
    assert not list(Path().glob(".*"))


def test_the_winner_on_held_out_speech_decodes_by_one_command(seqkit):
    pairs = []
    for name in ("mono", "hybrid", "tandem"):
        beam = 1 if name == "mono" else 13  # which makes it by far the worst
        seqkit("decode", "--beam", beam, "--min-active", 0, "--lattices", name, f"{name}.mdl", *WORDS, "dev", "hyp")
        pairs += [f"{name}.mdl", name]

    found = json.loads(seqkit("hmm", "combine", "--json", "--hyp", "dev.hyp", "dev/text", *pairs, "best.mdl").out)
    seqkit("decode", "best.mdl", *WORDS, "dev", "again.hyp")

    assert len(found["trials"]) == 7
    assert found["best"]["wer"] == min(trial["wer"] for trial in found["trials"]) == wer("dev.hyp", "dev")
    assert found["best"]["systems"][0] != "mono.mdl"
    assert len(read_systems("best.mdl")) == len(found["best"]["systems"])
    assert same("again.hyp", "dev.hyp")


@pytest.mark.parametrize("jobs", [1, pytest.param(2, marks=pytest.mark.process)])
def test_two_systems_outvote_the_first(seqkit, jobs):
    hybrid, tandem = (read_systems(f"{name}.mdl")[0]._replace(weights=(15, 0)) for name in ("hybrid", "tandem"))
    deaf = read_systems("mono.mdl")[0]._replace(weights=(15, 300))  # for which any word is too dear
    write_systems("all.mdl", [deaf, hybrid, tandem])

    seqkit("decode", "--jobs", jobs, "--lattices", "lat", "all.mdl", *WORDS, "test", "hyp")
    seqkit("lattice", "best", "lat", "first.hyp")

    assert wer("hyp") < 25 < 75 < wer("first.hyp")


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("hmm train-net train lexicon.txt sat.mdl no", "pip install 'seqkit[neural]'"),
        ("feats tandem sat.mdl dev no", "has no network"),
        ("feats tandem hybrid.mdl dev no", "--no-adapt"),
        ("feats tandem --dim 99 net.mdl dev no", "only 23 directions"),
        ("feats tandem --append net.mdl dev/feats.scp no", "needs a data directory"),
        ("feats tandem --append net.mdl dev dev", "would be overwritten"),
        ("feats tandem --append net.mdl dev train", "its tables would be lost"),
        ("hmm train-sat wide lexicon.txt sat.mdl no", "they have a tandem stream"),
        ("decode --gmm-weight 0.5 sat.mdl lexicon.txt lm.arpa dev no", "has no network"),
        ("decode --stream hybrid.mdl sat.mdl lexicon.txt lm.arpa dev no", "only MODEL can be"),
    ],
)
def test_mistakes_are_explained(seqkit, command, message):
    before = set(Path().iterdir())
    assert message in seqkit(*command.split(), status=1).err
    assert set(Path().iterdir()) == before


def test_another_networks_features_are_refused(seqkit):
    seqkit("feats", "tandem", "--append", "--dim", 10, "--kind", "posteriors", "net.mdl", "dev", "other")
    assert "do not fit the model" in seqkit("decode", "tandem.mdl", *WORDS, "other", "no", status=1).err


@pytest.mark.parametrize(("name", "array"), [("hybrid", "hybrid.log_priors"), ("tandem", "front_end.tandem.mean")])
def test_a_network_that_does_not_fit_is_damage(seqkit, name, array):
    _, kind, version, info, arrays = read_model(f"{name}.mdl")
    write_model("bad.mdl", kind, version, info, arrays | {array: arrays[array][1:]})
    assert "is damaged" in seqkit("decode", "bad.mdl", *WORDS, "dev", "no", status=1).err
