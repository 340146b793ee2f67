import os
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

from seqkit.corpus.datadir import DataDir
from seqkit.errors import InputError, Tally
from seqkit.features.options import MfccOptions, options_of
from seqkit.features.streams import compute_features
from seqkit.frontend import extraction
from seqkit.frontend.chain import FeatureSource, FrontEnd
from seqkit.frontend.inputs import open_features
from seqkit.io.audio import Wave, read_audio, resample, write_wav
from seqkit.io.tables import read_matrices

MFCC = MfccOptions(sample_frequency=16000, use_energy=False)


def record(key, seconds=0.3, rate=16000):
    samples = np.random.default_rng(list(key.encode())).normal(0, 1000, int(seconds * rate))
    write_wav(f"wav/{key}.wav", Wave(samples.astype(np.float32), rate))


@pytest.fixture(autouse=True)
def corpus(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    speaker = {f"u{i}": "ba"[i % 2] for i in range(6)}
    for i, key in enumerate(speaker):
        record(key, 0.2 + i / 10)
    DataDir.of_files({key: f"wav/{key}.wav" for key in speaker}, speaker, {key: ["A"] for key in speaker}).write("in")


def files(folder):
    return {path.name: path.read_bytes() for path in Path(folder).iterdir()}


def load(name, source=None):
    with open_features(name, source, Tally()) as features:
        plain = FrontEnd(features.source, deltas=0)
        return features, {key: features.prepared(i, plain) for i, key in enumerate(features.keys)}


def test_every_kind_of_input_gives_the_same_features(seqkit):
    seqkit("data", "features", "in", "out")
    raw = {f"u{i}": compute_features(read_audio(f"wav/u{i}.wav").samples, MFCC) for i in (1, 3, 5, 0, 2, 4)}
    shutil.copytree("out", "kaldi-made", ignore=shutil.ignore_patterns("*.json", "cmvn.*"))
    for name in ("out", "in", "kaldi-made"):
        features, found = load(name)
        assert (features.keys, features.speakers) == (list(raw), ["a", "b"])
        assert features.source.kind == ("external" if name == "kaldi-made" else "mfcc")
        mean = np.vstack([raw["u1"], raw["u3"], raw["u5"]]).mean(axis=0)
        np.testing.assert_allclose(found["u3"], raw["u3"] - mean, atol=1e-4)
    for name in ("wav", "scp:in/wav.scp", "out/feats.ark", "scp:out/feats.scp"):
        np.testing.assert_allclose(load(name)[1]["u3"], raw["u3"] - raw["u3"].mean(axis=0), atol=1e-4)
    part = load("out")[0].subset([4])
    assert (part.keys, part.speaker.tolist(), part.raw(0).tolist()) == (["u2"], [1], raw["u2"].tolist())


def test_kaldi_reads_the_directory(seqkit, kaldi):
    seqkit("data", "features", "in", "out")
    line = "apply-cmvn --utt2spk=ark:out/utt2spk scp:out/cmvn.scp scp:out/feats.scp ark:k.ark"
    subprocess.run(line.split(), env=kaldi, check=True)
    theirs = dict(read_matrices("k.ark"))
    for key, ours in load("out")[1].items():
        np.testing.assert_allclose(ours, theirs[key], atol=1e-5)


@pytest.mark.parametrize("how", [["--num-threads=3"], pytest.param(["--jobs=2"], marks=pytest.mark.process)])
def test_threads_and_jobs_write_the_same_bytes(seqkit, monkeypatch, how):
    seqkit("data", "features", "--dither=1", "--num-threads=1", "in", "out")
    before = files("out")
    monkeypatch.setattr(extraction, "BATCH", 0.5)
    seqkit("data", "features", "--dither=1", *how, "in", "out")
    assert files("out") == before


def test_stale_or_unlike_features_are_refused(seqkit):
    seqkit("data", "features", "--use-energy=true", "in", "in")
    with pytest.raises(InputError, match="have --use-energy=true, but --use-energy=false"):
        load("in", FeatureSource.of(MFCC))
    lines = Path("in/wav.scp").read_text().splitlines()
    Path("in/wav.scp").write_text("\r\n".join(reversed(lines)))
    Path("in/utt2spk").write_text("".join(f"u{i} {'ab'[i < 3]}\n" for i in range(6)))
    found = load("in")[1]
    np.testing.assert_allclose(np.vstack([found["u0"], found["u1"], found["u2"]]).mean(axis=0), 0, atol=1e-4)
    Path("in/wav.scp").write_text("\n".join(lines).replace("u1.wav", "u2.wav"))
    with pytest.raises(InputError, match="older than"):
        load("in")


def test_a_copy_reads_its_own_archive(seqkit):
    seqkit("data", "features", "in", "out")
    shutil.copytree("out", "copy")
    before = load("out")[1]["u2"]
    seqkit("data", "features", "--window-type=hamming", "in", "out")
    assert np.array_equal(load("copy")[1]["u2"], before)


def test_a_subset_takes_its_features_along(seqkit):
    seqkit("data", "features", "--kind=fbank", "in", "out")
    seqkit("data", "subset", "--first=2", "out", "few")
    features = load("few")[0]
    assert (features.keys, features.source) == (["u1", "u0"], load("out")[0].source)
    assert np.array_equal(features.raw(0), dict(read_matrices("out"))["u1"])


def test_a_stop_between_any_two_renames_leaves_no_mix(seqkit, monkeypatch):
    replace = os.replace
    for allowed in range(10):
        seqkit("data", "features", "in", "out")
        before, done = files("out"), []

        def failing(*paths, allowed=allowed, done=done):
            if len(done) == allowed:
                raise OSError(28, "No space left on device")
            done.append(replace(*paths))

        with monkeypatch.context() as patch:
            patch.setattr(os, "replace", failing)
            seqkit("data", "features", "--window-type=hamming", "in", "out", status=1)
        assert "feats.scp" not in files("out") or files("out") == before


def test_a_missing_file_leaves_the_earlier_output_and_a_short_one_is_skipped(seqkit):
    record("u2", 0.01)
    assert "skipped 'u2'" in seqkit("data", "features", "in", "out").err
    before = files("out")
    assert not any(b"u2 " in before[name] for name in ("wav.scp", "text", "utt2spk", "feats.scp"))
    os.unlink("wav/u4.wav")
    assert "'u4'" in seqkit("data", "features", "in", "out", status=1).err
    assert files("out") == before


@pytest.mark.parametrize("has_features", [False, True])
def test_another_corpus_is_not_overwritten(seqkit, has_features):
    DataDir.of_files({"x": "wav/u1.wav"}).write("test")
    if has_features:
        seqkit("data", "features", "test", "test")
    before = files("test")
    assert "would be lost" in seqkit("data", "features", "in", "test", status=1).err
    assert files("test") == before


def test_mixed_rates(seqkit):
    shutil.copytree("in", "more")
    record("u3", rate=8000)
    assert "--sample-frequency 8000" in seqkit("feats", "mfcc", "wav", "x.ark", status=1).err
    seqkit("data", "features", "in", "out", "more", "out2")
    assert {load(name)[0].source.options.sample_frequency for name in ("out", "out2")} == {8000}
    assert "--allow-upsample" in seqkit("data", "features", "--sample-frequency=16000", "in", "out", status=1).err
    seqkit("data", "features", "--sample-frequency=16000", "--allow-upsample", "in", "out")
    assert dict(read_matrices("out"))["u3"].shape == (28, 13)


@pytest.mark.parametrize(("seconds", "rate"), [(3, 16000), (2.5, 44100)])
def test_a_long_file_is_read_in_blocks(seqkit, monkeypatch, seconds, rate):
    record("long", seconds, rate)
    monkeypatch.setattr(extraction, "_BLOCK", 1)
    seqkit("feats", "mfcc", "--sample-frequency=16000", "--use-energy=false", "wav/long.wav", "x.ark")
    whole = compute_features(resample(read_audio("wav/long.wav"), 16000).samples, MFCC)
    np.testing.assert_allclose(dict(read_matrices("x.ark"))["long"], whole, atol=1e-3)


def test_segments_are_cut(seqkit):
    Path("in/segments").write_text("u0 u5 0.1 0.5\n")
    seqkit("data", "features", "in", "out")
    expected = compute_features(read_audio("wav/u5.wav").samples[1600:8000], MFCC)
    assert np.array_equal(dict(read_matrices("out"))["u0"], expected)


@pytest.mark.parametrize("how", [[], pytest.param(["--jobs=2"], marks=pytest.mark.process)])
def test_pasted_features_are_recorded_and_repeated_from_audio(seqkit, how):
    seqkit("data", "features", "--kind=plp+straight+pitch", "--num-ceps=9", "--min-f0=70", *how, "in", "out")
    features, stored = load("out")
    assert (features.source.kind, features.source.dim) == ("plp+straight+pitch", 21)
    again = load("in", FeatureSource.restore(features.source.store()))[1]
    assert all(np.array_equal(stored[key], again[key]) for key in stored)
    seqkit("data", "features", "--kind=plp+straight+pitch", "--num-ceps=9", "in", "other")
    with pytest.raises(InputError, match=r"--min-f0=60.0, but --min-f0=70.0"):
        load("other", features.source)


@pytest.mark.parametrize("kind", ["mfcc", "fbank", "plp", "straight"])
def test_a_warp_map_gives_each_speaker_its_factor(seqkit, kind):
    Path("spk2warp").write_text("b 1.1\r\na 0.88\n")
    Path("utt2warp").write_text("".join(f"u{i} {(1.1, 0.88)[i % 2]}\n" for i in range(6)))
    seqkit("feats", kind, "--vtln-map=ark:spk2warp", "--utt2spk=ark:in/utt2spk", "scp:in/wav.scp", "a.ark")
    seqkit("feats", kind, "--vtln-map=utt2warp", "scp:in/wav.scp", "b.ark")
    seqkit("data", "features", "--kind", kind, "--vtln-map=spk2warp", "in", "out")
    for name in ("a.ark", "b.ark", "out/feats.ark"):
        found = dict(read_matrices(name))
        for key, warp in (("u0", 1.1), ("u3", 0.88)):
            options = options_of(kind, {"sample_frequency": 16000, "vtln_warp": warp}, for_models="out" in name)
            assert np.array_equal(found[key], compute_features(read_audio(f"wav/{key}.wav").samples, options))


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("a 0.9", "no factor"),
        ("a 0,9", "'a' has '0,9'"),
        ("a nan", "'a' has 'nan'"),
        ("a 0.9 1", "needs one factor"),
        ("a 0.9\na 1", "'a'"),
    ],
)
def test_a_faulty_warp_map_writes_nothing(seqkit, table, message):
    Path("map").write_text(table)
    assert message in seqkit("data", "features", "--vtln-map=map", "in", "out", status=1).err
    assert not os.path.exists("out/feats.scp")


