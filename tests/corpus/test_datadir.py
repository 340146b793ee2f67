import pickle
import shlex
import subprocess

import numpy as np
import pytest

from seqkit.corpus import segments
from seqkit.corpus.datadir import DataDir, is_data_dir, read_data_dir
from seqkit.errors import InputError, UtteranceError
from seqkit.io.audio import Wave, write_wav
from seqkit.io.tables import read_table
from seqkit.native import threads

RAMP = np.arange(16000, dtype=np.float32)  # two seconds at 8 kHz, each sample its own index


@pytest.fixture
def make(tmp_path):
    write_wav(tmp_path / "my é.wav", Wave(RAMP, 8000))

    def make(wav="a my é.wav\nb my é.wav\n", **tables):
        folder = tmp_path / "data"
        folder.mkdir(exist_ok=True)
        for name, content in (tables | {"wav.scp": wav}).items():
            (folder / name).write_bytes(content.encode())
        return folder

    return make


def test_untidy_tables_are_joined_by_key(make):
    folder = make("\ufeffé my é.wav\r\n\r\nZ\tmy é.wav", text="Z\r\né one\u00a0two\u2028three", utt2spk="Z 13\né 1\n")
    data = read_data_dir(folder)
    assert is_data_dir(folder) and not is_data_dir(folder.parent)
    assert (data.keys, data.speaker) == (["Z", "é"], {"Z": "13", "é": "1"})
    assert data.text == {"Z": [], "é": ["one", "two", "three"]}
    assert data.audio_entries()[1].read().samples.tolist() == RAMP.tolist()


def test_speakers_without_utt2spk(make):
    data = read_data_dir(make())
    assert (data.speaker, data.text) == ({"a": "a", "b": "b"}, None)
    assert read_data_dir(make(segments="x a 0 1\ny a 1 2\n")).speaker == {"x": "a", "y": "a"}
    assert read_data_dir(make(spk2utt="s x y\n")).speaker == {"x": "s", "y": "s"}


@pytest.mark.parametrize(
    ("tables", "message"),
    [
        ({"text": "a x\nb y\na z\n"}, r"text:3: .*'a'.*text:1"),
        ({"wav": "a x.wav\na y.wav\nb\n"}, r"wav.scp:2: .*wav.scp:1.*\n.*wav.scp:3"),
        ({"wav": ""}, "is empty"),
        ({"utt2spk": "a Ann Lee\nb\n"}, r"utt2spk:1: .*\n.*utt2spk:2"),
        ({"utt2spk": "a.wav s\n"}, r"no key is in both.*'a'.*'a.wav'"),
        ({"text": "c x\n"}, "no key is in both"),
        ({"segments": "x a 0,5 1\ny a 0\nz a 0 nan\n"}, r"segments:1: .*\n.*segments:2: .*\n.*segments:3"),
        ({"segments": "x c 0 1\n"}, "no key is in both"),
        ({"segments": ""}, "segments is empty"),
    ],
)
def test_bad_tables(make, tables, message):
    with pytest.raises(InputError, match=message):
        read_data_dir(make(**tables))


def test_an_utterance_without_a_partner_is_skipped_and_counted(make, caplog):
    folder = make(utt2spk="a s\nc s\n")
    assert read_data_dir(folder, max_skipped=0.5).keys == ["a"]
    assert "skipped 'b'" in caplog.text and "other tables: c" in caplog.text
    with pytest.raises(InputError, match="1 of 2"):
        read_data_dir(folder)


@pytest.mark.parametrize("piped", [False, True])
def test_segments(make, tmp_path, piped):
    wav = f"cat {shlex.quote(str(tmp_path / 'my é.wav'))} |" if piped else "my é.wav"
    folder = make(f"r {wav}\n", segments="a r 0.5 0.75\nb r 1.5 2.4\nc r 1 -1\nd r 1 2.6\ne r 2 2.1\n")
    a, b, c, d, e = pickle.loads(pickle.dumps(read_data_dir(folder).audio_entries()))
    for entry, first, last in [(a, 4000, 6000), (b, 12000, 16000), (c, 8000, 16000)]:
        assert entry.read().samples.tolist() == list(range(first, last))
    for entry in (d, e):
        with pytest.raises(UtteranceError, match=r"to 2.\d s, but 'r' ends at 2.000"):
            entry.read()


def test_a_command_runs_once_for_all_its_segments(make, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    wav = "".join(f"{name} echo {name} >>runs; cat my*.wav |\n" for name in "rs")
    folder = make(wav, segments="".join(f"u{n:02} {'rs'[n % 2]} {n / 10} {n / 10 + 0.1}\n" for n in range(20)))
    waves = threads.ordered_map(lambda entry: entry.read().samples, read_data_dir(folder).audio_entries())
    assert np.concatenate(list(waves)).tolist() == RAMP.tolist()
    assert sorted((tmp_path / "runs").read_text().split()) == ["r", "s"]
    assert not segments.decoded._kept


def test_segments_equal_kaldis(make, tmp_path, kaldi):
    cuts = "a r 0.12345 0.75007\nb r 1.5 2.4\nc r 1 -1\n"
    folder = make(f"r {tmp_path / 'my é.wav'}\n", segments=cuts)
    command = ["extract-segments", "scp:wav.scp", "segments", "ark:cut.ark"]
    subprocess.run(command, cwd=folder, env=kaldi, check=True, capture_output=True)
    theirs = {key: wave.samples.tolist() for key, wave in read_table(folder / "cut.ark")}
    assert {entry.key: entry.read().samples.tolist() for entry in read_data_dir(folder).audio_entries()} == theirs


@pytest.mark.parametrize(("value", "message"), [("gone.wav", "No such file"), ("echo oh >&2; exit 3 |", "3: oh")])
def test_unreadable_audio_stops_with_its_key(make, value, message):
    with pytest.raises(InputError, match=f"wav.scp:1: 'a': .*{message}") as caught:
        read_data_dir(make(f"a {value}\n")).audio_entries()[0].read()
    assert not isinstance(caught.value, UtteranceError)


def test_a_written_directory_reads_the_same_from_anywhere(make, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    make(segments="y a 0.25 -1\nx a 0 1 0\n", text="x hi\ny\n", utt2spk="x s\ny s\n")
    out = tmp_path / "deep" / "er"
    read_data_dir("data").write(out)
    monkeypatch.chdir("/")
    assert (out / "spk2utt").read_text() == "s x y\n"
    assert (out / "text").read_text() == "x hi\ny\n"
    assert [len(entry.read().samples) for entry in read_data_dir(out).audio_entries()] == [8000, 14000]
    DataDir.of_files({"k": "/k.wav"}).write(out)
    assert sorted(path.name for path in out.iterdir()) == ["spk2utt", "utt2spk", "wav.scp"]


def test_a_line_break_in_a_path_adds_no_line_to_wav_scp(tmp_path):
    with pytest.raises(InputError, match="line break"):
        DataDir.of_files({"a": "x\nb true |\nc y.wav"}).write(tmp_path)
    assert not list(tmp_path.iterdir())
