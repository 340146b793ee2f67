"""Training and decoding on the synthetic corpus, through the command line."""

import itertools
import re
import shutil
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from seqkit.acoustic import updates
from seqkit.acoustic.model import read_acoustic_model
from seqkit.cli.main import main
from seqkit.demo.corpus import make_corpus
from seqkit.errors import InputError
from seqkit.io.audio import Wave, read_audio, resample, write_wav
from seqkit.io.models import read_model, write_model
from seqkit.io.tables import read_int_vectors, read_matrices, read_tokens, write_table
from seqkit.pipelines import workspace
from seqkit.scoring.wer import word_errors

QUICK = ("--num-iters", 12)
LADDER = {"mono": "train-mono", "tri": "train-tied", "lda": "train-lda", "sat": "train-sat"}
pytestmark = pytest.mark.usefixtures("beside_trained")


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    """The corpus with its features, and a model of each stage."""
    folder = tmp_path_factory.mktemp("trained")
    make_corpus(folder, speakers=8, utterances=12)
    assert main(["data", "features", *[str(folder / part) for part in ("train", "train", "dev", "dev")]]) == 0
    previous = []
    for name, verb in LADDER.items():
        arguments = [*QUICK, folder / "train", folder / "lexicon.txt", *previous, folder / f"{name}.mdl"]
        assert main(["hmm", verb, *map(str, arguments)]) == 0
        previous = arguments[-1:]
    return folder


def wer(hypotheses, part="test"):
    return word_errors(dict(read_tokens(f"{part}/text")), dict(read_tokens(hypotheses))).wer


def edited(name, edit):
    """A copy of the training directory, with `edit` applied to the lines of one table."""
    shutil.copytree("train", "edited", ignore=shutil.ignore_patterns("*.wav"))
    lines = Path("edited", name).read_text().splitlines()
    Path("edited", name).write_text("".join(f"{line}\n" for line in edit(lines)))
    return "edited"


def previous_of(name):
    return [f"{before}.mdl" for before, after in itertools.pairwise(LADDER) if after == name]


@pytest.mark.parametrize("name", LADDER)
def test_each_stage_recognises_new_speakers(seqkit, name):
    seqkit("decode", "--lattices", "lat", f"{name}.mdl", "lexicon.txt", "lm.arpa", "test", "hyp")
    seqkit("lattice", "best", "lat", "best")

    assert wer("hyp") < 5
    assert dict(read_tokens("best")) == dict(read_tokens("hyp"))
    assert not list(Path().glob(".*")) + list(Path("train").resolve().parent.glob(".*"))


@pytest.mark.parametrize("name", LADDER)
def test_one_thread_and_three_give_the_same_model(seqkit, name):
    for threads in (1, 3):
        seqkit("hmm", LADDER[name], *QUICK, "--num-threads", threads, "train", "lexicon.txt", *previous_of(name), "new")
        assert Path("new").read_bytes() == Path(f"{name}.mdl").read_bytes()


@pytest.mark.process
def test_jobs_give_the_same_adapted_model_and_words(seqkit):
    for jobs in (1, 2):
        options = ("--jobs", jobs)
        seqkit("hmm", "train-sat", "--num-iters", 2, *options, "train", "lexicon.txt", "lda.mdl", f"{jobs}.mdl")
        seqkit(
            "decode", *options, "--lattices", f"{jobs}.lat", "sat.mdl", "lexicon.txt", "lm.arpa", "dev", f"{jobs}.hyp"
        )

    for kind in ("mdl", "hyp", "lat"):
        assert Path(f"1.{kind}").read_bytes() == Path(f"2.{kind}").read_bytes()


def test_the_likelihood_never_falls_under_baum_welch(seqkit):
    seqkit("data", "subset", "--shortest", 30, "train", "few")
    seqkit("hmm", "init", "few", "lexicon.txt", "model")
    history = []
    for iteration in range(9):
        seqkit("hmm", "accumulate", "--baum-welch", "--beam", 1e6, "model", "few", "lexicon.txt", "stats")
        history.append(updates.sum_statistics(["stats"])[0].loglike)
        growth = ("--mix-up", 150) if iteration == 4 else ()
        seqkit("hmm", "update", "--remove-low-count-gaussians=false", *growth, "model", "stats", "model")

    assert (np.diff(history[:5]) > 0).all()
    assert (np.diff(history[5:]) > 0).all()


def test_a_whole_stage_by_baum_welch(seqkit):
    seqkit("hmm", "train-mono", *QUICK, "--baum-welch", "train", "lexicon.txt", "bw.mdl")
    seqkit("hmm", "train-lda", "--num-iters", 4, "--baum-welch", "train", "lexicon.txt", "bw.mdl", "bw2.mdl")
    seqkit("decode", "bw2.mdl", "lexicon.txt", "lm.arpa", "dev", "hyp")

    assert wer("hyp", "dev") < 5


