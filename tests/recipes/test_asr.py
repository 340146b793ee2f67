import csv
import os
import shutil

import pytest

from seqkit.io.audio import read_audio, write_wav
from tests.jobs.watching import slurm_answers
from tests.recipes.running import ASR, ODD, asr, differences, edit, listing, products, run

pytestmark = pytest.mark.process


def results(work):
    with open(work / "results.tsv") as file:
        return {row["stage"]: row for row in csv.DictReader(file, delimiter="\t")}


def test_every_system_recognises_new_speakers(corpus, tmp_path):
    asr("--lm-weight", "15", corpus, tmp_path)

    rows, systems = results(tmp_path), ["mono", "tri", "lda", "sat"]
    assert list(rows) == ["features", *(f"{verb}_{name}" for name in systems for verb in ("train", "decode"))]
    assert list(rows["features"]) == ["stage", "wall_s", "cpu_s", "wer"]
    said = (corpus / "test" / "text").read_text().splitlines()
    for name in systems:
        heard = (tmp_path / name / "test.hyp").read_text().splitlines()
        wrong = sum(a != b for a, b in zip(said, heard, strict=True))
        assert wrong <= len(said) / 2
        assert (
            100 * wrong / sum(len(line.split()) - 1 for line in said) - 0.01
            <= float(rows[f"decode_{name}"]["wer"])
            < 20
        )


def test_a_change_redoes_what_depends_on_it(corpus, tmp_path):
    corpus, work = shutil.copytree(corpus, tmp_path / "corpus"), tmp_path / "work"

    def again(*options):
        return asr("--last", "mono", *options, corpus, work)

    def swap_words(text):
        (first, *a), (second, *b), *rest = (line.split() for line in text.splitlines())
        return "".join(f"{' '.join(line)}\n" for line in ([first, *a[:-1], b[0]], [second, *b], *rest))

    testing = ["dev_mono", "tune_mono", "decode_mono"]
    assert again() == ["features", "train_mono", *testing]
    table = results(work)
    assert again("--jobs", "2") == []
    assert results(work) == table

    edit(corpus / "lm.arpa", lambda text: "a remark\n" + text)
    assert again() == ["dev_mono", "decode_mono"]  # the lattices come out the same, so the weights stand
    edit(corpus / "test" / "text", lambda text: text.replace("\n", " more\n"))
    assert again() == []
    assert float(results(work)["decode_mono"]["wer"]) > float(table["decode_mono"]["wer"])
    edit(corpus / "dev" / "text", lambda text: text + "\n")
    assert again() == ["tune_mono"]
    edit(corpus / "train" / "text", swap_words)
    assert again() == ["train_mono", *testing]
    assert again("--lm-weight=12") == ["decode_mono"]

    recording = corpus / "wav" / "test01-001.wav"
    wave = read_audio(str(recording))
    write_wav(recording, wave._replace(samples=wave.samples / 2))  # the same size, and perhaps the same second
    assert again("--lm-weight=12") == ["features", "decode_mono"]
    edit(corpus / "lexicon.txt", lambda text: text + "NEW " + text.split()[1] + "\n")
    assert again("--lm-weight=12") == ["train_mono", "decode_mono"]


def test_changed_options_and_damaged_outputs_redo_their_stage(small, reference, tmp_path):
    asr("--last", "tri", "--gaussians", "300", small, tmp_path)
    assert asr("--last", "tri", small, tmp_path) == ["train_tri", "decode_tri"]

    (tmp_path / "tri" / "test.lat").unlink()
    os.truncate(tmp_path / "mono" / "final.mdl", 100)
    os.truncate(tmp_path / "data" / "test" / "feats.ark", 100)
    assert asr("--last", "tri", small, tmp_path) == ["features", "train_mono", "decode_tri"]
    assert not differences(products(tmp_path), products(reference))


def test_files_named_in_commands_are_followed(small, tmp_path):
    corpus = shutil.copytree(small, tmp_path / "corpus")
    edit(corpus / "test" / "wav.scp", lambda text: text.replace(" ", f" cat {corpus}/").replace("\n", " - |\r\n"))

    def signature():
        return run(
            "bash", "-c", 'source "$0"; audio_signature "$1"', ASR.with_name("stages.sh"), corpus / "test"
        ).stdout

    before = signature()
    os.utime(corpus / "wav" / "train01-001.wav")
    assert signature() == before
    os.utime(corpus / "wav" / "test01-002.wav")
    assert signature() != before