@pytest.mark.parametrize("command", [False, True])
def test_audio_that_is_replaced_under_its_name_is_noticed(seqkit, command):
    if command:
        Path("in/wav.scp").write_text("".join(f"u{i} cat {Path.cwd()}/wav/u{i}.wav |\n" for i in range(6)))
    seqkit("data", "features", "in", "out")
    record("u1", 0.3)  # the same again, as after copying the corpus
    load("out")
    write_wav("wav/u1.wav", Wave(read_audio("wav/u1.wav").samples / 2, 16000))
    with pytest.raises(InputError, match=r"older than their audio, such as .*\.wav"):
        load("out")
    shutil.rmtree("wav")
    assert len(load("out")[1]) == 6


def test_other_features_of_the_same_shape_do_not_pass_for_those_recorded(seqkit):
    seqkit("data", "features", "in", "out")
    seqkit("feats", "plp", "in", "out/feats.scp")
    with pytest.raises(InputError, match=r"feats\.ark .* changed"):
        load("out")


def test_a_model_remembers_that_its_features_had_a_warp_map(seqkit, caplog):
    Path("spk2warp").write_text("a 0.9\nb 1.1\n")
    seqkit("data", "features", "--vtln-map=spk2warp", "in", "warped", "in", "too")
    seqkit("data", "features", "in", "plain")
    stored = FrontEnd.restore(*FrontEnd(load("warped")[0].source).store()).source
    for name in ("too", "plain", "wav"):
        caplog.clear()
        load(name, stored)
        assert ("is not warped" in caplog.text) == (name != "too")


