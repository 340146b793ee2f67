from datetime import datetime, timedelta

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from seqkit.errors import InputError
from seqkit.io.long_sheets import read_long_sheet
from seqkit.io.spreadsheet import read_sheet
from seqkit.series.data import Reading
from seqkit.series.inputs import read_data

VALUES = [3, 1, 4, 1, 5, 9, 2, 6, 5, 3, 5, 8]
TICKS = [0, 1, 2, 3, 4, 5, 6, 9, 10, 11, 12, 13]


@pytest.fixture
def read(tmp_path):
    def parts(text, **options):
        (tmp_path / "data").write_text(text if isinstance(text, str) else "\n".join(text))
        parts.data = read_data(str(tmp_path / "data"), Reading(**options))
        return [
            part.squeeze(1).tolist() if part.shape[1] == 1 else part.tolist() for part in parts.data.sequences.split()
        ]

    return parts


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("3\n1\n4\n", [[3, 1, 4]]),
        ("3 1 4\n", [[3, 1, 4]]),
        ("level\r\r\n3\r\r\n1\r\r\n4\r\r\n", [[3, 1, 4]]),
        ("3\n1\n\n\n4\n1\n", [[3, 1], [4, 1]]),
        ("3\nNA\n4\nnan\n?\n1\n5", [[3], [4], [1, 5]]),
        ("x;y\n3,5;1\n;2\n4;1\n", [[[3.5, 1]], [[4, 1]]]),
        (",x\n0,3\n1,1\n2,4\n", [[3, 1, 4]]),
        ("sequence,x\na,3\nb,7\na,1\nb,2\n", [[3, 1], [7, 2]]),
        ("year,month,x\n1999,11,3\n1999,12,1\n2000,1,4\n2000,2,1\n2000,3,5\n", [[3, 1, 4, 1, 5]]),
        ("Date,Time,x\n30/12/06,23:58,3\n30/12/06,23:59,1\n31/12/06,00:00,4\n31/12/06,00:05,1", [[3, 1, 4], [1]]),
        ("t,x\n0,3\n\n1,1\n2,4", [[3, 1, 4]]),
        ("t,x\n0,3\n1,1\n2,4\n3,1\n0,5\n1,9\n2,2\n", [[3, 1, 4, 1], [5, 9, 2]]),
    ],
)
def test_layouts(read, text, expected):
    assert read(text) == expected


@pytest.mark.parametrize("backwards", [False, True])
@pytest.mark.parametrize("title", ["when", "Time (s)", None])
@pytest.mark.parametrize(
    "form", ["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%y", "%d.%m.%Y %H:%M", "%Y-%m-%dT%H:%M:%SZ", "%d-%b-%y", "%B %d %Y", "0.%d"]
)
def test_a_time_column_is_left_out_and_its_gap_parts_the_sequence(read, caplog, form, title, backwards):
    caplog.set_level("INFO", "seqkit")
    times = [(datetime(2024, 2, 1) + timedelta(tick)).strftime(form) for tick in TICKS]
    rows = [f"{time},{value}" for time, value in zip(times, VALUES, strict=True)][:: -1 if backwards else 1]
    assert read([f"{title},x"] * bool(title) + rows) == [VALUES[:7], VALUES[7:]]
    assert "is a time or an index" in caplog.text
    assert "1 gaps" in caplog.text


def test_the_user_has_the_last_word_on_time(read):
    rows = ["time,x", *(f"{tick},{value}" for tick, value in zip(TICKS, VALUES, strict=True))]
    assert read(rows, columns="x") == [VALUES[:7], VALUES[7:]]
    assert read(rows, max_gap=3) == [VALUES]
    assert read(rows, columns="time") == [TICKS]


def test_a_reaction_time_is_a_measurement(read, caplog):
    assert read(["time,x", *(f"{a},{b}" for a, b in zip(VALUES, VALUES[::-1], strict=True))])[0][0] == [3, 8]
    assert "taken for a measurement" in caplog.text


def test_labels_cut_sequences_and_gaps_keep_their_keys(read):
    rows = ["who,label,x", "ann,sit,1", "ann,sit,", "ann,sit,2", "bo b,sit,3", "bo b,run,4"]
    assert read(rows, sequence_column="who") == [[1], [2], [3], [4]]
    assert read.data.keys == ["ann", "ann", "bo_b#1", "bo_b#2"]
    assert (read.data.labels, read.data.rows.tolist()) == (["sit", "sit", "sit", "run"], [0, 2, 3, 4])