def test_odd_paths_stay_text_and_the_corpus_is_only_read(small, reference, tmp_path):
    corpus = shutil.copytree(small, tmp_path / f"c {ODD}")
    run("chmod", "-R", "a-w", corpus)
    dates = {path: path.stat().st_mtime_ns for path in corpus.rglob("*")}  # root could write there all the same

    asr("--last", "tri", corpus.name, f"w {ODD}", cwd=tmp_path)
    work = tmp_path / f"w {ODD}"
    shutil.rmtree(work / "data")
    (work / "tri" / "test.hyp").unlink()
    assert asr("--last", "tri", "--jobs", "2", corpus, work, cwd=tmp_path) == ["features", "decode_tri"]

    assert listing(work) == listing(reference)
    assert not differences(products(work), products(reference))
    assert sorted(tmp_path.iterdir()) == [corpus, work]
    assert {path: path.stat().st_mtime_ns for path in corpus.rglob("*")} == dates
    run("chmod", "-R", "u+w", corpus)


@pytest.mark.skipif(not slurm_answers(), reason="needs a Slurm cluster: sinfo does not answer")
def test_slurm_gives_the_local_result(small, reference, tmp_path):
    asr("--last", "mono", "--jobs", "2", "--cmd", "seqkit run --slurm", small, tmp_path / ODD, cwd=tmp_path)

    assert (tmp_path / ODD / "mono" / "test.hyp").exists()
    assert not differences(products(tmp_path / ODD), products(reference))


def test_a_corpus_needs_no_lm_and_no_test_transcripts(small, tmp_path):
    corpus = shutil.copytree(small, tmp_path / "corpus", ignore=shutil.ignore_patterns("lm.arpa"))
    (corpus / "test" / "text").unlink()

    assert asr("--last", "mono", corpus, tmp_path / "work") == ["features", "lm", "train_mono", "decode_mono"]
    assert results(tmp_path / "work")["decode_mono"]["wer"] == ""
    heard = set((tmp_path / "work" / "mono" / "test.hyp").read_text().splitlines())
    assert len(heard & set((small / "test" / "text").read_text().splitlines())) >= 3


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--last", "mono tri"], "there is no system 'mono tri'"),
        (["--last", "tri", "--decode", "sat"], "the systems of this run are: mono tri"),
        (["--beam", "wide"], "--beam needs a number"),
        (["--leaves=2k"], "--leaves needs a number"),
        (["--stage", "2"], "there is no option --stage"),
        (["third"], "give CORPUS and WORK"),
        (["--cmd"], "--cmd needs a value"),
    ],
)
def test_bad_usage_stops_before_any_work(small, tmp_path, options, message):
    assert message in run(ASR, small, tmp_path / "work", *options, status=2).stderr
    assert not listing(tmp_path)


def test_it_never_writes_into_the_corpus(small, tmp_path):
    data = shutil.copytree(small, tmp_path / "data")
    for work in (data, tmp_path):
        assert "choose another WORK" in run(ASR, data, work, status=1).stderr
    assert listing(data) == listing(small)


def test_another_seqkit_is_recognised(small, tmp_path):
    assert "set SEQKIT=" in run(ASR, small, tmp_path, status=1, SEQKIT="false").stderr


@pytest.mark.parametrize(
    ("speakers", "frames", "options"),
    [(1, 500, "10 --per-utt"), (9, 500, "10 --per-utt"), (20, 500, "2"), (100, 500, "10"), (100, 60_000, "3")],
)
def test_a_tenth_or_half_an_hour_is_held_out(tmp_path, speakers, frames, options):
    (tmp_path / "utt2spk").write_text("".join(f"u{i} s{i % speakers}\n" for i in range(100)))
    (tmp_path / "utt2num_frames").write_text("".join(f"u{i} {frames}\n" for i in range(100)))

    found = run("bash", "-c", 'source "$0"; held_out "$1"', ASR.with_name("stages.sh"), tmp_path).stdout

    assert found.strip() == f"--hold-out {options}"
