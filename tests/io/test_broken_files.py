"""What tools/fuzz.py has found. Each input once gave a traceback, a NaN, a hang or a huge allocation."""

import struct
import tracemalloc

import numpy as np
import pytest

from seqkit.corpus.lexicon import read_lexicon
from seqkit.errors import InputError
from seqkit.io import ctm, elan, lattice_archive, nist, tables, textgrid
from seqkit.io.word_graph import WordGraph, make_columns
from seqkit.rescoring.weights import read_weights
from seqkit.search.lattice_table import read_lattices
from seqkit.series.data import Reading
from seqkit.series.inputs import read_data
from seqkit.synthesis.parameters import BANDS, Parameters
from seqkit.synthesis.text.tokens import tokens

LONG = 300_000  # characters in a row. A pattern that backtracks over them would take many minutes
ELAN = '<ANNOTATION_DOCUMENT><MEDIA_DESCRIPTOR MIME_TYPE="audio" TIME_ORIGIN="{}"/>{}</ANNOTATION_DOCUMENT>'
SLOT = '<TIME_SLOT TIME_SLOT_ID="s" TIME_VALUE="1"/>'
REFUSED = {
    "a confidence of NaN": (ctm.read_channels, "r A 0.1 0.2 word nan", "not by a confidence"),
    "a time past any float": (elan.read_elan, ELAN.format("9" * 400, SLOT), "damaged"),
    "digits in a TextGrid": (textgrid.read_textgrid, f'"ooTextFile" "TextGrid" {"1" * LONG}x', "a time in seconds"),
    "blanks among weights": (read_weights, f"lm{' ' * LONG}a b", "its weight"),
}


@pytest.fixture
def saved(tmp_path):
    def save(content):
        (tmp_path / "input").write_bytes(content.encode() if isinstance(content, str) else content)
        return str(tmp_path / "input")

    return save


@pytest.mark.parametrize("finding", REFUSED)
def test_it_is_refused(saved, finding):
    read, content, message = REFUSED[finding]
    with pytest.raises(InputError, match=message):
        read(saved(content))


@pytest.mark.parametrize("blank", [b"\x1c", b"\xa0", b";"])
def test_brackets_around_what_numpy_takes_for_blank_are_empty(saved, blank):
    assert [item.size for _, item in tables.read_table(saved(b"key [ %b ]\n" % blank))] == [0]


def test_long_runs_of_one_character(saved):
    almost = "1" * LONG + "x"
    assert read_lexicon(saved(f"word {almost}\n")).find("word") is not None
    assert nist.form_of("input", f"r A {almost} 1 word\n".encode()) == "text"
    assert [token.text for token in tokens(f"Wait{'.' * LONG} Go")] == ["Wait", "Go"]


def test_the_size_that_a_lattice_claims_is_not_allocated(saved):
    path = saved(struct.pack("<8sIIIIIIddd", lattice_archive.MAGIC, 1, 0, 10**9, 0, 0, 0, 0.01, 1, 0))
    tracemalloc.start()
    with pytest.raises(InputError, match="cut off"):
        list(read_lattices(path))
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()

    assert peak < 10**8


@pytest.mark.filterwarnings("error")
def test_times_whose_steps_would_overflow(saved):
    with pytest.raises(InputError):
        read_data(saved("time,x\n1,1\n1e308,2\n1,3\n-1e308,4\n"), Reading(time_column="time"))


def test_aperiodicity_whose_square_would_overflow():
    frames = np.zeros(2, np.float32)
    matrix = Parameters(np.zeros((2, 3)), frames, frames > 0, np.full((2, BANDS), 1e30), 16000, 80).matrix()
    with pytest.raises(InputError, match="aperiodicity"):
        Parameters.of(matrix)


@pytest.mark.parametrize(
    ("line", "status"),
    [("lm sample --count 1000000000000 lm.arpa", 2), ("data demo --speakers 1000000 corpus", 1)],
)
def test_absurd_counts(seqkit, tmp_path, monkeypatch, line, status):
    monkeypatch.chdir(tmp_path)
    assert "at most" in seqkit(*line.split(), status=status).err
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("change", [{"frame_shift": np.inf}, {"word_penalty": np.nan}])
def test_a_lattice_with_a_right_checksum_and_a_wrong_header(tmp_path, change):
    graph = WordGraph("u", ["a"], make_columns([0, 5], [(0, 1, 0, -1, -1, 0)], ""), 0.01, 10.0)
    with open(tmp_path / "lattices", "wb") as file:
        lattice_archive.write_record(file, graph)
        lattice_archive.write_record(file, graph._replace(key="v", **change))
    with pytest.raises(InputError, match="damaged after the lattice of 'u'"):
        list(read_lattices(tmp_path / "lattices"))