def test_statistics_of_two_halves_add_up_and_fit_only_their_model(seqkit):
    seqkit("hmm", "align", "mono.mdl", "lexicon.txt", "train", "ali.ark")
    seqkit("hmm", "accumulate", "tri.mdl", "train", "ali.ark", "whole")
    labels = list(read_int_vectors("ali.ark"))
    for half in (0, 1):
        with write_table(f"{half}.ark") as table:
            for key, vector in labels[half::2]:
                table[key] = vector
        seqkit("hmm", "accumulate", "--max-skipped", 1, "tri.mdl", "train", f"{half}.ark", f"{half}.stats")
    seqkit("hmm", "sum", "0.stats", "1.stats", "both")

    whole, both = (updates.sum_statistics([name])[0] for name in ("whole", "both"))
    assert whole.frames == pytest.approx(sum(len(vector) for _, vector in labels))
    np.testing.assert_allclose(both.gaussians, whole.gaussians, rtol=1e-3, atol=0.1)
    assert "another model" in seqkit("hmm", "update", "mono.mdl", "both", "new", status=1).err


def test_targets_are_not_taken_for_an_alignment(seqkit):
    seqkit("hmm", "align", "--targets", "pdfs.ark", "tri.mdl", "lexicon.txt", "dev", "ali.ark")

    assert "is not an alignment" in seqkit("hmm", "accumulate", "tri.mdl", "dev", "pdfs.ark", "stats", status=1).err


@pytest.mark.parametrize("name", ["mono", "lda", "sat"])
@pytest.mark.parametrize("stop", [2, 6])
def test_an_interrupted_stage_goes_on_to_the_same_model(seqkit, monkeypatch, name, stop):
    command = ("hmm", LADDER[name], *QUICK, "train", "lexicon.txt", *previous_of(name), "new")
    monkeypatch.setattr(workspace, "CHECKPOINT_SECONDS", 0)
    update, calls = updates.update, itertools.count()

    def failing(*args, **options):
        if next(calls) == stop:
            raise OSError(28, "No space left on device")
        return update(*args, **options)

    monkeypatch.setattr(updates, "update", failing)
    seqkit(*command, status=1)
    assert not Path("new").exists()

    assert f"going on after iteration {stop}" in seqkit(*command).err
    assert Path("new").read_bytes() == Path(f"{name}.mdl").read_bytes()
    assert not list(Path().glob(".*"))


