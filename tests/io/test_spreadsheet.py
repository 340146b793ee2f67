import csv
import io

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from seqkit.errors import InputError
from seqkit.io.spreadsheet import read_sheet, write_sheet


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("sheets") / "data.csv"

    def read(text, **options):
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return read_sheet(path, **options)

    return read


@pytest.mark.parametrize(
    "text",
    [
        "vowel,F1,F2\na,1.5,-2\nə,3,4e2\n",
        "\ufeffvowel,F1,F2\r\na,1.5,-2\r\n,,\r\n\r\nə,3,400",
        "vowel,F1,F2\ra,1.5,-2\rə,3,400\r",
        "sep=;\nvowel;F1;F2\na;1,5;−2\nə;3;400\n",
        'Formants, 2020;;\n;;\n"Vowel";"f1 ";"F2";\n"a";1,500;-2,0;\n"ə";3;400;\n',
        'vowel,F1,F2\na,"1,5",-2\nə,3,400\n',
        "# from Praat\nvowel   F1  F2\n a  1.5  -2 \nə 3 400\n",
        "vowel, F1, F2\na , 1.5, -2\nə, 3, +400\n",
        "vowel\tF1\tF2\r\na\t1.5\t-2\r\nə\t3\t400\r\n".encode("utf-16"),
    ],
)
def test_one_table_as_different_programs_save_it(read, text):
    sheet = read(text)
    assert sheet.labels(*sheet.select("vowel")) == ["a", "ə"]
    assert sheet.numbers(sheet.select("F1,F2")).tolist() == [[1.5, -2], [3, 400]]


@given(
    st.lists(st.tuples(st.text('aé,;" ', min_size=1).map("x{}y".format), st.floats(-1e9, 1e9)), min_size=2),
    st.sampled_from(",;\t"),
    st.booleans(),
)
def test_what_the_csv_module_writes_reads_back(read, rows, delimiter, header):
    csv.writer(text := io.StringIO(), delimiter=delimiter, quoting=csv.QUOTE_NONNUMERIC).writerows(
        [("name", "value")] * header + rows
    )
    sheet = read(text.getvalue())
    assert sheet.labels(0) == [" ".join(label.split()) for label, _ in rows]
    assert sheet.numbers([1])[:, 0].tolist() == [value for _, value in rows]


def test_columns_by_name_number_and_range(read):
    sheet = read('a,"b, c",d,e\n1,2,3,4\n')
    assert [sheet.select(wanted) for wanted in ("E,1", "2-3", "3-", "b, c")] == [[3, 0], [1, 2], [2, 3], [1]]
    for wanted, message in [("0", "from 1 to 4"), ("2-9", "from 1 to 4"), ("z", "it has a, ")]:
        with pytest.raises(InputError, match=message):
            sheet.select(wanted)


def test_a_header_of_numbers_is_known_by_a_title_or_by_being_told(read):
    text = "0,1,label\n5,6,a\n7,8,b\n"
    assert [len(read(text, **how).rows) for how in ({}, {"titles": ["Label"]}, {"header": True})] == [3, 2, 2]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("x,y\n1,2\n3,\n", r":3: column 2 \(y\) has ''"),
        ("NA,NA\n1,2\n3,4\n", ":1: column 1 has 'NA'"),  # no header, and so not passed over
        ("1,2O\n1,2\n3,4\n", ":1: column 2 has '2O'"),
        ("x,y\n1,2\nnan,4\n", ":3: column 1"),
        ("x,y\n1,2\n1_0,4\n", ":3: column 1"),
        ("x;y\n1,234;2\n3;4\n", "decimals or thousands"),
        ("x;y\n1,5;2.5\n3;4\n", "decimals or thousands"),
        ("x,y\n1,5,2\n3,4\n", ":2: this row has 3 cells"),
        ("1,2,3\n4,5\n6,7,8\n", ":2: this row has 2 cells"),
        ("x,y\n", "no rows"),
        ("", "no rows"),
        (b"x,y\n\xe9,2\n", ":2: this is not UTF-8"),
        (b"PK\3\4", "workbook"),
    ],
)
def test_bad_tables_are_refused_with_their_place(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text).numbers([0, 1])


def test_written_numbers_keep_odd_titles(tmp_path):
    write_sheet(tmp_path / "out.csv", ["a,b", 'ə"'], np.array([[0.25, 1e-9]]))
    with open(tmp_path / "out.csv", encoding="utf-8") as file:
        assert list(csv.reader(file)) == [["a,b", 'ə"'], ["0.25", "1e-09"]]


def test_a_row_of_totals_is_no_data(read):
    with pytest.raises(InputError, match=r":4: .* summary"):
        read("date,price\n2024-01-01,1\n2024-01-02,2\nTotal,3\n")
    assert read("mood,F1\nmean,1\nkind,2\nmean,3\n").labels(0) == ["mean", "kind", "mean"]


@pytest.mark.parametrize(("label", "times", "warned"), [("Oak", 1, True), ("oak.", 1, True), ("Oak", 4, False)])
def test_a_rare_spelling_of_a_label_is_pointed_out(read, caplog, label, times, warned):
    read("class,x\n" + "oak,1\n" * 5 + f"{label},2\n" * times).labels(0)
    assert (f":7: column 1 (class) has '{label}', which counts apart from 'oak'" in caplog.text) == warned


def test_joined_files_have_several_byte_order_marks(read):
    assert read("\ufeff1,2\n\ufeff3,4\n").numbers([0, 1]).tolist() == [[1, 2], [3, 4]]
