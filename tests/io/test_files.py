"""Plain files, lines of text and model files."""

import errno
import os

import numpy as np
import pytest

from seqkit.errors import InputError
from seqkit.io.files import open_output
from seqkit.io.models import read_model, write_model
from seqkit.io.text import read_lines, write_lines


def test_outputs_are_whole_and_follow_links(tmp_path):
    (link := tmp_path / "link.gz").symlink_to("real")
    write_lines(link, ["old"])
    with pytest.raises(OSError, match=r"link\.gz"), open_output(link) as file:
        file.write(b"new")
        raise OSError(errno.ENOSPC, "full")
    assert list(read_lines(tmp_path / "real")) == [(1, "old")]
    assert sorted(os.listdir(tmp_path)) == ["link.gz", "real"]


def test_lines(tmp_path):
    (path := tmp_path / "x").write_bytes("\ufeffé\r\n\r\na\u2028b".encode())
    assert list(read_lines(path)) == [(1, "é"), (3, "a\u2028b")]
    path.write_bytes(b"a\n\xe9\n")
    with pytest.raises(InputError, match=r"x:2.*iconv"):
        list(read_lines(path))


def test_a_line_without_end_is_refused(monkeypatch):
    monkeypatch.setattr("seqkit.io.text.MAX_LINE", 1 << 20)
    with pytest.raises(InputError, match="zero:1: this line has over 1 MB"):
        next(read_lines("/dev/zero"))


def test_models_are_checked(tmp_path):
    write_model(path := tmp_path / "m", "toy", 2, {"n": 1}, {"a": np.arange(3.0)})
    assert read_model(path, "toy", 2).array("a", np.float64, 3).tolist() == [0, 1, 2]
    for wanted, message in [(("other", 2), "of kind 'toy'"), (("toy", 1), "version 2")]:
        with pytest.raises(InputError, match=message):
            read_model(path, *wanted)
    data = path.read_bytes()
    for bad in [data[:-1] + b"\1", *(data[:end] for end in range(len(data)))]:
        path.write_bytes(bad)
        with pytest.raises(InputError):
            read_model(path)
