import unicodedata

import openpyxl
import pytest

from suite.core.errors import SuiteError
from suite.verification.pair_table import read_pair_table

A, B, C = "Zoé (1)/a.png", "Zoé (1)/b c.png", "[old]/001"
CLEAN = f"first,second,same\n{A},{B},1\n{A},{C},0\n{B},{C},\n"


@pytest.fixture
def read(tmp_path):
    for name in (A, B, C):
        (tmp_path / "photos" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "photos" / name).touch()

    def read(text=None, encoding="utf-8", name="pairs.csv"):
        if text is not None:
            (tmp_path / name).write_bytes(text.encode(encoding))
        table = read_pair_table(tmp_path / name, [tmp_path, tmp_path / "photos"], labeled=True)
        return table.files, table.same

    return read


EXPECTED = ([(A, B), (A, C), (B, C)], [True, False, None])


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (CLEAN, "utf-8"),
        (CLEAN.replace(",", ";").replace("\n", "\r\n").replace("/", "\\"), "cp1252"),
        (CLEAN.replace(",", "\t"), "utf-16"),
        ("My pairs, May\n\n" + CLEAN.replace("\n", "\n,,\n"), "utf-8-sig"),
        (CLEAN.replace(",1\n", ",Yes\n").replace(",0\n", ", no \n"), "utf-8"),
        (CLEAN.replace(",1\n", ",1.0\n").replace(",0\n", ",0.0\n"), "utf-8"),
        (CLEAN.replace(",1\n", ",TRUE\n").replace(",0\n", ",FALSE\n").upper(), "utf-8"),
        (unicodedata.normalize("NFD", CLEAN), "utf-8"),
        (CLEAN.replace("Zoé", ".\\Zoé"), "utf-8"),
        (CLEAN.replace("Zoé", "C:\\Users\\me\\Zoé").replace("[old]", "C:\\Users\\me\\[old]"), "utf-8"),
    ],
)
def test_a_table_as_people_save_it_reads_like_a_clean_one(read, text, encoding):
    assert read(text, encoding) == EXPECTED


def test_a_spreadsheet_reads_like_a_clean_table(read, tmp_path):
    book = openpyxl.Workbook()
    for row in (["Pairs"], [], ["Same", "First", "Second"], [True, A, B], [0, A, C], [None, B, C]):
        book.active.append(row)
    book.save(tmp_path / "pairs.xlsx")
    assert read(name="pairs.xlsx") == EXPECTED


def test_whole_paths_name_the_same_files(read, tmp_path):
    assert read(CLEAN.replace("\nZoé", f"\n{tmp_path}/photos/Zoé")) == EXPECTED


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Title\n" + CLEAN.replace(",0\n", ",maybe\n"), "row 4: `same` is 'maybe'"),
        (CLEAN.replace(",0\n", ",-1\n"), "row 3: `same` is '-1'"),
        (CLEAN + f"{A},,1\n", "row 5: `second` is empty"),
        (CLEAN + f"gone.png,{A},1\n\n{A},lost.png,0\n", r"(?s)row 5: there is no gone\.png.*row 7: there is no lost"),
        (CLEAN.replace("same", "label"), "no column 'same'"),
        ("first,second,same\n", "no pairs"),
    ],
)
def test_a_mistake_names_its_row_and_cause(read, text, message):
    with pytest.raises(SuiteError, match=message):
        read(text)
