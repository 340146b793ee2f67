import numpy as np
import pytest
import soundfile
from numpy.testing import assert_allclose, assert_array_equal

from seqkit.errors import InputError
from seqkit.io.audio import Wave, audio_info, read_audio, resample, write_wav
from seqkit.io.tables import audio_entries

X = np.random.default_rng(0).integers(-100, 100, (8000, 2)).astype(np.int16) * 256


@pytest.mark.parametrize(
    "form", ["WAV PCM_16", "WAV PCM_U8", "WAVEX PCM_24", "WAV FLOAT", "FLAC PCM_16", "NIST PCM_16"]
)
def test_any_container_gives_the_same_samples(tmp_path, form):
    path, (container, subtype) = str(tmp_path / "é a.wav"), form.split()
    soundfile.write(path, X / 32768 if subtype == "FLOAT" else X, 8000, subtype, format=container)
    for value in (path, f"cat '{path}' |"):
        assert audio_info(value) == (8000, 2, 8000)
        assert_array_equal(read_audio(value, channel=1, start=0.25, end=9).samples, X[2000:, 1])
    with pytest.raises(InputError, match=r"cut off|damaged"):
        (tmp_path / "cut").write_bytes((tmp_path / "é a.wav").read_bytes()[:3000])
        read_audio(str(tmp_path / "cut"))


@pytest.mark.parametrize("size", [0, 0x7FFFF000, 0xFFFFFFFF])
def test_placeholder_lengths_and_trailing_tags(tmp_path, size):
    write_wav(path := tmp_path / "a.wav", Wave(X[:, 0], 8000))
    data = path.read_bytes()
    path.write_bytes(data[:40] + size.to_bytes(4, "little") + data[44:] + b"LIST\4\0\0\0INFO")
    assert_array_equal(read_audio(str(path)).samples, X[:, 0])


def test_other_tools_files(shared):
    entries = {entry.key: entry for entry in audio_entries(shared / "reference/formats/audio")}
    for key in ("hoy", "hoy_24bit", "hoy_pcm_be", "hoy_pcm_le", "hoy_streamed"):
        assert entries[key].read().samples.sum() == 457012
    assert entries["hoy_ulaw"].read().samples.sum() == 231972
    with pytest.raises(InputError, match="sph2pipe"):
        entries["hoy_shorten"].read()


def test_failed_commands_and_equal_names(tmp_path):
    with pytest.raises(InputError, match="exit status 4: oops"):
        read_audio("echo oops >&2; exit 4 |")
    for name in ("a/x.wav", "b/x.wav"):
        write_wav(tmp_path / name, Wave(X[:, 0], 8000))
    with pytest.raises(InputError, match=r"b/x\.wav.*a/x\.wav"):
        list(audio_entries(tmp_path))


def test_resampling_keeps_a_tone():
    tone = np.sin(np.arange(16000) * 0.1).astype(np.float32)
    assert_allclose(resample(Wave(tone, 16000), 8000).samples[200:-200], tone[::2][200:-200], atol=1e-3)


@pytest.mark.parametrize("value", ['"{}/a b.wav"', "'{}/a b.wav'", "~/a b.wav"])
def test_a_path_as_a_shell_takes_it(tmp_path, monkeypatch, value):
    monkeypatch.setenv("HOME", str(tmp_path))
    write_wav(tmp_path / "a b.wav", Wave(np.ones(5, np.float32), 8000))
    (tmp_path / "wav.scp").write_text(f"a {value.format(tmp_path)}\n")
    assert [entry.read().samples.tolist() for entry in audio_entries(tmp_path / "wav.scp")] == [[1] * 5]


def test_a_command_without_its_bar():
    with pytest.raises(InputError, match=r"end it with \|"):
        read_audio("sox a.flac -t wav -")