def test_the_line_of_kaldis_make_mfcc(seqkit):
    options = ["--verbose=2", "--min-duration=0.25", "--write-utt2dur=ark,t:utt2dur"]
    assert "skipped 'u0'" in seqkit("feats", "mfcc", *options, "scp,p:in/wav.scp", "ark:raw.ark").err
    seqkit("table", "copy", "--write-num-frames=ark,t:frames", "--compress=true", "ark:raw.ark", "ark,scp:x.ark,x.scp")
    samples = {f"u{i}": len(read_audio(f"wav/u{i}.wav").samples) for i in range(1, 6)}
    assert Path("utt2dur").read_text() == "".join(f"{key} {n / 16000}\n" for key, n in samples.items())
    assert Path("frames").read_text() == "".join(f"{key} {1 + (n - 400) // 160}\n" for key, n in samples.items())


def test_global_cmvn(seqkit):
    seqkit("feats", "mfcc", "in", "raw.ark")
    seqkit("feats", "cmvn", "--global", "--norm-vars", "--write-stats=cmvn.mat", "raw.ark", "a.ark")
    seqkit("feats", "cmvn", "--norm-vars", "--stats=cmvn.mat", "raw.ark", "b.ark")
    raw, *found = (np.vstack([m for _, m in read_matrices(name)]) for name in ("raw.ark", "a.ark", "b.ark"))
    for frames in found:
        np.testing.assert_allclose(frames, (raw - raw.mean(axis=0)) / raw.std(axis=0), atol=1e-3)


@pytest.mark.parametrize("odd", [{}, {"seconds": 0.01}, {"rate": 32000}])
@pytest.mark.parametrize("options", [MFCC, options_of("plp+fbank", {"sample_frequency": 16000, "frame_shift": 30.0})])
def test_many_clips_at_once_equal_each_alone(odd, options):
    for i in range(30):
        record(f"clips/c{i:02}", **{"seconds": 0.05 + i / 170} | (odd if i == 11 else {}))
    job, entries = extraction.Extraction(options), list(extraction.audio_of("wav/clips", 0))
    alone = [extraction.extract_batch(job, [entry])[0] for entry in entries]
    np.testing.assert_equal(extraction.extract_batch(job, entries), alone)