def test_a_checkpoint_of_other_options_is_not_used(seqkit, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(workspace, "CHECKPOINT_SECONDS", 0)
        patch.setattr("seqkit.pipelines.schedule.write_acoustic_model", lambda *_: open("/"))  # noqa: SIM115
        seqkit("hmm", "train-mono", *QUICK, "--seed", 1, "train", "lexicon.txt", "new", status=1)

    assert "going on" not in seqkit("hmm", "train-mono", *QUICK, "train", "lexicon.txt", "new").err
    assert Path("new").read_bytes() == Path("mono.mdl").read_bytes()


def test_unusable_utterances_are_named_and_counted(seqkit):
    keys = [key for key, _ in read_tokens("train/text")]
    word = next(read_tokens("train/text"))[1][0]
    data = edited(
        "text", lambda lines: [keys[0] + f" {word}" * 400, f"{lines[2]} ZYZZYVA", *lines[3:], f"ghost {word}"]
    )

    said = seqkit("hmm", "train-tied", "--num-iters", 2, data, "lexicon.txt", "mono.mdl", "new").err

    assert re.findall("skipped '(.*?)'", said) == ["ghost", keys[1], keys[0]]
    assert "--retry-beam" in said
    assert "ZYZZYVA (1)" in said
    assert f"on {len(keys) - 2} utterances, 3 skipped" in said


@pytest.mark.parametrize("verb", [("train-mono",), ("train-tied", "mono.mdl")])
@pytest.mark.parametrize("share", [1, 0.5])
def test_transcripts_that_mostly_cannot_fit_stop_training(seqkit, verb, share):
    word = next(read_tokens("train/text"))[1][0]
    data = edited(
        "text", lambda lines: [line + f" {word}" * 400 * (i < share * len(lines)) for i, line in enumerate(lines)]
    )

    said = seqkit("hmm", verb[0], "--num-iters", 1, data, "lexicon.txt", *verb[1:], "new", status=1).err

    assert ("none of the" if share == 1 else "--max-skipped") in said
    assert not Path("new").exists()


def test_transcripts_of_other_keys_show_one_of_each(seqkit):
    data = edited("text", lambda lines: [f"x{line}" for line in lines])

    said = seqkit("hmm", "train-mono", data, "lexicon.txt", "new", status=1).err

    assert re.fullmatch(r"[^\n]*no key is in both.*'train.*'xtrain.*\n", said)


def test_a_constant_column_and_an_unseen_phone_leave_every_stage_sound(seqkit):
    Path("flat").mkdir()
    for name in ("text", "utt2spk"):
        shutil.copy(f"train/{name}", "flat")
    with write_table("flat/feats.scp") as table:
        for key, matrix in read_matrices("train/feats.scp"):
            table[key] = np.column_stack([matrix, np.full(len(matrix), 7, np.float32)])
    Path("more.txt").write_text(Path("lexicon.txt").read_text() + "CLICK ǃ\n", encoding="utf-8")

    for verb in LADDER.values():
        previous = [] if verb == "train-mono" else ["model"]
        assert "untrained: ǃ" in seqkit("hmm", verb, *QUICK, "flat", "more.txt", *previous, "new").err
        Path("new").replace("model")
    seqkit("decode", "model", "more.txt", "lm.arpa", "flat", "hyp")

    assert wer("hyp", "flat") < 5
    assert "another program" in seqkit("decode", "model", "more.txt", "lm.arpa", "test", "hyp", status=1).err


@pytest.mark.parametrize("name", ["tri", "sat"])
def test_bare_audio_is_decoded_at_any_higher_rate_and_odd_clips_do_no_harm(seqkit, name):
    key, words = max(read_tokens("test/text"), key=lambda entry: len(entry[1]))
    wave = read_audio(str(next(Path("test").resolve().parent.rglob(f"{key}.wav"))))
    write_wav("clips/a_b.wav", resample(wave, 44100))
    write_wav("clips/silent.wav", Wave(np.zeros(16000, np.float32), 16000))
    write_wav("clips/blip.wav", Wave(wave.samples[:600], 16000))
    write_wav("clips/empty.wav", Wave(wave.samples[:0], 16000))
    write_wav("narrow.wav", resample(wave, 8000))
    system = (f"{name}.mdl", "lexicon.txt", "lm.arpa")

    said = seqkit("decode", "--max-skipped", 0.5, *system, "clips", "hyp").err

    found = dict(read_tokens("hyp"))
    assert (sorted(found), found["a_b"], found["blip"]) == (["a_b", "blip", "silent"], words, [])
    assert "skipped 'empty'" in said
    assert seqkit("decode", *system, "clips/blip.wav", "-").out == "blip\n"
    assert "--allow-upsample" in seqkit("decode", *system, "narrow.wav", "hyp", status=1).err
    assert dict(read_tokens("hyp")) == found


def test_features_that_do_not_fit_the_model_are_refused(seqkit):
    seqkit("data", "features", "--num-mel-bins", 30, "test", "other")

    assert "--num-mel-bins" in seqkit("decode", "tri.mdl", "lexicon.txt", "lm.arpa", "other", "hyp", status=1).err


def test_a_cut_off_or_altered_model_is_refused(seqkit):
    data = Path("tri.mdl").read_bytes()
    for broken in (data[: len(data) // 2], data[:20], data[:-9] + b"\xff" + data[-8:], b""):
        Path("broken").write_bytes(broken)
        said = seqkit("decode", "broken", "lexicon.txt", "lm.arpa", "dev", "hyp", status=1).err
        assert re.search("damaged|not a seqkit model", said)


@given(st.data())
def test_a_model_with_a_good_checksum_and_any_wrong_number_is_refused_or_decodes(trained, data):
    file = read_model(trained / "lda.mdl")
    name = data.draw(st.sampled_from(sorted(file.arrays)))
    array = file.arrays[name].copy()
    wrong = [np.nan, -1, 0, 1e30] if array.dtype.kind == "f" else [-1, 0, 1, 5, 2**31 - 1]
    array.flat[data.draw(st.integers(0, array.size - 1))] = data.draw(st.sampled_from(wrong))
    write_model("altered", file.kind, file.version, file.info, file.arrays | {name: array})

    try:
        read_acoustic_model("altered")
    except InputError as error:
        assert "damaged" in str(error)
    else:
        clip = next(trained.rglob("*.wav"))
        assert main(["decode", "altered", "lexicon.txt", "lm.arpa", str(clip), "hyp"]) == 0


def test_outputs_of_decode_are_tables_and_never_its_inputs(seqkit):
    seqkit("data", "subset", "--first=1", "dev", "one")
    decode, reference = ("decode", "mono.mdl", "lexicon.txt", "lm.arpa", "one"), Path("one/text").read_text()
    assert seqkit(*decode, "ark,t:-").out.split()[0] == reference.split()[0]
    assert "input too" in seqkit(*decode, "one/text", status=1).err
    assert "no name for a table" in seqkit(*decode, "second.wav", status=1).err
    assert Path("one/text").read_text() == reference


@pytest.mark.parametrize(("output", "message"), [("dev", "is a folder"), ("mono.mdl", "input too")])
def test_a_wrong_output_is_refused_before_training(seqkit, output, message):
    said = seqkit("hmm", "train-tied", "train", "lexicon.txt", "mono.mdl", output, status=1).err
    assert message in said
    assert "iteration" not in said
