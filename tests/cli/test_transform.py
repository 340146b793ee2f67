"""Projections, warps and streams from the command line, on the demo corpus."""

import dataclasses
from pathlib import Path

import numpy as np
import pytest

from seqkit.acoustic.model import read_acoustic_model, write_acoustic_model
from seqkit.errors import InputError, Tally
from seqkit.frontend.inputs import open_features
from seqkit.io.tables import load_matrix, open_lookup, read_matrices, read_tokens, write_table
from seqkit.markov.mixtures import log_likelihoods, scorer
from seqkit.scoring.wer import word_errors

QUICK = ("--num-iters", 8, "--gaussians", 300)


@pytest.fixture(scope="module")
def trained(on_demo_corpus):
    """Triphones on the MFCC half of warped, pasted features."""
    return on_demo_corpus(
        "transform vtln --kind mfcc+plp train warped",
        "hmm train-mono --columns 0-12 --num-iters 15 warped lexicon.txt mono.mdl",
        "hmm train-tied --num-iters 8 --gaussians 300 --leaves 100 warped lexicon.txt mono.mdl tri.mdl",
        speakers=8,
        utterances=12,
    )


@pytest.fixture(autouse=True)
def in_corpus(trained, monkeypatch):
    monkeypatch.chdir(trained)


def wer(seqkit, model, *options):
    seqkit("decode", *options, model, "lexicon.txt", "lm.arpa", "test", "test.hyp")
    return word_errors(dict(read_tokens("test/text")), dict(read_tokens("test.hyp"))).wer


def prepared(model, data):
    with open_features(data, model.front_end.source, Tally()) as features:
        return {key: features.prepared(i, model.front_end) for i, key in enumerate(features.keys)}


@pytest.mark.parametrize(
    "options", ["lda --splice 0", "hlda --splice 0 --columns 0-25", "pca --splice 1 --no-mllt", "kpca --splice 0"]
)
def test_a_model_with_any_projection_decodes_bare_audio(seqkit, options):
    paths = ("warped", "lexicon.txt", "tri.mdl", "new.mdl")
    seqkit("hmm", "train-lda", *QUICK, "--dim", 24, "--landmarks", 100, "--projection", *options.split(), *paths)
    front_end = read_acoustic_model("new.mdl").front_end
    assert (front_end.dim, bool(front_end.kernel)) == (24, "kpca" in options)
    assert wer(seqkit, "new.mdl") < 15


@pytest.mark.process
def test_jobs_train_the_same_model_as_threads(seqkit, trained):
    line = "hmm train-lda --num-iters 1 --projection kpca --landmarks 60 --dim 20 warped lexicon.txt tri.mdl"
    seqkit(*line.split(), "threads.mdl")
    seqkit(*line.split(), "jobs.mdl", "--jobs", 2)
    assert (trained / "threads.mdl").read_bytes() == (trained / "jobs.mdl").read_bytes()


@pytest.mark.parametrize("command", ["pca", "kpca"])
def test_feats_transform_gives_centred_uncorrelated_components_largest_first(seqkit, command):
    seqkit("transform", command, "--dim", 6, "scp:warped/feats.scp", "found")
    seqkit("feats", "transform", "found", "scp:warped/feats.scp", "ark:out.ark")
    frames = np.concatenate([matrix for _, matrix in read_matrices("out.ark")]).astype(float)
    np.testing.assert_allclose(np.corrcoef(frames.T), np.eye(6), atol=1e-3)
    np.testing.assert_allclose(frames.mean(axis=0) / frames.std(axis=0), 0, atol=1e-3)
    assert (np.diff(frames.std(axis=0)) < 0).all()
    assert "dimensions" in seqkit("feats", "transform", "found", "ark:out.ark", "ark:no.ark", status=1).err


def test_hlda_gives_unit_variance_within_the_states_of_speech(seqkit):
    seqkit("hmm", "align", "--targets", "ark:pdfs.ark", "tri.mdl", "lexicon.txt", "warped", "ark:ali.ark")
    seqkit("transform", "hlda", "--dim", 10, "--smoothing", 0, "tri.mdl", "warped", "ark:ali.ark", "hlda.mat")
    model, matrix, targets = (
        read_acoustic_model("tri.mdl"),
        load_matrix("hlda.mat"),
        open_lookup("pdfs.ark", "integers"),
    )
    inputs = prepared(model, "warped")
    frames = np.concatenate(list(inputs.values())) @ matrix[:, :-1].T
    pdfs = np.concatenate([targets[key] for key in inputs])
    own = [frames[pdfs == pdf] for pdf in np.unique(pdfs) if not model.noise_pdfs[pdf]]
    np.testing.assert_allclose(np.concatenate([x - x.mean(axis=0) for x in own]).var(axis=0), 1, atol=1e-2)


def test_new_speakers_are_warped_alike_by_every_road(seqkit, trained):
    model = read_acoustic_model("tri.mdl")
    seqkit("transform", "vtln", "--like", "tri.mdl", "test", "by-model")
    seqkit("transform", "vtln", "--like", "warped", "test", "by-folder")
    seqkit("data", "features", "--kind", "mfcc+plp", "test", "unwarped")
    seqkit("data", "features", "--kind", "mfcc+plp", "--vtln-map", "by-model/spk2warp", "test", "by-map")
    assert (trained / "by-model/feats.ark").read_bytes() == (trained / "by-map/feats.ark").read_bytes()
    assert (trained / "by-model/feats.ark").read_bytes() != (trained / "unwarped/feats.ark").read_bytes()
    expected = prepared(model, "by-model")
    for data in ("test", "by-folder", "unwarped"):
        np.testing.assert_equal(prepared(model, data), expected)


