import shutil
import subprocess

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from seqkit.errors import InputError
from seqkit.io.audio import Wave, write_wav
from seqkit.io.ctm import Span
from seqkit.io.elan import read_elan
from seqkit.io.textgrid import TextGrid, Tier, encode_textgrid, parse_textgrid, read_textgrid
from seqkit.plots.scene import read_scene

ODD = 'say "hi" ! 3 <exists> eɪ\nline 2'
GRID = TextGrid(
    0.0,
    2.5,
    [
        Tier('a "name"', [Span(ODD, 0.00001, 1.25), Span("late", 1.2, 2.0)]),
        Tier("tones", [Span("H*", 0.95, 0.95)], points=True),
    ],
)


@pytest.fixture(scope="module")
def samples(shared):
    return lambda name: read_textgrid(shared / "reference" / "formats" / "textgrid" / f"{name}.TextGrid")


def sizes(grid):
    return [(tier.name, len(tier.spans), tier.points) for tier in grid.tiers]


@pytest.mark.parametrize("name", ["hoy_utf16_long", "hoy_utf16_short"])
def test_praats_own_files(samples, name):
    grid = samples(name)
    assert (grid.start, grid.end) == (0, 2.5)
    assert sizes(grid) == [("words", 7, False), ("phones", 9, False), ("tones", 2, True)]
    assert grid.tiers[1].spans[1] == ("eɪ", 0.86, 1.04)
    assert ("H*", 0.95, 0.95) in grid.tiers[2].spans


@pytest.mark.parametrize("name", ["mary", "mary_longfile"])
def test_crlf_and_utf16(samples, name):
    grid = samples(name)
    assert grid.end == pytest.approx(1.869687)
    assert sizes(grid) == [("phone", 16, False), ("word", 6, False), ("pitch", 4, True)]
    assert grid.tiers[1].spans[1] == ("mary", pytest.approx(0.31542, abs=1e-5), pytest.approx(0.67555, abs=1e-5))
    assert grid.tiers[2].spans[0][:2] == ("120", pytest.approx(0.59787, abs=1e-5))


def test_elans_export(samples):
    grid = samples("bobby_phones_elan")
    assert (grid.end, sizes(grid)) == (pytest.approx(1.194625), [("phone", 15, False)])
    assert grid.tiers[0].spans[1] == ("B", pytest.approx(0.06469, abs=1e-5), pytest.approx(0.08439, abs=1e-5))


@pytest.mark.parametrize("name", ["bobby_words_with_newlines", "bobby_words_with_newlines_longfile"])
def test_quotes_and_line_breaks(samples, name):
    grid = samples(name)
    assert [len(tier.spans) for tier in grid.tiers] == [6, 3, 4]
    assert (grid.tiers[0].name, grid.tiers[2].name) == ('"word"', "")
    assert grid.tiers[0].spans[1].label == '"""BOBBY"""\nNoun'


@given(
    st.lists(st.text(st.characters(codec="utf-8", exclude_characters="\r")), min_size=1, max_size=5),
    st.lists(st.floats(1e-4, 1e5), min_size=6, max_size=6, unique=True),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
)
def test_what_is_written_reads_back(labels, times, encoding):
    times = sorted(times)
    spans = list(map(Span, labels, times, times[1:]))
    grid = TextGrid(spans[0].start, spans[-1].end, [Tier(labels[0], spans)])
    assert parse_textgrid(encode_textgrid(grid).decode().replace("\n", "\r\n").encode(encoding), "x") == grid


@given(st.data())
def test_a_damaged_file_is_read_or_refused(data):
    whole = encode_textgrid(GRID)
    at = data.draw(st.integers(0, len(whole)))
    damaged = whole[:at] + data.draw(st.binary(max_size=3)) + whole[at + data.draw(st.integers(0, 200)) :]
    try:
        assert len(parse_textgrid(damaged, "x").tiers) <= 2
    except InputError as error:
        assert str(error).startswith("x")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (b"xmax = 1.25", b"xmax = 1,25", "x:22: a time in seconds should follow"),
        (b"xmax = 1.25", b"xmax = -1", "runs backwards"),
        (b"\nsize = 2", b"\nsize = 1", "more follows"),
        (b"\nsize = 2", b"\nsize = 3", "ends where"),
        (b"ooTextFile", b"ooBinaryFile", "Save as text file"),
    ],
)
def test_faults_are_named(old, new, message):
    with pytest.raises(InputError, match=message):
        parse_textgrid(encode_textgrid(GRID).replace(old, new), "x")


