"""The examples, on the demo's speech laid out as each original is, and downloaded from a mirror on disk."""

import gzip
import os
import re
import shutil
import sys
import tarfile

import pytest
import soundfile

from tests.recipes.running import ODD, ROOT, listing, run, stages_in

pytestmark = pytest.mark.process
needs_curl = pytest.mark.skipif(not shutil.which("curl"), reason="needs curl")
AN4, LIBRISPEECH = (ROOT / "egs" / name / "run.sh" for name in ("an4", "librispeech"))


def sentences(corpus, part):
    return [line.split(maxsplit=1) for line in (corpus / part / "text").read_text().splitlines()]


def place(path):
    path.parent.mkdir(parents=True, exist_ok=True)
    return path


def pack(folder, archive):
    with tarfile.open(place(archive), "w:gz", compresslevel=1) as file:
        file.add(folder, folder.name)


def error_rate(report):
    return float(re.search(r"%WER (\S+)", report)[1])


@needs_curl
def test_an4(corpus, tmp_path):
    original, work = tmp_path / "an4-abc", tmp_path / ODD
    for part in ("train", "test"):
        said = sentences(corpus, part)
        names = [f"clstk/{key.split('-')[0]}/{key}" for key, _ in said]
        place(original / "etc" / f"an4_{part}.fileids").write_text("\n".join(names))
        (original / "etc" / f"an4_{part}.transcription").write_text("".join(f"<s> {w} </s> ({k})\n" for k, w in said))
        for name in names:
            shutil.copy(corpus / "wav" / f"{os.path.basename(name)}.wav", place(original / "wav" / f"{name}.wav"))
    shutil.copy(corpus / "lexicon.txt", original / "etc" / "an4.dic")
    shutil.copy(corpus / "lm.arpa", original / "etc" / "an4.lm")
    pack(original, archive := tmp_path / "an4.tar.gz")
    (cut := tmp_path / "cut.tar.gz").write_bytes(archive.read_bytes()[:5000])

    for broken in (cut, tmp_path / "absent"):
        assert "cannot download" in run(AN4, work, status=1, AN4_URL=broken.as_uri()).stderr
        assert listing(work / "downloads") == []
    first = run(AN4, "--last", "mono", work, AN4_URL=archive.as_uri())
    archive.unlink()
    second = run(AN4, work, "--last=mono", AN4_URL=archive.as_uri())
    own_copy = run(AN4, "--last", "mono", original, work, AN4_URL=archive.as_uri())

    assert stages_in(first.stderr) == ["import", "features", "train_mono", "decode_mono"]
    assert stages_in(second.stderr) == []
    assert stages_in(own_copy.stderr) == ["import", "features"]
    assert error_rate((work / "mono" / "test.wer").read_text()) < 20
    assert "looks like a corpus" in run(AN4, original, status=2, AN4_URL=archive.as_uri()).stderr


@needs_curl
def test_librispeech(corpus, tmp_path):
    mirror, work = tmp_path / "mirror", tmp_path / ODD
    for name, parts in (("train-clean-5", ["train", "dev"]), ("dev-clean-2", ["test"])):
        top = tmp_path / name / "LibriSpeech"
        for key, words in (sentence for part in parts for sentence in sentences(corpus, part)):
            speaker, number = key.split("-")
            flac = place(top / name / speaker / "7" / f"{speaker}-7-{number}.flac")
            soundfile.write(flac, *soundfile.read(corpus / "wav" / f"{key}.wav", dtype="int16"))
            with open(flac.with_name(f"{speaker}-7.trans.txt"), "a") as file:
                print(flac.stem, words, file=file)
        pack(top, mirror / "31" / f"{name}.tar.gz")
    shutil.copy(corpus / "lexicon.txt", place(mirror / "11" / "librispeech-lexicon.txt"))
    (mirror / "11" / "3-gram.pruned.3e-7.arpa.gz").write_bytes(gzip.compress((corpus / "lm.arpa").read_bytes()))

    assert "tune_mono" in stages_in(run(LIBRISPEECH, "--last", "mono", work, OPENSLR_URL=mirror.as_uri()).stderr)
    shutil.rmtree(mirror)
    assert stages_in(run(LIBRISPEECH, "--last", "mono", work, OPENSLR_URL=mirror.as_uri()).stderr) == []

    train, dev, test = (
        {line.split()[0] for line in (work / "corpus" / part / "spk2utt").read_text().splitlines()}
        for part in ("train", "dev", "test")
    )
    assert (len(train), len(dev), len(train | dev), test) == (3, 2, 5, {"test01"})
    assert error_rate((work / "mono" / "test.wer").read_text()) < 40


def test_demo(corpus, tmp_path):
    shutil.copytree(corpus, tmp_path / "corpus")  # smaller than the one that it would make

    shown = run(ROOT / "recipes" / "demo.sh", "--last", "mono", "--lm-weight", "15", tmp_path).stdout

    assert f"said:  {sentences(corpus, 'test')[0][1]}\n  heard: " in shown
    assert error_rate(shown) < 20
    assert (tmp_path / "alignment.png").read_bytes().startswith(b"\x89PNG")


def test_the_training_loop_in_the_manual(corpus, tmp_path):
    section = (ROOT / "docs" / "clusters.md").read_text().partition("## Your own training loop")[2]
    script = re.search(r"```bash\n(.*?)```", section, re.DOTALL)[1]
    (tmp_path / "corpus").symlink_to(corpus)

    done = run("bash", "-c", script, cwd=tmp_path, PATH=f"{os.path.dirname(sys.executable)}:{os.environ['PATH']}")

    assert error_rate(done.stdout) < 20
