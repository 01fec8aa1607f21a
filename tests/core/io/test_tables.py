import gzip

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from suite.core.errors import SuiteError
from suite.core.io import tables
from suite.core.io.numbers import numbers
from suite.core.io.tables import find_layout, read_chunks, read_table

CLEAN = "first,second,same\nNA,007,1\nJosé.png,b c.png,0\n"
CELLS = [["NA", "007", "1"], ["José.png", "b c.png", "0"]]
COLUMNS = ["first", "second", "same"]
SAVED = {
    "clean": CLEAN.encode(),
    "semicolons": CLEAN.replace(",", ";").encode(),
    "bars": CLEAN.replace(",", "|").encode(),
    "spaces after commas": CLEAN.replace(",", ", ").encode(),
    "excel's unicode text": CLEAN.replace(",", "\t").replace("\n", "\r\n").encode("utf-16"),
    "utf-16 without a mark": CLEAN.encode("utf-16-le"),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "windows": CLEAN.replace("\n", "\r\n").encode("cp1252"),
    "old mac": CLEAN.replace("\n", "\r").encode(),
    "title": f"Pairs, first and second and same for all\n\n{CLEAN}".encode(),
    "empty rows": CLEAN.replace("\n", "\n,,\n\n  \n").encode(),
    "other case": CLEAN.replace("first,second", " First ,SECOND").encode(),
    "trailing separators": CLEAN.replace("1\n", "1,,\n").encode(),
    "numpy's header": f"# {CLEAN}".encode(),
}


@pytest.fixture
def saved(tmp_path):
    def saved(content, name="table.csv"):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return tmp_path / name

    return saved


@pytest.mark.parametrize("way", SAVED)
def test_a_table_reads_the_same_however_it_was_saved(saved, way):
    table = read_table(saved(SAVED[way]), COLUMNS)
    assert list(table) == COLUMNS and table.to_numpy().tolist() == CELLS


def test_a_spreadsheet_and_a_compressed_table_read_like_plain_text(saved, tmp_path):
    with pd.ExcelWriter(tmp_path / "table.xlsx") as book:
        pd.DataFrame([["Notes"]]).to_excel(book, sheet_name="notes")
        frame = pd.DataFrame(CELLS, columns=COLUMNS).astype({"same": int})
        frame.to_excel(book, sheet_name="pairs", startrow=2, startcol=1, index=False)
    table = read_table(tmp_path / "table.xlsx", COLUMNS)
    assert table.to_numpy().tolist() == CELLS and list(table.index) == [4, 5]
    assert read_table(saved(gzip.compress(CLEAN.encode()), "table.csv.gz"), COLUMNS).to_numpy().tolist() == CELLS


def test_rows_keep_the_files_numbers_across_chunks(saved, monkeypatch):
    monkeypatch.setattr(tables, "CHUNK_CELLS", 66)
    path = saved("Title\n\na b\n1  2\n\n# 0 0\n" + "3 4\n" * 40)
    chunks = list(read_chunks(find_layout(path, ["a", "b"]), ["b"]))
    assert len(chunks) == 2 and pd.concat(chunks)["b"].to_dict() == {4: 2} | dict.fromkeys(range(7, 47), 4)


def test_optional_columns_come_when_present_and_namesakes_are_told_apart_by_case(saved):
    table = read_table(saved("Phi,phi,x\n1,2,3\n"), ["phi"], ["Phi", "y"])
    assert table.to_dict("list") == {"phi": ["2"], "Phi": ["1"]}
    assert read_table(saved("a,b\n"), ["a"]).empty


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("first,secnod,same\na,b,1\n", "no column 'second'. Did you mean 'secnod'"),
        ("first,second,same,same\na,b,1,0\n", "2 columns called 'same'"),
        ("first,second,same\na,b,1\na,b,0,5\n", "row 3: it has more cells"),
        ('first,second,same\n"a,b,1\n', "cannot be read"),
    ],
)
def test_a_broken_table_is_refused_with_its_name_and_the_cause(saved, content, message):
    with pytest.raises(SuiteError, match=f"table.csv.*{message}"):
        read_table(saved(content), COLUMNS)


@pytest.mark.parametrize(
    ("content", "row"),
    [("a,b,c\n1,2,3\n4,5", 3), ("Title\na;b;c\n1;2;\n\n4;5\n6;7;8\n", 5), ("a b c \n1 2 3 \n4  6 \n", 3)],
    ids=["cut off", "a lost cell", "a blank between spaces"],
)
@pytest.mark.parametrize("name", ["table.csv", "table.csv.gz"])
def test_a_row_with_too_few_cells_is_padded_unless_whole_rows_are_asked_for(saved, monkeypatch, content, row, name):
    monkeypatch.setattr(tables, "CHUNK_CELLS", 8)
    path = saved(gzip.compress(content.encode()) if name.endswith("gz") else content, name)
    with pytest.raises(SuiteError, match=f"{name}, row {row}: it ends after 2 of the header's 3 cells.* cut off"):
        list(read_chunks(find_layout(path, ["a"]), ["a"], whole_rows=True))
    assert read_table(path, ["c"])["c"][row] == ""


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_an_empty_last_cell_is_no_short_row(saved, encoding):
    path = saved('a,b,c,\n"1\n1",2,\n,\n\n4,5,""\n'.encode(encoding))
    assert read_table(path, ["b", "c"], whole_rows=True).to_numpy().tolist() == [["2", ""], ["5", ""]]


def column(path):
    table = read_table(path, ["x"])
    return numbers(table["x"], path, table.attrs["decimal"])


@pytest.mark.parametrize(
    ("content", "values"),
    [
        ("x;y\n160,937;0,5\n1.234;1\n1.234,5;2", [160.937, 1234, 1234.5]),
        ('x,y\n"1,234",0.5\n1.234,1\n12.5 %,1\n\u22123E2,1', [1234, 1.234, 0.125, -300]),
        ("x,y\nNA,1\n,1\nTRUE,1\n-inf,1\n1\u00a0234,1", [np.nan, np.nan, 1, -np.inf, 1234]),
    ],
)
def test_numbers_are_read_by_the_tables_own_convention(saved, content, values):
    np.testing.assert_array_equal(column(saved(content)), values)


@pytest.mark.parametrize(
    ("content", "cause"),
    [("x;y\n1;1\n1.234;1", "could hold"), ('x,y\n1,1\n"1,234",1', "could hold"), ("x,y\n1,1\n5 GeV,1", "not a number")],
)
def test_an_open_or_wrong_number_is_refused_with_its_row_and_column(saved, content, cause):
    with pytest.raises(SuiteError, match=f"table.csv, row 3, column 'x'.*{cause}"):
        column(saved(content))


@given(st.lists(st.floats(allow_nan=False), min_size=1, max_size=5), st.sampled_from(".,"))
def test_a_written_number_comes_back_exactly(values, mark):
    assert numbers(pd.Series([repr(value).replace(".", mark) for value in values]), "", mark).tolist() == values