def test_praat_opens_what_we_write(tmp_path):
    if not shutil.which("praat"):
        pytest.skip("needs Praat")
    (tmp_path / "a.TextGrid").write_bytes(encode_textgrid(GRID))
    script = 'Read from file: "a.TextGrid"\nSave as short text file: "b.TextGrid"\nn = Get number of intervals: 1\n'
    (tmp_path / "s.praat").write_text(script + "writeInfo: n\n")
    assert subprocess.check_output(["praat", "--run", "--no-pref-files", tmp_path / "s.praat"]).strip() == b"4"
    first, second = read_textgrid(tmp_path / "b.TextGrid").tiers
    assert first.spans == [("", 0, 0.00001), (ODD, 0.00001, 1.25), ("late", 1.25, 2.0), ("", 2.0, 2.5)]
    assert (first.name, second) == ('a "name"', GRID.tiers[1])


def test_praatio_opens_what_we_write(tmp_path):
    textgrid = pytest.importorskip("praatio.textgrid")
    (tmp_path / "a.TextGrid").write_bytes(encode_textgrid(GRID))
    first, second = textgrid.openTextgrid(str(tmp_path / "a.TextGrid"), False, reportingMode="error").tiers
    assert [tuple(entry) for entry in first.entries] == [(0.00001, 1.25, ODD), (1.25, 2.0, "late")]
    assert [tuple(entry) for entry in second.entries] == [(0.95, "H*")]


def test_info_and_plots_take_textgrids(seqkit, tmp_path):
    (path := tmp_path / "a.TextGrid").write_bytes(encode_textgrid(GRID))
    assert 'a "name", tones' in seqkit("info", path).out
    write_wav(tmp_path / "a.wav", Wave(np.ones(8000, np.float32), 8000))
    assert read_scene(tmp_path / "a.wav", textgrid=path).tiers[1][:2] == ("tones", [("H*", 0.95, 0.95)])


def annotation(kind, name, text, **refs):
    attributes = "".join(f' {key}="{value}"' for key, value in refs.items())
    value = f"<ANNOTATION_VALUE>{text}</ANNOTATION_VALUE>"
    return f'<ANNOTATION><{kind}_ANNOTATION ANNOTATION_ID="{name}"{attributes}>{value}</{kind}_ANNOTATION></ANNOTATION>'


EAF = f"""<?xml version="1.0" encoding="UTF-8"?>
<ANNOTATION_DOCUMENT><HEADER><MEDIA_DESCRIPTOR MIME_TYPE="audio/x-wav" TIME_ORIGIN="100"/></HEADER>
<TIME_ORDER><TIME_SLOT TIME_SLOT_ID="t1" TIME_VALUE="400"/><TIME_SLOT TIME_SLOT_ID="t2"/>
<TIME_SLOT TIME_SLOT_ID="t3" TIME_VALUE="1900"/></TIME_ORDER>
<TIER TIER_ID="gloss" PARENT_REF="free">{annotation("REF", "a5", "G", ANNOTATION_REF="a4")}</TIER>
<TIER TIER_ID="Ana">{annotation("ALIGNABLE", "a1", "sí &amp; no", TIME_SLOT_REF1="t1", TIME_SLOT_REF2="t3")}</TIER>
<TIER TIER_ID="parts" PARENT_REF="Ana">{annotation("ALIGNABLE", "a2", "sí", TIME_SLOT_REF1="t1", TIME_SLOT_REF2="t2")}
{annotation("ALIGNABLE", "a3", "no", TIME_SLOT_REF1="t2", TIME_SLOT_REF2="t3")}</TIER>
<TIER TIER_ID="free" PARENT_REF="Ana">{annotation("REF", "a4", "yes and no", ANNOTATION_REF="a1")}</TIER>
</ANNOTATION_DOCUMENT>"""


def test_elan_annotations_get_the_times_of_their_parents(tmp_path):
    (tmp_path / "a.eaf").write_text(EAF, "utf-8-sig")
    grid, dependent = read_elan(tmp_path / "a.eaf")
    texts = {"gloss": "G", "Ana": "sí & no", "parts": "sí no", "free": "yes and no"}
    assert grid.tiers == [Tier(name, [Span(text, 0.5, 2.0)]) for name, text in texts.items()]
    assert dependent == {"gloss", "parts", "free"}


@pytest.mark.parametrize(("old", "new"), [("</TIER>", ""), ('REF="a1"', 'REF="a5"'), ("400", "soon"), ('ID="t3"', "")])
def test_a_damaged_elan_file_is_refused(tmp_path, old, new):
    (tmp_path / "a.eaf").write_text(EAF.replace(old, new), "utf-8")
    with pytest.raises(InputError, match=r"a\.eaf is damaged"):
        read_elan(tmp_path / "a.eaf")