def test_a_subset_stays_warped_and_no_unwarped_model_takes_it(seqkit):
    seqkit("data", "subset", "--first", 5, "warped", "few")
    seqkit("transform", "vtln", "--like", "few", "test", "like-few")
    seqkit("data", "features", "--kind", "mfcc+plp", "test", "plain")
    seqkit("hmm", "init", "plain", "lexicon.txt", "plain.mdl")
    assert "unwarped ones" in seqkit("decode", "plain.mdl", "lexicon.txt", "lm.arpa", "few", "x", status=1).err


def test_normalisation_can_be_left_out(seqkit):
    seqkit("hmm", "train-tied", "--num-iters", 1, "--no-norm-means", "warped", "lexicon.txt", "tri.mdl", "raw.mdl")
    inputs = prepared(read_acoustic_model("raw.mdl"), "warped")
    for key, raw in read_matrices("scp:warped/feats.scp"):
        np.testing.assert_array_equal(inputs[key][:, :13], raw[:, :13])


def test_streams_decode_as_their_weighted_log_likelihoods_do(seqkit, trained):
    paths = ("warped", "lexicon.txt", "tri.mdl", "plp.mdl")
    seqkit("hmm", "train-tied", *QUICK, "--keep-tree", "--columns", "13-25", *paths)
    models = [read_acoustic_model(name) for name in ("tri.mdl", "plp.mdl")]
    scores = [{key: log_likelihoods(scorer(m.mixtures), x) for key, x in prepared(m, "test").items()} for m in models]
    with write_table("ark:mixed.ark") as table:
        for key in scores[0]:
            table[key] = 0.25 * scores[0][key] + 0.75 * scores[1][key]
    seqkit("decode", "--loglikes", "--lattices", "a.lat", "tri.mdl", "lexicon.txt", "lm.arpa", "ark:mixed.ark", "a.hyp")

    assert wer(seqkit, "tri.mdl", "--stream", "plp.mdl", "--stream-weight", 0.75, "--lattices", "b.lat") < 15
    assert (trained / "a.lat").read_bytes() == (trained / "b.lat").read_bytes()


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("decode --stream mono.mdl tri.mdl lexicon.txt lm.arpa test no", "--keep-tree"),
        ("decode --stream tri.mdl --stream-weight 1.5 tri.mdl lexicon.txt lm.arpa test no", "shares"),
        ("decode --stream-weight 0.5 tri.mdl lexicon.txt lm.arpa test no", "for each --stream"),
        ("decode tri.mdl lexicon.txt lm.arpa scp:warped/feats.scp no", "Give the audio"),
        ("hmm train-mono --columns 26 warped lexicon.txt no", "there are 26"),
        ("hmm train-mono --no-norm-means --norm-vars warped lexicon.txt no", "needs --norm-means"),
        ("transform pca --dim 27 scp:warped/feats.scp no", "lower it"),
        ("transform kpca --gamma 1e9 --degree 10 scp:warped/feats.scp no", "too large"),
        ("transform vtln --kind pitch train no", "no filterbank"),
        ("transform vtln --like train test no", "no warped features"),
        ("feats transform tri.mdl scp:warped/feats.scp no", "kernel PCA"),
    ],
)
def test_mistakes_are_named_and_write_nothing(seqkit, trained, line, message):
    assert message in seqkit(*line.split(), status=1).err
    assert not (trained / "no").exists()


def test_a_front_end_whose_columns_do_not_exist_is_damaged():
    model = read_acoustic_model("tri.mdl")
    front_end = dataclasses.replace(model.front_end, columns=tuple(range(14, 27)))
    write_acoustic_model("bad.mdl", dataclasses.replace(model, front_end=front_end))
    with pytest.raises(InputError, match="damaged"):
        read_acoustic_model("bad.mdl")


@pytest.mark.parametrize(("verb", "splice"), [("lda", 0), ("hlda", 1)])
def test_a_tree_takes_a_matrix_for_the_frames_that_it_was_made_on(seqkit, verb, splice):
    seqkit("data", "subset", "--first=20", "warped", "twenty")
    seqkit("hmm", "align", "mono.mdl", "lexicon.txt", "twenty", "twenty.ark")
    aligned = ("mono.mdl", "twenty", "twenty.ark")
    seqkit("transform", verb, "--splice", splice, "--dim=20", *aligned, "m.txt")
    assert "--splice 0 or 1" in seqkit("hmm", "tree", "--lda=m.txt", *aligned, "new.mdl", status=1).err
    seqkit("hmm", "tree", "--lda=m.txt", "--splice", splice, *aligned, "new.mdl")
    front_end = read_acoustic_model("new.mdl").front_end
    assert (front_end.splice, front_end.deltas) == (splice, 0 if splice else 2)
    np.testing.assert_array_equal(
        front_end.projection, np.loadtxt(Path("m.txt").read_text().strip(" []\n").splitlines(), "f4")
    )