def test_columns_are_found_again_by_name(read):
    read("who,x,y\na,1,2\na,3,1", sequence_column="who")
    assert read("y,junk,who,x\n1,?,a,2\n3,?,b,4", notes=read.data.notes) == [[[2, 1]], [[4, 3]]]


@pytest.mark.parametrize("text", ["rain\nsun\nrain", "weather\nrain\nsun\nrain", "rain sun rain"])
def test_words_are_symbols(read, text):
    assert read(text, discrete=True) == [[0, 1, 0]]


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("1\n2\ninf\n", {}, "data:3: column 1 has 'inf'"),
        ("x\n1\nten\n3\n", {}, "data:3"),
        ("x\nNA\n", {"header": True}, "no unbroken sequence"),
        ("1\n5\n2\n\n7\n", {"shortest": 2, "max_skipped": 0.2}, "1 of 4 rows, from line 5"),
        ("date,x\n" + "".join(f"2024-01-0{day},1\n" for day in (3, 1, 4, 2, 6, 5)), {}, "not in order"),
        ("a,b\nq,1\nr,2\n", {"time_column": "a"}, "neither numbers nor dates"),
        ("a,b\n1,1\n2,2\n", {"columns": "a", "sequence_column": "a"}, "cannot be modelled"),
    ],
)
def test_refusals(read, text, options, message):
    with pytest.raises(InputError, match=message):
        read(text, **options)


@given(
    st.sampled_from([",", ";", "\t", " ", "  "]),
    st.sampled_from(["\n", "\r\n"]),
    st.sampled_from([[], ["a|b"], ["# made today", "", "a|b"]]),
    st.sampled_from(["1|2", "", " ", "|", "1|", "1|NA", "1|nan", "1|2|3", '"1"|2', "1_0|2", "1e3|−2"]),
)
def test_a_long_sheet_is_read_as_a_short_one_is(tmp_path_factory, separator, newline, top, odd):
    path = tmp_path_factory.mktemp("long") / "data"
    lines = [*top, *(f"{n}|{n / 7:.3f}" for n in range(320)), odd, "5|6", ""]
    path.write_bytes(newline.join(lines).replace("|", separator).encode())

    def outcome(reader):
        try:
            sheet = reader(path).subset(np.arange(-5, 5))
            return sheet.header, list(sheet.lines), sheet.labels(0), sheet.numbers([1, 0]).tolist()
        except InputError as error:
            return str(error)

    assert outcome(read_long_sheet) == outcome(read_sheet)


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        ("snow none NA none snow", [[1, 0], [0, 1]]),
        ("+ - NA - +", [[0, 1], [1, 0]]),
        ("7 3 - 3 7", [[7, 3], [3, 7]]),
    ],
)
def test_a_word_for_nothing_is_a_symbol_among_words(read, cells, expected):
    assert read(cells.split(), discrete=True) == expected


@pytest.mark.parametrize("text", ["abba" * 20, "0110" * 5 + "\n" + "0010" * 6])
def test_lines_of_characters_are_not_taken_for_single_symbols(read, text):
    with pytest.raises(InputError, match="one character on each line"):
        read(text, discrete=True)


def test_a_sequence_on_each_line_is_pointed_to_archives(read):
    with pytest.raises(InputError, match=r"put a key first on each and give ark:.*data"):
        read("3 1 4 1 5\n9 2 6 5 3\n5 8 9\n")


def test_numerals_among_the_words_of_a_table_are_words(tmp_path):
    (tmp_path / "both").write_text("k1 7 1 7\nk2 a 7 1\n")
    data = read_data(f"ark:{tmp_path / 'both'}", Reading(discrete=True))
    assert [data.notes["symbols"][int(code)] for code in data.sequences.values[:, 0]] == list("717a71")
    (tmp_path / "numerals").write_text("k3 1 7\n")
    later = read_data(f"ark:{tmp_path / 'numerals'}", Reading(discrete=True, notes=data.notes))
    assert later.sequences.values[:, 0].tolist() == [0, 1]


def test_a_long_file_of_plain_numbers(read):
    assert read([str(value) for value in VALUES * 40]) == [VALUES * 40]
